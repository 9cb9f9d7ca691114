#include "embed/host_call.h"

#include <algorithm>

#include "runtime/gc/stack_wiping.h"

namespace viper {
namespace {

void set_bounds(Execution& execution, const NativeStack& stack) {
  execution.stack_end = stack.end;
  execution.stack_limit = stack.limit;
  execution.low_stack = stack.low;
  execution.poll_word = stack.low;
  if (execution.poll_reasons != 0) execution.request_poll(0);
}

}  // namespace

void HostCall::adopt_stack(Machine& machine, std::uintptr_t base) {
  const NativeStack& own = this_thread_stack();
  NativeStack stack = own.holds(base) ? own : NativeStack::between(base - machine.fiber_stack_size, base);
  // The pages that recursion touches stay resident, so a memory limit bounds them too.
  const std::size_t most = std::max(machine.vm.heap.limit() / 16, std::size_t{2} << 20);
  if (base - stack.end > most) {
    const NativeStack part = NativeStack::between(base - most, base);
    stack.limit = part.limit;
    stack.low = part.low;
  }
  set_bounds(machine.vm.execution, stack);
}

// Nothing says how far the outer call's stack is in use, so it cannot be scanned: with no base, nothing is collected.
void HostCall::enter_from_other_stack(Machine& machine, std::uintptr_t base) {
  Execution& execution = vm_.execution;
  kind_ = Kind::nested_on_other_stack;
  outer_stack_ = {.end = execution.stack_end, .limit = execution.stack_limit, .low = execution.low_stack};
  outer_base_ = execution.stack_base;
  execution.stack_base = 0;
  // A fiber that is entered again must not be given its allowance anew.
  const bool is_same_fiber = outer_base_ == 0 && base - execution.stack_end < machine.fiber_stack_size;
  if (!is_same_fiber) adopt_stack(machine, base);
}

void HostCall::return_to_outer_stack() {
  set_bounds(vm_.execution, outer_stack_);
  vm_.execution.stack_base = outer_base_;
}

void collect_between_calls(Machine& machine) {
  const HostCall call(machine);
  wipe_unused_stack(machine.vm.execution);
  machine.vm.heap.collect(true);
}

void interrupt(Machine& machine) {
  Execution& execution = machine.vm.execution;
  if (const std::uint64_t call = execution.call_number; Execution::is_running(call))
    request_stop(execution, Stop::interrupt, call);
}

}  // namespace viper
