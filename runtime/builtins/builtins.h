// The parts from which `install_builtins` fills the builtins dict.
#pragma once

#include "runtime/vm.h"

namespace viper {

extern const std::span<const FunctionSpec> value_builtins;
extern const std::span<const FunctionSpec> iteration_builtins;
extern const std::span<const FunctionSpec> evaluation_builtins;
extern const std::span<const FunctionSpec> console_builtins;

// The module whose globals are `vm.builtins`.
Module* builtins_module(Vm& vm);
// The builtins that code with these globals sees: `eval(text, {"__builtins__": {}})` chooses its own.
Dict* builtins_for(Vm& vm, Dict* globals);

}  // namespace viper
