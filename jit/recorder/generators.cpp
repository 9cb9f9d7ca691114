// Records generators. Resuming one inlines its frame; its registers are fields, so a generator can be virtual.
#include <algorithm>

#include "jit/recorder/recorder.h"

namespace viper::jit {

bool Recorder::resume_generator(Ref generator, Ref sent, Layout layout) {
  const Value concrete = value(generator);
  // A resumer has nothing to fall back on but itself.
  if ((is_generic() && !is_resumer(top().code)) || shape_id_of(concrete) != exact_shape(layout) ||
      concrete.as<Generator>()->state < 0)
    return false;
  auto* code = static_cast<Bytecode*>(concrete.as<Generator>()->code.get());
  const auto runs_same_code = [&](const InlinedFrame& frame) { return frame.code == code; };
  if (frames_.size() >= most_frames || std::ranges::any_of(frames_, runs_same_code)) return false;
  if (concrete.as<Generator>()->is_unstarted() && sent != none()) return false;

  guard_shape(generator);
  promote(load(generator, member::generator_code));
  const auto position = static_cast<std::int32_t>(number(promote(load(generator, member::generator_state))) / 2);
  push(code, code->free_count != 0 ? load(generator, member::generator_function) : Ref::none, ReturnMode::outcome);
  top().receiver = generator;
  top().position = position + 1;
  for (const Register live : code->liveness().during(position))
    slot(live) = load(generator, member::generator_slot(live));
  slot(code->instructions[position].a) = sent;
  store(generator, member::generator_state, integer(Generator::running));
  return true;
}

// Resumes a generator that is not to be inlined, whatever its code. Ref::none if it is not one that can be resumed.
Ref Recorder::call_resumer(Ref generator, Ref sent, Ref when_finished) {
  const ShapeId shape = shape_id_of(value(generator));
  const bool awaits = shape == exact_shape(Layout::coroutine) && instruction().operation == Operation::delegate;
  if ((shape != exact_shape(Layout::generator) && !awaits) || chain() > 2 * longest_chain) return Ref::none;
  guard_shape(generator);
  const Ref state = load(generator, member::generator_state);
  if (!observe(apply(Opcode::int_less_equal, integer(0), state)) ||
      (sent != none() && !observe(apply(Opcode::int_and, state, 1))))
    return Ref::none;
  const Ref code = load(generator, member::generator_code);
  interpreter_of(vm).resumer_of(value(code).as<Bytecode>());
  const Ref resumer = load(code, reference_at(offsetof(Bytecode, resumer)));
  observe(is_same(resumer, Value()));
  return call_compiled(load(resumer, member::function_code), resumer, std::array{generator, sent, when_finished});
}

void Recorder::suspend(Ref generator, bool has_started) {
  const std::span<const Register> live = top().code->liveness().during(top().position);
  for (const Register source : live)
    set(generator, member::generator_slot(source), slot(source) == Ref::none ? empty() : slot(source));
  store(generator, member::generator_state, integer(2 * std::int64_t{top().position} + (has_started ? 1 : 0)));
}

void Recorder::record_start_generator() {
  Bytecode* code = top().code;
  const std::int32_t slot_count = code->prototype().register_count;
  const std::size_t size = sizeof(Generator) + slot_count * sizeof(Value);
  if (size > largest_cell || top().mode == ReturnMode::initializer) return abandon("a generator cannot be made inline");
  const Ref generator = allocate(layout_for(code->kind), size);
  store(generator, member::generator_code, reference(code));
  store(generator, member::generator_function, top().function);
  store(generator, member::generator_slot_count, integer(slot_count));
  suspend(generator, false);
  leave_frame(generator, false);
}

void Recorder::record_yield(const Instruction& at) {
  const Ref generator = top().receiver;
  if ((at.flags & Generator::closes_on_death) != 0 &&
      !observe(apply(Opcode::int_and, load(generator, member::generator_flags), Generator::closes_on_death)))
    call(helper::finalize_on_death, {generator});
  if (at.flags != 0 || top().code->kind == CodeKind::async_generator) {
    const Ref others = apply(Opcode::int_and, load(generator, member::generator_flags), ~Generator::yielded_item);
    store(generator, member::generator_flags, apply(Opcode::int_or, others, at.flags));
  }
  suspend(generator, true);
  leave_frame(operand(at.b), false);
}

void Recorder::record_delegate(const Instruction& at) {
  const Ref iterator = slot(at.b);
  const Ref sent = value(slot(at.c)).is_none() && observe(is_same(slot(at.c), Value::none())) ? none() : slot(at.c);
  if (resume_generator(iterator, sent) || resume_generator(iterator, sent, Layout::coroutine)) return;
  const std::int32_t next = top().position + 1;
  const std::int32_t done = top().position + at.d;
  if (sent == none() && !is_generic() && can_step(value(iterator), 0)) {
    const Ref item = step(iterator);
    slot(at.a) = item == Ref::none ? none() : item;
    top().position = item == Ref::none ? done : next;
    return;
  }
  if (const Ref outcome = call_resumer(iterator, sent, none()); outcome != Ref::none) {
    if (!succeeded(outcome)) return;
    slot(at.a) = outcome;
    return guard_branch(apply(Opcode::int_equal, load(iterator, member::generator_state), Generator::finished), done,
                        next);
  }
  const Ref outcome = call(helper::delegate, {iterator, sent});
  if (!succeeded(outcome)) return;
  const Ref has_returned = call(helper::has_returned, {outcome});
  slot(at.a) = call(helper::delegated_value, {outcome});
  guard_branch(has_returned, done, next);
}

}  // namespace viper::jit
