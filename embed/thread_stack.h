// The bounds of a native stack, and how much of it a script may use.
#pragma once

#include <cstdint>

namespace viper {

struct NativeStack {
  static NativeStack between(std::uintptr_t end, std::uintptr_t top);

  bool holds(std::uintptr_t address) const { return address - end < size; }

  std::uintptr_t end;  // the lowest address
  std::uintptr_t size;
  std::uintptr_t limit;  // for Execution::stack_limit
  std::uintptr_t low;    // for Execution::low_stack
};

// Empty until `this_thread_stack` is first called. Asking the system takes microseconds, and a VM may change threads
// with every call, so the answer is kept with the thread.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local NativeStack known_thread_stack;

const NativeStack& this_thread_stack();

}  // namespace viper
