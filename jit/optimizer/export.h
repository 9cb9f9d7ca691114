// Describes a row of slots as a VirtualState.
#pragma once

#include "jit/optimizer/segment.h"

namespace viper::jit {

struct Exported {
  VirtualState state;
  std::vector<Ref> variables;
};

// Says all that is known, and emits nothing.
Exported export_for_exit(Segment& segment, std::span<const Ref> slots);

// Says only what other jumps are likely to share: numbers are variables, and their ranges are rounded.
// Lists that are virtual at a loop's entry are seldom so after an iteration, so only a back edge keeps them.
VirtualState export_for_label(Segment& segment, std::span<const Ref> slots, bool is_back_edge);

// The state that assumes nothing.
VirtualState most_general_state(std::size_t slot_count);

// A label's state that admits both.
VirtualState generalise(const VirtualState& first, const VirtualState& second);

// Adds a peeled loop's invariant inputs (Ref::none for those that vary) to an exit's values.
void pass_on_hoisted(Exit& exit, const TargetToken* loop, std::span<const Ref> inputs);

}  // namespace viper::jit
