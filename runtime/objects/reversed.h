// The builtin `reversed`.
#pragma once

#include "runtime/type_spec.h"

namespace viper {

extern const TypeSpec reversed_type;

}  // namespace viper
