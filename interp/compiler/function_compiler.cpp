// The compiler's bookkeeping of registers and constants.
#include "interp/compiler/function_compiler.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace viper::compiler {
namespace {

constexpr int max_operand = std::numeric_limits<Register>::max();

CodeKind kind_of(const Scope& scope) {
  if (scope.is_coroutine) return scope.is_generator ? CodeKind::async_generator : CodeKind::coroutine;
  return scope.is_generator ? CodeKind::generator : CodeKind::function;
}

}  // namespace

FunctionCompiler::FunctionCompiler(Compilation& compilation, const Scope& scope, std::string_view name,
                                   std::string qualified_name, std::uint32_t first_line)
    : compilation_(compilation),
      vm_(compilation.vm),
      frame_(scope),
      scope_(&scope),
      prototype_(std::make_shared<Prototype>()),
      code_(*prototype_, compilation.nesting.budget) {
  if (scope.kind != ScopeKind::module) {
    name_prefix_ = qualified_name + (scope.kind == ScopeKind::function ? ".<locals>." : ".");
  }
  prototype_->name = name;
  prototype_->qualified_name = std::move(qualified_name);
  prototype_->first_line = static_cast<std::int32_t>(first_line);
  prototype_->kind = kind_of(scope);
  code_.surroundings.line = prototype_->first_line;
}

FunctionCompiler::Visit::Visit(FunctionCompiler& compiler, const Span& span)
    : level_(compiler.compilation_.nesting, span),
      temporaries_(compiler),
      surroundings_(compiler.code_.surroundings),
      outer_line_(surroundings_.line),
      outer_underline_(surroundings_.underline) {
  compiler.set_place(span);
}

FunctionCompiler::Visit::Visit(FunctionCompiler& compiler, const Expression& expression)
    : Visit(compiler, expression.span) {
  Underline& underline = surroundings_.underline;
  if (underline.end == 0 || underline.end == Underline::to_line_end) return;
  if (expression.kind == ExpressionKind::binary) {
    underline.focus_start = expression.as<syntax::Binary>().left->span.end.column;
    underline.focus_end = expression.as<syntax::Binary>().right->span.begin.column;
  } else if (expression.kind == ExpressionKind::subscript) {
    underline.focus_start = expression.as<syntax::Subscript>().object->span.end.column;
    underline.focus_end = underline.end;
  }
}

void FunctionCompiler::set_place(const Span& span) {
  code_.surroundings.line = static_cast<std::int32_t>(span.begin.line);
  code_.surroundings.underline = {};
  if (std::max(span.begin.column, span.end.column) >= Underline::to_line_end) return;
  code_.surroundings.underline.start = span.begin.column;
  code_.surroundings.underline.end = span.end.line == span.begin.line ? span.end.column : Underline::to_line_end;
}

// In a chain that spans lines, a traceback shows the line with the attribute's name, and underlines from there on.
void FunctionCompiler::move_to_name_of(const syntax::Attribute& attribute) {
  const syntax::Position end = attribute.span.end;
  if (end.line == attribute.span.begin.line) return;
  const auto start = static_cast<std::uint32_t>(end.column - std::min<std::size_t>(attribute.name.size(), end.column));
  set_place({{end.line, start}, end});
}

std::shared_ptr<const Prototype> FunctionCompiler::compile_module(const Block& body) {
  declare_variables({}, compilation_.has_locals ? ".namespace" : "");
  if (compilation_.mode == syntax::Mode::eval) {
    compile_return(body.front()->as<syntax::ValueStatement>().value);
  } else {
    compile_namespace_body(body);
  }
  return finish();
}

std::shared_ptr<const Prototype> FunctionCompiler::finish() {
  code_.emit(Operation::return_value, none());
  prototype_->expected_attributes =
      static_cast<std::uint16_t>(std::min<std::size_t>(attributes_of_self_.size(), max_operand));
  code_.finish();
  if (compilation_.is_library) prototype_->underlines = {};  // They would slow every import.
  return prototype_;
}

Register FunctionCompiler::allocate(std::size_t count) {
  if (top_ + count > max_operand) {
    const syntax::Position here{static_cast<std::uint32_t>(code_.surroundings.line), 0};
    syntax::fail({here, here}, syntax::quoted(prototype_->name) + " needs more than " + std::to_string(max_operand) +
                                   " variables and intermediate values; split it into smaller functions");
  }
  const Register first = std::exchange(top_, static_cast<Register>(top_ + count));
  prototype_->register_count = std::max<std::int32_t>(prototype_->register_count, top_);
  return first;
}

// Gives the register that the next push fills. That is `result` itself if it is the top temporary.
Register FunctionCompiler::start_run(Register result) {
  if (result == top_ - 1 && result >= variable_count_) --top_;
  return top_;
}

Operand FunctionCompiler::constant(Constant value) {
  const int index = code_.add_constant(std::move(value));
  if (index <= max_operand) return static_cast<Operand>(~index);
  const Register loaded = allocate();
  code_.emit(Operation::load_constant, loaded, 0, 0, index);
  return loaded;
}

void FunctionCompiler::load_constant(Register result, Constant value) {
  const int index = code_.add_constant(std::move(value));
  if (index <= max_operand) {
    code_.emit(Operation::move, result, ~index);
  } else {
    code_.emit(Operation::load_constant, result, 0, 0, index);
  }
}

void FunctionCompiler::move(Register result, Operand source) {
  if (result != source) code_.emit(Operation::move, result, source);
}

Register FunctionCompiler::in_register(Operand operand) {
  if (operand >= 0) return operand;
  push(operand);
  return static_cast<Register>(top_ - 1);
}

// Consumes the registers from `first` to the top. If `result` is the first of them, it stays allocated.
Instruction& FunctionCompiler::emit_run(Operation operation, Register result, Register first, int d) {
  Instruction& instruction = code_.emit(operation, result, first, top_ - first, d);
  top_ = first;
  if (result == first) allocate();
  return instruction;
}

void FunctionCompiler::emit_primitive_run(PrimitiveId primitive, Register result, Register first) {
  emit_run(Operation::primitive, result, first, static_cast<int>(primitive));
}

void FunctionCompiler::emit_primitive(PrimitiveId primitive, Register result,
                                      std::initializer_list<Operand> arguments) {
  if (arguments.size() == 1 && *arguments.begin() >= 0) {
    code_.emit(Operation::primitive, result, *arguments.begin(), 1, static_cast<int>(primitive));
    return;
  }
  const Register first = top_;
  for (const Operand argument : arguments) push(argument);
  emit_primitive_run(primitive, result, first);
}

// The result is in a new temporary.
Register FunctionCompiler::primitive_result(PrimitiveId primitive, std::initializer_list<Operand> arguments) {
  const Register result = allocate();
  emit_primitive(primitive, result, arguments);
  return result;
}

}  // namespace viper::compiler
