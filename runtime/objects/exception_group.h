// BaseExceptionGroup and ExceptionGroup. They can be raised, caught and split; there is no `except*`.
#pragma once

#include "runtime/vm.h"

namespace viper {

extern const TypeSpec base_exception_group_type;
Class* exception_group_class(Vm& vm);

}  // namespace viper
