// The register allocator: one scan forwards, in step with code generation. When registers run out, the value whose
// next use is furthest away goes to a spill slot.
#pragma once

#include "jit/backend/machine.h"

namespace viper::jit {

class Registers {
 public:
  struct Move {
    Ref value;
    Location destination;
  };

  Registers(x86::Assembler& assembler, const Trace& trace);

  // An operation that its only user emits as part of itself: a comparison as flags, a load as a memory operand.
  bool is_fused(Ref ref) const { return of(ref).is_fused; }
  bool is_live_after(Ref ref) const { return of(ref).last_use > position_; }

  // Registers that an operation asks for stay its own until `end`, which frees the values that it used last.
  void begin(std::size_t position);
  void end();

  // Says where an input is.
  void place(Ref input, Location location);
  Location location_of(Ref ref) const;

  x86::Gp use(Ref ref) { return x86::gpq(load(ref)); }
  x86::Xmm use_xmm(Ref ref) { return x86::xmm(load(ref) - first_xmm); }
  // A register, a memory operand or, for a 32-bit constant, an immediate.
  asmjit::Operand operand(Ref ref);
  bool is_immediate(Ref ref) const;
  x86::Mem pooled(Word word, bool is_vector = false);

  // A register for the current operation's result: none of its operands', or else, holding a copy of `source`,
  // the register of that operand if this is its last use.
  int define();
  int define_from(Ref source);
  int define_reusing(Ref operand);  // for an instruction that reads `operand` before it writes
  void define_in(int number);
  // Empties a register that an instruction insists on.
  void reserve(int number);
  bool dies_here(Ref ref) const { return of(ref).number >= 0 && !is_live_after(ref); }

  // Moves the call's arguments into place, and all that outlives the call out of the registers that it changes.
  void prepare_call(std::vector<Move> arguments, RegisterSet kept);
  void copy(Ref value, Location destination);
  void store(Ref value, const x86::Mem& destination);
  void move_all(std::vector<Move> moves);

  // Chooses where a label wants its arguments, moves them there, and starts afresh with the inputs that follow it.
  std::vector<Location> cross_label(bool is_loop);
  // Tells the values that the closing jump passes where they should end up.
  void aim_at(std::span<const Location> locations);

  int slot_count() const { return static_cast<int>(slot_users_.size()); }
  void emit_pool();

 private:
  struct Usage {
    std::int32_t last_use = -1;
    std::int32_t next_use = -1;  // an index into `uses_`
    std::int32_t use_count = 0;
    std::int32_t slot = -1;
    std::int8_t number = -1;
    std::int8_t hint = -1;
    bool is_fused = false;
    bool is_in_exit = false;
  };
  struct Use {
    std::int32_t position;
    std::int32_t next;
  };
  struct Pooled {
    Word word;
    bool is_vector;
    asmjit::Label label;
  };

  Usage& of(Ref ref) { return usages_[index_of(ref)]; }
  const Usage& of(Ref ref) const { return usages_[index_of(ref)]; }
  Ref current() const { return static_cast<Ref>(position_); }
  RegisterSet class_of(Ref ref) const { return trace_[ref].type == Type::floating ? xmm_registers : general_registers; }

  void find_fusable();
  void note_use(Ref ref, std::int32_t position, bool wants_register);
  std::int32_t next_use_of(Ref ref);
  int load(Ref ref);
  int take_register(Ref ref);
  void assign(Ref ref, int number);
  void spill(int number);
  int new_slot();
  void forget(Ref ref);
  void copy(Location source, Location destination);
  std::vector<Location> choose_loop_locations(std::span<const Ref> arguments, std::span<const Ref> inputs);

  x86::Assembler& a_;
  const Trace& trace_;
  std::vector<Usage> usages_;
  std::vector<Use> uses_;
  std::vector<std::vector<Ref>> dying_;  // by position
  std::vector<std::int32_t> next_call_;  // by position
  std::array<Ref, first_slot> holders_;
  std::vector<int> slot_users_;
  std::vector<Pooled> pool_;
  RegisterSet occupied_ = 0;
  RegisterSet locked_ = 0;
  RegisterSet hinted_ = 0;
  std::int32_t position_ = 0;
};

}  // namespace viper::jit
