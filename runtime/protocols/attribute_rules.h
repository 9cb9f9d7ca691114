// The parts of the attribute rules that `object`, `type`, modules and the built-in descriptors are made of.
#pragma once

#include "runtime/protocols/attributes.h"

namespace viper {

// Checks that a script gave a string, and interns it.
Str* attribute_name(Vm& vm, Value name);
Failure raise_no_attribute(Vm& vm, Value object, Str* name);
// Fills in `name` and `obj` if the pending exception is an AttributeError that has neither.
Failure name_missing_attribute(Vm& vm, Value object, Str* name);

bool has_getter(Vm& vm, Value value);  // `__get__`
bool has_setter(Vm& vm, Value value);  // `__set__` or `__delete__`

// `object.__getattribute__`, but empty if neither the object nor its class has the name.
Result<Value> find_attribute_plainly(Vm& vm, Value object, Str* name);
// Assigning to `object.__vjit_plain_NAME__` means `object.__setattr__(object, "NAME", value)`, but can be planned like
// any other store. That is how a frozen dataclass sets its fields. Gives NAME, or null for any other name.
Str* plainly_set_name(Vm& vm, Str* name);
// As `plan_set`, for `object.__setattr__`.
AttributePlan plan_plain_set(Vm& vm, Value object, Str* name);

// `type.__getattribute__` and `type.__setattr__`.
Value get_class_attribute(Vm& vm, Value type, Str* name);
[[nodiscard]] bool set_class_attribute(Vm& vm, Value type, Str* name, Value value);

// The class whose MRO `super(after, self)` searches, or null if `self` is neither an instance nor a subclass.
Class* class_for_super(Vm& vm, Class* after, Value self);

// In attribute_plans.cpp: plans that leave hooks such as `__getattr__` aside, and that no engine is going to keep.
AttributePlan resolve_instance_get(Vm& vm, Value object, Str* name);
AttributePlan resolve_class_get(Vm& vm, Class* type, Str* name);
AttributePlan resolve_set(Vm& vm, Value object, Str* name);

}  // namespace viper
