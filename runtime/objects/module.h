// Module objects.
#pragma once

#include "runtime/vm.h"

namespace viper {

struct Module : Object {
  static constexpr Layout own_layout = Layout::module;
  static constexpr std::uint8_t is_initializing = 1;  // in `flags`: its import has not finished

  Field<Dict*> globals;
};

Module* new_module(Vm& vm, Str* name);
Module* new_native_module(Vm& vm, const ModuleSpec& spec);
void define(Vm& vm, Module* module, std::string_view name, Value value);
void define_functions(Vm& vm, Dict* globals, std::span<const FunctionSpec> functions, std::string_view module_name);
// `from module import name`, for C++ code.
Value import_attribute(Vm& vm, std::string_view module, std::string_view name);

}  // namespace viper
