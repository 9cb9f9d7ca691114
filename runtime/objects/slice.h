// Slices, and the rules for indexing any sequence.
#pragma once

#include "runtime/vm.h"

namespace viper {

struct Slice : Object {
  static constexpr Layout own_layout = Layout::slice;
  Field<Value> start;
  Field<Value> stop;
  Field<Value> step;
};
Slice* new_slice(Vm& vm, Value start, Value stop, Value step);

struct SliceBounds {
  std::int64_t start;
  std::int64_t stop;
  std::int64_t step;
  std::int64_t count;  // set by `fit_to`

  void fit_to(std::int64_t length);
};
// May run `__index__`, which may resize the sequence: read its length afterwards, for `fit_to`.
Result<SliceBounds> unpack_slice(Vm& vm, Slice* slice);

// One bound of a slice whose step is 1.
constexpr std::int64_t clamp_bound(std::int64_t bound, std::int64_t length) {
  if (bound < 0) return bound + length < 0 ? 0 : bound + length;
  return bound > length ? length : bound;
}

// Counts a negative index from the end, and says whether it is then in range.
constexpr bool normalise_index(std::int64_t& index, std::int64_t length) {
  if (index < 0) index += length;
  return static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(length);
}

}  // namespace viper
