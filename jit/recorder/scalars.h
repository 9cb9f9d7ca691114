// Records the conversions between values and numbers as machines store them.
#pragma once

#include "jit/recorder/builder.h"
#include "runtime/modules/scalar.h"

namespace viper::jit {

// Of one such number. A 32-bit float is loaded and stored as an integer.
constexpr Member scalar_at(std::size_t offset, Scalar scalar, std::uint8_t name = 0) {
  const bool is_double = scalar.kind == ScalarKind::real && scalar.size == sizeof(double);
  return {{static_cast<std::int32_t>(offset), Region::bytes, scalar.size, name},
          is_double ? Type::floating : Type::integer};
}

Ref box_scalar(Builder& builder, Ref loaded, Scalar scalar);
// A float, or an integer that is in range; else Ref::none.
Ref unbox_scalar(Builder& builder, Ref value, Scalar scalar);
// What to store for it.
Ref pack_scalar(Builder& builder, Ref unboxed, Scalar scalar);

}  // namespace viper::jit
