// A dict's hash table.
//
// The index is open-addressed. A slot holds an entry's position plus one, or one of the two marks below.
// Invariant: no more than `capacity - used` of its never-used slots can still be taken, so every probe ends.
// A removed entry has no use for its hash, so if the first entry is one, it keeps there how many removed ones lead.
#include "runtime/objects/dict.h"

#include <algorithm>
#include <cstring>

#include "runtime/objects/class.h"
#include "runtime/objects/dict_table.h"
#include "runtime/objects/flat_keys.h"
#include "runtime/objects/iterators.h"
#include "runtime/objects/name_cell.h"
#include "runtime/objects/sequence.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"

namespace viper {
namespace {

constexpr std::int32_t never_used = 0;
constexpr std::int32_t vacated = -1;

// The slots to try for a hash. The low bits come first, so that neighbouring ints stay neighbours in memory;
// the high bits then break up the collisions.
class Probe {
 public:
  Probe(const Dict* dict, std::int64_t hash)
      : index_(dict->index), mask_(dict->index_mask), rest_(hash), at_(hash & mask_) {}
  std::int32_t& slot() const { return index_[at_]; }
  void advance() {
    rest_ >>= 5;
    at_ = (at_ * 5 + rest_ + 1) & mask_;
  }

 private:
  std::int32_t* index_;
  std::uint64_t mask_;
  std::uint64_t rest_;
  std::uint64_t at_;
};

std::uintptr_t address_of(const DictEntry* entry) { return reinterpret_cast<std::uintptr_t>(entry); }

template <class Matcher>
[[gnu::always_inline]] inline std::uintptr_t search(const Dict* dict, Value key, std::int64_t hash, Matcher matcher) {
  if (dict->length == 0) return key_is_absent;
  for (Probe probe(dict, hash); probe.slot() != never_used; probe.advance()) {
    if (probe.slot() == vacated) continue;
    const DictEntry* entry = &dict->entries[probe.slot() - 1];
    if (entry->key == key) return address_of(entry);
    if (entry->hash != hash) continue;
    const Match match = matcher(entry->key);
    if (match != Match::different) return match == Match::same ? address_of(entry) : key_is_not_plain;
  }
  return key_is_absent;
}

[[gnu::noinline]] std::uintptr_t search_plainly(Vm& vm, const Dict* dict, Value key, std::int64_t hash) {
  return search(dict, key, hash, [&](Value candidate) { return match_plainly(vm, candidate, key); });
}

// Makes no call, and so saves no registers, unless it meets another word with the same hash.
std::uintptr_t search_by_identity(Vm& vm, const Dict* dict, Value key, std::int64_t hash) {
  const std::uintptr_t found = search(dict, key, hash, [](Value) { return Match::unknown; });
  return found != key_is_not_plain ? found : search_plainly(vm, dict, key, hash);
}

Result<DictEntry*> search_with_callbacks(Vm& vm, Dict* dict, Value key, std::int64_t hash) {
  while (dict->length > 0) {
    DictEntry* const entries = dict->entries;
    for (Probe probe(dict, hash);; probe.advance()) {
      if (probe.slot() == never_used) return nullptr;
      if (probe.slot() == vacated) continue;
      DictEntry* entry = &entries[probe.slot() - 1];
      if (entry->hash != hash) continue;
      const Value candidate = entry->key;
      const bool matches = TRY(is_equal(vm, candidate, key));
      if (dict->entries != entries || entry->key != candidate) break;  // `__eq__` changed the dict: start again.
      if (matches) return entry;
    }
    MUST(poll(vm));
  }
  return nullptr;
}

void link_entry(Dict* dict, std::int64_t position) {
  Probe probe(dict, dict->entries[position].hash);
  while (probe.slot() > never_used) probe.advance();
  probe.slot() = static_cast<std::int32_t>(position + 1);
}

std::int32_t& slot_of(Dict* dict, const DictEntry* entry) {
  Probe probe(dict, entry->hash);
  while (probe.slot() != entry - dict->entries + 1) probe.advance();
  return probe.slot();
}

void unlink_entry(Dict* dict, DictEntry* entry) {
  slot_of(dict, entry) = vacated;
  *entry = {};
  --dict->length;
}

constexpr std::int64_t smallest_index = 8;
constexpr std::int64_t capacity_for(std::int64_t index_size) {
  return index_size == smallest_index ? 6 : index_size * 2 / 3;
}

void adopt_empty_table(Vm& vm, Dict* dict, std::int64_t index_size) {
  const std::int64_t capacity = capacity_for(index_size);
  void* table =
      allocate_buffer(vm, capacity * sizeof(DictEntry) + index_size * sizeof(std::int32_t), BufferContents::values);
  dict->entries = static_cast<DictEntry*>(table);
  dict->index = reinterpret_cast<std::int32_t*>(dict->entries + capacity);
  dict->capacity = static_cast<std::uint32_t>(capacity);
  dict->index_mask = static_cast<std::uint32_t>(index_size - 1);
  write_barrier(dict, buffer_object(table));
}

// Raises MemoryError unless there is room for a new table of that capacity.
bool check_table(Vm& vm, std::int64_t capacity) {
  const std::uint64_t index_size = std::bit_ceil(static_cast<std::uint64_t>(capacity * 3 / 2));
  return index_size < 256 || check_allocation(vm, index_size, sizeof(DictEntry) * 2 / 3 + sizeof(std::int32_t));
}

// Gives `dict` a new table with the live entries of `source`, which may be the same dict, from position `gap` on.
void rebuild(Vm& vm, Dict* dict, const Dict* source, std::int64_t capacity, std::int64_t gap = 0) {
  std::int64_t index_size = smallest_index;
  while (capacity_for(index_size) < capacity) index_size *= 2;
  const std::span<const DictEntry> old(source->entries, source->used);
  adopt_empty_table(vm, dict, index_size);
  std::int64_t position = gap;
  for (const DictEntry& entry : old) {
    if (!entry.key) continue;
    dict->entries[position] = entry;
    link_entry(dict, position++);
  }
  dict->used = position;
  dict->length = position - gap;
  if (dict->cells) refresh_cell_slots(vm, dict);
}

void append_entry(Vm& vm, Dict* dict, Value key, std::int64_t hash, Value value) {
  if (dict->used == dict->capacity) [[unlikely]]
    rebuild(vm, dict, dict, dict->length + dict->length / 2 + 1);
  dict->entries[dict->used] = {hash, key, value};
  link_entry(dict, dict->used++);
  ++dict->length;
  write_barrier(dict, key);
  write_barrier(dict, value);
}

// For a dict that is empty and has no cells.
void copy_table(Vm& vm, Dict* dict, const Dict* source) {
  if (source->used != source->length || source->length < source->capacity / 4 ||
      source->capacity != capacity_for(source->index_mask + std::int64_t{1})) {
    rebuild(vm, dict, source, source->length);
  } else {
    adopt_empty_table(vm, dict, source->index_mask + std::int64_t{1});
    std::memcpy(dict->entries, source->entries, source->used * sizeof(DictEntry));
    std::memcpy(dict->index, source->index, (source->index_mask + std::size_t{1}) * sizeof(std::int32_t));
    dict->used = dict->length = source->length;
  }
  write_barrier_for_all(dict);
}

bool merge_dict(Vm& vm, Dict* dict, const Dict* source) {
  if (source == dict || source->length == 0) return true;
  if (source->length > dict->capacity || dict->length == 0) MUST(check_table(vm, dict->length + source->length));
  if (dict->length == 0 && !dict->cells) {
    copy_table(vm, dict, source);
    return true;
  }
  if (source->length > dict->capacity) reserve_entries(vm, dict, source->length);
  const std::int64_t used = source->used;
  for (std::int64_t at = 0; const DictEntry* entry = next_entry(source, at);) {
    MUST(set_hashed(vm, dict, entry->key, entry->hash, entry->value) && poll(vm));
    if (source->used != used) return raise(vm, Error::RuntimeError, "dict mutated during update");
  }
  return true;
}

bool store_pairs(Vm& vm, Value target, Value pairs, ItemStore store) {
  std::int64_t number = 0;
  return for_each(vm, pairs, [&](Value pair) -> bool {
    if (!pair.is_exact<Tuple>() && !pair.is_exact<List>()) {
      if (!is_iterable(vm, pair))
        return raise(vm, Error::TypeError, "cannot convert dictionary update sequence element #{} to a sequence",
                     number);
      pair = TRY(to_list(vm, pair));
    }
    if (size_of(pair) != 2)
      return raise(vm, Error::ValueError, "dictionary update sequence element #{} has length {}; 2 is required", number,
                   size_of(pair));
    ++number;
    return store(vm, target, item_of(pair, 0), item_of(pair, 1));
  });
}

bool is_lenient_pairing(const Zip* zip) { return zip->iterators->length == 2 && zip->flags != Zip::strict; }

std::int64_t known_remaining(Value iterator) {
  if (shape_id_of(iterator) != exact_shape(Layout::list_iterator) &&
      shape_id_of(iterator) != exact_shape(Layout::tuple_iterator))
    return 0;
  return size_of(iterator.as<SequenceIterator>()->sequence) - iterator.as<SequenceIterator>()->index;
}

// `dict(zip(keys, values))`, without making the pairs.
bool update_from_columns(Vm& vm, Dict* dict, Value keys, Value values) {
  constexpr std::int64_t most_reserved = 4096;  // The keys may repeat.
  const std::int64_t expected = std::min({known_remaining(keys), known_remaining(values), most_reserved});
  if (expected > 0 && dict->used == 0) reserve_entries(vm, dict, expected);
  while (true) {
    const Value key = TRY(next_item(vm, keys));
    const Value value = key.is_exhausted() ? key : TRY(next_item(vm, values));
    if (value.is_exhausted()) return true;
    MUST(dict_set(vm, dict, key, value));
  }
}

}  // namespace

std::uintptr_t find_int_key(Vm& vm, Dict* dict, std::int64_t small) {
  return search_by_identity(vm, dict, Value::small_int(small), small_int_hash(small));
}

std::uintptr_t find_str_key(Vm& vm, Dict* dict, Str* exact) {
  return search_by_identity(vm, dict, exact, str_hash(vm, exact));
}

std::uintptr_t find_plain_key(Vm& vm, Dict* dict, Value key) {
  if (key.is_small_int()) return find_int_key(vm, dict, key.as_small_int());
  if (key.is_exact<Str>()) return find_str_key(vm, dict, key.as<Str>());
  if (const std::int64_t hash = flat_tuple_hash(key); hash != no_plain_hash) {
    const std::uintptr_t found =
        search(dict, key, hash, [&](Value candidate) { return match_words(candidate, key.as<Tuple>()); });
    return found != key_is_not_plain ? found : search_plainly(vm, dict, key, hash);
  }
  const std::int64_t hash = plain_hash_of_other(vm, key, 0);
  return hash == no_plain_hash ? key_is_not_plain : search_plainly(vm, dict, key, hash);
}

void insert_plain_key(Vm& vm, Dict* dict, Value key, Value value) {
  append_entry(vm, dict, key, plain_hash(vm, key), value);
}

Result<DictEntry*> find_entry(Vm& vm, Dict* dict, Value key, std::int64_t hash) {
  const std::uintptr_t found = search_by_identity(vm, dict, key, hash);
  if (found != key_is_not_plain) return reinterpret_cast<DictEntry*>(found);
  return search_with_callbacks(vm, dict, key, hash);
}

bool check_growth(Vm& vm, const Dict* dict) {
  return dict->used < dict->capacity || check_table(vm, dict->length + dict->length / 2 + 1);
}

void insert_entry(Vm& vm, Dict* dict, Value absent_key, std::int64_t hash, Value value) {
  if (dict->cells) note_cell_change(vm, dict, absent_key, value);
  append_entry(vm, dict, absent_key, hash, value);
  if (dict->cells) note_cell_entry(vm, dict, dict->entries[dict->used - 1]);
}

void replace_value(Vm& vm, Dict* dict, DictEntry* entry, Value value) {
  if (dict->cells) note_cell_change(vm, dict, entry->key, value);
  entry->value = value;
  write_barrier(dict, value);
}

bool set_hashed(Vm& vm, Dict* dict, Value key, std::int64_t hash, Value value) {
  if (DictEntry* entry = TRY(find_entry(vm, dict, key, hash))) {
    replace_value(vm, dict, entry, value);
  } else {
    MUST(check_growth(vm, dict));
    insert_entry(vm, dict, key, hash, value);
  }
  return true;
}

void remove_entry(Vm& vm, Dict* dict, DictEntry* entry) {
  if (dict->cells) note_cell_change(vm, dict, entry->key, Value());
  unlink_entry(dict, entry);
}

void reserve_entries(Vm& vm, Dict* dict, std::int64_t count) {
  if (dict->used + count > dict->capacity) rebuild(vm, dict, dict, dict->length + count);
}

std::int64_t first_position(Dict* dict) {
  if (dict->used == 0 || dict->entries[0].key) return 0;
  std::int64_t& removed = dict->entries[0].hash;
  while (removed < dict->used && !dict->entries[removed].key) ++removed;
  return removed;
}

DictEntry pop_last_entry(Vm& vm, Dict* dict) {
  std::int64_t position = dict->used - 1;
  while (!dict->entries[position].key) --position;
  const DictEntry last = dict->entries[position];
  remove_entry(vm, dict, &dict->entries[position]);
  // The entries can be used again, but their slots in the index cannot.
  dict->capacity -= static_cast<std::uint32_t>(dict->used - position);
  dict->used = position;
  return last;
}

void move_entry_to_back(Vm& vm, Dict* dict, DictEntry* entry) {
  if (entry == &dict->entries[dict->used - 1]) return;
  ++dict->spare;
  const DictEntry moved = *entry;
  unlink_entry(dict, entry);
  append_entry(vm, dict, moved.key, moved.hash, moved.value);
  if (dict->cells) refresh_cell_slots(vm, dict);
}

void move_entry_to_front(Vm& vm, Dict* dict, DictEntry* entry) {
  std::int64_t first = first_position(dict);
  if (entry == &dict->entries[first]) return;
  ++dict->spare;
  if (first == 0) {
    std::int64_t live_before = 0;
    for (const DictEntry* earlier = dict->entries; earlier != entry; ++earlier) live_before += earlier->key ? 1 : 0;
    first = dict->length / 2 + 1;
    rebuild(vm, dict, dict, dict->length + 2 * first, first);
    entry = &dict->entries[first + live_before];
  }
  const std::int64_t position = first - 1;
  slot_of(dict, entry) = static_cast<std::int32_t>(position + 1);
  dict->entries[0].hash = position;
  dict->entries[position] = *entry;
  *entry = {};
  if (dict->cells) refresh_cell_slots(vm, dict);
}

Dict* copy_dict(Vm& vm, Dict* dict) {
  Dict* copy = new_dict(vm);
  if (dict->length > 0) copy_table(vm, copy, dict);
  return copy;
}

Result<Value> dict_get(Vm& vm, Dict* dict, Value key) {
  const DictEntry* entry = TRY(find_entry(vm, dict, key, TRY(key_hash(vm, key))));
  return entry != nullptr ? entry->value : Value();
}

bool dict_set(Vm& vm, Dict* dict, Value key, Value value) {
  return set_hashed(vm, dict, key, TRY(key_hash(vm, key)), value);
}

Result<Value> dict_remove(Vm& vm, Dict* dict, Value key) {
  DictEntry* entry = TRY(find_entry(vm, dict, key, TRY(key_hash(vm, key))));
  if (entry == nullptr) return Value();
  const Value old = entry->value;
  remove_entry(vm, dict, entry);
  return old;
}

bool is_plain_dict(Vm& vm, Value value) { return value.is<Dict>() && !class_of(vm, value)->overrides(Special::iter); }

bool store_items(Vm& vm, Value target, Value mapping_or_pairs, ItemStore store) {
  const Value source = mapping_or_pairs;
  const bool may_be_mapping = !source.is_exact<List>() && !source.is_exact<Tuple>();
  const Value keys = may_be_mapping ? TRY(find_attribute(vm, source, intern(vm, "keys"))) : Value();
  if (!keys) return store_pairs(vm, target, source, store);
  return for_each(vm, TRY(to_list(vm, TRY(call(vm, keys, Arguments{})))),
                  [&](Value key) -> bool { return store(vm, target, key, TRY(get_item(vm, source, key))); });
}

bool dict_update(Vm& vm, Dict* dict, Value mapping_or_pairs) {
  if (is_plain_dict(vm, mapping_or_pairs)) return merge_dict(vm, dict, mapping_or_pairs.as<Dict>());
  if (mapping_or_pairs.is_exact<Zip>() && is_lenient_pairing(mapping_or_pairs.as<Zip>()))
    return update_from_columns(vm, dict, mapping_or_pairs.as<Zip>()->iterators->at(0),
                               mapping_or_pairs.as<Zip>()->iterators->at(1));
  return store_items(vm, dict, mapping_or_pairs, [](Vm& same_vm, Value target, Value key, Value value) {
    return dict_set(same_vm, target.as<Dict>(), key, value);
  });
}

void dict_clear(Vm& vm, Dict* dict) {
  if (dict->cells)
    for (std::int64_t at = 0; const DictEntry* entry = next_entry(dict, at);)
      note_cell_change(vm, dict, entry->key, Value());
  dict->length = dict->used = 0;
  dict->capacity = dict->index_mask = 0;
  dict->entries = nullptr;
  dict->index = nullptr;
  if (dict->cells) refresh_cell_slots(vm, dict);
}

DictEntry* find_name(Vm& vm, Dict* dict, Str* name) {
  return reinterpret_cast<DictEntry*>(search(dict, name, str_hash(vm, name), [&](Value candidate) {
    return candidate.is<Str>() && str_equal(candidate.as<Str>(), name) ? Match::same : Match::different;
  }));
}

Value get_name(Vm& vm, Dict* dict, Str* name) {
  const DictEntry* entry = find_name(vm, dict, name);
  return entry != nullptr ? entry->value : Value();
}

Value get_name(Vm& vm, Dict* dict, std::string_view name) { return get_name(vm, dict, intern(vm, name)); }

void set_name(Vm& vm, Dict* dict, Str* name, Value value) {
  if (DictEntry* entry = find_name(vm, dict, name)) return replace_value(vm, dict, entry, value);
  insert_entry(vm, dict, name, str_hash(vm, name), value);
}

void set_name(Vm& vm, Dict* dict, std::string_view name, Value value) { set_name(vm, dict, intern(vm, name), value); }

Value remove_name(Vm& vm, Dict* dict, Str* name) {
  DictEntry* entry = find_name(vm, dict, name);
  if (entry == nullptr) return {};
  const Value old = entry->value;
  remove_entry(vm, dict, entry);
  return old;
}

}  // namespace viper
