// Records attribute access, by emitting the plan that the interpreter would follow.
#include "jit/recorder/recorder.h"

namespace viper::jit {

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
  const Ref method = allocate(Layout::bound_method, sizeof(BoundMethod));
  store(method, member::method_function, function);
  store(method, member::method_self, self);
  return method;
}

// For the plans that call nothing.
Ref Recorder::read_attribute(Ref object, Str* name, const AttributePlan& plan) {
  switch (plan.action) {
    case AttributeAction::inline_field:
    case AttributeAction::overflow_field: {
      const Ref loaded = load(field_owner(object, plan), named_at(plan.offset, Region::attribute, name));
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
    default: return Ref::none;
  }
}

void Recorder::record_get_attribute(Ref object, Str* name) {
  const AttributePlan plan = plan_get(vm, value(object), name);
  if (guard_plan(object, plan)) {
    if (const Ref found = read_attribute(object, name, plan); found != Ref::none) return complete(found);
    auto* function = static_cast<Function*>(plan.target);
    if (plan.action == AttributeAction::getter && call_function(function, {object})) return;
    if (plan.action == AttributeAction::fallback && call_function(function, {object, reference(name)})) return;
  }
  complete_call(helper::get_attribute, {object, reference(name)});
}

void Recorder::record_set_attribute(Ref object, Str* name, Ref stored) {
  const AttributePlan plan = plan_set(vm, value(object), name);
  const AttributeAction action = plan.action;
  if (guard_plan(object, plan)) {
    if (action == AttributeAction::setter && call_function(static_cast<Function*>(plan.target), {object, stored}))
      return;
    if (action == AttributeAction::inline_field || action == AttributeAction::overflow_field ||
        action == AttributeAction::add_inline_field) {
      plan.field->kind.note(vm, plan.field, value(stored));
      stored = fit_to_kind(stored, plan.field->kind);
      set(field_owner(object, plan), named_at(plan.offset, Region::attribute, name), stored);
      if (action == AttributeAction::add_inline_field)
        emit({Opcode::set_shape, {object}, word_of(known_shape(plan.field))});
      return advance();
    }
  }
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
    if (plan.action == AttributeAction::method) {
      promote(run[0]);
      promote(run[1]);
      guard_plan(self, plan);
      slot(instruction().a) = reference(plan.target);
      slot(instruction().a + 1) = self;
      return advance();
    }
  }
  complete_call(helper::get_super_attribute, {run[0], run[1], self, reference(name)});
}

}  // namespace viper::jit
