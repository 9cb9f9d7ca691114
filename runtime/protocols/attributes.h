// Reading and writing attributes. The rules are resolved once into a plan, which the interpreter caches and the
// recorder emits. Every `name` here is interned.
#pragma once

#include <string_view>

#include "runtime/objects/shape.h"

namespace viper {

enum class AttributeAction : std::uint8_t {
  generic,         // no shortcut: call `get_attribute` or `set_attribute`
  inline_field,    // the word at `offset` in the object, which is never empty
  overflow_field,  // the word at `offset` in the object's overflow store
  // Reading only.
  tuple_item,     // item number `offset`, if the tuple is that long: a named tuple's field
  constant,       // `target`: a static method, a function read from its class, `__class__`
  cell,           // the value of the NameCell `target`, unless it is empty: a module's global or a class's plain data
  method,         // the Function or NativeFunction `target`, bound to the object
  class_method,   // the Function or NativeFunction `target`, bound to the class (the object itself, if it is a class)
  getter,         // call the Function `target` with the object. Not chosen if the class has a `__getattr__`
  native_getter,  // call `property->get`
  fallback,       // the name is absent: call the Function `target`, the `__getattr__`, with the object and the name
  absent,         // the name is absent, and reading it raises AttributeError
  // Writing only.
  add_inline_field,  // store at `offset`, and give the object the shape `field`
  setter,            // call the Function `target` with the object and the value
};

// Holds for every object of the shape, until the `changed` watchpoint of its class fires (for a class object, that of
// the object itself as well), at which `Engine::forget_plans` is called too. Everything that it points to is kept alive
// by the shape. Making a plan runs no script code and never fails.
struct AttributePlan {
  ShapeId shape = no_shape;
  AttributeAction action = AttributeAction::generic;
  std::uint32_t offset = 0;
  union {
    Object* target = nullptr;
    Shape* field;  // the shape that introduced the field, which holds its Kind
    const PropertySpec* property;
  };
};

AttributePlan plan_get(Vm& vm, Value object, Str* name);
// An `add_inline_field` plan has already told the object's shape that it is being left.
AttributePlan plan_set(Vm& vm, Value object, Str* name);
// For `super(after, self).name`: `method`, `class_method`, `constant`, `getter` or `generic`.
AttributePlan plan_super_get(Vm& vm, Class* after, Value self, Str* name);

Value get_attribute(Vm& vm, Value object, Str* name);
Value get_attribute(Vm& vm, Value object, std::string_view name);
// Empty instead of raising AttributeError.
Result<Value> find_attribute(Vm& vm, Value object, Str* name);
[[nodiscard]] bool set_attribute(Vm& vm, Value object, Str* name, Value value);  // an empty value deletes

// `object.__getattribute__` and `object.__setattr__`.
Value get_attribute_plainly(Vm& vm, Value object, Str* name);
[[nodiscard]] bool set_attribute_plainly(Vm& vm, Value object, Str* name, Value value);

// Applies `__get__`, if what was found in the class has one.
Value bind_descriptor(Vm& vm, Value found, Value instance_or_empty, Class* owner);

}  // namespace viper
