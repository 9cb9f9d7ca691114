// Compiles assignments, imports, `if` and loops.
#include <algorithm>
#include <utility>

#include "interp/compiler/function_compiler.h"

namespace viper::compiler {

using syntax::StatementKind;
using syntax::ValueStatement;

namespace {

bool is_tuple_or_list(const Expression& expression) {
  return expression.kind == ExpressionKind::tuple || expression.kind == ExpressionKind::list;
}

// Whether `a, b = x, y` can pair its sides off without building a tuple.
bool is_parallel(const Expression& target, const Expression& value, std::size_t max_count) {
  if (!is_tuple_or_list(target) || !is_tuple_or_list(value)) return false;
  const Expressions& targets = target.as<syntax::Sequence>().items;
  const Expressions& values = value.as<syntax::Sequence>().items;
  const auto is_starred = [](const Expression* item) { return item->kind == ExpressionKind::starred; };
  return targets.size() == values.size() && targets.size() <= max_count &&
         std::none_of(targets.begin(), targets.end(), is_starred) &&
         std::none_of(values.begin(), values.end(), is_starred);
}

}  // namespace

void FunctionCompiler::compile_block(const Block& block) {
  for (const Statement* statement : block) compile_statement(*statement);
}

void FunctionCompiler::compile_statement(const Statement& statement) {
  using enum StatementKind;
  const Visit visit(*this, statement.span);
  switch (statement.kind) {
    case pass:
    case global:
    case nonlocal: break;
    case break_:
    case continue_: compile_loop_exit(statement); break;
    case expression: compile_expression_statement(*statement.as<ValueStatement>().value); break;
    case return_: compile_return(statement.as<ValueStatement>().value); break;
    case delete_: delete_target(*statement.as<ValueStatement>().value); break;
    case assignment: compile_assignment(statement.as<syntax::Assignment>()); break;
    case augmented_assignment: compile_augmented_assignment(statement.as<syntax::AugmentedAssignment>()); break;
    case annotated_assignment: compile_annotated_assignment(statement.as<syntax::AnnotatedAssignment>()); break;
    case raise: compile_raise(statement.as<syntax::Raise>()); break;
    case assert_: compile_assert(statement.as<syntax::Assert>()); break;
    case import: compile_import(statement.as<syntax::Import>()); break;
    case import_from: compile_import_from(statement.as<syntax::ImportFrom>()); break;
    case if_: compile_if(statement.as<syntax::If>()); break;
    case while_: compile_while(statement.as<syntax::While>()); break;
    case for_: compile_for(statement.as<syntax::For>()); break;
    case try_: compile_try(statement.as<syntax::Try>()); break;
    case with: compile_with(statement.as<syntax::With>(), 0); break;
    case match: compile_match(statement.as<syntax::Match>()); break;
    case function:
    case class_:
    case type_alias: compile_definition(statement.as<syntax::Definition>()); break;
  }
}

void FunctionCompiler::compile_expression_statement(const Expression& expression) {
  if (compilation_.mode == syntax::Mode::interactive && frame_.kind == ScopeKind::module) {
    primitive_result(PrimitiveId::print_expression, {compile(expression)});
  } else if (expression.kind != ExpressionKind::string) {
    compile(expression);
  }
}

// ---- Assignment ----

void FunctionCompiler::compile_assignment(const syntax::Assignment& statement) {
  if (statement.targets.size() == 1) {
    compile_single_assignment(*statement.targets.front(), *statement.value);
    return;
  }
  const Register value = push(*statement.value);
  for (const Expression* target : statement.targets) assign(*target, value);
}

void FunctionCompiler::compile_single_assignment(const Expression& target, const Expression& value) {
  if (const std::optional<Register> home = register_of(target)) {
    compile_into(value, *home);
  } else if (is_parallel(target, value, max_run_length)) {
    compile_parallel_assignment(target.as<syntax::Sequence>().items, value.as<syntax::Sequence>().items);
  } else {
    assign(target, compile(value));
  }
}

void FunctionCompiler::compile_parallel_assignment(const Expressions& targets, const Expressions& values) {
  std::vector<Operand> operands;
  for (std::size_t index = 0; index < values.size(); ++index) {
    // A variable needs a copy only if an earlier target might overwrite it.
    const std::optional<Register> home = register_of(*values[index]);
    const auto overwrites = [&](const Expression* target) {
      return is_tuple_or_list(*target) || register_of(*target) == home;
    };
    const bool needs_copy = home && std::any_of(targets.begin(), targets.begin() + index, overwrites);
    operands.push_back(needs_copy ? push(*values[index]) : compile(*values[index]));
  }
  for (std::size_t index = 0; index < targets.size(); ++index) assign(*targets[index], operands[index]);
}

void FunctionCompiler::compile_augmented_assignment(const syntax::AugmentedAssignment& statement) {
  const Expression& target = *statement.target;
  const auto update = [&](Register result, Operand old_value) {
    const Temporaries temporaries(*this);
    emit_binary(statement.operation, result, old_value, compile(*statement.value)).flags = 1;
  };
  if (const std::optional<Register> home = register_of(target)) {
    update(*home, compile(target));
  } else if (target.kind == ExpressionKind::name) {
    const Register value = push(target);
    update(value, value);
    assign(target, value);
  } else if (target.kind == ExpressionKind::attribute) {
    const auto& attribute = target.as<syntax::Attribute>();
    const Register object = compile_to_register(*attribute.object);
    const Register value = allocate();
    emit_get_attribute(attribute, value, object);
    update(value, value);
    assign_attribute(attribute, object, value);
  } else {
    const Register container = compile_to_register(*target.as<syntax::Subscript>().object);
    const Operand key = compile(*target.as<syntax::Subscript>().index);
    const Register value = allocate();
    code_.emit(Operation::get_item, value, container, key);
    update(value, value);
    code_.emit(Operation::set_item, container, key, value);
  }
}

void FunctionCompiler::compile_annotated_assignment(const syntax::AnnotatedAssignment& statement) {
  const Expression& target = *statement.target;
  if (statement.value != nullptr) {
    compile_single_assignment(target, *statement.value);
  } else if (target.kind == ExpressionKind::attribute) {
    compile(*target.as<syntax::Attribute>().object);
  } else if (target.kind == ExpressionKind::subscript) {
    compile(*target.as<syntax::Subscript>().object);
    compile(*target.as<syntax::Subscript>().index);
  }
  if (frame_.kind == ScopeKind::function) return;
  const Register annotation = push_annotation(*statement.annotation);
  if (target.kind != ExpressionKind::name || target.is_parenthesized) return;
  const Register annotations = allocate();
  load(namespace_entry("__annotations__"), annotations);
  code_.emit(Operation::set_item, annotations, name_constant(mangle(target.as<Name>().identifier)), annotation);
}

// ---- Imports ----

bool FunctionCompiler::may_catch() const {
  return std::ranges::any_of(regions_, [](const Region& region) {
    return region.type == Region::Type::try_body || region.type == Region::Type::with;
  });
}

void FunctionCompiler::compile_import(const syntax::Import& statement) {
  for (const syntax::ImportedName& imported : statement.names) {
    const Temporaries temporaries(*this);
    const Register module =
        primitive_result(PrimitiveId::import_name,
                         {name_constant(mangle(imported.name)), constant(empty_constant(Constant::Type::globals)),
                          none(), int_operand(0), int_operand(may_catch() ? 1 : 0)});
    // That gave the outermost package, but `import a.b.c as d` binds the innermost module.
    std::string_view rest = imported.is_renamed ? imported.name : "";
    for (std::size_t dot = rest.find('.'); dot != std::string_view::npos; dot = rest.find('.')) {
      rest.remove_prefix(dot + 1);
      emit_primitive(PrimitiveId::import_from, module, {module, name_constant(rest.substr(0, rest.find('.')))});
    }
    store(symbol_of(*imported.target), module);
  }
}

void FunctionCompiler::compile_import_from(const syntax::ImportFrom& statement) {
  // The library wants only the effect on compiling, and should not pay for loading the module.
  if (compilation_.is_library && statement.module == "__future__") return;
  Constant names = empty_constant(Constant::Type::tuple);
  for (const syntax::ImportedName& imported : statement.names) names.items.push_back(str_constant(imported.name));
  if (statement.names.empty()) names.items.push_back(str_constant("*"));
  const Register module =
      primitive_result(PrimitiveId::import_name,
                       {name_constant(mangle(statement.module)), constant(empty_constant(Constant::Type::globals)),
                        constant(std::move(names)), int_operand(statement.level), int_operand(may_catch() ? 1 : 0)});
  if (statement.names.empty()) primitive_result(PrimitiveId::import_star, {module, namespace_operand()});
  for (const syntax::ImportedName& imported : statement.names) {
    const Temporaries temporaries(*this);
    store(symbol_of(*imported.target),
          primitive_result(PrimitiveId::import_from, {module, name_constant(mangle(imported.name))}));
  }
}

// ---- Branches and loops ----

void FunctionCompiler::compile_if(const syntax::If& statement) {
  const Label end = code_.new_label();
  for (const auto& [begin, condition, body] : statement.branches) {
    const Label next = code_.new_label();
    branch(*condition, false, next);
    compile_block(body);
    if (&body != &statement.branches.back().body || !statement.otherwise.empty()) code_.emit_jump(end);
    code_.bind(next);
  }
  compile_block(statement.otherwise);
  code_.bind(end);
}

void FunctionCompiler::compile_while(const syntax::While& statement) {
  const Loop loop = open_loop();
  branch(*statement.condition, false, loop.exhausted);
  compile_loop_body(loop, statement.body, statement.otherwise);
}

void FunctionCompiler::compile_for(const syntax::For& statement) {
  const Register iteration = start_iteration(*statement.iterable, statement.is_async);
  compile_loop_body(open_for_loop(iteration, *statement.target, statement.is_async), statement.body,
                    statement.otherwise);
}

void FunctionCompiler::compile_loop_body(const Loop& loop, const Block& body, const Block& otherwise) {
  const Label end = code_.new_label();
  enter_region({.type = Region::Type::loop, .break_target = end, .continue_target = loop.header});
  compile_block(body);
  leave_region();
  close_loop(loop);
  compile_block(otherwise);
  code_.bind(end);
}

// Pushes the state of a `for`: an asynchronous iterator, or the three registers that `for_next` works on.
Register FunctionCompiler::start_iteration(const Expression& iterable, bool is_async) {
  const Register state = top_;
  const Operand source = is_async ? compile(iterable) : compile_iterable(iterable);
  if (top_ == state) allocate();
  if (is_async) {
    emit_primitive(PrimitiveId::get_async_iterator, state, {source});
  } else {
    allocate(2);
    code_.emit(Operation::for_prepare, state, source);
  }
  return state;
}

FunctionCompiler::Loop FunctionCompiler::open_loop(bool polls) {
  const Label header = code_.new_label();
  const Label outer_loop = std::exchange(code_.surroundings.loop, header);
  code_.bind(header);
  code_.emit(Operation::loop_header).flags = polls ? 0 : 1;
  return {.header = header,
          .exhausted = code_.new_label(),
          .outer_loop = outer_loop,
          .async_end = {},
          .line = code_.surroundings.line};
}

// Emits the top of the loop, as far as the assignment of the next item.
FunctionCompiler::Loop FunctionCompiler::open_for_loop(Register iteration, const Expression& target, bool is_async) {
  Loop loop = open_loop();
  const Temporaries temporaries(*this);
  const std::optional<Register> home = is_async ? std::nullopt : register_of(target);
  const Register item = home ? *home : allocate();
  if (is_async) {
    loop.async_end = {code_.new_label(), iteration};
    enter_region({.type = Region::Type::try_body}, loop.async_end);
    emit_delegation(item, primitive_result(PrimitiveId::get_async_next, {iteration}));
    leave_region();
  } else {
    code_.emit(Operation::for_next, item, iteration, 0, static_cast<int>(loop.exhausted));
  }
  if (!home) assign(target, item);
  return loop;
}

void FunctionCompiler::close_loop(const Loop& loop) {
  code_.surroundings.line = loop.line;
  code_.emit_jump(loop.header);
  code_.surroundings.loop = loop.outer_loop;
  if (const auto [handler, exception] = loop.async_end; handler != Label::none) {
    const Temporaries temporaries(*this);
    code_.bind(handler);
    const Register has_ended = primitive_result(PrimitiveId::ends_async_iteration, {exception});
    code_.emit_branch(Operation::jump_if, has_ended, 0, true, loop.exhausted);
    code_.emit(Operation::reraise, exception);
  }
  code_.bind(loop.exhausted);
}

}  // namespace viper::compiler
