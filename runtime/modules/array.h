// The objects of the `array` module, for whatever reads their items in place.
#pragma once

#include <string_view>

#include "runtime/modules/scalar.h"
#include "runtime/objects/class.h"

namespace viper {

struct Array : Object {
  std::int64_t length;  // in items, like the capacity
  char* data;           // a buffer, or null
  std::int64_t capacity;
  Scalar item;    // never changes, nor does the code
  char typecode;  // the items of `u` are code points

  std::string_view bytes() const { return {data, static_cast<std::size_t>(length) * item.size}; }
  char* address_of(std::int64_t index) const { return data + index * item.size; }
};

extern const TypeSpec array_type;
inline bool is_array(const Vm& vm, Value value) { return value.is_object() && is_native(vm, value, array_type); }

}  // namespace viper
