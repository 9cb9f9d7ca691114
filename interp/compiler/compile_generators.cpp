// Compiles the points at which a generator or coroutine is suspended.
#include <algorithm>
#include <utility>

#include "interp/compiler/function_compiler.h"
#include "runtime/objects/generator.h"

namespace viper::compiler {

void FunctionCompiler::start_generator() {
  const Temporaries temporaries(*this);
  const Register sent = allocate();
  code_.emit(Operation::start_generator, sent);
  code_.emit(Operation::check_thrown, sent);
}

const FunctionCompiler::Region* FunctionCompiler::outermost_handler() const {
  const auto found = std::find_if(regions_.begin(), regions_.end(),
                                  [](const Region& region) { return region.type == Region::Type::handling; });
  return found == regions_.end() ? nullptr : &*found;
}

// Emits an instruction that may raise what was thrown in. That gets the generator's own exception as its context.
void FunctionCompiler::emit_resumption(const Instruction& instruction) {
  if (outermost_handler() == nullptr) {
    code_.emit(instruction.operation) = instruction;
    return;
  }
  const Temporaries temporaries(*this);
  const Catcher catcher{code_.new_label(), allocate()};
  const Label end = code_.new_label();
  enter_region({.type = Region::Type::try_body}, catcher);
  code_.emit(instruction.operation) = instruction;
  leave_region();
  code_.emit_jump(end);
  code_.bind(catcher.target);
  const Register sent = instruction.operation == Operation::delegate ? instruction.c : instruction.a;
  code_.emit(Operation::reraise, primitive_result(PrimitiveId::add_context, {catcher.exception, sent}));
  code_.bind(end);
}

// Inside a handler, the generator takes its exception with it and leaves the caller's in place.
void FunctionCompiler::emit_suspension(Register sent, Operand value, bool is_async_item) {
  const Temporaries temporaries(*this);
  const Region* outermost = outermost_handler();
  const bool is_handling = outermost != nullptr;
  const Register own = is_handling ? allocate() : Register{0};
  if (is_handling) {
    code_.emit(Operation::get_handled, own);
    code_.emit(Operation::set_handled, outermost->saved);
  }
  const bool sees_closing = std::any_of(regions_.begin(), regions_.end(), [](const Region& region) {
    using enum Region::Type;
    return region.type == try_body || region.type == finally || region.type == with || region.type == async_with;
  });
  code_.emit(Operation::yield, sent, value).flags =
      (is_async_item ? Generator::yielded_item : 0) | (sees_closing ? Generator::closes_on_death : 0);
  if (is_handling) {
    code_.emit(Operation::get_handled, outermost->saved);
    code_.emit(Operation::set_handled, own);
  }
}

void FunctionCompiler::emit_yield(Register result, Operand value) {
  const Register sent = scratch_for(result);
  emit_suspension(sent, value, frame_.is_coroutine);
  emit_resumption({.operation = Operation::check_thrown, .a = sent});
  move(result, sent);
}

void FunctionCompiler::emit_delegation(Register result, Register iterator) {
  const Temporaries temporaries(*this);
  const Register item = scratch_for(result);
  const Register sent = allocate();
  load_constant(sent, {});
  const Loop loop = open_loop(false);  // A poll must not run while a thrown exception is pending.
  emit_resumption({.operation = Operation::delegate,
                   .a = item,
                   .b = iterator,
                   .c = sent,
                   .d = static_cast<std::int32_t>(loop.exhausted)});
  emit_suspension(sent, item, false);
  close_loop(loop);
  move(result, item);
}

void FunctionCompiler::emit_yield_from(Register result, Operand iterable) {
  const PrimitiveId primitive = may_yield_from_coroutine_ ? PrimitiveId::iterate_or_await : PrimitiveId::iterate;
  emit_delegation(result, primitive_result(primitive, {iterable}));
}

void FunctionCompiler::emit_await(Register result, Operand awaitable) {
  const Temporaries temporaries(*this);
  emit_delegation(result, primitive_result(PrimitiveId::get_awaitable, {awaitable}));
}

}  // namespace viper::compiler
