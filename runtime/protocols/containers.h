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

// `next_item` for a loop: what steps a built-in iterator is looked up only once.
class ItemReader {
 public:
  ItemReader(Vm& vm, Value iterator);
  Value next() const {
    MUST(poll(vm_));
    const Value item = step_(vm_, iterator_);
    return !item && catch_error(vm_, Error::StopIteration) ? Value::exhausted() : item;
  }

 private:
  Vm& vm_;
  Value iterator_;
  Value (*step_)(Vm& vm, Value iterator);
};

// Calls `action(item)`, which returns false on failure, for each item.
template <class Action>
[[nodiscard]] bool for_each(Vm& vm, Value iterable, Action action) {
  for (const ItemReader reader(vm, TRY(iterate(vm, iterable)));;) {
    const Value item = TRY(reader.next());
    if (item.is_exhausted()) return true;
    MUST(action(item));
  }
}

// `a, b = iterable`, and with `star` at zero or more, `a, *b, c = iterable`. Gives a tuple of `count` values.
Tuple* unpack(Vm& vm, Value iterable, std::int64_t count, std::int64_t star = -1);

}  // namespace viper
