// The `repr` of a string or of bytes.
#pragma once

#include "runtime/text/text.h"

namespace viper {

// The text as a literal, with `opening` before its first quote and `closing` after its last.
Str* quoted_text(Vm& vm, const Text& text, const Text& opening, const Text& closing = Text());

}  // namespace viper
