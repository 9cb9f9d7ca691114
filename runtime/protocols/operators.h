// Operators, truth and hashing, for any values.
#pragma once

#include "runtime/vm.h"

namespace viper {

// The methods that an operator tries, in order, until one gives something other than NotImplemented.
// Holds for the operands' classes until the `changed` watchpoint of either fires.
struct OperatorPlan {
  struct Attempt {
    Value method;  // as found in the class; empty where a built-in type's slot has the say
    bool is_reflected;
    bool is_in_place;
  };
  std::array<Attempt, 3> attempts;
  std::size_t count = 0;
};
OperatorPlan plan_binary(Vm& vm, BinaryOperator operation, bool in_place, Class* left, Class* right);
OperatorPlan plan_comparison(Vm& vm, Comparison comparison, Class* left, Class* right);

// `skipped` is the number of attempts that the caller has already made in vain.
Value binary_operation(Vm& vm, BinaryOperator operation, Value left, Value right, std::size_t skipped = 0);
Value in_place_operation(Vm& vm, BinaryOperator operation, Value left, Value right, std::size_t skipped = 0);
Value compare(Vm& vm, Comparison comparison, Value left, Value right, std::size_t skipped = 0);
Value unary_operation(Vm& vm, UnaryOperator operation, Value operand);
Result<bool> compare_truth(Vm& vm, Comparison comparison, Value left, Value right);

// `is`: numbers compare by value, and all NaNs are one object.
bool is_identical(Value left, Value right);
// What containers use: identity, or else `==`.
Result<bool> is_equal(Vm& vm, Value left, Value right);

Result<bool> truth_of_object(Vm& vm, Value value);
inline Result<bool> truth_of(Vm& vm, Value value) {
  if (value.is_bool()) return value.as_bool();
  return truth_of_object(vm, value);
}
// Check what a script's `__bool__` and `__len__` returned.
Result<bool> checked_truth(Vm& vm, Value result);
Result<std::int64_t> checked_length(Vm& vm, Value result);

Result<std::int64_t> hash_of(Vm& vm, Value value);
// `object.__hash__`.
inline std::int64_t identity_hash(Value value) { return static_cast<std::int64_t>(std::rotr(value.bits(), 3) >> 1); }

}  // namespace viper
