// The `math` module: the C library's functions, with exceptions where it would give a NaN or an infinity.
#include <cmath>
#include <numbers>

#include "runtime/modules/math/math_parts.h"
#include "runtime/objects/class.h"
#include "runtime/objects/float.h"
#include "runtime/objects/int_math.h"
#include "runtime/objects/module.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"

namespace viper {
namespace {

using math::raise_domain_error;
using math::raise_range_error;
using RealFunction = double (*)(double);

inline Result<double> real(Vm& vm, Value value) {
  if (value.is_float()) return value.as_float();
  if (value.is_small_int()) return static_cast<double>(value.as_small_int());
  return to_double(vm, value);
}

// What it means when a finite argument gives an infinite result.
enum class Infinity : std::uint8_t { is_pole, is_overflow, is_fine };

Value checked(Vm& vm, double argument, double result, Infinity meaning) {
  if (std::isnan(result) && !std::isnan(argument)) return raise_domain_error(vm);
  if (std::isinf(result) && std::isfinite(argument) && meaning != Infinity::is_fine)
    return meaning == Infinity::is_pole ? raise_domain_error(vm) : raise_range_error(vm);
  return Value::floating(result);
}

template <RealFunction function, Infinity meaning = Infinity::is_pole>
Value unary(Vm& vm, Arguments arguments) {
  const double argument = TRY(real(vm, arguments[0]));
  const double result = function(argument);
  return std::isfinite(result) ? Value::floating(result) : checked(vm, argument, result, meaning);
}

template <double (*function)(double, double)>
Value binary(Vm& vm, Arguments arguments) {
  const double first = TRY(real(vm, arguments[0]));
  const double second = TRY(real(vm, arguments[1]));
  const double result = function(first, second);
  if (std::isnan(result) && !std::isnan(first) && !std::isnan(second)) return raise_domain_error(vm);
  return Value::floating(result);
}

double to_degrees(double angle) { return angle * (180 / std::numbers::pi); }
double to_radians(double angle) { return angle * (std::numbers::pi / 180); }

double unit_in_last_place(double number) {
  const double size = std::fabs(number);
  if (!std::isfinite(size)) return size;
  const double above = std::nextafter(size, HUGE_VAL);
  return std::isinf(above) ? size - std::nextafter(size, 0.0) : above - size;
}

bool is_gamma_pole(double number) { return number <= 0 && number == std::floor(number); }

Value gamma(Vm& vm, Arguments arguments) {
  const double number = TRY(real(vm, arguments[0]));
  if (is_gamma_pole(number)) return raise_domain_error(vm);
  return checked(vm, number, std::isfinite(number) ? math::gamma(number) : number, Infinity::is_overflow);
}

Value lgamma(Vm& vm, Arguments arguments) {
  const double number = TRY(real(vm, arguments[0]));
  if (!std::isfinite(number)) return Value::floating(std::fabs(number));
  if (is_gamma_pole(number)) return raise_domain_error(vm);
  return checked(vm, number, math::log_gamma(number), Infinity::is_overflow);
}

// Also takes integers too large for a double.
Result<double> logarithm(Vm& vm, Value value, RealFunction function) {
  if (value.is<BigInt>() && int_sign(value) > 0) {
    std::int64_t exponent = 0;
    const double fraction = int_to_fraction(value, exponent);
    if (exponent > 1024) return function(fraction) + function(2) * static_cast<double>(exponent);
    return function(std::ldexp(fraction, static_cast<int>(exponent)));
  }
  const double number = value.is<BigInt>() ? 0.0 : TRY(real(vm, value));
  if (number <= 0) return raise_domain_error(vm);
  return function(number);
}

template <RealFunction function>
Value fixed_base_log(Vm& vm, Arguments arguments) {
  return Value::floating(TRY(logarithm(vm, arguments[0], function)));
}

Value log(Vm& vm, Arguments arguments) {
  const double natural = TRY(logarithm(vm, arguments[0], std::log));
  if (!arguments[1]) return Value::floating(natural);
  return float_binary(vm, BinaryOperator::divide, natural, TRY(logarithm(vm, arguments[1], std::log)));
}

Value pow(Vm& vm, Arguments arguments) {
  const double base = TRY(real(vm, arguments[0]));
  const double exponent = TRY(real(vm, arguments[1]));
  const double result = std::pow(base, exponent);
  if (std::isfinite(result) || !std::isfinite(base) || !std::isfinite(exponent)) return Value::floating(result);
  return std::isnan(result) || base == 0 ? raise_domain_error(vm) : raise_range_error(vm);
}

template <RealFunction function, Special special>
Value to_integer(Vm& vm, Arguments arguments) {
  const Value value = arguments[0];
  if (value.is_float()) return int_from_double(vm, function(value.as_float()));
  if (value.is_small_int()) return value;
  if (const Value method = find_special(vm, value, special)) return call_found(vm, method, value, {});
  if (special == Special::trunc)
    return raise(vm, Error::TypeError, "type {} doesn't define __trunc__ method", type_name(vm, value));
  return int_from_double(vm, function(TRY(to_double(vm, value))));
}

Value frexp(Vm& vm, Arguments arguments) {
  int exponent = 0;
  const double fraction = std::frexp(TRY(real(vm, arguments[0])), &exponent);
  return new_tuple(vm, {Value::floating(fraction), Value::small_int(std::isfinite(fraction) ? exponent : 0)});
}

Value ldexp(Vm& vm, Arguments arguments) {
  const double fraction = TRY(real(vm, arguments[0]));
  if (!is_int(arguments[1])) return raise(vm, Error::TypeError, "Expected an int as second argument to ldexp.");
  return checked(vm, fraction, std::scalbln(fraction, TRY(to_clamped_int64(vm, arguments[1]))), Infinity::is_overflow);
}

Value modf(Vm& vm, Arguments arguments) {
  double whole = 0;
  const double fraction = std::modf(TRY(real(vm, arguments[0])), &whole);
  return new_tuple(vm, {Value::floating(fraction), Value::floating(whole)});
}

Value isfinite(Vm& vm, Arguments arguments) { return Value::boolean(std::isfinite(TRY(real(vm, arguments[0])))); }
Value isinf(Vm& vm, Arguments arguments) { return Value::boolean(std::isinf(TRY(real(vm, arguments[0])))); }
Value isnan(Vm& vm, Arguments arguments) { return Value::boolean(std::isnan(TRY(real(vm, arguments[0])))); }

Value isclose(Vm& vm, Arguments arguments) {
  const double first = TRY(real(vm, arguments[0]));
  const double second = TRY(real(vm, arguments[1]));
  const math::Tolerance tolerance = TRY(math::to_tolerance(vm, arguments[2], arguments[3]));
  if (first == second || std::isinf(first) || std::isinf(second)) return Value::boolean(first == second);
  return Value::boolean(tolerance.allows(std::fabs(second - first), std::fabs(first), std::fabs(second)));
}

constexpr FunctionSpec functions[] = {
    {"acos(x, /)", unary<std::acos>},
    {"acosh(x, /)", unary<std::acosh>},
    {"asin(x, /)", unary<std::asin>},
    {"asinh(x, /)", unary<std::asinh>},
    {"atan(x, /)", unary<std::atan>},
    {"atan2(y, x, /)", binary<std::atan2>},
    {"atanh(x, /)", unary<std::atanh>},
    {"cbrt(x, /)", unary<std::cbrt>},
    {"ceil(x, /)", to_integer<std::ceil, Special::ceil>},
    {"copysign(x, y, /)", binary<std::copysign>},
    {"cos(x, /)", unary<std::cos>},
    {"cosh(x, /)", unary<std::cosh, Infinity::is_overflow>},
    {"degrees(x, /)", unary<to_degrees, Infinity::is_fine>},
    {"erf(x, /)", unary<std::erf>},
    {"erfc(x, /)", unary<std::erfc>},
    {"exp(x, /)", unary<std::exp, Infinity::is_overflow>},
    {"exp2(x, /)", unary<std::exp2, Infinity::is_overflow>},
    {"expm1(x, /)", unary<std::expm1, Infinity::is_overflow>},
    {"fabs(x, /)", unary<std::fabs>},
    {"floor(x, /)", to_integer<std::floor, Special::floor>},
    {"fmod(x, y, /)", binary<std::fmod>},
    {"frexp(x, /)", frexp},
    {"gamma(x, /)", gamma},
    {"isclose(a, b, *, rel_tol=, abs_tol=)", isclose},
    {"isfinite(x, /)", isfinite},
    {"isinf(x, /)", isinf},
    {"isnan(x, /)", isnan},
    {"ldexp(x, i, /)", ldexp},
    {"lgamma(x, /)", lgamma},
    {"log(x, base=, /)", log},
    {"log10(x, /)", fixed_base_log<std::log10>},
    {"log1p(x, /)", unary<std::log1p>},
    {"log2(x, /)", fixed_base_log<std::log2>},
    {"modf(x, /)", modf},
    {"nextafter(x, y, /)", binary<std::nextafter>},
    {"pow(x, y, /)", pow},
    {"radians(x, /)", unary<to_radians>},
    {"remainder(x, y, /)", binary<std::remainder>},
    {"sin(x, /)", unary<std::sin>},
    {"sinh(x, /)", unary<std::sinh, Infinity::is_overflow>},
    {"sqrt(x, /)", unary<std::sqrt>},
    {"tan(x, /)", unary<std::tan>},
    {"tanh(x, /)", unary<std::tanh>},
    {"trunc(x, /)", to_integer<std::trunc, Special::trunc>},
    {"ulp(x, /)", unary<unit_in_last_place>},
};

bool initialize(Vm& vm, Module* module) {
  define_functions(vm, module->globals, math::integer_functions, "math");
  define_functions(vm, module->globals, math::vector_functions, "math");
  math::define_constants(vm, module);
  return true;
}

}  // namespace

Result<math::Tolerance> math::to_tolerance(Vm& vm, Value relative, Value absolute) {
  const Tolerance tolerance{relative ? TRY(to_double(vm, relative)) : 1e-9,
                            absolute ? TRY(to_double(vm, absolute)) : 0};
  if (tolerance.relative < 0 || tolerance.absolute < 0)
    return raise(vm, Error::ValueError, "tolerances must be non-negative");
  return tolerance;
}

void math::define_constants(Vm& vm, Module* module) {
  define(vm, module, "pi", Value::floating(std::numbers::pi));
  define(vm, module, "e", Value::floating(std::numbers::e));
  define(vm, module, "tau", Value::floating(2 * std::numbers::pi));
  define(vm, module, "inf", Value::floating(HUGE_VAL));
  define(vm, module, "nan", Value::floating(std::nan("")));
}

extern const ModuleSpec math_module{.name = "math", .functions = functions, .initialize = initialize};

}  // namespace viper
