// The samples, with equal stacks merged. It has all its memory from the start, so adding is safe in a signal handler.
#pragma once

#include "jit/profiler/stack_walker.h"

namespace viper::jit {

class CallTree {
 public:
  struct Node {
    Position position;  // `none` for the root, and for the outer calls of a stack that was cut short
    std::uint32_t parent;
    std::uint32_t first_child;
    std::uint32_t sibling;
    std::array<std::uint32_t, 5> ticks;  // by Activity, of this call itself

    Times times() const { return {{ticks[0], ticks[1], ticks[2], ticks[3], ticks[4]}}; }
  };

  CallTree() : nodes_(std::make_unique_for_overwrite<Node[]>(capacity)) { nodes_[0] = {}; }

  void add(const ScriptStack& stack, Ticks ticks) {
    // When room runs low, lines still get their own time.
    const std::size_t depth = count_ < capacity - capacity / 8 || stack.depth == 0 ? stack.depth : 1;
    std::uint32_t node = depth < stack.depth || depth == ScriptStack::deepest ? child_of(0, {}) : 0;
    for (std::size_t index = depth; index-- > 0;) node = child_of(node, stack.positions[index]);
    nodes_[node].ticks[static_cast<std::size_t>(stack.activity)] += ticks;
    ++sample_count;
  }

  // The root comes first, and each node after its parent.
  std::span<const Node> nodes() const { return {nodes_.get(), count_}; }

  std::int64_t sample_count = 0;

 private:
  static constexpr std::uint32_t capacity = 1 << 20;

  std::uint32_t child_of(std::uint32_t parent, Position position) {
    for (std::uint32_t child = nodes_[parent].first_child; child != 0; child = nodes_[child].sibling)
      if (nodes_[child].position == position) return child;
    if (count_ == capacity) return parent;
    nodes_[count_] = {position, parent, 0, nodes_[parent].first_child, {}};
    return nodes_[parent].first_child = count_++;
  }

  std::unique_ptr<Node[]> nodes_;
  std::uint32_t count_ = 1;
};

}  // namespace viper::jit
