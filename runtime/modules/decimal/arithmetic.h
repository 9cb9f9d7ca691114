// Decimal floating point, as the General Decimal Arithmetic specification defines it.
//
// A coefficient is an ordinary int, so everyday amounts need no allocation and long ones get GMP's speed.
#pragma once

#include <string>
#include <string_view>

#include "runtime/objects/int.h"

namespace viper::decimal {

enum class Form : std::uint8_t { finite, infinite, quiet_nan, signalling_nan };

struct Number {
  Value coefficient = Value::small_int(0);  // exact and not negative; a NaN's payload
  std::int64_t exponent = 0;
  bool is_negative = false;
  Form form = Form::finite;

  bool is_finite() const { return form == Form::finite; }
  bool is_infinite() const { return form == Form::infinite; }
  bool is_nan() const { return form >= Form::quiet_nan; }
  bool is_zero() const { return is_finite() && coefficient == Value::small_int(0); }
};

enum class Rounding : std::uint8_t { up, down, ceiling, floor, half_up, half_down, half_even, zero_five_up };

// Whether cutting off something that is not zero adds one to what is kept, which `is_round` if it ends in 0 or 5.
// `past_half` compares what is cut off with half a unit.
constexpr bool rounds_away(Rounding rounding, bool is_negative, bool is_odd, bool is_round, int past_half) {
  switch (rounding) {
    case Rounding::up: return true;
    case Rounding::down: return false;
    case Rounding::ceiling: return !is_negative;
    case Rounding::floor: return is_negative;
    case Rounding::half_up: return past_half >= 0;
    case Rounding::half_down: return past_half > 0;
    case Rounding::half_even: return past_half > 0 || (past_half == 0 && is_odd);
    default: return is_round;
  }
}

inline constexpr auto pair_powers_of_ten = [] {
  std::array<unsigned __int128, 39> powers{1};
  for (std::size_t index = 1; index < powers.size(); ++index) powers[index] = powers[index - 1] * 10;
  return powers;
}();

// What may happen on the way to a result. The first five are all signalled as InvalidOperation.
struct Condition {
  static constexpr std::uint32_t invalid_operation = 1 << 0;
  static constexpr std::uint32_t conversion_syntax = 1 << 1;
  static constexpr std::uint32_t division_impossible = 1 << 2;
  static constexpr std::uint32_t division_undefined = 1 << 3;
  static constexpr std::uint32_t invalid_context = 1 << 4;
  static constexpr std::uint32_t float_operation = 1 << 5;
  static constexpr std::uint32_t division_by_zero = 1 << 6;
  static constexpr std::uint32_t overflow = 1 << 7;
  static constexpr std::uint32_t underflow = 1 << 8;
  static constexpr std::uint32_t subnormal = 1 << 9;
  static constexpr std::uint32_t inexact = 1 << 10;
  static constexpr std::uint32_t rounded = 1 << 11;
  static constexpr std::uint32_t clamped = 1 << 12;
};

// Bounds precisions and exponents, so that sums of a few of them fit 64 bits.
inline constexpr std::int64_t largest_setting = 999'999'999'999'999'999;
inline constexpr std::int64_t beyond_any_range = 4 * largest_setting;

struct Settings {
  std::int64_t precision = largest_setting;
  std::int64_t max_exponent = largest_setting;
  std::int64_t min_exponent = -largest_setting;
  Rounding rounding = Rounding::half_even;
  bool clamps = false;
  bool uses_capitals = true;

  // The exponents of the last digit of the smallest number and of the largest.
  std::int64_t tiny_exponent() const { return min_exponent - precision + 1; }
  std::int64_t top_exponent() const { return max_exponent - precision + 1; }
};

struct Division {
  Number quotient;
  Number remainder;
};

// One operation under some settings. A failed Result means only that memory or time ran out: whatever the
// specification calls an error is gathered in `conditions`, beside the result that it prescribes.
class Calculation {
 public:
  Calculation(Vm& vm, const Settings& given) : settings(given), vm_(vm) {}

  Result<Number> fit(Number number);
  Result<Number> plus(Number number);
  Result<Number> minus(Number number);
  Result<Number> absolute(Number number);
  Result<Number> normalize(Number number);
  Result<Number> to_integral(Number number);

  Result<Number> add(Number left, Number right);
  Result<Number> subtract(Number left, Number right);
  Result<Number> multiply(Number left, Number right);
  Result<Number> divide(Number left, Number right);
  Result<Number> divide_whole(Number left, Number right);
  Result<Number> remainder(Number left, Number right);
  Result<Division> divmod(Number left, Number right);
  Result<Number> quantize(Number number, Number pattern);
  // The base is finite, and neither it nor the count is zero.
  Result<Number> whole_power(Number base, Value count);

  // The result of an operation on these, of which at least one is a NaN.
  Result<Number> propagate_nan(Number left, Number right);
  // Gives a finite number that exponent, whatever the precision.
  Result<Number> rescale(Number number, std::int64_t exponent);
  Number invalid(std::uint32_t condition = Condition::invalid_operation);

  Settings settings;
  std::uint32_t conditions = 0;

 private:
  Result<Number> overflow(bool is_negative);
  Result<Division> divide_finite(Number left, Number right);
  Vm& vm_;
};

Result<std::int64_t> digit_count(Vm& vm, Value not_negative);
// `integer * 10**places`.
Value append_zeros(Vm& vm, Value integer, std::int64_t places);
// The exponent of the first digit.
Result<std::int64_t> adjusted_exponent(Vm& vm, Number finite);
// Negative, zero or positive. Neither is a NaN.
Result<int> order_of(Vm& vm, Number left, Number right);
std::int64_t hash_of_finite(Number number);
Number from_integer(Vm& vm, Value integer);
Result<Number> from_double(Vm& vm, double number);

// Exact. Malformed text is a conversion_syntax condition.
Result<Number> parse(Vm& vm, Calculation& calculation, std::string_view text);
enum class Notation : std::uint8_t { scientific, engineering };
Result<std::string> to_text(Vm& vm, Number number, bool uses_capitals, Notation notation = Notation::scientific);
Str* format(Vm& vm, Number number, const Settings& settings, Str* specification, Value subject);

}  // namespace viper::decimal
