// Arithmetic on integers of any size, for the files that implement numbers. Others use int.h and int_math.h.
#pragma once

#include "runtime/objects/int_math.h"

namespace viper {

using Limb = std::uint64_t;
using DoubleLimb = unsigned __int128;

// GMP cannot be interrupted and aborts if it runs out of memory, so no integer may be larger than this.
inline constexpr std::int64_t most_int_bits = std::int64_t{1} << 27;
// Raises unless an integer of that size may be made, with room for GMP's temporaries.
[[nodiscard]] bool check_int_bits(Vm& vm, double bits);

// Any integer as a sign and limbs. The last limb is not zero.
class IntView {
 public:
  explicit IntView(Value integer) {
    if (integer.is_object()) {
      const BigInt* big = integer.as<BigInt>();
      limbs = big->limbs();
      is_negative = big->signed_size < 0;
      size = is_negative ? -big->signed_size : big->signed_size;
      return;
    }
    const std::int64_t number = integer.is_small_int() ? integer.as_small_int() : integer.as_bool();
    is_negative = number < 0;
    only_limb_ = static_cast<Limb>(is_negative ? -number : number);
    limbs = &only_limb_;
    size = number != 0 ? 1 : 0;
  }
  IntView(const IntView&) = delete;
  IntView& operator=(const IntView&) = delete;

  Limb limb(std::int64_t index) const { return index < size ? limbs[index] : 0; }
  DoubleLimb low_pair() const { return DoubleLimb{limb(1)} << 64 | limb(0); }
  std::int64_t bit_length() const { return size == 0 ? 0 : size * 64 - std::countl_zero(limbs[size - 1]); }

  const Limb* limbs;
  std::int64_t size;
  bool is_negative;

 private:
  Limb only_limb_ = 0;
};

// These give exact ints. Zero limbs at the top are fine.
Value int_from_limbs(Vm& vm, const Limb* limbs, std::int64_t size, bool is_negative);
inline Value int_from_pair(Vm& vm, DoubleLimb magnitude, bool is_negative) {
  const auto low = static_cast<Limb>(magnitude);
  const auto high = static_cast<Limb>(magnitude >> 64);
  if (high == 0 && low <= static_cast<Limb>(Value::max_small_int) + (is_negative ? 1 : 0))
    return Value::small_int(static_cast<std::int64_t>(is_negative ? -low : low));
  const std::int64_t size = high != 0 ? 2 : 1;
  const std::size_t size_class =
      high != 0 ? size_class_of(sizeof(BigInt) + 2 * sizeof(Limb)) : size_class_of(sizeof(BigInt) + sizeof(Limb));
  auto* result = static_cast<BigInt*>(
      vm.heap.allocate_cell(size_class, header_word(exact_shape(Layout::integer), Layout::integer)));
  result->signed_size = is_negative ? -size : size;
  result->limbs()[0] = low;
  if (high != 0) result->limbs()[1] = high;
  return result;
}

// Room for a result whose size is known only roughly. A short one is worked out on the stack, as it may turn out to
// need no allocation at all; a long one in place.
class IntBuilder {
 public:
  IntBuilder(Vm& vm, std::int64_t capacity) : vm_(vm), capacity_(capacity) {
    if (capacity > short_capacity) long_ = allocate<BigInt>(vm, static_cast<std::size_t>(capacity) * sizeof(Limb));
  }
  Limb* limbs() { return long_ != nullptr ? long_->limbs() : short_; }
  // Every limb must have been written.
  Value finish(bool is_negative);

 private:
  static constexpr std::int64_t short_capacity = 8;
  Vm& vm_;
  std::int64_t capacity_;
  BigInt* long_ = nullptr;
  Limb short_[short_capacity];
};

int compare_magnitudes(const IntView& left, const IntView& right);
Value big_add(Vm& vm, const IntView& left, const IntView& right, bool subtract);
Value big_multiply(Vm& vm, const IntView& left, const IntView& right);
enum class DivisionPart : std::uint8_t { quotient, remainder, both };
// Rounds down. The part that was not asked for is left empty.
Result<QuotientAndRemainder> big_divide(Vm& vm, const IntView& dividend, const IntView& nonzero_divisor,
                                        DivisionPart wanted);
Value big_shift_left(Vm& vm, const IntView& number, std::int64_t count);
Value big_shift_right(Vm& vm, const IntView& number, std::int64_t count);
Value big_bitwise(Vm& vm, BinaryOperator operation, const IntView& left, const IntView& right);
Value big_power(Vm& vm, const IntView& base, std::uint64_t exponent);

// Unlike `int_from_digits` and `int_to_digits`, these ignore the limit on digits, and the sign.
Value big_from_digits(Vm& vm, std::string_view digits, int base);
Result<std::string> big_to_digits(Vm& vm, const IntView& number, int base);

// 0 to 35, or more for a character that is a digit in no base.
constexpr int digit_value(char character) {
  if (character >= '0' && character <= '9') return character - '0';
  const int lower = character | 0x20;
  return lower >= 'a' && lower <= 'z' ? lower - 'a' + 10 : 99;
}

inline constexpr auto powers_of_ten = [] {
  std::array<std::uint64_t, 20> powers{1};
  for (std::size_t index = 1; index < powers.size(); ++index) powers[index] = powers[index - 1] * 10;
  return powers;
}();

// Numeric hashes are residues modulo this prime, so that equal numbers of any type hash alike.
inline constexpr std::uint64_t hash_modulus = (std::uint64_t{1} << 61) - 1;
inline constexpr std::int64_t infinity_hash = 314159;
constexpr std::int64_t signed_hash(std::uint64_t residue, bool is_negative) {
  const auto hash = static_cast<std::int64_t>(is_negative ? -residue : residue);
  return hash == -1 ? -2 : hash;
}

}  // namespace viper
