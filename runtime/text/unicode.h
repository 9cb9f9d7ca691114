// Classes, values and case mappings of Unicode characters, as Python's string methods define them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace viper::unicode {

inline constexpr char32_t last_code_point = 0x10FFFF;

constexpr bool is_surrogate(char32_t character) { return character >= 0xD800 && character <= 0xDFFF; }
constexpr bool is_surrogate_pair(char32_t high, char32_t low) { return high - 0xD800 < 0x400 && low - 0xDC00 < 0x400; }
constexpr char32_t join_surrogates(char32_t high, char32_t low) {
  return 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF);
}
constexpr char32_t high_surrogate_of(char32_t character) { return 0xD800 + ((character - 0x10000) >> 10); }
constexpr char32_t low_surrogate_of(char32_t character) { return 0xDC00 + (character & 0x3FF); }

constexpr bool is_ascii_digit(char32_t character) { return character - '0' < 10; }
constexpr bool is_ascii_lower(char32_t character) { return character - 'a' < 26; }
constexpr bool is_ascii_upper(char32_t character) { return character - 'A' < 26; }
constexpr bool is_ascii_letter(char32_t character) { return is_ascii_lower(character | 0x20); }
constexpr bool is_ascii_space(char32_t character) { return character == ' ' || character - '\t' < 5; }
// 0 to 15, or -1.
constexpr int hex_digit_value(char32_t character) {
  if (is_ascii_digit(character)) return static_cast<int>(character - '0');
  return (character | 0x20) - 'a' < 6 ? static_cast<int>((character | 0x20) - 'a' + 10) : -1;
}

constexpr bool is_space(char32_t character) {
  if (character <= ' ') return character >= 0x1C || (character >= '\t' && character <= '\r');
  if (character < 0x85) return false;
  return character == 0x85 || character == 0xA0 || character == 0x1680 ||
         (character >= 0x2000 && character <= 0x200A) || character == 0x2028 || character == 0x2029 ||
         character == 0x202F || character == 0x205F || character == 0x3000;
}
constexpr bool is_line_break(char32_t character) {
  return (character >= '\n' && character <= '\r') || (character >= 0x1C && character <= 0x1E) || character == 0x85 ||
         character == 0x2028 || character == 0x2029;
}

// Whether utf8proc knows a character that Unicode 14, and so Python 3.11, does not.
bool is_too_new(char32_t character);
// 0 to 9, or -1 for a character that is not a decimal digit.
int decimal_value(char32_t character);
bool is_decimal(char32_t character);
bool is_digit(char32_t character);
bool is_numeric(char32_t character);
bool is_alpha(char32_t character);
bool is_alphanumeric(char32_t character);
bool is_printable(char32_t character);
bool is_identifier_start(char32_t character);
bool is_identifier_part(char32_t character);

bool is_lower(char32_t character);
bool is_upper(char32_t character);
bool is_title(char32_t character);
bool is_cased(char32_t character);
bool is_case_ignorable(char32_t character);

// One character may map to as many as three. Unused places hold zero.
using CaseMapping = std::array<char32_t, 3>;
CaseMapping to_lower(char32_t character);
CaseMapping to_upper(char32_t character);
CaseMapping to_title(char32_t character);
CaseMapping fold_case(char32_t character);

}  // namespace viper::unicode
