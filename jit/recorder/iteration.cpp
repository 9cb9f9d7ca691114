// Records `for` loops and the built-in iterators.
#include <algorithm>

#include "interp/helpers.h"
#include "jit/recorder/recorder.h"
#include "runtime/builtins/map_filter.h"

namespace viper::jit {
namespace {

using enum Opcode;

constexpr Member sequence = reference_at(offsetof(SequenceIterator, sequence));
constexpr Member sequence_index = integer_at(offsetof(SequenceIterator, index), Region::iterator);
constexpr Member range_next = integer_at(offsetof(RangeIterator, next), Region::iterator);
constexpr Member range_stop = integer_at(offsetof(RangeIterator, stop), Region::iterator);
constexpr Member range_step = integer_at(offsetof(RangeIterator, step), Region::iterator);
constexpr Member iterated_dict = reference_at(offsetof(DictIterator, dict), Region::iterator);
constexpr Member dict_position = length_at(offsetof(DictIterator, position), Region::iterator);
constexpr Member expected_length = integer_at(offsetof(DictIterator, expected_length), Region::iterator);
constexpr Member remaining = integer_at(offsetof(DictIterator, remaining), Region::iterator);

// Layout::object unless the value is exactly of a core type.
Layout exact_layout(Value value) {
  return shape_id_of(value) < first_dynamic_shape ? static_cast<Layout>(shape_id_of(value)) : Layout::object;
}

}  // namespace

// A store that moves an iterator on. They wait until every guard has passed.
struct Recorder::Advance {
  Ref iterator;
  Member member;
  Ref stored;
};

// `iter(iterable)`, where that runs no script code.
Ref Recorder::plain_iterator(Ref iterable) {
  const Layout layout = exact_layout(value(iterable));
  const Class* type = class_of(vm, value(iterable));
  if (is_generic() || type->spec == nullptr) return Ref::none;
  const auto over_sequence = [&](Layout iterator_layout) {
    const Ref iterator = allocate(iterator_layout, sizeof(SequenceIterator));
    store(iterator, sequence, iterable);
    return iterator;
  };
  const auto over_dict = [&](Layout iterator_layout, Ref dict) {
    const Ref iterator = allocate(iterator_layout, sizeof(DictIterator));
    store(iterator, iterated_dict, dict);
    store(iterator, expected_length, load(dict, member::table_length));
    store(iterator, remaining, load(dict, member::table_length));
    return iterator;
  };
  guard_shape(iterable);
  switch (layout) {
    case Layout::list: return over_sequence(Layout::list_iterator);
    case Layout::tuple: return over_sequence(Layout::tuple_iterator);
    case Layout::str: return over_sequence(Layout::str_iterator);
    case Layout::dict: return over_dict(Layout::dict_key_iterator, iterable);
    case Layout::dict_keys:
    case Layout::dict_values:
    case Layout::dict_items: {
      const int kind = static_cast<int>(layout) - static_cast<int>(Layout::dict_keys);
      return over_dict(static_cast<Layout>(static_cast<int>(Layout::dict_key_iterator) + kind),
                       load(iterable, member::view_dict));
    }
    case Layout::range: {
      const std::array numbers{as_small_int(load(iterable, member::range_start)),
                               as_small_int(load(iterable, member::range_stop)),
                               as_small_int(load(iterable, member::range_step))};
      if (std::ranges::find(numbers, Ref::none) != numbers.end()) return Ref::none;
      return range_iterator(numbers[0], numbers[1], numbers[2]);
    }
    default:
      return type->native->next != nullptr && (type->spec->iterate == nullptr || layout == Layout::generator)
                 ? iterable
                 : Ref::none;
  }
}

Ref Recorder::range_iterator(Ref next, Ref stop, Ref step) {
  const Ref iterator = allocate(Layout::range_iterator, sizeof(RangeIterator));
  store(iterator, range_next, next);
  store(iterator, range_stop, stop);
  store(iterator, range_step, step);
  return iterator;
}

Ref Recorder::reverse_iterator(Ref list) {
  const Ref iterator = allocate(Layout::list_reverse_iterator, sizeof(SequenceIterator));
  store(iterator, sequence, list);
  store(iterator, sequence_index, apply(int_subtract, load(list, member::list_length), 1));
  return iterator;
}

bool Recorder::can_step(Value iterator, int depth) {
  switch (exact_layout(iterator)) {
    case Layout::list_iterator:
    case Layout::tuple_iterator:
    case Layout::str_iterator:
    case Layout::list_reverse_iterator:
    case Layout::range_iterator: return true;
    case Layout::dict_key_iterator:
    case Layout::dict_value_iterator:
    case Layout::dict_item_iterator: {
      const auto* state = iterator.as<DictIterator>();
      if (!state->dict || state->dict->length != state->expected_length) return false;
      std::int64_t position = state->position;
      return state->remaining != 0 || next_entry(state->dict, position) == nullptr;
    }
    case Layout::enumerate:
      return depth < 2 && iterator.as<Enumerate>()->count->is_small_int() &&
             can_step(iterator.as<Enumerate>()->iterator, depth + 1);
    case Layout::zip: {
      // Each of its iterators is read before any has moved on, so they must be different ones.
      const std::span<const Value> inner = iterator.as<Zip>()->iterators->span();
      return iterator.as_object()->flags == 0 && !inner.empty() && inner.size() <= 4 &&
             std::ranges::all_of(inner, [&](Value one) {
               return exact_layout(one) != Layout::zip && can_step(one, 2) && std::ranges::count(inner, one) == 1;
             });
    }
    default: return false;
  }
}

// The next item, or Ref::none if there is none.
Ref Recorder::peek(Ref iterator, std::vector<Advance>& advances) {
  guard_shape(iterator);
  const Layout layout = value(iterator).as_object()->layout;
  if (layout == Layout::zip) return peek_zip(iterator, advances);
  if (layout >= Layout::dict_key_iterator && layout <= Layout::dict_item_iterator) return peek_dict(iterator, advances);
  if (layout == Layout::enumerate) {
    const Ref count = as_small_int(load(iterator, member::numbered_count));
    const Ref next_count = apply(int_add, count, 1);
    if (Value::fits_small_int(number(next_count))) guard(guard_small, {next_count});
    const Ref item = peek(load(iterator, member::numbered_iterator), advances);
    if (item == Ref::none) return item;
    advances.push_back({iterator, member::numbered_count, apply(box_int, next_count)});
    return new_tuple(std::array{apply(box_small_int, count), item});
  }
  if (layout == Layout::range_iterator) {
    const Ref next = load(iterator, range_next);
    const Ref stride = load(iterator, range_step);
    const Ref stop = load(iterator, range_stop);
    if (!observe(observe(apply(int_less, integer(0), stride)) ? apply(int_less, next, stop)
                                                              : apply(int_less, stop, next)))
      return Ref::none;
    advances.push_back({iterator, range_next, apply(int_add, next, stride)});
    return apply(box_small_int, next);
  }
  const bool is_reversed = layout == Layout::list_reverse_iterator;
  const Ref items = load(iterator, sequence);
  const Ref index = load(iterator, sequence_index);
  const Value concrete = value(items);
  const Member length = concrete.is<List>()    ? member::list_length
                        : concrete.is<Tuple>() ? member::tuple_length
                                               : member::str_length;
  if (!observe(apply(uint_less, index, load(items, length)))) {
    advances.push_back({iterator, sequence_index, integer(is_reversed ? -1 : SequenceIterator::spent)});
    return Ref::none;
  }
  advances.push_back({iterator, sequence_index, apply(int_add, index, is_reversed ? -1 : 1)});
  return item_at(items, index);
}

Ref Recorder::peek_dict(Ref iterator, std::vector<Advance>& advances) {
  const Ref dict = load(iterator, iterated_dict);
  observe(is_same(dict, Value()));
  const Ref length = load(dict, member::table_length);
  const Ref used = load(dict, member::dict_used);
  observe(apply(int_equal, length, load(iterator, expected_length)));
  Ref position = load(iterator, dict_position);
  if (!observe(apply(int_equal, used, length))) position = call(helper::skip_deleted, {dict, position});
  if (!observe(apply(uint_less, position, used))) {
    advances.push_back({iterator, iterated_dict, empty()});
    return Ref::none;
  }
  const Ref left = load(iterator, remaining);
  observe(left);
  advances.push_back({iterator, dict_position, apply(int_add, position, 1)});
  advances.push_back({iterator, remaining, apply(int_subtract, left, 1)});

  const Layout layout = value(iterator).as_object()->layout;
  if (layout != Layout::dict_item_iterator)
    return entry_part(dict, position, layout == Layout::dict_key_iterator ? member::entry_key : member::entry_value);
  return new_tuple(
      std::array{entry_part(dict, position, member::entry_key), entry_part(dict, position, member::entry_value)});
}

Ref Recorder::peek_zip(Ref iterator, std::vector<Advance>& advances) {
  promote(load(iterator, member::fixed_flags));
  const Ref all = load(iterator, member::zipped);
  const std::int64_t count = number(promote(load(all, member::tuple_length)));
  std::vector<Ref> inner;
  std::vector<Ref> items;
  for (std::int64_t index = 0; index < count; ++index) {
    const Ref one = load(all, member::tuple_item(index));
    for (const Ref earlier : inner) observe(apply(same, earlier, one));
    inner.push_back(one);
    items.push_back(peek(one, advances));
    if (items.back() == Ref::none) return Ref::none;
  }
  return new_tuple(items);
}

// Takes the next item, or gives Ref::none, from an iterator that `can_step`.
Ref Recorder::step(Ref iterator) {
  std::vector<Advance> advances;
  const Ref item = peek(iterator, advances);
  for (const Advance& change : advances)
    change.member.type == Type::reference ? set(change.iterator, change.member, change.stored)
                                          : store(change.iterator, change.member, change.stored);
  return item;
}

void Recorder::record_iterate(Ref iterable) {
  if (const Ref iterator = plain_iterator(iterable); iterator != Ref::none) return complete(iterator);
  // What a generator function gives is an iterator for certain.
  Function* method = script_method(iterable, Special::iter);
  if (method == nullptr || method->code->kind != CodeKind::generator || !call_function(method, {iterable}))
    complete_call(helper::iterate, {iterable});
}

void Recorder::record_for_prepare(const Instruction& at) {
  const Ref iterable = operand(at.b);
  if (is_generic() || !(helpers::is_cursor_sequence(value(iterable)) || value(iterable).is_exact<viper::Range>()))
    return record_iterate(iterable);
  guard_shape(iterable);
  std::array cursor{iterable, reference(Value::small_int(0)), none()};
  if (value(iterable).is<viper::Range>()) {
    cursor = {load(iterable, member::range_step), load(iterable, member::range_start),
              load(iterable, member::range_stop)};
    if (!std::ranges::all_of(cursor, [&](Ref part) { return helpers::is_cursor_number(value(part)); }))
      return record_iterate(iterable);
    for (Ref& part : cursor) {
      const Ref contents = as_int(part);
      observe(apply(uint_less, apply(int_add, contents, helpers::cursor_limit), 2 * helpers::cursor_limit));
      emit({assume_range, {contents, integer(-helpers::cursor_limit), integer(helpers::cursor_limit)}});
      part = apply(box_small_int, contents);
    }
  }
  std::ranges::copy(cursor, &slot(at.a));
  advance();
}

void Recorder::record_for_next(const Instruction& at) {
  const Ref source = slot(at.b);
  const std::int32_t position = top().position;
  if (!value(slot(at.b + 1)).is_small_int()) return record_next_item(source);

  // Only `for_prepare` fills these registers, so once the first is known the others need no guard.
  const auto cursor_number = [&](int index) {
    const Ref part = slot(at.b + index);
    emit({Opcode::assume_kind, {part}, KindBit::small_int});
    return is_int_box(opcode_of(part)) ? trace[part][0] : apply(unbox_int, part);
  };
  const bool is_range = value(source).is_small_int();
  Ref stride = integer(1);
  if (is_range) {
    stride = as_int(source);
    if (std::abs(number(stride)) == 1 && chain() == 0) stride = promote(stride);
  } else {
    guard_shape(source);
  }
  const bool ascends = observe(apply(int_less, integer(0), stride));
  const Ref cursor = cursor_number(1);
  if (!is_range) emit({assume_range, {cursor, integer(0), integer(Place::longest)}});
  // One guard, in a peeled loop's preamble, makes indexing and division by the item cheaper in every iteration.
  if (is_range && ascends && number(cursor) >= 0 && chain() == 0) observe(apply(int_less_equal, integer(0), cursor));
  const Ref limit = is_range ? cursor_number(2) : plain_length(source);
  const Ref has_item = ascends ? apply(int_less, cursor, limit) : apply(int_less, limit, cursor);
  // With an item to fetch, the instruction is not over: the way to it stays at this position.
  guard_branch(has_item, position, position + at.d);
  if (word(has_item) == 0) return;

  const Ref item = is_range ? apply(box_small_int, cursor) : item_at(source, cursor);
  const Ref next = apply(int_add, cursor, stride);
  emit({assume_range, {next, integer(Value::min_small_int), integer(Value::max_small_int)}});
  slot(at.b + 1) = apply(box_small_int, next);
  slot(at.a) = item;
  advance();
}

void Recorder::record_next_item(Ref iterator) {
  const Value concrete = value(iterator);
  const Ref exhausted = reference(Value::exhausted());
  // The guards below must also tell an iterator from a range or sequence with a cursor.
  observe(is_same(slot(instruction().b + 1), Value::none()));
  if (resume_generator(iterator, none())) return;
  if (const Ref item = call_resumer(iterator, none(), exhausted); item != Ref::none) {
    if (succeeded(item)) complete(item);
    return;
  }
  if (is_generic()) return complete_call(helper::next_item, {iterator});
  if (can_step(concrete, 0)) {
    const Ref item = step(iterator);
    if (item == Ref::none) return complete(exhausted);
    slot(instruction().a) = item;
    return advance();
  }
  if (exact_layout(concrete) == Layout::set_iterator && guard_shape(iterator))
    return complete_call(helper::next_in_set, {iterator});
  if (Function* method = script_method(iterator, Special::next)) {
    if (call_protocol("next_item", {reference(method), iterator, exhausted})) return;
  }
  if (!step_through_protocol(iterator)) complete_call(helper::next_item, {iterator});
}

// For the iterators that draw from others, which may be generators: inlines a loop over those that is written in Viper.
bool Recorder::step_through_protocol(Ref iterator) {
  const TypeSpec* spec = class_of(vm, value(iterator))->spec;
  if (spec != &map_type && spec != &filter_type && spec != &enumerate_type && spec != &zip_type) return false;
  guard_shape(iterator);
  const Ref exhausted = reference(Value::exhausted());
  const auto is_plain = [&](Ref inner) { return plain_iterator(inner) == inner; };
  if (spec == &filter_type) {
    const Ref inner = load(iterator, reference_at(offsetof(Filter, iterator)));
    return is_plain(inner) && call_protocol("next_filtered", {load(iterator, reference_at(offsetof(Filter, predicate))),
                                                              inner, exhausted});
  }
  if (spec == &enumerate_type) {
    static constexpr FunctionSpec take_count{"take_count(iterator, /)", [](Vm& owner, Arguments arguments) {
                                               return take_enumerated_count(owner, arguments[0].as<Enumerate>());
                                             }};
    const Ref inner = load(iterator, member::numbered_iterator);
    const Ref take = reference(new_native_function(vm, take_count, nullptr, intern(vm, "_protocols")));
    return is_plain(inner) && call_protocol("next_enumerated", {take, iterator, inner, exhausted});
  }
  if (spec == &zip_type && observe(load(iterator, member::fixed_flags))) return false;
  const Ref all = load(iterator, spec == &zip_type ? member::zipped : reference_at(offsetof(Map, iterators)));
  const std::int64_t count = number(promote(load(all, member::tuple_length)));
  if (count < (spec == &zip_type ? 2 : 1) || count > 2) return false;
  const Ref first = load(all, member::tuple_item(0));
  const Ref last = load(all, member::tuple_item(count - 1));
  if (!is_plain(first) || !is_plain(last)) return false;
  if (spec == &zip_type) return call_protocol("next_zipped", {first, last, exhausted});
  const Ref function = load(iterator, reference_at(offsetof(Map, function)));
  return count == 1 ? call_protocol("next_mapped", {function, first, exhausted})
                    : call_protocol("next_mapped_pair", {function, first, last, exhausted});
}

}  // namespace viper::jit
