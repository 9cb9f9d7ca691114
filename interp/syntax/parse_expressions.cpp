// Parses operators, from the comma down to `**`.
#include "interp/syntax/parser.h"

namespace viper::syntax {
namespace {

using enum TokenKind;

// 0 for a token that is not a left-associative binary operator.
int precedence_of(TokenKind kind) {
  switch (kind) {
    case bar: return 1;
    case caret: return 2;
    case ampersand: return 3;
    case shift_left:
    case shift_right: return 4;
    case plus:
    case minus: return 5;
    case star:
    case at:
    case slash:
    case double_slash:
    case percent: return 6;
    default: return 0;
  }
}

// Steps over a comparison operator, if `token` is at one.
std::optional<ComparisonOperator> read_comparison_operator(const Token*& token) {
  const TokenKind kind = token->kind;
  if ((kind == is && token[1].kind == not_) || (kind == not_ && token[1].kind == in)) {
    token += 2;
    return kind == is ? ComparisonOperator::is_not : ComparisonOperator::not_in;
  }
  if (kind == is || kind == in) {
    ++token;
    return kind == is ? ComparisonOperator::is : ComparisonOperator::in;
  }
  if (kind < less || kind > greater_equal) return std::nullopt;
  ++token;
  return static_cast<ComparisonOperator>(static_cast<int>(kind) - static_cast<int>(less));
}

}  // namespace

bool Parser::is_at_expression() const {
  switch (token_->kind) {
      // clang-format off
    case name: case integer: case floating: case imaginary: case string: case fstring_start:
    case none: case true_: case false_: case ellipsis: case left_paren: case left_bracket: case left_brace:
    case plus: case minus: case tilde: case star: case not_: case lambda: case await: return true;
    // clang-format on
    default: return false;
  }
}

Expression* Parser::parse_yield_or_expressions() {
  const Position begin = position();
  if (!accept(yield)) return parse_expressions();
  if (accept(from)) return make_prefixed(ExpressionKind::yield_from, begin, parse_expression());
  return make_prefixed(ExpressionKind::yield, begin, is_at_expression() ? parse_expressions() : nullptr);
}

Expression* Parser::parse_expressions() {
  const Position begin = position();
  return parse_tuple_after(begin, parse_starred_or_expression(), &Parser::parse_starred_or_expression);
}

// Returns `first` itself if no comma follows it.
Expression* Parser::parse_tuple_after(Position begin, Expression* first, Expression* (Parser::*parse_item)()) {
  if (!is_at(comma)) return first;
  auto* tuple = make<Sequence>(ExpressionKind::tuple, begin);
  tuple->items.push(arena_, first);
  while (accept(comma) && is_at_expression()) tuple->items.push(arena_, (this->*parse_item)());
  return finish(tuple);
}

Expression* Parser::parse_starred_or_expression() { return is_at(star) ? parse_starred() : parse_expression(); }

Expression* Parser::parse_starred_or_named() { return is_at(star) ? parse_starred() : parse_named_expression(); }

Expression* Parser::parse_starred() {
  const Position begin = position();
  expect(star);
  return make_prefixed(ExpressionKind::starred, begin, parse_binary());
}

Expression* Parser::parse_named_expression() {
  Expression* expression = parse_walrus_or_expression();
  if (is_at(assign)) {
    if (expression->kind == ExpressionKind::name) {
      ++token_;
      parse_binary();
      fail(span_from(expression->span.begin), "invalid syntax. Maybe you meant '==' or ':=' instead of '='?");
    }
    reject_mistaken_equals(*expression);
  }
  return expression;
}

Expression* Parser::parse_walrus_or_expression() {
  if (is_at(name) && next_is(walrus)) {
    const Name* target = parse_bound_name();
    auto* node = make<Walrus>(ExpressionKind::walrus, target->span.begin);
    expect(walrus);
    node->target = target;
    node->value = parse_expression();
    return finish(node);
  }
  Expression* expression = parse_expression();
  if (is_at(walrus)) fail(expression->span, "cannot use assignment expressions with " + describe(*expression));
  return expression;
}

Expression* Parser::parse_expression() {
  const NestingLimit::Level level(nesting_, token_->span);
  if (is_at(lambda)) return parse_lambda();
  const Position begin = position();
  Expression* first = parse_disjunction();
  if (!accept(if_)) return first;
  auto* node = make<Conditional>(ExpressionKind::conditional, begin);
  node->if_true = first;
  node->condition = parse_disjunction();
  if (!is_at(else_) && !is_at(colon)) fail(span_from(begin), "expected 'else' after 'if' expression");
  expect(else_);
  node->if_false = parse_expression();
  return finish(node);
}

Expression* Parser::parse_lambda() {
  const Position begin = position();
  expect(lambda);
  auto* node = make<Lambda>(ExpressionKind::lambda, begin);
  node->parameters = parse_parameters(colon);
  node->body = parse_expression();
  return finish(node);
}

Expression* Parser::parse_disjunction() {
  const Position begin = position();
  Expression* first = parse_conjunction();
  if (!is_at(or_)) return first;
  auto* node = make<Sequence>(ExpressionKind::or_, begin);
  node->items.push(arena_, first);
  while (accept(or_)) node->items.push(arena_, parse_conjunction());
  return finish(node);
}

Expression* Parser::parse_conjunction() {
  const Position begin = position();
  Expression* first = parse_inversion();
  if (!is_at(and_)) return first;
  auto* node = make<Sequence>(ExpressionKind::and_, begin);
  node->items.push(arena_, first);
  while (accept(and_)) node->items.push(arena_, parse_inversion());
  return finish(node);
}

Expression* Parser::parse_inversion() {
  const Position begin = position();
  if (!accept(not_)) return parse_comparison();
  const NestingLimit::Level level(nesting_, token_->span);
  return make_prefixed(ExpressionKind::not_, begin, parse_inversion());
}

Expression* Parser::parse_comparison() {
  const Position begin = position();
  Expression* left = parse_binary();
  std::optional<ComparisonOperator> operation = read_comparison_operator(token_);
  if (!operation) return left;
  auto* node = make<Comparison>(ExpressionKind::comparison, begin);
  node->left = left;
  for (; operation; operation = read_comparison_operator(token_))
    node->links.push(arena_, {*operation, parse_binary()});
  return finish(node);
}

Expression* Parser::parse_binary(int lowest_precedence) {
  const Position begin = position();
  Expression* left = parse_unary();
  while (precedence_of(token_->kind) >= lowest_precedence) {
    const TokenKind kind = (token_++)->kind;
    left = make_binary(binary_operator_of(kind), begin, left, parse_binary(precedence_of(kind) + 1));
  }
  return left;
}

Expression* Parser::parse_unary() {
  const Position begin = position();
  UnaryOperator operation{};
  switch (token_->kind) {
    case minus: operation = UnaryOperator::negative; break;
    case plus: operation = UnaryOperator::positive; break;
    case tilde: operation = UnaryOperator::invert; break;
    default: return parse_power();
  }
  const NestingLimit::Level level(nesting_, (token_++)->span);
  auto* node = make<Unary>(ExpressionKind::unary, begin);
  node->operation = operation;
  node->operand = parse_unary();
  return finish(node);
}

Expression* Parser::parse_power() {
  const Position begin = position();
  Expression* base = accept(await) ? make_prefixed(ExpressionKind::await, begin, parse_primary()) : parse_primary();
  if (!accept(double_star)) return base;
  const NestingLimit::Level level(nesting_, token_->span);
  return make_binary(BinaryOperator::power, begin, base, parse_unary());
}

Expression* Parser::make_prefixed(ExpressionKind kind, Position begin, const Expression* operand) {
  auto* node = make<Prefixed>(kind, begin);
  node->operand = operand;
  return node;
}

Expression* Parser::make_binary(BinaryOperator operation, Position begin, const Expression* left,
                                const Expression* right) {
  auto* node = make<Binary>(ExpressionKind::binary, begin);
  node->operation = operation;
  node->left = left;
  node->right = right;
  return node;
}

// Explains Python 2's `print "text"`.
void Parser::reject_print_statement(const Expression& expression) const {
  if (expression.kind != ExpressionKind::name || !is_at_expression()) return;
  const std::string word(expression.as<Name>().identifier);
  if (word != "print" && word != "exec") return;
  fail({expression.span.begin, token_->span.end},
       "Missing parentheses in call to '" + word + "'. Did you mean " + word + "(...)?");
}

}  // namespace viper::syntax
