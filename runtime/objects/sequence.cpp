// What lists and tuples have in common. Each loop reads the length afresh, since an item's methods may change a list.
#include "runtime/objects/sequence.h"

#include <cstring>

#include "runtime/objects/int.h"
#include "runtime/objects/keys.h"
#include "runtime/protocols/text.h"

namespace viper {

Result<std::int64_t> subscript_index(Vm& vm, Value key, const char* type_word) {
  if (key.is_small_int()) return key.as_small_int();
  if (has_index(vm, key)) return to_int64(vm, key, Error::IndexError);
  return raise(vm, Error::TypeError, "{} indices must be integers or slices, not {}", type_word, type_name(vm, key));
}

Result<std::int64_t> search_bound(Vm& vm, Value bound, std::int64_t if_absent, std::int64_t length) {
  if (!bound) return if_absent;
  if (!has_index(vm, bound))
    return raise(vm, Error::TypeError, "slice indices must be integers or have an __index__ method");
  const std::int64_t number = TRY(to_clamped_int64(vm, bound));
  return number < 0 ? clamp_bound(number, length) : number;
}

Result<std::int64_t> find_item(Vm& vm, Value sequence, Value item, std::int64_t start, std::int64_t stop) {
  std::span<const Value> items = items_of(sequence);
  for (std::int64_t index = start; index < stop && index < std::ssize(items); ++index) {
    const Value candidate = items.data()[index];
    if (candidate.is_exact<Str>() && item.is_exact<Str>() && candidate.as<Str>()->length != item.as<Str>()->length)
      continue;
    const Match match = match_plainly(vm, candidate, item);
    if (match == Match::different && !candidate.is_object()) continue;
    if (match == Match::same || (match == Match::unknown && TRY(is_equal(vm, candidate, item)))) return index;
    MUST(poll(vm));
    items = items_of(sequence);
  }
  return -1;
}

Result<std::int64_t> find_item_in_bounds(Vm& vm, Arguments self_item_start_stop) {
  const Value self = self_item_start_stop[0];
  const std::int64_t start = TRY(search_bound(vm, self_item_start_stop[2], 0, size_of(self)));
  const std::int64_t stop = TRY(search_bound(vm, self_item_start_stop[3], INT64_MAX, size_of(self)));
  return find_item(vm, self, self_item_start_stop[1], start, stop);
}

Value compare_sequences(Vm& vm, Comparison comparison, Value left, Value right) {
  MUST(check_stack(vm) && poll(vm));
  const auto both_reach = [&](std::int64_t index) { return index < size_of(left) && index < size_of(right); };
  std::int64_t index = 0;
  while (both_reach(index) && TRY(items_equal(vm, item_of(left, index), item_of(right, index)))) {
    MUST(poll(vm));
    ++index;
  }
  if (!both_reach(index)) return Value::boolean(apply_comparison(comparison, size_of(left), size_of(right)));
  if (comparison == Comparison::equal || comparison == Comparison::not_equal)
    return Value::boolean(comparison == Comparison::not_equal);
  const Value first = item_of(left, index);
  const Value second = item_of(right, index);
  if (is_immediate_number(first) && is_immediate_number(second))
    return Value::boolean(apply_comparison(comparison, immediate_number(first), immediate_number(second)));
  return compare(vm, comparison, first, second);
}

bool append_reprs(Vm& vm, StrBuilder& text, Value sequence) {
  MUST(check_stack(vm));
  for (std::int64_t index = 0; index < size_of(sequence); ++index) {
    if (index > 0) text.append_latin1(", ");
    text.append(TRY(repr_of(vm, item_of(sequence, index))));
    MUST(poll(vm));
  }
  return true;
}

void fill_by_repeating(Value* slots, std::int64_t filled, std::int64_t total) {
  constexpr std::int64_t worth_a_call = 16;
  const std::int64_t period = filled;
  for (; filled < total && (filled < worth_a_call || filled % period != 0); ++filled)
    slots[filled] = slots[filled - period];
  while (filled < total) {
    const std::int64_t count = filled < total - filled ? filled : total - filled;
    std::memcpy(slots + filled, slots, count * sizeof(Value));
    filled += count;
  }
}

Result<std::int64_t> repeated_length(Vm& vm, std::int64_t length, std::int64_t times) {
  if (times <= 0) return 0;
  std::int64_t total = 0;
  if (__builtin_mul_overflow(length, times, &total)) return raise_memory_error(vm);
  MUST(check_allocation(vm, total, sizeof(Value)));
  return total;
}

Result<std::int64_t> sequence_length(Vm&, Value self) { return size_of(self); }

Result<bool> sequence_contains(Vm& vm, Value self, Value item) { return TRY(find_item(vm, self, item)) >= 0; }

Value sequence_count(Vm& vm, Arguments arguments) {
  std::int64_t count = 0;
  for (std::int64_t index = 0; index < size_of(arguments[0]); ++index) {
    count += TRY(items_equal(vm, item_of(arguments[0], index), arguments[1])) ? 1 : 0;
    MUST(poll(vm));
  }
  return Value::small_int(count);
}

}  // namespace viper
