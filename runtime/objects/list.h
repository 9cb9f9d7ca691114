// Lists. Also the collected vector for C++ code that gathers values.
#pragma once

#include "runtime/vm.h"

namespace viper {

// `flags` holds the KindBits of all that was ever stored, and is never narrowed: every store must widen it.
struct List : Object {
  static constexpr Layout own_layout = Layout::list;
  static constexpr std::int64_t smallest_capacity = 4;
  static constexpr std::int64_t largest_inline_capacity = 12;

  std::int64_t length;
  Value* items;  // right after this struct, or a buffer; slots past `length` hold anything
  std::int64_t capacity;

  Value at(std::int64_t index) const { return items[index]; }
  std::span<const Value> span() const { return {items, static_cast<std::size_t>(length)}; }
  void set(std::int64_t index, Value value) {
    flags |= kind_bit_of(value);
    items[index] = value;
    write_barrier(this, value);
  }
};

// Empty, with room for at least `capacity` items. None of these three fails; see `check_allocation`.
List* new_list(Vm& vm, std::int64_t capacity = 0);
List* new_list(Vm& vm, std::span<const Value> items);
void grow_list(Vm& vm, List* list, std::int64_t needed_capacity);

inline void append(Vm& vm, List* list, Value value) {
  if (list->length == list->capacity) [[unlikely]]
    grow_list(vm, list, list->length + 1);
  list->set(list->length++, value);
}

[[nodiscard]] bool extend(Vm& vm, List* list, Value iterable);
List* to_list(Vm& vm, Value iterable);  // always a fresh list
// Neither runs script code. 0 <= start <= end <= length.
List* sublist(Vm& vm, List* list, std::int64_t start, std::int64_t end);
List* repeat_list(Vm& vm, List* list, std::int64_t times);  // may fail
[[nodiscard]] bool sort_list(Vm& vm, List* list, Value key_or_none = Value::none(), bool reverse = false);

}  // namespace viper
