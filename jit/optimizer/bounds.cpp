// Tracks each integer's range and its bits that are known to be zero. With them it drops overflow checks, decides
// comparisons, and turns division by a constant into multiplication.
#include <algorithm>
#include <bit>

#include "jit/optimizer/segment.h"

namespace viper::jit {
namespace {

using enum Opcode;
using Wide = __int128;

struct WideRange {
  Wide least;
  Wide most;

  bool fits() const { return least >= INT64_MIN && most <= INT64_MAX; }
  Range clamped() const {
    const auto clamp = [](Wide number) {
      return static_cast<std::int64_t>(std::clamp<Wide>(number, INT64_MIN, INT64_MAX));
    };
    return {clamp(least), clamp(most)};
  }
};

WideRange product(Range left, Wide least, Wide most) {
  const auto [low, high] = std::minmax({left.least * least, left.least * most, left.most * least, left.most * most});
  return {low, high};
}

// All ones, up to the highest bit in which a number of the range differs from its sign.
std::int64_t mask_of(Range range) {
  const auto magnitude = static_cast<Word>(std::max(range.most, ~range.least));
  return static_cast<std::int64_t>((Word{1} << std::bit_width(magnitude)) - 1);
}

// The result as if integers had no limit.
WideRange exact_range(Opcode opcode, Range left, Range right) {
  const bool is_natural = left.least >= 0 && right.least >= 0;
  const std::int64_t mask = mask_of(left) | mask_of(right);
  const Range count{std::clamp<std::int64_t>(right.least, 0, 63), std::clamp<std::int64_t>(right.most, 0, 63)};
  switch (opcode) {
    case int_add:
    case int_add_checked: return {Wide{left.least} + right.least, Wide{left.most} + right.most};
    case int_subtract:
    case int_subtract_checked: return {Wide{left.least} - right.most, Wide{left.most} - right.least};
    case int_multiply:
    case int_multiply_checked: return product(left, right.least, right.most);
    case int_shift_left: return product(left, Wide{1} << count.least, Wide{1} << count.most);
    case uint_shift_right:
      if (left.least >= 0) return {0, left.most >> count.least};
      return count.least > 0 ? WideRange{0, UINT64_MAX >> count.least} : WideRange{INT64_MIN, INT64_MAX};
    case int_shift_right:
      return {std::min(left.least >> count.least, left.least >> count.most),
              std::max(left.most >> count.least, left.most >> count.most)};
    case int_floor_divide: {
      const std::int64_t divisor = std::max<std::int64_t>(right.least, 1);
      return {left.least >= 0 ? 0 : Wide{left.least / divisor} - (divisor > 1 ? 1 : 0),
              std::max<std::int64_t>(left.most / divisor, 0)};
    }
    case int_modulo: return {0, std::max<std::int64_t>(right.most, 1) - 1};
    case int_and:
      if (left.least < 0 && right.least < 0) return {~mask, mask};
      return {0, std::min(left.least < 0 ? INT64_MAX : left.most, right.least < 0 ? INT64_MAX : right.most)};
    case int_or:
    case int_xor: return {is_natural ? 0 : ~mask, mask};
    default: return {INT64_MIN, INT64_MAX};
  }
}

class BoundsPass final : public Pass {
 public:
  using Pass::Pass;

  Ref visit(ResOperation& operation) override {
    if (operation.is_guard()) return visit_guard(operation);
    if (operation.opcode == assume_range)
      narrow(operation[0], {segment.number_of(operation[1]), segment.number_of(operation[2])});
    if (operation.opcode == box_uint && range_of(operation[0]).least >= 0) operation.opcode = box_int;
    if (operation.opcode == box_int && Range::small().contains(range_of(operation[0])))
      operation.opcode = box_small_int;
    if (operation.type != Type::integer) return pass_on(operation);
    if (operation.opcode >= int_add && operation.opcode <= int_shift_right) return visit_arithmetic(operation);
    if (is_comparison(operation.opcode)) return visit_comparison(operation);
    const Range range = range_by_origin(operation);
    return narrow(pass_on(operation), range);
  }

 private:
  Range range_of(Ref ref) { return segment.facts(ref).range; }
  Word zero_bits_of(Ref ref) {
    const Range range = range_of(ref);
    return segment.facts(ref).zero_bits | (range.least >= 0 ? ~static_cast<Word>(mask_of(range)) : 0);
  }

  Ref narrow(Ref ref, Range range) {
    Range& known = segment.facts(ref).range;
    const Range both{std::max(known.least, range.least), std::min(known.most, range.most)};
    if (both.least <= both.most) known = both;  // Otherwise this is never reached, and anything will do.
    return ref;
  }

  Range range_by_origin(const ResOperation& operation) {
    if (operation.opcode == unbox_int) return Range::small();
    if (operation.opcode == unbox_bool) return {0, 1};
    if (operation.opcode == int_select) {
      const Range first = range_of(operation[1]);
      const Range second = range_of(operation[2]);
      return {std::min(first.least, second.least), std::max(first.most, second.most)};
    }
    if (operation.effect() != Effect::reads) return {};
    const auto place = operation.descriptor<Place>();
    if (place.is_length != 0) return {0, Place::longest};
    return place.size == 8 ? Range{} : Range{0, (std::int64_t{1} << (8 * place.size)) - 1};
  }

  Ref visit_arithmetic(ResOperation& operation) {
    const Ref left = operation[0];
    const Ref right = operation[1];
    const Opcode opcode = operation.opcode;
    const WideRange exact = exact_range(opcode, range_of(left), range_of(right));
    if (is_checked(opcode) && exact.fits()) return segment.emit({unchecked(opcode), {left, right}});
    const Range range = exact.fits() || is_checked(opcode) ? exact.clamped() : Range{};
    if (exact.fits() && range.least == range.most) return segment.integer(range.least);

    Word zero_bits = 0;
    if (opcode == int_and) zero_bits = zero_bits_of(left) | zero_bits_of(right);
    if (opcode == int_or || opcode == int_xor) zero_bits = zero_bits_of(left) & zero_bits_of(right);
    if (zero_bits == ~Word{0}) return segment.integer(0);
    if (segment.is_constant(right)) {
      const std::int64_t number = segment.number_of(right);
      if (opcode == int_and && (zero_bits_of(left) | static_cast<Word>(number)) == ~Word{0}) return left;
      if (opcode == int_shift_left) zero_bits = ~(~zero_bits_of(left) << (number & 63));
      if (opcode == int_floor_divide && number > 1) return narrow(quotient(left, number), range);
      if (opcode == int_modulo && number > 1) return narrow(remainder(left, number), range);
    }
    const Ref result = narrow(pass_on(operation), range);
    segment.facts(result).zero_bits |= zero_bits;
    return result;
  }

  Ref binary(Opcode opcode, Ref left, std::int64_t right) {
    return segment.emit({opcode, {left, segment.integer(right)}});
  }

  // For a dividend below 2^bits and a divisor of at most 2^width, floor(2^(bits + width) / divisor) + 1 is close
  // enough to the reciprocal. A negative dividend is complemented first, since ~(~n // d) == n // d.
  Ref quotient(Ref dividend, std::int64_t divisor) {
    const Range range = range_of(dividend);
    const Ref sign = binary(int_shift_right, dividend, 63);
    const Ref natural = range.least >= 0 ? dividend : segment.emit({int_xor, {dividend, sign}});
    const int width = std::bit_width(static_cast<Word>(divisor - 1));
    const int bits = mask_of(range) <= INT32_MAX && width < 32 ? 31 : 63;
    const auto reciprocal =
        static_cast<std::int64_t>((static_cast<unsigned __int128>(1) << (bits + width)) / divisor + 1);
    const Ref result = bits == 31 ? binary(int_shift_right, binary(int_multiply, natural, reciprocal), bits + width)
                                  : binary(int_shift_right, binary(uint_multiply_high, natural, reciprocal), width - 1);
    return range.least >= 0 ? result : segment.emit({int_xor, {result, sign}});
  }

  Ref remainder(Ref dividend, std::int64_t divisor) {
    if (Range{0, divisor - 1}.contains(range_of(dividend))) return dividend;
    return segment.emit(
        {int_subtract, {dividend, binary(int_multiply, binary(int_floor_divide, dividend, divisor), divisor)}});
  }

  Ref visit_comparison(ResOperation& operation) {
    if (operation.opcode < same) {
      const Range left = range_of(operation[0]);
      const Range right = range_of(operation[1]);
      if (operation.opcode == uint_less && left.least >= 0 && right.least >= 0) operation.opcode = int_less;
      const bool is_apart = left.most < right.least || right.most < left.least;
      const Opcode opcode = operation.opcode;
      if ((opcode == int_less && left.most < right.least) || (opcode == int_less_equal && left.most <= right.least) ||
          (opcode == int_not_equal && is_apart))
        return segment.integer(1);
      if ((opcode == int_less && left.least >= right.most) || (opcode == int_less_equal && left.least > right.most) ||
          (opcode == int_equal && is_apart))
        return segment.integer(0);
    }
    return narrow(pass_on(operation), {0, 1});
  }

  // In a loop that is being peeled, what varies must teach nothing about what may not. An operation on that would be
  // hoisted above the guard that made it safe.
  void narrow_against(Ref ref, Ref other, WideRange range) {
    if (!segment.is_loop_body || segment.facts(ref).varies || segment.is_constant(other)) narrow(ref, range.clamped());
  }

  void learn_order(Ref low, Ref high, int gap) {
    narrow_against(low, high, {INT64_MIN, Wide{range_of(high).most} - gap});
    narrow_against(high, low, {Wide{range_of(low).least} + gap, INT64_MAX});
  }

  void learn_not(Ref ref, std::int64_t number) {
    const Range range = range_of(ref);
    if (range.least == number && number != INT64_MAX) narrow(ref, {number + 1, INT64_MAX});
    if (range.most == number && number != INT64_MIN) narrow(ref, {INT64_MIN, number - 1});
  }

  void learn_from(Ref condition, bool truth) {
    const Opcode opcode = segment[condition].opcode;
    if (truth && !is_comparison(opcode)) learn_not(condition, 0);
    if (!is_comparison(opcode) || opcode >= same) return;
    const Ref left = segment.resolve(segment[condition][0]);
    const Ref right = segment.resolve(segment[condition][1]);
    if (opcode == int_less) return truth ? learn_order(left, right, 1) : learn_order(right, left, 0);
    if (opcode == int_less_equal) return truth ? learn_order(left, right, 0) : learn_order(right, left, 1);
    if (opcode == uint_less) {
      if (truth && range_of(right).least >= 0) narrow_against(left, right, {0, Wide{range_of(right).most} - 1});
    } else if (truth != (opcode == int_equal) && segment.is_constant(right)) {
      learn_not(left, segment.number_of(right));
    }
  }

  Ref visit_guard(ResOperation& guard) {
    const Opcode opcode = guard.opcode;
    if (opcode != guard_small && opcode != guard_true && opcode != guard_false) return pass_on(guard);
    const Ref tested = guard[0];
    if (opcode == guard_small ? Range::small().contains(range_of(tested))
                              : opcode == guard_true && !range_of(tested).contains(0))
      return Ref::none;
    if (opcode == guard_false && !range_of(tested).contains(0)) return segment.leave_at(guard);
    pass_on(guard);  // First, so that the guard's own exit does not rely on what it proves.
    if (opcode == guard_small) narrow(tested, Range::small());
    if (opcode != guard_small) learn_from(tested, opcode == guard_true);
    return Ref::none;
  }
};

}  // namespace

std::unique_ptr<Pass> make_bounds_pass(Segment& segment) { return std::make_unique<BoundsPass>(segment); }

}  // namespace viper::jit
