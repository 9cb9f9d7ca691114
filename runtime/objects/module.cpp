// Module objects, whose attributes are their globals.
#include "runtime/objects/module.h"

#include "runtime/engine.h"
#include "runtime/gc/tracer.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/list.h"
#include "runtime/objects/shape_tree.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/attribute_rules.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

Value construct_module(Vm& vm, Class* type, Arguments) {
  auto* module = static_cast<Module*>(allocate_sole_instance(vm, type, Layout::module, sizeof(Module)));
  module->globals.set(module, new_dict(vm));
  return module;
}

void add_standard_names(Vm& vm, Dict* globals, Value name, Value documentation) {
  set_name(vm, globals, vm.name(Special::name), name);
  set_name(vm, globals, vm.name(Special::doc), documentation);
  for (const char* unset : {"__package__", "__loader__", "__spec__"})
    set_name(vm, globals, intern(vm, unset), Value::none());
}

bool initialize_module(Vm& vm, Value self, Arguments arguments) {
  Value bound[2];
  MUST(bind_native(vm, "module(name, doc=)", arguments, bound));
  if (!bound[0].is<Str>())
    return raise(vm, Error::TypeError, "module() argument 'name' must be str, not {}", type_name(vm, bound[0]));
  add_standard_names(vm, self.as<Module>()->globals, bound[0], bound[1] ? bound[1] : Value::none());
  return true;
}

Str* module_repr(Vm& vm, Value self) {
  Dict* globals = self.as<Module>()->globals;
  const Value name = get_name(vm, globals, vm.name(Special::name));
  const Str* quoted = TRY(repr_of(vm, name ? name : new_str(vm, "?")));
  if (const Value file = get_name(vm, globals, vm.name(Special::file)))
    return format_message(vm, "<module {} from {}>", {quoted, TRY(repr_of(vm, file))});
  const bool is_imported = name.is<Str>() && get_name(vm, vm.modules, name.as<Str>()) == self;
  return format_message(vm, is_imported ? "<module {} (built-in)>" : "<module {}>", {quoted});
}

Value get_module_attribute(Vm& vm, Value self, Str* name) {
  if (const Value value = TRY(find_attribute_plainly(vm, self, name))) return value;
  Dict* globals = self.as<Module>()->globals;
  if (const Value fallback = get_name(vm, globals, vm.name(Special::getattr))) {
    MUST(check_stack(vm));
    if (const Value value = call(vm, fallback, {name})) return value;
    return name_missing_attribute(vm, self, name);
  }
  return raise_no_attribute(vm, self, name);
}

Value list_names(Vm& vm, Arguments arguments) {
  Dict* globals = arguments[0].as<Module>()->globals;
  if (const Value hook = get_name(vm, globals, vm.name(Special::dir))) return call(vm, hook, Arguments{});
  return to_list(vm, globals);
}

Value get_annotations(Vm& vm, Value self) {
  Dict* globals = self.as<Module>()->globals;
  Str* name = vm.name(Special::annotations);
  if (!get_name(vm, globals, name)) set_name(vm, globals, name, new_dict(vm));
  return get_name(vm, globals, name);
}

bool set_annotations(Vm& vm, Value self, Value value) {
  Dict* globals = self.as<Module>()->globals;
  if (value) {
    set_name(vm, globals, vm.name(Special::annotations), value);
  } else if (!remove_name(vm, globals, vm.name(Special::annotations))) {
    return raise(vm, Error::AttributeError, "__annotations__");
  }
  return true;
}

constexpr FunctionSpec methods[]{{"__dir__()", list_names}};
constexpr PropertySpec properties[]{{"__annotations__", get_annotations, set_annotations}};

}  // namespace

Module* new_module(Vm& vm, Str* name) {
  auto* module = construct_module(vm, core_class(vm, Layout::module), {}).as<Module>();
  add_standard_names(vm, module->globals, name, Value::none());
  return module;
}

Module* new_native_module(Vm& vm, const ModuleSpec& spec) {
  Module* module = new_module(vm, intern(vm, spec.name));
  define_functions(vm, module->globals, spec.functions, spec.name);
  for (const TypeSpec* type_spec : spec.types) {
    Class* type = class_for(vm, *type_spec);
    set_name(vm, module->globals, type->name, type);
  }
  if (spec.initialize != nullptr) MUST(spec.initialize(vm, module));
  return module;
}

void define(Vm& vm, Module* module, std::string_view name, Value value) {
  set_name(vm, module->globals, intern(vm, name), value);
}

void define_functions(Vm& vm, Dict* globals, std::span<const FunctionSpec> functions, std::string_view module_name) {
  Str* module = intern(vm, module_name);
  for (const FunctionSpec& spec : functions) {
    NativeFunction* function = new_native_function(vm, spec, nullptr, module);
    set_name(vm, globals, function->name, function);
  }
}

Value import_attribute(Vm& vm, std::string_view module, std::string_view name) {
  return get_attribute(vm, TRY(vm.engine->import_module(intern(vm, module))), name);
}

constinit const TypeSpec module_type{
    .name = "module",
    .layout = Layout::module,
    .can_subclass = true,
    .trace = [](Object* self, Tracer& tracer) { tracer.visit(static_cast<Module*>(self)->globals); },
    .construct = construct_module,
    .initialize = initialize_module,
    .repr = module_repr,
    .get_attribute = get_module_attribute,
    .methods = methods,
    .properties = properties,
};

}  // namespace viper
