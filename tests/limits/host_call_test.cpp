// What a host sees of limits: the VM afterwards, the watchdog thread, small stacks, and the cost of many VMs.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <malloc.h>
#include <mimalloc.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

#include "tests/limits/sandbox.h"

namespace viper::testing {
namespace {

using namespace std::chrono_literals;

#ifdef VJIT_CHECKED
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif

// A field of a file such as /proc/self/status.
std::string field_of(const std::filesystem::path& file, const std::string& name) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);)
    if (line.starts_with(name + ":")) return line.substr(name.size() + 2);
  return {};
}

long kibibytes(const char* name) { return std::stol(field_of("/proc/self/status", name)); }

std::filesystem::path watchdog_status() {
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task"))
    if (field_of(task.path() / "status", "Name") == "vjit watchdog") return task.path() / "status";
  return {};
}

void run_on_stack(std::size_t size, std::function<void()> action) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size);
  pthread_t thread;
  const auto body = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  REQUIRE(pthread_create(&thread, &attributes, body, &action) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST_CASE("a stop has a traceback, comes no sooner than the limit, and leaves the VM as it should be") {
  for (const char* mode : {"off", "on", "eager"}) {
    Sandbox sandbox(in_mode(mode));
    sandbox.run(
        "import sys\ndef g():\n    while True: pass\n    yield\ndef f(it):\n    try: 1 / 0\n    except: next(it)");
    sandbox.machine.timer.set_limit(200ms);
    const auto start = std::chrono::steady_clock::now();
    CHECK(sandbox.run("it = g(); f(it)") == timed_out);
    CHECK(std::chrono::steady_clock::now() - start >= 200ms);
    CHECK(sandbox.traceback.find("line 7, in f\n  File \"<test>\", line 3, in g\n") != std::string::npos);
    CHECK(sandbox.machine.vm.execution.depth_left == 1000);
    sandbox.machine.timer.set_limit(0ms);
    CHECK(sandbox.run("print(sys.exception(), list(it))") == "None []\n");
  }
}

TEST_CASE("each call has its own time, and a nested call shares that of the outer one") {
  Sandbox sandbox;
  sandbox.run("import time");
  sandbox.machine.timer.set_limit(1s);
  for (int call = 0; call < 12; ++call) CHECK(sandbox.run("time.sleep(0.1)").empty());
  sandbox.machine.timer.set_limit(200ms);
  std::string inner;
  sandbox.on_signal = [&] {
    inner = sandbox.run(spin);
    inner += sandbox.run("print('ran')");
  };
  CHECK(sandbox.run("print(end='!')\nfor _ in 'a': print('ran')").ends_with(timed_out));
  CHECK(inner == std::string(timed_out) + timed_out);
}

TEST_CASE("an interrupt between calls does nothing") {
  Sandbox sandbox;
  interrupt(sandbox.machine);
  CHECK(sandbox.run("for _ in 'a': print(1)") == "1\n");
}

TEST_CASE("the watchdog blocks signals, sleeps while nothing runs, and wakes again") {
  Sandbox sandbox;
  sandbox.machine.timer.set_limit(10ms);
  CHECK(sandbox.run(spin) == timed_out);
  const std::filesystem::path status = watchdog_status();
  REQUIRE_FALSE(status.empty());
  CHECK(field_of(status, "SigBlk").ends_with("7ffbfeff"));
  bool is_asleep = false;
  for (int attempt = 0; attempt < 50 && !is_asleep; ++attempt) {
    const std::string before = field_of(status, "voluntary_ctxt_switches");
    std::this_thread::sleep_for(200ms);
    is_asleep = field_of(status, "voluntary_ctxt_switches") == before;
  }
  CHECK(is_asleep);
  CHECK(sandbox.run(spin) == timed_out);
}

TEST_CASE("time limits hold in a forked child, which can exit") {
  Sandbox sandbox;
  sandbox.machine.timer.set_limit(300ms);
  pid_t child = -1;
  SUBCASE("between calls") {
    sandbox.run("pass");
    child = fork();
  }
  SUBCASE("inside a call") {
    sandbox.on_signal = [&] { child = fork(); };
  }
  const bool was_stopped = sandbox.run(std::string("print(end='!')\n") + spin).ends_with(timed_out);
  if (child == 0) {
    // `exit` joins the watchdog. It must not also flush the parent's report.
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    if (is_sanitized) _exit(was_stopped ? 0 : 1);
    std::exit(was_stopped ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(was_stopped);
  CHECK(status == 0);
}

TEST_CASE("a VM that was stopped for its memory can be emptied and used again") {
  for (const char* mode : {"off", "on"}) {
    Settings settings = in_mode(mode);
    settings.memory_limit = 8 << 20;
    Sandbox sandbox(settings);
    CHECK(sandbox.run(R"(
chain = None
def grow():
    global chain
    while True: chain = (chain, 1)
def persist():
    try: grow()
    except MemoryError: persist()
persist())") == "MemoryError: the memory limit and its reserve are used up\n");
    CHECK(sandbox.machine.vm.heap.bytes_in_use() < (10 << 20));
    CHECK(sandbox.run("chain = None").empty());
    CHECK(sandbox.run("print(len(bytes(4 << 20)))") == "4194304\n");
  }
}

TEST_CASE("the frames of deep recursion count against the limit only while they exist") {
  Settings settings;
  settings.memory_limit = 8 << 20;
  Sandbox sandbox(settings);
  const std::string printed = sandbox.run("import sys\nsys.setrecursionlimit(10 ** 9)\ndef f(): f()\nf()");
  CHECK((printed.starts_with("MemoryError") || printed.starts_with("RecursionError")));
  CHECK(sandbox.run("print(len(bytes(6 << 20)))") == "6291456\n");
}

constexpr const char* deep_program = R"(
import sys, json, re
sys.setrecursionlimit(10 ** 5)
def nest(wrap, count=20000):
    value = 0
    for _ in range(count): value = wrap(value)
    return value
def down(n): return down(n + 1) + 1
def through_native(n): return sorted([n], key=through_native)
def generate(): yield from generate()
class Mirror:
    def __repr__(self): return repr([Mirror()])
def chain(count):
    source = 'def f(x):\n' + '    x = (x,)\n' * count + '    return x\nfor i in range(300): kept = f(i)'
    exec(source, {})
actions = [
    lambda: down(0), lambda: through_native(0), lambda: next(generate()), lambda: repr(Mirror()),
    lambda: repr(nest(lambda v: [v])), lambda: nest(lambda v: [v]) == nest(lambda v: [v]),
    lambda: hash(nest(lambda v: (v,))), lambda: isinstance(1, nest(lambda v: (v or str,))),
    lambda: json.dumps(nest(lambda v: {'a': v})), lambda: json.loads('[' * 20000 + ']' * 20000),
    lambda: next(nest(lambda v: map(abs, v or [1]))), lambda: repr(nest(lambda v: list[v])),
    lambda: eval('(' * 190 + '1' + ')' * 190), lambda: eval('-' * 2000 + '1'), lambda: eval('1' + '+x' * 2000, {'x': 1}),
    lambda: eval('lambda: ' * 900 + '1'), lambda: exec('x: ' + 'int[' * 150 + 'int' + ']' * 150 + ' = 1', {'int': list}),
    lambda: re.compile('(' * 190 + 'a' + ')*' * 190).match('a' * 5000),
    lambda: re.compile('(?:' * 40 + 'a|b' + ')+' * 40).match('ab' * 5000),
    lambda: re.compile('(a|b)*c').match('ab' * 50000 + 'c'),
    lambda: chain(30), lambda: chain(1000),
    lambda: format(1e308, '.3000f'), lambda: float('0.' + '3' * 9000),
]
import math
for bits in (2000, 20000, 60000, 200000, 2000000):
    x, y = (1 << bits) // 3, (1 << bits // 2) // 7
    actions += [lambda x=x, y=y: x * y, lambda x=x, y=y: x // y, lambda x=x, y=y: math.gcd(x, y),
                lambda x=x: math.isqrt(x), lambda bits=bits: 3 ** bits, lambda x=x: str(x % 10 ** 4000),
                lambda bits=bits: math.factorial(bits // 20), lambda x=x, y=y: pow(x, y % 2 ** 300, y % 2 ** 3000 | 1)]
def attempt(action):
    try: action()
    except RecursionError: pass
def near_the_end(action):
    try: return list(map(near_the_end, [action]))
    except RecursionError: attempt(action)
for action in actions:
    attempt(action)
    near_the_end(action)
print('done')
)";

// The sanitizers' frames are several times as large.
TEST_CASE("recursion of every kind is refused before a small thread's stack overflows" * doctest::skip(is_sanitized)) {
  for (const std::size_t size : {64 << 10, 128 << 10, 256 << 10}) {
    for (const char* mode : {"off", "eager"}) {
      std::string printed;
      run_on_stack(size, [&] { printed = Sandbox(in_mode(mode)).run(deep_program); });
      CHECK(printed == "done\n");
    }
  }
}

TEST_CASE("a call from a fiber keeps within its allowance" * doctest::skip(is_sanitized)) {
  static std::string printed;
  std::vector<char> memory(std::size_t{128} << 10, 'x');
  ucontext_t caller;
  ucontext_t fiber;
  getcontext(&fiber);
  fiber.uc_stack = {.ss_sp = memory.data(), .ss_size = memory.size()};
  fiber.uc_link = &caller;
  makecontext(&fiber, [] { printed = std::make_unique<Sandbox>()->run("def f(n): sorted([n], key=f)\nf(0)"); }, 0);
  swapcontext(&caller, &fiber);
  CHECK(printed.starts_with("RecursionError"));
  CHECK(std::string_view(memory.data(), memory.size() / 2).find_first_not_of('x') == std::string_view::npos);
}

TEST_CASE("the host keeps its own allocator") {
  const auto number = std::make_unique<int>();
  void* block = std::malloc(8);
  CHECK_FALSE(mi_is_in_heap_region(block));
  CHECK_FALSE(mi_is_in_heap_region(number.get()));
  std::free(block);
}

// In a sanitizer build, LeakSanitizer does the counting.
TEST_CASE("10,000 VMs come and go, and leave nothing behind") {
  Settings settings = in_mode("eager");
  settings.time_limit = 10min;
  settings.grants.files = true;
  const auto churn = [&](int count) {
    for (int index = 0; index < count; ++index) {
      const char* program = index % 100 != 0 ? "x = [1]" : R"(
import re, _os
_os.open('/dev/null', 0)
x = [re.match('a+', 'a' * 3000), sum(i for i in range(99)), 7 ** 999])";
      REQUIRE(Sandbox(settings).run(program).empty());
    }
  };
  const auto descriptors = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
  churn(200);
  const auto descriptors_before = descriptors();
  const long mapped_before = kibibytes("VmSize");
  const long resident_before = kibibytes("VmRSS");
  const std::size_t allocated_before = mallinfo2().uordblks;
  churn(is_sanitized ? 500 : 10'000);
  CHECK(descriptors() == descriptors_before);
  if (is_sanitized) return;
  CHECK(mallinfo2().uordblks < allocated_before + (64 << 10));
  CHECK(kibibytes("VmSize") < mapped_before + (128 << 10));
  CHECK(kibibytes("VmRSS") < resident_before + (4 << 10));
}

TEST_CASE("a fresh VM takes under 256 KiB" * doctest::skip(is_sanitized)) {
  constexpr int count = 1000;
  std::vector<std::unique_ptr<Sandbox>> sandboxes;
  mi_collect(true);
  const long before = kibibytes("VmRSS");
  for (int index = 0; index < count; ++index) sandboxes.emplace_back(std::make_unique<Sandbox>())->run("x = 1");
  CHECK((kibibytes("VmRSS") - before) / count < 256);
}

TEST_CASE("each grant opens only its own door") {
  constexpr const char* program = R"(
import os, sys, traceback
def works(action):
    try: return bool(action())
    except (PermissionError, ImportError): return False
sys.path.append(folder)
print(works(lambda: open(folder + '/on_disk.vp').read()),
      works(lambda: traceback.FrameSummary(folder + '/on_disk.vp', 1, '').line),
      works(lambda: os.environ), works(lambda: __import__('on_disk')), works(os.getpid), works(lambda: os.fstat(2))))";
  const auto folder = std::filesystem::temp_directory_path() / ("vjit-grants-" + std::to_string(getpid()));
  std::filesystem::create_directory(folder);
  std::ofstream(folder / "on_disk.vp") << "x = 1\n";
  const auto with = [&](Grants grants) {
    Settings settings;
    settings.grants = grants;
    return Sandbox(settings).run("folder = '" + folder.string() + "'" + program);
  };
  CHECK(with({}) == "False False False False False False\n");
  CHECK(with({.files = true}) == "True True False False False False\n");
  CHECK(with({.environment = true}) == "False False True False False False\n");
  CHECK(with({.disk_imports = true}) == "False False False True False False\n");
  CHECK(with({.process = true}) == "False False False False True True\n");
  std::filesystem::remove_all(folder);
}

TEST_CASE("without grants, every system call but the harmless ones is refused") {
  CHECK(Sandbox().run(R"(
import _os, sys
def is_refused(function):
    for arguments in (), (99,), (99, 0), (99, 0, 0), ('', 0), ('',):
        try: function(*arguments)
        except PermissionError: return True
        except TypeError: pass
    return False
print(*sorted(name for name, value in vars(_os).items() if callable(value) and not is_refused(value)))
print(_os.read_environment(), repr(sys.stdin.read()), sys.stdout.isatty()))") ==
        "cpu_count fspath isatty read_environment strerror urandom\n{} '' False\n");
}

}  // namespace
}  // namespace viper::testing
