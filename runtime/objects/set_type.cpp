// The types `set` and `frozenset`, and their iterator.
#include "runtime/gc/tracer.h"
#include "runtime/objects/class.h"
#include "runtime/objects/keys.h"
#include "runtime/objects/reduce.h"
#include "runtime/objects/sequence.h"
#include "runtime/objects/set_table.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

bool is_exact_frozenset(Value value) { return shape_id_of(value) == exact_shape(Layout::frozenset); }

Value construct_set(Vm& vm, Class* type, Arguments) { return new_set_of_class(vm, type); }

bool initialize_set(Vm& vm, Value self, Arguments arguments) {
  Value iterable[1];
  MUST(bind_native(vm, "set(iterable=, /)", arguments, iterable));
  if (self.as<Set>()->filled > 0) clear_set(self.as<Set>());
  return !iterable[0] || set_update(vm, self.as<Set>(), iterable[0]);
}

Value construct_frozenset(Vm& vm, Class* type, Arguments arguments) {
  if (type->overrides(Special::init)) arguments.keywords = nullptr;
  Value iterable[1];
  MUST(bind_native(vm, "frozenset(iterable=, /)", arguments, iterable));
  if (iterable[0] && type->spec == &frozenset_type && is_exact_frozenset(iterable[0])) return iterable[0];
  Set* set = new_set_of_class(vm, type);
  if (iterable[0]) MUST(set_update(vm, set, iterable[0]));
  return set;
}

Str* set_repr(Vm& vm, Value self) {
  const ReprGuard guard(vm, self);
  if (guard.is_recursive()) return format_message(vm, "{}(...)", {type_name(vm, self)});
  if (self.as<Set>()->length == 0) return format_message(vm, "{}()", {type_name(vm, self)});
  StrBuilder text(vm);
  const bool is_literal = self.is_exact<Set>();
  if (!is_literal) text.append(type_name(vm, self));
  text.append_latin1(is_literal ? "{" : "({");
  MUST(append_reprs(vm, text, TRY(to_list(vm, self))));
  text.append_latin1(is_literal ? "}" : "})");
  return text.finish();
}

Result<std::int64_t> frozenset_hash(Vm&, Value self) {
  auto* set = self.as<Set>();
  if (set->finger_or_hash == 0) set->finger_or_hash = hash_of_members(set);
  return set->finger_or_hash;
}

// Whether `item in set` gives `expected` for every item.
Result<bool> all_have_membership(Vm& vm, Value items, Set* set, bool expected) {
  if (is_any_set(items)) {
    for (std::int64_t at = 0; const SetEntry* entry = next_member(items.as<Set>(), at);)
      if ((TRY(find_member(vm, set, entry->key, entry->hash)) != nullptr) != expected) return false;
    return true;
  }
  const Value iterator = TRY(iterate(vm, items));
  while (true) {
    const Value item = TRY(next_item(vm, iterator));
    if (item.is_exhausted()) return true;
    if ((TRY(find_member(vm, set, item, TRY(key_hash(vm, item)))) != nullptr) != expected) return false;
  }
}

Value compare_sets(Vm& vm, Comparison comparison, Value self, Value other) {
  if (!is_any_set(other)) return Value::not_implemented();
  MUST(check_stack(vm) && poll(vm));
  auto* left = self.as<Set>();
  auto* right = other.as<Set>();
  const bool is_negated = comparison == Comparison::not_equal;
  if (!apply_comparison(is_negated ? Comparison::equal : comparison, left->length, right->length))
    return Value::boolean(is_negated);
  const bool is_superset = comparison == Comparison::greater || comparison == Comparison::greater_equal;
  return Value::boolean(TRY(all_have_membership(vm, is_superset ? right : left, is_superset ? left : right, true)) !=
                        is_negated);
}

Value set_binary(Vm& vm, BinaryOperator operation, Value left, Value right) {
  if (!is_any_set(left) || !is_any_set(right)) return Value::not_implemented();
  return combine_sets(vm, operation, left.as<Set>(), right);
}

Value set_in_place(Vm& vm, BinaryOperator operation, Value self, Value right) {
  if (!is_any_set(right)) return Value::not_implemented();
  MUST(update_set_with(vm, operation, self.as<Set>(), right));
  return self;
}

Result<std::int64_t> set_length(Vm&, Value self) { return self.as<Set>()->length; }
Result<bool> set_has(Vm& vm, Value self, Value key) { return set_contains(vm, self.as<Set>(), key); }

struct SetIterator : Object {
  Field<Set*> set;  // null once exhausted
  std::int64_t position;
  std::int64_t expected_length;
  std::int64_t remaining;
};

Value iterate_set(Vm& vm, Value self) {
  auto* iterator = allocate<SetIterator>(vm, 0, Layout::set_iterator);
  iterator->set.set(iterator, self.as<Set>());
  iterator->expected_length = iterator->remaining = self.as<Set>()->length;
  return iterator;
}

Value next_in_set(Vm& vm, Value self) {
  auto* iterator = self.as<SetIterator>();
  if (!iterator->set) return Value::exhausted();
  if (iterator->set->length != iterator->expected_length) {
    iterator->expected_length = -1;  // The error sticks, even if the size is restored.
    return raise(vm, Error::RuntimeError, "Set changed size during iteration");
  }
  if (const SetEntry* entry = next_member(iterator->set, iterator->position)) {
    --iterator->remaining;
    return entry->key;
  }
  iterator->set.set(iterator, nullptr);
  return Value::exhausted();
}

Value iterator_length_hint(Vm&, Arguments arguments) {
  const auto* iterator = arguments[0].as<SetIterator>();
  const bool is_usable = iterator->set && iterator->set->length == iterator->expected_length;
  return Value::small_int(is_usable ? iterator->remaining : 0);
}

Value reduce_iterator(Vm& vm, Arguments arguments) {
  const auto* iterator = arguments[0].as<SetIterator>();
  List* rest = new_list(vm);
  if (iterator->set)
    for (std::int64_t at = iterator->position; const SetEntry* entry = next_member(iterator->set, at);)
      append(vm, rest, entry->key);
  return reduce_to_builtin(vm, "iter", rest);
}

Value set_copy(Vm& vm, Arguments arguments) {
  return is_exact_frozenset(arguments[0]) ? arguments[0] : copy_set(vm, arguments[0].as<Set>());
}

template <BinaryOperator operation>
Value combine_with_all(Vm& vm, Arguments arguments) {
  if (arguments.count == 1) return copy_set(vm, arguments[0].as<Set>());
  Set* result = TRY(combine_sets(vm, operation, arguments[0].as<Set>(), arguments[1]));
  for (const Value other : arguments.positional().subspan(2)) MUST(update_set_with(vm, operation, result, other));
  return result;
}

template <BinaryOperator operation>
Value update_with_all(Vm& vm, Arguments arguments) {
  if (operation == BinaryOperator::bit_and && arguments.count > 2) {
    // The set stays as it was if any of them fails.
    Set* common = arguments[0].as<Set>();
    for (const Value other : arguments.positional().subspan(1))
      common = TRY(combine_sets(vm, operation, common, other));
    MUST(update_set_with(vm, operation, arguments[0].as<Set>(), common));
    return Value::none();
  }
  for (const Value other : arguments.positional().subspan(1))
    MUST(update_set_with(vm, operation, arguments[0].as<Set>(), other));
  return Value::none();
}

Value set_is_disjoint(Vm& vm, Arguments arguments) {
  auto* set = arguments[0].as<Set>();
  const Value other = arguments[1];
  if (is_any_set(other) && other.as<Set>()->length > set->length)
    return Value::boolean(TRY(all_have_membership(vm, set, other.as<Set>(), false)));
  return Value::boolean(TRY(all_have_membership(vm, other, set, false)));
}

Value set_is_subset(Vm& vm, Arguments arguments) {
  auto* set = arguments[0].as<Set>();
  if (is_any_set(arguments[1])) return compare_sets(vm, Comparison::less_equal, set, arguments[1]);
  Set* other = new_set(vm, Layout::set);
  MUST(set_update(vm, other, arguments[1]));
  return compare_sets(vm, Comparison::less_equal, set, other);
}

Value set_is_superset(Vm& vm, Arguments arguments) {
  return Value::boolean(TRY(all_have_membership(vm, arguments[1], arguments[0].as<Set>(), true)));
}

Value reduce_set(Vm& vm, Arguments arguments) {
  const Value self = arguments[0];
  Tuple* members = new_tuple(vm, {TRY(to_list(vm, self))});
  return new_tuple(vm, {class_of(vm, self), members, TRY(state_of(vm, self))});
}

Value set_add_method(Vm& vm, Arguments arguments) {
  MUST(set_add(vm, arguments[0].as<Set>(), arguments[1]));
  return Value::none();
}

Value set_clear(Vm&, Arguments arguments) {
  clear_set(arguments[0].as<Set>());
  return Value::none();
}

Value set_discard(Vm& vm, Arguments arguments) {
  auto* set = arguments[0].as<Set>();
  if (SetEntry* entry = TRY(find_member(vm, set, arguments[1]))) remove_member(set, entry);
  return Value::none();
}

Value set_remove(Vm& vm, Arguments arguments) {
  auto* set = arguments[0].as<Set>();
  SetEntry* entry = TRY(find_member(vm, set, arguments[1]));
  if (entry == nullptr) return raise_key_error(vm, arguments[1]);
  remove_member(set, entry);
  return Value::none();
}

Value set_pop(Vm& vm, Arguments arguments) {
  auto* set = arguments[0].as<Set>();
  if (set->length == 0) return raise(vm, Error::KeyError, "pop from an empty set");
  std::int64_t position = set->finger_or_hash & set->mask;
  while (!is_member(set->entries[position])) position = (position + 1) & set->mask;
  const Value key = set->entries[position].key;
  remove_member(set, &set->entries[position]);
  set->finger_or_hash = position + 1;
  return key;
}

constexpr FunctionSpec reading_methods[] = {
    {"__reduce__()", reduce_set},
    {"copy()", set_copy},
    {"difference(*others)", combine_with_all<BinaryOperator::subtract>},
    {"intersection(*others)", combine_with_all<BinaryOperator::bit_and>},
    {"isdisjoint(other, /)", set_is_disjoint},
    {"issubset(other, /)", set_is_subset},
    {"issuperset(other, /)", set_is_superset},
    {"symmetric_difference(other, /)", combine_with_all<BinaryOperator::bit_xor>},
    {"union(*others)", combine_with_all<BinaryOperator::bit_or>},
};

constexpr FunctionSpec changing_methods[] = {
    {"add(element, /)", set_add_method},
    {"clear()", set_clear},
    {"difference_update(*others)", update_with_all<BinaryOperator::subtract>},
    {"discard(element, /)", set_discard},
    {"intersection_update(*others)", update_with_all<BinaryOperator::bit_and>},
    {"pop()", set_pop},
    {"remove(element, /)", set_remove},
    {"symmetric_difference_update(other, /)", update_with_all<BinaryOperator::bit_xor>},
    {"update(*others)", update_with_all<BinaryOperator::bit_or>},
};

constexpr FunctionSpec iterator_methods[] = {
    {"__length_hint__()", iterator_length_hint},
    {"__reduce__()", reduce_iterator},
};

}  // namespace

constinit const TypeSpec set_type{
    .name = "set",
    .layout = Layout::set,
    .can_subclass = true,
    .is_unhashable = true,
    .is_generic = true,
    .trace = trace_set,
    .construct = construct_set,
    .initialize = initialize_set,
    .repr = set_repr,
    .compare = compare_sets,
    .binary = set_binary,
    .binary_operators = set_operators,
    .in_place = set_in_place,
    .in_place_operators = set_operators,
    .length = set_length,
    .contains = set_has,
    .iterate = iterate_set,
    .methods = reading_methods,
    .more_methods = changing_methods,
};

constinit const TypeSpec frozenset_type{
    .name = "frozenset",
    .layout = Layout::frozenset,
    .can_subclass = true,
    .is_generic = true,
    .trace = trace_set,
    .construct = construct_frozenset,
    .repr = set_repr,
    .hash = frozenset_hash,
    .compare = compare_sets,
    .binary = set_binary,
    .binary_operators = set_operators,
    .length = set_length,
    .contains = set_has,
    .iterate = iterate_set,
    .methods = reading_methods,
};

constinit const TypeSpec set_iterator_type{
    .name = "set_iterator",
    .layout = Layout::set_iterator,
    .trace = [](Object* self, Tracer& tracer) { tracer.visit(static_cast<SetIterator*>(self)->set); },
    .next = next_in_set,
    .methods = iterator_methods,
};

}  // namespace viper
