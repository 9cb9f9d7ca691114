#include "runtime/objects/huge_int.h"

#include <algorithm>
#include <utility>

#include "runtime/objects/int.h"

namespace viper::huge {
namespace {

constexpr Value zero = Value::small_int(0);
constexpr Value one = Value::small_int(1);

std::int64_t limbs_in(Value number) { return IntView(number).size; }
std::int64_t bits_in(Value number) { return IntView(number).bit_length(); }

Value plus(Vm& vm, Value left, Value right) { return big_add(vm, IntView(left), IntView(right), false); }
Value minus(Vm& vm, Value left, Value right) { return big_add(vm, IntView(left), IntView(right), true); }
Value times(Vm& vm, Value left, Value right) { return big_multiply(vm, IntView(left), IntView(right)); }
Value shifted_up(Vm& vm, Value number, std::int64_t bits) { return big_shift_left(vm, IntView(number), bits); }
Value shifted_down(Vm& vm, Value number, std::int64_t bits) { return big_shift_right(vm, IntView(number), bits); }

Result<QuotientAndRemainder> divided(Vm& vm, Value dividend, Value divisor) {
  return big_divide(vm, IntView(dividend), IntView(divisor), DivisionPart::both);
}

Value low_limbs(Vm& vm, Value number, std::int64_t count) {
  const IntView view(number);
  return int_from_limbs(vm, view.limbs, std::min(count, view.size), false);
}

// high * 2 ** (64 * limbs) + low
Value joined(Vm& vm, Value high, std::int64_t limbs, Value low) {
  return plus(vm, TRY(shifted_up(vm, high, 64 * limbs)), low);
}

// first * left + second * right
Value combination(Vm& vm, std::int64_t first, Value left, std::int64_t second, Value right) {
  const Value part = TRY(times(vm, new_int(vm, first), left));
  return plus(vm, part, TRY(times(vm, new_int(vm, second), right)));
}

// Several steps of Euclid's algorithm at once: (x, y) becomes (a x + b y, c x + d y).
struct Steps {
  std::int64_t a = 1, b = 0, c = 0, d = 1;

  bool apply(Vm& vm, Value& x, Value& y) const {
    const Value next = TRY(combination(vm, a, x, b, y));
    y = TRY(combination(vm, c, x, d, y));
    x = next;
    return true;
  }
};

// Lehmer's method: the steps that the leading bits alone decide. If there are none, `b` is 0.
Steps leading_steps(Vm& vm, Value larger, Value smaller) {
  const std::int64_t dropped = std::max<std::int64_t>(bits_in(larger) - 62, 0);
  auto x = static_cast<std::int64_t>(IntView(shifted_down(vm, larger, dropped)).limb(0));
  auto y = static_cast<std::int64_t>(IntView(shifted_down(vm, smaller, dropped)).limb(0));
  Steps steps;
  while (y + steps.c > 0 && y + steps.d > 0) {
    const std::int64_t quotient = (x + steps.a) / (y + steps.c);
    if (quotient != (x + steps.b) / (y + steps.d)) break;
    steps = {steps.c, steps.d, steps.a - quotient * steps.c, steps.b - quotient * steps.d};
    x = std::exchange(y, x - quotient * y);
  }
  return steps;
}

}  // namespace

// Karatsuba's method, or two halves if one operand is much the shorter.
Value multiply(Vm& vm, Value left, Value right) {
  if (limbs_in(left) < limbs_in(right)) std::swap(left, right);
  const std::int64_t half = (limbs_in(left) + 1) / 2;
  const Value left_low = low_limbs(vm, left, half);
  const Value left_high = TRY(shifted_down(vm, left, 64 * half));
  if (limbs_in(right) <= half) {
    const Value high = TRY(times(vm, left_high, right));
    return joined(vm, high, half, TRY(times(vm, left_low, right)));
  }
  const bool is_square = left == right;
  const Value right_low = is_square ? left_low : low_limbs(vm, right, half);
  const Value right_high = is_square ? left_high : TRY(shifted_down(vm, right, 64 * half));
  const Value left_sum = TRY(plus(vm, left_low, left_high));
  Value middle = TRY(times(vm, left_sum, is_square ? left_sum : TRY(plus(vm, right_low, right_high))));
  const Value high = TRY(times(vm, left_high, right_high));
  const Value low = TRY(times(vm, left_low, right_low));
  middle = TRY(minus(vm, TRY(minus(vm, middle, high)), low));
  return joined(vm, TRY(joined(vm, high, half, middle)), half, low);
}

Result<QuotientAndRemainder> divide(Vm& vm, Value dividend, Value divisor) {
  const std::int64_t quotient_size = limbs_in(dividend) - limbs_in(divisor) + 1;
  if (const std::int64_t dropped = limbs_in(divisor) - quotient_size - 1; dropped > 0) {
    // The top of the divisor gives the quotient, or one too many.
    const Value top = TRY(shifted_down(vm, dividend, 64 * dropped));
    Value quotient = TRY(divided(vm, top, TRY(shifted_down(vm, divisor, 64 * dropped)))).quotient;
    Value remainder = TRY(minus(vm, dividend, TRY(times(vm, quotient, divisor))));
    while (IntView(remainder).is_negative) {
      quotient = TRY(minus(vm, quotient, one));
      remainder = TRY(plus(vm, remainder, divisor));
    }
    return QuotientAndRemainder{quotient, remainder};
  }
  // Long division, with a quotient of two digits.
  const std::int64_t half = quotient_size / 2;
  const QuotientAndRemainder high = TRY(divided(vm, TRY(shifted_down(vm, dividend, 64 * half)), divisor));
  const QuotientAndRemainder low =
      TRY(divided(vm, TRY(joined(vm, high.remainder, half, low_limbs(vm, dividend, half))), divisor));
  return QuotientAndRemainder{TRY(joined(vm, high.quotient, half, low.quotient)), low.remainder};
}

Value power(Vm& vm, Value base, std::uint64_t exponent) {
  const IntView view(base);
  std::int64_t zeros = 0;
  while (view.limbs[zeros / 64] == 0) zeros += 64;
  zeros += std::countr_zero(view.limbs[zeros / 64]);
  if (zeros != 0) {
    const Value odd_part = TRY(big_power(vm, IntView(TRY(shifted_down(vm, base, zeros))), exponent));
    return shifted_up(vm, odd_part, zeros * static_cast<std::int64_t>(exponent));
  }
  if (exponent == 1) return base;
  const Value root = TRY(big_power(vm, view, exponent / 2));
  const Value square = TRY(times(vm, root, root));
  return exponent % 2 == 0 ? square : times(vm, square, base);
}

Value power_modulo(Vm& vm, Value reduced_base, const IntView& exponent, Value modulus) {
  Value result = one;
  for (std::int64_t bit = exponent.bit_length(); bit-- > 0;) {
    MUST(poll(vm));
    result = TRY(times(vm, result, result));
    if ((exponent.limbs[bit / 64] >> (bit % 64) & 1) != 0) result = TRY(times(vm, result, reduced_base));
    result = TRY(divided(vm, result, modulus)).remainder;
  }
  return result;
}

Value inverse_modulo(Vm& vm, Value reduced, Value modulus) {
  // Modulo the modulus, each of the two numbers is `reduced` times its factor.
  Value larger = modulus;
  Value smaller = reduced;
  Value larger_factor = zero;
  Value smaller_factor = one;
  while (smaller != zero) {
    MUST(poll(vm));
    if (const Steps steps = leading_steps(vm, larger, smaller); steps.b != 0) {
      MUST(steps.apply(vm, larger, smaller) && steps.apply(vm, larger_factor, smaller_factor));
      continue;
    }
    const QuotientAndRemainder step = TRY(divided(vm, larger, smaller));
    const Value factor = TRY(minus(vm, larger_factor, TRY(times(vm, step.quotient, smaller_factor))));
    larger = std::exchange(smaller, step.remainder);
    larger_factor = std::exchange(smaller_factor, factor);
  }
  return larger == one ? TRY(divided(vm, larger_factor, modulus)).remainder : Value::none();
}

Value gcd(Vm& vm, Value left, Value right) {
  if (compare_magnitudes(IntView(left), IntView(right)) < 0) std::swap(left, right);
  while (limbs_in(left) > gcd_limbs) {
    if (right == zero) return left;
    MUST(poll(vm));
    if (const Steps steps = leading_steps(vm, left, right); steps.b != 0) {
      MUST(steps.apply(vm, left, right));
    } else {
      const Value remainder = TRY(divided(vm, left, right)).remainder;
      left = std::exchange(right, remainder);
    }
  }
  return int_gcd(vm, left, right);
}

// One step of Newton's method from the root of the top half, which gives the root or one too many.
Value square_root(Vm& vm, Value number) {
  const std::int64_t dropped = bits_in(number) / 4 - 2;
  const Value top_root = TRY(int_square_root(vm, TRY(shifted_down(vm, number, 2 * dropped))));
  const Value guess = TRY(shifted_up(vm, top_root, dropped));
  const Value root = TRY(shifted_down(vm, TRY(plus(vm, guess, TRY(divided(vm, number, guess)).quotient)), 1));
  return compare_magnitudes(IntView(TRY(times(vm, root, root))), IntView(number)) > 0 ? minus(vm, root, one) : root;
}

Value falling_product(Vm& vm, Value first, std::uint64_t count) {
  if (count <= 1) return count == 0 ? one : first;
  MUST(poll(vm));
  const Value upper = TRY(falling_product(vm, first, count / 2));
  const Value middle = TRY(minus(vm, first, new_unsigned_int(vm, count / 2)));
  return times(vm, upper, TRY(falling_product(vm, middle, count - count / 2)));
}

Value from_digits(Vm& vm, std::string_view digits, int base) {
  const std::size_t low_count = digits.size() / 2;
  const Value scale = TRY(big_power(vm, IntView(Value::small_int(base)), low_count));
  const Value high = TRY(big_from_digits(vm, digits.substr(0, digits.size() - low_count), base));
  const Value scaled = TRY(times(vm, high, scale));
  return plus(vm, scaled, TRY(big_from_digits(vm, digits.substr(digits.size() - low_count), base)));
}

bool to_digits(Vm& vm, Value number, int base, std::span<char> digits) {
  if (limbs_in(number) <= digit_limbs) {
    const std::string text = TRY(big_to_digits(vm, IntView(number), base));
    std::fill(digits.begin(), std::copy_backward(text.begin(), text.end(), digits.end()), '0');
    return true;
  }
  const std::size_t low_count = digits.size() / 2;
  const Value scale = TRY(big_power(vm, IntView(Value::small_int(base)), low_count));
  const QuotientAndRemainder parts = TRY(divided(vm, number, scale));
  return to_digits(vm, parts.quotient, base, digits.first(digits.size() - low_count)) &&
         to_digits(vm, parts.remainder, base, digits.last(low_count));
}

}  // namespace viper::huge
