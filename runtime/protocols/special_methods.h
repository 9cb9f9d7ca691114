// What the generic operations share: calling a script's special methods, and bounding their recursion.
#pragma once

#include "runtime/objects/class.h"
#include "runtime/protocols/calls.h"

namespace viper {

// For a special method that the class of `self` overrides.
inline Value call_special(Vm& vm, Value self, Special special, std::initializer_list<Value> arguments = {}) {
  return call_found(vm, find_special(vm, self, special), self, arguments);
}

// Whether the class says, as in `__iter__ = None`, that it does not take part in a protocol.
inline bool opts_out_of(Vm& vm, Class* type, Special special) {
  return type->overrides(special) && find_in_class(vm, type, vm.name(special)).is_absent_or_none();
}

// Counts an operation on nested data against the recursion limit, as a call is counted.
class Nesting {
 public:
  explicit Nesting(Vm& vm) : vm_(vm) { --vm_.execution.depth_left; }
  ~Nesting() { ++vm_.execution.depth_left; }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;

  [[nodiscard]] bool check(const char* activity) const {
    if (vm_.execution.depth_left >= 0 && stack_position() > vm_.execution.stack_limit) [[likely]]
      return true;
    return raise(vm_, Error::RecursionError, "maximum recursion depth exceeded {}", activity);
  }

 private:
  Vm& vm_;
};

}  // namespace viper
