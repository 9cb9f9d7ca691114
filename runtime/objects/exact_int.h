// Arithmetic on exact ints of any size, written with operators, for the bounds of ranges and slices.
#pragma once

#include "runtime/objects/int.h"

namespace viper {

// An operation that fails gives an empty value, as does any later one on that; the exception stays pending.
// An empty value compares as zero.
class ExactInt {
 public:
  ExactInt(Vm& vm, Value value) : vm_(&vm), value_(value) {}
  Value value() const { return value_; }

  ExactInt operator+(ExactInt other) const { return apply(BinaryOperator::add, other.value_); }
  ExactInt operator-(ExactInt other) const { return apply(BinaryOperator::subtract, other.value_); }
  ExactInt operator*(ExactInt other) const { return apply(BinaryOperator::multiply, other.value_); }
  ExactInt operator/(ExactInt other) const { return apply(BinaryOperator::floor_divide, other.value_); }
  ExactInt operator%(ExactInt other) const { return apply(BinaryOperator::modulo, other.value_); }
  ExactInt operator+(int other) const { return apply(BinaryOperator::add, Value::small_int(other)); }
  ExactInt operator-(int other) const { return apply(BinaryOperator::subtract, Value::small_int(other)); }
  ExactInt operator-() const { return apply(BinaryOperator::multiply, Value::small_int(-1)); }

  int sign() const { return int_sign(or_zero()); }
  bool operator<(ExactInt other) const { return int_compare(or_zero(), other.or_zero()) < 0; }

 private:
  ExactInt apply(BinaryOperator operation, Value other) const {
    return {*vm_, value_ && other ? int_binary(*vm_, operation, value_, other) : Value()};
  }
  Value or_zero() const { return value_ ? value_ : Value::small_int(0); }

  Vm* vm_;
  Value value_;
};

struct Slice;
// `slice.indices(length)`.
Tuple* slice_indices(Vm& vm, Slice* slice, ExactInt length);

}  // namespace viper
