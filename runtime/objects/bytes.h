// Bytes and byte arrays.
#pragma once

#include <string_view>

#include "runtime/vm.h"

namespace viper {

struct Bytes : Object {
  static constexpr Layout own_layout = Layout::bytes;
  std::int64_t length;
  std::int64_t hash;  // 0 until computed

  char* data() { return reinterpret_cast<char*>(this + 1); }
  std::string_view view() const { return {reinterpret_cast<const char*>(this + 1), static_cast<std::size_t>(length)}; }
};

struct ByteArray : Object {
  static constexpr Layout own_layout = Layout::bytearray;
  std::int64_t length;
  char* data;  // a buffer, or null
  std::int64_t capacity;

  std::string_view view() const { return {data, static_cast<std::size_t>(length)}; }
};

Bytes* new_bytes(Vm& vm, std::string_view contents);
// The contents of bytes, a bytearray, a memoryview or an array; else TypeError. Stale once script code has run.
Result<std::string_view> bytes_of(Vm& vm, Value bytes_like);

// `encoding` and `errors` are named as in Python.
Bytes* encode(Vm& vm, Str* text, std::string_view encoding = "utf-8", std::string_view errors = "strict");
Str* decode(Vm& vm, std::string_view bytes, std::string_view encoding = "utf-8", std::string_view errors = "strict");

}  // namespace viper
