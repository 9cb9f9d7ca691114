// The descriptors whose workings attribute plans see through, besides Property.
#pragma once

#include <string>

#include "runtime/objects/class.h"
#include "runtime/objects/descriptors.h"

namespace viper {

// `classmethod` and `staticmethod`.
struct MethodWrapper : Object {
  Field<Value> function;
};
Value new_class_method(Vm& vm, Value function);
Value new_static_method(Vm& vm, Value function);

// A descriptor that applies only to instances of `owner`.
struct Member : Object {
  Field<Class*> owner;
  Field<Str*> name;
};
[[nodiscard]] bool check_applies(Vm& vm, const Member* member, Value instance);
void trace_member(Object* self, Tracer& tracer);
extern const PropertySpec member_properties[4];

// A PropertySpec of a built-in type.
struct NativeProperty : Member {
  const PropertySpec* spec;
};
extern const TypeSpec native_property_type;
Value new_native_property(Vm& vm, const PropertySpec& spec, Class* owner);

// One name of `__slots__`.
struct SlotMember : Member {
  std::uint32_t position;
};
extern const TypeSpec slot_member_type;
Value new_slot_member(Vm& vm, Class* owner, Str* name, std::uint32_t position);

// A field of a named tuple. Scripts make one by calling the class with the index and the documentation.
struct TupleItem : Object {
  std::int64_t index;
  Field<Value> documentation;
};
extern const TypeSpec tuple_item_type;
Value new_tuple_item(Vm& vm, std::int64_t index, Value documentation);

// A special method of a built-in type that calls one of the slots of its TypeSpec.
extern const TypeSpec slot_wrapper_type;

extern const PropertySpec& class_property;
extern const PropertySpec dict_property;
extern const PropertySpec weak_reference_property;

// Whether reading it from a class or an instance does more than give it back, or writing goes through it.
bool is_descriptor(Vm& vm, Value value);

std::string address_of(Value value);  // "0x7f..."

}  // namespace viper
