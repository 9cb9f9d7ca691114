// Weak references, and the table that clears them when their targets die.
#pragma once

#include <unordered_map>
#include <vector>

#include "runtime/vm.h"

namespace viper {

struct WeakReference : Object {
  Object* target;         // not traced; null once it has died
  Field<Value> callback;  // None if there is none
  std::int64_t hash;      // remembered, since the target may die
  bool has_hash;
};
extern const TypeSpec weak_reference_type;

struct WeakReferenceTable {
  std::unordered_map<Object*, std::vector<WeakReference*>> by_target;  // oldest first
  // The targets of the references made since the last collection: all that a minor one has to look at.
  std::vector<Object*> recent_targets;
};

List* weak_references_to(Vm& vm, Value target);
void clear_dead_weak_references(Vm& vm, bool major);

}  // namespace viper
