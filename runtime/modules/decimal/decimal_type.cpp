// The class Decimal: construction, operators, and the methods that must be fast.
#include <cmath>

#include "runtime/gc/tracer.h"
#include "runtime/modules/decimal/short_arithmetic.h"
#include "runtime/objects/big_int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/number_parse.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/operators.h"

namespace viper::decimal {
namespace {

Number number_of(Value decimal) { return decimal.as<Decimal>()->number; }

bool is_operand(const Vm& vm, const Context* context, Value value) {
  return is_int(value) || is_decimal(vm, context, value);
}

Result<Number> from_text(Vm& vm, Calculation& calculation, const Str* text, bool is_lenient) {
  std::string ascii = to_ascii_number(text);
  if (is_lenient) std::erase(ascii, '_');
  if (!is_lenient && std::ssize(ascii) != text->length) return calculation.invalid(Condition::conversion_syntax);
  return parse(vm, calculation, ascii);
}

Value construct(Vm& vm, Class* type, Arguments arguments) {
  if (arguments.count == 1 && arguments.keywords == nullptr && arguments[0].is<Str>())
    if (const Value decimal = short_from_text(vm, type, arguments[0].as<Str>())) return decimal;
  std::array<Value, 2> bound{arguments[0]};
  if (arguments.count > 1 || arguments.keywords != nullptr)
    MUST(bind_native(vm, "Decimal(value=, context=)", arguments, bound));
  const Value value = bound[0] ? bound[0] : Value::small_int(0);
  Context* context = TRY(context_argument(vm, bound[1]));
  if (type == context->decimal_class && class_of(vm, value) == type) return value;
  Calculation unlimited(vm, {});
  Number number = TRY(convert(vm, context, unlimited, value, true));
  if (std::abs(number.exponent) > largest_setting / 2) {
    Calculation trial(vm, {});
    MUST(trial.fit(number));
    if ((trial.conditions & (Condition::rounded | Condition::clamped)) != 0) number = unlimited.invalid();
  }
  MUST(signal(vm, context, unlimited.conditions));
  return new_decimal(vm, type, number);
}

Str* text_of(Vm& vm, Value self, Value context, Notation notation) {
  const bool uses_capitals = TRY(context_argument(vm, context))->settings.uses_capitals;
  return new_latin1_str(vm, TRY(to_text(vm, number_of(self), uses_capitals, notation)));
}

Str* str(Vm& vm, Value self) {
  Str* text = short_to_text(vm, self.as<Decimal>()->number);
  return text != nullptr ? text : text_of(vm, self, {}, Notation::scientific);
}

Str* repr(Vm& vm, Value self) { return format_message(vm, "Decimal('{}')", {TRY(str(vm, self))}); }
Str* format_decimal(Vm& vm, Value self, Str* specification) {
  return format(vm, number_of(self), current_context(vm)->settings, specification, self);
}

Result<std::int64_t> hash(Vm& vm, Value self) {
  const Number number = number_of(self);
  switch (number.form) {
    case Form::finite: return hash_of_finite(number);
    case Form::infinite: return number.is_negative ? -infinity_hash : infinity_hash;
    case Form::quiet_nan: return identity_hash(self);
    default: return raise(vm, Error::TypeError, "Cannot hash a signaling NaN value");
  }
}

Value compare_decimal(Vm& vm, Comparison comparison, Value self, Value other) {
  Context* context = current_context(vm);
  if (const Value result = short_comparison(vm, context, comparison, self, other)) return result;
  const bool tests_equality = comparison == Comparison::equal || comparison == Comparison::not_equal;
  if (tests_equality && is_complex(vm, other) && other.as<Complex>()->number.imaginary == 0)
    other = Value::floating(other.as<Complex>()->number.real);
  Number left = number_of(self);
  Number right;
  if (is_operand(vm, context, other)) {
    right = TRY(to_operand(vm, context, other));
  } else if (is_any_float(other)) {
    context->flags |= Condition::float_operation;
    if (!tests_equality) MUST(signal(vm, context, Condition::float_operation));
    right = TRY(from_double(vm, float_of(other)));
  } else {
    const Value ratio = other.is_object() ? TRY(call_method(vm, context, "_ratio_of", {other})) : Value::none();
    if (!ratio.is<Tuple>() || ratio.as<Tuple>()->length != 2) return Value::not_implemented();
    right = TRY(to_operand(vm, context, ratio.as<Tuple>()->at(0)));
    const Number denominator = TRY(to_operand(vm, context, ratio.as<Tuple>()->at(1)));
    left.coefficient = TRY(int_binary(vm, BinaryOperator::multiply, left.coefficient, denominator.coefficient));
  }
  if (!left.is_nan() && !right.is_nan())
    return Value::boolean(apply_comparison(comparison, TRY(order_of(vm, left, right)), 0));
  if (!tests_equality || left.form == Form::signalling_nan || right.form == Form::signalling_nan)
    MUST(signal(vm, context, Condition::invalid_operation));
  return Value::boolean(comparison == Comparison::not_equal);
}

Value power(Vm& vm, Context* context, Value left, Value right) {
  const Number base = TRY(to_operand(vm, context, left));
  const bool is_ordinary = base.is_finite() && !base.is_zero() && right.is_small_int() && right.as_small_int() != 0 &&
                           TRY(order_of(vm, {base.coefficient, base.exponent}, {Value::small_int(1)})) != 0;
  if (!is_ordinary) return call_method(vm, context, "power", {left, right});
  Calculation calculation(vm, context->settings);
  return deliver(vm, context, calculation, TRY(calculation.whole_power(base, right)));
}

Value binary(Vm& vm, BinaryOperator operation, Value left, Value right) {
  Context* context = current_context(vm);
  if (const Value result = short_binary(vm, context, operation, left, right)) return result;
  if (!is_operand(vm, context, left) || !is_operand(vm, context, right)) return Value::not_implemented();
  if (operation == BinaryOperator::power) return power(vm, context, left, right);
  return apply_binary(vm, context, operation, TRY(to_operand(vm, context, left)), TRY(to_operand(vm, context, right)));
}

Value unary(Vm& vm, UnaryOperator operation, Value self) {
  return apply_unary(vm, current_context(vm), operation, number_of(self));
}

Result<Settings> with_rounding(Vm& vm, const Context* context, Value rounding) {
  Settings settings = context->settings;
  if (!rounding.is_absent_or_none()) settings.rounding = TRY(to_rounding(vm, rounding));
  return settings;
}

Value quantize(Vm& vm, Arguments arguments) {
  Context* context = TRY(context_argument(vm, arguments[3]));
  const Rounding rounding =
      arguments[2].is_absent_or_none() ? context->settings.rounding : TRY(to_rounding(vm, arguments[2]));
  const Number pattern = TRY(to_operand(vm, context, arguments[1]));
  if (const Value result =
          pattern.is_finite() ? short_quantize(vm, context, rounding, arguments[0], pattern.exponent) : Value())
    return result;
  Calculation calculation(vm, context->settings);
  calculation.settings.rounding = rounding;
  return deliver(vm, context, calculation, TRY(calculation.quantize(number_of(arguments[0]), pattern)));
}

template <bool signals_rounding>
Value to_integral(Vm& vm, Arguments arguments) {
  Context* context = TRY(context_argument(vm, arguments[2]));
  Calculation calculation(vm, TRY(with_rounding(vm, context, arguments[1])));
  const Number result = TRY(calculation.to_integral(number_of(arguments[0])));
  if (!signals_rounding) calculation.conditions &= ~(Condition::inexact | Condition::rounded);
  return deliver(vm, context, calculation, result);
}

Value normalize(Vm& vm, Arguments arguments) {
  Context* context = TRY(context_argument(vm, arguments[1]));
  Calculation calculation(vm, context->settings);
  return deliver(vm, context, calculation, TRY(calculation.normalize(number_of(arguments[0]))));
}

template <Rounding rounding>
Value to_int(Vm& vm, Arguments arguments) {
  const Number number = number_of(arguments[0]);
  if (number.is_nan()) return raise(vm, Error::ValueError, "cannot convert NaN to integer");
  if (number.is_infinite()) return raise(vm, Error::OverflowError, "cannot convert Infinity to integer");
  const Value magnitude = TRY(Calculation(vm, {.rounding = rounding}).rescale(number, 0)).coefficient;
  return number.is_negative ? int_negate(vm, magnitude) : magnitude;
}

Value round(Vm& vm, Arguments arguments) {
  if (!arguments[1]) return to_int<Rounding::half_even>(vm, arguments);
  if (!is_int(arguments[1])) return raise(vm, Error::TypeError, "optional arg must be an integer");
  const Number pattern{.exponent = TRY(to_clamped_int64(vm, int_negate(vm, arguments[1])))};
  Context* context = current_context(vm);
  if (const Value result = short_quantize(vm, context, context->settings.rounding, arguments[0], pattern.exponent))
    return result;
  Calculation calculation(vm, context->settings);
  return deliver(vm, context, calculation, TRY(calculation.quantize(number_of(arguments[0]), pattern)));
}

Value to_float(Vm& vm, Arguments arguments) {
  const Number number = number_of(arguments[0]);
  if (number.form == Form::signalling_nan) return raise(vm, Error::ValueError, "cannot convert signaling NaN to float");
  double magnitude = NAN;
  if (number.is_finite() && number.coefficient.is_small_int() && number.exponent <= 0 &&
      -number.exponent < std::ssize(powers_of_ten)) {
    magnitude = static_cast<double>(number.coefficient.as_small_int()) /
                static_cast<double>(powers_of_ten[static_cast<std::size_t>(-number.exponent)]);
  } else if (!number.is_nan()) {
    parse_float(TRY(to_text(vm, number, true)), magnitude);
  }
  return Value::floating(std::copysign(magnitude, number.is_negative ? -1.0 : 1.0));
}

Value from_float(Vm& vm, Arguments arguments) {
  const Value value = arguments[1];
  if (!is_int(value) && !is_any_float(value)) return raise(vm, Error::TypeError, "argument must be int or float");
  Class* exact = class_for(vm, decimal_type);
  const Value result =
      new_decimal(vm, exact, is_int(value) ? from_integer(vm, value) : TRY(from_double(vm, float_of(value))));
  return arguments[0] == exact ? result : call(vm, arguments[0], {result});
}

Value adjusted(Vm& vm, Arguments arguments) {
  const Number number = number_of(arguments[0]);
  return new_int(vm, number.is_finite() ? TRY(adjusted_exponent(vm, number)) : 0);
}

template <Notation notation>
Value to_string(Vm& vm, Arguments arguments) {
  return text_of(vm, arguments[0], arguments[1], notation);
}

template <bool (Number::*test)() const>
Value predicate(Vm&, Arguments arguments) {
  return Value::boolean((number_of(arguments[0]).*test)());
}

constexpr FunctionSpec methods[] = {
    {"__ceil__()", to_int<Rounding::ceiling>},
    {"__float__()", to_float},
    {"__floor__()", to_int<Rounding::floor>},
    {"__int__()", to_int<Rounding::down>},
    {"__round__(ndigits=, /)", round},
    {"__trunc__()", to_int<Rounding::down>},
    {"_to_sci_string(context)", to_string<Notation::scientific>},
    {"adjusted()", adjusted},
    {"from_float(f, /)", from_float, MethodKind::class_method},
    {"is_finite()", predicate<&Number::is_finite>},
    {"is_infinite()", predicate<&Number::is_infinite>},
    {"is_nan()", predicate<&Number::is_nan>},
    {"is_zero()", predicate<&Number::is_zero>},
    {"normalize(context=)", normalize},
    {"quantize(exp, rounding=, context=)", quantize},
    {"to_eng_string(context=)", to_string<Notation::engineering>},
    {"to_integral(rounding=, context=)", to_integral<false>},
    {"to_integral_exact(rounding=, context=)", to_integral<true>},
    {"to_integral_value(rounding=, context=)", to_integral<false>},
};

constexpr PropertySpec properties[] = {
    {"_coefficient", [](Vm&, Value self) { return number_of(self).coefficient; }},
    {"_exponent", [](Vm& vm, Value self) { return new_int(vm, number_of(self).exponent); }},
    {"_is_negative", [](Vm&, Value self) { return Value::boolean(number_of(self).is_negative); }},
    {"_form", [](Vm&, Value self) { return Value::small_int(static_cast<int>(number_of(self).form)); }},
    {"real", [](Vm&, Value self) { return self; }},
    {"imag", [](Vm& vm, Value) { return new_decimal(vm, class_for(vm, decimal_type), {}); }},
};

}  // namespace

Value new_decimal(Vm& vm, Class* type, const Number& number) {
  auto* decimal = allocate_instance<Decimal>(vm, type);
  decimal->number = number;
  write_barrier(decimal, number.coefficient);
  return decimal;
}

Value deliver(Vm& vm, Context* context, const Calculation& calculation, Number result) {
  MUST(signal(vm, context, calculation.conditions));
  return new_decimal(vm, context->decimal_class, result);
}

Result<Number> to_operand(Vm& vm, const Context* context, Value value) {
  if (is_decimal(vm, context, value)) return number_of(value);
  if (is_int(value)) return from_integer(vm, value);
  return raise(vm, Error::TypeError, "conversion from {} to Decimal is not supported", type_name(vm, value));
}

Result<Number> convert(Vm& vm, Context* context, Calculation& calculation, Value value, bool is_lenient) {
  if (value.is<Tuple>() || value.is<List>()) value = TRY(call_method(vm, context, "_text_of_tuple", {value}));
  if (value.is<Str>()) return from_text(vm, calculation, value.as<Str>(), is_lenient);
  if (!is_any_float(value)) return to_operand(vm, context, value);
  MUST(signal(vm, context, Condition::float_operation));
  return from_double(vm, float_of(value));
}

Value apply_binary(Vm& vm, Context* context, BinaryOperator operation, Number left, Number right) {
  Calculation calculation(vm, context->settings);
  const auto finish = [&](Result<Number> result) -> Value { return deliver(vm, context, calculation, TRY(result)); };
  switch (operation) {
    case BinaryOperator::add: return finish(calculation.add(left, right));
    case BinaryOperator::subtract: return finish(calculation.subtract(left, right));
    case BinaryOperator::multiply: return finish(calculation.multiply(left, right));
    case BinaryOperator::divide: return finish(calculation.divide(left, right));
    case BinaryOperator::floor_divide: return finish(calculation.divide_whole(left, right));
    case BinaryOperator::modulo: return finish(calculation.remainder(left, right));
    default: {
      const auto [quotient, remainder] = TRY(calculation.divmod(left, right));
      return new_tuple(vm, {TRY(finish(quotient)), new_decimal(vm, context->decimal_class, remainder)});
    }
  }
}

Value apply_unary(Vm& vm, Context* context, UnaryOperator operation, Number number) {
  Calculation calculation(vm, context->settings);
  const Number result = TRY(operation == UnaryOperator::negate ? calculation.minus(number)
                            : operation == UnaryOperator::plus ? calculation.plus(number)
                                                               : calculation.absolute(number));
  return deliver(vm, context, calculation, result);
}

constinit const TypeSpec decimal_type{
    .name = "decimal.Decimal",
    .can_subclass = true,
    .trace = [](Object* self, Tracer& tracer) { tracer.visit(number_of(self).coefficient); },
    .construct = construct,
    .repr = repr,
    .str = str,
    .format = format_decimal,
    .hash = hash,
    .truth = [](Vm&, Value self) -> Result<bool> { return !number_of(self).is_zero(); },
    .compare = compare_decimal,
    .binary = binary,
    .binary_operators = operator_set(BinaryOperator::add, BinaryOperator::subtract, BinaryOperator::multiply,
                                     BinaryOperator::divide, BinaryOperator::floor_divide, BinaryOperator::modulo,
                                     BinaryOperator::power, BinaryOperator::divmod),
    .unary = unary,
    .unary_operators = operator_set(UnaryOperator::negate, UnaryOperator::plus, UnaryOperator::absolute),
    .methods = methods,
    .properties = properties,
};

}  // namespace viper::decimal
