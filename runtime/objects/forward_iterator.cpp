#include "runtime/objects/forward_iterator.h"

#include "runtime/objects/int.h"
#include "runtime/objects/iterators.h"
#include "runtime/objects/reduce.h"
#include "runtime/objects/shape.h"
#include "runtime/objects/slice.h"

namespace viper {
namespace {

// Whatever the `__len__` of a subclass may say.
std::int64_t true_length(Vm& vm, Value sequence) { return *shape_of(vm, sequence)->native->length(vm, sequence); }

Value forward_length_hint(Vm& vm, Arguments arguments) {
  const auto* iterator = arguments[0].as<SequenceIterator>();
  const std::int64_t remaining = true_length(vm, iterator->sequence) - iterator->index;
  return Value::small_int(remaining > 0 ? remaining : 0);
}

Value reduce_forward(Vm& vm, Arguments arguments) {
  const auto* iterator = arguments[0].as<SequenceIterator>();
  if (iterator->index == SequenceIterator::spent) return reduce_to_builtin(vm, "iter", vm.empty_tuple);
  return reduce_to_builtin(vm, "iter", iterator->sequence, Value::small_int(iterator->index));
}

Value set_forward_state(Vm& vm, Arguments arguments) {
  auto* iterator = arguments[0].as<SequenceIterator>();
  const std::int64_t index = TRY(to_int64(vm, arguments[1]));
  if (iterator->index != SequenceIterator::spent)
    iterator->index = index < 0 ? 0 : clamp_bound(index, true_length(vm, iterator->sequence));
  return Value::none();
}

}  // namespace

constinit const FunctionSpec forward_iterator_methods[] = {
    {"__length_hint__()", forward_length_hint},
    {"__reduce__()", reduce_forward},
    {"__setstate__(state, /)", set_forward_state},
};

}  // namespace viper
