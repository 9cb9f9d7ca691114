// The error for adding to a built-in sequence something of another kind.
#pragma once

#include "runtime/objects/shape.h"

namespace viper {

inline Failure raise_cannot_concatenate(Vm& vm, Value left, Value right) {
  const TypeSpec* native = shape_of(vm, left)->native;
  if (native->layout == Layout::bytes || native->layout == Layout::bytearray)
    return raise(vm, Error::TypeError, "can't concat {} to {}", type_name(vm, right), type_name(vm, left));
  std::string_view name = native->name;
  name.remove_prefix(name.rfind('.') + 1);
  return raise(vm, Error::TypeError, "can only concatenate {} (not \"{}\") to {}", name, type_name(vm, right), name);
}

}  // namespace viper
