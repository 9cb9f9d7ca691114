// Numbers from text, as `int()`, `float()` and `complex()` read them.
#pragma once

#include <string>
#include <string_view>

#include "runtime/objects/complex.h"

namespace viper {

// Without white space at the ends, and with other scripts' digits and spaces made ASCII. Anything else becomes `?`.
std::string to_ascii_number(const Str* text);
// The same for a string or anything that has bytes. False, without raising, for other values.
bool read_number_text(Vm& vm, Value value, std::string& text);

// These remove what they recognise from the front of the text.
bool take_word(std::string_view& text, std::string_view lower_case);  // in either case
bool take_minus_or_plus(std::string_view& text);                      // true for a minus
std::string_view take_digits(std::string_view& text, int base);
bool take_exponent(std::string_view& text, std::int64_t& exponent);  // signed; stops growing before it overflows

// Base 0 means that a prefix decides. `source` is for the error message.
Value parse_int(Vm& vm, std::string_view text, int base, Value source);
bool parse_complex(std::string_view text, ComplexNumber& number);
Result<double> parse_hexadecimal_float(Vm& vm, std::string_view text);

}  // namespace viper
