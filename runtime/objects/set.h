// Sets and frozen sets, which iterate in the order that CPython's do.
#pragma once

#include "runtime/vm.h"

namespace viper {

struct SetEntry {
  Value key;  // empty if never used; `Value::exhausted()` once deleted
  std::int64_t hash;
};

// Layouts set and frozenset.
struct Set : Object {
  static constexpr Layout own_layout = Layout::set;

  std::int64_t length;
  std::int64_t filled;  // deleted entries included
  SetEntry* entries;
  std::int64_t mask;
  std::int64_t finger_or_hash;  // where `pop` goes on, or a frozen set's cached hash
};

inline bool is_any_set(Value value) {
  return value.is<Set>() || (value.is_object() && value.as_object()->layout == Layout::frozenset);
}

Set* new_set(Vm& vm, Layout layout = Layout::set);
[[nodiscard]] bool set_add(Vm& vm, Set* set, Value key);
[[nodiscard]] bool set_update(Vm& vm, Set* set, Value iterable);
Result<bool> set_contains(Vm& vm, Set* set, Value key);

// As `find_plain_key` and `insert_plain_key` are for dicts.
std::uintptr_t find_plain_member(Vm& vm, Set* set, Value key);
void insert_plain_member(Vm& vm, Set* set, Value key);

}  // namespace viper
