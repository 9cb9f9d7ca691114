// The built-in iterators that compiled code steps through by itself.
#pragma once

#include "runtime/vm.h"

namespace viper {

// Layouts list_iterator, tuple_iterator, str_iterator and list_reverse_iterator.
struct SequenceIterator : Object {
  static constexpr std::int64_t spent = INT64_MAX / 2;  // out of range for ever, should the list grow again

  Field<Object*> sequence;
  std::int64_t index;  // of the next item
};

struct Enumerate : Object {
  static constexpr Layout own_layout = Layout::enumerate;
  Field<Value> iterator;
  Field<Value> count;  // an exact int
};

// Gives the count, and moves it on.
Value take_enumerated_count(Vm& vm, Enumerate* enumerate);

struct Zip : Object {
  static constexpr Layout own_layout = Layout::zip;
  static constexpr std::uint8_t strict = 1;  // in `flags`
  Field<Tuple*> iterators;
};

}  // namespace viper
