// Floats: Python's rules for their arithmetic, and the class float.
#include "runtime/objects/float.h"

#include <cerrno>
#include <cmath>

#include "runtime/objects/big_int.h"
#include "runtime/objects/number_format.h"
#include "runtime/objects/number_parse.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

Value float_power(Vm& vm, double base, double exponent) {
  const double result = std::pow(base, exponent);
  if (std::isfinite(result) || !std::isfinite(base) || !std::isfinite(exponent)) return Value::floating(result);
  if (base == 0) return raise(vm, Error::ZeroDivisionError, "0.0 cannot be raised to a negative power");
  if (std::isnan(result)) return complex_power(vm, {base, 0}, {exponent, 0});
  const Value message = new_str(vm, "Numerical result out of range");
  const Value error = TRY(call(vm, exception_class(vm, Error::OverflowError), {Value::small_int(ERANGE), message}));
  return raise_exception(vm, error.as<Exception>());
}

Result<double> call_float_method(Vm& vm, Value method, Value value) {
  const Value result = TRY(call_found(vm, method, value, {}));
  if (is_any_float(result)) return float_of(result);
  return raise(vm, Error::TypeError, "{}.__float__ returned non-float (type {})", type_name(vm, value),
               type_name(vm, result));
}

Value construct_float(Vm& vm, Class* type, Arguments arguments) {
  // A subclass's own `__init__` may have a use for keywords.
  if (type->overrides(Special::init)) arguments.keywords = nullptr;
  std::array<Value, 1> bound{arguments[0]};
  if (arguments.count > 1 || arguments.keywords != nullptr) MUST(bind_native(vm, "float(x=, /)", arguments, bound));
  const double number = bound[0] ? TRY(convert_to_float(vm, bound[0])) : 0.0;
  if (type->spec == &floating_type) return Value::floating(number);
  auto* instance = allocate_instance<FloatInstance>(vm, type);
  instance->number = number;
  return instance;
}

Value compare_float(Vm&, Comparison comparison, Value self, Value other) {
  const double number = float_of(self);
  if (is_any_float(other)) return Value::boolean(apply_comparison(comparison, number, float_of(other)));
  if (!is_int(other)) return Value::not_implemented();
  if (std::isnan(number)) return Value::boolean(comparison == Comparison::not_equal);
  return Value::boolean(apply_comparison(comparison, 0, compare_int_with_double(other, number)));
}

Value binary_on_float(Vm& vm, BinaryOperator operation, Value left, Value right) {
  if (!(is_any_float(left) || is_int(left)) || !(is_any_float(right) || is_int(right))) return Value::not_implemented();
  const double first = is_int(left) ? TRY(int_to_double(vm, left)) : float_of(left);
  const double second = is_int(right) ? TRY(int_to_double(vm, right)) : float_of(right);
  return float_binary(vm, operation, first, second);
}

Value unary_on_float(Vm&, UnaryOperator operation, Value self) {
  const double number = float_of(self);
  if (operation == UnaryOperator::negate) return Value::floating(-number);
  return Value::floating(operation == UnaryOperator::absolute ? std::fabs(number) : number);
}

Value exact_float(Vm&, Value self) { return Value::floating(float_of(self)); }
Value itself(Vm& vm, Arguments arguments) { return exact_float(vm, arguments[0]); }
Value new_arguments(Vm& vm, Arguments arguments) { return new_tuple(vm, {exact_float(vm, arguments[0])}); }
Value truncate(Vm& vm, Arguments arguments) { return int_from_double(vm, float_of(arguments[0])); }
Value floor(Vm& vm, Arguments arguments) { return int_from_double(vm, std::floor(float_of(arguments[0]))); }
Value ceil(Vm& vm, Arguments arguments) { return int_from_double(vm, std::ceil(float_of(arguments[0]))); }

Value round(Vm& vm, Arguments arguments) {
  const double number = float_of(arguments[0]);
  if (arguments[1].is_absent_or_none()) return int_from_double(vm, std::rint(number));
  return round_float(vm, number, TRY(to_clamped_int64(vm, arguments[1])));
}

Value is_integer(Vm&, Arguments arguments) {
  const double number = float_of(arguments[0]);
  return Value::boolean(std::isfinite(number) && std::floor(number) == number);
}

Value as_integer_ratio(Vm& vm, Arguments arguments) {
  const double number = float_of(arguments[0]);
  if (std::isinf(number)) return raise(vm, Error::OverflowError, "cannot convert Infinity to integer ratio");
  if (std::isnan(number)) return raise(vm, Error::ValueError, "cannot convert NaN to integer ratio");
  const Value one = Value::small_int(1);
  if (std::floor(number) == number) return new_tuple(vm, {TRY(int_from_double(vm, number)), one});
  int exponent = 0;
  const auto mantissa = static_cast<std::int64_t>(std::frexp(number, &exponent) * 0x1p53);
  const int zeros = std::countr_zero(static_cast<std::uint64_t>(mantissa));
  const Value denominator = TRY(big_shift_left(vm, IntView(one), 53 - exponent - zeros));
  return new_tuple(vm, {new_int(vm, mantissa >> zeros), denominator});
}

Value hex(Vm& vm, Arguments arguments) {
  const double number = float_of(arguments[0]);
  if (!std::isfinite(number)) return new_latin1_str(vm, float_repr(number));
  std::string text = std::signbit(number) ? "-0x" : "0x";
  if (number == 0) return new_latin1_str(vm, text + "0.0p+0");
  const auto bits = std::bit_cast<std::uint64_t>(std::fabs(number));
  const auto biased_exponent = static_cast<int>(bits >> 52);
  text += biased_exponent == 0 ? "0." : "1.";
  for (int shift = 48; shift >= 0; shift -= 4) text += "0123456789abcdef"[(bits >> shift) & 15];
  const int exponent = biased_exponent == 0 ? -1022 : biased_exponent - 1023;
  return new_latin1_str(vm, text + (exponent < 0 ? "p" : "p+") + std::to_string(exponent));
}

Value from_hex(Vm& vm, Arguments arguments) {
  if (!arguments[1].is<Str>()) return raise(vm, Error::TypeError, "bad argument type for built-in operation");
  const Value number = Value::floating(TRY(parse_hexadecimal_float(vm, to_utf8(arguments[1].as<Str>()))));
  return arguments[0].as<Class>()->spec == &floating_type ? number : call(vm, arguments[0], {number});
}

Value get_format(Vm& vm, Arguments arguments) {
  if (!arguments[1].is<Str>())
    return raise(vm, Error::TypeError, "__getformat__() argument must be str, not {}", type_name(vm, arguments[1]));
  const Str* name = arguments[1].as<Str>();
  if (str_equal(name, "double") || str_equal(name, "float")) return new_str(vm, "IEEE, little-endian");
  return raise(vm, Error::ValueError, "__getformat__() argument 1 must be 'double' or 'float'");
}

constexpr FunctionSpec float_methods[] = {
    {"__ceil__()", ceil},
    {"__float__()", itself},
    {"__floor__()", floor},
    {"__getformat__(typestr, /)", get_format, MethodKind::class_method},
    {"__getnewargs__()", new_arguments},
    {"__int__()", truncate},
    {"__round__(ndigits=, /)", round},
    {"__trunc__()", truncate},
    {"as_integer_ratio()", as_integer_ratio},
    {"conjugate()", itself},
    {"fromhex(string, /)", from_hex, MethodKind::class_method},
    {"hex()", hex},
    {"is_integer()", is_integer},
};

constexpr PropertySpec float_properties[] = {
    {"real", exact_float},
    {"imag", [](Vm&, Value) { return Value::floating(0); }},
};

}  // namespace

Result<double> to_double(Vm& vm, Value value) {
  if (is_any_float(value)) return float_of(value);
  if (is_exact_int(value)) return int_to_double(vm, value);
  if (const Value method = find_special(vm, value, Special::to_float)) return call_float_method(vm, method, value);
  if (has_index(vm, value)) return int_to_double(vm, TRY(to_index_value(vm, value)));
  return raise(vm, Error::TypeError, "must be real number, not {}", type_name(vm, value));
}

Result<double> convert_to_float(Vm& vm, Value value) {
  if (value.is_float() || is_exact_int(value)) return to_double(vm, value);
  if (!value.is_exact<Str>()) {
    if (const Value method = find_special(vm, value, Special::to_float)) return call_float_method(vm, method, value);
    if (has_index(vm, value)) return to_double(vm, value);
  }
  std::string text;
  if (!read_number_text(vm, value, text))
    return raise(vm, Error::TypeError, "float() argument must be a string or a real number, not '{}'",
                 type_name(vm, value));
  if (double number = 0; parse_float(text, number)) return number;
  return raise(vm, Error::ValueError, "could not convert string to float: {}", TRY(repr_of(vm, value)));
}

namespace {

// The same as `fmod`, which finds the quotient a bit at a time. The rounded quotient is right or one too large, and
// either way the remainder is a double, which the fused operation gives exactly.
double truncated_remainder(double dividend, double divisor) {
  const double size = std::fabs(divisor);
  const double quotient = std::fabs(dividend) / size;
  if (!std::isfinite(quotient) || std::isinf(size)) return std::fmod(dividend, divisor);
  if (quotient >= 0x1p52) return truncated_remainder(truncated_remainder(dividend, size * 0x1p50), size);
  const auto whole = static_cast<double>(static_cast<std::int64_t>(quotient));
  const double remainder = std::fma(-whole, size, std::fabs(dividend));
  return std::copysign(remainder < 0 ? remainder + size : remainder, dividend);
}

}  // namespace

double float_modulo(double dividend, double divisor) {
  const double remainder = truncated_remainder(dividend, divisor);
  if (remainder == 0) return std::copysign(0.0, divisor);
  return (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

double float_floor_divide(double dividend, double divisor) {
  // Flooring the plain quotient would be wrong where that rounds up to a whole number.
  const double remainder = truncated_remainder(dividend, divisor);
  double quotient = (dividend - remainder) / divisor;
  if (remainder != 0 && (remainder < 0) != (divisor < 0)) quotient -= 1;
  if (quotient == 0) return std::copysign(0.0, dividend / divisor);
  const double floored = std::floor(quotient);
  return quotient - floored > 0.5 ? floored + 1 : floored;
}

Value float_binary(Vm& vm, BinaryOperator operation, double left, double right) {
  switch (operation) {
    case BinaryOperator::add: return Value::floating(left + right);
    case BinaryOperator::subtract: return Value::floating(left - right);
    case BinaryOperator::multiply: return Value::floating(left * right);
    case BinaryOperator::divide:
      if (right == 0) return raise(vm, Error::ZeroDivisionError, "float division by zero");
      return Value::floating(left / right);
    case BinaryOperator::floor_divide:
      if (right == 0) return raise(vm, Error::ZeroDivisionError, "float floor division by zero");
      return Value::floating(float_floor_divide(left, right));
    case BinaryOperator::modulo:
      if (right == 0) return raise(vm, Error::ZeroDivisionError, "float modulo");
      return Value::floating(float_modulo(left, right));
    case BinaryOperator::divmod:
      if (right == 0) return raise(vm, Error::ZeroDivisionError, "float divmod()");
      return new_tuple(vm,
                       {Value::floating(float_floor_divide(left, right)), Value::floating(float_modulo(left, right))});
    case BinaryOperator::power: return float_power(vm, left, right);
    default: return Value::not_implemented();
  }
}

std::int64_t float_hash(double number) {
  if (std::isnan(number)) return 0;
  if (std::isinf(number)) return number > 0 ? infinity_hash : -infinity_hash;
  const auto bits = std::bit_cast<std::uint64_t>(std::fabs(number));
  const auto biased_exponent = static_cast<std::int64_t>(bits >> 52);
  constexpr std::uint64_t leading_one = std::uint64_t{1} << 52;
  const std::uint64_t mantissa = biased_exponent == 0 ? bits << 1 : (bits & (leading_one - 1)) | leading_one;
  // Modulo 2**61 - 1, multiplying by a power of two is a rotation.
  const std::int64_t turn = floor_modulo(biased_exponent - 1075, 61);
  return signed_hash(((mantissa << turn) & hash_modulus) | mantissa >> (61 - turn), number < 0);
}

constinit const TypeSpec floating_type{
    .name = "float",
    .layout = Layout::floating,
    .can_subclass = true,
    .construct = construct_float,
    .repr = [](Vm& vm, Value self) { return new_latin1_str(vm, float_repr(float_of(self))); },
    .format = format_float,
    .hash = [](Vm&, Value self) -> Result<std::int64_t> { return float_hash(float_of(self)); },
    .truth = [](Vm&, Value self) -> Result<bool> { return float_of(self) != 0; },
    .compare = compare_float,
    .binary = binary_on_float,
    .binary_operators = operator_set(BinaryOperator::add, BinaryOperator::subtract, BinaryOperator::multiply,
                                     BinaryOperator::divide, BinaryOperator::floor_divide, BinaryOperator::modulo,
                                     BinaryOperator::power, BinaryOperator::divmod),
    .unary = unary_on_float,
    .unary_operators = operator_set(UnaryOperator::negate, UnaryOperator::plus, UnaryOperator::absolute),
    .methods = float_methods,
    .properties = float_properties,
};

}  // namespace viper
