// A stable merge sort that makes the comparisons that CPython's does, in the same order, so that even keys without
// a consistent order (NaNs, sets) come out the same.
#pragma once

#include "runtime/vm.h"

namespace viper {

struct SortEntry {
  std::uint64_t word;  // the bits of a key, which something else keeps alive
  std::int64_t position;
};

// `scratch` has room for half of the entries. On failure the entries are in no useful state.
[[nodiscard]] bool merge_sort(Vm& vm, std::span<SortEntry> entries, SortEntry* scratch);

}  // namespace viper
