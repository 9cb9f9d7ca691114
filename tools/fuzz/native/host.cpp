// Runs a program from standard input, with the vjit command's tuning flags and a module `host`.
// twin/host.py is the same module for CPython.
#include <array>
#include <cstdint>
#include <cstdio>
#include <iostream>
#include <iterator>
#include <span>
#include <vjit/vjit.hpp>

namespace {

struct Point {
  double x = 0;
  double y = 0;
};

struct Body {
  explicit Body(std::int32_t first_count = 0) : count(first_count) {}
  std::int32_t count;
  std::int64_t total = 0;
  std::uint8_t level = 0;
  bool is_awake = false;
  Point position;
};

// The arrays overlap, as do the bodies and `first`, so a trace must not take them to be distinct.
struct World {
  std::array<std::int32_t, 8> ints{};
  std::array<std::uint8_t, 8> bytes{};
  std::array<double, 8> reals{};
  std::array<Body, 4> bodies;
  vjit::Value listener;
};

void define_functions(vjit::Module& host, World& world) {
  host.def("add", [](std::int32_t left, std::int16_t right) { return std::int64_t{left} + right; }, vjit::leaf);
  host.def("mix", [](std::uint64_t word) { return word * 0x9E37'79B9'7F4A'7C15; });
  host.def("scale", [](double number, double factor) { return number * factor; }, vjit::leaf);
  host.def("is_odd", [](std::int64_t number) { return (number & 1) != 0; });
  host.def("pick", [](bool which, std::int64_t first, std::int64_t second) { return which ? first : second; });
  host.def("weigh", [](std::int32_t a, double b, std::int32_t c, double d, std::int32_t e, double f, std::int32_t g) {
    return a + 2 * b + 3.0 * c + 4 * d + 5.0 * e + 6 * f + 7.0 * g;
  });
  host.def("check", [](std::int64_t number) {
    if (number % 7 == 0) throw std::invalid_argument("a multiple of seven");
    return number;
  });
  host.def("shout", [](const std::string& text) { return text + "!"; });
  host.def("poke", [&world](std::uint8_t index, std::int32_t number) { world.ints.at(index) = number; }, vjit::leaf);
  host.def("apply", [](const vjit::Value& function, std::int64_t number) { return function.call(number); });
  host.def("listen", [&world](const vjit::Value& listener) { world.listener = listener; });
  // It seldom calls back, so a trace first takes it for a function that never does.
  host.def("notify", [&world](std::int64_t number) {
    if (number % 16 == 0 && world.listener.is_valid()) world.listener.call<void>(number);
  });
}

void define_objects(vjit::Vm& vm, vjit::Module& host, World& world) {
  host.class_<Point>("Point").field("x", &Point::x).field("y", &Point::y);
  host.class_<Body>("Body")
      .constructor<std::int32_t>()
      .field("count", &Body::count)
      .field("total", &Body::total)
      .field("level", &Body::level)
      .field("is_awake", &Body::is_awake)
      .field("position", &Body::position)
      .def("bump", [](Body& body, std::int8_t amount) { return body.count = (body.count & 0xFFFF) + amount; })
      .def("__repr__", [](const Body& body) { return "Body(" + std::to_string(body.count) + ")"; });
  host.def("count_of", [](const Body& body) { return body.count; });
  host.set("ints", vm.borrow(std::span<std::int32_t>(world.ints)));
  host.set("later_ints", vm.borrow(std::span<std::int32_t>(world.ints).subspan(1)));
  host.set("bytes", vm.borrow(std::span<std::uint8_t>(world.bytes)));
  host.set("reals", vm.borrow(std::span<double>(world.reals)));
  host.set("bodies", vm.borrow(std::span<Body>(world.bodies)));
  host.set("first", vm.borrow(world.bodies[0]));
  host.def("revoke_bytes", [bytes = host.get("bytes")] { bytes.revoke(); });
}

}  // namespace

int main(int count, char** arguments) {
  vjit::Options options{.allow_console = true};
  for (const std::string flag : std::span(arguments + 1, count - 1))
    if (flag != "-") options.tuning += flag + " ";
  try {
    World world;
    vjit::Vm vm(options);
    vjit::Module host = vm.module("host");
    define_functions(host, world);
    define_objects(vm, host, world);
    vm.run(std::string(std::istreambuf_iterator<char>(std::cin), {}));
  } catch (const vjit::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
