// What type hints are made of without importing `typing`: `list[int]` and `int | str`.
#pragma once

#include "runtime/vm.h"

namespace viper {

extern const TypeSpec generic_alias_type;
extern const TypeSpec union_type;

// The `__class_getitem__` of each built-in type that `is_generic`.
extern const FunctionSpec generic_subscript_method;

// The `|` of classes, aliases and unions, as a TypeSpec's `binary` slot.
Value unite_types(Vm& vm, BinaryOperator operation, Value left, Value right);

}  // namespace viper
