// Whether a cell still has one name in every function that shares it, which lets compiled code tell cells apart.
// Giving a closure other code, or making a function from cells, ends that.
#pragma once

#include "runtime/vm.h"

namespace viper {

inline constexpr char renamed_cells_key = 0;

inline bool may_have_renamed_cells(Vm& vm) { return static_cast<bool>(vm.state(&renamed_cells_key)); }

inline void note_renamed_cells(Vm& vm) {
  if (may_have_renamed_cells(vm)) return;
  vm.state(&renamed_cells_key) = Value::boolean(true);
  vm.function_changed.fire(vm);
}

}  // namespace viper
