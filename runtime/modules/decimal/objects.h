// The objects of the `decimal` module. Their everyday methods are in C++; the module's Viper files add the rest.
#pragma once

#include "runtime/modules/decimal/arithmetic.h"
#include "runtime/objects/class.h"

namespace viper::decimal {

struct Decimal : Object {
  Number number;  // set once, on allocation
};

struct Context : Object {
  Settings settings;
  std::uint32_t flags;  // of Condition, like the traps
  std::uint32_t traps;
  Field<Class*> decimal_class;  // at hand for making results
};

extern const TypeSpec decimal_type;
extern const TypeSpec context_type;

Context* current_context(Vm& vm);
// The current context if the argument is absent or None.
Context* context_argument(Vm& vm, Value argument);
Result<Rounding> to_rounding(Vm& vm, Value name);

// Sets the context's flags, and raises if it traps any of the conditions.
[[nodiscard]] bool signal(Vm& vm, Context* context, std::uint32_t conditions);
Value new_decimal(Vm& vm, Class* type, const Number& number);
// Signals what the calculation met and gives its result.
Value deliver(Vm& vm, Context* context, const Calculation& calculation, Number result);

inline bool is_decimal(const Vm& vm, const Context* context, Value value) {
  return value.is_object() && shape_of(vm, value)->native == context->decimal_class->native;
}
// A Decimal or an int; else TypeError.
Result<Number> to_operand(Vm& vm, const Context* context, Value value);
// Anything that the constructor takes, exactly. Only the constructor `is_lenient` about spaces and underscores.
Result<Number> convert(Vm& vm, Context* context, Calculation& calculation, Value value, bool is_lenient);

Value apply_binary(Vm& vm, Context* context, BinaryOperator operation, Number left, Number right);
Value apply_unary(Vm& vm, Context* context, UnaryOperator operation, Number number);

}  // namespace viper::decimal
