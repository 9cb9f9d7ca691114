// Reads and writes attributes: follows a cached plan where there is one, and calls the hooks and descriptors otherwise.
#include "runtime/protocols/attributes.h"

#include "runtime/objects/class_details.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/exception.h"
#include "runtime/objects/exception_details.h"
#include "runtime/objects/instance.h"
#include "runtime/objects/members.h"
#include "runtime/objects/module.h"
#include "runtime/objects/name_cell.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attribute_rules.h"
#include "runtime/protocols/calls.h"
#include "runtime/vm_tables.h"

namespace viper {
namespace {

using Action = AttributeAction;

template <class Cache, class Resolve>
AttributePlan cached_plan(Vm& vm, Cache& cache, Value object, Str* name, Resolve resolve) {
  const ShapeId shape = shape_id_of(object);
  VmTables::CachedPlan& entry = cache_entry(cache, static_cast<std::uint32_t>(shape), name);
  if (entry.name != name || entry.plan.shape != shape || entry.epoch != vm.tables->plan_epoch) [[unlikely]] {
    const AttributePlan plan = resolve();
    entry = {name, vm.tables->plan_epoch, plan};
  }
  return entry.plan;
}

// The object in which a plan's `offset` counts.
Object* holder_for(Value object, const AttributePlan& plan) {
  if (plan.action != Action::overflow_field) return object.as_object();
  return field_at(object.as_object(), plan.field->store_offset)->as_object();
}

Result<Value> checked(Value value) {
  if (!value) return Failure{};
  return value;
}

// The order of precedence, applied to the values themselves. `as_class` means the rules of `type`.
Result<Value> find_unplanned(Vm& vm, Value object, Str* name, bool as_class) {
  Class* type = class_of(vm, object);
  const Value inherited = find_in_class(vm, type, name);
  if (!inherited || !has_setter(vm, inherited) || !has_getter(vm, inherited)) {
    const Value own = as_class ? find_in_class(vm, object.as<Class>(), name) : read_own(vm, object, {name});
    if (own) return as_class ? checked(bind_descriptor(vm, own, {}, object.as<Class>())) : own;
    if (!inherited) return Value();
  }
  return checked(bind_descriptor(vm, inherited, object, type));
}

// Empty if the name is absent.
Result<Value> find_planned(Vm& vm, Value object, Str* name) {
  const bool is_class = object.is<Class>();
  const AttributePlan plan = cached_plan(vm, vm.tables->plans().get, object, name, [&] {
    return is_class ? resolve_class_get(vm, object.as<Class>(), name) : resolve_instance_get(vm, object, name);
  });
  switch (plan.action) {
    case Action::inline_field:
    case Action::overflow_field: return field_at(holder_for(object, plan), plan.offset).get();
    case Action::constant: return Value(plan.target);
    case Action::cell: return static_cast<NameCell*>(plan.target)->value();
    case Action::method: return Value(new_bound_method(vm, plan.target, object));
    case Action::class_method:
      return Value(new_bound_method(vm, plan.target, is_class ? object : class_of(vm, object)));
    case Action::getter: return checked(call(vm, plan.target, {object}));
    case Action::native_getter: return checked(plan.property->get(vm, object));
    case Action::absent: return Value();
    case Action::tuple_item:
      if (plan.offset < object.as<Tuple>()->length) return object.as<Tuple>()->at(plan.offset);
      [[fallthrough]];
    default: return find_unplanned(vm, object, name, is_class);
  }
}

// All but `__getattr__`. Absence is an empty result where that is easy, and an AttributeError otherwise.
Result<Value> find_before_fallback(Vm& vm, Value object, Class* type, Str* name) {
  if (type->overrides(Special::getattribute)) {
    MUST(check_stack(vm));
    return checked(call_found(vm, find_special(vm, object, Special::getattribute), object, {name}));
  }
  const auto hook = type->native->get_attribute;
  if (hook == nullptr || hook == get_class_attribute) return find_planned(vm, object, name);
  return checked(hook(vm, object, name));
}

Result<Value> find_with_fallback(Vm& vm, Value object, Str* name) {
  Class* type = class_of(vm, object);
  const Result<Value> found = find_before_fallback(vm, object, type, name);
  if (!type->overrides(Special::getattr)) return found;
  if (found.failed() ? !catch_error(vm, Error::AttributeError) : static_cast<bool>(*found)) return found;
  MUST(check_stack(vm));
  return checked(call_found(vm, find_in_class(vm, type, vm.name(Special::getattr)), object, {name}));
}

Value or_raise(Vm& vm, Result<Value> found, Value object, Str* name) {
  if (found.failed()) return Failure{};
  if (!*found) return raise_no_attribute(vm, object, name);
  return *found;
}

// Calls a script's setting method, or its deleting method if the value is empty.
bool call_setting_hook(Vm& vm, Value self, Special special, Value subject, Value value) {
  const Value hook = find_special(vm, self, special);
  if (!hook) return raise(vm, Error::AttributeError, "{}", vm.name(special));
  MUST(check_stack(vm));
  MUST(value ? call_found(vm, hook, self, {subject, value}) : call_found(vm, hook, self, {subject}));
  return true;
}

bool set_through(Vm& vm, Value descriptor, Value instance, Value value) {
  const Class* type = class_of(vm, descriptor);
  const Special special = value ? Special::set : Special::remove;
  if (type->overrides(special) || type->native->descriptor_set == nullptr)
    return call_setting_hook(vm, descriptor, special, instance, value);
  return type->native->descriptor_set(vm, descriptor, instance, value);
}

bool set_unplanned(Vm& vm, Value object, Str* name, Value value) {
  const Shape* shape = shape_of(vm, object);
  const Value inherited = find_in_class(vm, shape->type, name);
  if (inherited && has_setter(vm, inherited)) return set_through(vm, inherited, object, value);
  if (!details_of(shape->type).has_dict || (shape->store_offset == 0 && !shape->sole_instance)) {
    if (!inherited) return raise_no_attribute(vm, object, name);
    return raise(vm, Error::AttributeError, "'{}' object attribute '{}' is read-only", type_name(vm, object), name);
  }
  if (value) {
    write_own(vm, object.as_object(), {name}, value);
  } else if (!delete_own(vm, object.as_object(), {name})) {
    return raise(vm, Error::AttributeError, "'{}' object has no attribute '{}'", type_name(vm, object), name);
  }
  return true;
}

Str* describe_absence(Vm& vm, Value object, Str* name) {
  if (object.is<Class>())
    return format_message(vm, "type object '{}' has no attribute '{}'", {object.as<Class>()->name, name});
  if (!object.is<Module>())
    return format_message(vm, "'{}' object has no attribute '{}'", {type_name(vm, object), name});
  const Value module_name = get_name(vm, object.as<Module>()->globals, vm.name(Special::name));
  if (!module_name.is<Str>()) return format_message(vm, "module has no attribute '{}'", {name});
  const char* pattern =
      (object.as_object()->flags & Module::is_initializing) != 0
          ? "partially initialized module '{}' has no attribute '{}' (most likely due to a circular import)"
          : "module '{}' has no attribute '{}'";
  return format_message(vm, pattern, {module_name.as<Str>(), name});
}

}  // namespace

Str* attribute_name(Vm& vm, Value name) {
  if (name.is<Str>()) return intern(vm, name.is_exact<Str>() ? name.as<Str>() : exact_str(vm, name.as<Str>()));
  return raise(vm, Error::TypeError, "attribute name must be string, not '{}'", type_name(vm, name));
}

Failure raise_no_attribute(Vm& vm, Value object, Str* name) {
  (void)raise_with_argument(vm, exception_class(vm, Error::AttributeError), describe_absence(vm, object, name));
  return name_missing_attribute(vm, object, name);
}

Failure name_missing_attribute(Vm& vm, Value object, Str* name) {
  Exception* error = vm.execution.pending;
  if (pending_is(vm, Error::AttributeError) && detail_of(error, Detail::name).is_none() &&
      detail_of(error, Detail::object).is_none()) {
    set_detail(vm, error, Detail::name, name);
    set_detail(vm, error, Detail::object, object);
  }
  return Failure{};
}

bool has_getter(Vm& vm, Value value) {
  if (value.is<Function>()) return true;
  if (value.is<NativeFunction>())
    return value.as<NativeFunction>()->owner && value.as<NativeFunction>()->spec->kind == MethodKind::instance;
  const Class* type = class_of(vm, value);
  return type->overrides(Special::get) || type->native->descriptor_get != nullptr;
}

bool has_setter(Vm& vm, Value value) {
  const Class* type = class_of(vm, value);
  return type->overrides(Special::set) || type->overrides(Special::remove) || type->native->descriptor_set != nullptr;
}

bool is_descriptor(Vm& vm, Value value) {
  return value.is_object() && (has_getter(vm, value) || has_setter(vm, value));
}

Value bind_descriptor(Vm& vm, Value found, Value instance_or_empty, Class* owner) {
  if (!has_getter(vm, found)) return found;
  if (found.is<Function>() || found.is<NativeFunction>())
    return instance_or_empty ? new_bound_method(vm, found, instance_or_empty) : found;
  const Class* type = class_of(vm, found);
  if (!type->overrides(Special::get)) return type->native->descriptor_get(vm, found, instance_or_empty, owner);
  MUST(check_stack(vm));
  return call(vm, find_special(vm, found, Special::get),
              {found, instance_or_empty ? instance_or_empty : Value::none(), owner});
}

Value get_attribute(Vm& vm, Value object, Str* name) {
  return or_raise(vm, find_with_fallback(vm, object, name), object, name);
}

Value get_attribute(Vm& vm, Value object, std::string_view name) { return get_attribute(vm, object, intern(vm, name)); }

Result<Value> find_attribute(Vm& vm, Value object, Str* name) {
  const Result<Value> found = find_with_fallback(vm, object, name);
  if (found.failed() && catch_error(vm, Error::AttributeError)) return Value();
  return found;
}

Result<Value> find_attribute_plainly(Vm& vm, Value object, Str* name) {
  if (shape_of(vm, object)->sole_instance) return find_unplanned(vm, object, name, false);
  return find_planned(vm, object, name);
}

Value get_attribute_plainly(Vm& vm, Value object, Str* name) {
  return or_raise(vm, find_attribute_plainly(vm, object, name), object, name);
}

Value get_class_attribute(Vm& vm, Value type, Str* name) {
  return or_raise(vm, find_planned(vm, type, name), type, name);
}

bool set_attribute(Vm& vm, Value object, Str* name, Value value) {
  if (Str* plain = plainly_set_name(vm, name)) return set_attribute_plainly(vm, object, plain, value);
  const Class* type = class_of(vm, object);
  const Special special = value ? Special::setattr : Special::delattr;
  if (type->overrides(special)) return call_setting_hook(vm, object, special, name, value);
  if (const auto hook = type->native->set_attribute) return hook(vm, object, name, value);
  return set_attribute_plainly(vm, object, name, value);
}

bool set_attribute_plainly(Vm& vm, Value object, Str* name, Value value) {
  if (object.is<Class>()) return set_class_attribute(vm, object, name, value);
  if (!value) return set_unplanned(vm, object, name, value);
  const AttributePlan plan =
      cached_plan(vm, vm.tables->plans().set, object, name, [&] { return resolve_set(vm, object, name); });
  if (plan.action == Action::generic || plan.action == Action::setter) return set_unplanned(vm, object, name, value);
  Object* holder = holder_for(object, plan);
  plan.field->kind.note(vm, plan.field, value);
  field_at(holder, plan.offset).set(holder, value);
  if (plan.action == Action::add_inline_field) change_shape(vm, holder, plan.field);
  return true;
}

bool set_class_attribute(Vm& vm, Value type, Str* name, Value value) {
  auto* target = type.as<Class>();
  if (details_of(target).is_immutable)
    return raise(vm, Error::TypeError, "cannot set '{}' attribute of immutable type '{}'", name,
                 full_name_of(vm, target));
  const Value inherited = find_in_class(vm, class_of(vm, type), name);
  if (inherited && has_setter(vm, inherited)) return set_through(vm, inherited, type, value);
  if (!value && !get_name(vm, target->attributes, name)) return raise_no_attribute(vm, type, name);
  store_in_class(vm, target, name, value);
  return true;
}

}  // namespace viper
