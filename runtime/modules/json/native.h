// The native half of the `json` package.
#pragma once

#include "runtime/objects/str.h"

namespace viper::json {

// Each level of a document counts towards the recursion limit, as it does in CPython.
[[nodiscard]] inline bool check_nesting(Vm& vm, std::int64_t levels, const char* activity) {
  if (levels < vm.execution.depth_left) return check_stack(vm) && poll(vm);
  return raise(vm, Error::RecursionError, "maximum recursion depth exceeded while {}", activity);
}

// scan(text, index, decoder) reads one value as a JSONDecoder's attributes say, and gives it with the index of its end.
Value scan(Vm& vm, Arguments arguments);
// scanstring(text, index, strict) does the same for a string, from just after its opening quote.
Value scan_string(Vm& vm, Arguments arguments);

// write(value, encoder, indent) gives the whole document, as a JSONEncoder's attributes say.
Value write(Vm& vm, Arguments arguments);
Str* quote(Vm& vm, const Str* text, bool ensure_ascii);

}  // namespace viper::json
