// Built-in functions, the hidden Viper code behind some of them, and bound methods.
#include "runtime/engine.h"
#include "runtime/gc/tracer.h"
#include "runtime/host/host_hooks.h"
#include "runtime/modules/embedded_sources.h"
#include "runtime/modules/sys.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/hidden_code.h"
#include "runtime/objects/instance.h"
#include "runtime/objects/list.h"
#include "runtime/objects/members.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/native_signature.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/special_methods.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

// Hidden code.

constexpr char original_builtins_key = 0;
constexpr char hidden_files_key = 0;

Dict* run_hidden_file(Vm& vm, std::string_view file) {
  const std::string path = "builtins/" + std::string(file) + ".vp";
  for (const EmbeddedSource& source : embedded_sources()) {
    if (source.path != path) continue;
    const Value builtins = vm.state(&original_builtins_key);
    Dict* globals = builtins ? copy_dict(vm, builtins.as<Dict>()) : new_dict(vm);
    set_name(vm, globals, vm.name(Special::name), intern(vm, "builtins"));
    Code* code = TRY(vm.engine->compile(source.text, true, intern(vm, "<builtin>"), CompileMode::file));
    MUST(vm.engine->run_code(code, globals, globals));
    return globals;
  }
  return raise(vm, Error::SystemError, "{} is not built in", path);
}

Dict* hidden_globals(Vm& vm, std::string_view file) {
  Value files = vm.state(&hidden_files_key);
  if (!files) vm.state(&hidden_files_key) = files = new_dict(vm);
  if (const Value known = get_name(vm, files.as<Dict>(), file)) return known.as<Dict>();
  Dict* globals = TRY(run_hidden_file(vm, file));
  set_name(vm, files.as<Dict>(), file, globals);
  return globals;
}

// Built-in functions.

void trace_native(Object* self, Tracer& tracer) {
  const auto* function = static_cast<NativeFunction*>(self);
  tracer.visit(function->owner);
  tracer.visit(function->name);
  tracer.visit(function->module_name);
  tracer.visit(function->script_body);
  tracer.visit(function->parsed_signature);
}

// A bound built-in method inherits from the type of built-in functions, so it may be given in place of one.
const NativeFunction* native_function_in(Value self) {
  return (self.is<BoundMethod>() ? self.as<BoundMethod>()->function.get() : self).as<NativeFunction>();
}

Str* native_repr(Vm& vm, Value self) {
  const auto* function = native_function_in(self);
  if (function->body == raise_system_exit && str_equal(function->module_name, "builtins"))
    return format_message(vm, "Use {}() or Ctrl-D (i.e. EOF) to exit", {function->name});
  if (!function->owner) return format_message(vm, "<built-in function {}>", {function->name});
  if (function->spec->kind == MethodKind::static_method)
    return format_message(vm, "<built-in method {} of type object at {}>",
                          {function->name, address_of(function->owner)});
  return format_message(vm, "<method '{}' of '{}' objects>", {function->name, function->owner->name});
}

Value bind_native_function(Vm& vm, Value self, Value instance, Class* owner) {
  if (self.is<BoundMethod>()) return self;
  const auto* function = self.as<NativeFunction>();
  if (!function->owner || function->spec->kind == MethodKind::static_method) return self;
  if (function->spec->kind == MethodKind::class_method)
    return new_bound_method(vm, self, owner != nullptr ? owner : class_of(vm, instance));
  return instance ? new_bound_method(vm, self, instance) : self;
}

Value get_native_qualified_name(Vm& vm, Value self) {
  const auto* function = native_function_in(self);
  return function->owner ? format_message(vm, "{}.{}", {function->owner->qualified_name, function->name})
                         : function->name.get();
}

Value get_native_module(Vm&, Value self) {
  const auto* function = native_function_in(self);
  return function->module_name && !function->owner ? function->module_name : Value::none();
}

Value get_native_owner(Vm& vm, Value self) {
  if (Class* owner = native_function_in(self)->owner) return owner;
  return raise(vm, Error::AttributeError, "'{}' object has no attribute '__objclass__'", type_name(vm, self));
}

constexpr PropertySpec native_properties[] = {
    {"__name__", [](Vm&, Value self) -> Value { return native_function_in(self)->name; }},
    {"__qualname__", get_native_qualified_name},
    {"__module__", get_native_module},
    {"__objclass__", get_native_owner},
    {"__doc__", [](Vm&, Value) { return Value::none(); }},
};

constexpr FunctionSpec native_methods[] = {
    {"__reduce__()", [](Vm& vm, Arguments arguments) { return get_native_qualified_name(vm, arguments[0]); }},
};

// Bound methods.

void trace_method(Object* self, Tracer& tracer) {
  tracer.visit(static_cast<BoundMethod*>(self)->function);
  tracer.visit(static_cast<BoundMethod*>(self)->self);
}

BoundMethod* fill_method(BoundMethod* method, Value function, Value self) {
  method->function.set(method, function);
  method->self.set(method, self);
  return method;
}

Value construct_method(Vm& vm, Class*, Arguments arguments) {
  std::array<Value, 2> bound;
  MUST(bind_native(vm, "method(function, instance, /)", arguments, bound));
  if (!is_callable(vm, bound[0])) return raise(vm, Error::TypeError, "first argument must be callable");
  if (bound[1].is_none()) return raise(vm, Error::TypeError, "instance must not be None");
  return fill_method(allocate<BoundMethod>(vm), bound[0], bound[1]);
}

Str* method_repr(Vm& vm, Value self) {
  const Value function = self.as<BoundMethod>()->function;
  const Value instance = self.as<BoundMethod>()->self;
  if (function.is<NativeFunction>() && function.as<NativeFunction>()->owner) {
    return format_message(vm, "<built-in method {} of {} object at {}>",
                          {function.as<NativeFunction>()->name, type_name(vm, instance), address_of(instance)});
  }
  if (is_native(vm, function, slot_wrapper_type)) {
    const Value name = TRY(get_attribute(vm, function, vm.name(Special::name)));
    return format_message(vm, "<method-wrapper '{}' of {} object at {}>",
                          {name.as<Str>(), type_name(vm, instance), address_of(instance)});
  }
  Value name = TRY(find_attribute(vm, function, vm.name(Special::qualname)));
  if (!name) name = TRY(find_attribute(vm, function, vm.name(Special::name)));
  return format_message(vm, "<bound method {} of {}>",
                        {name.is<Str>() ? name.as<Str>() : vm.characters['?'], TRY(repr_of(vm, instance))});
}

Result<std::int64_t> hash_method(Vm& vm, Value self) {
  const auto* method = self.as<BoundMethod>();
  const std::int64_t hash = TRY(hash_of(vm, method->function)) ^ identity_hash(method->self);
  return hash == -1 ? -2 : hash;
}

Value compare_methods(Vm& vm, Comparison comparison, Value self, Value other) {
  if (!other.is<BoundMethod>() || (comparison != Comparison::equal && comparison != Comparison::not_equal))
    return Value::not_implemented();
  const auto* left = self.as<BoundMethod>();
  const auto* right = other.as<BoundMethod>();
  const bool same = is_identical(left->self, right->self) && TRY(is_equal(vm, left->function, right->function));
  return Value::boolean(same == (comparison == Comparison::equal));
}

// What the method type itself lacks is read from the function.
Value get_method_attribute(Vm& vm, Value self, Str* name) {
  Class* type = class_of(vm, self);
  const bool describes_function = name == vm.name(Special::doc) || name == vm.name(Special::module);
  if (const Value found = describes_function ? Value() : find_in_class(vm, type, name))
    return bind_descriptor(vm, found, self, type);
  MUST(check_stack(vm));
  return get_attribute(vm, self.as<BoundMethod>()->function, name);
}

Value reduce_method(Vm& vm, Arguments arguments) {
  const auto* method = arguments[0].as<BoundMethod>();
  const Value name = TRY(get_attribute(vm, method->function, vm.name(Special::name)));
  const Value getter = get_name(vm, vm.builtins, "getattr");
  if (!getter) return raise(vm, Error::AttributeError, "getattr");
  return new_tuple(vm, {getter, new_tuple(vm, {method->self, name})});
}

// What is set on a function can be read through its methods, too.
Value list_method_names(Vm& vm, Arguments arguments) {
  Dict* names = snapshot_attributes(vm, arguments[0].as<BoundMethod>()->function);
  for (const Value ancestor : class_of(vm, arguments[0])->mro->span())
    MUST(dict_update(vm, names, attributes_of(vm, ancestor.as<Class>())));
  return to_list(vm, names);
}

constexpr FunctionSpec method_methods[] = {{"__reduce__()", reduce_method}, {"__dir__()", list_method_names}};

constexpr PropertySpec method_properties[] = {
    {"__self__", [](Vm&, Value self) -> Value { return self.as<BoundMethod>()->self; }},
    {"__func__", [](Vm&, Value self) -> Value { return self.as<BoundMethod>()->function; }},
};

// Bound methods work alike, but programs tell those written in Python from the others by their type and `__func__`.
constexpr TypeSpec method_type(const char* name, const TypeSpec* base, bool is_built_in) {
  TypeSpec spec{
      .name = name,
      .layout = Layout::bound_method,
      .trace = trace_method,
      .construct = is_built_in ? nullptr : construct_method,
      .repr = method_repr,
      .hash = hash_method,
      .compare = compare_methods,
      .call = [](Vm& vm, Value self, Arguments arguments) { return call(vm, self, arguments); },
      .get_attribute = get_method_attribute,
      .methods = method_methods,
      .properties = std::span<const PropertySpec>(method_properties).first(is_built_in ? 1 : 2),
  };
  spec.base = base;
  return spec;
}

constexpr TypeSpec built_in_method_type = method_type("builtin_function_or_method", &native_function_type, true);
constexpr TypeSpec method_wrapper_type = method_type("method-wrapper", nullptr, true);

}  // namespace

constinit const TypeSpec native_function_type{
    .name = "builtin_function_or_method",
    .layout = Layout::native_function,
    .trace = trace_native,
    .destroy = destroy_host_function,
    .repr = native_repr,
    .call = [](Vm& vm, Value self, Arguments arguments) { return call(vm, self, arguments); },
    .descriptor_get = bind_native_function,
    .methods = native_methods,
    .properties = native_properties,
};

constinit const TypeSpec bound_method_type = method_type("method", nullptr, false);

NativeFunction* new_native_function(Vm& vm, const FunctionSpec& spec, Class* owner, Str* module_name) {
  const NativeSignature signature(spec.signature);
  auto* function = allocate<NativeFunction>(vm);
  function->body = spec.body;
  function->spec = &spec;
  // The shortcut checks `self` as an instance, and moves no arguments.
  if ((owner != nullptr && spec.kind == MethodKind::class_method) || signature.always_needs_binding()) {
    function->fewest_arguments = UINT32_MAX;
  } else {
    const std::uint32_t self_count = owner != nullptr && spec.kind == MethodKind::instance ? 1 : 0;
    function->fewest_arguments = self_count + signature.required_count;
    function->most_arguments = signature.has_star ? UINT32_MAX : self_count + signature.positional_count;
  }
  function->owner.set(function, owner);
  function->module_name.set(function, module_name);
  function->name.set(function, intern(vm, signature.name));
  return function;
}

void remember_builtins(Vm& vm) {
  Dict* originals = copy_dict(vm, vm.builtins);
  vm.state(&original_builtins_key) = originals;
}

Function* hidden_function(Vm& vm, std::string_view file, std::string_view name) {
  const Value function = get_name(vm, TRY(hidden_globals(vm, file)), name);
  if (function.is<Function>()) return function.as<Function>();
  return raise(vm, Error::SystemError, "builtins/{}.vp does not define {}", file, name);
}

Function* script_body_of(Vm& vm, NativeFunction* function) {
  if (!function->script_body) {
    const std::string name = to_utf8(function->name);
    function->script_body.set(function, TRY(hidden_function(vm, name, name)));
  }
  return function->script_body;
}

BoundMethod* new_bound_method(Vm& vm, Value function, Value self) {
  const TypeSpec* built_in = nullptr;
  if (function.is<NativeFunction>() && function.as<NativeFunction>()->owner)
    built_in = &built_in_method_type;
  else if (!function.is<Function>() && is_native(vm, function, slot_wrapper_type))
    built_in = &method_wrapper_type;
  return fill_method(
      built_in != nullptr ? allocate_instance<BoundMethod>(vm, class_for(vm, *built_in)) : allocate<BoundMethod>(vm),
      function, self);
}

}  // namespace viper
