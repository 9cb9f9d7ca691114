// The characters that one position of a regular expression accepts.
//
// Case and categories are worked out here by Python's rules, so that PCRE2 is left with plain lists of characters.
#pragma once

#include <string>
#include <vector>

namespace viper::regex {

class CharacterSet {
 public:
  void add(char32_t first, char32_t last) { ranges_.push_back({first, last}); }
  // `letter` is that of \d, \D, \s, \S, \w or \W.
  void add_category(char letter, bool is_ascii);
  // Adds the other cases of what `add` was given.
  void add_other_cases(bool is_ascii);
  void negate() { is_negated_ = true; }

  // As one PCRE2 item, for text whose characters take four bytes or one.
  std::string spell(bool is_wide) const;

 private:
  struct Range {
    char32_t first;
    char32_t last;
  };
  struct Category {
    char letter;
    bool is_ascii;

    bool contains(char32_t character) const;
  };

  std::vector<Range> ranges_;
  std::vector<Category> categories_;
  bool is_negated_ = false;
};

}  // namespace viper::regex
