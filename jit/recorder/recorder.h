// Runs bytecode on symbolic frames, writing down what it does as a trace. It inlines the calls that it meets.
//
// An instruction's guards come before its side effects, so a guard that fails can have the interpreter do the whole
// instruction. Each `record_` function either does the instruction, or gives up before any side effect; what has no
// fast path becomes a call to the helper that the interpreter uses.
#pragma once

#include "interp/interpreter.h"
#include "jit/deopt/context.h"
#include "jit/options.h"
#include "jit/recorder/builder.h"
#include "jit/recorder/helpers.h"

namespace viper::jit {

class Observer;

// Runs a function whose parameters are already bound.
Value call_bound(Vm& vm, Function* function, std::span<const Word> parameters);

class Recorder final : public Builder {
 public:
  enum class Ending : std::uint8_t {
    none,
    jump,     // at the anchor for `context()`
    finish,   // the outermost frame has ended, with `result`
    abandon,  // the trace is of no use
  };

  Recorder(Vm& owner, Contexts& contexts, const Options& options);

  void start_at_entry(Bytecode* code, std::span<const Word> function_and_parameters);
  void start_in_frame(const Context& context, std::span<const Word> slots);
  void start_at_exit(const Exit& exit, std::span<const Word> values);
  // Makes the place where recording stands the start of a loop.
  void open_label();
  // Ends the trace where recording stands; `take_back_jump` undoes it.
  void end_with_jump();
  void take_back_jump();

  void run();

  const Context* context() { return context_at(top().position); }
  std::vector<Word> slot_values();
  // Whether so many guards have failed on this instruction that it is recorded without any.
  bool is_generic() const { return chain() > longest_chain; }

  // Keeps the code that a busy loop causes in step with its branches, not its paths: stops at joins, and inlines
  // little.
  bool is_frugal = false;
  // Stops the combinations of types from multiplying: records every instruction in its generic form.
  bool ignores_types = false;
  // Gives up if the iteration being recorded turns out to be the loop's last.
  bool must_stay_in_loop = false;

  const Frame* const frame_below = vm.execution.frame;
  Ending ending = Ending::none;
  Value result;
  const Context* label_context = nullptr;
  const char* complaint = "";  // why it was abandoned

  // For an observer, which is called before each instruction.
  Observer* observer = nullptr;
  Value peek_register(Register source);  // empty if it has no value
  const char* why_not_inlined = "";      // of the latest call that was not
  volatile bool is_calling = false;      // whether time goes to the script's work, as opposed to recording

 private:
  using Refs = std::span<const Ref>;
  static constexpr std::size_t most_frames = 16;
  static constexpr std::uint8_t longest_chain = 5;
  static constexpr std::size_t most_inline_items = 64;

  struct InlinedFrame {
    const Context* caller;
    Bytecode* code;
    std::int32_t position;
    ReturnMode mode;
    Ref function = Ref::none;
    Ref receiver = Ref::none;
    std::vector<Ref> registers;
    std::size_t outer_slot_count = 0;
    std::size_t first_operation = 0;
    bool was_entered_here = false;  // as opposed to before this trace began
    std::vector<std::int32_t> passed_headers;
  };

  // recorder.cpp
  InlinedFrame& top() { return frames_.back(); }
  const Instruction& instruction() { return top().code->instructions[top().position]; }
  Ref& slot(int target) { return top().registers[target]; }
  Ref operand(Register source) { return source < 0 ? reference(top().code->constants[source]) : slot(source); }
  std::vector<Ref> run_of(const Instruction& at) { return {&slot(at.b), &slot(at.b) + at.c}; }
  const Context* context_at(std::int32_t position);
  void add_frame_slots(std::vector<Ref>& slots, std::int32_t position, std::span<const Register> live);
  std::vector<Ref> slots_at(std::int32_t position, ExitKind kind);
  void restore_frames(const Context& context, ExitKind kind, Refs slots);
  std::int32_t exit_at(std::int32_t position, ExitKind kind);
  std::int32_t retry_exit() override;
  std::uint8_t chain() const { return std::max(steps_ == 0 ? first_chain_ : 0, ignores_types ? longest_chain + 1 : 0); }
  void lengthen_chain(std::uint8_t length);
  void push(Bytecode* code, Ref function, ReturnMode mode);
  void pop();
  void abandon(const char* why);
  bool should_stop();
  bool should_unroll();
  void record(const Instruction& at);
  void advance() { ++top().position; }
  void finish_with(Ref value);
  void branch(Ref condition, bool may_retry);
  void guard_branch(Ref condition, std::int32_t if_true, std::int32_t if_false);
  void complete(Ref outcome);
  void complete_test(Ref flag, bool may_retry = true);
  void leave_frame(Ref outcome, bool has_finished_generator);
  Ref call(const Helper& helper, Refs arguments);
  Ref call(const Helper& helper, std::initializer_list<Ref> arguments) { return call(helper, Refs(arguments)); }
  bool succeeded(Ref outcome);
  void complete_call(const Helper& helper, std::initializer_list<Ref> arguments);
  void complete_native(const Helper& helper, NativeBody body, Refs values, Tuple* keywords = nullptr);

  // selection.cpp
  bool is_selectable(Ref ref);
  bool run_arm(std::span<const std::int32_t> positions, std::vector<Ref>& registers);
  bool select_between(Ref condition, std::int32_t if_true, std::int32_t if_false);

  // variables.cpp
  Ref read_name(NameCell* cell);
  void record_load_global(NameCell* cell);
  void record_store_global(NameCell* cell, Ref stored);
  Member cell_value(const Tuple* names, std::int64_t index);
  void record_load_cell(Ref cell, Member place, const Helper& complain);
  void record_make_function(const Instruction& at);

  // arithmetic.cpp
  void record_binary(BinaryOperator operation, bool in_place, Ref left, Ref right);
  Ref int_arithmetic(BinaryOperator operation, Ref left, Ref right);
  Ref float_arithmetic(BinaryOperator operation, Ref left, Ref right);
  Ref checked(Opcode opcode, Ref left, Ref right);
  void record_unary(UnaryOperator operation, Ref operand);
  void record_comparison(Comparison comparison, Ref left, Ref right);
  Ref compare_plainly(Comparison comparison, Ref left, Ref right);
  Ref compare_numbers(Comparison comparison, Ref left, Ref right, bool are_floats);
  Ref compare_strings(Comparison comparison, Ref left, Ref right);
  Ref compare_tuples(Comparison comparison, Ref left, Ref right);
  Ref identical(Ref left, Ref right);
  Ref plain_truth(Ref tested);
  void record_truth(Ref tested);
  bool guard_plain(Ref ref);

  // complex.cpp
  struct ComplexParts {
    Ref real;
    Ref imaginary;
  };
  bool is_complex(Ref ref) const;
  Ref new_complex(ComplexParts parts);
  ComplexParts parts_of(Ref number);
  Ref complex_arithmetic(BinaryOperator operation, Ref left, Ref right);
  Ref complex_magnitude(Ref number);

  // attributes.cpp
  bool guard_plan(Ref object, const AttributePlan& plan);
  Ref field_owner(Ref object, const AttributePlan& plan);
  Ref read_attribute(Ref object, Str* name, const AttributePlan& plan);
  void record_get_attribute(Ref object, Str* name);
  Ref read_native_property(Ref object, Str* name);
  bool call_descriptor(Ref object, Str* name, Ref stored);
  bool store_field(Ref object, const AttributePlan& plan, Ref stored);
  void record_set_attribute(Ref object, Str* name, Ref stored);
  void record_load_method(Ref object, Str* name);
  void record_super_method(Refs run, Str* name);
  Ref bind(Ref function, Ref self);
  Function* script_method(Ref self, Special special);

  // items.cpp
  Ref plain_length(Ref sequence);
  Ref checked_index(Ref index, Ref length);
  Ref item_at(Ref sequence, Ref index);
  Ref list_item(Ref list, Ref index);
  Ref character_at(Ref text, Ref index);
  Ref widen_for(Ref list, Ref stored);
  void store_item(Ref list, Ref index, Ref stored);
  void append_item(Ref list, Ref stored);
  // Under a memory limit, a large allocation is left to the runtime, which can refuse it. These guard their answer.
  bool may_copy_unchecked(Ref length);
  bool may_append_unchecked(Ref list);
  Ref new_list(Refs items);

  void record_get_item(Ref container, Ref key);
  void record_set_item(Ref container, Ref key, Ref stored);
  void record_get_slice(Ref sequence, Ref start, Ref stop);
  Ref plain_contains(Ref container, Ref item);
  void record_contains(Ref container, Ref item);
  void record_unpack(Ref source, std::int32_t count);
  Ref unpack_with_star(Ref source, Ref count, Ref star);
  Ref joined_constants(Refs strings);
  void record_build(const Instruction& at);

  // tables.cpp
  struct Lookup {
    enum class Outcome : std::uint8_t { found, absent, needs_script } outcome;
    Ref base = Ref::none;  // of what was found, with `value` its place
    Member value{};
  };
  Ref new_dict(Refs keys_and_values);
  Ref entry_part(Ref dict, Ref position, Member part);
  Tuple* spread_keywords(Ref dict, std::vector<Ref>& values);
  Ref find_key(Ref table, Ref key);
  Lookup look_up(Ref dict, Ref key);
  bool guard_dict(Ref dict, Special unless_overridden);
  bool guard_changeable_dict(Ref dict);
  bool add_member(Ref set, Ref key);
  bool get_from_dict(Ref dict, Ref key);
  bool set_in_dict(Ref dict, Ref key, Ref stored);

  // packed.cpp
  struct Packed;
  Packed guard_packed(Ref container);
  Ref packed_length(Ref container);
  Ref packed_item(Ref container, Ref key);
  bool store_packed(Ref container, Ref key, Ref stored);

  // host.cpp
  friend class HostCrossings;

  // iteration.cpp
  struct Advance;
  Ref plain_iterator(Ref iterable);
  Ref reverse_iterator(Ref list);
  Ref range_iterator(Ref next, Ref stop, Ref step);
  bool step_through_protocol(Ref iterator);
  bool can_step(Value iterator, int depth);
  Ref peek(Ref iterator, std::vector<Advance>& advances);
  Ref peek_dict(Ref iterator, std::vector<Advance>& advances);
  Ref peek_zip(Ref iterator, std::vector<Advance>& advances);
  Ref step(Ref iterator);
  void record_iterate(Ref iterable);
  void record_for_prepare(const Instruction& at);
  void record_for_next(const Instruction& at);
  void record_next_item(Ref iterator);

  // generators.cpp
  bool resume_generator(Ref generator, Ref sent, Layout layout = Layout::generator);
  Ref call_resumer(Ref generator, Ref sent, Ref when_finished);
  void suspend(Ref generator, bool has_started);
  void record_start_generator();
  void record_yield(const Instruction& at);
  void record_delegate(const Instruction& at);

  // calls.cpp
  void record_call_instruction(const Instruction& at);
  void record_call_unpacked(Ref callee, Ref positional, Ref keywords);
  void record_call(Ref callee, std::vector<Ref> values, Tuple* keywords);
  bool call_function(Ref function, Refs values, Tuple* keywords, Ref instance = Ref::none);
  bool call_function(Function* function, std::initializer_list<Ref> values) {
    return call_function(reference(function), Refs(values), nullptr);
  }
  bool call_protocol(std::string_view name, std::initializer_list<Ref> values);
  Ref default_of(Ref function, std::size_t index);
  bool bind_parameters(Ref function, Refs values, Tuple* keywords, std::vector<Ref>& parameters);
  bool should_inline(const Bytecode* code, Ref function);
  bool inline_if(bool condition, const char* obstacle);
  Ref call_compiled(Ref code, Ref function, Refs parameters);
  bool call_any_function(Ref function, Refs values);
  bool construct(Class* type, Refs values, Tuple* keywords);
  bool construct_through_new(Class* type, Refs values, Tuple* keywords);
  void call_native(NativeFunction* function, Refs values, Tuple* keywords);
  void record_primitive(const Instruction& at);

  // exceptions.cpp
  Ref new_exception(Class* type, Refs arguments);
  void record_raise(const Instruction& at);
  void record_matches(Ref exception, Ref classes);
  Ref is_subclass_of(Class* type, Ref classes);
  void unwind_pending();
  void unwind(Ref exception, bool adds_traceback);

  friend class Intrinsics;

  Contexts& contexts_;
  const Options& options_;
  std::vector<InlinedFrame> frames_;
  std::vector<Ref> outer_slots_;  // of all frames but the innermost
  std::int32_t retry_exit_ = -1;
  std::size_t steps_ = 0;
  std::size_t label_depth_ = 0;

  std::uint8_t first_chain_ = 0;
  bool may_be_invalid_ = false;
  bool has_passed_loop_ = false;
  bool is_polymorphic_ = false;       // a chain of guards led to the next call
  Ref unguarded_callee_ = Ref::none;  // from a method lookup that sees too many classes
};

}  // namespace viper::jit
