// Integers of any size over GMP, which no other file includes.
//
// The everyday operations use the mpn layer on limbs in the collected heap. The rest lend those limbs to the mpz layer
// and copy its result. Sizes are checked beforehand, because GMP aborts when it cannot allocate, and what would
// take it long goes to huge_int.cpp, because it cannot be interrupted.
#include "runtime/objects/big_int.h"

#include <gmp.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "runtime/objects/huge_int.h"
#include "runtime/objects/int.h"

namespace viper {
namespace {

static_assert(std::is_same_v<mp_limb_t, Limb>);

constexpr std::int64_t unchecked_limbs = 512;
constexpr std::int64_t temporaries_factor = 8;
// With an operand this short, GMP takes time in proportion to the other.
constexpr std::int64_t short_limbs = 16;

bool check_limbs(Vm& vm, std::int64_t count) {
  if (count <= unchecked_limbs) return true;
  if (count > most_int_bits / 64) return check_int_bits(vm, static_cast<double>(count) * 64);
  return poll(vm) && check_allocation(vm, static_cast<std::uint64_t>(count), sizeof(Limb));
}

// For a result that takes one pass and no temporaries.
bool check_copy(Vm& vm, std::int64_t limbs) {
  return limbs <= unchecked_limbs ||
         (poll(vm) && check_allocation(vm, static_cast<std::uint64_t>(limbs), sizeof(Limb)));
}

// GMP keeps its smaller temporaries on the stack.
bool check_gmp_stack(Vm& vm, std::int64_t limbs) {
  constexpr std::int64_t harmless_limbs = 32;
  constexpr std::int64_t most_bytes = 160 << 10;
  return limbs <= harmless_limbs ||
         check_stack_for(vm, static_cast<std::size_t>(std::min(8192 + 128 * limbs, most_bytes)));
}

// For operations whose result is no larger than an operand that already exists.
bool check_temporaries(Vm& vm, std::int64_t limbs) {
  return check_gmp_stack(vm, limbs) &&
         (limbs <= unchecked_limbs ||
          check_copy(vm, 2 * limbs + std::min(limbs, huge::product_limbs) * temporaries_factor));
}

Value magnitude_of(Vm& vm, const IntView& number) {
  // A view of more than a limb lies in a BigInt.
  if (number.size > 1 && !number.is_negative) {
    const Value whole = reinterpret_cast<BigInt*>(const_cast<Limb*>(number.limbs)) - 1;
    if (whole.is_exact<BigInt>()) return whole;
  }
  return int_from_limbs(vm, number.limbs, number.size, false);
}

Value with_sign(Vm& vm, Value magnitude, bool is_negative) {
  return is_negative ? big_add(vm, IntView(Value::small_int(0)), IntView(magnitude), true) : magnitude;
}

Result<QuotientAndRemainder> divide_huge(Vm& vm, const IntView& dividend, const IntView& divisor) {
  const Value by = magnitude_of(vm, divisor);
  auto [quotient, remainder] = TRY(huge::divide(vm, magnitude_of(vm, dividend), by));
  const bool signs_differ = dividend.is_negative != divisor.is_negative;
  if (signs_differ && remainder != Value::small_int(0)) {
    quotient = TRY(big_add(vm, IntView(quotient), IntView(Value::small_int(1)), false));
    remainder = TRY(big_add(vm, IntView(by), IntView(remainder), true));
  }
  return QuotientAndRemainder{TRY(with_sign(vm, quotient, signs_differ)),
                              TRY(with_sign(vm, remainder, divisor.is_negative))};
}

class BorrowedMpz {
 public:
  BorrowedMpz(const IntView& view, bool is_negative) {
    mpz_roinit_n(number_, view.limbs, is_negative ? -view.size : view.size);
  }
  explicit BorrowedMpz(const IntView& view) : BorrowedMpz(view, view.is_negative) {}
  mpz_srcptr get() const { return number_; }

 private:
  mpz_t number_;
};

class ScratchMpz {
 public:
  ScratchMpz() { mpz_init(number_); }
  ~ScratchMpz() { mpz_clear(number_); }
  ScratchMpz(const ScratchMpz&) = delete;
  ScratchMpz& operator=(const ScratchMpz&) = delete;

  mpz_ptr get() { return number_; }
  Value to_value(Vm& vm) {
    return int_from_limbs(vm, mpz_limbs_read(number_), static_cast<std::int64_t>(mpz_size(number_)), is_negative());
  }
  bool is_negative() const { return mpz_sgn(number_) < 0; }

 private:
  mpz_t number_;
};

double log2_of(const IntView& nonzero) {
  const Limb next = nonzero.size > 1 ? nonzero.limbs[nonzero.size - 2] : 0;
  const double top = static_cast<double>(nonzero.limbs[nonzero.size - 1]) + static_cast<double>(next) * 0x1p-64;
  return std::log2(top) + static_cast<double>(nonzero.size - 1) * 64;
}

// One instruction, where dividing a DoubleLimb calls a library routine. `high` is less than the divisor.
Limb divide_pair(Limb high, Limb low, Limb divisor, Limb& remainder) {
#if defined(__x86_64__)
  Limb quotient = 0;
  asm("divq %4" : "=a"(quotient), "=d"(remainder) : "0"(low), "1"(high), "r"(divisor) : "cc");
  return quotient;
#else
  const DoubleLimb dividend = DoubleLimb{high} << 64 | low;
  remainder = static_cast<Limb>(dividend % divisor);
  return static_cast<Limb>(dividend / divisor);
#endif
}

QuotientAndRemainder divide_pair_by_limb(Vm& vm, const IntView& dividend, const IntView& divisor, DivisionPart wanted) {
  const Limb by = divisor.limbs[0];
  Limb remainder = dividend.limb(1);
  const Limb high = remainder < by ? 0 : divide_pair(0, remainder, by, remainder);
  DoubleLimb quotient = DoubleLimb{high} << 64 | divide_pair(remainder, dividend.limb(0), by, remainder);
  const bool signs_differ = dividend.is_negative != divisor.is_negative;
  if (signs_differ && remainder != 0) {
    ++quotient;
    remainder = by - remainder;
  }
  return {wanted == DivisionPart::remainder ? Value() : int_from_pair(vm, quotient, signs_differ),
          wanted == DivisionPart::quotient ? Value() : int_from_pair(vm, remainder, divisor.is_negative)};
}

template <class Number>
Number combine_bits(BinaryOperator operation, Number left, Number right) {
  if (operation == BinaryOperator::bit_and) return left & right;
  return operation == BinaryOperator::bit_or ? left | right : left ^ right;
}

Limb power_modulo_limb(Limb base, Limb exponent, Limb modulus) {
  Limb result = 1 % modulus;
  const auto multiply = [modulus](Limb& target, Limb factor) {
    const DoubleLimb product = DoubleLimb{target} * factor;
    divide_pair(static_cast<Limb>(product >> 64), static_cast<Limb>(product), modulus, target);
  };
  for (base %= modulus; exponent != 0; exponent >>= 1) {
    if ((exponent & 1) != 0) multiply(result, base);
    multiply(base, base);
  }
  return result;
}

// None if there is none.
Value inverse_modulo(Vm& vm, Value reduced, Value modulus) {
  if (IntView(modulus).size > huge::gcd_limbs) return huge::inverse_modulo(vm, reduced, modulus);
  ScratchMpz inverse;
  const bool exists =
      mpz_invert(inverse.get(), BorrowedMpz(IntView(reduced)).get(), BorrowedMpz(IntView(modulus)).get()) != 0;
  return exists ? inverse.to_value(vm) : Value::none();
}

Limb gcd_of_limbs(Limb left, Limb right) {
  if (left == 0 || right == 0) return left | right;
  if (left == 1 || right == 1) return 1;
  return mpn_gcd_1(&left, 1, right);
}

}  // namespace

bool check_int_bits(Vm& vm, double bits) {
  if (bits > static_cast<double>(most_int_bits))
    return raise(vm, Error::MemoryError, "integers of more than {} bits are not supported", most_int_bits);
  return check_temporaries(vm, static_cast<std::int64_t>(bits / 64));
}

Value int_from_limbs(Vm& vm, const Limb* limbs, std::int64_t size, bool is_negative) {
  while (size > 0 && limbs[size - 1] == 0) --size;
  if (size == 0) return Value::small_int(0);
  if (size <= 2) return int_from_pair(vm, size == 1 ? limbs[0] : DoubleLimb{limbs[1]} << 64 | limbs[0], is_negative);
  auto* result = allocate<BigInt>(vm, static_cast<std::size_t>(size) * sizeof(Limb));
  result->signed_size = is_negative ? -size : size;
  std::memcpy(result->limbs(), limbs, static_cast<std::size_t>(size) * sizeof(Limb));
  return result;
}

Value IntBuilder::finish(bool is_negative) {
  if (long_ == nullptr) return int_from_limbs(vm_, short_, capacity_, is_negative);
  std::int64_t size = capacity_;
  while (size > 0 && long_->limbs()[size - 1] == 0) --size;
  if (size < capacity_ / 2) return int_from_limbs(vm_, long_->limbs(), size, is_negative);
  long_->signed_size = is_negative ? -size : size;
  return long_;
}

int compare_magnitudes(const IntView& left, const IntView& right) {
  if (left.size != right.size) return left.size < right.size ? -1 : 1;
  return mpn_cmp(left.limbs, right.limbs, left.size);
}

Value big_add(Vm& vm, const IntView& left, const IntView& right, bool subtract) {
  const bool right_is_negative = right.is_negative != subtract;
  const bool adds_magnitudes = left.is_negative == right_is_negative;
  if (left.size <= 2 && right.size <= 2) {
    const DoubleLimb first = left.low_pair();
    const DoubleLimb second = right.low_pair();
    if (!adds_magnitudes)
      return first >= second ? int_from_pair(vm, first - second, left.is_negative)
                             : int_from_pair(vm, second - first, right_is_negative);
    if (first + second >= first) return int_from_pair(vm, first + second, left.is_negative);
  }
  const bool left_is_larger = adds_magnitudes ? left.size >= right.size : compare_magnitudes(left, right) >= 0;
  const IntView& larger = left_is_larger ? left : right;
  const IntView& smaller = left_is_larger ? right : left;
  MUST(check_copy(vm, larger.size));
  IntBuilder result(vm, larger.size + 1);
  Limb* limbs = result.limbs();
  limbs[larger.size] = adds_magnitudes ? mpn_add(limbs, larger.limbs, larger.size, smaller.limbs, smaller.size)
                                       : mpn_sub(limbs, larger.limbs, larger.size, smaller.limbs, smaller.size);
  return result.finish(left_is_larger ? left.is_negative : right_is_negative);
}

Value big_multiply(Vm& vm, const IntView& left, const IntView& right) {
  if (left.size == 0 || right.size == 0) return Value::small_int(0);
  const bool is_negative = left.is_negative != right.is_negative;
  const std::int64_t size = left.size + right.size;
  if (size == 2) return int_from_pair(vm, DoubleLimb{left.limbs[0]} * right.limbs[0], is_negative);
  MUST(check_limbs(vm, size));
  const IntView& larger = left.size >= right.size ? left : right;
  const IntView& smaller = left.size >= right.size ? right : left;
  if (smaller.size > short_limbs) {
    MUST(check_temporaries(vm, size));
    if (size > huge::product_limbs) {
      const Value first = magnitude_of(vm, left);
      const Value second = left.limbs == right.limbs ? first : magnitude_of(vm, right);
      return with_sign(vm, TRY(huge::multiply(vm, first, second)), is_negative);
    }
  }
  IntBuilder result(vm, size);
  if (smaller.size == 1) {
    result.limbs()[larger.size] = mpn_mul_1(result.limbs(), larger.limbs, larger.size, smaller.limbs[0]);
  } else if (left.limbs == right.limbs) {
    mpn_sqr(result.limbs(), left.limbs, left.size);
  } else {
    mpn_mul(result.limbs(), larger.limbs, larger.size, smaller.limbs, smaller.size);
  }
  return result.finish(is_negative);
}

Result<QuotientAndRemainder> big_divide(Vm& vm, const IntView& dividend, const IntView& divisor, DivisionPart wanted) {
  if (divisor.size == 1 && dividend.size <= 2) return divide_pair_by_limb(vm, dividend, divisor, wanted);
  const bool signs_differ = dividend.is_negative != divisor.is_negative;
  if (divisor.size == 2 && dividend.size <= 2 && !signs_differ) {
    const DoubleLimb quotient = dividend.low_pair() / divisor.low_pair();
    const DoubleLimb rest = dividend.low_pair() - quotient * divisor.low_pair();
    return QuotientAndRemainder{
        wanted == DivisionPart::remainder ? Value() : int_from_pair(vm, quotient, false),
        wanted == DivisionPart::quotient ? Value() : int_from_pair(vm, rest, divisor.is_negative)};
  }
  if (divisor.size == 1 && wanted == DivisionPart::remainder) {
    const Limb rest = mpn_mod_1(dividend.limbs, dividend.size, divisor.limbs[0]);
    return QuotientAndRemainder{
        {}, int_from_pair(vm, signs_differ && rest != 0 ? divisor.limbs[0] - rest : rest, divisor.is_negative)};
  }
  MUST(divisor.size == 1 ? check_copy(vm, dividend.size) : check_temporaries(vm, dividend.size));
  const std::int64_t quotient_size = dividend.size >= divisor.size ? dividend.size - divisor.size + 1 : 0;
  if (dividend.size > huge::dividend_limbs && std::min(quotient_size, divisor.size) > short_limbs)
    return divide_huge(vm, dividend, divisor);
  IntBuilder quotient(vm, quotient_size + 1);  // Rounding down may carry into one more limb.
  IntBuilder remainder(vm, divisor.size);
  Limb* rest = remainder.limbs();
  quotient.limbs()[quotient_size] = 0;
  if (quotient_size > 0) {
    mpn_tdiv_qr(quotient.limbs(), rest, 0, dividend.limbs, dividend.size, divisor.limbs, divisor.size);
  } else {
    for (std::int64_t index = 0; index < divisor.size; ++index) rest[index] = dividend.limb(index);
  }
  if (signs_differ && mpn_zero_p(rest, divisor.size) == 0) {
    mpn_add_1(quotient.limbs(), quotient.limbs(), quotient_size + 1, 1);
    mpn_sub_n(rest, divisor.limbs, rest, divisor.size);
  }
  return QuotientAndRemainder{wanted == DivisionPart::remainder ? Value() : quotient.finish(signs_differ),
                              wanted == DivisionPart::quotient ? Value() : remainder.finish(divisor.is_negative)};
}

Value big_shift_left(Vm& vm, const IntView& number, std::int64_t count) {
  if (number.size == 0) return Value::small_int(0);
  if (count <= 128 - number.bit_length()) return int_from_pair(vm, number.low_pair() << count, number.is_negative);
  const std::int64_t whole = count / 64;
  const auto bits = static_cast<unsigned>(count % 64);
  MUST(check_limbs(vm, whole + number.size));
  IntBuilder result(vm, whole + number.size + 1);
  std::memset(result.limbs(), 0, static_cast<std::size_t>(whole) * sizeof(Limb));
  Limb* shifted = result.limbs() + whole;
  if (bits == 0) mpn_copyi(shifted, number.limbs, number.size);
  shifted[number.size] = bits == 0 ? 0 : mpn_lshift(shifted, number.limbs, number.size, bits);
  return result.finish(number.is_negative);
}

Value big_shift_right(Vm& vm, const IntView& number, std::int64_t count) {
  const std::int64_t whole = count / 64;
  if (whole >= number.size) return Value::small_int(number.is_negative ? -1 : 0);
  if (number.size <= 2 && !number.is_negative) return int_from_pair(vm, number.low_pair() >> count, false);
  const auto bits = static_cast<unsigned>(count % 64);
  const std::int64_t size = number.size - whole;
  MUST(check_copy(vm, size));
  IntBuilder result(vm, size + 1);
  Limb* limbs = result.limbs();
  if (bits == 0) mpn_copyi(limbs, number.limbs + whole, size);
  const Limb lost = bits == 0 ? 0 : mpn_rshift(limbs, number.limbs + whole, size, bits);
  const bool rounds_away = number.is_negative && (lost != 0 || (whole > 0 && mpn_zero_p(number.limbs, whole) == 0));
  limbs[size] = rounds_away ? mpn_add_1(limbs, limbs, size, 1) : 0;
  return result.finish(number.is_negative);
}

Value big_bitwise(Vm& vm, BinaryOperator operation, const IntView& left, const IntView& right) {
  const auto twos_complement = [](const IntView& view) {
    return view.is_negative ? -view.low_pair() : view.low_pair();
  };
  const auto is_short_mask = [](const IntView& view) { return view.size <= 2 && !view.is_negative; };
  const bool is_and = operation == BinaryOperator::bit_and;
  if (is_and ? is_short_mask(left) || is_short_mask(right) : is_short_mask(left) && is_short_mask(right))
    return int_from_pair(vm, combine_bits(operation, twos_complement(left), twos_complement(right)), false);
  if (left.size <= 1 && right.size <= 1) {
    const DoubleLimb bits = combine_bits(operation, twos_complement(left), twos_complement(right));
    const bool is_negative = (bits >> 127) != 0;
    return int_from_pair(vm, is_negative ? -bits : bits, is_negative);
  }
  MUST(check_copy(vm, std::max(left.size, right.size) * (left.is_negative || right.is_negative ? 4 : 1)));
  if (left.is_negative || right.is_negative) {
    ScratchMpz result;
    const auto combine = is_and ? mpz_and : operation == BinaryOperator::bit_or ? mpz_ior : mpz_xor;
    combine(result.get(), BorrowedMpz(left).get(), BorrowedMpz(right).get());
    return result.to_value(vm);
  }
  const IntView& larger = left.size >= right.size ? left : right;
  const IntView& smaller = left.size >= right.size ? right : left;
  IntBuilder result(vm, is_and ? smaller.size : larger.size);
  Limb* limbs = result.limbs();
  const auto combine = is_and ? mpn_and_n : operation == BinaryOperator::bit_or ? mpn_ior_n : mpn_xor_n;
  if (smaller.size > 0) combine(limbs, larger.limbs, smaller.limbs, smaller.size);
  if (!is_and && larger.size > smaller.size)
    mpn_copyi(limbs + smaller.size, larger.limbs + smaller.size, larger.size - smaller.size);
  return result.finish(false);
}

Value big_power(Vm& vm, const IntView& base, std::uint64_t exponent) {
  if (exponent == 2) return big_multiply(vm, base, base);
  if (base.size == 1 && exponent <= 128 && static_cast<std::int64_t>(exponent) * base.bit_length() <= 128) {
    DoubleLimb product = 1;
    for (std::uint64_t done = 0; done < exponent; ++done) product *= base.limbs[0];
    return int_from_pair(vm, product, base.is_negative && exponent % 2 == 1);
  }
  const double bits = base.size != 0 ? log2_of(base) * static_cast<double>(exponent) : 0;
  MUST(check_int_bits(vm, bits));
  if (bits > 64 * huge::product_limbs)
    return with_sign(vm, TRY(huge::power(vm, magnitude_of(vm, base), exponent)), base.is_negative && exponent % 2 == 1);
  ScratchMpz result;
  mpz_pow_ui(result.get(), BorrowedMpz(base).get(), exponent);
  return result.to_value(vm);
}

Value int_power_modulo(Vm& vm, Value base, Value exponent, Value modulus) {
  const IntView base_view(base);
  const IntView exponent_view(exponent);
  const IntView modulus_view(modulus);
  if (modulus_view.size == 0) return raise(vm, Error::ValueError, "pow() 3rd argument cannot be 0");
  if (modulus_view.size == 1 && modulus_view.limbs[0] == 1) return Value::small_int(0);
  const auto is_one_limb = [](const IntView& view) { return view.size <= 1 && !view.is_negative; };
  if (is_one_limb(base_view) && is_one_limb(modulus_view) && is_one_limb(exponent_view) && exponent_view.limb(0) < 256)
    return new_unsigned_int(vm, power_modulo_limb(base_view.limb(0), exponent_view.limb(0), modulus_view.limbs[0]));

  // Its table of powers is on the stack.
  MUST(check_temporaries(vm, modulus_view.size * std::min<std::int64_t>(4 + exponent_view.size, 64)));
  const Value by = magnitude_of(vm, modulus_view);
  const IntView by_view(by);
  Value reduced = base;
  if (base_view.is_negative || compare_magnitudes(base_view, by_view) >= 0)
    reduced = TRY(big_divide(vm, base_view, by_view, DivisionPart::remainder)).remainder;
  if (exponent_view.is_negative) reduced = TRY(inverse_modulo(vm, reduced, by));
  if (reduced.is_none()) return raise(vm, Error::ValueError, "base is not invertible for the given modulus");

  constexpr std::int64_t most_work_at_once = 1 << 19;
  Value result;
  if (by_view.size <= unchecked_limbs && exponent_view.size * (by_view.size * by_view.size + 8) <= most_work_at_once) {
    ScratchMpz power;
    mpz_powm(power.get(), BorrowedMpz(IntView(reduced)).get(), BorrowedMpz(exponent_view, false).get(),
             BorrowedMpz(by_view).get());
    result = power.to_value(vm);
  } else {
    result = TRY(huge::power_modulo(vm, reduced, exponent_view, by));
  }
  return modulus_view.is_negative && result != Value::small_int(0) ? big_add(vm, IntView(result), by_view, true)
                                                                   : result;
}

Value int_gcd(Vm& vm, Value left, Value right) {
  const IntView first(left);
  const IntView second(right);
  if (first.size <= 1 && second.size <= 1) return new_unsigned_int(vm, gcd_of_limbs(first.limb(0), second.limb(0)));
  if (second.size == 1) return new_unsigned_int(vm, mpn_gcd_1(first.limbs, first.size, second.limbs[0]));
  if (first.size == 1) return new_unsigned_int(vm, mpn_gcd_1(second.limbs, second.size, first.limbs[0]));
  MUST(check_temporaries(vm, first.size + second.size));
  if (std::max(first.size, second.size) > huge::gcd_limbs) {
    const Value magnitude = magnitude_of(vm, first);
    return huge::gcd(vm, magnitude, magnitude_of(vm, second));
  }
  ScratchMpz result;
  mpz_gcd(result.get(), BorrowedMpz(first).get(), BorrowedMpz(second).get());
  return result.to_value(vm);
}

Value int_square_root(Vm& vm, Value not_negative) {
  // A double holds a small int with bits to spare, so its root never rounds up to the next whole number.
  if (not_negative.is_small_int())
    return Value::small_int(static_cast<std::int64_t>(std::sqrt(static_cast<double>(not_negative.as_small_int()))));
  const IntView number(not_negative);
  if (number.size == 0) return Value::small_int(0);
  MUST(check_temporaries(vm, number.size));
  if (number.size > huge::dividend_limbs) return huge::square_root(vm, not_negative);
  IntBuilder root(vm, (number.size + 1) / 2);
  mpn_sqrtrem(root.limbs(), nullptr, number.limbs, number.size);
  return root.finish(false);
}

Value int_factorial(Vm& vm, std::uint64_t number) {
  if (number <= 20) {
    std::uint64_t product = 1;
    for (; number > 1; --number) product *= number;
    return new_unsigned_int(vm, product);
  }
  const double bits = static_cast<double>(number) * std::log2(static_cast<double>(number));
  MUST(check_int_bits(vm, bits));
  if (bits > 64 * huge::dividend_limbs) return huge::falling_product(vm, new_unsigned_int(vm, number), number);
  ScratchMpz result;
  mpz_fac_ui(result.get(), number);
  return result.to_value(vm);
}

Value int_binomial(Vm& vm, Value not_negative, std::uint64_t chosen) {
  const IntView total(not_negative);
  if (chosen == 0 || total.size == 0) return Value::small_int(chosen == 0 ? 1 : 0);
  if (total.size == 1 && total.limbs[0] <= 62) {  // Then no product on the way overflows.
    Limb ways = 1;
    for (Limb taken = 0; taken < chosen && ways != 0; ++taken) ways = ways * (total.limbs[0] - taken) / (taken + 1);
    return new_unsigned_int(vm, ways);
  }
  // No more than (e * total / chosen) ** chosen.
  const auto count = static_cast<double>(chosen);
  MUST(check_int_bits(vm, count * (log2_of(total) - std::log2(count) + 1.5)));
  if (count * log2_of(total) > 64 * huge::digit_limbs) {
    const Value product = TRY(huge::falling_product(vm, not_negative, chosen));
    return TRY(big_divide(vm, IntView(product), IntView(TRY(int_factorial(vm, chosen))), DivisionPart::quotient))
        .quotient;
  }
  ScratchMpz result;
  if (total.size == 1) {
    mpz_bin_uiui(result.get(), total.limbs[0], chosen);
  } else {
    mpz_bin_ui(result.get(), BorrowedMpz(total).get(), chosen);
  }
  return result.to_value(vm);
}

Value big_from_digits(Vm& vm, std::string_view digits, int base) {
  while (!digits.empty() && digits.front() == '0') digits.remove_prefix(1);
  if (digits.empty()) return Value::small_int(0);
  const double bits = static_cast<double>(digits.size()) * std::log2(base);
  MUST(check_int_bits(vm, bits));
  if (bits > 64 * huge::digit_limbs && !std::has_single_bit(static_cast<unsigned>(base)))
    return huge::from_digits(vm, digits, base);
  MUST(check_allocation(vm, digits.size(), 1));
  std::basic_string<unsigned char> values(digits.size(), 0);
  for (std::size_t index = 0; index < digits.size(); ++index)
    values[index] = static_cast<unsigned char>(digit_value(digits[index]));
  const auto capacity = static_cast<std::int64_t>(bits / 64) + 3;
  IntBuilder result(vm, capacity);
  for (auto size = mpn_set_str(result.limbs(), values.data(), values.size(), base); size < capacity; ++size)
    result.limbs()[size] = 0;
  return result.finish(false);
}

Result<std::string> big_to_digits(Vm& vm, const IntView& number, int base) {
  if (number.size == 0) return std::string("0");
  if (constexpr std::size_t low_digits = 19;
      base == 10 && number.size <= 2 && number.limb(1) < powers_of_ten[low_digits]) {
    Limb low = 0;
    const Limb high = divide_pair(number.limb(1), number.limbs[0], powers_of_ten[low_digits], low);
    char buffer[40];
    if (high == 0) return std::string(buffer, std::to_chars(buffer, std::end(buffer), low).ptr);
    char* end = std::to_chars(buffer, std::end(buffer), high).ptr + low_digits;
    for (char* digit = end; digit != end - low_digits; low /= 10) *--digit = static_cast<char>('0' + low % 10);
    return std::string(buffer, end);
  }
  MUST(check_temporaries(vm, number.size));
  const std::size_t most_digits = mpn_sizeinbase(number.limbs, number.size, base);
  if (number.size > unchecked_limbs) MUST(check_allocation(vm, most_digits, 2));
  std::string digits(most_digits + 2, '\0');
  if (number.size > huge::digit_limbs && !std::has_single_bit(static_cast<unsigned>(base))) {
    MUST(huge::to_digits(vm, magnitude_of(vm, number), base, digits));
    digits.erase(0, digits.find_first_not_of('0'));
    return digits;
  }
  mpz_get_str(digits.data(), base, BorrowedMpz(number, false).get());
  digits.resize(std::strlen(digits.c_str()));
  return digits;
}

}  // namespace viper
