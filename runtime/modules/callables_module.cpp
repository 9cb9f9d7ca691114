// `_callables`: what library code needs in order to pass for a built-in function, and to learn about its callers.
#include "runtime/engine.h"
#include "runtime/objects/class_details.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/generator.h"
#include "runtime/objects/int.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/attributes.h"
#include "runtime/source_files.h"

namespace viper {
namespace {

// Leaves the function out of tracebacks.
Value hidden(Vm& vm, Arguments arguments) {
  if (!arguments[0].is<Function>())
    return raise(vm, Error::TypeError, "expected a function, not '{}'", type_name(vm, arguments[0]));
  arguments[0].as<Function>()->code->is_hidden = true;
  return arguments[0];
}

// A built-in function, which a class does not bind as a method, with a body that the JIT can trace through.
Value builtin(Vm& vm, Arguments arguments) {
  static constexpr FunctionSpec script_spec{"builtin(*args, **kwargs)", nullptr};
  auto* body = TRY(hidden(vm, arguments)).as<Function>();
  const Value module = get_name(vm, body->code->globals, vm.name(Special::name));
  NativeFunction* function =
      new_native_function(vm, script_spec, nullptr, module.is<Str>() ? module.as<Str>() : nullptr);
  function->name.set(function, body->code->name);
  function->script_body.set(function, body);
  return function;
}

// Makes a class pass for a built-in one: it cannot be changed, and error messages name it with its module.
Value builtin_class(Vm& vm, Arguments arguments) {
  if (!arguments[0].is<Class>())
    return raise(vm, Error::TypeError, "expected a class, not '{}'", type_name(vm, arguments[0]));
  details_of(arguments[0].as<Class>()).is_immutable = true;
  return arguments[0];
}

// Lets `await` take the generators that the function makes.
Value make_awaitable(Vm& vm, Arguments arguments) {
  if (!arguments[0].is<Function>())
    return raise(vm, Error::TypeError, "expected a function, not '{}'", type_name(vm, arguments[0]));
  arguments[0].as<Function>()->code->flags |= Generator::code_is_awaitable;
  return arguments[0];
}

// The bound special method, looked up as the language does, in the class alone; or None.
Value special_method(Vm& vm, Arguments arguments) {
  if (!arguments[1].is<Str>())
    return raise(vm, Error::TypeError, "attribute name must be string, not '{}'", type_name(vm, arguments[1]));
  Class* type = class_of(vm, arguments[0]);
  const Value found = find_in_class(vm, type, intern(vm, arguments[1].as<Str>()));
  return found ? bind_descriptor(vm, found, arguments[0], type) : Value::none();
}

Value calling_globals(Vm& vm, Arguments arguments) {
  const std::int64_t frames_up = TRY(to_clamped_int64(vm, arguments[0]));
  Dict* globals =
      frames_up < 0 || frames_up > INT32_MAX ? nullptr : vm.engine->calling_globals(static_cast<int>(frames_up));
  return globals != nullptr ? globals : new_dict(vm);
}

Value read_source_line(Vm& vm, Arguments arguments) {
  if (!arguments[0].is<Str>() || !arguments[1].is_small_int() || arguments[1].as_small_int() > INT32_MAX)
    return vm.empty_str;
  return new_str(
      vm, source_line(vm.grants, to_utf8(arguments[0].as<Str>()), static_cast<int>(arguments[1].as_small_int())));
}

constexpr FunctionSpec functions[] = {
    {"builtin(function, /)", builtin},
    {"builtin_class(cls, /)", builtin_class},
    {"calling_globals(frames_up, /)", calling_globals},
    {"hidden(function, /)", hidden},
    {"index(a, /)", [](Vm& vm, Arguments arguments) { return to_index_value(vm, arguments[0]); }},
    {"make_awaitable(function, /)", make_awaitable},
    {"source_line(filename, line, /)", read_source_line},
    {"special_method(object, name, /)", special_method},
};

}  // namespace

extern const ModuleSpec callables_module{.name = "_callables", .functions = functions};

}  // namespace viper
