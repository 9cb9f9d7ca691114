#include "jit/recorder/scalars.h"

#include "jit/recorder/wide.h"

namespace viper::jit {

using enum Opcode;

Ref box_scalar(Builder& builder, Ref loaded, Scalar scalar) {
  const int unused_bits = 64 - 8 * scalar.size;
  if (scalar.kind == ScalarKind::unsigned_integer) return builder.apply(unused_bits == 0 ? box_uint : box_int, loaded);
  if (scalar.kind == ScalarKind::signed_integer)
    return builder.apply(
        box_int, builder.apply(int_shift_right, builder.apply(int_shift_left, loaded, unused_bits), unused_bits));
  const Ref number = scalar.size == sizeof(double) ? loaded : builder.apply(single_to_float, loaded);
  if (builder.observe(builder.apply(float_equal, number, number))) return builder.apply(box_float, number);
  return builder.reference(Value::foreign_floating(builder.real(number)));  // A NaN may have a payload.
}

Ref unbox_scalar(Builder& builder, Ref value, Scalar scalar) {
  if (scalar.kind == ScalarKind::real) return builder.as_number(value);
  if (scalar.highest() == UINT64_MAX && !builder.value(value).is_bool()) return WideInts(builder).natural_word(value);
  const Ref number = builder.as_int(value);
  const auto highest = static_cast<std::int64_t>(scalar.highest() & INT64_MAX);
  const bool fits = number != Ref::none && !builder.observe(builder.apply(int_less, number, scalar.lowest())) &&
                    !builder.observe(builder.apply(int_less, builder.integer(highest), number));
  return fits ? number : Ref::none;
}

Ref pack_scalar(Builder& builder, Ref unboxed, Scalar scalar) {
  const bool is_single = scalar.kind == ScalarKind::real && scalar.size == sizeof(float);
  return is_single ? builder.apply(float_to_single, unboxed) : unboxed;
}

}  // namespace viper::jit
