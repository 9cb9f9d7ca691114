// The text form prints what it parsed, and the parser and the verifier say what is wrong with a bad trace.
#include <doctest/doctest.h>

#include "jit/trace/parser.h"
#include "jit/trace/verifier.h"

namespace viper::jit {
namespace {

constexpr Helper words{"words", nullptr, Type::reference, Helper::Purity::effectful};
constexpr Helper sine{"sine", nullptr, Type::floating, Helper::Purity::pure, Helper::Convention::plain};
constexpr Helper native{"native", nullptr, Type::reference, Helper::Purity::runs_script, Helper::Convention::native};

struct TextFixture {
  TextFixture() {
    symbols.shapes["Point"] = ShapeId{100};
    symbols.objects["origin"] = Value::from_bits(0x1000);
    symbols.targets["loop"] = &loop;
    symbols.helpers = {&words, &sine, &native};
  }

  Trace parse(std::string_view text) const {
    ParsedTrace parsed = parse_trace(text, symbols);
    REQUIRE(parsed.error == "");
    return std::move(parsed.trace);
  }

  // Without the operation that the verifier quotes.
  std::string fault_in(const std::string& body) const {
    const std::string fault = find_fault(parse("i0 = input()\nf1 = input()\nr2 = input()\n" + body));
    return fault.substr(0, fault.find(':'));
  }

  TargetToken loop;
  Symbols symbols;
};

constexpr std::string_view everything = R"(r0 = input()
i1 = input()
guard_kind(r0, none|object) [r0, i1, i1, -7, 0.5, 1e+100, -inf, nan, -0.0, 0x10000000000, -0x8000000000000000]
guard_shape(r0, stable Point) chain=2 [None, True, False, empty, int(-3), float(2.0), @origin, @0x2000]
guard_shape(r0, shape77) interrupt []
i2 = load(r0, list_length+8:length)
i3 = load_element(r0, i2, bytes-4:u8)
store(r0, i3, table+12#200:u32)
store(r0, i3, bytes+0:u16)
r4 = allocate(list, list, 64, flags=3)
r5 = interior(r4, 32)
label loop(r5, i1)
r6 = input()
i7 = input()
i8 = int_add_checked(i7, 1)
guard_no_overflow(i8) branch [r6] hoisted loop(r6, _)
f9 = call sine(1.5)
r10 = call words(r6, i8) depth=3
guard_no_exception(r10) raise [v0, box_float(f9), v0] where v0 = allocate(Point, object, 32) {attribute+16#1: v1, attribute+24#2: box_int(i8)}, v1 = allocate(list, list, 64) {list_storage+16: interior(v1, 32), list_item+32: v0}
jump loop(r10, i8)
)";

TEST_CASE_FIXTURE(TextFixture, "trace text prints as it was written") {
  const Trace trace = parse(everything);
  CHECK(find_fault(trace) == "");
  CHECK(to_text(trace, symbols) == everything);
  CHECK(to_lines(trace, symbols).size() == trace.size());
}

TEST_CASE_FIXTURE(TextFixture, "trace text is renumbered, without comments or removed operations") {
  Trace trace =
      parse("# a comment\n  i_x = input()\n\n  i7 = int_add(i_x, i_x)\n  r_box = box_int(i_x)\n  finish(r_box)");
  trace.operations[1].opcode = Opcode::removed;
  CHECK(to_text(trace) == "i0 = input()\nr1 = box_int(i0)\nfinish(r1)\n");
}

TEST_CASE_FIXTURE(TextFixture, "trace text names an exit's source when it changes") {
  struct Sources : Spelling {
    std::string source(const Exit& exit) const override { return "line " + std::to_string(exit.chain); }
  };
  CHECK(to_text(parse("guard_no_poll() []\nguard_no_poll() []\nexit() chain=1 []"), Sources{}) ==
        "# line 0\nguard_no_poll() []\nguard_no_poll() []\n# line 1\nexit() chain=1 []\n");
}

TEST_CASE_FIXTURE(TextFixture, "a virtual state prints what it knows") {
  VirtualState state = *parse("r0 = input()\ni1 = input()\nexit() [r0, box_int(i1)]").exits[0].state;
  state.variables[0].knowledge = {{}, KindBit::object, {ShapeId{100}}};
  state.variables[1].knowledge.range = {0, 9};
  CHECK(to_text(state, symbols) == "[r0, box_int(i1)] with r0: object Point, i1: 0..9");
}

TEST_CASE_FIXTURE(TextFixture, "the trace parser says what is wrong") {
  const std::pair<const char*, const char*> cases[] = {
      {"i1 = int_ad(i0, 1)", "unknown operation 'int_ad'"},
      {"i1 = int_add(i1, 1)", "unknown value 'i1'"},
      {"i0 = input()", "'i0' is defined twice"},
      {"x = input()", "a value is called like i1, f2 or r_list, not 'x'"},
      {"input()", "the result needs a name, which gives its type"},
      {"i1 = int_add(i0, 1", "expected ')' but found the end of the line"},
      {"i1 = int_add(i0, 99999999999999999999)", "unknown value '99999999999999999999'"},
      {"i1 = load(i0, nowhere+8)", "unknown region 'nowhere'"},
      {"i1 = load(i0, cell+8#256)", "256 is out of range"},
      {"guard_shape(i0, Pointe) []", "unknown shape 'Pointe'"},
      {"call missing()", "unknown helper 'missing'"},
      {"jump elsewhere()", "unknown label 'elsewhere'"},
      {"finish(@nobody)", "unknown object 'nobody'"},
      {"finish(int(0x800000000000))", "a boxed integer constant has at most 48 bits"},
      {"exit() sideways []", "unknown kind of exit 'sideways'"},
      {"exit() [v0]", "unknown virtual 'v0'"},
      {"exit() [] []", "expected the end of the line but found '[]'"},
  };
  for (const auto& [line, problem] : cases)
    CHECK(parse_trace(std::string("i0 = input()\n") + line, symbols).error == std::string("line 2: ") + problem);
}

TEST_CASE_FIXTURE(TextFixture, "damaged trace text is refused, or parses to something that prints stably") {
  int refused = 0;
  for (std::size_t position = 0; position < everything.size(); position += 3) {
    for (const std::size_t length : {std::size_t{1}, everything.size()}) {
      const ParsedTrace parsed = parse_trace(std::string(everything).erase(position, length), symbols);
      if (!parsed.error.empty() || !find_fault(parsed.trace).empty()) {
        ++refused;
        continue;
      }
      const std::string text = to_text(parsed.trace, symbols);
      CHECK(to_text(parse(text), symbols) == text);
    }
  }
  CHECK(refused > 400);
}

TEST_CASE_FIXTURE(TextFixture, "the verifier rejects") {
  const std::pair<const char*, const char*> cases[] = {
      {"", "the trace does not end with a jump, a finish or an exit"},
      {"finish(r2)\nfinish(r2)", "comes after the end of the trace"},
      {"i3 = int_add(i0)", "has the wrong number of arguments"},
      {"i3 = int_add(i0, f1)", "an argument has the wrong type"},
      {"f3 = int_add(i0, 1)", "the result has the wrong type"},
      {"i3 = call words()", "the result has the wrong type"},
      {"guard_true(i0)", "a guard needs an exit"},
      {"finish(r2) []", "only a guard or a jump has an exit"},
      {"guard_value(i0, i0) []", "the expected value must be a constant"},
      {"guard_value(f1, 1.0) []", "compares two integers or two references"},
      {"assume_range(i0, 0, i0)", "bounds must be constants"},
      {"i3 = int_add_checked(i0, 1)\nfinish(r2)", "stands where an overflow guard must"},
      {"i3 = int_add(i0, 1)\nguard_no_overflow(i3) []", "does not directly follow its checked operation"},
      {"i3 = int_add_checked(i0, 1)\nguard_overflow(i0) []", "does not directly follow its checked operation"},
      {"i3 = int_add(i0, 1)\ni4 = input()", "an input belongs at the start or to a label"},
      {"label(i0)\nfinish(None)", "the label needs an input for each argument"},
      {"label(i0)\nf3 = input()", "the input's type is not that of the label's argument"},
      {"label(i0)\ni3 = input()\ni4 = input()", "an input belongs at the start or to a label"},
      {"label()\nfinish(r2)", "uses a value from before the label"},
      {"label()\nexit() [r2]", "uses a value from before the label"},
      {"label loop(i0)\ni3 = input()\njump loop(None)", "the arguments do not match the label's"},
      {"label loop()\nlabel loop()", "the label is defined twice"},
      {"r3 = load(r2, bytes+8:u8)", "this place holds an integer"},
      {"r3 = load(f1, cell+8)", "a float is no address"},
      {"r3 = allocate(Point, object, 5000)", "the allocation does not fit a cell"},
      {"call words(1, 2, 3, 4, 5, 6)", "a helper takes at most six words"},
      {"call sine(i0)", "this helper takes one or two floats"},
      {"call native(i0, empty)", "a native call starts with two constants"},
      {"exit() [box_int(f1)]", "a box holds the wrong type"},
      {"exit() [v0] where v0 = allocate(cell, cell, 16) {cell+16: r2}", "a field lies outside its virtual"},
  };
  for (const auto& [body, fault] : cases) CHECK_MESSAGE(fault_in(body) == fault, std::string(body));
}

TEST_CASE_FIXTURE(TextFixture, "the verifier rejects what text cannot say") {
  const Trace sound = parse("i0 = input()\ni1 = int_add(i0, i0)\nexit() [box_int(i1)]");
  REQUIRE(find_fault(sound) == "");
  Trace trace = sound;
  std::string expected;
  SUBCASE("a use before the definition") {
    trace.operations[1].arguments()[0] = Ref{1};
    expected = "uses a value before its definition: i1 = int_add(i1, i0)";
  }
  SUBCASE("a missing value") {
    trace.operations[1].arguments()[0] = Ref::none;
    expected = "uses a value that does not exist: i1 = int_add(?, i0)";
  }
  SUBCASE("a removed value") {
    trace.operations[1].opcode = Opcode::removed;
    expected = "uses a value that was removed: exit() [box_int(?)]";
  }
  SUBCASE("a missing exit") {
    trace.exits.clear();
    expected = "the exit does not exist: exit()";
  }
  SUBCASE("a value twice in an exit") {
    trace.exits[0].values.push_back(Ref{1});
    expected = "the values of an exit with a state must be distinct variables: exit() [box_int(i1)]";
  }
  SUBCASE("a state without its variables") {
    trace.exits[0].values.clear();
    expected = "the exit has too few values for its state: exit() [box_int(?)]";
  }
  CHECK(find_fault(trace) == expected);
}

}  // namespace
}  // namespace viper::jit
