// Running code, converting values, and the life of handles.
#include <array>
#include <functional>
#include <map>
#include <set>
#include <thread>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "tests/embed/fixture.h"

using vjit::Status;
using vjit::Value;

namespace {

struct Celsius {
  double degrees;
};
enum class Suit : std::uint8_t { clubs, hearts };

}  // namespace

template <>
struct vjit::Converter<Celsius> {
  static Celsius from_script(const Value& value) { return {value["degrees"].as<double>()}; }
  static std::map<std::string, double> to_script(const Celsius& heat) { return {{"degrees", heat.degrees}}; }
};

TEST_CASE("the introductory example") {
  vjit::Vm vm({.time_limit = 5s, .memory_limit = 64 << 20});
  vm.module("host").def("distance", [](double x, double y) { return std::hypot(x, y); });
  vm.run("import host\ndef update(dt): return host.distance(dt, 4)");
  auto update = vm.global("update");
  CHECK(update.call<double>(3.0) == 5.0);
}

VM_TEST("an error has its type, its message and its traceback") {
  vm.run("def inner(): raise ValueError('no good')\ndef outer(): inner()", "rules.vp");
  try {
    vm.call("outer");
    FAIL("nothing was thrown");
  } catch (const vjit::Error& error) {
    CHECK(error.status() == Status::error);
    CHECK(std::string(error.what()) ==
          "Traceback (most recent call last):\n  File \"rules.vp\", line 2, in outer\n"
          "  File \"rules.vp\", line 1, in inner\nValueError: no good");
  }
  CHECK(vm.last_exception().attr("args")[0].as<std::string>() == "no good");
  CHECK(FAILURE(vm.run("def (")).starts_with("SyntaxError"));
  CHECK(FAILURE(vm.global("absent")) == "NameError: name 'absent' is not defined");
  CHECK(FAILURE(vm.run_file("/no/such/file.vp")).starts_with("FileNotFoundError"));
  CHECK(FAILURE(vm.run("class Odd(Exception):\n  def __str__(self): 1 / 0\nraise Odd")) ==
        "Odd: <exception str() failed>");
  CHECK(STATUS(vm.run("import sys; sys.exit(3)")) == Status::exit);
  CHECK(vm.eval<int>("  1 + 1") == 2);
}

VM_TEST("numbers convert with checks") {
  CHECK(vm.eval<double>("3") == 3.0);
  CHECK(vm.eval<int>("True") == 1);
  CHECK(vm.eval<std::int64_t>("-2**63") == INT64_MIN);
  CHECK(vm.eval<std::uint64_t>("2**64 - 1") == UINT64_MAX);
  CHECK(vm.value(UINT64_MAX).repr() == "18446744073709551615");
  CHECK(vm.eval<Suit>("1") == Suit::hearts);
  CHECK(vm.value(Suit::hearts).repr() == "1");
  CHECK(FAILURE(vm.eval<int>("1.5")) == "TypeError: value must be int, not float");
  CHECK(FAILURE(vm.eval<bool>("1")) == "TypeError: value must be bool, not int");
  CHECK(FAILURE(vm.eval<double>("'1'")) == "TypeError: value must be float, not str");
  CHECK(FAILURE(vm.eval<std::uint8_t>("256")) == "OverflowError: value must be from 0 to 255");
  CHECK(FAILURE(vm.eval<std::size_t>("-1")).starts_with("OverflowError"));
  CHECK(FAILURE(vm.eval<std::int64_t>("2**63")).starts_with("OverflowError"));
  CHECK(FAILURE(vm.eval<float>("1e39")).starts_with("OverflowError"));
  CHECK(FAILURE(vm.eval<double>("10**400")).starts_with("OverflowError"));
  CHECK(vm.eval("1").is<double>());
  CHECK(!vm.eval("1.0").is<int>());
  CHECK(vm.value(std::bit_cast<double>(~std::uint64_t{0})).repr() == "nan");
}

VM_TEST("text is UTF-8") {
  CHECK(vm.value("naïve ✓").size() == 7);
  CHECK(vm.eval<std::string>("'na\\xefve \\u2713'") == "naïve ✓");
  CHECK(vm.eval<std::string>("'a\\0b'") == std::string("a\0b", 3));
  CHECK(vm.eval<vjit::Bytes>("bytearray(b'\\xff')").data == "\xff");
  CHECK(vm.value(vjit::Bytes{"\xff"}).repr() == "b'\\xff'");
  CHECK(FAILURE(vm.value("\xff")).starts_with("UnicodeDecodeError"));
  CHECK(FAILURE(vm.eval<std::string>("'\\ud800'")).starts_with("UnicodeEncodeError"));
  CHECK(FAILURE(vm.eval<std::string>("b'x'")) == "TypeError: value must be str, not bytes");

  const Value text = vm.eval("'ab' * 2");
  const auto first = text.as<std::string_view>();
  const char* second = text.as<const char*>();
  vm.collect();
  CHECK(first == "abab");
  CHECK(second == first.data());
}

VM_TEST("containers convert by their shape") {
  using Table = std::map<std::string, std::vector<std::optional<int>>>;
  const Table table{{"a", {1, std::nullopt}}, {"b", {}}};
  CHECK(vm.value(table).repr() == "{'a': [1, None], 'b': []}");
  CHECK((vm.value(table).as<Table>() == table));
  CHECK(vm.value(std::vector<bool>{true, false}).repr() == "[True, False]");
  CHECK(vm.value(std::set<int>{1}).repr() == "{1}");
  CHECK(vm.value(std::tuple{1, "two", 3.0}).repr() == "(1, 'two', 3.0)");
  CHECK(vm.value(std::array{1, 2}).repr() == "[1, 2]");
  CHECK((vm.eval<std::vector<int>>("range(3)") == std::vector{0, 1, 2}));
  CHECK((vm.eval<std::pair<int, std::string>>("1, 'x'").second == "x"));
  CHECK((vm.eval<std::array<double, 2>>("[1, 2]")[1] == 2));
  CHECK((vm.eval<std::unordered_map<int, bool>>("{4: True}").at(4)));
  CHECK(vm.value(Celsius{20}).as<Celsius>().degrees == 20);
  CHECK(FAILURE(vm.eval<std::vector<std::string>>("'abc'")) == "TypeError: value must be a list or the like, not str");
  CHECK(FAILURE(vm.eval<std::vector<int>>("[1, None]")) == "TypeError: value must be int, not NoneType");
  CHECK(FAILURE(vm.eval<std::vector<int>>("(1 // n for n in (1, 0))")).starts_with("ZeroDivisionError"));
  CHECK(FAILURE(vm.eval<std::map<int, int>>("[]")) == "TypeError: value must be dict, not list");
  CHECK(FAILURE(vm.eval<std::pair<int, int>>("1, 2, 3")) == "TypeError: value must have 2 items");
}

TEST_CASE("an endless iterable cannot fill the host's memory") {
  vjit::Vm vm({.memory_limit = 4 << 20});
  vm.run("import itertools");
  CHECK(STATUS(vm.eval<std::vector<int>>("itertools.repeat(1)")) == Status::out_of_memory);
}

TEST_CASE("what filled the memory is gone when the call returns") {
  vjit::Vm vm({.memory_limit = 16 << 20});
  vm.run(R"(
def hoard(catches):
    kept = []
    try:
        while True: kept.append("x" * 100_000)
    except catches: return len(kept)
)");
  CHECK(STATUS(vm.run("hoard(KeyError)")) == Status::out_of_memory);
  CHECK(vm.memory_used() < (2 << 20));
  CHECK(vm.eval<int>("hoard(MemoryError)") > 100);
  CHECK(vm.memory_used() < (2 << 20));
}

VM_TEST("objects have attributes, items and methods") {
  vm.run("class Box:\n  def scale(self, by, *, plus=0): return self.size * by + plus\nbox = Box()");
  const Value box = vm.global("box");
  box.set_attr("size", 4);
  CHECK(box.attr<int>("size") == 4);
  CHECK((box.has_attr("size") && !box.has_attr("colour")));
  CHECK(box.call_method<int>("scale", 2, vjit::keyword("plus", 1)) == 9);
  CHECK(STATUS(box.call_method("scale", vjit::keyword("plus", 1), 2)) == Status::misuse);
  CHECK(box.type_name() == "Box");
  const Value dict = vm.eval("{}");
  CHECK(!dict.truth());
  dict.set_item("key", box);
  CHECK(dict["key"].attr<int>("size") == 4);
  CHECK(FAILURE(dict[1]) == "KeyError: 1");
  CHECK(vm.call<int>("max", 1, 2, 3, 4, 5, 6, 7, 8, 19, 10) == 19);
  CHECK(vm.eval<std::function<int(int)>>("lambda n: n + 1")(1) == 2);
}

VM_TEST("the host drives generators and coroutines") {
  vm.run(R"(
import types
def running_total():
    total = 0
    try:
        while total < 10:
            total += yield total
    finally:
        log.append(total)
    return 'done'
@types.coroutine
def wait(frames): return (yield frames)
async def walk(): return await wait(3) + await wait(4)
log = []
)");
  const Value totals = vm.call("running_total");
  CHECK(totals.next<int>() == 0);
  CHECK(totals.send(4).value.as<int>() == 4);
  const vjit::Step last = totals.send(7);
  CHECK((last.done && last.value.as<std::string>() == "done"));
  CHECK(!totals.next());

  const Value abandoned = vm.call("running_total");
  CHECK(FAILURE(abandoned.send(1)).starts_with("TypeError"));
  abandoned.resume();
  abandoned.close();
  CHECK(vm.global("log").repr() == "[11, 0]");

  const Value walk = vm.call("walk");
  CHECK(walk.resume().value.as<int>() == 3);
  CHECK(walk.resume(10).value.as<int>() == 4);
  CHECK(walk.resume(20).value.as<int>() == 30);

  int sum = 0;
  for (const Value& item : vm.eval("(n * n for n in range(300))")) sum += item.as<int>();
  CHECK(sum == 8955050);
  CHECK(FAILURE(vm.eval("1").resume()).starts_with("AttributeError"));
}

VM_TEST("a handle keeps its object alive, and no longer") {
  vm.run("import weakref\nclass Thing: pass");
  std::vector<Value> things;
  for (int count = 0; count < 200; ++count) things.push_back(vm.call("Thing"));
  vm.set_global("watched", vm.eval("weakref.WeakSet").call(things));
  vm.collect();
  CHECK(vm.global("watched").size() == 200);
  things.clear();
  vm.collect();
  CHECK(vm.global("watched").size() < 10);  // The stack is scanned conservatively.
}

TEST_CASE("a handle cannot dangle") {
  Value function;
  CHECK(STATUS(function.call()) == Status::closed);
  vjit::Vm other({});
  CHECK(STATUS(other.set_global("f", function)) == Status::bad_handle);
  Value number;
  {
    vjit::Vm vm;
    function = vm.eval("lambda: 1");
    number = vm.eval("1");
    CHECK(STATUS(other.set_global("f", function)) == Status::bad_handle);
    const vjit::Vm moved = std::move(vm);
    CHECK(function.call<int>() == 1);
  }
  CHECK(!function.is_valid());
  CHECK(STATUS(function.call()) == Status::closed);
  CHECK(STATUS(Value(function).repr()) == Status::closed);
  CHECK(STATUS(number.as<int>()) == Status::closed);
}

TEST_CASE("a VM may be destroyed from inside a call") {
  std::optional<vjit::Vm> vm(std::in_place);
  vm->def("quit", [&] { vm.reset(); });
  CHECK(STATUS(vm->run("quit()\nwhile True: pass")) == Status::closed);
}

VM_TEST("output goes to the sink") {
  vm.run("print('dropped')");
  std::string text;
  vm.set_output([&](vjit::Stream stream, std::string_view piece) {
    for (const char letter : piece) text += stream == vjit::Stream::error && letter == 'e' ? 'E' : letter;
  });
  vm.run("import sys\nprint('one', 2)\nprint('three', file=sys.stderr)");
  CHECK(text == "one 2\nthrEE\n");

  Status inside = Status::ok;
  vm.set_output([&](const std::string&) { inside = STATUS(vm.run("pass")); });
  vm.run("print()");
  CHECK(inside == Status::misuse);
  vm.set_output([](std::string_view) { throw std::runtime_error("full"); });
  CHECK(FAILURE(vm.run("print()")).starts_with("OSError"));
}

VM_TEST("the loader supplies modules") {
  const std::map<std::string, std::string> sources{
      {"game", "from . import rules\nlives = rules.lives"}, {"game.rules", "lives = 3"}, {"broken", "1 / 0"}};
  vm.set_module_loader([&](const std::string& name) -> std::optional<std::string> {
    if (name == "secret") throw std::runtime_error("not for scripts");
    return sources.contains(name) ? std::optional(sources.at(name)) : std::nullopt;
  });
  vm.run("import game, math");
  CHECK(vm.eval<int>("game.lives") == 3);
  CHECK(vm.import("game.rules").attr<int>("lives") == 3);
  CHECK(FAILURE(vm.import("absent")) == "ModuleNotFoundError: No module named 'absent'");
  CHECK(FAILURE(vm.import("secret")) == "RuntimeError: not for scripts");
  CHECK(FAILURE(vm.import("broken")).starts_with("ZeroDivisionError"));

  vm.module("engine.audio").set("volume", 7).run("def louder(): return volume + 1");
  vm.run("import engine.audio\nfrom engine import audio");
  CHECK(vm.eval<int>("audio.louder()") == 8);
  CHECK(STATUS(vm.module("engine..audio")) == Status::misuse);
  CHECK(STATUS(vm.add_import_folder("scripts")) == Status::misuse);
}

VM_TEST("a stopped VM works afterwards") {
  vm.run("def spin():\n  while True:\n    try: pass\n    except BaseException: pass");
  vm.set_time_limit(10ms);
  CHECK(STATUS(vm.call("spin")) == Status::time_limit);
  vm.def("swallow", [](const Value& action) { return STATUS(action()) == Status::time_limit; });
  CHECK(STATUS(vm.run("swallow(spin)\nreached = True")) == Status::time_limit);
  vm.set_time_limit(0s);
  CHECK(!vm.has_global("reached"));

  std::thread stopper;
  vm.def("start_stopper", [&] { stopper = std::thread([&] { vm.interrupt(); }); });
  CHECK(STATUS(vm.run("start_stopper(); spin()")) == Status::interrupted);
  stopper.join();

  vm.set_memory_limit(8 << 20);
  CHECK(STATUS(vm.run("bytes(16 << 20)")) == Status::out_of_memory);
  vm.set_memory_limit(0);
  CHECK(vm.eval<int>("len(bytes(16 << 20))") == 16 << 20);
}

TEST_CASE("bad options are refused") {
  CHECK(FAILURE(vjit::Vm({.time_limit = -1s})) == "ValueError: the time limit must not be negative");
  CHECK(FAILURE(vjit::Vm({.tuning = "--fast"})) == "ValueError: unknown flag --fast");
}

TEST_CASE("a function that the host calls often is compiled, and the calls allocate nothing") {
  vjit::Vm vm;
  vm.run("def update(dt, steps): return dt * steps + 1");
  const Value update = vm.global("update");
  for (int frame = 0; frame < 500; ++frame) update.call<double>(0.5, frame);
  CHECK(vm.counter("functions") == 1);
  const double allocated = vm.counter("bytes_allocated");
  double total = 0;
  for (int frame = 0; frame < 20'000; ++frame) total += update.call<double>(0.5, 2);
  CHECK(total == 40'000);
  CHECK(vm.counter("bytes_allocated") == allocated);
  CHECK(vm.counter("guard_exits") == 0);
}
