#include "jit/optimizer/jump.h"

#include <algorithm>

#include "jit/trace/execute.h"

namespace viper::jit {
namespace {

using Node = VirtualState::Node;
using Form = Node::Form;

bool admits(const VirtualState::Variable& variable, Word live) {
  const Knowledge& known = variable.knowledge;
  if (variable.type != Type::reference)
    return variable.type == Type::floating || known.range.contains(static_cast<std::int64_t>(live));
  if (known.kinds == KindBit::anything) return true;
  const Value value = Value::from_bits(live);
  return (kind_bit_of(value) & known.kinds) != 0 &&
         (known.shape.id == no_shape || shape_id_of(value) == known.shape.id);
}

Opcode unboxing_of(Opcode box) {
  return box == Opcode::box_int     ? Opcode::unbox_int
         : box == Opcode::box_uint  ? Opcode::unbox_uint
         : box == Opcode::box_float ? Opcode::unbox_float
                                    : Opcode::unbox_bool;
}

}  // namespace

Jump::Jump(Segment& segment, const TargetToken& label, std::span<const Ref> slots, std::span<const Word> live, Vm* vm)
    : segment_(segment), label_(label), has_live_values_(vm != nullptr), live_variables_(label.state.variables.size()) {
  for (std::size_t slot = 0; slot < slots.size(); ++slot)
    match(label.state.slots[slot], slots[slot], has_live_values_ ? live[slot] : 0, true);
  for (const auto& [base, member] : label.state.delayed_stores) {
    const std::size_t slot = label.state.slot_of(base);
    const auto delayed = std::ranges::find_if(segment.delayed_stores, [&](const DelayedStore& candidate) {
      return candidate.place == member.place && segment.resolve(candidate.base) == segment.resolve(slots[slot]);
    });
    if (delayed == segment.delayed_stores.end()) obstacle_ = "a store that the label delays has been made";
    if (obstacle_ != nullptr) break;
    carried_.push_back(*delayed);
    match(member.node, delayed->value, has_live_values_ ? load_from(live[slot], member.place) : 0, false);
  }
  std::vector<Ref> seen;
  for (const DelayedStore& delayed : segment.delayed_stores) {
    if (std::ranges::count(carried_, delayed) != 0) continue;
    check_forced(delayed.value, seen);
  }
  for (const Leaf& leaf : leaves_) check_forced(leaf.ref, seen);
  if (obstacle_ == nullptr && has_live_values_) check_short_preamble(*vm);
}

void Jump::match(VirtualState::NodeIndex index, Ref ref, Word live, bool is_slot) {
  if (obstacle_ != nullptr) return;
  ref = segment_.resolve(ref);
  const Node& node = label_.state.nodes[index];
  if (node.form == Form::object) return match_object(index, ref, live);
  if (node.form == Form::interior) {
    if (segment_.is_virtual_interior(ref) && segment_[ref].word == node.word)
      return match(node.operand, segment_[ref][0], live - node.word, false);
    obstacle_ = "a list has outgrown its inline items";
    return;
  }
  const Virtual* object = segment_.virtual_of(ref);
  if (segment_[ref].type != node.type || (object != nullptr && node.form != Form::variable))
    obstacle_ = "a value has another type";
  forces_objects_ |= is_slot && object != nullptr && object->allocation.layout != Layout::list;
  leaves_.push_back({index, ref});
  if (obstacle_ == nullptr && has_live_values_) check_live(node, ref, live);
}

void Jump::match_object(VirtualState::NodeIndex index, Ref ref, Word live) {
  for (const Leaf& paired : objects_) {
    if (paired.node != index && paired.ref != ref) continue;
    if (paired.node != index || paired.ref != ref) obstacle_ = "virtual objects are shared differently";
    return;
  }
  const Node& node = label_.state.nodes[index];
  const Virtual* object = segment_.virtual_of(ref);
  const auto fields = label_.state.fields_of(node);
  const auto is_same_place = [](const Virtual::Member& have, const VirtualState::Member& want) {
    return have.place == want.place;
  };
  if (object == nullptr) {
    obstacle_ = "an object is real where the label has a virtual one";
  } else if (word_of(object->allocation) != node.word || !std::ranges::equal(object->fields, fields, is_same_place)) {
    obstacle_ = "a virtual object has another shape";
  } else {
    objects_.push_back({index, ref});
    for (std::size_t field = 0; field < fields.size(); ++field)
      match(fields[field].node, object->fields[field].value,
            has_live_values_ ? load_from(live, fields[field].place) : 0, false);
  }
}

void Jump::check_live(const Node& node, Ref ref, Word live) {
  if (node.form == Form::constant) {
    if (live != node.word) obstacle_ = "a value is not the label's constant";
    return;
  }
  const Node* variable = &node;
  if (node.form == Form::box) {
    const auto box = static_cast<Opcode>(node.word);
    const Value value = Value::from_bits(live);
    const bool is_int = value.is_small_int() || is_int_box(segment_[ref].opcode);
    if (!(box == Opcode::box_int     ? is_int
          : box == Opcode::box_uint  ? is_uint(value)
          : box == Opcode::box_float ? value.is_float()
                                     : value.is_bool())) {
      obstacle_ = "a value has another type";
      return;
    }
    live = compute(unboxing_of(box), {&live, 1}, 0);
    variable = &label_.state.nodes[node.operand];
  }
  live_variables_[variable->operand] = live;
  if (!admits(label_.state.variables[variable->operand], live))
    obstacle_ =
        variable->type == Type::integer ? "an integer is out of the label's range" : "a value has another shape";
}

// What a forced object refers to becomes real too.
void Jump::check_forced(Ref ref, std::vector<Ref>& seen) {
  ref = segment_.resolve(segment_.is_virtual_interior(ref) ? segment_[ref][0] : ref);
  const Virtual* object = segment_.virtual_of(ref);
  if (object == nullptr || std::ranges::find(seen, ref) != seen.end()) return;
  seen.push_back(ref);
  if (std::ranges::any_of(objects_, [&](const Leaf& paired) { return paired.ref == ref; }))
    obstacle_ = "a virtual object would escape";
  for (const Virtual::Member& field : object->fields) check_forced(field.value, seen);
}

void Jump::check_short_preamble(Vm& vm) {
  const Trace& preamble = label_.short_preamble;
  std::vector<Word> words(preamble.size());
  std::vector<Word> arguments;
  std::size_t inputs = 0;
  for (std::size_t index = 0; index < preamble.size() && obstacle_ == nullptr; ++index) {
    const ResOperation& operation = preamble.operations[index];
    arguments.clear();
    for (const Ref argument : operation.arguments()) arguments.push_back(words[index_of(argument)]);
    bool holds = true;
    if (operation.effect() == Effect::structure) {
      words[index] = operation.opcode == Opcode::input ? live_variables_[inputs++] : operation.word;
    } else if (operation.opcode == Opcode::guard_no_overflow || operation.opcode == Opcode::guard_overflow) {
      const ResOperation& checked = preamble[operation[0]];
      holds = overflows(checked.opcode, words[index_of(checked[0])], words[index_of(checked[1])]) ==
              (operation.opcode == Opcode::guard_overflow);
    } else if (operation.is_guard()) {
      holds = guard_holds(operation, arguments);
    } else {
      words[index] = execute(vm, operation, arguments);
    }
    if (!holds) obstacle_ = "a guard of the short preamble would fail";
  }
}

void Jump::guard(Opcode opcode, std::initializer_list<Ref> arguments, Word word) {
  ResOperation operation{opcode, arguments, word};
  operation.exit = exit_;
  segment_.emit(std::move(operation));
}

Ref Jump::unbox(Opcode box, Ref ref) {
  if (box == Opcode::box_int && is_int_box(segment_[ref].opcode)) return segment_[ref][0];
  if (may_allocate_int(box)) {
    guard(box == Opcode::box_int ? Opcode::guard_int : Opcode::guard_uint, {ref});
  } else {
    guard(Opcode::guard_kind, {ref}, box == Opcode::box_float ? KindBit::floating : KindBit::boolean);
  }
  return segment_.emit({unboxing_of(box), {ref}});
}

void Jump::guard_knowledge(const VirtualState::Variable& variable, Ref ref) {
  const Knowledge& wanted = variable.knowledge;
  if (wanted.kinds != KindBit::anything) guard(Opcode::guard_kind, {ref}, wanted.kinds);
  if (wanted.shape.id != no_shape) guard(Opcode::guard_shape, {ref}, word_of(wanted.shape));
  if (variable.type != Type::integer) return;
  const Range known = segment_.facts(segment_.resolve(ref)).range;
  const auto guard_order = [&](Ref low, Ref high) {
    guard(Opcode::guard_true, {segment_.emit({Opcode::int_less_equal, {low, high}})});
  };
  if (known.least < wanted.range.least) guard_order(segment_.integer(wanted.range.least), ref);
  if (known.most > wanted.range.most) guard_order(ref, segment_.integer(wanted.range.most));
}

std::vector<Ref> Jump::take(std::int32_t exit) {
  exit_ = exit;
  const VirtualState& state = label_.state;
  std::vector<Ref> arguments(state.variables.size());
  for (const Leaf& leaf : leaves_) {
    const Node& node = state.nodes[leaf.node];
    if (node.form == Form::constant) {
      guard(Opcode::guard_value, {leaf.ref, segment_.constant(node.type, node.word)});
      continue;
    }
    const bool is_boxed = node.form == Form::box;
    const std::uint32_t variable = is_boxed ? state.nodes[node.operand].operand : node.operand;
    arguments[variable] = is_boxed ? unbox(static_cast<Opcode>(node.word), leaf.ref) : leaf.ref;
    guard_knowledge(state.variables[variable], arguments[variable]);
  }
  segment_.flush_except(carried_);
  for (Ref& argument : arguments) argument = segment_.force(argument);
  for (const Ref result : emit_short_preamble(segment_, label_, arguments, exit)) arguments.push_back(result);
  for (Ref& argument : arguments) argument = segment_.force(argument);
  return arguments;
}

std::vector<Ref> emit_short_preamble(Segment& segment, const TargetToken& label, std::span<const Ref> variables,
                                     std::int32_t exit, std::span<const Ref> known_results) {
  const Trace& preamble = label.short_preamble;
  std::vector<Ref> mapping(preamble.size());
  std::size_t inputs = 0;
  std::size_t results = 0;
  segment.is_assuming = exit < 0;
  for (std::size_t index = 0; index < preamble.size(); ++index) {
    ResOperation operation = preamble.operations[index];
    if (operation.effect() == Effect::structure) {
      mapping[index] =
          operation.opcode == Opcode::input ? variables[inputs++] : segment.constant(operation.type, operation.word);
      continue;
    }
    for (Ref& argument : operation.arguments()) argument = mapping[index_of(argument)];
    if (operation.is_guard()) operation.exit = exit;
    if (segment.is_assuming && results < known_results.size() && index_of(label.hoisted[results]) == index) {
      segment.known_result = known_results[results++];
      segment.known_opcode = operation.opcode;
    }
    mapping[index] = segment.emit(std::move(operation));
    segment.known_result = Ref::none;
  }
  segment.is_assuming = false;
  std::vector<Ref> hoisted;
  hoisted.reserve(label.hoisted.size());
  for (const Ref result : label.hoisted) hoisted.push_back(mapping[index_of(result)]);
  return hoisted;
}

}  // namespace viper::jit
