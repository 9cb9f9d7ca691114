// Removes the operations whose results nothing uses, in one walk backwards.
#include "jit/optimizer/segment.h"

namespace viper::jit {

void remove_dead_code(Trace& trace) {
  std::vector<char> is_used(trace.size());
  for (std::size_t index = trace.size(); index-- > 0;) {
    ResOperation& operation = trace.operations[index];
    if (operation.opcode == Opcode::removed) continue;
    if (is_used[index] == 0 && is_removable(operation)) {
      operation = {Opcode::removed, {}};
      continue;
    }
    for (const Ref argument : operation.arguments()) is_used[index_of(argument)] = 1;
    if (operation.exit < 0) continue;
    for (const Ref value : trace.exits[operation.exit].values) is_used[index_of(value)] = 1;
  }
}

}  // namespace viper::jit
