// Complex numbers.
#pragma once

#include "runtime/objects/class.h"
#include "runtime/objects/float.h"

namespace viper {

struct ComplexNumber {
  double real = 0;
  double imaginary = 0;
};

struct Complex : Object {
  ComplexNumber number;
};

inline bool is_complex(const Vm& vm, Value value) { return value.is_object() && is_native(vm, value, complex_type); }
inline Value new_complex(Vm& vm, ComplexNumber number) { return new_complex(vm, number.real, number.imaginary); }

// Any number, through `__complex__`, `__float__` or `__index__`, else TypeError.
Result<ComplexNumber> to_complex(Vm& vm, Value value);
ComplexNumber complex_quotient(ComplexNumber dividend, ComplexNumber nonzero_divisor);
Value complex_power(Vm& vm, ComplexNumber base, ComplexNumber exponent);
Result<double> complex_magnitude(Vm& vm, ComplexNumber number);

}  // namespace viper
