// Injects faults at each point where they can happen. The answer must stay right, and the VM usable.
#include <doctest/doctest.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/gc/collector.h"
#include "tests/limits/sandbox.h"

namespace {

struct {
  int refused_access = 0;  // for as long as it is set
  long countdown = -1;     // to a single refusal
} protection;

}  // namespace

// Stands in for the C library's throughout the test program.
extern "C" int mprotect(void* start, std::size_t size, int access) noexcept {
  const bool is_due = protection.countdown >= 0 && protection.countdown-- == 0;
  if (!is_due && (access & protection.refused_access) == 0)
    return static_cast<int>(syscall(SYS_mprotect, start, size, access));
  errno = EACCES;
  return -1;
}

namespace viper::testing {
namespace {

// Loops, bridges, recursion, generators, exceptions, virtual objects that a guard must rebuild, and an invalidation
// from under running code.
constexpr const char* program = R"(
class Pair:
    def __init__(self, left, right): self.left, self.right = left, right
def evens(count):
    for number in range(count):
        if number % 2 == 0: yield Pair(number, [number])
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
def main(signal=''):
    class Scale:
        def apply(self, number): return number
    def meddle(number):
        if number == 30:
            print(end=signal)
            Scale.apply = lambda self, number: 1000 * number
        return 0
    total, kept, scale = 0, {}, Scale()
    for pair in evens(40):
        [0].sort(key=lambda _, number=pair.left: meddle(number))
        total += scale.apply(pair.left)
        try:
            total += 12 // (pair.left % 3)
        except ZeroDivisionError:
            kept[str(pair.left)] = pair
        finally:
            total += 2 ** 70 if pair.left == 20 else fib(pair.left % 5)
    print(total - 2 ** 70, sum(len(pair.right) for pair in kept.values()))
)";
constexpr const char* answer = "170352 7\n";

// Counts allocations, and injects a fault at one of them.
struct {
  long countdown = -1;
  void (*fault)(Sandbox&) = nullptr;
  Sandbox* sandbox = nullptr;
} injection;

#ifdef VJIT_CHECKED
constexpr long stride = 23;
#else
constexpr long stride = 1;
#endif

void prepare_fault(Sandbox& sandbox, long point, void (*fault)(Sandbox&), const char* definitions = program) {
  sandbox.run(definitions);
  Heap& heap = sandbox.machine.vm.heap;
  injection = {point, fault, &sandbox};
  {
    const HostCall call(sandbox.machine);
    heap.collect(false);  // which takes back the free runs
  }
  heap.set_stress(true);  // which poisons what dies
  heap.collector().on_allocation = [](Vm&) {
    if (injection.countdown-- == 0) injection.fault(*injection.sandbox);
  };
}

// Gives how many points there were. `check` gets what the run with the fault printed.
template <class Check>
long at_each_allocation(const char* mode, void (*fault)(Sandbox&), Check check) {
  for (long point = 0;; point += stride) {
    INFO("mode ", std::string(mode), ", allocation ", point);
    Sandbox sandbox(in_mode(mode));
    prepare_fault(sandbox, point, fault);
    const std::string printed = sandbox.run("main()");
    if (std::exchange(injection.countdown, -1) >= 0) return point;
    check(printed);
    REQUIRE(sandbox.machine.vm.execution.depth_left == 1000);
    REQUIRE(sandbox.run("main()") == answer);
  }
}

TEST_CASE("a collection at each allocation changes nothing") {
  const auto collect = [](Sandbox& sandbox) {
    sandbox.machine.vm.heap.collect(false);
    sandbox.machine.vm.heap.collect(true);
  };
  for (const char* mode : {"off", "eager"})
    CHECK(at_each_allocation(mode, collect, [](const std::string& printed) { REQUIRE(printed == answer); }) > 200);
}

TEST_CASE("an interrupt at each allocation stops the call, unless it is all but over") {
  for (const char* mode : {"off", "eager"}) {
    long stops = 0;
    const auto check = [&](const std::string& printed) {
      stops += printed == interrupted ? 1 : 0;
      REQUIRE((printed == answer || printed.ends_with(interrupted)));
    };
    at_each_allocation(mode, [](Sandbox& sandbox) { interrupt(sandbox.machine); }, check);
    CHECK(stops > 5);
  }
}

void press_ctrl_c(Sandbox& sandbox) { sandbox.machine.vm.execution.request_poll(PollReason::keyboard_interrupt); }

// One that came too late for its call must meet the next.
void require_keyboard_interrupt(const std::string& printed, const char* usual) {
  const std::string ending = printed == usual ? injection.sandbox->run("pass") : printed;
  REQUIRE(ending.ends_with("KeyboardInterrupt\n"));
}

TEST_CASE("Ctrl-C at each allocation is an ordinary exception") {
  const auto check = [](const std::string& printed) { require_keyboard_interrupt(printed, answer); };
  CHECK(at_each_allocation("eager", press_ctrl_c, check) > 200);
}

TEST_CASE("Ctrl-C is not lost while constants are folded or the JIT starts") {
  long point = 0;
  for (;; point += stride) {
    INFO("allocation ", point);
    Sandbox sandbox(in_mode("on"));
    prepare_fault(sandbox, point, press_ctrl_c, "pass");
    const std::string printed = sandbox.run("for _ in range(3000): pass\nprint(7 ** 60 * 7 ** 60 // 7 ** 60 % 10)");
    if (std::exchange(injection.countdown, -1) >= 0) break;
    require_keyboard_interrupt(printed, "1\n");
  }
  CHECK(point > 50);
}

TEST_CASE("std::bad_alloc at each allocation reaches the host's call, and the VM can be destroyed") {
  for (const char* mode : {"off", "eager"}) {
    long thrown = 0;
    for (long point = 0; injection.countdown < 0; point += stride) {
      Sandbox sandbox(in_mode(mode));
      prepare_fault(sandbox, point, [](Sandbox&) { throw std::bad_alloc(); });
      try {
        sandbox.run("main()");
      } catch (const std::bad_alloc&) {
        ++thrown;
      }
    }
    injection.countdown = -1;
    CHECK(thrown * stride > 200);
  }
}

TEST_CASE("a large allocation that the system refuses raises MemoryError") {
  for (const char* greedy :
       {"bytes(1 << 24)", "[0] * (1 << 21)", "'ab' * (1 << 23)", "[i for i in range(1 << 22)]",
        "{i: i for i in range(1 << 20)}", "set(range(1 << 20))", "1 << (1 << 26)", "repr(['a' * 9999] * 9999)"}) {
    for (const char* mode : {"off", "on"}) {
      INFO(std::string(greedy));
      Settings settings = in_mode(mode);
      settings.memory_limit = 1 << 30;
      Sandbox sandbox(settings);
      sandbox.run(program);
      sandbox.machine.vm.heap.collector().space.system.largest_grant = 4 << 20;
      CHECK(sandbox.run(std::string("try: ") + greedy + "\nexcept MemoryError: main()") == answer);
    }
  }
}

TEST_CASE("when the code region is full, the rest is interpreted") {
  std::int64_t most_bytes = 0;
  for (int limit = 0; limit <= 64 << 10; limit += 4096) {
    Settings settings = in_mode("eager");
    REQUIRE(settings.set_jit_parameters("code_limit=" + std::to_string(limit)).empty());
    Sandbox sandbox(settings);
    sandbox.run(program);
    for (int round = 0; round < 3; ++round) CHECK(sandbox.run("main()") == answer);
    CHECK(sandbox.machine.statistics.code_bytes <= limit);
    most_bytes = std::max(most_bytes, sandbox.machine.statistics.code_bytes);
  }
  CHECK(most_bytes > 0);
}

TEST_CASE("any one mprotect may be refused") {
  long point = 0;
  for (bool was_reached = true; was_reached; ++point) {
    INFO("call ", point);
    Sandbox sandbox(in_mode("eager"));
    sandbox.run(program);
    protection.countdown = point;
    const std::string printed = sandbox.run("main()");
    was_reached = std::exchange(protection.countdown, -1) < 0;
    REQUIRE(printed == answer);
    REQUIRE(sandbox.run("main()") == answer);
  }
  CHECK(point > 20);
}

TEST_CASE("a host may forbid writing or executing code, even while compiled code runs") {
  for (const int access : {PROT_EXEC, PROT_WRITE}) {
    for (const bool from_the_start : {true, false}) {
      Sandbox sandbox(in_mode("eager"));
      protection.refused_access = from_the_start ? access : 0;
      sandbox.on_signal = [&] { protection.refused_access = access; };
      sandbox.run(program);
      CHECK(sandbox.run("main('!')") == std::string("!") + answer);
      CHECK((sandbox.machine.statistics.loops == 0) == from_the_start);
      CHECK(sandbox.run("main()") == answer);
      protection.refused_access = 0;
    }
  }
}

}  // namespace
}  // namespace viper::testing
