// The operations of decimal arithmetic. Each works out an exact result, or one with enough digits to round as the
// exact one would, and leaves the rest to `fit`.
#include "runtime/modules/decimal/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "runtime/objects/big_int.h"
#include "runtime/objects/tuple.h"

namespace viper::decimal {
namespace {

constexpr Value zero = Value::small_int(0);
constexpr Value one = Value::small_int(1);
constexpr Value ten = Value::small_int(10);

const char powers_key = 0;
constexpr std::int64_t cached_powers = 1024;

Value power_of_ten(Vm& vm, std::int64_t exponent) {
  if (exponent < std::ssize(pair_powers_of_ten))
    return int_from_pair(vm, pair_powers_of_ten[static_cast<std::size_t>(exponent)], false);
  if (exponent >= cached_powers) return big_power(vm, IntView(ten), static_cast<std::uint64_t>(exponent));
  if (!vm.state(&powers_key)) vm.state(&powers_key) = allocate_tuple(vm, cached_powers);
  auto* powers = vm.state(&powers_key).as<Tuple>();
  if (!powers->at(exponent))
    powers->set(exponent, TRY(big_power(vm, IntView(ten), static_cast<std::uint64_t>(exponent))));
  return powers->at(exponent);
}

Value sum(Vm& vm, Value left, Value right) { return int_binary(vm, BinaryOperator::add, left, right); }
Value product(Vm& vm, Value left, Value right) { return int_binary(vm, BinaryOperator::multiply, left, right); }

Result<bool> is_multiple_of_five(Vm& vm, Value integer) {
  return TRY(int_binary(vm, BinaryOperator::modulo, integer, Value::small_int(5))) == zero;
}

Number infinity(bool is_negative) { return {.is_negative = is_negative, .form = Form::infinite}; }

// Raises the exponent of a number that is not zero, without changing its value, as far as `highest`.
Result<Number> drop_zeros(Vm& vm, Number number, std::int64_t highest) {
  for (std::int64_t step = 16; step > 0 && !int_is_odd(number.coefficient);) {
    if (step > highest - number.exponent) {
      step /= 2;
      continue;
    }
    const auto [quotient, remainder] = TRY(int_divmod(vm, number.coefficient, TRY(power_of_ten(vm, step))));
    if (remainder != zero) {
      step /= 2;
      continue;
    }
    number.coefficient = quotient;
    number.exponent += step;
    if (step >= 16) step *= 2;
  }
  return number;
}

Result<bool> rounds_up_from(Vm& vm, Rounding rounding, bool is_negative, Value kept, int past_half) {
  const bool is_round = rounding == Rounding::zero_five_up && TRY(is_multiple_of_five(vm, kept));
  return rounds_away(rounding, is_negative, int_is_odd(kept), is_round, past_half);
}

// Gives both numbers the lower of their exponents.
bool align(Vm& vm, Number& left, Number& right) {
  Number& higher = left.exponent > right.exponent ? left : right;
  const std::int64_t exponent = std::min(left.exponent, right.exponent);
  higher.coefficient = TRY(append_zeros(vm, higher.coefficient, higher.exponent - exponent));
  higher.exponent = exponent;
  return true;
}

// An addend far below the last digit of the sum matters only to rounding, so any tiny number will stand for it.
bool bring_closer(Vm& vm, Number& left, Number& right, std::int64_t precision) {
  const Number& higher = left.exponent > right.exponent ? left : right;
  Number& lower = left.exponent > right.exponent ? right : left;
  if (higher.exponent - lower.exponent <= 40 || higher.is_zero()) return true;
  const std::int64_t beyond = std::min(higher.exponent, TRY(adjusted_exponent(vm, higher)) - precision) - 1;
  if (TRY(adjusted_exponent(vm, lower)) < beyond) lower = {lower.is_zero() ? zero : one, beyond, lower.is_negative};
  return true;
}

std::uint64_t multiply_residues(std::uint64_t left, std::uint64_t right) {
  return static_cast<std::uint64_t>(DoubleLimb{left} * right % hash_modulus);
}

}  // namespace

Result<std::int64_t> digit_count(Vm& vm, Value not_negative) {
  const IntView view(not_negative);
  if (view.size == 0) return 1;
  // The length in bits leaves two possibilities.
  constexpr DoubleLimb log10_of_two = 0x4D10'4D42'7DE7'FBCC;
  const auto fewer = static_cast<std::int64_t>(static_cast<Limb>(view.bit_length()) * log10_of_two >> 64);
  const bool has_more = view.size <= 2 ? view.low_pair() >= pair_powers_of_ten[static_cast<std::size_t>(fewer)]
                                       : int_compare(not_negative, TRY(power_of_ten(vm, fewer))) >= 0;
  return fewer + (has_more ? 1 : 0);
}

Value append_zeros(Vm& vm, Value integer, std::int64_t places) {
  return places == 0 || integer == zero ? integer : product(vm, integer, TRY(power_of_ten(vm, places)));
}

Result<std::int64_t> adjusted_exponent(Vm& vm, Number finite) {
  return finite.exponent + TRY(digit_count(vm, finite.coefficient)) - 1;
}

Result<int> order_of(Vm& vm, Number left, Number right) {
  const auto sign_of = [](const Number& number) { return number.is_zero() ? 0 : number.is_negative ? -1 : 1; };
  const int sign = sign_of(left);
  if (sign != sign_of(right) || sign == 0) return sign - sign_of(right);
  if (left.is_infinite() || right.is_infinite()) return sign * (left.is_infinite() - right.is_infinite());
  if (left.exponent != right.exponent) {
    const std::int64_t lead = TRY(adjusted_exponent(vm, left)) - TRY(adjusted_exponent(vm, right));
    if (lead != 0) return lead > 0 ? sign : -sign;
    MUST(align(vm, left, right));
  }
  return sign * int_compare(left.coefficient, right.coefficient);
}

std::int64_t hash_of_finite(Number number) {
  constexpr std::uint64_t one_tenth = 2'075'258'708'292'324'556;
  auto residue = static_cast<std::uint64_t>(int_hash(number.coefficient));
  std::uint64_t factor = number.exponent < 0 ? one_tenth : 10;
  for (std::int64_t count = std::abs(number.exponent); count != 0; count >>= 1) {
    if ((count & 1) != 0) residue = multiply_residues(residue, factor);
    factor = multiply_residues(factor, factor);
  }
  return signed_hash(residue, number.is_negative);
}

Number from_integer(Vm& vm, Value integer) { return {int_absolute(vm, integer), 0, int_sign(integer) < 0}; }

Result<Number> from_double(Vm& vm, double number) {
  if (std::isnan(number)) return Number{.form = Form::quiet_nan};
  const bool is_negative = std::signbit(number);
  if (std::isinf(number)) return infinity(is_negative);
  if (number == std::floor(number)) return Number{TRY(int_from_double(vm, std::fabs(number))), 0, is_negative};
  int exponent = 0;
  const auto mantissa = static_cast<std::uint64_t>(std::frexp(std::fabs(number), &exponent) * 0x1p53);
  const int zeros = std::countr_zero(mantissa);
  // Halving is multiplying by five and moving the point.
  const int halvings = 53 - exponent - zeros;
  const Value fives = TRY(int_binary(vm, BinaryOperator::power, Value::small_int(5), Value::small_int(halvings)));
  return Number{TRY(product(vm, new_unsigned_int(vm, mantissa >> zeros), fives)), -halvings, is_negative};
}

Number Calculation::invalid(std::uint32_t condition) {
  conditions |= condition;
  return {.form = Form::quiet_nan};
}

Result<Number> Calculation::propagate_nan(Number left, Number right) {
  Number nan = left.form >= right.form ? left : right;
  if (nan.form == Form::signalling_nan) conditions |= Condition::invalid_operation;
  nan.form = Form::quiet_nan;
  return fit(nan);
}

Result<Number> Calculation::rescale(Number number, std::int64_t exponent) {
  const std::int64_t dropped = exponent - number.exponent;
  if (dropped <= 0 || number.is_zero())
    return Number{TRY(append_zeros(vm_, number.coefficient, -dropped)), exponent, number.is_negative};
  conditions |= Condition::rounded;
  Value kept = zero;
  int past_half = -1;
  if (dropped <= int_bit_length(number.coefficient)) {
    const Value unit = TRY(power_of_ten(vm_, dropped));
    const auto [quotient, cut_off] = TRY(int_divmod(vm_, number.coefficient, unit));
    if (cut_off == zero) return Number{quotient, exponent, number.is_negative};
    kept = quotient;
    past_half = int_compare(TRY(sum(vm_, cut_off, cut_off)), unit);
  }
  conditions |= Condition::inexact;
  if (TRY(rounds_up_from(vm_, settings.rounding, number.is_negative, kept, past_half))) kept = TRY(sum(vm_, kept, one));
  return Number{kept, exponent, number.is_negative};
}

Result<Number> Calculation::overflow(bool is_negative) {
  conditions |= Condition::overflow | Condition::inexact | Condition::rounded;
  if (TRY(rounds_up_from(vm_, settings.rounding, is_negative, Value::small_int(9), 1))) return infinity(is_negative);
  const Value nines = TRY(sum(vm_, TRY(power_of_ten(vm_, settings.precision)), Value::small_int(-1)));
  return Number{nines, settings.top_exponent(), is_negative};
}

Result<Number> Calculation::fit(Number number) {
  const std::int64_t digits = TRY(digit_count(vm_, number.coefficient));
  if (!number.is_finite()) {
    if (const std::int64_t room = settings.precision - (settings.clamps ? 1 : 0); digits > room)
      number.coefficient = TRY(int_divmod(vm_, number.coefficient, TRY(power_of_ten(vm_, room)))).remainder;
    return number;
  }
  const std::int64_t highest = settings.clamps ? settings.top_exponent() : settings.max_exponent;
  if (number.is_zero()) {
    const std::int64_t exponent = std::clamp(number.exponent, settings.tiny_exponent(), highest);
    if (exponent != number.exponent) conditions |= Condition::clamped;
    return Number{zero, exponent, number.is_negative};
  }
  const std::int64_t adjusted = number.exponent + digits - 1;
  if (adjusted > settings.max_exponent) return overflow(number.is_negative);
  const bool is_subnormal = adjusted < settings.min_exponent;
  if (is_subnormal) conditions |= Condition::subnormal;
  const std::int64_t lowest = is_subnormal ? settings.tiny_exponent() : adjusted - settings.precision + 1;
  if (number.exponent < lowest) {
    number = TRY(rescale(number, lowest));
    if (is_subnormal && (conditions & Condition::inexact) != 0) conditions |= Condition::underflow;
    if (number.is_zero()) conditions |= Condition::clamped;
    if (TRY(digit_count(vm_, number.coefficient)) > settings.precision) number = TRY(rescale(number, lowest + 1));
    if (number.exponent > settings.top_exponent()) return overflow(number.is_negative);
  }
  if (number.exponent <= highest) return number;
  conditions |= Condition::clamped;
  return rescale(number, highest);
}

Result<Number> Calculation::plus(Number number) {
  if (number.is_nan()) return propagate_nan(number, number);
  if (number.is_zero() && settings.rounding != Rounding::floor) number.is_negative = false;
  return fit(number);
}

Result<Number> Calculation::minus(Number number) {
  if (!number.is_nan()) number.is_negative = !number.is_negative;
  return plus(number);
}

Result<Number> Calculation::absolute(Number number) { return number.is_negative ? minus(number) : plus(number); }

Result<Number> Calculation::normalize(Number number) {
  if (number.is_nan()) return propagate_nan(number, number);
  number = TRY(fit(number));
  if (number.is_infinite()) return number;
  if (number.is_zero()) return Number{zero, 0, number.is_negative};
  return drop_zeros(vm_, number, settings.clamps ? settings.top_exponent() : settings.max_exponent);
}

Result<Number> Calculation::to_integral(Number number) {
  if (number.is_nan()) return propagate_nan(number, number);
  return number.exponent >= 0 ? number : rescale(number, 0);
}

Result<Number> Calculation::add(Number left, Number right) {
  if (!left.is_finite() || !right.is_finite()) [[unlikely]] {
    if (left.is_nan() || right.is_nan()) return propagate_nan(left, right);
    if (left.form == right.form && left.is_negative != right.is_negative) return invalid();
    return left.is_infinite() ? left : right;
  }
  if (left.exponent != right.exponent) {
    MUST(bring_closer(vm_, left, right, settings.precision));
    MUST(align(vm_, left, right));
  }
  if (left.is_negative == right.is_negative)
    return fit({TRY(sum(vm_, left.coefficient, right.coefficient)), left.exponent, left.is_negative});
  const int order = int_compare(left.coefficient, right.coefficient);
  if (order < 0) std::swap(left, right);
  return fit({TRY(int_binary(vm_, BinaryOperator::subtract, left.coefficient, right.coefficient)), left.exponent,
              order == 0 ? settings.rounding == Rounding::floor : left.is_negative});
}

Result<Number> Calculation::subtract(Number left, Number right) {
  if (!right.is_nan()) right.is_negative = !right.is_negative;
  return add(left, right);
}

Result<Number> Calculation::multiply(Number left, Number right) {
  const bool is_negative = left.is_negative != right.is_negative;
  if (left.is_finite() && right.is_finite())
    return fit({TRY(product(vm_, left.coefficient, right.coefficient)), left.exponent + right.exponent, is_negative});
  if (left.is_nan() || right.is_nan()) return propagate_nan(left, right);
  return left.is_zero() || right.is_zero() ? invalid() : infinity(is_negative);
}

Result<Number> Calculation::divide(Number left, Number right) {
  if (left.is_nan() || right.is_nan()) return propagate_nan(left, right);
  const bool is_negative = left.is_negative != right.is_negative;
  if (left.is_infinite()) return right.is_infinite() ? invalid() : infinity(is_negative);
  if (right.is_infinite()) {
    conditions |= Condition::clamped;
    return Number{zero, settings.tiny_exponent(), is_negative};
  }
  if (right.is_zero()) {
    if (left.is_zero()) return invalid(Condition::division_undefined);
    conditions |= Condition::division_by_zero;
    return infinity(is_negative);
  }
  const std::int64_t ideal = left.exponent - right.exponent;
  if (left.is_zero()) return fit({zero, ideal, is_negative});

  // A quotient that ends at all does so within as many places as the divisor has bits.
  const std::int64_t places_if_exact = int_bit_length(right.coefficient);
  const std::int64_t places_to_round = std::max<std::int64_t>(
      settings.precision + 1 + TRY(digit_count(vm_, right.coefficient)) - TRY(digit_count(vm_, left.coefficient)), 0);
  for (std::int64_t places = places_if_exact < places_to_round / 2 ? places_if_exact : places_to_round;;
       places = places_to_round) {
    const auto [quotient, rest] =
        TRY(int_divmod(vm_, TRY(append_zeros(vm_, left.coefficient, places)), right.coefficient));
    if (rest == zero) return fit(TRY(drop_zeros(vm_, {quotient, ideal - places, is_negative}, ideal)));
    if (places != places_to_round) continue;
    // The spare last digit must not pass for an exact result or a tie.
    const bool looks_exact = TRY(is_multiple_of_five(vm_, quotient));
    return fit({looks_exact ? TRY(sum(vm_, quotient, one)) : quotient, ideal - places, is_negative});
  }
}

// Neither part is fitted. The divisor is not zero.
Result<Division> Calculation::divide_finite(Number left, Number right) {
  const bool is_negative = left.is_negative != right.is_negative;
  const std::int64_t lead = TRY(adjusted_exponent(vm_, left)) - TRY(adjusted_exponent(vm_, right));
  if (left.is_zero() || lead < 0)
    return Division{{zero, 0, is_negative}, TRY(rescale(left, std::min(left.exponent, right.exponent)))};
  if (lead <= settings.precision) {
    MUST(align(vm_, left, right));
    const auto [quotient, rest] = TRY(int_divmod(vm_, left.coefficient, right.coefficient));
    if (TRY(digit_count(vm_, quotient)) <= settings.precision)
      return Division{{quotient, 0, is_negative}, {rest, left.exponent, left.is_negative}};
  }
  const Number nan = invalid(Condition::division_impossible);
  return Division{nan, nan};
}

Result<Number> Calculation::divide_whole(Number left, Number right) {
  if (!left.is_finite() || right.is_nan() || right.is_zero()) return divide(left, right);
  if (right.is_infinite()) return Number{zero, 0, left.is_negative != right.is_negative};
  return fit(TRY(divide_finite(left, right)).quotient);
}

Result<Number> Calculation::remainder(Number left, Number right) {
  if (left.is_nan() || right.is_nan()) return propagate_nan(left, right);
  if (left.is_zero() && right.is_zero()) return invalid(Condition::division_undefined);
  if (left.is_infinite() || right.is_zero()) return invalid();
  return fit(right.is_infinite() ? left : TRY(divide_finite(left, right)).remainder);
}

Result<Division> Calculation::divmod(Number left, Number right) {
  const Number quotient = TRY(divide_whole(left, right));
  return Division{quotient, TRY(remainder(left, right))};
}

// Squares and multiplies with as many spare digits as CPython does, whose last digit this then shares.
Result<Number> Calculation::whole_power(Number base, Value count) {
  const bool inverts = int_sign(count) < 0;
  const std::int64_t spare = TRY(digit_count(vm_, int_absolute(vm_, count))) + (inverts ? 3 : 2);
  Calculation work(vm_, {settings.precision + spare, settings.max_exponent, settings.min_exponent});
  if (inverts) base = TRY(work.divide({one}, base));
  const IntView bits(count);
  Number result = base;
  for (std::int64_t bit = bits.bit_length() - 2; bit >= 0; --bit) {
    result = TRY(work.multiply(result, result));
    if (((bits.limbs[bit / 64] >> (bit % 64)) & 1) != 0) result = TRY(work.multiply(result, base));
  }
  conditions |= work.conditions & ~Condition::clamped;
  // What left the range must still round as these settings say.
  if (result.is_infinite() || result.is_zero())
    result = {one, result.is_zero() ? -beyond_any_range : beyond_any_range, result.is_negative};
  return fit(result);
}

Result<Number> Calculation::quantize(Number number, Number pattern) {
  if (number.is_nan() || pattern.is_nan()) return propagate_nan(number, pattern);
  if (number.is_infinite() || pattern.is_infinite()) return number.form == pattern.form ? number : invalid();
  const std::int64_t exponent = pattern.exponent;
  if (exponent > settings.max_exponent || exponent < settings.tiny_exponent()) return invalid();
  if (number.is_zero()) return fit({zero, exponent, number.is_negative});
  if (TRY(adjusted_exponent(vm_, number)) - exponent >= settings.precision) return invalid();
  number = TRY(rescale(number, exponent));
  const std::int64_t adjusted = TRY(adjusted_exponent(vm_, number));
  if (adjusted - exponent < settings.precision && adjusted <= settings.max_exponent) return fit(number);
  conditions = 0;
  return invalid();
}

}  // namespace viper::decimal
