// The recorder's frames, exits and control flow.
#include "jit/recorder/recorder.h"

#include <algorithm>
#include <utility>

#include "interp/helpers.h"
#include "jit/observer.h"

namespace viper::jit {

Value call_bound(Vm& vm, Function* function, std::span<const Word> parameters) {
  Interpreter& interpreter = interpreter_of(vm);
  Bytecode* code = bytecode_of(function);
  MUST(check_stack(vm) && interpreter.check_room(code));
  Frame* frame = push_frame(vm.execution, code, function, ReturnMode::native);
  frame->instruction = code->instructions;
  for (std::size_t index = 0; index < parameters.size(); ++index)
    frame->registers()[index] = Value::from_bits(parameters[index]);
  return interpreter.run(true);
}

Recorder::Recorder(Vm& owner, Contexts& contexts, const Options& options)
    : Builder(owner), contexts_(contexts), options_(options) {
  frames_.reserve(most_frames + 2);
}

// Starting and ending.

void Recorder::start_at_entry(Bytecode* code, std::span<const Word> function_and_parameters) {
  push(code, input(Type::reference, function_and_parameters[0]), ReturnMode::native);
  for (std::size_t index = 1; index < function_and_parameters.size(); ++index)
    top().registers[index - 1] = input(Type::reference, function_and_parameters[index]);
}

void Recorder::start_in_frame(const Context& context, std::span<const Word> slots) {
  std::vector<Ref> inputs;
  for (const Word slot : slots) inputs.push_back(input(Type::reference, slot));
  restore_frames(context, ExitKind::anchor, inputs);
}

void Recorder::start_at_exit(const Exit& exit, std::span<const Word> values) {
  const std::vector<VirtualState::Variable>& variables = exit.state->variables;
  std::vector<Type> types(values.size());
  for (std::size_t index = 0; index < variables.size(); ++index) types[index] = variables[index].type;
  for (std::size_t index = 0; index < exit.hoisted.size(); ++index)
    if (exit.hoisted[index] >= 0) types[exit.hoisted[index]] = exit.loop->input_type(index);
  std::vector<Ref> inputs;
  for (std::size_t index = 0; index < values.size(); ++index) inputs.push_back(input(types[index], values[index]));
  restore_frames(*exit.context, exit.kind, import_state(*exit.state, inputs, *this));
  if (exit.kind == ExitKind::retry) lengthen_chain(exit.chain);
  is_polymorphic_ = exit.kind == ExitKind::retry && instruction().operation == Operation::load_method;

  has_passed_loop_ = exit.kind == ExitKind::anchor;
  if (exit.kind == ExitKind::raise) unwind_pending();
}

// An instruction that has needed a generic form in one place gets it sooner in any other.
void Recorder::lengthen_chain(std::uint8_t length) {
  constexpr std::uint8_t stride_if_megamorphic = 3;
  std::vector<std::int32_t>& megamorphic = top().code->parts->megamorphic_positions;
  const bool is_known = std::ranges::find(megamorphic, top().position) != megamorphic.end();
  first_chain_ = length + (is_known && length < longest_chain ? stride_if_megamorphic : 1);
  if (!is_known && first_chain_ > longest_chain) megamorphic.push_back(top().position);
}

void Recorder::open_label() {
  label_context = context();
  label_depth_ = frames_.size();
  std::vector<Ref> slots = slots_at(top().position, ExitKind::anchor);
  append({Opcode::label, slots});
  for (Ref& slot : slots) slot = input(Type::reference, word(slot));
  restore_frames(*label_context, ExitKind::anchor, slots);
  has_passed_loop_ = true;
}

void Recorder::end_with_jump() {
  if (has_passed_loop_ || instruction().operation == Operation::loop_header)
    guard_through(exit_at(top().position, ExitKind::interrupt), Opcode::guard_no_poll, {});
  const std::int32_t exit = exit_at(top().position, ExitKind::anchor);
  ResOperation jump{Opcode::jump, trace.exits[exit].values};
  jump.exit = exit;
  append(std::move(jump));
  ending = Ending::jump;
}

void Recorder::take_back_jump() {
  for (std::size_t index = trace.size(); index-- > 0 && trace.operations[index].exit >= 0;)
    trace.operations[index] = {Opcode::removed, {}};
  ending = Ending::none;
}

void Recorder::finish_with(Ref outcome) {
  append({Opcode::finish, {outcome}});
  result = value(outcome);
  ending = Ending::finish;
}

void Recorder::abandon(const char* why) {
  complaint = why;
  ending = Ending::abandon;
}

std::vector<Word> Recorder::slot_values() {
  std::vector<Word> values;
  for (const Ref slot : slots_at(top().position, vm.execution.pending != nullptr ? ExitKind::raise : ExitKind::anchor))
    values.push_back(word(slot));
  return values;
}

Value Recorder::peek_register(Register source) {
  if (source < 0) return top().code->constants[source];
  return slot(source) == Ref::none ? Value() : value(slot(source));
}

// Frames and exits.

const Context* Recorder::context_at(std::int32_t position) {
  return contexts_.intern({top().caller, top().code, position, top().mode});
}

void Recorder::add_frame_slots(std::vector<Ref>& slots, std::int32_t position, std::span<const Register> live) {
  const Context here{nullptr, top().code, position, top().mode};
  if (here.keeps_function()) slots.push_back(top().function);
  if (here.keeps_receiver()) slots.push_back(top().receiver);
  for (const Register source : live) slots.push_back(slot(source) == Ref::none ? empty() : slot(source));
}

std::vector<Ref> Recorder::slots_at(std::int32_t position, ExitKind kind) {
  const std::span<const Register> live = Context{nullptr, top().code, position, top().mode}.live_registers(kind);
  std::vector<Ref> slots;
  slots.reserve(outer_slots_.size() + live.size() + 2);
  slots = outer_slots_;
  add_frame_slots(slots, position, live);
  return slots;
}

void Recorder::restore_frames(const Context& context, ExitKind kind, Refs slots) {
  frames_.clear();
  outer_slots_.clear();
  const Ref* next = slots.data();
  for_each_frame(context, kind, [&](const Context& at, std::span<const Register> live) {
    push(at.code, at.keeps_function() ? *next++ : Ref::none, at.mode);
    top().position = at.position;
    top().was_entered_here = false;
    if (at.keeps_receiver()) top().receiver = *next++;
    for (const Register target : live) slot(target) = *next++;
  });
}

void Recorder::push(Bytecode* code, Ref function, ReturnMode mode) {
  InlinedFrame frame{nullptr, code, 0, mode, function};
  frame.outer_slot_count = outer_slots_.size();
  frame.was_entered_here = true;
  frame.first_operation = trace.size();
  frame.registers.assign(code->prototype().register_count + 1, Ref::none);
  if (!frames_.empty()) {
    frame.caller = context();
    add_frame_slots(outer_slots_, top().position, top().code->liveness().during(top().position));
  }
  keep(code);
  frames_.push_back(std::move(frame));
  retry_exit_ = -1;
}

void Recorder::pop() {
  if (top().was_entered_here)
    top().code->inlined_size =
        std::max(top().code->inlined_size, static_cast<std::int32_t>(trace.size() - top().first_operation));
  outer_slots_.resize(top().outer_slot_count);
  frames_.pop_back();
  retry_exit_ = -1;
}

std::int32_t Recorder::exit_at(std::int32_t position, ExitKind kind) {
  return trace.add_exit(
      {context_at(position), kind, kind == ExitKind::retry ? chain() : std::uint8_t{0}, slots_at(position, kind)});
}

std::int32_t Recorder::retry_exit() {
  if (retry_exit_ < 0) retry_exit_ = exit_at(top().position, ExitKind::retry);
  return retry_exit_;
}

// The main loop.

void Recorder::run() {
  while (ending == Ending::none) {
    retry_exit_ = -1;
    if (std::exchange(may_be_invalid_, false))
      guard_through(exit_at(top().position, ExitKind::interrupt), Opcode::guard_not_invalidated, {});
    if (is_spoiled) return abandon("something that it relied on changed");
    if (must_stay_in_loop) {
      const std::int32_t header = label_context->position;
      const std::int32_t position = frames_.size() < label_depth_ ? -1 : frames_[label_depth_ - 1].position;
      if (position < header || position >= label_context->code->liveness().loop_end(header))
        return abandon("the loop ended");
    }
    if (observer != nullptr) observer->on_step();
    if (should_stop()) return end_with_jump();
    record(instruction());
    ++steps_;
  }
}

bool Recorder::should_stop() {
  const bool is_header = instruction().operation == Operation::loop_header;
  if (steps_ == 0 && (label_context != nullptr || !is_header)) return false;
  if (static_cast<std::int64_t>(trace.size()) > options_.trace_limit ||
      static_cast<std::int64_t>(steps_) > options_.trace_limit)
    return true;
  if (!is_header) return is_frugal && top().code->liveness().is_join(top().position);
  if (context() == label_context) return true;
  // Nothing jumps back to a loop that always ends in its first iteration.
  if (top().code->liveness().loop_end(top().position) == top().position + 1) return false;
  has_passed_loop_ = true;
  if (should_unroll()) return false;
  // A generator usually goes round its loop once for each item, and that is part of its consumer's iteration.
  std::vector<std::int32_t>& passed = top().passed_headers;
  const bool yields = top().code->kind != CodeKind::function ||
                      (top().code->is_hidden && top().code->name->latin1().starts_with("next_"));
  if (frames_.size() == 1 || !yields || !top().was_entered_here ||
      std::ranges::find(passed, top().position) != passed.end())
    return true;
  passed.push_back(top().position);
  return false;
}

// Only a short loop whose few trips are known.
bool Recorder::should_unroll() {
  constexpr std::int64_t most_trips = 4;
  constexpr std::int32_t longest_body = 24;
  const Instruction* header = &instruction();
  const std::int32_t length = top().code->liveness().loop_end(top().position) - top().position;
  if (is_frugal || header[1].operation != Operation::for_next || length > longest_body) return false;
  const auto is_costly = [](const Instruction& at) {
    return at.operation == Operation::loop_header || at.operation == Operation::yield;
  };
  if (std::any_of(header + 1, header + length, is_costly)) return false;
  const Ref source = slot(header[1].b);
  const Ref cursor = slot(header[1].b + 1);
  if (!is_constant(cursor) || !value(cursor).is_small_int()) return false;
  if (value(source).is_exact<Tuple>()) {
    const bool is_known = is_constant(source) || opcode_of(source) == Opcode::allocate;
    return is_known && value(source).as<Tuple>()->length <= most_trips;
  }
  const Ref stop = slot(header[1].b + 2);
  if (!is_constant(source) || !value(source).is_small_int() || !is_constant(stop)) return false;
  return (value(stop).as_small_int() - value(cursor).as_small_int()) / value(source).as_small_int() <= most_trips;
}

void Recorder::record(const Instruction& at) {
  Bytecode* code = top().code;
  const auto site_name = [&] { return code->attribute_sites[at.d].name; };
  switch (at.operation) {
    case Operation::move: return complete(operand(at.b));
    case Operation::load_constant: return complete(reference(code->constant(at.d)));
    case Operation::unbind: return complete(empty());
    case Operation::check_bound:
      if (!observe(is_same(slot(at.a), Value()))) return advance();
      call(helper::raise_unbound_local, {reference(code->constant(at.d))});
      return unwind_pending();
    case Operation::load_global: return record_load_global(code->global_cells[at.d]);
    case Operation::store_global: return record_store_global(code->global_cells[at.d], operand(at.a));
    case Operation::make_cell: {
      const Ref cell = allocate(Layout::cell, sizeof(Cell));
      store(cell, cell_value(code->variable_names, at.a), slot(at.b));
      return complete(cell);
    }
    case Operation::load_cell:
      return record_load_cell(slot(at.b), cell_value(code->variable_names, at.b), helper::raise_unbound_local);
    case Operation::load_free:
      return record_load_cell(load(top().function, member::function_cell(at.b)), cell_value(code->free_names, at.b),
                              helper::raise_unbound_free);
    case Operation::store_cell:
      set(slot(at.a), cell_value(code->variable_names, at.a), operand(at.b));
      return advance();
    case Operation::store_free:
      set(load(top().function, member::function_cell(at.a)), cell_value(code->free_names, at.a), operand(at.b));
      return advance();
    case Operation::load_free_cell: return complete(load(top().function, member::function_cell(at.b)));

    case Operation::unary: return record_unary(static_cast<UnaryOperator>(at.flags), operand(at.b));
    case Operation::logical_not:
    case Operation::jump_if: return record_truth(operand(at.b));
    case Operation::compare: return record_comparison(static_cast<Comparison>(at.flags), operand(at.b), operand(at.c));
    case Operation::is:
    case Operation::jump_if_is: return complete_test(identical(operand(at.b), operand(at.c)));
    case Operation::contains:
    case Operation::jump_if_contains: return record_contains(operand(at.c), operand(at.b));
    case Operation::jump_if_matches: return record_matches(operand(at.b), operand(at.c));
    case Operation::jump: top().position += at.d; return;
    case Operation::loop_header:
    case Operation::check_thrown: return advance();  // The interpreter runs a generator that something is thrown into.
    case Operation::for_prepare: return record_for_prepare(at);
    case Operation::for_next: return record_for_next(at);

    case Operation::get_attribute: return record_get_attribute(slot(at.b), site_name());
    case Operation::set_attribute: return record_set_attribute(slot(at.a), site_name(), operand(at.b));
    case Operation::load_method: return record_load_method(slot(at.b), site_name());
    case Operation::load_super_method: return record_super_method(run_of(at), site_name());
    case Operation::get_item: return record_get_item(operand(at.b), operand(at.c));
    case Operation::set_item: return record_set_item(slot(at.a), operand(at.b), operand(at.c));
    case Operation::get_slice: return record_get_slice(slot(at.b), slot(at.b + 1), slot(at.b + 2));
    case Operation::call: return record_call_instruction(at);
    case Operation::call_unpacked: return record_call_unpacked(slot(at.b), slot(at.b + 1), slot(at.b + 2));
    case Operation::primitive: return record_primitive(at);

    case Operation::build_tuple:
    case Operation::build_list:
    case Operation::build_dict:
    case Operation::build_slice:
    case Operation::build_string:
    case Operation::format: return record_build(at);
    case Operation::list_append:
      if (may_append_unchecked(slot(at.a))) {
        append_item(slot(at.a), operand(at.b));
      } else if (!succeeded(call(helper::append, {slot(at.a), operand(at.b)}))) {
        return;
      }
      return advance();
    case Operation::unpack: return record_unpack(operand(at.b), at.c);
    case Operation::make_function: return record_make_function(at);

    case Operation::return_value:
      if (code->kind != CodeKind::function)
        store(top().receiver, member::generator_state, integer(Generator::finished));
      return leave_frame(operand(at.a), code->kind != CodeKind::function);
    case Operation::raise: return record_raise(at);
    case Operation::reraise: return unwind(slot(at.a), false);
    case Operation::get_handled: return complete(load(vm_address(), member::handled));
    case Operation::set_handled: store(vm_address(), member::handled, slot(at.a)); return advance();
    case Operation::start_generator: return record_start_generator();
    case Operation::yield: return record_yield(at);
    case Operation::delegate: return record_delegate(at);
    default: break;
  }
  if (traits_of(at.operation).flow != Flow::branch)
    return record_binary(binary_operator_of(at), at.flags != 0, operand(at.b), operand(at.c));
  const int comparison = static_cast<int>(at.operation) - static_cast<int>(Operation::jump_if_less);
  record_comparison(static_cast<Comparison>(comparison), operand(at.b), operand(at.c));
}

// Completing an instruction.

void Recorder::guard_branch(Ref condition, std::int32_t if_true, std::int32_t if_false) {
  const bool truth = word(condition) != 0;
  if (!is_constant(condition))
    guard_through(exit_at(truth ? if_false : if_true, ExitKind::branch),
                  truth ? Opcode::guard_true : Opcode::guard_false, {condition});
  top().position = truth ? if_true : if_false;
}

void Recorder::branch(Ref condition, bool may_retry) {
  const std::int32_t target = top().position + instruction().d;
  const std::int32_t next = top().position + 1;
  const auto [if_true, if_false] = instruction().flags != 0 ? std::pair(target, next) : std::pair(next, target);
  if (!may_retry || !select_between(condition, if_true, if_false)) guard_branch(condition, if_true, if_false);
}

// For an instruction whose outcome is a truth value, given as 0 or 1.
void Recorder::complete_test(Ref flag, bool may_retry) {
  const Instruction& at = instruction();
  if (traits_of(at.operation).flow == Flow::branch) return branch(flag, may_retry);
  const bool is_negated = at.operation == Operation::logical_not ||
                          ((at.operation == Operation::is || at.operation == Operation::contains) && at.flags != 0);
  slot(at.a) = apply(Opcode::box_bool, is_negated ? negated(flag) : flag);
  advance();
}

// The counterpart of ReturnMode::outcome. The side effects have happened, so no guard here may retry.
void Recorder::complete(Ref outcome) {
  const Instruction& at = instruction();
  switch (at.operation) {
    case Operation::for_next: {
      const bool has_item = !value(outcome).is_exhausted();
      const Ref is_done = is_same(outcome, Value::exhausted());
      const Ref before = slot(at.a);
      // Each way has its own idea of the target register: the exit is made under the other way's.
      slot(at.a) = has_item ? before : outcome;
      guard_branch(is_done, top().position + at.d, top().position + 1);
      slot(at.a) = has_item ? outcome : before;
      return;
    }
    case Operation::set_attribute:
    case Operation::set_item: return advance();
    case Operation::for_prepare: slot(at.a + 1) = slot(at.a + 2) = none(); break;
    case Operation::load_method:
    case Operation::load_super_method: slot(at.a + 1) = empty(); break;
    case Operation::unpack:
      for (std::int32_t index = 0; index < at.c; ++index) slot(at.a + index) = load(outcome, member::tuple_item(index));
      return advance();
    case Operation::delegate: break;
    default:
      if (at.operation == Operation::logical_not || at.operation == Operation::contains ||
          traits_of(at.operation).flow == Flow::branch)
        return complete_test(
            opcode_of(outcome) == Opcode::box_bool ? trace[outcome][0] : apply(Opcode::unbox_bool, outcome), false);
  }
  slot(at.a) = outcome;
  advance();
}

void Recorder::leave_frame(Ref outcome, bool has_finished_generator) {
  if (frames_.size() == 1) return finish_with(outcome);
  const bool initializes = top().mode == ReturnMode::initializer;
  const Ref instance = top().receiver;
  if (initializes && opcode_of(outcome) != Opcode::allocate) observe(is_same(outcome, Value::none()));
  pop();
  const Instruction& at = instruction();
  if (initializes && value(outcome).is_none()) return complete(instance);
  if (initializes || (has_finished_generator && traits_of(at.operation).flow != Flow::branch)) {
    call(initializes ? helper::raise_bad_initializer_result : helper::raise_stop_iteration, {outcome});
    return unwind_pending();
  }
  if (!has_finished_generator) return complete(outcome);
  if (at.operation == Operation::delegate) slot(at.a) = outcome;
  top().position += at.d;
}

Ref Recorder::call(const Helper& helper, Refs arguments) {
  ResOperation operation{Opcode::call, arguments, word_of(&helper), helper.result};
  if (helper.purity == Helper::Purity::runs_script) {
    operation.depth = static_cast<std::uint8_t>(frames_.size());
    may_be_invalid_ = true;
  }
  is_calling = true;
  const Ref outcome = emit(std::move(operation));
  is_calling = false;
  return outcome;
}

// Guards that a call goes as it did this time. If it raised, follows the exception.
bool Recorder::succeeded(Ref outcome) {
  if (value(outcome)) {
    guard_through(exit_at(top().position, ExitKind::raise), Opcode::guard_no_exception, {outcome});
    return true;
  }
  // Should it not raise, the result comes back as if from a function that only returns it.
  if (instruction().operation == Operation::delegate) {
    abandon("a delegate raised");
    return false;
  }
  push(bytecode_of(hidden_function(vm, "protocols", "identity")), Ref::none, ReturnMode::outcome);
  slot(0) = outcome;
  guard_through(exit_at(0, ExitKind::branch), Opcode::guard_exception, {outcome});
  pop();
  unwind_pending();
  return false;
}

void Recorder::complete_call(const Helper& helper, std::initializer_list<Ref> arguments) {
  if (const Ref outcome = call(helper, arguments); succeeded(outcome)) complete(outcome);
}

void Recorder::complete_native(const Helper& helper, NativeBody body, Refs values, Tuple* keywords) {
  std::vector<Ref> arguments{constant(Type::integer, word_of(body)), reference(keywords)};
  arguments.insert(arguments.end(), values.begin(), values.end());
  if (const Ref outcome = call(helper, arguments); succeeded(outcome)) complete(outcome);
}

}  // namespace viper::jit
