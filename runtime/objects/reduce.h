// The answers of `__reduce__`, from which `copy` rebuilds containers and iterators.
#pragma once

#include "runtime/objects/dict.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"

namespace viper {

// Says to call a builtin with the argument, and then `__setstate__` with the state if there is one.
inline Value reduce_to_builtin(Vm& vm, std::string_view builtin, Value argument, Value state = {}) {
  const Value function = get_name(vm, vm.builtins, builtin);
  if (!function) return raise(vm, Error::AttributeError, "{}", builtin);
  Tuple* arguments = new_tuple(vm, {argument});
  return state ? new_tuple(vm, {function, arguments, state}) : new_tuple(vm, {function, arguments});
}

inline Value state_of(Vm& vm, Value object) { return call_method(vm, object, "__getstate__", {}); }

}  // namespace viper
