// What the backend does beyond running operations: patching, invalidation, polls, stress, and giving back room.
#include "tests/jit/optimizer_fixture.h"
#include "tests/jit/runners.h"

namespace viper::jit::testing {
namespace {

struct BackendFixture : OptimizerFixture {
  // "finish" or the position of the guard that left.
  static std::string ending(Compiled& runner, std::int64_t input = 0) {
    const Outcome outcome = runner.run(0, std::array{word_of(input)});
    return outcome.guard ? "guard " + std::to_string(outcome.guard->position) : "finish";
  }

  Compiled compiled{vm};
};

TEST_CASE_FIXTURE(BackendFixture, "a guard can be sent to a bridge and back") {
  compiled.add(parse("i0 = input() \n guard_true(i0) [i0] \n finish(None)"), std::nullopt);
  CHECK(ending(compiled) == "guard 1");
  compiled.add(parse("i0 = input() \n finish(True)"), GuardId{0, 1});
  CHECK(compiled.run(0, std::array{Word{0}}).values == std::vector{Value::boolean(true).bits()});
  compiled.backend.redirect(compiled.descriptor_of({0, 1}), nullptr);
  CHECK(ending(compiled) == "guard 1");
}

TEST_CASE_FIXTURE(BackendFixture, "invalid code leaves at its next check, and takes no bridges") {
  compiled.add(parse("i0 = input() \n guard_true(i0) [] \n guard_not_invalidated() interrupt [] \n finish(None)"),
               std::nullopt);
  compiled.add(parse("finish(None)"), GuardId{0, 1});
  CHECK(ending(compiled, 0) == "finish");
  CHECK(ending(compiled, 1) == "finish");
  compiled.backend.invalidate(*compiled.codes[0]);
  CHECK(ending(compiled, 0) == "guard 1");
  CHECK(ending(compiled, 1) == "guard 2");
}

TEST_CASE_FIXTURE(BackendFixture, "compiled code leaves for a poll, and when the stack is low") {
  compiled.add(parse("guard_no_poll() interrupt [] \n finish(None)"), std::nullopt);
  CHECK(ending(compiled) == "finish");
  SUBCASE("a request") { vm.execution.request_poll(PollReason::stop); }
  SUBCASE("the stack") { vm.execution.poll_word = stack_position(); }
  CHECK(ending(compiled) == "guard 0");
}

TEST_CASE_FIXTURE(BackendFixture, "stress takes only the exits that retry") {
  Compiled stressed(vm, true);
  stressed.add(parse("i0 = input() \n guard_false(i0) branch [] \n guard_false(i0) [] \n finish(None)"), std::nullopt);
  stressed.backend.stress_countdown = 2;
  CHECK(ending(stressed) == "finish");
  CHECK(ending(stressed) == "guard 2");
}

TEST_CASE_FIXTURE(BackendFixture, "the room of released code is used again") {
  const Trace trace = parse("finish(None)");
  const auto start_of_next = [&] {
    const std::unique_ptr<MachineCode> code = compiled.backend.assemble(trace, nullptr);
    compiled.backend.release(*code);
    return word_of(code->start);
  };
  const Word first = start_of_next();
  CHECK(start_of_next() == first);
}

}  // namespace
}  // namespace viper::jit::testing
