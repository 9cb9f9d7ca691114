// Python's rules for integers: conversions, comparison, hashing and the operators.
#include "runtime/objects/int.h"

#include <charconv>
#include <cmath>

#include "runtime/objects/big_int.h"
#include "runtime/objects/class.h"
#include "runtime/objects/float.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"

namespace viper {
namespace {

const char max_str_digits_key = 0;

constexpr int mantissa_bits = 53;
constexpr int lowest_normal_exponent = -1021;
constexpr int highest_exponent = 1024;

// The 64 highest bits of a number that is not zero, and whether any bit below them is set.
Limb leading_bits(const IntView& number, bool& has_more) {
  const int unused = std::countl_zero(number.limbs[number.size - 1]);
  const Limb next = number.size > 1 ? number.limbs[number.size - 2] : 0;
  const DoubleLimb top = (DoubleLimb{number.limbs[number.size - 1]} << 64 | next) << unused;
  has_more = static_cast<Limb>(top) != 0;
  for (std::int64_t index = number.size - 3; index >= 0 && !has_more; --index) has_more = number.limbs[index] != 0;
  return static_cast<Limb>(top >> 64);
}

// Divides as integers with two or three bits more than a double holds, then rounds once.
Value true_divide(Vm& vm, Value left, Value right) {
  const IntView dividend(left);
  const IntView divisor(right);
  if (divisor.size == 0) return raise(vm, Error::ZeroDivisionError, "division by zero");
  const double sign = dividend.is_negative != divisor.is_negative ? -1.0 : 1.0;
  if (dividend.bit_length() <= mantissa_bits && divisor.bit_length() <= mantissa_bits)
    return Value::floating(sign * static_cast<double>(dividend.limb(0)) / static_cast<double>(divisor.limb(0)));
  const std::int64_t scale = dividend.bit_length() - divisor.bit_length();
  if (dividend.size == 0 || scale < lowest_normal_exponent - mantissa_bits - 1) return Value::floating(sign * 0.0);
  const auto too_large = [&] {
    return raise(vm, Error::OverflowError, "integer division result too large for a float");
  };
  if (scale > highest_exponent) return too_large();

  const int shift =
      static_cast<int>(scale > lowest_normal_exponent ? scale : lowest_normal_exponent) - mantissa_bits - 2;
  IntView numerator(shift < 0 ? TRY(big_shift_left(vm, dividend, -shift)) : left);
  IntView denominator(shift > 0 ? TRY(big_shift_left(vm, divisor, shift)) : right);
  numerator.is_negative = denominator.is_negative = false;
  const auto [quotient, remainder] = TRY(big_divide(vm, numerator, denominator, DivisionPart::both));
  Limb bits = IntView(quotient).limb(0) | (int_sign(remainder) != 0 ? 1 : 0);
  const Limb half = bits >> (mantissa_bits + 2) != 0 ? 4 : 2;
  if ((bits & half) != 0 && (bits & (3 * half - 1)) != 0) bits += half;
  const double result = std::ldexp(static_cast<double>(bits & ~(2 * half - 1)), shift);
  if (std::isinf(result)) return too_large();
  return Value::floating(sign * result);
}

bool small_power(std::int64_t base, std::uint64_t exponent, std::int64_t& result) {
  for (result = 1;; exponent >>= 1) {
    if ((exponent & 1) != 0 && __builtin_mul_overflow(result, base, &result)) return false;
    if (exponent <= 1) return true;
    if (__builtin_mul_overflow(base, base, &base)) return false;
  }
}

Value power(Vm& vm, Value base, Value exponent) {
  if (int_sign(exponent) < 0) {
    const double real_base = TRY(int_to_double(vm, base));
    return float_binary(vm, BinaryOperator::power, real_base, TRY(int_to_double(vm, exponent)));
  }
  std::uint64_t count = 0;
  // Only 0, 1 and -1 have such powers, and for them only the parity matters.
  if (!int_to_uint64(exponent, count)) count = int_is_odd(exponent) ? UINT64_MAX : UINT64_MAX - 1;
  std::int64_t small = 0;
  if (int_to_int64(base, small)) {
    if (std::int64_t result = 0; small_power(small, count, result)) return new_int(vm, result);
    if (small == 2 && count < most_int_bits)
      return big_shift_left(vm, IntView(Value::small_int(1)), static_cast<std::int64_t>(count));
  }
  return big_power(vm, IntView(base), count);
}

Value shift(Vm& vm, BinaryOperator operation, const IntView& number, const IntView& count) {
  if (count.is_negative) return raise(vm, Error::ValueError, "negative shift count");
  const bool is_vast = count.bit_length() > 63;
  const std::int64_t places = is_vast ? INT64_MAX : static_cast<std::int64_t>(count.limb(0));
  if (operation == BinaryOperator::shift_right) return big_shift_right(vm, number, places);
  if (is_vast && number.size != 0) return raise(vm, Error::OverflowError, "too many digits in integer");
  return big_shift_left(vm, number, places);
}

Value divide(Vm& vm, BinaryOperator operation, const IntView& dividend, const IntView& divisor) {
  if (divisor.size == 0)
    return raise(vm, Error::ZeroDivisionError,
                 operation == BinaryOperator::modulo ? "integer modulo by zero" : "integer division or modulo by zero");
  if (operation == BinaryOperator::modulo)
    return TRY(big_divide(vm, dividend, divisor, DivisionPart::remainder)).remainder;
  if (operation == BinaryOperator::floor_divide)
    return TRY(big_divide(vm, dividend, divisor, DivisionPart::quotient)).quotient;
  const auto [quotient, remainder] = TRY(big_divide(vm, dividend, divisor, DivisionPart::both));
  return new_tuple(vm, {quotient, remainder});
}

// Empty, without raising, for what needs the general routines.
Value small_binary(Vm& vm, BinaryOperator operation, std::int64_t left, std::int64_t right) {
  std::int64_t product = 0;
  switch (operation) {
    case BinaryOperator::add: return new_int(vm, left + right);
    case BinaryOperator::subtract: return new_int(vm, left - right);
    case BinaryOperator::multiply:
      return __builtin_mul_overflow(left, right, &product) ? Value() : new_int(vm, product);
    case BinaryOperator::floor_divide: return right == 0 ? Value() : new_int(vm, floor_divide(left, right));
    case BinaryOperator::modulo: return right == 0 ? Value() : Value::small_int(floor_modulo(left, right));
    case BinaryOperator::bit_and: return Value::small_int(left & right);
    case BinaryOperator::bit_or: return Value::small_int(left | right);
    case BinaryOperator::bit_xor: return Value::small_int(left ^ right);
    case BinaryOperator::shift_right: return right < 0 ? Value() : Value::small_int(left >> (right < 63 ? right : 63));
    default: return {};
  }
}

bool exceeds_digit_limit(Vm& vm, std::int64_t digits) {
  if (digits <= lowest_max_str_digits) return false;
  const std::int64_t limit = max_str_digits(vm);
  return limit != 0 && digits > limit;
}

}  // namespace

Value new_big_int(Vm& vm, std::int64_t too_wide) {
  const auto bits = static_cast<Limb>(too_wide);
  return int_from_pair(vm, too_wide < 0 ? -bits : bits, too_wide < 0);
}

Value new_unsigned_int(Vm& vm, std::uint64_t number) { return int_from_pair(vm, number, false); }

Value exact_int(Vm& vm, Value integer) {
  if (is_exact_int(integer)) return integer;
  const IntView view(integer);
  return int_from_limbs(vm, view.limbs, view.size, view.is_negative);
}

Value int_negate(Vm& vm, Value integer) {
  if (integer.is_small_int()) return new_int(vm, -integer.as_small_int());
  const IntView view(integer);
  return int_from_limbs(vm, view.limbs, view.size, !view.is_negative);
}

Value int_absolute(Vm& vm, Value integer) {
  return int_sign(integer) < 0 ? int_negate(vm, integer) : exact_int(vm, integer);
}

std::int64_t int_bit_length(Value integer) { return IntView(integer).bit_length(); }
bool int_is_odd(Value integer) { return (IntView(integer).limb(0) & 1) != 0; }

bool int_to_int64(Value integer, std::int64_t& number) {
  const IntView view(integer);
  const Limb magnitude = view.limb(0);
  if (view.size > 1 || magnitude > Limb{INT64_MAX} + (view.is_negative ? 1 : 0)) return false;
  number = static_cast<std::int64_t>(view.is_negative ? -magnitude : magnitude);
  return true;
}

bool int_to_uint64(Value integer, std::uint64_t& number) {
  const IntView view(integer);
  if (view.size > 1 || view.is_negative) return false;
  number = view.limb(0);
  return true;
}

int int_sign(Value integer) {
  const IntView view(integer);
  if (view.is_negative) return -1;
  return view.size != 0 ? 1 : 0;
}

int int_compare(Value left, Value right) {
  const IntView first(left);
  const IntView second(right);
  if (first.is_negative != second.is_negative) return first.is_negative ? -1 : 1;
  const int order = compare_magnitudes(first, second);
  return first.is_negative ? -order : order;
}

int compare_int_with_double(Value integer, double number) {
  const IntView view(integer);
  const int sign = int_sign(integer);
  if (view.bit_length() <= mantissa_bits) {
    const double exact = sign * static_cast<double>(view.limb(0));
    return (exact > number) - (exact < number);
  }
  if (view.is_negative != (number < 0) || number == 0) return sign;
  if (std::isinf(number)) return -sign;
  int exponent = 0;
  const auto mantissa = static_cast<Limb>(std::frexp(std::fabs(number), &exponent) * 0x1p64);
  if (view.bit_length() != exponent) return view.bit_length() > exponent ? sign : -sign;
  bool has_more = false;
  const Limb leading = leading_bits(view, has_more);
  if (leading == mantissa) return has_more ? sign : 0;
  return leading > mantissa ? sign : -sign;
}

std::int64_t int_hash(Value integer) {
  const IntView view(integer);
  std::uint64_t residue = 0;
  for (std::int64_t index = view.size - 1; index >= 0; --index) {
    // 2**61 is 1 here, so multiplying by 2**64 rotates by three.
    residue = ((residue << 3) & hash_modulus) | residue >> 58;
    residue += (view.limbs[index] & hash_modulus) + (view.limbs[index] >> 61);
    while (residue >= hash_modulus) residue -= hash_modulus;
  }
  return signed_hash(residue, view.is_negative);
}

double int_to_fraction(Value integer, std::int64_t& exponent) {
  const IntView view(integer);
  exponent = view.bit_length();
  if (view.size == 0) return 0;
  bool has_more = false;
  const Limb leading = leading_bits(view, has_more);
  double fraction = static_cast<double>(leading | (has_more ? 1 : 0)) * 0x1p-64;
  if (fraction == 1) {
    fraction = 0.5;
    ++exponent;
  }
  return view.is_negative ? -fraction : fraction;
}

Result<double> int_to_double(Vm& vm, Value integer) {
  if (std::int64_t number = 0; int_to_int64(integer, number)) return static_cast<double>(number);
  std::int64_t exponent = 0;
  const double fraction = int_to_fraction(integer, exponent);
  if (exponent > highest_exponent) return raise(vm, Error::OverflowError, "int too large to convert to float");
  return std::ldexp(fraction, static_cast<int>(exponent));
}

Value int_from_double(Vm& vm, double number) {
  if (std::fabs(number) < 0x1p63) return new_int(vm, static_cast<std::int64_t>(number));
  if (std::isnan(number)) return raise(vm, Error::ValueError, "cannot convert float NaN to integer");
  if (std::isinf(number)) return raise(vm, Error::OverflowError, "cannot convert float infinity to integer");
  int exponent = 0;
  const auto mantissa = static_cast<std::int64_t>(std::frexp(number, &exponent) * 0x1p53);
  return big_shift_left(vm, IntView(new_int(vm, mantissa)), exponent - mantissa_bits);
}

Value int_binary(Vm& vm, BinaryOperator operation, Value left, Value right) {
  if (left.is_small_int() && right.is_small_int())
    if (const Value result = small_binary(vm, operation, left.as_small_int(), right.as_small_int())) return result;
  const IntView first(left);
  const IntView second(right);
  switch (operation) {
    case BinaryOperator::add: return big_add(vm, first, second, false);
    case BinaryOperator::subtract: return big_add(vm, first, second, true);
    case BinaryOperator::multiply: return big_multiply(vm, first, second);
    case BinaryOperator::divide: return true_divide(vm, left, right);
    case BinaryOperator::floor_divide:
    case BinaryOperator::modulo:
    case BinaryOperator::divmod: return divide(vm, operation, first, second);
    case BinaryOperator::shift_left:
    case BinaryOperator::shift_right: return shift(vm, operation, first, second);
    case BinaryOperator::bit_and:
    case BinaryOperator::bit_or:
    case BinaryOperator::bit_xor:
      if (left.is_bool() && right.is_bool())
        return Value::boolean(big_bitwise(vm, operation, first, second).as_small_int() != 0);
      return big_bitwise(vm, operation, first, second);
    case BinaryOperator::power: return power(vm, left, right);
    default: return Value::not_implemented();
  }
}

Result<QuotientAndRemainder> int_divmod(Vm& vm, Value dividend, Value nonzero_divisor) {
  return big_divide(vm, IntView(dividend), IntView(nonzero_divisor), DivisionPart::both);
}

Value round_int(Vm& vm, Value integer, std::int64_t places) {
  if (places >= 0) return exact_int(vm, integer);
  if (places < -int_bit_length(integer)) return Value::small_int(0);
  const Value unit = TRY(power(vm, Value::small_int(10), Value::small_int(-places)));
  const auto [quotient, remainder] = TRY(int_divmod(vm, integer, unit));
  const int past_half = int_compare(TRY(int_binary(vm, BinaryOperator::add, remainder, remainder)), unit);
  const Value below = TRY(int_binary(vm, BinaryOperator::subtract, integer, remainder));
  if (past_half < 0 || (past_half == 0 && !int_is_odd(quotient))) return below;
  return int_binary(vm, BinaryOperator::add, below, unit);
}

std::int64_t max_str_digits(Vm& vm) {
  const Value limit = vm.state(&max_str_digits_key);
  return limit ? limit.as_small_int() : default_max_str_digits;
}

void set_max_str_digits(Vm& vm, std::int64_t limit) { vm.state(&max_str_digits_key) = Value::small_int(limit); }

Value int_from_digits(Vm& vm, std::string_view digits, int base) {
  if (digits.size() <= (base <= 10 ? 19U : 12U)) {
    std::uint64_t number = 0;
    for (const char digit : digits) number = number * static_cast<Limb>(base) + static_cast<Limb>(digit_value(digit));
    return new_unsigned_int(vm, number);
  }
  if (!std::has_single_bit(static_cast<unsigned>(base)) && exceeds_digit_limit(vm, std::ssize(digits)))
    return raise(vm, Error::ValueError,
                 "Exceeds the limit ({} digits) for integer string conversion: value has {} digits; "
                 "use sys.set_int_max_str_digits() to increase the limit",
                 max_str_digits(vm), digits.size());
  return big_from_digits(vm, digits, base);
}

Result<std::string> int_to_digits(Vm& vm, Value integer, int base) {
  const IntView view(integer);
  if (view.size <= 1) {
    char buffer[65] = {'-'};
    char* start = view.is_negative ? buffer + 1 : buffer;
    return std::string(buffer, std::to_chars(start, std::end(buffer), view.limb(0), base).ptr);
  }
  const auto too_long = [&] {
    return raise(vm, Error::ValueError,
                 "Exceeds the limit ({} digits) for integer string conversion; "
                 "use sys.set_int_max_str_digits() to increase the limit",
                 max_str_digits(vm));
  };
  // The limit is there to save time, so it is tried on a low estimate first.
  if (base == 10 && exceeds_digit_limit(vm, view.bit_length() * 3 / 10)) return too_long();
  std::string digits = TRY(big_to_digits(vm, view, base));
  if (base == 10 && exceeds_digit_limit(vm, std::ssize(digits))) return too_long();
  if (view.is_negative) digits.insert(0, 1, '-');
  return digits;
}

bool has_index(Vm& vm, Value value) { return is_int(value) || find_special(vm, value, Special::index); }

Value to_index_value(Vm& vm, Value value) {
  if (is_int(value)) return exact_int(vm, value);
  const Value method = find_special(vm, value, Special::index);
  if (!method)
    return raise(vm, Error::TypeError, "'{}' object cannot be interpreted as an integer", type_name(vm, value));
  const Value result = TRY(call_found(vm, method, value, {}));
  if (!is_int(result))
    return raise(vm, Error::TypeError, "__index__ returned non-int (type {})", type_name(vm, result));
  return exact_int(vm, result);
}

Result<std::int64_t> to_int64(Vm& vm, Value value, Error when_too_large) {
  if (value.is_small_int()) return value.as_small_int();
  if (std::int64_t number = 0; int_to_int64(TRY(to_index_value(vm, value)), number)) return number;
  return raise(vm, when_too_large, "cannot fit '{}' into an index-sized integer", type_name(vm, value));
}

Result<std::int64_t> to_clamped_int64(Vm& vm, Value value) {
  if (value.is_small_int()) return value.as_small_int();
  const Value integer = TRY(to_index_value(vm, value));
  if (std::int64_t number = 0; int_to_int64(integer, number)) return number;
  return int_sign(integer) < 0 ? INT64_MIN : INT64_MAX;
}

}  // namespace viper
