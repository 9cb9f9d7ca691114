// Folds constants, applies algebraic rules, and cancels boxing against unboxing.
//
// Every rule gives something simpler, so rewriting ends.
#include <bit>
#include <cmath>
#include <cstddef>

#include "jit/optimizer/segment.h"
#include "jit/trace/execute.h"
#include "runtime/objects/str.h"

namespace viper::jit {
namespace {

using enum Opcode;

// `x OPCODE operand` is `x` itself, or the constant `result`.
struct UnitRule {
  Opcode opcode;
  std::int64_t operand;
  bool gives_left;
  std::int64_t result;
};
constexpr UnitRule leaves_alone(Opcode opcode, std::int64_t operand) { return {opcode, operand, true, 0}; }
constexpr UnitRule gives(std::int64_t result, Opcode opcode, std::int64_t operand) {
  return {opcode, operand, false, result};
}

constexpr std::array unit_rules{
    leaves_alone(int_add, 0),
    leaves_alone(int_add_checked, 0),
    leaves_alone(int_subtract, 0),
    leaves_alone(int_subtract_checked, 0),
    leaves_alone(int_multiply, 1),
    leaves_alone(int_multiply_checked, 1),
    leaves_alone(int_floor_divide, 1),
    leaves_alone(int_and, -1),
    leaves_alone(int_or, 0),
    leaves_alone(int_xor, 0),
    leaves_alone(int_shift_left, 0),
    leaves_alone(int_shift_right, 0),
    leaves_alone(uint_shift_right, 0),
    gives(0, int_multiply, 0),
    gives(0, int_multiply_checked, 0),
    gives(0, int_modulo, 1),
    gives(0, int_and, 0),
    gives(-1, int_or, -1),
    gives(0, uint_less, 0),
};

// `x OPCODE x`.
constexpr std::array twin_rules{
    leaves_alone(int_and, 0),          leaves_alone(int_or, 0), gives(0, int_xor, 0),        gives(0, int_subtract, 0),
    gives(0, int_subtract_checked, 0), gives(0, int_less, 0),   gives(1, int_less_equal, 0), gives(1, int_equal, 0),
    gives(0, int_not_equal, 0),        gives(0, uint_less, 0),  gives(1, same, 0),
};

constexpr bool commutes(Opcode opcode) {
  return opcode == int_add || opcode == int_add_checked || opcode == int_multiply || opcode == int_multiply_checked ||
         opcode == int_and || opcode == int_or || opcode == int_xor || opcode == int_equal || opcode == int_not_equal ||
         opcode == same || opcode == float_add || opcode == float_multiply;
}

class RewritePass final : public Pass {
 public:
  using Pass::Pass;

  Ref visit(ResOperation& operation) override {
    if (operation.is_guard()) return visit_guard(operation);
    Ref result = Ref::none;
    if (operation.effect() == Effect::pure) result = simplify(operation);
    if (operation.effect() == Effect::reads) result = fold_load(operation);
    return result != Ref::none ? result : pass_on(operation);
  }

 private:
  Ref fold_constants(const ResOperation& operation) {
    std::array<Word, 3> words{};
    for (std::size_t index = 0; index < operation.arguments().size(); ++index) {
      if (!segment.is_constant(operation[index])) return Ref::none;
      words[index] = segment[operation[index]].word;
    }
    Opcode opcode = operation.opcode;
    if (opcode == box_uint && words[0] <= Value::max_small_int) opcode = box_small_int;
    if (opcode == box_int && Value::fits_small_int(static_cast<std::int64_t>(words[0]))) opcode = box_small_int;
    if (may_allocate_int(opcode) || opcode == box_character || opcode == interior) return Ref::none;
    if (is_checked(opcode) && overflows(opcode, words[0], words[1])) return Ref::none;
    return segment.constant(operation.type, compute(opcode, words, operation.word));
  }

  Ref apply(std::span<const UnitRule> rules, const ResOperation& operation, std::int64_t operand) {
    for (const UnitRule& rule : rules)
      if (rule.opcode == operation.opcode && rule.operand == operand)
        return rule.gives_left ? operation[0] : segment.integer(rule.result);
    return Ref::none;
  }

  Ref simplify(ResOperation& operation) {
    if (const Ref folded = fold_constants(operation); folded != Ref::none) return folded;
    if (operation.arguments().size() == 1) return cancel_box(operation);
    if (operation.opcode == int_select) {
      if (segment.is_constant(operation[0])) return operation[segment.number_of(operation[0]) != 0 ? 1 : 2];
      return operation[1] == operation[2] ? operation[1] : Ref::none;
    }
    if (commutes(operation.opcode) && segment.is_constant(operation[0]))
      std::swap(operation.arguments()[0], operation.arguments()[1]);
    if (operation[0] == operation[1]) return apply(twin_rules, operation, 0);
    if (operation.opcode == same) return compare_boxes(operation[0], operation[1]);
    if (!segment.is_constant(operation[1])) return Ref::none;
    if (operation.type == Type::floating) return simplify_float(operation);
    if (const Ref result = apply(unit_rules, operation, segment.number_of(operation[1])); result != Ref::none)
      return result;
    return combine_with_constant(operation);
  }

  Ref combine_with_constant(const ResOperation& operation) {
    const Ref left = operation[0];
    const std::int64_t number = segment.number_of(operation[1]);
    const Opcode inner = segment[left].opcode;
    const bool is_power_of_two = number > 0 && std::has_single_bit(static_cast<Word>(number));
    const auto exponent = [&] { return segment.integer(std::countr_zero(static_cast<Word>(number))); };
    switch (operation.opcode) {
      case int_multiply: return is_power_of_two ? segment.emit({int_shift_left, {left, exponent()}}) : Ref::none;
      case int_floor_divide: return is_power_of_two ? segment.emit({int_shift_right, {left, exponent()}}) : Ref::none;
      case int_modulo:
        return is_power_of_two ? segment.emit({int_and, {left, segment.integer(number - 1)}}) : Ref::none;
      case int_not_equal: return number == 0 && is_comparison(inner) ? left : Ref::none;
      case int_and:
      case int_or:
      case int_xor:
        if (inner != operation.opcode || !segment.is_constant(segment[left][1])) return Ref::none;
        return segment.emit({inner, {segment[left][0], segment.emit({inner, {segment[left][1], operation[1]}})}});
      default: return Ref::none;
    }
  }

  // Only what is exact for every double: `x + 0.0` is not `x`, and `x * 0.0` is not zero.
  Ref simplify_float(const ResOperation& operation) {
    const auto number = std::bit_cast<double>(segment[operation[1]].word);
    if (number == 1 && (operation.opcode == float_multiply || operation.opcode == float_divide)) return operation[0];
    int exponent = 0;
    if (operation.opcode == float_divide && std::frexp(number, &exponent) == 0.5 && std::abs(exponent) < 1000)
      return segment.emit({float_multiply, {operation[0], segment.floating(1 / number)}});
    return Ref::none;
  }

  Ref cancel_box(ResOperation& operation) {
    const Ref operand = operation[0];
    const Opcode inner = segment[operand].opcode;
    const auto undoes = [&](Opcode unbox, Opcode box) {
      return (operation.opcode == unbox && inner == box) || (operation.opcode == box && inner == unbox);
    };
    for (const Opcode box : {box_int, box_small_int})
      if (undoes(unbox_int, box) || undoes(unbox_wide_int, box)) return segment.resolve(segment[operand][0]);
    // The guard before such an unboxing has made sure that the word means the same either way.
    const bool unboxes_int = operation.opcode >= unbox_int && operation.opcode <= unbox_uint;
    if (unboxes_int && (inner == box_uint || is_int_box(inner))) return segment.resolve(segment[operand][0]);
    if (undoes(unbox_uint, box_uint) || undoes(unbox_float, box_float) || undoes(unbox_bool, box_bool) ||
        undoes(float_negate, float_negate))
      return segment.resolve(segment[operand][0]);
    if (operation.opcode == unbox_wide_int && segment.facts(operand).kinds == KindBit::small_int)
      operation.opcode = unbox_int;
    return Ref::none;
  }

  // What is inside `ref`, if it is such a box or the constant that one would give.
  Ref contents(Opcode box, Ref ref) {
    if (segment[ref].opcode == box) return segment[ref][0];
    if (!segment.is_constant(ref)) return Ref::none;
    const Value value = Value::from_bits(segment[ref].word);
    if (box == box_bool && value.is_bool()) return segment.integer(value.as_bool() ? 1 : 0);
    if (box == box_small_int && value.is_small_int()) return segment.integer(value.as_small_int());
    if (box == box_character && value.is_exact<Str>() && value.as<Str>()->length == 1)
      return segment.integer(value.as<Str>()->at(0));
    return Ref::none;
  }

  Ref compare_boxes(Ref left, Ref right) {
    const Opcode box = segment[left].opcode;
    if (box != box_bool && box != box_small_int && box != box_character) return Ref::none;
    if (const Ref other = contents(box, right); other != Ref::none)
      return segment.emit({int_equal, {segment[left][0], other}});
    return segment.is_constant(right) ? segment.integer(0) : Ref::none;
  }

  Ref fold_load(const ResOperation& operation) {
    const auto place = operation.descriptor<Place>();
    if (place.region != Region::immutable) return Ref::none;
    const Ref base = operation[0];
    if (operation.opcode == load && segment[base].opcode == box_character) {
      if (place.offset == offsetof(Str, length)) return segment.integer(1);
      if (place.offset == offsetof(Object, flags)) return segment.integer(0);
    }
    if (operation.opcode == load_element && segment[base].opcode == load &&
        segment[segment[base][0]].opcode == box_character)
      return segment.resolve(segment[segment[base][0]][0]);
    if (operation.opcode == load && place.offset == offsetof(Object, layout)) {
      const ShapeId shape = segment.shape_of(base).id;
      if (shape < first_dynamic_shape) return segment.integer(static_cast<std::int64_t>(shape));
    }
    if (!segment.is_constant(base) || (operation.opcode == load && segment[base].type != Type::reference))
      return Ref::none;
    if (operation.opcode == load_element && !segment.is_constant(operation[1])) return Ref::none;
    const Word offset = operation.opcode == load ? 0 : segment[operation[1]].word * place.size;
    return segment.constant(operation.type, load_from(segment[base].word + offset, place));
  }

  Ref visit_guard(ResOperation& guard) {
    if (guard.arguments().empty()) return pass_on(guard);
    const ResOperation& tested = segment[guard[0]];
    const auto instead = [&](Opcode opcode, std::initializer_list<Ref> arguments) {
      ResOperation other{opcode, arguments};
      other.exit = guard.exit;
      return segment.emit(std::move(other));
    };
    if ((guard.opcode == guard_int || guard.opcode == guard_wide_int) && is_int_box(tested.opcode)) return Ref::none;
    if (guard.opcode == guard_uint && tested.opcode == box_uint) return Ref::none;
    if (guard.opcode == guard_uint
            ? is_int_box(tested.opcode)
            : (guard.opcode == guard_int || guard.opcode == guard_wide_int) && tested.opcode == box_uint) {
      const Ref word = tested[0];
      return instead(guard_true, {segment.emit({int_less_equal, {segment.integer(0), word}})});
    }
    if (guard.opcode == guard_kind && guard.word == KindBit::small_int && tested.opcode == box_int)
      return instead(guard_small, {tested[0]});
    if (guard.opcode == guard_value && is_box(tested.opcode)) {
      const Ref boxed = tested[0];
      const Ref expected = contents(tested.opcode == box_int ? box_small_int : tested.opcode, guard[1]);
      if (expected != Ref::none) return instead(guard_value, {boxed, expected});
    }
    if (guard.opcode != guard_true && guard.opcode != guard_false) return pass_on(guard);
    const Opcode opposite = guard.opcode == guard_true ? guard_false : guard_true;
    if (tested.opcode == int_xor && segment.is_constant(tested[1], 1) && is_comparison(segment[tested[0]].opcode))
      return instead(opposite, {tested[0]});
    if (tested.opcode == int_not_equal && segment.is_constant(tested[1], 0)) return instead(guard.opcode, {tested[0]});
    if (tested.opcode == int_equal && segment.is_constant(tested[1], 0)) return instead(opposite, {tested[0]});
    return pass_on(guard);
  }
};

}  // namespace

std::unique_ptr<Pass> make_rewrite_pass(Segment& segment) { return std::make_unique<RewritePass>(segment); }

}  // namespace viper::jit
