// Shapes: an object's class and where its attributes sit, so that one comparison checks both.
//
// An object that takes attributes has, at `store_offset`, one word for its overflow store and then
// `inline_capacity` attribute slots. The store is a Tuple that holds the attributes which did not fit, or, once the
// object is in dictionary mode, the Dict that holds them all (but for `__slots__`, which stay where they are).
#pragma once

#include "runtime/vm.h"

namespace viper {

struct Shape : Object {
  static constexpr Layout own_layout = Layout::shape;

  ShapeId id;
  std::uint32_t store_offset;  // 0 if the object takes no attributes
  std::uint32_t inline_capacity;
  std::uint32_t attribute_count;
  Field<Class*> type;
  const TypeSpec* native;  // as `type->native`, for the collector, which may outlive the class

  // Each shape but a root adds one attribute to its parent, and speaks for it in all its descendants.
  Field<Shape*> parent;
  Field<Str*> name;
  Kind kind;

  Field<Value> transitions;  // to the children
  // A class or module has a shape of its own, so that a plan for the shape is a plan for that one object.
  Field<Object*> sole_instance;

  bool is_dictionary;
  bool was_left;    // whether any object has gone from this shape to another
  Watchpoint left;  // fires as `was_left` is set

  // Call before changing the shape of an object that has this one.
  void note_leaving(Vm& vm) {
    if (was_left) return;
    was_left = true;
    left.fire(vm);
  }
};

inline Shape* shape_with_id(const Vm& vm, ShapeId id) { return vm.shapes[static_cast<std::uint32_t>(id)]; }
inline Shape* shape_of(const Vm& vm, Value value) { return shape_with_id(vm, shape_id_of(value)); }
inline Class* class_of(const Vm& vm, Value value) { return shape_of(vm, value)->type; }

template <class T = Value>
Field<T>& field_at(Object* object, std::size_t offset) {
  return *reinterpret_cast<Field<T>*>(reinterpret_cast<char*>(object) + offset);
}

// Visits everything that any object refers to: its shape, its attributes, and what its type's `trace` reports.
void trace_object(Vm& vm, Object* object, Tracer& tracer);

}  // namespace viper
