// Advice on values that have more than one type at one place, which takes a further trace for each.
#include <algorithm>

#include "jit/report/adviser.h"

namespace viper::jit {
namespace {

// What one operand has been at one site, in order, and what the traces for all but the first have cost.
struct History {
  std::vector<const SeenType*> types;
  Ticks ticks = 0;
  const TraceRecord* trace = nullptr;  // the first that was made for another type
  bool is_generic = false;
};
using Operand = std::pair<const Site*, Register>;

bool looks_up_attribute(Operation operation) {
  return operation == Operation::get_attribute || operation == Operation::set_attribute ||
         operation == Operation::load_method;
}

class TypeAdviser {
 public:
  explicit TypeAdviser(Adviser& adviser) : adviser_(adviser), journal_(adviser.journal) {}

  void run() {
    for (const TraceRecord& trace : journal_.traces) study(trace);
    for (const auto& [operand, history] : histories_)
      if (history.trace != nullptr) report(operand, history);
    for (const TraceRecord& trace : journal_.traces) report_limit(trace);
  }

 private:
  // A trace is put down to the first new type that it met; the others mostly follow from that one.
  void study(const TraceRecord& trace) {
    History* cause = nullptr;
    const Step* cause_step = nullptr;
    for (std::size_t index = 0; index < trace.steps.size(); ++index) {
      const Step& step = trace.steps[index];
      const bool is_header = adviser_.instruction_at(step.site->position).operation == Operation::loop_header;
      for (const auto [source, type] : step.operands) {
        // A call's `self` repeats what its method lookup saw, and a big int has advice of its own.
        if (type->is_big || (adviser_.instruction_at(step.site->position).operation == Operation::call &&
                             source != step.operands[0].source))
          continue;
        History& history = histories_[{step.site, source}];
        const bool is_new = std::ranges::count(history.types, type) == 0;
        if (is_new) history.types.push_back(type);
        const bool is_other = is_new || (index == 0 && type != history.types[0]);
        if (cause != nullptr || history.types.size() < 2 || !is_other ||
            (is_header && trace.kind != Compilation::Kind::retrace))
          continue;
        cause = &history;
        cause_step = &step;
      }
    }
    if (cause == nullptr) return;
    if (cause->trace == nullptr) cause->trace = &trace;
    cause->ticks += trace.compile_ticks;
    cause->is_generic |= cause_step->is_generic;
    if (cause_step->is_generic) adviser_.explained_sites.insert(cause_step->site);
    if (trace.parent != nullptr) cause->ticks += cost_of_detour(trace, *cause_step);
  }

  // Most of a bridge is work that has to be done anyway. What counts is the line that forks, with the mispredicted
  // jump.
  Ticks cost_of_detour(const TraceRecord& trace, const Step& fork) const {
    const auto line_of = [&](const Step& step) {
      const Position position = journal_.own(step.site);
      return std::pair(position.routine, journal_.routines.line_of(position));
    };
    Ticks ticks = 0;
    for (std::size_t index = 0; index < trace.peeled_from; ++index) {
      const Times& times = trace.operations[index].times;
      if (line_of(trace.step_of(index)) == line_of(fork)) ticks += times[Activity::machine_code];
      if (&trace.step_of(index) == &fork && fork.is_generic) ticks += times[Activity::runtime];
    }
    return ticks;
  }

  static std::vector<std::string> names_of(const History& history) {
    std::vector<std::string> names;
    for (const SeenType* type : history.types)
      if (std::ranges::count(names, as_code(type->name)) == 0) names.push_back(as_code(type->name));
    return names;
  }

  void report(Operand operand, const History& history) {
    const auto [site, source] = operand;
    const Position position = journal_.own(site);
    const Operation operation = adviser_.instruction_at(site->position).operation;
    const std::vector<std::string> names = names_of(history);
    const auto add = [&](std::string_view topic, const std::string& text, const char* remedy) {
      adviser_.add(topic, position, text, remedy, history.ticks, history.trace);
    };
    const bool is_own = adviser_.is_own(site);
    const std::string value = is_own
                                  ? adviser_.operand(position, source, "an operand of " + adviser_.expression(position))
                                  : "a value inside " + adviser_.expression(position, "a builtin here");
    const std::string count = std::to_string(names.size());
    const char* const generic =
        history.is_generic ? " That is too many to tell apart inline, so the rest take a slow lookup." : "";

    if (names.size() == 1) {
      const auto is_other_class = [&](const SeenType* type) { return type->identity != history.types[0]->identity; };
      if (std::ranges::any_of(history.types, is_other_class)) {
        std::string name = history.types[0]->name;
        if (name.starts_with("class ")) name.erase(0, name.find(' ') + 1);
        return add("Several classes",
                   value + " meets several different " + (operation == Operation::call ? "things" : "classes") +
                       " that are all named " + as_code(name) + "." + generic,
                   "Each run of a `class` statement makes a new class, for which code is compiled afresh. Define it "
                   "once, at the top level.");
      }
      std::vector<std::string> layouts;
      for (const SeenType* type : history.types) layouts.push_back(as_code("(" + type->attributes + ")"));
      return add("Mixed layouts",
                 value + " is always a " + names[0] +
                     ", but its attributes differ or come in different orders: " + in_prose(layouts) + "." + generic,
                 "Each layout is compiled as if it were another class. Set every attribute in `__init__`, always in "
                 "the same order.");
    }
    if (operation == Operation::call) {
      return add(
          "Several callees",
          value + " is at least " + count + " different things when it is called: " + in_prose(names) + ".",
          "Each takes a test and a trace of its own. If one of them is much the commonest, give it a loop of its own.");
    }
    const auto is_class = [](const SeenType* type) { return type->identity != 0; };
    if (is_own && looks_up_attribute(operation) && std::ranges::any_of(history.types, is_class)) {
      return add(
          "Several classes",
          adviser_.expression(position) + " sees " + (history.is_generic ? "at least " : "") + count +
              " classes: " + in_prose(names) + "." + generic,
          "Each class takes a test and a trace of its own, and a mixed order defeats the processor's branch "
          "prediction. Keep the objects of each class together, or use one class whose fields hold the differences.");
    }
    const bool are_numbers =
        names.size() == 2 &&
        std::ranges::count(names, as_code("int")) + std::ranges::count(names, as_code("float")) == 2;
    add("Changing type",
        value + (names.size() == 2 ? " changes between " : " changes type, among ") + in_prose(names) +
            ", and the code from here on is compiled for each.",
        are_numbers ? "Keep it a float throughout: start from `0.0` rather than `0`, and convert with `float()` where "
                      "the values are made."
                    : "Keep it to one type, by converting the values where they are made.");
  }

  // A jump that may have no label of its own pays for boxing, and for the loop's first checks, every time.
  void report_limit(const TraceRecord& trace) {
    const bool is_at_limit = trace.decision.ends_with("retrace_limit is reached");
    if (trace.target == nullptr || (!is_at_limit && !trace.decision.ends_with("max_retrace_guards"))) return;
    const Site* header = trace.target->site;
    const Position position = journal_.own(header);
    std::vector<std::string> variables;
    for (auto entry = histories_.lower_bound({header, 0}); entry != histories_.end() && entry->first.first == header;
         ++entry) {
      if (const auto names = names_of(entry->second); names.size() > 1 && adviser_.is_own(header))
        variables.push_back(adviser_.operand(position, entry->first.second) + " (" + in_prose(names) + ")");
    }
    Ticks ticks = trace.times(0, trace.peeled_from)[Activity::machine_code];
    if (trace.target != &trace && counted_targets_.insert(trace.target).second)
      ticks += trace.target->times(0, trace.target->peeled_from)[Activity::machine_code];
    std::string text =
        is_at_limit ? "This loop has reached its retrace limit" : "This loop has too many checks to be retraced";
    text +=
        ": it starts its iterations in more states than it has versions, and the others go through slower, general "
        "code.";
    if (!variables.empty()) text += " What varies is the type of " + in_prose(variables) + ".";
    adviser_.add("Retrace limit", position, text,
                 is_at_limit ? "Keep each variable that lasts from one iteration to the next to one type, or raise "
                               "`--jit-param=retrace_limit`."
                             : "Keep each variable that lasts from one iteration to the next to one type, split the "
                               "loop, or raise `--jit-param=max_retrace_guards`.",
                 ticks, &trace);
  }

  Adviser& adviser_;
  const Journal& journal_;
  std::map<Operand, History> histories_;
  std::set<const TraceRecord*> counted_targets_;
};

}  // namespace

void advise_on_types(Adviser& adviser) { TypeAdviser(adviser).run(); }

}  // namespace viper::jit
