// The life of a Vm: creation, roots, and what a poll does.
#include "runtime/vm.h"

#include <sys/random.h>
#include <unistd.h>

#include "runtime/engine.h"
#include "runtime/gc/collector.h"
#include "runtime/gc/tracer.h"
#include "runtime/objects/class_details.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/exception.h"
#include "runtime/objects/intern.h"
#include "runtime/objects/shape_tree.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/stop.h"
#include "runtime/vm_tables.h"

namespace viper {
namespace {

std::uint64_t random_seed() {
  std::uint64_t seed = stack_position();  // which is random enough, should the kernel have nothing better
  [[maybe_unused]] const auto ignored = getrandom(&seed, sizeof seed, GRND_NONBLOCK);
  return seed;
}

void finalize(Vm& vm, Object* object) {
  const Value finalizer = find_special(vm, object, Special::del);
  if (finalizer && !call_found(vm, finalizer, object, {})) report_unraisable(vm, finalizer);
}

void make_due_calls(Vm& vm) {
  // The calls stay in the table, and so rooted, until all have been made. Any of them may add more.
  std::vector<VmTables::DueCall>& calls = vm.tables->due_calls;
  std::ptrdiff_t made = 0;
  while (made < std::ssize(calls) && !vm.execution.is_stopping()) {
    const VmTables::DueCall due = calls[made++];
    if (!call(vm, due.callable, {due.argument})) report_unraisable(vm, due.callable);
  }
  calls.erase(calls.begin(), calls.begin() + made);
}

void run_finalizers(Vm& vm) {
  if (vm.tables->is_finalizing) return;  // The loop further up the stack will come to them.
  vm.tables->is_finalizing = true;
  Exception* const pending = vm.execution.pending;
  vm.execution.pending = nullptr;
  while (true) {
    make_due_calls(vm);
    if (vm.execution.is_stopping()) {
      vm.execution.request_poll(PollReason::finalizers);  // The rest wait for the next call.
      break;
    }
    Object* object = vm.heap.next_to_finalize();
    if (object == nullptr) break;
    finalize(vm, object);
  }
  vm.execution.pending = pending;
  vm.tables->is_finalizing = false;
}

// Withdraws those reasons for a poll, and gives the ones that there were.
std::uint32_t take_requests(Execution& execution, std::uint32_t reasons) {
  // In this order, a request that arrives meanwhile at worst causes one poll too many.
  execution.poll_word = execution.low_stack;
  const std::uint32_t requested = execution.poll_reasons.fetch_and(~reasons);
  if ((requested & ~reasons) != 0) execution.request_poll(0);
  return requested & reasons;
}

// A script that catches MemoryError and goes on growing is stopped.
bool check_overdraft(Vm& vm) {
  if (vm.tables->owes_memory_error) return raise_memory_error(vm);
  // After a refusal there is a little grace, or the code that would let go of the memory could not run.
  constexpr std::size_t grace = std::size_t{64} << 10;
  const Collector& collector = vm.heap.collector();
  VmTables& tables = *vm.tables;
  const auto is_tolerable = [&] {
    if (!vm.heap.is_overdrawn()) tables.held_at_first_refusal = tables.held_at_last_refusal = 0;
    return !vm.heap.is_overdrawn() || collector.bytes_held() < tables.held_at_last_refusal + grace;
  };
  if (is_tolerable()) return true;
  vm.heap.collect(true);
  if (is_tolerable()) return true;

  const std::size_t held = tables.held_at_last_refusal = collector.bytes_held();
  // One allocation may have jumped the reserve. The script is told once before it is stopped.
  if (tables.held_at_first_refusal == 0) {
    tables.held_at_first_refusal = held;
    return raise_memory_error(vm);
  }
  constexpr std::size_t system_reserve = std::size_t{4} << 20;
  const std::size_t most = collector.space.system.is_exhausted() ? tables.held_at_first_refusal + system_reserve
                                                                 : collector.limit + collector.reserve();
  return held > most ? raise_stop(vm, Stop::memory_limit) : raise_memory_error(vm);
}

}  // namespace

Vm::Vm() : heap(*this), tables(new VmTables), hash_seed(random_seed()) {
  tables->interned = new_intern_table();
  create_shape_table(*this);
  create_canonical_strings(*this);
  empty_tuple = allocate_tuple(*this, 0);
  for (std::size_t index = 0; index < special_names.size(); ++index)
    special_names[index] = intern(*this, special_spellings[index]);
  create_core_classes(*this);
  builtins = new_dict(*this);
  modules = new_dict(*this);
}

// The shapes and their table are in the heap, which needs them while it destroys its objects.
Vm::~Vm() {
  for (const int descriptor : tables->descriptors) close(descriptor);
  delete_intern_table(tables->interned);
  delete tables;
  tables = nullptr;
}

Value& Vm::state(const void* key) {
  VmTables::RecentState& recent = cache_entry(tables->recent_states, 0, key);
  if (recent.key != key) [[unlikely]]
    recent = {key, &tables->states[key]};
  return *recent.slot;
}

InternTable*& intern_table(Vm& vm) { return vm.tables->interned; }

void Vm::trace_roots(Tracer& tracer, bool major) {
  tracer.visit_buffer(shapes);
  for (Shape* shape : std::span(shapes, static_cast<std::size_t>(Layout::native))) tracer.visit(shape);
  for (Str* character : characters) tracer.visit(character);
  for (Str* special : special_names) tracer.visit(special);
  for (const Value root : std::initializer_list<Value>{empty_str, empty_tuple, builtins, modules}) tracer.visit(root);
  for (const auto& [key, value] : tables->states) tracer.visit(value);
  for (const VmTables::DueCall& due : tables->due_calls) {
    tracer.visit(due.callable);
    tracer.visit(due.argument);
  }
  tracer.visit(execution.pending);
  tracer.visit(execution.handled);
  trace_interned(*this, tracer, major);
  if (engine != nullptr) engine->trace_roots(tracer);
}

void Vm::forget_dead(bool major) {
  clear_dead_weak_references(*this, major);
  forget_dead_interned(*this, major);
  const bool shape_died = forget_dead_shapes(*this, major);
  // The caches know names by address, and only a major collection frees an interned name.
  if (major) tables->class_lookups = {};
  if (!major && !shape_died) return;
  ++tables->plan_epoch;
  if (engine != nullptr) engine->forget_plans();
}

bool handle_poll(Vm& vm) {
  MUST(poll(vm));
  if (take_requests(vm.execution, PollReason::finalizers) != 0) run_finalizers(vm);
  return poll(vm);
}

bool handle_raising_poll(Vm& vm) {
  Execution& execution = vm.execution;
  if (execution.is_stopping()) return raise_stop(vm, execution.stop);
  if (take_requests(execution, PollReason::stop) != 0) {
    const std::uint64_t call = execution.call_number;
    if (Execution::is_running(call) && execution.interrupted_call == call) return raise_stop(vm, Stop::interrupt);
    if (Execution::is_running(call) && execution.expired_call == call) return raise_stop(vm, Stop::time_limit);
  }
  if (take_requests(execution, PollReason::keyboard_interrupt) != 0)
    return raise_with_argument(vm, exception_class(vm, Error::KeyboardInterrupt), {});
  return take_requests(execution, PollReason::memory_overdrawn) == 0 || check_overdraft(vm);
}

bool check_stack_for(Vm& vm, std::size_t bytes) {
  if (stack_position() > vm.execution.stack_end + bytes) return true;
  return raise(vm, Error::RecursionError, "the thread's stack is too small for this operation");
}

bool check_allocation(Vm& vm, std::uint64_t count, std::size_t item_size) {
  constexpr std::uint64_t beyond_any_machine = std::uint64_t{1} << 46;
  std::uint64_t bytes = 0;
  if (__builtin_mul_overflow(count, item_size, &bytes) || bytes >= beyond_any_machine) return raise_memory_error(vm);
  if (bytes <= largest_cell || vm.heap.has_room_for(bytes)) return true;
  return raise_memory_error(vm);
}

}  // namespace viper
