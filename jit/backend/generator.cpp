// The frame, labels, jumps and operands, and which function emits each operation.
#include "jit/backend/generator.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "runtime/vm.h"

namespace viper::jit {

using namespace x86;
using asmjit::Label;
using asmjit::Operand;

void CodeGenerator::run(const GuardDescriptor* origin) {
  begin(origin);
  for (std::size_t position = 0; position < trace_.size(); ++position) {
    const ResOperation& operation = trace_.operations[position];
    if (listing_ != nullptr) mark(position);
    if (operation.opcode == Opcode::constant || operation.opcode == Opcode::input ||
        registers_.is_fused(static_cast<Ref>(position)))
      continue;
    registers_.begin(position);
    if (operation.opcode == Opcode::guard_no_poll && close_loop(position)) break;
    operation.is_guard() ? emit_guard(operation) : emit(operation);
    registers_.end();
  }
  end();
}

// The listing.

void CodeGenerator::mark(std::size_t position) {
  if (position < listing_->comments.size() && !listing_->comments[position].empty())
    a_.comment(("; " + listing_->comments[position]).c_str());
  resume_mark(static_cast<Ref>(position));
}

void CodeGenerator::resume_mark(Ref operation) {
  if (listing_ == nullptr) return;
  const auto* logger = static_cast<const asmjit::StringLogger*>(a_.logger());
  listing_->marks.push_back({static_cast<std::uint32_t>(a_.offset()),
                             static_cast<std::uint32_t>(logger != nullptr ? logger->dataSize() : 0), operation});
}

// Before each way into C++, so that a profiler can find this frame from there. Uses rax.
void CodeGenerator::note_call_out() {
  if (listing_ == nullptr || !listing_->notes_calls) return;
  a_.mov(rax, word_of(target_.call_out));
  a_.mov(ptr(rax, offsetof(CallOut, frame)), rbp);
  a_.mov(dword_ptr(rax, offsetof(CallOut, address)), static_cast<std::int32_t>(word_of(here())));
}

// Entering and leaving.

void CodeGenerator::begin(const GuardDescriptor* origin) {
  if (origin == nullptr) {
    a_.push(rbp);
    a_.mov(rbp, rsp);
    a_.push(gpq(entry_registers[0]));
  }
  a_.lea(rsp, ptr(rbp, INT32_MIN));  // The size goes in when it is known.
  frame_size_end_ = a_.offset();
  if (origin != nullptr) frame_size_ = origin->frame_size;

  std::size_t count = 0;
  for (std::size_t position = 0; position < trace_.size() && trace_.operations[position].opcode != Opcode::label;
       ++position) {
    if (trace_.operations[position].opcode != Opcode::input) continue;
    const std::size_t index = count++;
    const bool is_passed = origin != nullptr || index < entry_registers.size();
    const Location location = origin != nullptr ? origin->locations[index]
                              : is_passed       ? static_cast<Location>(entry_registers[index])
                                                : slot_location(static_cast<int>(index - entry_registers.size()));
    if (!is_passed) {
      a_.mov(rax, word_of(target_.arguments + index));
      a_.mov(rax, ptr(rax));
      a_.mov(ptr(rbp, frame_offset(location)), rax);
    }
    registers_.place(static_cast<Ref>(position), location);
  }
  const ResOperation& last = trace_.operations.back();
  if (last.opcode == Opcode::jump && last.descriptor<TargetToken*>()->address != nullptr)
    registers_.aim_at(last.descriptor<TargetToken*>()->locations);
}

void CodeGenerator::end() {
  for (const std::function<void()>& slow_path : slow_paths_) slow_path();
  frame_size_ =
      std::max<std::uint32_t>(frame_size_, (8 + 8 * registers_.slot_count() + outgoing_bytes_ + 15) / 16 * 16);
  for (std::size_t index = 0; index < stubs_.size(); ++index) {
    GuardDescriptor& guard = code_.guards[index];
    resume_mark(guard.operation);
    a_.bind(stubs_[index]);
    guard.stub = here();
    guard.frame_size = frame_size_;
    note_call_out();
    a_.mov(rax, word_of(&guard));
    a_.jmp(target_.stubs.exit);
  }
  registers_.emit_pool();
  code_.frame_size = frame_size_;
  for (const auto& [token, label] : labels_) token->frame_size = frame_size_;
  const auto displacement = -static_cast<std::int32_t>(frame_size_);
  std::memcpy(a_.bufferData() + frame_size_end_ - sizeof displacement, &displacement, sizeof displacement);
}

void CodeGenerator::emit_label(TargetToken* token) {
  const ResOperation& last = trace_.operations.back();
  const bool is_jumped_to = last.opcode == Opcode::jump && last.descriptor<TargetToken*>() == token;
  token->locations = registers_.cross_label(is_jumped_to);
  if (is_jumped_to) {
    a_.align(asmjit::AlignMode::kCode, 32);
    registers_.aim_at(token->locations);
  }
  token->address = here();
  labels_.emplace_back(token, a_.newLabel());
  a_.bind(labels_.back().second);
}

const TargetToken* CodeGenerator::move_to_label(const ResOperation& jump) {
  const auto* token = jump.descriptor<const TargetToken*>();
  std::vector<Registers::Move> moves;
  for (std::size_t index = 0; index < token->locations.size(); ++index)
    moves.push_back({jump[index], token->locations[index]});
  registers_.move_all(std::move(moves));
  return token;
}

// Makes a loop's poll its back edge, which saves a jump, if the poll's exit needs nothing but the label's arguments.
bool CodeGenerator::close_loop(std::size_t poll_position) {
  const ResOperation& jump = trace_.operations.back();
  if (jump.opcode != Opcode::jump || labels_.empty() || labels_.back().first != jump.descriptor<TargetToken*>())
    return false;
  for (std::size_t between = poll_position + 1; between + 1 < trace_.size(); ++between)
    if (trace_.operations[between].opcode != Opcode::constant) return false;
  const ResOperation& poll = trace_.operations[poll_position];
  std::vector<Location> locations;
  for (const Ref value : trace_.exits[poll.exit].values) {
    const auto argument = std::ranges::find(jump.arguments(), value);
    if (argument == jump.arguments().end()) return false;
    locations.push_back(labels_.back().first->locations[argument - jump.arguments().begin()]);
  }
  describe_guard(poll);
  code_.guards.back().locations = std::move(locations);
  move_to_label(jump);
  a_.j(negateCond(test_poll()), labels_.back().second);
  a_.long_().jmp(stubs_.back());
  note_jump();
  return true;
}

CondCode CodeGenerator::test_poll() {
  a_.cmp(rsp, in_vm(&target_.vm.execution.poll_word));
  return CondCode::kB;
}

void CodeGenerator::emit_jump(const ResOperation& jump) {
  const TargetToken* token = move_to_label(jump);
  frame_size_ = std::max(frame_size_, token->frame_size);
  for (const auto& [own, label] : labels_)
    if (own == token) return void(a_.jmp(label));
  a_.jmp(token->address);
}

void CodeGenerator::call_stub(const std::uint8_t* stub, const Operand& first, const Operand& second) {
  a_.emit(Inst::kIdPush, first);
  a_.emit(Inst::kIdPush, second);
  note_call_out();
  a_.call(stub);
}

// Operands.

Mem CodeGenerator::in_vm(const void* address, std::uint32_t size) const {
  return ptr(r15, static_cast<std::int32_t>(word_of(address) - word_of(&target_.vm)), size);
}

Mem CodeGenerator::address_of(const ResOperation& access) {
  const auto place = access.descriptor<Place>();
  const bool is_indexed = access.opcode == Opcode::load_element || access.opcode == Opcode::store_element;
  Mem memory = trace_.is_constant(access[0]) && trace_[access[0]].word == word_of(&target_.vm)
                   ? ptr(r15, place.offset, place.size)
                   : ptr(registers_.use(access[0]), place.offset, place.size);
  if (!is_indexed) return memory;
  if (trace_.is_constant(access[1]) && trace_[access[1]].word < (1 << 24))
    return memory.cloneAdjusted(number_in(access[1]) * place.size);
  memory.setIndex(registers_.use(access[1]), std::countr_zero(place.size));
  return memory;
}

// Sets the flags, and gives the condition under which the value is true. For `float_equal`, parity means false too.
CondCode CodeGenerator::test(Ref value) {
  if (registers_.is_fused(value)) return compare(trace_[value]);
  const Gp number = registers_.use(value);
  a_.test(number, number);
  return CondCode::kNotZero;
}

CondCode CodeGenerator::compare(const ResOperation& comparison) {
  const Opcode opcode = comparison.opcode;
  if (opcode >= Opcode::float_less) {
    // Backwards, so that an unordered result reads as false.
    const Xmm right = registers_.use_xmm(comparison[1]);
    a_.emit(Inst::kIdUcomisd, right, operand(comparison[0]));
    return opcode == Opcode::float_less         ? CondCode::kA
           : opcode == Opcode::float_less_equal ? CondCode::kAE
                                                : CondCode::kE;
  }
  const bool is_swapped = opcode != Opcode::int_and && registers_.is_immediate(comparison[0]);
  const Operand right = operand(comparison[is_swapped ? 0 : 1]);
  const Ref left = comparison[is_swapped ? 1 : 0];
  a_.emit(opcode == Opcode::int_and ? Inst::kIdTest : Inst::kIdCmp,
          right.isImm() ? register_or_memory(left) : registers_.use(left), right);
  switch (opcode) {
    case Opcode::int_less: return is_swapped ? CondCode::kG : CondCode::kL;
    case Opcode::int_less_equal: return is_swapped ? CondCode::kGE : CondCode::kLE;
    case Opcode::uint_less: return is_swapped ? CondCode::kA : CondCode::kB;
    case Opcode::int_equal:
    case Opcode::same: return CondCode::kE;
    default: return CondCode::kNE;
  }
}

// Sets the flags, and gives the condition under which the value is not of those kinds.
CondCode CodeGenerator::test_kind(const Gp& value, Word kinds) {
  if (kinds == KindBit::small_int) {
    a_.cmp(value, int_tag());
    return CondCode::kB;
  }
  if (kinds == KindBit::none) {
    a_.cmp(value, Value::none_bits);
    return CondCode::kNE;
  }
  if (kinds == KindBit::floating) {  // The top 16 bits are neither all zeros nor all ones.
    a_.mov(rax, value);
    a_.sar(rax, 48);
    a_.inc(eax);
    a_.cmp(eax, 1);
    return CondCode::kBE;
  }
  if (kinds == KindBit::boolean) {
    a_.lea(rax, ptr(value, -static_cast<std::int32_t>(Value::false_bits)));
    a_.cmp(rax, 1);
    return CondCode::kA;
  }
  a_.lea(rax, ptr(value, -16));
  a_.cmp(rax, registers_.pooled(Value::float_offset - 16));
  return CondCode::kAE;
}

// What is skipped must not ask for a register: the allocator would not know that its moves may not happen.
void CodeGenerator::skip_if_kind(const Gp& value, Word kinds, const Label& label) {
  const CondCode otherwise = test_kind(value, kinds);
  a_.short_().j(negateCond(otherwise), label);
}

void CodeGenerator::test_small(const Gp& number) {
  a_.mov(rax, number);
  a_.shl(rax, 16);
  a_.sar(rax, 16);
  a_.cmp(rax, number);
}

void CodeGenerator::emit(const ResOperation& operation) {
  const auto in_place = [&] { return gpq(registers_.define_from(operation[0])); };
  const auto in_place_xmm = [&] { return as_xmm(registers_.define_from(operation[0])); };
  constexpr Word sign_bit = Word{1} << 63;
  switch (operation.opcode) {
    case Opcode::label: return emit_label(operation.descriptor<TargetToken*>());
    case Opcode::jump: return emit_jump(operation);
    case Opcode::finish:
      registers_.copy(operation[0], static_cast<Location>(Gp::kIdAx));
      a_.leave();
      a_.ret();
      return;
    case Opcode::int_add:
    case Opcode::int_add_checked: return emit_binary(operation, Inst::kIdAdd, true);
    case Opcode::int_subtract:
    case Opcode::int_subtract_checked: return emit_binary(operation, Inst::kIdSub, false);
    case Opcode::int_multiply:
    case Opcode::int_multiply_checked: return emit_binary(operation, Inst::kIdImul, true);
    case Opcode::int_and: return emit_binary(operation, Inst::kIdAnd, true);
    case Opcode::int_or: return emit_binary(operation, Inst::kIdOr, true);
    case Opcode::int_xor: return emit_binary(operation, Inst::kIdXor, true);
    case Opcode::uint_multiply_high:
    case Opcode::int_floor_divide:
    case Opcode::int_modulo: return emit_wide(operation);
    case Opcode::int_shift_left: return emit_shift(operation, Inst::kIdShl, Inst::kIdShlx);
    case Opcode::uint_shift_right: return emit_shift(operation, Inst::kIdShr, Inst::kIdShrx);
    case Opcode::int_shift_right: return emit_shift(operation, Inst::kIdSar, Inst::kIdSarx);
    case Opcode::int_select: return emit_select(operation);
    case Opcode::float_add: return emit_binary(operation, Inst::kIdAddsd, true);
    case Opcode::float_subtract: return emit_binary(operation, Inst::kIdSubsd, false);
    case Opcode::float_multiply: return emit_binary(operation, Inst::kIdMulsd, true);
    case Opcode::float_divide: return emit_binary(operation, Inst::kIdDivsd, false);
    case Opcode::float_minimum: return emit_binary(operation, Inst::kIdMinsd, false);
    case Opcode::float_maximum: return emit_binary(operation, Inst::kIdMaxsd, false);
    case Opcode::float_negate: a_.xorpd(in_place_xmm(), registers_.pooled(sign_bit, true)); return;
    case Opcode::float_absolute: a_.andpd(in_place_xmm(), registers_.pooled(~sign_bit, true)); return;
    case Opcode::float_square_root:
    case Opcode::float_floor: {
      constexpr int downwards = 9;
      const Xmm number = in_place_xmm();
      operation.opcode == Opcode::float_floor ? a_.roundsd(number, number, downwards) : a_.sqrtsd(number, number);
      return;
    }
    case Opcode::int_to_float: {
      const Operand number = register_or_memory(operation[0]);
      const Xmm result = as_xmm(registers_.define());
      a_.xorps(result, result);  // The conversion would otherwise wait for the register's old value.
      a_.emit(Inst::kIdCvtsi2sd, result, number);
      return;
    }
    case Opcode::float_to_int: {
      const Operand number = operand(operation[0]);
      a_.emit(Inst::kIdCvttsd2si, gpq(registers_.define()), number);
      return;
    }
    case Opcode::single_to_float: {
      const Gp bits = registers_.use(operation[0]).r32();
      const Xmm result = as_xmm(registers_.define());
      a_.movd(result, bits);
      a_.cvtss2sd(result, result);
      return;
    }
    case Opcode::float_to_single: {
      const Operand number = operand(operation[0]);
      a_.xorps(xmm15, xmm15);
      a_.emit(Inst::kIdCvtsd2ss, xmm15, number);
      a_.movd(gpq(registers_.define()).r32(), xmm15);
      return;
    }
    case Opcode::box_uint:
    case Opcode::box_int: return emit_box_int(operation);
    case Opcode::box_small_int: a_.or_(in_place(), int_tag()); return;
    case Opcode::box_bool: a_.or_(in_place(), Value::false_bits); return;
    case Opcode::box_float: a_.sub(in_place(), int_tag()); return;  // The tag is minus the offset of floats.
    case Opcode::box_character: {
      const Gp code = registers_.use(operation[0]);
      a_.mov(gpq(registers_.define_reusing(operation[0])),
             ptr(r15, code, 3, in_vm(target_.vm.characters.data()).offsetLo32()));
      return;
    }
    case Opcode::unbox_int:
    case Opcode::unbox_uint:
    case Opcode::unbox_wide_int: return emit_unbox_int(operation);
    case Opcode::unbox_bool: a_.and_(in_place().r32(), 1); return;
    case Opcode::unbox_float:
      registers_.copy(operation[0], static_cast<Location>(Gp::kIdAx));
      a_.add(rax, int_tag());
      a_.movq(as_xmm(registers_.define()), rax);
      return;
    case Opcode::interior: {
      const Gp object = registers_.use(operation[0]);
      a_.lea(gpq(registers_.define_reusing(operation[0])), ptr(object, static_cast<std::int32_t>(operation.word)));
      return;
    }
    case Opcode::load:
    case Opcode::load_element: return emit_load(operation);
    case Opcode::store:
    case Opcode::store_element: return registers_.store(operation.arguments().back(), address_of(operation));
    case Opcode::write_barrier: return emit_write_barrier(operation);
    case Opcode::set_shape:
      a_.mov(dword_ptr(registers_.use(operation[0])),
             static_cast<std::uint32_t>(operation.descriptor<KnownShape>().id));
      return;
    case Opcode::widen_list:
      a_.or_(byte_ptr(registers_.use(operation[0]), offsetof(Object, flags)), operation.word);
      return;
    case Opcode::reserve_list: return emit_reserve_list(operation);
    case Opcode::allocate: return emit_allocate(operation.descriptor<Allocation>());
    case Opcode::call: return emit_call(operation);
    case Opcode::call_assembler: return emit_call_assembler(operation);
    default:
      if (is_comparison(operation.opcode)) emit_comparison(operation);
  }
}

void generate(Assembler& assembler, const Target& target, const Trace& trace, const GuardDescriptor* origin,
              MachineCode& code, Listing* listing) {
  CodeGenerator(assembler, target, trace, code, listing).run(origin);
}

}  // namespace viper::jit
