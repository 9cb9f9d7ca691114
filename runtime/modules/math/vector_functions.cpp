// The functions of `math` that combine many numbers.
#include <cmath>
#include <utility>
#include <vector>

#include "runtime/modules/math/math_parts.h"
#include "runtime/objects/float.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/operators.h"

namespace viper::math {
namespace {

// A result and what rounding took from it.
struct Exact {
  double rounded;
  double error;
};

Exact exact_sum(double larger, double smaller) {
  const double sum = larger + smaller;
  return {sum, smaller - (sum - larger)};
}

Exact exact_square(double number) {
  const double square = number * number;
  return {square, std::fma(number, number, -square)};
}

// Shewchuk's summation: the exact total is kept as doubles whose bits do not overlap, smallest first.
class ExactTotal {
 public:
  // False if the total overflows.
  bool add(double finite) {
    std::size_t kept = 0;
    for (double partial : partials_) {
      if (std::fabs(finite) < std::fabs(partial)) std::swap(finite, partial);
      const Exact sum = exact_sum(finite, partial);
      if (sum.error != 0) partials_[kept++] = sum.error;
      finite = sum.rounded;
    }
    partials_.resize(kept);
    if (finite != 0) partials_.push_back(finite);
    return std::isfinite(finite);
  }
  void clear() { partials_.clear(); }

  double rounded() const {
    if (partials_.empty()) return 0;
    std::size_t left = partials_.size() - 1;
    Exact total{partials_[left], 0};
    while (left > 0 && total.error == 0) total = exact_sum(total.rounded, partials_[--left]);
    // What looked like a tie is not one if the smaller partials lean the same way as the error.
    if (left > 0 && (total.error < 0) == (partials_[left - 1] < 0)) {
      const Exact other_side = exact_sum(total.rounded, 2 * total.error);
      if (other_side.error == 0) return other_side.rounded;
    }
    return total.rounded;
  }

 private:
  std::vector<double> partials_;
};

Value fsum(Vm& vm, Arguments arguments) {
  ExactTotal total;
  double not_finite = 0;
  double infinities = 0;
  MUST(for_each(vm, arguments[0], [&](Value item) -> bool {
    const double number = item.is_float() ? item.as_float() : TRY(to_double(vm, item));
    if (std::isfinite(number)) {
      if (total.add(number)) return true;
      return raise(vm, Error::OverflowError, "intermediate overflow in fsum");
    }
    not_finite += number;
    if (std::isinf(number)) infinities += number;
    total.clear();
    return true;
  }));
  if (std::isnan(infinities)) return raise(vm, Error::ValueError, "-inf + inf in fsum");
  return Value::floating(not_finite != 0 ? not_finite : total.rounded());
}

// Sums the squares in twice the precision and corrects the root once, which all but always rounds correctly.
double norm_of_scaled(std::span<const double> coordinates, double scale) {
  double total = 1;  // Larger than any square, as `exact_sum` requires.
  double errors = 0;
  const auto add = [&](Exact term) {
    const Exact sum = exact_sum(total, term.rounded);
    total = sum.rounded;
    errors += sum.error + term.error;
  };
  for (const double coordinate : coordinates) add(exact_square(coordinate * scale));
  const double root = std::sqrt(total - 1 + errors);
  const Exact square = exact_square(root);
  add({-square.rounded, -square.error});
  return (root + (total - 1 + errors) / (2 * root)) / scale;
}

double norm(std::span<double> coordinates) {
  double largest = 0;
  bool has_nan = false;
  for (const double coordinate : coordinates) {
    has_nan |= std::isnan(coordinate);
    if (std::fabs(coordinate) > largest) largest = std::fabs(coordinate);
  }
  if (has_nan && !std::isinf(largest)) return std::nan("");
  if (std::isinf(largest) || largest == 0 || coordinates.size() == 1) return largest;
  if (largest < 0x1p-1000 || largest > 0x1p1000) {  // The scale itself would not be a normal number.
    const double factor = largest < 1 ? 0x1p100 : 0x1p-100;
    for (double& coordinate : coordinates) coordinate *= factor;
    return norm(coordinates) / factor;
  }
  const std::uint64_t biased_exponent = std::bit_cast<std::uint64_t>(largest) >> 52;
  return norm_of_scaled(coordinates, std::bit_cast<double>((2045 - biased_exponent) << 52));
}

template <class Coordinate>
Value norm_of_each(std::size_t count, Coordinate coordinate_at) {
  std::array<double, 8> few;
  std::vector<double> many(count > few.size() ? count : 0);
  const std::span<double> coordinates(many.empty() ? few.data() : many.data(), count);
  for (std::size_t index = 0; index < count; ++index) coordinates[index] = TRY(coordinate_at(index));
  return Value::floating(norm(coordinates));
}

Value hypot(Vm& vm, Arguments arguments) {
  return norm_of_each(arguments.count, [&](std::size_t index) { return to_double(vm, arguments[index]); });
}

Value dist(Vm& vm, Arguments arguments) {
  const auto point = [&](Value given) { return (given.is<Tuple>() ? given.as<Tuple>() : to_tuple(vm, given)); };
  const Tuple* from = TRY(point(arguments[0]));
  const Tuple* to = TRY(point(arguments[1]));
  if (from->length != to->length)
    return raise(vm, Error::ValueError, "both points must have the same number of dimensions");
  return norm_of_each(from->span().size(), [&](std::size_t index) -> Result<double> {
    const double start = TRY(to_double(vm, from->span()[index]));
    return start - TRY(to_double(vm, to->span()[index]));
  });
}

Value prod(Vm& vm, Arguments arguments) {
  Value product = arguments[1] ? arguments[1] : Value::small_int(1);
  MUST(for_each(vm, arguments[0], [&](Value item) -> bool {
    product = TRY(binary_operation(vm, BinaryOperator::multiply, product, item));
    return true;
  }));
  return product;
}

constexpr FunctionSpec functions[] = {
    {"dist(p, q, /)", dist},
    {"fsum(seq, /)", fsum},
    {"hypot(*args)", hypot},
    {"prod(iterable, /, *, start=)", prod},
};

}  // namespace

constinit const std::span<const FunctionSpec> vector_functions = functions;

}  // namespace viper::math
