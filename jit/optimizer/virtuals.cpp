// Puts off each allocation until the object escapes, keeping its fields as SSA values meanwhile.
//
// Stores that are usually undone soon are put off too, so that what they store need not escape: the exception being
// handled, and flags and temporaries in cells.
//
// A virtual object is a `removed` operation with a Virtual; an address inside one is a `removed` with an argument.
// A deferrable call is put off in the same way, as a `removed` that keeps its arguments and helper.
#include <algorithm>
#include <cstddef>
#include <utility>

#include "jit/optimizer/segment.h"

namespace viper::jit {
namespace {

using enum Opcode;

class VirtualsPass final : public Pass {
 public:
  using Pass::Pass;

  Ref visit(ResOperation& operation) override {
    if (operation.opcode == allocate) return make_virtual(operation.descriptor<Allocation>());
    if (operation.effect() == Effect::assumes) return pass_on(operation);
    if (is_deferrable(operation)) return defer(operation);
    for (Ref& argument : operation.arguments())
      if (segment.facts(argument).is_deferred_call) argument = force(argument);
    if (operation.opcode == same && (segment.virtual_of(operation[0]) || segment.virtual_of(operation[1])))
      return segment.integer(operation[0] == operation[1] ? 1 : 0);
    if (Ref result = Ref::none; !operation.arguments().empty() && absorb(operation, result)) return result;
    if (Ref result = Ref::none; use_delayed_stores(operation, result)) return result;
    for (Ref& argument : operation.arguments()) argument = force(argument);
    return pass_on(operation);
  }

  void flush() override {
    for (const DelayedStore& delayed : std::exchange(segment.delayed_stores, {})) {
      const Ref base = segment.resolve(delayed.base);
      const Ref value = force(segment.resolve(delayed.value));
      pass_on({store, {base, value}, word_of(delayed.place)});
      if (needs_barrier(delayed.place, segment[value].type) && (segment.facts(value).kinds & KindBit::object) != 0)
        pass_on({write_barrier, {base, value}});
      segment.note_state_changed();
    }
  }

  Ref force(Ref ref) override {
    if (segment[ref].opcode != removed) return ref;
    ref = segment.resolve(ref);
    if (segment.facts(ref).is_deferred_call) return call_now(ref);
    if (segment.is_virtual_interior(ref)) {
      const Word offset = segment[ref].word;
      const Ref object = force(segment[ref][0]);
      return pass_on({interior, {object}, offset});
    }
    Virtual* object = segment.virtual_of(ref);
    if (object == nullptr) return ref;
    if (object->is_being_forced) return allocate_now(ref);  // a cycle
    object->is_being_forced = true;

    // What it refers to comes first, so that it is still young when it is filled in and needs no barrier.
    std::vector<Virtual::Member> fields = object->fields;
    for (Virtual::Member& field : fields)
      if (!segment.is_virtual_interior(field.value)) field.value = force(segment.resolve(field.value));
    const bool is_young = segment.resolve(ref) == ref;
    const Ref real = is_young ? allocate_now(ref) : segment.resolve(ref);
    for (const Virtual::Member& field : fields) {
      const Ref value = force(field.value);
      pass_on({store, {real, value}, word_of(field.place)});
      if (!is_young && segment[value].type == Type::reference && segment[value].opcode != interior)
        pass_on({write_barrier, {real, value}});
    }
    return real;
  }

 private:
  bool is_worth_delaying(const ResOperation& write) {
    const Region region = write.descriptor<Place>().region;
    const bool is_flag = segment.is_constant(write[0]) && segment.is_constant(write[1]) &&
                         (segment.facts(write[1]).kinds & KindBit::object) == 0;
    return region == Region::handled ||
           (region == Region::cell && (is_flag || segment.virtual_of(write[1]) != nullptr));
  }

  bool may_see(const ResOperation& operation, const DelayedStore& delayed) {
    if (operation.effect() == Effect::calls)
      return !is_removable(operation) ||
             (operation.descriptor<const Helper*>()->reads & regions(delayed.place.region)) != 0;
    if (traits_of(operation.opcode).descriptor != Descriptor::place ||
        !may_overlap(operation.descriptor<Place>(), delayed.place))
      return false;
    const Ref base = segment.resolve(delayed.base);
    return operation[0] == base || !segment.is_constant(operation[0]) || !segment.is_constant(base);
  }

  // Does the operation on the delayed stores if it can, and makes those that it might see. No two of them alias.
  bool use_delayed_stores(const ResOperation& operation, Ref& result) {
    const bool is_access = operation.opcode == load || operation.opcode == store;
    for (DelayedStore& delayed : segment.delayed_stores) {
      if (operation.arguments().empty() || segment.resolve(delayed.base) != operation[0]) continue;
      if (operation.opcode == write_barrier && delayed.place.region == Region::cell &&
          segment.resolve(delayed.value) == operation[1])
        return true;
      if (!is_access || delayed.place != operation.descriptor<Place>()) continue;
      if (operation.opcode == load) result = segment.resolve(delayed.value);
      if (operation.opcode == store) delayed.value = operation[1];
      if (operation.opcode == store) segment.note_state_changed();
      return true;
    }
    if (std::ranges::any_of(segment.delayed_stores,
                            [&](const DelayedStore& delayed) { return may_see(operation, delayed); }))
      flush();
    if (operation.opcode != store || !is_worth_delaying(operation)) return false;
    segment.delayed_stores.push_back({force(operation[0]), operation.descriptor<Place>(), operation[1]});
    segment.note_state_changed();
    return true;
  }

  Ref defer(ResOperation& operation) {
    for (Ref& argument : operation.arguments())
      if (!segment.facts(argument).is_deferred_call) argument = force(argument);
    operation.opcode = removed;
    const Ref ref = segment.append(operation);
    segment.facts(ref).is_deferred_call = true;
    return ref;
  }

  Ref call_now(Ref ref) {
    ResOperation operation = segment[ref];
    operation.opcode = call;
    for (Ref& argument : operation.arguments()) argument = force(segment.resolve(argument));
    const Ref real = pass_on(operation);
    if (segment[real].opcode == call) segment.trace[real].origin = segment[ref].origin;
    segment.facts(real).kinds = segment.facts(ref).kinds;
    segment.learn_shape(real, segment.shape_of(ref));
    segment.facts(ref).replacement = real;
    segment.note_state_changed();
    return real;
  }

  Ref make_virtual(Allocation allocation) {
    const Ref ref = segment.append({removed, {}, 0, Type::reference});
    Facts& facts = segment.facts(ref);
    facts.virtual_index = static_cast<std::int32_t>(segment.virtuals.size());
    facts.kinds = KindBit::object;
    facts.varies = true;
    segment.virtuals.push_back({allocation, {}});
    return ref;
  }

  Ref allocate_now(Ref ref) {
    const Allocation allocation = segment.virtual_of(ref)->allocation;
    const KnownShape guarded = segment.facts(ref).shape;
    const Ref real = pass_on({allocate, {}, word_of(allocation)});
    segment.trace[real].origin = segment[ref].origin;
    segment.facts(real).kinds = KindBit::object;
    segment.facts(real).list_kinds = allocation.flags;
    segment.learn_shape(real, guarded.id == allocation.shape ? guarded : KnownShape{allocation.shape, 0});
    segment.facts(ref).replacement = real;
    segment.note_state_changed();
    return real;
  }

  Ref read(const Virtual& object, Place place, Type type) {
    if (place.offset == offsetof(Object, layout))
      return segment.integer(static_cast<std::int64_t>(object.allocation.layout));
    if (place.offset == offsetof(Object, flags)) return segment.integer(object.allocation.flags);
    const Ref value = object.field_at(place.offset);
    return value == Ref::none ? segment.constant(type, 0) : segment.resolve(value);
  }

  void write(Virtual& object, Place place, Ref value) {
    segment.note_state_changed();
    auto field = object.fields.begin();
    while (field != object.fields.end() && field->place.offset < place.offset) ++field;
    if (field != object.fields.end() && field->place.offset == place.offset) field = object.fields.erase(field);
    if (!segment.is_constant(value, 0)) object.fields.insert(field, {place, value});
  }

  // Does the operation on the virtual that is its first argument, if it can be done there.
  bool absorb(const ResOperation& operation, Ref& result) {
    const Ref base = operation[0];
    if (segment[base].opcode != removed) return false;
    const bool is_interior = segment.is_virtual_interior(base);
    Virtual* object = segment.virtual_of(is_interior ? segment.resolve(segment[base][0]) : base);
    if (object == nullptr) return false;
    if (traits_of(operation.opcode).descriptor == Descriptor::place) {
      auto place = operation.descriptor<Place>();
      std::int64_t offset = place.offset + (is_interior ? static_cast<std::int64_t>(segment[base].word) : 0);
      if (operation.opcode == load_element || operation.opcode == store_element) {
        if (!segment.is_constant(operation[1]) || segment[operation[1]].word >= object->allocation.size) return false;
        offset += segment.number_of(operation[1]) * place.size;
      }
      const bool is_store = operation.effect() == Effect::writes;
      if (offset + place.size > object->allocation.size || (is_store && offset < std::int64_t{sizeof(Object)}))
        return false;
      place.offset = static_cast<std::int32_t>(offset);
      if (is_store) write(*object, place, operation.arguments().back());
      if (!is_store) result = read(*object, place, operation.type);
      return true;
    }
    switch (operation.opcode) {
      case interior: result = segment.append({removed, {base}, operation.word, Type::reference}); return true;
      case set_shape: object->allocation.shape = operation.descriptor<KnownShape>().id; break;
      case widen_list: object->allocation.flags |= operation.word; break;
      case reserve_list:
        return segment.is_constant(operation[1]) && segment.is_constant(operation[2]) && operation[1] != operation[2];
      case write_barrier:
      case guard_no_exception: return true;
      default: return false;
    }
    segment.note_state_changed();
    return true;
  }
};

}  // namespace

std::unique_ptr<Pass> make_virtuals_pass(Segment& segment) { return std::make_unique<VirtualsPass>(segment); }

}  // namespace viper::jit
