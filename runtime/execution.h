// What belongs to the running call, apart from the Vm so that a host can one day suspend it.
#pragma once

#include <atomic>

#include "runtime/object.h"

namespace viper {

struct PollReason {
  static constexpr std::uint32_t keyboard_interrupt = 1;
  static constexpr std::uint32_t time_limit = 2;
  static constexpr std::uint32_t memory_overdrawn = 4;
  static constexpr std::uint32_t finalizers = 8;
};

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

  Frame* frame = nullptr;      // the innermost
  char* frames_top = nullptr;  // where the next frame goes
  char* frames_end = nullptr;

  // Safe from any thread and from a signal handler.
  void request_poll(std::uint32_t reason) {
    poll_reasons.fetch_or(reason);
    poll_word.store(~std::uintptr_t{0});
  }
  bool poll_is_due() const { return poll_reasons.load(std::memory_order_relaxed) != 0; }
};

inline std::uintptr_t stack_position() { return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)); }

}  // namespace viper
