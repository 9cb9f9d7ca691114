// Parses a run of adjacent string literals and f-strings into one expression.
#include "interp/syntax/literals.h"
#include "interp/syntax/parser.h"

namespace viper::syntax {

using enum TokenKind;

Expression* Parser::parse_strings() {
  const Position begin = position();
  const bool is_bytes = read_string_opening(token_->text.data()).is_bytes;
  const bool has_u_prefix = token_->text.front() == 'u';
  Sequence* parts = nullptr;
  while (is_at(string) || is_at(fstring_start)) {
    const Token& token = *token_++;
    const StringOpening opening = read_string_opening(token.text.data());
    if (opening.is_bytes != is_bytes) fail(span_from(begin), "cannot mix bytes and nonbytes literals");
    if (opening.is_formatted) {
      if (parts == nullptr) parts = make<Sequence>(ExpressionKind::formatted_string, begin);
      parse_fstring_parts(*parts, opening, 0);
      expect(fstring_end);
    } else {
      std::string_view body = token.text.substr(opening.prefix_length + opening.quote_length);
      body.remove_suffix(opening.quote_length);
      append_string_value(pending_text_, body, opening, token.span);
    }
  }
  if (parts == nullptr) {
    StringLiteral* literal = take_pending_text(is_bytes ? ExpressionKind::bytes : ExpressionKind::string, begin);
    literal->has_u_prefix = has_u_prefix;
    return literal;
  }
  flush_pending_text(*parts);
  return finish(parts);
}

void Parser::parse_fstring_parts(Sequence& parts, StringOpening opening, int format_depth) {
  while (is_at(fstring_text) || is_at(left_brace)) {
    if (is_at(left_brace)) {
      parse_replacement_field(parts, opening, format_depth);
    } else {
      append_string_value(pending_text_, token_->text, opening, token_->span);
      ++token_;
    }
  }
}

void Parser::parse_replacement_field(Sequence& parts, StringOpening opening, int format_depth) {
  if (format_depth > 1) fail_here("f-string: expressions nested too deeply");
  flush_pending_text(parts);
  const Token& brace = *token_++;
  if (is_at(right_brace) || is_at(colon)) fail_here("f-string: empty expression not allowed");
  auto* field = make<FormattedValue>(ExpressionKind::formatted_value, brace.span.begin);
  field->value = parse_yield_or_expressions();
  if (field->value->kind == ExpressionKind::starred)
    fail(field->value->span, "f-string: cannot use starred expression here");
  const bool shows_source = accept(assign);
  if (shows_source && !is_at(error)) {
    pending_text_.assign(brace.text.data() + 1, token_->text.data());
    flush_pending_text(parts);
  }
  if (accept(exclamation)) field->conversion = parse_conversion();
  if (accept(colon)) {
    auto* format = make<Sequence>(ExpressionKind::formatted_string, position());
    parse_fstring_parts(*format, opening, format_depth + 1);
    flush_pending_text(*format);
    field->format = finish(format);
  }
  if (shows_source && field->conversion == 0 && field->format == nullptr) field->conversion = 'r';
  if (is_at_expression()) fail_here("f-string: invalid syntax. Perhaps you forgot a comma?");
  if (!accept(right_brace)) fail_here("f-string: expecting '}'");
  parts.items.push(arena_, finish(field));
}

char Parser::parse_conversion() {
  if (!is_at_word("s") && !is_at_word("r") && !is_at_word("a")) {
    fail_here("f-string: invalid conversion character: expected 's', 'r', or 'a'");
  }
  return (token_++)->text.front();
}

StringLiteral* Parser::take_pending_text(ExpressionKind kind, Position begin) {
  auto* node = make<StringLiteral>(kind, begin);
  node->value = arena_.copy(pending_text_);
  pending_text_.clear();
  return node;
}

void Parser::flush_pending_text(Sequence& parts) {
  if (!pending_text_.empty()) parts.items.push(arena_, take_pending_text(ExpressionKind::string, parts.span.begin));
}

}  // namespace viper::syntax
