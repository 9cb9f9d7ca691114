// Advice on time outside compiled code: what was discarded, and what was never compiled.
#include <algorithm>
#include <utility>

#include "jit/report/adviser.h"

namespace viper::jit {
namespace {

std::string times_text(std::int64_t count) {
  return count == 1 ? "once" : count == 2 ? "twice" : std::to_string(count) + " times";
}

class CompileAdviser {
 public:
  explicit CompileAdviser(Adviser& adviser) : adviser_(adviser), journal_(adviser.journal) {
    for (const TraceRecord& trace : journal_.traces) {
      recorded_.insert(journal_.own(trace.site));
      if (trace.kind == Compilation::Kind::function)
        often_called_.insert(journal_.routines[trace.site->position].prototype.get());
      // The last step of one that jumps is where it stopped.
      for (const Step& step : std::span(trace.steps).first(trace.steps.size() - (trace.decision.empty() ? 0 : 1)))
        recorded_.insert(journal_.own(step.site));
    }
    for (const auto& [position, times] : adviser.profile.own_positions)
      interpreted_[position.routine] += times[Activity::interpreter];
  }

  void run() {
    for (const auto& [position, times] : adviser_.profile.own_positions) report_repeated_class(position, times);
    for (const auto& [change, invalidations] : journal_.invalidations) report_invalidations(change, invalidations);
    std::map<Position, Ticks> stretches;
    for (const auto& [position, times] : adviser_.profile.own_positions) {
      const Ticks ticks = times[Activity::interpreter];
      if (ticks == 0 || is_repeated_class(position)) continue;
      const Position start = start_of(position);
      const bool is_cold = !recorded_.contains(position) && !journal_.setbacks.contains(start) && journal_.has_jit;
      if (is_cold && is_heavy(position, times)) {
        report_heavy(position, times.total());
      } else {
        stretches[start] += ticks;
      }
    }
    for (const auto& [position, setback] : journal_.setbacks) stretches[position];
    for (const auto& [start, ticks] : stretches) report_interpreted(start, ticks);
    for (const TraceRecord& trace : journal_.traces) report_exits(trace);
  }

 private:
  // The header of the innermost loop around the position, or else its function's entry.
  Position start_of(Position position) const {
    const std::vector<Instruction>& all = journal_.routines[position].prototype->instructions;
    std::int32_t header = 0;
    for (std::int32_t index = position.instruction; index < std::ssize(all); ++index) {
      const std::int32_t target = index + all[index].d;
      if (all[index].operation == Operation::jump && target <= position.instruction) header = std::max(header, target);
    }
    return {position.routine, header};
  }

  bool is_heavy(Position position, const Times& times) const {
    constexpr Ticks least_share = 20;
    return adviser_.instruction_at(position).operation != Operation::loop_header &&
           times.total() * least_share >= adviser_.profile.times.total();
  }

  void report_heavy(Position position, Ticks ticks) {
    if (adviser_.profile.library_calls.contains(position)) return;  // It has a finding already.
    adviser_.add("Heavy operation", position,
                 adviser_.expression(position) +
                     " runs too seldom to be compiled, so its time goes to the work that it does itself.",
                 "The JIT cannot help here. Give it less to do.", ticks);
  }

  bool is_repeated_class(Position position) const {
    const Prototype* body = adviser_.class_made_at(position);
    return body != nullptr && (often_called_.contains(body) || recorded_.contains(position));
  }

  void add_repeated_class(const std::string& name, Ticks ticks) {
    adviser_.add("Repeated class", repeated_classes_.at(name),
                 "The class " + as_code(name) + " is made anew each time that this statement runs.",
                 "Making a class is slow, and code that was compiled for one does not fit the next. Define it once, at "
                 "the top level.",
                 ticks);
  }

  void report_repeated_class(Position position, const Times& times) {
    if (!is_repeated_class(position)) return;
    const std::string name = printable(adviser_.class_made_at(position)->name);
    repeated_classes_[name] = position;
    interpreted_[position.routine] -= times[Activity::interpreter];
    add_repeated_class(name, times.total());
  }

  void report_invalidations(const Change& change, const Invalidations& invalidations) {
    using enum Change::Sort;
    const std::string changed = as_code(change.name);
    std::string text;
    const char* remedy =
        "Compiled code takes functions and classes to be constants. Set them up before the hot loops start.";
    switch (change.sort) {
      case name:
        text = changed + " is assigned here after compiled code took it for a constant";
        remedy =
            "A global or class attribute that has changed twice is loaded each time from then on. A local variable or "
            "a parameter is faster still.";
        break;
      case name_type:
      case field_type:
        text = (change.sort == field_type ? "The field " + changed + " of " + as_code(change.owner) : changed) +
               " changes type here, after compiled code relied on its having only one";
        remedy =
            "From then on, each read of it has to check. Give it one type from the start, such as `0.0` rather than "
            "`0`.";
        break;
      case shape:
        text = "An instance of " + changed +
               " gains or loses an attribute here, after compiled code relied on none doing so";
        remedy = "Set every attribute in `__init__`.";
        break;
      case type:
        text = "The class " + changed + " is changed here";
        remedy =
            "Adding, deleting or replacing a class's methods or attributes discards all code that uses the class. Keep "
            "what changes in an instance, or set the class up before the hot loops start.";
        break;
      case function: text = "A function's code or defaults are assigned here"; break;
      default: text = "Something that compiled code relied on changes here";
    }
    // One or two changes are over in a moment. More keep their victims in the interpreter.
    Ticks ticks = invalidations.compile_ticks;
    if (invalidations.count > 2) {
      for (const RoutineNumber victim : invalidations.victims) ticks += std::exchange(interpreted_[victim], 0);
      victims_.insert(invalidations.victims.begin(), invalidations.victims.end());
    }
    // Each new class goes through its first changes again.
    const std::string& owner = change.sort == field_type ? change.owner : change.name;
    const bool is_of_class = change.sort == field_type || change.sort == shape || change.sort == type;
    if (is_of_class && repeated_classes_.contains(owner)) return add_repeated_class(owner, ticks);
    adviser_.add(change.sort == field_type || change.sort == name_type ? "Changing type" : "Invalidation",
                 invalidations.position,
                 text + ". That threw away compiled code " + times_text(invalidations.count) + ".", remedy, ticks);
  }

  void report_interpreted(Position start, Ticks ticks) {
    const Instruction& first = adviser_.instruction_at(start);
    const std::string subject = first.operation == Operation::loop_header ? "This loop" : adviser_.function_name(start);
    const auto add = [&](const std::string& why, const char* remedy) {
      adviser_.add("Not compiled", start, subject + " " + why + ".", remedy, ticks);
    };
    if (!journal_.has_jit) return add("ran in the interpreter, because the JIT is off", "Leave out `--jit=off`.");
    const auto found = journal_.setbacks.find(start);
    const bool is_compiled = recorded_.contains(start);
    if (found == journal_.setbacks.end()) {
      if (!is_compiled && first.operation == Operation::loop_header)
        add("was not compiled, because it did not go round often enough",
            "Code that `exec` or `eval` compiles starts cold each time: define a function once, and call that.");
      return;
    }
    const Setback& setback = found->second;
    if (setback.attempts == 0) {
      return add(
          (is_compiled ? "is left to the interpreter at times, because " : "was not compiled, because ") + setback.why,
          setback.why.ends_with("limit")
              ? "Compiled code needs 40 levels to spare. Raise the limit with `sys.setrecursionlimit`."
              : "Split it into smaller functions.");
    }
    if (is_compiled) return;
    // If that is for an invalidation, the time has been put down to its cause.
    if (victims_.contains(start.routine)) ticks = 0;
    add("was not compiled: recording was given up " + times_text(setback.attempts) + ", last on " +
            adviser_.line_seen_from(setback.stopped_at, start) + ", because " + setback.why,
        "Move what is on that line out of the hot code, or the hot part into a function of its own.");
  }

  // A guard gets a bridge after some tens of failures, unless none can be recorded.
  void report_exits(const TraceRecord& trace) {
    constexpr std::int64_t many = 5000;
    for (std::size_t index = 0; index < trace.operations.size(); ++index) {
      const OperationRecord& guard = trace.operations[index];
      if (guard.exits < many) continue;
      const Position position = journal_.own(trace.step_of(index).site);
      std::string text = "Compiled code went back to the interpreter here " + times_text(guard.exits);
      const char* remedy = "Move what happens on this path out of the hot code.";
      const auto setback = std::ranges::find_if(
          journal_.setbacks, [&](const auto& entry) { return entry.first.routine == position.routine; });
      if (setback != journal_.setbacks.end())
        text += ". On " + adviser_.line_seen_from(setback->second.stopped_at, position) + ", " + setback->second.why;
      if (guard.opcode == Opcode::guard_no_poll) {
        text += ", to run finalizers or because the native stack was low";
        remedy = "Avoid `__del__` and weak-reference callbacks on short-lived objects, and very deep recursion.";
      }
      adviser_.add("Not compiled", position, text + ".", remedy, std::exchange(interpreted_[position.routine], 0),
                   &trace);
    }
  }

  Adviser& adviser_;
  const Journal& journal_;
  std::set<Position> recorded_;
  std::set<const Prototype*> often_called_;
  std::map<std::string, Position> repeated_classes_;
  std::map<RoutineNumber, Ticks> interpreted_;  // that no finding has claimed
  std::set<RoutineNumber> victims_;
};

}  // namespace

void advise_on_compiling(Adviser& adviser) { CompileAdviser(adviser).run(); }

}  // namespace viper::jit
