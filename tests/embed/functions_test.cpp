// Host functions, from the interpreter and from compiled code.
#include <functional>
#include <memory>
#include <numeric>
#include <vector>

#include "tests/embed/fixture.h"

using vjit::Status;
using vjit::Value;
using vjit::testing::failure_when_hot;

namespace {

int twice(int number) noexcept { return 2 * number; }

// The optimised traces of a script.
std::string traces_of(vjit::Vm& vm, const char* source) {
  std::string text;
  vm.set_output([&](std::string_view piece) { text += piece; });
  vm.run(source);
  return text;
}

}  // namespace

VM_TEST("a direct function gets each sort of number") {
  vm.def("twice", twice);
  vm.def("mix", [](std::int8_t a, float b, bool c, double d, std::uint64_t e, std::uint16_t f, long g) {
    return a + b + (c ? 100 : 0) + d + static_cast<double>(e + f + g);
  });
  vm.def("eight", [](double a, double b, double c, double d, double e, double f, double g, double h) {
    return ((((((a * 2 + b) * 2 + c) * 2 + d) * 2 + e) * 2 + f) * 2 + g) * 2 + h;
  });
  vm.def("six", [](int a, int b, int c, int d, int e, int f) { return a - b + c - d + e - f; });
  vm.def("is_odd", [](int number) { return number % 2 != 0; });
  vm.def("invert", [](std::uint64_t bits) { return ~bits; });
  vm.def("count", [calls = 0]() mutable { return ++calls; });
  vm.run(R"(
for i in range(400):
    assert twice(-i) == -2 * i
    assert mix(-3, 0.5, i > 200, i, 7, 8, -9) == 3.5 + i + 100 * (i > 200)
    assert eight(1, 0, 0, 0, 0, 0, i, 1) == 129 + 2 * i
    assert six(i, 1, 2, 3, 4, 5) == i - 3
    assert is_odd(i) is (i % 2 == 1)
    assert invert(i) == 2**64 - 1 - i and invert(invert(i)) == i
    assert count() == i + 1
)");
}

VM_TEST("a NaN from the host has no payload") {
  vm.def("odd",
         [](int number, int period) { return number % period == 0 ? std::bit_cast<double>(~std::uint64_t{0}) : 1.0; });
  CHECK(vm.eval<int>("[repr(x) for x in [odd(i, 3) for i in range(900)]].count('nan')") == 300);
  CHECK(vm.eval<int>("[repr(x) for x in [odd(i % 7 // 6, 2) for i in range(700)]].count('nan')") == 600);
}

VM_TEST("a bad argument names the function and the parameter") {
  vm.def("distance", [](double x, double y) { return std::hypot(x, y); }, {"x", "y"});
  vm.def("byte", [](std::uint8_t number) { return number; });
  vm.def("single", [](float number) { return number; });
  vm.def("flag", [](bool truth) { return truth; });
  vm.def("total", [](const std::vector<int>& items) { return std::accumulate(items.begin(), items.end(), 0); },
         {"items"});
  CHECK(failure_when_hot(vm, "distance(1, x)", "2", "'2'") ==
        "TypeError: distance() argument 'y' must be float, not str");
  CHECK(failure_when_hot(vm, "byte(x)", "255", "256") == "OverflowError: byte() argument 1 must be from 0 to 255");
  CHECK(failure_when_hot(vm, "byte(x)", "0", "-1").starts_with("OverflowError"));
  CHECK(failure_when_hot(vm, "byte(x)", "0", "1.0") == "TypeError: byte() argument 1 must be int, not float");
  CHECK(failure_when_hot(vm, "single(x)", "1.0", "-1e39").starts_with("OverflowError: single() argument 1"));
  CHECK(failure_when_hot(vm, "single(x)", "1.0", "float('inf')") == "no failure");
  CHECK(failure_when_hot(vm, "flag(x)", "True", "1") == "TypeError: flag() argument 1 must be bool, not int");
  CHECK(FAILURE(vm.run("total([1, 'a'])")) == "TypeError: total() argument 'items': value must be int, not str");
  CHECK(FAILURE(vm.run("distance(1)")) == "TypeError: distance() takes exactly 2 arguments (1 given)");
  CHECK(FAILURE(vm.run("distance(1, z=2)")) == "TypeError: distance() missing required argument 'y' (pos 2)");
  CHECK(FAILURE(vm.run("byte(number=1)")) == "TypeError: byte() takes no keyword arguments");
  CHECK(vm.eval<double>("distance(y=4, x=3)") == 5);
  CHECK(vm.eval<std::string>("repr(distance)") == "<built-in function distance>");
  CHECK(STATUS(vm.def("f", twice, {"a", "b"})) == Status::misuse);
  CHECK(STATUS(vm.def("not a name", twice)) == Status::misuse);
}

VM_TEST("text, containers and optional arguments cross") {
  vm.def("greet",
         [](std::string_view name, std::optional<std::string> title) {
           return title.value_or("dear") + " " + std::string(name);
         },
         {"name", "title"});
  vm.def("same", [](const std::string& text) -> const std::string& { return text; });
  vm.def("length", [](const char* text) { return strlen(text); });
  vm.def("reverse", [](std::vector<Value>& items) { return std::vector<Value>(items.rbegin(), items.rend()); });
  vm.def("nothing", [] {});
  vm.run(R"(
for i in range(200):
    assert greet('Ann') == greet('Ann', None) == 'dear Ann' and greet(title='Dr', name='Bö') == 'Dr Bö'
    assert same('x' * 40) == 'x' * 40 and length('é') == 2
    assert reverse((i, 'a', None)) == [None, 'a', i] and nothing() is None
)");
}

VM_TEST("a C++ exception becomes a script's") {
  vm.def("fail", [](int kind) {
    if (kind == 1) throw std::invalid_argument("bad");
    if (kind == 2) throw std::out_of_range("far");
    if (kind == 3) throw vjit::Error("PermissionError", "mine");
    if (kind == 4) throw 42;
    if (kind == 5) throw vjit::Error("Custom", "odd");
    if (kind == 6) throw std::runtime_error("plain");
    return 1.5;
  });
  CHECK(failure_when_hot(vm, "fail(x)", "0", "1") == "ValueError: bad");
  CHECK(failure_when_hot(vm, "fail(x)", "0", "2") == "IndexError: far");
  CHECK(FAILURE(vm.run("fail(3)")) == "PermissionError: mine");
  CHECK(FAILURE(vm.run("fail(4)")) == "RuntimeError: unknown C++ exception");
  CHECK(FAILURE(vm.run("fail(5)")) == "RuntimeError: Custom: odd");
  CHECK(FAILURE(vm.run("fail(6)")) == "RuntimeError: plain");
  vm.run(R"(
total = caught = 0
for i in range(900):
    try:
        total += fail(i % 3 == 0)
    except ValueError:
        caught += 1
assert (total, caught) == (900, 300)
)");
}

VM_TEST("calls nest in both directions") {
  vm.def("apply", [](const std::function<int(int)>& action, int number) { return action(number); });
  vm.run(R"(
def down(n): return 0 if n == 0 else 1 + apply(down, n - 1)
def forever(n): return apply(forever, n)
class Mine(Exception): pass
mine = Mine()
def throw(n): raise mine
try:
    apply(throw, 1)
except Mine as caught:
    assert caught is mine
)");
  CHECK(vm.call<int>("down", 50) == 50);
  CHECK(FAILURE(vm.call("forever", 1)).starts_with("RecursionError"));
  CHECK(FAILURE(vm.run("apply(3, 4)")) == "TypeError: apply() argument 1 must be callable, not int");
  CHECK(vm.eval("lambda f: f(20) + 1").call<int>([](int number) { return 2 * number; }) == 41);
}

VM_TEST("compiled code notices when a direct function first calls back") {
  vm.run(R"(
class Point: pass
point, items, scale = Point(), [1], 1
point.x = 1
def meddle():
    point.x = 2.0
    items[:] = [10] * 50
def total():
    sum = 0
    for i in range(1000):
        before = point.x + items[0]
        sum += step(i) + point.x + items[0] - before
    return sum
)");
  vm.def("step", [&](int number) {
    if (number == 700) vm.call("meddle");
    return 0.0;
  });
  CHECK(vm.call<double>("total") == 10);
  vm.run("point.x, items[0] = 1, 1");
  CHECK(vm.call<double>("total") == 10);
}

VM_TEST("a leaf may not call back") {
  vm.def("sneak", [&](int number) { return number == 1 ? vm.eval<int>("1") : 0; }, vjit::leaf);
  vm.def("join", [](const std::vector<std::string>& parts) { return parts[0] + parts[1]; }, vjit::leaf);
  CHECK(failure_when_hot(vm, "sneak(x)", "0", "1") ==
        "RuntimeError: sneak() was declared a leaf, so it may not call back into the VM");
  CHECK(STATUS(vm.run("sneak(1)")) == Status::misuse);
  CHECK(vm.eval<std::string>("join(['a', 'b'])") == "ab");
}

TEST_CASE("a trace calls a direct function with unboxed arguments") {
  vjit::Vm vm({.tuning = "--jit-dump=optimized"});
  vm.def("add", [](double x, int y) { return x + y; });
  const std::string traces = traces_of(vm, "def f():\n  x = 0.0\n  for i in range(999): x = add(x, i)\nf()");
  const std::string loop = traces.substr(traces.rfind("\nlabel "));
  CHECK(loop.find("call leaf_host") != std::string::npos);
  CHECK(loop.find("unbox") == std::string::npos);
}

TEST_CASE("what a function captures is destroyed with it") {
  const auto token = std::make_shared<int>();
  {
    vjit::Vm vm;
    vm.def("kept", [token, self = vm.eval("[]")] {});
    for (int count = 0; count < 100; ++count) vm.def("replaced", [token] {});
    vm.collect();
    CHECK(token.use_count() < 10);
    CHECK(STATUS(vm.def("", [token] {})) == Status::misuse);
  }
  CHECK(token.use_count() == 1);
}
