// Tuples, which share one allocation with their items.
#pragma once

#include <initializer_list>

#include "runtime/vm.h"

namespace viper {

struct Tuple : Object {
  static constexpr Layout own_layout = Layout::tuple;
  std::int64_t length;

  const Value* items() const { return reinterpret_cast<const Value*>(this + 1); }
  Value at(std::int64_t index) const { return items()[index]; }
  std::span<const Value> span() const { return {items(), static_cast<std::size_t>(length)}; }
  // Only while filling in a new tuple.
  void set(std::int64_t index, Value value) { reinterpret_cast<Field<Value>*>(this + 1)[index].set(this, value); }
};

// A fresh tuple of empty values, for the caller to fill in.
[[gnu::always_inline]] inline Tuple* allocate_tuple(Vm& vm, std::int64_t length) {
  auto* tuple = allocate<Tuple>(vm, static_cast<std::size_t>(length) * sizeof(Value));
  tuple->length = length;
  return tuple;
}
[[gnu::always_inline]] inline Tuple* new_tuple(Vm& vm, std::span<const Value> items) {
  if (items.empty()) return vm.empty_tuple;
  Tuple* tuple = allocate_tuple(vm, static_cast<std::int64_t>(items.size()));
  // Nothing has been allocated since the tuple, so it is young and needs no barrier.
  for (std::size_t index = 0; index < items.size(); ++index) reinterpret_cast<Value*>(tuple + 1)[index] = items[index];
  return tuple;
}
inline Tuple* new_tuple(Vm& vm, std::initializer_list<Value> items) {
  return new_tuple(vm, std::span<const Value>(items.begin(), items.size()));
}

Tuple* to_tuple(Vm& vm, Value iterable);

}  // namespace viper
