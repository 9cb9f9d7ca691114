// What belongs to the running call, apart from the Vm so that a host can one day suspend it.
#pragma once

#include <atomic>

#include "runtime/object.h"

namespace viper {

struct PollReason {
  static constexpr std::uint32_t keyboard_interrupt = 1;
  static constexpr std::uint32_t stop = 2;
  static constexpr std::uint32_t memory_overdrawn = 4;
  static constexpr std::uint32_t finalizers = 8;

  static constexpr std::uint32_t raising = keyboard_interrupt | stop | memory_overdrawn;
};

// Why a call from the host is being ended; see runtime/stop.h.
enum class Stop : std::uint8_t { none, time_limit, interrupt, memory_limit };

struct Frame;  // the interpreter's business

struct Execution {
  // The poll word. Running code compares the stack pointer with it, so one test finds both a stack that runs low
  // and a request: normally it is `low_stack`, and a request raises it above every address.
  std::atomic<std::uintptr_t> poll_word{0};
  std::atomic<std::uint32_t> poll_reasons{0};
  std::int64_t depth_left = 1000;  // calls that may still nest

  Exception* pending = nullptr;   // being raised
  Value handled = Value::none();  // being handled: what `sys.exc_info` and a bare `raise` see

  std::uintptr_t stack_base = 0;   // the highest native address that may hold a value
  std::uintptr_t low_stack = 0;    // below it, the interpreter stays out of compiled code
  std::uintptr_t stack_limit = 0;  // below it, C++ recursion raises RecursionError
  std::uintptr_t stack_end = 0;    // below it, there is no stack

  Frame* frame = nullptr;      // the innermost
  char* frames_top = nullptr;  // where the next frame goes
  char* frames_end = nullptr;

  // Advances as an outermost call from the host begins, and again as it ends.
  std::atomic<std::uint64_t> call_number{0};
  // A request to stop names its call, so that one that comes late cannot hit the next.
  std::atomic<std::uint64_t> expired_call{0};
  std::atomic<std::uint64_t> interrupted_call{0};
  Stop stop = Stop::none;

  static bool is_running(std::uint64_t number) { return number % 2 == 1; }
  bool is_stopping() const { return stop != Stop::none; }

  // Safe from any thread and from a signal handler.
  void request_poll(std::uint32_t reason) {
    poll_reasons.fetch_or(reason);
    poll_word.store(~std::uintptr_t{0});
  }
  bool poll_is_due() const { return poll_reasons.load(std::memory_order_relaxed) != 0; }
  bool poll_may_raise() const { return (poll_reasons.load(std::memory_order_relaxed) & PollReason::raising) != 0; }
};

inline std::uintptr_t stack_position() { return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)); }

}  // namespace viper
