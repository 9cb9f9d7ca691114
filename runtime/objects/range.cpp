// The type `range` and its two iterators.
#include "runtime/objects/range.h"

#include "runtime/gc/tracer.h"
#include "runtime/objects/class.h"
#include "runtime/objects/exact_int.h"
#include "runtime/objects/reduce.h"
#include "runtime/objects/sequence.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

// A range's numbers, ready for arithmetic.
struct Progression {
  Progression(Vm& vm, Value range)
      : start(vm, range.as<Range>()->start), stop(vm, range.as<Range>()->stop), step(vm, range.as<Range>()->step) {}

  bool is_before_stop(ExactInt number) const { return step.sign() > 0 ? number < stop : stop < number; }
  ExactInt length() const { return is_before_stop(start) ? -((start - stop) / step) : start - start; }
  ExactInt at(ExactInt index) const { return start + index * step; }

  ExactInt start;
  ExactInt stop;
  ExactInt step;
};

Value fill_range(Range* range, Value start, Value stop, Value step) {
  range->start.set(range, TRY(start));
  range->stop.set(range, TRY(stop));
  range->step.set(range, TRY(step));
  return range;
}

Value new_range(Vm& vm, Value start, Value stop, Value step) {
  return fill_range(allocate<Range>(vm), start, stop, step);
}

void trace_range(Object* self, Tracer& tracer) {
  const auto* range = static_cast<Range*>(self);
  tracer.visit(range->start);
  tracer.visit(range->stop);
  tracer.visit(range->step);
}

Value construct_range(Vm& vm, Class*, Arguments arguments) {
  Value parts[3] = {arguments[0], arguments[1], arguments[2]};
  if (arguments.count == 0 || arguments.count > 3 || arguments.keywords != nullptr)
    MUST(bind_native(vm, "range(start, stop=, step=, /)", arguments, parts));
  for (Value& part : parts)
    if (part && !part.is_small_int()) part = TRY(to_index_value(vm, part));
  if (!parts[1]) return new_range(vm, Value::small_int(0), parts[0], Value::small_int(1));
  if (parts[2] == Value::small_int(0)) return raise(vm, Error::ValueError, "range() arg 3 must not be zero");
  return new_range(vm, parts[0], parts[1], parts[2] ? parts[2] : Value::small_int(1));
}

Str* range_repr(Vm& vm, Value self) {
  const auto* range = self.as<Range>();
  const Value parts[] = {range->start, range->stop, range->step};
  Tuple* shown = new_tuple(vm, std::span(parts, parts[2] == Value::small_int(1) ? 2 : 3));
  return format_message(vm, "range{}", {TRY(repr_of(vm, shown))});
}

// Equal ranges have equal tuples: the length, the start if there is an item, and the step if there are two.
Tuple* essentials_of(Vm& vm, Value self) {
  const Progression range(vm, self);
  const Value length = TRY(range.length().value());
  const bool is_empty = length == Value::small_int(0);
  const bool has_step = !is_empty && length != Value::small_int(1);
  return new_tuple(
      vm, {length, is_empty ? Value::none() : range.start.value(), has_step ? range.step.value() : Value::none()});
}

Result<std::int64_t> range_hash(Vm& vm, Value self) { return hash_of(vm, TRY(essentials_of(vm, self))); }

Result<bool> range_truth(Vm& vm, Value self) {
  const Progression range(vm, self);
  return range.is_before_stop(range.start);
}

Value compare_ranges(Vm& vm, Comparison comparison, Value self, Value other) {
  if (!other.is<Range>() || (comparison != Comparison::equal && comparison != Comparison::not_equal))
    return Value::not_implemented();
  return compare_sequences(vm, comparison, TRY(essentials_of(vm, self)), TRY(essentials_of(vm, other)));
}

Result<std::int64_t> range_length(Vm& vm, Value self) {
  std::int64_t length = 0;
  if (int_to_int64(TRY(Progression(vm, self).length().value()), length)) return length;
  return raise(vm, Error::OverflowError, "Python int too large to convert to C ssize_t");
}

Value get_range_item(Vm& vm, Value self, Value key) {
  const Progression range(vm, self);
  const ExactInt length(vm, TRY(range.length().value()));
  if (key.is<Slice>()) {
    const Tuple* indices = TRY(slice_indices(vm, key.as<Slice>(), length));
    return new_range(vm, range.at({vm, indices->at(0)}).value(), range.at({vm, indices->at(1)}).value(),
                     (range.step * ExactInt(vm, indices->at(2))).value());
  }
  if (!has_index(vm, key))
    return raise(vm, Error::TypeError, "range indices must be integers or slices, not {}", type_name(vm, key));
  ExactInt index(vm, TRY(to_index_value(vm, key)));
  if (index.sign() < 0) index = index + length;
  if (index.sign() < 0 || !(index < length)) return raise(vm, Error::IndexError, "range object index out of range");
  return range.at(index).value();
}

bool is_plain_int(Value value) { return is_exact_int(value) || value.is_bool(); }

// The index of an int, or None.
Value index_of_int(Vm& vm, Value self, Value integer) {
  const Progression range(vm, self);
  const ExactInt number(vm, integer);
  const bool is_before_start = range.step.sign() > 0 ? number < range.start : range.start < number;
  if (is_before_start || !range.is_before_stop(number)) return Value::none();
  const ExactInt offset = number - range.start;
  return TRY((offset % range.step).value()) == Value::small_int(0) ? (offset / range.step).value() : Value::none();
}

// Advances the iterator past the next item that equals `wanted`, and says how many it skipped; -1 at the end.
Result<std::int64_t> skip_to(Vm& vm, Value iterator, Value wanted) {
  for (std::int64_t skipped = 0;; ++skipped) {
    const Value item = TRY(next_item(vm, iterator));
    if (item.is_exhausted()) return -1;
    if (TRY(is_equal(vm, item, wanted))) return skipped;
  }
}

Result<bool> range_contains(Vm& vm, Value self, Value item) {
  if (is_plain_int(item)) return !TRY(index_of_int(vm, self, item)).is_none();
  return TRY(skip_to(vm, TRY(iterate(vm, self)), item)) >= 0;
}

// The iterator for big numbers is a Range of what remains.
Value next_in_long_range(Vm& vm, Value self) {
  const Progression rest(vm, self);
  if (!rest.is_before_stop(rest.start)) return Value::exhausted();
  self.as<Range>()->start.set(self.as_object(), TRY((rest.start + rest.step).value()));
  return rest.start.value();
}

Value remaining_range(Vm& vm, Value iterator) {
  if (iterator.is<RangeIterator>()) {
    const auto* rest = iterator.as<RangeIterator>();
    return new_range(vm, new_int(vm, rest->next), new_int(vm, rest->stop), new_int(vm, rest->step));
  }
  const auto* rest = iterator.as<Range>();
  return new_range(vm, rest->start, rest->stop, rest->step);
}

Value iterator_length_hint(Vm& vm, Arguments arguments) {
  return Progression(vm, remaining_range(vm, arguments[0])).length().value();
}

Value reduce_iterator(Vm& vm, Arguments arguments) {
  return reduce_to_builtin(vm, "iter", remaining_range(vm, arguments[0]));
}

constexpr FunctionSpec iterator_methods[] = {
    {"__length_hint__()", iterator_length_hint},
    {"__reduce__()", reduce_iterator},
};

constexpr TypeSpec long_range_iterator_type{
    .name = "longrange_iterator",
    .trace = trace_range,
    .next = next_in_long_range,
    .methods = iterator_methods,
};

Value new_range_iterator(Vm& vm, Value start, Value stop, Value step) {
  if (!start.is_small_int() || !stop.is_small_int() || !step.is_small_int())
    return fill_range(allocate_instance<Range>(vm, class_for(vm, long_range_iterator_type)), start, stop, step);
  auto* iterator = allocate<RangeIterator>(vm);
  iterator->next = start.as_small_int();
  iterator->stop = stop.as_small_int();
  iterator->step = step.as_small_int();
  return iterator;
}

Value iterate_range(Vm& vm, Value self) {
  const auto* range = self.as<Range>();
  return new_range_iterator(vm, range->start, range->stop, range->step);
}

Value next_in_range(Vm&, Value self) {
  auto* iterator = self.as<RangeIterator>();
  const std::int64_t number = iterator->next;
  if (iterator->step > 0 ? number >= iterator->stop : number <= iterator->stop) return Value::exhausted();
  iterator->next += iterator->step;
  return Value::small_int(number);
}

Value range_reversed(Vm& vm, Arguments arguments) {
  const Progression range(vm, arguments[0]);
  return new_range_iterator(vm, range.at(range.length() - 1).value(), (range.start - range.step).value(),
                            (-range.step).value());
}

Value range_count(Vm& vm, Arguments arguments) {
  if (is_plain_int(arguments[1])) return Value::small_int(TRY(range_contains(vm, arguments[0], arguments[1])) ? 1 : 0);
  const Value iterator = iterate_range(vm, arguments[0]);
  std::int64_t count = 0;
  while (TRY(skip_to(vm, iterator, arguments[1])) >= 0) ++count;
  return Value::small_int(count);
}

Value range_index(Vm& vm, Arguments arguments) {
  if (is_plain_int(arguments[1])) {
    const Value index = TRY(index_of_int(vm, arguments[0], arguments[1]));
    if (index.is_none()) return raise(vm, Error::ValueError, "{} is not in range", TRY(repr_of(vm, arguments[1])));
    return index;
  }
  const std::int64_t index = TRY(skip_to(vm, iterate_range(vm, arguments[0]), arguments[1]));
  if (index < 0) return raise(vm, Error::ValueError, "sequence.index(x): x not in sequence");
  return Value::small_int(index);
}

Value reduce_range(Vm& vm, Arguments arguments) {
  const auto* range = arguments[0].as<Range>();
  return new_tuple(vm, {class_of(vm, range), new_tuple(vm, {range->start, range->stop, range->step})});
}

constexpr FunctionSpec range_methods[] = {
    {"__reduce__()", reduce_range},
    {"__reversed__()", range_reversed},
    {"count(value, /)", range_count},
    {"index(value, /)", range_index},
};
constexpr PropertySpec range_properties[] = {
    {"start", [](Vm&, Value self) { return self.as<Range>()->start.get(); }},
    {"stop", [](Vm&, Value self) { return self.as<Range>()->stop.get(); }},
    {"step", [](Vm&, Value self) { return self.as<Range>()->step.get(); }},
};

}  // namespace

constinit const TypeSpec range_type{
    .name = "range",
    .layout = Layout::range,
    .trace = trace_range,
    .construct = construct_range,
    .repr = range_repr,
    .hash = range_hash,
    .truth = range_truth,
    .compare = compare_ranges,
    .length = range_length,
    .get_item = get_range_item,
    .contains = range_contains,
    .iterate = iterate_range,
    .methods = range_methods,
    .properties = range_properties,
};

constinit const TypeSpec range_iterator_type{
    .name = "range_iterator",
    .layout = Layout::range_iterator,
    .next = next_in_range,
    .methods = iterator_methods,
};

}  // namespace viper
