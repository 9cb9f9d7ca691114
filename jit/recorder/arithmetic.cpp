// Records operators, comparisons and truth tests.
#include <algorithm>
#include <cmath>

#include "jit/recorder/recorder.h"
#include "jit/recorder/wide.h"
#include "jit/trace/execute.h"
#include "runtime/objects/int.h"
#include "runtime/objects/set.h"
#include "runtime/protocols/attempt.h"
#include "runtime/protocols/operators.h"

namespace viper::jit {
namespace {

using enum Opcode;

bool is_number_box(Opcode opcode) { return is_int_box(opcode) || opcode == box_uint || opcode == box_float; }

bool outgrows_int64(BinaryOperator operation, Value left, Value right) {
  std::int64_t first = 0;
  std::int64_t second = 0;
  if (!is_exact_int(left) || !is_exact_int(right) || !int_to_int64(left, first) || !int_to_int64(right, second))
    return false;
  switch (operation) {
    case BinaryOperator::add: return overflows(int_add_checked, first, second);
    case BinaryOperator::subtract: return overflows(int_subtract_checked, first, second);
    case BinaryOperator::multiply: return overflows(int_multiply_checked, first, second);
    case BinaryOperator::shift_left:
      return second >= 63 || overflows(int_multiply_checked, first, Word{1} << (second & 63));
    default: return false;
  }
}

// Whether `is` may find the value identical to one with another word.
bool compares_by_value(Value value) { return value.is_float() || value.is_exact<BigInt>(); }

}  // namespace

// Guards that the value is a number or string with which no built-in operation can run script code.
bool Recorder::guard_plain(Ref ref) {
  const Value concrete = value(ref);
  if (concrete.is_object() && !concrete.is_exact<Str>() && !concrete.is_exact<BigInt>()) return false;
  guard_shape(ref);
  return true;
}

// Ref::none if it overflows.
Ref Recorder::checked(Opcode opcode, Ref left, Ref right) {
  const bool overflowed = overflows(opcode, word(left), word(right));
  if (is_constant(left) && is_constant(right))
    return overflowed ? Ref::none : constant(Type::integer, compute(opcode, std::array{word(left), word(right)}, 0));
  const std::int32_t exit = retry_exit();
  const Ref outcome = apply(opcode, left, right);
  guard_through(exit, overflowed ? guard_overflow : guard_no_overflow, {outcome});
  return overflowed ? Ref::none : outcome;
}

// Takes and gives unboxed ints.
Ref Recorder::int_arithmetic(BinaryOperator operation, Ref left, Ref right) {
  switch (operation) {
    case BinaryOperator::add: return checked(int_add_checked, left, right);
    case BinaryOperator::subtract: return checked(int_subtract_checked, left, right);
    case BinaryOperator::multiply: return checked(int_multiply_checked, left, right);
    case BinaryOperator::floor_divide:
    case BinaryOperator::modulo:
      if (!observe(apply(int_less, integer(0), right))) return Ref::none;
      return apply(operation == BinaryOperator::modulo ? int_modulo : int_floor_divide, left, right);
    case BinaryOperator::bit_and: return apply(int_and, left, right);
    case BinaryOperator::bit_or: return apply(int_or, left, right);
    case BinaryOperator::bit_xor: return apply(int_xor, left, right);
    case BinaryOperator::shift_right:
      return observe(apply(uint_less, right, 64)) ? apply(int_shift_right, left, right) : Ref::none;
    case BinaryOperator::shift_left:
      return observe(apply(uint_less, right, 63))
                 ? checked(int_multiply_checked, left, apply(int_shift_left, integer(1), right))
                 : Ref::none;
    case BinaryOperator::power: {
      if (!is_constant(right) || number(right) < 1 || number(right) > 4) return Ref::none;
      Ref product = left;
      for (std::int64_t factors = 1; factors < number(right) && product != Ref::none; ++factors)
        product = checked(int_multiply_checked, product, left);
      return product;
    }
    default: return Ref::none;
  }
}

Ref Recorder::float_arithmetic(BinaryOperator operation, Ref left, Ref right) {
  if (operation == BinaryOperator::add) return apply(float_add, left, right);
  if (operation == BinaryOperator::subtract) return apply(float_subtract, left, right);
  if (operation == BinaryOperator::multiply) return apply(float_multiply, left, right);
  if (operation == BinaryOperator::power) {
    // Errors and complex results all show as a result that is not finite.
    const Ref power = call(helper::float_power, {left, right});
    return observe(apply(float_less, apply(float_absolute, power), floating(INFINITY))) ? power : Ref::none;
  }
  if (operation > BinaryOperator::modulo || observe(apply(float_equal, right, floating(0)))) return Ref::none;
  if (operation == BinaryOperator::divide) return apply(float_divide, left, right);
  if (operation == BinaryOperator::floor_divide) return call(helper::float_floor_divide, {left, right});
  if (is_constant(right) && real(right) == 1) return apply(float_subtract, left, apply(float_floor, left));
  return call(helper::float_modulo, {left, right});
}

void Recorder::record_binary(BinaryOperator operation, bool in_place, Ref left, Ref right) {
  const Ref operator_number = integer(static_cast<std::int64_t>(operation));
  const auto generic = [&](const Helper& helper) { complete_call(helper, {operator_number, left, right, integer(0)}); };
  const Helper& leaf = in_place ? helper::leaf_in_place : helper::leaf_binary;
  if (is_generic()) return generic(in_place ? helper::in_place : helper::binary);

  if (WideInts wide(*this); wide.is_wide(left, operation) || wide.is_wide(right, operation) ||
                            outgrows_int64(operation, value(left), value(right))) {
    if (const Ref outcome = wide.binary(operation, left, right); outcome != Ref::none) return complete(outcome);
  }
  if (is_int(left) && is_int(right)) {
    const Ref first = as_int(left);
    const Ref second = as_int(right);
    if (operation == BinaryOperator::divide) {
      // The quotient is correctly rounded only if both convert exactly.
      if (!Value::fits_small_int(number(first)) || !Value::fits_small_int(number(second)) || !observe(second))
        return generic(leaf);
      guard(guard_small, {first});
      guard(guard_small, {second});
      return complete(apply(box_float, apply(float_divide, apply(int_to_float, first), apply(int_to_float, second))));
    }
    const Ref outcome = int_arithmetic(operation, first, second);
    const bool stays_bool = value(left).is_bool() && value(right).is_bool() && operation >= BinaryOperator::bit_and &&
                            operation <= BinaryOperator::bit_xor;
    return outcome == Ref::none ? generic(leaf) : complete(apply(stays_bool ? box_bool : box_int, outcome));
  }
  if (is_number(left) && is_number(right)) {
    const Ref first = as_number(left);
    const Ref outcome = float_arithmetic(operation, first, as_number(right));
    return outcome == Ref::none ? generic(leaf) : complete(apply(box_float, outcome));
  }
  if (const Ref outcome = complex_arithmetic(operation, left, right); outcome != Ref::none) return complete(outcome);
  if (operation == BinaryOperator::add && value(right).is_exact<Str>() && guard_exact<Str>(left) &&
      guard_exact<Str>(right)) {
    const Ref joined = joined_constants(std::array{left, right});
    return joined != Ref::none ? complete(joined) : complete_call(helper::concatenate, {left, right});
  }
  if (operation == BinaryOperator::multiply && !in_place && value(right).is_small_int() && guard_exact<List>(left))
    return complete_call(helper::repeat_list, {left, as_int(right)});
  if (guard_plain(left) && guard_plain(right)) return generic(leaf);
  if (operation == BinaryOperator::add && ((guard_exact<Tuple>(left) && guard_exact<Tuple>(right)) ||
                                           (!in_place && guard_exact<List>(left) && guard_exact<List>(right))))
    return generic(leaf);

  const OperatorPlan plan = plan_binary(vm, operation, in_place, class_of(vm, value(left)), class_of(vm, value(right)));
  if (const OperatorPlan::Attempt& attempt = plan.attempts[0]; plan.count != 0 && attempt.method.is<Function>()) {
    guard_shape(left);
    guard_shape(right);
    const FirstAttempt first{static_cast<std::uint8_t>(operation), false, in_place, attempt.is_reflected};
    if (call_protocol("operate", {reference(attempt.method), attempt.is_reflected ? right : left,
                                  attempt.is_reflected ? left : right, reference(Value::small_int(first.packed()))}))
      return;
  }
  generic(in_place ? helper::in_place : helper::binary);
}

// `abs` comes here too.
void Recorder::record_unary(UnaryOperator operation, Ref operand) {
  if (WideInts wide(*this); wide.is_wide(operand, BinaryOperator::bit_xor) && !is_generic()) {
    Ref outcome = Ref::none;
    if (operation == UnaryOperator::negate)
      outcome = wide.binary(BinaryOperator::subtract, reference(Value::small_int(0)), operand);
    if (operation == UnaryOperator::invert)
      outcome = wide.binary(BinaryOperator::bit_xor, reference(Value::small_int(-1)), operand);
    if (outcome != Ref::none) return complete(outcome);
  }
  if (is_int(operand) && !is_generic()) {
    const Ref contents = as_int(operand);
    Ref outcome = operation == UnaryOperator::invert ? apply(int_xor, contents, -1) : contents;
    if (operation == UnaryOperator::negate || operation == UnaryOperator::absolute)
      outcome = checked(int_subtract_checked, integer(0), contents);
    if (outcome != Ref::none && operation == UnaryOperator::absolute)
      outcome = select(apply(int_less, contents, 0), outcome, contents);
    if (outcome != Ref::none) return complete(apply(box_int, outcome));
  } else if (value(operand).is_float() && operation != UnaryOperator::invert && !is_generic()) {
    const Ref contents = as_float(operand);
    if (operation == UnaryOperator::plus) return complete(operand);
    return complete(
        apply(box_float, apply(operation == UnaryOperator::negate ? float_negate : float_absolute, contents)));
  } else if (operation == UnaryOperator::absolute && is_complex(operand) && !is_generic()) {
    if (const Ref magnitude = complex_magnitude(operand); magnitude != Ref::none) return complete(magnitude);
  } else if (Function* method = script_method(
                 operand, static_cast<Special>(static_cast<int>(Special::neg) + static_cast<int>(operation)))) {
    if (call_function(method, {operand})) return;
  }
  complete_call(helper::unary, {integer(static_cast<std::int64_t>(operation)), operand});
}

Ref Recorder::compare_numbers(Comparison comparison, Ref left, Ref right, bool are_floats) {
  if (comparison == Comparison::greater || comparison == Comparison::greater_equal) std::swap(left, right);
  switch (comparison) {
    case Comparison::less:
    case Comparison::greater: return apply(are_floats ? float_less : int_less, left, right);
    case Comparison::equal: return apply(are_floats ? float_equal : int_equal, left, right);
    case Comparison::not_equal:
      return are_floats ? negated(apply(float_equal, left, right)) : apply(int_not_equal, left, right);
    default: return apply(are_floats ? float_less_equal : int_less_equal, left, right);
  }
}

Ref Recorder::compare_strings(Comparison comparison, Ref left, Ref right) {
  const auto is_short = [&](Ref text) {
    return value(text).as<Str>()->length <= 1 && !value(text).as<Str>()->is_wide();
  };
  if (comparison == Comparison::equal || comparison == Comparison::not_equal) {
    const auto is_canonical = [&](Ref text) {
      return opcode_of(text) == box_character || (is_constant(text) && is_short(text));
    };
    const Ref equal = is_canonical(left) || is_canonical(right) ? apply(same, left, right)
                                                                : call(helper::strings_equal, {left, right});
    return comparison == Comparison::equal ? equal : negated(equal);
  }
  const auto is_character = [&](Ref text) { return is_short(text) && value(text).as<Str>()->length == 1; };
  if (!is_character(left) || !is_character(right))
    return compare_numbers(comparison, call(helper::compare_strings, {left, right}), integer(0), false);
  const auto code_of = [&](Ref text) {
    promote(load(text, member::str_length));
    return character_at(text, integer(0));
  };
  const Ref first = code_of(left);
  return compare_numbers(comparison, first, code_of(right), false);
}

// For short tuples of ints or, to test equality, of strings too.
Ref Recorder::compare_tuples(Comparison comparison, Ref left, Ref right) {
  constexpr std::int64_t longest = 4;
  const bool is_equality = comparison == Comparison::equal || comparison == Comparison::not_equal;
  const std::span<const Value> first = value(left).as<Tuple>()->span();
  const std::span<const Value> second = value(right).as<Tuple>()->span();
  const auto are_alike = [&](Value one, Value other) {
    return (one.is_small_int() && other.is_small_int()) ||
           (is_equality && one.is_exact<Str>() && other.is_exact<Str>());
  };
  if (chain() > 1 || std::ssize(first) > longest || !std::ranges::equal(first, second, are_alike)) return Ref::none;
  promote(plain_length(left));
  promote(plain_length(right));
  // From the last items to the first: each pair has the say unless it is equal.
  Ref outcome = integer(apply_comparison(comparison, 0, 0) ? 1 : 0);
  for (std::size_t index = first.size(); index-- > 0;) {
    const Ref one = load(left, member::tuple_item(index));
    const Ref other = load(right, member::tuple_item(index));
    const Ref is_equal = compare_plainly(Comparison::equal, one, other);
    outcome = select(
        is_equal, outcome,
        is_equality ? integer(comparison == Comparison::equal ? 0 : 1) : compare_plainly(comparison, one, other));
  }
  return outcome;
}

// 0 or 1, for operands whose comparison runs no script code.
Ref Recorder::compare_plainly(Comparison comparison, Ref left, Ref right) {
  if (WideInts wide(*this);
      wide.is_wide(left, BinaryOperator::subtract) || wide.is_wide(right, BinaryOperator::subtract)) {
    const Ref first = wide.natural_word(left);
    const Ref second = wide.natural_word(right);
    // Flipping the top bits turns the order of unsigned words into that of signed ones.
    if (first != Ref::none && second != Ref::none) {
      const Ref flipped = apply(int_xor, first, INT64_MIN);
      return compare_numbers(comparison, flipped, apply(int_xor, second, INT64_MIN), false);
    }
  }
  if (is_int(left) && is_int(right)) {
    const Ref first = as_int(left);
    return compare_numbers(comparison, first, as_int(right), false);
  }
  const auto is_exact_as_float = [&](Ref ref) { return value(ref).is_float() || value(ref).is_small_int(); };
  if (is_exact_as_float(left) && is_exact_as_float(right)) {
    const auto convert = [&](Ref ref) {
      return value(ref).is_float() ? as_float(ref) : apply(int_to_float, as_small_int(ref));
    };
    const Ref first = convert(left);
    return compare_numbers(comparison, first, convert(right), true);
  }
  const auto compares_as_str = [&](Ref ref) {
    const Class* type = class_of(vm, value(ref));
    return value(ref).is<Str>() && !type->overrides(Special::eq) && !type->overrides(Special::ne);
  };
  if (value(right).is_exact<Str>() && guard_exact<Str>(left) && guard_exact<Str>(right))
    return compare_strings(comparison, left, right);
  if ((comparison == Comparison::equal || comparison == Comparison::not_equal) && compares_as_str(left) &&
      compares_as_str(right)) {
    guard_shape(left);
    guard_shape(right);
    const Ref equal = call(helper::strings_equal, {left, right});
    return comparison == Comparison::equal ? equal : negated(equal);
  }
  if (value(left).is_exact<Tuple>() && value(right).is_exact<Tuple>()) return compare_tuples(comparison, left, right);
  if (comparison != Comparison::equal && comparison != Comparison::not_equal) return Ref::none;

  // Where neither side has an opinion, equality is identity.
  const auto is_indifferent = [&](Ref ref, Ref other) {
    const Class* type = class_of(vm, value(ref));
    if (type->overrides(Special::eq) || type->overrides(Special::ne)) return false;
    const bool is_simple = is_number(ref) || value(ref).is_exact<Str>();
    return type->native->compare == core_class(vm, Layout::object)->native->compare ||
           (is_simple && (!is_number(other) || !is_number(ref)) &&
            (value(other).is_none() || is_number(other) || value(other).is_exact<Str>()));
  };
  if (!is_indifferent(left, right) || !is_indifferent(right, left)) return Ref::none;
  guard_shape(left);
  guard_shape(right);
  const Ref equal = shape_id_of(value(left)) == shape_id_of(value(right)) ? apply(same, left, right) : integer(0);
  return comparison == Comparison::equal ? equal : negated(equal);
}

void Recorder::record_comparison(Comparison comparison, Ref left, Ref right) {
  const bool is_test = instruction().operation != Operation::compare;
  if (!is_generic()) {
    if (const Ref flag = compare_plainly(comparison, left, right); flag != Ref::none) return complete_test(flag);
    const OperatorPlan plan = plan_comparison(vm, comparison, class_of(vm, value(left)), class_of(vm, value(right)));
    if (const OperatorPlan::Attempt& attempt = plan.attempts[0]; plan.count != 0 && attempt.method.is<Function>()) {
      guard_shape(left);
      guard_shape(right);
      const FirstAttempt first{static_cast<std::uint8_t>(comparison), true, false, attempt.is_reflected};
      if (call_protocol(is_test ? "test" : "operate",
                        {reference(attempt.method), attempt.is_reflected ? right : left,
                         attempt.is_reflected ? left : right, reference(Value::small_int(first.packed()))}))
        return;
    }
  }
  const Ref which = integer(static_cast<std::int64_t>(comparison));
  is_test ? complete_call(helper::compare_truth, {which, left, right})
          : complete_call(helper::compare, {which, left, right, integer(0)});
}

Ref Recorder::identical(Ref left, Ref right) {
  const auto is_known_by_word = [&](Ref ref) {
    return (is_constant(ref) || opcode_of(ref) == Opcode::allocate) && !compares_by_value(value(ref));
  };
  if (is_known_by_word(left) || is_known_by_word(right)) return apply(same, left, right);
  for (const Ref side : {left, right}) {
    if (is_generic() || is_number_box(opcode_of(side)) || !value(side).is_object() || compares_by_value(value(side)))
      continue;
    guard_layout(side);
    if (!value(side).is<BigInt>()) return apply(same, left, right);
  }
  return call(helper::is_identical, {left, right});
}

// 0 or 1, for a value whose truth runs no script code.
Ref Recorder::plain_truth(Ref tested) {
  const Value concrete = value(tested);
  if (concrete.is_bool()) return as_int(tested);
  if (WideInts wide(*this); wide.is_wide(tested, BinaryOperator::bit_and)) {
    if (const Ref bits = wide.natural_word(tested); bits != Ref::none) return apply(int_not_equal, bits, 0);
  }
  if (is_int(tested)) return apply(int_not_equal, as_int(tested), 0);
  if (concrete.is_float()) return negated(apply(float_equal, as_float(tested), floating(0)));
  if (concrete.is_none()) return integer(observe(is_same(tested, Value::none())) ? 0 : 1);
  if (const Ref length = plain_length(tested); length != Ref::none) return apply(int_not_equal, length, 0);
  const Class* type = class_of(vm, concrete);
  if (type->overrides(Special::truth) || type->overrides(Special::len) || type->native->truth != nullptr ||
      type->native->length != nullptr)
    return Ref::none;
  guard_shape(tested);
  return integer(1);
}

void Recorder::record_truth(Ref tested) {
  if (!is_generic()) {
    if (const Ref flag = plain_truth(tested); flag != Ref::none) return complete_test(flag);
    const Class* type = class_of(vm, value(tested));
    const bool has_bool = type->overrides(Special::truth) || type->native->truth != nullptr;
    Function* method = script_method(tested, has_bool ? Special::truth : Special::len);
    if (method != nullptr && call_protocol(has_bool ? "truth" : "has_length", {reference(method), tested})) return;
  }
  complete_call(helper::truth, {tested});
}

}  // namespace viper::jit
