// A set's hash table and the algebra on it.
//
// Invariant: every member sits in the slot where CPython would put it. So the probe sequence, the moments and sizes of
// growth, and which operand each operation walks through are all fixed, even where another choice would be as good.
#include "runtime/objects/set.h"

#include <cstring>

#include "runtime/gc/tracer.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict_table.h"
#include "runtime/objects/flat_keys.h"
#include "runtime/objects/hashed_items.h"
#include "runtime/objects/sequence.h"
#include "runtime/objects/set_table.h"
#include "runtime/protocols/calls.h"

namespace viper {
namespace {

// The smallest table is part of the set itself.
constexpr std::int64_t inline_size = 8;
constexpr std::size_t inline_bytes = inline_size * sizeof(SetEntry);
SetEntry* inline_entries(Set* set) { return reinterpret_cast<SetEntry*>(set + 1); }

constexpr SetEntry removed_entry{Value::exhausted(), -1};  // nothing hashes to -1

// The slots to try for a hash: a few neighbours, then a jump that draws on the high bits.
class Probe {
 public:
  Probe(const Set* set, std::int64_t hash) : entries_(set->entries), mask_(set->mask), rest_(hash) { jump_to(hash); }
  SetEntry* entry() const { return entries_ + at_; }
  void advance() {
    if (at_ != last_) {
      ++at_;
      return;
    }
    rest_ >>= 5;
    jump_to(first_ * 5 + 1 + rest_);
  }

 private:
  void jump_to(std::uint64_t slot) {
    constexpr std::uint64_t neighbours = 9;
    at_ = first_ = slot & mask_;
    last_ = first_ + neighbours <= mask_ ? first_ + neighbours : first_;
  }

  SetEntry* entries_;
  std::uint64_t mask_;
  std::uint64_t rest_;
  std::uint64_t first_ = 0;
  std::uint64_t last_ = 0;
  std::uint64_t at_ = 0;
};

template <class Matcher>
[[gnu::always_inline]] inline std::uintptr_t search(const Set* set, Value key, std::int64_t hash, Matcher matcher) {
  for (Probe probe(set, hash); probe.entry()->key; probe.advance()) {
    const SetEntry* entry = probe.entry();
    if (entry->hash != hash) continue;
    const Match match = entry->key == key ? Match::same : matcher(entry->key);
    if (match == Match::same) return reinterpret_cast<std::uintptr_t>(entry);
    if (match == Match::unknown) return key_is_not_plain;
  }
  return key_is_absent;
}

[[gnu::noinline]] std::uintptr_t search_plainly(Vm& vm, const Set* set, Value key, std::int64_t hash) {
  return search(set, key, hash, [&](Value candidate) { return match_plainly(vm, candidate, key); });
}

// Makes no call, and so saves no registers, unless it meets another word with the same hash.
std::uintptr_t search_by_identity(Vm& vm, const Set* set, Value key, std::int64_t hash) {
  const std::uintptr_t found = search(set, key, hash, [](Value) { return Match::unknown; });
  return found != key_is_not_plain ? found : search_plainly(vm, set, key, hash);
}

Result<SetEntry*> search_with_callbacks(Vm& vm, Set* set, Value key, std::int64_t hash) {
  while (true) {
    const SetEntry* const entries = set->entries;
    for (Probe probe(set, hash);; probe.advance()) {
      SetEntry* entry = probe.entry();
      if (!entry->key) return nullptr;
      if (entry->hash != hash) continue;
      const Value candidate = entry->key;
      const bool matches = TRY(is_equal(vm, candidate, key));
      if (set->entries != entries || entry->key != candidate) break;  // `__eq__` changed the set: start again.
      if (matches) return entry;
    }
    MUST(poll(vm));
  }
}

// For a table that has no removed entries and none of these members.
void place_members(Set* set, std::span<const SetEntry> source) {
  for (const SetEntry& entry : source) {
    if (!is_member(entry)) continue;
    Probe probe(set, entry.hash);
    while (probe.entry()->key) probe.advance();
    *probe.entry() = entry;
  }
}

std::span<const SetEntry> table_of(const Set* set) { return {set->entries, static_cast<std::size_t>(set->mask + 1)}; }

// Moves to the smallest table with more than `count` slots.
void resize(Vm& vm, Set* set, std::int64_t count) {
  std::int64_t size = inline_size;
  while (size <= count) size *= 2;
  std::span<const SetEntry> old = table_of(set);
  SetEntry saved[inline_size];
  if (size > inline_size) {
    set->entries = static_cast<SetEntry*>(allocate_buffer(vm, size * sizeof(SetEntry), BufferContents::values));
    write_barrier(set, buffer_object(set->entries));
  } else {
    if (set->entries == inline_entries(set)) {
      if (set->filled == set->length) return;
      std::memcpy(saved, set->entries, inline_bytes);
      old = saved;
    }
    set->entries = inline_entries(set);
    std::memset(static_cast<void*>(set->entries), 0, inline_bytes);
  }
  set->mask = size - 1;
  set->filled = set->length;
  place_members(set, old);
}

void resize_for_length(Vm& vm, Set* set) { resize(vm, set, set->length * (set->length > 50000 ? 2 : 4)); }
bool would_be_crowded(const Set* set, std::int64_t added) { return (set->filled + added) * 5 >= set->mask * 3; }

// Raises MemoryError unless there is room for the table that so many more members would need.
bool check_growth(Vm& vm, const Set* set, std::int64_t added) {
  const auto length = static_cast<std::uint64_t>(set->length + added);
  return length < 256 || !would_be_crowded(set, added) ||
         check_allocation(vm, std::bit_ceil(length * (length > 50000 || added > 1 ? 2 : 4) + 1), sizeof(SetEntry));
}

bool make_room_for(Vm& vm, Set* set, std::int64_t added) {
  MUST(check_growth(vm, set, added));
  if (would_be_crowded(set, added)) resize(vm, set, (set->length + added) * 2);
  return true;
}

void insert_member(Vm& vm, Set* set, Value absent_key, std::int64_t hash) {
  SetEntry* last_removed = nullptr;
  Probe probe(set, hash);
  for (; probe.entry()->key; probe.advance())
    if (probe.entry()->key.is_exhausted()) last_removed = probe.entry();
  *(last_removed != nullptr ? last_removed : probe.entry()) = {absent_key, hash};
  write_barrier(set, absent_key);
  ++set->length;
  if (last_removed != nullptr) return;
  ++set->filled;
  if (would_be_crowded(set, 0)) resize_for_length(vm, set);
}

bool search_and_add(Vm& vm, Set* set, SetEntry member) {
  if (TRY(find_member(vm, set, member.key, member.hash)) != nullptr) return true;
  MUST(check_growth(vm, set, 1));
  insert_member(vm, set, member.key, member.hash);
  return true;
}

// In bulk operations, the first slot that is tried usually settles it.
[[gnu::always_inline]] inline bool add_member(Vm& vm, Set* set, SetEntry member) {
  SetEntry& first = set->entries[member.hash & set->mask];
  if (first.key == member.key && first.hash == member.hash) return true;
  if (first.key || would_be_crowded(set, 1)) return search_and_add(vm, set, member);
  first = member;
  write_barrier(set, member.key);
  ++set->length;
  ++set->filled;
  return true;
}

[[gnu::always_inline]] inline Result<bool> has_member(Vm& vm, Set* set, SetEntry member) {
  const SetEntry& first = set->entries[member.hash & set->mask];
  if (!first.key) return false;
  return (first.key == member.key && first.hash == member.hash) ||
         TRY(find_member(vm, set, member.key, member.hash)) != nullptr;
}

// For a set that has never held anything in its present table.
void fill_from(Set* set, const Set* source) {
  if (set->mask == source->mask && source->filled == source->length) {
    std::memcpy(set->entries, source->entries, table_of(source).size_bytes());
  } else {
    place_members(set, table_of(source));
  }
  set->filled = set->length = source->length;
  write_barrier_for_all(set);
}

void take_table(Set* set, Set* donor) {
  set->length = donor->length;
  set->filled = donor->filled;
  set->mask = donor->mask;
  set->entries = donor->entries == inline_entries(donor) ? inline_entries(set) : donor->entries;
  std::memcpy(inline_entries(set), inline_entries(donor), inline_bytes);
  write_barrier_for_all(set);
}

bool subtract_in_place(Vm& vm, Set* set, Value iterable) {
  if (iterable == set) {
    clear_set(set);
    return true;
  }
  if (is_any_set(iterable) && iterable.as<Set>()->length / 8 > set->length)
    iterable = TRY(set_intersection(vm, set, iterable));
  MUST(for_each_hashed(vm, iterable, [&](SetEntry member) -> bool {
    if (SetEntry* entry = TRY(find_member(vm, set, member.key, member.hash))) remove_member(set, entry);
    return true;
  }));
  if (set->filled - set->length > set->mask / 4) resize_for_length(vm, set);
  return true;
}

Set* new_set_from(Vm& vm, Layout layout, Value iterable) {
  Set* set = new_set(vm, layout);
  MUST(set_update(vm, set, iterable));
  return set;
}

bool toggle_members(Vm& vm, Set* set, Value iterable) {
  if (iterable == set) {
    clear_set(set);
    return true;
  }
  if (!is_any_set(iterable) && !iterable.is_exact<Dict>()) iterable = TRY(new_set_from(vm, Layout::set, iterable));
  return for_each_hashed(vm, iterable, [&](SetEntry member) -> bool {
    if (SetEntry* entry = TRY(find_member(vm, set, member.key, member.hash))) {
      remove_member(set, entry);
    } else {
      MUST(check_growth(vm, set, 1));
      insert_member(vm, set, member.key, member.hash);
    }
    return true;
  });
}

Set* set_difference(Vm& vm, Set* set, Value other) {
  const bool is_set = is_any_set(other);
  const bool is_searchable = is_set || other.is_exact<Dict>();
  if (!is_searchable || set->length / 4 > (is_set ? other.as<Set>()->length : other.as<Dict>()->length)) {
    Set* result = TRY(copy_set(vm, set));
    MUST(subtract_in_place(vm, result, other));
    return result;
  }
  Set* result = new_set(vm, set->layout);
  for (std::int64_t at = 0; const SetEntry* entry = next_member(set, at);) {
    const SetEntry member = *entry;
    const bool is_shared = is_set ? TRY(has_member(vm, other.as<Set>(), member))
                                  : TRY(find_entry(vm, other.as<Dict>(), member.key, member.hash)) != nullptr;
    if (!is_shared) MUST(add_member(vm, result, member));
    MUST(poll(vm));
  }
  return result;
}

Set* start_empty(Set* set) {
  set->entries = inline_entries(set);
  set->mask = inline_size - 1;
  return set;
}

}  // namespace

Set* new_set(Vm& vm, Layout layout) { return start_empty(allocate<Set>(vm, inline_bytes, layout)); }

Set* new_set_of_class(Vm& vm, Class* type) {
  if (type->spec == &set_type || type->spec == &frozenset_type) return new_set(vm, type->spec->layout);
  return start_empty(allocate_instance<Set>(vm, type, inline_bytes));
}

void trace_set(Object* self, Tracer& tracer) {
  auto* set = static_cast<Set*>(self);
  if (set->entries == nullptr) return;
  if (set->entries != inline_entries(set)) tracer.visit_buffer(set->entries);
  for (const SetEntry& entry : table_of(set)) tracer.visit(entry.key);
}

void clear_set(Set* set) {
  set->length = set->filled = 0;
  std::memset(static_cast<void*>(start_empty(set)->entries), 0, inline_bytes);
}

void remove_member(Set* set, SetEntry* entry) {
  *entry = removed_entry;
  --set->length;
}

std::uintptr_t find_plain_member(Vm& vm, Set* set, Value key) {
  if (key.is_small_int()) return search_by_identity(vm, set, key, small_int_hash(key.as_small_int()));
  if (const std::int64_t hash = flat_tuple_hash(key); hash != no_plain_hash) {
    const std::uintptr_t found =
        search(set, key, hash, [&](Value candidate) { return match_words(candidate, key.as<Tuple>()); });
    return found != key_is_not_plain ? found : search_plainly(vm, set, key, hash);
  }
  const std::int64_t hash = plain_hash(vm, key);
  return hash == no_plain_hash ? key_is_not_plain : search_plainly(vm, set, key, hash);
}

void insert_plain_member(Vm& vm, Set* set, Value key) { insert_member(vm, set, key, plain_hash(vm, key)); }

Result<SetEntry*> find_member(Vm& vm, Set* set, Value key, std::int64_t hash) {
  const std::uintptr_t found = search_by_identity(vm, set, key, hash);
  if (found != key_is_not_plain) return reinterpret_cast<SetEntry*>(found);
  return search_with_callbacks(vm, set, key, hash);
}

Result<SetEntry*> find_member(Vm& vm, Set* set, Value key) {
  const Result<std::int64_t> hash = key_hash(vm, key);
  if (!hash.failed()) return find_member(vm, set, key, *hash);
  if (!key.is<Set>() || !catch_error(vm, Error::TypeError)) return Failure{};
  return find_member(vm, set, TRY(new_set_from(vm, Layout::frozenset, key)), hash_of_members(key.as<Set>()));
}

std::int64_t hash_of_members(const Set* set) {
  std::uint64_t hash = 0;
  for (const SetEntry& entry : table_of(set)) {
    const auto bits = static_cast<std::uint64_t>(entry.hash);
    if (is_member(entry)) hash ^= (bits ^ 89869747U ^ (bits << 16)) * 3644798167U;
  }
  hash ^= static_cast<std::uint64_t>(set->length + 1) * 1927868237U;
  hash ^= (hash >> 11) ^ (hash >> 25);
  const auto result = static_cast<std::int64_t>(hash * 69069U + 907133923U);
  return result == -1 ? 590923713 : result;
}

bool set_add(Vm& vm, Set* set, Value key) { return add_member(vm, set, {key, TRY(key_hash(vm, key))}); }

Result<bool> set_contains(Vm& vm, Set* set, Value key) { return TRY(find_member(vm, set, key)) != nullptr; }

bool set_update(Vm& vm, Set* set, Value iterable) {
  if (is_any_set(iterable)) {
    const Set* source = iterable.as<Set>();
    if (source == set || source->length == 0) return true;
    MUST(make_room_for(vm, set, source->length));
    if (set->filled == 0) {
      fill_from(set, source);
      return true;
    }
  } else if (iterable.is_exact<Dict>()) {
    MUST(make_room_for(vm, set, iterable.as<Dict>()->length));
  } else if (is_scripted_iterable(vm, iterable) && Value(set).is_exact<Set>()) {
    MUST(call(vm, TRY(hidden_function(vm, "drain", "drain_into_set")), {iterable, set}));
    return true;
  }
  return for_each_hashed(vm, iterable, [&](SetEntry member) { return add_member(vm, set, member); });
}

Set* copy_set(Vm& vm, Set* set) {
  Set* copy = new_set(vm, set->layout);
  MUST(make_room_for(vm, copy, set->length));
  fill_from(copy, set);
  return copy;
}

Set* set_intersection(Vm& vm, Set* set, Value iterable) {
  if (iterable == set) return copy_set(vm, set);
  Set* result = new_set(vm, set->layout);
  if (!is_any_set(iterable)) {
    // It stops reading once it has found every member, so the iterable may be endless.
    const Value iterator = TRY(iterate(vm, iterable));
    for (Value item; !(item = TRY(next_item(vm, iterator))).is_exhausted();) {
      const SetEntry member{.key = item, .hash = TRY(hash_of(vm, item))};
      if (TRY(find_member(vm, set, member.key, member.hash)) == nullptr) continue;
      MUST(add_member(vm, result, member));
      if (result->length >= set->length) break;
    }
    return result;
  }
  const bool other_is_larger = iterable.as<Set>()->length > set->length;
  Set* searched = other_is_larger ? iterable.as<Set>() : set;
  MUST(for_each_hashed(vm, other_is_larger ? set : iterable, [&](SetEntry member) -> bool {
    return !TRY(has_member(vm, searched, member)) || add_member(vm, result, member);
  }));
  return result;
}

Set* combine_sets(Vm& vm, BinaryOperator operation, Set* set, Value iterable) {
  if (operation == BinaryOperator::bit_and) return set_intersection(vm, set, iterable);
  if (operation == BinaryOperator::subtract) return set_difference(vm, set, iterable);
  if (operation == BinaryOperator::bit_or) {
    Set* result = TRY(copy_set(vm, set));
    if (iterable != set) MUST(set_update(vm, result, iterable));
    return result;
  }
  Set* result = TRY(new_set_from(vm, set->layout, iterable));
  MUST(toggle_members(vm, result, set));
  return result;
}

bool update_set_with(Vm& vm, BinaryOperator operation, Set* set, Value iterable) {
  if (operation == BinaryOperator::bit_or) return set_update(vm, set, iterable);
  if (operation == BinaryOperator::subtract) return subtract_in_place(vm, set, iterable);
  if (operation == BinaryOperator::bit_xor) return toggle_members(vm, set, iterable);
  take_table(set, TRY(set_intersection(vm, set, iterable)));
  return true;
}

}  // namespace viper
