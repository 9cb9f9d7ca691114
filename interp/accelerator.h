// All that the interpreter knows of the JIT.
#pragma once

#include "interp/frame.h"

namespace viper {

// In place of a result: the interpreter is to go on with the innermost frame, raising the pending exception if any.
inline constexpr Value resume_interpreting = Value::from_bits(1);

// Compiled code is entered, and makes a call, only with this many levels of recursion to spare. So inlined frames need
// no check, and the interpreter raises RecursionError at exactly the right depth.
inline constexpr std::int64_t depth_margin = 40;

inline bool may_run_compiled(const Execution& execution) {
  return execution.depth_left > depth_margin && stack_position() > execution.low_stack && !execution.poll_is_due();
}

class Accelerator {
 public:
  virtual ~Accelerator() = default;

  // Called when the countdown of the frame's instruction, a loop header or the first one, has run out. May take over.
  // Gives what the frame returned or yielded, or a failure, with the frame still innermost; or `resume_interpreting`.
  virtual Value on_hot(Frame* frame, std::int32_t& countdown) = 0;

  // Runs to its end a function that has a `native_entry`, if `may_run_compiled`.
  virtual Value run_compiled(Function* function, std::span<const Value> parameters) = 0;

  // The calls above `below` that have no frame, from the innermost. Code that asks is left to the interpreter.
  virtual std::vector<Bytecode*> frameless_calls(const Frame* below) = 0;

  virtual void watchpoint_fired(Watchpoint* watchpoint) = 0;
  virtual void code_died(Bytecode* code) = 0;
  virtual void list_ambiguous_roots(std::vector<std::span<const std::uint64_t>>& ranges) = 0;

  std::int32_t threshold = INT32_MAX;  // where countdowns start
};

}  // namespace viper
