// Sends length, subscripts, membership and iteration to a script's special method or a built-in type's slot.
#include "runtime/protocols/containers.h"

#include "runtime/gc/tracer.h"
#include "runtime/objects/exception_details.h"
#include "runtime/objects/generator_steps.h"
#include "runtime/objects/generic_alias.h"
#include "runtime/objects/int.h"
#include "runtime/objects/iterators.h"
#include "runtime/objects/list.h"
#include "runtime/objects/reduce.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/iteration.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/special_methods.h"

namespace viper {
namespace {

// Iterates over an object that has only `__getitem__`.
struct SubscriptIterator : Object {
  Field<Value> sequence;  // empty once exhausted
  std::int64_t index;
};

Value next_subscript(Vm& vm, Value self) {
  auto* iterator = self.as<SubscriptIterator>();
  if (!iterator->sequence) return Value::exhausted();
  if (iterator->index == INT64_MAX) return raise(vm, Error::OverflowError, "iter index too large");
  if (const Value item = get_item(vm, iterator->sequence, new_int(vm, iterator->index))) {
    ++iterator->index;
    return item;
  }
  MUST(catch_error(vm, Error::IndexError) || catch_error(vm, Error::StopIteration));
  iterator->sequence.set(iterator, Value());
  return Value::exhausted();
}

bool has_length(const Class* type) { return type->overrides(Special::len) || type->native->length != nullptr; }

Value count_subscripts_left(Vm& vm, Arguments arguments) {
  const auto* iterator = arguments[0].as<SubscriptIterator>();
  if (!iterator->sequence) return Value::small_int(0);
  if (!has_length(class_of(vm, iterator->sequence))) return Value::not_implemented();
  const std::int64_t left = TRY(length_of(vm, iterator->sequence)) - iterator->index;
  return new_int(vm, left < 0 ? 0 : left);
}

Value reduce_subscript_iterator(Vm& vm, Arguments arguments) {
  const auto* iterator = arguments[0].as<SubscriptIterator>();
  if (!iterator->sequence) return reduce_to_builtin(vm, "iter", vm.empty_tuple);
  return reduce_to_builtin(vm, "iter", iterator->sequence, new_int(vm, iterator->index));
}

Value set_next_subscript(Vm& vm, Arguments arguments) {
  const std::int64_t index = TRY(to_int64(vm, arguments[1]));
  arguments[0].as<SubscriptIterator>()->index = index < 0 ? 0 : index;
  return Value::none();
}

constexpr FunctionSpec subscript_iterator_methods[] = {
    {"__length_hint__()", count_subscripts_left},
    {"__reduce__()", reduce_subscript_iterator},
    {"__setstate__(state, /)", set_next_subscript},
};

constexpr TypeSpec subscript_iterator_type{
    .name = "iterator",
    .trace = [](Object* self, Tracer& tracer) { tracer.visit(static_cast<SubscriptIterator*>(self)->sequence); },
    .next = next_subscript,
    .methods = subscript_iterator_methods,
};

Value subscript_class(Vm& vm, Class* type, Value key) {
  // `type` has no `__class_getitem__`, which every metaclass would inherit.
  if (type->spec == &type_type) return call(vm, class_for(vm, generic_alias_type), {type, key});
  const Value method = TRY(find_attribute(vm, type, vm.name(Special::class_getitem)));
  if (!method.is_absent_or_none()) return call(vm, method, {key});
  return raise(vm, Error::TypeError, "type '{}' is not subscriptable", type->name);
}

[[gnu::noinline, gnu::flatten]] Value next_of_any(Vm& vm, Value iterator) {
  const Value item = step_iterator(vm, iterator);
  return !item && catch_error(vm, Error::StopIteration) ? Value::exhausted() : item;
}

}  // namespace

Result<std::int64_t> length_of(Vm& vm, Value value) {
  const Class* type = class_of(vm, value);
  if (type->overrides(Special::len)) return checked_length(vm, TRY(call_special(vm, value, Special::len)));
  if (type->native->length == nullptr)
    return raise(vm, Error::TypeError, "object of type '{}' has no len()", type_name(vm, value));
  MUST(check_stack(vm));
  return type->native->length(vm, value);
}

Value get_item(Vm& vm, Value container, Value key) {
  const Class* type = class_of(vm, container);
  if (type->overrides(Special::getitem)) return call_special(vm, container, Special::getitem, {key});
  MUST(check_stack(vm));
  if (type->native->get_item != nullptr) return type->native->get_item(vm, container, key);
  if (container.is<Class>()) return subscript_class(vm, container.as<Class>(), key);
  return raise(vm, Error::TypeError, "'{}' object is not subscriptable", type_name(vm, container));
}

bool set_item(Vm& vm, Value container, Value key, Value value) {
  const Class* type = class_of(vm, container);
  const Special special = value ? Special::setitem : Special::delitem;
  if (type->overrides(special)) {
    MUST(value ? call_special(vm, container, special, {key, value}) : call_special(vm, container, special, {key}));
    return true;
  }
  if (type->native->set_item != nullptr) return type->native->set_item(vm, container, key, value);
  if (type->overrides(Special::setitem) || type->overrides(Special::delitem))
    return raise(vm, Error::AttributeError, "{}", vm.name(special));
  if (is_int(key) && type->native->length != nullptr) MUST(to_int64(vm, key, Error::IndexError));
  if (value)
    return raise(vm, Error::TypeError, "'{}' object does not support item assignment", type_name(vm, container));
  const bool is_indexed = has_index(vm, key) && (type->spec == nullptr || has_length(type));
  return raise(vm, Error::TypeError, "'{}' object {} support item deletion", type_name(vm, container),
               is_indexed ? "doesn't" : "does not");
}

Result<bool> contains(Vm& vm, Value container, Value item) {
  Class* type = class_of(vm, container);
  if (opts_out_of(vm, type, Special::contains))
    return raise(vm, Error::TypeError, "'{}' object is not a container", type_name(vm, container));
  if (type->overrides(Special::contains))
    return truth_of(vm, TRY(call_special(vm, container, Special::contains, {item})));
  MUST(check_stack(vm));
  if (type->native->contains != nullptr) return type->native->contains(vm, container, item);
  const Value iterator = iterate(vm, container);
  if (!iterator && catch_error(vm, Error::TypeError))
    return raise(vm, Error::TypeError, "argument of type '{}' is not iterable", type_name(vm, container));
  MUST(iterator);
  while (true) {
    const Value candidate = TRY(next_item(vm, iterator));
    if (candidate.is_exhausted()) return false;
    if (TRY(is_equal(vm, candidate, item))) return true;
  }
}

Value iterate(Vm& vm, Value iterable) {
  Class* type = class_of(vm, iterable);
  if (!is_iterable(vm, iterable) || opts_out_of(vm, type, Special::iter))
    return raise(vm, Error::TypeError, "'{}' object is not iterable", type_name(vm, iterable));
  if (type->overrides(Special::iter)) {
    const Value iterator = TRY(call_special(vm, iterable, Special::iter));
    if (is_iterator(vm, iterator)) return iterator;
    return raise(vm, Error::TypeError, "iter() returned non-iterator of type '{}'", type_name(vm, iterator));
  }
  MUST(check_stack(vm));
  if (type->native->iterate != nullptr) return type->native->iterate(vm, iterable);
  if (type->native->next != nullptr) return iterable;
  auto* iterator = allocate_instance<SubscriptIterator>(vm, class_for(vm, subscript_iterator_type));
  iterator->sequence.set(iterator, iterable);
  return iterator;
}

bool is_iterable(Vm& vm, Value value) {
  const Class* type = class_of(vm, value);
  return type->native->iterate != nullptr || type->native->next != nullptr || type->overrides(Special::iter) ||
         type->overrides(Special::getitem);
}

bool is_iterator(Vm& vm, Value value) {
  const Class* type = class_of(vm, value);
  return type->native->next != nullptr || type->overrides(Special::next);
}

Value step_iterator(Vm& vm, Value iterator) {
  MUST(poll(vm));
  const Class* type = class_of(vm, iterator);
  if (type->overrides(Special::next)) return call_special(vm, iterator, Special::next);
  if (type->native->next == nullptr)
    return raise(vm, Error::TypeError, "'{}' object is not an iterator", type_name(vm, iterator));
  MUST(check_stack(vm));
  return type->native->next(vm, iterator);
}

Value next_item(Vm& vm, Value iterator) {
  // Most chains of iterators end at one of these two.
  const ShapeId shape = iterator.is_object() && !vm.execution.poll_may_raise() ? iterator.as_object()->shape : no_shape;
  auto* cursor = iterator.as<SequenceIterator>();
  if (shape == exact_shape(Layout::list_iterator)) {
    const auto* list = static_cast<List*>(cursor->sequence.get());
    if (cursor->index < list->length) return list->at(cursor->index++);
  } else if (shape == exact_shape(Layout::tuple_iterator)) {
    const auto* tuple = static_cast<Tuple*>(cursor->sequence.get());
    if (cursor->index < tuple->length) return tuple->at(cursor->index++);
  }
  return next_of_any(vm, iterator);
}

ItemReader::ItemReader(Vm& vm, Value iterator) : vm_(vm), iterator_(iterator), step_(step_iterator) {
  const Class* type = class_of(vm, iterator);
  const bool has_stack = stack_position() > vm.execution.stack_limit;
  if (type->spec != nullptr && type->native->next != nullptr && has_stack && !type->overrides(Special::next))
    step_ = type->native->next;
}

Value next_or_raise(Vm& vm, Value iterator) {
  if (iterator.is<Generator>()) return value_or_stop(vm, resume_generator(vm, iterator.as<Generator>(), Value::none()));
  const Value item = step_iterator(vm, iterator);
  return item.is_exhausted() ? raise_stop_iteration(vm) : item;
}

Failure raise_stop_iteration(Vm& vm, Value value) {
  Tuple* arguments = value.is_none() ? vm.empty_tuple : new_tuple(vm, {value});
  return raise_exception(vm, new_exception(vm, exception_class(vm, Error::StopIteration), arguments));
}

Tuple* unpack(Vm& vm, Value iterable, std::int64_t count, std::int64_t star) {
  if (star < 0 && iterable.is_exact<List>() && iterable.as<List>()->length == count)
    return new_tuple(vm, iterable.as<List>()->span());
  if (!is_iterable(vm, iterable))
    return raise(vm, Error::TypeError, "cannot unpack non-iterable {} object", type_name(vm, iterable));
  const auto raise_too_few = [&](std::int64_t got) {
    return raise(vm, Error::ValueError, "not enough values to unpack (expected {}{}, got {})",
                 star < 0 ? "" : "at least ", star < 0 ? count : count - 1, got);
  };
  const Value iterator = TRY(iterate(vm, iterable));
  Tuple* values = allocate_tuple(vm, count);
  for (std::int64_t index = 0; index < (star < 0 ? count : star); ++index) {
    const Value item = TRY(next_item(vm, iterator));
    if (item.is_exhausted()) return raise_too_few(index);
    values->set(index, item);
  }
  if (star < 0) {
    if (TRY(next_item(vm, iterator)).is_exhausted()) return values;
    return raise(vm, Error::ValueError, "too many values to unpack (expected {})", count);
  }
  List* rest = TRY(to_list(vm, iterator));
  const std::int64_t after = count - star - 1;
  if (rest->length < after) return raise_too_few(star + rest->length);
  rest->length -= after;
  for (std::int64_t index = 0; index < after; ++index) values->set(star + 1 + index, rest->at(rest->length + index));
  values->set(star, rest);
  return values;
}

}  // namespace viper
