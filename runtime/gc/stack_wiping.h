// The collector takes every word of the native stack for a reference, including those that finished calls left behind.
#pragma once

#include <alloca.h>

#include <cstring>

#include "runtime/execution.h"

namespace viper {

// Clears the part that the caller's next calls will use.
[[gnu::noinline, gnu::no_sanitize_address]] inline void wipe_unused_stack(const Execution& execution) {
  constexpr std::size_t bytes = 16 << 10;
  if (stack_position() > execution.stack_limit) explicit_bzero(alloca(bytes), bytes);
}

}  // namespace viper
