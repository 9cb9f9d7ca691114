// The iterator protocol as scripts see it, where the end is a StopIteration that may carry a value.
#pragma once

#include "runtime/vm.h"

namespace viper {

bool is_iterator(Vm& vm, Value value);
// The end is either `Value::exhausted()` or a pending StopIteration. Polls.
Value step_iterator(Vm& vm, Value iterator);
// `next(iterator)`.
Value next_or_raise(Vm& vm, Value iterator);
Failure raise_stop_iteration(Vm& vm, Value value = Value::none());

}  // namespace viper
