// Random traces must do the same in the backend as in the evaluator.
//
// A trace is run while it is made up, so that most of its guards hold at first. The one that fails gains a bridge,
// and the family of traces runs again.
#include <doctest/doctest.h>

#include <algorithm>

#include "jit/trace/execute.h"
#include "jit/trace/text.h"
#include "jit/trace/verifier.h"
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "tests/jit/randomness.h"
#include "tests/jit/runners.h"

namespace viper::jit::testing {
namespace {

using enum Opcode;

// What a helper may do, and a small one would not: change every register that its caller must save.
void scramble_registers() {
  if (stack_position() % 16 != 0) FAIL("a helper was called with a misaligned stack");
  asm volatile(
      ".irp r,rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11\n movq $-77, %%\\r\n .endr\n"
      ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n movq %%rax, %%xmm\\n\n .endr" ::
          : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5",
            "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "cc");
}

Word mix_six(Word first, Word second, Word third, Word fourth, Word fifth, Word sixth) {
  scramble_registers();
  return first + 3 * second + 5 * third + 7 * fourth + 11 * fifth + 13 * sixth;
}
Word mix_with_depth(Vm& vm, Word first, Word second, Word third, Word fourth, Word fifth) {
  return mix_six(first, second, third, fourth, fifth, word_of(vm.execution.depth_left));
}
double halve(double number) {
  scramble_registers();
  return number / 2;
}
double difference(double left, double right) { return halve(left) - right; }
void put(Vm& /*vm*/, Record* record, Value value, std::int64_t number) {
  scramble_registers();
  record->values[1] = value;
  record->integers[1] = number;
}
Value fail_if_odd(Vm& /*vm*/, Value value, Word number) {
  scramble_registers();
  return number % 2 == 0 ? value : Value{};
}
Value hash_arguments(Vm& vm, Arguments arguments) {
  Word hash = word_of(vm.execution.depth_left);
  for (std::size_t index = 0; index < arguments.count; ++index) {
    const Value value = arguments[index];
    hash = hash * 31 + (value.is_small_int() ? value.bits() : kind_bit_of(value));
  }
  scramble_registers();
  return Value::small_int(static_cast<std::int64_t>(hash >> 20));
}

template <class Function>
Helper helper_for(std::string_view name, Function* function, Type result, Helper::Convention convention) {
  return {name, reinterpret_cast<void (*)()>(function), result, Helper::Purity::effectful, convention};
}

// Finer than a Type, so that every access is safe whatever path has led to it.
enum class Sort : std::uint8_t { integer, floating, value, record, list };
constexpr std::array all_sorts{Sort::integer, Sort::floating, Sort::value, Sort::record, Sort::list};
using Sorts = std::vector<Sort>;

Type type_of(Sort sort) {
  if (sort == Sort::integer) return Type::integer;
  return sort == Sort::floating ? Type::floating : Type::reference;
}

// What outlives one trace.
struct World {
  explicit World(std::uint64_t seed) : random(seed) {
    for (Record*& record : records)
      record = static_cast<Record*>(allocate_object(vm, record_allocation(record_shape(0))));
    for (List*& list : lists) list = new_list(vm, 4);
    reset();
  }

  void reset() {
    fuel = 12;
    vm.execution.poll_word = 0;
    for (Record* record : records) {
      *record = {{record_shape(0), GcFlag::old | GcFlag::needs_barrier, Layout::object}};
      record->values.fill(Value::none());
    }
    for (List* list : lists) {
      list->flags = 0;
      list->length = 0;
      list->capacity = 4;
    }
  }

  Word any(Sort sort) {
    switch (sort) {
      case Sort::integer: return word_of(random.integer());
      case Sort::floating: return word_of(random.floating());
      case Sort::record: return word_of(random.pick(records));
      case Sort::list: return word_of(random.pick(lists));
      default:
        return random
            .pick<Value>({new_int(vm, random.integer()), new_int(vm, random.integer()),
                          Value::floating(random.floating()), Value::none(), Value::boolean(random.one_in(2)),
                          Value::ellipsis(), random.pick(records)})
            .bits();
    }
  }

  Sorts any_sorts(std::size_t most) {
    Sorts sorts(random.below(most + 1));
    for (Sort& sort : sorts)
      sort = random.one_in(2) ? random.pick(all_sorts) : random.pick({Sort::integer, Sort::floating});
    return sorts;
  }

  struct Label {
    TargetToken token;
    Sorts sorts;
  };

  Vm vm;
  Random random;
  std::array<Record*, 3> records{};
  std::array<List*, 2> lists{};
  std::int64_t fuel = 0;  // jumps that may still be taken
  std::deque<Label> labels;
  std::map<GuardId, Sorts> exit_sorts;

  const Helper six = helper_for("mix_six", mix_six, Type::integer, Helper::Convention::plain);
  const Helper five = helper_for("mix_with_depth", mix_with_depth, Type::integer, Helper::Convention::with_vm);
  const Helper one_float = helper_for("halve", halve, Type::floating, Helper::Convention::plain);
  const Helper two_floats = helper_for("difference", difference, Type::floating, Helper::Convention::plain);
  const Helper writer = helper_for("put", put, Type::nothing, Helper::Convention::with_vm);
  const Helper raiser = helper_for("fail_if_odd", fail_if_odd, Type::reference, Helper::Convention::with_vm);
  const Helper native{"native", nullptr, Type::reference, Helper::Purity::runs_script, Helper::Convention::native};
};

class TraceMaker {
 public:
  TraceMaker(World& world, std::size_t number) : world_(world), random_(world.random), number_(number) {}

  Trace make(const Sorts& sorts, std::span<const Word> inputs) {
    take_inputs(sorts, inputs);
    for (std::size_t labels = random_.below(number_ == 0 ? 3 : 2); labels > 0; --labels) {
      steps();
      open_label();
    }
    steps();
    end();
    return std::move(trace_);
  }

 private:
  void steps() {
    static constexpr std::array kinds{&TraceMaker::integer_step, &TraceMaker::integer_step, &TraceMaker::checked_step,
                                      &TraceMaker::float_step,   &TraceMaker::compare_step, &TraceMaker::box_step,
                                      &TraceMaker::guard_step,   &TraceMaker::memory_step,  &TraceMaker::object_step,
                                      &TraceMaker::call_step};
    // Some stretches have no calls or no guards, which changes what the register allocator sees.
    const std::size_t variety = random_.one_in(3) ? 1 + random_.below(kinds.size()) : kinds.size();
    for (std::size_t count = random_.below(random_.pick({4, 20, 70})); count > 0; --count)
      (this->*kinds[random_.below(variety)])();
  }

  Word word(Ref ref) const { return trace_.is_constant(ref) ? trace_[ref].word : words_[index_of(ref)]; }
  std::vector<Word> words(std::span<const Ref> refs) const {
    std::vector<Word> result;
    for (const Ref ref : refs) result.push_back(word(ref));
    return result;
  }
  Ref number(std::int64_t constant) { return trace_.constant(Type::integer, word_of(constant)); }

  Ref any(Sort sort) {
    if (sort == Sort::value && random_.one_in(6)) return any(Sort::record);
    const std::vector<Ref>& pool = pools_[static_cast<std::size_t>(sort)];
    if (pool.empty() || random_.one_in(6)) return trace_.constant(type_of(sort), world_.any(sort));
    return random_.one_in(3) ? pool.back() : random_.pick(pool);
  }
  Ref any_integer() { return any(Sort::integer); }
  Ref masked(std::int64_t mask) {
    return random_.one_in(3) ? number(random_.integer() & mask) : emit({int_and, {any_integer(), number(mask)}});
  }

  Ref append(ResOperation operation, Word result) {
    const Ref ref = trace_.append(std::move(operation));
    words_.resize(trace_.size());
    words_.back() = result;
    return ref;
  }
  Ref emit(ResOperation operation) {
    const Word result = execute(world_.vm, operation, words(operation.arguments()));
    return append(std::move(operation), result);
  }
  Ref offer(Sort sort, Ref ref) {
    if (!trace_.is_constant(ref)) pools_[static_cast<std::size_t>(sort)].push_back(ref);
    return ref;
  }
  Ref keep(Sort sort, ResOperation operation) { return offer(sort, emit(std::move(operation))); }

  // The exit takes some of the values at hand, or of those given.
  void guard(ResOperation operation, ExitKind kind = ExitKind::branch, std::span<const Ref> among = {}) {
    Exit exit{.kind = kind};
    Sorts& sorts = world_.exit_sorts[{number_, trace_.size()}];
    const std::size_t rarity = random_.pick({1, 2, 5, 20});
    for (const Sort sort : all_sorts) {
      for (const Ref ref : pools_[static_cast<std::size_t>(sort)]) {
        if (!random_.one_in(rarity) || std::ranges::find(exit.values, ref) != exit.values.end()) continue;
        if (!among.empty() && std::ranges::find(among, ref) == among.end()) continue;
        const auto position = static_cast<std::ptrdiff_t>(random_.below(sorts.size() + 1));
        exit.values.insert(exit.values.begin() + position, ref);
        sorts.insert(sorts.begin() + position, sort);
      }
    }
    operation.exit = trace_.add_exit(std::move(exit));
    append(std::move(operation), 0);
  }
  // Only if it holds now, since what follows may count on it.
  bool try_guard(const ResOperation& operation) {
    const bool holds = guard_holds(operation, words(operation.arguments()));
    if (holds) guard(operation);
    return holds;
  }
  bool mostly(bool truth) { return truth != random_.one_in(30); }

  void integer_step() {
    const Ref left = any_integer();
    switch (random_.below(7)) {
      case 0:
        keep(Sort::integer, {random_.pick({int_shift_left, int_shift_right, uint_shift_right}), {left, masked(63)}});
        break;
      case 1: {
        const Ref divisor = random_.one_in(3)
                                ? number(random_.pick<std::int64_t>({1, 2, 7, 64, 1LL << 32, INT64_MAX}))
                                : emit({int_or, {masked(random_.pick<std::int64_t>({15, INT64_MAX})), number(1)}});
        keep(Sort::integer, {random_.pick({int_floor_divide, int_modulo}), {left, divisor}});
        break;
      }
      case 2:
        keep(Sort::integer, {int_select, {random_.one_in(3) ? left : comparison(), any_integer(), any_integer()}});
        break;
      default:
        keep(Sort::integer,
             {random_.pick({int_add, int_subtract, int_multiply, uint_multiply_high, int_and, int_or, int_xor}),
              {left, any_integer()}});
    }
  }

  void checked_step() {
    const ResOperation operation{random_.pick({int_add_checked, int_subtract_checked, int_multiply_checked}),
                                 {any_integer(), any_integer()}};
    const bool overflowed = overflows(operation.opcode, word(operation[0]), word(operation[1]));
    const Ref result = emit(operation);
    guard({mostly(overflowed) ? guard_overflow : guard_no_overflow, {result}});
    offer(Sort::integer, result);
  }

  void float_step() {
    const Ref left = any(Sort::floating);
    switch (random_.below(7)) {
      case 0: keep(Sort::floating, {int_to_float, {any_integer()}}); break;
      case 1: keep(Sort::integer, {float_to_int, {left}}); break;
      case 3: keep(Sort::floating, {single_to_float, {emit({float_to_single, {left}})}}); break;
      case 2:
        keep(Sort::floating, {random_.pick({float_negate, float_absolute, float_square_root, float_floor}), {left}});
        break;
      default:
        keep(Sort::floating,
             {random_.pick({float_add, float_subtract, float_multiply, float_divide, float_minimum, float_maximum}),
              {left, any(Sort::floating)}});
    }
  }

  Ref comparison() {
    Ref result = Ref::none;
    if (random_.one_in(6)) {
      result = emit({same,
                     {any(Sort::value),
                      random_.one_in(2) ? any(Sort::record) : trace_.constant(Type::reference, Value::none_bits)}});
    } else if (random_.one_in(3)) {
      result =
          emit({random_.pick({float_less, float_less_equal, float_equal}), {any(Sort::floating), any(Sort::floating)}});
    } else {
      result = emit({random_.pick({int_less, int_less_equal, int_equal, int_not_equal, uint_less}),
                     {any_integer(), any_integer()}});
    }
    return random_.one_in(4) ? offer(Sort::integer, result) : result;
  }

  void compare_step() {
    const Ref truth = random_.one_in(5) ? masked(random_.integer()) : comparison();
    if (random_.one_in(6)) integer_step();
    guard({mostly(word(truth) != 0) ? guard_true : guard_false, {truth}});
  }

  void box_step() {
    const Ref integer = any_integer();
    switch (random_.below(5)) {
      case 0: keep(Sort::value, {random_.pick({box_int, box_uint}), {integer}}); break;
      case 1: keep(Sort::value, {box_float, {any(Sort::floating)}}); break;
      case 2: keep(Sort::value, {box_bool, {comparison()}}); break;
      case 3: keep(Sort::value, {box_character, {masked(255)}}); break;
      default:
        if (try_guard({guard_small, {integer}})) keep(Sort::value, {box_small_int, {integer}});
    }
  }

  void guard_step() {
    const Ref subject = any(Sort::value);
    const Value value = Value::from_bits(word(subject));
    if (random_.one_in(8))
      return guard({random_.pick({guard_not_invalidated, guard_no_poll}), {}}, ExitKind::interrupt);
    if (random_.one_in(6)) {
      const Ref known = value.is_float() || is_wide_int(value) || is_uint(value) ? any_integer() : subject;
      return guard({guard_value, {known, trace_.constant(trace_[known].type, word(known))}});
    }
    if (random_.one_in(4) && try_guard({guard_kind, {subject}, KindBit::object | KindBit::none}))
      return guard({guard_shape_or_none, {subject}, word_of(KnownShape{record_shape(0)})});
    if (random_.one_in(2) && try_guard({guard_int, {subject}})) {
      keep(Sort::integer, {unbox_int, {subject}});
    } else if (random_.one_in(2) && try_guard({guard_wide_int, {subject}})) {
      keep(Sort::integer, {unbox_wide_int, {subject}});
    } else if (random_.one_in(2) && try_guard({guard_uint, {subject}})) {
      keep(Sort::integer, {unbox_uint, {subject}});
    } else if (kind_bit_of(value) != KindBit::other) {
      guard({guard_kind, {subject}, kind_bit_of(value)});
      if (value.is_float()) keep(Sort::floating, {unbox_float, {subject}});
      if (value.is_bool()) keep(Sort::integer, {unbox_bool, {subject}});
      if (value.is_object()) guard({guard_shape, {subject}, word_of(KnownShape{value.as_object()->shape})});
      if (is_record(value)) offer(Sort::record, subject);
    }
  }

  void memory_step() {
    struct Array {
      Sort sort;
      Place place;
    };
    static constexpr Array arrays[] = {{Sort::value, {offsetof(Record, values), Region::list_item}},
                                       {Sort::integer, {offsetof(Record, integers), Region::bytes}},
                                       {Sort::floating, {offsetof(Record, floats), Region::bytes}},
                                       {Sort::integer, {offsetof(Record, halves), Region::bytes, 4}},
                                       {Sort::integer, {offsetof(Record, halves), Region::bytes, 2}},
                                       {Sort::integer, {offsetof(Record, bytes), Region::bytes, 1}}};
    auto [sort, place] = random_.pick(arrays);
    const Ref record = any(Sort::record);
    Ref base = record;
    if (random_.one_in(4)) {
      base = emit({interior, {record}, 32});
      place.offset -= 32;
    }
    const Ref index = random_.one_in(2) ? masked(3) : Ref::none;
    if (index == Ref::none) place.offset += place.size * static_cast<std::int32_t>(random_.below(4));
    if (random_.one_in(2)) {
      if (index == Ref::none) keep(sort, {load, {base}, word_of(place), type_of(sort)});
      if (index != Ref::none) keep(sort, {load_element, {base, index}, word_of(place), type_of(sort)});
      return;
    }
    const Ref stored = any(sort);
    if (index == Ref::none) emit({store, {base, stored}, word_of(place)});
    if (index != Ref::none) emit({store_element, {base, index, stored}, word_of(place)});
    if (sort == Sort::value) emit({Opcode::write_barrier, {record, stored}});
  }

  void object_step() {
    const ShapeId shape = record_shape(random_.below(2));
    if (random_.one_in(4)) {
      emit({set_shape, {any(Sort::record)}, word_of(KnownShape{shape})});
    } else if (random_.one_in(3)) {
      append_to(any(Sort::list));
    } else {
      Allocation allocation = record_allocation(shape);
      allocation.size = random_.pick<std::uint16_t>({sizeof(Record), sizeof(Record), 1000, largest_cell});
      allocation.flags = random_.pick<std::uint8_t>({0, 200});
      keep(Sort::record, {Opcode::allocate, {}, word_of(allocation)});
    }
  }

  void append_to(Ref list) {
    const Word length_place = word_of(Place{offsetof(List, length), Region::list_length});
    const Ref length = emit({load, {list}, length_place, Type::integer});
    const Ref capacity =
        emit({load, {list}, word_of(Place{offsetof(List, capacity), Region::list_storage}), Type::integer});
    emit({reserve_list, {list, length, capacity}});
    const Ref items =
        emit({load, {list}, word_of(Place{offsetof(List, items), Region::list_storage}), Type::reference});
    emit({store_element, {items, length, any(Sort::value)}, word_of(Place{0, Region::list_item})});
    emit({store, {list, keep(Sort::integer, {int_add, {length, number(1)}})}, length_place});
    emit({widen_list, {list}, Word{1} << random_.below(6)});
  }

  Ref call_to(const Helper& helper, const Sorts& sorts, std::vector<Ref> arguments = {}) {
    for (const Sort sort : sorts) arguments.push_back(any(sort));
    ResOperation operation{call, arguments, word_of(&helper), helper.result};
    if (helper.convention != Helper::Convention::plain) operation.depth = random_.pick<std::uint8_t>({0, 0, 1, 200});
    return emit(std::move(operation));
  }

  void call_step() {
    switch (random_.below(7)) {
      case 0: offer(Sort::integer, call_to(world_.six, Sorts(6, Sort::integer))); break;
      case 1: offer(Sort::integer, call_to(world_.five, Sorts(5, Sort::integer))); break;
      case 2: offer(Sort::floating, call_to(world_.one_float, {Sort::floating})); break;
      case 3: offer(Sort::floating, call_to(world_.two_floats, {Sort::floating, Sort::floating})); break;
      case 4: call_to(world_.writer, {Sort::record, Sort::value, Sort::integer}); break;
      case 5: {
        const std::vector<Ref> callee{trace_.constant(Type::integer, word_of(&hash_arguments)),
                                      trace_.constant(Type::reference, 0)};
        offer(Sort::value, call_to(world_.native, Sorts(random_.below(12), Sort::value), callee));
        break;
      }
      default: {
        const Ref result = call_to(world_.raiser, {Sort::value, Sort::integer});
        guard({mostly(word(result) != 0) ? guard_no_exception : guard_exception, {result}}, ExitKind::raise);
        offer(Sort::value, result);
      }
    }
  }

  void take_inputs(const Sorts& sorts, std::span<const Word> inputs) {
    pools_ = {};
    for (std::size_t index = 0; index < sorts.size(); ++index)
      offer(sorts[index], append({input, {}, 0, type_of(sorts[index])}, inputs[index]));
  }

  std::vector<Ref> arguments_for(const World::Label& target) {
    std::vector<Ref> arguments;
    for (const Sort sort : target.sorts) arguments.push_back(any(sort));
    return arguments;
  }

  void open_label() {
    World::Label& target = world_.labels.emplace_back();
    target.sorts = world_.any_sorts(random_.pick({4, 12, 50}));
    const std::vector<Ref> arguments = arguments_for(target);
    append({label, arguments, word_of(&target.token)}, 0);
    take_inputs(target.sorts, words(arguments));
  }

  void end() {
    if (world_.labels.empty() || random_.one_in(6)) {
      if (random_.one_in(2)) return guard({Opcode::exit, {}});
      append({finish, {any(Sort::value)}}, 0);
      return;
    }
    const Ref tank = trace_.constant(Type::integer, word_of(&world_.fuel));
    const Word place = word_of(Place{0, Region::execution});
    const Ref fuel = emit({int_subtract, {emit({load, {tank}, place, Type::integer}), number(1)}});
    emit({store, {tank, fuel}, place});
    guard({guard_true, {emit({int_less, {number(0), fuel}})}}, ExitKind::interrupt);
    World::Label& target =
        random_.one_in(2) ? world_.labels.back() : world_.labels[random_.below(world_.labels.size())];
    const std::vector<Ref> arguments = arguments_for(target);
    if (random_.one_in(2)) {
      const Ref request = emit({int_subtract, {number(0), emit({int_equal, {fuel, number(2)}})}});
      emit({store,
            {number(std::bit_cast<std::int64_t>(&world_.vm)), request},
            word_of(Place{offsetof(Vm, execution.poll_word), Region::execution})});
      guard({guard_no_poll, {}}, ExitKind::interrupt, random_.one_in(4) ? std::span<const Ref>{} : arguments);
    }
    append({jump, arguments, word_of(&target.token)}, 0);
  }

  World& world_;
  Random& random_;
  std::size_t number_;
  Trace trace_;
  std::vector<Word> words_;
  std::array<std::vector<Ref>, all_sorts.size()> pools_;
};

std::string describe(World& world, const Outcome& outcome) {
  Description description;
  const Sorts sorts = outcome.guard ? world.exit_sorts.at(*outcome.guard) : Sorts{Sort::value};
  if (outcome.guard) description.add(Type::integer, outcome.guard->trace * 10000 + outcome.guard->position);
  for (std::size_t index = 0; index < sorts.size(); ++index)
    description.add(type_of(sorts[index]), outcome.values.at(index));
  for (Record* record : world.records) description.add(record);
  for (List* list : world.lists) description.add(list);
  description.add(Type::integer, word_of(world.fuel));
  description.add(Type::integer, word_of(world.vm.execution.depth_left));
  return description.finish();
}

TEST_CASE("random traces do the same in the backend as in the evaluator") {
  std::array<bool, opcode_traits.size()> was_seen{};
  const std::vector<std::uint64_t> all_seeds = seeds(200);
  for (const std::uint64_t seed : all_seeds) {
    announce(seed);
    World world(seed);
    Evaluator evaluator(world.vm);
    Compiled compiled(world.vm);
    const auto text = [&] {
      std::string all;
      for (const Trace& trace : evaluator.traces) all += "\n" + to_text(trace);
      return all;
    };
    INFO("seed ", seed, text());
    const auto add = [&](const Sorts& sorts, std::span<const Word> values, std::optional<GuardId> origin) {
      const Trace trace = TraceMaker(world, evaluator.traces.size()).make(sorts, values);
      for (const ResOperation& operation : trace.operations)
        was_seen[static_cast<std::size_t>(operation.opcode)] = true;
      evaluator.add(trace, origin);
      REQUIRE(find_fault(trace) == "");
      compiled.add(trace, origin);
    };

    std::vector<Word> inputs(world.random.below(12));
    Sorts sorts;
    for (Word& value : inputs) {
      sorts.push_back(
          world.random.pick({Sort::integer, Sort::value, Sort::record, Sort::list}));  // An entry takes no floats.
      value = world.any(sorts.back());
    }
    add(sorts, inputs, std::nullopt);
    for (int round = 0; round < 8; ++round) {
      world.reset();
      const std::string actual = describe(world, compiled.run(0, inputs));
      world.reset();
      const Outcome outcome = evaluator.run(0, inputs);
      REQUIRE(actual == describe(world, outcome));
      if (outcome.guard && evaluator.exit_of(*outcome.guard).kind != ExitKind::interrupt) {
        add(world.exit_sorts.at(*outcome.guard), outcome.values, outcome.guard);
      } else {
        for (std::size_t index = 0; index < inputs.size(); ++index) inputs[index] = world.any(sorts[index]);
      }
    }
  }
  if (all_seeds.size() < 100) return;
  for (std::size_t index = 0; index < was_seen.size(); ++index) {
    const auto opcode = static_cast<Opcode>(index);
    if (opcode != removed && opcode != call_assembler && traits_of(opcode).effect != Effect::assumes)
      CHECK_MESSAGE(was_seen[index], "no trace had ", std::string(traits_of(opcode).name));
  }
}

}  // namespace
}  // namespace viper::jit::testing
