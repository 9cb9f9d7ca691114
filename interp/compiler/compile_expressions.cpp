// Compiles operators, both for their value and as conditions.
#include <utility>

#include "interp/compiler/function_compiler.h"

namespace viper::compiler {

using syntax::ComparisonOperator;
using syntax::Prefixed;
using syntax::Sequence;

namespace {

Operation offset_operation(Operation first, int offset) {
  return static_cast<Operation>(static_cast<int>(first) + offset);
}

bool is_negated(ComparisonOperator operation) {
  return operation == ComparisonOperator::is_not || operation == ComparisonOperator::not_in;
}

void emit_comparison(Assembler& code, ComparisonOperator operation, Register result, Operand left, Operand right) {
  if (operation < ComparisonOperator::is) {
    code.emit(Operation::compare, result, left, right).flags = static_cast<std::uint8_t>(operation);
  } else {
    const Operation test = operation < ComparisonOperator::in ? Operation::is : Operation::contains;
    code.emit(test, result, left, right).flags = is_negated(operation) ? 1 : 0;
  }
}

Operation jump_for(ComparisonOperator operation) {
  if (operation < ComparisonOperator::is) return offset_operation(Operation::jump_if_less, static_cast<int>(operation));
  return operation < ComparisonOperator::in ? Operation::jump_if_is : Operation::jump_if_contains;
}

}  // namespace

// Gives a constant, a variable's own register, or a new temporary.
Operand FunctionCompiler::compile(const Expression& expression) {
  if (std::optional<Constant> folded = fold(vm_, expression)) return constant(std::move(*folded));
  if (expression.kind == ExpressionKind::name) {
    const Symbol& symbol = symbol_of(expression.as<Name>());
    // A `:=` could change the variable between now and the use of the operand.
    if (const std::optional<Register> home = register_of(symbol); home && !symbol.variable->is_walrus_target) {
      const Visit visit(*this, expression);
      code_.emit_check_bound(*home, symbol.name);
      return *home;
    }
  }
  const Register result = allocate();
  compile_computed(expression, result);
  return result;
}

Register FunctionCompiler::push(const Expression& expression) {
  const Register result = allocate();
  compile_into(expression, result);
  return result;
}

void FunctionCompiler::push_or_none(const Expression* expression) {
  if (expression != nullptr) {
    push(*expression);
  } else {
    push_constant({});
  }
}

void FunctionCompiler::compile_into(const Expression& expression, Register result) {
  if (std::optional<Constant> folded = fold(vm_, expression)) {
    load_constant(result, std::move(*folded));
  } else {
    compile_computed(expression, result);
  }
}

void FunctionCompiler::compile_computed(const Expression& expression, Register result) {
  using enum ExpressionKind;
  const Visit visit(*this, expression);
  const auto operand = [&] { return compile(*expression.as<Prefixed>().operand); };
  switch (expression.kind) {
    case name: load(symbol_of(expression.as<Name>()), result); break;
    case formatted_string: compile_formatted_string(expression.as<Sequence>().items, result); break;
    case formatted_value: compile_formatted_value(expression.as<syntax::FormattedValue>(), result); break;
    case tuple: compile_tuple(expression.as<Sequence>().items, result); break;
    case list:
    case set: compile_collection(expression.as<Sequence>().items, expression.kind == set, result); break;
    case dict: compile_dict(expression.as<syntax::DictDisplay>(), result); break;
    case comprehension: compile_comprehension(expression.as<syntax::Comprehension>(), result); break;
    case attribute: {
      const auto& access = expression.as<syntax::Attribute>();
      start_run(result);
      emit_get_attribute(access, result, compile_to_register(*access.object));
      break;
    }
    case subscript: compile_subscript(expression.as<syntax::Subscript>(), result); break;
    case slice: {
      const auto& parts = expression.as<syntax::Slice>();
      const Register first = start_run(result);
      for (const Expression* part : {parts.start, parts.stop, parts.step}) push_or_none(part);
      emit_run(Operation::build_slice, result, first);
      break;
    }
    case call: compile_call(expression.as<syntax::Call>(), result); break;
    case unary: {
      const auto& sign = expression.as<syntax::Unary>();
      code_.emit(Operation::unary, result, compile(*sign.operand)).flags = static_cast<std::uint8_t>(sign.operation);
      break;
    }
    case binary: compile_binary(expression.as<syntax::Binary>(), result); break;
    case and_:
    case or_: compile_and_or(expression.as<Sequence>(), result); break;
    case not_: code_.emit(Operation::logical_not, result, operand()); break;
    case comparison: compile_comparison(expression.as<syntax::Comparison>(), result); break;
    case conditional: compile_conditional(expression.as<syntax::Conditional>(), result); break;
    case lambda: compile_lambda(expression.as<syntax::Lambda>(), result); break;
    case walrus:
      compile_into(*expression.as<syntax::Walrus>().value, result);
      store(symbol_of(*expression.as<syntax::Walrus>().target), result);
      break;
    case yield: emit_yield(result, compile_or_none(expression.as<Prefixed>().operand)); break;
    case yield_from: emit_yield_from(result, operand()); break;
    case await: emit_await(result, operand()); break;
    default: fail(expression.span, "can't use starred expression here");  // All other kinds fold.
  }
}

// Loops down the left side, so that a sum of any length is not too deep.
void FunctionCompiler::compile_binary(const syntax::Binary& binary, Register result) {
  std::vector<const syntax::Binary*> chain{&binary};
  while (chain.back()->left->kind == ExpressionKind::binary && !fold(vm_, *chain.back()->left)) {
    chain.push_back(&chain.back()->left->as<syntax::Binary>());
  }
  const Register partial = start_run(result);
  Operand left = compile(*chain.back()->left);
  if (top_ == partial && chain.size() > 1) allocate();
  for (; !chain.empty(); chain.pop_back()) {
    const Visit visit(*this, *chain.back());
    emit_binary(chain.back()->operation, chain.size() == 1 ? result : partial, left, compile(*chain.back()->right));
    left = partial;
  }
}

Instruction& FunctionCompiler::emit_binary(syntax::BinaryOperator operation, Register result, Operand left,
                                           Operand right) {
  return code_.emit(offset_operation(Operation::add, static_cast<int>(runtime_operator(operation))), result, left,
                    right);
}

void FunctionCompiler::compile_and_or(const Sequence& expression, Register result) {
  const Register value = scratch_for(result);
  const Label end = code_.new_label();
  for (const Expression* item : expression.items) {
    compile_into(*item, value);
    if (item == expression.items.back()) break;
    code_.emit_branch(Operation::jump_if, value, 0, expression.kind == ExpressionKind::or_, end);
  }
  code_.bind(end);
  move(result, value);
}

void FunctionCompiler::compile_comparison(const syntax::Comparison& comparison, Register result) {
  const Register outcome = comparison.links.size() == 1 ? result : scratch_for(result);
  const Label end = code_.new_label();
  Operand left = compile(*comparison.left);
  for (const syntax::ComparisonLink& link : comparison.links) {
    const Operand right = compile_comparand(comparison, link);
    emit_comparison(code_, link.operation, outcome, left, right);
    if (&link != &comparison.links.back()) code_.emit_branch(Operation::jump_if, outcome, 0, false, end);
    left = right;
  }
  code_.bind(end);
  move(result, outcome);
}

Operand FunctionCompiler::compile_comparand(const syntax::Comparison& comparison, const syntax::ComparisonLink& link) {
  const bool is_only_searched = link.operation >= ComparisonOperator::in && &link == &comparison.links.back();
  return is_only_searched ? compile_iterable(*link.right) : compile(*link.right);
}

// A list or set that is only searched or looped over may as well be immutable, and so a constant.
Operand FunctionCompiler::compile_iterable(const Expression& iterable) {
  if (iterable.kind == ExpressionKind::list || iterable.kind == ExpressionKind::set) {
    const auto type = iterable.kind == ExpressionKind::list ? Constant::Type::tuple : Constant::Type::frozenset;
    if (auto folded = fold_items(vm_, iterable.as<Sequence>().items, type)) return constant(std::move(*folded));
  }
  return compile(iterable);
}

void FunctionCompiler::compile_conditional(const syntax::Conditional& conditional, Register result) {
  const Label otherwise = code_.new_label();
  const Label end = code_.new_label();
  branch(*conditional.condition, false, otherwise);
  compile_into(*conditional.if_true, result);
  code_.emit_jump(end);
  code_.bind(otherwise);
  compile_into(*conditional.if_false, result);
  code_.bind(end);
}

void FunctionCompiler::compile_subscript(const syntax::Subscript& subscript, Register result) {
  const Expression& index = *subscript.index;
  const Register first = start_run(result);
  if (index.kind == ExpressionKind::slice && index.as<syntax::Slice>().step == nullptr) {
    push(*subscript.object);
    push_or_none(index.as<syntax::Slice>().start);
    push_or_none(index.as<syntax::Slice>().stop);
    emit_run(Operation::get_slice, result, first);
    return;
  }
  const Operand container = compile(*subscript.object);
  code_.emit(Operation::get_item, result, container, compile(index));
}

void FunctionCompiler::emit_get_attribute(const syntax::Attribute& attribute, Register result, Register object) {
  const Visit visit(*this, attribute);
  move_to_name_of(attribute);
  code_.emit(Operation::get_attribute, result, object, 0, code_.add_name(mangle(attribute.name)));
}

// ---- Conditions ----

// Jumps if the condition's truth equals `truth`.
void FunctionCompiler::branch(const Expression& condition, bool truth, Label target) {
  const Visit visit(*this, condition);
  switch (condition.kind) {
    case ExpressionKind::not_: branch(*condition.as<Prefixed>().operand, !truth, target); return;
    case ExpressionKind::and_:
    case ExpressionKind::or_: branch_on_and_or(condition.as<Sequence>(), truth, target); return;
    case ExpressionKind::comparison: branch_on_comparison(condition.as<syntax::Comparison>(), truth, target); return;
    case ExpressionKind::conditional: {
      const auto& conditional = condition.as<syntax::Conditional>();
      const Label otherwise = code_.new_label();
      const Label end = code_.new_label();
      branch(*conditional.condition, false, otherwise);
      branch(*conditional.if_true, truth, target);
      code_.emit_jump(end);
      code_.bind(otherwise);
      branch(*conditional.if_false, truth, target);
      code_.bind(end);
      return;
    }
    default: break;
  }
  const std::optional<Constant> folded = fold(vm_, condition);
  const std::optional<bool> known = folded ? constant_truth(vm_, *folded) : std::nullopt;
  if (!known) code_.emit_branch(Operation::jump_if, compile(condition), 0, truth, target);
  if (known == truth) code_.emit_jump(target);
}

void FunctionCompiler::branch_on_and_or(const Sequence& condition, bool truth, Label target) {
  const bool deciding_truth = condition.kind == ExpressionKind::or_;
  const Label end = code_.new_label();
  for (std::size_t index = 0; index + 1 < condition.items.size(); ++index) {
    branch(*condition.items[index], deciding_truth, deciding_truth == truth ? target : end);
  }
  branch(*condition.items.back(), truth, target);
  code_.bind(end);
}

void FunctionCompiler::branch_on_comparison(const syntax::Comparison& comparison, bool truth, Label target) {
  const Label end = code_.new_label();
  Operand left = compile(*comparison.left);
  for (const syntax::ComparisonLink& link : comparison.links) {
    const Operand right = compile_comparand(comparison, link);
    const bool is_last = &link == &comparison.links.back();
    const bool jumps_if = is_last && truth;
    code_.emit_branch(jump_for(link.operation), left, right, jumps_if != is_negated(link.operation),
                      is_last || !truth ? target : end);
    left = right;
  }
  code_.bind(end);
}

}  // namespace viper::compiler
