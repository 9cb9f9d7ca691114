// NaN-boxed values, and the shapes and kinds that compiled code guards on.
#include <doctest/doctest.h>

#include <cmath>

#include "runtime/objects/class.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/attributes.h"

namespace viper {
namespace {

int types_of(Value value) {
  return int{value.is_small_int()} + value.is_float() + value.is_object() + value.is_none() + value.is_bool();
}

TEST_CASE("an integer of 48 bits is immediate") {
  for (const std::int64_t number : {Value::min_small_int, std::int64_t{-1}, std::int64_t{0}, Value::max_small_int}) {
    CHECK(Value::fits_small_int(number));
    CHECK(Value::small_int(number).as_small_int() == number);
    CHECK(kind_bit_of(Value::small_int(number)) == KindBit::small_int);
    CHECK(types_of(Value::small_int(number)) == 1);
  }
  CHECK_FALSE(Value::fits_small_int(Value::max_small_int + 1));
  CHECK_FALSE(Value::fits_small_int(Value::min_small_int - 1));
}

TEST_CASE("a float keeps its bits") {
  for (const double number : {0.0, -0.0, 5e-324, 1.5, -1e308, HUGE_VAL, -HUGE_VAL, std::nan(""), -std::nan("")}) {
    const Value value = Value::floating(number);
    CHECK(std::bit_cast<std::uint64_t>(value.as_float()) == std::bit_cast<std::uint64_t>(number));
    CHECK(kind_bit_of(value) == KindBit::floating);
    CHECK(types_of(value) == 1);
  }
}

TEST_CASE("a foreign NaN cannot pass for an integer or a pointer") {
  for (const std::uint64_t bits : {0xFFFE'0000'0000'0001, 0xFFFF'0000'0000'1000, 0xFFFF'FFFF'FFFF'FFFF}) {
    const Value value = Value::foreign_floating(std::bit_cast<double>(bits));
    CHECK(value.is_float());
    CHECK(std::isnan(value.as_float()));
  }
}

TEST_CASE("singletons are not objects") {
  for (const Value value : {Value::none(), Value::boolean(false), Value::boolean(true)}) CHECK(types_of(value) == 1);
  for (const Value value : {Value{}, Value::exhausted(), Value::ellipsis(), Value::not_implemented()})
    CHECK(types_of(value) == 0);
}

struct ShapeFixture {
  // With an attribute of that value for each letter.
  Object* instance(std::string_view names, Value value = Value::small_int(1)) {
    Object* object = allocate_instance(vm, type, sizeof(Object));
    for (std::size_t index = 0; index < names.size(); ++index)
      REQUIRE(set_attribute(vm, object, intern(vm, names.substr(index, 1)), value));
    return object;
  }

  Vm vm;
  static constexpr TypeSpec bag_type{.name = "Bag", .has_attributes = true};
  Class* type = class_for(vm, bag_type);
};

TEST_CASE_FIXTURE(ShapeFixture, "objects share a shape if they gained the same attributes in the same order") {
  instance("xy");  // teaches the class how much room to leave
  CHECK(instance("xy")->shape == instance("xy")->shape);
  CHECK(instance("xy")->shape != instance("yx")->shape);
  CHECK(shape_of(vm, instance("x"))->was_left);
  CHECK_FALSE(shape_of(vm, instance("xy"))->was_left);
  CHECK(class_of(vm, instance("yx")) == type);
}

TEST_CASE_FIXTURE(ShapeFixture, "later instances have inline room for what earlier ones needed") {
  Str* last = intern(vm, "l");
  Object* first = instance("abcdefghijkl");
  CHECK(plan_get(vm, first, last).action == AttributeAction::overflow_field);
  CHECK(get_attribute(vm, first, last) == Value::small_int(1));
  CHECK(plan_get(vm, instance("abcdefghijkl"), last).action == AttributeAction::inline_field);
}

TEST_CASE_FIXTURE(ShapeFixture, "an attribute's kind only widens") {
  instance("x");
  const Kind& kind = shape_of(vm, instance("x"))->kind;
  CHECK(kind.admits(Value::small_int(2)));
  CHECK_FALSE(kind.admits(Value::floating(2)));
  instance("x", Value::floating(0.5));
  CHECK(kind.admits(Value::small_int(2)));
  CHECK(kind.admits(Value::floating(2)));
}

}  // namespace
}  // namespace viper
