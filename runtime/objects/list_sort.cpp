// Sorting a list. Keys that are sure to have a total order (numbers, strings and rows of those) leave the choice of
// algorithm free: they are distributed by a 64-bit rank, and compared only where ranks tie. Others are merge sorted.
#include <algorithm>
#include <cstring>

#include "runtime/objects/class.h"
#include "runtime/objects/keys.h"
#include "runtime/objects/merge_sort.h"
#include "runtime/objects/sequence.h"
#include "runtime/protocols/calls.h"

namespace viper {
namespace {

enum class Ranking : std::uint8_t { none, integer, number, string };

Ranking ranking_of(Value key) {
  if (key.is_small_int()) return Ranking::integer;
  if (key.is_float()) return key.as_float() == key.as_float() ? Ranking::number : Ranking::none;
  return key.is_exact<Str>() ? Ranking::string : Ranking::none;
}

Ranking combine(Ranking first, Ranking second) {
  if (first == second) return first;
  const auto is_numeric = [](Ranking ranking) { return ranking == Ranking::integer || ranking == Ranking::number; };
  return is_numeric(first) && is_numeric(second) ? Ranking::number : Ranking::none;
}

Ranking ranking_of_scalars(const List* keys) {
  if (keys->flags == KindBit::small_int) return Ranking::integer;
  Ranking ranking = ranking_of(keys->at(0));
  for (const Value key : keys->span()) ranking = combine(ranking, ranking_of(key));
  return ranking;
}

// Whether the key is a tuple, a named tuple or a list, and ordered by its items.
bool is_row(const Vm& vm, Value key) {
  if (key.is_exact<Tuple>() || key.is_exact<List>()) return true;
  return key.is<Tuple>() && !class_of(vm, key)->overrides(Special::lt) &&
         class_of(vm, key)->native->compare == tuple_type.compare;
}

// The ranking of the first column, if every column has one.
Ranking ranking_of_rows(const List* keys) {
  const std::span<const Value> model = items_of(keys->at(0));
  if (model.empty()) return Ranking::none;
  Ranking ranking = ranking_of(model[0]);
  for (const Value key : keys->span()) {
    if (shape_id_of(key) != keys->at(0).as_object()->shape) return Ranking::none;
    const std::span<const Value> row = items_of(key);
    if (row.size() != model.size()) return Ranking::none;
    ranking = combine(ranking, ranking_of(row[0]));
    for (std::size_t column = 1; column < model.size(); ++column)
      if (combine(ranking_of(model[column]), ranking_of(row[column])) == Ranking::none) return Ranking::none;
  }
  return ranking;
}

// A smaller key never has a greater rank, and only strings can differ while their ranks tie.
std::uint64_t rank_of(Value key, Ranking ranking) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  if (ranking == Ranking::integer) return static_cast<std::uint64_t>(key.as_small_int()) ^ sign;
  if (ranking == Ranking::number) {
    const auto bits = std::bit_cast<std::uint64_t>(immediate_number(key) + 0.0);  // The sum turns -0.0 into 0.0.
    return (bits & sign) != 0 ? ~bits : bits | sign;
  }
  const Str* text = key.as<Str>();
  std::uint64_t rank = 0;
  for (int index = 0; index < 8 && index < text->length; ++index) {
    const std::uint64_t character = text->at(index);
    if (character >= 0xFF) return rank | (~std::uint64_t{0} >> (8 * index));
    rank |= character << (56 - 8 * index);
  }
  return rank;
}

void insertion_sort_by_word(std::span<SortEntry> entries) {
  for (std::size_t sorted = 1; sorted < entries.size(); ++sorted) {
    const SortEntry entry = entries[sorted];
    std::size_t place = sorted;
    for (; place > 0 && entries[place - 1].word > entry.word; --place) entries[place] = entries[place - 1];
    entries[place] = entry;
  }
}

// A stable radix sort from the top digit down. Each level uses up five bits or more, which bounds the recursion.
void sort_by_word(std::span<SortEntry> entries, SortEntry* scratch) {
  constexpr std::size_t few = 16;
  constexpr int widest_digit = 10;
  if (entries.size() <= few) return insertion_sort_by_word(entries);

  std::uint64_t lowest = entries[0].word;
  std::uint64_t highest = lowest;
  bool is_sorted = true;
  for (const SortEntry& entry : entries) {
    is_sorted &= entry.word >= highest;
    lowest = entry.word < lowest ? entry.word : lowest;
    highest = entry.word > highest ? entry.word : highest;
  }
  if (is_sorted) return;

  const int digit = entries.size() >> widest_digit != 0 ? widest_digit : std::bit_width(entries.size());
  const int spread = std::bit_width(highest - lowest);
  const int shift = spread > digit ? spread - digit : 0;
  const std::size_t bucket_count = ((highest - lowest) >> shift) + 1;
  std::uint32_t ends[1 << widest_digit];
  std::memset(ends, 0, bucket_count * sizeof(ends[0]));
  for (const SortEntry& entry : entries) ++ends[(entry.word - lowest) >> shift];
  for (std::size_t bucket = 0, start = 0; bucket < bucket_count; ++bucket) {
    const std::size_t size = ends[bucket];
    ends[bucket] = start;
    start += size;
  }
  for (const SortEntry& entry : entries) scratch[ends[(entry.word - lowest) >> shift]++] = entry;
  std::memcpy(entries.data(), scratch, entries.size_bytes());
  if (shift == 0) return;

  for (std::size_t bucket = 0, start = 0; bucket < bucket_count; start = ends[bucket++])
    if (ends[bucket] - start > few) sort_by_word(entries.subspan(start, ends[bucket] - start), scratch);
  insertion_sort_by_word(entries);  // One pass finishes all the small buckets.
}

bool sort_by_comparing(Vm& vm, const List* keys, std::span<SortEntry> entries, SortEntry* scratch) {
  for (SortEntry& entry : entries) entry.word = keys->at(entry.position).bits();
  return merge_sort(vm, entries, scratch);
}

// `column` says which item of each key to rank, or is negative if the keys are not rows.
bool sort_by_rank(Vm& vm, const List* keys, Ranking ranking, std::int64_t column, std::span<SortEntry> entries,
                  SortEntry* scratch) {
  const auto part_of = [&](const SortEntry& entry, std::int64_t index) {
    return index < 0 ? keys->at(entry.position) : item_of(keys->at(entry.position), index);
  };
  for (SortEntry& entry : entries) entry.word = rank_of(part_of(entry, column), ranking);
  sort_by_word(entries, scratch);
  const bool is_last_column = column < 0 || column + 1 == size_of(keys->at(0));
  if (is_last_column && ranking != Ranking::string) return true;

  constexpr std::int64_t last_ranked_column = 3;
  for (std::size_t start = 0, end = 0; start < entries.size(); start = end) {
    while (end < entries.size() && entries[end].word == entries[start].word) ++end;
    const std::span<SortEntry> tied = entries.subspan(start, end - start);
    if (tied.size() == 1) continue;
    bool is_column_decided = true;
    for (std::size_t index = 1; ranking == Ranking::string && is_column_decided && index < tied.size(); ++index) {
      is_column_decided = str_equal(part_of(tied[index], column).as<Str>(), part_of(tied[0], column).as<Str>());
      MUST(poll(vm));
    }
    if (is_column_decided && is_last_column) continue;
    if (!is_column_decided || column == last_ranked_column) {
      MUST(sort_by_comparing(vm, keys, tied, scratch));
    } else {
      const bool has_strings = part_of(tied[0], column + 1).is_object();
      MUST(sort_by_rank(vm, keys, has_strings ? Ranking::string : Ranking::number, column + 1, tied, scratch));
    }
  }
  return true;
}

bool sort_entries(Vm& vm, const List* keys, std::span<SortEntry> entries, SortEntry* scratch) {
  const bool has_rows = is_row(vm, keys->at(0));
  const Ranking ranking = has_rows ? ranking_of_rows(keys) : ranking_of_scalars(keys);
  if (ranking == Ranking::none || entries.size() > UINT32_MAX) return sort_by_comparing(vm, keys, entries, scratch);
  return sort_by_rank(vm, keys, ranking, has_rows ? 0 : -1, entries, scratch);
}

List* keys_for(Vm& vm, List* items, Value key) {
  if (key.is_none()) return items;
  List* keys = new_list(vm, items->length);
  if (key.is<NativeFunction>()) {
    for (const Value item : items->span()) {
      append(vm, keys, TRY(call(vm, key, {item})));
      MUST(poll(vm));
    }
  } else {
    MUST(call(vm, TRY(hidden_function(vm, "drain", "drain_keys")), {items, key, keys}));
  }
  return keys;
}

// Writes the items to `output` in order, or on failure leaves it alone.
bool sort_into(Vm& vm, List* items, Value key, bool reverse, Value* output) {
  // The entries hide the keys from the collector, so the list has to stay on the stack.
  const List* volatile keys = TRY(keys_for(vm, items, key));
  const std::int64_t count = items->length;
  constexpr std::int64_t most_on_stack = 64;
  SortEntry on_stack[2 * most_on_stack];
  SortEntry* entries = on_stack;
  if (count > most_on_stack) {
    MUST(check_allocation(vm, 2 * count, sizeof(SortEntry)));
    entries = static_cast<SortEntry*>(allocate_buffer(vm, 2 * count * sizeof(SortEntry), BufferContents::bytes));
  }
  // Reversing both before and after keeps equal items in their order.
  const auto place = [&](std::int64_t index) { return reverse ? count - 1 - index : index; };
  for (std::int64_t index = 0; index < count; ++index) entries[index].position = place(index);
  MUST(sort_entries(vm, keys, std::span(entries, count), entries + count));
  for (std::int64_t index = 0; index < count; ++index) output[place(index)] = items->at(entries[index].position);
  keys = nullptr;
  return true;
}

}  // namespace

bool sort_list(Vm& vm, List* list, Value key_or_none, bool reverse) {
  if (list->length == 0) return true;
  const bool has_plain_ints = list->flags == KindBit::small_int && key_or_none.is_none();
  if (has_plain_ints && !reverse && std::ranges::is_sorted(list->span(), {}, &Value::as_small_int)) return true;
  MUST(check_stack(vm) && check_items(vm, list->length));
  List* items = sublist(vm, list, 0, list->length);
  const std::int64_t length = list->length;
  const std::int64_t capacity = list->capacity;
  Value* const storage = list->items;
  auto* const inline_storage = reinterpret_cast<Value*>(list + 1);

  // Script code sees an empty list meanwhile, and cannot add to it without giving it a capacity.
  list->length = list->capacity = 0;
  list->items = inline_storage;
  const bool succeeded = sort_into(vm, items, key_or_none, reverse, storage);
  const bool was_changed = list->capacity != 0;

  if (!succeeded) std::memcpy(storage, items->items, length * sizeof(Value));
  list->items = storage;
  list->length = length;
  list->capacity = capacity;
  write_barrier_for_all(list);
  if (succeeded && was_changed) return raise(vm, Error::ValueError, "list modified during sort");
  return succeeded;
}

}  // namespace viper
