// The class `timedelta`.
#include <cmath>

#include "runtime/modules/datetime/objects.h"
#include "runtime/objects/big_int.h"
#include "runtime/objects/float.h"
#include "runtime/objects/keys.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"

namespace viper::datetime {
namespace {

constexpr std::int64_t most_days = 999'999'999;

Value length_as_int(Vm& vm, Length length) {
  return int_from_pair(vm, static_cast<DoubleLimb>(length < 0 ? -length : length), length < 0);
}

Failure raise_vast(Vm& vm) { return raise(vm, Error::OverflowError, "Python int too large to convert to C int"); }

Result<Length> to_length(Vm& vm, Value integer) {
  const IntView view(integer);
  if (view.bit_length() > 100) return raise_vast(vm);
  const auto magnitude = static_cast<Length>(view.low_pair());
  return view.is_negative ? -magnitude : magnitude;
}

Value duration_of(Vm& vm, Value integer) { return new_duration(vm, TRY(to_length(vm, integer))); }

// Sums whole microseconds exactly, and rounds the fractions that floats leave only once, at the end.
class Total {
 public:
  explicit Total(Vm& vm) : vm_(vm) {}

  bool add(const char* name, Value amount, std::int64_t unit) {
    if (!amount) return true;
    if (amount.is_small_int()) {
      whole_ += Length{amount.as_small_int()} * unit;
      return true;
    }
    if (is_int(amount)) return add_whole(amount, unit);
    if (!is_any_float(amount))
      return raise(vm_, Error::TypeError, "unsupported type for timedelta {} component: {}", name,
                   type_name(vm_, amount));
    double whole = 0;
    const double part = std::modf(float_of(amount), &whole) * static_cast<double>(unit);
    MUST(add_whole(TRY(int_from_double(vm_, whole)), unit));
    leftover_ += std::modf(part, &whole);
    whole_ += static_cast<std::int64_t>(whole);
    return true;
  }

  Length rounded() const {
    if (leftover_ == 0) return whole_;
    const double parity = whole_ % 2 != 0 ? 1 : 0;
    const bool is_tie = std::fabs(std::round(leftover_) - leftover_) == 0.5;
    return whole_ +
           static_cast<std::int64_t>(is_tie ? std::nearbyint(leftover_ + parity) - parity : std::round(leftover_));
  }

 private:
  bool add_whole(Value count, std::int64_t unit) {
    whole_ += TRY(to_length(vm_, TRY(int_binary(vm_, BinaryOperator::multiply, count, Value::small_int(unit)))));
    return true;
  }

  Vm& vm_;
  Length whole_ = 0;
  double leftover_ = 0;
};

Value construct(Vm& vm, Class* type, Arguments arguments) {
  std::array<Value, 7> bound;
  MUST(bind_native(vm, "__new__(days=, seconds=, microseconds=, milliseconds=, minutes=, hours=, weeks=)", arguments,
                   bound));
  const auto [days, seconds, microseconds, milliseconds, minutes, hours, weeks] = bound;
  Total total(vm);
  MUST(total.add("microseconds", microseconds, 1) && total.add("milliseconds", milliseconds, 1000) &&
       total.add("seconds", seconds, one_second) && total.add("minutes", minutes, one_minute) &&
       total.add("hours", hours, one_hour) && total.add("days", days, one_day) &&
       total.add("weeks", weeks, 7 * one_day));
  return new_duration(vm, total.rounded(), type);
}

Value divide_to_even(Vm& vm, Value dividend, Value divisor) {
  const Value parts = TRY(int_binary(vm, BinaryOperator::divmod, dividend, divisor));
  const Value quotient = parts.as<Tuple>()->at(0);
  const Value remainder = parts.as<Tuple>()->at(1);
  const int past_half =
      compare_magnitudes(IntView(TRY(int_binary(vm, BinaryOperator::add, remainder, remainder))), IntView(divisor));
  if (past_half < 0 || (past_half == 0 && !int_is_odd(quotient))) return quotient;
  return int_binary(vm, BinaryOperator::add, quotient, Value::small_int(1));
}

Tuple* ratio_of(Vm& vm, Value number) {
  if (is_int(number)) return new_tuple(vm, {number, Value::small_int(1)});
  const Value ratio = TRY(call_method(vm, number, "as_integer_ratio", {}));
  if (!ratio.is<Tuple>())
    return raise(vm, Error::TypeError, "unexpected return type from as_integer_ratio(): expected tuple, got '{}'",
                 type_name(vm, ratio));
  if (ratio.as<Tuple>()->length != 2) return raise(vm, Error::ValueError, "as_integer_ratio() must return a 2-tuple");
  return ratio.as<Tuple>();
}

// Multiplies or divides by an int or a float.
Value scale(Vm& vm, const Duration* duration, Value number, bool divides) {
  if (number.is_small_int() && !divides) return new_duration(vm, duration->length() * number.as_small_int());
  if (!is_int(number) && !is_any_float(number)) return Value::not_implemented();
  const Tuple* ratio = TRY(ratio_of(vm, number));
  const Value factor = TRY(to_index_value(vm, ratio->at(divides ? 1 : 0)));
  const Value divisor = TRY(to_index_value(vm, ratio->at(divides ? 0 : 1)));
  const Value product = TRY(int_binary(vm, BinaryOperator::multiply, length_as_int(vm, duration->length()), factor));
  return duration_of(vm, TRY(divide_to_even(vm, product, divisor)));
}

Value divide_durations(Vm& vm, BinaryOperator operation, const Duration* left, const Duration* right) {
  const Value result =
      TRY(int_binary(vm, operation, length_as_int(vm, left->length()), length_as_int(vm, right->length())));
  if (operation == BinaryOperator::modulo) return duration_of(vm, result);
  if (operation != BinaryOperator::divmod) return result;
  return new_tuple(vm, {result.as<Tuple>()->at(0), TRY(duration_of(vm, result.as<Tuple>()->at(1)))});
}

Value binary(Vm& vm, BinaryOperator operation, Value left, Value right) {
  const Duration* first = as_duration(vm, left);
  const Duration* second = as_duration(vm, right);
  if (operation == BinaryOperator::multiply)
    return first != nullptr ? scale(vm, first, right, false) : scale(vm, second, left, false);
  if (first == nullptr) return Value::not_implemented();
  if (second != nullptr) {
    if (operation == BinaryOperator::add) return new_duration(vm, first->length() + second->length());
    if (operation == BinaryOperator::subtract) return new_duration(vm, first->length() - second->length());
    return divide_durations(vm, operation, first, second);
  }
  if (operation == BinaryOperator::divide) return scale(vm, first, right, true);
  if (operation != BinaryOperator::floor_divide || !is_int(right)) return Value::not_implemented();
  return duration_of(vm, TRY(int_binary(vm, operation, length_as_int(vm, first->length()), right)));
}

Value unary(Vm& vm, UnaryOperator operation, Value self) {
  const Length length = self.as<Duration>()->length();
  const bool negates = operation == UnaryOperator::negate || (operation == UnaryOperator::absolute && length < 0);
  return new_duration(vm, negates ? -length : length);
}

Value compare_durations(Vm& vm, Comparison comparison, Value self, Value other) {
  if (as_duration(vm, other) == nullptr) return Value::not_implemented();
  return Value::boolean(apply_comparison(comparison, self.as<Duration>()->length(), other.as<Duration>()->length()));
}

Value total_seconds(Vm& vm, Arguments arguments) {
  constexpr std::int64_t days_exact_in_double = 100'000;
  const auto* duration = arguments[0].as<Duration>();
  if (std::abs(duration->days) <= days_exact_in_double)
    return Value::floating(static_cast<double>(duration->days * one_day + duration->rest) / one_second);
  return int_binary(vm, BinaryOperator::divide, length_as_int(vm, duration->length()), Value::small_int(one_second));
}

constexpr FunctionSpec methods[] = {{"total_seconds()", total_seconds}};

constexpr PropertySpec properties[] = {
    {"days", [](Vm&, Value self) { return Value::small_int(self.as<Duration>()->days); }},
    {"seconds", [](Vm&, Value self) { return Value::small_int(self.as<Duration>()->rest / one_second); }},
    {"microseconds", [](Vm&, Value self) { return Value::small_int(self.as<Duration>()->rest % one_second); }},
};

}  // namespace

Duration* new_duration(Vm& vm, Length length, Class* type) {
  // Dividing one machine word by a constant is far quicker than dividing two.
  const auto word = static_cast<std::int64_t>(length);
  const Length days = word == length ? floor_divide(word, one_day) : length / one_day - (length % one_day < 0 ? 1 : 0);
  if (days > INT32_MAX || days < INT32_MIN) return raise_vast(vm);
  if (days > most_days || days < -most_days)
    return raise(vm, Error::OverflowError, "days={}; must have magnitude <= {}", static_cast<int>(days), most_days);
  auto* duration = allocate_instance<Duration>(vm, type != nullptr ? type : class_for(vm, duration_type));
  duration->days = static_cast<std::int64_t>(days);
  duration->rest = static_cast<std::int64_t>(length - days * one_day);
  return duration;
}

std::int64_t hash_of_length(std::int64_t days, std::int64_t rest) {
  TupleHasher hasher;
  for (const std::int64_t part : {days, rest / one_second, rest % one_second}) hasher.add(small_int_hash(part));
  return hasher.finish(3);
}

constinit const TypeSpec duration_type{
    .name = "datetime.timedelta",
    .can_subclass = true,
    .construct = construct,
    .repr = duration_repr,
    .str = duration_str,
    .hash = [](Vm&, Value self) -> Result<std::int64_t> {
      return hash_of_length(self.as<Duration>()->days, self.as<Duration>()->rest);
    },
    .truth = [](Vm&, Value self) -> Result<bool> { return self.as<Duration>()->length() != 0; },
    .compare = compare_durations,
    .binary = binary,
    .binary_operators =
        operator_set(BinaryOperator::add, BinaryOperator::subtract, BinaryOperator::multiply, BinaryOperator::divide,
                     BinaryOperator::floor_divide, BinaryOperator::modulo, BinaryOperator::divmod),
    .unary = unary,
    .unary_operators = operator_set(UnaryOperator::negate, UnaryOperator::plus, UnaryOperator::absolute),
    .methods = methods,
    .properties = properties,
};

}  // namespace viper::datetime
