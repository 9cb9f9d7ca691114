// Which registers hold a value that may still be read, on any path, those through exception handlers included.
// Where a script could tell the difference, named variables count too: see `Prototype::keeps_variables_from`.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "interp/bytecode/dataflow.h"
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

 private:
  using Answers = std::vector<std::unique_ptr<std::vector<Register>>>;  // by position; null until asked for

  void find_blocks();
  RegisterSet live_before(std::int32_t position) const;
  void step_back(RegisterSet& live, std::int32_t position) const;
  void skip_results(RegisterSet& live, std::int32_t position) const;
  void add_handler_needs(RegisterSet& live, std::int32_t position) const;
  void add_kept_variables(RegisterSet& live, std::int32_t position) const;

  const Prototype& prototype_;
  // Sets are kept only where a block starts. Blocks are short, so the other positions are quick to work out.
  std::vector<std::int32_t> block_starts_;
  std::vector<std::int32_t> block_of_;  // by position
  std::vector<RegisterSet> live_at_block_;
  std::vector<bool> is_join_;
  std::vector<std::int32_t> loop_ends_;  // by the loop's number
  mutable Answers before_;
  mutable Answers during_;
  mutable Answers on_raise_;
};

}  // namespace viper
