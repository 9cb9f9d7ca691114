// Attaches the tracing JIT to an interpreter.
#pragma once

#include "jit/options.h"

namespace viper {
class Interpreter;
}

namespace viper::jit {

// The interpreter owns it from then on. `statistics` must outlive the interpreter.
void attach(Interpreter& interpreter, const Options& options, Statistics& statistics);

class Observer;

// Null removes it. A new observer must come between calls, and all code is then compiled afresh for it to see.
// Does nothing if no JIT is attached.
void set_observer(Interpreter& interpreter, Observer* observer);

}  // namespace viper::jit
