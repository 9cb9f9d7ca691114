// The module `_aggregates`: `sum`, `min` and `max` of a list that holds only small ints or only floats, and `sum`
// of a bytearray. Each gives None for anything else, and leaves it to the builtin's own loop.
#include "runtime/objects/bytes.h"
#include "runtime/objects/int.h"
#include "runtime/objects/keys.h"
#include "runtime/objects/list.h"

namespace viper {
namespace {

bool holds_only(Value list, std::uint8_t kind) {
  return list.is_exact<List>() && list.as<List>()->flags == kind && list.as<List>()->length > 0;
}

Value sum_of_numbers(Vm& vm, Arguments arguments) {
  const Value start = arguments[1];
  if (arguments[0].is_exact<ByteArray>() && start.is_small_int()) {
    std::int64_t total = start.as_small_int();
    for (const char byte : arguments[0].as<ByteArray>()->view()) total += static_cast<std::uint8_t>(byte);
    return new_int(vm, total);
  }
  if (holds_only(arguments[0], KindBit::small_int) && start.is_small_int()) {
    std::int64_t total = start.as_small_int();
    for (const Value item : arguments[0].as<List>()->span())
      if (__builtin_add_overflow(total, item.as_small_int(), &total)) return Value::none();
    return new_int(vm, total);
  }
  if (!holds_only(arguments[0], KindBit::floating) || !is_immediate_number(start)) return Value::none();
  double total = immediate_number(start);
  for (const Value item : arguments[0].as<List>()->span()) total += item.as_float();
  return Value::floating(total);
}

template <Comparison is_better, class Number>
Number best_of(const List* list, Number (Value::*number_of)() const) {
  Number best = (list->at(0).*number_of)();
  for (const Value item : list->span())
    if (apply_comparison(is_better, (item.*number_of)(), best)) best = (item.*number_of)();
  return best;
}

template <Comparison is_better>
Value best_number(Vm&, Arguments arguments) {
  const auto* list = arguments[0].as<List>();
  if (holds_only(arguments[0], KindBit::small_int))
    return Value::small_int(best_of<is_better>(list, &Value::as_small_int));
  if (holds_only(arguments[0], KindBit::floating)) return Value::floating(best_of<is_better>(list, &Value::as_float));
  return Value::none();
}

constexpr FunctionSpec functions[] = {
    {"largest_number(items, /)", best_number<Comparison::greater>},
    {"smallest_number(items, /)", best_number<Comparison::less>},
    {"sum_of_numbers(items, start, /)", sum_of_numbers},
};

}  // namespace

extern const ModuleSpec aggregates_module{.name = "_aggregates", .functions = functions};

}  // namespace viper
