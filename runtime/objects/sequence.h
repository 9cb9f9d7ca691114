// What lists and tuples have in common. A `sequence` here is one or the other, or of a subclass.
#pragma once

#include "runtime/objects/list.h"
#include "runtime/objects/slice.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"

namespace viper {

// A list's items are stale once script code has run.
inline std::span<const Value> items_of(Value sequence) {
  return sequence.is<List>() ? sequence.as<List>()->span() : sequence.as<Tuple>()->span();
}
inline std::int64_t size_of(Value sequence) { return std::ssize(items_of(sequence)); }
inline Value item_of(Value sequence, std::int64_t index) { return items_of(sequence).data()[index]; }

// A subscript that is not a slice. `type_word` is for the error message.
Result<std::int64_t> subscript_index(Vm& vm, Value key, const char* type_word);
// The optional `start` or `stop` of an `index` method.
Result<std::int64_t> search_bound(Vm& vm, Value bound, std::int64_t if_absent, std::int64_t length);
// The position of the first equal item, or -1.
Result<std::int64_t> find_item(Vm& vm, Value sequence, Value item, std::int64_t start = 0,
                               std::int64_t stop = INT64_MAX);
Result<std::int64_t> find_item_in_bounds(Vm& vm, Arguments self_item_start_stop);
Value compare_sequences(Vm& vm, Comparison comparison, Value left, Value right);
// Appends the items' reprs with commas between them.
[[nodiscard]] bool append_reprs(Vm& vm, StrBuilder& text, Value sequence);
// Fills `total` slots with copies of the `filled` that come first.
void fill_by_repeating(Value* slots, std::int64_t filled, std::int64_t total);
// The length of a repetition. Raises MemoryError if it is too great.
Result<std::int64_t> repeated_length(Vm& vm, std::int64_t length, std::int64_t times);

// Slots and methods of both types.
Result<std::int64_t> sequence_length(Vm& vm, Value self);
Result<bool> sequence_contains(Vm& vm, Value self, Value item);
Value sequence_count(Vm& vm, Arguments arguments);
Value new_sequence_iterator(Vm& vm, Layout layout, Object* sequence, std::int64_t index = 0);

// Stores into a list that may be old: makes room, widens its kind and runs the barrier.
[[nodiscard]] bool reserve(Vm& vm, List* list, std::int64_t capacity);
void copy_into(List* list, std::int64_t start, Value source_sequence);
void reverse_items(List* list);

// Whether script code produces the items, so that a loop written in Viper consumes them faster than one in C++.
bool is_scripted_iterable(Vm& vm, Value iterable);

// `check_allocation` for that many values, without the call for a few.
[[nodiscard]] inline bool check_items(Vm& vm, std::int64_t count) {
  return static_cast<std::uint64_t>(count) < largest_cell / sizeof(Value) || check_allocation(vm, count, sizeof(Value));
}

// `append`, for a list whose length a script decides.
[[nodiscard]] inline bool append_checked(Vm& vm, List* list, Value item) {
  if (list->length == list->capacity) [[unlikely]]
    MUST(reserve(vm, list, list->length + 1));
  list->set(list->length++, item);
  return true;
}

}  // namespace viper
