#include "tests/jit/toy_machine.h"

#include <utility>

#include "jit/trace/execute.h"
#include "runtime/objects/list.h"
#include "runtime/objects/tuple.h"

namespace viper::jit::testing {
namespace {

using enum Opcode;
using Action = Instruction::Action;

// Records move between the first two shapes and on to the third. None leaves the third or the fourth.
constexpr KnownShape known(ShapeId id) { return {id, id >= record_shape(2)}; }

constexpr Place field(std::size_t index) {
  return {static_cast<std::int32_t>(offsetof(Record, values) + index * sizeof(Value)), Region::attribute};
}
// The optimizer may delay stores to these two.
constexpr Place flag{offsetof(Record, values) + 2 * sizeof(Value), Region::cell};
constexpr Place handled{offsetof(Vm, execution.handled), Region::handled};
constexpr Place counter{offsetof(Record, integers), Region::iterator};
constexpr Place tuple_length{offsetof(Tuple, length), Region::immutable, 8, 0, 1};
constexpr Place list_length{offsetof(List, length), Region::list_length, 8, 0, 1};
constexpr Place list_items{offsetof(List, items), Region::list_storage};
constexpr Place list_capacity{offsetof(List, capacity), Region::list_storage, 8, 0, 1};
constexpr Place list_kinds{offsetof(Object, flags), Region::list_kind, 1};
constexpr Place list_item{0, Region::list_item};

Word scramble(Word number) { return (number ^ (number >> 3)) % 11; }
Value peek(Value record, Word index) { return is_record(record) ? record.as<Record>()->values[index % 2] : record; }
void poke(Value record, Value value) {
  if (is_record(record)) record.as<Record>()->values[0] = value;
}
Value pair(Vm& vm, Value first, Value second) { return new_tuple(vm, {first, second}); }
Value fail_if_odd(Value value, Word number) { return number % 2 == 0 ? value : Value{}; }
void print(ToyMachine* machine, Value value) {
  Description description;
  description.add(value);
  description.add(machine->vm.execution.handled);
  machine->output += std::to_string(std::hash<std::string>{}(description.finish()) % 10000) + " ";
}
void meddle(ToyMachine* machine, Value value) {
  for (const Value victim : {value, machine->globals[0]}) {
    if (victim.is<List>()) append(machine->vm, victim.as<List>(), Value::floating(0.5));
    if (!is_record(victim)) continue;
    auto* record = victim.as<Record>();
    std::swap(record->values[0], record->values[1]);
    if (record->shape < record_shape(2)) record->shape = record_shape(record->shape == record_shape(0) ? 1 : 0);
  }
}

struct Helpers {
  using enum Helper::Purity;
  template <class Function>
  static Helper plain(std::string_view name, Function* function, Type result, Helper::Purity purity, Regions reads = 0,
                      Regions writes = 0) {
    return {name, reinterpret_cast<void (*)()>(function), result, purity, Helper::Convention::plain, reads, writes};
  }

  Helper scrambles = plain("scramble", scramble, Type::integer, pure);
  Helper peeks = plain("peek", peek, Type::reference, pure, regions(Region::attribute));
  Helper pokes = plain("poke", poke, Type::nothing, effectful, 0, regions(Region::attribute));
  Helper pairs{"pair", reinterpret_cast<void (*)()>(pair), Type::reference, removable};
  Helper raises = plain("fail_if_odd", fail_if_odd, Type::reference, effectful);
  Helper prints = plain("print", print, Type::nothing, effectful, all_regions);
  Helper meddles = plain("meddle", meddle, Type::nothing, runs_script);
};

// Each slot mostly holds one sort of value, or few instructions would find anything to do.
class ProgramMaker {
 public:
  explicit ProgramMaker(Random& random) : random_(random), chaos_(random.pick({4, 12, 50})) {
    for (std::size_t count = 3 + random.below(14); count > 0; --count) {
      const auto first = static_cast<std::size_t>(Action::skip_if);
      favourites_.push_back(
          static_cast<Action>(first + random.below(static_cast<std::size_t>(Action::call) + 1 - first)));
    }
  }

  Program make() {
    for (std::size_t slot = 0; slot < slot_count; ++slot) set_number(slot, slot < 2 ? 0 : random_.integer());
    for (const std::size_t slot : floats) program_.push_back({Action::float_arithmetic, slot, slot, 2, float_add});
    for (const std::size_t slot : records)
      program_.push_back({Action::new_record, slot, 2, 7, removed, 0, random_.below(4)});
    for (const std::size_t slot : sequences) program_.push_back({Action::new_list, slot, 3, 4});
    const std::size_t outer = start_loop(0);
    block(random_.below(6));
    const std::size_t inner = start_loop(1);
    block(1 + random_.below(random_.pick({4, 10, 24})));
    end_loop(1, inner, 3 + random_.below(12));
    block(random_.below(4));
    end_loop(0, outer, 1 + random_.below(5));
    return std::move(program_);
  }

 private:
  // Slots 0 and 1 count the loops.
  static constexpr std::array<std::size_t, 3> integers{2, 3, 4};
  static constexpr std::array<std::size_t, 2> floats{5, 6};
  static constexpr std::array<std::size_t, 3> records{7, 8, 9};
  static constexpr std::array<std::size_t, 2> sequences{10, 11};
  using Slots = std::span<const std::size_t>;

  std::size_t any_slot() { return 2 + random_.below(slot_count - 2); }
  std::size_t slot_among(Slots slots) { return random_.one_in(chaos_) ? any_slot() : random_.pick(slots); }
  std::size_t integer_source() { return random_.one_in(3) ? random_.pick({0, 1, 1}) : slot_among(integers); }
  Slots any_sort() { return random_.pick<Slots>({integers, integers, floats, records, records, sequences}); }

  void set_number(std::size_t slot, std::int64_t number) {
    program_.push_back({.action = Action::constant, .target = slot, .number = number});
  }
  std::size_t start_loop(std::size_t slot) {
    set_number(slot, 0);
    program_.push_back({Action::loop_start});
    return program_.size() - 1;
  }
  void end_loop(std::size_t slot, std::size_t start, std::size_t count) {
    program_.push_back({Action::loop_end, slot, slot, 0, removed, static_cast<std::int64_t>(count), 0, start});
  }

  void block(std::size_t length) {
    const std::size_t end = program_.size() + length;
    while (program_.size() < end) {
      program_.push_back(instruction(random_.one_in(8) ? Action::skip_if : random_.pick(favourites_)));
      program_.back().destination = std::min(end, program_.size() + 1 + random_.below(3));
    }
  }

  Instruction instruction(Action action) {
    Instruction made{action, slot_among(integers), integer_source(), integer_source()};
    made.number = random_.integer();
    made.choice = random_.below(420);
    const Slots content = made.choice % 2 == 0 ? Slots(integers) : Slots(records);
    switch (action) {
      case Action::skip_if:
      case Action::compare:
        made.opcode =
            random_.pick({int_less, int_less_equal, int_equal, int_not_equal, uint_less, int_and, float_less, same});
        if (made.opcode == same) made.left = slot_among(records);
        if (made.opcode == same) made.right = slot_among(records);
        if (random_.one_in(2)) made.right = Instruction::no_slot;
        break;
      case Action::constant: made.target = slot_among(made.choice % 7 < 3 ? Slots(integers) : Slots(records)); break;
      case Action::move:
      case Action::promote: {
        const Slots sort = any_sort();
        made.target = slot_among(sort);
        made.left = slot_among(sort);
        break;
      }
      case Action::arithmetic:
        made.opcode = random_.pick({int_add_checked, int_add_checked, int_subtract_checked, int_multiply_checked,
                                    int_add, int_multiply, int_floor_divide, int_modulo, int_and, int_or, int_xor,
                                    int_shift_left, int_shift_right, int_select});
        if (random_.one_in(2)) made.right = Instruction::no_slot;
        break;
      case Action::float_arithmetic:
        made = {action, slot_among(floats), slot_among(floats), slot_among(floats), removed, made.number};
        made.opcode =
            random_.pick({float_add, float_subtract, float_multiply, float_divide, float_minimum, float_negate});
        if (random_.one_in(3)) made.right = Instruction::no_slot;
        break;
      case Action::new_record:
        made.target = slot_among(records);
        made.right = slot_among(any_sort());
        break;
      case Action::get_field:
      case Action::set_field:
      case Action::change_shape:
      case Action::call: made.target = made.right = slot_among(content); [[fallthrough]];
      case Action::swap_flag:
      case Action::count_in_field: made.left = slot_among(records); break;
      case Action::swap_handled: made.target = made.left = slot_among(records); break;
      case Action::new_tuple:
      case Action::new_list:
        made.target = slot_among(sequences);
        made.right = slot_among(content);
        break;
      default:
        made.target = slot_among(content);
        made.left = slot_among(sequences);
        made.number = static_cast<std::int64_t>(random_.below(3));
        if (random_.one_in(2)) made.right = Instruction::no_slot;
    }
    return made;
  }

  Random& random_;
  std::size_t chaos_;
  std::vector<Action> favourites_;
  Program program_;
};

}  // namespace

Program random_program(Random& random) { return ProgramMaker(random).make(); }

ToyMachine::ToyMachine(const Program& code) : program(code) {
  slots.fill(Value::none_bits);
  begin_trace();
  const Ref one = reference(Value::small_int(1));
  globals = {value(new_record(record_shape(0), one, one)), value(new_record(record_shape(3), one, one)),
             value(new_sequence(Layout::list, one, one))};
}

std::string ToyMachine::describe() const {
  Description description;
  for (const Word slot : slots) description.add(Value::from_bits(slot));
  for (const Value global : globals) description.add(global);
  description.add(vm.execution.handled);
  return description.finish() + "\nprinted " + output;
}

Ref ToyMachine::note(ResOperation operation, Word result) {
  const Ref ref = trace.append(std::move(operation));
  words_.resize(trace.size());
  words_.back() = result;
  return ref;
}

Ref ToyMachine::emit(ResOperation operation) {
  std::array<Word, 3> arguments{};
  for (std::size_t index = 0; index < operation.arguments().size(); ++index) arguments[index] = word(operation[index]);
  const Word result = execute(vm, operation, arguments);
  return note(std::move(operation), result);
}

void ToyMachine::take_inputs() {
  refs_.clear();
  for (const Word slot : slots) refs_.push_back(note({input, {}, 0, Type::reference}, slot));
}

void ToyMachine::begin_trace() {
  trace = {};
  take_inputs();
}

void ToyMachine::begin_bridge(const Trace& parent, const Exit& origin, std::span<const Word> values) {
  trace = {};
  std::vector<Ref> inputs;
  for (std::size_t index = 0; index < values.size(); ++index)
    inputs.push_back(note({input, {}, 0, parent[origin.values[index]].type}, values[index]));
  refs_ = import_state(*origin.state, inputs, *this);
  for (std::size_t slot = 0; slot < slot_count; ++slot) slots[slot] = word(refs_[slot]);
  position = static_cast<std::size_t>(reinterpret_cast<const Instruction*>(origin.context) - program.data());
}

void ToyMachine::resume(const Exit& exit, std::span<const Word> values) {
  materialise(vm, *exit.state, values, slots);
  position = static_cast<std::size_t>(reinterpret_cast<const Instruction*>(exit.context) - program.data());
}

void ToyMachine::record_label() {
  note({label, refs_}, 0);
  take_inputs();
}

void ToyMachine::end_trace(Opcode opcode) {
  if (opcode == jump) guard({guard_no_poll, {}}, exit_to(ExitKind::interrupt, position));
  ResOperation last{opcode, opcode == jump ? refs_ : std::vector<Ref>{}};
  last.exit = exit_to(opcode == jump ? ExitKind::anchor : ExitKind::branch, position);
  note(std::move(last), 0);
}

void ToyMachine::interpret() {
  begin_trace();
  record_instruction();
}

void ToyMachine::record_instruction() {
  const Instruction& instruction = program[position];
  retry_exit_ = exit_to(ExitKind::retry, position);
  next_position_ = position + 1;
  if (const Ref result = perform(instruction); result != Ref::none) refs_[instruction.target] = result;
  slots[instruction.target] = word(refs_[instruction.target]);
  position = next_position_;
}

std::int32_t ToyMachine::exit_to(ExitKind kind, std::size_t resumed) {
  return trace.add_exit({reinterpret_cast<const Context*>(program.data() + resumed), kind, 0, refs_});
}

void ToyMachine::guard(ResOperation operation, std::int32_t exit) {
  operation.exit = exit < 0 ? retry_exit_ : exit;
  note(std::move(operation), 0);
}

bool ToyMachine::decide(Ref condition) {
  guard({word(condition) != 0 ? guard_true : guard_false, {condition}});
  return word(condition) != 0;
}

void ToyMachine::branch(Ref condition, std::size_t if_true) {
  const bool is_true = word(condition) != 0;
  const std::size_t other_way = is_true ? std::exchange(next_position_, if_true) : if_true;
  guard({is_true ? guard_true : guard_false, {condition}}, exit_to(ExitKind::branch, other_way));
}

Value ToyMachine::inspect(Ref boxed) {
  const Value seen = value(boxed);
  guard({guard_kind, {boxed}, kind_bit_of(seen)});
  if (seen.is_object()) guard({guard_shape, {boxed}, word_of(known(seen.as_object()->shape))});
  return seen;
}

Ref ToyMachine::as_integer(Ref boxed) {
  if (const bool is_small = value(boxed).is_small_int(); is_wide_int(value(boxed))) {
    guard({is_small ? guard_int : guard_wide_int, {boxed}});
    return emit({is_small ? unbox_int : unbox_wide_int, {boxed}});
  }
  const Value seen = inspect(boxed);
  if (seen.is_float()) return emit({float_to_int, {emit({unbox_float, {boxed}})}});
  if (seen.is_bool()) return emit({unbox_bool, {boxed}});
  if (is_record(seen)) return load(boxed, counter, Type::integer);
  return seen.is<List>() ? load(boxed, list_length, Type::integer) : integer(2);
}

Ref ToyMachine::as_float(Ref boxed) {
  if (!value(boxed).is_float()) return emit({int_to_float, {as_integer(boxed)}});
  guard({guard_kind, {boxed}, KindBit::floating});
  return emit({unbox_float, {boxed}});
}

Ref ToyMachine::right_integer(const Instruction& instruction) {
  return instruction.right == Instruction::no_slot ? integer(instruction.number) : as_integer(refs_[instruction.right]);
}

Ref ToyMachine::checked(Opcode opcode, Ref left, Ref right) {
  const Ref result = emit({opcode, {left, right}});
  const bool overflowed = overflows(opcode, word(left), word(right));
  guard({overflowed ? guard_overflow : guard_no_overflow, {result}});
  return overflowed ? emit({int_and, {left, integer(7)}}) : result;
}

Ref ToyMachine::arithmetic(Opcode opcode, Ref left, Ref right) {
  if (is_checked(opcode)) return checked(opcode, left, right);
  if (opcode == int_select) return emit({opcode, {emit({int_less, {left, right}}), left, right}});
  if ((opcode == int_floor_divide || opcode == int_modulo) && !decide(emit({int_less, {integer(0), right}})))
    return left;
  if ((opcode == int_shift_left || opcode == int_shift_right) && !decide(emit({uint_less, {right, integer(64)}})))
    return right;
  return emit({opcode, {left, right}});
}

Ref ToyMachine::comparison(const Instruction& instruction) {
  const Ref left = refs_[instruction.left];
  if (instruction.opcode == same) {
    if (instruction.right == Instruction::no_slot)
      return emit({same, {left, reference(instruction.choice % 2 == 0 ? Value::none() : globals[0])}});
    // Whether two equal numbers are one word is for the optimizer to choose.
    return is_record(inspect(left)) ? emit({same, {left, refs_[instruction.right]}}) : integer(0);
  }
  const Ref right = right_integer(instruction);
  if (instruction.opcode == float_less) return emit({float_less, {as_float(left), emit({int_to_float, {right}})}});
  const Ref result = emit({instruction.opcode, {as_integer(left), right}});
  return instruction.opcode == int_and ? emit({int_not_equal, {result, integer(0)}}) : result;
}

void ToyMachine::store(Ref base, Place place, Ref stored) {
  emit({Opcode::store, {base, stored}, word_of(place)});
  if (trace[stored].type == Type::reference && trace[stored].opcode != interior)
    emit({Opcode::write_barrier, {base, stored}});
}

Ref ToyMachine::new_record(ShapeId shape, Ref first, Ref second) {
  const Ref record = emit({Opcode::allocate, {}, word_of(record_allocation(record_shape(0)))});
  store(record, field(0), first);
  store(record, field(1), second);
  if (shape != record_shape(0)) emit({set_shape, {record}, word_of(known(shape))});
  return record;
}

Ref ToyMachine::new_sequence(Layout layout, Ref first, Ref second) {
  const bool is_list = layout == Layout::list;
  const std::int32_t start = is_list ? sizeof(List) : sizeof(Tuple);
  const Region region = is_list ? Region::list_item : Region::immutable;
  const auto kinds =
      static_cast<std::uint8_t>(is_list ? kind_bit_of(inspect(first)) | kind_bit_of(inspect(second)) : 0);
  const auto size = static_cast<std::uint16_t>(start + (is_list ? 4 : 2) * sizeof(Value));
  const Ref sequence = emit({Opcode::allocate, {}, word_of(Allocation{exact_shape(layout), layout, kinds, size})});
  store(sequence, is_list ? list_length : tuple_length, integer(2));
  if (is_list) store(sequence, list_items, emit({interior, {sequence}, sizeof(List)}));
  if (is_list) store(sequence, list_capacity, integer(4));
  store(sequence, {start, region}, first);
  store(sequence, {start + 8, region}, second);
  return sequence;
}

Ref ToyMachine::get_item(Ref sequence, Ref index) {
  const Value seen = inspect(sequence);
  if (!seen.is<List>() && !seen.is<Tuple>()) return sequence;
  const Ref length = load(sequence, seen.is<List>() ? list_length : tuple_length, Type::integer);
  if (!decide(emit({uint_less, {index, length}}))) return emit({box_int, {length}});
  if (seen.is<Tuple>())
    return emit({load_element, {sequence, index}, word_of(Place{sizeof(Tuple), Region::immutable}), Type::reference});
  const Ref kinds = load(sequence, list_kinds, Type::integer);
  guard({guard_value, {kinds, constant(Type::integer, word(kinds))}});
  const Ref items = load(sequence, list_items, Type::reference);
  const Ref item = emit({load_element, {items, index}, word_of(list_item), Type::reference});
  emit({assume_kind, {item}, word(kinds)});
  return item;
}

// Without an index, appends.
void ToyMachine::put_item(Ref list, Ref index_or_none, Ref item) {
  if (!inspect(list).is<List>()) return;
  const Word kind = kind_bit_of(inspect(item));
  const Ref length = load(list, list_length, Type::integer);
  if (index_or_none == Ref::none) {
    emit({reserve_list, {list, length, load(list, list_capacity, Type::integer)}});
    store(list, list_length, emit({int_add, {length, integer(1)}}));
  } else if (!decide(emit({uint_less, {index_or_none, length}}))) {
    return;
  }
  emit({widen_list, {list}, kind});
  const Ref items = load(list, list_items, Type::reference);
  emit({store_element, {items, index_or_none == Ref::none ? length : index_or_none, item}, word_of(list_item)});
  emit({Opcode::write_barrier, {list, item}});
}

Ref ToyMachine::call(const Instruction& instruction) {
  static const Helpers helpers;
  const auto call_to = [&](const Helper& helper, std::initializer_list<Ref> arguments) {
    return emit({Opcode::call, arguments, word_of(&helper), helper.result});
  };
  const Ref left = refs_[instruction.left];
  const Ref right = refs_[instruction.right];
  const Ref machine = constant(Type::integer, word_of(this));
  switch (instruction.choice % 7) {
    case 0: return emit({box_int, {call_to(helpers.scrambles, {as_integer(right)})}});
    case 1: return call_to(helpers.peeks, {left, integer(static_cast<std::int64_t>(instruction.choice % 2))});
    case 2: return call_to(helpers.pairs, {left, right});
    case 3: call_to(helpers.pokes, {left, right}); break;
    case 4: call_to(helpers.prints, {machine, right}); break;
    case 5:
      call_to(helpers.meddles, {machine, left});
      guard({guard_not_invalidated, {}}, exit_to(ExitKind::interrupt, position + 1));
      break;
    default: {
      const Ref result = call_to(helpers.raises, {right, as_integer(refs_[1])});
      guard({word(result) != 0 ? guard_no_exception : guard_exception, {result}});
      return word(result) != 0 ? result : reference(Value::none());
    }
  }
  return Ref::none;
}

// Gives what goes in the target slot, if anything.
Ref ToyMachine::perform(const Instruction& instruction) {
  const Ref left = refs_[instruction.left];
  const Ref right = instruction.right == Instruction::no_slot ? Ref::none : refs_[instruction.right];
  const Place place = field(instruction.choice % 2);
  switch (instruction.action) {
    case Action::loop_start: break;
    case Action::loop_end: {
      const Ref count = checked(int_add_checked, as_integer(left), integer(1));
      refs_[instruction.target] = emit({box_int, {count}});
      branch(emit({int_less, {count, integer(instruction.number)}}), instruction.destination);
      break;
    }
    case Action::skip_if: branch(comparison(instruction), instruction.destination); break;
    case Action::constant:
      if (instruction.choice % 7 < 3) return emit({box_int, {integer(instruction.number)}});
      return reference(instruction.choice % 7 == 3 ? Value::none() : globals[instruction.choice % 7 - 4]);
    case Action::move: return left;
    case Action::arithmetic: {
      const Ref first = as_integer(left);
      return emit({box_int, {arithmetic(instruction.opcode, first, right_integer(instruction))}});
    }
    case Action::float_arithmetic: {
      const Ref first = as_float(left);
      if (instruction.opcode == float_negate) return emit({box_float, {emit({float_negate, {first}})}});
      const Ref second = right == Ref::none ? floating(static_cast<double>(instruction.number) / 2) : as_float(right);
      return emit({box_float, {emit({instruction.opcode, {first, second}})}});
    }
    case Action::compare: return emit({box_bool, {comparison(instruction)}});
    case Action::promote:
      if (const Value seen = value(left); seen.is_small_int() || (!seen.is_float() && !is_wide_int(seen)))
        guard({guard_value, {left, reference(seen)}});
      break;
    case Action::new_record: return new_record(record_shape(instruction.choice % 4), left, right);
    case Action::get_field: return is_record(inspect(left)) ? load(left, place, Type::reference) : left;
    case Action::set_field:
      if (is_record(inspect(left))) store(left, place, right);
      break;
    case Action::count_in_field:
      if (is_record(inspect(left)))
        store(left, counter, emit({int_add, {load(left, counter, Type::integer), integer(1)}}));
      break;
    case Action::swap_flag: {
      const Ref owner =
          instruction.choice % 3 != 0 && is_record(inspect(left)) ? left : reference(globals[instruction.choice % 2]);
      const Ref before = emit({same, {load(owner, flag, Type::reference), reference(Value::boolean(true))}});
      store(owner, flag, reference(Value::boolean(instruction.number % 2 == 0)));
      return emit({box_int, {before}});
    }
    case Action::swap_handled: {
      const Ref base = constant(Type::integer, word_of(&vm));
      const Ref before = load(base, handled, Type::reference);
      emit({Opcode::store, {base, left}, word_of(handled)});
      return before;
    }
    case Action::change_shape:
      if (const Value seen = inspect(left); is_record(seen) && seen.as_object()->shape < record_shape(2))
        emit({set_shape, {left}, word_of(known(record_shape(instruction.choice % 5 % 3)))});
      break;
    case Action::new_tuple: return new_sequence(Layout::tuple, left, right);
    case Action::new_list: return new_sequence(Layout::list, left, right);
    case Action::get_item: return get_item(left, right_integer(instruction));
    case Action::set_item: put_item(left, right_integer(instruction), refs_[instruction.target]); break;
    case Action::append: put_item(left, Ref::none, refs_[instruction.target]); break;
    case Action::call: return call(instruction);
  }
  return Ref::none;
}

}  // namespace viper::jit::testing
