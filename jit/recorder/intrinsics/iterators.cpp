// The builtins that make or step iterators, as compiled code does them.
#include "jit/recorder/intrinsics/intrinsics.h"

namespace viper::jit {

using enum Opcode;

bool Intrinsics::iter() { return values_.size() == 1 && give(r_.plain_iterator(values_[0])); }

bool Intrinsics::next() {
  if (values_.size() == 1) return r_.resume_generator(values_[0], r_.none());
  const bool is_iterator = value(0).is_exact<Generator>() || r_.can_step(value(0), 0);
  return is_iterator && r_.guard_shape(values_[0]) && r_.call_protocol("next_or", {values_[0], values_[1]});
}

bool Intrinsics::send() { return r_.resume_generator(values_[0], values_[1]); }

bool Intrinsics::range() {
  if (values_.empty() || values_.size() > 3 || !all([](Value value) { return value.is_small_int(); })) return false;
  std::array numbers{r_.integer(0), Ref::none, r_.integer(1)};
  for (std::size_t index = 0; index < values_.size(); ++index)
    numbers[values_.size() == 1 ? 1 : index] = r_.as_int(values_[index]);
  if (!r_.observe(numbers[2])) return false;
  for (Ref& number : numbers) number = r_.apply(box_int, number);
  const Ref range = r_.allocate(Layout::range, sizeof(viper::Range));
  r_.store(range, member::range_start, numbers[0]);
  r_.store(range, member::range_stop, numbers[1]);
  r_.store(range, member::range_step, numbers[2]);
  return give(range);
}

bool Intrinsics::reversed() {
  if (values_.size() != 1) return false;
  if (r_.guard_exact<List>(values_[0])) return give(r_.reverse_iterator(values_[0]));
  if (!r_.guard_exact<viper::Range>(values_[0])) return false;
  const Ref start = r_.as_small_int(r_.load(values_[0], member::range_start));
  const Ref stop = r_.as_small_int(r_.load(values_[0], member::range_stop));
  if (start == Ref::none || stop == Ref::none ||
      !r_.observe(r_.is_same(r_.load(values_[0], member::range_step), Value::small_int(1))))
    return false;
  const Ref before_start = r_.apply(int_subtract, start, 1);
  if (!Value::fits_small_int(r_.number(before_start)) || !r_.observe(r_.apply(int_less_equal, start, stop)))
    return false;
  r_.guard(guard_small, {before_start});
  return give(r_.range_iterator(r_.apply(int_subtract, stop, 1), before_start, r_.integer(-1)));
}

bool Intrinsics::enumerate() {
  if (values_.empty() || values_.size() > 2 || (values_.size() == 2 && !value(1).is_small_int())) return false;
  const Ref count = r_.apply(box_small_int, values_.size() == 2 ? r_.as_small_int(values_[1]) : r_.integer(0));
  const Ref inner = r_.plain_iterator(values_[0]);
  if (inner == Ref::none) return false;
  const Ref iterator = r_.allocate(Layout::enumerate, sizeof(Enumerate));
  r_.store(iterator, member::numbered_iterator, inner);
  r_.store(iterator, member::numbered_count, count);
  return give(iterator);
}

bool Intrinsics::take_count() {
  const Ref count = r_.as_small_int(r_.load(values_[0], member::numbered_count));
  if (count == Ref::none) return false;
  r_.set(values_[0], member::numbered_count, r_.apply(box_int, r_.apply(int_add, count, 1)));
  return give(box_small_int, count);
}

bool Intrinsics::zip() {
  if (values_.size() > 4) return false;
  std::vector<Ref> inner;
  for (const Ref iterable : values_) inner.push_back(r_.plain_iterator(iterable));
  if (std::ranges::find(inner, Ref::none) != inner.end()) return false;
  const Ref iterators = r_.new_tuple(inner);
  const Ref iterator = r_.allocate(Layout::zip, sizeof(Zip));
  r_.store(iterator, member::zipped, iterators);
  return give(iterator);
}

std::span<const Intrinsics::Row> Intrinsics::iterator_rows() {
  static constexpr Row rows[] = {
      {"builtins", "iter", &Intrinsics::iter},
      {"builtins", "next", &Intrinsics::next},
      {"generator", "send", &Intrinsics::send},
      {"_protocols", "take_count", &Intrinsics::take_count},
  };
  return rows;
}

}  // namespace viper::jit
