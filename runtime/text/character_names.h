// Finds a character by its Unicode name, for `\N{name}` in string literals and regular expressions.
#pragma once

#include <optional>
#include <string_view>

namespace viper::unicode {

// Only the blocks that tools/character_names.py lists are known. Case does not matter.
std::optional<char32_t> character_named(std::string_view name);
// Empty if it is not among the known names.
std::string_view name_of_character(char32_t character);

}  // namespace viper::unicode
