// Ranges.
#pragma once

#include "runtime/vm.h"

namespace viper {

struct Range : Object {
  static constexpr Layout own_layout = Layout::range;
  Field<Value> start;  // exact ints, of any size
  Field<Value> stop;
  Field<Value> step;
};

// For ranges whose three numbers are small ints. Others get an iterator of another type.
struct RangeIterator : Object {
  static constexpr Layout own_layout = Layout::range_iterator;
  std::int64_t next;
  std::int64_t stop;
  std::int64_t step;
};

}  // namespace viper
