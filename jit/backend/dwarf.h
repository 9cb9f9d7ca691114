// Writes the numbers and strings that DWARF and ELF are made of.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

namespace viper::jit {

struct ByteWriter {
  template <class T>
  ByteWriter& number(std::type_identity_t<T> value) {
    text.append(reinterpret_cast<const char*>(&value), sizeof value);
    return *this;
  }
  ByteWriter& byte(std::uint8_t value) { return number<std::uint8_t>(value); }
  ByteWriter& bytes(std::initializer_list<std::uint8_t> values) {
    text.append(values.begin(), values.end());
    return *this;
  }
  ByteWriter& string(std::string_view value) {
    text += value;
    return byte(0);
  }
  // After its length.
  ByteWriter& sized(const ByteWriter& part) {
    number<std::uint32_t>(part.text.size()).text += part.text;
    return *this;
  }
  ByteWriter& uleb(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) byte(value | 0x80);
    return byte(value);
  }
  ByteWriter& sleb(std::int64_t value) {
    for (; value < -0x40 || value >= 0x40; value >>= 7) byte(value | 0x80);
    return byte(value & 0x7F);
  }

  std::string text;
};

}  // namespace viper::jit
