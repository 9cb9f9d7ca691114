// `_objects`: what `types`, `copy`, `weakref`, `gc` and `typing` need from the object model.
#include "runtime/engine.h"
#include "runtime/gc/stack_wiping.h"

#include "runtime/modules/sys.h"
#include "runtime/objects/class_details.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/generic_alias.h"
#include "runtime/objects/instance.h"
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/members.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/objects/weak_reference.h"
#include "runtime/protocols/attribute_rules.h"

namespace viper {
namespace {

// `vars(object).copy()` and `vars(object).update(attributes)`, without moving the object to dictionary mode.
Value copy_attributes(Vm& vm, Arguments arguments) { return snapshot_attributes(vm, arguments[0]); }

Value update_attributes(Vm& vm, Arguments arguments) {
  const Value object = arguments[0];
  if (!details_of(class_of(vm, object)).has_dict || shape_of(vm, object)->store_offset == 0)
    return raise_no_attribute(vm, object, vm.name(Special::dict));
  Dict* attributes = new_dict(vm);
  MUST(dict_update(vm, attributes, arguments[1]));
  for (std::int64_t at = 0; const DictEntry* entry = next_entry(attributes, at);) {
    if (entry->key.is_exact<Str>()) {
      write_own(vm, object.as_object(), {intern(vm, entry->key.as<Str>())}, entry->value);
    } else {
      MUST(dict_set(vm, instance_dict(vm, object.as_object()), entry->key, entry->value));
    }
  }
  return Value::none();
}

// The members of `__slots__` that are set, by name.
Value copy_slots(Vm& vm, Arguments arguments) {
  Dict* values = new_dict(vm);
  for (Class* type = class_of(vm, arguments[0]); details_of(type).slot_count != 0; type = details_of(type).base) {
    if (!details_of(type).slot_names) continue;
    const std::span<const Value> names = details_of(type).slot_names->span();
    auto position = static_cast<std::uint32_t>(details_of(type).slot_count - names.size());
    for (const Value name : names)
      if (const Value value = read_own(vm, arguments[0], {name.as<Str>(), position++}))
        set_name(vm, values, name.as<Str>(), value);
  }
  return values;
}

// The nearest built-in class among the ancestors of the object's class.
Value builtin_class_of(Vm& vm, Arguments arguments) { return details_of(class_of(vm, arguments[0])).native_class; }

// What the first class along the MRO to have the name holds, without applying descriptors; else None.
Value look_in_class(Vm& vm, Arguments arguments) {
  if (!arguments[0].is<Class>()) return raise(vm, Error::TypeError, "issubclass() arg 1 must be a class");
  const Value found = find_in_class(vm, arguments[0].as<Class>(), TRY(attribute_name(vm, arguments[1])));
  return found ? found : Value::none();
}

// The `__name__` of the module that called the caller.
Value calling_module(Vm& vm, Arguments arguments) {
  const Value name = module_name_at(vm, arguments[0] ? TRY(to_clamped_int64(vm, arguments[0])) : 1);
  return name.is_none() ? intern(vm, "__main__") : name;
}

Value collect(Vm& vm, Arguments) {
  // Finalizers may free more, and what they were given only dies in the round after.
  constexpr int most_rounds = 8;
  for (int round = 0; round < most_rounds; ++round) {
    wipe_unused_stack(vm.execution);
    vm.engine->collect_thoroughly();
    if (!vm.execution.poll_is_due()) break;
    MUST(handle_poll(vm));
  }
  return Value::none();
}

constexpr FunctionSpec functions[]{
    {"copy_attributes(object, /)", copy_attributes},
    {"update_attributes(object, attributes, /)", update_attributes},
    {"copy_slots(object, /)", copy_slots},
    {"builtin_class_of(object, /)", builtin_class_of},
    {"type_name(object, /)", [](Vm& vm, Arguments arguments) -> Value { return type_name(vm, arguments[0]); }},
    {"find_in_class(type, name, /)", look_in_class},
    {"calling_module(depth=, /)", calling_module},
    {"collect()", collect},
    {"count_collections()", [](Vm& vm, Arguments) { return new_unsigned_int(vm, vm.heap.collections()); }},
    {"getweakrefs(object, /)",
     [](Vm& vm, Arguments arguments) -> Value { return weak_references_to(vm, arguments[0]); }},
};

constexpr const TypeSpec* types[]{&generic_alias_type, &union_type,           &weak_reference_type, &code_type,
                                  &cell_type,          &function_type,        &bound_method_type,   &generator_type,
                                  &coroutine_type,     &async_generator_type, &traceback_type,      &module_type,
                                  &slot_member_type,   &native_property_type, &slot_wrapper_type};

}  // namespace

extern const ModuleSpec objects_module{.name = "_objects", .functions = functions, .types = types};

}  // namespace viper
