// What a program that runs scripts needs of the import system.
#pragma once

#include <string_view>

#include "runtime/vm.h"

namespace viper {

// Adds `__import__` to the builtins, and gives a new, empty `__main__`.
Module* install_import_system(Vm& vm);
// Makes a module that is not in the binary's own list importable, by scripts and by the library.
void add_library_module(Vm& vm, Str* name, Module* module);
// `loader(name)` gives the source of a module that is found nowhere else, or None. An empty value removes it.
void set_module_loader(Vm& vm, Value loader);
// Empty unless something has imported it.
Value loaded_library_module(Vm& vm, std::string_view name);

// For `-m`: imports the module's packages, sets `__file__` and `__package__` in `main`, and compiles the module,
// or a package's `__main__`. Gives None if there is no such module.
Result<Value> prepare_module_as_main(Vm& vm, Str* name, Module* main);

}  // namespace viper
