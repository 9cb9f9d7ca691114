// Records the usual arithmetic on complex numbers, whose parts then stay in registers.
#include "runtime/objects/complex.h"

#include <cmath>

#include "jit/recorder/recorder.h"

namespace viper::jit {
namespace {

using enum Opcode;

constexpr Member real_part{{offsetof(Complex, number.real), Region::immutable}, Type::floating};
constexpr Member imaginary_part{{offsetof(Complex, number.imaginary), Region::immutable}, Type::floating};

}  // namespace

bool Recorder::is_complex(Ref ref) const { return class_of(vm, value(ref))->spec == &complex_type; }

Ref Recorder::new_complex(ComplexParts parts) {
  const Shape* shape = root_shape_for(vm, class_for(vm, complex_type), sizeof(Complex));
  const Ref number = allocate(shape->id, Layout::native, sizeof(Complex));
  store(number, real_part, parts.real);
  store(number, imaginary_part, parts.imaginary);
  return number;
}

// Of a complex number, or of what `is_number`.
Recorder::ComplexParts Recorder::parts_of(Ref number) {
  if (is_number(number)) return {as_number(number), floating(0)};
  guard_shape(number);
  return {load(number, real_part), load(number, imaginary_part)};
}

Ref Recorder::complex_arithmetic(BinaryOperator operation, Ref left, Ref right) {
  const auto is_operand = [&](Ref ref) { return is_complex(ref) || is_number(ref); };
  if (operation > BinaryOperator::multiply || !is_operand(left) || !is_operand(right)) return Ref::none;
  const auto [a, b] = parts_of(left);
  const auto [c, d] = parts_of(right);
  if (operation != BinaryOperator::multiply)
    return new_complex({float_arithmetic(operation, a, c), float_arithmetic(operation, b, d)});
  const std::array products{apply(float_multiply, a, c), apply(float_multiply, b, d), apply(float_multiply, a, d),
                            apply(float_multiply, b, c)};
  return new_complex({apply(float_subtract, products[0], products[1]), apply(float_add, products[2], products[3])});
}

// Ref::none unless it is finite.
Ref Recorder::complex_magnitude(Ref number) {
  const ComplexParts parts = parts_of(number);
  const Ref magnitude = call(helper::hypotenuse, {parts.real, parts.imaginary});
  return observe(apply(float_less, magnitude, floating(INFINITY))) ? apply(box_float, magnitude) : Ref::none;
}

}  // namespace viper::jit
