// Filling in templates: `str.format` and the `%` operator.
#pragma once

#include "runtime/objects/str.h"

namespace viper {

// `pattern.format(*arguments)`. Named fields are looked up in `mapping` if it is given, else among the keywords.
Str* format_with_braces(Vm& vm, Str* pattern, Arguments arguments, Value mapping = {});
// `pattern % values`, for a str, bytes or bytearray.
Value format_with_percent(Vm& vm, Value pattern, Value values);

// For `string.Formatter`. The first gives a list of (literal, field name, specification, conversion);
// the second splits a field name into its start and a list of (is an attribute, name or index).
Value parse_brace_pattern(Vm& vm, Str* pattern);
Value split_field_name(Vm& vm, Str* field_name);

}  // namespace viper
