// Length, subscripts, membership and iteration, for any values.
#pragma once

#include "runtime/vm.h"

namespace viper {

Result<std::int64_t> length_of(Vm& vm, Value value);
Value get_item(Vm& vm, Value container, Value key);
[[nodiscard]] bool set_item(Vm& vm, Value container, Value key, Value value);  // an empty value deletes
Result<bool> contains(Vm& vm, Value container, Value item);

Value iterate(Vm& vm, Value iterable);
bool is_iterable(Vm& vm, Value value);
// An item, `Value::exhausted()`, or a failure. Polls.
Value next_item(Vm& vm, Value iterator);

// Calls `action(item)`, which returns false on failure, for each item.
template <class Action>
[[nodiscard]] bool for_each(Vm& vm, Value iterable, Action action) {
  const Value iterator = TRY(iterate(vm, iterable));
  while (true) {
    const Value item = TRY(next_item(vm, iterator));
    if (item.is_exhausted()) return true;
    MUST(action(item));
  }
}

// `a, b = iterable`, and with `star` at zero or more, `a, *b, c = iterable`. Gives a tuple of `count` values.
Tuple* unpack(Vm& vm, Value iterable, std::int64_t count, std::int64_t star = -1);

}  // namespace viper
