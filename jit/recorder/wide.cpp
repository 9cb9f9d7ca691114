#include "jit/recorder/wide.h"

#include "jit/recorder/helpers.h"
#include "jit/trace/execute.h"
#include "runtime/objects/big_int.h"

namespace viper::jit {
namespace {

using enum Opcode;
using Operator = BinaryOperator;

// Together these keep a deferred number so short that working it out cannot fail.
constexpr std::size_t most_deferred_operands = 8;
constexpr std::int64_t most_constant_limbs = 2;

Opcode wrapping(Operator operation) {
  switch (operation) {
    case Operator::add: return int_add;
    case Operator::subtract: return int_subtract;
    case Operator::multiply: return int_multiply;
    case Operator::shift_left: return int_shift_left;
    case Operator::bit_and: return int_and;
    case Operator::bit_or: return int_or;
    case Operator::bit_xor: return int_xor;
    default: return removed;
  }
}

}  // namespace

// A bridge inherits such calls with whatever the optimizer made of their operands, and may not see into those.
bool WideInts::is_deferred(Ref ref) const {
  if (b_.opcode_of(ref) != Opcode::call || b_.trace[ref].word != word_of(&helper::wide_arithmetic)) return false;
  const auto is_operand = [&](Ref part) {
    return b_.is_constant(part) || b_.opcode_of(part) == box_uint || is_int_box(b_.opcode_of(part)) ||
           is_deferred(part);
  };
  const Ref left = b_.trace[ref][1];
  return (operator_of(ref) == Operator::shift_right ? is_deferred(left) : is_operand(left)) &&
         is_operand(b_.trace[ref][2]);
}

BinaryOperator WideInts::operator_of(Ref deferred) const {
  return static_cast<Operator>(b_.number(b_.trace[deferred][0]));
}

std::size_t WideInts::size_of(Ref ref) const {
  return is_deferred(ref) ? size_of(b_.trace[ref][1]) + size_of(b_.trace[ref][2]) : 1;
}

// Half of all 64-bit patterns fit an int64, so a trace that went by that alone would fork at random.
bool WideInts::is_wide(Ref ref, Operator operation) const {
  if (b_.opcode_of(ref) == box_uint || is_deferred(ref)) return true;
  if (!b_.value(ref).is_exact<BigInt>()) return false;
  if (!b_.is_int(ref)) return true;
  // Sums of residues modulo a 61-bit prime are common, and are best left as they are.
  const int suspicious_bits = operation == Operator::add || operation == Operator::subtract ? 62 : 56;
  std::int64_t number = 0;
  int_to_int64(b_.value(ref), number);
  return !b_.is_constant(ref) && !is_int_box(b_.opcode_of(ref)) && (number >> suspicious_bits) > 0;
}

bool WideInts::fits_int64(Ref operand) const {
  return b_.is_constant(operand) ? b_.is_int(operand) : is_int_box(b_.opcode_of(operand));
}

// The same number as a constant, a box or a deferred call.
Ref WideInts::as_operand(Ref ref) {
  const Value value = b_.value(ref);
  if (is_deferred(ref) || b_.opcode_of(ref) == box_uint || is_int_box(b_.opcode_of(ref))) return ref;
  if (b_.is_constant(ref) && is_exact_int(value)) return IntView(value).size <= most_constant_limbs ? ref : Ref::none;
  if (value.is_object() && is_uint(value)) {
    b_.guard(guard_uint, {ref});
    return b_.apply(box_uint, b_.apply(unbox_uint, ref));
  }
  return b_.is_int(ref) ? b_.apply(box_int, b_.as_int(ref)) : Ref::none;
}

Ref WideInts::word_if_natural(Ref operand) {
  if (is_deferred(operand) || !is_uint(b_.value(operand))) return Ref::none;
  const Ref word = low_word(operand);
  if (fits_int64(operand)) b_.observe(b_.apply(int_less_equal, b_.integer(0), word));
  return word;
}

Ref WideInts::natural_word(Ref ref) {
  return is_uint(b_.value(ref)) && !is_deferred(ref) ? word_if_natural(as_operand(ref)) : Ref::none;
}

Ref WideInts::call(const Helper& helper, std::initializer_list<Ref> arguments) {
  return b_.emit({Opcode::call, arguments, word_of(&helper), helper.result});
}

Ref WideInts::defer(Operator operation, Ref left, Ref right) {
  if (size_of(left) + size_of(right) > most_deferred_operands) return Ref::none;
  const Ref result = call(helper::wide_arithmetic, {b_.integer(static_cast<std::int64_t>(operation)), left, right});
  return b_.is_constant(left) && b_.is_constant(right) && IntView(b_.value(result)).size <= most_constant_limbs
             ? b_.reference(b_.value(result))
             : result;
}

// In two's complement.
Ref WideInts::low_word(Ref operand) {
  if (b_.is_constant(operand)) {
    const IntView number(b_.value(operand));
    return b_.constant(Type::integer, number.is_negative ? -number.limb(0) : number.limb(0));
  }
  if (!is_deferred(operand)) return b_.trace[operand][0];
  const Ref left = b_.trace[operand][1];
  const Ref low = low_word(left);
  const Ref right = low_word(b_.trace[operand][2]);
  if (operator_of(operand) != Operator::shift_right) return b_.apply(wrapping(operator_of(operand)), low, right);
  const Ref from_high = b_.apply(int_shift_left, high_word(left), 64 - b_.number(right));
  return b_.apply(int_or, b_.apply(uint_shift_right, low, right), from_high);
}

// Of two factors that are known to be natural words.
Ref WideInts::high_word(Ref product) {
  const Ref left = low_word(b_.trace[product][1]);
  return b_.apply(uint_multiply_high, left, low_word(b_.trace[product][2]));
}

// A natural word that is congruent to the operand. Unless that is a box or a constant, it is below the modulus.
Ref WideInts::residue(Ref operand, Ref modulus) {
  if (!is_deferred(operand)) return word_if_natural(operand);
  const Operator operation = operator_of(operand);
  Ref left = b_.trace[operand][1];
  Ref right = b_.trace[operand][2];
  const auto is_product = [&](Ref ref) { return is_deferred(ref) && operator_of(ref) == Operator::multiply; };
  const auto reduced = [&](Ref factor, Ref multiplier, Ref addend) {
    if (factor == Ref::none || multiplier == Ref::none || addend == Ref::none) return Ref::none;
    return call(helper::multiply_add_modulo, {factor, multiplier, addend, modulus});
  };
  if (operation == Operator::add && is_product(right)) std::swap(left, right);
  if (operation == Operator::add && is_product(left)) {
    const Ref factor = residue(b_.trace[left][1], modulus);
    const Ref multiplier = residue(b_.trace[left][2], modulus);
    return reduced(factor, multiplier, residue(right, modulus));
  }
  const Ref first = residue(left, modulus);
  const Ref second = residue(right, modulus);
  if (second == Ref::none) return second;
  switch (operation) {
    case Operator::add: return reduced(first, b_.integer(1), second);
    case Operator::subtract: return reduced(second, b_.apply(int_subtract, modulus, 1), first);
    case Operator::multiply: return reduced(first, second, b_.integer(0));
    case Operator::shift_left: return reduced(first, b_.apply(int_shift_left, b_.integer(1), second), b_.integer(0));
    default: return Ref::none;
  }
}

Ref WideInts::modulo(Ref left, Ref right) {
  if (b_.is_constant(right)) {
    const IntView divisor(b_.value(right));
    const DoubleLimb mask = divisor.low_pair() - 1;
    if (!divisor.is_negative && (divisor.low_pair() & mask) == 0 && mask <= UINT64_MAX) {
      const Ref low = b_.apply(int_and, low_word(left), b_.constant(Type::integer, static_cast<Word>(mask)));
      return b_.apply(mask <= INT64_MAX ? box_int : box_uint, low);
    }
  }
  const Ref modulus = word_if_natural(right);
  Ref rest = modulus == Ref::none || !b_.observe(modulus) ? Ref::none : residue(left, modulus);
  if (rest == Ref::none) return rest;
  if (!is_deferred(left)) rest = call(helper::multiply_add_modulo, {rest, b_.integer(1), b_.integer(0), modulus});
  if (!fits_int64(right)) return b_.apply(box_uint, rest);
  b_.emit(
      {assume_range, {rest, b_.integer(0), b_.integer(b_.is_constant(modulus) ? b_.number(modulus) - 1 : INT64_MAX)}});
  return b_.apply(box_int, rest);
}

Ref WideInts::shift_right(Ref left, Ref right) {
  if (!fits_int64(right)) return Ref::none;
  const Ref count = low_word(right);
  const auto shifted = [&](Ref word, Ref places) {
    const bool clears_sign = b_.is_constant(places) && b_.number(places) > 0;
    return b_.apply(clears_sign ? box_int : box_uint, b_.apply(uint_shift_right, word, places));
  };
  if (!is_deferred(left)) {
    const Ref word = word_if_natural(left);
    return word != Ref::none && b_.observe(b_.apply(uint_less, count, 64)) ? shifted(word, count) : Ref::none;
  }
  if (!b_.is_constant(count) || b_.number(count) < 1 || b_.number(count) > 127 ||
      operator_of(left) != Operator::multiply || word_if_natural(b_.trace[left][1]) == Ref::none ||
      word_if_natural(b_.trace[left][2]) == Ref::none)
    return Ref::none;
  return b_.number(count) < 64 ? defer(Operator::shift_right, left, right)
                               : shifted(high_word(left), b_.integer(b_.number(count) - 64));
}

Ref WideInts::binary(Operator operation, Ref left, Ref right) {
  left = as_operand(left);
  right = left == Ref::none ? left : as_operand(right);
  if (right == Ref::none) return right;
  const auto on_low_words = [&](Opcode box) {
    const Ref first = low_word(left);
    return b_.apply(box, b_.apply(wrapping(operation), first, low_word(right)));
  };
  const auto are_natural = [&] { return word_if_natural(left) != Ref::none && word_if_natural(right) != Ref::none; };
  switch (operation) {
    case Operator::modulo: return modulo(left, right);
    case Operator::shift_right: return shift_right(left, right);
    case Operator::floor_divide: {
      if (!are_natural() || !b_.observe(low_word(right))) return Ref::none;
      const Ref dividend = low_word(left);
      return b_.apply(box_uint, call(helper::divide_unsigned, {dividend, low_word(right)}));
    }
    case Operator::shift_left:
      if (!fits_int64(right) || !b_.observe(b_.apply(uint_less, low_word(right), 64))) return Ref::none;
      break;
    case Operator::bit_and:
      for (const Ref mask : {right, left})
        if (word_if_natural(mask) != Ref::none) return on_low_words(fits_int64(mask) ? box_int : box_uint);
      break;
    case Operator::bit_or:
    case Operator::bit_xor:
      if (!is_deferred(right) && are_natural()) return on_low_words(box_uint);
      break;
    default: break;
  }
  return wrapping(operation) == removed ? Ref::none : defer(operation, left, right);
}

}  // namespace viper::jit
