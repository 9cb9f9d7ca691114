#include "jit/optimizer/segment.h"

#include <algorithm>
#include <utility>

#include "jit/optimizer/export.h"
#include "jit/trace/execute.h"

namespace viper::jit {

// The end of the chain. It also does what must be done whichever passes are switched off.
class Segment::Output final : public Pass {
 public:
  using Pass::Pass;

  Ref force(Ref ref) override { return ref; }
  void flush() override {}

  Ref visit(ResOperation& operation) override {
    if (operation.effect() == Effect::assumes) return Ref::none;
    if (operation.is_guard()) return keep_guard(operation);
    if (segment.inherited_loop != nullptr && operation.effect() >= Effect::writes) check_inheritance(operation);
    if (operation.opcode == Opcode::set_shape || runs_script(operation)) segment.forget_unstable_shapes();
    if (segment.known_result != Ref::none && is_wanted_result(operation))
      return std::exchange(segment.known_result, Ref::none);
    return segment.append(std::move(operation));
  }

 private:
  bool is_wanted_result(const ResOperation& operation) const { return operation.opcode == segment.known_opcode; }

  Ref keep_guard(ResOperation& guard) {
    if (guard.opcode == Opcode::guard_no_overflow || guard.opcode == Opcode::guard_overflow) {
      const auto wanted = guard.opcode == Opcode::guard_overflow ? Facts::Overflow::always : Facts::Overflow::never;
      Facts::Overflow& known = segment.facts(guard[0]).overflow;
      Opcode& tested = segment.trace[guard[0]].opcode;
      if (known == Facts::Overflow::unguarded && !is_checked(tested) && !segment.is_assuming)
        known = Facts::Overflow::never;
      if (known != Facts::Overflow::unguarded) return known == wanted ? Ref::none : segment.leave_at(guard);
      known = wanted;
      if (segment.is_assuming && is_checked(tested)) tested = unchecked(tested);
    }
    if (segment.is_assuming) return Ref::none;
    guard.exit = segment.exit_for(guard.exit);
    return segment.append(std::move(guard));
  }

  void check_inheritance(const ResOperation& writer) {
    for (const ResOperation& reader : segment.inherited_loop->short_preamble.operations) {
      if (!disturbs(segment.trace, writer, reader)) continue;
      segment.inherited_loop = nullptr;
      return segment.note_state_changed();
    }
  }
};

Segment::Segment(const Trace& source, const Options& options) : recorded(source), mapping(source.size(), Ref::none) {
  using Maker = std::unique_ptr<Pass> (*)(Segment&);
  constexpr std::array<std::pair<PassName, Maker>, 6> passes{{{PassName::rewrite, make_rewrite_pass},
                                                              {PassName::bounds, make_bounds_pass},
                                                              {PassName::guards, make_guards_pass},
                                                              {PassName::virtuals, make_virtuals_pass},
                                                              {PassName::pure, make_pure_pass},
                                                              {PassName::heap, make_heap_pass}}};
  for (const auto& [name, make] : passes)
    if (options.is_enabled(name)) chain_.push_back(make(*this));
  chain_.push_back(std::make_unique<Output>(*this));
  for (std::size_t index = 1; index < chain_.size(); ++index) chain_[index - 1]->next = chain_[index].get();
  trace.operations.reserve(source.size());
  facts_.reserve(source.size());
}

Ref Segment::constant(Type type, Word word) {
  const Ref ref = trace.constant(type, word);
  if (index_of(ref) < facts_.size()) return ref;
  Facts& known = facts_.emplace_back();
  const Value value = Value::from_bits(word);
  if (type == Type::integer) {
    known.range = {static_cast<std::int64_t>(word), static_cast<std::int64_t>(word)};
    known.zero_bits = ~word;
  } else if (type == Type::reference) {
    known.kinds = kind_bit_of(value);
    if (value.is_object() && is_permanent(value.as_object()->shape)) known.shape = {value.as_object()->shape, 1};
  }
  return ref;
}

Ref Segment::input(Type type) { return append({Opcode::input, {}, 0, type}); }

Ref Segment::append(ResOperation operation) {
  Facts known;
  known.varies =
      operation.effect() == Effect::allocates || (operation.effect() == Effect::calls && !is_removable(operation));
  for (const Ref argument : operation.arguments()) known.varies |= facts(argument).varies;
  if (is_box(operation.opcode)) known.unboxed = operation[0];
  switch (operation.opcode) {
    case Opcode::box_uint:
    case Opcode::box_int: known.kinds = KindBit::small_int | KindBit::object; break;
    case Opcode::box_small_int: known.kinds = KindBit::small_int; break;
    case Opcode::box_float: known.kinds = KindBit::floating; break;
    case Opcode::box_bool: known.kinds = KindBit::boolean; break;
    case Opcode::box_character:
      known.kinds = KindBit::object;
      known.shape = {exact_shape(Layout::str), 1};
      break;
    default: break;
  }
  facts_.push_back(known);
  operation.origin = origin_;
  return trace.append(std::move(operation));
}

Ref Segment::emit(ResOperation operation) {
  // Whatever follows a guard that cannot hold may be nonsense, so it is not looked at.
  if (has_left) return operation.type == Type::nothing ? Ref::none : constant(operation.type, 0);
  bool is_all_constant = !operation.arguments().empty();
  for (Ref& argument : operation.arguments()) {
    argument = resolve(argument);
    is_all_constant = is_all_constant && is_constant(argument);
  }
  if (is_all_constant && operation.is_guard() && operation.opcode != Opcode::guard_overflow) {
    const std::array words{trace[operation[0]].word, trace[operation.arguments().back()].word};
    const bool can_change = guards_shape(operation) && Value::from_bits(words[0]).is_object() &&
                            operation.descriptor<KnownShape>().is_stable == 0;
    // An object may have left the guarded shape later in the recording. Only a second iteration meets other objects.
    if (!guard_holds(operation, words) && (!can_change || is_loop_body)) return leave_at(operation);
    if (!can_change) return Ref::none;
  }
  return chain_.front()->visit(operation);
}

Ref Segment::leave_at(const ResOperation& guard) {
  if (!is_assuming && !std::exchange(has_left, true)) {
    ResOperation exit{Opcode::exit, {}};
    exit.exit = exit_for(guard.exit);
    append(std::move(exit));
  }
  return Ref::none;
}

std::vector<Ref> Segment::mapped(std::span<const Ref> recorded_refs) {
  std::vector<Ref> refs;
  refs.reserve(recorded_refs.size());
  for (const Ref ref : recorded_refs)
    refs.push_back(recorded.is_constant(ref) ? constant(recorded[ref].type, recorded[ref].word)
                                             : resolve(mapping[index_of(ref)]));
  return refs;
}

void Segment::replay(std::size_t first, std::size_t last) {
  for (std::size_t index = first; index < last && !has_left; ++index) {
    if (recorded.operations[index].effect() == Effect::structure) continue;
    ResOperation operation = recorded.operations[index];
    for (Ref& argument : operation.arguments()) {
      argument = recorded.is_constant(argument) ? constant(recorded[argument].type, recorded[argument].word)
                                                : mapping[index_of(argument)];
    }
    origin_ = static_cast<Ref>(index);
    mapping[index] = emit(std::move(operation));
  }
  origin_ = static_cast<Ref>(last);
}

void Segment::flush_except(std::vector<DelayedStore> kept) {
  std::erase_if(delayed_stores, [&](const DelayedStore& delayed) { return std::ranges::count(kept, delayed) != 0; });
  flush();
  delayed_stores = std::move(kept);
}

// The guards of one instruction share an exit.
std::int32_t Segment::exit_for(std::int32_t recorded_exit) {
  if (std::exchange(last_recorded_exit_, recorded_exit) == recorded_exit)
    return static_cast<std::int32_t>(trace.exits.size() - 1);
  const Exit& source = recorded.exits[recorded_exit];
  Exported exported = export_for_exit(*this, mapped(source.values));
  Exit exit{source.context, source.kind, source.chain, std::move(exported.variables),
            std::make_shared<const VirtualState>(std::move(exported.state))};
  if (inherited_loop != nullptr) pass_on_hoisted(exit, inherited_loop, inherited_values);
  return trace.add_exit(std::move(exit));
}

KnownShape Segment::shape_of(Ref ref) {
  if (const Virtual* object = virtual_of(ref))
    return {object->allocation.shape, is_permanent(object->allocation.shape) ? 1U : 0U};
  const Facts& known = facts(ref);
  return known.shape.is_stable != 0 || known.shape_epoch == shape_epoch_ ? known.shape : KnownShape{};
}

void Segment::learn_shape(Ref ref, KnownShape shape) {
  if (is_permanent(shape.id)) shape.is_stable = 1;
  facts(ref).shape = shape;
  facts(ref).shape_epoch = shape_epoch_;
}

bool disturbs(const Trace& trace, const ResOperation& writer, const ResOperation& reader) {
  if (writer.effect() != Effect::writes && writer.effect() != Effect::calls) return false;
  if (writer.effect() == Effect::writes) {
    const Ref base = trace[writer[0]].opcode == Opcode::interior ? trace[writer[0]][0] : writer[0];
    if (trace[base].opcode == Opcode::allocate) return false;
  }
  if (guards_shape(reader))
    return reader.descriptor<KnownShape>().is_stable == 0 &&
           (writer.opcode == Opcode::set_shape || runs_script(writer));
  const bool is_load = reader.effect() == Effect::reads;
  if (!is_load && reader.opcode != Opcode::call) return false;
  const Regions read = is_load ? regions(reader.descriptor<Place>().region) : reader.descriptor<const Helper*>()->reads;
  if ((regions_clobbered_by(writer) & read) != 0) return true;
  if (traits_of(writer.opcode).descriptor != Descriptor::place) return false;
  const auto written = writer.descriptor<Place>();
  if (!is_load) return (regions(written.region) & read & all_regions) != 0;
  // An item may be read only under a check of the length, and of the list's kind.
  const bool moves_bounds =
      written.region == Region::list_length && (read & regions(Region::list_item, Region::bytes)) != 0;
  return moves_bounds || may_overlap(written, reader.descriptor<Place>());
}

Ref Copier::copy(Ref ref, bool with_exit) {
  ResOperation operation = from_[ref];
  for (Ref& argument : operation.arguments()) argument = (*this)(argument);
  if (operation.exit >= 0 && with_exit && exits_[operation.exit] < 0) {
    Exit exit = from_.exits[operation.exit];
    for (Ref& value : exit.values) value = (*this)(value);
    exits_[operation.exit] = to_.add_exit(std::move(exit));
  }
  if (operation.exit >= 0) operation.exit = with_exit ? exits_[operation.exit] : -1;
  return mapping_[index_of(ref)] = to_.append(std::move(operation));
}

}  // namespace viper::jit
