// Compiles `raise`, `try` and `with`, and the cleanup that `return`, `break` and `continue` owe them.
//
// Cleanup code is emitted afresh for each way out, so entering a region costs nothing at run time.
#include <algorithm>

#include "interp/compiler/function_compiler.h"

namespace viper::compiler {

// ---- Regions ----

void FunctionCompiler::enter_region(Region region, std::optional<Catcher> catcher) {
  region.outside = code_.surroundings;
  regions_.push_back(region);
  if (catcher) code_.surroundings.catcher = *catcher;
}

FunctionCompiler::Region FunctionCompiler::leave_region() {
  const Region region = regions_.back();
  regions_.pop_back();
  code_.surroundings.catcher = region.outside.catcher;
  return region;
}

// What must happen on leaving the region other than by an exception.
void FunctionCompiler::emit_cleanup(const Region& region) {
  const Temporaries temporaries(*this);
  switch (region.type) {
    case Region::Type::loop:
    case Region::Type::try_body: break;
    case Region::Type::finally: compile_block(*region.finally); break;
    case Region::Type::with:
    case Region::Type::async_with: call_exit(region, std::nullopt); break;
    case Region::Type::handling: code_.emit(Operation::set_handled, region.saved); break;
    case Region::Type::named_exception: unbind(symbol_of(*region.name)); break;
  }
}

// Emits the cleanup of all but the outermost `depth` regions, and then `way_out`. The code after it is still inside.
void FunctionCompiler::unwind_to(std::size_t depth, const Instruction& way_out) {
  const std::vector<Region> left(regions_.begin() + static_cast<std::ptrdiff_t>(depth), regions_.end());
  const Surroundings inside = code_.surroundings;
  while (regions_.size() > depth) emit_cleanup(leave_region());
  code_.emit(way_out.operation) = way_out;
  regions_.insert(regions_.end(), left.begin(), left.end());
  code_.surroundings = inside;
}

void FunctionCompiler::compile_return(const Expression* value) {
  const auto may_change_variables = [](const Region& region) {
    return region.type == Region::Type::finally || region.type == Region::Type::named_exception;
  };
  const bool needs_copy =
      value != nullptr && register_of(*value) && std::any_of(regions_.begin(), regions_.end(), may_change_variables);
  unwind_to(0, {.operation = Operation::return_value, .a = needs_copy ? push(*value) : compile_or_none(value)});
}

void FunctionCompiler::compile_loop_exit(const Statement& statement) {
  const bool is_break = statement.kind == syntax::StatementKind::break_;
  std::size_t depth = regions_.size();
  while (depth > 0 && regions_[depth - 1].type != Region::Type::loop) --depth;
  if (depth == 0) fail(statement.span, is_break ? "'break' outside loop" : "'continue' not properly in loop");
  const Label target = is_break ? regions_[depth - 1].break_target : regions_[depth - 1].continue_target;
  unwind_to(depth, {.operation = Operation::jump, .d = static_cast<std::int32_t>(target)});
}

// Starts a handler: makes the caught exception the one being handled. What the handler raises goes to the result.
Catcher FunctionCompiler::begin_handling(const Catcher& caught) {
  const Register saved = allocate();
  const Catcher cleanup{code_.new_label(), caught.exception};
  code_.bind(caught.target);
  code_.emit(Operation::get_handled, saved);
  code_.emit(Operation::set_handled, caught.exception);
  enter_region({.type = Region::Type::handling, .saved = saved}, cleanup);
  return cleanup;
}

// Raises the caught exception again if control gets here, or else the one that replaced it.
void FunctionCompiler::end_handling(const Catcher& cleanup) {
  code_.bind(cleanup.target);
  emit_cleanup(leave_region());
  code_.emit(Operation::reraise, cleanup.exception);
}

// ---- Raising ----

void FunctionCompiler::compile_raise(const syntax::Raise& statement) {
  if (statement.exception == nullptr) {
    code_.emit(Operation::reraise, primitive_result(PrimitiveId::handled_exception, {}));
    return;
  }
  const Operand exception = compile(*statement.exception);
  code_.emit(Operation::raise, exception, compile_or_none(statement.cause)).flags = statement.cause != nullptr ? 1 : 0;
}

void FunctionCompiler::compile_assert(const syntax::Assert& statement) {
  const Label holds = code_.new_label();
  branch(*statement.condition, true, holds);
  const Register error = top_;
  if (statement.message != nullptr) push(*statement.message);
  emit_primitive_run(PrimitiveId::assertion_error, error, error);
  code_.emit(Operation::raise, error, none());
  code_.bind(holds);
}

// ---- try ----

void FunctionCompiler::compile_try(const syntax::Try& statement) {
  if (statement.has_star_handlers) {
    fail(statement.handlers.front().span, "'except*' is not supported; catch the exception with a plain 'except'");
  }
  if (statement.finally.empty()) {
    compile_try_except(statement);
    return;
  }
  const Catcher catcher{code_.new_label(), allocate()};
  const Label end = code_.new_label();
  enter_region({.type = Region::Type::finally, .finally = &statement.finally}, catcher);
  if (statement.handlers.empty()) {
    compile_block(statement.body);
  } else {
    compile_try_except(statement);
  }
  emit_cleanup(leave_region());
  code_.emit_jump(end);

  const Catcher cleanup = begin_handling(catcher);
  compile_block(statement.finally);
  end_handling(cleanup);
  code_.bind(end);
}

void FunctionCompiler::compile_try_except(const syntax::Try& statement) {
  const Temporaries temporaries(*this);
  const Catcher catcher{code_.new_label(), allocate()};
  const Label end = code_.new_label();
  enter_region({.type = Region::Type::try_body}, catcher);
  compile_block(statement.body);
  leave_region();
  compile_block(statement.otherwise);
  code_.emit_jump(end);

  const Catcher cleanup = begin_handling(catcher);
  for (const syntax::ExceptClause& clause : statement.handlers) compile_except_clause(clause, cleanup, end);
  end_handling(cleanup);
  code_.bind(end);
}

// Falls through if the clause does not match.
void FunctionCompiler::compile_except_clause(const syntax::ExceptClause& clause, const Catcher& cleanup, Label end) {
  const Visit visit(*this, clause.span);
  const std::size_t outside_handler = regions_.size() - 1;
  const Label next = code_.new_label();
  if (clause.type != nullptr) {
    const Temporaries temporaries(*this);
    code_.emit_branch(Operation::jump_if_matches, cleanup.exception, compile(*clause.type), false, next);
  }
  const Catcher unbinder{code_.new_label(), cleanup.exception};
  if (clause.target != nullptr) {
    store(symbol_of(*clause.target), cleanup.exception);
    enter_region({.type = Region::Type::named_exception, .name = clause.target}, unbinder);
  }
  compile_block(clause.body);
  unwind_to(outside_handler, {.operation = Operation::jump, .d = static_cast<std::int32_t>(end)});
  if (clause.target != nullptr) {
    code_.bind(unbinder.target);
    emit_cleanup(leave_region());
    code_.emit_jump(cleanup.target);
  }
  code_.bind(next);
}

// ---- with ----

void FunctionCompiler::compile_with(const syntax::With& statement, std::size_t index) {
  const Visit visit(*this, statement.span);
  const syntax::WithItem& item = statement.items[index];
  const Register exit = push(*item.manager);
  const Catcher catcher{code_.new_label(), allocate()};
  const Label end = code_.new_label();
  const bool is_async = statement.is_async;
  {
    const Temporaries temporaries(*this);
    const Register entered = allocate();
    emit_special_method(entered, exit, is_async ? "__aenter__" : "__enter__");
    emit_special_method(exit, exit, is_async ? "__aexit__" : "__exit__");
    allocate();
    emit_call(entered, entered);
    if (is_async)
      emit_delegation(entered, primitive_result(PrimitiveId::get_awaitable, {entered, name_constant("__aenter__")}));
    enter_region({.type = is_async ? Region::Type::async_with : Region::Type::with, .saved = exit}, catcher);
    if (item.target != nullptr) assign(*item.target, entered);
  }
  if (index + 1 < statement.items.size()) {
    compile_with(statement, index + 1);
  } else {
    compile_block(statement.body);
  }
  const Region with = leave_region();
  emit_cleanup(with);
  code_.emit_jump(end);

  const Catcher cleanup = begin_handling(catcher);
  code_.emit_branch(Operation::jump_if, call_exit(with, catcher.exception), 0, false, cleanup.target);
  unwind_to(regions_.size() - 1, {.operation = Operation::jump, .d = static_cast<std::int32_t>(end)});
  end_handling(cleanup);
  code_.bind(end);
}

void FunctionCompiler::emit_special_method(Register result, Register manager, std::string_view name) {
  const Temporaries temporaries(*this);
  emit_primitive(PrimitiveId::special_method, result, {manager, name_constant(name)});
}

// Pushes what `__exit__` returns.
Register FunctionCompiler::call_exit(const Region& with, std::optional<Register> exception) {
  code_.surroundings.line = with.outside.line;
  const Register first = top_;
  push(with.saved);
  allocate();
  if (exception) {
    primitive_result(PrimitiveId::type_of, {*exception});
    push(*exception);
    primitive_result(PrimitiveId::traceback_of, {*exception});
  } else {
    for (int count = 0; count < 3; ++count) push_constant({});
  }
  emit_call(first, first);
  if (with.type == Region::Type::async_with) {
    const Temporaries temporaries(*this);
    emit_delegation(first, primitive_result(PrimitiveId::get_awaitable, {first, name_constant("__aexit__")}));
  }
  return first;
}

}  // namespace viper::compiler
