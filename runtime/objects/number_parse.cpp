// Reads integers, floats and complex numbers from text.
#include "runtime/objects/number_parse.h"

#include <charconv>
#include <cmath>
#include <utility>

#include "runtime/objects/big_int.h"
#include "runtime/objects/bytes.h"
#include "runtime/objects/str_storage.h"
#include "runtime/protocols/text.h"
#include "runtime/text/unicode.h"

namespace viper {
namespace {

std::string_view strip(std::string_view text) {
  const auto is_space = [](char character) { return character == ' ' || (character >= '\t' && character <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

bool take_infinity_or_nan(std::string_view& text, double& number) {
  if (take_word(text, "infinity") || take_word(text, "inf")) {
    number = HUGE_VAL;
    return true;
  }
  number = std::nan("");
  return take_word(text, "nan");
}

// For digits that from_chars found out of range, where it does not say at which end.
bool is_vast(std::string_view text) {
  while (take_word(text, "0")) continue;
  auto places = std::ssize(take_digits(text, 10));
  if (take_word(text, "."))
    for (const bool has_no_whole_part = places == 0; has_no_whole_part && take_word(text, "0");) --places;
  take_digits(text, 10);
  std::int64_t exponent = 0;
  if (take_word(text, "e")) take_exponent(text, exponent);
  return places + exponent > 0;
}

bool take_float(std::string_view& text, double& number) {
  std::string_view rest = text;
  const bool is_negative = take_minus_or_plus(rest);
  if (rest.empty()) return false;
  if (digit_value(rest.front()) < 10 || rest.front() == '.') {
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number);
    if (error == std::errc::invalid_argument) return false;
    if (error == std::errc::result_out_of_range) number = is_vast(rest) ? HUGE_VAL : 0.0;
    rest = {end, rest.end()};
  } else if (!take_infinity_or_nan(rest, number)) {
    return false;
  }
  if (is_negative) number = -number;
  text = rest;
  return true;
}

// For text such as "-12.5". The digits and the power of ten are exact, so their quotient is correctly rounded.
bool parse_short_float(std::string_view text, double& number) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  if (text.empty() || text.size() > 15 || text == ".") return false;
  std::int64_t digits = 0;
  std::size_t point = text.size();
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (unicode::is_ascii_digit(text[index])) {
      digits = digits * 10 + (text[index] - '0');
    } else if (text[index] != '.' || std::exchange(point, index) != text.size()) {
      return false;
    }
  }
  number = static_cast<double>(digits);
  if (point != text.size()) number /= static_cast<double>(powers_of_ten[text.size() - point - 1]);
  if (is_negative) number = -number;
  return true;
}

// Leaves the text, moved to `storage` if need be, without underscores. False unless each stood between two digits.
bool drop_underscores(std::string_view& text, int base, std::string& storage) {
  if (text.find('_') == std::string_view::npos) return true;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (text[index] != '_') {
      storage += text[index];
    } else if (index == 0 || index + 1 == text.size() || digit_value(text[index - 1]) >= base ||
               digit_value(text[index + 1]) >= base) {
      return false;
    }
  }
  text = storage;
  return true;
}

// Gives the base of the digits that follow.
int take_prefix(std::string_view& text, int base) {
  if (!text.starts_with('0')) return base == 0 ? 10 : base;
  for (const auto& [prefix, its_base] : {std::pair{"0x", 16}, {"0o", 8}, {"0b", 2}}) {
    if ((base != 0 && base != its_base) || !take_word(text, prefix)) continue;
    take_word(text, "_");
    return its_base;
  }
  return base == 0 ? 10 : base;
}

// Rounds `bits * 2**exponent` to the nearest double. The lowest bit stands for all that did not fit.
double round_to_double(std::uint64_t bits, std::int64_t exponent) {
  if (bits == 0 || exponent < -1200) return 0;
  if (exponent > 1200) return HUGE_VAL;
  // The 64-bit mantissa and wide exponent of a long double hold it exactly, so the conversion rounds only once.
  return static_cast<double>(std::ldexp(static_cast<long double>(bits), static_cast<int>(exponent)));
}

}  // namespace

bool take_word(std::string_view& text, std::string_view lower_case) {
  if (text.size() < lower_case.size()) return false;
  for (std::size_t index = 0; index < lower_case.size(); ++index) {
    const char character = text[index];
    if ((character >= 'A' && character <= 'Z' ? character | 0x20 : character) != lower_case[index]) return false;
  }
  text.remove_prefix(lower_case.size());
  return true;
}

bool take_minus_or_plus(std::string_view& text) { return !take_word(text, "+") && take_word(text, "-"); }

std::string_view take_digits(std::string_view& text, int base) {
  std::size_t count = 0;
  while (count < text.size() && digit_value(text[count]) < base) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

bool take_exponent(std::string_view& text, std::int64_t& exponent) {
  const bool is_negative = take_minus_or_plus(text);
  const std::string_view digits = take_digits(text, 10);
  constexpr std::int64_t farthest = 4'000'000'000'000'000'000;
  exponent = 0;
  for (const char digit : digits) exponent = exponent < farthest / 10 ? exponent * 10 + (digit - '0') : farthest;
  if (is_negative) exponent = -exponent;
  return !digits.empty();
}

std::string to_ascii_number(const Str* text) {
  if (is_ascii(const_cast<Str*>(text))) return std::string(strip(text->latin1()));
  std::string ascii(static_cast<std::size_t>(text->length), '?');
  for (std::size_t index = 0; index < ascii.size(); ++index) {
    const char32_t character = text->at(static_cast<std::int64_t>(index));
    if (character < 0x80) {
      ascii[index] = static_cast<char>(character);
    } else if (unicode::is_space(character)) {
      ascii[index] = ' ';
    } else if (const int digit = unicode::decimal_value(character); digit >= 0) {
      ascii[index] = static_cast<char>('0' + digit);
    }
  }
  const std::string_view stripped = strip(ascii);
  if (stripped.size() == ascii.size()) return ascii;
  return std::string(stripped);
}

bool read_number_text(Vm& vm, Value value, std::string& text) {
  if (value.is<Str>()) {
    text = to_ascii_number(value.as<Str>());
    return true;
  }
  const Result<std::string_view> bytes = bytes_of(vm, value);
  if (bytes.failed()) {
    take_pending(vm);
    return false;
  }
  text = strip(*bytes);
  return true;
}

Value parse_int(Vm& vm, std::string_view text, int base, Value source) {
  const bool is_negative = take_minus_or_plus(text);
  const int digit_base = base == 10 ? 10 : take_prefix(text, base);
  std::string storage;
  const std::string_view digits = drop_underscores(text, digit_base, storage) ? take_digits(text, digit_base) : "";
  const bool looks_octal =
      base == 0 && digit_base == 10 && digits.starts_with('0') && digits.find_first_not_of('0') != digits.npos;
  if (digits.empty() || !text.empty() || looks_octal) {
    constexpr std::int64_t longest_quote = 200;
    Str* quoted = TRY(repr_of(vm, source.is<Str>() ? source : new_bytes(vm, TRY(bytes_of(vm, source)))));
    if (quoted->length > longest_quote) quoted = substring(vm, quoted, 0, longest_quote);
    return raise(vm, Error::ValueError, "invalid literal for int() with base {}: {}", base, quoted);
  }
  const Value magnitude = TRY(int_from_digits(vm, digits, digit_base));
  return is_negative ? int_negate(vm, magnitude) : magnitude;
}

bool parse_float(std::string_view text, double& number) {
  if (parse_short_float(text, number)) return true;
  std::string storage;
  text = strip(text);
  return drop_underscores(text, 10, storage) && take_float(text, number) && text.empty();
}

bool parse_complex(std::string_view text, ComplexNumber& number) {
  std::string storage;
  if (!drop_underscores(text, 10, storage)) return false;
  if (text.starts_with('(') && text.ends_with(')')) text = strip(text.substr(1, text.size() - 2));
  double first = 0;
  const bool has_first = take_float(text, first);
  if (has_first && text.empty()) {
    number = {first, 0};
    return true;
  }
  if (has_first && text.front() != '+' && text.front() != '-') {
    number = {0, first};
  } else {
    number.real = has_first ? first : 0;
    if (!take_float(text, number.imaginary)) number.imaginary = take_minus_or_plus(text) ? -1 : 1;
  }
  return take_word(text, "j") && text.empty();
}

Result<double> parse_hexadecimal_float(Vm& vm, std::string_view text) {
  text = strip(text);
  const double sign = take_minus_or_plus(text) ? -1 : 1;
  const auto malformed = [&] { return raise(vm, Error::ValueError, "invalid hexadecimal floating-point string"); };
  if (double special = 0; take_infinity_or_nan(text, special)) {
    if (!text.empty()) return malformed();
    return std::copysign(special, sign);
  }
  take_word(text, "0x");
  const std::string_view whole = take_digits(text, 16);
  const std::string_view fraction = take_word(text, ".") ? take_digits(text, 16) : "";
  std::int64_t exponent = 0;
  if (take_word(text, "p") && !take_exponent(text, exponent)) return malformed();
  if (!text.empty() || (whole.empty() && fraction.empty())) return malformed();

  exponent -= 4 * std::ssize(fraction);
  std::uint64_t bits = 0;
  for (const std::string_view part : {whole, fraction}) {
    for (const char digit : part) {
      if (bits >> 60 == 0) {
        bits = bits << 4 | static_cast<std::uint64_t>(digit_value(digit));
      } else {
        bits |= digit != '0' ? 1 : 0;
        exponent += 4;
      }
    }
  }
  const double magnitude = round_to_double(bits, exponent);
  if (std::isinf(magnitude))
    return raise(vm, Error::OverflowError, "hexadecimal value too large to represent as a float");
  return sign * magnitude;
}

}  // namespace viper
