// Turns a recorded trace into one worth assembling.
#pragma once

#include <string>

#include "jit/options.h"
#include "jit/trace/trace.h"

namespace viper::jit {

// In a recorded trace, the arguments of the `label` (there is at most one) and of the `jump` are slots, neither names a
// TargetToken, and the `jump` has an exit of kind `anchor` with those same slots.
struct Request {
  const Trace* recorded = nullptr;
  const Options* options = nullptr;

  // Of a bridge: the exit that it starts from. Its inputs are that exit's values.
  const Exit* origin = nullptr;

  // What the recorded `label` becomes: a preamble, which accepts any state, or one that assumes what is known there.
  bool opens_preamble = true;

  // Where the recorded `jump` goes, and whether that is also the anchor of the `label`.
  JitCellToken* destination = nullptr;
  bool closes_loop = false;
  // Whether the jump may end in an `exit`, from which the destination can gain a label, when none fits.
  bool may_retrace = false;
  // The slots' values as recording ended. A jump enters a label only if these would pass the guards that it takes.
  std::span<const Word> live_slots;
  Vm* vm = nullptr;
};

struct Optimized {
  Trace trace;
  std::unique_ptr<TargetToken> opening;  // for the recorded label
  std::unique_ptr<TargetToken> peeled;
  std::string decision;  // what the jump did, and why
};

// Does not add the new labels to any JitCellToken.
Optimized optimize(const Request& request);

// Whether the limits allow the anchor one more label. Its first is not a retrace.
bool can_retrace(const JitCellToken& anchor, const Options& options);

}  // namespace viper::jit
