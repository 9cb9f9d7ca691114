// The dispatch loop. A call from script to script pushes a frame and stays in the loop.
//
// No local with a destructor may be alive at a dispatch: a computed goto would skip it.
#include "interp/arithmetic.h"
#include "interp/bytecode/primitives.h"
#include "interp/helpers.h"
#include "interp/interpreter.h"
#include "runtime/gc/charge.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/exception.h"
#include "runtime/objects/generator.h"
#include "runtime/objects/sequence.h"
#include "runtime/objects/slice.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/operators.h"
#include "runtime/stop.h"

namespace viper {
namespace {

void suspend(Frame* frame, Generator* generator, const Instruction* instruction, bool has_started) {
  const std::int32_t position = frame->code->position_of(instruction);
  for (const Register live : frame->code->liveness().during(position))
    generator->slots()[live].set(generator, frame->registers()[live]);
  generator->state = 2 * std::int64_t{position} + (has_started ? 1 : 0);
}

// Whether the frame that was just left ran a generator to its end, as opposed to yielding or making one.
bool finished_generator(const Frame* frame) {
  return has_started_generator(frame->code, frame->instruction) && frame->receiver.as<Generator>()->is_finished();
}

bool can_resume(Value iterator, Layout layout) {
  return iterator.is_object() && iterator.as_object()->layout == layout && iterator.as<Generator>()->state >= 0;
}

[[gnu::noinline]] void refill_site(Interpreter& interpreter, Bytecode* code, AttributeSite& site, Value object,
                                   bool is_store) {
  site.plan = interpreter.plan_for(object, site.name, is_store);
  interpreter.note_warm(code);
}

[[gnu::noinline]] void refill_super_site(Interpreter& interpreter, Bytecode* code, AttributeSite& site, Class* after,
                                         Value self) {
  site.plan = plan_super_get(interpreter.vm, after, self, site.name);
  site.plan.shape = shape_id_of(self);
  site.plan.offset = static_cast<std::uint32_t>(after->shape);  // One code can serve the methods of many classes.
  interpreter.note_warm(code);
}

Class* class_to_bind(const Vm& vm, Value object) {
  return object.is<Class>() ? object.as<Class>() : class_of(vm, object);
}

}  // namespace

#define DISPATCH()                                           \
  do {                                                       \
    if constexpr (notes_position) FRAME->instruction = pc;   \
    goto* handlers[static_cast<std::size_t>(pc->operation)]; \
  } while (false)
#define NEXT()  \
  {             \
    ++pc;       \
    DISPATCH(); \
  }
#define BRANCH(truth)                  \
  {                                    \
    if ((truth) == (pc->flags != 0)) { \
      pc += pc->d;                     \
      DISPATCH();                      \
    }                                  \
    NEXT();                            \
  }
#define OPERAND(field) ((pc->field < 0 ? constants : registers)[pc->field])
#define CHECKED_AS(checked, ...)                                      \
  ({                                                                  \
    const auto checked = (__VA_ARGS__);                               \
    if (__builtin_expect(detail::has_failed(checked), 0)) goto raise; \
    checked;                                                          \
  })
#define CHECKED_NUMBER(number, ...) CHECKED_AS(VIPER_JOIN(checked_, number), __VA_ARGS__)
#define CHECKED(...) CHECKED_NUMBER(__COUNTER__, __VA_ARGS__)
#define FINISH(...)                          \
  {                                          \
    registers[pc->a] = CHECKED(__VA_ARGS__); \
    NEXT();                                  \
  }
#define RUN std::span<const Value>(registers + pc->b, pc->c)
#define RUN_ARGUMENTS \
  Arguments { registers + pc->b, static_cast<std::size_t>(pc->c) }
#define FRAME (reinterpret_cast<Frame*>(registers) - 1)
#define SWITCH_TO(frame)                   \
  {                                        \
    Frame* const switched = (frame);       \
    registers = switched->registers();     \
    constants = switched->code->constants; \
    pc = switched->instruction;            \
  }
#define CALL(function, arguments, mode)                       \
  {                                                           \
    FRAME->instruction = pc;                                  \
    SWITCH_TO(CHECKED(push_call(function, arguments, mode))); \
    goto enter;                                               \
  }
#define RESUME(generator, sent)                                                                 \
  {                                                                                             \
    FRAME->instruction = pc;                                                                    \
    SWITCH_TO(CHECKED(push_generator((generator).as<Generator>(), sent, ReturnMode::outcome))); \
    DISPATCH();                                                                                 \
  }

template <bool notes_position>
Value Interpreter::dispatch(bool is_entering) {
#define AS_HANDLER(name, ...) &&do_##name,
  static const void* const handlers[] = {VIPER_BYTECODES(AS_HANDLER)};
  Execution& execution = vm.execution;
  Value* registers = nullptr;
  const Value* constants = nullptr;
  const Instruction* pc = nullptr;
  std::int32_t* countdown = nullptr;
  Value result;

  SWITCH_TO(execution.frame);
  if (!is_entering) goto carry_on;
  if (pc != FRAME->code->instructions) DISPATCH();

enter:
  if (execution.poll_is_due()) CHECKED(handle_poll(vm));
  countdown = &FRAME->code->entry_countdown;
  if (--*countdown > 0) DISPATCH();
hot:
  if (!accelerator) {
    *countdown = INT32_MAX;
    goto past_header;
  }
  FRAME->instruction = pc;
  result = accelerator->on_hot(FRAME, *countdown);
  if (!result) goto abandon_frame;
  if (result != resume_interpreting) goto leave;
  SWITCH_TO(execution.frame);
carry_on:
  if (execution.pending != nullptr) goto raise;
past_header:
  if (pc->operation != Operation::loop_header) DISPATCH();
  if (pc->flags == 0 && execution.poll_is_due()) CHECKED(handle_poll(vm));
  NEXT();

do_loop_header:
  if (pc->flags != 0 && execution.pending != nullptr) NEXT();
  countdown = &FRAME->code->loop_countdowns[pc->d];
  if (--*countdown <= 0) [[unlikely]]
    goto hot;
  if (execution.poll_is_due()) [[unlikely]]
    goto past_header;
  NEXT();

do_jump:
  pc += pc->d;
  DISPATCH();

  // Variables.

do_move:
  registers[pc->a] = OPERAND(b);
  NEXT();
do_load_constant:
  registers[pc->a] = constants[~pc->d];
  NEXT();
do_unbind:
  registers[pc->a] = Value();
  NEXT();
do_check_bound:
  if (!registers[pc->a]) CHECKED(helpers::raise_unbound_local(vm, constants[~pc->d].as<Str>()));
  NEXT();
do_load_global: {
  NameCell* cell = FRAME->code->global_cells[pc->d];
  Value value = cell->value();
  if (!value && cell->builtin) value = cell->builtin->value();
  registers[pc->a] = value ? value : CHECKED(helpers::load_global(vm, cell));
  NEXT();
}
do_store_global: {
  NameCell* cell = FRAME->code->global_cells[pc->d];
  const Value value = OPERAND(a);
  if (cell->is_mutable() && cell->value() && cell->kind.admits(value)) {
    *cell->slot = value;
    write_barrier(cell->dict, value);
  } else {
    helpers::store_global(vm, cell, value);
  }
  NEXT();
}
do_make_cell:
  FINISH(new_cell(vm, registers[pc->b]));
do_load_cell: {
  const Value value = registers[pc->b].as<Cell>()->value;
  FINISH(value ? value : helpers::raise_unbound_local(vm, constants[~pc->d].as<Str>()));
}
do_store_cell: {
  auto* cell = registers[pc->a].as<Cell>();
  cell->value.set(cell, OPERAND(b));
  NEXT();
}
do_load_free: {
  const Value value = FRAME->function->cells()[pc->b]->value;
  FINISH(value ? value : helpers::raise_unbound_free(vm, constants[~pc->d].as<Str>()));
}
do_store_free: {
  Cell* cell = FRAME->function->cells()[pc->a];
  cell->value.set(cell, OPERAND(b));
  NEXT();
}
do_load_free_cell:
  FINISH(FRAME->function->cells()[pc->b].get());

  // Operators.

#define ARITHMETIC(name)                                                                \
  do_##name : {                                                                         \
    const Value quick = quick_arithmetic<BinaryOperator::name>(OPERAND(b), OPERAND(c)); \
    if (!quick) [[unlikely]]                                                            \
      goto any_binary;                                                                  \
    registers[pc->a] = quick;                                                           \
    NEXT();                                                                             \
  }
  ARITHMETIC(add)
  ARITHMETIC(subtract)
  ARITHMETIC(multiply)
  ARITHMETIC(divide)
  ARITHMETIC(floor_divide)
  ARITHMETIC(modulo)
  ARITHMETIC(shift_left)
  ARITHMETIC(shift_right)
  ARITHMETIC(bit_and)
  ARITHMETIC(bit_or)
  ARITHMETIC(bit_xor)
do_power:
do_matrix_multiply:
any_binary:
  FINISH(
      (pc->flags != 0 ? in_place_operation : binary_operation)(vm, binary_operator_of(*pc), OPERAND(b), OPERAND(c), 0));
do_unary:
  FINISH(unary_operation(vm, static_cast<UnaryOperator>(pc->flags), OPERAND(b)));
do_logical_not:
  FINISH(Value::boolean(!*CHECKED(truth_of(vm, OPERAND(b)))));
do_compare:
  FINISH(compare(vm, static_cast<Comparison>(pc->flags), OPERAND(b), OPERAND(c)));
do_is:
  FINISH(Value::boolean(is_identical(OPERAND(b), OPERAND(c)) != (pc->flags != 0)));
do_contains:
  FINISH(Value::boolean(*CHECKED(contains(vm, OPERAND(c), OPERAND(b))) != (pc->flags != 0)));

  // Branches.

do_jump_if: {
  const Value value = OPERAND(b);
  if (value.is_bool()) BRANCH(value.as_bool());
  if (value.is_small_int()) BRANCH(value != Value::small_int(0));
  BRANCH(!value.is_none() && *CHECKED(truth_of_object(vm, value)));
}
#define COMPARISON(name)                                                                     \
  do_jump_if_##name : {                                                                      \
    const Value left = OPERAND(b);                                                           \
    const Value right = OPERAND(c);                                                          \
    if (both_small_ints(left, right)) [[likely]]                                             \
      BRANCH(apply_comparison(Comparison::name, left.as_small_int(), right.as_small_int())); \
    if (double first = 0, second = 0; as_doubles(left, right, first, second))                \
      BRANCH(apply_comparison(Comparison::name, first, second));                             \
    if (left.is_exact<Str>() && right.is_exact<Str>())                                       \
      BRANCH(compare_strings(Comparison::name, left.as<Str>(), right.as<Str>()));            \
    BRANCH(*CHECKED(compare_truth(vm, Comparison::name, left, right)));                      \
  }
  COMPARISON(less)
  COMPARISON(less_equal)
  COMPARISON(equal)
  COMPARISON(not_equal)
  COMPARISON(greater)
  COMPARISON(greater_equal)
do_jump_if_is: {
  const Value left = OPERAND(b);
  const Value right = OPERAND(c);
  BRANCH(left == right || (!right.is_none() && is_identical(left, right)));
}
do_jump_if_contains:
  BRANCH(*CHECKED(contains(vm, OPERAND(c), OPERAND(b))));
do_jump_if_matches:
  BRANCH(*CHECKED(exception_matches(vm, OPERAND(b), OPERAND(c))));

do_for_prepare:
  CHECKED(helpers::prepare_loop(vm, OPERAND(b), registers + pc->a));
  NEXT();
do_for_next: {
  Value* state = registers + pc->b;
  const std::int64_t cursor = state[1].as_small_int();
  if (state[0].is_small_int()) {
    const std::int64_t step = state[0].as_small_int();
    if (step > 0 ? cursor >= state[2].as_small_int() : cursor <= state[2].as_small_int()) goto do_jump;
    registers[pc->a] = state[1];
    state[1] = Value::small_int(cursor + step);
    NEXT();
  }
  if (state[0].as_object()->shape == exact_shape(Layout::list)) {
    const List* list = state[0].as<List>();
    if (cursor >= list->length) goto do_jump;
    state[1] = Value::small_int(cursor + 1);
    registers[pc->a] = list->at(cursor);
    NEXT();
  }
  if (can_resume(state[0], Layout::generator)) RESUME(state[0], Value::none());
  const Value item = CHECKED(helpers::next_in_loop(vm, state));
  if (item.is_exhausted()) goto do_jump;
  registers[pc->a] = item;
  NEXT();
}

// Attributes and items.

#define PLANNED_SITE(object, is_store)                       \
  AttributeSite& site = FRAME->code->attribute_sites[pc->d]; \
  if (site.plan.shape != shape_id_of(object)) [[unlikely]]   \
  refill_site(*this, FRAME->code, site, object, is_store)

do_get_attribute: {
  const Value object = registers[pc->b];
  PLANNED_SITE(object, false);
  if (site.plan.action == AttributeAction::inline_field) [[likely]] {
    registers[pc->a] = field_at(object.as_object(), site.plan.offset);
    NEXT();
  }
  if (site.plan.action == AttributeAction::getter)
    CALL(static_cast<Function*>(site.plan.target), (Arguments{registers + pc->b, 1}), ReturnMode::result);
  FINISH(helpers::follow_get_plan(vm, site.plan, object, site.name));
}
do_set_attribute: {
  const Value object = registers[pc->a];
  const Value value = OPERAND(b);
  PLANNED_SITE(object, true);
  const bool adds = site.plan.action == AttributeAction::add_inline_field;
  if ((adds || site.plan.action == AttributeAction::inline_field) && site.plan.field->kind.admits(value)) [[likely]] {
    if (adds) object.as_object()->shape = site.plan.field->id;
    field_at(object.as_object(), site.plan.offset).set(object.as_object(), value);
    NEXT();
  }
  CHECKED(helpers::follow_set_plan(vm, site.plan, object, site.name, value));
  NEXT();
}
do_load_method: {
  const Value object = registers[pc->b];
  PLANNED_SITE(object, false);
  if (site.plan.action == AttributeAction::method || site.plan.action == AttributeAction::class_method) [[likely]] {
    registers[pc->a] = site.plan.target;
    registers[pc->a + 1] = site.plan.action == AttributeAction::method ? object : class_to_bind(vm, object);
    NEXT();
  }
  registers[pc->a] = CHECKED(helpers::follow_get_plan(vm, site.plan, object, site.name));
  registers[pc->a + 1] = Value();
  NEXT();
}
do_load_super_method: {
  const Value super = registers[pc->b];
  const Value after = registers[pc->b + 1];
  const Value self = registers[pc->b + 2];
  AttributeSite& site = FRAME->code->attribute_sites[pc->d];
  if (super == Value(core_class(vm, Layout::super)) && after.is<Class>()) {
    if (site.plan.shape != shape_id_of(self) || ShapeId{site.plan.offset} != after.as_object()->shape)
      refill_super_site(*this, FRAME->code, site, after.as<Class>(), self);
    if (site.plan.action == AttributeAction::method) {
      registers[pc->a] = site.plan.target;
      registers[pc->a + 1] = self;
      NEXT();
    }
  }
  registers[pc->a] = CHECKED(helpers::get_super_attribute(vm, super, after, self, site.name));
  registers[pc->a + 1] = Value();
  NEXT();
}

do_get_item: {
  const Value container = OPERAND(b);
  const Value key = OPERAND(c);
  if (key.is_small_int()) {
    std::int64_t index = key.as_small_int();
    if (container.is_exact<List>()) {
      if (normalise_index(index, container.as<List>()->length)) FINISH(container.as<List>()->at(index));
    } else if (container.is_exact<Tuple>()) {
      if (normalise_index(index, container.as<Tuple>()->length)) FINISH(container.as<Tuple>()->at(index));
    } else if (container.is_exact<Str>() && !container.as<Str>()->is_wide()) {
      if (normalise_index(index, container.as<Str>()->length)) FINISH(vm.characters[container.as<Str>()->at(index)]);
    }
  }
  FINISH(get_item(vm, container, key));
}
do_set_item: {
  const Value container = registers[pc->a];
  const Value key = OPERAND(b);
  if (std::int64_t index = key.as_small_int();
      key.is_small_int() && container.is_exact<List>() && normalise_index(index, container.as<List>()->length)) {
    container.as<List>()->set(index, OPERAND(c));
    NEXT();
  }
  CHECKED(set_item(vm, container, key, OPERAND(c)));
  NEXT();
}
do_get_slice:
  FINISH(helpers::get_slice(vm, registers[pc->b], registers[pc->b + 1], registers[pc->b + 2]));

  // Calls.

do_call: {
  Value callee = registers[pc->b];
  Value* values = registers + pc->b + 2;
  std::size_t count = pc->c;
  const auto prepend = [&](Value self) {
    *--values = self;
    ++count;
  };
  if (pc->flags != 0 && values[-1]) {
    prepend(values[-1]);
  } else if (callee.is<BoundMethod>()) {
    prepend(callee.as<BoundMethod>()->self);
    callee = callee.as<BoundMethod>()->function;
  }
  CallSite& site = FRAME->code->call_sites[pc->d];
  if (site.keywords != nullptr) count -= site.keywords->length;
  ReturnMode mode = ReturnMode::result;
  const Layout layout = callee.is_object() ? callee.as_object()->layout : Layout::none;

  if (layout == Layout::native_function) {
    auto* native = callee.as<NativeFunction>();
    if (native->body == nullptr) {
      callee = CHECKED(native->script_body ? native->script_body.get() : script_body_of(vm, native));
    } else if (site.keywords == nullptr && count >= native->fewest_arguments && count <= native->most_arguments &&
               (!native->owner || (count != 0 && class_of(vm, values[0]) == native->owner.get()))) {
      FINISH(native->body(vm, {values, count}));
    } else {
      FINISH(call_native(vm, native, {values, count, site.keywords}));
    }
  } else if (layout != Layout::function) {
    const bool constructs = layout == Layout::type && values == registers + pc->b + 2;
    if (constructs && site.constructed_class != callee.as_object()->shape) {
      site.construction = plan_construction(vm, callee.as<Class>());
      site.constructed_class = callee.as_object()->shape;
      note_warm(FRAME->code);
    }
    if (!constructs || site.construction.shape == nullptr || site.construction.initializer == nullptr)
      FINISH(call(vm, callee, {values, count, site.keywords}));
    const Shape* shape = site.construction.shape;
    callee = site.construction.initializer;
    prepend(vm.heap.allocate(instance_size(shape, sizeof(Object)), header_word(shape->id, Layout::object)));
    mode = ReturnMode::initializer;
  }

  auto* function = callee.as<Function>();
  Bytecode* code = bytecode_of(function);
  FRAME->instruction = pc;
  if (site.keywords == nullptr && static_cast<std::int64_t>(count) == code->plain_arity) [[likely]] {
    CHECKED(check_room(code));
    registers = push_frame(execution, code, function, mode)->registers();
    for (std::size_t index = 0; index < count; ++index) registers[index] = values[index];
    constants = code->constants;
    pc = code->instructions;
  } else {
    SWITCH_TO(CHECKED(push_call(function, {values, count, site.keywords}, mode)));
  }
  if (mode == ReturnMode::initializer) FRAME->receiver = values[0];
  goto enter;
}
do_call_unpacked:
  FINISH(helpers::call_unpacked(vm, registers[pc->b], registers[pc->b + 1], registers[pc->b + 2]));
do_primitive:
  FINISH(primitive_at(pc->d).body(vm, RUN_ARGUMENTS));

do_return_value:
  result = OPERAND(a);
  if (FRAME->code->kind != CodeKind::function) FRAME->receiver.as<Generator>()->state = Generator::finished;
leave: {
  Frame* left = FRAME;
  pop_frame(execution, left);
  if (left->mode == ReturnMode::native) return result;
  SWITCH_TO(left->caller);
  if (left->mode == ReturnMode::result) [[likely]] {
    registers[pc->a] = result;
    NEXT();
  }
  if (left->mode == ReturnMode::initializer)
    FINISH(result.is_none() ? left->receiver : raise_bad_initializer_result(vm, result));

  const bool has_finished = finished_generator(left);
  switch (pc->operation) {
    case Operation::for_next:
      if (has_finished || result.is_exhausted()) goto do_jump;
      break;
    case Operation::delegate:
      registers[pc->a] = result;
      if (has_finished) goto do_jump;
      break;
    case Operation::set_attribute:
    case Operation::set_item: NEXT();
    case Operation::for_prepare: registers[pc->a + 1] = registers[pc->a + 2] = Value::none(); break;
    case Operation::call:
    case Operation::call_unpacked:  // compiled code inlines `next` and `send`
      if (has_finished) CHECKED(helpers::raise_stop_iteration(vm, result));
      break;
    case Operation::unpack:
      for (std::int64_t index = 0; index < pc->c; ++index) registers[pc->a + index] = result.as<Tuple>()->at(index);
      NEXT();
    case Operation::load_super_method:
    case Operation::load_method: registers[pc->a + 1] = Value(); break;
    case Operation::logical_not: result = Value::boolean(!result.as_bool()); break;
    case Operation::contains: result = Value::boolean(result.as_bool() != (pc->flags != 0)); break;
    default:
      if (traits_of(pc->operation).flow == Flow::branch) BRANCH(result.as_bool());
  }
  registers[pc->a] = result;
  NEXT();
}

  // Building values.

do_build_tuple:
  FINISH(new_tuple(vm, RUN));
do_build_list:
  FINISH(new_list(vm, RUN));
do_build_dict:
  FINISH(helpers::build_dict(vm, RUN_ARGUMENTS));
do_build_slice:
  FINISH(new_slice(vm, registers[pc->b], registers[pc->b + 1], registers[pc->b + 2]));
do_build_string:
  FINISH(concatenate_all(vm, RUN));
do_format:
  FINISH(helpers::format(vm, OPERAND(b), OPERAND(c), pc->flags));
do_list_append:
  CHECKED(append_checked(vm, registers[pc->a].as<List>(), OPERAND(b)));
  NEXT();
do_unpack: {
  const Value source = OPERAND(b);
  const bool fits = source.is_exact<Tuple>() && source.as<Tuple>()->length == pc->c;
  const Tuple* items = fits ? source.as<Tuple>() : CHECKED(unpack(vm, source, pc->c));
  for (std::int64_t index = 0; index < pc->c; ++index) registers[pc->a + index] = items->at(index);
  NEXT();
}
do_make_function: {
  Bytecode* code = CHECKED(nested_code(FRAME->code, pc->d));
  FINISH(helpers::make_function(vm, code, registers + pc->b, pc->flags != 0));
}

  // Generators.

do_start_generator: {
  Generator* generator = helpers::make_generator(vm, FRAME->function, FRAME->code);
  suspend(FRAME, generator, pc, false);
  FRAME->instruction = pc;
  result = generator;
  goto leave;
}
do_yield: {
  auto* generator = FRAME->receiver.as<Generator>();
  suspend(FRAME, generator, pc, true);
  if ((pc->flags & ~generator->flags & Generator::closes_on_death) != 0) vm.heap.finalize_on_death(generator);
  generator->flags = (generator->flags & ~Generator::yielded_item) | pc->flags;
  result = OPERAND(b);
  goto leave;
}
do_check_thrown:
  CHECKED(registers[pc->a]);
  NEXT();
do_delegate: {
  const Value iterator = registers[pc->b];
  const Value sent = registers[pc->c];
  if (sent && (can_resume(iterator, Layout::generator) || can_resume(iterator, Layout::coroutine)) &&
      (sent.is_none() || !iterator.as<Generator>()->is_unstarted()))
    RESUME(iterator, sent);
  const Delegated step = delegate_to(vm, iterator, sent);
  registers[pc->a] = CHECKED(step.value);
  if (step.is_finished) goto do_jump;
  NEXT();
}

  // Exceptions.

do_get_handled:
  FINISH(execution.handled);
do_set_handled:
  execution.handled = registers[pc->a];
  NEXT();
do_reraise:
  execution.pending = registers[pc->a].as<Exception>();
  goto find_handler;
do_raise:
  static_cast<void>(helpers::raise(vm, OPERAND(a), pc->flags != 0 ? OPERAND(b) : Value()));
raise:
  if (execution.is_stopping()) static_cast<void>(raise_stop(vm, execution.stop));  // C++ may have replaced it.
  if (!FRAME->code->is_hidden) add_traceback(vm, execution.pending, FRAME->code, FRAME->code->position_of(pc));
find_handler:
  if (const Handler* handler = FRAME->code->prototype().handler_at(FRAME->code->position_of(pc));
      handler != nullptr && !execution.is_stopping()) {
    const bool lacks_memory = (execution.pending->flags & for_lack_of_memory) != 0;
    registers[handler->exception] = take_pending(vm);
    pc = FRAME->code->instructions + handler->target;
    if (!lacks_memory) DISPATCH();
    FRAME->instruction = pc;
    return resume_interpreting;
  }
  if (has_started_generator(FRAME->code, pc)) note_generator_failed(vm, FRAME->receiver.as<Generator>());
abandon_frame: {
  Frame* left = FRAME;
  pop_frame(execution, left);
  if (left->mode == ReturnMode::native) return Failure{};
  SWITCH_TO(left->caller);
  goto raise;
}
}

template Value Interpreter::dispatch<false>(bool);
template Value Interpreter::dispatch<true>(bool);

}  // namespace viper
