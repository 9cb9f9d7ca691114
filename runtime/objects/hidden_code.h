// The Viper source behind builtins, in runtime/builtins/. See also `hidden_function`.
#pragma once

#include "runtime/vm.h"

namespace viper {

// Records the builtins as they are now. Hidden code goes on seeing these, whatever a script rebinds.
void remember_builtins(Vm& vm);

}  // namespace viper
