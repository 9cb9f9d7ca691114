// Hashing and comparing the values that need no script code for it, which is what makes containers fast.
#pragma once

#include "runtime/objects/str.h"
#include "runtime/protocols/operators.h"

namespace viper {

constexpr std::int64_t small_int_hash(std::int64_t number) { return number == -1 ? -2 : number; }

// CPython's tuple hash, which is a round of xxHash for each item.
class TupleHasher {
 public:
  void add(std::int64_t item_hash) {
    state_ = std::rotl(state_ + static_cast<std::uint64_t>(item_hash) * prime_2, 31) * prime_1;
  }
  std::int64_t finish(std::int64_t length) const {
    const auto hash = static_cast<std::int64_t>(state_ + (static_cast<std::uint64_t>(length) ^ prime_5 ^ 3527539));
    return hash == -1 ? 1546275796 : hash;
  }

 private:
  static constexpr std::uint64_t prime_1 = 11400714785074694791U;
  static constexpr std::uint64_t prime_2 = 14029467366897019727U;
  static constexpr std::uint64_t prime_5 = 2870177450012600261U;
  std::uint64_t state_ = prime_5;
};

// Tuples nested deeper than this are not plain, which bounds the recursion.
inline constexpr int deepest_plain_tuple = 3;

inline constexpr std::int64_t no_plain_hash = -1;  // no value hashes to it
std::int64_t plain_hash_of_other(Vm& vm, Value key, int depth);
inline std::int64_t plain_hash(Vm& vm, Value key, int depth = 0) {
  if (key.is_small_int()) return small_int_hash(key.as_small_int());
  if (key.is_exact<Str>()) return str_hash(vm, key.as<Str>());
  return plain_hash_of_other(vm, key, depth);
}
inline Result<std::int64_t> key_hash(Vm& vm, Value key) {
  const std::int64_t hash = plain_hash(vm, key);
  if (hash != no_plain_hash) return hash;
  return hash_of(vm, key);
}

enum class Match : std::uint8_t { different, same, unknown };
Match match_distinct_words(Vm& vm, Value left, Value right, int depth);
// What `is_equal` would say, where that is evident.
inline Match match_plainly(Vm& vm, Value left, Value right, int depth = 0) {
  if (left == right) return Match::same;
  if (left.is_small_int() && right.is_small_int()) return Match::different;
  return match_distinct_words(vm, left, right, depth);
}
inline Result<bool> items_equal(Vm& vm, Value left, Value right) {
  const Match match = match_plainly(vm, left, right);
  if (match != Match::unknown) return match == Match::same;
  return is_equal(vm, left, right);
}

// The truth of `left < right`.
Result<bool> is_less_other(Vm& vm, Value left, Value right);
inline Result<bool> is_less(Vm& vm, Value left, Value right) {
  if (left.is_small_int() && right.is_small_int()) return left.as_small_int() < right.as_small_int();
  return is_less_other(vm, left, right);
}

// A double holds every small int exactly, so the two kinds can be compared as doubles.
inline bool is_immediate_number(Value value) { return value.bits() >= Value::float_offset; }
inline double immediate_number(Value value) {
  return value.is_small_int() ? static_cast<double>(value.as_small_int()) : value.as_float();
}

}  // namespace viper
