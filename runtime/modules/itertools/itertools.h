// What the files of `itertools` share.
#pragma once

#include "runtime/modules/native_type.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/containers.h"

namespace viper::itertools {

// `next_item` for an iterator that wraps another, since a script can nest those to any depth.
inline Value pull(Vm& vm, Value iterator) {
  MUST(check_stack(vm));
  return next_item(vm, iterator);
}

// Whether what `pull` gave is an item, rather than the end or a failure, either of which the caller passes on.
inline bool is_item(Value pulled) { return pulled && !pulled.is_exhausted(); }

// What `__reduce__` gives: call the class of `self` with the arguments, and then `__setstate__` if there is a state.
inline Value recipe_for(Vm& vm, Value self, Tuple* arguments, Value state = {}) {
  const Value parts[] = {class_of(vm, self), arguments, state};
  return new_tuple(vm, std::span(parts, state ? 3 : 2));
}

// A state that is a tuple of so many items, or else TypeError.
inline const Tuple* checked_state(Vm& vm, Value state, std::int64_t count) {
  if (state.is<Tuple>() && state.as<Tuple>()->length == count) return state.as<Tuple>();
  return raise(vm, Error::TypeError, "state must be a tuple of {} items", count);
}

// combinatorics.cpp
extern const TypeSpec combinations_type;
extern const TypeSpec combinations_with_replacement_type;
extern const TypeSpec permutations_type;
extern const TypeSpec product_type;

// splitting.cpp
extern const TypeSpec group_by_type;
extern const TypeSpec tee_type;
Value tee(Vm& vm, Arguments arguments);

}  // namespace viper::itertools
