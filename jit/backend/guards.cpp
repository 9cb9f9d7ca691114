// Emits guards, and describes where each leaves its values.
#include <cstddef>

#include "jit/backend/generator.h"
#include "runtime/objects/int.h"

namespace viper::jit {

using namespace x86;
using asmjit::Label;
using asmjit::Operand;

// Guards. Each is called once its operands are in place, so that the locations it records are the final ones.

void CodeGenerator::describe_guard(const ResOperation& guard) {
  GuardDescriptor& descriptor = code_.guards.emplace_back();
  descriptor.exit = &code_.exits[guard.exit];
  descriptor.operation = static_cast<Ref>(&guard - trace_.operations.data());
  descriptor.locations.reserve(descriptor.exit->values.size());
  for (const Ref value : descriptor.exit->values) descriptor.locations.push_back(registers_.location_of(value));
  stubs_.push_back(a_.newLabel());
}

void CodeGenerator::note_jump() {
  auto& ends = code_.guards.back().jump_ends;
  ends[ends[0] == nullptr ? 0 : 1] = here();
}

void CodeGenerator::leave_if(CondCode condition) {
  a_.long_().j(condition, stubs_.back());
  note_jump();
}

void CodeGenerator::emit_guard(const ResOperation& guard) {
  const Label passed = a_.newLabel();
  const std::optional<CondCode> failure = test_guard(guard, passed);
  describe_guard(guard);
  if (guard.opcode == Opcode::guard_not_invalidated) {
    constexpr std::array<std::uint8_t, 5> room_for_a_jump{0x0F, 0x1F, 0x44, 0x00, 0x00};
    a_.embed(room_for_a_jump.data(), room_for_a_jump.size());
    code_.guards.back().checks_invalidation = true;
    note_jump();
    leave_if(test_poll());  // for when the system refuses the patch
  } else if (!failure) {
    a_.long_().jmp(stubs_.back());
    note_jump();
  } else {
    const bool wants_equal_floats = guard.opcode == Opcode::guard_true && is_fused_float_equality(guard[0]);
    if (wants_equal_floats) leave_if(CondCode::kP);
    // Only a NaN differs from itself.
    if (!wants_equal_floats || trace_[guard[0]][0] != trace_[guard[0]][1]) leave_if(*failure);
  }
  a_.bind(passed);
  if (target_.stress_countdown != nullptr && trace_.exits[guard.exit].kind == ExitKind::retry) {
    a_.mov(rax, word_of(target_.stress_countdown));
    a_.dec(dword_ptr(rax));
    a_.jz(stubs_.back());
  }
}

bool CodeGenerator::is_fused_float_equality(Ref ref) const {
  return registers_.is_fused(ref) && trace_[ref].opcode == Opcode::float_equal;
}

void CodeGenerator::pass_if_word_sized(const Gp& value, bool is_signed, const Label& passed) {
  const Label failed = a_.newLabel();
  const Mem size = qword_ptr(value, offsetof(BigInt, signed_size));
  a_.mov(rax, value);
  a_.sar(rax, is_signed ? 48 : 47);
  a_.cmp(rax, is_signed ? -1 : -2);
  a_.short_().je(passed);
  const CondCode is_immediate = test_kind(value, KindBit::object);
  a_.short_().j(is_immediate, failed);
  a_.cmp(dword_ptr(value), static_cast<std::uint32_t>(exact_shape(Layout::integer)));
  a_.short_().jne(failed);
  if (is_signed) {  // The size is 1 or -1, and the limb times that has the same sign.
    a_.mov(rax, size);
    a_.inc(rax);
    a_.test(rax, ~2);
    a_.short_().jnz(failed);
    a_.dec(rax);
    a_.imul(rax, qword_ptr(value, sizeof(BigInt)));
    a_.xor_(rax, size);
    a_.short_().jns(passed);
  } else {
    a_.cmp(size, 1);
    a_.short_().je(passed);
  }
  a_.bind(failed);
}

// Sets the flags, and gives the condition under which the guard fails.
std::optional<CondCode> CodeGenerator::test_guard(const ResOperation& guard, const Label& passed) {
  switch (guard.opcode) {
    case Opcode::guard_true:
    case Opcode::guard_no_exception: return negateCond(test(guard[0]));
    case Opcode::guard_false:
    case Opcode::guard_exception: {
      const CondCode truth = test(guard[0]);
      if (is_fused_float_equality(guard[0])) a_.short_().jp(passed);
      return truth;
    }
    case Opcode::guard_value: {
      const Operand expected = operand(guard[1]);
      a_.emit(Inst::kIdCmp, expected.isImm() ? register_or_memory(guard[0]) : registers_.use(guard[0]), expected);
      return CondCode::kNE;
    }
    case Opcode::guard_int: return test_kind(registers_.use(guard[0]), KindBit::small_int);
    case Opcode::guard_kind: {
      const Gp value = registers_.use(guard[0]);
      if (guard.word == (KindBit::object | KindBit::none)) skip_if_kind(value, KindBit::none, passed);
      return test_kind(value, guard.word);
    }
    case Opcode::guard_wide_int:
    case Opcode::guard_uint:
      pass_if_word_sized(registers_.use(guard[0]), guard.opcode == Opcode::guard_wide_int, passed);
      return std::nullopt;
    case Opcode::guard_shape_or_none:
    case Opcode::guard_shape: {
      const Gp object = registers_.use(guard[0]);
      if (guard.opcode == Opcode::guard_shape_or_none) skip_if_kind(object, KindBit::none, passed);
      a_.cmp(dword_ptr(object), static_cast<std::uint32_t>(guard.descriptor<KnownShape>().id));
      return CondCode::kNE;
    }
    case Opcode::guard_small: test_small(registers_.use(guard[0])); return CondCode::kNE;
    case Opcode::guard_no_overflow: return CondCode::kO;
    case Opcode::guard_overflow: return CondCode::kNO;
    case Opcode::guard_no_poll: return test_poll();
    default: return std::nullopt;
  }
}

}  // namespace viper::jit
