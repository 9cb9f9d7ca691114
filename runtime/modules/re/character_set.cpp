// Expands categories and cases, and spells the result for PCRE2.
#include "runtime/modules/re/character_set.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

#include "runtime/text/unicode.h"

namespace viper::regex {
namespace {

constexpr char32_t last_narrow = 0xFF;
constexpr char32_t last_space = 0x3000;
constexpr char32_t last_cased = 0x1E943;

char32_t single_or(const unicode::CaseMapping& mapping, char32_t fallback) {
  return mapping[1] == 0 ? mapping[0] : fallback;
}

// The same for all characters that match each other when case is ignored.
char32_t case_key(char32_t character) {
  switch (character) {  // These share an upper case of several characters with another letter.
    case 0x1FD3: return 0x0390;
    case 0x1FE3: return 0x03B0;
    case 0xFB05: return 0xFB06;
    default: return unicode::to_lower(single_or(unicode::to_upper(character), character))[0];
  }
}

// The characters that no mapping leads back to from their key, such as the Kelvin sign and the final sigma.
constexpr std::u32string_view unusual_cases =
    U"\u00B5\u0130\u0131\u017F\u0345\u03C2\u03D0\u03D1\u03D5\u03D6\u03F0\u03F1\u03F4\u03F5\u1C80\u1C81\u1C82\u1C83"
    U"\u1C84\u1C85\u1C86\u1C87\u1C88\u1E9B\u1E9E\u1FBE\u1FD3\u1FE3\u2126\u212A\u212B\uFB05";

void append_character(std::string& text, char32_t character) {
  if (unicode::is_ascii_letter(character)) {
    text += static_cast<char>(character);
    return;
  }
  std::array<char, 8> digits{};
  text.append("\\x{")
      .append(digits.data(), std::to_chars(digits.begin(), digits.end(), +character, 16).ptr)
      .append("}");
}

}  // namespace

bool CharacterSet::Category::contains(char32_t character) const {
  const bool is_complement = unicode::is_ascii_upper(static_cast<char32_t>(letter));
  if (is_ascii && character >= 0x80) return is_complement;
  switch (letter | 0x20) {
    case 'd': return unicode::is_decimal(character) != is_complement;
    case 's': return (is_ascii ? unicode::is_ascii_space(character) : unicode::is_space(character)) != is_complement;
    default: return (character == '_' || unicode::is_alphanumeric(character)) != is_complement;
  }
}

void CharacterSet::add_category(char letter, bool is_ascii) { categories_.push_back({letter, is_ascii}); }

void CharacterSet::add_other_cases(bool is_ascii) {
  std::vector<char32_t> keys;
  for (const Range& range : ranges_) {
    for (char32_t character = range.first; character <= std::min(range.last, is_ascii ? U'z' : last_cased);
         ++character) {
      if (unicode::is_cased(character)) keys.push_back(case_key(character));
    }
  }
  std::sort(keys.begin(), keys.end());
  for (const char32_t key : keys) {
    for (const char32_t other : {key, single_or(unicode::to_upper(key), key), single_or(unicode::to_title(key), key)}) {
      add(other, other);
    }
  }
  if (is_ascii || keys.empty()) return;
  for (const char32_t unusual : unusual_cases) {
    if (std::binary_search(keys.begin(), keys.end(), case_key(unusual))) add(unusual, unusual);
  }
}

std::string CharacterSet::spell(bool is_wide) const {
  const char32_t last_possible = is_wide ? unicode::last_code_point : last_narrow;
  std::vector<Range> ranges = ranges_;
  std::string items;
  for (const Category& category : categories_) {
    const bool is_space = (category.letter | 0x20) == 's';
    if (is_wide && !category.is_ascii && !is_space) {  // Too many to list, and PCRE2 means the same by them.
      items.append({'\\', category.letter});
      continue;
    }
    const char32_t last_listed = is_wide && is_space ? last_space + 1 : last_narrow;
    for (char32_t character = 0; character <= last_listed; ++character) {
      if (category.contains(character))
        ranges.push_back({character, character == last_listed ? last_possible : character});
    }
  }
  std::sort(ranges.begin(), ranges.end(), [](Range left, Range right) { return left.first < right.first; });

  bool is_one_character = items.empty() && !is_negated_;
  for (std::size_t index = 0; index < ranges.size() && ranges[index].first <= last_possible;) {
    Range merged = ranges[index++];
    for (; index < ranges.size() && ranges[index].first <= merged.last + 1; ++index) {
      merged.last = std::max(merged.last, ranges[index].last);
    }
    is_one_character = is_one_character && items.empty() && merged.first == merged.last;
    append_character(items, merged.first);
    if (merged.first != merged.last) append_character(items += '-', std::min(merged.last, last_possible));
  }
  if (items.empty()) return is_negated_ ? "[\\x{0}-\\x{ff}]" : "[^\\x{0}-\\x{ff}]";
  return is_one_character ? items : (is_negated_ ? "[^" : "[") + items + "]";
}

}  // namespace viper::regex
