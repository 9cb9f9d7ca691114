// Reads the digits of floats and the escapes of strings.
#include "interp/syntax/literals.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>

#include "interp/syntax/unicode.h"
#include "runtime/text/character_names.h"

namespace viper::syntax {
namespace {

// Tells overflow from underflow, for a number known to be one or the other.
bool is_huge(std::string_view number) {
  const std::string_view mantissa = number.substr(0, number.find_first_of("eE"));
  const std::string_view exponent_text = number.substr(mantissa.size());
  double exponent = 0;
  for (const char digit : exponent_text) {
    if (digit >= '0' && digit <= '9') exponent = exponent * 10 + (digit - '0');
  }
  if (exponent_text.find('-') != std::string_view::npos) exponent = -exponent;
  const auto point = static_cast<double>(std::min(mantissa.find('.'), mantissa.size()));
  return point - static_cast<double>(mantissa.find_first_not_of("0.")) + exponent > 0;
}

class EscapeReader {
 public:
  EscapeReader(std::string& value, std::string_view body, StringOpening opening, Span span)
      : value_(value), body_(body), opening_(opening), span_(span) {}

  void run() {
    while (offset_ < body_.size()) {
      const char byte = body_[offset_++];
      if (byte == '\\' && !opening_.is_raw && offset_ < body_.size()) {
        read_escape();
        continue;
      }
      value_ += byte;
      if (opening_.is_formatted && (byte == '{' || byte == '}')) ++offset_;  // Braces come doubled.
    }
  }

 private:
  void read_escape() {
    constexpr std::string_view letters = "\\'\"abfnrtv";
    constexpr std::string_view meanings = "\\'\"\a\b\f\n\r\t\v";
    escape_start_ = offset_ - 1;
    const char letter = body_[offset_++];
    if (letter == '\n') return;
    if (const std::size_t index = letters.find(letter); index != std::string_view::npos) {
      value_ += meanings[index];
    } else if (letter >= '0' && letter <= '7') {
      --offset_;
      append(read_digits(3, 8));
    } else if (letter == 'x') {
      append(read_hexadecimal(2, "\\xXX"));
    } else if (letter == 'u' && !opening_.is_bytes) {
      append(read_hexadecimal(4, "\\uXXXX"));
    } else if (letter == 'U' && !opening_.is_bytes) {
      append(read_hexadecimal(8, "\\UXXXXXXXX"));
    } else if (letter == 'N' && !opening_.is_bytes) {
      append(read_named_character());
    } else {
      value_ += '\\';
      --offset_;
    }
  }

  char32_t read_digits(std::size_t most, int base) {
    const std::string_view digits = body_.substr(offset_, most);
    std::uint32_t number = 0;
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), number, base).ptr;
    offset_ += static_cast<std::size_t>(end - digits.data());
    return number;
  }

  char32_t read_hexadecimal(std::size_t length, const std::string& form) {
    const std::size_t end = offset_ + length;
    const char32_t code_point = read_digits(length, 16);
    if (offset_ != end && opening_.is_bytes) {
      fail(span_, "(value error) invalid \\x escape at position " + std::to_string(escape_start_));
    }
    if (offset_ != end) fail_escape("truncated " + form + " escape");
    if (code_point > 0x10FFFF) fail_escape("illegal Unicode character");
    return code_point;
  }

  char32_t read_named_character() {
    const std::size_t close = body_.find('}', offset_);
    if (close == std::string_view::npos || body_[offset_] != '{' || close == offset_ + 1) {
      fail_escape("malformed \\N character escape");
    }
    const std::string_view name = body_.substr(offset_ + 1, close - offset_ - 1);
    offset_ = close + 1;
    if (const std::optional<char32_t> code_point = unicode::character_named(name)) return *code_point;
    fail(span_, "the Unicode character name " + quoted(name) +
                    " is unknown or not supported; write the character itself or a \\u escape");
  }

  void append(char32_t code_point) {
    if (opening_.is_bytes) {
      value_ += static_cast<char>(code_point);
    } else {
      append_utf8(value_, code_point);
    }
  }

  [[noreturn]] void fail_escape(const std::string& problem) const {
    fail(span_, "(unicode error) 'unicodeescape' codec can't decode bytes in position " +
                    std::to_string(escape_start_) + "-" + std::to_string(offset_ - 1) + ": " + problem);
  }

  std::string& value_;
  std::string_view body_;
  StringOpening opening_;
  Span span_;
  std::size_t offset_ = 0;
  std::size_t escape_start_ = 0;
};

}  // namespace

std::string without_underscores(std::string_view digits) {
  std::string result(digits);
  std::erase(result, '_');
  return result;
}

double float_value(std::string_view text) {
  const std::string number = without_underscores(text);
  double value = 0;
  if (std::from_chars(number.data(), number.data() + number.size(), value).ec == std::errc{}) return value;
  return is_huge(number) ? std::numeric_limits<double>::infinity() : 0.0;
}

void append_string_value(std::string& value, std::string_view body, StringOpening opening, Span span) {
  if (opening.is_bytes && !is_ascii(body)) fail(span, "bytes can only contain ASCII literal characters");
  if (!opening.is_formatted && body.find('\\') == std::string_view::npos) {
    value += body;
  } else {
    EscapeReader(value, body, opening, span).run();
  }
}

}  // namespace viper::syntax
