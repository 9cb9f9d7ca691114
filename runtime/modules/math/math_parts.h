// What the files of the `math` and `cmath` modules share.
#pragma once

#include "runtime/vm.h"

namespace viper::math {

// The functions on integers, and those that combine many numbers.
extern const std::span<const FunctionSpec> integer_functions;
extern const std::span<const FunctionSpec> vector_functions;

// For finite arguments other than the poles at 0, -1, -2...
double gamma(double number);
double log_gamma(double number);

// The `rel_tol` and `abs_tol` of `isclose`.
struct Tolerance {
  double relative;
  double absolute;

  bool allows(double difference, double first_size, double second_size) const {
    return difference <= relative * first_size || difference <= relative * second_size || difference <= absolute;
  }
};
Result<Tolerance> to_tolerance(Vm& vm, Value relative_or_empty, Value absolute_or_empty);

void define_constants(Vm& vm, Module* module);

inline Failure raise_domain_error(Vm& vm) { return raise(vm, Error::ValueError, "math domain error"); }
inline Failure raise_range_error(Vm& vm) { return raise(vm, Error::OverflowError, "math range error"); }

}  // namespace viper::math
