#include "jit/optimizer/export.h"

#include <algorithm>

namespace viper::jit {
namespace {

using Node = VirtualState::Node;
using NodeIndex = VirtualState::NodeIndex;
using Form = Node::Form;

NodeIndex add_node(VirtualState& state, Node node) {
  state.nodes.push_back(node);
  return static_cast<NodeIndex>(state.nodes.size() - 1);
}

NodeIndex add_variable(VirtualState& state, Type type, Knowledge knowledge) {
  state.variables.push_back({type, knowledge});
  return add_node(state, {Form::variable, type, static_cast<std::uint32_t>(state.variables.size() - 1)});
}

NodeIndex add_box(VirtualState& state, Opcode box, NodeIndex contents) {
  return add_node(state, {Form::box, Type::reference, contents, 0, static_cast<Word>(box)});
}

// Reserves the object's fields, so that they are contiguous whatever is added while describing them.
NodeIndex add_object(VirtualState& state, Word allocation, std::size_t field_count) {
  const auto first = static_cast<std::uint32_t>(state.fields.size());
  state.fields.resize(first + field_count);
  return add_node(state, {Form::object, Type::reference, first, static_cast<std::uint32_t>(field_count), allocation});
}

Opcode box_for(std::uint8_t kinds) {
  if (kinds == KindBit::small_int) return Opcode::box_int;
  if (kinds == KindBit::floating) return Opcode::box_float;
  return kinds == KindBit::boolean ? Opcode::box_bool : Opcode::removed;
}

Range rounded(Range range) {
  const Range small = Range::small();
  if (range.least >= 0) return {0, range.most <= small.most ? small.most : INT64_MAX};
  return small.contains(range) ? small : Range{};
}

// The constants that a loop is worth specialising for.
bool is_structural(Value constant) {
  if (!constant.is_object()) return !constant.is_small_int() && !constant.is_float() && !constant.is_bool();
  const Layout layout = constant.as_object()->layout;
  return layout == Layout::function || layout == Layout::native_function || layout == Layout::type ||
         layout == Layout::module || layout == Layout::code || layout == Layout::cell;
}

class Exporter {
 public:
  enum class Purpose : std::uint8_t { exit, loop_entry, back_edge };

  Exporter(Segment& segment, Purpose purpose, std::span<const Ref> slots) : segment_(segment), purpose_(purpose) {
    result.state.nodes.reserve(2 * slots.size());
    result.state.slots.reserve(slots.size());
    result.state.variables.reserve(slots.size());
    for (const Ref slot : slots) result.state.slots.push_back(describe(slot, Region::immutable));
    for (const DelayedStore& delayed : segment.delayed_stores) {
      const NodeIndex base =
          purpose == Purpose::exit
              ? describe(delayed.base, Region::immutable)
              : result.state.slots[std::ranges::find(slots, segment.resolve(delayed.base)) - slots.begin()];
      result.state.delayed_stores.push_back({base, {delayed.place, describe(delayed.value, delayed.place.region)}});
    }
  }

  Exported result;
  std::vector<Ref> left_out;  // virtual objects that a label had better take as real

 private:
  static constexpr std::size_t most_label_objects = 24;

  NodeIndex describe(Ref ref, Region region) {
    ref = segment_.resolve(ref);
    for (const auto& [known, node] : described_)
      if (known == ref) return node;
    if (segment_.is_virtual_interior(ref)) {
      const NodeIndex object = describe(segment_[ref][0], region);
      return add_node(result.state, {Form::interior, Type::reference, object, 0, segment_[ref].word});
    }
    if (const Virtual* object = segment_.virtual_of(ref); object != nullptr && stays_virtual(*object))
      return describe_object(ref, *object);
    const bool is_deferred = segment_.facts(ref).is_deferred_call;
    if (is_deferred && purpose_ == Purpose::exit) return describe_call(ref);
    if (is_deferred || segment_.virtual_of(ref) != nullptr) left_out.push_back(ref);
    if (purpose_ != Purpose::exit) return describe_for_label(ref, region);
    if (segment_.is_constant(ref))
      return add_node(result.state, {Form::constant, segment_[ref].type, 0, 0, segment_[ref].word});
    const NodeIndex node = describe_for_exit(ref);
    described_.emplace_back(ref, node);
    return node;
  }

  bool stays_virtual(const Virtual& object) const {
    if (purpose_ == Purpose::exit) return true;
    return described_.size() < most_label_objects &&
           (purpose_ == Purpose::back_edge || object.allocation.layout != Layout::list);
  }

  NodeIndex describe_object(Ref ref, const Virtual& object) {
    const NodeIndex node = add_object(result.state, word_of(object.allocation), object.fields.size());
    described_.emplace_back(ref, node);
    std::size_t index = result.state.nodes[node].operand;
    for (const Virtual::Member& field : object.fields) {
      const NodeIndex value = describe(field.value, field.place.region);
      result.state.fields[index++] = {field.place, value};
    }
    return node;
  }

  NodeIndex describe_call(Ref ref) {
    std::vector<VirtualState::Member> arguments;
    for (const Ref argument : segment_[ref].arguments())
      arguments.push_back({{}, describe(argument, Region::immutable)});
    const NodeIndex node = add_object(result.state, segment_[ref].word, arguments.size());
    result.state.nodes[node].form = Form::call;
    std::ranges::copy(arguments, result.state.fields.begin() + result.state.nodes[node].operand);
    described_.emplace_back(ref, node);
    return node;
  }

  Knowledge knowledge_of(Ref ref) {
    return {segment_.facts(ref).range, segment_.facts(ref).kinds, segment_.shape_of(ref)};
  }

  NodeIndex describe_for_exit(Ref ref) {
    const Facts& facts = segment_.facts(ref);
    const Opcode box = is_box(segment_[ref].opcode) ? segment_[ref].opcode : box_for(facts.kinds);
    if (facts.unboxed != Ref::none && box != Opcode::removed)
      return add_box(result.state, box, describe(facts.unboxed, Region::immutable));
    result.variables.push_back(ref);
    return add_variable(result.state, segment_[ref].type, knowledge_of(ref));
  }

  // Each use gets a variable of its own: that two slots are equal here is mostly chance.
  NodeIndex describe_for_label(Ref ref, Region region) {
    const ResOperation& operation = segment_[ref];
    const Value constant = Value::from_bits(operation.word);
    if (segment_.is_constant(ref) &&
        (operation.type == Type::reference ? is_structural(constant) : region != Region::iterator))
      return add_node(result.state, {Form::constant, operation.type, 0, 0, operation.word});
    Knowledge known = knowledge_of(ref);
    if (operation.type != Type::reference)
      return add_variable(result.state, operation.type, {rounded_for(operation.type, known.range)});

    if (operation.opcode == Opcode::box_uint)
      return add_box(result.state, Opcode::box_uint, add_variable(result.state, Type::integer, {}));
    const Opcode box = is_int_box(operation.opcode) ? Opcode::box_int : box_for(known.kinds);
    if (box == Opcode::box_int) {
      const Ref unboxed = segment_.facts(ref).unboxed;
      Range range = unboxed == Ref::none ? Range::small() : segment_.facts(segment_.resolve(unboxed)).range;
      if (segment_.is_constant(ref)) range = {constant.as_small_int(), constant.as_small_int()};
      return add_box(result.state, box, add_variable(result.state, Type::integer, {rounded(range)}));
    }
    if (box == Opcode::box_float) return add_box(result.state, box, add_variable(result.state, Type::floating, {}));
    if (box == Opcode::box_bool) return add_box(result.state, box, add_variable(result.state, Type::integer, {{0, 1}}));
    // At an entry, only the loop itself can tell which shapes it needs.
    if (known.kinds != KindBit::object || purpose_ == Purpose::loop_entry) known = {};
    return add_variable(result.state, Type::reference, known);
  }

  static Range rounded_for(Type type, Range range) { return type == Type::integer ? rounded(range) : Range{}; }

  Segment& segment_;
  Purpose purpose_;
  std::vector<std::pair<Ref, NodeIndex>> described_;
};

// An object stays virtual only if it stands, in all places, against one and the same object of the other state.
class Generaliser {
 public:
  Generaliser(const VirtualState& first, const VirtualState& second)
      : states_{&first, &second},
        is_real_{std::vector<char>(first.nodes.size()), std::vector<char>(second.nodes.size())} {}

  VirtualState run() {
    do {
      has_changed_ = false;
      result_ = {};
      pairs_.clear();
      for (std::size_t slot = 0; slot < states_[0]->slots.size(); ++slot)
        result_.slots.push_back(merge(states_[0]->slots[slot], states_[1]->slots[slot]));
      merge_delayed_stores();
    } while (has_changed_);
    return std::move(result_);
  }

 private:
  struct Pair {
    NodeIndex first;
    NodeIndex second;
    NodeIndex merged;
  };

  const Node& node(std::size_t side, NodeIndex index) const { return states_[side]->nodes[index]; }

  void make_real(std::size_t side, NodeIndex index) {
    if (node(side, index).form == Form::interior) return make_real(side, node(side, index).operand);
    if (node(side, index).form != Form::object || is_real_[side][index] != 0) return;
    is_real_[side][index] = 1;
    has_changed_ = true;
    for (const VirtualState::Member& field : states_[side]->fields_of(node(side, index))) make_real(side, field.node);
  }

  bool can_pair(NodeIndex first, NodeIndex second) const {
    if (is_real_[0][first] != 0 || is_real_[1][second] != 0 || node(0, first).word != node(1, second).word)
      return false;
    if (std::ranges::any_of(pairs_, [&](const Pair& pair) { return pair.first == first || pair.second == second; }))
      return false;
    return std::ranges::equal(states_[0]->fields_of(node(0, first)), states_[1]->fields_of(node(1, second)),
                              [&](const VirtualState::Member& left, const VirtualState::Member& right) {
                                return left.place == right.place && node(0, left.node).type == node(1, right.node).type;
                              });
  }

  Knowledge knowledge_of(std::size_t side, NodeIndex index) const {
    const Node& described = node(side, index);
    const auto number = static_cast<std::int64_t>(described.word);
    if (described.form == Form::variable) return states_[side]->variables[described.operand].knowledge;
    if (described.form == Form::constant && described.type == Type::integer) return {rounded({number, number})};
    return {};
  }

  NodeIndex merge(NodeIndex first, NodeIndex second) {
    for (const Pair& pair : pairs_)
      if (pair.first == first && pair.second == second) return pair.merged;
    const Node& left = node(0, first);
    const Node& right = node(1, second);
    if (left.form == right.form && left.word == right.word && left.form != Form::variable) {
      if (left.form == Form::constant) return add_node(result_, left);
      if (left.form != Form::object)
        return add_node(result_, {left.form, left.type, merge(left.operand, right.operand), 0, left.word});
      if (can_pair(first, second)) return merge_objects(first, second);
    }
    make_real(0, first);
    make_real(1, second);
    const Knowledge one = knowledge_of(0, first);
    const Knowledge other = knowledge_of(1, second);
    Knowledge both{{std::min(one.range.least, other.range.least), std::max(one.range.most, other.range.most)}};
    if (one.kinds == other.kinds) both.kinds = one.kinds;
    if (one.shape.id == other.shape.id) both.shape = {one.shape.id, one.shape.is_stable & other.shape.is_stable};
    return add_variable(result_, left.type, both);
  }

  // A store stays delayed only if both states delay it. Any other is made, so what it stores is real.
  void merge_delayed_stores() {
    using Store = VirtualState::DelayedStore;
    for (const std::size_t side : {0, 1}) {
      const VirtualState& other = *states_[1 - side];
      for (const Store& store : states_[side]->delayed_stores) {
        const std::size_t slot = states_[side]->slot_of(store.base);
        const auto twin = std::ranges::find_if(other.delayed_stores, [&](const Store& candidate) {
          return candidate.member.place == store.member.place && other.slot_of(candidate.base) == slot;
        });
        if (twin == other.delayed_stores.end()) {
          make_real(side, store.member.node);
        } else if (is_real_[side][store.member.node] != 0) {
          make_real(1 - side, twin->member.node);
        } else if (side == 0) {
          const NodeIndex value = merge(store.member.node, twin->member.node);
          result_.delayed_stores.push_back({result_.slots[slot], {store.member.place, value}});
        }
      }
    }
  }

  NodeIndex merge_objects(NodeIndex first, NodeIndex second) {
    const auto left = states_[0]->fields_of(node(0, first));
    const auto right = states_[1]->fields_of(node(1, second));
    const NodeIndex merged = add_object(result_, node(0, first).word, left.size());
    pairs_.push_back({first, second, merged});
    for (std::size_t index = 0; index < left.size(); ++index) {
      const NodeIndex value = merge(left[index].node, right[index].node);
      result_.fields[result_.nodes[merged].operand + index] = {left[index].place, value};
    }
    return merged;
  }

  std::array<const VirtualState*, 2> states_;
  std::array<std::vector<char>, 2> is_real_;
  std::vector<Pair> pairs_;
  VirtualState result_;
  bool has_changed_ = false;
};

}  // namespace

Exported export_for_exit(Segment& segment, std::span<const Ref> slots) {
  return Exporter(segment, Exporter::Purpose::exit, slots).result;
}

VirtualState export_for_label(Segment& segment, std::span<const Ref> slots, bool is_back_edge) {
  // A loop may go on delaying the store of a temporary into a cell of its own, which the next iteration replaces.
  std::vector<DelayedStore> carried;
  for (const DelayedStore& delayed : segment.delayed_stores) {
    const bool is_slot = std::ranges::count(slots, segment.resolve(delayed.base)) != 0;
    if (is_back_edge && is_slot && segment.virtual_of(segment.resolve(delayed.value)) != nullptr)
      carried.push_back(delayed);
  }
  segment.flush_except(std::move(carried));
  const auto purpose = is_back_edge ? Exporter::Purpose::back_edge : Exporter::Purpose::loop_entry;
  while (true) {
    Exporter exporter(segment, purpose, slots);
    if (exporter.left_out.empty()) return std::move(exporter.result.state);
    // What they refer to becomes real with them, and may have been described as virtual.
    for (const Ref object : exporter.left_out) segment.force(object);
  }
}

VirtualState most_general_state(std::size_t slot_count) {
  VirtualState state;
  for (std::size_t slot = 0; slot < slot_count; ++slot) state.slots.push_back(add_variable(state, Type::reference, {}));
  return state;
}

VirtualState generalise(const VirtualState& first, const VirtualState& second) {
  return Generaliser(first, second).run();
}

void pass_on_hoisted(Exit& exit, const TargetToken* loop, std::span<const Ref> inputs) {
  exit.loop = loop;
  for (const Ref input : inputs) {
    auto found = std::ranges::find(exit.values, input);
    if (input != Ref::none && found == exit.values.end()) found = exit.values.insert(found, input);
    exit.hoisted.push_back(input == Ref::none ? -1 : static_cast<std::int32_t>(found - exit.values.begin()));
  }
}

}  // namespace viper::jit
