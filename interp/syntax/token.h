// The tokens that the lexer hands to the parser.
#pragma once

#include <cstdint>
#include <string_view>

#include "interp/syntax/diagnostic.h"

namespace viper::syntax {

// clang-format off
enum class TokenKind : std::uint8_t {
  end_of_input, error, newline, indent, dedent,
  name, integer, floating, imaginary, string,
  // An f-string is its start, then pieces of text and replacement fields made of ordinary tokens, then its end.
  fstring_start, fstring_text, fstring_end,

  left_paren, right_paren, left_bracket, right_bracket, left_brace, right_brace,
  comma, colon, semicolon, dot, ellipsis, arrow, assign, walrus, exclamation, tilde, stray_character,

  // In the order of BinaryOperator.
  plus, minus, star, slash, double_slash, percent, shift_left, shift_right, ampersand, bar, caret, double_star, at,
  augmented_assign,

  // In the order of ComparisonOperator.
  less, less_equal, equal, not_equal, greater, greater_equal,

  false_, none, true_, and_, as, assert_, async, await, break_, class_, continue_, def, del, elif, else_, except,
  finally, for_, from, global, if_, import, in, is, lambda, nonlocal, not_, or_, pass, raise, return_, try_, while_,
  with, yield,
};
// clang-format on

struct Token {
  std::string_view text;
  Span span;
  TokenKind kind = TokenKind::end_of_input;
  TokenKind augmented_operator = TokenKind::error;  // The `+` of `+=`.
  bool is_plain = true;                             // False for a name that needs normalising.
};

// The letters and quotes that open a string literal.
struct StringOpening {
  bool is_raw = false;
  bool is_bytes = false;
  bool is_formatted = false;
  std::uint8_t prefix_length = 0;
  std::uint8_t quote_length = 0;  // 1 or 3; 0 if no string opens here.
  char quote = 0;
};

// `text` must lie in NUL-terminated source.
StringOpening read_string_opening(const char* text);

}  // namespace viper::syntax
