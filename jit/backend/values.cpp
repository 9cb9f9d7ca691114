// Emits arithmetic, boxing, loads and allocation.
#include <cstddef>

#include "jit/backend/generator.h"
#include "runtime/objects/int.h"

namespace viper::jit {

using namespace x86;
using asmjit::Label;
using asmjit::Operand;

// Arithmetic.

void CodeGenerator::emit_binary(const ResOperation& operation, Inst::Id instruction, bool commutes) {
  Ref left = operation[0];
  Ref right = operation[1];
  if (commutes && !registers_.dies_here(left) && (registers_.dies_here(right) || trace_.is_constant(left)))
    std::swap(left, right);
  const Operand source = operand(right);
  if (operation.opcode == Opcode::int_add && !source.isMem() && !trace_.is_constant(left)) {
    const Gp base = registers_.use(left);
    a_.lea(gpq(registers_.define_reusing(left)),
           source.isImm() ? ptr(base, source.as<asmjit::Imm>().valueAs<std::int32_t>()) : ptr(base, source.as<Gp>()));
  } else if (instruction == Inst::kIdImul && source.isImm()) {
    const Operand factor = register_or_memory(left);
    a_.emit(instruction, gpq(registers_.define_reusing(left)), factor, source);
  } else if (operation.type == Type::floating) {
    a_.emit(instruction, as_xmm(registers_.define_from(left)), source);
  } else {
    a_.emit(instruction, gpq(registers_.define_from(left)), source);
  }
}

void CodeGenerator::emit_shift(const ResOperation& operation, Inst::Id classic, Inst::Id modern) {
  if (trace_.is_constant(operation[1])) {
    a_.emit(classic, gpq(registers_.define_from(operation[0])), asmjit::Imm(number_in(operation[1]) & 63));
  } else if (target_.stubs.has_bmi2) {
    const Gp count = registers_.use(operation[1]);
    const Gp value = registers_.use(operation[0]);
    a_.emit(modern, gpq(registers_.define_reusing(operation[0])), value, count);
  } else {
    registers_.reserve(rcx_number);
    registers_.copy(operation[1], static_cast<Location>(rcx_number));
    a_.emit(classic, gpq(registers_.define_from(operation[0])), cl);
  }
}

// The instructions that work on rdx and rax.
void CodeGenerator::emit_wide(const ResOperation& operation) {
  registers_.reserve(rdx_number);
  const Operand right = register_or_memory(operation[1]);
  registers_.copy(operation[0], static_cast<Location>(Gp::kIdAx));
  if (operation.opcode == Opcode::uint_multiply_high) {
    a_.emit(Inst::kIdMul, rdx, rax, right);
  } else {
    a_.cqo(rdx, rax);
    a_.emit(Inst::kIdIdiv, rdx, rax, right);
    // The quotient was rounded up if the remainder is negative.
    if (operation.opcode == Opcode::int_modulo) a_.mov(rax, rdx);
    a_.sar(rdx, 63);
    if (operation.opcode == Opcode::int_modulo) a_.emit(Inst::kIdAnd, rdx, right);
    a_.add(rdx, rax);
  }
  registers_.define_in(rdx_number);
}

void CodeGenerator::emit_comparison(const ResOperation& comparison) {
  const CondCode condition = compare(comparison);
  const Gp result = gpq(registers_.define());
  a_.set(condition, al);
  if (comparison.opcode == Opcode::float_equal) {
    a_.setnp(result.r8());
    a_.and_(al, result.r8());
  }
  a_.movzx(result.r32(), al);
}

void CodeGenerator::emit_select(const ResOperation& operation) {
  const CondCode condition = test(operation[0]);
  const Operand chosen = register_or_memory(operation[1]);
  a_.emit(Inst::cmovccFromCond(condition), gpq(registers_.define_from(operation[2])), chosen);
}

// Boxes.

void CodeGenerator::emit_box_int(const ResOperation& operation) {
  const bool is_signed = operation.opcode == Opcode::box_int;
  const Gp number = registers_.use(operation[0]);
  const Gp result = gpq(registers_.define());
  a_.mov(result, number);
  a_.or_(result, int_tag());
  if (is_signed) test_small(number);
  if (!is_signed) a_.test(registers_.pooled(~Word{Value::max_small_int}), number);
  rarely(CondCode::kNE, [this, number, result, is_signed] {
    call_stub(is_signed ? target_.stubs.box_big_int : target_.stubs.box_big_uint, number);
    a_.mov(result, rax);
  });
}

void CodeGenerator::emit_unbox_int(const ResOperation& operation) {
  const Gp result = gpq(registers_.define_from(operation[0]));
  const Label done = a_.newLabel();
  if (operation.opcode != Opcode::unbox_int) {
    a_.j(test_kind(result, KindBit::small_int), slow_path(done, [this, result] {
           a_.mov(rax, qword_ptr(result, offsetof(BigInt, signed_size)));
           a_.imul(rax, qword_ptr(result, sizeof(BigInt)));
           a_.mov(result, rax);
         }));
  }
  a_.shl(result, 16);
  a_.sar(result, 16);
  a_.bind(done);
}

// Memory.

void CodeGenerator::emit_load(const ResOperation& operation) {
  const Mem memory = address_of(operation);
  const int result = registers_.define_reusing(operation[0]);
  if (operation.type == Type::floating) {
    a_.movsd(as_xmm(result), memory);
  } else if (memory.size() < 4) {
    a_.movzx(gpd(result), memory);
  } else {
    a_.mov(memory.size() == 4 ? Gp(gpd(result)) : Gp(gpq(result)), memory);
  }
}

void CodeGenerator::emit_allocate(Allocation allocation) {
  const std::size_t size_class = size_class_of(allocation.size);
  const Mem next = in_vm(&target_.vm.heap.runs[size_class].next);
  const Gp object = gpq(registers_.define());
  a_.mov(object, next);
  a_.cmp(object, in_vm(&target_.vm.heap.runs[size_class].end));
  rarely(CondCode::kE, [this, size_class, object, next] {
    call_stub(target_.stubs.refill, asmjit::Imm(size_class));
    a_.mov(object, next);
  });
  a_.lea(rax, ptr(object, cell_sizes[size_class]));
  a_.mov(next, rax);
  a_.mov(rax, allocation.header());
  a_.mov(ptr(object), rax);
}

void CodeGenerator::emit_write_barrier(const ResOperation& operation) {
  const Gp owner = registers_.use(operation[0]);
  const Gp value = registers_.use(operation[1]);
  const Label done = a_.newLabel();
  a_.test(byte_ptr(owner, offsetof(Object, gc_flags)), GcFlag::needs_barrier);
  a_.jnz(slow_path(done, [this, owner, value, done] {
    a_.j(test_kind(value, KindBit::object), done);
    a_.test(byte_ptr(value, offsetof(Object, gc_flags)), GcFlag::old);
    a_.jnz(done);
    call_stub(target_.stubs.remember, owner, value);
  }));
  a_.bind(done);
}

void CodeGenerator::emit_reserve_list(const ResOperation& operation) {
  const Gp list = registers_.use(operation[0]);
  const Gp length = registers_.use(operation[1]);
  a_.emit(Inst::kIdCmp, length, operand(operation[2]));
  rarely(CondCode::kE, [this, list] { call_stub(target_.stubs.grow_list, list); });
}

}  // namespace viper::jit
