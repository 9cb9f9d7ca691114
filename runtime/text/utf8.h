// Reading and writing one character of UTF-8.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace viper {

struct Utf8Character {
  char32_t code_point;
  std::size_t size;               // on failure, of the longest prefix that could have begun a character, or 1
  const char* problem = nullptr;  // in the words of a UnicodeDecodeError
};

// `bytes` is not empty.
constexpr Utf8Character read_utf8(std::string_view bytes, bool allow_surrogates) {
  constexpr char32_t replacement = 0xFFFD;
  const auto lead = static_cast<std::uint8_t>(bytes[0]);
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xC2 || lead > 0xF4) return {replacement, 1, "invalid start byte"};
  const std::size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  // The second byte's range rules out overlong forms, surrogates and what lies beyond U+10FFFF.
  unsigned lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  unsigned highest = lead == 0xED && !allow_surrogates ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  char32_t code_point = lead & (0x7FU >> size);
  for (std::size_t index = 1; index < size; ++index, lowest = 0x80, highest = 0xBF) {
    if (index == bytes.size()) return {replacement, index, "unexpected end of data"};
    const auto next = static_cast<std::uint8_t>(bytes[index]);
    if (next < lowest || next > highest) return {replacement, index, "invalid continuation byte"};
    code_point = code_point << 6 | (next & 0x3FU);
  }
  return {code_point, size};
}

// A surrogate is written like any other code point. Gives the end of what it wrote, which is at most four bytes.
inline char* write_utf8(char* target, char32_t code_point) {
  const int continuations = code_point < 0x80 ? 0 : code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  *target++ =
      static_cast<char>(continuations == 0 ? code_point : 0xFF80U >> continuations | code_point >> (6 * continuations));
  for (int shift = 6 * (continuations - 1); shift >= 0; shift -= 6)
    *target++ = static_cast<char>(0x80 | (code_point >> shift & 0x3F));
  return target;
}

inline void write_utf8(std::string& bytes, char32_t code_point) {
  char encoded[4];
  bytes.append(encoded, write_utf8(encoded, code_point));
}

}  // namespace viper
