// Floats. An exact float is always immediate.
#pragma once

#include <string>
#include <string_view>

#include "runtime/vm.h"

namespace viper {

// An instance of a subclass of float.
struct FloatInstance : Object {
  static constexpr Layout own_layout = Layout::floating;
  double number;
};

inline bool is_any_float(Value value) { return value.is_float() || value.is<FloatInstance>(); }
inline double float_of(Value value) { return value.is_float() ? value.as_float() : value.as<FloatInstance>()->number; }

// Any real number, through `__float__` or `__index__`, else TypeError. Does not parse strings.
Result<double> to_double(Vm& vm, Value value);

// The divisor is not zero.
double float_floor_divide(double dividend, double divisor);
double float_modulo(double dividend, double divisor);
// Runs no script code. A power may be complex.
Value float_binary(Vm& vm, BinaryOperator operation, double left, double right);

std::int64_t float_hash(double number);
std::string float_repr(double number);
bool parse_float(std::string_view text, double& number);  // as `float(text)`, after stripping; false if malformed

Value new_complex(Vm& vm, double real, double imaginary);
extern const TypeSpec complex_type;

}  // namespace viper
