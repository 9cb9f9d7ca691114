// Classes, values and case mappings of Unicode characters, as Python's string methods define them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace viper::unicode {

inline constexpr char32_t last_code_point = 0x10FFFF;

constexpr bool is_surrogate(char32_t character) { return character >= 0xD800 && character <= 0xDFFF; }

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
