// Character properties: utf8proc's general categories, corrected by the generated tables.
#include "runtime/text/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <bit>
#include <span>

#include "runtime/text/unicode_tables.h"

namespace viper::unicode {
namespace {

// Sets of general categories.
template <class... Categories>
constexpr std::uint32_t set_of(Categories... categories) {
  return (... | (1U << categories));
}
constexpr std::uint32_t letters = set_of(UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LL, UTF8PROC_CATEGORY_LT,
                                         UTF8PROC_CATEGORY_LM, UTF8PROC_CATEGORY_LO);
constexpr std::uint32_t unprintable =
    set_of(UTF8PROC_CATEGORY_CN, UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_CF, UTF8PROC_CATEGORY_CS, UTF8PROC_CATEGORY_CO,
           UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZL, UTF8PROC_CATEGORY_ZP);

const CharacterRange* find_range(std::span<const CharacterRange> table, char32_t character) {
  if (character < table.front().first) return nullptr;
  const auto found = std::ranges::lower_bound(table, character, {}, &CharacterRange::last);
  return found != table.end() && found->first <= character ? &*found : nullptr;
}

bool has_category(char32_t character, std::uint32_t categories) {
  const utf8proc_category_t category =
      is_too_new(character) ? UTF8PROC_CATEGORY_CN : utf8proc_category(static_cast<utf8proc_int32_t>(character));
  return (set_of(category) & categories) != 0;
}

bool has_property(char32_t character, std::uint32_t categories, std::span<const CharacterRange> exceptions) {
  return has_category(character, categories) != (find_range(exceptions, character) != nullptr);
}

CaseMapping map_case(char32_t character, std::span<const Expansion> expansions,
                     utf8proc_int32_t (*map_one)(utf8proc_int32_t)) {
  const auto found = std::ranges::lower_bound(expansions, character, {}, &Expansion::character);
  if (found != expansions.end() && found->character == character)
    return {found->expanded[0], found->expanded[1], found->expanded[2]};
  return {static_cast<char32_t>(map_one(static_cast<utf8proc_int32_t>(character)))};
}

// Dashes, curly quotes and the like, which are common in otherwise ASCII text.
constexpr bool is_punctuation_block(char32_t character) { return character >= 0x2000 && character <= 0x206F; }

constexpr bool is_latin1_capital(char32_t character) {
  return character >= U'À' && character <= U'Þ' && character != U'×';
}

}  // namespace

bool is_too_new(char32_t character) { return find_range(newer_characters, character) != nullptr; }

int decimal_value(char32_t character) {
  // Decimal digits always come as zero to nine in a row.
  const CharacterRange* digits = find_range(decimal_digits, character);
  return digits == nullptr ? -1 : static_cast<int>((character - digits->first) % 10);
}

bool is_decimal(char32_t character) {
  return character < 0x80 ? is_ascii_digit(character) : decimal_value(character) >= 0;
}

bool is_digit(char32_t character) {
  if (character < 0x80) return is_ascii_digit(character);
  return has_property(character, set_of(UTF8PROC_CATEGORY_ND), digit_exceptions);
}

bool is_numeric(char32_t character) {
  if (character < 0x80) return is_ascii_digit(character);
  return has_property(character, set_of(UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NL, UTF8PROC_CATEGORY_NO),
                      numeric_exceptions);
}

bool is_alpha(char32_t character) {
  return character < 0x80 ? is_ascii_letter(character) : has_category(character, letters);
}

bool is_alphanumeric(char32_t character) { return is_alpha(character) || is_numeric(character); }

bool is_printable(char32_t character) {
  return character < 0x80 ? character >= ' ' && character != 0x7F : !has_category(character, unprintable);
}

bool is_identifier_start(char32_t character) {
  return has_property(character, letters | set_of(UTF8PROC_CATEGORY_NL), identifier_start_exceptions);
}

bool is_identifier_part(char32_t character) {
  constexpr std::uint32_t others = set_of(UTF8PROC_CATEGORY_NL, UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_MC,
                                          UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_PC);
  return has_property(character, letters | others, identifier_part_exceptions);
}

bool is_lower(char32_t character) {
  if (character < 0x80) return is_ascii_lower(character);
  return has_property(character, set_of(UTF8PROC_CATEGORY_LL), lower_exceptions);
}

bool is_upper(char32_t character) {
  if (character < 0x80) return is_ascii_upper(character);
  return has_property(character, set_of(UTF8PROC_CATEGORY_LU), upper_exceptions);
}

bool is_title(char32_t character) { return character >= 0x80 && has_category(character, set_of(UTF8PROC_CATEGORY_LT)); }

bool is_cased(char32_t character) { return is_lower(character) || is_upper(character) || is_title(character); }

bool is_case_ignorable(char32_t character) {
  constexpr std::uint32_t categories = set_of(UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_ME, UTF8PROC_CATEGORY_CF,
                                              UTF8PROC_CATEGORY_LM, UTF8PROC_CATEGORY_SK);
  return has_property(character, categories, case_ignorable_exceptions);
}

CaseMapping to_lower(char32_t character) {
  if (character <= 0xFF)
    return {is_ascii_upper(character) || is_latin1_capital(character) ? character + 0x20 : character};
  if (is_punctuation_block(character)) return {character};
  return map_case(character, lower_expansions, utf8proc_tolower);
}

CaseMapping to_upper(char32_t character) {
  if (is_ascii_lower(character) || is_latin1_capital(character - 0x20)) return {character - 0x20};
  if (character < 0x80 || is_punctuation_block(character)) return {character};
  return map_case(character, upper_expansions, utf8proc_toupper);
}

CaseMapping to_title(char32_t character) { return map_case(character, title_expansions, utf8proc_totitle); }

CaseMapping fold_case(char32_t character) {
  std::array<utf8proc_int32_t, 3> folded{};
  utf8proc_decompose_char(static_cast<utf8proc_int32_t>(character), folded.data(), folded.size(), UTF8PROC_CASEFOLD,
                          nullptr);
  return std::bit_cast<CaseMapping>(folded);
}

}  // namespace viper::unicode
