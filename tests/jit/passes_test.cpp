// Each pass of the optimizer: a trace before and after, and a near miss that must stay as it is.
#include "jit/trace/execute.h"
#include "runtime/objects/tuple.h"
#include "tests/jit/optimizer_fixture.h"
#include "tests/jit/randomness.h"
#include "tests/jit/runners.h"

namespace viper::jit::testing {
namespace {

// Every trace here starts with the same inputs, and ends by leaving with the slots on its last line.
struct PassFixture : OptimizerFixture {
  static std::string whole(const std::string& body) {
    const std::size_t slots = body.rfind("\n") + 1;
    return "i_a = input()\ni_b = input()\nf_x = input()\nr_p = input()\nr_q = input()\n" + body.substr(0, slots) +
           "exit() " + body.substr(slots);
  }

  void use(std::initializer_list<PassName> passes) {
    options.disabled_passes = ~0U;
    for (const PassName pass : passes) options.disabled_passes &= ~(1U << static_cast<unsigned>(pass));
  }

  std::string optimized(const std::string& body) const {
    const Trace recorded = parse(whole(body));
    REQUIRE(find_fault(recorded) == "");
    const Trace trace = optimize({&recorded, &options}).trace;
    CHECK(find_fault(trace) == "");
    return to_text(trace, symbols);
  }

  void becomes(const std::string& before, const std::string& after) const {
    CHECK(optimized(before) == normalised(whole(after)));
  }
  void stays(const std::string& body) const { becomes(body, body); }
};

TEST_CASE_FIXTURE(PassFixture, "rewrite: constants fold, unless they overflow") {
  use({PassName::rewrite});
  becomes("i1 = int_add_checked(2, 3) \n guard_no_overflow(i1) [] \n r2 = box_int(i1) \n [r2]", "[int(5)]");
  stays("i1 = int_add_checked(0x7fffffffffffffff, 0x7fffffffffffffff) \n guard_no_overflow(i1) [] \n [i1]");
  stays("r1 = box_int(0x800000000000) \n call script(r1) \n []");
}

TEST_CASE_FIXTURE(PassFixture, "rewrite: integer identities") {
  use({PassName::rewrite});
  becomes("i1 = int_add(0, i_a) \n i2 = int_multiply(i1, 1) \n i3 = int_xor(i2, i_a) \n [i2, i3]", "[i_a, 0]");
  stays("i1 = int_subtract(0, i_a) \n i2 = int_xor(i_a, i_b) \n [i1, i2]");
  becomes("i1 = int_modulo(i_a, 8) \n i2 = int_floor_divide(i_a, 8) \n i3 = int_multiply(i_a, 8) \n [i1, i2, i3]",
          "i1 = int_and(i_a, 7) \n i2 = int_shift_right(i_a, 3) \n i3 = int_shift_left(i_a, 3) \n [i1, i2, i3]");
  stays("i1 = int_modulo(i_a, 6) \n i2 = int_multiply_checked(i_a, 8) \n guard_no_overflow(i2) [] \n [i1, i2]");
}

TEST_CASE_FIXTURE(PassFixture, "rewrite: only exact float identities") {
  use({PassName::rewrite});
  becomes("f1 = float_multiply(1.0, f_x) \n f2 = float_divide(f1, 4.0) \n [f2]",
          "f2 = float_multiply(f_x, 0.25) \n [f2]");
  stays("f1 = float_add(f_x, 0.0) \n f2 = float_multiply(f_x, 0.0) \n f3 = float_divide(f_x, 3.0) \n [f1, f2, f3]");
  stays("i1 = float_equal(f_x, f_x) \n f2 = float_subtract(f_x, f_x) \n [i1, f2]");
}

TEST_CASE_FIXTURE(PassFixture, "rewrite: unboxing cancels boxing") {
  use({PassName::rewrite, PassName::dead_code});
  becomes("r1 = box_int(i_a) \n guard_int(r1) [] \n i2 = unbox_int(r1) \n [i2]", "[i_a]");
  becomes("r1 = box_float(f_x) \n f2 = unbox_float(r1) \n [f2, r1]", "[f_x, box_float(f_x)]");
  becomes("r1 = box_int(i_a) \n guard_kind(r1, small_int) [] \n []", "guard_small(i_a) [] \n []");
  stays("guard_int(r_p) [] \n i1 = unbox_int(r_p) \n [i1]");
}

TEST_CASE_FIXTURE(PassFixture, "rewrite: immutable loads from constants fold") {
  use({PassName::rewrite});
  symbols.objects["pair"] = new_tuple(vm, {Value::none(), Value::small_int(4)});
  becomes("r1 = load_element(@pair, 1, immutable+16) \n [r1]", "[int(4)]");
  stays("r1 = load(@pair, attribute+24) \n r2 = load_element(@pair, i_a, immutable+16) \n [r1, r2]");
}

TEST_CASE_FIXTURE(PassFixture, "bounds: overflow checks go where the range allows") {
  use({PassName::bounds});
  becomes(
      "i1 = int_less(i_a, i_b) \n guard_true(i1) [] \n i2 = int_add_checked(i_a, 1) \n guard_no_overflow(i2) [] \n "
      "[i2]",
      "i1 = int_less(i_a, i_b) \n guard_true(i1) [] \n i2 = int_add(i_a, 1) \n [i2]");
  stays(
      "i1 = int_less_equal(i_a, i_b) \n guard_true(i1) [] \n i2 = int_add_checked(i_a, 1) \n guard_no_overflow(i2) [] "
      "\n [i2]");
}

TEST_CASE_FIXTURE(PassFixture, "bounds: index checks go where the range allows") {
  use({PassName::bounds});
  becomes("i1 = int_and(i_a, 7) \n i2 = uint_less(i1, 8) \n guard_true(i2) [] \n guard_small(i1) [] \n [i1]",
          "i1 = int_and(i_a, 7) \n [i1]");
  stays("i1 = int_and(i_a, 8) \n i2 = int_less(i1, 8) \n guard_true(i2) [] \n [i1]");
  stays("i1 = uint_less(i_a, 8) \n guard_true(i1) [] \n []");
}

TEST_CASE_FIXTURE(PassFixture, "bounds: known bits") {
  use({PassName::bounds});
  becomes("i1 = int_shift_left(i_a, 2) \n i2 = int_and(i1, 3) \n [i2]", "i1 = int_shift_left(i_a, 2) \n [0]");
  stays("i1 = int_shift_left(i_a, 2) \n i2 = int_and(i1, 7) \n [i2]");
  becomes("i1 = load(r_p, bytes+8:u8) \n i2 = int_and(i1, 255) \n [i2]", "i1 = load(r_p, bytes+8:u8) \n [i1]");
  stays("i1 = load(r_p, bytes+8:u8) \n i2 = int_and(i1, 127) \n [i2]");
}

TEST_CASE_FIXTURE(PassFixture, "bounds: division by a constant multiplies") {
  use({PassName::bounds, PassName::dead_code});
  becomes("assume_range(i_a, 0, 1000) \n i1 = int_floor_divide(i_a, 10) \n [i1]",
          "i1 = int_multiply(i_a, 3435973837) \n i2 = int_shift_right(i1, 35) \n [i2]");
  stays("i1 = int_floor_divide(i_a, i_b) \n [i1]");
}

TEST_CASE_FIXTURE(PassFixture, "guards: a repeated guard goes") {
  use({PassName::guards});
  becomes("guard_int(r_p) [] \n guard_int(r_p) [] \n guard_kind(r_p, small_int) [] \n guard_wide_int(r_p) [] \n []",
          "guard_int(r_p) [] \n []");
  stays("guard_wide_int(r_p) [] \n guard_int(r_p) [] \n guard_int(r_q) [] \n []");
  becomes("guard_value(i_a, 3) [] \n guard_true(i_a) [] \n [i_a]", "guard_value(i_a, 3) [] \n [3]");
  stays("guard_true(i_a) [] \n [i_a]");
}

TEST_CASE_FIXTURE(PassFixture, "guards: one that cannot hold ends the trace") {
  use({PassName::guards});
  becomes("guard_int(r_p) [] \n guard_kind(r_p, floating) [r_q] \n call script() \n []", "guard_int(r_p) [] \n [r_q]");
}

TEST_CASE_FIXTURE(PassFixture, "guards: a stronger guard replaces a weaker one with the same exit") {
  use({PassName::guards});
  const std::string both = "guard_kind(r_p, none|object) [] \n guard_kind(r_p, object) [] \n []";
  stays(both);
  Trace recorded = parse(whole(both));
  recorded.operations[recorded.size() - 2].exit = 0;
  CHECK(to_text(optimize({&recorded, &options}).trace) == normalised(whole("guard_kind(r_p, object) [] \n []")));
}

TEST_CASE_FIXTURE(PassFixture, "guards: only a stable shape survives a transition or a script") {
  use({PassName::guards});
  for (const std::string change : {"call script()", "set_shape(r_q, Circle)"}) {
    becomes("guard_shape(r_p, stable Point) [] \n" + change + "\n guard_shape(r_p, stable Point) [] \n []",
            "guard_shape(r_p, stable Point) [] \n" + change + "\n []");
    stays("guard_shape(r_p, Point) [] \n" + change + "\n guard_shape(r_p, Point) [] \n []");
  }
  becomes("set_shape(r_p, Point) \n call insert() \n guard_shape(r_p, Point) [] \n []",
          "set_shape(r_p, Point) \n call insert() \n []");
}

TEST_CASE_FIXTURE(PassFixture, "guards: a constant may have left its shape by the time the trace is optimised") {
  use({PassName::guards});
  symbols.objects["moved"] = allocate_object(vm, {symbols.shapes["Circle"], Layout::object, 0, 16});
  stays("guard_shape(@moved, Point) [] \n set_shape(@moved, Circle) \n []");
}

TEST_CASE_FIXTURE(PassFixture, "guards: invalidation is checked once after each script, and numbers need no barrier") {
  use({PassName::guards});
  becomes("call script() \n guard_not_invalidated() [] \n call insert() \n guard_not_invalidated() [] \n []",
          "call script() \n guard_not_invalidated() [] \n call insert() \n []");
  becomes("r1 = box_float(f_x) \n write_barrier(r_p, r1) \n []", "r1 = box_float(f_x) \n []");
  stays("r1 = box_int(i_a) \n write_barrier(r_p, r1) \n []");
}

TEST_CASE_FIXTURE(PassFixture, "pure: what was computed is not computed again") {
  use({PassName::pure});
  becomes(
      "i1 = int_add_checked(i_a, i_b) \n guard_no_overflow(i1) [] \n i2 = int_add_checked(i_a, i_b) \n "
      "guard_no_overflow(i2) [] \n [i2]",
      "i1 = int_add_checked(i_a, i_b) \n guard_no_overflow(i1) [] \n [i1]");
  stays("i1 = int_subtract(i_a, i_b) \n i2 = int_subtract(i_b, i_a) \n [i1, i2]");
  becomes(
      "i1 = call hash(r_p) \n r2 = load(r_p, immutable+16) \n call script() \n i3 = call hash(r_p) \n r4 = load(r_p, "
      "immutable+16) \n [i3, r4]",
      "i1 = call hash(r_p) \n r2 = load(r_p, immutable+16) \n call script() \n [i1, r2]");
  stays(
      "r1 = call concatenate(r_p) \n r2 = call concatenate(r_p) \n r3 = load(r_p, cell+8) \n r4 = load(r_p, cell+8) \n "
      "[r1, r2, r3, r4]");
}

TEST_CASE_FIXTURE(PassFixture, "heap: a load sees the last store or load") {
  use({PassName::heap});
  becomes("store(r_p, r_q, cell+8) \n r1 = load(r_p, cell+8) \n store(r_p, r1, cell+8) \n [r1]",
          "store(r_p, r_q, cell+8) \n [r_q]");
  stays("store(r_p, i_a, bytes+8:u8) \n i1 = load(r_p, bytes+8:u8) \n [i1]");
}

TEST_CASE_FIXTURE(PassFixture, "heap: only what may alias is forgotten") {
  use({PassName::heap});
  const std::string first = "r1 = load(r_p, attribute+16#1) \n";
  const std::string second = "\n r2 = load(r_p, attribute+16#1) \n [r1, r2]";
  for (const char* harmless :
       {"store(r_q, None, attribute+24#1)", "store(r_q, None, attribute+16#2)", "store(r_q, None, cell+16)",
        "call insert(r_p)", "r9 = allocate(Point, object, 32) \n store(r9, None, attribute+16#1)"})
    becomes(first + harmless + second, first + harmless + "\n [r1, r1]");
  for (const char* harmful : {"store(r_q, None, attribute+16#1)", "call script()"}) stays(first + harmful + second);

  becomes(
      "r1 = load_element(r_p, 0, list_item+0) \n store_element(r_q, 1, None, list_item+0) \n r2 = load_element(r_p, 0, "
      "list_item+0) \n [r2]",
      "r1 = load_element(r_p, 0, list_item+0) \n store_element(r_q, 1, None, list_item+0) \n [r1]");
  stays(
      "r1 = load_element(r_p, 0, list_item+0) \n store_element(r_q, i_a, None, list_item+0) \n r2 = load_element(r_p, "
      "0, list_item+0) \n [r2]");
}

TEST_CASE_FIXTURE(PassFixture, "heap: a pure call holds until what it reads is written") {
  use({PassName::heap});
  becomes("r1 = call lookup(r_p, r_q) \n r2 = call lookup(r_p, r_q) \n [r2]", "r1 = call lookup(r_p, r_q) \n [r1]");
  stays("r1 = call lookup(r_p, r_q) \n call insert() \n r2 = call lookup(r_p, r_q) \n [r2]");
}

TEST_CASE_FIXTURE(PassFixture, "virtuals: an object that does not escape is not made") {
  use({PassName::virtuals});
  const std::string made = "r1 = allocate(Point, object, 32) \n store(r1, r_p, attribute+16) \n";
  becomes(made +
              "write_barrier(r1, r_p) \n r2 = load(r1, attribute+16) \n r3 = load(r1, attribute+24) \n i4 = same(r1, "
              "r_q) \n [r2, r3, i4]",
          "[r_p, empty, 0]");
  stays(made + "call script(r1) \n [r1]");
  stays(made + "store(r_q, r1, cell+8) \n write_barrier(r_q, r1) \n []");
}

TEST_CASE_FIXTURE(PassFixture,
                  "virtuals: each exit describes the objects as they are there, with identity and cycles") {
  use({PassName::virtuals});
  becomes(R"(r1 = allocate(Point, object, 32)
             guard_true(i_a) [r1]
             r2 = allocate(cell, cell, 16)
             store(r1, r2, attribute+16)
             store(r2, r1, cell+8)
             set_shape(r1, Circle)
             [r1, r1])",
          "guard_true(i_a) [v0] where v0 = allocate(Point, object, 32) {} \n"
          "[v0, v0] where v0 = allocate(Circle, object, 32) {attribute+16: v1}, v1 = allocate(cell, cell, 16) {cell+8: "
          "v0}");
}

TEST_CASE_FIXTURE(PassFixture, "virtuals: a list stays virtual until its index is unknown") {
  use({PassName::virtuals});
  const std::string made = R"(r1 = allocate(list, list, 64)
                              r2 = interior(r1, 32)
                              store(r1, r2, list_storage+16)
                              store(r1, r_p, list_item+40)
                             )";
  becomes(made + "r3 = load(r1, list_storage+16) \n r4 = load_element(r3, 1, list_item+0) \n [r4]", "[r_p]");
  becomes(made + "r3 = load_element(r1, i_a, list_item+32) \n [r3]",
          made + "r3 = load_element(r1, i_a, list_item+32) \n [r3]");
}

TEST_CASE_FIXTURE(PassFixture, "virtuals: what is known of a forced object's shape expires with every other pass off") {
  use({PassName::virtuals});
  const Trace recorded = parse(whole("r1 = allocate(Point, object, 32) \n call script(r1) \n [r1]"));
  CHECK(to_text(*optimize({&recorded, &options}).trace.exits.back().state) == "[r0] with r0: object");
}

TEST_CASE_FIXTURE(PassFixture, "virtuals: a store that is undone before anything could see it is not made") {
  use({PassName::virtuals});
  symbols.objects["vm"] = allocate_object(vm, {symbols.shapes["Point"], Layout::object, 0, 16});
  const std::string made = "r1 = allocate(Point, object, 32) \n store(@vm, r1, handled+8) \n";
  const std::string undone = "\n store(@vm, r_p, handled+8) \n []";
  becomes(made + "guard_true(i_a) []" + undone,
          "guard_true(i_a) [] storing @vm handled+8: v0 where v0 = allocate(Point, object, 32) {}" + undone);
  stays(made + "call script()" + undone);
}

TEST_CASE_FIXTURE(PassFixture, "dead code: goes unless it has an effect or an exit needs it") {
  use({PassName::dead_code});
  becomes("i1 = int_add(i_a, 1) \n r2 = load_element(r_p, i1, list_item+0) \n r3 = call concatenate(r2) \n []", "[]");
  stays("i1 = int_add(i_a, 1) \n guard_true(i_b) [i1] \n call insert() \n store(r_p, i_a, iterator+8) \n []");
  stays("i1 = int_add_checked(i_a, 1) \n guard_no_overflow(i1) [] \n []");
}

TEST_CASE_FIXTURE(PassFixture, "with every pass off, nothing changes") {
  use({});
  stays(
      "i1 = int_add(1, 2) \n i2 = int_add(1, 2) \n guard_int(r_p) [] \n guard_int(r_p) [] \n r3 = allocate(Point, "
      "object, 32) \n []");
}

// One operation on operands from two ranges; a range of one number stands for a constant. The evaluator also checks
// the range that the optimizer claims for the result.
class IntegerRule {
 public:
  IntegerRule(Vm& vm, Opcode opcode, Range left, Range right) : opcode_(opcode), ranges_{left, right}, evaluator_(vm) {
    Trace recorded;
    std::array<Ref, 2> operands{};
    for (Ref& operand : operands) operand = recorded.append({Opcode::input, {}, 0, Type::integer});
    for (std::size_t side = 0; side < 2; ++side) {
      const Ref least = recorded.constant(Type::integer, word_of(ranges_[side].least));
      const Ref most = recorded.constant(Type::integer, word_of(ranges_[side].most));
      recorded.append({Opcode::assume_range, {operands[side], least, most}});
      if (least == most) operands[side] = least;
    }
    const Ref result = recorded.append({opcode, operands});
    if (is_checked(opcode))
      recorded[recorded.append({Opcode::guard_no_overflow, {result}})].exit = recorded.add_exit({});
    recorded[recorded.append({Opcode::exit, {}})].exit = recorded.add_exit({.values = {result}});
    const Options options;
    evaluator_.add(optimize({&recorded, &options}).trace, std::nullopt);
  }

  void check(std::int64_t left, std::int64_t right) {
    if (!ranges_[0].contains(left) || !ranges_[1].contains(right)) return;
    if ((opcode_ == Opcode::int_floor_divide || opcode_ == Opcode::int_modulo) && right <= 0) return;
    if (opcode_ >= Opcode::int_shift_left && opcode_ <= Opcode::int_shift_right && word_of(right) >= 64) return;
    const std::array operands{word_of(left), word_of(right)};
    const Outcome outcome = evaluator_.run(0, operands);
    const VirtualState& state = *evaluator_.exit_of(outcome.guard.value()).state;
    std::optional<Word> actual;
    if (!state.slots.empty()) actual = outcome.values.empty() ? state.nodes[0].word : outcome.values[0];
    std::optional<Word> expected;
    if (!is_checked(opcode_) || !overflows(opcode_, operands[0], operands[1])) expected = compute(opcode_, operands, 0);
    if (actual != expected)
      FAIL(std::string(traits_of(opcode_).name), " of ", left, " and ", right, "\n", to_text(evaluator_.traces[0]));
  }

 private:
  Opcode opcode_;
  std::array<Range, 2> ranges_;
  Evaluator evaluator_;
};

template <class Action>
void for_each_integer_opcode(Action action) {
  for (auto code = static_cast<int>(Opcode::int_add); code <= static_cast<int>(Opcode::uint_less); ++code)
    action(static_cast<Opcode>(code));
}

TEST_CASE("integer rules with one constant hold on edge values") {
  Vm vm;
  for_each_integer_opcode([&](Opcode opcode) {
    for (const std::int64_t constant : edge_integers()) {
      for (const Range range : {Range{}, Range{0, INT64_MAX}, Range{INT32_MIN, INT32_MAX}}) {
        IntegerRule on_the_right(vm, opcode, range, {constant, constant});
        IntegerRule on_the_left(vm, opcode, {constant, constant}, range);
        for (const std::int64_t number : edge_integers()) {
          on_the_right.check(number, constant);
          on_the_left.check(constant, number);
        }
      }
    }
  });
}

TEST_CASE("integer ranges hold for all small operands, and at the ends of the widest") {
  using Numbers = std::vector<std::int64_t>;
  const Numbers small_ends{-5, -1, 0, 2, 4};
  const Numbers all_small{-5, -4, -3, -2, -1, 0, 1, 2, 3, 4};
  const Numbers wide{INT64_MIN, -1, 1, 63, INT64_MAX};
  Vm vm;
  for (const auto& [ends, operands] : {std::pair(small_ends, all_small), std::pair(wide, wide)}) {
    std::vector<Range> ranges;
    for (const std::int64_t least : ends)
      for (const std::int64_t most : ends)
        if (least < most) ranges.push_back({least, most});
    for (std::size_t pair = 0; pair < ranges.size() * ranges.size(); ++pair) {
      const Numbers& numbers = operands;
      for_each_integer_opcode([&](Opcode opcode) {
        IntegerRule rule(vm, opcode, ranges[pair / ranges.size()], ranges[pair % ranges.size()]);
        for (const std::int64_t left : numbers)
          for (const std::int64_t right : numbers) rule.check(left, right);
      });
    }
  }
}

// A reciprocal that is not precise enough fails first next to the largest multiple of the divisor.
TEST_CASE("division and modulo by constants hold next to the extreme multiples") {
  Vm vm;
  Random random(1);
  for (std::int64_t round = 0; round < 400; ++round) {
    const std::int64_t divisor =
        round < 150 ? round + 1 : static_cast<std::int64_t>(random.bits() >> (1 + round % 60)) | 1;
    for (const Range range :
         {Range{}, Range{0, INT32_MAX}, Range{INT32_MIN, INT32_MAX}, Range{0, UINT32_MAX}, Range::small()}) {
      for (const Opcode opcode : {Opcode::int_floor_divide, Opcode::int_modulo}) {
        IntegerRule rule(vm, opcode, range, {divisor, divisor});
        for (const std::int64_t near :
             {range.least, range.least / divisor * divisor, range.most / divisor * divisor, range.most})
          for (const Word step : {~Word{0}, Word{0}, Word{1}})
            rule.check(static_cast<std::int64_t>(word_of(near) + step), divisor);
      }
    }
  }
}

TEST_CASE_FIXTURE(PassFixture, "rewrite: signed and unsigned boxes agree on what is not negative") {
  use({PassName::rewrite, PassName::dead_code});
  becomes("r1 = box_uint(i_a) \n guard_uint(r1) [] \n i2 = unbox_uint(r1) \n [i2]", "[i_a]");
  becomes("r1 = box_uint(i_a) \n guard_int(r1) [] \n i2 = unbox_int(r1) \n [i2]",
          "i1 = int_less_equal(0, i_a) \n guard_true(i1) [] \n [i_a]");
  becomes("r1 = box_int(i_a) \n guard_uint(r1) [] \n i2 = unbox_uint(r1) \n [i2]",
          "i1 = int_less_equal(0, i_a) \n guard_true(i1) [] \n [i_a]");
  stays("guard_uint(r_p) [] \n i1 = unbox_uint(r_p) \n [i1]");
}

TEST_CASE_FIXTURE(PassFixture, "virtuals: a deferrable call is left to the exits, until something uses its result") {
  use({PassName::virtuals, PassName::dead_code});
  becomes("r1 = box_uint(i_a) \n r2 = call product(r1, r_p) \n r3 = call product(r2, r_q) \n [r3]",
          "[call product(call product(box_uint(i_a), r_p), r_q)]");
  becomes("r1 = call product(r_p, r_q) \n guard_true(i_a) [r1] \n call script(r1) \n [r1]",
          "guard_true(i_a) [call product(r_p, r_q)] \n r1 = call product(r_p, r_q) \n call script(r1) \n [r1]");
  stays("r1 = call concatenate(r_p, r_q) \n [r1]");
}

}  // namespace
}  // namespace viper::jit::testing
