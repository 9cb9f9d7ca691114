// Emits the machine code for each operation. Slow paths and the guards' stubs go after the trace, out of line.
#pragma once

#include <functional>
#include <optional>

#include "jit/backend/registers.h"

namespace viper::jit {

class CodeGenerator {
 public:
  CodeGenerator(x86::Assembler& assembler, const Target& target, const Trace& trace, MachineCode& code,
                Listing* listing)
      : a_(assembler), target_(target), trace_(trace), code_(code), listing_(listing), registers_(assembler, trace) {}
  void run(const GuardDescriptor* origin);

 private:
  // generator.cpp
  void mark(std::size_t position);
  void resume_mark(Ref operation);
  Ref marked() const { return listing_ != nullptr ? listing_->marks.back().operation : Ref::none; }
  void note_call_out();
  void begin(const GuardDescriptor* origin);
  void end();
  std::uint8_t* here() const { return code_.start + a_.offset(); }
  void emit_label(TargetToken* token);
  const TargetToken* move_to_label(const ResOperation& jump);
  bool close_loop(std::size_t poll_position);
  x86::CondCode test_poll();
  void emit_jump(const ResOperation& jump);
  // Starts a slow path, which comes back to where `rejoin` is bound. It may use only what it captured.
  template <class Body>
  asmjit::Label slow_path(asmjit::Label rejoin, Body body) {
    const asmjit::Label start = a_.newLabel();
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
  void rarely(x86::CondCode condition, Body body) {
    const asmjit::Label rejoin = a_.newLabel();
    a_.j(condition, slow_path(rejoin, body));
    a_.bind(rejoin);
  }
  void call_stub(const std::uint8_t* stub, const asmjit::Operand& first, const asmjit::Operand& second = x86::rax);
  x86::Mem in_vm(const void* address, std::uint32_t size = 8) const;
  x86::Mem int_tag() { return registers_.pooled(Value::int_tag); }
  static x86::Xmm as_xmm(int number) { return x86::xmm(number - first_xmm); }
  std::int64_t number_in(Ref constant) const { return static_cast<std::int64_t>(trace_[constant].word); }
  x86::Mem address_of(const ResOperation& access);
  asmjit::Operand operand(Ref ref) {
    return registers_.is_fused(ref) ? address_of(trace_[ref]) : registers_.operand(ref);
  }
  asmjit::Operand register_or_memory(Ref ref) {
    return registers_.is_immediate(ref) ? registers_.use(ref) : operand(ref);
  }
  x86::CondCode test(Ref value);
  x86::CondCode compare(const ResOperation& comparison);
  x86::CondCode test_kind(const x86::Gp& value, Word kinds);
  void skip_if_kind(const x86::Gp& value, Word kinds, const asmjit::Label& label);
  void test_small(const x86::Gp& number);

  // guards.cpp
  void describe_guard(const ResOperation& guard);
  void note_jump();
  void leave_if(x86::CondCode condition);
  void emit_guard(const ResOperation& guard);
  bool is_fused_float_equality(Ref ref) const;
  void pass_if_word_sized(const x86::Gp& value, bool is_signed, const asmjit::Label& passed);
  std::optional<x86::CondCode> test_guard(const ResOperation& guard, const asmjit::Label& passed);

  // values.cpp
  void emit_binary(const ResOperation& operation, x86::Inst::Id instruction, bool commutes);
  void emit_shift(const ResOperation& operation, x86::Inst::Id classic, x86::Inst::Id modern);
  void emit_wide(const ResOperation& operation);
  void emit_comparison(const ResOperation& comparison);
  void emit_select(const ResOperation& operation);
  void emit_box_int(const ResOperation& operation);
  void emit_unbox_int(const ResOperation& operation);
  void emit_load(const ResOperation& operation);
  void emit_allocate(Allocation allocation);
  void emit_write_barrier(const ResOperation& operation);
  void emit_reserve_list(const ResOperation& operation);

  // calls.cpp
  void adjust_depth(int change);
  void pack_arguments(const ResOperation& call);
  void emit_call(const ResOperation& call);
  void emit_call_assembler(const ResOperation& call);

  // generator.cpp: any operation but a guard.
  void emit(const ResOperation& operation);

  x86::Assembler& a_;
  const Target& target_;
  const Trace& trace_;
  MachineCode& code_;
  Listing* listing_;
  Registers registers_;
  std::vector<std::function<void()>> slow_paths_;
  std::vector<asmjit::Label> stubs_;  // one for each guard
  std::vector<std::pair<TargetToken*, asmjit::Label>> labels_;
  std::size_t frame_size_end_ = 0;
  std::size_t outgoing_bytes_ = 0;
  std::uint32_t frame_size_ = 0;
};

}  // namespace viper::jit
