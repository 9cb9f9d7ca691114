// The type `collections.deque`: a ring of slots whose number is a power of two.
//
// The ring is a Tuple that scripts never see, because the collector knows how to remember a few stores into a long one
// without tracing it all. Invariant: the slots that hold no item are empty.
#include "runtime/modules/collections/deque.h"

#include "runtime/modules/native_type.h"
#include "runtime/objects/int.h"
#include "runtime/objects/keys.h"
#include "runtime/objects/reduce.h"
#include "runtime/objects/sequence.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

constexpr std::int64_t unbounded = -1;

enum class End : std::uint8_t { left, right };

struct Deque : Object {
  Field<Tuple*> ring;
  std::int64_t head;
  std::int64_t length;
  std::int64_t maximum_length;
  std::uint64_t version;  // changes whenever items are added, removed or moved

  std::int64_t slot_of(std::int64_t index) const { return (head + index) & (ring->length - 1); }
  Value at(std::int64_t index) const { return ring->at(slot_of(index)); }
  void set(std::int64_t index, Value value) { ring->set(slot_of(index), value); }

  Value pop(End end) {
    const std::int64_t index = end == End::left ? 0 : length - 1;
    const Value item = at(index);
    set(index, Value());
    if (end == End::left) ++head;
    --length;
    ++version;
    return item;
  }
  // There must be room.
  void place(End end, Value item) {
    if (end == End::left) --head;
    set(end == End::left ? 0 : length, item);
    ++length;
    ++version;
  }
};

constexpr End opposite(End end) { return end == End::left ? End::right : End::left; }
bool is_deque(Vm& vm, Value value) { return is_native(vm, value, deque_type); }

[[gnu::noinline]] bool grow(Vm& vm, Deque* deque) {
  const std::int64_t size = deque->length == 0 ? 8 : deque->length * 2;
  MUST(check_allocation(vm, size, sizeof(Value)));
  Tuple* ring = allocate_tuple(vm, size);
  for (std::int64_t index = 0; index < deque->length; ++index) ring->set(index, deque->at(index));
  deque->ring.set(deque, ring);
  deque->head = 0;
  return true;
}

[[gnu::always_inline]] inline bool push(Vm& vm, Deque* deque, End end, Value item) {
  if (deque->length == deque->maximum_length) {
    if (deque->length == 0) return true;
    static_cast<void>(deque->pop(opposite(end)));
  }
  if (deque->length == deque->ring->length) MUST(grow(vm, deque));
  deque->place(end, item);
  return true;
}

bool push_all(Vm& vm, Deque* deque, End end, Value iterable) {
  if (iterable == deque) iterable = TRY(to_list(vm, iterable));
  return for_each(vm, iterable, [&](Value item) { return push(vm, deque, end, item); });
}

void clear(Vm& vm, Deque* deque) {
  deque->ring.set(deque, vm.empty_tuple);
  deque->length = 0;
  ++deque->version;
}

// To the right, going whichever way round is shorter.
void rotate(Deque* deque, std::int64_t steps) {
  if (deque->length <= 1) return;
  steps = floor_modulo(steps, deque->length);
  const End from = steps <= deque->length / 2 ? End::right : End::left;
  if (from == End::left) steps = deque->length - steps;
  for (; steps > 0; --steps) deque->place(opposite(from), deque->pop(from));
  ++deque->version;
}

// Moves the item at `from` to `to`, and those in between one place the other way.
void move_item(Deque* deque, std::int64_t from, std::int64_t to) {
  const Value item = deque->at(from);
  for (const std::int64_t step = from < to ? 1 : -1; from != to; from += step) deque->set(from, deque->at(from + step));
  deque->set(to, item);
}

void remove_at(Deque* deque, std::int64_t index) {
  const End nearest = index < deque->length / 2 ? End::left : End::right;
  move_item(deque, index, nearest == End::left ? 0 : deque->length - 1);
  static_cast<void>(deque->pop(nearest));
}

Failure raise_mutated(Vm& vm, Error error = Error::RuntimeError) {
  return raise(vm, error, "deque mutated during iteration");
}

// The position of the first equal item, or -1.
Result<std::int64_t> find(Vm& vm, const Deque* deque, Value item, std::int64_t start = 0, std::int64_t stop = INT64_MAX,
                          Error if_mutated = Error::RuntimeError) {
  const std::uint64_t version = deque->version;
  for (std::int64_t index = start; index < stop && index < deque->length; ++index) {
    const bool matches = TRY(items_equal(vm, deque->at(index), item));
    MUST(poll(vm));
    if (deque->version != version) return raise_mutated(vm, if_mutated);
    if (matches) return index;
  }
  return -1;
}

Value construct_deque(Vm& vm, Class* type, Arguments) {
  auto* deque = allocate_instance<Deque>(vm, type);
  deque->maximum_length = unbounded;
  clear(vm, deque);
  return deque;
}

bool initialize_deque(Vm& vm, Value self, Arguments arguments) {
  Value bound[2] = {arguments[0]};
  if (arguments.count > 1 || arguments.keywords != nullptr)
    MUST(bind_native(vm, "deque(iterable=, maxlen=)", arguments, bound));
  std::int64_t maximum_length = unbounded;
  if (!bound[1].is_absent_or_none()) {
    if (!is_int(bound[1])) return raise(vm, Error::TypeError, "an integer is required");
    maximum_length = TRY(to_int64(vm, bound[1]));
    if (maximum_length < 0) return raise(vm, Error::ValueError, "maxlen must be non-negative");
  }
  auto* deque = self.as<Deque>();
  clear(vm, deque);
  deque->maximum_length = maximum_length;
  return !bound[0] || push_all(vm, deque, End::right, bound[0]);
}

Value maximum_length_of(Vm& vm, Value self) {
  const std::int64_t maximum_length = self.as<Deque>()->maximum_length;
  return maximum_length == unbounded ? Value::none() : new_int(vm, maximum_length);
}

Deque* copy_deque(Vm& vm, Value self) {
  const Value arguments[] = {self, maximum_length_of(vm, self)};
  const Value copy = TRY(call(vm, class_of(vm, self), Arguments{arguments, arguments[1].is_none() ? 1U : 2U}));
  if (is_deque(vm, copy)) return copy.as<Deque>();
  return raise(vm, Error::TypeError, "{}() must return a deque, not {}", type_name(vm, self), type_name(vm, copy));
}

Str* deque_repr(Vm& vm, Value self) {
  const ReprGuard guard(vm, self);
  if (guard.is_recursive()) return new_str(vm, "[...]");
  Str* items = TRY(repr_of(vm, TRY(to_list(vm, self))));
  const std::int64_t maximum_length = self.as<Deque>()->maximum_length;
  if (maximum_length == unbounded) return format_message(vm, "{}({})", {name_for_repr(vm, self), items});
  return format_message(vm, "{}({}, maxlen={})", {name_for_repr(vm, self), items, maximum_length});
}

Value compare_deques(Vm& vm, Comparison comparison, Value self, Value other) {
  if (!is_deque(vm, other)) return Value::not_implemented();
  MUST(check_stack(vm));
  return compare(vm, comparison, TRY(to_list(vm, self)), TRY(to_list(vm, other)));
}

bool repeat(Vm& vm, Deque* deque, std::int64_t times) {
  if (times <= 0) clear(vm, deque);
  if (deque->length == 0) return true;
  if (deque->maximum_length == unbounded) {
    MUST(repeated_length(vm, deque->length, times));
  } else if (times - 1 > deque->maximum_length / deque->length) {
    times = deque->maximum_length / deque->length + 1;  // Any more would only push the same items out.
  }
  List* items = new_list(vm, deque->length);
  for (std::int64_t index = 0; index < deque->length; ++index) append(vm, items, deque->at(index));
  for (; times > 1; --times) MUST(push_all(vm, deque, End::right, items));
  return true;
}

Value deque_in_place(Vm& vm, BinaryOperator operation, Value self, Value right) {
  if (operation == BinaryOperator::add) {
    MUST(push_all(vm, self.as<Deque>(), End::right, right));
    return self;
  }
  if (!has_index(vm, right)) return Value::not_implemented();
  MUST(repeat(vm, self.as<Deque>(), TRY(to_int64(vm, right))));
  return self;
}

Value deque_binary(Vm& vm, BinaryOperator operation, Value left, Value right) {
  if (!is_deque(vm, left))
    return operation == BinaryOperator::add ? Value::not_implemented() : deque_binary(vm, operation, right, left);
  if (operation == BinaryOperator::add ? !is_deque(vm, right) : !has_index(vm, right)) return Value::not_implemented();
  return deque_in_place(vm, operation, TRY(copy_deque(vm, left)), right);
}

Result<std::int64_t> checked_index(Vm& vm, const Deque* deque, Value key) {
  if (!key.is_small_int() && !has_index(vm, key))
    return raise(vm, Error::TypeError, "sequence index must be integer, not '{}'", type_name(vm, key));
  std::int64_t index = key.is_small_int() ? key.as_small_int() : TRY(to_int64(vm, key, Error::IndexError));
  if (!normalise_index(index, deque->length)) return raise(vm, Error::IndexError, "deque index out of range");
  return index;
}

Value get_deque_item(Vm& vm, Value self, Value key) {
  const auto* deque = self.as<Deque>();
  return deque->at(TRY(checked_index(vm, deque, key)));
}

bool set_deque_item(Vm& vm, Value self, Value key, Value value) {
  auto* deque = self.as<Deque>();
  const std::int64_t index = TRY(checked_index(vm, deque, key));
  if (value) {
    deque->set(index, value);
  } else {
    remove_at(deque, index);
  }
  return true;
}

Result<bool> deque_contains(Vm& vm, Value self, Value item) { return TRY(find(vm, self.as<Deque>(), item)) >= 0; }

struct DequeIterator : Object {
  Field<Deque*> deque;
  std::int64_t remaining;
  std::uint64_t version;
};

template <End from>
Value next_in_deque(Vm& vm, Value self) {
  auto* iterator = self.as<DequeIterator>();
  const Deque* deque = iterator->deque;
  if (from == End::right && iterator->remaining == 0) return Value::exhausted();
  if (deque->version != iterator->version) {
    iterator->remaining = 0;
    return raise_mutated(vm);
  }
  if (iterator->remaining == 0) return Value::exhausted();
  --iterator->remaining;
  return deque->at(from == End::left ? deque->length - 1 - iterator->remaining : iterator->remaining);
}

constexpr FunctionSpec iterator_methods[] = {
    {"__length_hint__()", [](Vm&, Arguments self) { return Value::small_int(self[0].as<DequeIterator>()->remaining); }},
};

template <End from>
constexpr TypeSpec iterator_type{
    .name = from == End::left ? "_collections._deque_iterator" : "_collections._deque_reverse_iterator",
    .trace = trace_fields<DequeIterator, &DequeIterator::deque>,
    .next = next_in_deque<from>,
    .methods = iterator_methods,
};

template <End from>
Value iterate_deque(Vm& vm, Value self) {
  auto* deque = self.as<Deque>();
  auto* iterator = allocate_instance<DequeIterator>(vm, class_for(vm, iterator_type<from>));
  iterator->deque.set(iterator, deque);
  iterator->remaining = deque->length;
  iterator->version = deque->version;
  return iterator;
}

template <End end>
Value deque_append(Vm& vm, Arguments arguments) {
  MUST(push(vm, arguments[0].as<Deque>(), end, arguments[1]));
  return Value::none();
}

template <End end>
Value deque_extend(Vm& vm, Arguments arguments) {
  MUST(push_all(vm, arguments[0].as<Deque>(), end, arguments[1]));
  return Value::none();
}

template <End end>
Value deque_pop(Vm& vm, Arguments arguments) {
  auto* deque = arguments[0].as<Deque>();
  if (deque->length == 0) return raise(vm, Error::IndexError, "pop from an empty deque");
  return deque->pop(end);
}

Value deque_clear(Vm& vm, Arguments arguments) {
  clear(vm, arguments[0].as<Deque>());
  return Value::none();
}

Value deque_copy(Vm& vm, Arguments arguments) { return copy_deque(vm, arguments[0]); }

Value deque_count(Vm& vm, Arguments arguments) {
  std::int64_t count = 0;
  for (std::int64_t at = 0; (at = TRY(find(vm, arguments[0].as<Deque>(), arguments[1], at))) >= 0; ++at) ++count;
  return Value::small_int(count);
}

Failure raise_absent(Vm& vm, Value item) {
  return raise(vm, Error::ValueError, "{} is not in deque", TRY(repr_of(vm, item)));
}

Value deque_index(Vm& vm, Arguments arguments) {
  const auto* deque = arguments[0].as<Deque>();
  const std::int64_t start = TRY(search_bound(vm, arguments[2], 0, deque->length));
  const std::int64_t stop = TRY(search_bound(vm, arguments[3], INT64_MAX, deque->length));
  const std::int64_t index = TRY(find(vm, deque, arguments[1], start, stop));
  if (index < 0) return raise_absent(vm, arguments[1]);
  return Value::small_int(index);
}

Value deque_insert(Vm& vm, Arguments arguments) {
  auto* deque = arguments[0].as<Deque>();
  const std::int64_t wanted = TRY(to_int64(vm, arguments[1]));
  if (deque->length == deque->maximum_length) return raise(vm, Error::IndexError, "deque already at its maximum size");
  const std::int64_t index = clamp_bound(wanted, deque->length);
  const End nearest = index < deque->length / 2 ? End::left : End::right;
  MUST(push(vm, deque, nearest, arguments[2]));
  move_item(deque, nearest == End::left ? 0 : deque->length - 1, index);
  return Value::none();
}

Value deque_remove(Vm& vm, Arguments arguments) {
  auto* deque = arguments[0].as<Deque>();
  const std::int64_t index = TRY(find(vm, deque, arguments[1], 0, INT64_MAX, Error::IndexError));
  if (index < 0) return raise_absent(vm, arguments[1]);
  remove_at(deque, index);
  return Value::none();
}

Value deque_reverse(Vm&, Arguments arguments) {
  auto* deque = arguments[0].as<Deque>();
  for (std::int64_t low = 0, high = deque->length - 1; low < high; ++low, --high) {
    const Value item = deque->at(low);
    deque->set(low, deque->at(high));
    deque->set(high, item);
  }
  ++deque->version;
  return Value::none();
}

Value deque_rotate(Vm& vm, Arguments arguments) {
  rotate(arguments[0].as<Deque>(), arguments[1] ? TRY(to_int64(vm, arguments[1])) : 1);
  return Value::none();
}

Value reduce_deque(Vm& vm, Arguments arguments) {
  const Value self = arguments[0];
  const Value maximum_length = maximum_length_of(vm, self);
  Tuple* given = maximum_length.is_none() ? vm.empty_tuple : new_tuple(vm, {vm.empty_tuple, maximum_length});
  return new_tuple(vm, {class_of(vm, self), given, TRY(state_of(vm, self)), TRY(iterate(vm, self))});
}

constexpr FunctionSpec deque_methods[] = {
    {"__copy__()", deque_copy},
    {"__reduce__()", reduce_deque},
    {"__reversed__()", [](Vm& vm, Arguments self) { return iterate_deque<End::right>(vm, self[0]); }},
    {"append(item, /)", deque_append<End::right>},
    {"appendleft(item, /)", deque_append<End::left>},
    {"clear()", deque_clear},
    {"copy()", deque_copy},
    {"count(value, /)", deque_count},
    {"extend(iterable, /)", deque_extend<End::right>},
    {"extendleft(iterable, /)", deque_extend<End::left>},
    {"index(value, start=, stop=, /)", deque_index},
    {"insert(index, value, /)", deque_insert},
    {"pop()", deque_pop<End::right>},
    {"popleft()", deque_pop<End::left>},
    {"remove(value, /)", deque_remove},
    {"reverse()", deque_reverse},
    {"rotate(n=, /)", deque_rotate},
};
constexpr PropertySpec deque_properties[] = {{"maxlen", maximum_length_of}};

}  // namespace

constinit const TypeSpec deque_type{
    .name = "collections.deque",
    .can_subclass = true,
    .is_unhashable = true,
    .is_generic = true,
    .trace = trace_fields<Deque, &Deque::ring>,
    .construct = construct_deque,
    .initialize = initialize_deque,
    .repr = deque_repr,
    .compare = compare_deques,
    .binary = deque_binary,
    .binary_operators = operator_set(BinaryOperator::add, BinaryOperator::multiply),
    .in_place = deque_in_place,
    .in_place_operators = operator_set(BinaryOperator::add, BinaryOperator::multiply),
    .length = [](Vm&, Value self) -> Result<std::int64_t> { return self.as<Deque>()->length; },
    .get_item = get_deque_item,
    .set_item = set_deque_item,
    .contains = deque_contains,
    .iterate = iterate_deque<End::left>,
    .methods = deque_methods,
    .properties = deque_properties,
};

}  // namespace viper
