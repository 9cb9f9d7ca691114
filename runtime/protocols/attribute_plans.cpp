// Decides what reading or writing an attribute comes down to, for all objects of one shape.
#include "runtime/objects/class_details.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/function.h"
#include "runtime/objects/members.h"
#include "runtime/objects/module.h"
#include "runtime/objects/name_cell.h"
#include "runtime/objects/shape_tree.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attribute_rules.h"
#include "runtime/protocols/descriptor_plans.h"

namespace viper {
namespace {

using Action = AttributeAction;

AttributePlan plan_to(Action action, Object* target = nullptr, std::uint32_t offset = 0) {
  AttributePlan plan;
  plan.action = action;
  plan.offset = offset;
  plan.target = target;
  return plan;
}

AttributePlan for_shape_of(Value object, AttributePlan plan) {
  plan.shape = shape_id_of(object);
  return plan;
}

AttributePlan plan_field(ShapeNode* field) {
  const Action action = field->is_inline(field->position) ? Action::inline_field : Action::overflow_field;
  return plan_to(action, field, field->offset_of(field->position));
}

// The descriptor, if it is exactly of that built-in type. A subclass may do anything.
template <class T>
T* as_exactly(Vm& vm, Value found, const TypeSpec& spec) {
  return class_of(vm, found)->spec == &spec ? found.as<T>() : nullptr;
}

// Whether a member of some class may be used on `object` unchecked.
template <class T>
T* as_member_of(Vm& vm, Value object, Value found, const TypeSpec& spec) {
  T* member = as_exactly<T>(vm, found, spec);
  return member != nullptr && has_class(vm, object, member->owner) ? member : nullptr;
}

// For what was found in a class, where it makes no difference whether the class or an instance was asked.
AttributePlan plan_wrapped_method(Vm& vm, Value found) {
  if (const auto* wrapper = as_exactly<MethodWrapper>(vm, found, static_method_type))
    if (wrapper->function->is_object()) return plan_to(Action::constant, wrapper->function->as_object());
  if (const auto* wrapper = as_exactly<MethodWrapper>(vm, found, class_method_type))
    if (wrapper->function->is<Function>() || wrapper->function->is<NativeFunction>())
      return plan_to(Action::class_method, wrapper->function->as_object());
  return {};
}

// For a descriptor in the class of `object`.
AttributePlan plan_bound(Vm& vm, Value object, Value found) {
  if (found.is<Function>()) return plan_to(Action::method, found.as_object());
  if (found.is<NativeFunction>())
    return has_class(vm, object, found.as<NativeFunction>()->owner) ? plan_to(Action::method, found.as_object())
                                                                    : AttributePlan();
  if (const auto* wrapper = as_member_of<Member>(vm, object, found, slot_wrapper_type))
    if (wrapper->name != vm.name(Special::construct)) return plan_to(Action::method, found.as_object());
  if (found.is_exact<Property>() && found.as<Property>()->getter->is<Function>())
    return plan_to(Action::getter, found.as<Property>()->getter->as_object());
  if (const auto* native = as_member_of<NativeProperty>(vm, object, found, native_property_type)) {
    if (native->spec == &class_property) return plan_to(Action::constant, class_of(vm, object));
    AttributePlan plan = plan_to(Action::native_getter);
    plan.property = native->spec;
    return plan;
  }
  if (const auto* slot = as_member_of<SlotMember>(vm, object, found, slot_member_type))
    if (ShapeNode* field = find_field(node_of(vm, object), {slot->name, slot->position})) return plan_field(field);
  if (const auto* item = as_exactly<TupleItem>(vm, found, tuple_item_type))
    if (object.is<Tuple>() && item->index >= 0 && item->index <= INT32_MAX)
      return plan_to(Action::tuple_item, nullptr, static_cast<std::uint32_t>(item->index));
  // On a class, `class_method` would bind to the class itself, and not to its metaclass.
  return object.is<Class>() ? AttributePlan() : plan_wrapped_method(vm, found);
}

// For a descriptor that is read from the class that has it.
AttributePlan plan_unbound(Vm& vm, Value found) {
  const TypeSpec* spec = class_of(vm, found)->spec;
  for (const TypeSpec* gives_itself : {&function_type, &native_function_type, &property_type, &slot_wrapper_type,
                                       &native_property_type, &slot_member_type, &tuple_item_type})
    if (spec == gives_itself) return plan_to(Action::constant, found.as_object());
  return plan_wrapped_method(vm, found);
}

AttributePlan plan_class_data(Vm& vm, Class* type, Str* name) {
  return plan_to(Action::cell, cell_for(vm, find_holder(vm, type, name)->attributes, name));
}

// For a name that the object itself does not have.
AttributePlan plan_inherited(Vm& vm, Value object, Str* name, Value found) {
  if (!found) return plan_to(Action::absent);
  return has_getter(vm, found) ? plan_bound(vm, object, found) : plan_class_data(vm, class_of(vm, object), name);
}

bool takes_precedence(Vm& vm, Value found) { return found && has_setter(vm, found) && has_getter(vm, found); }

AttributePlan plan_module_get(Vm& vm, Module* module, Str* name) {
  const Value found = find_in_class(vm, class_of(vm, module), name);
  if (takes_precedence(vm, found)) return {};
  return plan_to(Action::cell, cell_for(vm, module->globals, name));
}

AttributePlan plan_with_fallback(Vm& vm, Class* type, AttributePlan plan) {
  // A getter that raises AttributeError must go on to `__getattr__`.
  if (plan.action == Action::getter || plan.action == Action::native_getter) return {};
  if (plan.action != Action::absent) return plan;
  const Value fallback = find_in_class(vm, type, vm.name(Special::getattr));
  return fallback.is<Function>() ? plan_to(Action::fallback, fallback.as_object()) : AttributePlan();
}

AttributePlan plan_read(Vm& vm, Value object, Str* name) {
  const Class* type = class_of(vm, object);
  if (type->overrides(Special::getattribute)) return {};
  const auto hook = type->native->get_attribute;
  if (hook == nullptr) return resolve_instance_get(vm, object, name);
  if (hook == get_class_attribute) return resolve_class_get(vm, object.as<Class>(), name);
  return hook == module_type.get_attribute ? plan_module_get(vm, object.as<Module>(), name) : AttributePlan();
}

AttributePlan plan_store(Vm& vm, Value object, FieldKey key) {
  ShapeNode* shape = node_of(vm, object);
  if (shape->store_offset == 0 || shape->is_dictionary) return {};
  if (ShapeNode* field = find_field(shape, key)) return plan_field(field);
  ShapeNode* grown = shape_adding(vm, shape, key);
  if (grown == nullptr || !grown->is_inline(grown->position)) return {};
  shape->note_leaving(vm);
  return plan_to(Action::add_inline_field, grown, grown->offset_of(grown->position));
}

AttributePlan plan_write(Vm& vm, Value object, Str* name) {
  Class* type = class_of(vm, object);
  const Value found = find_in_class(vm, type, name);
  if (!found || !has_setter(vm, found))
    return details_of(type).has_dict ? plan_store(vm, object, {name}) : AttributePlan();
  if (const auto* slot = as_member_of<SlotMember>(vm, object, found, slot_member_type))
    return plan_store(vm, object, {slot->name, slot->position});
  if (found.is_exact<Property>() && found.as<Property>()->setter->is<Function>())
    return plan_to(Action::setter, found.as<Property>()->setter->as_object());
  return {};
}

void note_planned(Vm& vm, Value object) {
  details_of(class_of(vm, object)).has_plans = true;
  if (object.is<Class>()) details_of(object.as<Class>()).has_plans = true;
}

}  // namespace

AttributePlan resolve_instance_get(Vm& vm, Value object, Str* name) {
  ShapeNode* shape = node_of(vm, object);
  const Value found = find_in_class(vm, shape->type, name);
  if (takes_precedence(vm, found)) return for_shape_of(object, plan_bound(vm, object, found));
  if (shape->is_dictionary || shape->sole_instance) return for_shape_of(object, {});
  if (ShapeNode* field = find_field(shape, {name})) return for_shape_of(object, plan_field(field));
  return for_shape_of(object, plan_inherited(vm, object, name, found));
}

AttributePlan resolve_class_get(Vm& vm, Class* type, Str* name) {
  const Value in_metaclass = find_in_class(vm, class_of(vm, type), name);
  if (takes_precedence(vm, in_metaclass)) return for_shape_of(type, plan_bound(vm, type, in_metaclass));
  const Value own = find_in_class(vm, type, name);
  if (!own) return for_shape_of(type, plan_inherited(vm, type, name, in_metaclass));
  return for_shape_of(type, has_getter(vm, own) ? plan_unbound(vm, own) : plan_class_data(vm, type, name));
}

AttributePlan resolve_set(Vm& vm, Value object, Str* name) {
  return for_shape_of(object, plan_write(vm, object, name));
}

AttributePlan plan_get(Vm& vm, Value object, Str* name) {
  note_planned(vm, object);
  Class* type = class_of(vm, object);
  const AttributePlan plan = plan_read(vm, object, name);
  return for_shape_of(object, type->overrides(Special::getattr) ? plan_with_fallback(vm, type, plan) : plan);
}

AttributePlan plan_plain_set(Vm& vm, Value object, Str* name) {
  note_planned(vm, object);
  return object.is<Class>() ? for_shape_of(object, {}) : resolve_set(vm, object, name);
}

Str* plainly_set_name(Vm& vm, Str* name) {
  constexpr std::string_view prefix = "__vjit_plain_";
  constexpr std::int64_t suffix_length = 2;
  if (name->length <= std::ssize(prefix) + suffix_length) return nullptr;
  for (std::int64_t index = 0; index < std::ssize(prefix); ++index)
    if (name->at(index) != static_cast<char32_t>(prefix[index])) return nullptr;
  return intern(vm, substring(vm, name, std::ssize(prefix), name->length - suffix_length));
}

AttributePlan plan_set(Vm& vm, Value object, Str* name) {
  if (Str* plain = plainly_set_name(vm, name)) return plan_plain_set(vm, object, plain);
  const Class* type = class_of(vm, object);
  if (!type->overrides(Special::setattr) && type->native->set_attribute == nullptr)
    return plan_plain_set(vm, object, name);
  return for_shape_of(object, {});
}

Object* deciding_descriptor(Vm& vm, Value object, Str* name, bool is_store) {
  const ShapeNode* shape = node_of(vm, object);
  Class* type = shape->type;
  const bool has_hook = is_store ? type->overrides(Special::setattr) || type->native->set_attribute != nullptr ||
                                       plainly_set_name(vm, name) != nullptr
                                 : type->overrides(Special::getattribute) || type->overrides(Special::getattr) ||
                                       type->native->get_attribute != nullptr;
  const Value found = has_hook || shape->sole_instance ? Value() : find_in_class(vm, type, name);
  if (!found || !class_of(vm, found)->overrides(is_store ? Special::set : Special::get)) return nullptr;
  const bool may_be_hidden =
      !has_setter(vm, found) && (shape->is_dictionary || find_field(node_of(vm, object), {name}) != nullptr);
  return may_be_hidden ? nullptr : found.as_object();
}

NameCell* cell_to_store(Vm& vm, Value object, Str* name) {
  note_planned(vm, object);
  Class* type = class_of(vm, object);
  if (type->overrides(Special::setattr) || (!name->is_wide() && name->latin1().starts_with("__")) ||
      find_in_class(vm, type, name))
    return nullptr;
  if (type->spec == &module_type) return cell_for(vm, object.as<Module>()->globals, name);
  if (!object.is<Class>() || details_of(object.as<Class>()).is_immutable) return nullptr;
  Dict* attributes = attributes_of(vm, object.as<Class>());
  const Value old = get_name(vm, attributes, name);
  return old && !is_descriptor(vm, old) ? cell_for(vm, attributes, name) : nullptr;
}

Class* class_for_super(Vm& vm, Class* after, Value self) {
  if (self.is<Class>() && is_subclass(self.as<Class>(), after)) return self.as<Class>();
  return has_class(vm, self, after) ? class_of(vm, self) : nullptr;
}

AttributePlan plan_super_get(Vm& vm, Class* after, Value self, Str* name) {
  note_planned(vm, self);
  Class* type = class_for_super(vm, after, self);
  const Class* holder =
      type != nullptr && name != vm.name(Special::type) ? find_holder(vm, type, name, after) : nullptr;
  const Value found = holder != nullptr ? get_name(vm, holder->attributes, name) : Value();
  if (!found || !has_getter(vm, found)) return for_shape_of(self, {});
  const AttributePlan plan = self == Value(type) ? plan_unbound(vm, found) : plan_bound(vm, self, found);
  const bool is_promised = plan.action == Action::method || plan.action == Action::class_method ||
                           plan.action == Action::constant || plan.action == Action::getter;
  return for_shape_of(self, is_promised ? plan : AttributePlan());
}

}  // namespace viper
