// The lexer. The text ends in a newline and a NUL, so looking one or two bytes ahead needs no bounds check.
#include "interp/syntax/lexer.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <utility>

#include "interp/syntax/unicode.h"
#include "runtime/text/unicode.h"

namespace viper::syntax {
namespace {

using enum TokenKind;

// CPython's limits.
constexpr std::size_t max_open_brackets = 200;
constexpr std::size_t max_indentation_levels = 100;

constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
constexpr char to_lower(char byte) { return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte; }
constexpr bool is_letter(char byte) { return to_lower(byte) >= 'a' && to_lower(byte) <= 'z'; }
constexpr bool is_ascii_name_part(char byte) { return is_letter(byte) || is_digit(byte) || byte == '_'; }
constexpr bool is_name_part(char byte) { return is_ascii_name_part(byte) || !is_ascii(byte); }

constexpr bool is_digit_in_base(char byte, int base) {
  if (base == 16) return is_digit(byte) || (to_lower(byte) >= 'a' && to_lower(byte) <= 'f');
  return byte >= '0' && byte < '0' + base;
}

// A keyword has at most eight letters, so it fits an integer that a `switch` can test.
constexpr std::uint64_t packed(std::string_view word) {
  std::uint64_t bits = 0;
  for (const char letter : word) bits = bits << 8 | static_cast<unsigned char>(letter);
  return bits;
}

TokenKind keyword_or_name(std::string_view word) {
  if (word.size() > sizeof(std::uint64_t)) return name;
  switch (packed(word)) {
    case packed("False"): return false_;
    case packed("None"): return none;
    case packed("True"): return true_;
    case packed("and"): return and_;
    case packed("as"): return as;
    case packed("assert"): return assert_;
    case packed("async"): return async;
    case packed("await"): return await;
    case packed("break"): return break_;
    case packed("class"): return class_;
    case packed("continue"): return continue_;
    case packed("def"): return def;
    case packed("del"): return del;
    case packed("elif"): return elif;
    case packed("else"): return else_;
    case packed("except"): return except;
    case packed("finally"): return finally;
    case packed("for"): return for_;
    case packed("from"): return from;
    case packed("global"): return global;
    case packed("if"): return if_;
    case packed("import"): return import;
    case packed("in"): return in;
    case packed("is"): return is;
    case packed("lambda"): return lambda;
    case packed("nonlocal"): return nonlocal;
    case packed("not"): return not_;
    case packed("or"): return or_;
    case packed("pass"): return pass;
    case packed("raise"): return raise;
    case packed("return"): return return_;
    case packed("try"): return try_;
    case packed("while"): return while_;
    case packed("with"): return with;
    case packed("yield"): return yield;
    default: return name;
  }
}

std::string invalid_character_message(char32_t code_point) {
  std::array<char, 16> number{};
  (void)std::snprintf(number.data(), number.size(), "U+%04X", static_cast<unsigned>(code_point));
  if (!unicode::is_printable(code_point)) return std::string("invalid non-printable character ") + number.data();
  std::string character;
  append_utf8(character, code_point);
  return "invalid character " + quoted(character) + " (" + number.data() + ")";
}

// Indentation is measured twice, with tabs 8 and 1 wide. If the two disagree, its meaning depends on the editor.
struct Indentation {
  std::uint64_t wide = 0;
  std::uint64_t narrow = 0;
};

class Lexer {
 public:
  Lexer(const std::string& text, NestingLimit& nesting, TokenList& output)
      : cursor_(text.c_str()), line_start_(cursor_), end_(cursor_ + text.size()), nesting_(nesting), output_(output) {}

  void run() {
    try {
      reject_nul_bytes();
      while (start_logical_line()) scan_logical_line();
      finish();
    } catch (SourceError& problem) {
      output_.tokens.push_back({.text = {}, .span = problem.span, .kind = error});
      output_.error = std::move(problem);
    }
  }

 private:
  // ---- Position and output ----

  Position position() const { return {line_, static_cast<std::uint32_t>(cursor_ - line_start_)}; }
  Span here() const { return {position(), position()}; }
  Span token_span() const { return {token_position_, position()}; }
  std::string_view token_text() const { return {token_start_, cursor_}; }
  std::string_view rest() const { return {cursor_, end_}; }

  void start_token() {
    token_start_ = cursor_;
    token_position_ = position();
  }

  Token& emit(TokenKind kind) {
    constexpr std::size_t bytes_of_token_and_node = 160;
    nesting_.budget.spend(bytes_of_token_and_node);
    return output_.tokens.emplace_back(Token{.text = token_text(), .span = token_span(), .kind = kind});
  }

  bool accept(char byte) {
    if (*cursor_ != byte) return false;
    ++cursor_;
    return true;
  }

  // Steps over a byte that may be a newline.
  void advance() {
    if (*cursor_++ != '\n') return;
    ++line_;
    line_start_ = cursor_;
  }

  [[noreturn]] void fail_with(ErrorPriority priority, SourceError problem) {
    output_.error_priority = priority;
    throw SourceError(std::move(problem));
  }

  void reject_nul_bytes() {
    const char* nul = cursor_ + std::strlen(cursor_);
    if (nul == end_) return;
    while (cursor_ != nul) advance();
    fail(here(), "source code cannot contain null bytes");
  }

  // ---- Lines ----

  // Skips blank lines and deals with indentation. Returns false at the end of the text.
  bool start_logical_line() {
    while (cursor_ != end_) {
      start_token();
      const Indentation indentation = measure_indentation();
      skip_comment();
      if (*cursor_ != '\n') {
        indent_to(indentation);
        return true;
      }
      advance();
    }
    return false;
  }

  Indentation measure_indentation() {
    Indentation indentation;
    Indentation before_join;  // Lines that hold only a backslash are skipped, and the first that is indented counts.
    for (;; ++cursor_) {
      while (*cursor_ == '\\') {
        if (before_join.wide == 0) before_join = indentation;
        join_lines();
      }
      switch (*cursor_) {
        case ' ': indentation = {indentation.wide + 1, indentation.narrow + 1}; break;
        case '\t': indentation = {(indentation.wide / 8 + 1) * 8, indentation.narrow + 1}; break;
        case '\f': indentation = {}; break;
        default: return before_join.wide != 0 ? before_join : indentation;
      }
    }
  }

  void indent_to(Indentation indentation) {
    if (indentation.wide > levels_.back().wide) {
      if (levels_.size() == max_indentation_levels) fail_indentation("too many levels of indentation");
      if (indentation.narrow <= levels_.back().narrow) fail_tabs();
      levels_.push_back(indentation);
      emit(indent);
      return;
    }
    const auto outer = std::find_if(levels_.rbegin(), levels_.rend(),
                                    [&](const Indentation& level) { return level.wide <= indentation.wide; });
    if (outer->wide != indentation.wide) fail_indentation("unindent does not match any outer indentation level");
    if (outer->narrow != indentation.narrow) fail_tabs();
    start_token();
    for (; levels_.back().wide != indentation.wide; levels_.pop_back()) emit(dedent);
  }

  [[noreturn]] void fail_indentation(const char* message, ErrorKind kind = ErrorKind::indentation) {
    fail_with(ErrorPriority::when_reached, {.span = here(), .message = message, .kind = kind});
  }

  [[noreturn]] void fail_tabs() {
    fail_indentation("inconsistent use of tabs and spaces in indentation", ErrorKind::tab);
  }

  void scan_logical_line() {
    for (skip_space(); *cursor_ != '\n'; skip_space()) scan_token();
    start_token();
    ++emit(newline).span.end.column;
    advance();
  }

  // The closing tokens sit at the end of the last line with code, where errors about them make most sense.
  void finish() {
    const Span span = output_.tokens.empty() ? Span{} : output_.tokens.back().span;
    output_.tokens.insert(output_.tokens.end(), levels_.size() - 1, {.text = {}, .span = span, .kind = dedent});
    output_.tokens.push_back({.text = {}, .span = span, .kind = end_of_input});
  }

  void skip_comment() {
    if (*cursor_ == '#') cursor_ += rest().find('\n');
  }

  // Stops at a token, or at the newline that ends the logical line.
  void skip_space() {
    while (true) {
      switch (*cursor_) {
        case ' ':
        case '\t':
        case '\f': ++cursor_; break;
        case '#': skip_comment(); break;
        case '\\': join_lines(); break;
        case '\n':
          if (open_brackets_.empty()) return;
          advance();
          break;
        case '\0': fail_unclosed_bracket();
        default: return;
      }
    }
  }

  void join_lines() {
    ++cursor_;
    if (*cursor_ != '\n') {
      fail_with(ErrorPriority::when_reached, {here(), "unexpected character after line continuation character"});
    }
    if (cursor_ + 1 == end_ && open_brackets_.empty()) {
      fail_with(ErrorPriority::when_reached,
                {.span = here(), .message = "unexpected EOF while parsing", .is_incomplete_input = true});
    }
    advance();
  }

  // ---- Tokens ----

  void scan_token() {
    start_token();
    const char first = *cursor_;
    if (is_digit(first) || (first == '.' && is_digit(cursor_[1]))) {
      scan_number();
    } else if (const StringOpening opening = read_string_opening(cursor_); opening.quote_length != 0) {
      scan_string(opening);
    } else if (is_name_part(first)) {
      scan_name();
    } else {
      scan_punctuation();
    }
  }

  void scan_name() {
    while (is_ascii_name_part(*cursor_)) ++cursor_;
    if (is_ascii(*cursor_)) {
      emit(keyword_or_name(token_text()));
      return;
    }
    while (is_name_part(*cursor_)) {
      const auto [code_point, length] = decode_utf8(rest());
      if (length == 0) fail(here(), "source is not valid UTF-8");
      const bool is_allowed =
          cursor_ == token_start_ ? unicode::is_identifier_start(code_point) : unicode::is_identifier_part(code_point);
      if (!is_allowed) fail(here(), invalid_character_message(code_point));
      cursor_ += length;
    }
    emit(name).is_plain = false;
  }

  void scan_punctuation() {
    const TokenKind kind = read_punctuation();
    if (kind >= plus && kind <= at && accept('=')) {
      emit(augmented_assign).augmented_operator = kind;
    } else {
      emit(kind);
    }
  }

  TokenKind read_punctuation() {
    switch (const char first = *cursor_++) {
      case '(': return open_bracket(left_paren);
      case '[': return open_bracket(left_bracket);
      case '{': return open_bracket(left_brace);
      case ')': return close_bracket(right_paren, "(");
      case ']': return close_bracket(right_bracket, "[");
      case '}': return close_bracket(right_brace, "{");
      case ',': return comma;
      case ';': return semicolon;
      case '~': return tilde;
      case '+': return plus;
      case '@': return at;
      case '%': return percent;
      case '&': return ampersand;
      case '|': return bar;
      case '^': return caret;
      case ':': return accept('=') ? walrus : colon;
      case '=': return accept('=') ? equal : assign;
      case '!': return accept('=') ? not_equal : exclamation;
      case '-': return accept('>') ? arrow : minus;
      case '*': return accept('*') ? double_star : star;
      case '/': return accept('/') ? double_slash : slash;
      case '<':
        if (accept('<')) return shift_left;
        return accept('=') ? less_equal : less;
      case '>':
        if (accept('>')) return shift_right;
        return accept('=') ? greater_equal : greater;
      case '.':
        if (!rest().starts_with("..")) return dot;
        cursor_ += 2;
        return ellipsis;
      default:
        if (const auto code_point = static_cast<unsigned char>(first); !unicode::is_printable(code_point)) {
          fail(token_span(), invalid_character_message(code_point));
        }
        return stray_character;
    }
  }

  // ---- Brackets ----

  TokenKind open_bracket(TokenKind kind) {
    if (open_brackets_.size() == max_open_brackets) fail(token_span(), "too many nested parentheses");
    open_brackets_.push_back(output_.tokens.size());
    return kind;
  }

  TokenKind close_bracket(TokenKind kind, std::string_view partner) {
    if (open_brackets_.empty()) fail(token_span(), "unmatched " + quoted(token_text()));
    const Token& opener = output_.tokens[open_brackets_.back()];
    if (opener.text != partner) {
      std::string message =
          "closing parenthesis " + quoted(token_text()) + " does not match opening parenthesis " + quoted(opener.text);
      if (opener.span.begin.line != line_) message += " on line " + std::to_string(opener.span.begin.line);
      fail(token_span(), message);
    }
    open_brackets_.pop_back();
    return kind;
  }

  [[noreturn]] void fail_unclosed_bracket() {
    const Token& opener = output_.tokens[open_brackets_.back()];
    fail_with(ErrorPriority::from_next_line,
              {.span = opener.span, .message = quoted(opener.text) + " was never closed", .is_incomplete_input = true});
  }

  // ---- Numbers ----

  void scan_number() {
    switch (*cursor_ == '0' ? to_lower(cursor_[1]) : '\0') {
      case 'x': scan_prefixed_integer(16, "hexadecimal"); break;
      case 'o': scan_prefixed_integer(8, "octal"); break;
      case 'b': scan_prefixed_integer(2, "binary"); break;
      default: scan_decimal_number();
    }
  }

  void scan_prefixed_integer(int base, const char* description) {
    cursor_ += 2;
    accept('_');
    const bool has_digits = skip_digits(base);
    if (has_digits && *cursor_ == '_' && is_digit(cursor_[1])) ++cursor_;
    if (is_digit(*cursor_)) fail(here(), "invalid digit " + quoted({cursor_, 1}) + " in " + description + " literal");
    if (!has_digits) fail_number(description);
    end_number(integer, description);
  }

  void scan_decimal_number() {
    TokenKind kind = integer;
    skip_digits(10);
    if (accept('.')) {
      kind = floating;
      skip_digits(10);
    }
    if (to_lower(*cursor_) == 'e') {
      const char* exponent = cursor_ + (cursor_[1] == '+' || cursor_[1] == '-' ? 2 : 1);
      if (is_digit(*exponent)) {
        kind = floating;
        cursor_ = exponent;
        skip_digits(10);
      }
    }
    if (accept('j') || accept('J')) kind = imaginary;
    if (kind == integer && *token_start_ == '0' && token_text().find_first_not_of("0_") != std::string_view::npos) {
      fail(token_span(),
           "leading zeros in decimal integer literals are not permitted; use an 0o prefix for octal integers");
    }
    end_number(kind, kind == imaginary ? "imaginary" : "decimal");
  }

  bool skip_digits(int base) {
    const char* start = cursor_;
    while (is_digit_in_base(*cursor_, base)) {
      ++cursor_;
      if (*cursor_ == '_' && is_digit_in_base(cursor_[1], base)) ++cursor_;
    }
    return cursor_ != start;
  }

  void end_number(TokenKind kind, const char* description) {
    if (is_ascii_name_part(*cursor_)) {
      // Python still accepts `1if x else 2`.
      constexpr std::array may_follow{"and", "else", "for", "if", "in", "is", "not", "or"};
      const auto follows = [&](const char* keyword) { return rest().starts_with(keyword); };
      if (std::none_of(may_follow.begin(), may_follow.end(), follows)) fail_number(description);
    }
    emit(kind);
  }

  [[noreturn]] void fail_number(const char* description) const {
    fail(token_span(), std::string("invalid ") + description + " literal");
  }

  // ---- Strings ----

  struct OpenString {
    StringOpening opening;
    Position start;
  };

  void scan_string(StringOpening opening) {
    const OpenString literal{opening, position()};
    cursor_ += opening.prefix_length + opening.quote_length;
    if (opening.is_formatted) {
      emit(fstring_start);
      scan_fstring_parts(literal, false);
      start_token();
    } else {
      while (!is_at_closing_quote(literal)) skip_string_character(literal);
    }
    cursor_ += opening.quote_length;
    emit(opening.is_formatted ? fstring_end : string);
  }

  bool is_at_closing_quote(const OpenString& literal) const {
    const char quote = literal.opening.quote;
    return *cursor_ == quote && (literal.opening.quote_length == 1 || (cursor_[1] == quote && cursor_[2] == quote));
  }

  void skip_string_character(const OpenString& literal) {
    if (cursor_ == end_ || (*cursor_ == '\n' && literal.opening.quote_length == 1)) fail_unterminated(literal);
    accept('\\');
    advance();
  }

  [[noreturn]] void fail_unterminated(const OpenString& literal) {
    const Span start{literal.start, literal.start};
    // In f"{x" the closing quote seems to open a second string.
    if (open_fields_ > 0) fail(start, "f-string: expecting '}'");
    const bool is_at_end = cursor_ == end_;
    fail_with(ErrorPriority::always,
              {.span = start,
               .message = std::string("unterminated ") + (literal.opening.quote_length == 3 ? "triple-quoted " : "") +
                          "string literal (detected at line " + std::to_string(is_at_end ? line_ - 1 : line_) + ")",
               .is_incomplete_input = is_at_end});
  }

  // Stops at the closing quote, or at the `}` that ends a format specification.
  void scan_fstring_parts(const OpenString& literal, bool is_format) {
    while (true) {
      start_token();
      skip_fstring_text(literal, is_format);
      if (cursor_ != token_start_) emit(fstring_text);
      if (*cursor_ != '{') break;
      scan_replacement_field(literal);
    }
    if (is_format && *cursor_ != '}') fail(here(), "f-string: expecting '}'");
    if (!is_format && *cursor_ == '}') fail(here(), "f-string: single '}' is not allowed");
  }

  void skip_fstring_text(const OpenString& literal, bool is_format) {
    while (!is_at_closing_quote(literal)) {
      if (*cursor_ == '{' || *cursor_ == '}') {
        if (is_format || cursor_[1] != *cursor_) return;
        cursor_ += 2;
      } else if (!literal.opening.is_raw && rest().starts_with("\\N{")) {
        while (!accept('}') && !is_at_closing_quote(literal)) skip_string_character(literal);
      } else if (*cursor_ == '\\' && (cursor_[1] == '{' || cursor_[1] == '}')) {
        ++cursor_;  // A backslash does not escape a brace.
      } else {
        skip_string_character(literal);
      }
    }
  }

  void scan_replacement_field(const OpenString& literal) {
    const NestingLimit::Level level(nesting_, here());
    ++open_fields_;
    scan_token();
    const std::size_t depth = open_brackets_.size();
    for (skip_space(); open_brackets_.size() > depth || (*cursor_ != '}' && *cursor_ != ':'); skip_space()) {
      scan_token();
    }
    start_token();
    if (accept(':')) {
      emit(colon);
      scan_fstring_parts(literal, true);
    }
    scan_token();
    --open_fields_;
  }

  const char* cursor_;
  const char* line_start_;
  const char* end_;
  std::uint32_t line_ = 1;
  const char* token_start_ = nullptr;
  Position token_position_;
  std::vector<Indentation> levels_{Indentation{}};
  std::vector<std::size_t> open_brackets_;  // Indices of tokens.
  int open_fields_ = 0;
  NestingLimit& nesting_;
  TokenList& output_;
};

}  // namespace

StringOpening read_string_opening(const char* text) {
  StringOpening opening;
  const char* cursor = text;
  for (; *cursor != '"' && *cursor != '\''; ++cursor) {
    const char letter = to_lower(*cursor);
    const bool has_type = opening.is_bytes || opening.is_formatted;
    if (letter == 'r' && !opening.is_raw) {
      opening.is_raw = true;
    } else if (letter == 'b' && !has_type) {
      opening.is_bytes = true;
    } else if (letter == 'f' && !has_type) {
      opening.is_formatted = true;
    } else if (letter != 'u' || cursor != text || is_letter(cursor[1])) {
      return {};
    }
  }
  opening.prefix_length = static_cast<std::uint8_t>(cursor - text);
  opening.quote = *cursor;
  opening.quote_length = cursor[1] == *cursor && cursor[2] == *cursor ? 3 : 1;
  return opening;
}

TokenList tokenize(const std::string& text, NestingLimit& nesting) {
  TokenList output;
  output.tokens.reserve(text.size() / 4 + 8);
  Lexer(text, nesting, output).run();
  return output;
}

}  // namespace viper::syntax
