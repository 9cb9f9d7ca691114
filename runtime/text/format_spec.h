// The format specification of `format()`, f-strings and `str.format`, and the padding that it asks for.
#pragma once

#include <string>
#include <string_view>

#include "runtime/objects/str.h"

namespace viper {

// [[fill]align][sign][z][#][0][width][grouping][.precision][type]
struct FormatSpec {
  char32_t fill = ' ';
  char align = '>';  // one of < > ^ =
  char sign = 0;     // one of + - and space, or 0
  bool no_negative_zero = false;
  bool alternate = false;
  char grouping = 0;  // a comma, an underscore, or 0
  std::int64_t width = 0;
  std::int64_t precision = -1;  // -1 if absent
  char32_t type = 0;
};

// Applies the `0` flag to `fill` and `align`, and checks that `grouping` suits `type`. `subject` is for messages.
Result<FormatSpec> parse_format_spec(Vm& vm, const Str* specification, Value subject, char32_t default_type,
                                     char default_align);
Failure raise_unknown_format_code(Vm& vm, char32_t type, Value subject);

// A number in ASCII, taken apart for `pad_number`: -0x1f is {true, "0x", "1f", ""}, 12.5% is {false, "", "12", ".5%"}.
struct NumberParts {
  bool is_negative = false;
  std::string_view prefix = {};
  std::string_view digits = {};  // what grouping applies to; empty for "inf" and "nan"
  std::string_view rest = {};
};

// Applies sign, grouping (by four for the types b, o, x and X), fill, alignment and width.
Str* pad_number(Vm& vm, const FormatSpec& spec, const NumberParts& number);
// Applies fill, alignment and width alone.
Str* pad_text(Vm& vm, const FormatSpec& spec, Str* text);

}  // namespace viper
