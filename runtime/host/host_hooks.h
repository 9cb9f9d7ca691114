// The little that built-in functions know of the host's.
#pragma once

#include "runtime/objects/function.h"

namespace viper {

// In the `flags` of a NativeFunction.
inline constexpr std::uint8_t is_host_function = 1;

Value call_host_function(Vm& vm, NativeFunction* function, Arguments arguments);
void destroy_host_function(Vm& vm, Object* function);

}  // namespace viper
