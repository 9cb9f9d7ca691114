// The gamma function by Lanczos's approximation. The C library's differs from CPython's in the last digits, so this
// uses the same published parameters as CPython: 13 terms, as a ratio of polynomials.
#include <cmath>
#include <numbers>

#include "runtime/modules/math/math_parts.h"

namespace viper::math {
namespace {

using std::numbers::pi;

constexpr double lanczos_g = 6.024680040776729583740234375;
constexpr double lanczos_offset = lanczos_g - 0.5;

struct Term {
  double numerator;
  double denominator;
};
constexpr std::array<Term, 13> lanczos_terms{{
    {23531376880.410759688572, 0},
    {42919803642.649098768958, 39916800},
    {35711959237.355668049440, 120543840},
    {17921034426.037209699920, 150917976},
    {6039542586.3520280050643, 105258076},
    {1439720407.3117216736632, 45995730},
    {248874557.86205415651146, 13339535},
    {31426415.585400194380614, 2637558},
    {2876370.6289353724412254, 357423},
    {186056.26539522349504029, 32670},
    {8071.6720023658162106380, 1925},
    {210.82427775157934587251, 66},
    {2.5066282746310002701649, 1},
}};

double lanczos_sum(double positive) {
  Term sum{0, 0};
  if (positive < 5) {
    for (auto term = lanczos_terms.rbegin(); term != lanczos_terms.rend(); ++term)
      sum = {sum.numerator * positive + term->numerator, sum.denominator * positive + term->denominator};
  } else {  // In powers of the reciprocal, which cannot overflow.
    for (const Term& term : lanczos_terms)
      sum = {sum.numerator / positive + term.numerator, sum.denominator / positive + term.denominator};
  }
  return sum.numerator / sum.denominator;
}

// sin(pi * positive), reduced exactly before pi's rounding error can grow.
double sine_of_half_turns(double positive) {
  const double turn = std::fmod(positive, 2);
  switch (static_cast<int>(std::round(2 * turn))) {
    case 0: return std::sin(pi * turn);
    case 1: return std::cos(pi * (turn - 0.5));
    case 2: return std::sin(pi * (1 - turn));
    case 3: return -std::cos(pi * (turn - 1.5));
    default: return std::sin(pi * (turn - 2));
  }
}

}  // namespace

double gamma(double number) {
  if (number == std::floor(number) && number <= 23) {  // These factorials are exact.
    double product = 1;
    for (int factor = 2; factor < number; ++factor) product *= factor;
    return product;
  }
  const double size = std::fabs(number);
  if (size < 1e-20) return 1 / number;
  if (size > 200) return number < 0 ? -0.0 / sine_of_half_turns(size) : HUGE_VAL;

  const double shifted = size + lanczos_offset;
  const double lost = size > lanczos_offset ? (shifted - size) - lanczos_offset : (shifted - lanczos_offset) - size;
  const double correction = lost * lanczos_g / shifted;
  // A power that would overflow is applied in two halves.
  const bool in_halves = size >= 140;
  const double power = std::pow(shifted, in_halves ? size / 2 - 0.25 : size - 0.5);
  const double second_power = in_halves ? power : 1;
  if (number < 0) {
    const double reflected = -pi / sine_of_half_turns(size) / size * std::exp(shifted) / lanczos_sum(size);
    return (reflected - correction * reflected) / power / second_power;
  }
  const double scaled = lanczos_sum(size) / std::exp(shifted);
  return (scaled + correction * scaled) * power * second_power;
}

double log_gamma(double number) {
  if (number == 1 || number == 2) return 0;
  const double size = std::fabs(number);
  if (size < 1e-20) return -std::log(size);
  const double result =
      (std::log(lanczos_sum(size)) - lanczos_g) + (size - 0.5) * (std::log(size + lanczos_g - 0.5) - 1);
  if (number > 0) return result;
  constexpr double log_pi = 1.1447298858494001741434;
  return log_pi - std::log(std::fabs(sine_of_half_turns(size))) - std::log(size) - result;
}

}  // namespace viper::math
