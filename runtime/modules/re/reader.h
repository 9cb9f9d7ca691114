// A cursor over a pattern or a replacement template, with the escapes and errors that the two have in common.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/text/text.h"

namespace viper::regex {

class Reader {
 public:
  static constexpr char32_t end_of_text = 0xFFFF'FFFF;

  // `source` is a str or bytes.
  Reader(Vm& vm, Value source) : vm_(vm), source_(source), text_(text_of(source)) {}

  bool is_str() const { return text_.is_str(); }
  std::int64_t position() const { return position_; }
  void seek(std::int64_t position) { position_ = position; }
  char32_t peek(std::int64_t ahead = 0) const {
    return position_ + ahead < text_.length ? text_.at(position_ + ahead) : end_of_text;
  }
  bool is_at_end() const { return peek() == end_of_text; }
  char32_t take() { return is_at_end() ? end_of_text : text_.at(position_++); }
  bool accept(char32_t character) { return peek() == character && take() == character; }
  // In UTF-8, from `start` up to the cursor.
  std::string text_from(std::int64_t start) const;

  // Reads up to `most` digits. Saturates far above any valid count or group number.
  std::optional<std::int64_t> take_number(int base, std::int64_t most = INT64_MAX);
  // Reads up to and including `terminator`. `what` names the thing in messages.
  Result<std::string> take_name(char terminator, const char* what);

  // These read on after a backslash. The first gives nothing unless it is at an escape such as \n or \\.
  std::optional<char32_t> take_control_escape();
  bool is_at_octal_escape() const;
  Result<char32_t> take_octal_escape();

  // Raises `re.error`.
  Failure fail(const std::string& message, std::optional<std::int64_t> position) const;
  Failure fail_on_name(const std::string& message, const std::string& name, std::int64_t position) const;

 private:
  Vm& vm_;
  Value source_;
  Text text_;
  std::int64_t position_ = 0;
};

bool is_identifier(Vm& vm, const std::string& name);
// The value of a name that is all digits.
std::optional<std::int64_t> group_number_of(std::string_view name);

}  // namespace viper::regex
