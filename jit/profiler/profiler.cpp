// Turns what the driver and the timer say into the journal and the call tree.
#include "jit/profiler/profiler.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "jit/dump.h"
#include "jit/jit.h"
#include "jit/profiler/cpu_timer.h"
#include "jit/profiler/evidence.h"
#include "jit/profiler/profile.h"
#include "jit/profiler/symbols.h"
#include "jit/recorder/recorder.h"
#include "jit/report/report.h"
#include "runtime/objects/list.h"

namespace viper::jit {
namespace {

constexpr std::size_t most_listing_bytes = std::size_t{256} << 20;
constexpr std::size_t most_log_lines = 5000;

std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::vector<Value> constants_of(const Trace& trace) {
  std::vector<Value> constants;
  for (const ResOperation& operation : trace.operations)
    if (operation.opcode == Opcode::constant && operation.type == Type::reference)
      constants.push_back(Value::from_bits(operation.word));
  return constants;
}

class Watcher final : public Profiler, Observer, Onlooker {
 public:
  Watcher(Interpreter& interpreter, const Tools& tools)
      : interpreter_(interpreter), vm_(interpreter.vm), tools_(tools) {
    pins_code = tools.writes_perf_map;
    journal_.has_jit = interpreter.accelerator != nullptr;
  }
  ~Watcher() override { stop(); }

  std::string start() override {
    if (const int error = tools_.writes_perf_map ? perf_map_.emplace().open() : 0)
      return "cannot write to '" + PerfMap::path() + "': " + std::strerror(error);
    if (const int error = tools_.samples ? timer_.start() : 0)
      return std::string("cannot start the profiler's timer: ") + std::strerror(error);
    if (tools_.tells_debugger) debugger_.emplace();
    interpreter_.onlooker = this;
    set_observer(interpreter_, this);
    return "";
  }

  void stop() override {
    if (interpreter_.onlooker != this) return;
    timer_.stop();
    set_observer(interpreter_, nullptr);
    interpreter_.onlooker = nullptr;
    journal_.routines.let_go();
    living_.clear();
    perf_map_.reset();
    debugger_.reset();
  }

  std::string profile() override {
    const Busy busy(*this);
    journal_.routines.learn_all();
    return profile_text({journal_, tree_});
  }
  std::string folded_stacks() override {
    const Busy busy(*this);
    journal_.routines.learn_all();
    return jit::folded_stacks(journal_, tree_);
  }
  std::string report() override {
    const Busy busy(*this);
    journal_.routines.learn_all();
    return report_page(journal_, {journal_, tree_});
  }
  std::string log() const override {
    std::string text;
    for (const std::string& line : journal_.log) text += line + "\n";
    return text;
  }

 private:
  // While one exists the journal may be changing, and samples are dropped: that time is not the script's.
  class Busy {
   public:
    explicit Busy(Watcher& watcher) : flag_(watcher.is_busy_), was_set_(flag_.exchange(true)) {}
    ~Busy() { flag_ = was_set_; }

   private:
    std::atomic<bool>& flag_;
    bool was_set_;
  };

  struct Job {
    Recording recording;
    Activation activation;
    const GuardDescriptor* origin;
    const Site* start;
    std::vector<Step> steps;
    std::optional<Change> spoiled_by;
  };

  struct Living {
    std::weak_ptr<const Unit> unit;
    TraceRecord* record;
  };

  static void on_timer(void* owner, const void* signal_context, std::int64_t ticks) {
    static_cast<Watcher*>(owner)->sample(interruption_of(signal_context), ticks);
  }

  void sample(const Interruption& interruption, Ticks ticks) {
    const Execution& execution = vm_.execution;
    // Otherwise this thread is in the host, and the VM may even be running on another.
    const bool is_in_call = interruption.stack < execution.stack_base && interruption.stack >= execution.stack_end;
    if (!is_in_call || is_busy_) return;
    const ScriptStack& stack = walker_.walk(interruption);
    tree_.add(stack, ticks);
    if (stack.operation != nullptr) stack.operation->times[stack.activity] += ticks;
    if (stack.recording != nullptr) stack.recording->ticks += ticks;
  }

  bool needs_stacks() const { return tools_.samples || tools_.reports || tools_.logs; }

  void write_log(const std::string& line) {
    if (journal_.log.size() < most_log_lines) journal_.log.push_back(line);
    if (tools_.logs) vm_.host->write(Host::Stream::error, "[jit] " + line + "\n");
  }

  // One step mostly has the callers of the step before, so giving that as `last` saves looking them up.
  const Site* site_of(const Context* context, const Site* last = nullptr) {
    if (context == nullptr) return nullptr;
    const Site* caller = site_of(context->caller, last != nullptr ? last->caller : nullptr);
    const bool is_same_routine =
        last != nullptr && last->position.routine == journal_.routines.number_of(context->code);
    const Site site{
        {is_same_routine ? last->position.routine : journal_.routines.learn(context->code), context->position}, caller};
    return last != nullptr && *last == site ? last : journal_.intern(site);
  }

  TraceRecord* record_of(const void* unit) const {
    return walker_.trace_at(word_of(static_cast<const Unit*>(unit)->code->start));
  }

  void code_died(Bytecode* code) override {
    if (code->parts->onlooker_number == 0) return;
    const Busy busy(*this);
    journal_.routines.code_died(code);
  }

  Value enter(Backend& backend, const void* native_entry) override {
    Activation activation{nullptr, vm_.execution.frame, nullptr, backend.call_out};
    walker_.push(activation);
    backend.call_out = {};
    const Value result = backend.enter(native_entry);
    backend.call_out = activation.outer_call_out;
    walker_.pop();
    return result;
  }

  void on_exit(const GuardDescriptor& guard) override {
    if (tools_.reports) ++record_of(guard.owner)->operations[index_of(guard.operation)].exits;
  }

  void begin_recording(Recorder& recorder, Bytecode* outermost, const GuardDescriptor* origin) override {
    const Busy busy(*this);
    const Context entry{nullptr, outermost, 0, ReturnMode::native};
    const Site* start = site_of(origin != nullptr ? origin->exit->context : &entry);
    Job& job = jobs_.emplace_back(Job{{&recorder, start, origin != nullptr}, {}, origin, start});
    job.activation = {nullptr, vm_.execution.frame, &job.recording};
    walker_.push(job.activation);
  }

  void end_recording() override {
    walker_.pop();
    jobs_.pop_back();
  }

  void on_step() override {
    const Busy busy(*this);
    Job& job = jobs_.back();
    Recorder& recorder = *job.recording.recorder;
    job.recording.site = site_of(recorder.context(), job.recording.site);
    if (job.steps.empty()) job.start = job.recording.site;
    job.steps.push_back({job.recording.site, recorder.trace.size()});
    if (tools_.reports) note_types(journal_, recorder, job.steps);
  }

  void prepare(Listing& listing) override {
    listing.notes_calls = needs_stacks();
    listing.wants_text |= tools_.reports && listing_bytes_ < most_listing_bytes;
  }

  void on_compiled(const Compilation& compilation, const Backend& backend) override;
  void describe_operations(TraceRecord& record, const Compilation& compilation);
  void keep_listings(TraceRecord& record, const Compilation& compilation);
  void announce(const TraceRecord& record, const Backend& backend);
  void on_abandoned(std::string_view why) override;
  void on_refused(const Frame& frame, const char* why) override;
  void on_watchpoint(const Watchpoint* watchpoint) override;
  Invalidations& count_invalidation(const Change& change);

  Interpreter& interpreter_;
  Vm& vm_;
  const Tools tools_;
  Journal journal_;
  CallTree tree_;
  StackWalker walker_{vm_, journal_.routines};
  std::atomic<bool> is_busy_ = false;
  std::deque<Job> jobs_;
  std::vector<Living> living_;
  std::size_t listing_bytes_ = 0;
  std::optional<PerfMap> perf_map_;
  std::optional<DebuggerSymbols> debugger_;
  CpuTimer timer_{on_timer, this};
};

void Watcher::on_compiled(const Compilation& compilation, const Backend& backend) {
  const Busy busy(*this);
  Job& job = jobs_.back();
  const Unit& unit = compilation.unit;
  TraceRecord& record = journal_.traces.emplace_back();
  record.number = static_cast<std::int32_t>(journal_.traces.size());
  record.kind = compilation.kind;
  record.site = job.start;
  record.decision = compilation.decision;
  record.compile_ticks = job.recording.ticks;
  record.steps = std::move(job.steps);
  if (record.steps.empty()) record.steps.push_back({job.start, 0});
  record.code = {unit.code->start, unit.code->size};
  record.marks = compilation.listing.marks;
  if (job.origin != nullptr) {
    record.parent = record_of(job.origin->owner);
    record.parent_guard = static_cast<std::int32_t>(job.origin->operation);
  }
  walker_.add_trace(record);
  describe_operations(record, compilation);
  if (tools_.reports) note_escapes(vm_, compilation.optimized, record);
  if (tools_.reports && listing_bytes_ < most_listing_bytes) keep_listings(record, compilation);
  living_.push_back({unit.shared_from_this(), &record});
  announce(record, backend);
  walker_.backend = &backend;
}

void Watcher::describe_operations(TraceRecord& record, const Compilation& compilation) {
  record.peeled_from = compilation.optimized.size();
  for (const ResOperation& operation : compilation.optimized.operations) {
    const Descriptor descriptor = traits_of(operation.opcode).descriptor;
    if (descriptor == Descriptor::target) {
      const auto* label = operation.descriptor<const TargetToken*>();
      if (operation.opcode == Opcode::label && label->is_peeled) record.peeled_from = record.operations.size();
      if (operation.opcode == Opcode::jump) {
        record.target = record_of(label->owner);
        record.targets_peeled = label->is_peeled;
      }
    }
    record.operations.push_back(
        {operation.opcode, operation.origin == Ref::none ? 0 : record.step_at(index_of(operation.origin)),
         descriptor == Descriptor::helper ? journal_.intern(*operation.descriptor<const Helper*>()) : nullptr});
  }
}

void Watcher::keep_listings(TraceRecord& record, const Compilation& compilation) {
  // Names labels as the report's graph does.
  struct ReportSpelling final : Spelling {
    explicit ReportSpelling(const Watcher& owner) : watcher(owner), script(owner.vm_) {}
    std::string object(Value constant) const override { return script.object(constant); }
    std::string shape(ShapeId id) const override { return script.shape(id); }
    std::string target(const TargetToken* label) const override {
      return (label->is_peeled ? "loop_" : "start_") + std::to_string(watcher.record_of(label->owner)->number);
    }
    const Watcher& watcher;
    ScriptSpelling script;
  };
  const ReportSpelling spelling(*this);
  record.recorded_lines = to_lines(jobs_.back().recording.recorder->trace, spelling);
  record.optimized_lines = to_lines(compilation.optimized, spelling);
  record.assembly = compilation.listing.text;
  listing_bytes_ += record.assembly.size();
  for (const auto* lines : {&record.recorded_lines, &record.optimized_lines})
    for (const std::string& line : *lines) listing_bytes_ += sizeof(std::string) + line.size();
}

void Watcher::announce(const TraceRecord& record, const Backend& backend) {
  for (const StubSymbol& stub :
       walker_.backend == nullptr ? std::span(backend.stub_symbols) : std::span<const StubSymbol>()) {
    const std::string name = std::string("vjit_stub_") + stub.name;
    if (perf_map_) perf_map_->add(stub.code, name);
    if (debugger_) debugger_->add(stub, name);
  }
  const std::string number = "#" + std::to_string(record.number);
  const auto name_for = [&](Position position) {
    return printable(journal_.routines[position].prototype->qualified_name) + " [" + std::string(name_of(record.kind)) +
           " " + number + "]";
  };
  if (const Position start = journal_.visible(record.site); perf_map_)
    perf_map_->add(record.code, name_for(start) + " " + std::string(journal_.routines[start].file->base_name()) + ":" +
                                    std::to_string(journal_.routines.line_of(start)));
  const Site* outermost = record.site;
  while (outermost->caller != nullptr) outermost = outermost->caller;
  if (debugger_) debugger_->add(journal_, record, name_for(outermost->position));

  std::string line = "trace " + number + ": " + journal_.title_of(record);
  if (record.parent != nullptr) {
    line += ", from " + std::string(traits_of(record.parent->operations[record.parent_guard].opcode).name) + " in #" +
            std::to_string(record.parent->number);
  }
  const auto is_real = [](const OperationRecord& operation) {
    return traits_of(operation.opcode).effect != Effect::structure;
  };
  line += ": " + counted(std::ranges::count_if(record.operations, is_real), "operation") + ", " +
          counted(record.code.size(), "byte");
  write_log(record.decision.empty() ? line : line + "; " + record.decision);
}

void Watcher::on_abandoned(std::string_view why) {
  const Busy busy(*this);
  const Job& job = jobs_.back();
  const bool is_spoiled = job.recording.recorder->is_spoiled;
  std::string reason(why.empty() ? is_spoiled ? describe(Change{}) : "it is no longer needed" : why);
  if (job.spoiled_by) {
    reason = describe(*job.spoiled_by) + " while it was being recorded";
    Invalidations& invalidations = journal_.invalidations[*job.spoiled_by];
    invalidations.compile_ticks += job.recording.ticks;
    invalidations.victims.insert(journal_.own(job.start).routine);
  }
  if (is_spoiled || !why.empty()) {
    Setback& setback = journal_.setbacks[journal_.own(job.start)];
    setback = {reason, setback.attempts + 1, journal_.own(job.recording.site)};
  }
  write_log("abort: trace from " + journal_.routines.describe(journal_.visible(job.start)) + ", at " +
            journal_.routines.describe(journal_.visible(job.recording.site)) + ": " + reason);
}

void Watcher::on_refused(const Frame& frame, const char* why) {
  const Busy busy(*this);
  const Position position{journal_.routines.learn(frame.code), frame.code->position_of(frame.instruction)};
  if (journal_.setbacks.try_emplace(position, Setback{why, 0, position}).second)
    write_log("not compiled: " + journal_.routines.describe(position) + ": " + why);
}

Invalidations& Watcher::count_invalidation(const Change& change) {
  Invalidations& invalidations = journal_.invalidations[change];
  ++invalidations.count;
  const ScriptStack& stack = walker_.walk();
  journal_.routines.learn_all();
  const auto positions = std::span(stack.positions).first(stack.depth);
  const auto own =
      std::ranges::find_if(positions, [&](Position position) { return journal_.routines[position].is_own(); });
  invalidations.position = own != positions.end() ? *own : Position{};
  return invalidations;
}

void Watcher::on_watchpoint(const Watchpoint* watchpoint) {
  if (!needs_stacks()) return;
  const Busy busy(*this);
  std::optional<Change> change;
  for (Job& job : jobs_) {
    const Recorder& recorder = *job.recording.recorder;
    if (std::ranges::count(recorder.dependencies, watchpoint) != 0)
      change = job.spoiled_by = identify_change(vm_, watchpoint, constants_of(recorder.trace));
  }
  std::vector<TraceRecord*> discarded;
  std::erase_if(living_, [&](const Living& living) {
    const std::shared_ptr<const Unit> unit = living.unit.lock();
    if (unit && unit->is_valid) return false;
    if (!unit || unit->family->code == nullptr) return true;  // It went with its function.
    if (!change && std::ranges::count(unit->dependencies, watchpoint) != 0)
      change = identify_change(vm_, watchpoint, unit->constants->span());
    discarded.push_back(living.record);
    return true;
  });
  if (!change) return;
  Invalidations& invalidations = count_invalidation(*change);
  if (discarded.empty()) return;
  std::string line = "invalidation: " + describe(*change);
  if (invalidations.position.routine != RoutineNumber::none)
    line += " at " + journal_.routines.describe(invalidations.position);
  line += "; discarded";
  for (TraceRecord* record : discarded) {
    record->invalidated_by = describe(*change);
    invalidations.compile_ticks += record->compile_ticks;
    for (const Step& step : record->steps) invalidations.victims.insert(journal_.own(step.site).routine);
    line += " #" + std::to_string(record->number);
  }
  write_log(line);
}

}  // namespace

std::unique_ptr<Profiler> make_profiler(Interpreter& interpreter, const Tools& tools) {
  return std::make_unique<Watcher>(interpreter, tools);
}

}  // namespace viper::jit
