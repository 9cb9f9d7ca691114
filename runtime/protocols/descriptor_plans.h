// What attribute access comes down to where the plan is `generic`, for those that can afford to ask further.
// The answers hold for as long as that plan does.
#pragma once

#include "runtime/protocols/attributes.h"

namespace viper {

// The descriptor, of a script's class, whose `__get__` or `__set__` has the whole say; or null.
Object* deciding_descriptor(Vm& vm, Value object, Str* name, bool is_store);

// The cell that holds a module's global or a class's own plain data, if storing a number or string there does no more
// than change it; or null.
NameCell* cell_to_store(Vm& vm, Value object, Str* name);

}  // namespace viper
