#include "jit/optimizer/peeling.h"

#include <algorithm>

#include "jit/optimizer/export.h"
#include "jit/optimizer/jump.h"

namespace viper::jit {
namespace {

// Splits a loop body into what gives the same in every iteration, which becomes the short preamble, and the rest.
class Hoister {
 public:
  Hoister(const Trace& loop, std::span<const Ref> inputs, std::span<const Ref> invariant_inputs)
      : loop_(loop), inputs_(inputs), is_invariant_(loop.size()) {
    for (const Ref input : invariant_inputs) is_invariant_[index_of(input)] = 1;
    for (const ResOperation& operation : loop.operations)
      if (operation.effect() == Effect::writes || operation.effect() == Effect::calls) writers_.push_back(&operation);
    find_invariants();
  }

  void split(TargetToken& label, Trace& body) {
    const std::vector<Ref> results = results_used_by_body();
    Copier to_preamble(loop_, label.short_preamble);
    Copier to_body(loop_, body);
    std::vector<Ref> invariant_inputs;
    for (const Ref input : inputs_) {
      to_preamble.copy(input);
      const Ref copied = to_body.copy(input);
      invariant_inputs.push_back(is_invariant_[index_of(input)] != 0 ? copied : Ref::none);
    }
    for (const Ref result : results) {
      invariant_inputs.push_back(body.append({Opcode::input, {}, 0, loop_[result].type}));
      to_body.map(result, invariant_inputs.back());
    }
    for (std::size_t index = 0; index < loop_.size(); ++index) {
      if (loop_.operations[index].effect() == Effect::structure) continue;
      const bool is_hoisted = is_invariant_[index] != 0;
      (is_hoisted ? to_preamble : to_body).copy(static_cast<Ref>(index), !is_hoisted);
      if (!is_hoisted && loop_.operations[index].is_guard()) ++label.guard_count;
    }
    std::vector<Ref> arguments;
    for (const Ref argument : loop_.operations.back().arguments()) arguments.push_back(to_body(argument));
    for (const Ref result : results) {
      arguments.push_back(to_body(result));
      label.hoisted.push_back(to_preamble(result));
    }
    body.append({Opcode::jump, arguments, word_of(&label)});
    if (label.short_preamble.size() == inputs_.size()) return;
    for (Exit& exit : body.exits)
      if (exit.kind != ExitKind::interrupt) pass_on_hoisted(exit, &label, invariant_inputs);
  }

 private:
  bool can_move(const ResOperation& operation) const {
    if (operation.opcode == Opcode::call && operation.descriptor<const Helper*>()->purity != Helper::Purity::pure)
      return false;
    if (may_allocate_int(operation.opcode) || operation.arguments().empty()) return false;
    const Effect effect = operation.effect();
    if (effect != Effect::pure && effect != Effect::reads && effect != Effect::guards &&
        operation.opcode != Opcode::call)
      return false;
    return effect == Effect::pure || std::ranges::none_of(writers_, [&](const ResOperation* writer) {
             return disturbs(loop_, *writer, operation);
           });
  }

  void find_invariants() {
    // What follows a guard that has to stay may rely on it.
    std::vector<char> is_pinned(loop_.size());
    for (std::size_t index = 0; index < loop_.size(); ++index) {
      const ResOperation& operation = loop_.operations[index];
      if (operation.opcode == Opcode::constant) is_invariant_[index] = 1;
      if (operation.effect() == Effect::structure) continue;
      const bool has_invariant_arguments = std::ranges::all_of(operation.arguments(), [&](Ref argument) {
        return is_invariant_[index_of(argument)] != 0 && is_pinned[index_of(argument)] == 0;
      });
      is_invariant_[index] = has_invariant_arguments && can_move(operation);
      if (guards_shape(operation) && is_invariant_[index] == 0) is_pinned[index_of(operation[0])] = 1;
    }
  }

  std::vector<Ref> results_used_by_body() const {
    std::vector<char> is_used(loop_.size());
    for (std::size_t index = 0; index < loop_.size(); ++index) {
      const ResOperation& operation = loop_.operations[index];
      if (is_invariant_[index] != 0 || operation.opcode == Opcode::removed) continue;
      for (const Ref argument : operation.arguments()) is_used[index_of(argument)] = 1;
      if (operation.exit < 0) continue;
      for (const Ref value : loop_.exits[operation.exit].values) is_used[index_of(value)] = 1;
    }
    std::vector<Ref> results;
    for (std::size_t index = 0; index < loop_.size(); ++index) {
      if (is_used[index] != 0 && is_invariant_[index] != 0 && loop_.operations[index].effect() != Effect::structure)
        results.push_back(static_cast<Ref>(index));
    }
    return results;
  }

  const Trace& loop_;
  std::span<const Ref> inputs_;
  std::vector<char> is_invariant_;
  std::vector<const ResOperation*> writers_;
};

// Marks the variables of the slots that the first iteration changed.
void mark_varying(Segment& body, const VirtualState& state, std::span<const Ref> inputs, std::span<const Ref> before,
                  std::span<const Ref> after) {
  for (std::size_t slot = 0; slot < state.slots.size(); ++slot) {
    const VirtualState::Node* node = &state.nodes[state.slots[slot]];
    if (node->form == VirtualState::Node::Form::box) node = &state.nodes[node->operand];
    if (before[slot] != after[slot] && node->form == VirtualState::Node::Form::variable)
      body.facts(inputs[node->operand]).varies = true;
  }
}

}  // namespace

std::vector<Ref> begin_at_label(Segment& segment, const VirtualState& state, const LoopParts& parts) {
  std::vector<Ref> inputs;
  inputs.reserve(state.variables.size());
  for (const VirtualState::Variable& variable : state.variables) inputs.push_back(segment.input(variable.type));
  const std::vector<Ref> slots = import_state(state, inputs, segment);
  for (std::size_t slot = 0; slot < slots.size(); ++slot) segment.mapping[index_of(parts.inputs[slot])] = slots[slot];
  return inputs;
}

bool peel(Segment& preamble, const LoopParts& parts, const Options& options, TargetToken& label, Trace& body) {
  const ResOperation& recorded_jump = preamble.recorded.operations[parts.jump];
  const std::vector<Ref> before = preamble.mapped(parts.inputs);
  const std::vector<Ref> after = preamble.mapped(recorded_jump.arguments());
  label.is_peeled = true;
  label.state = export_for_label(preamble, after, true);

  // Each round assumes less, until the body ends in a state that its own label admits.
  constexpr int most_rounds = 8;
  for (int round = 0; round < most_rounds; ++round) {
    Segment segment(preamble.recorded, options);
    segment.is_loop_body = true;
    const std::vector<Ref> inputs = begin_at_label(segment, label.state, parts);
    mark_varying(segment, label.state, inputs, before, after);
    segment.replay(parts.first, parts.jump);
    if (segment.has_left) return false;
    const std::vector<Ref> slots = segment.mapped(recorded_jump.arguments());
    VirtualState general = generalise(label.state, export_for_label(segment, slots, true));
    if (general != label.state) {
      label.state = std::move(general);
      continue;
    }
    Jump jump(segment, label, slots, {}, nullptr);
    if (jump.obstacle() != nullptr) return false;
    std::vector<Ref> arguments = jump.take(recorded_jump.exit);
    if (segment.has_left) return false;
    // An input that a guard showed to be constant is still the same input. One that was taken to vary must not count
    // as invariant, for it has learnt from others that vary.
    std::vector<Ref> invariant_inputs;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const bool is_invariant =
          arguments[index] == segment.resolve(inputs[index]) && !segment.facts(inputs[index]).varies;
      if (is_invariant) arguments[index] = inputs[index];
      if (is_invariant) invariant_inputs.push_back(inputs[index]);
    }
    segment.append({Opcode::jump, arguments});
    if (options.is_enabled(PassName::dead_code)) remove_dead_code(segment.trace);
    Hoister(segment.trace, inputs, invariant_inputs).split(label, body);
    return true;
  }
  return false;
}

}  // namespace viper::jit
