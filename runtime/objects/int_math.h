// What the builtins and modules do with integers beyond the operators. Bools and subclasses count as integers.
#pragma once

#include "runtime/objects/int.h"

namespace viper {

// `pow(base, exponent, modulus)` for three integers.
Value int_power_modulo(Vm& vm, Value base, Value exponent, Value modulus);
// `round(integer, places)`.
Value round_int(Vm& vm, Value integer, std::int64_t places);

Value exact_int(Vm& vm, Value integer);
Value int_negate(Vm& vm, Value integer);
Value int_absolute(Vm& vm, Value integer);
std::int64_t int_bit_length(Value integer);
bool int_is_odd(Value integer);
// The sign of `integer - number`, exactly. The number is not a NaN.
int compare_int_with_double(Value integer, double number);
// A fraction of magnitude 0.5 to 1, correctly rounded, and its power of two: works beyond the range of a double.
double int_to_fraction(Value integer, std::int64_t& exponent);

struct QuotientAndRemainder {
  Value quotient;
  Value remainder;
};
Result<QuotientAndRemainder> int_divmod(Vm& vm, Value dividend, Value nonzero_divisor);

Value int_gcd(Vm& vm, Value left, Value right);
Value int_square_root(Vm& vm, Value not_negative);
Value int_factorial(Vm& vm, std::uint64_t number);
Value int_binomial(Vm& vm, Value not_negative, std::uint64_t chosen);

// `sys.get_int_max_str_digits` and its setter: the most decimal digits that may be converted, or 0 for any number.
inline constexpr std::int64_t default_max_str_digits = 4300;
inline constexpr std::int64_t lowest_max_str_digits = 640;
std::int64_t max_str_digits(Vm& vm);
void set_max_str_digits(Vm& vm, std::int64_t limit);

// `int(value)` and `float(value)`.
Value convert_to_int(Vm& vm, Value value);
Result<double> convert_to_float(Vm& vm, Value value);

}  // namespace viper
