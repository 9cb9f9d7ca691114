// The type `list`: its operators and methods.
#include <cstring>

#include "runtime/gc/tracer.h"
#include "runtime/objects/class.h"
#include "runtime/objects/int.h"
#include "runtime/objects/sequence.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/length_hint.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

Value* inline_items(List* list) { return reinterpret_cast<Value*>(list + 1); }

void trace_list(Object* self, Tracer& tracer) {
  auto* list = static_cast<List*>(self);
  if (list->items != inline_items(list)) tracer.visit_buffer(list->items);
  if ((list->flags & KindBit::object) != 0) tracer.visit(list->items, list->length);
}

void clear_list(List* list) {
  constexpr std::int64_t largest_kept_capacity = 256;
  list->length = 0;
  if (list->capacity <= largest_kept_capacity) return;
  list->items = inline_items(list);
  list->capacity = 0;
}

// Moves the items from `from` on so that they start at `to`. The capacity must allow it.
void shift_tail(List* list, std::int64_t from, std::int64_t to) {
  if (from != to && from < list->length)
    std::memmove(list->items + to, list->items + from, (list->length - from) * sizeof(Value));
  list->length += to - from;
}

Value construct_list(Vm& vm, Class* type, Arguments) {
  if (type == core_class(vm, Layout::list)) return new_list(vm);
  auto* list = allocate_instance<List>(vm, type);
  list->items = inline_items(list);
  return list;
}

bool initialize_list(Vm& vm, Value self, Arguments arguments) {
  if (class_of(vm, self)->overrides(Special::construct)) arguments.keywords = nullptr;
  Value iterable[1];
  MUST(bind_native(vm, "list(iterable=, /)", arguments, iterable));
  clear_list(self.as<List>());
  return !iterable[0] || extend(vm, self.as<List>(), iterable[0]);
}

Str* list_repr(Vm& vm, Value self) {
  const ReprGuard guard(vm, self);
  if (guard.is_recursive()) return new_str(vm, "[...]");
  StrBuilder text(vm);
  text.append('[');
  MUST(append_reprs(vm, text, self));
  text.append(']');
  return text.finish();
}

Value compare_lists(Vm& vm, Comparison comparison, Value self, Value other) {
  if (!other.is<List>()) return Value::not_implemented();
  const bool tests_equality = comparison == Comparison::equal || comparison == Comparison::not_equal;
  if (tests_equality && size_of(self) != size_of(other)) return Value::boolean(comparison == Comparison::not_equal);
  return compare_sequences(vm, comparison, self, other);
}

Value list_binary(Vm& vm, BinaryOperator operation, Value left, Value right) {
  if (operation == BinaryOperator::multiply) {
    const Value list = left.is<List>() ? left : right;
    const Value times = left.is<List>() ? right : left;
    if (!has_index(vm, times)) return Value::not_implemented();
    return repeat_list(vm, list.as<List>(), TRY(to_int64(vm, times)));
  }
  if (operation != BinaryOperator::add || !left.is<List>() || !right.is<List>()) return Value::not_implemented();
  const std::int64_t total = size_of(left) + size_of(right);
  MUST(check_allocation(vm, total, sizeof(Value)));
  List* result = new_list(vm, total);
  copy_into(result, 0, left);
  copy_into(result, size_of(left), right);
  result->length = total;
  return result;
}

Value list_in_place(Vm& vm, BinaryOperator operation, Value self, Value right) {
  auto* list = self.as<List>();
  if (operation == BinaryOperator::add) {
    MUST(extend(vm, list, right));
    return self;
  }
  if (operation != BinaryOperator::multiply || !has_index(vm, right)) return Value::not_implemented();
  const std::int64_t times = TRY(to_int64(vm, right));
  const std::int64_t total = TRY(repeated_length(vm, list->length, times));
  MUST(reserve(vm, list, total));
  fill_by_repeating(list->items, list->length, total);
  list->length = total;
  return self;
}

Value get_slice(Vm& vm, List* list, Slice* slice) {
  SliceBounds bounds = TRY(unpack_slice(vm, slice));
  bounds.fit_to(list->length);
  if (bounds.count == 0) return new_list(vm);
  MUST(check_items(vm, bounds.count));
  if (bounds.step == 1) return sublist(vm, list, bounds.start, bounds.start + bounds.count);
  List* result = new_list(vm, bounds.count);
  const Value* first = list->items + bounds.start;
  const std::int64_t step = bounds.step;
  std::int64_t index = 0;
  for (Value& slot : std::span(result->items, bounds.count)) slot = first[step * index++];
  result->length = bounds.count;
  result->flags = list->flags;
  write_barrier_for_all(result);
  return result;
}

Value get_list_item(Vm& vm, Value self, Value key) {
  auto* list = self.as<List>();
  if (key.is<Slice>()) return get_slice(vm, list, key.as<Slice>());
  std::int64_t index = TRY(subscript_index(vm, key, "list"));
  if (!normalise_index(index, list->length)) return raise(vm, Error::IndexError, "list index out of range");
  return list->at(index);
}

void delete_slice(List* list, SliceBounds bounds) {
  bounds.fit_to(list->length);
  if (bounds.count == 0) return;
  const std::int64_t stride = bounds.step < 0 ? -bounds.step : bounds.step;
  const std::int64_t first = bounds.step < 0 ? bounds.start + (bounds.count - 1) * bounds.step : bounds.start;
  const std::int64_t last = first + (bounds.count - 1) * stride;
  std::int64_t kept = first;
  if (stride > 1)
    for (std::int64_t index = first; index < last; ++index)
      if ((index - first) % stride != 0) list->items[kept++] = list->items[index];
  shift_tail(list, last + 1, kept);
}

bool assign_slice(Vm& vm, List* list, SliceBounds bounds, Value source) {
  if (source == list || !(source.is_exact<List>() || source.is_exact<Tuple>())) {
    if (!is_iterable(vm, source))
      return raise(vm, Error::TypeError,
                   bounds.step == 1 ? "can only assign an iterable" : "must assign iterable to extended slice");
    source = TRY(to_list_from_iterator(vm, source));
  }
  bounds.fit_to(list->length);
  const std::int64_t count = size_of(source);
  if (bounds.step == 1) {
    MUST(reserve(vm, list, list->length - bounds.count + count));
    shift_tail(list, bounds.start + bounds.count, bounds.start + count);
    copy_into(list, bounds.start, source);
    return true;
  }
  if (count != bounds.count)
    return raise(vm, Error::ValueError, "attempt to assign sequence of size {} to extended slice of size {}", count,
                 bounds.count);
  const Value* items = items_of(source).data();
  for (std::int64_t index = 0; index < count; ++index) list->set(bounds.start + index * bounds.step, items[index]);
  return true;
}

bool set_list_item(Vm& vm, Value self, Value key, Value value) {
  auto* list = self.as<List>();
  if (key.is<Slice>()) {
    const SliceBounds bounds = TRY(unpack_slice(vm, key.as<Slice>()));
    if (value) return assign_slice(vm, list, bounds, value);
    delete_slice(list, bounds);
    return true;
  }
  std::int64_t index = TRY(subscript_index(vm, key, "list"));
  if (!normalise_index(index, list->length)) return raise(vm, Error::IndexError, "list assignment index out of range");
  if (value) {
    list->set(index, value);
  } else {
    shift_tail(list, index + 1, index);
  }
  return true;
}

Value iterate_list(Vm& vm, Value self) { return new_sequence_iterator(vm, Layout::list_iterator, self.as_object()); }

Value list_reversed(Vm& vm, Arguments arguments) {
  auto* list = arguments[0].as<List>();
  return new_sequence_iterator(vm, Layout::list_reverse_iterator, list, list->length - 1);
}

Value list_append(Vm& vm, Arguments arguments) {
  MUST(append_checked(vm, arguments[0].as<List>(), arguments[1]));
  return Value::none();
}

Value list_clear(Vm&, Arguments arguments) {
  clear_list(arguments[0].as<List>());
  return Value::none();
}

Value list_copy(Vm& vm, Arguments arguments) {
  MUST(check_items(vm, size_of(arguments[0])));
  return sublist(vm, arguments[0].as<List>(), 0, size_of(arguments[0]));
}

Value list_extend(Vm& vm, Arguments arguments) {
  MUST(extend(vm, arguments[0].as<List>(), arguments[1]));
  return Value::none();
}

Value list_index(Vm& vm, Arguments arguments) {
  const std::int64_t index = TRY(find_item_in_bounds(vm, arguments));
  if (index < 0) return raise(vm, Error::ValueError, "{} is not in list", TRY(repr_of(vm, arguments[1])));
  return Value::small_int(index);
}

Value list_insert(Vm& vm, Arguments arguments) {
  auto* list = arguments[0].as<List>();
  const std::int64_t wanted = TRY(to_int64(vm, arguments[1]));
  const std::int64_t index = clamp_bound(wanted, list->length);
  MUST(reserve(vm, list, list->length + 1));
  shift_tail(list, index, index + 1);
  list->set(index, arguments[2]);
  return Value::none();
}

Value list_pop(Vm& vm, Arguments arguments) {
  auto* list = arguments[0].as<List>();
  std::int64_t index = arguments[1] ? TRY(to_int64(vm, arguments[1])) : -1;
  if (list->length == 0) return raise(vm, Error::IndexError, "pop from empty list");
  if (!normalise_index(index, list->length)) return raise(vm, Error::IndexError, "pop index out of range");
  const Value item = list->at(index);
  shift_tail(list, index + 1, index);
  return item;
}

Value list_remove(Vm& vm, Arguments arguments) {
  auto* list = arguments[0].as<List>();
  const std::int64_t index = TRY(find_item(vm, list, arguments[1]));
  if (index < 0) return raise(vm, Error::ValueError, "list.remove(x): x not in list");
  if (index < list->length) shift_tail(list, index + 1, index);  // The comparison may have shortened it.
  return Value::none();
}

Value list_reverse(Vm&, Arguments arguments) {
  reverse_items(arguments[0].as<List>());
  return Value::none();
}

Value list_sort(Vm& vm, Arguments arguments) {
  const bool reverse = arguments[2] && TRY(to_int64(vm, arguments[2])) != 0;
  MUST(sort_list(vm, arguments[0].as<List>(), arguments[1] ? arguments[1] : Value::none(), reverse));
  return Value::none();
}

constexpr FunctionSpec list_methods[] = {
    {"__reversed__()", list_reversed},
    {"append(object, /)", list_append},
    {"clear()", list_clear},
    {"copy()", list_copy},
    {"count(value, /)", sequence_count},
    {"extend(iterable, /)", list_extend},
    {"index(value, start=, stop=, /)", list_index},
    {"insert(index, object, /)", list_insert},
    {"pop(index=, /)", list_pop},
    {"remove(value, /)", list_remove},
    {"reverse()", list_reverse},
    {"sort(*, key=, reverse=)", list_sort},
};

}  // namespace

constinit const TypeSpec list_type{
    .name = "list",
    .layout = Layout::list,
    .can_subclass = true,
    .is_unhashable = true,
    .is_generic = true,
    .trace = trace_list,
    .construct = construct_list,
    .initialize = initialize_list,
    .repr = list_repr,
    .compare = compare_lists,
    .binary = list_binary,
    .binary_operators = operator_set(BinaryOperator::add, BinaryOperator::multiply),
    .in_place = list_in_place,
    .in_place_operators = operator_set(BinaryOperator::add, BinaryOperator::multiply),
    .length = sequence_length,
    .get_item = get_list_item,
    .set_item = set_list_item,
    .contains = sequence_contains,
    .iterate = iterate_list,
    .methods = list_methods,
};

}  // namespace viper
