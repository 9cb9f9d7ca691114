// Parses atoms and what binds tightest to them: attributes, calls and subscripts.
#include <unordered_set>

#include "interp/syntax/literals.h"
#include "interp/syntax/parser.h"

namespace viper::syntax {
namespace {

using enum TokenKind;

std::uint8_t base_of(std::string_view number) {
  switch (number.size() > 2 ? number[1] : '0') {
    case 'x':
    case 'X': return 16;
    case 'o':
    case 'O': return 8;
    case 'b':
    case 'B': return 2;
    default: return 10;
  }
}

void reject_repeated_keywords(const List<KeywordArgument>& keywords) {
  std::unordered_set<std::string_view> seen;
  for (const auto& [keyword, value, span] : keywords) {
    if (!keyword.empty() && !seen.insert(keyword).second) {
      fail(value->span, "keyword argument repeated: " + std::string(keyword));
    }
  }
}

bool unpacks_keywords(const Arguments& arguments) {
  bool found = false;
  for (const KeywordArgument& keyword : arguments.keywords) found |= keyword.name.empty();
  return found;
}

}  // namespace

Expression* Parser::parse_primary() {
  const Position begin = position();
  Expression* primary = parse_atom();
  while (true) {
    if (accept(dot)) {
      primary = parse_attribute(begin, primary);
    } else if (accept(left_paren)) {
      auto* call = make<Call>(ExpressionKind::call, begin);
      call->callee = primary;
      call->arguments = parse_arguments();
      primary = finish(call);
    } else if (accept(left_bracket)) {
      auto* subscript = make<Subscript>(ExpressionKind::subscript, begin);
      subscript->object = primary;
      subscript->index = parse_index();
      primary = finish(subscript);
    } else {
      return primary;
    }
  }
}

Expression* Parser::parse_attribute(Position begin, const Expression* object) {
  auto* attribute = make<Attribute>(ExpressionKind::attribute, begin);
  attribute->object = object;
  attribute->name = parse_identifier();
  return finish(attribute);
}

Expression* Parser::parse_atom() {
  const auto single_token = [this](ExpressionKind kind) { return make<Expression>(kind, (token_++)->span.begin); };
  switch (token_->kind) {
    case name: return parse_name();
    case integer:
    case floating:
    case imaginary: return parse_number();
    case string:
    case fstring_start: return parse_strings();
    case none: return single_token(ExpressionKind::none);
    case true_: return single_token(ExpressionKind::true_);
    case false_: return single_token(ExpressionKind::false_);
    case ellipsis: return single_token(ExpressionKind::ellipsis);
    case left_paren: return parse_parenthesized();
    case left_bracket: return parse_list();
    case left_brace: return parse_braces();
    default: fail_here();
  }
}

Expression* Parser::parse_number() {
  constexpr std::size_t max_decimal_digits = 4300;
  const Token& token = *token_;
  if (accept(floating) || accept(imaginary)) {
    const bool is_real = token.kind == floating;
    auto* node = make<FloatLiteral>(is_real ? ExpressionKind::floating : ExpressionKind::imaginary, token.span.begin);
    node->value = float_value(token.text.substr(0, token.text.size() - (is_real ? 0 : 1)));
    return node;
  }
  expect(integer);
  auto* node = make<IntegerLiteral>(ExpressionKind::integer, token.span.begin);
  node->base = base_of(token.text);
  node->digits = token.text.substr(node->base == 10 ? 0 : 2);
  if (node->digits.find('_') != std::string_view::npos) node->digits = arena_.copy(without_underscores(node->digits));
  if (node->base == 10 && node->digits.size() > max_decimal_digits) {
    fail(token.span, "Exceeds the limit (4300 digits) for integer string conversion: value has " +
                         std::to_string(node->digits.size()) + " digits; write it in hexadecimal");
  }
  return node;
}

Expression* Parser::parse_parenthesized() {
  const Position begin = position();
  expect(left_paren);
  if (accept(right_paren)) return make<Sequence>(ExpressionKind::tuple, begin);
  if (is_at(double_star)) fail_here("cannot use double starred expression here");
  const bool is_yield = is_at(yield);
  Expression* inner = is_yield ? parse_yield_or_expressions() : parse_starred_or_named();
  if (!is_yield && is_at(comma)) {
    inner = parse_sequence(ExpressionKind::tuple, begin, inner, right_paren);
  } else if (!is_yield && is_at_comprehension()) {
    inner = parse_comprehension(ComprehensionKind::generator, begin, inner);
    expect(right_paren);
    finish(inner);
  } else {
    close_bracket(right_paren, inner);
    if (inner->kind == ExpressionKind::starred) fail(inner->span, "cannot use starred expression here");
  }
  inner->is_parenthesized = true;
  return inner;
}

Expression* Parser::parse_list() {
  const Position begin = position();
  expect(left_bracket);
  if (accept(right_bracket)) return make<Sequence>(ExpressionKind::list, begin);
  const Expression* first = parse_starred_or_named();
  if (!is_at_comprehension()) return parse_sequence(ExpressionKind::list, begin, first, right_bracket);
  Comprehension* node = parse_comprehension(ComprehensionKind::list, begin, first);
  expect(right_bracket);
  return finish(node);
}

Expression* Parser::parse_braces() {
  const Position begin = position();
  expect(left_brace);
  if (accept(right_brace)) return make<DictDisplay>(ExpressionKind::dict, begin);
  if (is_at(double_star)) return parse_dict(begin, nullptr);
  const Expression* first = parse_starred_or_named();
  const bool may_be_key =
      first->is_parenthesized || (first->kind != ExpressionKind::starred && first->kind != ExpressionKind::walrus);
  if (is_at(colon) && may_be_key) return parse_dict(begin, first);
  if (!is_at_comprehension()) return parse_sequence(ExpressionKind::set, begin, first, right_brace);
  Comprehension* node = parse_comprehension(ComprehensionKind::set, begin, first);
  expect(right_brace);
  return finish(node);
}

Expression* Parser::parse_sequence(ExpressionKind kind, Position begin, const Expression* first, TokenKind closer) {
  auto* node = make<Sequence>(kind, begin);
  node->items.push(arena_, first);
  while (accept(comma) && is_at_expression()) node->items.push(arena_, parse_starred_or_named());
  if (is_at_comprehension() && kind != ExpressionKind::tuple) {
    fail(span_from(first->span.begin), "did you forget parentheses around the comprehension target?");
  }
  close_bracket(closer, node->items.back());
  return finish(node);
}

Expression* Parser::parse_dict(Position begin, const Expression* first_key) {
  const DictEntry first = parse_dict_entry(first_key);
  if (is_at_comprehension()) {
    if (first.key == nullptr) fail(first.value->span, "dict unpacking cannot be used in dict comprehension");
    Comprehension* node = parse_comprehension(ComprehensionKind::dict, begin, first.value);
    node->key = first.key;
    expect(right_brace);
    return finish(node);
  }
  auto* node = make<DictDisplay>(ExpressionKind::dict, begin);
  node->entries.push(arena_, first);
  while (accept(comma) && !is_at(right_brace)) {
    node->entries.push(arena_, parse_dict_entry(is_at(double_star) ? nullptr : parse_expression()));
  }
  close_bracket(right_brace, node->entries.back().value);
  return finish(node);
}

// Parses what follows `key`, or `**mapping` if there is no key.
DictEntry Parser::parse_dict_entry(const Expression* key) {
  if (key == nullptr) {
    expect(double_star);
    return {nullptr, parse_binary()};
  }
  if (!accept(colon)) fail(key->span, "':' expected after dictionary key");
  if (is_at(comma) || is_at(right_brace)) fail(token_[-1].span, "expression expected after dictionary key and ':'");
  if (is_at(star)) fail_here("cannot use a starred expression in a dictionary value");
  return {key, parse_expression()};
}

bool Parser::is_at_comprehension() const { return is_at(for_) || (is_at(async) && next_is(for_)); }

Comprehension* Parser::parse_comprehension(ComprehensionKind result, Position begin, const Expression* element) {
  if (element->kind == ExpressionKind::starred)
    fail(element->span, "iterable unpacking cannot be used in comprehension");
  const NestingLimit::Level level(nesting_, token_->span);
  auto* node = make<Comprehension>(ExpressionKind::comprehension, begin);
  node->result = result;
  node->element = element;
  while (is_at_comprehension()) {
    ForClause clause;
    clause.is_async = accept(async);
    expect(for_);
    clause.target = parse_loop_targets();
    expect(in);
    clause.iterable = parse_disjunction();
    while (accept(if_)) clause.conditions.push(arena_, parse_disjunction());
    node->clauses.push(arena_, clause);
  }
  return finish(node);
}

Arguments Parser::parse_arguments() {
  Arguments arguments;
  const Expression* last = nullptr;
  while (!is_at(right_paren)) {
    if (is_at(double_star) || (is_at(name) && next_is(assign))) {
      parse_keyword_argument(arguments);
      last = arguments.keywords.back().value;
    } else {
      parse_positional_argument(arguments);
      last = arguments.positional.back();
    }
    if (!accept(comma)) break;
  }
  close_bracket(right_paren, last);
  if (arguments.keywords.size() > 1) reject_repeated_keywords(arguments.keywords);
  return arguments;
}

void Parser::parse_keyword_argument(Arguments& arguments) {
  const Position begin = position();
  std::string_view keyword;
  if (!accept(double_star)) {
    keyword = parse_identifier();
    check_bindable(keyword, span_from(begin));
    expect(assign);
  }
  arguments.keywords.push(arena_, {keyword, parse_expression(), span_from(begin)});
  if (is_at_comprehension()) fail(span_from(begin), "invalid syntax. Maybe you meant '==' or ':=' instead of '='?");
}

void Parser::parse_positional_argument(Arguments& arguments) {
  const Token& before = token_[-1];
  const Position begin = position();
  const bool is_starred = accept(star);
  const Expression* argument =
      is_starred ? make_prefixed(ExpressionKind::starred, begin, parse_expression()) : parse_walrus_or_expression();
  if (is_at(assign)) {
    const bool is_constant = argument->kind <= ExpressionKind::false_;
    fail(argument->span, is_constant ? "cannot assign to " + describe(*argument)
                                     : "expression cannot contain assignment, perhaps you meant \"==\"?");
  }
  if (is_at_comprehension()) {
    Expression* generator = parse_comprehension(ComprehensionKind::generator, begin, argument);
    argument = generator;
    if (is_at(comma) || !arguments.positional.empty() || !arguments.keywords.empty()) {
      fail(argument->span, "Generator expression must be parenthesized");
    }
    if (is_at(right_paren))
      generator->span = {before.span.begin, token_->span.end};  // It shares the call's parentheses.
  }
  if (unpacks_keywords(arguments)) {
    fail(argument->span, std::string(is_starred ? "iterable argument unpacking" : "positional argument") +
                             " follows keyword argument unpacking");
  }
  if (!is_starred && !arguments.keywords.empty()) fail(argument->span, "positional argument follows keyword argument");
  arguments.positional.push(arena_, argument);
}

Expression* Parser::parse_index() {
  const Position begin = position();
  Expression* index = parse_slice();
  const Expression* last = index;
  if (is_at(comma) || index->kind == ExpressionKind::starred) {
    auto* tuple = make<Sequence>(ExpressionKind::tuple, begin);
    tuple->items.push(arena_, index);
    while (accept(comma) && !is_at(right_bracket)) tuple->items.push(arena_, parse_slice());
    last = tuple->items.back();
    index = finish(tuple);
  }
  close_bracket(right_bracket, last);
  return index;
}

Expression* Parser::parse_slice() {
  const Position begin = position();
  if (accept(star)) return make_prefixed(ExpressionKind::starred, begin, parse_expression());
  Expression* start = is_at(colon) ? nullptr : parse_named_expression();
  if (start != nullptr && !is_at(colon)) return start;
  if (start != nullptr && start->kind == ExpressionKind::walrus && !start->is_parenthesized) fail_here();
  expect(colon);
  auto* node = make<Slice>(ExpressionKind::slice, begin);
  node->start = start;
  if (is_at_expression()) node->stop = parse_expression();
  if (accept(colon) && is_at_expression()) node->step = parse_expression();
  return finish(node);
}

// `last` is the last item in the brackets, or null.
void Parser::close_bracket(TokenKind closer, const Expression* last) {
  if (accept(closer)) return;
  if (last == nullptr || !is_at_expression()) fail_here();
  reject_print_statement(*last);
  if (last->kind == ExpressionKind::name && is_at(string)) fail_here();  // More likely a mistyped string prefix.
  parse_expression();
  fail(span_from(last->span.begin), "invalid syntax. Perhaps you forgot a comma?");
}

}  // namespace viper::syntax
