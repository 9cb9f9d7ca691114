// Making bytes and byte arrays in place, and converting other objects to bytes.
#pragma once

#include "runtime/objects/bytes.h"

namespace viper {

// These give `length` zero bytes, and do not fail: see `check_allocation`.
inline Bytes* allocate_bytes(Vm& vm, std::int64_t length) {
  auto* bytes = allocate<Bytes>(vm, static_cast<std::size_t>(length));
  bytes->length = length;
  return bytes;
}
ByteArray* allocate_bytearray(Vm& vm, std::int64_t length);
ByteArray* new_bytearray(Vm& vm, std::string_view contents);
// Added bytes hold anything.
[[nodiscard]] bool resize_bytearray(Vm& vm, ByteArray* array, std::int64_t length);

// Whether `bytes_of` takes objects of this type.
bool is_bytes_like(Vm& vm, Value value);
// Through `__index__`. Raises ValueError outside range(256).
Result<std::uint8_t> to_byte(Vm& vm, Value value);
// The checked result of `__bytes__`, or empty if there is no such method.
Result<Value> call_bytes_method(Vm& vm, Value value);
// `bytes.hex`, with its optional arguments.
Str* to_hex(Vm& vm, std::string_view bytes, Value separator = {}, Value bytes_per_separator = {});

}  // namespace viper
