// The `cmath` module.
//
// Finite arguments use Kahan's formulas ("Branch Cuts for Complex Elementary Functions"), evaluated in the order that
// gives CPython's last digits. Infinities and NaNs go to the C library, as both follow Annex G of the C standard.
#include <cfloat>
#include <cmath>
#include <numbers>

#include "runtime/modules/math/math_parts.h"
#include "runtime/objects/complex.h"
#include "runtime/objects/module.h"
#include "runtime/objects/tuple.h"

namespace viper {
namespace {

using std::numbers::ln2;
using std::numbers::pi;
using Number = ComplexNumber;
using LibraryNumber = __complex__ double;

// Beyond this, intermediate results could overflow.
constexpr double large = DBL_MAX / 4;

bool is_finite(Number z) { return std::isfinite(z.real) && std::isfinite(z.imaginary); }
bool is_infinite(Number z) { return std::isinf(z.real) || std::isinf(z.imaginary); }
bool is_nan(Number z) { return std::isnan(z.real) || std::isnan(z.imaginary); }
bool is_large(Number z) { return std::fabs(z.real) > large || std::fabs(z.imaginary) > large; }
bool is_tiny(Number z) { return std::fabs(z.real) < DBL_MIN && std::fabs(z.imaginary) < DBL_MIN; }
bool exponential_is_large(double exponent) { return exponent > std::log(large); }

LibraryNumber to_library(Number z) { return std::bit_cast<LibraryNumber>(z); }
Number from_library(LibraryNumber z) { return {__real__ z, __imag__ z}; }

// The standard leaves the sign open where the other part is a NaN; CPython takes the positive one.
Number with_positive_parts(Number z) { return {std::fabs(z.real), std::fabs(z.imaginary)}; }

double log_of_large(Number z, int doublings) {
  return std::log(std::hypot(z.real / 2, z.imaginary / 2)) + ln2 * doublings;
}

Number square_root(Number z) {
  if (!is_finite(z)) {
    const Number root = from_library(__builtin_csqrt(to_library(z)));
    return std::isnan(z.imaginary) ? with_positive_parts(root) : root;
  }
  if (z.real == 0 && z.imaginary == 0) return {0, z.imaginary};
  const auto [x, y] = with_positive_parts(z);
  const double larger = is_tiny(z) ? std::sqrt(x * 0x1p53 + std::hypot(x * 0x1p53, y * 0x1p53)) * 0x1p-27
                                   : 2 * std::sqrt(x / 8 + std::hypot(x / 8, y / 8));
  const double smaller = y / (2 * larger);
  if (z.real >= 0) return {larger, std::copysign(smaller, z.imaginary)};
  return {smaller, std::copysign(larger, z.imaginary)};
}

Number logarithm(Number z) {
  if (!is_finite(z)) return from_library(__builtin_clog(to_library(z)));
  const double angle = std::atan2(z.imaginary, z.real);
  if (is_large(z)) return {log_of_large(z, 1), angle};
  if (is_tiny(z)) return {std::log(std::hypot(z.real * 0x1p53, z.imaginary * 0x1p53)) - 53 * ln2, angle};
  const double magnitude = std::hypot(z.real, z.imaginary);
  if (magnitude < 0.71 || magnitude > 1.73) return {std::log(magnitude), angle};
  const double longer = std::fmax(std::fabs(z.real), std::fabs(z.imaginary));
  const double shorter = std::fmin(std::fabs(z.real), std::fabs(z.imaginary));
  return {std::log1p((longer - 1) * (longer + 1) + shorter * shorter) / 2, angle};
}

Number common_logarithm(Number z) {
  const Number natural = logarithm(z);
  return {natural.real / std::numbers::ln10, natural.imaginary / std::numbers::ln10};
}

Number exponential(Number z) {
  if (!is_finite(z)) {
    const Number result = from_library(__builtin_cexp(to_library(z)));
    return std::isfinite(z.imaginary) ? result : with_positive_parts(result);
  }
  // The magnitude alone may overflow where neither part does, so one factor of e is kept for last.
  const bool is_split = exponential_is_large(z.real);
  const double magnitude = std::exp(is_split ? z.real - 1 : z.real);
  const double last = is_split ? std::numbers::e : 1;
  return {magnitude * std::cos(z.imaginary) * last, magnitude * std::sin(z.imaginary) * last};
}

Number hyperbolic(Number z, double (*with_cosine)(double), double (*with_sine)(double)) {
  const bool is_split = exponential_is_large(std::fabs(z.real));
  const double x = is_split ? z.real - std::copysign(1.0, z.real) : z.real;
  const double last = is_split ? std::numbers::e : 1;
  return {std::cos(z.imaginary) * with_cosine(x) * last, std::sin(z.imaginary) * with_sine(x) * last};
}

Number hyperbolic_cosine(Number z) {
  if (is_finite(z)) return hyperbolic(z, std::cosh, std::sinh);
  const Number result = from_library(__builtin_ccosh(to_library(z)));
  return is_nan(result) ? with_positive_parts(result) : result;
}

Number hyperbolic_sine(Number z) {
  if (is_finite(z)) return hyperbolic(z, std::sinh, std::cosh);
  const Number result = from_library(__builtin_csinh(to_library(z)));
  return std::isfinite(z.imaginary) ? result : with_positive_parts(result);
}

Number hyperbolic_tangent(Number z) {
  if (!std::isfinite(z.imaginary)) return std::isinf(z.real) ? Number{std::copysign(1.0, z.real), 0} : Number{NAN, NAN};
  if (std::isnan(z.real)) return {z.real, z.imaginary == 0 ? z.imaginary : z.real};
  if (exponential_is_large(std::fabs(z.real)))
    return {std::copysign(1.0, z.real),
            4 * std::sin(z.imaginary) * std::cos(z.imaginary) * std::exp(-2 * std::fabs(z.real))};
  const double across = std::tanh(z.real);
  const double along = std::tan(z.imaginary);
  const double secant = 1 / std::cosh(z.real);
  const double scale = 1 + (across * along) * (across * along);
  return {across * (1 + along * along) / scale, along / scale * secant * secant};
}

Number inverse_cosine(Number z) {
  if (!is_finite(z)) {
    const Number result = from_library(__builtin_cacos(to_library(z)));
    return std::isnan(z.imaginary) ? with_positive_parts(result) : result;
  }
  if (is_large(z)) return {std::atan2(std::fabs(z.imaginary), z.real), std::copysign(log_of_large(z, 2), -z.imaginary)};
  const Number below = square_root({1 - z.real, -z.imaginary});
  const Number above = square_root({1 + z.real, z.imaginary});
  return {2 * std::atan2(below.real, above.real),
          std::asinh(above.real * below.imaginary - above.imaginary * below.real)};
}

Number inverse_hyperbolic_cosine(Number z) {
  if (!is_finite(z))
    return is_nan(z) ? Number{is_infinite(z) ? HUGE_VAL : NAN, NAN} : from_library(__builtin_cacosh(to_library(z)));
  if (is_large(z)) return {log_of_large(z, 2), std::atan2(z.imaginary, z.real)};
  const Number below = square_root({z.real - 1, z.imaginary});
  const Number above = square_root({z.real + 1, z.imaginary});
  return {std::asinh(below.real * above.real + below.imaginary * above.imaginary),
          2 * std::atan2(below.imaginary, above.real)};
}

Number inverse_hyperbolic_sine(Number z) {
  if (!is_finite(z))
    return from_library(__builtin_casinh(to_library({std::isnan(z.real) ? NAN : z.real, z.imaginary})));
  if (is_large(z)) return {std::copysign(log_of_large(z, 2), z.real), std::atan2(z.imaginary, std::fabs(z.real))};
  const Number first = square_root({1 + z.imaginary, -z.real});
  const Number second = square_root({1 - z.imaginary, z.real});
  return {std::asinh(first.real * second.imaginary - second.real * first.imaginary),
          std::atan2(z.imaginary, first.real * second.real - first.imaginary * second.imaginary)};
}

Number inverse_hyperbolic_tangent(Number z) {
  if (!is_finite(z))
    return from_library(__builtin_catanh(to_library({std::isnan(z.real) ? NAN : z.real, z.imaginary})));
  const auto [x, y] = z;
  if (x < 0) {
    const Number mirrored = inverse_hyperbolic_tangent({-x, -y});
    return {-mirrored.real, -mirrored.imaginary};
  }
  const double height = std::fabs(y);
  if (x > std::sqrt(large) || height > std::sqrt(large)) {
    const double half_magnitude = std::hypot(x / 2, y / 2);
    return {x / 4 / half_magnitude / half_magnitude, std::copysign(pi / 2, y)};
  }
  if (x == 1 && height < std::sqrt(DBL_MIN))
    return {-std::log(std::sqrt(height) / std::sqrt(std::hypot(height, 2))),
            std::copysign(std::atan2(2, -height) / 2, y)};
  return {std::log1p(4 * x / ((1 - x) * (1 - x) + height * height)) / 4,
          -std::atan2(-2 * y, (1 - x) * (1 + x) - height * height) / 2};
}

using ComplexFunction = Number (*)(Number);

// The circular counterpart of an odd hyperbolic function: -i * function(i * z).
template <ComplexFunction function>
Number rotated(Number z) {
  const Number result = function({-z.imaginary, z.real});
  return {result.imaginary, -result.real};
}

Number cosine(Number z) { return hyperbolic_cosine({-z.imaginary, z.real}); }

// What it means when a finite argument gives an infinite result.
enum class Infinity : std::uint8_t { is_pole, is_overflow };

Result<Number> apply(Vm& vm, ComplexFunction function, Value argument, Infinity meaning) {
  const Number z = TRY(to_complex(vm, argument));
  const Number result = function(z);
  if (is_infinite(result) && is_finite(z))
    return meaning == Infinity::is_pole ? math::raise_domain_error(vm) : math::raise_range_error(vm);
  if (is_nan(result) && !is_nan(z)) return math::raise_domain_error(vm);
  return result;
}

template <ComplexFunction function, Infinity meaning = Infinity::is_overflow>
Value unary(Vm& vm, Arguments arguments) {
  return new_complex(vm, TRY(apply(vm, function, arguments[0], meaning)));
}

Value log(Vm& vm, Arguments arguments) {
  if (!arguments[1]) return unary<logarithm, Infinity::is_pole>(vm, arguments);
  const Number natural = logarithm(TRY(to_complex(vm, arguments[0])));
  const Number base = TRY(apply(vm, logarithm, arguments[1], Infinity::is_pole));
  if (base.real == 0 && base.imaginary == 0) return math::raise_domain_error(vm);
  return new_complex(vm, complex_quotient(natural, base));
}

Value phase(Vm& vm, Arguments arguments) {
  const Number z = TRY(to_complex(vm, arguments[0]));
  return Value::floating(std::atan2(z.imaginary, z.real));
}

Value polar(Vm& vm, Arguments arguments) {
  const Number z = TRY(to_complex(vm, arguments[0]));
  const double magnitude = std::hypot(z.real, z.imaginary);
  if (std::isinf(magnitude) && is_finite(z)) return math::raise_range_error(vm);
  return new_tuple(vm, {Value::floating(magnitude), Value::floating(std::atan2(z.imaginary, z.real))});
}

Value rect(Vm& vm, Arguments arguments) {
  const double radius = TRY(to_double(vm, arguments[0]));
  const double angle = TRY(to_double(vm, arguments[1]));
  if (std::isinf(angle) && radius != 0 && !std::isnan(radius)) return math::raise_domain_error(vm);
  if (!std::isfinite(angle)) {
    if (radius == 0) return new_complex(vm, 0, 0);
    return new_complex(vm, std::isinf(radius) ? HUGE_VAL : NAN, NAN);
  }
  if (angle == 0) return new_complex(vm, radius, std::isnan(radius) ? 0 : angle * std::copysign(1.0, radius));
  return new_complex(vm, radius * std::cos(angle), radius * std::sin(angle));
}

template <bool (*test)(Number)>
Value predicate(Vm& vm, Arguments arguments) {
  return Value::boolean(test(TRY(to_complex(vm, arguments[0]))));
}

Value isclose(Vm& vm, Arguments arguments) {
  const Number first = TRY(to_complex(vm, arguments[0]));
  const Number second = TRY(to_complex(vm, arguments[1]));
  const math::Tolerance tolerance = TRY(math::to_tolerance(vm, arguments[2], arguments[3]));
  if (first.real == second.real && first.imaginary == second.imaginary) return Value::boolean(true);
  if (is_infinite(first) || is_infinite(second)) return Value::boolean(false);
  return Value::boolean(tolerance.allows(std::hypot(first.real - second.real, first.imaginary - second.imaginary),
                                         std::hypot(first.real, first.imaginary),
                                         std::hypot(second.real, second.imaginary)));
}

constexpr FunctionSpec functions[] = {
    {"acos(z, /)", unary<inverse_cosine>},
    {"acosh(z, /)", unary<inverse_hyperbolic_cosine>},
    {"asin(z, /)", unary<rotated<inverse_hyperbolic_sine>>},
    {"asinh(z, /)", unary<inverse_hyperbolic_sine>},
    {"atan(z, /)", unary<rotated<inverse_hyperbolic_tangent>, Infinity::is_pole>},
    {"atanh(z, /)", unary<inverse_hyperbolic_tangent, Infinity::is_pole>},
    {"cos(z, /)", unary<cosine>},
    {"cosh(z, /)", unary<hyperbolic_cosine>},
    {"exp(z, /)", unary<exponential>},
    {"isclose(a, b, *, rel_tol=, abs_tol=)", isclose},
    {"isfinite(z, /)", predicate<is_finite>},
    {"isinf(z, /)", predicate<is_infinite>},
    {"isnan(z, /)", predicate<is_nan>},
    {"log(z, base=, /)", log},
    {"log10(z, /)", unary<common_logarithm, Infinity::is_pole>},
    {"phase(z, /)", phase},
    {"polar(z, /)", polar},
    {"rect(r, phi, /)", rect},
    {"sin(z, /)", unary<rotated<hyperbolic_sine>>},
    {"sinh(z, /)", unary<hyperbolic_sine>},
    {"sqrt(z, /)", unary<square_root>},
    {"tan(z, /)", unary<rotated<hyperbolic_tangent>>},
    {"tanh(z, /)", unary<hyperbolic_tangent>},
};

bool initialize(Vm& vm, Module* module) {
  math::define_constants(vm, module);
  define(vm, module, "infj", new_complex(vm, 0, HUGE_VAL));
  define(vm, module, "nanj", new_complex(vm, 0, NAN));
  return true;
}

}  // namespace

extern const ModuleSpec cmath_module{.name = "cmath", .functions = functions, .initialize = initialize};

}  // namespace viper
