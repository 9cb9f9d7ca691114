// Driving a generator or coroutine one step, with the checks that scripts are owed.
#pragma once

#include "runtime/objects/generator.h"

namespace viper {

// For all three layouts. An empty `sent` throws the pending exception into it.
Delegated resume_generator(Vm& vm, Generator* generator, Value sent);
// The value that was yielded; or raises StopIteration with the one that was returned.
Value value_or_stop(Vm& vm, Delegated step);

}  // namespace viper
