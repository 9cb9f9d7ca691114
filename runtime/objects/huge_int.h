// Arithmetic on integers so large that one call to GMP, which cannot be interrupted, would keep the poll waiting.
//
// Each function splits its work into operations that big_int.cpp hands to GMP whole. The operands are positive.
#pragma once

#include "runtime/objects/big_int.h"

namespace viper::huge {

// The most limbs for one call to GMP. Each keeps it to some tens of milliseconds.
inline constexpr std::int64_t product_limbs = 1 << 17;
inline constexpr std::int64_t dividend_limbs = 1 << 16;
inline constexpr std::int64_t digit_limbs = 1 << 14;
inline constexpr std::int64_t gcd_limbs = 1 << 13;

Value multiply(Vm& vm, Value left, Value right);
Result<QuotientAndRemainder> divide(Vm& vm, Value dividend, Value divisor);
Value power(Vm& vm, Value base, std::uint64_t exponent);
Value power_modulo(Vm& vm, Value reduced_base, const IntView& exponent, Value modulus);
Value inverse_modulo(Vm& vm, Value reduced, Value modulus);  // None if there is none
Value gcd(Vm& vm, Value left, Value right);
Value square_root(Vm& vm, Value number);
Value falling_product(Vm& vm, Value first, std::uint64_t count);  // first * (first - 1) * ...
Value from_digits(Vm& vm, std::string_view digits, int base);
// Fills `digits`, with zeros in front.
[[nodiscard]] bool to_digits(Vm& vm, Value number, int base, std::span<char> digits);

}  // namespace viper::huge
