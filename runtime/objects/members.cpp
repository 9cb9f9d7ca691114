// The descriptors that stand for an object's storage: built-in properties, `__slots__` and named tuples' fields.
#include "runtime/objects/members.h"

#include "runtime/gc/tracer.h"
#include "runtime/objects/instance.h"
#include "runtime/objects/int.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attribute_rules.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

template <class T>
T* new_member(Vm& vm, const TypeSpec& spec, Class* owner, Str* name) {
  T* member = allocate_instance<T>(vm, class_for(vm, spec));
  member->owner.set(member, owner);
  member->name.set(member, name);
  return member;
}

Str* describe(Vm& vm, const char* kind, Value self) {
  return format_message(vm, "<{} '{}' of '{}' objects>",
                        {kind, self.as<Member>()->name, self.as<Member>()->owner->name});
}

Value get_native_property(Vm& vm, Value self, Value instance, Class*) {
  if (!instance) return self;
  MUST(check_applies(vm, self.as<Member>(), instance));
  return self.as<NativeProperty>()->spec->get(vm, instance);
}

bool set_native_property(Vm& vm, Value self, Value instance, Value value) {
  const auto* property = self.as<NativeProperty>();
  MUST(check_applies(vm, property, instance));
  if (property->spec->set != nullptr) return property->spec->set(vm, instance, value);
  return raise(vm, Error::AttributeError, "attribute '{}' of '{}' objects is not writable", property->name,
               property->owner->name);
}

Value get_slot(Vm& vm, Value self, Value instance, Class*) {
  if (!instance) return self;
  const auto* slot = self.as<SlotMember>();
  MUST(check_applies(vm, slot, instance));
  if (const Value value = read_own(vm, instance, {slot->name, slot->position})) return value;
  return raise_no_attribute(vm, instance, slot->name);
}

bool set_slot(Vm& vm, Value self, Value instance, Value value) {
  const auto* slot = self.as<SlotMember>();
  MUST(check_applies(vm, slot, instance));
  if (shape_of(vm, instance)->store_offset == 0) return raise_no_attribute(vm, instance, slot->name);
  const FieldKey key{slot->name, slot->position};
  if (value) {
    write_own(vm, instance.as_object(), key, value);
  } else if (!delete_own(vm, instance.as_object(), key)) {
    return raise(vm, Error::AttributeError, "{}", slot->name);
  }
  return true;
}

Value construct_tuple_item(Vm& vm, Class*, Arguments arguments) {
  Value bound[2];
  MUST(bind_native(vm, "_tuplegetter(index, doc, /)", arguments, bound));
  return new_tuple_item(vm, TRY(to_int64(vm, bound[0])), bound[1]);
}

Value get_tuple_item(Vm& vm, Value self, Value instance, Class*) {
  if (!instance) return self;
  const std::int64_t index = self.as<TupleItem>()->index;
  if (!instance.is<Tuple>())
    return raise(vm, Error::TypeError, "descriptor for index '{}' for tuple subclasses doesn't apply to '{}' object",
                 index, type_name(vm, instance));
  if (index < 0 || index >= instance.as<Tuple>()->length)
    return raise(vm, Error::IndexError, "tuple index out of range");
  return instance.as<Tuple>()->at(index);
}

bool refuse_tuple_item(Vm& vm, Value, Value, Value value) {
  return raise(vm, Error::AttributeError, "can't {} attribute", value ? "set" : "delete");
}

Str* tuple_item_repr(Vm& vm, Value self) {
  const auto* item = self.as<TupleItem>();
  MUST(check_stack(vm));
  return format_message(vm, "_tuplegetter({}, {})", {item->index, TRY(repr_of(vm, item->documentation))});
}

constexpr PropertySpec tuple_item_properties[]{
    {"__doc__", [](Vm&, Value self) -> Value { return self.as<TupleItem>()->documentation; },
     [](Vm&, Value self, Value value) {
       self.as<TupleItem>()->documentation.set(self.as_object(), value ? value : Value::none());
       return true;
     }},
};

Value qualified_member_name(Vm& vm, Value self) {
  return format_message(vm, "{}.{}", {self.as<Member>()->owner->qualified_name, self.as<Member>()->name});
}

}  // namespace

bool check_applies(Vm& vm, const Member* member, Value instance) {
  if (has_class(vm, instance, member->owner)) return true;
  return raise(vm, Error::TypeError, "descriptor '{}' for '{}' objects doesn't apply to a '{}' object", member->name,
               member->owner->name, type_name(vm, instance));
}

void trace_member(Object* self, Tracer& tracer) {
  tracer.visit(static_cast<Member*>(self)->owner);
  tracer.visit(static_cast<Member*>(self)->name);
}

Value new_native_property(Vm& vm, const PropertySpec& spec, Class* owner) {
  auto* property = new_member<NativeProperty>(vm, native_property_type, owner, intern(vm, spec.name));
  property->spec = &spec;
  return property;
}

Value new_slot_member(Vm& vm, Class* owner, Str* name, std::uint32_t position) {
  auto* slot = new_member<SlotMember>(vm, slot_member_type, owner, name);
  slot->position = position;
  return slot;
}

Value new_tuple_item(Vm& vm, std::int64_t index, Value documentation) {
  auto* item = allocate_instance<TupleItem>(vm, class_for(vm, tuple_item_type));
  item->index = index;
  item->documentation.set(item, documentation);
  return item;
}

constinit const PropertySpec member_properties[4]{
    {"__name__", [](Vm&, Value self) -> Value { return self.as<Member>()->name; }},
    {"__qualname__", qualified_member_name},
    {"__objclass__", [](Vm&, Value self) -> Value { return self.as<Member>()->owner; }},
    {"__doc__", [](Vm&, Value) { return Value::none(); }},
};

constinit const TypeSpec native_property_type{
    .name = "getset_descriptor",
    .trace = trace_member,
    .repr = [](Vm& vm, Value self) { return describe(vm, "attribute", self); },
    .descriptor_get = get_native_property,
    .descriptor_set = set_native_property,
    .properties = member_properties,
};

constinit const TypeSpec slot_member_type{
    .name = "member_descriptor",
    .trace = trace_member,
    .repr = [](Vm& vm, Value self) { return describe(vm, "member", self); },
    .descriptor_get = get_slot,
    .descriptor_set = set_slot,
    .properties = member_properties,
};

constinit const TypeSpec tuple_item_type{
    .name = "_collections._tuplegetter",
    .trace = [](Object* self, Tracer& tracer) { tracer.visit(static_cast<TupleItem*>(self)->documentation); },
    .construct = construct_tuple_item,
    .repr = tuple_item_repr,
    .descriptor_get = get_tuple_item,
    .descriptor_set = refuse_tuple_item,
    .properties = tuple_item_properties,
};

}  // namespace viper
