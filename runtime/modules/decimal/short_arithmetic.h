// Decimal operations in machine arithmetic, for numbers such as amounts of money.
#pragma once

#include "runtime/modules/decimal/objects.h"

namespace viper::decimal {

// Each gives nothing, and neither raises nor sets a flag, where the general rules are needed.
Value short_binary(Vm& vm, Context* context, BinaryOperator operation, Value left, Value right);
Value short_comparison(Vm& vm, const Context* context, Comparison comparison, Value left, Value right);
Value short_quantize(Vm& vm, Context* context, Rounding rounding, Value decimal, std::int64_t exponent);
Value short_from_text(Vm& vm, Class* type, const Str* text);
Str* short_to_text(Vm& vm, const Number& number);

}  // namespace viper::decimal
