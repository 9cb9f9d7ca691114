// The driver: decides what to trace, runs each trace through the optimizer and backend, and enters and leaves the code.
#include "jit/jit.h"

#include <alloca.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "jit/code_cache.h"
#include "jit/dump.h"
#include "jit/observer.h"
#include "jit/optimizer/optimizer.h"
#include "jit/recorder/recorder.h"
#include "jit/trace/verifier.h"
#include "runtime/gc/collector.h"
#include "runtime/stop.h"

namespace viper::jit {
namespace {

constexpr std::uint8_t most_attempts = 12;
constexpr std::uint8_t attempts_for_a_whole_iteration = 4;
// A trace that is waiting for a call does not keep that call from being traced.
constexpr std::size_t most_nested_recorders = 8;
constexpr std::int32_t bridge_budget = 24;
constexpr std::int32_t type_bridge_budget = 48;
// How far thresholds rise; see `Driver::scaled`. A failing guard costs more than an interpreted iteration.
constexpr std::size_t most_loop_steps = 32;
constexpr std::size_t most_bridge_steps = 12;
constexpr std::size_t fixed_cost_in_operations = 150;  // of any trace, however short
// A function that was recorded as no more than this is quicker to interpret than to enter from the interpreter.
constexpr std::int32_t trivial_size = 8;

std::span<Word> words_at(void* memory, std::size_t count) { return {static_cast<Word*>(memory), count}; }
// On the stack, where the collector finds them.
#define STACK_WORDS(count) words_at(alloca(sizeof(Word) * ((count) + 1)), count)

// The optimizer recurses through chains of virtual objects.
bool has_stack_to_compile(const Vm& vm, const Trace& trace) {
  constexpr std::size_t for_any_trace = std::size_t{32} << 10;
  constexpr std::size_t for_an_object = 1024;
  const auto objects = std::ranges::count(trace.operations, Opcode::allocate, &ResOperation::opcode);
  return stack_position() > vm.execution.stack_end + for_any_trace + for_an_object * static_cast<std::size_t>(objects);
}

class Stopwatch {
 public:
  explicit Stopwatch(double& total) : total_(total) {}
  ~Stopwatch() { total_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  double& total_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

class Driver final : public Accelerator {
 public:
  Driver(Vm& vm, const Options& options, Statistics& statistics)
      : vm_(vm),
        options_(options),
        statistics_(statistics),
        backend_(vm, {on_exit, call_interpreted, finish_interpreted}, options.stress_guards),
        cache_(vm, backend_, statistics) {
    cache_.threshold = threshold = options.threshold;
    backend_.code_limit = std::min(static_cast<std::size_t>(options.code_limit), address_space_allowed() / 16);
    if (options.stress_guards) restart_stress();
  }

  Value on_hot(Frame* frame, std::int32_t& countdown) override;
  Value run_compiled(Function* function, std::span<const Value> parameters) override {
    backend_.arguments[0] = word_of(function);
    for (std::size_t index = 0; index < parameters.size(); ++index)
      backend_.arguments[index + 1] = parameters[index].bits();
    const Value result = enter(bytecode_of(function)->native_entry);
    return result != resume_interpreting ? result : finish_interpreted(vm_);
  }
  void code_died(Bytecode* code) override { cache_.code_died(code); }

  std::vector<Bytecode*> frameless_calls(const Frame* below) override {
    std::vector<Bytecode*> codes;
    for (auto recorder = recorders_.rbegin(); recorder != recorders_.rend(); ++recorder) {
      if ((*recorder)->frame_below != below) continue;
      (*recorder)->is_spoiled = true;
      for (const Context* context = (*recorder)->context(); context != nullptr; context = context->caller)
        codes.push_back(context->code);
    }
    return codes;
  }

  void watchpoint_fired(Watchpoint* watchpoint) override {
    for (Recorder* recorder : recorders_)
      recorder->is_spoiled |= std::ranges::count(recorder->dependencies, watchpoint) != 0;
    cache_.watchpoint_fired(watchpoint);
    if (observer_ != nullptr) observer_->on_watchpoint(watchpoint);
  }

  void set_observer(Observer* observer) {
    observer_ = observer;
    if (observer != nullptr) cache_.invalidate_all();
  }

  void list_ambiguous_roots(std::vector<std::span<const Word>>& ranges) override {
    for (const Recorder* recorder : recorders_) ranges.emplace_back(recorder->words);
  }

 private:
  // One trace on its way from recording to installation.
  struct Job {
    Job(Driver& owner, std::shared_ptr<Family> its_family, GuardDescriptor* its_origin = nullptr)
        : driver(owner),
          family(std::move(its_family)),
          recorder(owner.vm_, family->contexts, owner.options_),
          origin(its_origin) {
      if (family->recorders == 0) driver.cache_.sweep_contexts(*family);
      driver.recorders_.push_back(&recorder);
      ++family->recorders;
      recorder.observer = driver.observer_;
      if (recorder.observer != nullptr) recorder.observer->begin_recording(recorder, family->code, origin);
    }
    ~Job() {
      if (recorder.observer != nullptr) recorder.observer->end_recording();
      --family->recorders;
      driver.recorders_.pop_back();
    }

    Driver& driver;
    std::shared_ptr<Family> family;
    Recorder recorder;
    Anchor* anchor = nullptr;  // where its label or entry belongs
    bool opens_preamble = true;
    std::shared_ptr<Unit> parent;
    GuardDescriptor* origin;
  };

  void free_retired() {
    if (observer_ == nullptr || !observer_->pins_code) cache_.free_retired();
  }
  static Driver& of(Vm& vm) { return static_cast<Driver&>(*interpreter_of(vm).accelerator); }
  static Value on_exit(Vm& vm, GuardDescriptor& guard, const MachineState& machine) {
    return of(vm).leave(guard, machine);
  }
  static Value finish_interpreted(Vm& vm) { return interpreter_of(vm).run(false); }
  static Value call_interpreted(Vm& vm) {
    const auto& arguments = of(vm).backend_.arguments;
    auto* function = std::bit_cast<Function*>(arguments[0]);
    const std::span<Word> parameters = STACK_WORDS(function->code->signature.parameter_count());
    std::copy_n(arguments.begin() + 1, parameters.size(), parameters.begin());
    return call_bound(vm, function, parameters);
  }

  Value enter(const void* native_entry) {
    if (observer_ != nullptr) [[unlikely]]
      return observer_->enter(backend_, native_entry);
    return backend_.enter(native_entry);
  }
  Value refuse(const Frame* frame, const char* why) {
    if (observer_ != nullptr) observer_->on_refused(*frame, why);
    return resume_interpreting;
  }

  bool may_record();
  void restart_stress();
  std::int64_t scaled(std::int32_t usual, const Family& family, std::size_t most_steps) const;
  std::int64_t bridge_threshold_of(const GuardDescriptor& guard) const {
    return scaled(options_.bridge_threshold, *static_cast<Unit*>(guard.owner)->family, most_bridge_steps);
  }
  bool is_brief(const Family& family, const Context& header, Anchor& anchor, std::int64_t iterations) const;
  bool has_waited(const Family& family, const Context* context, Anchor& anchor, std::int32_t& countdown) const;
  Anchor& anchor_for(Family& family, const Context& context, std::span<const Word> slots);
  std::size_t gather_inputs(Frame* frame, const Context* context);
  Value trace_root(const std::shared_ptr<Family>& family, Anchor& anchor, const Context* context,
                   std::size_t input_count);
  template <class Runner>
  Value in_place_of(Frame* frame, Runner run);
  Value leave(GuardDescriptor& guard, const MachineState& machine);
  Value trace_bridge(GuardDescriptor& guard, std::span<const Word> values);
  Value record(Job& job);
  Value hand_back(Recorder& recorder);
  bool compile(Job& job, bool needs_label);
  void install(Job& job, Optimized& optimized, std::unique_ptr<MachineCode> code, const Listing& listing);
  void dump(const Job& job, const char* stage, const std::string& text);

  Vm& vm_;
  const Options options_;
  Statistics& statistics_;
  Backend backend_;
  CodeCache cache_;
  std::vector<Recorder*> recorders_;
  Observer* observer_ = nullptr;
  std::size_t recorded_operations_ = 0;
  bool has_protocols_ = false;
  std::uint64_t stress_seed_ = 0x2545'F491'4F6C'DD1D;
};

void Driver::restart_stress() {
  stress_seed_ = stress_seed_ * 6364136223846793005 + 1442695040888963407;
  backend_.stress_countdown = 1 + static_cast<std::int32_t>(stress_seed_ >> 56);
}

// The recorder cannot stop half-way through an instruction to load what it inlines, so that is loaded first.
bool Driver::may_record() {
  // Compiled code is a luxury that a VM near its memory limit must do without.
  const bool has_memory = vm_.heap.collector().outside_bytes < vm_.heap.limit() / 2;
  // The constants of invalid code may be what fills it.
  if (!has_memory) free_retired();
  if (vm_.execution.poll_is_due() || backend_.is_broken || !has_memory) return false;
  if (!has_protocols_ && recorders_.empty() && vm_.execution.pending == nullptr) {
    const std::int32_t usual = std::exchange(threshold, std::max(threshold, 2));
    has_protocols_ = hidden_function(vm_, "protocols", "identity") != nullptr;
    threshold = usual;
    if (!has_protocols_) abandon_attempt(vm_);
  }
  return has_protocols_ && recorders_.size() < most_nested_recorders && may_run_compiled(vm_.execution);
}

Anchor& Driver::anchor_for(Family& family, const Context& context, std::span<const Word> slots) {
  Word version = 0;
  if (context.caller == nullptr && context.instruction().operation == Operation::loop_header) {
    for (const Word slot : slots) {
      const Value value = Value::from_bits(slot);
      if (value.is<Function>()) version = version * 31 + word_of(value.as<Function>()->code.get());
      if (value.is<Generator>()) version = version * 31 + word_of(value.as<Generator>()->code.get());
    }
  }
  const std::pair key{&context, version};
  if (family.latest != nullptr && family.latest->first == key) return family.latest->second;
  if (const auto found = family.anchors.find(key); found != family.anchors.end())
    return (family.latest = &*found)->second;
  const auto versions =
      std::distance(family.anchors.lower_bound({&context, 0}), family.anchors.upper_bound({&context, ~Word{0}}));
  const std::ptrdiff_t most_versions = context.code->is_hidden ? 32 : 4;
  const auto [entry, is_new] = family.anchors.try_emplace({&context, versions < most_versions ? version : 0});
  if (is_new && versions != 0) entry->second.countdown = threshold;
  return entry->second;
}

// Puts in `arguments` the slots of a loop's context or, without one, the function and its parameters.
std::size_t Driver::gather_inputs(Frame* frame, const Context* context) {
  Word* next = backend_.arguments.data();
  if (context == nullptr || context->keeps_function()) *next++ = word_of(frame->function);
  if (context == nullptr) {
    for (std::size_t index = 0; index < frame->code->signature.parameter_count(); ++index)
      *next++ = frame->registers()[index].bits();
  } else {
    if (context->keeps_receiver()) *next++ = frame->receiver.bits();
    for (const Register live : context->live_registers(ExitKind::anchor)) *next++ = frame->registers()[live].bits();
  }
  return next - backend_.arguments.data();
}

// The first traces come early, since most programs have few hot spots. The more has been recorded, the nearer a
// threshold comes to the point where waiting has cost as much as compiling will.
std::int64_t Driver::scaled(std::int32_t usual, const Family& family, std::size_t most_steps) const {
  constexpr std::size_t operations_per_step = 12000;
  constexpr std::size_t units_per_step = 16;

  const std::size_t steps = recorded_operations_ / operations_per_step + family.units.size() / units_per_step;
  return std::min<std::int64_t>(
      usual + (usual - std::int64_t{1}) * static_cast<std::int64_t>(std::min(steps, most_steps)), INT32_MAX);
}

// Whether a loop has done less in each call of its function than it costs to enter and leave compiled code. It then
// waits to be compiled along with that function.
bool Driver::is_brief(const Family& family, const Context& header, Anchor& anchor, std::int64_t iterations) const {
  constexpr std::int64_t instructions_worth_entering = 100;
  const Bytecode* code = family.code;
  if (threshold == 1 || code->kind != CodeKind::function) return false;
  const std::int64_t all_calls = family.counted_calls + threshold - code->entry_countdown;
  const std::int64_t calls = all_calls - std::exchange(anchor.calls_before_wait, all_calls);
  const std::int32_t length = code->liveness().loop_end(header.position) - header.position;
  return iterations * length < calls * instructions_worth_entering;
}

// Counts an arrival at an anchor that has no code. The interpreter counts faster, so it is lent part of the wait,
// unless it would then stay out of the loop's other versions.
bool Driver::has_waited(const Family& family, const Context* context, Anchor& anchor, std::int32_t& countdown) const {
  if (!std::exchange(anchor.was_reached, true))
    anchor.countdown += static_cast<std::int32_t>(scaled(threshold, family, most_loop_steps) - threshold);
  if (--anchor.countdown <= 0) {
    const std::int64_t wait = scaled(threshold, family, most_loop_steps);
    if (context == nullptr || !is_brief(family, *context, anchor, wait)) return true;
    anchor.countdown = static_cast<std::int32_t>(wait);
  }
  const bool is_shared =
      std::any_of(family.anchors.lower_bound({context, 0}), family.anchors.upper_bound({context, ~Word{0}}),
                  [](const auto& version) { return version.second.native_entry != nullptr; });
  if (!is_shared) {
    countdown = std::min(anchor.countdown, threshold);
    anchor.countdown -= countdown - 1;
  }
  return false;
}

// Compiled code has no frame. If it comes back unfinished, it pushes one where this was.
template <class Runner>
Value Driver::in_place_of(Frame* frame, Runner run) {
  const Frame original = *frame;
  pop_frame(vm_.execution, frame);
  const Value result = run();
  if (result != resume_interpreting)
    push_frame(vm_.execution, original.code, original.function, original.mode)->instruction = original.instruction;
  frame->mode = original.mode;
  if (original.mode == ReturnMode::initializer || result != resume_interpreting) frame->receiver = original.receiver;
  return result;
}

Value Driver::on_hot(Frame* frame, std::int32_t& countdown) {
  Bytecode* code = frame->code;
  countdown = 0;
  if (!may_run_compiled(vm_.execution))
    return vm_.execution.poll_is_due() ? resume_interpreting
                                       : refuse(frame, "it runs too close to the recursion limit");
  if (&countdown == &code->entry_countdown && code->native_entry != nullptr) {
    if (code->inlined_size <= trivial_size && code->prototype().loop_count == 0) countdown = threshold;
    gather_inputs(frame, nullptr);
    return in_place_of(frame, [&] { return enter(code->native_entry); });
  }
  const std::shared_ptr<Family>& family = cache_.family_of(code);
  const Context* context = nullptr;
  if (&countdown == &code->entry_countdown) {
    family->counted_calls += threshold;
  } else {
    const Context*& known = family->loop_contexts[frame->instruction->d];
    if (known == nullptr)
      known = family->contexts.intern({nullptr, code, code->position_of(frame->instruction), ReturnMode::native});
    context = known;
  }
  if ((context != nullptr ? context->live_registers(ExitKind::anchor).size() : code->signature.parameter_count()) + 2 >
      Backend::most_arguments) {
    countdown = INT32_MAX;
    return refuse(frame, "it has too many variables");
  }
  std::size_t count = gather_inputs(frame, context);
  Anchor& anchor =
      context != nullptr ? anchor_for(*family, *context, {backend_.arguments.data(), count}) : family->entry;
  if (anchor.native_entry == nullptr) {
    if (!has_waited(*family, context, anchor, countdown)) return resume_interpreting;
    anchor.countdown = threshold;
    if (anchor.attempts >= most_attempts) countdown = 1 << 20;
    if (anchor.attempts >= most_attempts || anchor.recorders > 2 || !may_record()) return resume_interpreting;
    count = gather_inputs(frame, context);
  }
  return in_place_of(frame, [&] {
    return anchor.native_entry != nullptr ? enter(anchor.native_entry) : trace_root(family, anchor, context, count);
  });
}

[[gnu::noinline]] Value Driver::trace_root(const std::shared_ptr<Family>& family, Anchor& anchor,
                                           const Context* context, std::size_t input_count) {
  Job job(*this, family);
  job.anchor = &anchor;
  const std::span<const Word> inputs(backend_.arguments.data(), input_count);
  if (context == nullptr) {
    job.recorder.start_at_entry(family->code, inputs);
  } else {
    job.recorder.start_in_frame(*context, inputs);
    job.recorder.open_label();
    job.recorder.must_stay_in_loop = anchor.attempts < attempts_for_a_whole_iteration && threshold > 1;
  }
  ++anchor.attempts;
  ++anchor.recorders;
  const Value result = record(job);
  --anchor.recorders;
  // The next arrival is likely to be a first iteration.
  if (job.recorder.ending == Recorder::Ending::abandon) anchor.countdown = anchor.attempts;
  return result;
}

Value Driver::leave(GuardDescriptor& guard, const MachineState& machine) {
  ++statistics_.guard_exits;
  if (observer_ != nullptr) observer_->on_exit(guard);
  const Exit& exit = *guard.exit;
  // An exit without a bridge is seldom taken, so none of this is in the cache.
  for (const void* part :
       std::initializer_list<const void*>{exit.context, guard.locations.data(), exit.state->nodes.data(),
                                          exit.state->slots.data(), exit.state->fields.data()})
    __builtin_prefetch(part);
  const std::span<Word> values = STACK_WORDS(guard.locations.size());
  for (std::size_t index = 0; index < values.size(); ++index)
    values[index] = read_location(machine, guard.locations[index]);

  if (backend_.stress_countdown == 0) {
    restart_stress();
  } else if (exit.kind != ExitKind::interrupt && ++guard.failures >= bridge_threshold_of(guard) &&
             static_cast<Unit*>(guard.owner)->is_valid && guard.attempts < most_attempts && !guard.has_bridge &&
             may_record()) {
    return trace_bridge(guard, values);
  }
  const std::span<Word> slots = STACK_WORDS(exit.state->slots.size());
  materialise(vm_, *exit.state, values, slots);
  push_frames(vm_.execution, *exit.context, exit.kind, slots);
  return resume_interpreting;
}

[[gnu::noinline]] Value Driver::trace_bridge(GuardDescriptor& guard, std::span<const Word> values) {
  const std::shared_ptr<Unit> parent = static_cast<Unit*>(guard.owner)->shared_from_this();
  Job job(*this, parent->family, &guard);
  Recorder& recorder = job.recorder;
  job.parent = parent;
  guard.failures = 0;
  ++guard.attempts;
  recorder.is_frugal = parent->is_frugal || parent->bridges->all >= bridge_budget;
  recorder.ignores_types = guard.exit->kind == ExitKind::retry && parent->bridges->for_types >= type_bridge_budget;
  recorder.start_at_exit(*guard.exit, values);
  if (guard.exit->kind != ExitKind::anchor) return record(job);

  // A label that fits may have appeared since this exit was compiled.
  const Context& context = *guard.exit->context;
  recorder.end_with_jump();
  if (compile(job, true)) return hand_back(recorder);
  recorder.take_back_jump();
  job.anchor = &anchor_for(*job.family, context, recorder.slot_values());
  job.opens_preamble = !can_retrace(*job.anchor, options_);
  recorder.open_label();
  if (context.instruction().operation == Operation::loop_header) {
    recorder.is_frugal = false;
    recorder.must_stay_in_loop =
        guard.attempts <= attempts_for_a_whole_iteration && threshold > 1 && context.code->kind == CodeKind::function;
  }
  const Value result = record(job);
  if (recorder.ending == Recorder::Ending::abandon)
    guard.failures = static_cast<std::int32_t>(std::min<std::int64_t>(bridge_threshold_of(guard) - 2, INT32_MAX));
  return result;
}

Value Driver::record(Job& job) {
  Recorder& recorder = job.recorder;
  recorder.run();
  recorded_operations_ += recorder.trace.size() + fixed_cost_in_operations;
  const bool is_wanted =
      job.origin != nullptr ? job.parent->is_valid && !job.origin->has_bridge : job.anchor->native_entry == nullptr;
  if (recorder.ending == Recorder::Ending::abandon || recorder.is_spoiled || !is_wanted || !compile(job, false)) {
    ++statistics_.aborts;
    if (observer_ != nullptr) observer_->on_abandoned(recorder.complaint);
    if (options_.dump_recorded || options_.dump_optimized)
      dump(job, "abandoned", std::string(recorder.complaint) + "\n");
  }
  return hand_back(recorder);
}

Value Driver::hand_back(Recorder& recorder) {
  if (recorder.ending == Recorder::Ending::finish) return recorder.result;
  push_frames(vm_.execution, *recorder.context(), vm_.execution.pending != nullptr ? ExitKind::raise : ExitKind::anchor,
              recorder.slot_values());
  return resume_interpreting;
}

// With `needs_label`, gives up unless the trace can jump straight to one.
bool Driver::compile(Job& job, bool needs_label) {
  const Stopwatch stopwatch(statistics_.compile_seconds);
  Recorder& recorder = job.recorder;
  if (backend_.is_broken || !has_stack_to_compile(vm_, recorder.trace)) {
    recorder.complaint = backend_.is_broken ? "the system refuses to change code" : "the native stack is too small";
    return false;
  }
  free_retired();
  Request request{&recorder.trace, &options_, job.origin != nullptr ? job.origin->exit : nullptr, job.opens_preamble};
  std::vector<Word> live_slots;
  if (recorder.ending == Recorder::Ending::jump) {
    live_slots = recorder.slot_values();
    request.destination = &anchor_for(*job.family, *recorder.context(), live_slots);
    request.closes_loop = request.destination == job.anchor;
    request.may_retrace = true;
    request.live_slots = live_slots;
    request.vm = &vm_;
  }
  Optimized optimized = optimize(request);
  if (needs_label && optimized.trace.operations.back().opcode != Opcode::jump) return false;

  const ScriptSpelling spelling(vm_);
  if (options_.dump_recorded) dump(job, "recorded", to_text(recorder.trace, spelling));
  if (options_.dump_optimized)
    dump(job, "optimized",
         to_text(optimized.trace, spelling) + (optimized.decision.empty() ? "" : "# " + optimized.decision + "\n"));
#ifdef VJIT_CHECKED
  if (const std::string fault = find_fault(optimized.trace); !fault.empty()) {
    std::fprintf(stderr, "vjit: the optimizer made a bad trace: %s\n%s", fault.c_str(),
                 to_text(optimized.trace, spelling).c_str());
    std::abort();
  }
#endif
  Listing listing;
  if (options_.dump_assembly) listing = {.comments = to_lines(optimized.trace, spelling), .wants_text = true};
  if (observer_ != nullptr) observer_->prepare(listing);
  const bool is_listed = options_.dump_assembly || observer_ != nullptr;
  std::unique_ptr<MachineCode> code = backend_.assemble(optimized.trace, job.origin, is_listed ? &listing : nullptr);
  if (options_.dump_assembly) dump(job, "assembly", listing.text);
  if (!code) recorder.complaint = "there is no room for the code";
  if (!code) return false;
  install(job, optimized, std::move(code), listing);
  return true;
}

void Driver::install(Job& job, Optimized& optimized, std::unique_ptr<MachineCode> code, const Listing& listing) {
  const auto unit = std::make_shared<Unit>();
  unit->family = job.family;
  unit->code = std::move(code);
  unit->opening = std::move(optimized.opening);
  unit->peeled = std::move(optimized.peeled);
  unit->anchor = job.anchor;
  unit->dependencies = job.recorder.dependencies;
  unit->parent = job.parent;
  unit->origin = job.origin;
  unit->is_frugal = job.recorder.is_frugal;
  const bool starts_tree = job.parent == nullptr || (job.anchor != nullptr && !unit->is_frugal);
  unit->bridges = starts_tree ? std::make_shared<BridgeCounts>() : job.parent->bridges;
  cache_.hold_constants(*unit, {&job.recorder.trace, &optimized.trace});

  using enum Compilation::Kind;
  Compilation::Kind kind = bridge;
  if (Anchor* anchor = job.anchor; anchor == nullptr) {
    ++statistics_.bridges;
    ++unit->bridges->all;
    if (job.origin->exit->kind == ExitKind::retry) ++unit->bridges->for_types;
    if (job.origin->exit->kind == ExitKind::branch) ++job.family->code->branch_bridges;
  } else {
    const bool is_retrace = !job.opens_preamble && !anchor->labels.empty();
    kind = anchor == &job.family->entry ? function : is_retrace ? retrace : loop;
    ++(kind == function ? statistics_.functions : is_retrace ? statistics_.retraces : statistics_.loops);
    anchor->retraces += is_retrace ? 1 : 0;
    if (job.origin == nullptr) anchor->native_entry = unit->code->start;
    if (anchor == &job.family->entry) {
      job.family->code->native_entry = anchor->native_entry;
      job.family->code->inlined_size = static_cast<std::int32_t>(job.recorder.trace.size());
    }
    for (TargetToken* label : {unit->opening.get(), unit->peeled.get()}) {
      if (label == nullptr) continue;
      label->owner = unit.get();
      if (label == unit->opening.get() && job.opens_preamble) anchor->preamble = label;
      if (label != anchor->preamble) anchor->labels.push_back(label);
    }
  }
  if (const ResOperation& last = optimized.trace.operations.back(); last.opcode == Opcode::jump)
    static_cast<Unit*>(last.descriptor<TargetToken*>()->owner)->dependents.push_back(unit);
  cache_.install(unit);
  if (observer_ != nullptr)
    observer_->on_compiled({kind, *unit, optimized.trace, optimized.decision, listing}, backend_);
}

void Driver::dump(const Job& job, const char* stage, const std::string& text) {
  const Context entry{nullptr, job.family->code, 0, ReturnMode::native};
  const Context* label = job.recorder.label_context;
  const std::string what = label != nullptr
                               ? (job.opens_preamble ? "loop at " : "specialised loop at ") + describe(*label)
                           : job.origin != nullptr ? "bridge from " + describe(*job.origin->exit->context)
                                                   : "function at " + describe(entry);
  vm_.host->write(Host::Stream::error, "=== " + what + ": " + stage + "\n" + text + "\n");
}

}  // namespace

void attach(Interpreter& interpreter, const Options& options, Statistics& statistics) {
  interpreter.accelerator = std::make_unique<Driver>(interpreter.vm, options, statistics);
}

void set_observer(Interpreter& interpreter, Observer* observer) {
  if (interpreter.accelerator) static_cast<Driver&>(*interpreter.accelerator).set_observer(observer);
}

}  // namespace viper::jit
