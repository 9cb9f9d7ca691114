// The span of one entry from the host into a VM.
#pragma once

#include "embed/machine.h"
#include "embed/thread_stack.h"
#include "runtime/stop.h"

namespace viper {

// Every entry makes one, on the stack, before it touches the heap. The outermost tells the VM about this thread's stack
// and starts the time limit; those nested in it share its time. The collector sees the locals of the function that
// holds it and of all that this calls, but not those of its callers.
//
// When a call fails, `stop()` says whether a limit or an interrupt ended it. The pending exception then has the
// traceback; take and describe it before this object ends. Until the outermost call ends no script code runs, and
// `poll` fails: so poll after a host function, which may have swallowed the failure of a nested call.
class HostCall {
 public:
  [[gnu::always_inline]] explicit HostCall(Machine& machine) : vm_(machine.vm) {
    const auto base = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    Execution& execution = vm_.execution;
    const std::uint64_t number = execution.call_number.load(std::memory_order_relaxed);
    if (Execution::is_running(number)) {
      kind_ = Kind::nested;
      if (base > execution.stack_base || base < execution.stack_end) [[unlikely]]
        enter_from_other_stack(machine, base);
      return;
    }
    const NativeStack& stack = known_thread_stack;
    if (!stack.holds(base) || base < execution.low_stack || stack.end != execution.stack_end) [[unlikely]]
      adopt_stack(machine, base);
    execution.stack_base = base;
    execution.call_number.store(number + 1, std::memory_order_release);
    machine.timer.note_call();
  }

  ~HostCall() {
    Execution& execution = vm_.execution;
    if (kind_ == Kind::outermost) {
      execution.call_number.store(execution.call_number.load(std::memory_order_relaxed) + 1, std::memory_order_release);
      execution.stack_base = 0;
      if (execution.is_stopping()) [[unlikely]]
        end_stop(vm_);
    } else if (kind_ == Kind::nested_on_other_stack) {
      return_to_outer_stack();
    }
  }

  HostCall(const HostCall&) = delete;
  HostCall& operator=(const HostCall&) = delete;

  bool is_outermost() const { return kind_ == Kind::outermost; }
  Stop stop() const { return vm_.execution.stop; }

 private:
  enum class Kind : std::uint8_t { outermost, nested, nested_on_other_stack };

  static void adopt_stack(Machine& machine, std::uintptr_t base);
  void enter_from_other_stack(Machine& machine, std::uintptr_t base);
  void return_to_outer_stack();

  Vm& vm_;
  Kind kind_ = Kind::outermost;
  // Set only for a call that is nested on another stack.
  NativeStack outer_stack_;
  std::uintptr_t outer_base_;
};

// For after a MemoryError: the next call would find words on the stacks that still point at whatever filled the memory,
// and so keep it.
void collect_between_calls(Machine& machine);

// Stops the running call as its time limit would; does nothing between calls.
// Safe from any thread and from a signal handler, for as long as the Machine exists.
void interrupt(Machine& machine);

}  // namespace viper
