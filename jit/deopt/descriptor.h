// The guard-failure descriptor: all that is needed to leave compiled code at a guard, or to go on from it in a bridge.
#pragma once

#include "jit/trace/trace.h"

namespace viper::jit {

struct GuardDescriptor {
  const Exit* exit;
  std::vector<Location> locations;  // one for each of the exit's values

  // The backend's own: where each jump that leaves ends, and where they go when there is no bridge.
  std::array<std::uint8_t*, 2> jump_ends{};
  const std::uint8_t* stub = nullptr;
  std::uint32_t frame_size = 0;
  Ref operation = Ref::none;
  bool checks_invalidation = false;

  // The driver's own.
  void* owner = nullptr;
  std::int32_t failures = 0;
  std::uint8_t attempts = 0;
  bool has_bridge = false;
};

}  // namespace viper::jit
