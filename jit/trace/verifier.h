// Checks that a trace is well formed.
#pragma once

#include <string>

#include "jit/trace/trace.h"

namespace viper::jit {

// The first thing that is wrong, or nothing.
std::string find_fault(const Trace& trace);

}  // namespace viper::jit
