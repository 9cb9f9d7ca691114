// Searches a prototype's exception table.
#include "interp/bytecode/prototype.h"

#include <algorithm>

namespace viper {

const Handler* Prototype::handler_at(std::int32_t position) const {
  const auto found = std::partition_point(handlers.begin(), handlers.end(),
                                          [position](const Handler& handler) { return handler.end <= position; });
  return found != handlers.end() && found->start <= position ? &*found : nullptr;
}

}  // namespace viper
