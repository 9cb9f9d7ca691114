// Searches the table of names, whose entries are NAME=HEX. One string needs no relocations at start-up.
#include "runtime/text/character_names.h"

#include <array>
#include <charconv>
#include <cstdint>
#include <span>
#include <string>

#include "runtime/text/name_table.h"

namespace viper::unicode {
namespace {

constexpr std::string_view official_names(name_table, sizeof name_table - 1);
constexpr std::string_view aliases =
    ";NULL=0;BACKSPACE=8;CHARACTER TABULATION=9;TAB=9;LINE FEED=A;NEW LINE=A;LF=A;FORM FEED=C;CARRIAGE RETURN=D;CR=D;"
    "ESCAPE=1B;ESC=1B;DELETE=7F;NBSP=A0;ZWJ=200D;BYTE ORDER MARK=FEFF;BOM=FEFF;";

}  // namespace

std::optional<char32_t> character_named(std::string_view name) {
  if (name.find_first_of(";=") != std::string_view::npos) return std::nullopt;
  std::string key = ";";
  for (const char letter : name) key += letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  key += '=';
  const std::string_view table = aliases.find(key) != std::string_view::npos ? aliases : official_names;
  const std::size_t found = table.find(key);
  if (found == std::string_view::npos) return std::nullopt;
  const std::string_view digits = table.substr(found + key.size());
  std::uint32_t code_point = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), code_point, 16);
  return code_point;
}

std::string_view name_of_character(char32_t character) {
  std::array<char, 8> digits{};
  std::string key = "=";
  for (const char digit :
       std::span(digits.data(), std::to_chars(digits.begin(), digits.end(), std::uint32_t{character}, 16).ptr))
    key += digit >= 'a' ? static_cast<char>(digit - 'a' + 'A') : digit;
  const std::size_t end = official_names.find(key + ';');
  if (end == std::string_view::npos) return {};
  const std::size_t start = official_names.rfind(';', end) + 1;
  return official_names.substr(start, end - start);
}

}  // namespace viper::unicode
