// `object`: what every value does unless its class says otherwise.
#include <charconv>

#include "runtime/objects/class_details.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/instance.h"
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/members.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attribute_rules.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

bool has_any(Arguments arguments) { return arguments.count != 0 || arguments.keywords != nullptr; }

Failure raise_abstract(Vm& vm, Class* type) {
  List* names = TRY(to_list(vm, TRY(get_attribute(vm, type, "__abstractmethods__"))));
  MUST(sort_list(vm, names));
  const Value joined = TRY(call_method(vm, new_str(vm, ", "), "join", {names}));
  return raise(vm, Error::TypeError, "Can't instantiate abstract class {} with abstract method{} {}", type->name,
               names->length > 1 ? "s" : "", joined.as<Str>());
}

// Each of `__new__` and `__init__` tolerates arguments only if it is the other that a class overrides.
Value construct_object(Vm& vm, Class* type, Arguments arguments) {
  if (has_any(arguments)) {
    if (type->overrides(Special::construct))
      return raise(vm, Error::TypeError, "object.__new__() takes exactly one argument (the type to instantiate)");
    if (!type->overrides(Special::init)) return raise(vm, Error::TypeError, "{}() takes no arguments", type->name);
  }
  if (type->is_abstract) return raise_abstract(vm, type);
  return allocate_instance(vm, type, sizeof(Object));
}

Value new_object(Vm& vm, Arguments arguments) {
  Class* type = TRY(class_to_construct(vm, core_class(vm, Layout::object), arguments));
  return construct_object(vm, type, arguments.without_first());
}

Value initialize_object(Vm& vm, Arguments arguments) {
  if (!has_any(arguments.without_first())) return Value::none();
  const Class* type = class_of(vm, arguments[0]);
  const char* const complaint = "{}.__init__() takes exactly one argument (the instance to initialize)";
  if (type->overrides(Special::init) || type->native->initialize != nullptr)
    return raise(vm, Error::TypeError, complaint, "object");
  if (!type->overrides(Special::construct) && type->native->construct == construct_object)
    return raise(vm, Error::TypeError, complaint, type->name);
  return Value::none();
}

Str* object_repr(Vm& vm, Value self) {
  return format_message(vm, "<{} object at {}>", {full_name_of(vm, class_of(vm, self)), address_of(self)});
}

Str* object_format(Vm& vm, Value self, Str* specification) {
  if (specification->length == 0) return str_of(vm, self);
  return raise(vm, Error::TypeError, "unsupported format string passed to {}.__format__", type_name(vm, self));
}

Value equal(Vm&, Arguments arguments) {
  return is_identical(arguments[0], arguments[1]) ? Value::boolean(true) : Value::not_implemented();
}

Value not_equal(Vm& vm, Arguments arguments) {
  MUST(check_stack(vm));
  const Value result = TRY(call_found(vm, find_special(vm, arguments[0], Special::eq), arguments[0], {arguments[1]}));
  return result.is_not_implemented() ? result : Value::boolean(!TRY(truth_of(vm, result)));
}

Value decline(Vm&, Arguments) { return Value::not_implemented(); }

Value get_plainly(Vm& vm, Arguments arguments) {
  return get_attribute_plainly(vm, arguments[0], TRY(attribute_name(vm, arguments[1])));
}

Value set_plainly(Vm& vm, Arguments arguments) {
  if (arguments[0].is<Class>())
    return raise(vm, Error::TypeError, "can't apply this {} to {} object", arguments[2] ? "__setattr__" : "__delattr__",
                 type_name(vm, arguments[0]));
  MUST(set_attribute_plainly(vm, arguments[0], TRY(attribute_name(vm, arguments[1])), arguments[2]));
  return Value::none();
}

Value initialize_subclass(Vm& vm, Arguments arguments) {
  if (!has_any(arguments.without_first())) return Value::none();
  return raise(vm, Error::TypeError, "{}.__init_subclass__() takes no {}arguments",
               arguments[0].as<Class>()->qualified_name, arguments.keywords != nullptr ? "keyword " : "");
}

Value list_names(Vm& vm, Arguments arguments) {
  Dict* names = snapshot_attributes(vm, arguments[0]);
  const Value type = TRY(find_attribute(vm, arguments[0], vm.name(Special::type)));
  if (type.is<Class>())
    for (const Value ancestor : type.as<Class>()->mro->span())
      MUST(dict_update(vm, names, attributes_of(vm, ancestor.as<Class>())));
  return to_list(vm, names);
}

Value ask_copyreg(Vm& vm, std::string_view function, Arguments arguments) {
  return call(vm, TRY(import_attribute(vm, "copyreg", function)), arguments);
}

constexpr FunctionSpec methods[]{
    {"__new__(*args, **kwargs)", new_object, MethodKind::static_method},
    {"__init__(*args, **kwargs)", initialize_object},
    {"__hash__()", [](Vm& vm, Arguments arguments) { return new_int(vm, identity_hash(arguments[0])); }},
    {"__eq__(other, /)", equal},
    {"__ne__(other, /)", not_equal},
    {"__lt__(other, /)", decline},
    {"__le__(other, /)", decline},
    {"__gt__(other, /)", decline},
    {"__ge__(other, /)", decline},
    {"__getattribute__(name, /)", get_plainly},
    {"__setattr__(name, value, /)", set_plainly},
    {"__delattr__(name, /)", set_plainly},
    {"__init_subclass__(*args, **kwargs)", initialize_subclass, MethodKind::class_method},
    {"__subclasshook__(*args)", decline, MethodKind::class_method},
    {"__dir__()", list_names},
    {"__reduce__()", [](Vm& vm, Arguments arguments) { return ask_copyreg(vm, "_reduce_the_old_way", arguments); }},
    {"__reduce_ex__(protocol, /)",
     [](Vm& vm, Arguments arguments) { return ask_copyreg(vm, "_reduce_ex", arguments); }},
    {"__getstate__()", [](Vm& vm, Arguments arguments) { return ask_copyreg(vm, "_state_of", arguments); }},
};

bool set_class(Vm& vm, Value self, Value value) {
  if (!value) return raise(vm, Error::TypeError, "can't delete __class__ attribute");
  if (!value.is<Class>())
    return raise(vm, Error::TypeError, "__class__ must be set to a class, not '{}' object", type_name(vm, value));
  Class* old_type = class_of(vm, self);
  auto* new_type = value.as<Class>();
  const bool are_modules = self.is<Module>() && new_type->native->layout == Layout::module;
  if (!are_modules && (details_of(old_type).is_immutable || details_of(new_type).is_immutable))
    return raise(vm, Error::TypeError,
                 "__class__ assignment only supported for mutable types or ModuleType subclasses");
  if (!have_same_layout(old_type, new_type))
    return raise(vm, Error::TypeError, "__class__ assignment: '{}' object layout differs from '{}'", new_type->name,
                 old_type->name);
  if (old_type == new_type) return true;

  change_class(vm, self.as_object(), new_type);
  if (new_type->overrides(Special::del) && !old_type->overrides(Special::del))
    vm.heap.finalize_on_death(self.as_object());
  if (self.is<Class>()) note_class_changed(vm, self.as<Class>(), false);
  if (((old_type->overridden ^ new_type->overridden) & descriptor_specials) != 0) note_all_classes_changed(vm);
  return true;
}

Value get_class(Vm& vm, Value self) { return class_of(vm, self); }

constexpr PropertySpec properties[]{{"__class__", get_class, set_class}};

Value get_dict(Vm& vm, Value self) {
  Dict* dict = instance_dict(vm, self.as_object());
  return self.is<Class>() ? new_mapping_proxy(vm, dict) : dict;
}

bool set_dict(Vm& vm, Value self, Value value) {
  if (self.is<Module>()) return raise(vm, Error::AttributeError, "readonly attribute");
  if (self.is<Class>())
    return raise(vm, Error::AttributeError, "attribute '__dict__' of 'type' objects is not writable");
  if (!value && self.is<Function>()) return raise(vm, Error::TypeError, "cannot delete __dict__");
  if (value && !value.is<Dict>())
    return raise(vm, Error::TypeError, "__dict__ must be set to a dictionary, not a '{}'", type_name(vm, value));
  replace_instance_dict(vm, self.as_object(), value ? value.as<Dict>() : new_dict(vm));
  return true;
}

}  // namespace

std::string address_of(Value value) {
  char digits[16];
  return "0x" + std::string(digits, std::to_chars(std::begin(digits), std::end(digits), value.bits(), 16).ptr);
}

constinit const PropertySpec& class_property = properties[0];
constinit const PropertySpec dict_property{"__dict__", get_dict, set_dict};
constinit const PropertySpec weak_reference_property{"__weakref__", [](Vm&, Value) { return Value::none(); }};

// It has no `hash` or `compare` slot: where those are null, a value stands for its identity.
constinit const TypeSpec object_type{
    .name = "object",
    .layout = Layout::object,
    .can_subclass = true,
    .construct = construct_object,
    .repr = object_repr,
    .str = repr_of,
    .format = object_format,
    .methods = methods,
    .properties = properties,
};

}  // namespace viper
