// Parses the statements that fit on one logical line.
#include "interp/syntax/parser.h"

namespace viper::syntax {

using enum TokenKind;

void Parser::parse_statement(Block& block) {
  const NestingLimit::Level level(nesting_, token_->span);
  if (const Statement* compound = parse_compound_statement()) {
    block.push(arena_, compound);
  } else {
    parse_simple_statements(block);
  }
}

void Parser::parse_simple_statements(Block& block) {
  block.push(arena_, parse_simple_statement());
  while (accept(semicolon) && !is_at(newline)) block.push(arena_, parse_simple_statement());
  expect(newline);
}

Statement* Parser::parse_simple_statement() {
  const Position begin = position();
  if (is_at_word("type") && next_is(name)) return parse_type_alias();
  if (is_at(name)) return parse_expression_statement();
  if (accept(return_)) {
    return make_value_statement(StatementKind::return_, begin, is_at_expression() ? parse_expressions() : nullptr);
  }
  if (accept(pass)) return make<Statement>(StatementKind::pass, begin);
  if (accept(break_)) return make<Statement>(StatementKind::break_, begin);
  if (accept(continue_)) return make<Statement>(StatementKind::continue_, begin);
  if (accept(raise)) return parse_raise(begin);
  if (accept(assert_)) return parse_assert(begin);
  if (accept(global)) return parse_declaration(StatementKind::global, begin);
  if (accept(nonlocal)) return parse_declaration(StatementKind::nonlocal, begin);
  if (accept(import)) return parse_import(begin);
  if (accept(from)) return parse_import_from(begin);
  if (accept(del)) {
    const Expression* targets = parse_expressions();
    check_target(*targets, TargetUse::remove);
    return make_value_statement(StatementKind::delete_, begin, targets);
  }
  return parse_expression_statement();
}

Statement* Parser::make_value_statement(StatementKind kind, Position begin, const Expression* value) {
  auto* node = make<ValueStatement>(kind, begin);
  node->value = value;
  return node;
}

Statement* Parser::parse_expression_statement() {
  const Position begin = position();
  const Expression* first = parse_yield_or_expressions();
  if (is_at(assign)) return parse_assignment(begin, first);
  if (is_at(augmented_assign)) {
    check_augmented_target(*first);
    auto* node = make<AugmentedAssignment>(StatementKind::augmented_assignment, begin);
    node->operation = binary_operator_of((token_++)->augmented_operator);
    node->target = first;
    node->value = parse_yield_or_expressions();
    return finish(node);
  }
  if (accept(colon)) {
    auto* node = make<AnnotatedAssignment>(StatementKind::annotated_assignment, begin);
    node->target = first;
    node->annotation = parse_expression();
    check_annotated_target(*first);
    if (accept(assign)) node->value = parse_yield_or_expressions();
    return finish(node);
  }
  reject_print_statement(*first);
  return make_value_statement(StatementKind::expression, begin, first);
}

Statement* Parser::parse_assignment(Position begin, const Expression* first) {
  auto* node = make<Assignment>(StatementKind::assignment, begin);
  node->value = first;
  while (accept(assign)) {
    if (node->value->kind == ExpressionKind::yield && !node->value->is_parenthesized) {
      fail(node->value->span, "assignment to yield expression not possible");
    }
    node->targets.push(arena_, node->value);
    node->value = parse_yield_or_expressions();
  }
  if (node->targets.size() == 1 && !is_single_target(*first)) reject_mistaken_equals(*first);
  for (const Expression* target : node->targets) check_target(*target);
  return finish(node);
}

Statement* Parser::parse_raise(Position begin) {
  auto* node = make<Raise>(StatementKind::raise, begin);
  if (is_at_expression()) {
    node->exception = parse_expression();
    if (accept(from)) node->cause = parse_expression();
  }
  return finish(node);
}

Statement* Parser::parse_assert(Position begin) {
  auto* node = make<Assert>(StatementKind::assert_, begin);
  node->condition = parse_expression();
  if (accept(comma)) node->message = parse_expression();
  return finish(node);
}

Statement* Parser::parse_declaration(StatementKind kind, Position begin) {
  auto* node = make<Declaration>(kind, begin);
  node->names.push(arena_, parse_identifier());
  while (accept(comma)) node->names.push(arena_, parse_identifier());
  return finish(node);
}

Statement* Parser::parse_import(Position begin) {
  auto* node = make<Import>(StatementKind::import, begin);
  node->names.push(arena_, parse_imported_name(true));
  while (accept(comma)) node->names.push(arena_, parse_imported_name(true));
  return finish(node);
}

Statement* Parser::parse_import_from(Position begin) {
  auto* node = make<ImportFrom>(StatementKind::import_from, begin);
  while (is_at(dot) || is_at(ellipsis)) node->level += static_cast<std::uint32_t>((token_++)->text.size());
  if (node->level == 0 || !is_at(import)) node->module = parse_dotted_name();
  expect(import);
  if (accept(star)) return finish(node);
  const bool is_parenthesized = accept(left_paren);
  node->names.push(arena_, parse_imported_name(false));
  while (accept(comma) && !(is_parenthesized && is_at(right_paren))) {
    if (is_at(newline)) fail_here("trailing comma not allowed without surrounding parentheses");
    node->names.push(arena_, parse_imported_name(false));
  }
  if (is_parenthesized) expect(right_paren);
  return finish(node);
}

ImportedName Parser::parse_imported_name(bool may_be_dotted) {
  const Position begin = position();
  const std::string_view imported = may_be_dotted ? parse_dotted_name() : parse_identifier();
  if (accept(as)) return {.begin = begin, .name = imported, .target = parse_bound_name(), .is_renamed = true};
  auto* target = make<Name>(ExpressionKind::name, begin);
  target->identifier = imported.substr(0, imported.find('.'));
  check_bindable(target->identifier, target->span);
  return {.begin = begin, .name = imported, .target = target, .is_renamed = false};
}

std::string_view Parser::parse_dotted_name() {
  const std::string_view first = parse_identifier();
  if (!is_at(dot)) return first;
  std::string dotted(first);
  while (accept(dot)) dotted.append(".").append(parse_identifier());
  return arena_.copy(dotted);
}

}  // namespace viper::syntax
