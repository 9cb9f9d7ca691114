// Records attribute access, by emitting the plan that the interpreter would follow.
#include "jit/recorder/host.h"
#include "runtime/protocols/attribute_rules.h"
#include "runtime/protocols/descriptor_plans.h"

namespace viper::jit {

namespace {

// By the field's own name: several may lead to it, such as that of a frozen dataclass's stores.
Member field_place(const AttributePlan& plan) { return named_at(plan.offset, Region::attribute, plan.field->name); }

}  // namespace

// The function that a script's class gives for a special method, guarded; or null.
Function* Recorder::script_method(Ref self, Special special) {
  if (is_generic() || !class_of(vm, value(self))->overrides(special)) return nullptr;
  const Value found = find_special(vm, value(self), special);
  if (!found.is<Function>()) return nullptr;
  guard_shape(self);
  return found.as<Function>();
}

bool Recorder::guard_plan(Ref object, const AttributePlan& plan) {
  if (is_generic() || plan.action == AttributeAction::generic) return false;
  guard_shape(object);
  if (value(object).is<Class>()) depend_on(value(object).as<Class>());
  return true;
}

Ref Recorder::field_owner(Ref object, const AttributePlan& plan) {
  if (plan.action != AttributeAction::overflow_field) return object;
  return load(object, reference_at(shape_of(vm, value(object))->store_offset, Region::attribute));
}

Ref Recorder::bind(Ref function, Ref self) {
  const ShapeId shape = new_bound_method(vm, value(function), value(self))->shape;  // It depends on the function.
  const Ref method = allocate(shape, Layout::bound_method, sizeof(BoundMethod));
  store(method, member::method_function, function);
  store(method, member::method_self, self);
  return method;
}

// For the plans that call nothing.
Ref Recorder::read_attribute(Ref object, Str* name, const AttributePlan& plan) {
  switch (plan.action) {
    case AttributeAction::inline_field:
    case AttributeAction::overflow_field: {
      const Ref loaded = load(field_owner(object, plan), field_place(plan));
      assume_kind(loaded, plan.field->kind);
      return loaded;
    }
    case AttributeAction::tuple_item:
      if (!observe(apply(Opcode::int_less, integer(plan.offset), load(object, member::tuple_length)))) return Ref::none;
      return load(object, member::tuple_item(plan.offset));
    case AttributeAction::constant: return reference(plan.target);
    case AttributeAction::cell: {
      const Ref found = read_name(static_cast<NameCell*>(plan.target));
      return value(found) ? found : Ref::none;
    }
    case AttributeAction::method: return bind(reference(plan.target), object);
    case AttributeAction::class_method:
      return bind(reference(plan.target), value(object).is<Class>() ? object : reference(class_of(vm, value(object))));
    case AttributeAction::native_getter: return read_native_property(object, name);
    default: return Ref::none;
  }
}

Ref Recorder::read_native_property(Ref object, Str* name) {
  if (is_complex(object) && (str_equal(name, "real") || str_equal(name, "imag")))
    return apply(Opcode::box_float, str_equal(name, "real") ? parts_of(object).real : parts_of(object).imaginary);
  if (value(object).is<Class>() && name == vm.name(Special::name))
    return promote(load(object, named_at(offsetof(Class, name), Region::attribute, name)));
  return Ref::none;
}

// Calls a script's `__set__` or, with nothing to store, its `__get__`.
bool Recorder::call_descriptor(Ref object, Str* name, Ref stored) {
  const Object* found = is_generic() ? nullptr : deciding_descriptor(vm, value(object), name, stored != Ref::none);
  if (found == nullptr) return false;
  const Ref type = reference(guard_shape(object));
  Function* method = script_method(reference(found), stored != Ref::none ? Special::set : Special::get);
  return method != nullptr && call_function(method, {reference(found), object, stored != Ref::none ? stored : type});
}

void Recorder::record_get_attribute(Ref object, Str* name) {
  const AttributePlan plan = plan_get(vm, value(object), name);
  if (guard_plan(object, plan)) {
    if (const Ref found = read_attribute(object, name, plan); found != Ref::none) return complete(found);
    auto* function = static_cast<Function*>(plan.target);
    if (plan.action == AttributeAction::getter && call_function(function, {object})) return;
    if (plan.action == AttributeAction::fallback && call_function(function, {object, reference(name)})) return;
  }
  if (HostCrossings(*this).get_field(object, name)) return;
  if (!call_descriptor(object, name, Ref::none)) complete_call(helper::get_attribute, {object, reference(name)});
}

// For a plan that has been guarded. False unless it is a plain store.
bool Recorder::store_field(Ref object, const AttributePlan& plan, Ref stored) {
  const bool adds = plan.action == AttributeAction::add_inline_field;
  if (!adds && plan.action != AttributeAction::inline_field && plan.action != AttributeAction::overflow_field)
    return false;
  plan.field->kind.note(vm, plan.field, value(stored));
  stored = fit_to_kind(stored, plan.field->kind);
  set(field_owner(object, plan), field_place(plan), stored);
  if (adds) emit({Opcode::set_shape, {object}, word_of(known_shape(plan.field))});
  return true;
}

void Recorder::record_set_attribute(Ref object, Str* name, Ref stored) {
  const AttributePlan plan = plan_set(vm, value(object), name);
  if (guard_plan(object, plan)) {
    if (store_field(object, plan, stored)) return advance();
    if (call_function(static_cast<Function*>(plan.target), {object, stored})) return;
  } else if (Function* hook =
                 plainly_set_name(vm, name) == nullptr ? script_method(object, Special::setattr) : nullptr) {
    if (call_function(hook, {object, reference(name), stored})) return;
  } else if (NameCell* cell = is_generic() ? nullptr : cell_to_store(vm, value(object), name);
             cell != nullptr && guard_plain(stored)) {
    guard_shape(object);
    if (value(object).is<Class>()) depend_on(value(object).as<Class>());
    return record_store_global(cell, stored);
  } else if (call_descriptor(object, name, stored)) {
    return;
  }
  if (HostCrossings(*this).set_field(object, name, stored)) return;
  complete_call(helper::set_attribute, {object, reference(name), stored});
}

void Recorder::record_load_method(Ref object, Str* name) {
  const AttributePlan plan = plan_get(vm, value(object), name);
  Ref callee = Ref::none;
  Ref self = object;
  if (plan.action == AttributeAction::method && is_generic()) {
    unguarded_callee_ = callee = call(helper::find_method, {object, reference(name)});
    observe(is_same(callee, Value()));
  } else if ((plan.action == AttributeAction::method || plan.action == AttributeAction::class_method) &&
             guard_plan(object, plan)) {
    callee = reference(plan.target);
    if (plan.action == AttributeAction::class_method && !value(object).is<Class>())
      self = reference(class_of(vm, value(object)));
  } else {
    return record_get_attribute(object, name);
  }
  slot(instruction().a) = callee;
  slot(instruction().a + 1) = self;
  advance();
}

void Recorder::record_super_method(Refs run, Str* name) {
  const Ref self = run[2];
  if (!is_generic() && value(run[0]) == Value(core_class(vm, Layout::super)) && value(run[1]).is<Class>()) {
    const AttributePlan plan = plan_super_get(vm, value(run[1]).as<Class>(), value(self), name);
    if (plan.action == AttributeAction::method || plan.action == AttributeAction::constant) {
      promote(run[0]);
      promote(run[1]);
      guard_plan(self, plan);
      slot(instruction().a) = reference(plan.target);
      slot(instruction().a + 1) = plan.action == AttributeAction::method ? self : empty();
      return advance();
    }
  }
  complete_call(helper::get_super_attribute, {run[0], run[1], self, reference(name)});
}

}  // namespace viper::jit
