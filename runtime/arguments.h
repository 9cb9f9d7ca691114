// The arguments of a call, as the caller laid them out.
#pragma once

#include <span>

#include "runtime/object.h"

namespace viper {

struct Arguments {
  const Value* values = nullptr;  // the positional arguments, then one value for each keyword
  std::size_t count = 0;          // of positional arguments
  Tuple* keywords = nullptr;      // interned names; null if there are none

  // Empty for an optional argument that was left out.
  Value operator[](std::size_t index) const { return index < count ? values[index] : Value(); }
  std::span<const Value> positional() const { return {values, count}; }
  Arguments without_first() const { return {values + 1, count - 1, keywords}; }
};

}  // namespace viper
