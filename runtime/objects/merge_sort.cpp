// Timsort with the powersort merge policy: find the runs that are already in order, lengthen the short ones by
// insertion, and merge neighbours, galloping through a run that keeps winning.
//
// Invariant: no index depends on the comparisons being consistent.
#include "runtime/objects/merge_sort.h"

#include <cstring>
#include <utility>

#include "runtime/objects/class.h"
#include "runtime/objects/keys.h"
#include "runtime/objects/tuple.h"

namespace viper {
namespace {

constexpr std::int64_t wins_worth_galloping = 7;

// What is left of a run, read from the front (direction 1) or from the back (-1).
struct Cursor {
  SortEntry* next;
  std::int64_t count;
};

using CompareSlot = decltype(TypeSpec::compare);

// Null unless all the keys are of one built-in type, such as a date, for which `is_less` knows no quicker way.
CompareSlot shared_comparison(Vm& vm, std::span<const SortEntry> entries) {
  const Value model = entries.empty() ? Value::none() : Value::from_bits(entries[0].word);
  if (!model.is_object() || model.is<Str>() || model.is<Tuple>()) return nullptr;
  const Class* type = class_of(vm, model);
  if (type->spec == nullptr || type->overrides(Special::lt) || type->native->compare == object_type.compare)
    return nullptr;
  for (const SortEntry& entry : entries)
    if (shape_id_of(Value::from_bits(entry.word)) != model.as_object()->shape) return nullptr;
  return type->native->compare;
}

class MergeSort {
 public:
  MergeSort(Vm& vm, std::span<SortEntry> entries, SortEntry* scratch)
      : vm_(vm),
        entries_(entries.data()),
        total_(std::ssize(entries)),
        scratch_(scratch),
        compare_(shared_comparison(vm, entries)) {}

  bool run() {
    const std::int64_t shortest = shortest_run();
    for (std::int64_t start = 0; start < total_;) {
      std::int64_t length = TRY(find_run(entries_ + start, total_ - start));
      if (length < shortest) {
        const std::int64_t wanted = shortest < total_ - start ? shortest : total_ - start;
        MUST(insert_rest(entries_ + start, length, wanted));
        length = wanted;
      }
      MUST(push_run(start, length) && poll(vm_));
      start += length;
    }
    while (depth_ > 1) {
      const bool third_is_shorter = depth_ > 2 && runs_[depth_ - 3].length < runs_[depth_ - 1].length;
      MUST(merge_runs(third_is_shorter ? depth_ - 3 : depth_ - 2));
    }
    return true;
  }

 private:
  struct Run {
    std::int64_t start;
    std::int64_t length;
    int power;  // of its boundary with the next run
  };

  Result<bool> less(const SortEntry& left, const SortEntry& right) {
    MUST(poll(vm_));
    const Value first = Value::from_bits(left.word);
    const Value second = Value::from_bits(right.word);
    if (compare_ == nullptr) return is_less(vm_, first, second);
    const Value result = TRY(compare_(vm_, Comparison::less, first, second));
    return truth_of(vm_, result.is_not_implemented() ? TRY(compare(vm_, Comparison::less, first, second, 1)) : result);
  }

  // Between 32 and 64, and such that the number of runs is a power of two or a little less.
  std::int64_t shortest_run() const {
    std::int64_t length = total_;
    std::int64_t round_up = 0;
    for (; length >= 64; length /= 2) round_up |= length % 2;
    return length + round_up;
  }

  // Only a strictly descending run may be turned around, or equal keys would swap.
  Result<std::int64_t> find_run(SortEntry* first, std::int64_t available) {
    if (available == 1) return 1;
    const bool descends = TRY(less(first[1], first[0]));
    std::int64_t length = 2;
    while (length < available && TRY(less(first[length], first[length - 1])) == descends) ++length;
    if (descends)
      for (std::int64_t low = 0, high = length - 1; low < high; ++low, --high) std::swap(first[low], first[high]);
    return length;
  }

  bool insert_rest(SortEntry* first, std::int64_t sorted, std::int64_t length) {
    for (; sorted < length; ++sorted) {
      const SortEntry entry = first[sorted];
      std::int64_t low = 0;
      for (std::int64_t high = sorted; low < high;) {
        const std::int64_t middle = (low + high) / 2;
        const bool goes_before = TRY(less(entry, first[middle]));
        high = goes_before ? middle : high;
        low = goes_before ? low : middle + 1;
      }
      std::memmove(first + low + 1, first + low, (sorted - low) * sizeof(SortEntry));
      first[low] = entry;
    }
    return true;
  }

  // The first binary digit in which the midpoints of two neighbouring runs differ, as fractions of the whole.
  int boundary_power(const Run& left, std::int64_t right_length) const {
    std::int64_t first = 2 * left.start + left.length;
    std::int64_t second = first + left.length + right_length;
    int power = 1;
    for (; (first >= total_) == (second >= total_); ++power) {
      first = first % total_ * 2;
      second = second % total_ * 2;
    }
    return power;
  }

  bool push_run(std::int64_t start, std::int64_t length) {
    if (depth_ > 0) {
      const int power = boundary_power(runs_[depth_ - 1], length);
      while (depth_ > 1 && runs_[depth_ - 2].power > power) MUST(merge_runs(depth_ - 2));
      runs_[depth_ - 1].power = power;
    }
    runs_[depth_++] = {start, length, 0};
    return true;
  }

  // Where `entry` belongs among `count` sorted ones, searching outwards from `hint` in doubling steps.
  Result<std::int64_t> gallop(SortEntry entry, const SortEntry* first, std::int64_t count, std::int64_t hint,
                              bool after_equals) {
    const auto goes_after = [&](std::int64_t index) -> Result<bool> {
      if (after_equals) return !TRY(less(entry, first[index]));
      return less(first[index], entry);
    };
    const bool upwards = TRY(goes_after(hint));
    const std::int64_t limit = upwards ? count - hint : hint + 1;
    std::int64_t near = 0;
    std::int64_t far = 1;
    for (; far < limit && TRY(goes_after(upwards ? hint + far : hint - far)) == upwards; far = far * 2 + 1) near = far;
    if (far > limit) far = limit;
    std::int64_t low = (upwards ? hint + near : hint - far) + 1;
    std::int64_t high = upwards ? hint + far : hint - near;
    while (low < high) {
      const std::int64_t middle = (low + high) / 2;
      if (TRY(goes_after(middle))) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return high;
  }

  bool merge_runs(int index) {
    SortEntry* left = entries_ + runs_[index].start;
    std::int64_t left_count = runs_[index].length;
    SortEntry* right = left + left_count;
    std::int64_t right_count = runs_[index + 1].length;
    runs_[index].length += right_count;
    if (index + 2 < depth_) runs_[index + 1] = runs_[index + 2];
    --depth_;

    // The entries at either end may be in their places already.
    const std::int64_t settled = TRY(gallop(*right, left, left_count, 0, true));
    left += settled;
    left_count -= settled;
    if (left_count == 0) return true;
    right_count = TRY(gallop(right[-1], right, right_count, right_count - 1, false));
    if (right_count == 0) return true;

    if (left_count <= right_count) {
      std::memcpy(scratch_, left, left_count * sizeof(SortEntry));
      return merge<1>(left, {scratch_, left_count}, {right, right_count});
    }
    std::memcpy(scratch_, right, right_count * sizeof(SortEntry));
    return merge<-1>(right + right_count - 1, {scratch_ + right_count - 1, right_count}, {right - 1, left_count});
  }

  // Merges the shorter run, which was copied `aside`, with the one that `stayed`. The latter supplies the first entry
  // and the former the last.
  template <int direction>
  bool merge(SortEntry* output, Cursor aside, Cursor stayed) {
    const auto take = [&](Cursor& from, std::int64_t count) {
      for (from.count -= count; count > 0; --count, output += direction, from.next += direction) *output = *from.next;
    };
    const auto is_decided = [&] { return aside.count <= 1 || stayed.count == 0; };
    Cursor& left = direction > 0 ? aside : stayed;
    Cursor& right = direction > 0 ? stayed : aside;
    // Takes all that `from` supplies before the next entry of `other`, and then that entry.
    const auto take_streak = [&](Cursor& from, Cursor& other, bool from_left) -> Result<std::int64_t> {
      const std::int64_t hint = direction > 0 ? 0 : from.count - 1;
      const std::int64_t place = TRY(gallop(*other.next, from.next - hint, from.count, hint, from_left));
      const std::int64_t streak = direction > 0 ? place : from.count - place;
      take(from, streak);
      if (!is_decided()) take(other, 1);
      return streak;
    };

    take(stayed, 1);
    while (!is_decided()) {
      for (std::int64_t stayed_wins = 0, aside_wins = 0; stayed_wins + aside_wins < patience_ && !is_decided();) {
        if (TRY(less(*right.next, *left.next))) {
          take(stayed, 1);
          ++stayed_wins;
          aside_wins = 0;
        } else {
          take(aside, 1);
          ++aside_wins;
          stayed_wins = 0;
        }
      }
      if (is_decided()) break;
      ++patience_;
      for (bool pays = true; pays && !is_decided();) {
        if (patience_ > 1) --patience_;
        pays = TRY(take_streak(left, right, true)) >= wins_worth_galloping;
        if (!is_decided() && TRY(take_streak(right, left, false)) >= wins_worth_galloping) pays = true;
      }
      if (!is_decided()) ++patience_;
    }
    take(stayed, stayed.count);
    take(aside, aside.count);
    return poll(vm_);
  }

  Vm& vm_;
  SortEntry* entries_;
  std::int64_t total_;
  SortEntry* scratch_;
  CompareSlot compare_;
  std::int64_t patience_ = wins_worth_galloping;  // wins in a row before galloping starts
  int depth_ = 0;
  Run runs_[64];  // powers rise strictly along the stack
};

}  // namespace

bool merge_sort(Vm& vm, std::span<SortEntry> entries, SortEntry* scratch) {
  return MergeSort(vm, entries, scratch).run();
}

}  // namespace viper
