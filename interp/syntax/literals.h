// The values of number and string tokens.
#pragma once

#include <string>
#include <string_view>

#include "interp/syntax/diagnostic.h"
#include "interp/syntax/token.h"

namespace viper::syntax {

std::string without_underscores(std::string_view digits);

// Gives infinity or zero when the number is out of range.
double float_value(std::string_view text);

// Appends the value of `body`, the text between a literal's quotes. A bad escape is reported at `span`.
void append_string_value(std::string& value, std::string_view body, StringOpening opening, Span span);

}  // namespace viper::syntax
