// Numbers as text: what `%`, `format` and `repr` share.
#pragma once

#include <string>

#include "runtime/vm.h"

namespace viper {

// As printf's conversion `type` (one of e E f F g G), or as `repr` for the type r, which ignores the precision.
// Starts with a minus sign if the number is negative; a NaN never is. A script's precision needs `check_allocation`.
std::string format_double(double number, char type, int precision, bool alternate);

// The `format` slots.
Str* format_int(Vm& vm, Value self, Str* specification);
Str* format_float(Vm& vm, Value self, Str* specification);
Str* format_complex(Vm& vm, Value self, Str* specification);

Str* int_repr(Vm& vm, Value integer);
Str* complex_repr(Vm& vm, Value self);

// `round(number, places)`: ties go to even, judged by the exact binary value.
Value round_float(Vm& vm, double number, std::int64_t places);

// Writes `scaled / 10**places` so that it ends at `end`, and gives its start. It takes at most 21 characters.
char* write_scaled(char* end, std::uint64_t scaled, std::int64_t places);

}  // namespace viper
