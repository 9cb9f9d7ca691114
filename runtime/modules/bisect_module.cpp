// The module `bisect`: binary search in sorted sequences.
#include "runtime/objects/dict.h"
#include "runtime/objects/int.h"
#include "runtime/objects/keys.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/sequence.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"

namespace viper {
namespace {

enum class Side : std::uint8_t { left, right };

Value item_at(Vm& vm, Value sequence, std::int64_t index) {
  const bool is_direct = (sequence.is_exact<List>() || sequence.is_exact<Tuple>()) && index < size_of(sequence);
  return is_direct ? item_of(sequence, index) : get_item(vm, sequence, new_int(vm, index));
}

Value key_of(Vm& vm, Value key, Value item) { return key.is_absent_or_none() ? item : call(vm, key, {item}); }

// The arguments are (a, x, lo, hi, key), of which `wanted` stands in for x.
template <Side side>
Result<std::int64_t> search(Vm& vm, Arguments arguments, Value wanted) {
  std::int64_t low = arguments[2] ? TRY(to_int64(vm, arguments[2])) : 0;
  std::int64_t high = arguments[3].is_absent_or_none() ? -1 : TRY(to_int64(vm, arguments[3]));
  if (low < 0) return raise(vm, Error::ValueError, "lo must be non-negative");
  if (high == -1) high = TRY(length_of(vm, arguments[0]));
  while (low < high) {
    const std::int64_t middle = low + (high - low) / 2;
    const Value met = TRY(key_of(vm, arguments[4], TRY(item_at(vm, arguments[0], middle))));
    const bool goes_after = side == Side::left ? TRY(is_less(vm, met, wanted)) : !TRY(is_less(vm, wanted, met));
    low = goes_after ? middle + 1 : low;
    high = goes_after ? high : middle;
  }
  return low;
}

template <Side side>
Value bisect(Vm& vm, Arguments arguments) {
  return new_int(vm, TRY(search<side>(vm, arguments, arguments[1])));
}

template <Side side>
Value insort(Vm& vm, Arguments arguments) {
  const std::int64_t index = TRY(search<side>(vm, arguments, TRY(key_of(vm, arguments[4], arguments[1]))));
  MUST(call_method(vm, arguments[0], "insert", {new_int(vm, index), arguments[1]}));
  return Value::none();
}

constexpr FunctionSpec functions[] = {
    {"bisect_left(a, x, lo=, hi=, *, key=)", bisect<Side::left>},
    {"bisect_right(a, x, lo=, hi=, *, key=)", bisect<Side::right>},
    {"insort_left(a, x, lo=, hi=, *, key=)", insort<Side::left>},
    {"insort_right(a, x, lo=, hi=, *, key=)", insort<Side::right>},
};

bool define_aliases(Vm& vm, Module* module) {
  define(vm, module, "bisect", get_name(vm, module->globals, "bisect_right"));
  define(vm, module, "insort", get_name(vm, module->globals, "insort_right"));
  return true;
}

}  // namespace

extern const ModuleSpec bisect_module{.name = "bisect", .functions = functions, .initialize = define_aliases};

}  // namespace viper
