// Attaches the tracing JIT to an interpreter.
#pragma once

#include "jit/options.h"

namespace viper {
class Interpreter;
}

namespace viper::jit {

// The interpreter owns it from then on. `statistics` must outlive the interpreter.
void attach(Interpreter& interpreter, const Options& options, Statistics& statistics);

}  // namespace viper::jit
