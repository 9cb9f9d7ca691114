// Fills the builtins dict. Every start pays for this, so nothing here compiles Viper source.

#include "runtime/builtins/builtins.h"
#include "runtime/builtins/map_filter.h"
#include "runtime/modules/sys.h"
#include "runtime/objects/class.h"
#include "runtime/objects/descriptors.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/exception_group.h"
#include "runtime/objects/float.h"
#include "runtime/objects/hidden_code.h"
#include "runtime/objects/memoryview.h"
#include "runtime/objects/module.h"
#include "runtime/objects/reversed.h"
#include "runtime/objects/str.h"

namespace viper {
namespace {

constexpr char module_key = 0;

constexpr const TypeSpec* named_types[]{
    &boolean_type,   &bytearray_type,  &bytes_type,         &class_method_type, &complex_type, &dict_type,
    &enumerate_type, &filter_type,     &floating_type,      &frozenset_type,    &integer_type, &list_type,
    &map_type,       &memoryview_type, &object_type,        &property_type,     &range_type,   &reversed_type,
    &set_type,       &slice_type,      &static_method_type, &str_type,          &super_type,   &tuple_type,
    &type_type,      &zip_type};

void define_class(Vm& vm, Module* module, Class* type) { set_name(vm, module->globals, intern(vm, type->name), type); }

}  // namespace

Module* builtins_module(Vm& vm) { return vm.state(&module_key).as<Module>(); }

Dict* builtins_for(Vm& vm, Dict* globals) {
  const Value chosen = get_name(vm, globals, vm.name(Special::builtins));
  if (!chosen) return vm.builtins;
  if (chosen.is<Module>()) return chosen.as<Module>()->globals;
  return chosen.is<Dict>() ? chosen.as<Dict>() : new_dict(vm);
}

bool install_builtins(Vm& vm) {
  Module* module = new_module(vm, intern(vm, "builtins"));
  MUST(dict_update(vm, vm.builtins, module->globals));
  module->globals.set(module, vm.builtins);
  vm.state(&module_key) = module;

  define(vm, module, "None", Value::none());
  define(vm, module, "False", Value::boolean(false));
  define(vm, module, "True", Value::boolean(true));
  define(vm, module, "Ellipsis", Value::ellipsis());
  define(vm, module, "NotImplemented", Value::not_implemented());
  define(vm, module, "__debug__", Value::boolean(true));

  for (const auto functions : {value_builtins, iteration_builtins, evaluation_builtins, console_builtins})
    define_functions(vm, vm.builtins, functions, "builtins");
  for (const TypeSpec* spec : named_types) define_class(vm, module, class_for(vm, *spec));
  for (int error = 0; error < static_cast<int>(Error::count); ++error)
    define_class(vm, module, exception_class(vm, static_cast<Error>(error)));
  define_class(vm, module, class_for(vm, base_exception_group_type));
  define_class(vm, module, TRY(exception_group_class(vm)));
  define(vm, module, "EnvironmentError", exception_class(vm, Error::OSError));
  define(vm, module, "IOError", exception_class(vm, Error::OSError));

  remember_builtins(vm);

  set_name(vm, vm.modules, "sys", TRY(create_sys(vm)));
  set_name(vm, vm.modules, "builtins", module);
  return true;
}

}  // namespace viper
