// Lets a module's Viper half add the seldom used members to the classes that its C++ half defines.
#pragma once

#include "runtime/vm.h"

namespace viper {

// The body of a class decorator. Moves all that the class `additions` defines to the one of `types` that has its name,
// and gives that.
Value extend_native_class(Vm& vm, std::span<const TypeSpec* const> types, Value additions);

}  // namespace viper
