// The text form of a trace. A value's name starts with its type: i, f or r.
//
//   r0 = input()
//   guard_shape(r0, stable Point) [r0, int(7), None]       an exit's slots; its kind too, unless that is `retry`
//   r1 = load(r0, attribute+16#3)                          region, offset, name; or `:u8`, `:u32`, `:length`
//   r2 = call repr(r1, @text) depth=1                      a helper, and a constant object
//   guard_no_exception(r2) raise [v0, box_int(i3)] where v0 = allocate(Point, object, 32) {attribute+16#3: r1}
//   guard_true(i4) branch [r0] hoisted loop(_, i5)         the label's inputs that do not vary
//   jump loop(r0, i5)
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
// What a label assumes, such as "[r0, box_int(i1)] with r0: object Point, i1: 0..9".
std::string to_text(const VirtualState& state, const Spelling& spelling = {});

}  // namespace viper::jit
