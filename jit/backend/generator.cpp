// Emits the machine code for each operation. Slow paths and the guards' stubs go after the trace, out of line.
#include <algorithm>
#include <cstddef>
#include <cstring>
#include <functional>
#include <optional>

#include "interp/accelerator.h"
#include "jit/backend/registers.h"
#include "runtime/objects/int.h"
#include "runtime/objects/tuple.h"

namespace viper::jit {
namespace {

using namespace x86;
using asmjit::Label;
using asmjit::Operand;

class CodeGenerator {
 public:
  CodeGenerator(Assembler& assembler, const Target& target, const Trace& trace, MachineCode& code, Listing* listing)
      : a_(assembler), target_(target), trace_(trace), code_(code), listing_(listing), registers_(assembler, trace) {}

  void run(const GuardDescriptor* origin) {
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

 private:
  // The listing.

  void mark(std::size_t position) {
    if (position < listing_->comments.size() && !listing_->comments[position].empty())
      a_.comment(("; " + listing_->comments[position]).c_str());
    resume_mark(static_cast<Ref>(position));
  }

  void resume_mark(Ref operation) {
    if (listing_ == nullptr) return;
    const auto* logger = static_cast<const asmjit::StringLogger*>(a_.logger());
    listing_->marks.push_back({static_cast<std::uint32_t>(a_.offset()),
                               static_cast<std::uint32_t>(logger != nullptr ? logger->dataSize() : 0), operation});
  }

  Ref marked() const { return listing_ != nullptr ? listing_->marks.back().operation : Ref::none; }

  // Before each way into C++, so that a profiler can find this frame from there. Uses rax.
  void note_call_out() {
    if (listing_ == nullptr || !listing_->notes_calls) return;
    a_.mov(rax, word_of(target_.call_out));
    a_.mov(ptr(rax, offsetof(CallOut, frame)), rbp);
    a_.mov(dword_ptr(rax, offsetof(CallOut, address)), static_cast<std::int32_t>(word_of(here())));
  }

  // Entering and leaving.

  void begin(const GuardDescriptor* origin) {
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

  void end() {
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

  std::uint8_t* here() const { return code_.start + a_.offset(); }

  void emit_label(TargetToken* token) {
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

  const TargetToken* move_to_label(const ResOperation& jump) {
    const auto* token = jump.descriptor<const TargetToken*>();
    std::vector<Registers::Move> moves;
    for (std::size_t index = 0; index < token->locations.size(); ++index)
      moves.push_back({jump[index], token->locations[index]});
    registers_.move_all(std::move(moves));
    return token;
  }

  // Makes a loop's poll its back edge, which saves a jump, if the poll's exit needs nothing but the label's arguments.
  bool close_loop(std::size_t poll_position) {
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

  CondCode test_poll() {
    a_.cmp(rsp, in_vm(&target_.vm.execution.poll_word));
    return CondCode::kB;
  }

  void emit_jump(const ResOperation& jump) {
    const TargetToken* token = move_to_label(jump);
    frame_size_ = std::max(frame_size_, token->frame_size);
    for (const auto& [own, label] : labels_)
      if (own == token) return void(a_.jmp(label));
    a_.jmp(token->address);
  }

  // Starts a slow path, which comes back to where `rejoin` is bound. It may use only what it captured.
  template <class Body>
  Label slow_path(Label rejoin, Body body) {
    const Label start = a_.newLabel();
    slow_paths_.emplace_back([this, start, rejoin, body, operation = marked()] {
      resume_mark(operation);
      a_.bind(start);
      body();
      a_.jmp(rejoin);
    });
    return start;
  }

  // Runs the body, out of line, if the condition holds.
  template <class Body>
  void rarely(CondCode condition, Body body) {
    const Label rejoin = a_.newLabel();
    a_.j(condition, slow_path(rejoin, body));
    a_.bind(rejoin);
  }

  void call_stub(const std::uint8_t* stub, const Operand& first, const Operand& second = rax) {
    a_.emit(Inst::kIdPush, first);
    a_.emit(Inst::kIdPush, second);
    note_call_out();
    a_.call(stub);
  }

  // Operands.

  Mem in_vm(const void* address, std::uint32_t size = 8) const {
    return ptr(r15, static_cast<std::int32_t>(word_of(address) - word_of(&target_.vm)), size);
  }
  Mem int_tag() { return registers_.pooled(Value::int_tag); }
  static Xmm as_xmm(int number) { return xmm(number - first_xmm); }
  std::int64_t number_in(Ref constant) const { return static_cast<std::int64_t>(trace_[constant].word); }

  Mem address_of(const ResOperation& access) {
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

  Operand operand(Ref ref) { return registers_.is_fused(ref) ? address_of(trace_[ref]) : registers_.operand(ref); }
  Operand register_or_memory(Ref ref) { return registers_.is_immediate(ref) ? registers_.use(ref) : operand(ref); }

  // Sets the flags, and gives the condition under which the value is true. For `float_equal`, parity means false too.
  CondCode test(Ref value) {
    if (registers_.is_fused(value)) return compare(trace_[value]);
    const Gp number = registers_.use(value);
    a_.test(number, number);
    return CondCode::kNotZero;
  }

  CondCode compare(const ResOperation& comparison) {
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
  CondCode test_kind(const Gp& value, Word kinds) {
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
  void skip_if_kind(const Gp& value, Word kinds, const Label& label) {
    const CondCode otherwise = test_kind(value, kinds);
    a_.short_().j(negateCond(otherwise), label);
  }

  void test_small(const Gp& number) {
    a_.mov(rax, number);
    a_.shl(rax, 16);
    a_.sar(rax, 16);
    a_.cmp(rax, number);
  }

  // Guards. Each is called once its operands are in place, so that the locations it records are the final ones.

  void describe_guard(const ResOperation& guard) {
    GuardDescriptor& descriptor = code_.guards.emplace_back();
    descriptor.exit = &code_.exits[guard.exit];
    descriptor.operation = static_cast<Ref>(&guard - trace_.operations.data());
    descriptor.locations.reserve(descriptor.exit->values.size());
    for (const Ref value : descriptor.exit->values) descriptor.locations.push_back(registers_.location_of(value));
    stubs_.push_back(a_.newLabel());
  }

  void note_jump() {
    auto& ends = code_.guards.back().jump_ends;
    ends[ends[0] == nullptr ? 0 : 1] = here();
  }

  void leave_if(CondCode condition) {
    a_.long_().j(condition, stubs_.back());
    note_jump();
  }

  void emit_guard(const ResOperation& guard) {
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

  bool is_fused_float_equality(Ref ref) const {
    return registers_.is_fused(ref) && trace_[ref].opcode == Opcode::float_equal;
  }

  void pass_if_word_sized(const Gp& value, bool is_signed, const Label& passed) {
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
  std::optional<CondCode> test_guard(const ResOperation& guard, const Label& passed) {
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

  // Arithmetic.

  void emit_binary(const ResOperation& operation, Inst::Id instruction, bool commutes) {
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

  void emit_shift(const ResOperation& operation, Inst::Id classic, Inst::Id modern) {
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
  void emit_wide(const ResOperation& operation) {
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

  void emit_comparison(const ResOperation& comparison) {
    const CondCode condition = compare(comparison);
    const Gp result = gpq(registers_.define());
    a_.set(condition, al);
    if (comparison.opcode == Opcode::float_equal) {
      a_.setnp(result.r8());
      a_.and_(al, result.r8());
    }
    a_.movzx(result.r32(), al);
  }

  void emit_select(const ResOperation& operation) {
    const CondCode condition = test(operation[0]);
    const Operand chosen = register_or_memory(operation[1]);
    a_.emit(Inst::cmovccFromCond(condition), gpq(registers_.define_from(operation[2])), chosen);
  }

  // Boxes.

  void emit_box_int(const ResOperation& operation) {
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

  void emit_unbox_int(const ResOperation& operation) {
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

  void emit_load(const ResOperation& operation) {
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

  void emit_allocate(Allocation allocation) {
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

  void emit_write_barrier(const ResOperation& operation) {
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

  void emit_reserve_list(const ResOperation& operation) {
    const Gp list = registers_.use(operation[0]);
    const Gp length = registers_.use(operation[1]);
    a_.emit(Inst::kIdCmp, length, operand(operation[2]));
    rarely(CondCode::kE, [this, list] { call_stub(target_.stubs.grow_list, list); });
  }

  // Calls.

  void adjust_depth(int change) {
    if (change != 0) a_.add(in_vm(&target_.vm.execution.depth_left), change);
  }

  // An Arguments struct is passed on the stack, and the values that it points to go right after it.
  void pack_arguments(const ResOperation& call) {
    const std::span<const Ref> values = call.arguments().subspan(2);
    const auto* keywords = std::bit_cast<const Tuple*>(trace_[call[1]].word);
    outgoing_bytes_ = std::max(outgoing_bytes_, sizeof(Arguments) + sizeof(Word) * values.size());
    for (std::size_t index = 0; index < values.size(); ++index)
      registers_.store(values[index],
                       qword_ptr(rsp, static_cast<std::int32_t>(sizeof(Arguments) + sizeof(Word) * index)));
    a_.lea(rax, ptr(rsp, sizeof(Arguments)));
    a_.mov(ptr(rsp, offsetof(Arguments, values)), rax);
    a_.mov(qword_ptr(rsp, offsetof(Arguments, count)), values.size() - (keywords != nullptr ? keywords->length : 0));
    registers_.store(call[1], qword_ptr(rsp, offsetof(Arguments, keywords)));
  }

  void emit_call(const ResOperation& call) {
    const Helper& helper = *call.descriptor<const Helper*>();
    const bool is_native = helper.convention == Helper::Convention::native;
    const bool is_host = helper.convention == Helper::Convention::host;
    const bool takes_vm = is_native || helper.convention == Helper::Convention::with_vm;
    std::vector<Registers::Move> moves;
    if (is_native) pack_arguments(call);
    std::size_t words = takes_vm ? 1 : 0;
    int doubles = 0;
    for (std::size_t index = is_host ? 1 : 0; !is_native && index < call.arguments().size(); ++index) {
      const int number =
          trace_[call[index]].type == Type::floating ? first_xmm + doubles++ : c_argument_registers[words++];
      moves.push_back({call[index], static_cast<Location>(number)});
    }
    registers_.prepare_call(std::move(moves), kept_by_c);
    if (takes_vm) a_.mov(rdi, r15);
    adjust_depth(-call.depth);
    note_call_out();
    a_.mov(rax, is_native || is_host ? trace_[call[0]].word : word_of(helper.address));
    a_.call(rax);
    adjust_depth(call.depth);
    if (call.type == Type::floating) return registers_.define_in(first_xmm);
    if (call.type != Type::nothing) a_.mov(gpq(registers_.define()), rax);
  }

  void emit_call_assembler(const ResOperation& call) {
    const std::span<const Ref> inputs = call.arguments().subspan(1);
    std::vector<Registers::Move> moves;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      if (index < entry_registers.size()) {
        moves.push_back({inputs[index], static_cast<Location>(entry_registers[index])});
        continue;
      }
      if (index == entry_registers.size()) {
        registers_.reserve(rdx_number);
        a_.mov(rdx, word_of(target_.arguments));
      }
      registers_.store(inputs[index], qword_ptr(rdx, static_cast<std::int32_t>(sizeof(Word) * index)));
    }
    moves.push_back({call[0], static_cast<Location>(rdx_number)});
    registers_.prepare_call(std::move(moves), 0);
    adjust_depth(-call.depth);
    a_.mov(rax, ptr(rdx, offsetof(Bytecode, native_entry)));
    a_.test(rax, rax);
    rarely(CondCode::kZ, [this] {
      note_call_out();
      a_.mov(rax, word_of(target_.stubs.call_interpreted));
    });
    a_.call(rax);
    a_.cmp(rax, resume_interpreting.bits());
    rarely(CondCode::kE, [this] {
      note_call_out();
      a_.call(target_.stubs.finish_interpreted);
    });
    adjust_depth(call.depth);
    a_.mov(gpq(registers_.define()), rax);
  }

  void emit(const ResOperation& operation) {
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

  Assembler& a_;
  const Target& target_;
  const Trace& trace_;
  MachineCode& code_;
  Listing* listing_;
  Registers registers_;
  std::vector<std::function<void()>> slow_paths_;
  std::vector<Label> stubs_;  // one for each guard
  std::vector<std::pair<TargetToken*, Label>> labels_;
  std::size_t frame_size_end_ = 0;
  std::size_t outgoing_bytes_ = 0;
  std::uint32_t frame_size_ = 0;
};

}  // namespace

void generate(Assembler& assembler, const Target& target, const Trace& trace, const GuardDescriptor* origin,
              MachineCode& code, Listing* listing) {
  CodeGenerator(assembler, target, trace, code, listing).run(origin);
}

}  // namespace viper::jit
