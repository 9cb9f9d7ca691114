// The builtins that ask about objects and classes, and the methods of `object`, as compiled code does them.
#include "jit/recorder/intrinsics/intrinsics.h"
#include "runtime/protocols/attribute_rules.h"

namespace viper::jit {

using enum Opcode;

// The second argument, guarded and interned; null unless it is a string that seldom differs.
Str* Intrinsics::attribute_name() {
  if (!r_.guard_exact<Str>(values_[1])) return nullptr;
  Str* name = intern(r_.vm, value(1).as<Str>());
  if (value(1) == Value(name)) r_.promote(values_[1]);
  if (value(1) != Value(name) && !r_.is_constant(values_[1]))
    r_.observe(r_.call(helper::strings_equal, {values_[1], r_.reference(name)}));
  return name;
}

bool Intrinsics::isinstance() {
  // An object may claim another class through `__class__`.
  const AttributePlan plan = plan_get(r_.vm, value(0), r_.vm.name(Special::type));
  if (plan.action != AttributeAction::constant && shape_id_of(value(0)) >= first_dynamic_shape) return false;
  return give(box_bool, r_.is_subclass_of(r_.guard_shape(values_[0]), values_[1]));
}

bool Intrinsics::callable() {
  if (value(0).is<Function>() || value(0).is<Class>()) r_.guard_layout(values_[0]);
  if (!value(0).is<Function>() && !value(0).is<Class>()) r_.guard_shape(values_[0]);
  return give(r_.reference(Value::boolean(is_callable(r_.vm, value(0)))));
}

bool Intrinsics::getattr() {
  Str* name = attribute_name();
  if (name == nullptr) return false;
  if (values_.size() == 2) {
    r_.record_get_attribute(values_[0], name);
    return true;
  }
  const AttributePlan plan = plan_get(r_.vm, value(0), name);
  return r_.guard_plan(values_[0], plan) &&
         give(plan.action == AttributeAction::absent ? values_[2] : r_.read_attribute(values_[0], name, plan));
}

bool Intrinsics::hasattr() {
  Str* name = attribute_name();
  const AttributePlan plan = name != nullptr ? plan_get(r_.vm, value(0), name) : AttributePlan();
  if (!r_.guard_plan(values_[0], plan)) return false;
  const bool is_absent = plan.action == AttributeAction::absent;
  return (is_absent || r_.read_attribute(values_[0], name, plan) != Ref::none) &&
         give(r_.reference(Value::boolean(!is_absent)));
}

template <bool is_plain>
bool Intrinsics::setattr() {
  Str* name = class_of(r_.vm, value(0))->native->set_attribute == nullptr ? attribute_name() : nullptr;
  if (name == nullptr) return false;
  const AttributePlan plan = (is_plain ? plan_plain_set : plan_set)(r_.vm, value(0), name);
  return r_.guard_plan(values_[0], plan) && r_.store_field(values_[0], plan, values_[2]) && give(r_.none());
}

bool Intrinsics::new_object() {
  if (values_.size() != 1 || !value(0).is<Class>()) return false;
  auto* type = r_.value(r_.promote(values_[0])).as<Class>();
  if (type->native->layout != Layout::object || type->is_abstract || type->overrides(Special::del)) return false;
  r_.depend_on(type);
  const Shape* shape = root_shape_for(r_.vm, type, sizeof(Object));
  const std::size_t size = instance_size(shape, sizeof(Object));
  return size <= largest_cell && give(r_.allocate(shape->id, Layout::object, size));
}

bool Intrinsics::initialize_object() { return values_.size() == 1 && give(r_.none()); }

bool Intrinsics::initialize_exception() {
  r_.set(values_[0], member::exception_arguments, r_.new_tuple(values_.subspan(1)));
  return give(r_.none());
}

std::span<const Intrinsics::Row> Intrinsics::object_rows() {
  static constexpr Row rows[] = {
      {"builtins", "isinstance", &Intrinsics::isinstance},  {"builtins", "callable", &Intrinsics::callable},
      {"builtins", "getattr", &Intrinsics::getattr},        {"builtins", "hasattr", &Intrinsics::hasattr},
      {"builtins", "setattr", &Intrinsics::setattr<false>}, {"object", "__setattr__", &Intrinsics::setattr<true>},
      {"object", "__new__", &Intrinsics::new_object},       {"object", "__init__", &Intrinsics::initialize_object},
  };
  return rows;
}

}  // namespace viper::jit
