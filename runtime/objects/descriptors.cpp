// `property`, `classmethod`, `staticmethod` and `super`.
#include "runtime/objects/descriptors.h"

#include "runtime/gc/tracer.h"
#include "runtime/objects/class_details.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/members.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/attribute_rules.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

Value or_none(Value value) { return value ? value : Value::none(); }

Value any_is_abstract(Vm& vm, std::initializer_list<Value> functions) {
  MUST(check_stack(vm));
  for (const Value function : functions) {
    const Value mark = TRY(find_attribute(vm, function, intern(vm, "__isabstractmethod__")));
    if (mark && TRY(truth_of(vm, mark))) return Value::boolean(true);
  }
  return Value::boolean(false);
}

// In the `flags` of a Property or MethodWrapper. A plan may have looked inside one that has been initialised.
constexpr std::uint8_t is_initialized = 1;
constexpr std::uint8_t has_getter_documentation = 2;

void note_initializing(Vm& vm, Object* descriptor) {
  if ((descriptor->flags & is_initialized) != 0) note_all_classes_changed(vm);
  descriptor->flags = is_initialized;
}

// property

void trace_property(Object* self, Tracer& tracer) {
  const auto* property = static_cast<Property*>(self);
  for (const Value value : {property->getter.get(), property->setter.get(), property->deleter.get(),
                            property->documentation.get(), property->name.get()})
    tracer.visit(value);
}

Value construct_property(Vm& vm, Class* type, Arguments) {
  auto* property = allocate_instance<Property>(vm, type);
  for (Field<Value>* field :
       {&property->getter, &property->setter, &property->deleter, &property->documentation, &property->name})
    field->set(property, Value::none());
  return property;
}

bool initialize_property(Vm& vm, Value self, Arguments arguments) {
  Value bound[4];
  MUST(bind_native(vm, "property(fget=, fset=, fdel=, doc=)", arguments, bound));
  auto* property = self.as<Property>();
  property->getter.set(property, or_none(bound[0]));
  property->setter.set(property, or_none(bound[1]));
  property->deleter.set(property, or_none(bound[2]));
  property->documentation.set(property, or_none(bound[3]));
  note_initializing(vm, property);
  if (!bound[3].is_absent_or_none() || bound[0].is_absent_or_none()) return true;

  const Value documentation = or_none(TRY(find_attribute(vm, bound[0], vm.name(Special::doc))));
  property->flags |= has_getter_documentation;
  property->documentation.set(property, documentation);
  // The `__doc__` of a subclass would hide it.
  if (self.is_exact<Property>() || !details_of(class_of(vm, self)).has_dict) return true;
  return set_attribute(vm, self, vm.name(Special::doc), documentation);
}

Failure raise_no_accessor(Vm& vm, const Property* property, Value instance, const char* accessor) {
  const Str* owner = class_of(vm, instance)->qualified_name;
  if (property->name->is_none())
    return raise(vm, Error::AttributeError, "property of '{}' object has no {}", owner, accessor);
  return raise(vm, Error::AttributeError, "property {} of '{}' object has no {}", TRY(repr_of(vm, property->name)),
               owner, accessor);
}

Value get_through_property(Vm& vm, Value self, Value instance, Class*) {
  if (!instance) return self;
  const auto* property = self.as<Property>();
  if (property->getter->is_none()) return raise_no_accessor(vm, property, instance, "getter");
  MUST(check_stack(vm));
  return call(vm, property->getter, {instance});
}

bool set_through_property(Vm& vm, Value self, Value instance, Value value) {
  const auto* property = self.as<Property>();
  const Value accessor = value ? property->setter : property->deleter;
  if (accessor.is_none()) return raise_no_accessor(vm, property, instance, value ? "setter" : "deleter");
  MUST(check_stack(vm));
  MUST(value ? call(vm, accessor, {instance, value}) : call(vm, accessor, {instance}));
  return true;
}

template <std::size_t accessor>
Value copy_with_accessor(Vm& vm, Arguments arguments) {
  const auto* old = arguments[0].as<Property>();
  Value parts[]{old->getter, old->setter, old->deleter, old->documentation};
  if (!arguments[1].is_none()) parts[accessor] = arguments[1];
  if ((old->flags & has_getter_documentation) != 0) parts[3] = Value::none();
  const Value copy = TRY(call(vm, class_of(vm, old), Arguments{parts, std::size(parts)}));
  if (copy.is<Property>()) copy.as<Property>()->name.set(copy.as_object(), old->name);
  return copy;
}

Value name_property(Vm&, Arguments arguments) {
  arguments[0].as<Property>()->name.set(arguments[0].as_object(), arguments[2]);
  return Value::none();
}

constexpr FunctionSpec property_methods[]{
    {"getter(function, /)", copy_with_accessor<0>},
    {"setter(function, /)", copy_with_accessor<1>},
    {"deleter(function, /)", copy_with_accessor<2>},
    {"__set_name__(owner, name, /)", name_property},
};

constexpr PropertySpec property_properties[]{
    {"fget", [](Vm&, Value self) -> Value { return self.as<Property>()->getter; }},
    {"fset", [](Vm&, Value self) -> Value { return self.as<Property>()->setter; }},
    {"fdel", [](Vm&, Value self) -> Value { return self.as<Property>()->deleter; }},
    {"__doc__", [](Vm&, Value self) -> Value { return self.as<Property>()->documentation; },
     [](Vm&, Value self, Value value) {
       self.as<Property>()->documentation.set(self.as_object(), or_none(value));
       return true;
     }},
    {"__isabstractmethod__",
     [](Vm& vm, Value self) {
       const auto* property = self.as<Property>();
       return any_is_abstract(vm, {property->getter, property->setter, property->deleter});
     }},
};

// classmethod and staticmethod

Value wrapped_function(Vm&, Value self) { return self.as<MethodWrapper>()->function; }

void trace_wrapper(Object* self, Tracer& tracer) { tracer.visit(static_cast<MethodWrapper*>(self)->function); }

Value new_wrapper(Vm& vm, Class* type, Value function) {
  auto* wrapper = allocate_instance<MethodWrapper>(vm, type);
  wrapper->function.set(wrapper, function);
  if (!function.is_none()) wrapper->flags = is_initialized;
  return wrapper;
}

Value construct_wrapper(Vm& vm, Class* type, Arguments) { return new_wrapper(vm, type, Value::none()); }

bool initialize_wrapper(Vm& vm, Value self, Arguments arguments) {
  const char* name = class_of(vm, self)->native->name;
  if (arguments.keywords != nullptr) return raise(vm, Error::TypeError, "{}() takes no keyword arguments", name);
  if (arguments.count != 1) return raise(vm, Error::TypeError, "{} expected 1 argument, got {}", name, arguments.count);
  self.as<MethodWrapper>()->function.set(self.as_object(), arguments[0]);
  note_initializing(vm, self.as_object());
  for (const Special copied : {Special::module, Special::name, Special::qualname, Special::doc, Special::annotations})
    if (const Value value = TRY(find_attribute(vm, arguments[0], vm.name(copied))))
      MUST(set_attribute(vm, self, vm.name(copied), value));
  return true;
}

Str* wrapper_repr(Vm& vm, Value self) {
  MUST(check_stack(vm));
  const Str* function = TRY(repr_of(vm, wrapped_function(vm, self)));
  return format_message(vm, "<{}({})>", {class_of(vm, self)->native->name, function});
}

Value bind_class_method(Vm& vm, Value self, Value, Class* owner) {
  const Value function = wrapped_function(vm, self);
  if (function.is<Function>() || function.is<NativeFunction>() || !has_getter(vm, function))
    return new_bound_method(vm, function, owner);
  MUST(check_stack(vm));
  return bind_descriptor(vm, function, owner, owner);
}

Value call_static_method(Vm& vm, Value self, Arguments arguments) {
  MUST(check_stack(vm));
  return call(vm, wrapped_function(vm, self), arguments);
}

constexpr PropertySpec wrapper_properties[]{
    {"__func__", wrapped_function},
    {"__wrapped__", wrapped_function},
    {"__isabstractmethod__", [](Vm& vm, Value self) { return any_is_abstract(vm, {wrapped_function(vm, self)}); }},
};

// super

void trace_super(Object* self, Tracer& tracer) {
  const auto* proxy = static_cast<Super*>(self);
  tracer.visit(proxy->after);
  tracer.visit(proxy->self);
  tracer.visit(proxy->self_class);
}

Class* class_to_search(Vm& vm, Class* after, Value self) {
  if (Class* type = class_for_super(vm, after, self)) return type;
  if (Class* claimed = TRY(class_claimed_by(vm, self)); is_subclass(claimed, after)) return claimed;
  return raise(vm, Error::TypeError, "super(type, obj): obj must be an instance or subtype of type");
}

bool initialize_super(Vm& vm, Value self, Arguments arguments) {
  if (arguments.keywords != nullptr) return raise(vm, Error::TypeError, "super() takes no keyword arguments");
  if (arguments.count == 0) return raise(vm, Error::RuntimeError, "super(): no arguments");
  if (arguments.count > 2)
    return raise(vm, Error::TypeError, "super() expected at most 2 arguments, got {}", arguments.count);
  if (!arguments[0].is<Class>())
    return raise(vm, Error::TypeError, "super() argument 1 must be a type, not {}", type_name(vm, arguments[0]));
  auto* proxy = self.as<Super>();
  auto* after = arguments[0].as<Class>();
  const bool is_bound = !arguments[1].is_absent_or_none();
  proxy->self_class.set(proxy, is_bound ? TRY(class_to_search(vm, after, arguments[1])) : nullptr);
  proxy->after.set(proxy, after);
  proxy->self.set(proxy, is_bound ? arguments[1] : Value());
  return true;
}

Value get_through_super(Vm& vm, Value self, Str* name) {
  const auto* proxy = self.as<Super>();
  Class* type = proxy->self_class;
  if (type != nullptr && name != vm.name(Special::type)) {
    if (const Class* holder = find_holder(vm, type, name, proxy->after)) {
      const Value instance = proxy->self.get() == Value(type) ? Value() : proxy->self.get();
      return bind_descriptor(vm, get_name(vm, holder->attributes, name), instance, type);
    }
  }
  return get_attribute_plainly(vm, self, name);
}

Value bind_super(Vm& vm, Value self, Value instance, Class*) {
  const auto* proxy = self.as<Super>();
  if (!instance || proxy->self || !proxy->after) return self;
  return call(vm, class_of(vm, self), {proxy->after, instance});
}

Str* super_repr(Vm& vm, Value self) {
  const auto* proxy = self.as<Super>();
  const MessagePart after = proxy->after ? MessagePart(proxy->after->name) : MessagePart("NULL");
  if (!proxy->self_class) return format_message(vm, "<super: <class '{}'>, NULL>", {after});
  return format_message(vm, "<super: <class '{}'>, <{} object>>", {after, proxy->self_class->name});
}

constexpr PropertySpec super_properties[]{
    {"__thisclass__", [](Vm&, Value self) { return or_none(self.as<Super>()->after); }},
    {"__self__", [](Vm&, Value self) { return or_none(self.as<Super>()->self); }},
    {"__self_class__", [](Vm&, Value self) { return or_none(self.as<Super>()->self_class); }},
};

}  // namespace

Value new_class_method(Vm& vm, Value function) { return new_wrapper(vm, class_for(vm, class_method_type), function); }
Value new_static_method(Vm& vm, Value function) { return new_wrapper(vm, class_for(vm, static_method_type), function); }

constinit const TypeSpec property_type{
    .name = "property",
    .layout = Layout::property,
    .can_subclass = true,
    .trace = trace_property,
    .construct = construct_property,
    .initialize = initialize_property,
    .descriptor_get = get_through_property,
    .descriptor_set = set_through_property,
    .methods = property_methods,
    .properties = property_properties,
};

constinit const TypeSpec class_method_type{
    .name = "classmethod",
    .can_subclass = true,
    .has_attributes = true,
    .trace = trace_wrapper,
    .construct = construct_wrapper,
    .initialize = initialize_wrapper,
    .repr = wrapper_repr,
    .descriptor_get = bind_class_method,
    .properties = wrapper_properties,
};

constinit const TypeSpec static_method_type{
    .name = "staticmethod",
    .can_subclass = true,
    .has_attributes = true,
    .trace = trace_wrapper,
    .construct = construct_wrapper,
    .initialize = initialize_wrapper,
    .repr = wrapper_repr,
    .call = call_static_method,
    .descriptor_get = [](Vm& vm, Value self, Value, Class*) { return wrapped_function(vm, self); },
    .properties = wrapper_properties,
};

constinit const TypeSpec super_type{
    .name = "super",
    .layout = Layout::super,
    .can_subclass = true,
    .trace = trace_super,
    .construct = [](Vm& vm, Class* type, Arguments) -> Value { return allocate_instance<Super>(vm, type); },
    .initialize = initialize_super,
    .repr = super_repr,
    .get_attribute = get_through_super,
    .descriptor_get = bind_super,
    .properties = super_properties,
};

}  // namespace viper
