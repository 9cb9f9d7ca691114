// A virtual state: how to make a row of slots from a few words, and what is known of those words.
//
// A guard's exit has one, to rebuild the interpreter's frames or to start a bridge. So has a label, to say what it
// assumes of its arguments.
#pragma once

#include "jit/trace/descriptors.h"
#include "runtime/watchpoint.h"

namespace viper::jit {

struct Range {
  std::int64_t least = INT64_MIN;
  std::int64_t most = INT64_MAX;

  static constexpr Range small() { return {Value::min_small_int, Value::max_small_int}; }
  bool contains(std::int64_t number) const { return least <= number && number <= most; }
  bool contains(Range other) const { return least <= other.least && other.most <= most; }
  bool operator==(const Range&) const = default;
};

struct Knowledge {
  Range range;                             // of an integer
  std::uint8_t kinds = KindBit::anything;  // of a reference
  KnownShape shape;                        // of a reference, if it is an object

  bool operator==(const Knowledge&) const = default;
};

struct VirtualState {
  using NodeIndex = std::uint32_t;

  struct Variable {
    Type type;
    Knowledge knowledge;
    bool operator==(const Variable&) const = default;
  };

  struct Node {
    enum class Form : std::uint8_t {
      constant,  // `word`
      variable,  // number `operand`
      box,       // the Opcode `word`, applied to node `operand`
      object,    // the Allocation `word`, with `field_count` fields from number `operand`
      interior,  // `word` bytes into node `operand`
      call,      // the deferrable Helper `word`, whose arguments are earlier nodes, listed as fields are
    };
    Form form;
    Type type;
    std::uint32_t operand = 0;
    std::uint32_t field_count = 0;
    Word word = 0;
    bool operator==(const Node&) const = default;
  };

  struct Member {
    Place place;
    NodeIndex node;
    bool operator==(const Member&) const = default;
  };

  // A store that the optimizer has put off, to be made along with the slots.
  struct DelayedStore {
    NodeIndex base;
    Member member;
    bool operator==(const DelayedStore&) const = default;
  };

  std::vector<Variable> variables;
  std::vector<Node> nodes;  // an object has one node, however many refer to it; cycles are allowed
  std::vector<Member> fields;
  std::vector<NodeIndex> slots;
  std::vector<DelayedStore> delayed_stores;  // of a label, each base is one of the slots

  std::span<const Member> fields_of(const Node& object) const {
    return std::span(fields).subspan(object.operand, object.field_count);
  }
  std::size_t slot_of(NodeIndex node) const {
    std::size_t slot = 0;
    while (slots[slot] != node) ++slot;
    return slot;
  }
  bool operator==(const VirtualState&) const = default;
};

// Whether a delayed store is of a reference, into the heap.
inline bool needs_barrier(Place place, Type stored) {
  return place.region == Region::cell && stored == Type::reference;
}

// Receives operations. The recorder and the optimizer are both one.
class Emitter {
 public:
  virtual ~Emitter() = default;
  virtual Ref emit(ResOperation operation) = 0;
  virtual Ref constant(Type type, Word word) = 0;
  Ref integer(std::int64_t number) { return constant(Type::integer, static_cast<Word>(number)); }
  Ref floating(double number) { return constant(Type::floating, word_of(number)); }
  Ref reference(Value value) { return constant(Type::reference, value.bits()); }
};

// `only_lasting` leaves out a shape that the object may since have left.
void emit_assumptions(const VirtualState::Variable& variable, Ref ref, Emitter& emitter, bool only_lasting);

// Emits what the state knows of its variables and the operations that build its slots, and gives the slots.
std::vector<Ref> import_state(const VirtualState& state, std::span<const Ref> variables, Emitter& emitter);

// Builds the slots for real. Both spans must be where the collector looks, such as on the stack.
void materialise(Vm& vm, const VirtualState& state, std::span<const Word> variables, std::span<Word> slots);

}  // namespace viper::jit
