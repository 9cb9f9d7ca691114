// `type`: calling a class, and the attributes that all classes have.
#include "runtime/objects/class_details.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/generic_alias.h"
#include "runtime/objects/list.h"
#include "runtime/objects/members.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attribute_rules.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

[[gnu::always_inline]] inline Value create_instance(Vm& vm, Class* type, Arguments arguments) {
  if (type->overrides(Special::construct)) {
    const Value construct = TRY(bind_descriptor(vm, find_in_class(vm, type, vm.name(Special::construct)), {}, type));
    return call_with_self(vm, construct, type, arguments);
  }
  if (type->native->construct == nullptr)
    return raise(vm, Error::TypeError, "cannot create '{}' instances", full_name_of(vm, type));
  return type->native->construct(vm, type, arguments);
}

[[gnu::always_inline]] inline bool initialize_instance(Vm& vm, Value instance, Arguments arguments) {
  Class* type = class_of(vm, instance);
  if (!type->overrides(Special::init))
    return type->native->initialize == nullptr || type->native->initialize(vm, instance, arguments);
  const Value initializer = find_in_class(vm, type, vm.name(Special::init));
  const Value result =
      TRY(initializer.is<Function>() ? call_with_self(vm, initializer, instance, arguments)
                                     : call(vm, TRY(bind_descriptor(vm, initializer, instance, type)), arguments));
  if (!result.is_none()) return raise_bad_initializer_result(vm, result);
  return true;
}

Value call_class(Vm& vm, Value self, Arguments arguments) {
  auto* type = self.as<Class>();
  if (type->spec == &type_type && arguments.count != 3) {
    if (arguments.count != 1) return raise(vm, Error::TypeError, "type() takes 1 or 3 arguments");
    if (arguments.keywords != nullptr) return raise(vm, Error::TypeError, "type() takes no keyword arguments");
    return class_of(vm, arguments[0]);
  }
  MUST(check_stack(vm));
  const Value instance = TRY(create_instance(vm, type, arguments));
  if (class_of(vm, instance) == type || has_class(vm, instance, type))
    MUST(initialize_instance(vm, instance, arguments));
  return instance;
}

bool initialize_class(Vm& vm, Value, Arguments arguments) {
  if (arguments.count == 1 && arguments.keywords != nullptr)
    return raise(vm, Error::TypeError, "type.__init__() takes no keyword arguments");
  if (arguments.count == 1 || arguments.count == 3) return true;
  return raise(vm, Error::TypeError, "type.__init__() takes 1 or 3 arguments");
}

Str* class_repr(Vm& vm, Value self) { return format_message(vm, "<class '{}'>", {full_name_of(vm, self.as<Class>())}); }

Value instance_check(Vm& vm, Arguments arguments) {
  return Value::boolean(TRY(is_plain_instance_of(vm, arguments[1], arguments[0].as<Class>())));
}

Value subclass_check(Vm& vm, Arguments arguments) {
  if (!arguments[1].is<Class>()) return raise(vm, Error::TypeError, "issubclass() arg 1 must be a class");
  return Value::boolean(is_subclass(arguments[1].as<Class>(), arguments[0].as<Class>()));
}

Value list_names(Vm& vm, Arguments arguments) {
  Dict* names = new_dict(vm);
  for (const Value ancestor : arguments[0].as<Class>()->mro->span())
    MUST(dict_update(vm, names, attributes_of(vm, ancestor.as<Class>())));
  return to_list(vm, names);
}

constexpr FunctionSpec methods[]{
    {"mro()", [](Vm& vm, Arguments arguments) -> Value { return new_list(vm, arguments[0].as<Class>()->mro->span()); }},
    {"__subclasses__()",
     [](Vm& vm, Arguments arguments) -> Value { return subclasses_of(vm, arguments[0].as<Class>()); }},
    {"__prepare__(*args, **kwargs)", [](Vm& vm, Arguments) -> Value { return new_dict(vm); }, MethodKind::class_method},
    {"__instancecheck__(instance, /)", instance_check},
    {"__subclasscheck__(subclass, /)", subclass_check},
    {"__dir__()", list_names},
};

bool check_assignable(Vm& vm, Value self, const char* name, Value value) {
  auto* type = self.as<Class>();
  if (details_of(type).is_immutable)
    return raise(vm, Error::TypeError, "cannot set '{}' attribute of immutable type '{}'", name, type->name);
  if (!value)
    return raise(vm, Error::TypeError, "cannot delete '{}' attribute of immutable type '{}'", name, type->name);
  return true;
}

bool assign_name(Vm& vm, Value self, const char* name, Field<Str*>& field, Value value) {
  MUST(check_assignable(vm, self, name, value));
  if (!value.is<Str>())
    return raise(vm, Error::TypeError, "can only assign string to {}.{}, not '{}'", self.as<Class>()->name, name,
                 type_name(vm, value));
  field.set(self.as_object(), value.as<Str>());
  return true;
}

bool assign_entry(Vm& vm, Value self, const char* name, Value value) {
  MUST(check_assignable(vm, self, name, value));
  store_in_class(vm, self.as<Class>(), intern(vm, name), value);
  return true;
}

// An entry of the class's own dict. Those of a built-in class describe its instances instead.
Value own_entry(Vm& vm, Value self, std::string_view name) {
  const auto* type = self.as<Class>();
  return type->spec != nullptr ? Value() : get_name(vm, type->attributes, name);
}

bool assign_or_delete_entry(Vm& vm, Value self, const char* name, Value value) {
  MUST(check_assignable(vm, self, name, Value::none()));
  if (!value && !own_entry(vm, self, name)) return raise(vm, Error::AttributeError, "{}", name);
  store_in_class(vm, self.as<Class>(), intern(vm, name), value);
  return true;
}

bool set_bases(Vm& vm, Value self, Value value) {
  MUST(check_assignable(vm, self, "__bases__", value));
  auto* type = self.as<Class>();
  if (!value.is<Tuple>())
    return raise(vm, Error::TypeError, "can only assign tuple to {}.__bases__, not {}", type->name,
                 type_name(vm, value));
  if (value.as<Tuple>()->length == 0)
    return raise(vm, Error::TypeError, "can only assign non-empty tuple to {}.__bases__, not ()", type->name);
  return assign_bases(vm, type, new_tuple(vm, value.as<Tuple>()->span()));
}

Value get_base(Vm&, Value self) {
  const Value base = details_of(self.as<Class>()).base;
  return base ? base : Value::none();
}

Value get_module(Vm& vm, Value self) {
  if (const Value name = module_name_of(vm, self.as<Class>())) return name;
  return raise(vm, Error::AttributeError, "__module__");
}

Value get_documentation(Vm& vm, Value self) {
  const Value text = own_entry(vm, self, "__doc__");
  return text ? bind_descriptor(vm, text, {}, self.as<Class>()) : Value::none();
}

Value get_annotations(Vm& vm, Value self) {
  auto* type = self.as<Class>();
  if (details_of(type).is_immutable) return raise_no_attribute(vm, self, vm.name(Special::annotations));
  if (const Value found = own_entry(vm, self, "__annotations__")) return bind_descriptor(vm, found, {}, type);
  Dict* annotations = new_dict(vm);
  store_in_class(vm, type, vm.name(Special::annotations), annotations);
  return annotations;
}

Value get_abstract_methods(Vm& vm, Value self) {
  if (const Value names = own_entry(vm, self, "__abstractmethods__")) return names;
  return raise(vm, Error::AttributeError, "__abstractmethods__");
}

bool set_abstract_methods(Vm& vm, Value self, Value value) {
  const bool is_abstract = value && TRY(truth_of(vm, value));
  MUST(assign_or_delete_entry(vm, self, "__abstractmethods__", value));
  self.as<Class>()->is_abstract = is_abstract;
  note_root_shape_changed(vm, self.as<Class>());
  return true;
}

constexpr PropertySpec properties[]{
    {"__name__", [](Vm&, Value self) -> Value { return self.as<Class>()->name; },
     [](Vm& vm, Value self, Value value) { return assign_name(vm, self, "__name__", self.as<Class>()->name, value); }},
    {"__qualname__", [](Vm&, Value self) -> Value { return self.as<Class>()->qualified_name; },
     [](Vm& vm, Value self, Value value) {
       return assign_name(vm, self, "__qualname__", self.as<Class>()->qualified_name, value);
     }},
    {"__bases__", [](Vm&, Value self) -> Value { return self.as<Class>()->bases; }, set_bases},
    {"__base__", get_base},
    {"__mro__", [](Vm&, Value self) -> Value { return self.as<Class>()->mro; }},
    {"__module__", get_module,
     [](Vm& vm, Value self, Value value) { return assign_entry(vm, self, "__module__", value); }},
    {"__doc__", get_documentation,
     [](Vm& vm, Value self, Value value) { return assign_entry(vm, self, "__doc__", value); }},
    {"__annotations__", get_annotations,
     [](Vm& vm, Value self, Value value) { return assign_or_delete_entry(vm, self, "__annotations__", value); }},
    {"__abstractmethods__", get_abstract_methods, set_abstract_methods},
};

}  // namespace

ConstructionPlan plan_construction(Vm& vm, Class* type) {
  Class* metaclass = class_of(vm, type);
  details_of(type).has_plans = details_of(metaclass).has_plans = true;
  if (metaclass->overrides(Special::call) || metaclass->native->call != call_class) return {};
  if (type->native->layout != Layout::object || type->is_abstract) return {};
  if (type->overrides(Special::construct) || type->overrides(Special::del)) return {};
  const Value initializer = type->overrides(Special::init) ? find_in_class(vm, type, vm.name(Special::init)) : Value();
  if (initializer && !initializer.is<Function>()) return {};
  return {root_shape_for(vm, type, sizeof(Object)), initializer.as<Function>()};
}

constinit const TypeSpec type_type{
    .name = "type",
    .layout = Layout::type,
    .can_subclass = true,
    .trace = trace_class,
    .forget_dead = forget_dead_subclasses,
    .construct = construct_class,
    .initialize = initialize_class,
    .repr = class_repr,
    .binary = unite_types,
    .binary_operators = operator_set(BinaryOperator::bit_or),
    .call = call_class,
    .get_attribute = get_class_attribute,
    .set_attribute = set_class_attribute,
    .methods = methods,
    .properties = properties,
};

}  // namespace viper
