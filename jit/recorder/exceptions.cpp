// Records raising and catching. An exception that is caught inside the trace is a value like any other.
#include "jit/recorder/recorder.h"

namespace viper::jit {

// For a class of which `is_plain_exception_class`.
Ref Recorder::new_exception(Class* type, Refs arguments) {
  depend_on(type);
  const Shape* shape = root_shape_for(vm, type, sizeof(Exception));
  const Ref stored = new_tuple(arguments);
  const Ref exception = allocate(shape->id, Layout::exception, instance_size(shape, sizeof(Exception)));
  store(exception, member::exception_arguments, stored);
  return exception;
}

void Recorder::record_raise(const Instruction& at) {
  Ref raised = operand(at.a);
  const Value concrete = value(raised);
  const bool is_plain_class = concrete.is<Class>() && is_plain_exception_class(vm, concrete.as<Class>());
  if (at.flags != 0 || is_generic() || !(is_plain_class || concrete.is<Exception>())) {
    call(helper::raise, {raised, at.flags != 0 ? operand(at.b) : empty()});
    return unwind_pending();
  }
  if (!is_plain_class) guard_layout(raised);
  if (is_plain_class) raised = new_exception(value(promote(raised)).as<Class>(), {});
  const Ref handled = load(vm_address(), member::handled);
  if (!observe(is_same(handled, Value::none()))) call(helper::link_context, {raised, handled});
  unwind(raised, true);
}

// 0 or 1, for a class or tuple of classes that have no hooks, which it guards; else Ref::none.
Ref Recorder::is_subclass_of(Class* type, Ref classes) {
  const Value concrete = value(classes);
  if (concrete.is<Class>()) {
    const Class* metaclass = class_of(vm, concrete);
    const bool has_hook = metaclass->overrides(Special::instancecheck) || metaclass->overrides(Special::subclasscheck);
    if (has_hook && type != concrete.as<Class>()) return Ref::none;
    promote(classes);
    depend_on(class_of(vm, concrete));
    return integer(is_subclass(type, concrete.as<Class>()) ? 1 : 0);
  }
  if (!concrete.is_exact<Tuple>() || concrete.as<Tuple>()->length > 8) return Ref::none;
  guard_shape(classes);
  const std::int64_t count = number(promote(load(classes, member::tuple_length)));
  for (std::int64_t index = 0; index < count; ++index) {
    const Ref candidate = load(classes, member::tuple_item(index));
    const Ref found = value(candidate).is<Class>() ? is_subclass_of(type, candidate) : Ref::none;
    if (found != integer(0)) return found;
  }
  return integer(0);
}

void Recorder::record_matches(Ref exception, Ref classes) {
  const Value concrete = value(classes);
  bool is_valid = !is_generic();
  for (const Value candidate : concrete.is<Tuple>() ? concrete.as<Tuple>()->span() : std::span(&concrete, 1))
    is_valid = is_valid && candidate.is<Class>() &&
               is_subclass(candidate.as<Class>(), exception_class(vm, Error::BaseException));
  const Ref flag = is_valid ? is_subclass_of(guard_shape(exception), classes) : Ref::none;
  flag != Ref::none ? complete_test(flag) : complete_call(helper::matches, {exception, classes});
}

void Recorder::unwind_pending() {
  // No handler may see a stop, which only the interpreter unwinds. It keeps a poll due.
  if (vm.execution.is_stopping()) return abandon("the call is being stopped");
  guard_through(exit_at(top().position, ExitKind::raise), Opcode::guard_no_poll, {});
  const Ref exception = load(vm_address(), member::pending);
  store(vm_address(), member::pending, empty());
  emit({Opcode::assume_kind, {exception}, KindBit::object});
  unwind(exception, true);
}

void Recorder::unwind(Ref exception, bool adds_traceback) {
  for (;; adds_traceback = true) {
    Bytecode* code = top().code;
    if (adds_traceback && !code->is_hidden) {
      const Ref entry = allocate(Layout::traceback, sizeof(Traceback));
      store(entry, reference_at(offsetof(Traceback, next), Region::exception, 1),
            load(exception, member::exception_traceback));
      store(entry, reference_at(offsetof(Traceback, code)), reference(code));
      store(entry, integer_at(offsetof(Traceback, position)), integer(top().position));
      set(exception, member::exception_traceback, entry);
    }
    if (const Handler* handler = code->prototype().handler_at(top().position)) {
      slot(handler->exception) = exception;
      top().position = handler->target;
      return;
    }
    if (has_started_generator(code, &instruction())) {
      store(vm_address(), member::pending, exception);
      call(helper::generator_failed, {top().receiver});
      exception = load(vm_address(), member::pending);
      store(vm_address(), member::pending, empty());
    }
    if (frames_.size() == 1) break;
    pop();
  }
  store(vm_address(), member::pending, exception);
  finish_with(empty());
}

}  // namespace viper::jit
