// Moves the members of a class written in Viper to a built-in class.
#include "runtime/modules/extending.h"

#include "runtime/objects/class_details.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/function.h"
#include "runtime/objects/str.h"

namespace viper {
namespace {

// Such as `__module__` and `__dict__`, which the class statement adds by itself.
bool is_bookkeeping(const Str* name, Value value) {
  return !name->is_wide() && is_dunder(name->latin1()) && !value.is<Function>();
}

}  // namespace

Value extend_native_class(Vm& vm, std::span<const TypeSpec* const> types, Value additions) {
  for (const TypeSpec* spec : types) {
    Class* target = class_for(vm, *spec);
    if (!additions.is<Class>() || !str_equal(additions.as<Class>()->name, target->name)) continue;
    const Dict* members = attributes_of(vm, additions.as<Class>());
    for (std::int64_t at = 0; const DictEntry* entry = next_entry(members, at);)
      if (entry->key.is<Str>() && !is_bookkeeping(entry->key.as<Str>(), entry->value))
        store_in_class(vm, target, intern(vm, entry->key.as<Str>()), entry->value);
    return target;
  }
  return raise(vm, Error::TypeError, "expected a class that is named as one of this module's");
}

}  // namespace viper
