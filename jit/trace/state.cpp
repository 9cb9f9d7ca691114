#include "jit/trace/state.h"

#include <alloca.h>

#include "jit/trace/execute.h"
#include "runtime/vm.h"

namespace viper::jit {
namespace {

using Form = VirtualState::Node::Form;

// Objects are made first and filled in last, so cycles need no care.
template <class Result, class Maker>
void build_nodes(const VirtualState& state, std::span<Result> built, Maker maker) {
  for (const bool is_derived : {false, true}) {
    for (std::size_t index = 0; index < state.nodes.size(); ++index) {
      const VirtualState::Node& node = state.nodes[index];
      if (is_derived == (node.form == Form::box || node.form == Form::interior || node.form == Form::call))
        built[index] = maker(node);
    }
  }
}

}  // namespace

void emit_assumptions(const VirtualState::Variable& variable, Ref ref, Emitter& emitter, bool only_lasting) {
  const Knowledge& known = variable.knowledge;
  if (variable.type == Type::integer && known.range != Range{})
    emitter.emit({Opcode::assume_range, {ref, emitter.integer(known.range.least), emitter.integer(known.range.most)}});
  if (variable.type != Type::reference) return;
  if (known.kinds != KindBit::anything) emitter.emit({Opcode::assume_kind, {ref}, known.kinds});
  if (known.shape.id != no_shape && (!only_lasting || known.shape.is_stable != 0))
    emitter.emit({Opcode::assume_shape, {ref}, word_of(known.shape)});
}

std::vector<Ref> import_state(const VirtualState& state, std::span<const Ref> variables, Emitter& emitter) {
  for (std::size_t index = 0; index < state.variables.size(); ++index)
    emit_assumptions(state.variables[index], variables[index], emitter, false);
  std::vector<Ref> built(state.nodes.size());
  build_nodes(state, std::span(built), [&](const VirtualState::Node& node) {
    switch (node.form) {
      case Form::constant: return emitter.constant(node.type, node.word);
      case Form::variable: return variables[node.operand];
      case Form::box: return emitter.emit({static_cast<Opcode>(node.word), {built[node.operand]}});
      case Form::object: return emitter.emit({Opcode::allocate, {}, node.word});
      case Form::call: {
        std::vector<Ref> arguments;
        for (const VirtualState::Member& argument : state.fields_of(node)) arguments.push_back(built[argument.node]);
        return emitter.emit({Opcode::call, arguments, node.word, node.type});
      }
      default: return emitter.emit({Opcode::interior, {built[node.operand]}, node.word});
    }
  });
  for (std::size_t index = 0; index < state.nodes.size(); ++index) {
    if (state.nodes[index].form != Form::object) continue;
    for (const VirtualState::Member& field : state.fields_of(state.nodes[index])) {
      emitter.emit({Opcode::store, {built[index], built[field.node]}, word_of(field.place)});
      const VirtualState::Node& stored = state.nodes[field.node];
      if (stored.type == Type::reference && stored.form != Form::interior)
        emitter.emit({Opcode::write_barrier, {built[index], built[field.node]}});
    }
  }
  for (const VirtualState::DelayedStore& delayed : state.delayed_stores) {
    emitter.emit({Opcode::store, {built[delayed.base], built[delayed.member.node]}, word_of(delayed.member.place)});
    if (needs_barrier(delayed.member.place, state.nodes[delayed.member.node].type))
      emitter.emit({Opcode::write_barrier, {built[delayed.base], built[delayed.member.node]}});
  }
  std::vector<Ref> slots;
  slots.reserve(state.slots.size());
  for (const VirtualState::NodeIndex node : state.slots) slots.push_back(built[node]);
  return slots;
}

void materialise(Vm& vm, const VirtualState& state, std::span<const Word> variables, std::span<Word> slots) {
  const std::span<Word> built(static_cast<Word*>(alloca(sizeof(Word) * (state.nodes.size() + 1))), state.nodes.size());
  build_nodes(state, built, [&](const VirtualState::Node& node) -> Word {
    switch (node.form) {
      case Form::constant: return node.word;
      case Form::variable: return variables[node.operand];
      case Form::box: return box(vm, static_cast<Opcode>(node.word), built[node.operand]);
      case Form::object: return word_of(allocate_object(vm, std::bit_cast<Allocation>(node.word)));
      case Form::call: {
        std::array<Word, 5> arguments{};
        for (std::size_t index = 0; index < node.field_count; ++index)
          arguments[index] = built[state.fields_of(node)[index].node];
        return call_helper(vm, *std::bit_cast<const Helper*>(node.word), arguments);
      }
      default: return built[node.operand] + node.word;
    }
  });
  for (std::size_t index = 0; index < state.nodes.size(); ++index) {
    if (state.nodes[index].form != Form::object) continue;
    for (const VirtualState::Member& field : state.fields_of(state.nodes[index]))
      store_at(built[index], field.place, built[field.node]);
    write_barrier_for_all(std::bit_cast<Object*>(built[index]));
  }
  for (const VirtualState::DelayedStore& delayed : state.delayed_stores) {
    store_at(built[delayed.base], delayed.member.place, built[delayed.member.node]);
    if (needs_barrier(delayed.member.place, state.nodes[delayed.member.node].type))
      write_barrier_for_all(std::bit_cast<Object*>(built[delayed.base]));
  }
  for (std::size_t index = 0; index < state.slots.size(); ++index) slots[index] = built[state.slots[index]];
}

}  // namespace viper::jit
