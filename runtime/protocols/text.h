// Turning any value into text.
#pragma once

#include "runtime/vm.h"

namespace viper {

Str* repr_of(Vm& vm, Value value);
Str* str_of(Vm& vm, Value value);
Str* ascii_of(Vm& vm, Value value);
Str* format_value(Vm& vm, Value value, Str* specification);

// Lets a container's `repr` notice that it contains itself.
class ReprGuard {
 public:
  ReprGuard(Vm& vm, Value container);
  ~ReprGuard();
  ReprGuard(const ReprGuard&) = delete;
  ReprGuard& operator=(const ReprGuard&) = delete;
  bool is_recursive() const { return is_recursive_; }

 private:
  Vm& vm_;
  bool is_recursive_;
};

}  // namespace viper
