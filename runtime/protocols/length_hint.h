// Asking an iterable how long it is, as containers do before they take its items.
#pragma once

#include "runtime/objects/class.h"

namespace viper {

// Whether a script's own `__len__` or `__length_hint__` would answer.
bool has_scripted_length_hint(Vm& vm, Value iterable);
// Calls that method, if there is one, for its effects and its errors. Containers grow well enough without the answer.
[[nodiscard]] bool ask_length_hint(Vm& vm, Value iterable);
// For those that take an iterator first, and so ask that for its length, and not the iterable.
List* to_list_from_iterator(Vm& vm, Value iterable);

}  // namespace viper
