// Entering the interpreter, and the stack of its frames.
#include "interp/interpreter.h"

#include <sys/mman.h>

#include <algorithm>

#include <utility>

#include "interp/compiled_entry.h"
#include "interp/frameless_call.h"
#include "interp/import.h"
#include "runtime/gc/stack_wiping.h"
#include "runtime/gc/system_memory.h"
#include "runtime/gc/tracer.h"
#include "runtime/objects/generator.h"
#include "runtime/objects/str.h"
#include "runtime/stop.h"

namespace viper {
namespace {

constexpr std::size_t frame_stack_step = std::size_t{64} << 10;
// Past `frames_end`, for frames that a failing guard rebuilds.
constexpr std::size_t frame_stack_reserve = std::size_t{8} << 20;

// Only address space: pages appear as they are touched.
std::span<char> reserve_frame_stack(std::size_t memory_limit) {
  std::size_t size = std::min({memory_limit, std::size_t{1} << 30, address_space_allowed() / 16});

  for (; size >= frame_stack_step; size /= 4) {
    const std::size_t whole = size + 2 * frame_stack_step + frame_stack_reserve;
    void* start = mmap(nullptr, whole, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) continue;
    madvise(start, whole, MADV_NOHUGEPAGE);  // A huge page would be ten times the rest of a fresh VM.
    return {static_cast<char*>(start), whole};
  }
  return {};
}

[[gnu::noinline]] void wipe_dead_slots(Execution& execution) {
  Frame* frame = execution.frame;
  const Prototype& prototype = frame->code->prototype();
  const std::span<const Register> live = frame->code->liveness().before(frame->code->position_of(frame->instruction));
  for (auto index = std::ssize(prototype.variable_names); index < prototype.register_count; ++index)
    if (!std::ranges::binary_search(live, index)) frame->registers()[index] = Value();
  if (execution.frames_top < execution.frames_end) std::fill(execution.frames_top, execution.frames_end, 0);
}

}  // namespace

Interpreter::Interpreter(Vm& owner) : vm(owner), shared_plans_(64), shared_plan_mask_(63) { vm.engine = this; }

Interpreter::~Interpreter() {
  vm.heap.destroy_all();
  accelerator.reset();
  vm.engine = nullptr;
  if (!frame_stack_.empty()) munmap(frame_stack_.data(), frame_stack_.size());
}

bool Interpreter::make_room(const Bytecode* code) {
  Execution& execution = vm.execution;
  if (frame_stack_.empty()) {
    frame_stack_ = reserve_frame_stack(vm.heap.limit());
    if (frame_stack_.empty()) return raise_memory_error(vm);
    execution.frames_top = execution.frames_end = frame_stack_.data();
  }
  const std::size_t used = execution.frames_top - frame_stack_.data();
  const std::size_t wanted = used + code->frame_size + frame_stack_step;
  if (execution.depth_left <= 0 || wanted + frame_stack_reserve > frame_stack_.size())
    return raise(vm, Error::RecursionError, "maximum recursion depth exceeded");
  char* const end = frame_stack_.data() + wanted;
  // The first step is never refused: a VM that is full must be able to run the code that empties it.
  if (used != 0) MUST(check_allocation(vm, end - execution.frames_end, 1));
  vm.heap.charge(end - execution.frames_end);
  execution.frames_end = end;
  return true;
}

// What deep recursion has left behind must not count against the limit for ever.
void Interpreter::trim_frame_stack() {
  Execution& execution = vm.execution;
  const std::size_t used = execution.frames_top - frame_stack_.data();
  const std::size_t kept = (used / frame_stack_step + 2) * frame_stack_step;
  const std::size_t charged = execution.frames_end - frame_stack_.data();
  if (charged <= kept + vm.heap.limit() / 64) return;
  madvise(frame_stack_.data() + kept, charged - kept, MADV_DONTNEED);
  vm.heap.charge(-static_cast<std::ptrdiff_t>(charged - kept));
  execution.frames_end = frame_stack_.data() + kept;
}

Frame* Interpreter::push_call(Function* function, Arguments arguments, ReturnMode mode) {
  Bytecode* code = bytecode_of(function);
  MUST(check_room(code));
  Frame* frame = push_frame(vm.execution, code, function, mode);
  frame->instruction = code->instructions;
  const std::int64_t missing = code->plain_arity - static_cast<std::int64_t>(arguments.count);
  const Tuple* defaults = function->defaults;
  if (arguments.keywords == nullptr && missing >= 0 && missing <= (defaults != nullptr ? defaults->length : 0)) {
    for (std::size_t index = 0; index < arguments.count; ++index) frame->registers()[index] = arguments.values[index];
    for (std::int64_t from_end = missing; from_end > 0; --from_end)
      frame->registers()[code->plain_arity - from_end] = defaults->at(defaults->length - from_end);
  } else if (!bind_arguments(vm, function, arguments, frame->registers())) {
    pop_frame(vm.execution, frame);
    return nullptr;
  }
  return frame;
}

Frame* Interpreter::push_generator(Generator* generator, Value sent, ReturnMode mode) {
  auto* code = static_cast<Bytecode*>(generator->code.get());
  MUST(check_room(code));
  Frame* frame = push_frame(vm.execution, code, generator->function, mode);
  const auto position = static_cast<std::int32_t>(generator->state / 2);
  for (const Register live : code->liveness().during(position)) frame->registers()[live] = generator->slots()[live];
  frame->registers()[code->instructions[position].a] = sent;
  frame->instruction = code->instructions + position + 1;
  frame->receiver = generator;
  generator->state = Generator::running;
  return frame;
}

Value Interpreter::call_function(Function* function, Arguments arguments) {
  if (arguments.keywords == nullptr && has_compiled_entry(vm.execution, function, arguments.count))
    return accelerator->run_compiled(function, arguments.positional());
  MUST(check_stack(vm));
  MUST(push_call(function, arguments, ReturnMode::native));
  return run(true);
}

// The collector takes every word of the stacks for a reference. Words that are left over from the code that filled the
// memory, in the dispatch loop's own frame too, would keep it full whatever the handler lets go of.
Value Interpreter::resume_on_a_wiped_stack() {
  for (;;) {
    wipe_dead_slots(vm.execution);
    wipe_unused_stack(vm.execution);

    const Value result = onlooker == nullptr ? dispatch<false>(false) : dispatch<true>(false);
    if (result != resume_interpreting) return result;
  }
}

Value Interpreter::import_module(Str* name) { return viper::import_module(vm, name); }

Dict* Interpreter::calling_globals(int frames_up) {
  const FramelessCall* call = frameless_call;
  for (Frame* frame = vm.execution.frame;; frame = frame->caller) {
    std::vector<Bytecode*> codes = accelerator ? accelerator->frameless_calls(frame) : std::vector<Bytecode*>();
    // Those are the recorder's frames. Compiled code that it has called lies above them.
    for (std::ptrdiff_t above = 0; call != nullptr && call->frame_below == frame; call = call->outer)
      if (above == std::ssize(codes) || codes[above] != call->caller)
        codes.insert(codes.begin() + above++, call->caller);
    if (frame != nullptr) codes.push_back(frame->code);
    for (const Bytecode* code : codes)
      if (!code->is_hidden && frames_up-- <= 0) return code->globals;
    if (frame == nullptr) return nullptr;
  }
}

void Interpreter::watchpoint_fired(Watchpoint* watchpoint) {
  if (accelerator) accelerator->watchpoint_fired(watchpoint);
}

void Interpreter::trace_roots(Tracer& tracer) {
  trim_frame_stack();
  // A dead name's address could come back as another name.
  for (const SharedPlan& shared : shared_plans_)
    if (shared.key / 2 == plan_generation_) tracer.visit(shared.name);
}

void Interpreter::list_ambiguous_roots(std::vector<std::span<const std::uint64_t>>& ranges) {
  const auto add = [&](const void* start, std::size_t words) {
    ranges.emplace_back(static_cast<const std::uint64_t*>(start), words);
  };
  if (accelerator) accelerator->list_ambiguous_roots(ranges);
  if (!is_collecting_thoroughly_)
    return add(frame_stack_.data(), (vm.execution.frames_top - frame_stack_.data()) / sizeof(std::uint64_t));

  // Named variables count even if nothing reads them again, since a script can tell through a weak reference.
  bool has_called_native = true;
  for (Frame* frame = vm.execution.frame; frame != nullptr; frame = frame->caller) {
    const Bytecode* code = frame->code;
    add(&frame->code, 1);
    add(&frame->function, 1);
    if (frame->mode == ReturnMode::initializer || code->kind != CodeKind::function) add(&frame->receiver, 1);
    // A frame does not note its position before it calls C++, so any of its registers may be needed.
    if (std::exchange(has_called_native, frame->mode == ReturnMode::native)) {
      add(frame->registers(), code->prototype().register_count);
      continue;
    }
    add(frame->registers(), code->prototype().variable_names.size());
    const std::int32_t position = code->position_of(frame->instruction);
    for (const auto needed : {code->liveness().before(position), code->liveness().during(position)})
      for (const Register live : needed) add(frame->registers() + live, 1);
  }
}

void Interpreter::collect_thoroughly() {
  is_collecting_thoroughly_ = true;
  vm.heap.collect(true);
  is_collecting_thoroughly_ = false;
}

void Interpreter::note_warm(Bytecode* code) {
  if (code->parts->warm_index >= 0) return;
  code->parts->warm_index = std::ssize(warm_codes_);
  warm_codes_.push_back(code);
}

void Interpreter::forget_plans() {
  ++plan_generation_;
  for (Bytecode* code : warm_codes_) {
    for (AttributeSite& site : code->parts->attribute_sites) site.plan.shape = no_shape;
    for (CallSite& site : code->parts->call_sites) site.constructed_class = no_shape;
    code->parts->warm_index = -1;
  }
  warm_codes_.clear();
}

const AttributePlan& Interpreter::make_shared_plan(Value object, Str* name, bool is_store, std::size_t hash) {
  constexpr std::size_t most_shared_plans = 16384;
  AttributePlan plan = is_store ? plan_set(vm, object, name) : plan_get(vm, object, name);
  plan.shape = shape_id_of(object);
  if (++shared_plan_misses_ > 4 * shared_plans_.size() && shared_plans_.size() < most_shared_plans) {
    shared_plans_.assign(shared_plans_.size() * 4, {});
    shared_plan_mask_ = shared_plans_.size() - 1;
  }
  const std::size_t parity = is_store ? 1 : 0;
  SharedPlan& shared = shared_plans_[(hash ^ parity) & shared_plan_mask_];
  shared = {plan, name, plan_generation_ * 2 + parity};
  return shared.plan;
}

}  // namespace viper
