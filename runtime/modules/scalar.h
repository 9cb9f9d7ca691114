// Numbers as machines store them, for `struct` and `array`. The byte order is the host's, which is little-endian.
#pragma once

#include "runtime/objects/int.h"

namespace viper {

enum class ScalarKind : std::uint8_t { signed_integer, unsigned_integer, real };

struct Scalar {
  ScalarKind kind;
  std::uint8_t size;  // 1, 2, 4 or 8 bytes

  // Of integers.
  constexpr std::uint64_t highest() const {
    return UINT64_MAX >> (64 - 8 * size + (kind == ScalarKind::signed_integer ? 1 : 0));
  }
  constexpr std::int64_t lowest() const {
    return kind == ScalarKind::signed_integer ? -static_cast<std::int64_t>(highest()) - 1 : 0;
  }
};

inline std::uint64_t load_bits(const char* source, std::size_t size) {
  const auto load = [source](auto bits) -> std::uint64_t {
    __builtin_memcpy(&bits, source, sizeof bits);
    return bits;
  };
  switch (size) {
    case 1: return load(std::uint8_t{});
    case 2: return load(std::uint16_t{});
    case 4: return load(std::uint32_t{});
    default: return load(std::uint64_t{});
  }
}

inline void store_bits(char* target, std::size_t size, std::uint64_t bits) {
  switch (size) {
    case 1: __builtin_memcpy(target, &bits, 1); break;
    case 2: __builtin_memcpy(target, &bits, 2); break;
    case 4: __builtin_memcpy(target, &bits, 4); break;
    default: __builtin_memcpy(target, &bits, 8);
  }
}

inline std::uint64_t swap_bytes(std::uint64_t bits, std::size_t size) {
  return __builtin_bswap64(bits) >> (64 - 8 * size);
}

inline Value decode_scalar(Vm& vm, Scalar scalar, std::uint64_t bits) {
  const int unused = 64 - 8 * scalar.size;
  if (scalar.kind == ScalarKind::signed_integer)
    return new_int(vm, static_cast<std::int64_t>(bits << unused) >> unused);
  if (scalar.kind == ScalarKind::unsigned_integer)
    return bits <= Value::max_small_int ? Value::small_int(static_cast<std::int64_t>(bits))
                                        : new_unsigned_int(vm, bits);
  if (scalar.size == 8) return Value::foreign_floating(std::bit_cast<double>(bits));
  if (scalar.size == 4) return Value::foreign_floating(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  return Value::foreign_floating(static_cast<double>(std::bit_cast<_Float16>(static_cast<std::uint16_t>(bits))));
}

// False, without raising, if it is out of range.
inline bool encode_integer(Scalar scalar, Value integer, std::uint64_t& bits) {
  std::int64_t number = integer.as_small_int();
  if (!integer.is_small_int() && !int_to_int64(integer, number))
    return int_to_uint64(integer, bits) && bits <= scalar.highest();
  bits = static_cast<std::uint64_t>(number);
  return number < 0 ? number >= scalar.lowest() : bits <= scalar.highest();
}

// What is too large becomes infinite.
inline std::uint64_t encode_real(Scalar scalar, double number) {
  if (scalar.size == 8) return std::bit_cast<std::uint64_t>(number);
  if (scalar.size == 4) return std::bit_cast<std::uint32_t>(static_cast<float>(number));
  return std::bit_cast<std::uint16_t>(static_cast<_Float16>(number));
}

}  // namespace viper
