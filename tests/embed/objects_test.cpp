// Host classes and arrays: who owns them, and what scripts may do to them.
#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "tests/embed/fixture.h"

using vjit::Status;
using vjit::Value;
using vjit::testing::failure_when_hot;

namespace {

struct Vector {
  float x = 0;
  float y = 0;
  double length() const { return std::hypot(x, y); }
  Vector& scale(float by) {
    x *= by;
    y *= by;
    return *this;
  }
};

struct Named {
  std::string name = "nobody";
};

struct Body {
  Vector position;
  double mass = 1;
};

struct Entity : Named, Body {
  std::int16_t health = 100;
  bool is_alive = true;
  int id = 7;
  int level() const { return level_; }
  void set_level(int level) { level_ = level; }

 private:
  int level_ = 0;
};

struct World {
  std::vector<Entity> entities = std::vector<Entity>(3);
  std::shared_ptr<int> token;
};

void bind(vjit::Vm& vm) {
  vjit::Module game = vm.module("game");
  game.class_<Vector>("Vector")
      .constructor<>()
      .constructor<float, float>({"x", "y"})
      .field("x", &Vector::x)
      .field("y", &Vector::y)
      .def("length", &Vector::length)
      .def("scale", &Vector::scale)
      .def("__add__",
           [](const Vector& left, const Vector& right) { return Vector{left.x + right.x, left.y + right.y}; })
      .def("__eq__", [](Vector left, Vector right) { return left.x == right.x && left.y == right.y; })
      .def_static("unit", [] { return Vector{1, 0}; });
  game.class_<Body>("Body").field("position", &Body::position).field("mass", &Body::mass);
  game.class_<Entity, Body>("Entity")
      .constructor<>()
      .field("name", &Entity::name)
      .field("health", &Entity::health)
      .field("is_alive", &Entity::is_alive)
      .readonly("id", &Entity::id)
      .property("level", &Entity::level, &Entity::set_level);
  game.class_<World>("World")
      .def("entity", [](World& world, std::size_t index) -> Entity& { return world.entities.at(index); })
      .property("entities", [](World& world) { return std::span(world.entities); });
  vm.run("from game import *");
}

const std::string revoked_entity = "this Entity was only borrowed, and the host has revoked it";

}  // namespace

VM_TEST("a class has constructors, methods, fields and properties") {
  bind(vm);
  vm.run(R"(
e = Entity()
for i in range(300):
    v = Vector(3, y=4)
    assert v.length() == 5 and v.scale(2) is v and v.x == 6 and Vector().y == 0
    assert v + Vector.unit() == Vector(7, 8) and v != None and not v != Vector(6, 8)
    e.position.x += 0.5
    e.mass += 1
    e.health -= 1
    e.is_alive = not e.is_alive
    e.level += 2
    e.name = e.name[:2] + str(i)
assert isinstance(e, Body) and e.id == 7 and Entity.__module__ == 'game'
e.position = Vector(e.position.x, 9)
)");
  const Value held = vm.global("e");
  const Entity& entity = held.as<const Entity&>();
  CHECK((entity.position.x == 150 && entity.position.y == 9 && entity.mass == 301 && entity.health == -200));
  CHECK((entity.is_alive && entity.level() == 600 && entity.name == "no299"));
  CHECK(held.as<Body*>() == &entity);
  CHECK(vm.eval<Vector>("Vector(1, 2)").y == 2);
}

VM_TEST("a misused object gives a clear error") {
  bind(vm);
  vm.run("e = Entity()");
  CHECK(failure_when_hot(vm, "e.health = x", "1", "40000") ==
        "OverflowError: Entity.health must be from -32768 to 32767");
  CHECK(failure_when_hot(vm, "e.mass = x", "1", "'a'") == "TypeError: Body.mass must be float, not str");
  CHECK(failure_when_hot(vm, "e.level = x", "1", "None") == "TypeError: Entity.level must be int, not NoneType");
  CHECK(failure_when_hot(vm, "Vector.length(x)", "Vector()", "e") ==
        "TypeError: Vector.length() argument 'self' must be Vector, not Entity");
  CHECK(FAILURE(vm.run("e.id = 1")) == "AttributeError: Entity.id is read-only");
  CHECK(FAILURE(vm.run("del e.mass")) == "AttributeError: Body.mass cannot be deleted");
  CHECK(FAILURE(vm.run("e.helth = 1")).starts_with("AttributeError"));
  CHECK(FAILURE(vm.run("World()")) == "TypeError: cannot create 'World' instances");
  CHECK(FAILURE(vm.run("Vector(1, 'a')")) == "TypeError: Vector() argument 'y' must be float, not str");
  CHECK(FAILURE(vm.run("Vector() + 1")).starts_with("TypeError: unsupported operand"));
  CHECK(FAILURE(vm.run("hash(Vector())")).starts_with("TypeError"));
  CHECK(FAILURE(vm.run("e.__init__()")) == "TypeError: this Entity is already initialised");
  CHECK(FAILURE(vm.run("Vector.__init__(e)")).starts_with("TypeError"));
  CHECK(FAILURE(vm.run("object.__new__(Vector).x")).starts_with("TypeError"));
  CHECK(FAILURE(vm.run("import copy; copy.copy(e)")) == "TypeError: cannot copy 'Entity' object");
  CHECK(
      FAILURE(vm.value(Named())).starts_with("TypeError: the host passed an object of a class that it has not bound"));
  CHECK(STATUS(vm.module("other").class_<Vector>("Again")) == Status::misuse);
}

VM_TEST("a script's class cannot pass one host class off as another") {
  bind(vm);
  vm.run("class Both(Vector, Entity): pass\nVector.stolen = Entity.health");
  CHECK(FAILURE(vm.run("Both().health")).starts_with("TypeError"));
  CHECK(FAILURE(vm.run("Vector().stolen = 1")).starts_with("TypeError"));
  CHECK(FAILURE(vm.run("v = Vector(); v.__class__ = Entity; v.health")).starts_with("TypeError"));
}

VM_TEST("scripts may subclass a host class") {
  bind(vm);
  vm.run(R"(
class Player(Entity):
    def __init__(self, score):
        super().__init__()
        self.score = score
    def hit(self):
        self.health -= 1
        return self.health + self.score
class Careless(Entity):
    def __init__(self): pass
assert sum(Player(i).hit() for i in range(300)) == 99 * 300 + 44850
)");
  CHECK(failure_when_hot(vm, "x.health", "Player(0)", "Careless()").ends_with("must call super().__init__()"));
}

VM_TEST("an owned object is destroyed once, and a shared one is shared") {
  bind(vm);
  const auto token = std::make_shared<int>();
  vm.def("by_value", [&] { return World{{}, token}; });
  vm.def("unique", [&] { return std::make_unique<World>(World{{}, token}); });
  vm.run("for i in range(200): by_value(), unique()\nkept = by_value()");
  vm.collect();
  CHECK((token.use_count() >= 2 && token.use_count() < 10));

  std::shared_ptr<Entity> returned;
  vm.def("give_back", [&](std::shared_ptr<Entity> entity) { returned = std::move(entity); });
  const auto shared = std::make_shared<Entity>();
  vm.set_global("shared", shared);
  vm.run("shared.health = 5; give_back(shared)");
  CHECK((returned == shared && shared->health == 5));
  CHECK(FAILURE(vm.run("give_back(Entity())")).starts_with("TypeError: give_back() argument 1"));
  vm = vjit::Vm();
  CHECK(token.use_count() == 1);
  CHECK(shared.use_count() == 2);
}

VM_TEST("a borrowed object can be revoked") {
  bind(vm);
  Entity entity;
  const Value borrowed = vm.borrow(entity);
  vm.set_global("e", borrowed);
  vm.run("e.health = 1; position = e.position");
  CHECK(entity.health == 1);
  borrowed.revoke();
  CHECK(FAILURE(vm.run("e.health")) == "ReferenceError: Entity.health: " + revoked_entity);
  CHECK(FAILURE(vm.run("position.length()")).starts_with("ReferenceError"));
  CHECK(FAILURE(borrowed.as<Entity>()) == "ReferenceError: " + revoked_entity);
  CHECK(vm.eval<std::string>("repr(e)").starts_with("<revoked Entity"));

  vm.set_global("a", &entity);
  vm.set_global("b", std::ref(entity));
  CHECK(vm.eval<bool>("a == b and len({a, b}) == 1"));
  vm.revoke(&entity);
  CHECK(FAILURE(vm.run("b.level")).starts_with("ReferenceError"));
  {
    const vjit::Loan loan = vm.lend(entity);
    vm.set_global("e", loan);
    CHECK(vm.eval<int>("e.health") == 1);
  }
  CHECK(FAILURE(vm.run("e.health")).starts_with("ReferenceError"));
  CHECK(FAILURE(vm.eval("[]").revoke()).starts_with("TypeError"));
}

VM_TEST("an argument is lent for one call") {
  bind(vm);
  vm.run("def heal(e):\n  global kept\n  kept = e\n  e.health += 1");
  Entity entity;
  for (int frame = 0; frame < 300; ++frame) frame % 2 == 0 ? vm.call("heal", entity) : vm.call("heal", &entity);
  CHECK(entity.health == 400);
  CHECK(FAILURE(vm.run("kept.health")).starts_with("ReferenceError"));
  vm.call("heal", std::as_const(entity));  // a copy
  CHECK(vm.eval<int>("kept.health") == 401);
  CHECK(entity.health == 400);
}

VM_TEST("compiled code sees a revocation in the middle of a loop") {
  bind(vm);
  auto entity = std::make_unique<Entity>();
  vm.set_global("e", entity.get());
  vm.def("tick", [&](int frame) {
    ++entity->health;
    if (frame < 500) return;
    vm.revoke(entity.get());
    entity.reset();
  });
  CHECK(FAILURE(vm.run("def f():\n  for i in range(999):\n    assert e.health == 100 + i\n    tick(i)\nf()"))
            .starts_with("ReferenceError"));
}

VM_TEST("a const object is read-only") {
  bind(vm);
  const Entity constant{};
  vm.set_global("constant", &constant);
  vm.def("mass_of", [](const Body* body) { return body != nullptr ? body->mass : -1; });
  CHECK(vm.eval<double>("sum(mass_of(constant) + mass_of(None) + constant.position.length() for i in range(300))") ==
        0);
  CHECK(failure_when_hot(vm, "x.position.y = 1", "Entity()", "constant") ==
        "AttributeError: cannot set Vector.y: the object is read-only");
  CHECK(failure_when_hot(vm, "x.level = 1", "Entity()", "constant").starts_with("AttributeError"));
  CHECK(FAILURE(vm.run("constant.position.scale(2)")) ==
        "TypeError: Vector.scale() argument 'self' must not be read-only");
}

VM_TEST("what a method returns lives and dies with its object") {
  bind(vm);
  vm.set_global("world", World());
  vm.run("first = world.entity(0); del world");
  vm.collect();
  CHECK(vm.eval<std::string>("first.name") == "nobody");

  World world;
  vm.set_global("world", &world);
  vm.run("first, second, all = world.entity(0), world.entity(1), world.entities");
  vm.revoke(&world.entities[1]);
  CHECK(FAILURE(vm.run("second.id")).starts_with("ReferenceError"));
  CHECK(vm.eval<int>("first.id + len(all)") == 10);
  vm.revoke(&world);
  CHECK(FAILURE(vm.run("first.id")).starts_with("ReferenceError"));
  CHECK(FAILURE(vm.run("len(all)")).starts_with("ReferenceError"));
}

VM_TEST("arrays of numbers are used in place") {
  std::vector<float> floats(300, 1.5F);
  std::vector<std::int8_t> bytes(300, -1);
  std::vector<std::uint64_t> words(300, UINT64_MAX);
  std::array<bool, 300> flags{};
  std::vector<double> doubles(300, 1.0);
  doubles[250] = std::bit_cast<double>(~std::uint64_t{0});
  floats[251] = std::bit_cast<float>(~std::uint32_t{0});
  vm.run(R"(
def work(floats, bytes, words, flags, doubles):
    odd = []
    for i in range(len(floats)):
        bytes[i] -= i % 100
        words[-1 - i] -= i
        flags[i] = not flags[i]
        floats[i] *= 0.1
        odd += [x for x in (floats[i], doubles[i]) if x != x]
    assert repr(odd) == '[nan, nan]' and floats[0] != 0.15
    assert sum(flags) == 300 and bytes[1:3] == [-2, -3] and -100 in bytes
)");
  vm.call("work", std::span(floats), std::span(bytes), std::span(words), std::span(flags), std::span(doubles));
  CHECK((floats[299] == 0.15F && bytes[299] == -100 && words[0] == UINT64_MAX - 299 && flags[299]));
}

VM_TEST("an array checks its bounds, its range and its lease") {
  std::vector<std::uint16_t> numbers(4);
  vm.set_global("a", vm.borrow(numbers));
  vm.set_global("constant", vm.borrow(std::as_const(numbers)));
  vm.set_global("gone", vm.lend(numbers));
  vm.set_global("empty", std::span<double>());
  CHECK(failure_when_hot(vm, "a[x]", "3", "4") == "IndexError: array index out of range");
  CHECK(failure_when_hot(vm, "a[x] = 1", "-4", "-5") == "IndexError: array index out of range");
  CHECK(failure_when_hot(vm, "a[0] = x", "65535", "65536") == "OverflowError: array item must be from 0 to 65535");
  CHECK(failure_when_hot(vm, "a[0] = x", "1", "1.0") == "TypeError: array item must be int, not float");
  CHECK(failure_when_hot(vm, "x[0] = 1", "a", "constant") == "TypeError: this host array is read-only");
  CHECK(failure_when_hot(vm, "x[0]", "a", "gone").starts_with("ReferenceError"));
  CHECK(failure_when_hot(vm, "x[0]", "a", "empty").starts_with("IndexError"));
  CHECK(FAILURE(vm.run("del a[0]")).starts_with("TypeError"));
  CHECK(vm.eval<bool>("not empty and list(empty) == []"));
}

VM_TEST("arrays may overlap") {
  std::array<double, 3> numbers{};
  vm.run("def f(a, b):\n  for i in range(500):\n    before = b[0]\n    a[1] = before + 1\n    assert b[0] == i + 1");
  vm.call("f", std::span(numbers), std::span(numbers).subspan(1));
  CHECK(numbers[1] == 500);
}

VM_TEST("a function can take an array") {
  vm.def("total", [](std::span<const double> numbers) { return numbers[0] + numbers[1]; });
  vm.def("clear", [](std::span<double> numbers) { numbers[0] = 0; });
  std::vector<double> numbers{1, 2};
  std::vector<int> wrong{1, 2};
  vm.set_global("numbers", std::span(numbers));
  vm.set_global("wrong", std::span(wrong));
  vm.run("import array\nown = array.array('d', [3, 4])\nclear(own), clear(numbers)");
  CHECK(vm.eval<double>("total(numbers) + total(own) + total([5, 6])") == 17);
  CHECK(FAILURE(vm.run("total(wrong)")) ==
        "TypeError: total() argument 1 must be an array of double, not an array of int32_t");
  CHECK(FAILURE(vm.run("total([1, 'a'])")) == "TypeError: total() argument 1's item 1 must be float, not str");
  CHECK(FAILURE(vm.run("clear([1.0])")) == "TypeError: clear() argument 1 must be an array of double, not list");
}

VM_TEST("arrays of objects are used in place") {
  bind(vm);
  std::vector<Entity> entities(300);
  vm.run(R"(
def step(entities):
    global last
    for i, entity in enumerate(entities):
        entity.position.x += i
        entities[i].health = int(entity.position.length())
        last = entity
)");
  vm.call("step", std::span(entities));
  CHECK((entities[299].position.x == 299 && entities[299].health == 299));
  CHECK(FAILURE(vm.run("last.health")).starts_with("ReferenceError"));
}

TEST_CASE("a trace uses fields and items inline, and allocates nothing for them") {
  vjit::Vm vm({.tuning = "--jit-dump=optimized"});
  bind(vm);
  std::string traces;
  vm.set_output([&](std::string_view piece) { traces += piece; });
  std::vector<Entity> entities(999);
  std::vector<float> speeds(999, 2);
  vm.run("def f(entities, speeds):\n  for i in range(len(speeds)): entities[i].position.x += speeds[i]");
  vm.call("f", std::span(entities), std::span(speeds));
  const std::string loop = traces.substr(traces.rfind("\nlabel "));
  CHECK(loop.find("float_add") != std::string::npos);
  CHECK(loop.find("call") == std::string::npos);
  const double allocated = vm.counter("bytes_allocated");
  for (int frame = 0; frame < 100; ++frame) vm.call("f", std::span(entities), std::span(speeds));
  CHECK(vm.counter("bytes_allocated") - allocated < 999 * 100);  // not one byte for each item
  CHECK(entities[998].position.x == 202);
}
