// The operations on a set's table that the two set types and the dict views share.
#pragma once

#include "runtime/objects/set.h"

namespace viper {

inline constexpr std::uint16_t set_operators =
    operator_set(BinaryOperator::subtract, BinaryOperator::bit_and, BinaryOperator::bit_or, BinaryOperator::bit_xor);

inline bool is_member(const SetEntry& entry) { return entry.key && !entry.key.is_exhausted(); }

// As `next_entry` is for dicts.
inline SetEntry* next_member(const Set* set, std::int64_t& position) {
  while (position <= set->mask)
    if (SetEntry* entry = &set->entries[position++]; is_member(*entry)) return entry;
  return nullptr;
}

Set* new_set_of_class(Vm& vm, Class* type);
void trace_set(Object* self, Tracer& tracer);
void clear_set(Set* set);
void remove_member(Set* set, SetEntry* entry);
Result<SetEntry*> find_member(Vm& vm, Set* set, Value key, std::int64_t hash);  // null if absent
// The same for a key from a script, where a set stands for the frozen set that equals it.
Result<SetEntry*> find_member(Vm& vm, Set* set, Value key);
std::int64_t hash_of_members(const Set* set);

// The results have the layout of `set`, and are never of a subclass.
Set* copy_set(Vm& vm, Set* set);
Set* set_intersection(Vm& vm, Set* set, Value iterable);
Set* combine_sets(Vm& vm, BinaryOperator operation, Set* set, Value iterable);
[[nodiscard]] bool update_set_with(Vm& vm, BinaryOperator operation, Set* set, Value iterable);

}  // namespace viper
