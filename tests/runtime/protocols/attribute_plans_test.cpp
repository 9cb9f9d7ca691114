// The promises about plans, kinds and watchpoints that compiled code relies on, and that no script can observe.
#include <doctest/doctest.h>

#include "runtime/objects/class_details.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/instance.h"
#include "runtime/objects/members.h"
#include "runtime/objects/name_cell.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/attributes.h"

namespace viper {
namespace {

struct OneClass {
  Vm vm;
  Class* type = new_subclass(vm, "example.Point", core_class(vm, Layout::object));
  Str* x = intern(vm, "x");

  OneClass() { details_of(type).has_dict = true; }
  Object* instantiate() { return allocate_instance(vm, type, sizeof(Object)); }
  void set(Value object, std::string_view name, Value value) {
    REQUIRE(set_attribute(vm, object, intern(vm, name), value));
  }
  bool plans(Value object, AttributeAction action) { return plan_get(vm, object, x).action == action; }
};

constexpr Value one = Value::small_int(1);

TEST_CASE_FIXTURE(OneClass, "the kind of a field widens from one type, through None, to anything") {
  Object* point = instantiate();
  set(point, "x", one);
  REQUIRE(plans(point, AttributeAction::inline_field));
  const Kind& kind = plan_get(vm, point, x).field->kind;
  CHECK(kind.bits == KindBit::small_int);
  set(instantiate(), "x", Value::none());
  CHECK(kind.bits == (KindBit::small_int | KindBit::none));
  set(point, "x", Value::floating(1));
  CHECK(kind.bits == KindBit::anything);
}

TEST_CASE_FIXTURE(OneClass, "a deleted attribute has no field, and its shape knows that it was left") {
  Object* point = instantiate();
  set(point, "x", one);
  set(point, "y", one);
  const Shape* full = shape_of(vm, point);
  CHECK_FALSE(full->was_left);
  set(point, "x", {});
  CHECK(full->was_left);
  CHECK(plans(point, AttributeAction::absent));
}

TEST_CASE_FIXTURE(OneClass, "later instances have inline room for what an earlier one overflowed") {
  const auto fill = [&](Object* point) {
    for (const char* name : {"a", "b", "c", "d", "e", "f", "x"}) set(point, name, one);
    return point;
  };
  CHECK(plans(fill(instantiate()), AttributeAction::overflow_field));
  CHECK(plans(fill(instantiate()), AttributeAction::inline_field));
}

TEST_CASE_FIXTURE(OneClass, "an object in dictionary mode has no plan for what its class holds") {
  set(type, "x", one);
  Object* point = instantiate();
  CHECK(plans(point, AttributeAction::cell));
  instance_dict(vm, point);
  CHECK(plans(point, AttributeAction::generic));
}

TEST_CASE_FIXTURE(OneClass, "rebinding plain class data changes its cell, and a descriptor changes the class") {
  set(type, "x", one);
  const auto* cell = static_cast<NameCell*>(plan_get(vm, type, x).target);
  type->changed.watched = true;
  set(type, "x", one);
  CHECK(cell->changes == 0);
  set(type, "x", Value::small_int(2));
  CHECK(cell->changes == 1);
  CHECK(cell->value().as_small_int() == 2);
  CHECK(type->changed.watched);
  set(type, "x", new_static_method(vm, x));
  CHECK_FALSE(type->changed.watched);
  CHECK(plans(type, AttributeAction::constant));
}

TEST_CASE_FIXTURE(OneClass, "a cell follows its name into, around and out of the dict") {
  Dict* globals = new_dict(vm);
  const NameCell* cell = cell_for(vm, globals, x);
  set_name(vm, globals, x, one);
  for (int index = 0; index < 100; ++index) set_name(vm, globals, std::to_string(index), Value::none());
  CHECK(cell->value().bits() == one.bits());
  CHECK(cell->changes == 0);
  CHECK(remove_name(vm, globals, x).bits() == one.bits());
  CHECK(cell->value().bits() == 0);
  CHECK(cell->kind.bits == KindBit::anything);
}

}  // namespace
}  // namespace viper
