// What scripts can do with generators, coroutines and asynchronous generators, and how one delegates to another.
#include "runtime/objects/generator.h"

#include "runtime/engine.h"
#include "runtime/gc/tracer.h"
#include "runtime/objects/exception_details.h"
#include "runtime/objects/generator_steps.h"
#include "runtime/objects/members.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/iteration.h"
#include "runtime/protocols/special_methods.h"

namespace viper {
namespace {

constexpr Delegated failed_step{};
Delegated failing(Failure) { return failed_step; }

bool has_layout(Value value, Layout layout) { return value.is_object() && value.as_object()->layout == layout; }
bool is_generator_or_coroutine(Value value) { return value.is<Generator>() || has_layout(value, Layout::coroutine); }

const char* kind_of(const Generator* generator) {
  if (generator->layout == Layout::generator) return "generator";
  return generator->layout == Layout::coroutine ? "coroutine" : "async generator";
}

// Thrown exceptions come from outside the generator, so what the caller is handling is not their context.
void make_exit_pending(Vm& vm) {
  vm.execution.pending = new_exception(vm, exception_class(vm, Error::GeneratorExit), vm.empty_tuple);
}

Exception* instantiate_thrown(Vm& vm, Value type, Value value) {
  if (type.is<Exception>()) {
    if (value.is_absent_or_none()) return type.as<Exception>();
    return raise(vm, Error::TypeError, "instance exception may not have a separate value");
  }
  if (!is_exception_class(type)) {
    return raise(vm, Error::TypeError, "exceptions must be classes or instances deriving from BaseException, not {}",
                 type_name(vm, type));
  }
  if (value && has_class(vm, value, type.as<Class>())) return value.as<Exception>();
  std::span<const Value> arguments(&value, value.is_absent_or_none() ? 0 : 1);
  if (value.is<Tuple>()) arguments = value.as<Tuple>()->span();
  Exception* exception = instantiate_exception(vm, type.as<Class>(), {arguments.data(), arguments.size()});
  return exception != nullptr ? exception : take_pending(vm);
}

// What `throw(type, value, traceback)` throws.
Exception* exception_to_throw(Vm& vm, Arguments arguments) {
  const Value traceback = arguments[2];
  if (!traceback.is_absent_or_none() && !traceback.is<Traceback>())
    return raise(vm, Error::TypeError, "throw() third argument must be a traceback object");
  Exception* exception = TRY(instantiate_thrown(vm, arguments[0], arguments[1]));
  if (traceback.is<Traceback>()) exception->traceback.set(exception, traceback.as<Traceback>());
  return exception;
}

bool close_generator(Vm& vm, Generator* generator) {
  if (generator->is_unstarted()) generator->state = Generator::finished;
  if (generator->is_finished()) return true;
  make_exit_pending(vm);
  const Delegated step = resume_generator(vm, generator, Value());
  if (!step.value) return catch_error(vm, Error::GeneratorExit);
  if (step.is_finished) return true;
  return raise(vm, Error::RuntimeError, "{} ignored GeneratorExit", kind_of(generator));
}

// Awaitables: what `__await__`, `asend`, `athrow` and `aclose` give. Each drives its generator as it is driven itself.

struct Awaitable : Object {
  enum class Job : std::uint8_t { await, send, throw_into, close };
  enum class Stage : std::uint8_t { fresh, started, spent };

  Field<Generator*> generator;
  Field<Value> argument;  // the value to send, or the exception to throw
  Job job;
  Stage stage;
};

// In the `spare` byte of an asynchronous generator: an awaitable has started it and not yet got its item.
constexpr std::uint8_t is_being_awaited = 1;

// Turns a step of an asynchronous generator into one of the awaitable, which finishes at each item.
Delegated settle(Vm& vm, Awaitable* awaitable, Delegated step) {
  Generator* generator = awaitable->generator;
  if (step.value && !step.is_finished && (generator->flags & Generator::yielded_item) == 0) return step;
  generator->spare &= ~is_being_awaited;
  awaitable->stage = Awaitable::Stage::spent;
  if (awaitable->job == Awaitable::Job::close) {
    if (step.is_finished || (!step.value && catch_error(vm, Error::GeneratorExit))) return {Value::none(), true};
    return step.value ? failing(raise(vm, Error::RuntimeError, "async generator ignored GeneratorExit")) : step;
  }
  if (step.is_finished) return failing(raise_with_argument(vm, exception_class(vm, Error::StopAsyncIteration), {}));
  return {step.value, static_cast<bool>(step.value)};
}

Delegated step_awaitable(Vm& vm, Awaitable* awaitable, Value sent) {
  using enum Awaitable::Job;
  Generator* generator = awaitable->generator;
  if (awaitable->job == await) return resume_generator(vm, generator, sent);
  const bool sends = awaitable->job == send;
  if (awaitable->stage == Awaitable::Stage::spent) {
    return failing(raise(vm, Error::RuntimeError, "cannot reuse already awaited {}",
                         sends ? "__anext__()/asend()" : "aclose()/athrow()"));
  }
  if (awaitable->stage == Awaitable::Stage::fresh && sent) {
    if ((generator->spare & is_being_awaited) != 0) {
      const char* prefix = sends ? "anext(): " : awaitable->job == close ? "aclose(): " : "athrow(): ";
      return failing(raise(vm, Error::RuntimeError, "{}asynchronous generator is already running", prefix));
    }
    if (sends) {
      if (sent.is_none()) sent = awaitable->argument;
    } else if (generator->is_finished()) {
      awaitable->stage = Awaitable::Stage::spent;
      return {Value::none(), true};
    } else if (!sent.is_none()) {
      return failing(raise(vm, Error::RuntimeError, "can't send non-None value to a just-started coroutine"));
    } else {
      sent = Value();
      vm.execution.pending = awaitable->argument->as<Exception>();
      if (awaitable->job == close) make_exit_pending(vm);
    }
    awaitable->stage = Awaitable::Stage::started;
    generator->spare |= is_being_awaited;
  }
  return settle(vm, awaitable, resume_generator(vm, generator, sent));
}

// The methods that generators, coroutines and awaitables share.

Delegated step_own(Vm& vm, Value self, Value sent) {
  return has_layout(self, Layout::native) ? step_awaitable(vm, self.as<Awaitable>(), sent)
                                          : resume_generator(vm, self.as<Generator>(), sent);
}

Value send_method(Vm& vm, Arguments arguments) { return value_or_stop(vm, step_own(vm, arguments[0], arguments[1])); }

Value next_method(Vm& vm, Arguments arguments) { return value_or_stop(vm, step_own(vm, arguments[0], Value::none())); }

Value throw_method(Vm& vm, Arguments arguments) {
  vm.execution.pending = TRY(exception_to_throw(vm, arguments.without_first()));
  return value_or_stop(vm, step_own(vm, arguments[0], Value()));
}

Value close_method(Vm& vm, Arguments arguments) {
  const Value self = arguments[0];
  if (!has_layout(self, Layout::native)) {
    MUST(close_generator(vm, self.as<Generator>()));
  } else if (auto* awaitable = self.as<Awaitable>(); awaitable->job == Awaitable::Job::await) {
    MUST(close_generator(vm, awaitable->generator));
  } else {
    awaitable->stage = Awaitable::Stage::spent;
  }
  return Value::none();
}

Value finalize_method(Vm& vm, Arguments arguments) {
  if (!close_generator(vm, arguments[0].as<Generator>())) report_unraisable(vm, arguments[0]);
  return Value::none();
}

Value give_self(Vm&, Arguments arguments) { return arguments[0]; }

Value next_of_generator(Vm& vm, Value self) {
  const Delegated step = resume_generator(vm, self.as<Generator>(), Value::none());
  return step.is_finished ? Value::exhausted() : step.value;
}

constexpr FunctionSpec iterator_methods[] = {
    {"send(value, /)", send_method},
    {"throw(type, value=, traceback=, /)", throw_method},
    {"close()", close_method},
    {"__next__()", next_method},  // Unlike the slot, it passes on what the generator returned.
};
constexpr FunctionSpec finalizer_methods[] = {{"__del__()", finalize_method}};
constexpr FunctionSpec awaitable_methods[] = {{"__await__()", give_self}};

void trace_awaitable(Object* self, Tracer& tracer) {
  tracer.visit(static_cast<Awaitable*>(self)->generator);
  tracer.visit(static_cast<Awaitable*>(self)->argument);
}

Value next_of_awaitable(Vm& vm, Value self) { return next_method(vm, {&self, 1}); }

constexpr TypeSpec describe_awaitable(const char* name, std::span<const FunctionSpec> more_methods = {}) {
  return {.name = name,
          .trace = trace_awaitable,
          .next = next_of_awaitable,
          .methods = iterator_methods,
          .more_methods = more_methods};
}
constexpr TypeSpec coroutine_wrapper_type = describe_awaitable("coroutine_wrapper");
constexpr TypeSpec asend_type = describe_awaitable("async_generator_asend", awaitable_methods);
constexpr TypeSpec athrow_type = describe_awaitable("async_generator_athrow", awaitable_methods);

Value new_awaitable(Vm& vm, const TypeSpec& type, Awaitable::Job job, Value generator, Value argument = Value::none()) {
  auto* awaitable = allocate_instance<Awaitable>(vm, class_for(vm, type));
  awaitable->generator.set(awaitable, generator.as<Generator>());
  awaitable->argument.set(awaitable, argument);
  awaitable->job = job;
  return awaitable;
}

Value await_method(Vm& vm, Arguments arguments) {
  return new_awaitable(vm, coroutine_wrapper_type, Awaitable::Job::await, arguments[0]);
}

Value asend_method(Vm& vm, Arguments arguments) {
  return new_awaitable(vm, asend_type, Awaitable::Job::send, arguments[0], arguments[1] ? arguments[1] : Value::none());
}

Value athrow_method(Vm& vm, Arguments arguments) {
  const Exception* exception = TRY(exception_to_throw(vm, arguments.without_first()));
  return new_awaitable(vm, athrow_type, Awaitable::Job::throw_into, arguments[0], exception);
}

Value aclose_method(Vm& vm, Arguments arguments) {
  return new_awaitable(vm, athrow_type, Awaitable::Job::close, arguments[0]);
}

constexpr FunctionSpec coroutine_methods[] = {
    iterator_methods[0], iterator_methods[1], iterator_methods[2], {"__await__()", await_method}};

constexpr FunctionSpec async_generator_methods[] = {
    {"__aiter__()", give_self},        {"__anext__()", asend_method},
    {"asend(value, /)", asend_method}, {"athrow(type, value=, traceback=, /)", athrow_method},
    {"aclose()", aclose_method},
};

// Looking at a generator.

void trace_generator(Object* self, Tracer& tracer) {
  auto* generator = static_cast<Generator*>(self);
  tracer.visit(generator->code);
  tracer.visit(generator->function);
  if (generator->is_finished()) return;
  for (std::int64_t index = 0; index < generator->slot_count; ++index) tracer.visit(generator->slots()[index]);
}

template <Special name>
Value get_from_function(Vm& vm, Value self) {
  return get_attribute(vm, self.as<Generator>()->function, vm.name(name));
}

// The names are kept in the function, so a generator that is renamed gets a copy of its own.
template <Special name>
bool rename(Vm& vm, Value self, Value value) {
  auto* generator = self.as<Generator>();
  Function* copy = new_function(vm, generator->code);
  for (std::size_t index = 0; index < generator->code->free_count; ++index)
    copy->cells()[index].set(copy, generator->function->cells()[index]);
  for (Str* each : {vm.name(Special::name), vm.name(Special::qualname)})
    MUST(set_attribute(vm, copy, each,
                       each == vm.name(name) ? value : TRY(get_attribute(vm, generator->function, each))));
  generator->function.set(generator, copy);
  return true;
}

Str* generator_repr(Vm& vm, Value self) {
  const Str* name = TRY(get_from_function<Special::qualname>(vm, self)).as<Str>();
  return format_message(vm, "<{} object {} at {}>", {type_name(vm, self), name, address_of(self)});
}

Value get_running(Vm&, Value self) {
  const auto* generator = self.as<Generator>();
  return Value::boolean(generator->state == Generator::running || (generator->spare & is_being_awaited) != 0);
}

Value get_suspended(Vm&, Value self) {
  const auto* generator = self.as<Generator>();
  return Value::boolean(generator->state >= 0 && !generator->is_unstarted());
}

Value get_code(Vm&, Value self) { return self.as<Generator>()->code; }

Value get_frame(Vm& vm, Value self) {
  if (self.as<Generator>()->is_finished()) return Value::none();
  return raise(vm, Error::NotImplementedError, "frame objects are not supported");
}

constexpr PropertySpec name_property{"__name__", get_from_function<Special::name>, rename<Special::name>};
constexpr PropertySpec qualified_name_property{"__qualname__", get_from_function<Special::qualname>,
                                               rename<Special::qualname>};

constexpr PropertySpec generator_properties[] = {
    name_property,         qualified_name_property, {"gi_running", get_running}, {"gi_suspended", get_suspended},
    {"gi_code", get_code}, {"gi_frame", get_frame},
};
constexpr PropertySpec coroutine_properties[] = {
    name_property,         qualified_name_property, {"cr_running", get_running}, {"cr_suspended", get_suspended},
    {"cr_code", get_code}, {"cr_frame", get_frame},
};
constexpr PropertySpec async_generator_properties[] = {
    name_property, qualified_name_property, {"ag_running", get_running}, {"ag_code", get_code}, {"ag_frame", get_frame},
};

// Delegation to any iterator.

bool close_iterator(Vm& vm, Value iterator) {
  if (is_generator_or_coroutine(iterator)) return close_generator(vm, iterator.as<Generator>());
  const Value close = TRY(find_attribute(vm, iterator, intern(vm, "close")));
  return !close || static_cast<bool>(call(vm, close, Arguments{}));
}

// Without a `throw` method, the exception is raised where the delegation is.
Value throw_into_iterator(Vm& vm, Value iterator) {
  Exception* exception = take_pending(vm);
  const Value method = TRY(find_attribute(vm, iterator, intern(vm, "throw")));
  if (method) return call(vm, method, {exception});
  vm.execution.pending = exception;
  return Failure{};
}

}  // namespace

constinit const TypeSpec generator_type{
    .name = "generator",
    .layout = Layout::generator,
    .trace = trace_generator,
    .repr = generator_repr,
    .next = next_of_generator,
    .methods = iterator_methods,
    .more_methods = finalizer_methods,
    .properties = generator_properties,
};

constinit const TypeSpec coroutine_type{
    .name = "coroutine",
    .layout = Layout::coroutine,
    .trace = trace_generator,
    .repr = generator_repr,
    .methods = coroutine_methods,
    .more_methods = finalizer_methods,
    .properties = coroutine_properties,
};

constinit const TypeSpec async_generator_type{
    .name = "async_generator",
    .layout = Layout::async_generator,
    .is_generic = true,
    .trace = trace_generator,
    .repr = generator_repr,
    .methods = async_generator_methods,
    .more_methods = finalizer_methods,
    .properties = async_generator_properties,
};

Delegated resume_generator(Vm& vm, Generator* generator, Value sent) {
  if (generator->state == Generator::running)
    return failing(raise(vm, Error::ValueError, "{} already executing", kind_of(generator)));
  if (generator->is_finished()) {
    if (generator->layout == Layout::coroutine)
      return failing(raise(vm, Error::RuntimeError, "cannot reuse already awaited coroutine"));
    return sent ? Delegated{Value::none(), true} : failed_step;
  }
  if (generator->is_unstarted() && !sent.is_absent_or_none())
    return failing(raise(vm, Error::TypeError, "can't send non-None value to a just-started {}", kind_of(generator)));
  const Value value = vm.engine->resume(generator, sent);
  return {value, value && generator->is_finished()};
}

Value value_or_stop(Vm& vm, Delegated step) {
  return step.is_finished ? raise_stop_iteration(vm, step.value) : step.value;
}

Delegated delegate_to(Vm& vm, Value iterator, Value sent) {
  if (!sent && pending_is(vm, Error::GeneratorExit)) {
    Exception* exit = take_pending(vm);
    if (close_iterator(vm, iterator)) vm.execution.pending = exit;
    return failed_step;
  }
  if (is_generator_or_coroutine(iterator) || shape_of(vm, iterator)->native->next == next_of_awaitable)
    return step_own(vm, iterator, sent);
  const Value item = !sent                                         ? throw_into_iterator(vm, iterator)
                     : sent.is_none() && is_iterator(vm, iterator) ? step_iterator(vm, iterator)
                                                                   : call_method(vm, iterator, "send", {sent});
  if (item.is_exhausted()) return {Value::none(), true};
  if (!item && pending_is(vm, Error::StopIteration)) return {stop_iteration_value(vm, take_pending(vm)), true};
  return {item, false};
}

void note_generator_failed(Vm& vm, Generator* generator) {
  generator->state = Generator::finished;
  const bool ends_async_iteration =
      generator->layout == Layout::async_generator && pending_is(vm, Error::StopAsyncIteration);
  if (!ends_async_iteration && !pending_is(vm, Error::StopIteration)) return;
  Exception* stop = take_pending(vm);
  static_cast<void>(raise(vm, Error::RuntimeError, "{} raised {}", kind_of(generator),
                          ends_async_iteration ? "StopAsyncIteration" : "StopIteration"));
  Exception* error = vm.execution.pending;
  error->cause.set(error, stop);
  error->context.set(error, stop);
  error->flags |= Exception::suppresses_context;
}

}  // namespace viper
