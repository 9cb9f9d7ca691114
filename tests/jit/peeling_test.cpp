// Loop peeling, and the ways in which a jump can reach a loop: through a short preamble, after a retrace, or by
// falling back.
#include "jit/trace/execute.h"
#include "tests/jit/optimizer_fixture.h"
#include "tests/jit/runners.h"

namespace viper::jit::testing {
namespace {

// One anchor with two slots. Its labels are called label0, label1 and so on as they are made.
struct LoopFixture : OptimizerFixture {
  static constexpr const char* inputs = "r_first = input() \n r_second = input() \n";

  LoopFixture() {
    for (const auto& [name, shape] : symbols.shapes) {
      Object* object = allocate_object(vm, {shape, Layout::object, 0, 24});
      store_at(word_of(object), {16, Region::attribute}, Value::small_int(3).bits());
      symbols.objects["a_" + name] = object;
    }
  }

  Value a(const std::string& shape) { return symbols.objects.at("a_" + shape); }

  // Gives what follows the last label, or all of a bridge.
  std::string compile(const std::string& text, Request request, std::array<Value, 2> live) {
    const Trace recorded = parse(text);
    REQUIRE(find_fault(recorded) == "");
    const std::array words{live[0].bits(), live[1].bits()};
    request.recorded = &recorded;
    request.options = &options;
    request.destination = &anchor;
    request.may_retrace = true;
    request.live_slots = words;
    request.vm = &vm;
    Optimized& result = results.emplace_back(optimize(request));
    REQUIRE(find_fault(result.trace) == "");
    if (result.opening && !request.opens_preamble) ++anchor.retraces;
    for (TargetToken* label : {result.opening.get(), result.peeled.get()}) {
      if (label == nullptr) continue;
      symbols.targets.emplace("label" + std::to_string(symbols.targets.size()), label);
      if (anchor.preamble != nullptr) anchor.labels.push_back(label);
      if (anchor.preamble == nullptr) anchor.preamble = label;
    }
    return to_text(result.trace, symbols);
  }

  std::string loop(const std::string& body, std::array<Value, 2> live) {
    return compile("r0 = input() \n r1 = input() \n label(r0, r1) \n" + (inputs + body), {.closes_loop = true}, live);
  }
  std::string bridge(const std::string& body, std::array<Value, 2> live) { return compile(inputs + body, {}, live); }
  const std::string& decision() const { return results.back().decision; }

  // What follows the last label.
  std::string peeled_body() const {
    const Trace& trace = results.back().trace;
    Trace body = trace;
    bool is_before = false;
    for (std::size_t index = trace.size(); index-- > 0;) {
      is_before = is_before || trace.operations[index].opcode == Opcode::label;
      if (is_before && trace.operations[index].opcode != Opcode::constant)
        body.operations[index].opcode = Opcode::removed;
    }
    return to_text(body, symbols);
  }

  JitCellToken anchor;
  std::deque<Optimized> results;
};

// total += point.step, with `effect` in between.
std::string adding(const std::string& effect = "") {
  return R"(guard_kind(r_second, object) [r_first, r_second]
            guard_shape(r_second, stable Point) [r_first, r_second]
            r_step = load(r_second, attribute+16)
            guard_int(r_step) [r_first, r_second]
            i_step = unbox_int(r_step)
            guard_int(r_first) [r_first, r_second]
            i_total = unbox_int(r_first)
            i_sum = int_add_checked(i_total, i_step)
            guard_no_overflow(i_sum) [r_first, r_second]
            r_sum = box_int(i_sum)
           )" +
         effect + "\n jump(r_sum, r_second) anchor [r_sum, r_second]";
}

// Replaces the second slot with a new object that holds the first.
std::string wrapping(const std::string& shape) {
  return "r_new = allocate(" + shape + R"(, object, 24)
          store(r_new, r_first, attribute+16)
          jump(r_first, r_new) anchor [r_first, r_new])";
}

constexpr Value one = Value::small_int(1);
constexpr const char* going_round = "jump(r_first, r_second) anchor [r_first, r_second]";

TEST_CASE_FIXTURE(LoopFixture, "peeling leaves only what varies in the loop") {
  loop(adding(), {one, a("Point")});
  CHECK(decision() == "peeled the loop");
  CHECK(peeled_body() == normalised(R"(i_total = input()
                                       r_point = input()
                                       i_step = input()
                                       i_sum = int_add_checked(i_total, i_step)
                                       guard_no_overflow(i_sum) [box_int(i_total), r_point] hoisted label1(_, r_point, i_step)
                                       jump label1(i_sum, r_point, i_step))"));
  CHECK(to_text(anchor.labels[0]->short_preamble, symbols) == normalised(R"(i_total = input()
                                                                            r_point = input()
                                                                            r_step = load(r_point, attribute+16)
                                                                            guard_int(r_step)
                                                                            i_step = unbox_int(r_step))"));
}

TEST_CASE_FIXTURE(LoopFixture, "peeling does not hoist a load that the loop may change") {
  bool is_hoisted = false;
  std::string effect;
  SUBCASE("a store to that field") { effect = "store(@a_Circle, r_sum, attribute+16)"; }
  SUBCASE("a script") { effect = "call script()"; }
  SUBCASE("but a store to another field is harmless") {
    effect = "store(@a_Circle, r_sum, attribute+8)";
    is_hoisted = true;
  }
  loop(adding(effect), {one, a("Point")});
  CHECK(decision() == "peeled the loop");
  CHECK((peeled_body().find("load(") == std::string::npos) == is_hoisted);
}

TEST_CASE_FIXTURE(LoopFixture, "with peeling off, a loop jumps to its preamble") {
  options.disabled_passes = 1U << static_cast<unsigned>(PassName::peeling);
  CHECK(loop(adding(), {one, a("Point")}).find("jump label0(") != std::string::npos);
  CHECK(anchor.labels.empty());
}

TEST_CASE_FIXTURE(LoopFixture, "a bridge enters a peeled loop through its short preamble") {
  loop(adding(), {one, a("Point")});
  CHECK(bridge(going_round, {one, a("Point")}) == normalised(inputs + std::string(R"(
      guard_int(r_first) anchor [r_first, r_second]
      i_total = unbox_int(r_first)
      guard_kind(r_second, object) anchor [r_first, r_second]
      guard_shape(r_second, stable Point) anchor [r_first, r_second]
      r_step = load(r_second, attribute+16)
      guard_int(r_step) anchor [r_first, r_second]
      i_step = unbox_int(r_step)
      jump label1(i_total, r_second, i_step))")));
  CHECK(decision() == "entered a peeled loop through its short preamble");

  SUBCASE("and resumes at the loop's header if one of those guards fails later") {
    store_at(a("Point").bits(), {16, Region::attribute}, Value::none_bits);
    Evaluator evaluator(vm);
    const Outcome outcome =
        evaluator.run(evaluator.add(results.back().trace, std::nullopt), std::array{one.bits(), a("Point").bits()});
    const Exit& exit = evaluator.exit_of(outcome.guard.value());
    std::array<Word, 2> slots{};
    materialise(vm, *exit.state, outcome.values, slots);
    CHECK(exit.kind == ExitKind::anchor);
    CHECK(slots == std::array{one.bits(), a("Point").bits()});
  }
}

TEST_CASE_FIXTURE(LoopFixture, "a bridge out of a peeled loop inherits what was hoisted") {
  loop(adding(), {one, a("Point")});
  const std::string start = "i_total = input() \n r_point = input() \n i_step = input() \n";
  CHECK(compile(start + "jump(int(0), r_point) anchor [int(0), r_point]", {.origin = &results[0].trace.exits.back()},
                {Value::small_int(0), a("Point")}) == normalised(start + "jump label1(0, r_point, i_step)"));
}

TEST_CASE_FIXTURE(LoopFixture, "a bridge does not take a guard that its live values would fail") {
  loop(adding(), {one, a("Point")});
  std::array live{one, a("Point")};
  std::string reason;
  SUBCASE("of the short preamble") {
    store_at(a("Point").bits(), {16, Region::attribute}, Value::none_bits);
    reason = "a guard of the short preamble would fail";
  }
  SUBCASE("of a shape") {
    live[1] = a("Circle");
    reason = "a value has another shape";
  }
  SUBCASE("of a type") {
    live[0] = Value::floating(1);
    reason = "a value has another type";
  }
  CHECK(bridge(going_round, live) == normalised(inputs + std::string("exit() anchor [r_first, r_second]")));
  CHECK(decision() == "left for a retrace: " + reason);
}

TEST_CASE_FIXTURE(LoopFixture, "an object that is carried round a loop stays virtual, in bridges too") {
  const std::string text = loop(wrapping("Point"), {one, a("Point")});
  CHECK(text.find("allocate") == std::string::npos);
  CHECK(to_text(anchor.labels[0]->state, symbols) ==
        "[r0, v0] where v0 = allocate(Point, object, 24) {attribute+16: r1}");
  CHECK(bridge(wrapping("Point"), {one, a("Point")}) ==
        normalised(inputs + std::string("jump label1(r_first, r_first)")));
}

TEST_CASE_FIXTURE(LoopFixture, "a jump that fits no label") {
  loop("guard_no_poll() interrupt [] \n" + wrapping("Point"), {one, a("Point")});
  const auto retrace = [&] {
    compile("r0 = input() \n r1 = allocate(Circle, object, 24) \n store(r1, r0, attribute+16) \n label(r0, r1) \n" +
                (inputs + wrapping("Circle")),
            {.opens_preamble = false, .closes_loop = true}, {one, a("Circle")});
  };
  const auto falling_back = [&](const std::string& shape) {
    return normalised(inputs + ("r_new = allocate(" + shape + R"(, object, 24)
                                 store(r_new, r_first, attribute+16)
                                 jump label0(r_first, r_new))"));
  };
  const std::string fell_back = "fell back to the preamble: a virtual object has another shape";

  SUBCASE("leaves for a retrace, whose label later jumps enter") {
    options.retrace_limit = 1;
    options.max_retrace_guards = 1;
    CHECK(
        bridge(wrapping("Circle"), {one, a("Circle")}) ==
        normalised(inputs +
                   std::string(
                       "exit() anchor [r_first, v0] where v0 = allocate(Circle, object, 24) {attribute+16: r_first}")));
    CHECK(decision() == "left for a retrace: a virtual object has another shape");
    retrace();
    CHECK(decision() == "peeled the loop");
    CHECK(bridge(wrapping("Circle"), {one, a("Circle")}) ==
          normalised(inputs + std::string("jump label3(r_first, r_first)")));

    CHECK_FALSE(can_retrace(anchor, options));
    CHECK(bridge(wrapping("shape2000"), {one, a("Circle")}) == falling_back("shape2000"));
    CHECK(decision() == fell_back + ", and retrace_limit is reached");
  }
  SUBCASE("falls back at once if retrace_limit is 0") {
    options.retrace_limit = 0;
    CHECK(bridge(wrapping("Circle"), {one, a("Circle")}) == falling_back("Circle"));
    CHECK(decision() == fell_back + ", and retrace_limit is reached");
  }
  SUBCASE("falls back if the loop has more than max_retrace_guards") {
    options.max_retrace_guards = 0;
    CHECK(bridge(wrapping("Circle"), {one, a("Circle")}) == falling_back("Circle"));
    CHECK(decision() == fell_back + ", and the loop has more than max_retrace_guards");
  }
}

}  // namespace
}  // namespace viper::jit::testing
