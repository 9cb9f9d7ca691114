// The iterators that `map` and `filter` make. They hold no state but the iterators that they draw from.
#pragma once

#include "runtime/vm.h"

namespace viper {

struct Map : Object {
  Field<Value> function;
  Field<Tuple*> iterators;
};

struct Filter : Object {
  Field<Value> predicate;  // or None
  Field<Value> iterator;
};

extern const TypeSpec map_type;
extern const TypeSpec filter_type;

}  // namespace viper
