// Records the building and subscripting of sequences.
#include <algorithm>

#include "interp/helpers.h"
#include "jit/recorder/recorder.h"
#include "runtime/gc/collector.h"
#include "runtime/objects/set.h"
#include "runtime/objects/slice.h"

namespace viper::jit {
namespace {

using enum Opcode;

static_assert(offsetof(Set, length) == offsetof(Dict, length));

Value build_tuple(Vm& vm, Arguments items) { return new_tuple(vm, items.positional()); }
Value build_list(Vm& vm, Arguments items) { return new_list(vm, items.positional()); }

}  // namespace

// The length of a built-in container, guarded to be one.
Ref Recorder::plain_length(Ref sequence) {
  const Value concrete = value(sequence);
  if (!concrete.is_object()) return Ref::none;
  const Class* type = class_of(vm, concrete);
  if (type->overrides(Special::len) || type->overrides(Special::truth)) return Ref::none;
  Member length = member::table_length;
  switch (concrete.as_object()->layout) {
    case Layout::list: length = member::list_length; break;
    case Layout::tuple: length = member::tuple_length; break;
    case Layout::str: length = member::str_length; break;
    case Layout::dict:
    case Layout::set:
    case Layout::frozenset: break;
    default: return packed_length(sequence);
  }
  guard_shape(sequence);
  return load(sequence, length);
}

// Ref::none if it is out of range.
Ref Recorder::checked_index(Ref index, Ref length) {
  if (number(index) < 0 && observe(apply(int_less, index, 0))) index = apply(int_add, index, length);
  return observe(apply(uint_less, index, length)) ? index : Ref::none;
}

// A list of one kind spares its items their own checks.
Ref Recorder::list_item(Ref list, Ref index) {
  const std::uint8_t kinds = value(list).as<List>()->flags;
  const bool is_uniform = (kinds == KindBit::small_int || kinds == KindBit::floating || kinds == KindBit::boolean ||
                           kinds == KindBit::object) &&
                          chain() == 0;
  if (is_uniform) promote(load(list, member::list_kind));
  const Ref item = load(load(list, member::list_items), index, member::list_item);
  if (is_uniform) emit({Opcode::assume_kind, {item}, kinds});
  return item;
}

// The code point.
Ref Recorder::character_at(Ref text, Ref index) {
  if (opcode_of(text) == box_character) return trace[text][0];
  const bool is_wide = observe(apply(int_and, load(text, member::fixed_flags), Str::wide));
  return load(load(text, member::str_data), index, is_wide ? member::wide_character : member::narrow_character);
}

// Of a list, tuple, str or bytes that has been guarded, at an index that has been checked.
Ref Recorder::item_at(Ref sequence, Ref index) {
  if (value(sequence).is<List>()) return list_item(sequence, index);
  if (value(sequence).is<Tuple>())
    return is_constant(index) && number(index) < (1 << 20) ? load(sequence, member::tuple_item(number(index)))
                                                           : load(sequence, index, member::tuple_items);
  if (value(sequence).is<Bytes>()) return apply(box_small_int, load(sequence, index, member::bytes_items));
  const Ref code = character_at(sequence, index);
  return value(sequence).as<Str>()->is_wide() ? call(helper::character, {code}) : apply(box_character, code);
}

// Guards the value's kind if the list would then have only that one, and gives what to store. The list is widened by
// what has been guarded, or else to anything.
Ref Recorder::widen_for(Ref list, Ref stored) {
  const std::uint8_t kind = kind_bit_of(value(stored));
  const bool is_known = is_constant(stored) ||
                        (is_box(opcode_of(stored)) && !is_int_box(opcode_of(stored)) && opcode_of(stored) != box_uint);
  const bool stays_uniform = (value(list).as<List>()->flags & ~kind) == 0 && kind != KindBit::other && !is_generic();
  if (stays_uniform && kind == KindBit::small_int) stored = apply(box_small_int, as_small_int(stored));
  if (stays_uniform && kind != KindBit::small_int) guard(guard_kind, {stored}, kind);
  emit({widen_list, {list}, stays_uniform || is_known ? kind : KindBit::anything});
  return stored;
}

void Recorder::store_item(Ref list, Ref index, Ref stored) {
  emit({store_element, {load(list, member::list_items), index, stored}, word_of(member::list_item.place)});
  barrier(list, stored);
}

bool Recorder::may_copy_unchecked(Ref length) {
  const auto most = static_cast<std::int64_t>(vm.heap.limit() / 2048);
  return !vm.heap.collector().is_limited() || observe(apply(int_less, length, most));
}

bool Recorder::may_append_unchecked(Ref list) {
  if (!vm.heap.collector().is_limited()) return true;
  const Ref length = load(list, member::list_length);
  return may_copy_unchecked(length) || observe(apply(int_less, length, load(list, member::list_capacity)));
}

void Recorder::append_item(Ref list, Ref stored) {
  stored = widen_for(list, stored);
  const Ref length = load(list, member::list_length);
  emit({reserve_list, {list, length, load(list, member::list_capacity)}});
  store_item(list, length, stored);
  store(list, member::list_length, apply(int_add, length, 1));
}

Ref Recorder::new_list(Refs items) {
  const std::int64_t capacity = std::max(std::ssize(items), List::smallest_capacity);
  const Ref list = allocate(Layout::list, sizeof(List) + capacity * sizeof(Value));
  store(list, member::list_items, emit({interior, {list}, sizeof(List)}));
  store(list, member::list_capacity, integer(capacity));
  for (std::size_t index = 0; index < items.size(); ++index)
    store_item(list, integer(static_cast<std::int64_t>(index)), widen_for(list, items[index]));
  store(list, member::list_length, integer(std::ssize(items)));
  return list;
}

void Recorder::record_get_item(Ref container, Ref key) {
  const Value concrete = value(container);
  const bool is_sequence = concrete.is<List>() || concrete.is<Tuple>() || concrete.is<Str>();
  if (is_generic()) return complete_call(helper::get_item, {container, key});
  if (Function* method = script_method(container, Special::getitem)) {
    if (call_function(method, {container, key})) return;
  } else if (is_sequence && is_int(key) && !class_of(vm, concrete)->overrides(Special::getitem)) {
    const Ref length = plain_length(container);
    const Ref index = length == Ref::none ? Ref::none : checked_index(as_int(key), length);
    if (index != Ref::none) return complete(item_at(container, index));
  } else if (const Ref item = packed_item(container, key); item != Ref::none) {
    return complete(item);
  } else if (get_from_dict(container, key)) {
    return;
  }
  complete_call(helper::get_item, {container, key});
}

void Recorder::record_set_item(Ref container, Ref key, Ref stored) {
  if (is_generic()) return complete_call(helper::set_item, {container, key, stored});
  if (Function* method = script_method(container, Special::setitem)) {
    if (call_function(method, {container, key, stored})) return;
  } else if (is_int(key) && guard_exact<List>(container)) {
    if (const Ref index = checked_index(as_int(key), load(container, member::list_length)); index != Ref::none) {
      store_item(container, index, widen_for(container, stored));
      return advance();
    }
  } else if (set_in_dict(container, key, stored) || store_packed(container, key, stored)) {
    return advance();
  }
  complete_call(helper::set_item, {container, key, stored});
}

void Recorder::record_get_slice(Ref sequence, Ref start, Ref stop) {
  const auto is_bound = [&](Ref bound) { return value(bound).is_none() || value(bound).is_small_int(); };
  const bool is_text = value(sequence).is_exact<Str>();
  const bool is_list = value(sequence).is_exact<List>();
  if (is_generic() || !(is_text || is_list || value(sequence).is_exact<Tuple>()) || !is_bound(start) || !is_bound(stop))
    return complete_call(helper::get_slice, {sequence, start, stop});
  const Ref length = plain_length(sequence);
  const auto least = [&](Ref left, Ref right) { return select(apply(int_less, left, right), left, right); };
  const auto clamp = [&](Ref bound, Ref otherwise) {
    if (value(bound).is_none() && observe(is_same(bound, Value::none()))) return otherwise;
    const Ref position = as_small_int(bound);
    if (!observe(apply(int_less, position, 0))) return least(position, length);
    const Ref from_end = apply(int_add, position, length);
    return select(apply(int_less, from_end, 0), integer(0), from_end);
  };
  const Ref end = clamp(stop, length);
  const Ref begin = least(clamp(start, integer(0)), end);
  if (!may_copy_unchecked(apply(int_subtract, end, begin)))
    return complete_call(helper::get_slice, {sequence, start, stop});
  const Ref piece = call(is_text   ? helper::substring
                         : is_list ? helper::sublist
                                   : helper::subtuple,
                         {sequence, begin, end});
  assume_exact(piece);
  complete(piece);
}

// 0 or 1.
Ref Recorder::plain_contains(Ref container, Ref item) {
  constexpr std::int64_t most_comparisons = 8;
  const Value concrete = value(container);
  if (guard_dict(container, Special::contains) ||
      (is_any_set(concrete) && class_of(vm, concrete)->spec != nullptr && guard_shape(container))) {
    const Ref entry = find_key(container, item);
    return entry == Ref::none ? entry : apply(int_not_equal, entry, 0);
  }
  if (value(item).is_small_int() && guard_exact<viper::Range>(container)) {
    const Ref start = as_int(load(container, member::range_start));
    const Ref stop = as_int(load(container, member::range_stop));
    if (start == Ref::none || stop == Ref::none ||
        !observe(is_same(load(container, member::range_step), Value::small_int(1))))
      return Ref::none;
    const Ref is_past_start = apply(int_less_equal, start, as_int(item));
    return apply(int_and, is_past_start, apply(int_less, as_int(item), stop));
  }
  if (value(item).is_exact<Str>() && guard_exact<Str>(container) && guard_exact<Str>(item)) {
    const Str* text = concrete.as<Str>();
    if (is_constant(container) && opcode_of(item) == box_character && text->length > 2) {
      Tuple* table = allocate_tuple(vm, std::ssize(vm.characters));
      for (std::int64_t code = 0; code < table->length; ++code) table->set(code, Value::boolean(false));
      for (std::int64_t index = 0; index < text->length; ++index)
        if (text->at(index) < table->length) table->set(text->at(index), Value::boolean(true));
      return apply(unbox_bool, load(reference(table), trace[item][0], member::tuple_items));
    }
    if (!is_constant(container) || text->length > most_comparisons ||
        !observe(apply(int_equal, load(item, member::str_length), 1)))
      return call(helper::has_substring, {container, item});
    const Ref code = character_at(item, integer(0));
    Ref found = integer(0);
    for (std::int64_t index = 0; index < text->length; ++index)
      found = apply(int_or, found, apply(int_equal, code, text->at(index)));
    return found;
  }
  if (!is_constant(container) || !concrete.is_exact<Tuple>() || concrete.as<Tuple>()->length > most_comparisons ||
      value(item).is_float())
    return Ref::none;
  Ref found = integer(0);
  for (const Value candidate : concrete.as<Tuple>()->span()) {
    const Ref equal = compare_plainly(Comparison::equal, item, reference(candidate));
    if (equal == Ref::none) return equal;
    found = apply(int_or, found, equal);
  }
  return found;
}

void Recorder::record_contains(Ref container, Ref item) {
  if (const Ref flag = is_generic() ? Ref::none : plain_contains(container, item); flag != Ref::none)
    return complete_test(flag);
  Function* method = script_method(container, Special::contains);
  if (method == nullptr || !call_protocol("contains", {reference(method), container, item}))
    complete_call(helper::contains, {container, item});
}

void Recorder::record_unpack(Ref source, std::int32_t count) {
  const bool is_sequence =
      (value(source).is<Tuple>() || value(source).is<List>()) && !class_of(vm, value(source))->overrides(Special::iter);
  const Ref length = is_sequence && !is_generic() ? plain_length(source) : Ref::none;
  if (length == Ref::none || !observe(apply(int_equal, length, count)))
    return complete_call(helper::unpack, {source, integer(count), integer(-1)});
  std::vector<Ref> items;
  for (std::int32_t index = 0; index < count; ++index) items.push_back(item_at(source, integer(index)));
  std::ranges::copy(items, &slot(instruction().a));
  advance();
}

// A tuple of the targets' values, for a list, or for a tuple whose rest is short.
Ref Recorder::unpack_with_star(Ref source, Ref count, Ref star) {
  if (!value(source).is_exact<List>() && !value(source).is_exact<Tuple>()) return Ref::none;
  const std::int64_t before = value(promote(star)).as_small_int();
  const std::int64_t after = value(promote(count)).as_small_int() - before - 1;
  Ref length = plain_length(source);
  if (before + after > List::largest_inline_capacity || observe(apply(int_less, length, before + after)) ||
      !may_copy_unchecked(length))
    return Ref::none;
  const bool is_short = number(length) - before - after <= List::smallest_capacity && chain() < 4;
  if (!is_short && value(source).is<Tuple>()) return Ref::none;
  if (is_short) length = promote(length);
  const Ref end = apply(int_subtract, length, after);
  std::vector<Ref> targets;
  for (std::int64_t index = 0; index < before; ++index) targets.push_back(item_at(source, integer(index)));
  std::vector<Ref> rest;
  for (std::int64_t index = before; is_short && index < number(end); ++index)
    rest.push_back(item_at(source, integer(index)));
  targets.push_back(is_short ? new_list(rest) : call(helper::sublist, {source, integer(before), end}));
  for (std::int64_t index = 0; index < after; ++index) targets.push_back(item_at(source, apply(int_add, end, index)));
  return new_tuple(targets);
}

// Ref::none unless the strings are short and constant, as the parts of a method's name are.
Ref Recorder::joined_constants(Refs strings) {
  constexpr std::int64_t longest = 64;
  std::u32string joined;
  for (const Ref piece : strings) {
    if (!is_constant(piece) || std::ssize(joined) + value(piece).as<Str>()->length > longest) return Ref::none;
    for (std::int64_t index = 0; index < value(piece).as<Str>()->length; ++index)
      joined += value(piece).as<Str>()->at(index);
  }
  return reference(intern(vm, new_str(vm, joined)));
}

void Recorder::record_build(const Instruction& at) {
  if (at.operation == Operation::format) {
    const Ref formatted = operand(at.b);
    const Ref specification = operand(at.c);
    const bool is_plain = !is_generic() && guard_plain(formatted);
    if (is_plain && value(formatted).is<Str>() && at.flags == 0 && specification == none()) return complete(formatted);
    return complete_call(is_plain ? helper::leaf_format : helper::format,
                         {formatted, specification, integer(at.flags)});
  }
  const std::vector<Ref> run = run_of(at);
  switch (at.operation) {
    case Operation::build_tuple:
      return run.size() <= most_inline_items ? complete(new_tuple(run))
                                             : complete_native(helper::leaf_native, build_tuple, run);
    case Operation::build_list:
      return std::ssize(run) <= List::largest_inline_capacity ? complete(new_list(run))
                                                              : complete_native(helper::leaf_native, build_list, run);
    case Operation::build_dict: {
      if (const Ref dict = new_dict(run); dict != Ref::none) return complete(dict);
      bool has_plain_keys = true;
      for (std::size_t index = 0; index < run.size(); index += 2)
        has_plain_keys = has_plain_keys && !is_generic() && guard_plain(run[index]);
      return complete_native(has_plain_keys ? helper::leaf_native : helper::native, helpers::build_dict, run);
    }
    case Operation::build_string: {
      const Ref joined = joined_constants(run);
      return joined != Ref::none ? complete(joined) : complete_native(helper::leaf_native, helpers::build_string, run);
    }
    default: {
      const Ref slice = allocate(Layout::slice, sizeof(Slice));
      for (std::size_t index = 0; index < run.size(); ++index)
        store(slice, reference_at(offsetof(Slice, start) + index * sizeof(Value)), run[index]);
      return complete(slice);
    }
  }
}

}  // namespace viper::jit
