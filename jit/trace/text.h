// The text form of a trace.
#pragma once

#include <string>

#include "jit/trace/trace.h"

namespace viper::jit {

// How to spell what a trace only points to. The defaults need no Vm.
class Spelling {
 public:
  virtual ~Spelling() = default;
  virtual std::string object(Value constant) const;
  virtual std::string shape(ShapeId id) const;
  virtual std::string target(const TargetToken* token) const;
  // Where an exit resumes, such as "orbit.vp:12  x += dx". Printed as a comment whenever it changes.
  virtual std::string source(const Exit& exit) const;
};

// Values are renumbered in order, and constants are written where they are used.
std::string to_text(const Trace& trace, const Spelling& spelling = {});
// One line for each operation, empty for those that `to_text` leaves out.
std::vector<std::string> to_lines(const Trace& trace, const Spelling& spelling = {});

}  // namespace viper::jit
