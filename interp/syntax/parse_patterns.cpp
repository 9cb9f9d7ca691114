// Parses the `match` statement and its patterns.
#include "interp/syntax/parser.h"

namespace viper::syntax {

using enum TokenKind;

// `match` is an ordinary name too, but no other statement that starts with it can end its line in a colon.
bool Parser::is_at_match_statement() const {
  if (!is_at_word("match")) return false;
  if (next_is(name)) return true;
  const Token* token = token_;
  while (token->kind != newline && token->kind != error) ++token;
  return token[-1].kind == colon;
}

Statement* Parser::parse_match() {
  const Token& keyword = *token_++;
  auto* node = make<Match>(StatementKind::match, keyword.span.begin);
  const Position begin = position();
  node->subject = parse_tuple_after(begin, parse_starred_or_named(), &Parser::parse_starred_or_named);
  if (is_at(newline)) fail_here("expected ':'");
  expect(colon);
  open_block(keyword);
  while (!accept(dedent)) node->cases.push(arena_, parse_case());
  return finish(node);
}

MatchCase Parser::parse_case() {
  if (!is_at_word("case")) fail_here();
  const Token& keyword = *token_++;
  MatchCase result;
  result.pattern = parse_open_pattern();
  if (accept(if_)) result.guard = parse_named_expression();
  result.body = parse_block(keyword);
  return result;
}

// One pattern, or a sequence without brackets of its own.
Pattern* Parser::parse_open_pattern() {
  const Position begin = position();
  Pattern* first = parse_sequence_item();
  if (is_at(comma)) return parse_sequence_pattern(begin, first);
  if (first->kind == PatternKind::star) fail_here();
  return first;
}

Pattern* Parser::parse_sequence_pattern(Position begin, const Pattern* first) {
  auto* node = make<PatternList>(PatternKind::sequence, begin);
  node->items.push(arena_, first);
  while (accept(comma) && is_at_expression()) node->items.push(arena_, parse_sequence_item());
  int stars = 0;
  for (const Pattern* item : node->items) stars += item->kind == PatternKind::star ? 1 : 0;
  if (stars > 1) fail(span_from(begin), "multiple starred names in sequence pattern");
  return finish(node);
}

Pattern* Parser::parse_sequence_item() {
  const Position begin = position();
  return accept(star) ? parse_capture(PatternKind::star, begin) : parse_pattern();
}

Pattern* Parser::parse_capture(PatternKind kind, Position begin) {
  const Name* target = parse_bound_name();
  auto* node = make<CapturePattern>(kind, begin);
  if (target->identifier != "_") node->target = target;
  return node;
}

Pattern* Parser::parse_pattern() {
  const NestingLimit::Level level(nesting_, token_->span);
  const Position begin = position();
  Pattern* pattern = parse_closed_pattern();
  if (is_at(bar)) {
    auto* alternatives = make<PatternList>(PatternKind::alternatives, begin);
    alternatives->items.push(arena_, pattern);
    while (accept(bar)) alternatives->items.push(arena_, parse_closed_pattern());
    pattern = finish(alternatives);
  }
  if (!accept(as)) return pattern;
  if (is_at_word("_")) fail_here("cannot use '_' as a target");
  if (!is_at(name)) fail_here("invalid pattern target");
  auto* node = make<CapturePattern>(PatternKind::capture, begin);
  node->pattern = pattern;
  node->target = parse_bound_name();
  return finish(node);
}

Pattern* Parser::parse_closed_pattern() {
  const Position begin = position();
  if (accept(left_paren)) {
    if (accept(right_paren)) return make<PatternList>(PatternKind::sequence, begin);
    Pattern* first = parse_sequence_item();
    if (!is_at(comma) && first->kind == PatternKind::star) fail_here();
    Pattern* inner = is_at(comma) ? parse_sequence_pattern(begin, first) : first;
    expect(right_paren);
    return inner == first ? inner : finish(inner);  // Only a sequence counts the brackets as its own.
  }
  if (accept(left_bracket)) {
    Pattern* sequence = is_at(right_bracket) ? make<PatternList>(PatternKind::sequence, begin)
                                             : parse_sequence_pattern(begin, parse_sequence_item());
    expect(right_bracket);
    return finish(sequence);
  }
  if (accept(left_brace)) return parse_mapping_pattern(begin);
  const bool starts_with_name = is_at(name);
  if (starts_with_name && !next_is(dot) && !next_is(left_paren)) return parse_capture(PatternKind::capture, begin);
  const Expression* value = parse_pattern_value();
  if (starts_with_name && accept(left_paren)) return parse_instance_pattern(begin, value);
  auto* node = make<ValuePattern>(PatternKind::value, begin);
  node->value = value;
  return node;
}

Pattern* Parser::parse_mapping_pattern(Position begin) {
  auto* node = make<MappingPattern>(PatternKind::mapping, begin);
  while (!is_at(right_brace) && node->rest == nullptr) {
    if (accept(double_star)) {
      if (is_at_word("_")) fail_here();
      node->rest = parse_bound_name();
    } else {
      node->keys.push(arena_, parse_pattern_value());
      if (node->keys.back()->kind == ExpressionKind::name) fail_here();
      expect(colon);
      node->values.push(arena_, parse_pattern());
    }
    if (!accept(comma)) break;
  }
  expect(right_brace);
  return finish(node);
}

Pattern* Parser::parse_instance_pattern(Position begin, const Expression* type) {
  auto* node = make<InstancePattern>(PatternKind::instance, begin);
  node->type = type;
  while (!is_at(right_paren)) {
    const bool has_keyword = is_at(name) && next_is(assign);
    if (has_keyword) {
      node->keywords.push(arena_, parse_identifier());
      expect(assign);
    }
    node->items.push(arena_, parse_pattern());
    if (!has_keyword && !node->keywords.empty()) {
      fail(node->items.back()->span, "positional patterns follow keyword patterns");
    }
    if (!accept(comma)) break;
  }
  expect(right_paren);
  return finish(node);
}

// A literal or a dotted name.
Expression* Parser::parse_pattern_value() {
  const Position begin = position();
  if (is_at(none) || is_at(true_) || is_at(false_) || is_at(string) || is_at(fstring_start)) {
    Expression* literal = parse_atom();
    if (literal->kind == ExpressionKind::formatted_string) {
      fail(literal->span, "patterns may only match literals and attribute lookups");
    }
    return literal;
  }
  if (!is_at(name)) return parse_pattern_number();
  Expression* value = parse_name();
  while (accept(dot)) value = parse_attribute(begin, value);
  return value;
}

Expression* Parser::parse_pattern_number() {
  const Position begin = position();
  const bool is_negative = accept(minus);
  const bool is_real = !is_at(imaginary);
  Expression* number = parse_number();
  if (is_negative) {
    auto* negated = make<Unary>(ExpressionKind::unary, begin);
    negated->operation = UnaryOperator::negative;
    negated->operand = number;
    number = negated;
  }
  if (!is_at(plus) && !is_at(minus)) return number;
  if (!is_real) fail(number->span, "real number required in complex literal");
  const BinaryOperator operation = binary_operator_of((token_++)->kind);
  if (!is_at(imaginary)) fail_here("imaginary number required in complex literal");
  return make_binary(operation, begin, number, parse_number());
}

}  // namespace viper::syntax
