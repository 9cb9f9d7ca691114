// What the random tests share: seeds, edge values, one kind of object, and a way to compare two heaps.
#pragma once

#include <map>
#include <string>

#include "jit/trace/descriptors.h"

namespace viper::jit::testing {

// The first `count` seeds, unless the environment says otherwise: VJIT_SEEDS=17 or VJIT_SEEDS=1000-50000.
std::vector<std::uint64_t> seeds(std::uint64_t count);
// A crash prints no context, so with VJIT_SEEDS set each seed is written to stderr as it starts.
void announce(std::uint64_t seed);

std::span<const std::int64_t> edge_integers();

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits();
  std::size_t below(std::size_t limit) { return bits() % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  std::int64_t integer();
  double floating();

  template <class Items>
  auto pick(const Items& items) {
    return std::data(items)[below(std::size(items))];
  }
  template <class T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }

 private:
  std::uint64_t state_;
};

// No Shape has a record's id, so these tests never collect: their Vm has no `stack_base`.
struct Record : Object {
  std::array<Value, 4> values;
  std::array<std::int64_t, 4> integers;
  std::array<double, 4> floats;
  std::array<std::uint32_t, 4> halves;
  std::array<std::uint8_t, 8> bytes;
};
constexpr ShapeId record_shape(std::size_t number) { return static_cast<ShapeId>(1000 + number); }
constexpr Allocation record_allocation(ShapeId shape) { return {shape, Layout::object, 0, sizeof(Record)}; }
inline bool is_record(Value value) { return value.is_object() && value.as_object()->shape >= record_shape(0); }

// Spells out all that a value reaches. Objects are numbered as they are met, so identity counts and addresses do not.
class Description {
 public:
  void add(Type type, Word word);
  void add(Value value) { add(Type::reference, value.bits()); }
  std::string finish();

 private:
  void add_contents(const Object* object);

  std::string text_;
  std::map<const Object*, std::size_t> numbers_;
  std::vector<const Object*> objects_;
};

}  // namespace viper::jit::testing
