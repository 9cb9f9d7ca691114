#include "runtime/stop.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

#include "runtime/objects/class.h"
#include "runtime/objects/exception_details.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"

namespace viper {
namespace {

constexpr char stop_key = 0;

constexpr TypeSpec stop_type(const char* name) {
  return {.name = name, .base = &exception_type, .layout = Layout::exception, .has_attributes = true};
}
constexpr TypeSpec time_limit_type = stop_type("TimeLimitExceeded");
constexpr TypeSpec interrupt_type = stop_type("Interrupted");

Exception* new_stop(Vm& vm, Stop reason) {
  const auto make = [&](Class* type, std::string_view message) {
    return new_exception(vm, type, new_tuple(vm, {new_str(vm, message)}));
  };
  switch (reason) {
    case Stop::time_limit: return make(class_for(vm, time_limit_type), "the time limit was exceeded");
    case Stop::interrupt: return make(class_for(vm, interrupt_type), "the host interrupted the script");
    default: return make(exception_class(vm, Error::MemoryError), "the memory limit and its reserve are used up");
  }
}

}  // namespace

Failure raise_stop(Vm& vm, Stop reason) {
  Execution& execution = vm.execution;
  if (!execution.is_stopping()) {
    Exception* exception = new_stop(vm, reason);
    vm.state(&stop_key) = exception;
    execution.stop = reason;
  }
  execution.request_poll(PollReason::stop);
  execution.pending = vm.state(&stop_key).as<Exception>();
  return {};
}

void abandon_attempt(Vm& vm) {
  if (pending_is(vm, Error::KeyboardInterrupt)) vm.execution.request_poll(PollReason::keyboard_interrupt);
  take_pending(vm);
}

bool is_stop(Vm& vm, const Exception* exception) {
  return vm.execution.is_stopping() && vm.state(&stop_key).as<Exception>() == exception;
}

void end_stop(Vm& vm) {
  vm.execution.stop = Stop::none;
  vm.execution.handled = Value::none();  // The handlers that would have restored it were skipped.
  vm.state(&stop_key) = Value();
}

void request_stop(Execution& execution, Stop reason, std::uint64_t call_number) {
  std::atomic<std::uint64_t>& marked = reason == Stop::time_limit ? execution.expired_call : execution.interrupted_call;
  // A request that comes late must not displace one for a newer call.
  for (std::uint64_t earlier = marked; earlier < call_number && !marked.compare_exchange_weak(earlier, call_number);) {
  }
  execution.request_poll(PollReason::stop);
  syscall(SYS_futex, &execution.poll_reasons, FUTEX_WAKE_PRIVATE, 1);
}

void wait_for_poll(Vm& vm, std::int64_t nanoseconds) {
  constexpr std::int64_t second = 1'000'000'000;
  const std::uint32_t reasons = vm.execution.poll_reasons;
  if ((reasons & PollReason::raising) != 0) return;
  const timespec duration{nanoseconds / second, nanoseconds % second};
  syscall(SYS_futex, &vm.execution.poll_reasons, FUTEX_WAIT_PRIVATE, reasons, &duration);
}

}  // namespace viper
