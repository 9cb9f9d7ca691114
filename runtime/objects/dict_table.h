// The operations on a dict's table that its type, its views and its subtypes share.
#pragma once

#include "runtime/objects/dict.h"

namespace viper {

// In `flags`. An OrderedDict also counts its moved entries in `spare`, which its iterators copy and compare.
inline constexpr std::uint8_t ordered_dict_flag = 1;

// Null if the key is absent. The entry is stale once script code has run or the dict has grown.
Result<DictEntry*> find_entry(Vm& vm, Dict* dict, Value key, std::int64_t hash);
// Raises MemoryError unless there is room for the table that one more entry would need.
[[nodiscard]] bool check_growth(Vm& vm, const Dict* dict);
void insert_entry(Vm& vm, Dict* dict, Value absent_key, std::int64_t hash, Value value);
void replace_value(Vm& vm, Dict* dict, DictEntry* entry, Value value);
[[nodiscard]] bool set_hashed(Vm& vm, Dict* dict, Value key, std::int64_t hash, Value value);
void remove_entry(Vm& vm, Dict* dict, DictEntry* entry);
void reserve_entries(Vm& vm, Dict* dict, std::int64_t count);

// The first of these takes amortised constant time, however many entries were removed from the front.
std::int64_t first_position(Dict* dict);
// For a dict that is not empty.
DictEntry pop_last_entry(Vm& vm, Dict* dict);
void move_entry_to_back(Vm& vm, Dict* dict, DictEntry* entry);
void move_entry_to_front(Vm& vm, Dict* dict, DictEntry* entry);

// Whether iterating over the value is known to give the keys of its own table.
bool is_plain_dict(Vm& vm, Value value);
// Reads a mapping or pairs as `dict.update` does, and hands each item to `store`.
using ItemStore = bool (*)(Vm& vm, Value target, Value key, Value value);
[[nodiscard]] bool store_items(Vm& vm, Value target, Value mapping_or_pairs, ItemStore store);

Value dict_from_keys(Vm& vm, Arguments arguments);  // the class method

Value new_dict_view(Vm& vm, Dict* dict, Layout layout);
// `layout` is that of the forward iterator which gives the same parts of the entries.
Value new_dict_iterator(Vm& vm, Dict* dict, Layout layout);
Value new_reverse_dict_iterator(Vm& vm, Dict* dict, Layout layout);

extern const TypeSpec mapping_proxy_type;

}  // namespace viper
