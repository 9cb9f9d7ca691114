// Decimal numbers to and from text.
#include <algorithm>

#include "runtime/gc/charge.h"
#include "runtime/modules/decimal/arithmetic.h"
#include "runtime/objects/big_int.h"
#include "runtime/objects/number_parse.h"
#include "runtime/text/format_spec.h"

namespace viper::decimal {
namespace {

// A coefficient may be longer than the limit that `int` puts on digits.
Value from_digits(Vm& vm, std::string_view digits) {
  return std::ssize(digits) <= lowest_max_str_digits ? int_from_digits(vm, digits, 10)
                                                     : big_from_digits(vm, digits, 10);
}

Result<std::string> to_digits(Vm& vm, Value coefficient) {
  return coefficient.is_small_int() ? int_to_digits(vm, coefficient, 10) : big_to_digits(vm, IntView(coefficient), 10);
}

Result<std::string> special_text(Vm& vm, Number number) {
  if (number.is_infinite()) return std::string("Infinity");
  const std::string name = number.form == Form::quiet_nan ? "NaN" : "sNaN";
  return int_sign(number.coefficient) == 0 ? name : name + TRY(to_digits(vm, number.coefficient));
}

// Puts the point after `whole` of the digits, adding zeros on either side as needed.
bool place_point(Vm& vm, std::string& digits, std::int64_t whole) {
  if (std::abs(whole) > 1000) MUST(check_allocation(vm, static_cast<std::uint64_t>(std::abs(whole)), 3));
  if (whole <= 0) {
    digits.insert(0, static_cast<std::size_t>(2 - whole), '0')[1] = '.';
  } else if (whole < std::ssize(digits)) {
    digits.insert(static_cast<std::size_t>(whole), 1, '.');
  } else {
    digits.resize(static_cast<std::size_t>(whole), '0');
  }
  return true;
}

void append_exponent(std::string& text, std::int64_t exponent, bool uses_capitals) {
  text.append(uses_capitals ? "E" : "e").append(exponent < 0 ? "" : "+").append(std::to_string(exponent));
}

bool needs_no_exponent(Number number, std::int64_t whole) { return number.exponent <= 0 && whole > -6; }

Result<Number> round_to_digits(Vm& vm, Calculation& calculation, Number number, std::int64_t digits) {
  // Once more if the rounding carried into a new digit.
  do number = TRY(calculation.rescale(number, TRY(adjusted_exponent(vm, number)) + 1 - digits));
  while (TRY(digit_count(vm, number.coefficient)) > digits);
  return number;
}

// `style` is e, f or g.
Result<Number> round_for_style(Vm& vm, Number number, Rounding rounding, char style, std::int64_t precision) {
  Calculation calculation(vm, {.rounding = rounding});
  if (precision < 0)
    return style == 'f' && number.is_zero() && number.exponent > 0 ? calculation.rescale(number, 0) : number;
  if (style == 'f') return calculation.rescale(number, -precision);
  if (number.is_zero()) return number;
  if (style == 'e') return round_to_digits(vm, calculation, number, precision + 1);
  const std::int64_t digits = std::max<std::int64_t>(precision, 1);
  return TRY(digit_count(vm, number.coefficient)) > digits ? round_to_digits(vm, calculation, number, digits) : number;
}

Result<std::string> finite_text(Vm& vm, Number number, char style, std::int64_t precision, bool uses_capitals) {
  std::string text = TRY(to_digits(vm, number.coefficient));
  const std::int64_t natural = number.exponent + std::ssize(text);
  std::int64_t whole = style == 'f' || (style == 'g' && needs_no_exponent(number, natural)) ? natural : 1;
  if (style == 'e' && number.is_zero() && precision > 0) whole -= precision;
  MUST(place_point(vm, text, whole));
  if (whole != natural || style == 'e') append_exponent(text, natural - whole, uses_capitals);
  return text;
}

}  // namespace

Result<Number> parse(Vm& vm, Calculation& calculation, std::string_view text) {
  Charge copies(vm);  // of the text and of its digits
  if (text.size() > 1000) MUST(copies.request(2 * text.size()));
  Number number{.is_negative = take_minus_or_plus(text)};
  std::string digits(take_digits(text, 10));
  if (take_word(text, ".")) {
    const std::string_view fraction = take_digits(text, 10);
    digits += fraction;
    number.exponent = -std::ssize(fraction);
  } else if (digits.empty()) {
    if (take_word(text, "infinity") || take_word(text, "inf"))
      number.form = Form::infinite;
    else if (take_word(text, "nan"))
      number.form = Form::quiet_nan;
    else if (take_word(text, "snan"))
      number.form = Form::signalling_nan;
    if (number.is_nan()) digits = take_digits(text, 10);
  }
  std::int64_t exponent = 0;
  const bool is_whole =
      !number.is_finite() || (!digits.empty() && (!take_word(text, "e") || take_exponent(text, exponent)));
  if (!is_whole || !text.empty()) return calculation.invalid(Condition::conversion_syntax);
  number.exponent += exponent;
  number.coefficient = TRY(from_digits(vm, digits));
  return number;
}

Result<std::string> to_text(Vm& vm, Number number, bool uses_capitals, Notation notation) {
  std::string text;
  if (!number.is_finite()) {
    text = TRY(special_text(vm, number));
  } else if (notation == Notation::scientific) {
    text = TRY(finite_text(vm, number, 'g', -1, uses_capitals));
  } else {
    text = TRY(to_digits(vm, number.coefficient));
    const std::int64_t natural = number.exponent + std::ssize(text);
    std::int64_t whole = number.is_zero() ? floor_modulo(natural + 1, 3) - 1 : floor_modulo(natural - 1, 3) + 1;
    if (needs_no_exponent(number, natural)) whole = natural;
    MUST(place_point(vm, text, whole));
    if (whole != natural) append_exponent(text, natural - whole, uses_capitals);
  }
  if (number.is_negative) text.insert(0, 1, '-');
  return text;
}

// The `0` flag cannot come with an alignment, or twice.
bool misuses_zero_flag(const Str* specification) {
  const auto is_among = [&](std::int64_t index, std::u32string_view characters) {
    return index < specification->length && characters.find(specification->at(index)) != std::u32string_view::npos;
  };
  const std::int64_t after_alignment = is_among(1, U"<>=^") ? 2 : is_among(0, U"<>=^") ? 1 : 0;
  std::int64_t index = after_alignment;
  while (is_among(index, U"+- z")) ++index;
  return is_among(index, U"0") && (after_alignment != 0 || is_among(index + 1, U"0"));
}

Str* format(Vm& vm, Number number, const Settings& settings, Str* specification, Value subject) {
  const Result<FormatSpec> parsed =
      parse_format_spec(vm, specification, subject, settings.uses_capitals ? 'G' : 'g', '>');
  if (parsed.failed() && !catch_error(vm, Error::ValueError)) return Failure{};
  FormatSpec spec = *parsed;
  if (parsed.failed() || misuses_zero_flag(specification) || spec.alternate || spec.grouping == '_' ||
      spec.precision > largest_setting || std::u32string_view(U"eEfFgGn%").find(spec.type) == std::u32string_view::npos)
    return raise(vm, Error::ValueError, "invalid format string");

  std::string text;
  if (number.is_finite()) {
    const char style = spec.type == '%' ? 'f' : spec.type == 'n' ? 'g' : static_cast<char>(spec.type | 0x20);
    if (spec.type == '%') number.exponent += 2;
    number = TRY(round_for_style(vm, number, settings.rounding, style, spec.precision));
    if (spec.no_negative_zero && number.is_zero()) number.is_negative = false;
    text = TRY(finite_text(vm, number, style, spec.precision, spec.type == 'E' || spec.type == 'G'));
  } else {
    text = TRY(special_text(vm, number));
    if (spec.fill == '0' && spec.align == '=') spec.fill = ' ', spec.align = '>';
  }
  if (spec.type == '%') text += '%';
  std::string_view rest = text;
  const std::string_view digits = take_digits(rest, 10);
  return pad_number(vm, spec, {.is_negative = number.is_negative, .digits = digits, .rest = rest});
}

}  // namespace viper::decimal
