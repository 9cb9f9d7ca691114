// Integers: immediate up to 48 bits, a BigInt beyond. An exact int that fits is never a BigInt.
#pragma once

#include <string>
#include <string_view>

#include "runtime/vm.h"

namespace viper {

// Also the layout of every instance of a subclass of int, however small.
struct BigInt : Object {
  static constexpr Layout own_layout = Layout::integer;
  std::int64_t signed_size;  // the number of limbs, negated for a negative number

  std::uint64_t* limbs() { return reinterpret_cast<std::uint64_t*>(this + 1); }
  const std::uint64_t* limbs() const { return reinterpret_cast<const std::uint64_t*>(this + 1); }
};

Value new_big_int(Vm& vm, std::int64_t too_wide);
inline Value new_int(Vm& vm, std::int64_t number) {
  return Value::fits_small_int(number) ? Value::small_int(number) : new_big_int(vm, number);
}
Value new_unsigned_int(Vm& vm, std::uint64_t number);

// Bools and subclasses count. The functions below that take an `integer` accept all of these.
inline bool is_int(Value value) { return value.is_small_int() || value.is_bool() || value.is<BigInt>(); }
inline bool is_exact_int(Value value) { return value.is_small_int() || value.is_exact<BigInt>(); }

// False, without raising, if it does not fit.
bool int_to_int64(Value integer, std::int64_t& number);
bool int_to_uint64(Value integer, std::uint64_t& number);
int int_sign(Value integer);
int int_compare(Value left, Value right);
std::int64_t int_hash(Value integer);
Result<double> int_to_double(Vm& vm, Value integer);
Value int_from_double(Vm& vm, double number);  // truncates; raises for infinities and NaN
// Runs no script code.
Value int_binary(Vm& vm, BinaryOperator operation, Value left, Value right);
Value int_from_digits(Vm& vm, std::string_view digits, int base);    // digits alone: no sign, prefix or underscore
Result<std::string> int_to_digits(Vm& vm, Value integer, int base);  // with a minus sign, without a prefix

// Through `__index__`, else TypeError. The first gives an exact int.
Value to_index_value(Vm& vm, Value value);
Result<std::int64_t> to_int64(Vm& vm, Value value, Error when_too_large = Error::OverflowError);
Result<std::int64_t> to_clamped_int64(Vm& vm, Value value);
bool has_index(Vm& vm, Value value);

// Python rounds the quotient down, so the remainder takes the divisor's sign; C++ truncates.
// The divisor is not zero, and the quotient fits.
constexpr std::int64_t floor_divide(std::int64_t dividend, std::int64_t divisor) {
  const std::int64_t quotient = dividend / divisor;
  return dividend % divisor != 0 && (dividend < 0) != (divisor < 0) ? quotient - 1 : quotient;
}
constexpr std::int64_t floor_modulo(std::int64_t dividend, std::int64_t divisor) {
  const std::int64_t remainder = dividend % divisor;
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

}  // namespace viper
