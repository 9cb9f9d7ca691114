// Parses `def`, `class` and `type`, with their decorators and parameters.
#include "interp/syntax/parser.h"

namespace viper::syntax {

using enum TokenKind;

Statement* Parser::parse_definition() {
  Expressions decorators;
  while (accept(at)) {
    decorators.push(arena_, parse_named_expression());
    expect(newline);
  }
  Definition* node = is_at(class_) ? parse_class() : parse_function();
  node->decorators = decorators;
  return node;
}

Definition* Parser::parse_function() {
  const Position begin = position();
  const bool is_async = accept(async);
  const Token& keyword = *token_;
  expect(def);
  auto* node = make<FunctionDefinition>(StatementKind::function, begin);
  node->is_async = is_async;
  node->name = parse_bound_name();
  node->type_parameters = parse_type_parameters();
  if (!accept(left_paren)) fail_here("expected '('");
  node->parameters = parse_parameters(right_paren);
  if (accept(arrow)) node->return_annotation = parse_expression();
  node->body = parse_block(keyword);
  return finish(node);
}

Definition* Parser::parse_class() {
  const Token& keyword = *token_++;
  auto* node = make<ClassDefinition>(StatementKind::class_, keyword.span.begin);
  node->name = parse_bound_name();
  node->type_parameters = parse_type_parameters();
  if (accept(left_paren)) node->arguments = parse_arguments();
  node->body = parse_block(keyword);
  return finish(node);
}

Statement* Parser::parse_type_alias() {
  auto* node = make<TypeAlias>(StatementKind::type_alias, (token_++)->span.begin);
  node->name = parse_bound_name();
  node->type_parameters = parse_type_parameters();
  expect(assign);
  node->value = parse_expression();
  return finish(node);
}

List<TypeParameter> Parser::parse_type_parameters() {
  List<TypeParameter> parameters;
  if (!accept(left_bracket)) return parameters;
  do {
    TypeParameter parameter{.kind = TypeParameterKind::type_variable, .name = nullptr, .bound = nullptr};
    if (accept(star)) {
      parameter.kind = TypeParameterKind::tuple;
    } else if (accept(double_star)) {
      parameter.kind = TypeParameterKind::parameters;
    }
    parameter.name = parse_bound_name();
    if (parameter.kind == TypeParameterKind::type_variable && accept(colon)) parameter.bound = parse_expression();
    parameters.push(arena_, parameter);
  } while (accept(comma) && !is_at(right_bracket));
  expect(right_bracket);
  return parameters;
}

// Reads up to and including `closer`, which is a colon for a lambda.
Parameters Parser::parse_parameters(TokenKind closer) {
  const bool may_be_annotated = closer == right_paren;
  Parameters parameters;
  ParameterKind section = ParameterKind::positional;
  while (!is_at(closer)) {
    if (section == ParameterKind::double_star) fail_here("arguments cannot follow var-keyword argument");
    if (is_at(slash)) {
      parameters = as_positional_only(parameters, section);
      ++token_;
    } else if (is_at(star)) {
      if (section == ParameterKind::keyword_only) fail_here("* argument may appear only once");
      section = ParameterKind::keyword_only;
      parse_star_parameter(parameters, may_be_annotated);
    } else {
      if (accept(double_star)) section = ParameterKind::double_star;
      const bool follows_default = !parameters.empty() && parameters.back().default_value != nullptr;
      parameters.push(arena_, parse_parameter(section, may_be_annotated));
      if (section == ParameterKind::positional && follows_default && parameters.back().default_value == nullptr) {
        fail(parameters.back().span, "non-default argument follows default argument");
      }
    }
    if (!accept(comma)) break;
  }
  expect(closer);
  return parameters;
}

void Parser::parse_star_parameter(Parameters& parameters, bool may_be_annotated) {
  const Span span = (token_++)->span;
  if (is_at(name)) {
    parameters.push(arena_, parse_parameter(ParameterKind::star, may_be_annotated));
  } else if (!is_at(comma) || !next_is(name)) {
    fail(span, "named arguments must follow bare *");
  }
}

Parameter Parser::parse_parameter(ParameterKind kind, bool may_be_annotated) {
  if (is_at(left_paren)) {
    fail_here(may_be_annotated ? "Function parameters cannot be parenthesized"
                               : "Lambda expression parameters cannot be parenthesized");
  }
  Parameter parameter;
  parameter.span = token_->span;
  parameter.kind = kind;
  parameter.name = parse_identifier();
  check_bindable(parameter.name, parameter.span);
  if (may_be_annotated && accept(colon)) {
    parameter.annotation = kind == ParameterKind::star ? parse_starred_or_expression() : parse_expression();
  }
  if (!is_at(assign)) return parameter;
  if (kind == ParameterKind::star) fail_here("var-positional argument cannot have default value");
  if (kind == ParameterKind::double_star) fail_here("var-keyword argument cannot have default value");
  if (next_is(comma) || next_is(right_paren)) fail_here("expected default value expression");
  ++token_;
  parameter.default_value = parse_expression();
  return parameter;
}

// The parameters that stand before a `/`.
Parameters Parser::as_positional_only(const Parameters& parameters, ParameterKind section) {
  if (section != ParameterKind::positional) fail_here("/ must be ahead of *");
  if (parameters.empty()) fail_here("at least one argument must precede /");
  if (parameters.front().kind == ParameterKind::positional_only) fail_here("/ may appear only once");
  Parameters result;
  for (Parameter parameter : parameters) {
    parameter.kind = ParameterKind::positional_only;
    result.push(arena_, parameter);
  }
  return result;
}

}  // namespace viper::syntax
