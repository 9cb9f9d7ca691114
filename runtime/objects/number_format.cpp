// Writes integers, floats and complex numbers as text. The digits of floats come from std::to_chars, or from
// integer arithmetic in the commonest case; Python's layout is applied here.
#include "runtime/objects/number_format.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "runtime/objects/big_int.h"
#include "runtime/objects/complex.h"
#include "runtime/protocols/text.h"
#include "runtime/text/format_spec.h"
#include "runtime/text/unicode.h"

namespace viper {
namespace {

struct FloatStyle {
  char type;  // one of e E f F g G r
  int precision = 0;
  bool alternate = false;
  bool always_looks_real = false;  // writes "1.0" for "1"
};

// `magnitude * 10**places`, rounded half to even. False if that is beyond the reach of machine integers.
bool scale_exactly(double magnitude, std::int64_t places, std::uint64_t& scaled) {
  if (places >= std::ssize(powers_of_ten) || !(magnitude < 0x1p52)) return false;
  const auto bits = std::bit_cast<std::uint64_t>(magnitude);
  const int shift = 1075 - static_cast<int>(bits >> 52);
  scaled = 0;
  if (shift >= 128) return true;
  constexpr std::uint64_t leading_one = std::uint64_t{1} << 52;
  const DoubleLimb product =
      DoubleLimb{(bits & (leading_one - 1)) | leading_one} * powers_of_ten[static_cast<std::size_t>(places)];
  const DoubleLimb just_under_half = (DoubleLimb{1} << (shift - 1)) - 1;
  const DoubleLimb rounded = (product + just_under_half + ((product >> shift) & 1)) >> shift;
  scaled = static_cast<std::uint64_t>(rounded);
  return rounded >> 64 == 0;
}

std::string with_precision(double magnitude, std::chars_format format, int precision) {
  char buffer[48];
  if (const auto [end, error] = std::to_chars(buffer, std::end(buffer), magnitude, format, precision);
      error == std::errc())
    return {buffer, end};
  std::string text(static_cast<std::size_t>(precision) + (format == std::chars_format::fixed ? 312 : 8), '\0');
  const char* end = std::to_chars(text.data(), text.data() + text.size(), magnitude, format, precision).ptr;
  text.resize(static_cast<std::size_t>(end - text.data()));
  return text;
}

std::string fixed(double magnitude, int precision) {
  std::uint64_t scaled = 0;
  if (!scale_exactly(magnitude, precision, scaled))
    return with_precision(magnitude, std::chars_format::fixed, precision);
  char buffer[24];
  return {write_scaled(std::end(buffer), scaled, precision), std::end(buffer)};
}

// Chooses between 1234.5 and 1.2345e+03, given the latter.
std::string general(std::string_view scientific, int most_whole_digits, const FloatStyle& style) {
  const std::size_t exponent_start = scientific.rfind('e');
  int exponent = 0;
  std::from_chars(&scientific[exponent_start + 2], scientific.end(), exponent);
  if (scientific[exponent_start + 1] == '-') exponent = -exponent;
  const char first = scientific[0];
  std::string_view others = exponent_start > 1 ? scientific.substr(2, exponent_start - 2) : "";
  while (!style.alternate && others.ends_with('0')) others.remove_suffix(1);

  std::string text;
  if (exponent < -4 || exponent >= most_whole_digits) {
    text += first;
    if (!others.empty() || style.alternate) text += '.';
    return text.append(others).append(scientific.substr(exponent_start));
  }
  if (exponent < 0)
    return text.append("0.").append(static_cast<std::size_t>(-exponent - 1), '0').append(1, first).append(others);
  const auto whole = static_cast<std::size_t>(exponent);
  text.append(1, first).append(others.substr(0, whole));
  if (others.size() > whole) return text.append(1, '.').append(others.substr(whole));
  text.append(whole - others.size(), '0');
  if (style.always_looks_real) return text.append(".0");
  return style.alternate ? text.append(1, '.') : text;
}

std::string finite_text(double magnitude, const FloatStyle& style) {
  switch (style.type | 0x20) {
    case 'r': {
      char buffer[32];
      if (magnitude >= 1e-4 && magnitude < 1e15 && !style.alternate) {
        char* end = std::to_chars(buffer, std::end(buffer), magnitude, std::chars_format::fixed).ptr;
        if (style.always_looks_real && magnitude == std::floor(magnitude)) end = std::copy_n(".0", 2, end);
        return {buffer, end};
      }
      const char* end = std::to_chars(buffer, std::end(buffer), magnitude, std::chars_format::scientific).ptr;
      return general({buffer, end}, 16, style);
    }
    case 'g': {
      const int digits = style.precision == 0 ? 1 : style.precision;
      return general(with_precision(magnitude, std::chars_format::scientific, digits - 1),
                     style.always_looks_real ? digits - 1 : digits, style);
    }
    case 'e': {
      std::string text = with_precision(magnitude, std::chars_format::scientific, style.precision);
      if (style.alternate && style.precision == 0) text.insert(1, 1, '.');
      return text;
    }
    default: {
      std::string text = fixed(magnitude, style.precision);
      if (style.alternate && style.precision == 0) text += '.';
      return text;
    }
  }
}

void to_upper_case(std::string& ascii) {
  for (char& character : ascii)
    if (character >= 'a' && character <= 'z') character = static_cast<char>(character - 0x20);
}

std::string unsigned_text(double number, const FloatStyle& style) {
  std::string text = std::isfinite(number) ? finite_text(std::fabs(number), style) : std::isnan(number) ? "nan" : "inf";
  if (style.type < 'a') to_upper_case(text);
  return text;
}

bool shows_minus(double number) { return std::signbit(number) && !std::isnan(number); }

std::string signed_text(double number, const FloatStyle& style) {
  std::string text = unsigned_text(number, style);
  if (shows_minus(number)) text.insert(0, 1, '-');
  return text;
}

inline bool is_one_of(char32_t type, std::u32string_view types) {
  return types.find(type) != std::u32string_view::npos;
}

Result<FloatStyle> style_for(Vm& vm, const FormatSpec& spec) {
  if (spec.precision > INT32_MAX) return raise(vm, Error::ValueError, "precision too big");
  if (spec.precision > 1000) MUST(check_allocation(vm, static_cast<std::uint64_t>(spec.precision), 3));
  FloatStyle style{static_cast<char>(spec.type), spec.precision < 0 ? 6 : static_cast<int>(spec.precision),
                   spec.alternate};
  if (spec.type == 0) style.type = spec.precision < 0 ? 'r' : 'g';
  if (spec.type == 'n') style.type = 'g';
  if (spec.type == '%') style.type = 'f';
  return style;
}

Str* pad_double(Vm& vm, const FormatSpec& spec, double number, const FloatStyle& style) {
  if (spec.type == '%') number *= 100;
  std::string text = unsigned_text(number, style);
  if (spec.type == '%') text += '%';
  bool is_negative = shows_minus(number);
  if (spec.no_negative_zero && std::isfinite(number) && text.find_first_of("123456789") == std::string::npos)
    is_negative = false;
  std::size_t digits = 0;
  while (digits < text.size() && digit_value(text[digits]) < 10) ++digits;
  const std::string_view view = text;
  return pad_number(vm, spec,
                    {.is_negative = is_negative, .digits = view.substr(0, digits), .rest = view.substr(digits)});
}

Str* format_real(Vm& vm, const FormatSpec& spec, double number) {
  if (std::uint64_t scaled = 0; spec.type == 'f' && spec.precision > 0 && !spec.no_negative_zero &&
                                scale_exactly(std::fabs(number), spec.precision, scaled)) {
    char buffer[24];
    const char* start = write_scaled(std::end(buffer), scaled, spec.precision);
    const char* point = std::end(buffer) - spec.precision - 1;
    return pad_number(
        vm, spec, {.is_negative = std::signbit(number), .digits = {start, point}, .rest = {point, std::end(buffer)}});
  }
  FloatStyle style = TRY(style_for(vm, spec));
  style.always_looks_real = spec.type == 0;
  return pad_double(vm, spec, number, style);
}

Str* format_character(Vm& vm, FormatSpec spec, Value integer) {
  if (spec.sign != 0) return raise(vm, Error::ValueError, "Sign not allowed with integer format specifier 'c'");
  if (spec.alternate)
    return raise(vm, Error::ValueError, "Alternate form (#) not allowed with integer format specifier 'c'");
  std::int64_t code_point = 0;
  if (!int_to_int64(integer, code_point))
    return raise(vm, Error::OverflowError, "Python int too large to convert to C long");
  if (code_point < 0 || code_point > unicode::last_code_point)
    return raise(vm, Error::OverflowError, "%c arg not in range(0x110000)");
  if (spec.align == '=') spec.align = '>';
  return pad_text(vm, spec, character_str(vm, static_cast<char32_t>(code_point)));
}

// `repr` leaves out a real part of +0, and puts any other number in parentheses.
bool is_purely_imaginary(ComplexNumber number) { return number.real == 0 && !std::signbit(number.real); }

// For places to the left of the point, which text would round twice.
Result<double> round_to_tens(Vm& vm, double magnitude, std::int64_t places) {
  // One more digit stands for the fraction, to break what would otherwise be a tie.
  Value tenths =
      TRY(int_binary(vm, BinaryOperator::multiply, TRY(int_from_double(vm, magnitude)), Value::small_int(10)));
  tenths = TRY(int_binary(vm, BinaryOperator::add, tenths, Value::boolean(magnitude != std::floor(magnitude))));
  const Value rounded =
      TRY(int_binary(vm, BinaryOperator::floor_divide, TRY(round_int(vm, tenths, places - 1)), Value::small_int(10)));
  const Result<double> result = int_to_double(vm, rounded);
  if (result.failed() && catch_error(vm, Error::OverflowError))
    return raise(vm, Error::OverflowError, "rounded value too large to represent");
  return result;
}

}  // namespace

char* write_scaled(char* end, std::uint64_t scaled, std::int64_t places) {
  for (std::int64_t place = 0; place <= places || scaled != 0; ++place, scaled /= 10) {
    if (place == places && place != 0) *--end = '.';
    *--end = static_cast<char>('0' + scaled % 10);
  }
  return end;
}

std::string format_double(double number, char type, int precision, bool alternate) {
  return signed_text(number, {type, precision, alternate, type == 'r'});
}

std::string float_repr(double number) { return format_double(number, 'r', 0, false); }

Str* int_repr(Vm& vm, Value integer) {
  if (!integer.is_small_int()) return new_latin1_str(vm, TRY(int_to_digits(vm, integer, 10)));
  char buffer[16];
  return new_latin1_str(vm, {buffer, std::to_chars(buffer, std::end(buffer), integer.as_small_int()).ptr});
}

Str* complex_repr(Vm& vm, Value self) {
  const ComplexNumber number = self.as<Complex>()->number;
  const std::string imaginary = signed_text(number.imaginary, {'r'}) + 'j';
  if (is_purely_imaginary(number)) return new_latin1_str(vm, imaginary);
  return new_latin1_str(vm, '(' + signed_text(number.real, {'r'}) + (imaginary[0] == '-' ? "" : "+") + imaginary + ')');
}

Str* format_int(Vm& vm, Value self, Str* specification) {
  if (specification->length == 0) return str_of(vm, self);
  const FormatSpec spec = TRY(parse_format_spec(vm, specification, self, 'd', '>'));
  int base = 10;
  std::string_view prefix;
  switch (spec.type) {
    case 'c':
    case 'd':
    case 'n': break;
    case 'b': base = 2, prefix = "0b"; break;
    case 'o': base = 8, prefix = "0o"; break;
    case 'x': base = 16, prefix = "0x"; break;
    case 'X': base = 16, prefix = "0X"; break;
    default:
      if (!is_one_of(spec.type, U"eEfFgG%")) return raise_unknown_format_code(vm, spec.type, self);
      return format_real(vm, spec, TRY(to_double(vm, self)));
  }
  if (spec.precision >= 0) return raise(vm, Error::ValueError, "Precision not allowed in integer format specifier");
  if (spec.no_negative_zero)
    return raise(vm, Error::ValueError, "Negative zero coercion (z) not allowed in integer format specifier");
  if (spec.type == 'c') return format_character(vm, spec, self);
  if (base == 10 && self.is_small_int()) {
    char buffer[16];
    const char* end = std::to_chars(buffer, std::end(buffer), std::abs(self.as_small_int())).ptr;
    return pad_number(vm, spec, {.is_negative = self.as_small_int() < 0, .digits = {buffer, end}});
  }
  std::string text = TRY(int_to_digits(vm, self, base));
  if (spec.type == 'X') to_upper_case(text);
  const bool is_negative = text[0] == '-';
  return pad_number(vm, spec,
                    {.is_negative = is_negative,
                     .prefix = spec.alternate ? prefix : "",
                     .digits = std::string_view(text).substr(is_negative ? 1 : 0)});
}

Str* format_float(Vm& vm, Value self, Str* specification) {
  if (specification->length == 0) return str_of(vm, self);
  const FormatSpec spec = TRY(parse_format_spec(vm, specification, self, 0, '>'));
  if (spec.type != 0 && !is_one_of(spec.type, U"feg%EFGn")) return raise_unknown_format_code(vm, spec.type, self);
  return format_real(vm, spec, float_of(self));
}

Str* format_complex(Vm& vm, Value self, Str* specification) {
  if (specification->length == 0) return str_of(vm, self);
  const FormatSpec spec = TRY(parse_format_spec(vm, specification, self, 0, '>'));
  if (spec.type != 0 && !is_one_of(spec.type, U"fegEFGn")) return raise_unknown_format_code(vm, spec.type, self);
  if (spec.fill == '0') return raise(vm, Error::ValueError, "Zero padding is not allowed in complex format specifier");
  if (spec.align == '=')
    return raise(vm, Error::ValueError, "'=' alignment flag is not allowed in complex format specifier");
  const FloatStyle style = TRY(style_for(vm, spec));
  const ComplexNumber number = self.as<Complex>()->number;
  const bool has_real_part = spec.type != 0 || !is_purely_imaginary(number);
  const bool has_parentheses = spec.type == 0 && has_real_part;

  FormatSpec part_spec = spec;
  part_spec.width = 0;
  StrBuilder text(vm);
  if (has_parentheses) text.append(U'(');
  if (has_real_part) {
    text.append(TRY(pad_double(vm, part_spec, number.real, style)));
    part_spec.sign = '+';
  }
  text.append(TRY(pad_double(vm, part_spec, number.imaginary, style)));
  text.append_latin1(has_parentheses ? "j)" : "j");
  return pad_text(vm, spec, TRY(text.finish()));
}

Value round_float(Vm& vm, double number, std::int64_t places) {
  if (!std::isfinite(number) || places > 323) return Value::floating(number);
  if (places < -308) return Value::floating(0.0 * number);
  double magnitude = std::fabs(number);
  if (places < 0) {
    magnitude = TRY(round_to_tens(vm, magnitude, places));
  } else if (std::uint64_t scaled = 0; scale_exactly(magnitude, places, scaled) && scaled >> 53 == 0) {
    // Both operands are exact, so the division rounds as reading the digits back would.
    magnitude = static_cast<double>(scaled) / static_cast<double>(powers_of_ten[static_cast<std::size_t>(places)]);
  } else {
    parse_float(fixed(magnitude, static_cast<int>(places)), magnitude);
  }
  return Value::floating(std::copysign(magnitude, number));
}

}  // namespace viper
