// Parses the statements that own indented blocks.
#include "interp/syntax/parser.h"

namespace viper::syntax {
namespace {

using enum TokenKind;

std::string describe_header(const Token& keyword) {
  if (keyword.kind == def) return "function definition";
  if (keyword.kind == class_) return "class definition";
  return quoted(keyword.text) + " statement";
}

}  // namespace

// Returns null if the next statement is a simple one.
Statement* Parser::parse_compound_statement() {
  switch (token_->kind) {
    case if_: return parse_if();
    case while_: return parse_while();
    case for_: return parse_for();
    case try_: return parse_try();
    case with: return parse_with();
    case at:
    case def:
    case class_: return parse_definition();
    case async:
      if (next_is(for_)) return parse_for();
      return next_is(with) ? parse_with() : parse_definition();
    default: return is_at_match_statement() ? parse_match() : nullptr;
  }
}

// Reads the newline and indent after a header's colon.
void Parser::open_block(const Token& keyword) {
  expect(newline);
  if (accept(indent)) return;
  throw SourceError{.span = token_->span,
                    .message = "expected an indented block after " + describe_header(keyword) + " on line " +
                               std::to_string(keyword.span.begin.line),
                    .kind = ErrorKind::indentation,
                    .is_incomplete_input = is_at_end_of_input()};
}

Block Parser::parse_block(const Token& keyword) {
  if (!accept(colon)) {
    const bool only_colon_fits = keyword.kind == def || &keyword == token_ - 1;
    fail_here(only_colon_fits || is_at(newline) ? "expected ':'" : "invalid syntax");
  }
  Block block;
  if (!is_at(newline)) {
    parse_simple_statements(block);
    return block;
  }
  open_block(keyword);
  while (!accept(dedent)) parse_statement(block);
  return block;
}

Block Parser::parse_optional_block(TokenKind keyword) { return accept(keyword) ? parse_block(token_[-1]) : Block{}; }

Statement* Parser::parse_if() {
  auto* node = make<If>(StatementKind::if_, (token_++)->span.begin);
  do {
    const Token& keyword = token_[-1];
    node->branches.push(
        arena_, {.begin = keyword.span.begin, .condition = parse_named_expression(), .body = parse_block(keyword)});
  } while (accept(elif));
  node->otherwise = parse_optional_block(else_);
  return finish(node);
}

Statement* Parser::parse_while() {
  const Token& keyword = *token_++;
  auto* node = make<While>(StatementKind::while_, keyword.span.begin);
  node->condition = parse_named_expression();
  node->body = parse_block(keyword);
  node->otherwise = parse_optional_block(else_);
  return finish(node);
}

Statement* Parser::parse_for() {
  const Position begin = position();
  const bool is_async = accept(async);
  const Token& keyword = *token_++;
  auto* node = make<For>(StatementKind::for_, begin);
  node->is_async = is_async;
  node->target = parse_loop_targets();
  expect(in);
  node->iterable = parse_expressions();
  node->body = parse_block(keyword);
  node->otherwise = parse_optional_block(else_);
  return finish(node);
}

Statement* Parser::parse_try() {
  const Token& keyword = *token_++;
  auto* node = make<Try>(StatementKind::try_, keyword.span.begin);
  node->body = parse_block(keyword);
  if (!is_at(except) && !is_at(finally)) fail_here("expected 'except' or 'finally' block");
  while (is_at(except)) {
    if (!node->handlers.empty() && node->handlers.back().type == nullptr) {
      fail(node->handlers.back().span, "default 'except:' must be last");
    }
    node->handlers.push(arena_, parse_except_clause(*node));
  }
  node->otherwise = parse_optional_block(else_);
  node->finally = parse_optional_block(finally);
  return finish(node);
}

ExceptClause Parser::parse_except_clause(Try& statement) {
  const Token& keyword = *token_++;
  const bool has_star = accept(star);
  if (!statement.handlers.empty() && has_star != statement.has_star_handlers) {
    fail(span_from(keyword.span.begin), "cannot have both 'except' and 'except*' on the same 'try'");
  }
  statement.has_star_handlers = has_star;
  ExceptClause clause;
  if (is_at_expression()) {
    clause.type = parse_expression();
    if (accept(comma)) {
      parse_expressions();
      fail(span_from(clause.type->span.begin), "multiple exception types must be parenthesized");
    }
    if (accept(as)) clause.target = parse_bound_name();
  } else if (has_star) {
    fail_here("expected one or more exception types");
  }
  clause.span = span_from(keyword.span.begin);
  clause.body = parse_block(keyword);
  return clause;
}

Statement* Parser::parse_with() {
  const Position begin = position();
  const bool is_async = accept(async);
  const Token& keyword = *token_++;
  auto* node = make<With>(StatementKind::with, begin);
  node->is_async = is_async;
  const bool is_parenthesized = is_at_parenthesized_with_items() && accept(left_paren);
  do {
    WithItem item{.manager = parse_expression(), .target = nullptr};
    if (accept(as)) {
      item.target = parse_target();
      check_target(*item.target);
    }
    node->items.push(arena_, item);
  } while (accept(comma) && !(is_parenthesized && is_at(right_paren)));
  if (is_parenthesized) expect(right_paren);
  node->body = parse_block(keyword);
  return finish(node);
}

// Tells `with (a as b, c):` from a first item that merely starts with a parenthesis.
bool Parser::is_at_parenthesized_with_items() const {
  if (!is_at(left_paren) || next_is(right_paren)) return false;
  int depth = 0;
  for (const Token* token = token_; token->kind != error; ++token) {
    switch (token->kind) {
      case left_paren:
      case left_bracket:
      case left_brace: ++depth; break;
      case right_paren:
      case right_bracket:
      case right_brace:
        if (--depth == 0) return token[1].kind == colon || token[1].kind == newline;
        break;
      case for_:
      case yield:
      case walrus:
        if (depth == 1) return false;
        break;
      default: break;
    }
  }
  return false;
}

}  // namespace viper::syntax
