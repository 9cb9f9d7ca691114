// What the syntax layer needs to know about Unicode.
#pragma once

#include <cstddef>
#include <optional>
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

bool is_identifier_start(char32_t code_point);
bool is_identifier_continue(char32_t code_point);
bool is_printable(char32_t code_point);
std::string normalize_nfkc(std::string_view text);

// The character that `\N{name}` stands for. Only commonly used names are known.
std::optional<char32_t> character_named(std::string_view name);

}  // namespace viper::syntax
