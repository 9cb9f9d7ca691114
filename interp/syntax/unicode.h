// UTF-8 and normalisation, as the syntax layer needs them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace viper::syntax {

constexpr bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }
constexpr bool is_continuation_byte(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }
bool is_ascii(std::string_view text);

struct DecodedCharacter {
  char32_t code_point;
  std::size_t length;  // 0 if the bytes are not valid UTF-8.
};
DecodedCharacter decode_utf8(std::string_view text);

// A surrogate is encoded like any other code point, in three bytes.
void append_utf8(std::string& text, char32_t code_point);

// Replaces NUL and invalid bytes with U+FFFD.
std::string printable_utf8(std::string_view bytes);

std::string normalize_nfkc(std::string_view text);

}  // namespace viper::syntax
