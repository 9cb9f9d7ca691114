// Reads the numbers, names and escapes of patterns and templates.
#include "runtime/modules/re/reader.h"

#include <algorithm>

#include "runtime/objects/exception.h"
#include "runtime/objects/module.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/text.h"
#include "runtime/text/unicode.h"

namespace viper::regex {
namespace {

constexpr std::int64_t huge_number = std::int64_t{1} << 40;

bool is_octal_digit(char32_t character) { return character - '0' < 8; }

}  // namespace

std::string Reader::text_from(std::int64_t start) const {
  std::u32string characters;
  for (std::int64_t index = start; index < position_; ++index) characters += text_.at(index);
  return to_utf8(new_str(vm_, characters));
}

std::optional<std::int64_t> Reader::take_number(int base, std::int64_t most) {
  std::optional<std::int64_t> number;
  for (; most > 0; --most, ++position_) {
    const int digit = unicode::hex_digit_value(peek());
    if (digit < 0 || digit >= base) break;
    number = std::min(number.value_or(0) * base + digit, huge_number);
  }
  return number;
}

Result<std::string> Reader::take_name(char terminator, const char* what) {
  const std::int64_t start = position_;
  while (!is_at_end() && peek() != static_cast<char32_t>(terminator)) ++position_;
  if (position_ == start) return fail(std::string("missing ") + what, start);
  if (is_at_end()) return fail(std::string("missing ") + terminator + ", unterminated name", start);
  std::string name = text_from(start);
  ++position_;
  return name;
}

std::optional<char32_t> Reader::take_control_escape() {
  constexpr std::u32string_view letters = U"abfnrtv\\";
  constexpr std::u32string_view meanings = U"\a\b\f\n\r\t\v\\";
  const std::size_t index = letters.find(peek());
  if (index == std::u32string_view::npos) return std::nullopt;
  ++position_;
  return meanings[index];
}

// Any other digits after a backslash name a group.
bool Reader::is_at_octal_escape() const {
  return peek() == '0' || (is_octal_digit(peek()) && is_octal_digit(peek(1)) && is_octal_digit(peek(2)));
}

Result<char32_t> Reader::take_octal_escape() {
  const std::int64_t start = position_ - 1;
  const std::int64_t value = take_number(8, 3).value_or(0);
  if (value > 0377) return fail("octal escape value " + text_from(start) + " outside of range 0-0o377", start);
  return static_cast<char32_t>(value);
}

Failure Reader::fail(const std::string& message, std::optional<std::int64_t> position) const {
  const Value type = TRY(import_attribute(vm_, "re", "error"));
  const Value place = position ? Value::small_int(*position) : Value::none();
  const Value error = TRY(call(vm_, type, {new_str(vm_, message), source_, place}));
  return raise_exception(vm_, TRY(exception_to_raise(vm_, error, Value())));
}

Failure Reader::fail_on_name(const std::string& message, const std::string& name, std::int64_t position) const {
  return fail(message + " " + to_utf8(TRY(repr_of(vm_, new_str(vm_, name)))), position);
}

bool is_identifier(Vm& vm, const std::string& name) {
  const Str* text = new_str(vm, name);
  for (std::int64_t index = 1; index < text->length; ++index) {
    if (!unicode::is_identifier_part(text->at(index))) return false;
  }
  return text->length > 0 && unicode::is_identifier_start(text->at(0));
}

std::optional<std::int64_t> group_number_of(std::string_view name) {
  std::int64_t number = 0;
  for (const char digit : name) {
    if (digit < '0' || digit > '9') return std::nullopt;
    number = std::min(number * 10 + (digit - '0'), huge_number);
  }
  return number;
}

}  // namespace viper::regex
