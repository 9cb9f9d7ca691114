#include "runtime/protocols/length_hint.h"

#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"

namespace viper {
namespace {

Value hint_method_of(Vm& vm, Class* type) { return find_in_class(vm, type, intern(vm, "__length_hint__")); }

}  // namespace

bool has_scripted_length_hint(Vm& vm, Value iterable) {
  Class* type = class_of(vm, iterable);
  if (type->spec != nullptr) return false;
  return type->overrides(Special::len) || (type->native->length == nullptr && hint_method_of(vm, type));
}

bool ask_length_hint(Vm& vm, Value iterable) {
  if (!has_scripted_length_hint(vm, iterable)) return true;
  if (class_of(vm, iterable)->overrides(Special::len)) {
    if (!length_of(vm, iterable).failed()) return true;
    MUST(catch_error(vm, Error::TypeError));
  }
  const Value method = hint_method_of(vm, class_of(vm, iterable));
  if (!method) return true;
  const Value hint = call_found(vm, method, iterable, {});
  if (!hint) return catch_error(vm, Error::TypeError);
  if (hint.is_not_implemented()) return true;
  if (!is_int(hint))
    return raise(vm, Error::TypeError, "__length_hint__ must be an integer, not {}", type_name(vm, hint));
  if (TRY(to_int64(vm, hint)) < 0) return raise(vm, Error::ValueError, "__length_hint__() should return >= 0");
  return true;
}

List* to_list_from_iterator(Vm& vm, Value iterable) {
  return to_list(vm, has_scripted_length_hint(vm, iterable) ? TRY(iterate(vm, iterable)) : iterable);
}

}  // namespace viper
