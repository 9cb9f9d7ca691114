// Finding the first byte of some kind, sixteen bytes at a time.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace viper {

using ByteBlock [[gnu::vector_size(16)]] = std::uint8_t;

// `test` is given both single bytes and blocks, so it joins its comparisons with `|` and `&`. Gives `end` if none
// passes.
template <class Test>
[[gnu::always_inline]] inline const char* find_byte(const char* next, const char* end, Test test) {
  static_assert(std::endian::native == std::endian::little);
  for (ByteBlock block; end - next >= std::ptrdiff_t{sizeof block}; next += sizeof block) {
    std::memcpy(&block, next, sizeof block);
    const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(test(block));
    if (low != 0) return next + std::countr_zero(low) / 8;
    if (high != 0) return next + 8 + std::countr_zero(high) / 8;
  }
  while (next != end && !test(static_cast<std::uint8_t>(*next))) ++next;
  return next;
}

// The test for any of a few bytes.
template <class... Bytes>
auto is_any_of(Bytes... wanted) {
  return [=](auto bytes) { return (... | (bytes == static_cast<std::uint8_t>(wanted))); };
}

}  // namespace viper
