// The class complex. The arithmetic is spelled out, since std::complex rounds and treats infinities differently.
#include "runtime/objects/complex.h"

#include <cerrno>
#include <cmath>

#include "runtime/objects/int_math.h"
#include "runtime/objects/number_format.h"
#include "runtime/objects/number_parse.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

bool has_stray_underscore(const Str* text) {
  const auto is_digit = [&](std::int64_t index) {
    return index >= 0 && index < text->length && text->at(index) >= '0' && text->at(index) <= '9';
  };
  for (std::int64_t index = 0; index < text->length; ++index)
    if (text->at(index) == '_' && !(is_digit(index - 1) && is_digit(index + 1))) return true;
  return false;
}

ComplexNumber number_of(Value complex) { return complex.as<Complex>()->number; }
bool is_zero(ComplexNumber number) { return number.real == 0 && number.imaginary == 0; }

Value new_instance(Vm& vm, Class* type, ComplexNumber number) {
  auto* instance = allocate_instance<Complex>(vm, type);
  instance->number = number;
  return instance;
}

ComplexNumber product(ComplexNumber left, ComplexNumber right) {
  return {left.real * right.real - left.imaginary * right.imaginary,
          left.real * right.imaginary + left.imaginary * right.real};
}

ComplexNumber whole_power(ComplexNumber base, int exponent) {
  ComplexNumber result{1, 0};
  for (; exponent != 0; exponent >>= 1) {
    if ((exponent & 1) != 0) result = product(result, base);
    base = product(base, base);
  }
  return result;
}

ComplexNumber polar_power(ComplexNumber base, ComplexNumber exponent) {
  const double magnitude = std::hypot(base.real, base.imaginary);
  const double angle = std::atan2(base.imaginary, base.real);
  double length = std::pow(magnitude, exponent.real);
  double phase = angle * exponent.real;
  if (exponent.imaginary != 0) {
    length /= std::exp(angle * exponent.imaginary);
    phase += exponent.imaginary * std::log(magnitude);
  }
  return {length * std::cos(phase), length * std::sin(phase)};
}

// What `__complex__` gives, or the value itself if it has no such method.
Value through_complex_method(Vm& vm, Value value) {
  const Value method = value.is_object() ? find_special(vm, value, Special::to_complex) : Value();
  if (!method) return value;
  const Value result = TRY(call_found(vm, method, value, {}));
  if (is_complex(vm, result)) return result;
  return raise(vm, Error::TypeError, "__complex__ returned non-complex (type {})", type_name(vm, result));
}

bool is_number(Vm& vm, Value value) {
  return !value.is_object()
             ? value.is_float() || is_int(value)
             : is_complex(vm, value) || find_special(vm, value, Special::to_float) || has_index(vm, value);
}

Result<ComplexNumber> from_parts(Vm& vm, Value first, Value second) {
  if (first.is<Str>()) {
    if (second) return raise(vm, Error::TypeError, "complex() can't take second arg if first is a string");
    if (ComplexNumber number; parse_complex(to_ascii_number(first.as<Str>()), number)) return number;
    if (has_stray_underscore(first.as<Str>()))
      return raise(vm, Error::ValueError, "could not convert string to complex: {}", TRY(repr_of(vm, first)));
    return raise(vm, Error::ValueError, "complex() arg is a malformed string");
  }
  if (second.is<Str>()) return raise(vm, Error::TypeError, "complex() second arg can't be a string");
  first = TRY(through_complex_method(vm, first));
  if (!is_number(vm, first))
    return raise(vm, Error::TypeError, "complex() first argument must be a string or a number, not '{}'",
                 type_name(vm, first));
  if (second && !is_number(vm, second))
    return raise(vm, Error::TypeError, "complex() second argument must be a number, not '{}'", type_name(vm, second));

  // first + second * 1j, without adding the zeros that would change the sign of a zero.
  const bool first_is_complex = is_complex(vm, first);
  ComplexNumber result = first_is_complex ? number_of(first) : ComplexNumber{TRY(convert_to_float(vm, first)), 0};
  if (!second) return result;
  if (is_complex(vm, second)) result.real -= number_of(second).imaginary;
  const double added = is_complex(vm, second) ? number_of(second).real : TRY(convert_to_float(vm, second));
  result.imaginary = first_is_complex ? result.imaginary + added : added;
  return result;
}

Value construct(Vm& vm, Class* type, Arguments arguments) {
  std::array<Value, 2> bound{arguments[0], arguments[1]};
  if (arguments.count > 2 || arguments.keywords != nullptr)
    MUST(bind_native(vm, "complex(real=, imag=)", arguments, bound));
  const auto [first, second] = bound;
  if (first && !second && type->spec == &complex_type && class_of(vm, first) == type) return first;
  return new_instance(vm, type, TRY(from_parts(vm, first ? first : Value::small_int(0), second)));
}

Result<std::int64_t> hash(Vm&, Value self) {
  const ComplexNumber number = number_of(self);
  const auto combined = static_cast<std::int64_t>(static_cast<std::uint64_t>(float_hash(number.real)) +
                                                  1000003 * static_cast<std::uint64_t>(float_hash(number.imaginary)));
  return combined == -1 ? -2 : combined;
}

Value compare(Vm& vm, Comparison comparison, Value self, Value other) {
  if (comparison != Comparison::equal && comparison != Comparison::not_equal) return Value::not_implemented();
  const auto [real, imaginary] = number_of(self);
  bool is_equal = false;
  if (is_int(other)) {
    is_equal = imaginary == 0 && !std::isnan(real) && compare_int_with_double(other, real) == 0;
  } else if (is_any_float(other)) {
    is_equal = imaginary == 0 && real == float_of(other);
  } else if (is_complex(vm, other)) {
    is_equal = real == number_of(other).real && imaginary == number_of(other).imaginary;
  } else {
    return Value::not_implemented();
  }
  return Value::boolean(is_equal == (comparison == Comparison::equal));
}

Result<ComplexNumber> operand_of(Vm& vm, Value operand) {
  if (is_any_float(operand)) return ComplexNumber{float_of(operand), 0};
  if (is_int(operand)) return ComplexNumber{TRY(int_to_double(vm, operand)), 0};
  return number_of(operand);
}

Value binary(Vm& vm, BinaryOperator operation, Value left, Value right) {
  for (const Value operand : {left, right})
    if (!is_any_float(operand) && !is_int(operand) && !is_complex(vm, operand)) return Value::not_implemented();
  const ComplexNumber first = TRY(operand_of(vm, left));
  const ComplexNumber second = TRY(operand_of(vm, right));
  switch (operation) {
    case BinaryOperator::add: return new_complex(vm, first.real + second.real, first.imaginary + second.imaginary);
    case BinaryOperator::subtract: return new_complex(vm, first.real - second.real, first.imaginary - second.imaginary);
    case BinaryOperator::multiply: return new_complex(vm, product(first, second));
    case BinaryOperator::divide:
      if (is_zero(second)) return raise(vm, Error::ZeroDivisionError, "complex division by zero");
      return new_complex(vm, complex_quotient(first, second));
    case BinaryOperator::power: return complex_power(vm, first, second);
    default: return Value::not_implemented();
  }
}

Value exact_complex(Vm& vm, Value self) {
  return class_of(vm, self)->spec == &complex_type ? self : new_complex(vm, number_of(self));
}

Value unary(Vm& vm, UnaryOperator operation, Value self) {
  const ComplexNumber number = number_of(self);
  if (operation == UnaryOperator::absolute) return Value::floating(TRY(complex_magnitude(vm, number)));
  return operation == UnaryOperator::negate ? new_complex(vm, -number.real, -number.imaginary)
                                            : exact_complex(vm, self);
}

Value real_part(Vm&, Value self) { return Value::floating(number_of(self).real); }
Value imaginary_part(Vm&, Value self) { return Value::floating(number_of(self).imaginary); }

Value conjugate(Vm& vm, Arguments arguments) {
  const ComplexNumber number = number_of(arguments[0]);
  return new_complex(vm, number.real, -number.imaginary);
}

Value new_arguments(Vm& vm, Arguments arguments) {
  return new_tuple(vm, {real_part(vm, arguments[0]), imaginary_part(vm, arguments[0])});
}

constexpr FunctionSpec methods[] = {
    {"__complex__()", [](Vm& vm, Arguments arguments) { return exact_complex(vm, arguments[0]); }},
    {"__getnewargs__()", new_arguments},
    {"conjugate()", conjugate},
};
constexpr PropertySpec properties[] = {{"real", real_part}, {"imag", imaginary_part}};

}  // namespace

Value new_complex(Vm& vm, double real, double imaginary) {
  return new_instance(vm, class_for(vm, complex_type), {real, imaginary});
}

Result<ComplexNumber> to_complex(Vm& vm, Value value) {
  if (!is_complex(vm, value)) value = TRY(through_complex_method(vm, value));
  if (is_complex(vm, value)) return number_of(value);
  return ComplexNumber{TRY(to_double(vm, value)), 0};
}

// Smith's method: dividing through by the divisor's larger part avoids needless overflow.
ComplexNumber complex_quotient(ComplexNumber dividend, ComplexNumber divisor) {
  if (std::fabs(divisor.real) >= std::fabs(divisor.imaginary)) {
    const double ratio = divisor.imaginary / divisor.real;
    const double scale = divisor.real + divisor.imaginary * ratio;
    return {(dividend.real + dividend.imaginary * ratio) / scale, (dividend.imaginary - dividend.real * ratio) / scale};
  }
  const double ratio = divisor.real / divisor.imaginary;
  const double scale = divisor.real * ratio + divisor.imaginary;
  return {(dividend.real * ratio + dividend.imaginary) / scale, (dividend.imaginary * ratio - dividend.real) / scale};
}

Value complex_power(Vm& vm, ComplexNumber base, ComplexNumber exponent) {
  const auto undefined = [&] { return raise(vm, Error::ZeroDivisionError, "0.0 to a negative or complex power"); };
  ComplexNumber result;
  if (exponent.imaginary == 0 && exponent.real == std::floor(exponent.real) && std::fabs(exponent.real) <= 100) {
    result = whole_power(base, static_cast<int>(std::fabs(exponent.real)));
    if (exponent.real < 0 && is_zero(result)) return undefined();
    if (exponent.real <= 0) result = complex_quotient({1, 0}, result);
  } else if (!is_zero(base)) {
    errno = 0;
    result = polar_power(base, exponent);
    if (errno == EDOM) return undefined();  // Its angle is infinite.
  } else if (exponent.imaginary != 0 || exponent.real < 0) {
    return undefined();
  }
  if (std::isinf(result.real) || std::isinf(result.imaginary))
    return raise(vm, Error::OverflowError, "complex exponentiation");
  return new_complex(vm, result);
}

Result<double> complex_magnitude(Vm& vm, ComplexNumber number) {
  const double magnitude = std::hypot(number.real, number.imaginary);
  if (std::isinf(magnitude) && std::isfinite(number.real) && std::isfinite(number.imaginary))
    return raise(vm, Error::OverflowError, "absolute value too large");
  return magnitude;
}

constinit const TypeSpec complex_type{
    .name = "complex",
    .can_subclass = true,
    .construct = construct,
    .repr = complex_repr,
    .format = format_complex,
    .hash = hash,
    .truth = [](Vm&, Value self) -> Result<bool> { return !is_zero(number_of(self)); },
    .compare = compare,
    .binary = binary,
    .binary_operators = operator_set(BinaryOperator::add, BinaryOperator::subtract, BinaryOperator::multiply,
                                     BinaryOperator::divide, BinaryOperator::power),
    .unary = unary,
    .unary_operators = operator_set(UnaryOperator::negate, UnaryOperator::plus, UnaryOperator::absolute),
    .methods = methods,
    .properties = properties,
};

}  // namespace viper
