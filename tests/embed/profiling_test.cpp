// Profiles that a host starts, and what they do to its signals.
#include <csignal>
#include <ctime>
#include <thread>

#include "tests/embed/fixture.h"

namespace {

using namespace vjit;

// Reading the CPU clock lets a busy kernel switch threads between its ticks, and samples are only taken at those.
constexpr const char* spinner = R"(import time
def spin(seconds):
    until = time.process_time() + seconds
    while time.process_time() < until:
        next_reading = time.perf_counter() + 0.02
        while time.perf_counter() < next_reading:
            for i in range(20000): i * i % 7
)";

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

volatile std::sig_atomic_t signals_seen = 0;
void count_signal(int) { signals_seen = signals_seen + 1; }

bool is_counting() {
  struct sigaction action{};
  sigaction(SIGPROF, nullptr, &action);
  return action.sa_handler == count_signal;
}

VM_TEST("a profile sees code that was loaded and compiled before it") {
  vm.run(spinner);
  vm.run("spin(0.01)");
  CHECK(vm.profile().empty());
  vm.start_profile(VJIT_TOOL_REPORT);
  vm.run("spin(0.1)");
  CHECK(has(vm.profile(), "for i in range(20000)"));
  vm.stop_profile();
  const std::string stacks = vm.profile(VJIT_PROFILE_FOLDED);
  CHECK(has(stacks, "<module> (<string>:1);spin (<string>:7)"));
  CHECK(has(vm.profile(VJIT_PROFILE_HTML), "</html>"));
  vm.run("spin(0.02); del spin");
  vm.collect();
  CHECK(vm.profile(VJIT_PROFILE_FOLDED) == stacks);
}

TEST_CASE("the log goes to the host's sink") {
  Vm vm;
  std::string output;
  vm.set_output([&](std::string_view text) { output += text; });
  vm.start_profile(VJIT_TOOL_LOG);
  vm.run("for i in range(1000): pass");
  CHECK(has(output, "[jit] trace #1: loop at <string>:1 in <module>"));
  CHECK(has(vm.profile(VJIT_PROFILE_LOG), "trace #1: loop"));
}

TEST_CASE("time in the host between calls is not counted") {
  Vm vm;
  vm.start_profile();
  for (const std::clock_t until = std::clock() + CLOCKS_PER_SEC / 20; std::clock() < until;) {
  }
  CHECK(vm.profile(VJIT_PROFILE_FOLDED).empty());
}

TEST_CASE("the host's SIGPROF handler is called meanwhile, and put back") {
  const auto before = std::signal(SIGPROF, count_signal);
  signals_seen = 0;
  {
    Vm first;
    Vm second;
    first.start_profile(VJIT_TOOL_LOG);
    CHECK(is_counting());
    first.start_profile();
    second.start_profile();
    first.run(std::string(spinner) + "spin(0.05)");
    CHECK(signals_seen == 0);
    std::raise(SIGPROF);
    CHECK(signals_seen == 1);
    first.stop_profile();
    CHECK(!is_counting());
  }
  CHECK(is_counting());
  std::signal(SIGPROF, before);
}

TEST_CASE("each thread has a profile of its own") {
  const auto profile_as = [](const std::string& name, std::string& stacks) {
    Vm vm;
    vm.start_profile();
    vm.run(spinner + ("def " + name + "(): spin(0.2)\n" + name + "()"));
    stacks = vm.profile(VJIT_PROFILE_FOLDED);
  };
  std::string left;
  std::string right;
  std::thread other([&] { profile_as("left", left); });
  profile_as("right", right);
  other.join();
  CHECK((has(left, "left (") && !has(left, "right (")));
  CHECK((has(right, "right (") && !has(right, "left (")));
}

TEST_CASE("a profile refuses unknown tools, and to start or stop inside a call") {
  Vm vm;
  CHECK(STATUS(vm.start_profile(0)) == Status::misuse);
  CHECK(STATUS(vm.start_profile(32)) == Status::misuse);
  vm.def("start", [&] { return vjit_start_profile(vm.raw(), VJIT_TOOL_SAMPLER) == VJIT_MISUSE; });
  vm.def("stop", [&] { return vjit_stop_profile(vm.raw()) == VJIT_MISUSE; });
  CHECK(FAILURE(vm.run("assert start() and stop()")) == "no failure");
  CHECK(vjit_start_profile(nullptr, VJIT_TOOL_SAMPLER) == VJIT_CLOSED);
  CHECK(vjit_profile_text(nullptr, VJIT_PROFILE_TABLE) == nullptr);
}

}  // namespace
