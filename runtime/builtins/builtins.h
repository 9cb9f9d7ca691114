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

}  // namespace viper
