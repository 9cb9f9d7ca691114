// A list's storage: making, growing and filling it.
#include "runtime/objects/list.h"

#include <cstring>
#include <utility>

#include "runtime/objects/bytes.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/generator.h"
#include "runtime/objects/range.h"
#include "runtime/objects/sequence.h"
#include "runtime/objects/set_table.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/length_hint.h"

namespace viper {
namespace {

std::uint8_t kinds_of(std::span<const Value> items) {
  std::uint8_t kinds = 0;
  for (const Value item : items) kinds |= kind_bit_of(item);
  return kinds;
}

void move_to_buffer(Vm& vm, List* list, std::int64_t capacity) {
  auto* items = static_cast<Value*>(allocate_buffer(vm, capacity * sizeof(Value), BufferContents::values));
  if (list->length > 0) std::memcpy(items, list->items, list->length * sizeof(Value));
  list->items = items;
  list->capacity = capacity;
  write_barrier(list, buffer_object(items));
}

std::int64_t next_capacity(const List* list, std::int64_t needed) {
  // Every growth leaves a dead buffer behind, so short lists take few, large steps.
  constexpr std::int64_t long_list = 1 << 20;
  const std::int64_t old = list->capacity;
  const std::int64_t roomy = old < long_list ? old * 2 + 6 : old + old / 2;
  return needed > roomy ? needed : roomy;
}

List* new_list_of_kinds(Vm& vm, std::span<const Value> items, std::uint8_t kinds) {
  List* list = new_list(vm, std::ssize(items));
  if (items.empty()) return list;
  std::memcpy(list->items, items.data(), items.size_bytes());
  list->length = std::ssize(items);
  list->flags = kinds;
  write_barrier_for_all(list);  // Allocating its buffer may have made it old.
  return list;
}

bool extend_with_sequence(Vm& vm, List* list, Value sequence) {
  const std::int64_t new_length = list->length + size_of(sequence);
  MUST(reserve(vm, list, new_length));
  copy_into(list, list->length, sequence);
  list->length = new_length;
  return true;
}

bool extend_with_range(Vm& vm, List* list, RangeIterator* range) {
  const std::int64_t count = (range->stop - range->next + range->step + (range->step > 0 ? -1 : 1)) / range->step;
  if (count <= 0) return true;
  MUST(reserve(vm, list, list->length + count));
  Value* slots = list->items + list->length;
  const std::int64_t first = range->next;
  const std::int64_t step = range->step;
  for (std::int64_t index = 0; index < count; ++index) slots[index] = Value::small_int(first + index * step);
  range->next += count * step;
  list->flags |= KindBit::small_int;
  list->length += count;
  return true;
}

bool extend_with_entries(Vm& vm, List* list, const Dict* dict, Value DictEntry::* part) {
  MUST(reserve(vm, list, list->length + dict->length));
  for (std::int64_t at = 0; const DictEntry* entry = next_entry(dict, at);) list->set(list->length++, entry->*part);
  return true;
}

bool extend_with_items(Vm& vm, List* list, const Dict* dict) {
  MUST(reserve(vm, list, list->length + dict->length));
  for (std::int64_t at = 0; const DictEntry* entry = next_entry(dict, at);) {
    append(vm, list, new_tuple(vm, {entry->key, entry->value}));
    MUST(poll(vm));
  }
  return true;
}

bool extend_with_members(Vm& vm, List* list, const Set* set) {
  MUST(reserve(vm, list, list->length + set->length));
  for (std::int64_t at = 0; const SetEntry* entry = next_member(set, at);) list->set(list->length++, entry->key);
  return true;
}

bool extend_with_bytes(Vm& vm, List* list, std::string_view bytes) {
  MUST(reserve(vm, list, list->length + std::ssize(bytes)));
  Value* slot = list->items + list->length;
  for (const char byte : bytes) *slot++ = Value::small_int(static_cast<std::uint8_t>(byte));
  if (!bytes.empty()) list->flags |= KindBit::small_int;
  list->length += std::ssize(bytes);
  return true;
}

bool extend_with_characters(Vm& vm, List* list, const Str* text) {
  MUST(reserve(vm, list, list->length + text->length));
  for (std::int64_t index = 0; index < text->length; ++index) {
    const char32_t character = text->at(index);
    append(vm, list, character < vm.characters.size() ? vm.characters[character] : character_str(vm, character));
    MUST(poll(vm));
  }
  return true;
}

bool extend_with_iterator(Vm& vm, List* list, Value iterator) {
  for (const ItemReader reader(vm, iterator);;) {
    const Value item = TRY(reader.next());
    if (item.is_exhausted()) return true;
    if (list->length == list->capacity) MUST(reserve(vm, list, list->length + 1));
    list->set(list->length++, item);
  }
}

// A script can see the order: `__iter__`, once, and then `__len__`.
bool extend_after_asking(Vm& vm, List* list, Value iterable) {
  const Value iterator = TRY(iterate(vm, iterable));
  MUST(ask_length_hint(vm, iterable));
  const bool is_scripted = class_of(vm, iterator)->overrides(Special::next);
  if (!(is_scripted || iterator.is<Generator>()) || !Value(list).is_exact<List>())
    return extend_with_iterator(vm, list, iterator);
  MUST(call(vm, TRY(hidden_function(vm, "drain", is_scripted ? "drain_iterator" : "drain")), {iterator, list}));
  return true;
}

}  // namespace

List* new_list(Vm& vm, std::int64_t capacity) {
  if (capacity > List::largest_inline_capacity) {
    auto* list = allocate<List>(vm);
    move_to_buffer(vm, list, capacity);
    return list;
  }
  if (capacity < List::smallest_capacity) capacity = List::smallest_capacity;
  auto* list = allocate<List>(vm, capacity * sizeof(Value));
  list->items = reinterpret_cast<Value*>(list + 1);
  list->capacity = capacity;
  return list;
}

List* new_list(Vm& vm, std::span<const Value> items) { return new_list_of_kinds(vm, items, kinds_of(items)); }

void grow_list(Vm& vm, List* list, std::int64_t needed_capacity) {
  move_to_buffer(vm, list, next_capacity(list, needed_capacity));
}

bool reserve(Vm& vm, List* list, std::int64_t capacity) {
  if (capacity <= list->capacity) return true;
  const std::int64_t roomy = next_capacity(list, capacity);
  MUST(check_allocation(vm, roomy, sizeof(Value)));
  move_to_buffer(vm, list, roomy);
  return true;
}

void copy_into(List* list, std::int64_t start, Value source_sequence) {
  const std::span<const Value> items = items_of(source_sequence);
  if (items.empty()) return;
  const std::uint8_t kinds = source_sequence.is<List>() ? source_sequence.as<List>()->flags : kinds_of(items);
  list->flags |= kinds;
  std::memmove(list->items + start, items.data(), items.size_bytes());
  if ((kinds & KindBit::object) == 0 || (list->gc_flags & GcFlag::needs_barrier) == 0) return;
  for (const Value item : std::span(list->items + start, items.size())) write_barrier(list, item);
}

void reverse_items(List* list) {
  for (std::int64_t low = 0, high = list->length - 1; low < high; ++low, --high)
    std::swap(list->items[low], list->items[high]);
}

bool is_scripted_iterable(Vm& vm, Value iterable) {
  return iterable.is<Generator>() || class_of(vm, iterable)->overrides(Special::iter);
}

bool extend(Vm& vm, List* list, Value iterable) {
  if (iterable.is_exact<List>() || iterable.is_exact<Tuple>() || iterable == list)
    return extend_with_sequence(vm, list, iterable);
  if (has_scripted_length_hint(vm, iterable)) return extend_after_asking(vm, list, iterable);
  if (is_scripted_iterable(vm, iterable) && Value(list).is_exact<List>()) {
    MUST(call(vm, TRY(hidden_function(vm, "drain", "drain")), {iterable, list}));
    return true;
  }
  if (iterable.is_exact<Dict>()) return extend_with_entries(vm, list, iterable.as<Dict>(), &DictEntry::key);
  const ShapeId shape = shape_id_of(iterable);
  if (shape == exact_shape(Layout::dict_keys))
    return extend_with_entries(vm, list, iterable.as<DictView>()->dict, &DictEntry::key);
  if (shape == exact_shape(Layout::dict_values))
    return extend_with_entries(vm, list, iterable.as<DictView>()->dict, &DictEntry::value);
  if (shape == exact_shape(Layout::dict_items)) return extend_with_items(vm, list, iterable.as<DictView>()->dict);
  if (shape == exact_shape(Layout::set) || shape == exact_shape(Layout::frozenset))
    return extend_with_members(vm, list, iterable.as<Set>());
  if (shape == exact_shape(Layout::bytes) || shape == exact_shape(Layout::bytearray))
    return extend_with_bytes(vm, list, TRY(bytes_of(vm, iterable)));
  if (shape == exact_shape(Layout::str)) return extend_with_characters(vm, list, iterable.as<Str>());
  if (iterable.is<Range>()) MUST(check_allocation(vm, TRY(length_of(vm, iterable)), sizeof(Value)));

  const Value iterator = TRY(iterate(vm, iterable));
  if (iterator.is<RangeIterator>()) return extend_with_range(vm, list, iterator.as<RangeIterator>());
  return extend_with_iterator(vm, list, iterator);
}

List* to_list(Vm& vm, Value iterable) {
  if (iterable.is_exact<List>() || iterable.is_exact<Tuple>()) MUST(check_items(vm, size_of(iterable)));
  if (iterable.is_exact<List>()) return sublist(vm, iterable.as<List>(), 0, iterable.as<List>()->length);
  if (iterable.is_exact<Tuple>()) return new_list(vm, iterable.as<Tuple>()->span());
  List* list = new_list(vm);
  MUST(extend(vm, list, iterable));
  return list;
}

List* sublist(Vm& vm, List* list, std::int64_t start, std::int64_t end) {
  return new_list_of_kinds(vm, list->span().subspan(start, end - start), list->flags);
}

List* repeat_list(Vm& vm, List* list, std::int64_t times) {
  const std::int64_t total = TRY(repeated_length(vm, list->length, times));
  List* result = new_list(vm, total);
  if (total == 0) return result;
  copy_into(result, 0, list);
  fill_by_repeating(result->items, list->length, total);
  result->length = total;
  return result;
}

}  // namespace viper
