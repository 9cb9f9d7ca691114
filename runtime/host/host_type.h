// The C types of the embedding program, and the one rule by which script values become them.
#pragma once

#include "runtime/modules/scalar.h"

namespace viper {

// clang-format off
enum class CType : std::uint8_t {
  any, nothing, boolean, int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32, float64,
  string, bytes, callable, object
};
// clang-format on

constexpr bool is_real(CType type) { return type == CType::float32 || type == CType::float64; }
constexpr bool is_scalar(CType type) { return type >= CType::boolean && type <= CType::float64; }

constexpr Scalar scalar_of(CType type) {
  const auto size_from = [type](CType smallest) {
    return static_cast<std::uint8_t>(1 << (static_cast<int>(type) - static_cast<int>(smallest)));
  };
  if (is_real(type)) return {ScalarKind::real, static_cast<std::uint8_t>(4 * size_from(CType::float32))};
  if (type >= CType::uint8) return {ScalarKind::unsigned_integer, size_from(CType::uint8)};
  if (type >= CType::int8) return {ScalarKind::signed_integer, size_from(CType::int8)};
  return {ScalarKind::unsigned_integer, 1};
}

// A C++ class or C struct. It may be named by a parameter before it is defined.
struct HostClass {
  Class* type = nullptr;  // null until it is defined; then it lives as long as the Vm
  std::size_t size = 0;
  const HostClass* base = nullptr;
  std::size_t base_offset = 0;

  // Where `ancestor` lies in an object of this class, or -1.
  std::ptrdiff_t offset_of(const HostClass* ancestor) const {
    std::size_t offset = 0;
    for (const HostClass* level = this; level != nullptr; offset += level->base_offset, level = level->base)
      if (level == ancestor) return static_cast<std::ptrdiff_t>(offset);
    return -1;
  }
};

struct HostType {
  CType ctype = CType::any;
  bool is_const = false;
  bool is_optional = false;
  bool is_array = false;
  const HostClass* host_class = nullptr;

  // Of one item, for what scripts use in place.
  std::size_t size() const { return ctype == CType::object ? host_class->size : scalar_of(ctype).size; }
};

struct Converted {
  std::uint64_t word;  // an integer, a double's bits, or an address
  std::size_t size;    // of text or an array
  Value storage;       // keeps what the address points into alive
};

// May run script code. A complaint about the value starts with the word "value"; see `blame`.
[[nodiscard]] bool convert_for_host(Vm& vm, Value value, const HostType& type, Converted& converted);
// Names what the pending exception of a failed conversion is about. With `is_inside`, the fault is in a part of it.
Failure blame(Vm& vm, std::string_view subject, bool is_inside = false);

Value load_scalar(Vm& vm, const char* address, CType type);
void store_scalar(char* address, CType type, std::uint64_t converted_word);

}  // namespace viper
