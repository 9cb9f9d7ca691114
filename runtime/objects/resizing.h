// Whether a bytearray or an array may change its size, which a memoryview of it forbids.
#pragma once

#include "runtime/vm.h"

namespace viper {

// In the exporter's `flags`: a view has been made since it was last resized. `spare` counts those open in a `with`.
inline constexpr std::uint8_t has_been_viewed = 1;

[[nodiscard]] bool check_views_allow_resizing(Vm& vm, Object* exporter);
// Raises BufferError if a view of it is known to be open. Runs no script code.
[[nodiscard]] inline bool check_resizable(Vm& vm, Object* exporter) {
  return (exporter->flags & has_been_viewed) == 0 || check_views_allow_resizing(vm, exporter);
}

}  // namespace viper
