// The type `tuple`.
#include "runtime/objects/tuple.h"

#include "runtime/gc/tracer.h"
#include "runtime/objects/class.h"
#include "runtime/objects/int.h"
#include "runtime/objects/keys.h"
#include "runtime/objects/sequence.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

// For filling in a tuple before anything else is allocated, when no barrier is needed.
Value* fresh_slots(Tuple* tuple) { return reinterpret_cast<Value*>(tuple + 1); }

void trace_tuple(Object* self, Tracer& tracer) {
  const auto* tuple = static_cast<Tuple*>(self);
  tracer.visit(tuple->items(), tuple->length);
}

Value construct_tuple(Vm& vm, Class* type, Arguments arguments) {
  if (type->overrides(Special::init)) arguments.keywords = nullptr;
  Value iterable[1] = {arguments[0]};
  if (arguments.count > 1 || arguments.keywords != nullptr)
    MUST(bind_native(vm, "tuple(iterable=, /)", arguments, iterable));
  Tuple* items = iterable[0] ? TRY(to_tuple(vm, iterable[0])) : vm.empty_tuple;
  if (type == core_class(vm, Layout::tuple)) return items;
  MUST(check_items(vm, items->length));
  auto* tuple = allocate_instance<Tuple>(vm, type, items->length * sizeof(Value));
  tuple->length = items->length;
  for (std::int64_t index = 0; index < items->length; ++index) tuple->set(index, items->at(index));
  return tuple;
}

Str* tuple_repr(Vm& vm, Value self) {
  const ReprGuard guard(vm, self);
  if (guard.is_recursive()) return new_str(vm, "(...)");
  StrBuilder text(vm);
  text.append('(');
  MUST(append_reprs(vm, text, self));
  text.append_latin1(size_of(self) == 1 ? ",)" : ")");
  return text.finish();
}

Result<std::int64_t> tuple_hash(Vm& vm, Value self) {
  MUST(check_stack(vm) && poll(vm));
  TupleHasher hasher;
  for (const Value item : self.as<Tuple>()->span()) {
    hasher.add(TRY(item.is_object() ? hash_of(vm, item) : key_hash(vm, item)));
    MUST(poll(vm));
  }
  return hasher.finish(self.as<Tuple>()->length);
}

Value compare_tuples(Vm& vm, Comparison comparison, Value self, Value other) {
  return other.is<Tuple>() ? compare_sequences(vm, comparison, self, other) : Value::not_implemented();
}

Value repeat_tuple(Vm& vm, Value tuple, Value times) {
  if (!has_index(vm, times)) return Value::not_implemented();
  const std::int64_t length = size_of(tuple);
  const std::int64_t total = TRY(repeated_length(vm, length, TRY(to_int64(vm, times))));
  if (total == 0) return vm.empty_tuple;
  if (total == length && tuple.is_exact<Tuple>()) return tuple;
  Tuple* result = allocate_tuple(vm, total);
  for (std::int64_t index = 0; index < length; ++index) fresh_slots(result)[index] = tuple.as<Tuple>()->at(index);
  fill_by_repeating(fresh_slots(result), length, total);
  return result;
}

Value tuple_binary(Vm& vm, BinaryOperator operation, Value left, Value right) {
  if (operation == BinaryOperator::multiply)
    return left.is<Tuple>() ? repeat_tuple(vm, left, right) : repeat_tuple(vm, right, left);
  if (operation != BinaryOperator::add || !left.is<Tuple>() || !right.is<Tuple>()) return Value::not_implemented();
  const std::int64_t total = size_of(left) + size_of(right);
  if (total == 0) return vm.empty_tuple;
  MUST(check_allocation(vm, total, sizeof(Value)));
  Tuple* result = allocate_tuple(vm, total);
  Value* slot = fresh_slots(result);
  for (const Value item : left.as<Tuple>()->span()) *slot++ = item;
  for (const Value item : right.as<Tuple>()->span()) *slot++ = item;
  return result;
}

Value get_tuple_item(Vm& vm, Value self, Value key) {
  const auto* tuple = self.as<Tuple>();
  if (!key.is<Slice>()) {
    std::int64_t index = TRY(subscript_index(vm, key, "tuple"));
    if (!normalise_index(index, tuple->length)) return raise(vm, Error::IndexError, "tuple index out of range");
    return tuple->at(index);
  }
  SliceBounds bounds = TRY(unpack_slice(vm, key.as<Slice>()));
  bounds.fit_to(tuple->length);
  if (bounds.count == 0) return vm.empty_tuple;
  if (bounds.count == tuple->length && bounds.step == 1 && self.is_exact<Tuple>()) return self;
  MUST(check_items(vm, bounds.count));
  Tuple* result = allocate_tuple(vm, bounds.count);
  for (std::int64_t index = 0; index < bounds.count; ++index)
    fresh_slots(result)[index] = tuple->at(bounds.start + index * bounds.step);
  return result;
}

Value iterate_tuple(Vm& vm, Value self) { return new_sequence_iterator(vm, Layout::tuple_iterator, self.as_object()); }

Value tuple_index(Vm& vm, Arguments arguments) {
  const std::int64_t index = TRY(find_item_in_bounds(vm, arguments));
  if (index < 0) return raise(vm, Error::ValueError, "tuple.index(x): x not in tuple");
  return Value::small_int(index);
}

Value tuple_new_arguments(Vm& vm, Arguments arguments) {
  MUST(check_items(vm, size_of(arguments[0])));
  return new_tuple(vm, {new_tuple(vm, arguments[0].as<Tuple>()->span())});
}

constexpr FunctionSpec tuple_methods[] = {
    {"__getnewargs__()", tuple_new_arguments},
    {"count(value, /)", sequence_count},
    {"index(value, start=, stop=, /)", tuple_index},
};

}  // namespace

Tuple* to_tuple(Vm& vm, Value iterable) {
  if (iterable.is_exact<Tuple>()) return iterable.as<Tuple>();
  const List* items = iterable.is_exact<List>() ? iterable.as<List>() : TRY(to_list(vm, iterable));
  MUST(check_items(vm, items->length));
  return new_tuple(vm, items->span());
}

constinit const TypeSpec tuple_type{
    .name = "tuple",
    .layout = Layout::tuple,
    .can_subclass = true,
    .is_generic = true,
    .trace = trace_tuple,
    .construct = construct_tuple,
    .repr = tuple_repr,
    .hash = tuple_hash,
    .compare = compare_tuples,
    .binary = tuple_binary,
    .binary_operators = operator_set(BinaryOperator::add, BinaryOperator::multiply),
    .length = sequence_length,
    .get_item = get_tuple_item,
    .contains = sequence_contains,
    .iterate = iterate_tuple,
    .methods = tuple_methods,
};

}  // namespace viper
