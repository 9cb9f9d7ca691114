// Objects that expose their memory, and the `memoryview` class that looks into it.
#pragma once

#include <optional>
#include <string_view>

#include "runtime/vm.h"

namespace viper {

extern const TypeSpec memoryview_type;

struct ExportedMemory {
  char* data;
  std::int64_t size;
  char format = 'B';  // as in the `struct` module
  bool is_readonly = false;
};
// The memory of an object that owns some, which a memoryview does not. Stale once script code has run.
std::optional<ExportedMemory> memory_of(Vm& vm, Value value);

// The bytes that a memoryview shows: a copy, if they are not contiguous.
Result<std::string_view> bytes_of_view(Vm& vm, Value view);
// The memory of a bytearray, an array or a contiguous, writable memoryview; else TypeError.
Result<std::span<char>> writable_bytes_of(Vm& vm, Value value);

}  // namespace viper
