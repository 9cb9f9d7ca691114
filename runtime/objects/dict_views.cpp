// The views of a dict's keys, values and items, and their iterators.
#include "runtime/gc/tracer.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict_table.h"
#include "runtime/objects/keys.h"
#include "runtime/objects/list.h"
#include "runtime/objects/reduce.h"
#include "runtime/objects/set_table.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

// The views and iterators of an OrderedDict have types of their own, since compiled code steps those of a dict
// without looking for moved entries.
bool is_ordered_dict(const Dict* dict) { return (dict->flags & ordered_dict_flag) != 0; }

Failure raise_changed_during_iteration(Vm& vm, const Dict* dict, const char* message) {
  return raise(vm, Error::RuntimeError, is_ordered_dict(dict) ? "OrderedDict mutated during iteration" : message);
}

template <Layout layout>
Value part_of(Vm& vm, const DictEntry& entry) {
  if (layout == Layout::dict_key_iterator) return entry.key;
  if (layout == Layout::dict_value_iterator) return entry.value;
  return new_tuple(vm, {entry.key, entry.value});
}

const DictEntry* previous_entry(const Dict* dict, std::int64_t& position) {
  if (position > dict->used) position = dict->used;
  while (position > 0)
    if (const DictEntry* entry = &dict->entries[--position]; entry->key) return entry;
  return nullptr;
}

template <Layout layout, bool is_reversed>
Value next_in_dict(Vm& vm, Value self) {
  auto* iterator = self.as<DictIterator>();
  const Dict* dict = iterator->dict;
  if (dict == nullptr || (is_ordered_dict(dict) && iterator->remaining == 0)) return Value::exhausted();
  if (dict->length != iterator->expected_length || (is_ordered_dict(dict) && dict->spare != iterator->spare)) {
    iterator->expected_length = -1;  // The error sticks, even if the size is restored.
    return raise_changed_during_iteration(vm, dict, "dictionary changed size during iteration");
  }
  const DictEntry* entry =
      is_reversed ? previous_entry(dict, iterator->position) : next_entry(dict, iterator->position);
  if (entry != nullptr && iterator->remaining > 0) {
    --iterator->remaining;
    return part_of<layout>(vm, *entry);
  }
  iterator->dict.set(iterator, nullptr);
  if (entry == nullptr && !is_ordered_dict(dict)) return Value::exhausted();
  return raise_changed_during_iteration(vm, dict, "dictionary keys changed during iteration");
}

Value iterator_length_hint(Vm&, Arguments arguments) {
  const auto* iterator = arguments[0].as<DictIterator>();
  const bool is_usable = iterator->dict && iterator->dict->length == iterator->expected_length;
  return Value::small_int(is_usable ? iterator->remaining : 0);
}

Value reduce_iterator(Vm& vm, Arguments arguments) {
  const auto* iterator = arguments[0].as<DictIterator>();
  auto* copy = allocate_instance<DictIterator>(vm, class_of(vm, iterator));
  copy->dict.set(copy, iterator->dict);
  copy->position = iterator->position;
  copy->expected_length = iterator->expected_length;
  copy->remaining = iterator->remaining;
  copy->spare = iterator->spare;
  return reduce_to_builtin(vm, "iter", TRY(to_list(vm, copy)));
}

constexpr FunctionSpec iterator_methods[] = {
    {"__length_hint__()", iterator_length_hint},
    {"__reduce__()", reduce_iterator},
};

template <Layout layout, bool is_reversed>
constexpr TypeSpec iterator_spec(const char* name, Layout own_layout = Layout::native) {
  return {
      .name = name,
      .layout = own_layout,
      .trace = [](Object* self, Tracer& tracer) { tracer.visit(static_cast<DictIterator*>(self)->dict); },
      .next = next_in_dict<layout, is_reversed>,
      .methods = iterator_methods,
  };
}

constexpr TypeSpec reverse_key_iterator_type =
    iterator_spec<Layout::dict_key_iterator, true>("dict_reversekeyiterator");
constexpr TypeSpec reverse_value_iterator_type =
    iterator_spec<Layout::dict_value_iterator, true>("dict_reversevalueiterator");
constexpr TypeSpec reverse_item_iterator_type =
    iterator_spec<Layout::dict_item_iterator, true>("dict_reverseitemiterator");

constexpr TypeSpec ordered_key_iterator_type = iterator_spec<Layout::dict_key_iterator, false>("odict_iterator");
constexpr TypeSpec ordered_value_iterator_type = iterator_spec<Layout::dict_value_iterator, false>("odict_iterator");
constexpr TypeSpec ordered_item_iterator_type = iterator_spec<Layout::dict_item_iterator, false>("odict_iterator");

Value start_iterator(DictIterator* iterator, Dict* dict, std::int64_t position) {
  iterator->dict.set(iterator, dict);
  iterator->position = position;
  iterator->spare = dict->spare;
  iterator->expected_length = iterator->remaining = dict->length;
  return iterator;
}

Dict* dict_of(Value view) { return view.as<DictView>()->dict; }
bool has_layout(Value value, Layout layout) { return value.is_object() && value.as_object()->layout == layout; }
bool is_set_like_view(Value value) {
  return has_layout(value, Layout::dict_keys) || has_layout(value, Layout::dict_items);
}

Layout iterator_layout(Value view) {
  if (has_layout(view, Layout::dict_keys)) return Layout::dict_key_iterator;
  return has_layout(view, Layout::dict_values) ? Layout::dict_value_iterator : Layout::dict_item_iterator;
}

void trace_view(Object* self, Tracer& tracer) { tracer.visit(dict_of(self)); }
Result<std::int64_t> view_length(Vm&, Value self) { return dict_of(self)->length; }
Value iterate_view(Vm& vm, Value self) { return new_dict_iterator(vm, dict_of(self), iterator_layout(self)); }

Value view_reversed(Vm& vm, Arguments arguments) {
  return new_reverse_dict_iterator(vm, dict_of(arguments[0]), iterator_layout(arguments[0]));
}

Str* view_repr(Vm& vm, Value self) {
  const ReprGuard guard(vm, self);
  if (guard.is_recursive()) return new_str(vm, "...");
  Str* items = TRY(repr_of(vm, TRY(to_list(vm, self))));
  return format_message(vm, "{}({})", {type_name(vm, self), items});
}

Result<bool> view_contains(Vm& vm, Value self, Value item) {
  if (has_layout(self, Layout::dict_keys)) return static_cast<bool>(TRY(dict_get(vm, dict_of(self), item)));
  if (!item.is<Tuple>() || item.as<Tuple>()->length != 2) return false;
  const Value value = TRY(dict_get(vm, dict_of(self), item.as<Tuple>()->at(0)));
  if (!value) return false;
  return items_equal(vm, value, item.as<Tuple>()->at(1));
}

// Whether `item in container` gives `expected` for every item.
Result<bool> all_have_membership(Vm& vm, Value items, Value container, bool expected) {
  const Value iterator = TRY(iterate(vm, items));
  while (true) {
    const Value item = TRY(next_item(vm, iterator));
    if (item.is_exhausted()) return true;
    if (TRY(contains(vm, container, item)) != expected) return false;
  }
}

Value compare_view(Vm& vm, Comparison comparison, Value self, Value other) {
  if (!is_any_set(other) && !is_set_like_view(other)) return Value::not_implemented();
  MUST(check_stack(vm));
  const bool is_negated = comparison == Comparison::not_equal;
  if (!apply_comparison(is_negated ? Comparison::equal : comparison, dict_of(self)->length, TRY(length_of(vm, other))))
    return Value::boolean(is_negated);
  const bool is_superset = comparison == Comparison::greater || comparison == Comparison::greater_equal;
  return Value::boolean(TRY(all_have_membership(vm, is_superset ? other : self, is_superset ? self : other, true)) !=
                        is_negated);
}

Value intersect_view(Vm& vm, Value view, Value other) {
  const std::int64_t length = dict_of(view)->length;
  if (other.is_exact<Set>() && length <= other.as<Set>()->length) return set_intersection(vm, other.as<Set>(), view);
  if (is_set_like_view(other) && dict_of(other)->length > length) return intersect_view(vm, other, view);
  Set* result = new_set(vm);
  MUST(for_each(vm, other,
                [&](Value item) -> bool { return !TRY(view_contains(vm, view, item)) || set_add(vm, result, item); }));
  return result;
}

// Only the items that differ are hashed, so the others may have unhashable values.
Value differing_items(Vm& vm, Dict* left, Dict* right) {
  Dict* unmatched = copy_dict(vm, left);
  Set* result = new_set(vm);
  for (std::int64_t at = 0; const DictEntry* entry = next_entry(right, at);) {
    const DictEntry item = *entry;
    const Value value = TRY(dict_get(vm, unmatched, item.key));
    if (value && TRY(items_equal(vm, value, item.value))) {
      MUST(dict_remove(vm, unmatched, item.key));
    } else {
      MUST(set_add(vm, result, new_tuple(vm, {item.key, item.value})));
    }
    MUST(poll(vm));
  }
  MUST(set_update(vm, result, new_dict_view(vm, unmatched, Layout::dict_items)));
  return result;
}

Value view_binary(Vm& vm, BinaryOperator operation, Value left, Value right) {
  if (operation == BinaryOperator::bit_and)
    return is_set_like_view(left) ? intersect_view(vm, left, right) : intersect_view(vm, right, left);
  if (operation == BinaryOperator::bit_xor && has_layout(left, Layout::dict_items) &&
      has_layout(right, Layout::dict_items))
    return differing_items(vm, dict_of(left), dict_of(right));
  Set* result = new_set(vm);
  const bool is_keys_of_exact_dict = has_layout(left, Layout::dict_keys) && Value(dict_of(left)).is_exact<Dict>();
  MUST(set_update(vm, result, is_keys_of_exact_dict ? dict_of(left) : left));
  MUST(update_set_with(vm, operation, result, right));
  return result;
}

Value view_is_disjoint(Vm& vm, Arguments arguments) {
  const Value self = arguments[0];
  const Value other = arguments[1];
  const bool other_is_larger =
      (is_any_set(other) || is_set_like_view(other)) && TRY(length_of(vm, other)) > dict_of(self)->length;
  return Value::boolean(
      TRY(all_have_membership(vm, other_is_larger ? self : other, other_is_larger ? other : self, false)));
}

constexpr FunctionSpec values_methods[] = {{"__reversed__()", view_reversed}};
constexpr FunctionSpec set_like_methods[] = {{"__reversed__()", view_reversed},
                                             {"isdisjoint(other, /)", view_is_disjoint}};
constexpr PropertySpec view_properties[] = {
    {"mapping", [](Vm& vm, Value self) { return new_mapping_proxy(vm, dict_of(self)); }},
};

constexpr TypeSpec set_like_view_spec(const char* name, Layout layout) {
  return {
      .name = name,
      .layout = layout,
      .is_unhashable = true,
      .trace = trace_view,
      .repr = view_repr,
      .compare = compare_view,
      .binary = view_binary,
      .binary_operators = set_operators,
      .length = view_length,
      .contains = view_contains,
      .iterate = iterate_view,
      .methods = set_like_methods,
      .properties = view_properties,
  };
}

constexpr TypeSpec ordered_keys_type{
    .name = "odict_keys", .base = &dict_keys_type, .layout = Layout::dict_keys, .is_unhashable = true};
constexpr TypeSpec ordered_values_type{
    .name = "odict_values", .base = &dict_values_type, .layout = Layout::dict_values};
constexpr TypeSpec ordered_items_type{
    .name = "odict_items", .base = &dict_items_type, .layout = Layout::dict_items, .is_unhashable = true};

DictView* allocate_ordered_view(Vm& vm, Layout layout) {
  const TypeSpec& spec = layout == Layout::dict_keys     ? ordered_keys_type
                         : layout == Layout::dict_values ? ordered_values_type
                                                         : ordered_items_type;
  return allocate_instance<DictView>(vm, class_for(vm, spec));
}

DictIterator* allocate_ordered_iterator(Vm& vm, Layout layout) {
  const TypeSpec& spec = layout == Layout::dict_key_iterator     ? ordered_key_iterator_type
                         : layout == Layout::dict_value_iterator ? ordered_value_iterator_type
                                                                 : ordered_item_iterator_type;
  return allocate_instance<DictIterator>(vm, class_for(vm, spec));
}

}  // namespace

Value new_dict_view(Vm& vm, Dict* dict, Layout layout) {
  auto* view = is_ordered_dict(dict) ? allocate_ordered_view(vm, layout) : allocate<DictView>(vm, 0, layout);
  view->dict.set(view, dict);
  return view;
}

Value new_dict_iterator(Vm& vm, Dict* dict, Layout layout) {
  auto* iterator =
      is_ordered_dict(dict) ? allocate_ordered_iterator(vm, layout) : allocate<DictIterator>(vm, 0, layout);
  return start_iterator(iterator, dict, first_position(dict));
}

Value new_reverse_dict_iterator(Vm& vm, Dict* dict, Layout layout) {
  const TypeSpec& spec = layout == Layout::dict_key_iterator     ? reverse_key_iterator_type
                         : layout == Layout::dict_value_iterator ? reverse_value_iterator_type
                                                                 : reverse_item_iterator_type;
  return start_iterator(allocate_instance<DictIterator>(vm, class_for(vm, spec)), dict, dict->used);
}

constinit const TypeSpec dict_keys_type = set_like_view_spec("dict_keys", Layout::dict_keys);
constinit const TypeSpec dict_items_type = set_like_view_spec("dict_items", Layout::dict_items);
constinit const TypeSpec dict_values_type{
    .name = "dict_values",
    .layout = Layout::dict_values,
    .trace = trace_view,
    .repr = view_repr,
    .length = view_length,
    .iterate = iterate_view,
    .methods = values_methods,
    .properties = view_properties,
};

constinit const TypeSpec dict_key_iterator_type =
    iterator_spec<Layout::dict_key_iterator, false>("dict_keyiterator", Layout::dict_key_iterator);
constinit const TypeSpec dict_value_iterator_type =
    iterator_spec<Layout::dict_value_iterator, false>("dict_valueiterator", Layout::dict_value_iterator);
constinit const TypeSpec dict_item_iterator_type =
    iterator_spec<Layout::dict_item_iterator, false>("dict_itemiterator", Layout::dict_item_iterator);

}  // namespace viper
