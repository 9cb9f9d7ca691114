// Which registers hold a value that may still be read, on any path, those through exception handlers included.
#pragma once

#include <span>
#include <vector>

#include "interp/bytecode/prototype.h"

namespace viper {

class Liveness {
 public:
  explicit Liveness(const Prototype& prototype);

  // All three are in ascending order, and stay valid as long as this object does.
  std::span<const Register> before(std::int32_t position) const;
  // What must survive while the instruction waits for a callee, or is suspended: all that is live afterwards or in
  // its handler, but for what only its own results make live. A `for_next` keeps its loop registers.
  std::span<const Register> during(std::int32_t position) const;
  // What its handler needs, apart from the exception; nothing if it has no handler.
  std::span<const Register> on_raise(std::int32_t position) const;

  // Whether more than one instruction leads here.
  bool is_join(std::int32_t position) const;
  // The position just past the last jump back to this loop header.
  std::int32_t loop_end(std::int32_t header) const;
};

}  // namespace viper
