// Drops the guards and write barriers that what is already known makes needless, and learns from those that stay.
// A guard that says more than an earlier one on the same value takes that one's place.
#include <utility>

#include "jit/optimizer/segment.h"

namespace viper::jit {
namespace {

using enum Opcode;

class GuardsPass final : public Pass {
 public:
  using Pass::Pass;

  Ref visit(ResOperation& operation) override {
    switch (operation.opcode) {
      case guard_true:
      case guard_false: return visit_truth(operation);
      case guard_value: return visit_value(operation);
      case guard_kind: return visit_kind(operation, static_cast<std::uint8_t>(operation.word));
      case guard_int: return visit_kind(operation, KindBit::small_int);
      case guard_wide_int:
        return segment.facts(operation[0]).kinds == KindBit::small_int ? Ref::none : pass_on(operation);
      case guard_shape_or_none:
      case guard_shape: return visit_shape(operation);
      case guard_not_invalidated: return std::exchange(may_be_invalid_, false) ? pass_on(operation) : Ref::none;
      case assume_kind: learn_kinds(operation[0], static_cast<std::uint8_t>(operation.word)); return Ref::none;
      case assume_shape: segment.learn_shape(operation[0], operation.descriptor<KnownShape>()); return Ref::none;
      case set_shape: return visit_set_shape(operation);
      case same: return are_distinct(operation[0], operation[1]) ? segment.integer(0) : pass_on(operation);
      case write_barrier: return needs_barrier(operation[1]) ? pass_on(operation) : Ref::none;
      case unbox_int:
      case unbox_float:
      case unbox_bool: return visit_unbox(operation);
      default: break;
    }
    may_be_invalid_ |= may_invalidate(operation);
    return pass_on(operation);
  }

 private:
  bool needs_barrier(Ref value) {
    return (segment.facts(value).kinds & KindBit::object) != 0 && segment[value].opcode != box_character;
  }

  bool are_distinct(Ref left, Ref right) {
    const std::uint8_t shared = segment.facts(left).kinds & segment.facts(right).kinds;
    if (shared != KindBit::object) return shared == 0;
    const ShapeId first = segment.shape_of(left).id;
    const ShapeId second = segment.shape_of(right).id;
    return first != no_shape && second != no_shape && first != second;
  }

  void replace(Ref ref, Ref constant) {
    if (!segment.is_constant(ref)) segment.facts(ref).replacement = constant;
  }

  void learn_kinds(Ref ref, std::uint8_t kinds) {
    if ((segment.facts(ref).kinds & kinds) == 0) return;
    if ((segment.facts(ref).kinds &= kinds) == KindBit::none) replace(ref, segment.reference(Value::none()));
  }

  Ref visit_unbox(ResOperation& operation) {
    const Ref boxed = operation[0];
    const Ref result = pass_on(operation);
    if (segment.facts(boxed).unboxed == Ref::none) segment.facts(boxed).unboxed = result;
    return result;
  }

  Ref visit_truth(ResOperation& guard) {
    const Ref condition = guard[0];
    const bool truth = guard.opcode == guard_true;
    const Opcode opcode = segment[condition].opcode;
    const bool is_flag = is_comparison(opcode) || opcode == unbox_bool;
    // The exit knows the other outcome, so the comparison need not be kept in a register for it.
    if (is_flag) {
      replace(condition, segment.integer(truth ? 0 : 1));
      segment.note_state_changed();
    }
    pass_on(guard);
    if (is_flag) segment.note_state_changed();
    if (is_flag || !truth) replace(condition, segment.integer(truth ? 1 : 0));
    if (opcode == unbox_bool) replace(segment.resolve(segment[condition][0]), segment.reference(Value::boolean(truth)));
    if (opcode != same && opcode != int_equal && opcode != int_not_equal) return Ref::none;
    const Ref left = segment.resolve(segment[condition][0]);
    const Ref right = segment[condition][1];
    if (!segment.is_constant(right) || segment.virtual_of(left) != nullptr) return Ref::none;
    if (truth == (opcode != int_not_equal)) {
      replace(left, right);
    } else if (opcode == same && segment[right].word == Value::none_bits) {
      learn_kinds(left, KindBit::anything & ~KindBit::none);
    }
    return Ref::none;
  }

  // Replaces the latest kind guard, if it is on the same value and leaves through the same exit.
  bool strengthen(const ResOperation& guard) {
    const Ref weaker = last_kind_guard_;
    if (weaker == Ref::none || guard.exit != last_kind_exit_ || segment[weaker][0] != guard[0]) return false;
    ResOperation stronger = guard;
    stronger.exit = segment[weaker].exit;
    segment.trace[weaker] = std::move(stronger);
    return true;
  }

  Ref visit_value(ResOperation& guard) {
    const Ref value = guard[0];
    const Ref expected = guard[1];
    if (segment[value].type == Type::reference &&
        (are_distinct(value, expected) || segment.virtual_of(value) != nullptr))
      return segment.leave_at(guard);
    if (!strengthen(guard)) pass_on(guard);
    replace(value, expected);
    return Ref::none;
  }

  Ref visit_kind(ResOperation& guard, std::uint8_t kinds) {
    const Ref value = guard[0];
    const std::uint8_t known = segment.facts(value).kinds;
    if ((known & ~kinds) == 0) return Ref::none;
    if ((known & kinds) == 0) return segment.leave_at(guard);
    const std::int32_t exit = guard.exit;
    if ((kinds & ~known) != 0 || !strengthen(guard)) {
      last_kind_guard_ = pass_on(guard);
      last_kind_exit_ = exit;
    }
    learn_kinds(value, kinds);
    return Ref::none;
  }

  Ref visit_shape(ResOperation& guard) {
    const Ref object = guard[0];
    auto wanted = guard.descriptor<KnownShape>();
    const KnownShape known = segment.shape_of(object);
    if (segment.facts(object).kinds == KindBit::object) guard.opcode = guard_shape;
    if (known.id != no_shape && known.id != wanted.id)
      return guard.opcode == guard_shape ? segment.leave_at(guard) : pass_on(guard);
    if (known.id == no_shape) pass_on(guard);
    wanted.is_stable |= known.is_stable;
    segment.learn_shape(object, wanted);
    return Ref::none;
  }

  Ref visit_set_shape(ResOperation& operation) {
    const Ref object = operation[0];
    const auto shape = operation.descriptor<KnownShape>();
    pass_on(operation);
    segment.learn_shape(object, shape);
    return Ref::none;
  }

  bool may_be_invalid_ = false;
  std::int32_t last_kind_exit_ = -1;
  Ref last_kind_guard_ = Ref::none;
};

}  // namespace

std::unique_ptr<Pass> make_guards_pass(Segment& segment) { return std::make_unique<GuardsPass>(segment); }

}  // namespace viper::jit
