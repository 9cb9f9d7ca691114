// The module `_protocols`: the unusual cases that runtime/builtins/protocols.vp leaves to the runtime.
#include <utility>

#include "runtime/objects/int.h"
#include "runtime/protocols/attempt.h"
#include "runtime/protocols/operators.h"

namespace viper {
namespace {

Value resume_operator(Vm& vm, Arguments arguments) {
  const FirstAttempt attempt = FirstAttempt::unpack(TRY(to_int64(vm, arguments[2])));
  const auto last = attempt.is_comparison ? static_cast<int>(Comparison::greater_equal)
                                          : static_cast<int>(BinaryOperator::matrix_multiply);
  if (attempt.operation > last) return raise(vm, Error::ValueError, "no such operator");
  Value left = arguments[0];
  Value right = arguments[1];
  if (attempt.is_reflected) std::swap(left, right);
  if (attempt.is_comparison) return compare(vm, static_cast<Comparison>(attempt.operation), left, right, 1);
  return (attempt.is_in_place ? in_place_operation : binary_operation)(
      vm, static_cast<BinaryOperator>(attempt.operation), left, right, 1);
}

constexpr FunctionSpec functions[] = {
    {"resume_operator(first, second, attempt, /)", resume_operator},
    {"checked_truth(result, /)",
     [](Vm& vm, Arguments arguments) -> Value { return Value::boolean(TRY(checked_truth(vm, arguments[0]))); }},
    {"checked_length(result, /)",
     [](Vm& vm, Arguments arguments) -> Value { return new_int(vm, TRY(checked_length(vm, arguments[0]))); }},
};

}  // namespace

extern const ModuleSpec protocols_module{.name = "_protocols", .functions = functions};

}  // namespace viper
