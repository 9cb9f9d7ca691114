// Entering a label: whether a row of slots fits its virtual state, and the operations that take it there.
#pragma once

#include "jit/optimizer/segment.h"

namespace viper::jit {

class Jump {
 public:
  // Emits nothing. With live values, also finds out whether the guards that entering takes would pass them.
  Jump(Segment& segment, const TargetToken& label, std::span<const Ref> slots, std::span<const Word> live, Vm* vm);

  // Why the label cannot be entered, or null.
  const char* obstacle() const { return obstacle_; }
  // Whether entering makes an object real that a label of its own would have kept virtual.
  bool forces_objects() const { return forces_objects_; }

  // Emits the guards, which leave through that recorded exit, and the short preamble; gives the label's arguments.
  std::vector<Ref> take(std::int32_t exit);

 private:
  struct Leaf {
    VirtualState::NodeIndex node;
    Ref ref;
  };

  void match(VirtualState::NodeIndex index, Ref ref, Word live, bool is_slot);
  void match_object(VirtualState::NodeIndex index, Ref ref, Word live);
  void check_live(const VirtualState::Node& node, Ref ref, Word live);
  void check_forced(Ref ref, std::vector<Ref>& seen);
  void check_short_preamble(Vm& vm);
  void guard(Opcode opcode, std::initializer_list<Ref> arguments, Word word = 0);
  Ref unbox(Opcode box, Ref ref);
  void guard_knowledge(const VirtualState::Variable& variable, Ref ref);

  Segment& segment_;
  const TargetToken& label_;
  bool has_live_values_;
  std::vector<Leaf> leaves_;
  std::vector<Leaf> objects_;
  std::vector<DelayedStore> carried_;  // those that the label goes on delaying
  std::vector<Word> live_variables_;
  const char* obstacle_ = nullptr;
  bool forces_objects_ = false;
  std::int32_t exit_ = -1;
};

// Emits a short preamble on the label's variables, and gives its hoisted results. Without an exit, it is
// taken to have run already, and to have given `known_results`.
std::vector<Ref> emit_short_preamble(Segment& segment, const TargetToken& label, std::span<const Ref> variables,
                                     std::int32_t exit, std::span<const Ref> known_results = {});

}  // namespace viper::jit
