// The operators on immediate numbers and strings, for the dispatch loop to inline.
#pragma once

#include "runtime/objects/float.h"
#include "runtime/objects/int.h"
#include "runtime/objects/str.h"

namespace viper {

[[gnu::always_inline]] inline bool both_small_ints(Value left, Value right) {
  return (left.bits() & right.bits()) >= Value::int_tag;
}

// Every small int is exact as a double.
[[gnu::always_inline]] inline bool as_doubles(Value left, Value right, double& first, double& second) {
  if (left.bits() < Value::float_offset || right.bits() < Value::float_offset) return false;
  first = left.is_small_int() ? static_cast<double>(left.as_small_int()) : left.as_float();
  second = right.is_small_int() ? static_cast<double>(right.as_small_int()) : right.as_float();
  return true;
}

// Empty, without raising, for what `binary_operation` must handle.
template <BinaryOperator operation>
[[gnu::always_inline]] inline Value quick_arithmetic(Value left, Value right) {
  using enum BinaryOperator;
  if (operation != divide && both_small_ints(left, right)) [[likely]] {
    // With the tag shifted out, a 48-bit overflow is a 64-bit one.
    const auto high_left = static_cast<std::int64_t>(left.bits() << 16);
    const auto high_right = static_cast<std::int64_t>(right.bits() << 16);
    const std::int64_t first = high_left >> 16;
    const std::int64_t second = high_right >> 16;
    std::int64_t high = 0;
    const auto unless = [&](bool overflowed) { return overflowed ? Value() : Value::small_int(high >> 16); };
    if (operation == add) return unless(__builtin_add_overflow(high_left, high_right, &high));
    if (operation == subtract) return unless(__builtin_sub_overflow(high_left, high_right, &high));
    if (operation == multiply) return unless(__builtin_mul_overflow(high_left, second, &high));
    if (operation == floor_divide && second > 0) return Value::small_int(viper::floor_divide(first, second));
    if (operation == modulo && second > 0) return Value::small_int(floor_modulo(first, second));
    if (operation == bit_and) return Value::small_int(first & second);
    if (operation == bit_or) return Value::small_int(first | second);
    if (operation == bit_xor) return Value::small_int(first ^ second);
    if (second < 0 || second >= 63) return {};
    if (operation == shift_right) return Value::small_int(first >> second);
    if (operation == shift_left) return unless(__builtin_mul_overflow(high_left, std::int64_t{1} << second, &high));
    return {};
  }
  double first = 0;
  double second = 0;
  if (operation > modulo || !as_doubles(left, right, first, second)) return {};
  if (operation == add) return Value::floating(first + second);
  if (operation == subtract) return Value::floating(first - second);
  if (operation == multiply) return Value::floating(first * second);
  if (second == 0) return {};
  if (operation == divide) return Value::floating(first / second);
  return Value::floating(operation == modulo ? float_modulo(first, second) : float_floor_divide(first, second));
}

[[gnu::always_inline]] inline bool compare_strings(Comparison comparison, const Str* left, const Str* right) {
  if (left->length == 1 && right->length == 1) return apply_comparison(comparison, left->at(0), right->at(0));
  if (comparison != Comparison::equal && comparison != Comparison::not_equal)
    return apply_comparison(comparison, str_compare(left, right), 0);
  return (left == right || (left->length == right->length && str_equal(left, right))) ==
         (comparison == Comparison::equal);
}

}  // namespace viper
