// BaseException and tracebacks, and the rules of `raise` and `except`.
#include "runtime/objects/exception.h"

#include "runtime/engine.h"
#include "runtime/gc/tracer.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/exception_details.h"
#include "runtime/objects/list.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/special_methods.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

Value or_none(Value value) { return value ? value : Value::none(); }

void trace_exception(Object* self, Tracer& tracer) {
  const auto* exception = static_cast<Exception*>(self);
  tracer.visit(exception->arguments);
  tracer.visit(exception->traceback);
  tracer.visit(exception->context);
  tracer.visit(exception->cause);
  tracer.visit(exception->details);
}

Value construct_exception(Vm& vm, Class* type, Arguments arguments) {
  return new_exception(vm, type, new_tuple(vm, arguments.positional()));
}

bool holds_same_items(const Tuple* tuple, Arguments arguments) {
  if (tuple->span().size() != arguments.count) return false;
  for (std::int64_t index = 0; index < tuple->length; ++index)
    if (tuple->at(index) != arguments.values[index]) return false;
  return true;
}

bool initialize_exception(Vm& vm, Value self, Arguments arguments) {
  if (arguments.keywords != nullptr)
    return raise(vm, Error::TypeError, "{}() takes no keyword arguments", type_name(vm, self));
  auto* exception = self.as<Exception>();
  if (!holds_same_items(exception->arguments, arguments))
    exception->arguments.set(exception, new_tuple(vm, arguments.positional()));
  return true;
}

Str* exception_repr(Vm& vm, Value self) {
  const Tuple* arguments = self.as<Exception>()->arguments;
  Str* name = class_of(vm, self)->name;
  if (arguments->length == 1) return format_message(vm, "{}({})", {name, TRY(repr_of(vm, arguments->at(0)))});
  return concatenate(vm, name, TRY(repr_of(vm, arguments)));
}

Str* exception_str(Vm& vm, Value self) {
  const Tuple* arguments = self.as<Exception>()->arguments;
  if (arguments->length == 0) return vm.empty_str;
  return str_of(vm, arguments->length == 1 ? arguments->at(0) : arguments);
}

Value get_arguments(Vm&, Value self) { return self.as<Exception>()->arguments; }

bool set_arguments(Vm& vm, Value self, Value value) {
  if (!value) return raise(vm, Error::TypeError, "args may not be deleted");
  self.as<Exception>()->arguments.set(self.as_object(), TRY(to_tuple(vm, value)));
  return true;
}

Value get_traceback(Vm&, Value self) { return or_none(self.as<Exception>()->traceback); }

bool set_traceback(Vm& vm, Value self, Value value) {
  if (!value) return raise(vm, Error::TypeError, "__traceback__ may not be deleted");
  if (!value.is_none() && !value.is<Traceback>())
    return raise(vm, Error::TypeError, "__traceback__ must be a traceback or None");
  self.as<Exception>()->traceback.set(self.as_object(), value.is_none() ? nullptr : value.as<Traceback>());
  return true;
}

bool set_link(Vm& vm, Value self, Field<Exception*>& link, const char* role, Value value) {
  if (!value) return raise(vm, Error::TypeError, "__{}__ may not be deleted", role);
  if (!value.is_none() && !value.is<Exception>())
    return raise(vm, Error::TypeError, "exception {} must be None or derive from BaseException", role);
  link.set(self.as_object(), value.is_none() ? nullptr : value.as<Exception>());
  return true;
}

Value get_context(Vm&, Value self) { return or_none(self.as<Exception>()->context); }

bool set_context(Vm& vm, Value self, Value value) {
  return set_link(vm, self, self.as<Exception>()->context, "context", value);
}

Value get_cause(Vm&, Value self) { return or_none(self.as<Exception>()->cause); }

bool set_cause(Vm& vm, Value self, Value value) {
  MUST(set_link(vm, self, self.as<Exception>()->cause, "cause", value));
  self.as_object()->flags |= Exception::suppresses_context;
  return true;
}

Value get_suppresses_context(Vm&, Value self) {
  return Value::boolean((self.as_object()->flags & Exception::suppresses_context) != 0);
}

bool set_suppresses_context(Vm& vm, Value self, Value value) {
  if (!value) return raise(vm, Error::TypeError, "can't delete numeric/char attribute");
  if (!value.is_bool()) return raise(vm, Error::TypeError, "attribute value type must be bool");
  self.as_object()->flags &= ~Exception::suppresses_context;
  if (value.as_bool()) self.as_object()->flags |= Exception::suppresses_context;
  return true;
}

Value with_traceback(Vm& vm, Arguments arguments) {
  MUST(set_traceback(vm, arguments[0], arguments[1]));
  return arguments[0];
}

Value add_note(Vm& vm, Arguments arguments) {
  if (!arguments[1].is<Str>())
    return raise(vm, Error::TypeError, "note must be a str, not '{}'", type_name(vm, arguments[1]));
  Str* name = intern(vm, "__notes__");
  Value notes = TRY(find_attribute(vm, arguments[0], name));
  if (!notes) {
    notes = new_list(vm);
    MUST(set_attribute(vm, arguments[0], name, notes));
  }
  if (!notes.is<List>()) return raise(vm, Error::TypeError, "Cannot add note: __notes__ is not a list");
  append(vm, notes.as<List>(), arguments[1]);
  return Value::none();
}

Value reduce_exception(Vm& vm, Arguments arguments) {
  const Value self = arguments[0];
  const Value state = TRY(get_attribute(vm, self, vm.name(Special::dict)));
  if (state.is<Dict>() && state.as<Dict>()->length == 0)
    return new_tuple(vm, {class_of(vm, self), self.as<Exception>()->arguments});
  return new_tuple(vm, {class_of(vm, self), self.as<Exception>()->arguments, state});
}

Value set_exception_state(Vm& vm, Arguments arguments) {
  if (arguments[1].is_none()) return Value::none();
  if (!arguments[1].is<Dict>()) return raise(vm, Error::TypeError, "state is not a dictionary");
  const Dict* state = copy_dict(vm, arguments[1].as<Dict>());
  for (std::int64_t at = 0; const DictEntry* entry = next_entry(state, at);) {
    if (!entry->key.is<Str>())
      return raise(vm, Error::TypeError, "attribute name must be string, not '{}'", type_name(vm, entry->key));
    MUST(set_attribute(vm, arguments[0], intern(vm, entry->key.as<Str>()), entry->value));
  }
  return Value::none();
}

constexpr FunctionSpec exception_methods[] = {
    {"with_traceback(traceback, /)", with_traceback},
    {"add_note(note, /)", add_note},
    {"__reduce__()", reduce_exception},
    {"__setstate__(state, /)", set_exception_state},
};

constexpr PropertySpec exception_properties[] = {
    {"args", get_arguments, set_arguments},
    {"__traceback__", get_traceback, set_traceback},
    {"__context__", get_context, set_context},
    {"__cause__", get_cause, set_cause},
    {"__suppress_context__", get_suppresses_context, set_suppresses_context},
};

void trace_traceback(Object* self, Tracer& tracer) {
  tracer.visit(static_cast<Traceback*>(self)->next);
  tracer.visit(static_cast<Traceback*>(self)->code);
}

Value get_next(Vm&, Value self) { return or_none(self.as<Traceback>()->next); }

bool set_next(Vm& vm, Value self, Value value) {
  if (!value) return raise(vm, Error::TypeError, "can't delete tb_next attribute");
  if (!value.is_none() && !value.is<Traceback>())
    return raise(vm, Error::TypeError, "expected traceback object, got '{}'", type_name(vm, value));
  Traceback* next = value.is_none() ? nullptr : value.as<Traceback>();
  for (const Traceback* entry = next; entry != nullptr; entry = entry->next)
    if (entry == self.as<Traceback>()) return raise(vm, Error::ValueError, "traceback loop detected");
  self.as<Traceback>()->next.set(self.as_object(), next);
  return true;
}

Value get_line(Vm& vm, Value self) {
  const auto* entry = self.as<Traceback>();
  return Value::small_int(vm.engine->places_of(entry->code, entry->position).front().line);
}

// What the `traceback` module reads in place of a frame: a list of (filename, line, name, *underline).
Value get_places(Vm& vm, Value self) {
  const auto* entry = self.as<Traceback>();
  List* places = new_list(vm);
  if (entry->code->is_hidden) return places;
  for (const auto& [name, line, underline] : vm.engine->places_of(entry->code, entry->position))
    append(vm, places,
           new_tuple(vm, {entry->code->filename, Value::small_int(line), new_str(vm, name),
                          Value::small_int(underline.start), Value::small_int(underline.end),
                          Value::small_int(underline.focus_start), Value::small_int(underline.focus_end)}));
  return places;
}

Value refuse_frame(Vm& vm, Value) {
  return raise(vm, Error::NotImplementedError, "frame objects are not supported; use traceback.extract_tb");
}

constexpr PropertySpec traceback_properties[] = {
    {"tb_next", get_next, set_next},
    {"tb_lineno", get_line},
    {"tb_frame", refuse_frame},
    {"_places", get_places},
};

Exception* as_instance(Vm& vm, Value instance_or_class, const char* complaint) {
  if (instance_or_class.is<Exception>()) return instance_or_class.as<Exception>();
  if (!is_exception_class(instance_or_class)) return raise(vm, Error::TypeError, complaint);
  return instantiate_exception(vm, instance_or_class.as<Class>(), {});
}

}  // namespace

constinit const TypeSpec exception_type{
    .name = "BaseException",
    .layout = Layout::exception,
    .can_subclass = true,
    .has_attributes = true,
    .trace = trace_exception,
    .construct = construct_exception,
    .initialize = initialize_exception,
    .repr = exception_repr,
    .str = exception_str,
    .methods = exception_methods,
    .properties = exception_properties,
};

constinit const TypeSpec traceback_type{
    .name = "traceback",
    .layout = Layout::traceback,
    .trace = trace_traceback,
    .properties = traceback_properties,
};

bool is_exception_class(Value value) {
  return value.is<Class>() && value.as<Class>()->native->layout == Layout::exception;
}

Exception* new_exception(Vm& vm, Class* type, Tuple* arguments) {
  auto* exception = allocate_instance<Exception>(vm, type);
  exception->arguments.set(exception, arguments);
  return exception;
}

Exception* instantiate_exception(Vm& vm, Class* type, Arguments arguments) {
  if (arguments.keywords == nullptr && is_plain_exception_class(vm, type))
    return new_exception(vm, type, new_tuple(vm, arguments.positional()));
  const Value instance = TRY(call(vm, type, arguments));
  if (instance.is<Exception>()) return instance.as<Exception>();
  return raise(vm, Error::TypeError, "calling {} should have returned an instance of BaseException, not {}",
               TRY(repr_of(vm, type)), TRY(repr_of(vm, class_of(vm, instance))));
}

Exception* exception_to_raise(Vm& vm, Value raised, Value cause) {
  Exception* exception = TRY(as_instance(vm, raised, "exceptions must derive from BaseException"));
  if (!cause) return exception;
  if (!cause.is_none()) cause = TRY(as_instance(vm, cause, "exception causes must derive from BaseException"));
  MUST(set_cause(vm, exception, cause));
  return exception;
}

void link_context(Exception* exception, Exception* handled) {
  if (exception == handled) return;
  // A script may have tied the chain into a cycle, which the walker at half speed finds.
  Exception* slow = handled;
  bool slow_moves = false;
  for (Exception* link = handled; link->context; slow_moves = !slow_moves) {
    if (link->context.get() == exception) {
      link->context.set(link, nullptr);
      break;
    }
    link = link->context;
    if (link == slow) break;
    if (slow_moves) slow = slow->context;
  }
  exception->context.set(exception, handled);
}

void add_traceback(Vm& vm, Exception* exception, Code* code, std::int64_t position) {
  auto* entry = allocate<Traceback>(vm);
  entry->next.set(entry, exception->traceback);
  entry->code.set(entry, code);
  entry->position = position;
  exception->traceback.set(exception, entry);
}

Result<bool> exception_matches(Vm& vm, Value exception, Value classes) {
  bool matches = false;
  for (const Value candidate :
       classes.is<Tuple>() ? classes.as<Tuple>()->span() : std::span<const Value>(&classes, 1)) {
    if (!is_exception_class(candidate))
      return raise(vm, Error::TypeError, "catching classes that do not inherit from BaseException is not allowed");
    matches = matches || has_class(vm, exception, candidate.as<Class>());
  }
  return matches;
}

Value stop_iteration_value(Vm&, Exception* stop_iteration) { return detail_of(stop_iteration, Detail::value); }

}  // namespace viper
