#include "jit/recorder/builder.h"

#include <alloca.h>

#include <algorithm>

#include "jit/trace/execute.h"

namespace viper::jit {
namespace {

Word field_key(Ref object, Word offset) { return index_of(object) << 32 | offset; }

}  // namespace

Ref Builder::append(ResOperation operation, Word result) {
  words.push_back(result);
  known_.emplace_back();
  return trace.append(std::move(operation));
}

Ref Builder::constant(Type type, Word word) {
  const Ref ref = trace.constant(type, word);
  if (index_of(ref) == words.size()) {
    words.push_back(word);
    known_.emplace_back();
  }
  return ref;
}

Ref Builder::input(Type type, Word word) { return append({Opcode::input, {}, 0, type}, word); }

Ref Builder::fold(const ResOperation& operation) {
  if (operation.effect() != Effect::reads || operation.descriptor<Place>().region != Region::immutable)
    return Ref::none;
  if (operation.opcode == Opcode::load_element && !is_constant(operation[1])) return Ref::none;
  const auto place = operation.descriptor<Place>();
  const Word offset = place.offset + (operation.opcode == Opcode::load ? 0 : word(operation[1]) * place.size);
  const auto found = initial_fields_.find(field_key(operation[0], offset));
  return found == initial_fields_.end() ? Ref::none : found->second;
}

Ref Builder::emit(ResOperation operation) {
  const std::span<Ref> arguments = operation.arguments();
  auto* concrete = static_cast<Word*>(alloca(sizeof(Word) * (arguments.size() + 1)));
  bool is_all_constant = true;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (const Ref promoted = known_[index_of(arguments[index])].promoted; promoted != Ref::none)
      arguments[index] = promoted;
    concrete[index] = word(arguments[index]);
    is_all_constant = is_all_constant && is_constant(arguments[index]);
  }
  if (const Ref folded = fold(operation); folded != Ref::none) return folded;
  // What is stored in a new function counts as immutable only until a script assigns its code or defaults.
  if (operation.opcode == Opcode::allocate && operation.descriptor<Allocation>().layout == Layout::function)
    depend_on(vm.function_changed);
  if (operation.opcode == Opcode::store && operation.descriptor<Place>().region == Region::immutable)
    initial_fields_[field_key(operation[0], operation.descriptor<Place>().offset)] = operation[1];

  const Word result = execute(vm, operation, {concrete, arguments.size()});
  const bool reads_constant = operation.effect() == Effect::reads &&
                              operation.descriptor<Place>().region == Region::immutable &&
                              word(operation[0]) != word_of(&vm);
  if (is_all_constant && (reads_constant || (operation.effect() == Effect::pure &&
                                             operation.opcode != Opcode::interior && !is_checked(operation.opcode))))
    return constant(operation.type, result);
  const Ref contents = is_box(operation.opcode) && operation.opcode != Opcode::box_uint ? operation[0] : Ref::none;
  const Ref ref = append(std::move(operation), result);
  known_[index_of(ref)].unboxed = contents;
  return ref;
}

void Builder::set(Ref owner, Member member, Ref stored) {
  store(owner, member, stored);
  barrier(owner, stored);
}

Ref Builder::allocate(ShapeId shape, Layout layout, std::size_t size) {
  keep(shape_with_id(vm, shape));
  return emit({Opcode::allocate, {}, word_of(Allocation{shape, layout, 0, static_cast<std::uint16_t>(size)})});
}

Ref Builder::new_tuple(std::span<const Ref> items) {
  if (items.empty()) return reference(vm.empty_tuple);
  const Ref tuple = allocate(Layout::tuple, sizeof(Tuple) + items.size() * sizeof(Value));
  store(tuple, member::tuple_length, integer(std::ssize(items)));
  for (std::size_t index = 0; index < items.size(); ++index) store(tuple, member::tuple_item(index), items[index]);
  return tuple;
}

void Builder::guard_through(std::int32_t exit, Opcode opcode, std::initializer_list<Ref> arguments, Word descriptor) {
  ResOperation operation{opcode, arguments, descriptor};
  operation.exit = exit;
  append(std::move(operation));
}

void Builder::guard(Opcode opcode, std::initializer_list<Ref> arguments, Word descriptor) {
  const bool can_change = opcode == Opcode::guard_shape && std::bit_cast<KnownShape>(descriptor).is_stable == 0;
  if (arguments.size() == 0 || can_change || !is_constant(*arguments.begin()))
    guard_through(retry_exit(), opcode, arguments, descriptor);
}

bool Builder::observe(Ref condition) {
  guard(word(condition) != 0 ? Opcode::guard_true : Opcode::guard_false, {condition});
  return word(condition) != 0;
}

Ref Builder::promote(Ref ref) {
  const Ref promoted = constant(trace[ref].type, word(ref));
  if (known_[index_of(ref)].promoted == Ref::none) guard(Opcode::guard_value, {ref, promoted});
  known_[index_of(ref)].promoted = promoted;
  return promoted;
}

KnownShape Builder::known_shape(Shape* shape) {
  keep(shape);
  if (!shape->was_left) depend_on(shape->left);
  return {shape->id, shape->was_left ? 0U : 1U};
}

Class* Builder::guard_shape(Ref ref) {
  const Value concrete = value(ref);
  Shape* shape = shape_of(vm, concrete);
  depend_on(shape->type);
  if (known_[index_of(ref)].has_lasting_shape || is_box(opcode_of(ref))) return shape->type;
  if (concrete.is_object()) {
    const KnownShape known = known_shape(shape);
    guard(Opcode::guard_kind, {ref}, KindBit::object);
    guard(Opcode::guard_shape, {ref}, word_of(known));
    known_[index_of(ref)].has_lasting_shape = known.is_stable != 0;
  } else if (is_number(ref)) {
    static_cast<void>(concrete.is_float() ? as_float(ref) : as_int(ref));
  } else {
    promote(ref);
  }
  return shape->type;
}

void Builder::guard_layout(Ref object) {
  guard(Opcode::guard_kind, {object}, KindBit::object);
  promote(load(object, member::layout));
}

bool Builder::is_int(Ref ref) const { return value(ref).is_bool() || is_wide_int(value(ref)); }

Ref Builder::unboxed(Ref ref, Opcode check, Word kinds, Opcode unbox) {
  if (known_[index_of(ref)].unboxed != Ref::none) return known_[index_of(ref)].unboxed;
  guard(check, {ref}, kinds);
  const Ref contents = apply(unbox, ref);
  return known_[index_of(ref)].unboxed = contents;
}

Ref Builder::as_int(Ref ref) {
  if (value(ref).is_small_int()) return unboxed(ref, Opcode::guard_int, 0, Opcode::unbox_int);
  if (value(ref).is_bool()) return unboxed(ref, Opcode::guard_kind, KindBit::boolean, Opcode::unbox_bool);
  return is_int(ref) ? unboxed(ref, Opcode::guard_wide_int, 0, Opcode::unbox_wide_int) : Ref::none;
}

Ref Builder::as_small_int(Ref ref) {
  if (!value(ref).is_small_int()) return Ref::none;
  const Ref contents = as_int(ref);
  guard(Opcode::guard_small, {contents});
  return contents;
}

Ref Builder::as_float(Ref ref) {
  return value(ref).is_float() ? unboxed(ref, Opcode::guard_kind, KindBit::floating, Opcode::unbox_float) : Ref::none;
}

Ref Builder::as_number(Ref ref) { return is_int(ref) ? apply(Opcode::int_to_float, as_int(ref)) : as_float(ref); }

Ref Builder::fit_to_kind(Ref ref, const Kind& kind) {
  if (kind.bits == KindBit::anything) return ref;
  if (value(ref).is_small_int()) return apply(Opcode::box_small_int, as_small_int(ref));
  if (kind.bits != (KindBit::object | KindBit::none) || is_constant(ref) || known_[index_of(ref)].has_lasting_shape) {
    if (value(ref).is_object()) guard(Opcode::guard_kind, {ref}, KindBit::object);  // An int box may hold a small one.
    guard_shape(ref);
    return ref;
  }
  guard(Opcode::guard_kind, {ref}, kind.bits);
  guard(Opcode::guard_shape_or_none, {ref}, word_of(known_shape(shape_with_id(vm, kind.shape))));
  return ref;
}

void Builder::assume_kind(Ref loaded, Kind& kind) {
  if (kind.bits == KindBit::anything) return;
  depend_on(kind.widened);
  emit({Opcode::assume_kind, {loaded}, kind.bits});
  // An object that had the shape when it was stored still has it, if none has ever left it.
  if ((kind.bits & KindBit::object) != 0 && !shape_with_id(vm, kind.shape)->was_left)
    emit({Opcode::assume_shape, {loaded}, word_of(known_shape(shape_with_id(vm, kind.shape)))});
}

void Builder::assume_exact(Ref object) {
  emit({Opcode::assume_kind, {object}, KindBit::object});
  emit({Opcode::assume_shape, {object}, word_of(KnownShape{shape_id_of(value(object)), 1})});
}

void Builder::depend_on(Watchpoint& watchpoint) {
  watchpoint.watched = true;
  if (std::ranges::find(dependencies, &watchpoint) == dependencies.end()) dependencies.push_back(&watchpoint);
}

void Builder::depend_on(Class* type) {
  if (type->spec != nullptr) return;  // Scripts cannot change a built-in class.
  keep(type);
  depend_on(type->changed);
}

}  // namespace viper::jit
