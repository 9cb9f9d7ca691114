// The builtins and `math` functions that compiled code does by itself.
#include <cmath>

#include "jit/recorder/intrinsics/intrinsics.h"

namespace viper::jit {

using enum Opcode;

bool Intrinsics::absolute() {
  r_.record_unary(UnaryOperator::absolute, values_[0]);
  return true;
}

// The first of equals wins, as in the loop that these stand for.
template <bool is_maximum>
bool Intrinsics::extreme() {
  if (values_.size() < 2) return false;
  const bool are_ints = all([](Value value) { return value.is_small_int(); });
  if (!are_ints && !all([](Value value) { return value.is_float(); })) return false;
  Ref best = Ref::none;
  for (const Ref boxed : values_) {
    const Ref next = are_ints ? r_.as_int(boxed) : r_.as_float(boxed);
    if (best == Ref::none) {
      best = next;
    } else if (are_ints) {
      best = r_.select(is_maximum ? r_.apply(int_less, best, next) : r_.apply(int_less, next, best), next, best);
    } else {
      best = r_.apply(is_maximum ? float_maximum : float_minimum, next, best);
    }
  }
  return give(are_ints ? box_int : box_float, best);
}

bool Intrinsics::divmod() {
  if (!all([](Value value) { return value.is_small_int(); })) return false;
  const Ref dividend = r_.as_int(values_[0]);
  const Ref divisor = r_.as_int(values_[1]);
  const Ref quotient = r_.int_arithmetic(BinaryOperator::floor_divide, dividend, divisor);
  return quotient != Ref::none &&
         give(r_.new_tuple(
             std::array{r_.apply(box_int, quotient), r_.apply(box_int, r_.apply(int_modulo, dividend, divisor))}));
}

bool Intrinsics::square_root() {
  const Ref number = r_.as_number(values_[0]);
  return number != Ref::none && r_.observe(r_.apply(float_less_equal, r_.floating(0), number)) &&
         give(box_float, r_.apply(float_square_root, number));
}

bool Intrinsics::fabs() {
  return r_.is_number(values_[0]) && give(box_float, r_.apply(float_absolute, r_.as_number(values_[0])));
}

bool Intrinsics::floor() { return value(0).is_float() && truncate(r_.apply(float_floor, r_.as_float(values_[0]))); }

// Domain and range errors show as a result that is not finite.
template <const Helper& function>
bool Intrinsics::mathematics() {
  if (values_.size() != 1 || !r_.is_number(values_[0])) return false;
  const Ref result = r_.call(function, {r_.as_number(values_[0])});
  return r_.observe(r_.apply(float_less, r_.apply(float_absolute, result), r_.floating(INFINITY))) &&
         give(box_float, result);
}

bool Intrinsics::truncate(Ref number) {
  const Ref whole = r_.apply(float_to_int, number);
  return r_.observe(r_.apply(int_not_equal, whole, INT64_MIN)) && give(box_int, whole);
}

bool Intrinsics::ceil() {
  return value(0).is_float() &&
         truncate(r_.apply(float_negate, r_.apply(float_floor, r_.apply(float_negate, r_.as_float(values_[0])))));
}

// Next to 1.5 * 2^52 doubles are whole, so the sum is rounded just as Python wants: to the nearest, and ties to even.
bool Intrinsics::round() {
  if (values_.size() != 1 || !value(0).is_float()) return false;
  const Ref number = r_.as_float(values_[0]);
  const Ref bias = r_.floating(0x1.8p52);
  return r_.observe(r_.apply(float_less, r_.apply(float_absolute, number), r_.floating(0x1p51))) &&
         give(box_int, r_.apply(float_to_int, r_.apply(float_subtract, r_.apply(float_add, number, bias), bias)));
}

std::span<const Intrinsics::Row> Intrinsics::number_rows() {
  static constexpr Row rows[] = {
      {"builtins", "abs", &Intrinsics::absolute},
      {"builtins", "min", &Intrinsics::extreme<false>},
      {"builtins", "max", &Intrinsics::extreme<true>},
      {"builtins", "divmod", &Intrinsics::divmod},
      {"builtins", "round", &Intrinsics::round},
      {"math", "sqrt", &Intrinsics::square_root},
      {"math", "fabs", &Intrinsics::fabs},
      {"math", "floor", &Intrinsics::floor},
      {"math", "ceil", &Intrinsics::ceil},
      {"math", "sin", &Intrinsics::mathematics<helper::sine>},
      {"math", "cos", &Intrinsics::mathematics<helper::cosine>},
      {"math", "exp", &Intrinsics::mathematics<helper::exponential>},
      {"math", "log", &Intrinsics::mathematics<helper::logarithm>},
  };
  return rows;
}

}  // namespace viper::jit
