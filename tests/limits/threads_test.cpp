// VMs and threads. `./dev test --threads` runs these under ThreadSanitizer.
#include <doctest/doctest.h>

#include <array>
#include <thread>
#include <vector>

#include "tests/limits/sandbox.h"

namespace viper::testing {
namespace {

using namespace std::chrono_literals;

constexpr const char* busy_program = R"(
import json, re, time
class Point:
    def __init__(self, x): self.x = x
def work():
    points = [Point(i) for i in range(30000)]
    text = json.dumps([p.x for p in points[:2000]])
    return sum(p.x for p in points), len(re.findall(r'7\d', text)), 3 ** 200 % 1000, time.gmtime(0).tm_year
)";
constexpr const char* busy_answer = "(449985000, 380, 1, 1970)\n";

Settings limited_to(std::chrono::nanoseconds time) {
  Settings settings;
  settings.time_limit = time;
  settings.memory_limit = 32 << 20;
  return settings;
}

TEST_CASE("VMs run, time out and die on parallel threads") {
  std::array<std::string, 4> transcripts;
  {
    std::vector<std::jthread> threads;
    for (std::string& transcript : transcripts) {
      threads.emplace_back([&transcript] {
        for (int round = 0; round < 2; ++round) {
          Sandbox sandbox(limited_to(10min));
          sandbox.run(busy_program);
          transcript += sandbox.run("print(work())");
          sandbox.machine.timer.set_limit(10ms);
          transcript += sandbox.run(spin);
        }
      });
    }
  }
  const std::string round = std::string(busy_answer) + timed_out;
  for (const std::string& transcript : transcripts) CHECK(transcript == round + round);
}

TEST_CASE("a VM moves between threads with its compiled code") {
  std::unique_ptr<Sandbox> sandbox;
  std::jthread([&] { (sandbox = std::make_unique<Sandbox>(limited_to(10min)))->run(busy_program); }).join();
  for (int move = 0; move < 4; ++move) {
    std::string printed;
    std::jthread([&] { printed = sandbox->run("print(work())"); }).join();
    CHECK(printed == busy_answer);
    CHECK(sandbox->run("print(work())") == busy_answer);
  }
  CHECK(sandbox->machine.statistics.loops > 0);
  std::jthread([&] { sandbox.reset(); }).join();
}

TEST_CASE("another thread interrupts loops, builtins and sleep") {
  for (const char* endless : {spin, "sum(range(10 ** 18))", "import time; time.sleep(10 ** 6)"}) {
    Sandbox sandbox;
    std::jthread interrupter;
    sandbox.on_signal = [&] {
      interrupter = std::jthread([&] {
        std::this_thread::sleep_for(20ms);
        interrupt(sandbox.machine);
      });
    };
    CHECK(sandbox.run(std::string("print(end='!')\n") + endless) == std::string("!") + interrupted);
    interrupter.join();
    CHECK(sandbox.run("print(1)") == "1\n");
  }
}

TEST_CASE("interrupts that race with calls stop them whole or not at all") {
  Sandbox sandbox;
  {
    const std::jthread interrupter([&](const std::stop_token& token) {
      while (!token.stop_requested()) {
        interrupt(sandbox.machine);
        std::this_thread::sleep_for(100us);
      }
    });
    for (int call = 0; call < 500; ++call) {
      const std::string printed = sandbox.run("try: total = sum(range(2000))\nexcept: print('caught')");
      CHECK((printed.empty() || printed == interrupted));
    }
  }
  CHECK(sandbox.run("print(sum(range(2000)))") == "1999000\n");
}

TEST_CASE("a call from another thread may nest in one that waits for it") {
  Sandbox sandbox;
  sandbox.run(busy_program);
  std::string inner;
  sandbox.on_signal = [&] { std::jthread([&] { inner = sandbox.run("print(work())"); }).join(); };
  CHECK(sandbox.run("print([str(n) for n in (10, 20)], print(end='!'), work())") ==
        std::string("!['10', '20'] None ") + busy_answer);
  CHECK(inner == busy_answer);
}

}  // namespace
}  // namespace viper::testing
