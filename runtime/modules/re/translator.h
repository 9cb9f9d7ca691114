// Parses a Python regular expression and rewrites it for PCRE2.
//
// The two syntaxes look alike but differ in many corners, so nothing is passed through unread.
#pragma once

#include <string>
#include <vector>

#include "runtime/vm.h"

namespace viper::regex {

struct Flag {
  static constexpr std::uint32_t ignore_case = 2;
  static constexpr std::uint32_t locale = 4;
  static constexpr std::uint32_t multiline = 8;
  static constexpr std::uint32_t dot_all = 16;
  static constexpr std::uint32_t unicode = 32;
  static constexpr std::uint32_t verbose = 64;
  static constexpr std::uint32_t ascii = 256;
};

struct Target {
  bool is_wide = false;       // Whether the text to be searched has four bytes to a character.
  bool has_callouts = false;  // Calls back wherever the matcher may backtrack, so that it can be stopped.
  bool has_marks = false;     // Marks the end of each group with its number.
};

// How many characters something matches. A look-behind needs to know.
struct Width {
  static constexpr std::int64_t unbounded = UINT32_MAX;
  std::int64_t least = 0;
  std::int64_t most = 0;
};

struct Group {
  std::string name;
  std::int64_t closing_order = -1;  // Negative while the group is open.
  Width width;
};

struct Translation {
  std::string pattern;  // In ASCII.
  std::uint32_t flags = 0;
  std::vector<Group> groups;  // From group 0, the whole match.
  bool has_group_in_lookaround = false;
};

// `source` is a str or bytes. Raises `re.error`.
Result<Translation> translate(Vm& vm, Value source, std::uint32_t flags, Target target);

}  // namespace viper::regex
