// The operations on short numbers. Each gives the empty value, without raising, for what needs the general rules.
#include "runtime/modules/decimal/short_arithmetic.h"

#include "runtime/objects/big_int.h"
#include "runtime/objects/number_format.h"
#include "runtime/objects/str.h"

namespace viper::decimal {
namespace {

// A number such as an amount of money: an int or a Decimal with at most 18 digits, and no exponent above zero.
struct ShortNumber {
  static constexpr std::int64_t most_places = 18;
  static constexpr std::int64_t limit = 1'000'000'000'000'000'000;

  std::int64_t units = 0;  // signed, and never a negative zero
  std::int64_t places = 0;

  [[gnu::always_inline]] bool read(const Vm& vm, const Context* context, Value value) {
    if (value.is_small_int()) {
      units = value.as_small_int();
      return true;
    }
    if (!is_decimal(vm, context, value)) return false;
    const Number& number = value.as<Decimal>()->number;
    if (number.coefficient.is_small_int()) {
      units = number.coefficient.as_small_int();
    } else if (const BigInt* big = number.coefficient.as<BigInt>(); big->signed_size == 1 && big->limbs()[0] < limit) {
      units = static_cast<std::int64_t>(big->limbs()[0]);
    } else {
      return false;
    }
    if (number.is_negative) units = -units;
    places = -number.exponent;
    return number.is_finite() && number.is_negative == (units < 0) && places >= 0 && places <= most_places;
  }

  Limb magnitude() const { return static_cast<Limb>(std::abs(units)); }
  // In units of that many places, which are no fewer than it has.
  __int128 scaled_to(std::int64_t more_places) const {
    return static_cast<__int128>(units) *
           static_cast<std::int64_t>(powers_of_ten[static_cast<std::size_t>(more_places - places)]);
  }
};

DoubleLimb pair_power(std::int64_t exponent) { return pair_powers_of_ten[static_cast<std::size_t>(exponent)]; }

std::int64_t digits_in(Limb number) {
  const int fewer = std::bit_width(number) * 1233 >> 12;  // 1233 / 4096 is about log10(2).
  return fewer + (number >= powers_of_ten[static_cast<std::size_t>(fewer)] ? 1 : 0);
}

// Whether no exponent that comes of short numbers is near the context's limits.
bool has_wide_range(const Settings& settings) { return settings.min_exponent < -100 && settings.top_exponent() > 100; }
bool fits_precision(const Settings& settings, DoubleLimb magnitude) {
  return settings.precision >= std::ssize(pair_powers_of_ten) || magnitude < pair_power(settings.precision);
}

[[gnu::always_inline]] inline Value new_finite(Vm& vm, Class* type, DoubleLimb magnitude, std::int64_t exponent,
                                               bool is_negative) {
  const Value coefficient = int_from_pair(vm, magnitude, false);
  auto* decimal = allocate_instance<Decimal>(vm, type);  // Young, so it needs no barrier.
  decimal->number.coefficient = coefficient;
  decimal->number.exponent = exponent;
  decimal->number.is_negative = is_negative;
  return decimal;
}

// Rounds `kept + rest / unit`, where `rest` is not zero.
DoubleLimb rounded(Rounding rounding, bool is_negative, DoubleLimb kept, DoubleLimb rest, DoubleLimb unit) {
  const int past_half = (rest > unit - rest) - (rest < unit - rest);
  const bool is_round = rounding == Rounding::zero_five_up && kept % 5 == 0;
  return rounds_away(rounding, is_negative, kept % 2 == 1, is_round, past_half) ? kept + 1 : kept;
}

// False if that would raise.
bool flag_quietly(Context* context, std::uint32_t conditions) {
  if ((context->traps & conditions) != 0) return false;
  context->flags |= conditions;
  return true;
}

Value divide(Vm& vm, Context* context, ShortNumber left, ShortNumber right) {
  const std::int64_t precision = context->settings.precision;
  const Limb dividend = left.magnitude();
  const Limb divisor = right.magnitude();
  if (dividend == 0 || divisor == 0) return {};
  const std::int64_t left_digits = digits_in(dividend);
  const std::int64_t right_digits = digits_in(divisor);
  if (precision + right_digits >= std::ssize(pair_powers_of_ten) || left_digits > precision) return {};

  // With this many more places, the quotient has exactly as many digits as the precision allows.
  const bool leads = dividend * pair_power(right_digits) >= divisor * pair_power(left_digits);
  std::int64_t places = precision - left_digits + right_digits - (leads ? 1 : 0);
  const DoubleLimb scaled = dividend * pair_power(places);
  DoubleLimb quotient = scaled / divisor;
  const bool is_negative = (left.units < 0) != (right.units < 0);
  if (const auto rest = static_cast<Limb>(scaled - quotient * divisor); rest != 0) {
    quotient = rounded(context->settings.rounding, is_negative, quotient, rest, divisor);
    if (quotient == pair_power(precision) || !flag_quietly(context, Condition::inexact | Condition::rounded)) return {};
  } else {
    // An exact quotient has as few more places as it needs.
    for (places = 0; dividend * pair_power(places) % divisor != 0;) ++places;
    quotient = dividend * pair_power(places) / divisor;
  }
  return new_finite(vm, context->decimal_class, quotient, right.places - left.places - places, is_negative);
}

}  // namespace

Value short_binary(Vm& vm, Context* context, BinaryOperator operation, Value left, Value right) {
  ShortNumber first;
  ShortNumber second;
  if (!has_wide_range(context->settings) || !first.read(vm, context, left) || !second.read(vm, context, right))
    return {};
  std::int64_t places = std::max(first.places, second.places);
  __int128 units = 0;
  switch (operation) {
    case BinaryOperator::add: units = first.scaled_to(places) + second.scaled_to(places); break;
    case BinaryOperator::subtract: units = first.scaled_to(places) - second.scaled_to(places); break;
    case BinaryOperator::multiply:
      units = static_cast<__int128>(first.units) * second.units;
      places = first.places + second.places;
      break;
    case BinaryOperator::divide: return divide(vm, context, first, second);
    default: return {};
  }
  // The sign of a zero takes the general rules.
  const auto magnitude = static_cast<DoubleLimb>(units < 0 ? -units : units);
  if (magnitude == 0 || !fits_precision(context->settings, magnitude)) return {};
  return new_finite(vm, context->decimal_class, magnitude, -places, units < 0);
}

Value short_comparison(Vm& vm, const Context* context, Comparison comparison, Value left, Value right) {
  ShortNumber first;
  ShortNumber second;
  if (!first.read(vm, context, left) || !second.read(vm, context, right)) return {};
  const std::int64_t places = std::max(first.places, second.places);
  return Value::boolean(apply_comparison(comparison, first.scaled_to(places), second.scaled_to(places)));
}

Value short_quantize(Vm& vm, Context* context, Rounding rounding, Value decimal, std::int64_t exponent) {
  const Number& number = decimal.as<Decimal>()->number;
  const IntView coefficient(number.coefficient);
  if (!has_wide_range(context->settings) || !number.is_finite() || number.is_zero() || coefficient.size > 2 ||
      exponent > 0 || exponent < -ShortNumber::most_places)
    return {};
  const std::int64_t dropped = exponent - number.exponent;
  if (std::abs(dropped) > 2 * ShortNumber::most_places) return {};
  DoubleLimb kept = coefficient.low_pair();
  std::uint32_t conditions = 0;
  if (dropped > 0) {
    const DoubleLimb unit = pair_power(dropped);
    kept /= unit;
    const DoubleLimb rest = coefficient.low_pair() - kept * unit;
    conditions = rest == 0 ? Condition::rounded : Condition::rounded | Condition::inexact;
    if (rest != 0) kept = rounded(rounding, number.is_negative, kept, rest, unit);
  } else if (__builtin_mul_overflow(kept, pair_power(-dropped), &kept)) {
    return {};
  }
  if (!fits_precision(context->settings, kept) || !flag_quietly(context, conditions)) return {};
  return new_finite(vm, context->decimal_class, kept, exponent, number.is_negative);
}

Value short_from_text(Vm& vm, Class* type, const Str* text) {
  if (text->is_wide() || text->length > ShortNumber::most_places) return {};
  std::string_view rest = text->latin1();
  const bool is_negative = rest.starts_with('-');
  rest.remove_prefix(is_negative ? 1 : 0);
  Limb magnitude = 0;
  std::int64_t exponent = 0;
  for (const char& character : rest) {
    if (character >= '0' && character <= '9') {
      magnitude = magnitude * 10 + static_cast<Limb>(character - '0');
    } else if (character == '.' && exponent == 0 && &character != &rest.back()) {
      exponent = &character - &rest.back();
    } else {
      return {};
    }
  }
  return rest.empty() ? Value() : new_finite(vm, type, magnitude, exponent, is_negative);
}

Str* short_to_text(Vm& vm, const Number& number) {
  constexpr std::int64_t most_places_without_exponent = 6;
  if (!number.is_finite() || !number.coefficient.is_small_int() || number.exponent > 0 ||
      number.exponent < -most_places_without_exponent)
    return nullptr;
  char buffer[24];
  char* start = write_scaled(std::end(buffer), static_cast<Limb>(number.coefficient.as_small_int()), -number.exponent);
  if (number.is_negative) *--start = '-';
  return new_latin1_str(vm, {start, std::end(buffer)});
}

}  // namespace viper::decimal
