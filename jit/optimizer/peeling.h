// Peels a loop: optimises its body again under what the first iteration proved, and hoists what does not vary.
#pragma once

#include "jit/optimizer/segment.h"

namespace viper::jit {

// Where the parts of a recorded trace with a label are.
struct LoopParts {
  std::vector<Ref> inputs;  // those of the label
  std::size_t first = 0;    // operation of the body
  std::size_t jump = 0;
};

// Starts a segment at a label with that state, and gives its inputs.
std::vector<Ref> begin_at_label(Segment& segment, const VirtualState& state, const LoopParts& parts);

// Gives the peeled body, from its inputs to its jump, and fills in the label. Fails if the second iteration
// could not take the path that the first did.
bool peel(Segment& preamble, const LoopParts& parts, const Options& options, TargetToken& label, Trace& body);

}  // namespace viper::jit
