// A toy language for testing the optimizer: a row of slots, dynamic types, and instructions that cannot fail.
//
// An instruction is defined by the operations that it records, so interpreting one is recording it and dropping the
// trace. Every exit can be resumed, which lets optimised code leave earlier than the recorded trace would.
#pragma once

#include "jit/trace/trace.h"
#include "runtime/vm.h"
#include "tests/jit/randomness.h"

namespace viper::jit::testing {

struct Instruction {
  enum class Action : std::uint8_t {
    loop_start,
    loop_end,  // counts in `target` up to `number`, going back to `destination`
    skip_if,
    constant,
    move,
    arithmetic,
    float_arithmetic,
    compare,
    promote,
    new_record,
    get_field,
    set_field,
    count_in_field,
    swap_flag,
    swap_handled,
    change_shape,
    new_tuple,
    new_list,
    get_item,
    set_item,
    append,
    call,
  };
  static constexpr std::size_t no_slot = 99;

  Action action;
  std::size_t target = 0;
  std::size_t left = 0;
  std::size_t right = 0;  // or `no_slot`, which stands for `number`
  Opcode opcode = Opcode::removed;
  std::int64_t number = 0;
  std::size_t choice = 0;  // of a field, a shape, a helper or a constant
  std::size_t destination = 0;
};

using Program = std::vector<Instruction>;
inline constexpr std::size_t slot_count = 12;

// Two nested loops.
Program random_program(Random& random);

class ToyMachine final : public Emitter {
 public:
  explicit ToyMachine(const Program& code);

  bool has_ended() const { return position == program.size(); }
  std::string describe() const;

  // Runs one instruction, unrecorded.
  void interpret();
  void resume(const Exit& exit, std::span<const Word> values);

  // Starts `trace` from the slots, or from an exit.
  void begin_trace();
  void begin_bridge(const Trace& parent, const Exit& origin, std::span<const Word> values);
  void record_label();
  void record_instruction();
  // With a `jump` or an `exit`.
  void end_trace(Opcode opcode);

  Ref emit(ResOperation operation) override;
  Ref constant(Type type, Word word) override { return trace.constant(type, word); }

  const Program& program;
  Vm vm;
  std::size_t position = 0;
  std::array<Word, slot_count> slots{};
  Trace trace;

  std::array<Value, 3> globals;  // two records and a list
  std::string output;

 private:
  Word word(Ref ref) const { return trace.is_constant(ref) ? trace[ref].word : words_[index_of(ref)]; }
  Value value(Ref ref) const { return Value::from_bits(word(ref)); }
  Ref note(ResOperation operation, Word result);
  void take_inputs();

  std::int32_t exit_to(ExitKind kind, std::size_t resumed);
  void guard(ResOperation operation, std::int32_t exit = -1);
  bool decide(Ref condition);
  void branch(Ref condition, std::size_t if_true);

  Value inspect(Ref boxed);
  Ref as_integer(Ref boxed);
  Ref as_float(Ref boxed);
  Ref checked(Opcode opcode, Ref left, Ref right);
  Ref arithmetic(Opcode opcode, Ref left, Ref right);
  Ref comparison(const Instruction& instruction);
  Ref right_integer(const Instruction& instruction);

  Ref load(Ref base, Place place, Type type) { return emit({Opcode::load, {base}, word_of(place), type}); }
  void store(Ref base, Place place, Ref stored);
  Ref new_record(ShapeId shape, Ref first, Ref second);
  Ref new_sequence(Layout layout, Ref first, Ref second);
  Ref get_item(Ref sequence, Ref index);
  void put_item(Ref list, Ref index_or_none, Ref item);
  Ref call(const Instruction& instruction);
  Ref perform(const Instruction& instruction);

  std::vector<Word> words_;
  std::vector<Ref> refs_;  // of the slots
  std::int32_t retry_exit_ = -1;
  std::size_t next_position_ = 0;
};

}  // namespace viper::jit::testing
