// The table of primitives, and those for names, definitions, containers, exceptions and coroutines.
#include "interp/bytecode/primitives.h"

#include "interp/helpers.h"
#include "interp/import.h"
#include "runtime/builtins/builtins.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/exception.h"
#include "runtime/objects/generator.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/set.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

#define VIPER_AS_PRIMITIVE(name) Primitive{#name, primitives::name},
constexpr std::array primitive_table{VIPER_PRIMITIVES(VIPER_AS_PRIMITIVE)};

Value none_or_failure(bool has_succeeded) { return has_succeeded ? Value::none() : Value(); }

bool has_layout(Value value, Layout layout) { return value.is_object() && value.as_object()->layout == layout; }

// Empty if the name is absent.
Result<Value> find_in_namespace(Vm& vm, Value names, Str* name) {
  if (names.is_exact<Dict>()) return get_name(vm, names.as<Dict>(), name);
  const Value found = get_item(vm, names, name);
  if (!found && !catch_error(vm, Error::KeyError)) return Failure{};
  return found;
}

Failure raise_undefined_name(Vm& vm, Str* name) {
  return raise(vm, Error::NameError, "name '{}' is not defined", name);
}

Failure raise_bad_star(Vm& vm, Value value) {
  return raise(vm, Error::TypeError, "Value after * must be an iterable, not {}", type_name(vm, value));
}

Result<bool> is_mapping(Vm& vm, Value value) {
  return value.is<Dict>() || static_cast<bool>(TRY(find_attribute(vm, value, intern(vm, "keys"))));
}

// The iterator behind `await value`. Empty, without raising, if the value is not awaitable.
Result<Value> find_awaited_iterator(Vm& vm, Value value) {
  if (has_layout(value, Layout::coroutine)) return value;
  if (value.is<Generator>() && (value.as<Generator>()->code->flags & Generator::code_is_awaitable) != 0) return value;
  const Value method = find_special(vm, value, Special::await);
  if (!method) return Value();
  const Value iterator = TRY(call_found(vm, method, value, {}));
  if (has_layout(iterator, Layout::coroutine)) return raise(vm, Error::TypeError, "__await__() returned a coroutine");
  if (!find_special(vm, iterator, Special::next)) {
    return raise(vm, Error::TypeError, "__await__() returned non-iterator of type '{}'", type_name(vm, iterator));
  }
  return iterator;
}

}  // namespace

const Primitive& primitive_at(std::int32_t index) { return primitive_table[static_cast<std::size_t>(index)]; }

// ---- Names ----

Value primitives::load_name(Vm& vm, Arguments arguments) {
  Str* name = arguments[1].as<Str>();
  Value found = TRY(find_in_namespace(vm, arguments[0], name));
  if (!found) found = get_name(vm, arguments[2].as<Dict>(), name);
  if (!found) found = get_name(vm, builtins_for(vm, arguments[2].as<Dict>()), name);
  return found ? found : raise_undefined_name(vm, name);
}

Value primitives::load_class_variable(Vm& vm, Arguments arguments) {
  Str* name = arguments[1].as<Str>();
  Value found = TRY(find_in_namespace(vm, arguments[0], name));
  if (!found) found = arguments[2].as<Cell>()->value;
  if (found) return found;
  return raise(vm, Error::NameError,
               "cannot access free variable '{}' where it is not associated with a value in enclosing scope", name);
}

Value primitives::delete_name(Vm& vm, Arguments arguments) {
  if (set_item(vm, arguments[0], arguments[1], Value())) return Value::none();
  return catch_error(vm, Error::KeyError) ? raise_undefined_name(vm, arguments[1].as<Str>()) : Failure{};
}

Value primitives::delete_attribute(Vm& vm, Arguments arguments) {
  return none_or_failure(set_attribute(vm, arguments[0], arguments[1].as<Str>(), Value()));
}

Value primitives::delete_item(Vm& vm, Arguments arguments) {
  return none_or_failure(set_item(vm, arguments[0], arguments[1], Value()));
}

Value primitives::setup_annotations(Vm& vm, Arguments arguments) {
  Str* name = vm.name(Special::annotations);
  if (TRY(find_in_namespace(vm, arguments[0], name))) return Value::none();
  return none_or_failure(set_item(vm, arguments[0], name, new_dict(vm)));
}

Value primitives::collect_locals(Vm& vm, Arguments arguments) {
  constexpr std::size_t first_variable = 3;
  Dict* locals = arguments[0].as<Dict>();
  const Tuple* names = arguments[1].as<Tuple>();
  for (std::int64_t index = 0; index < names->length; ++index) {
    Value value = arguments[first_variable + static_cast<std::size_t>(index)];
    if (index >= arguments[2].as_small_int()) value = value.as<Cell>()->value;
    if (value) {
      set_name(vm, locals, names->at(index).as<Str>(), value);
    } else {
      (void)remove_name(vm, locals, names->at(index).as<Str>());
    }
  }
  return locals;
}

Value primitives::call_with_scope(Vm& vm, Arguments arguments) {
  const Value callee = arguments[0];
  const Arguments given{arguments.values + 1, arguments.count - 3};
  const Value globals = arguments[arguments.count - 2];
  const Value locals = arguments[arguments.count - 1];
  const auto is_builtin = [&](std::string_view name) {
    return callee.is<NativeFunction>() && !callee.as<NativeFunction>()->owner &&
           str_equal(callee.as<NativeFunction>()->name, name);
  };
  if (given.count > 0 && (is_builtin("eval") || is_builtin("exec"))) {
    return call(vm, callee, {given[0], globals, given[2].is_absent_or_none() ? locals : given[2]});
  }
  if (given.count == 0 && is_builtin("globals")) return globals;
  if (given.count == 0 && (is_builtin("locals") || is_builtin("vars"))) return locals;
  if (given.count == 0 && is_builtin("dir")) {
    List* names = TRY(to_list(vm, TRY(call_method(vm, locals, "keys", {}))));
    MUST(sort_list(vm, names));
    return names;
  }
  return call(vm, callee, given);
}

// ---- Imports and definitions ----

Value primitives::import_name(Vm& vm, Arguments arguments) {
  return viper::import_name(vm, arguments[0].as<Str>(), arguments[1].as<Dict>(), arguments[2],
                            arguments[3].as_small_int(), arguments[4].as_small_int() != 0);
}

Value primitives::import_from(Vm& vm, Arguments arguments) {
  return viper::import_from(vm, arguments[0], arguments[1].as<Str>());
}

Value primitives::import_star(Vm& vm, Arguments arguments) {
  return none_or_failure(viper::import_star(vm, arguments[0], arguments[1]));
}

Value primitives::build_class(Vm& vm, Arguments arguments) {
  Dict* keywords = arguments[3].is_none() ? nullptr : arguments[3].as<Dict>();
  return viper::build_class(vm, arguments[0].as<Function>(), arguments[1].as<Str>(), arguments[2].as<Tuple>(),
                            keywords);
}

Value primitives::implicit_super(Vm& vm, Arguments arguments) {
  const bool is_builtin = arguments[0] == core_class(vm, Layout::super);
  return call(vm, arguments[0], is_builtin ? arguments.without_first() : Arguments{});
}

Value primitives::call_type_helper(Vm& vm, Arguments arguments) {
  Function* helper = TRY(hidden_function(vm, "type_parameters", arguments[0].as<Str>()->latin1()));
  return call(vm, helper, arguments.without_first());
}

Value primitives::print_expression(Vm& vm, Arguments arguments) {
  return call(vm, TRY(import_attribute(vm, "sys", "displayhook")), arguments);
}

// ---- Containers ----

Value primitives::list_extend(Vm& vm, Arguments arguments) {
  if (!is_iterable(vm, arguments[1])) return raise_bad_star(vm, arguments[1]);
  return none_or_failure(extend(vm, arguments[0].as<List>(), arguments[1]));
}

Value primitives::list_to_tuple(Vm& vm, Arguments arguments) { return to_tuple(vm, arguments[0]); }

Value primitives::prepend(Vm& vm, Arguments arguments) {
  const Value iterable = arguments.positional().back();
  if (!is_iterable(vm, iterable)) return raise_bad_star(vm, iterable);
  const Tuple* rest = TRY(to_tuple(vm, iterable));
  const auto leading = static_cast<std::int64_t>(arguments.count) - 1;
  MUST(check_allocation(vm, static_cast<std::uint64_t>(leading + rest->length), sizeof(Value)));
  Tuple* all = allocate_tuple(vm, leading + rest->length);
  for (std::int64_t index = 0; index < all->length; ++index) {
    all->set(index, index < leading ? arguments.values[index] : rest->at(index - leading));
  }
  return all;
}

Value primitives::build_set(Vm& vm, Arguments arguments) {
  Set* set = new_set(vm);
  for (const Value item : arguments.positional()) MUST(viper::set_add(vm, set, item));
  return set;
}

Value primitives::set_add(Vm& vm, Arguments arguments) {
  return none_or_failure(viper::set_add(vm, arguments[0].as<Set>(), arguments[1]));
}

Value primitives::set_update(Vm& vm, Arguments arguments) {
  return none_or_failure(viper::set_update(vm, arguments[0].as<Set>(), arguments[1]));
}

Value primitives::dict_update(Vm& vm, Arguments arguments) {
  if (!TRY(is_mapping(vm, arguments[1]))) {
    return raise(vm, Error::TypeError, "'{}' object is not a mapping", type_name(vm, arguments[1]));
  }
  return none_or_failure(viper::dict_update(vm, arguments[0].as<Dict>(), arguments[1]));
}

Value primitives::merge_keywords(Vm& vm, Arguments arguments) {
  const Value mapping = arguments[1];
  const Value callee = arguments[2];
  if (!TRY(is_mapping(vm, mapping))) {
    const Str* description = TRY(helpers::describe_callee(vm, callee));
    return raise(vm, Error::TypeError, "{} argument after ** must be a mapping, not {}", description,
                 type_name(vm, mapping));
  }
  Dict* merged = arguments[0].as<Dict>();
  Dict* more = mapping.is_exact<Dict>() ? mapping.as<Dict>() : new_dict(vm);
  if (mapping != more) MUST(viper::dict_update(vm, more, mapping));
  for (std::int64_t position = 0; const DictEntry* entry = next_entry(more, position);) {
    const Value key = entry->key;
    const std::int64_t old_length = merged->length;
    MUST(dict_set(vm, merged, key, entry->value));
    if (merged->length != old_length) continue;
    const Str* description = TRY(helpers::describe_callee(vm, callee));
    return raise(vm, Error::TypeError, "{} got multiple values for keyword argument '{}'", description,
                 TRY(str_of(vm, key)));
  }
  return Value::none();
}

Value primitives::unpack_with_star(Vm& vm, Arguments arguments) {
  return unpack(vm, arguments[0], arguments[1].as_small_int(), arguments[2].as_small_int());
}

Value primitives::iterate(Vm& vm, Arguments arguments) { return viper::iterate(vm, arguments[0]); }

// ---- Coroutines ----

Value primitives::iterate_or_await(Vm& vm, Arguments arguments) {
  return has_layout(arguments[0], Layout::coroutine) ? arguments[0] : viper::iterate(vm, arguments[0]);
}

Value primitives::get_awaitable(Vm& vm, Arguments arguments) {
  if (has_layout(arguments[0], Layout::coroutine)) {
    const auto* coroutine = arguments[0].as<Generator>();
    if (coroutine->state >= 0 && !coroutine->is_unstarted())
      return raise(vm, Error::RuntimeError, "coroutine is being awaited already");
  }
  if (const Value iterator = TRY(find_awaited_iterator(vm, arguments[0]))) return iterator;
  if (arguments.count > 1) {  // the method of a context manager that gave it
    return raise(vm, Error::TypeError, "'async with' received an object from {} that does not implement __await__: {}",
                 arguments[1].as<Str>(), type_name(vm, arguments[0]));
  }
  return raise(vm, Error::TypeError, "object {} can't be used in 'await' expression", type_name(vm, arguments[0]));
}

Value primitives::get_async_iterator(Vm& vm, Arguments arguments) {
  const Value method = find_special(vm, arguments[0], Special::aiter);
  if (!method) {
    return raise(vm, Error::TypeError, "'async for' requires an object with __aiter__ method, got {}",
                 type_name(vm, arguments[0]));
  }
  const Value iterator = TRY(call_found(vm, method, arguments[0], {}));
  if (find_special(vm, iterator, Special::anext)) return iterator;
  return raise(vm, Error::TypeError,
               "'async for' received an object from __aiter__ that does not implement __anext__: {}",
               type_name(vm, iterator));
}

Value primitives::get_async_next(Vm& vm, Arguments arguments) {
  const Value method = find_special(vm, arguments[0], Special::anext);
  if (!method) {
    return raise(vm, Error::TypeError, "'async for' requires an iterator with __anext__ method, got {}",
                 type_name(vm, arguments[0]));
  }
  const Value awaitable = TRY(call_found(vm, method, arguments[0], {}));
  if (const Value iterator = TRY(find_awaited_iterator(vm, awaitable))) return iterator;
  return raise(vm, Error::TypeError, "'async for' received an invalid object from __anext__: {}",
               type_name(vm, awaitable));
}

Value primitives::ends_async_iteration(Vm& vm, Arguments arguments) {
  return Value::boolean(has_class(vm, arguments[0], exception_class(vm, Error::StopAsyncIteration)));
}

// ---- Context managers and exceptions ----

Value primitives::special_method(Vm& vm, Arguments arguments) {
  const Value manager = arguments[0];
  Str* name = arguments[1].as<Str>();
  Class* type = class_of(vm, manager);
  if (const Value found = find_in_class(vm, type, name)) return bind_descriptor(vm, found, manager, type);
  const bool is_async = name->latin1().starts_with("__a");
  const std::string remark = name->latin1().ends_with("exit__") ? " (missed " + to_utf8(name) + " method)" : "";
  return raise(vm, Error::TypeError, "'{}' object does not support the {}context manager protocol{}",
               type_name(vm, manager), is_async ? "asynchronous " : "", remark);
}

Value primitives::type_of(Vm& vm, Arguments arguments) { return class_of(vm, arguments[0]); }

Value primitives::traceback_of(Vm&, Arguments arguments) {
  const Traceback* traceback = arguments[0].as<Exception>()->traceback;
  return traceback != nullptr ? traceback : Value::none();
}

Value primitives::handled_exception(Vm& vm, Arguments) {
  if (vm.execution.handled.is_none()) return raise(vm, Error::RuntimeError, "No active exception to reraise");
  return vm.execution.handled;
}

Value primitives::add_context(Vm& vm, Arguments arguments) {
  auto* exception = arguments[0].as<Exception>();
  const bool was_thrown = !arguments[1];
  if (was_thrown && vm.execution.handled.is<Exception>()) link_context(exception, vm.execution.handled.as<Exception>());
  return exception;
}

Value primitives::assertion_error(Vm& vm, Arguments arguments) {
  return call(vm, exception_class(vm, Error::AssertionError), arguments);
}

}  // namespace viper
