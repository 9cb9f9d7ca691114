// Dicts: compact and ordered. Entries sit in insertion order, and a separate index finds them by hash.
#pragma once

#include <string_view>

#include "runtime/vm.h"

namespace viper {

struct DictEntry {
  std::int64_t hash;
  Value key;  // empty once deleted
  Value value;
};

// All zeros is a valid empty dict.
struct Dict : Object {
  static constexpr Layout own_layout = Layout::dict;

  std::int64_t length;
  std::int64_t used;   // entries, deleted ones included
  DictEntry* entries;  // one buffer holds them and then the index
  std::int32_t* index;
  std::uint32_t capacity;
  std::uint32_t index_mask;
  Field<Dict*> cells;  // null, or the NameCells by name

  // Compiled code makes a small dict and its table in one allocation.
  bool has_inline_table() const { return entries == reinterpret_cast<const DictEntry*>(this + 1); }
};

inline Dict* new_dict(Vm& vm) { return allocate<Dict>(vm); }
Dict* copy_dict(Vm& vm, Dict* dict);

// These may run a key's `__hash__` and `__eq__`, and ignore what a subclass overrides.
Result<Value> dict_get(Vm& vm, Dict* dict, Value key);  // empty if absent
[[nodiscard]] bool dict_set(Vm& vm, Dict* dict, Value key, Value value);
Result<Value> dict_remove(Vm& vm, Dict* dict, Value key);  // the old value, or empty
[[nodiscard]] bool dict_update(Vm& vm, Dict* dict, Value mapping_or_pairs);
void dict_clear(Vm& vm, Dict* dict);

// For keys that are names. They never fail and run no script code: only string keys can match.
DictEntry* find_name(Vm& vm, Dict* dict, Str* name);
Value get_name(Vm& vm, Dict* dict, Str* name);
Value get_name(Vm& vm, Dict* dict, std::string_view name);
void set_name(Vm& vm, Dict* dict, Str* name, Value value);
void set_name(Vm& vm, Dict* dict, std::string_view name, Value value);
Value remove_name(Vm& vm, Dict* dict, Str* name);

// The fast paths, shared with compiled code. A key is plain if hashing and comparing it runs no script code:
// exact strs, ints, floats, bytes, the singletons, objects that compare by identity, and shallow tuples of those.
// They give the address of the DictEntry, or one of these, and neither fail nor allocate.
inline constexpr std::uintptr_t key_is_absent = 0;
inline constexpr std::uintptr_t key_is_not_plain = 1;  // or it met a key that is not
std::uintptr_t find_plain_key(Vm& vm, Dict* dict, Value key);
std::uintptr_t find_str_key(Vm& vm, Dict* dict, Str* exact);
std::uintptr_t find_int_key(Vm& vm, Dict* dict, std::int64_t small);
// For a plain key that was just found absent, in a dict without cells.
void insert_plain_key(Vm& vm, Dict* dict, Value key, Value value);

// Safe if the dict changes on the way: for (std::int64_t at = 0; DictEntry* entry = next_entry(dict, at);) ...
inline DictEntry* next_entry(const Dict* dict, std::int64_t& position) {
  while (position < dict->used)
    if (DictEntry* entry = &dict->entries[position++]; entry->key) return entry;
  return nullptr;
}

// Layouts dict_keys, dict_values and dict_items.
struct DictView : Object {
  Field<Dict*> dict;
};

// Layouts dict_key_iterator, dict_value_iterator and dict_item_iterator. They go forwards only.
struct DictIterator : Object {
  Field<Dict*> dict;  // null once exhausted
  std::int64_t position;
  std::int64_t expected_length;
  std::int64_t remaining;  // an entry found when this is 0 means that the keys changed
};

Value new_mapping_proxy(Vm& vm, Value mapping);

}  // namespace viper
