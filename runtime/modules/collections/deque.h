// The type `collections.deque`.
#pragma once

#include "runtime/type_spec.h"

namespace viper {

extern const TypeSpec deque_type;

}  // namespace viper
