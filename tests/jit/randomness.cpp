#include "tests/jit/randomness.h"

#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "jit/trace/execute.h"
#include "runtime/objects/list.h"
#include "runtime/objects/tuple.h"

namespace viper::jit::testing {

std::vector<std::uint64_t> seeds(std::uint64_t count) {
  std::uint64_t first = 1;
  std::uint64_t last = count;
  if (const char* setting = std::getenv("VJIT_SEEDS")) {
    char* rest = nullptr;
    first = std::strtoull(setting, &rest, 10);
    last = *rest == '-' ? std::strtoull(rest + 1, nullptr, 10) : first;
  }
  std::vector<std::uint64_t> result;
  for (std::uint64_t seed = first; seed <= last; ++seed) result.push_back(seed);
  return result;
}

void announce(std::uint64_t seed) {
  if (std::getenv("VJIT_SEEDS") != nullptr) std::fputs(("seed " + std::to_string(seed) + "\r").c_str(), stderr);
}

std::span<const std::int64_t> edge_integers() {
  constexpr std::int64_t small = Value::max_small_int;
  static constexpr std::int64_t edges[] = {0,
                                           1,
                                           -1,
                                           2,
                                           -2,
                                           3,
                                           5,
                                           7,
                                           -7,
                                           8,
                                           10,
                                           63,
                                           64,
                                           127,
                                           128,
                                           -129,
                                           255,
                                           256,
                                           1000003,
                                           0x7FFFFFFF,
                                           0x80000000,
                                           0xFFFFFFFF,
                                           1LL << 32,
                                           -0x80000000LL,
                                           -0x80000001LL,
                                           3037000500,
                                           small,
                                           small + 1,
                                           -small - 1,
                                           -small - 2,
                                           1LL << 62,
                                           -(1LL << 62),
                                           INT64_MAX - 1,
                                           INT64_MAX,
                                           INT64_MIN,
                                           INT64_MIN + 1};
  return edges;
}

// SplitMix64.
std::uint64_t Random::bits() {
  std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
  mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
  return mixed ^ (mixed >> 31);
}

std::int64_t Random::integer() {
  if (one_in(2)) return static_cast<std::int64_t>(below(14)) - 3;
  if (one_in(2)) return pick(edge_integers());
  const std::size_t shift = below(64);
  return static_cast<std::int64_t>(bits()) >> shift;
}

double Random::floating() {
  if (one_in(4)) return pick<double>({0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 1e300, 5e-324, 0x1p63, -0x1p63, HUGE_VAL, NAN});
  return static_cast<double>(integer()) / 4;
}

void Description::add(Type type, Word word) {
  const Value value = Value::from_bits(word);
  if (type == Type::integer) {
    text_ += std::to_string(static_cast<std::int64_t>(word));
  } else if (type == Type::floating) {
    // Which of two NaNs an operation gives depends on the order of its operands.
    text_ += std::isnan(std::bit_cast<double>(word)) ? "nan" : "f" + std::to_string(word);
  } else if (value.is_float()) {
    text_ += "float:";
    return add(Type::floating, word_of(value.as_float()));
  } else if (is_wide_int(value)) {
    text_ += value.is_small_int() ? "int:" : "wide:";
    return add(Type::integer, compute(Opcode::unbox_wide_int, {&word, 1}, 0));
  } else if (is_uint(value)) {
    text_ += "unsigned:";
    return add(Type::integer, compute(Opcode::unbox_uint, {&word, 1}, 0));
  } else if (value.is_object()) {
    const auto [entry, is_new] = numbers_.try_emplace(value.as_object(), objects_.size());
    if (is_new) objects_.push_back(value.as_object());
    text_ += "#" + std::to_string(entry->second);
  } else {
    text_ += "singleton:" + std::to_string(word);
  }
  text_ += ' ';
}

void Description::add_contents(const Object* object) {
  for (const Word word : {Word{static_cast<std::uint32_t>(object->shape)}, Word{object->flags}, Word{object->gc_flags}})
    add(Type::integer, word);
  if (object->layout == Layout::list) {
    for (const Value item : static_cast<const List*>(object)->span()) add(item);
  } else if (object->layout == Layout::tuple) {
    for (const Value item : static_cast<const Tuple*>(object)->span()) add(item);
  } else if (is_record(object)) {
    const auto* record = static_cast<const Record*>(object);
    for (const Value value : record->values) add(value);
    for (const std::int64_t number : record->integers) add(Type::integer, word_of(number));
    for (const double number : record->floats) add(Type::floating, word_of(number));
    for (const std::uint32_t half : record->halves) add(Type::integer, half);
    add(Type::integer, word_of(record->bytes));
  } else {
    add(Type::integer, word_of(object));
  }
}

std::string Description::finish() {
  for (std::size_t number = 0; number < objects_.size(); ++number) {
    text_ += "\n#" + std::to_string(number) + " = ";
    add_contents(objects_[number]);
  }
  return text_;
}

}  // namespace viper::jit::testing
