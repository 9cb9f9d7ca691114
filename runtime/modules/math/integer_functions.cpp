// The functions of `math` that take and give integers.
#include "runtime/modules/math/math_parts.h"
#include "runtime/objects/int_math.h"

namespace viper::math {
namespace {

Value gcd(Vm& vm, Arguments arguments) {
  if (arguments.count == 2 && is_int(arguments[0]) && is_int(arguments[1]))
    return int_gcd(vm, arguments[0], arguments[1]);
  Value result = Value::small_int(0);
  for (const Value argument : arguments.positional()) {
    result = TRY(int_gcd(vm, result, TRY(to_index_value(vm, argument))));
    MUST(poll(vm));
  }
  return result;
}

Value lcm(Vm& vm, Arguments arguments) {
  Value result = Value::small_int(1);
  for (const Value argument : arguments.positional()) {
    const Value number = int_absolute(vm, TRY(to_index_value(vm, argument)));
    MUST(poll(vm));
    if (int_sign(result) == 0) continue;
    result = TRY(int_binary(vm, BinaryOperator::floor_divide, result, TRY(int_gcd(vm, result, number))));
    result = TRY(int_binary(vm, BinaryOperator::multiply, result, number));
  }
  return result;
}

Value isqrt(Vm& vm, Arguments arguments) {
  const Value number = TRY(to_index_value(vm, arguments[0]));
  if (int_sign(number) < 0) return raise(vm, Error::ValueError, "isqrt() argument must be nonnegative");
  return int_square_root(vm, number);
}

Result<std::uint64_t> to_count(Vm& vm, Value not_negative, const char* complaint) {
  if (std::int64_t count = 0; int_to_int64(not_negative, count)) return static_cast<std::uint64_t>(count);
  return raise(vm, Error::OverflowError, "{} {}", complaint, INT64_MAX);
}

Value factorial(Vm& vm, Arguments arguments) {
  const Value number = TRY(to_index_value(vm, arguments[0]));
  if (int_sign(number) < 0) return raise(vm, Error::ValueError, "factorial() not defined for negative values");
  return int_factorial(vm, TRY(to_count(vm, number, "factorial() argument should not exceed")));
}

struct Selection {
  Value total;
  Value chosen;
  Value left_over;  // negative if there are too few to choose from
};

Result<Selection> to_selection(Vm& vm, Arguments arguments) {
  const Value total = TRY(to_index_value(vm, arguments[0]));
  const Value chosen = TRY(to_index_value(vm, arguments[1]));
  if (int_sign(total) < 0) return raise(vm, Error::ValueError, "n must be a non-negative integer");
  if (int_sign(chosen) < 0) return raise(vm, Error::ValueError, "k must be a non-negative integer");
  return Selection{total, chosen, TRY(int_binary(vm, BinaryOperator::subtract, total, chosen))};
}

Value comb(Vm& vm, Arguments arguments) {
  const auto [total, chosen, left_over] = TRY(to_selection(vm, arguments));
  if (int_sign(left_over) < 0) return Value::small_int(0);
  const Value fewer = int_compare(chosen, left_over) < 0 ? chosen : left_over;
  return int_binomial(vm, total, TRY(to_count(vm, fewer, "min(n - k, k) must not exceed")));
}

Value perm(Vm& vm, Arguments arguments) {
  if (arguments[1].is_absent_or_none()) return factorial(vm, arguments);
  const auto [total, chosen, left_over] = TRY(to_selection(vm, arguments));
  if (int_sign(left_over) < 0) return Value::small_int(0);
  const std::uint64_t count = TRY(to_count(vm, chosen, "k must not exceed"));
  const Value orders = TRY(int_factorial(vm, count));
  return int_binary(vm, BinaryOperator::multiply, TRY(int_binomial(vm, total, count)), orders);
}

constexpr FunctionSpec functions[] = {
    {"comb(n, k, /)", comb}, {"factorial(n, /)", factorial}, {"gcd(*args)", gcd}, {"isqrt(n, /)", isqrt},
    {"lcm(*args)", lcm},     {"perm(n, k=, /)", perm},
};

}  // namespace

constinit const std::span<const FunctionSpec> integer_functions = functions;

}  // namespace viper::math
