// The `sys` module as C++ code sees it. It exists from the start, whatever scripts do to `sys.modules`.
#pragma once

#include <string_view>

#include "runtime/vm.h"

namespace viper {

// The entry of `sys.path` that stands for the library inside the binary, and the folder in its modules' file names.
inline constexpr std::string_view library_folder = "<vjit>";

Module* create_sys(Vm& vm);
Module* sys_module(Vm& vm);

// These are empty if a script has deleted the attribute.
Value sys_attribute(Vm& vm, std::string_view name);
Value current_stdout(Vm& vm);

// The `__name__` of the module whose code is running `depth` calls up, or None.
Value module_name_at(Vm& vm, std::int64_t depth);

// The body of `sys.exit`.
Value raise_system_exit(Vm& vm, Arguments arguments);

}  // namespace viper
