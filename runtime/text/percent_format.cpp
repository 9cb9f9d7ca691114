// The `%` operator of str, bytes and bytearray. Bytes are handled as Latin-1 text throughout.
#include <charconv>
#include <cmath>

#include "runtime/modules/collections/deque.h"
#include "runtime/objects/byte_storage.h"
#include "runtime/objects/class.h"
#include "runtime/objects/float.h"
#include "runtime/objects/int.h"
#include "runtime/objects/number_format.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/text.h"
#include "runtime/text/formatting.h"
#include "runtime/text/text.h"
#include "runtime/text/unicode.h"

namespace viper {
namespace {

// %[(key)][flags][width][.precision]type
struct Conversion {
  bool is_left_aligned = false;
  bool is_zero_padded = false;
  bool is_alternate = false;
  char sign = 0;
  std::int64_t width = 0;
  std::int64_t precision = -1;
  char32_t type = 0;
};

class PercentFormatter {
 public:
  PercentFormatter(Vm& vm, Value pattern, Value values)
      : vm_(vm), pattern_(text_of(pattern)), values_(values), builder_(vm) {
    unused_ = values.is<Tuple>() ? values.as<Tuple>()->span() : std::span<const Value>(&single_, 1);
  }

  Value run() {
    while (position_ < pattern_.length) {
      const std::int64_t start = position_;
      while (position_ < pattern_.length && pattern_.at(position_) != '%') ++position_;
      pattern_.append_to(builder_, start, position_);
      if (!take('%')) break;
      if (take('%')) {
        builder_.append('%');
        continue;
      }
      Conversion conversion;
      MUST(read_conversion(conversion));
      MUST(write_value(conversion, TRY(next_value())));
    }
    if (!unused_.empty() && !has_mapping()) {
      return raise(vm_, Error::TypeError, "not all arguments converted during {} formatting",
                   pattern_.is_str() ? "string" : "bytes");
    }
    Str* result = TRY(builder_.finish());
    return pattern_.is_str() ? result : Text(result->latin1(), pattern_.layout).whole(vm_);
  }

 private:
  char32_t peek() const { return position_ < pattern_.length ? pattern_.at(position_) : 0; }
  bool take(char32_t wanted) {
    if (peek() != wanted) return false;
    ++position_;
    return true;
  }

  bool has_mapping() const {
    if (values_.is<Tuple>() || values_.is<Str>() || is_native(vm_, values_, deque_type)) return false;
    if (!pattern_.is_str() && (values_.is<Bytes>() || values_.is<ByteArray>())) return false;
    return static_cast<bool>(find_special(vm_, values_, Special::getitem));
  }

  Value next_value() {
    if (unused_.empty()) return raise(vm_, Error::TypeError, "not enough arguments for format string");
    const Value value = unused_.front();
    unused_ = unused_.subspan(1);
    return value;
  }

  bool read_key() {
    if (!has_mapping()) return raise(vm_, Error::TypeError, "format requires a mapping");
    const std::int64_t start = position_;
    for (std::int64_t depth = 1; depth > 0; ++position_) {
      if (position_ == pattern_.length) return raise(vm_, Error::ValueError, "incomplete format key");
      depth += peek() == '(' ? 1 : peek() == ')' ? -1 : 0;
    }
    const Text keys = pattern_.is_str() ? pattern_ : Text(pattern_.narrow());
    single_ = TRY(get_item(vm_, values_, keys.slice(vm_, start, position_ - 1)));
    unused_ = {&single_, 1};
    return true;
  }

  Result<std::int64_t> read_number(const char* what, std::int64_t largest) {
    std::int64_t number = 0;
    if (take('*')) {
      const Value value = TRY(next_value());
      if (!is_int(value)) return raise(vm_, Error::TypeError, "* wants int");
      if (int_to_int64(value, number) && number <= largest && number >= -largest - 1) return number;
      return raise(vm_, Error::OverflowError, "{} too big", what);
    }
    for (; unicode::is_ascii_digit(peek()); ++position_) {
      const std::int64_t digit = peek() - '0';
      if (number > (largest - digit) / 10) return raise(vm_, Error::ValueError, "{} too big", what);
      number = number * 10 + digit;
    }
    return number;
  }

  bool read_conversion(Conversion& conversion) {
    if (take('(')) MUST(read_key());
    while (true) {
      if (take('-')) {
        conversion.is_left_aligned = true;
      } else if (take('0')) {
        conversion.is_zero_padded = true;
      } else if (take('#')) {
        conversion.is_alternate = true;
      } else if (take('+')) {
        conversion.sign = '+';
      } else if (take(' ')) {
        if (conversion.sign == 0) conversion.sign = ' ';
      } else {
        break;
      }
    }
    const std::int64_t width = TRY(read_number("width", INT64_MAX));
    conversion.is_left_aligned |= width < 0;
    conversion.width = width == INT64_MIN ? 0 : std::abs(width);  // In CPython its negation overflows.
    if (take('.')) conversion.precision = std::max<std::int64_t>(TRY(read_number("precision", INT32_MAX)), 0);
    if (peek() == 'h' || peek() == 'l' || peek() == 'L') ++position_;
    if (position_ == pattern_.length) return raise(vm_, Error::ValueError, "incomplete format");
    conversion.type = pattern_.at(position_++);
    return true;
  }

  bool write_value(Conversion& conversion, Value value) {
    switch (conversion.type) {
      case 'b':
        if (pattern_.is_str()) break;
        [[fallthrough]];
      case 's':
        if (pattern_.is_str()) return write_text(conversion, TRY(str_of(vm_, value)));
        return write_text(conversion, TRY(to_binary(value)));
      case 'r':
        if (pattern_.is_str()) return write_text(conversion, TRY(repr_of(vm_, value)));
        [[fallthrough]];
      case 'a': return write_text(conversion, TRY(ascii_of(vm_, value)));
      case 'c': conversion.precision = -1; return write_text(conversion, character_str(vm_, TRY(to_character(value))));
      case 'd':
      case 'i':
      case 'u': return write_integer(conversion, value, 10, "");
      case 'o': return write_integer(conversion, value, 8, "0o");
      case 'x': return write_integer(conversion, value, 16, "0x");
      case 'X': return write_integer(conversion, value, 16, "0X");
      case 'e':
      case 'E':
      case 'f':
      case 'F':
      case 'g':
      case 'G': return write_float(conversion, value);
      default: break;
    }
    const char32_t shown = conversion.type >= 31 && conversion.type <= 126 ? conversion.type : '?';
    return raise(vm_, Error::ValueError, "unsupported format character '{}' (0x{}) at index {}", vm_.characters[shown],
                 TRY(int_to_digits(vm_, Value::small_int(conversion.type), 16)), position_ - 1);
  }

  Result<Text> to_binary(Value value) {
    if (const Value converted = TRY(call_bytes_method(vm_, value))) return text_of(converted);
    if (is_bytes_like(vm_, value)) return Text(TRY(bytes_of(vm_, value)));
    return raise(vm_, Error::TypeError,
                 "%b requires a bytes-like object, or an object that implements __bytes__, not '{}'",
                 type_name(vm_, value));
  }

  Result<char32_t> to_character(Value value) {
    const bool is_str = pattern_.is_str();
    if ((is_str ? value.is<Str>() : value.is<Bytes>() || value.is<ByteArray>()) && text_of(value).length == 1)
      return text_of(value).at(0);
    if (!has_index(vm_, value)) {
      return raise(vm_, Error::TypeError,
                   is_str ? "%c requires int or char" : "%c requires an integer in range(256) or a single byte");
    }
    const std::int64_t code = TRY(to_clamped_int64(vm_, value));
    if (code >= 0 && code <= (is_str ? unicode::last_code_point : 0xFF)) return static_cast<char32_t>(code);
    return raise(vm_, Error::OverflowError, "%c arg not in range({})", is_str ? "0x110000" : "256");
  }

  Value to_integer(Value value, char32_t type, bool truncates) {
    if (truncates && find_special(vm_, value, Special::to_int))
      return call(vm_, core_class(vm_, Layout::integer), {value});
    if (has_index(vm_, value)) return to_index_value(vm_, value);
    return raise(vm_, Error::TypeError, "%{} format: {} is required, not {}", vm_.characters[type],
                 truncates ? "a real number" : "an integer", type_name(vm_, value));
  }

  bool write_integer(const Conversion& conversion, Value value, int base, std::string_view prefix) {
    if (!is_int(value)) value = TRY(to_integer(value, conversion.type, base == 10));
    if (base == 10 && value.is_small_int()) {
      char buffer[16];
      write_number(conversion, "", {buffer, std::to_chars(buffer, std::end(buffer), value.as_small_int()).ptr},
                   conversion.precision);
      return true;
    }
    std::string digits = TRY(int_to_digits(vm_, value, base));
    if (conversion.type == 'X')
      for (char& digit : digits) digit = digit >= 'a' ? static_cast<char>(digit - 'a' + 'A') : digit;
    write_number(conversion, conversion.is_alternate ? prefix : "", digits, conversion.precision);
    return true;
  }

  bool write_float(const Conversion& conversion, Value value) {
    Result<double> number = to_double(vm_, value);
    if (number.failed()) {
      if (pattern_.is_str() || !(catch_error(vm_, Error::TypeError) || catch_error(vm_, Error::OverflowError)))
        return false;
      return raise(vm_, Error::TypeError, "float argument required, not {}", type_name(vm_, value));
    }
    const std::int64_t precision = conversion.precision < 0 ? 6 : conversion.precision;
    MUST(check_text_size(vm_, precision));
    const std::string text = format_double(*number, static_cast<char>(conversion.type), static_cast<int>(precision),
                                           conversion.is_alternate);
    write_number(conversion, "", text, 0);
    return true;
  }

  // `digits` may start with a minus sign.
  void write_number(const Conversion& conversion, std::string_view prefix, std::string_view digits,
                    std::int64_t fewest_digits) {
    const char sign = digits.starts_with('-') ? '-' : conversion.sign;
    if (sign == '-') digits.remove_prefix(1);
    const std::int64_t zeros = std::max<std::int64_t>(fewest_digits - std::ssize(digits), 0);
    const std::int64_t length = (sign != 0 ? 1 : 0) + std::ssize(prefix) + zeros + std::ssize(digits);
    const std::int64_t margin = std::max<std::int64_t>(conversion.width - length, 0);
    if (margin > 0 && !conversion.is_left_aligned && !conversion.is_zero_padded) builder_.append_repeated(' ', margin);
    if (sign != 0) builder_.append(static_cast<char32_t>(sign));
    if (!prefix.empty()) builder_.append_latin1(prefix);
    builder_.append_repeated('0', !conversion.is_left_aligned && conversion.is_zero_padded ? zeros + margin : zeros);
    builder_.append_latin1(digits);
    if (conversion.is_left_aligned) builder_.append_repeated(' ', margin);
  }

  bool write_text(const Conversion& conversion, const Text& text) {
    const std::int64_t length = conversion.precision < 0 ? text.length : std::min(text.length, conversion.precision);
    if (!conversion.is_left_aligned && conversion.width > length)
      builder_.append_repeated(' ', conversion.width - length);
    text.append_to(builder_, 0, length);
    if (conversion.is_left_aligned) builder_.append_repeated(' ', conversion.width - length);
    return true;
  }

  Vm& vm_;
  Text pattern_;
  std::int64_t position_ = 0;
  Value values_;
  Value single_ = values_;  // the only value, or the one that a key has just selected
  std::span<const Value> unused_;
  StrBuilder builder_;
};

}  // namespace

Value format_with_percent(Vm& vm, Value pattern, Value values) { return PercentFormatter(vm, pattern, values).run(); }

}  // namespace viper
