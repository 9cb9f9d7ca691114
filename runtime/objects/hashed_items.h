// Walking through any iterable together with the hashes of its items.
#pragma once

#include "runtime/objects/dict.h"
#include "runtime/objects/keys.h"
#include "runtime/objects/sequence.h"
#include "runtime/objects/set_table.h"
#include "runtime/protocols/containers.h"

namespace viper {

// Calls `action(member)`, which returns false on failure, with each item and its hash. Sets and dicts know the hashes.
template <class Action>
bool for_each_hashed(Vm& vm, Value iterable, Action action) {
  if (is_any_set(iterable)) {
    for (std::int64_t at = 0; const SetEntry* entry = next_member(iterable.as<Set>(), at);)
      MUST(action(*entry) && poll(vm));
  } else if (iterable.is_exact<Dict>()) {
    for (std::int64_t at = 0; const DictEntry* entry = next_entry(iterable.as<Dict>(), at);)
      MUST(action(SetEntry{entry->key, entry->hash}) && poll(vm));
  } else if (iterable.is_exact<List>() || iterable.is_exact<Tuple>()) {
    for (std::int64_t index = 0; index < size_of(iterable); ++index) {
      const Value key = item_of(iterable, index);
      MUST(action(SetEntry{key, TRY(key_hash(vm, key))}) && poll(vm));
    }
  } else {
    return for_each(vm, iterable, [&](Value key) -> bool { return action(SetEntry{key, TRY(key_hash(vm, key))}); });
  }
  return true;
}

}  // namespace viper
