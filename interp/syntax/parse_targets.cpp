// Decides which expressions can be assigned to or deleted, and explains why the others cannot.
#include "interp/syntax/parser.h"

namespace viper::syntax {
namespace {

using enum ExpressionKind;

const char* describe_comprehension(ComprehensionKind result) {
  switch (result) {
    case ComprehensionKind::list: return "list comprehension";
    case ComprehensionKind::set: return "set comprehension";
    case ComprehensionKind::dict: return "dict comprehension";
    default: return "generator expression";
  }
}

}  // namespace

std::string describe(const Expression& expression) {
  switch (expression.kind) {
    case none: return "None";
    case true_: return "True";
    case false_: return "False";
    case ellipsis: return "ellipsis";
    case integer:
    case floating:
    case imaginary:
    case string:
    case bytes: return "literal";
    case formatted_string: return "f-string expression";
    case name: return "name";
    case tuple: return "tuple";
    case list: return "list";
    case set: return "set display";
    case dict: return "dict literal";
    case comprehension: return describe_comprehension(expression.as<Comprehension>().result);
    case starred: return "starred";
    case attribute: return "attribute";
    case subscript: return "subscript";
    case call: return "function call";
    case comparison: return "comparison";
    case conditional: return "conditional expression";
    case lambda: return "lambda";
    case walrus: return "named expression";
    case yield:
    case yield_from: return "yield expression";
    case await: return "await expression";
    default: return "expression";
  }
}

// Stops before `in`, which a whole expression would take for a comparison.
Expression* Parser::parse_loop_targets() {
  const Position begin = position();
  Expression* targets = parse_tuple_after(begin, parse_target(), &Parser::parse_target);
  check_target(*targets);
  return targets;
}

Expression* Parser::parse_target() { return is_at(TokenKind::star) ? parse_starred() : parse_binary(); }

Name* Parser::parse_bound_name() {
  Name* node = parse_name();
  check_bindable(node->identifier, node->span);
  return node;
}

bool Parser::is_single_target(const Expression& target) {
  return target.kind == name || target.kind == attribute || target.kind == subscript;
}

void Parser::check_bindable(std::string_view identifier, Span span) {
  if (identifier == "__debug__") fail(span, "cannot assign to __debug__");
}

// Only brackets make this recurse, and the lexer bounds those.
void Parser::check_target(const Expression& target, TargetUse use) {
  if (target.kind == name) check_bindable(target.as<Name>().identifier, target.span);
  if (is_single_target(target)) return;
  if (use == TargetUse::assign && target.kind == starred) {
    fail(target.span, "starred assignment target must be in a list or tuple");
  }
  if (target.kind != tuple && target.kind != list) {
    fail(target.span, (use == TargetUse::assign ? "cannot assign to " : "cannot delete ") + describe(target));
  }
  int stars = 0;
  for (const Expression* item : target.as<Sequence>().items) {
    const bool is_rest = use == TargetUse::assign && item->kind == starred;
    if (is_rest && ++stars > 1) fail(target.span, "multiple starred expressions in assignment");
    check_target(is_rest ? *item->as<Prefixed>().operand : *item, use);
  }
}

void Parser::check_augmented_target(const Expression& target) {
  if (!is_single_target(target)) {
    fail(target.span, quoted(describe(target)) + " is an illegal expression for augmented assignment");
  }
  check_target(target);
}

void Parser::check_annotated_target(const Expression& target) {
  if (target.kind == tuple || target.kind == list) {
    fail(target.span, "only single target (not " + describe(target) + ") can be annotated");
  }
  if (!is_single_target(target)) fail(target.span, "illegal target for annotation");
  check_target(target);
}

// Fails if `left = ...` would make sense as a comparison.
void Parser::reject_mistaken_equals(const Expression& left) {
  switch (left.kind) {
    case none:
    case true_:
    case false_:
    case tuple:
    case list:
    case starred: return;
    case comprehension:
      if (left.as<Comprehension>().result == ComprehensionKind::generator) return;
      break;
    case and_:
    case or_:
    case not_:
    case comparison:
    case conditional:
    case lambda:
    case walrus:
      if (!left.is_parenthesized) return;
      break;
    default: break;
  }
  fail(left.span, "cannot assign to " + describe(left) + " here. Maybe you meant '==' instead of '='?");
}

}  // namespace viper::syntax
