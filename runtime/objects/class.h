// Classes, both built in and defined by scripts.
#pragma once

#include "runtime/objects/shape.h"

namespace viper {

struct Class : Object {
  static constexpr Layout own_layout = Layout::type;

  Field<Str*> name;
  Field<Str*> qualified_name;
  Field<Tuple*> bases;
  Field<Tuple*> mro;
  Field<Dict*> attributes;    // of a built-in class, null until `attributes_of` is first called
  Field<Shape*> root_shapes;  // what new instances start with
  Field<Value> extras;        // what is seldom needed: subclasses, slots, further root shapes

  // The slots of the nearest built-in ancestor, with those that it inherits filled in.
  const TypeSpec* native;
  const TypeSpec* spec;  // null for a class that a script defined
  // The special methods for which a script's class, not `native`, has the say. One bit for each overridable Special;
  // `overridden_operators` has one for each BinaryOperator in any of its three forms.
  std::uint64_t overridden;
  std::uint16_t overridden_operators;
  std::uint16_t expected_attributes;  // the inline capacity that new instances should get
  std::uint32_t version;              // unique to this class as it is now
  bool is_abstract;

  // Fires when a plan made for this class may have become wrong: an attribute of it or of an ancestor was added,
  // removed, or replaced where either value is a descriptor or the name is special; or its bases or its root shape
  // changed. Replacing plain data by plain data only changes the attribute's NameCell.
  Watchpoint changed;

  bool overrides(Special special) const { return ((overridden >> static_cast<unsigned>(special)) & 1) != 0; }
  bool overrides(BinaryOperator operation) const { return (overridden_operators & operator_set(operation)) != 0; }
};

inline Class* core_class(const Vm& vm, Layout layout) { return shape_with_id(vm, exact_shape(layout))->type; }
// Creates the class on first use.
Class* class_for(Vm& vm, const TypeSpec& spec);
// A subclass made from C++, such as a module's own exception. `name` may start with a module: "struct.error".
Class* new_subclass(Vm& vm, std::string_view name, Class* base);

bool is_subclass(const Class* type, const Class* ancestor);
inline bool has_class(const Vm& vm, Value value, const Class* type) { return is_subclass(class_of(vm, value), type); }
// Whether the value is an instance of that C++ type or of a subclass.
bool is_native(const Vm& vm, Value value, const TypeSpec& spec);
// `isinstance` and `issubclass`, with tuples, unions and hooks.
Result<bool> is_instance_of(Vm& vm, Value value, Value classes);
Result<bool> is_subclass_of(Vm& vm, Value type, Value classes);

Dict* attributes_of(Vm& vm, Class* type);
// Looks along the MRO, through a cache. Empty if absent; never raises. `name` is interned.
Value find_in_class(Vm& vm, Class* type, Str* name);
inline Value find_special(Vm& vm, Value self, Special special) {
  return find_in_class(vm, class_of(vm, self), vm.name(special));
}

// The shape of a new instance whose built-in part takes `native_size` bytes, and the size of the whole.
Shape* root_shape_for(Vm& vm, Class* type, std::size_t native_size);
inline std::size_t instance_size(const Shape* shape, std::size_t native_size) {
  return shape->store_offset < native_size ? native_size
                                           : shape->store_offset + sizeof(Value) * (1 + shape->inline_capacity);
}

// A zeroed instance of any class, with room for its attributes. Registers it for `__del__` if its class has one.
Object* allocate_instance(Vm& vm, Class* type, std::size_t native_size);
template <class T>
T* allocate_instance(Vm& vm, Class* type, std::size_t extra = 0) {
  return static_cast<T*>(allocate_instance(vm, type, sizeof(T) + extra));
}

// The `class` statement. `body` takes the namespace and returns its `__class__` cell, or None.
Value build_class(Vm& vm, Function* body, Str* name, Tuple* bases, Dict* keywords_or_null);

}  // namespace viper
