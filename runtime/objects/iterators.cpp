// The iterators of lists and tuples, and `reversed`, `enumerate` and `zip`.
#include "runtime/objects/iterators.h"

#include "runtime/gc/tracer.h"
#include "runtime/objects/class.h"
#include "runtime/objects/forward_iterator.h"
#include "runtime/objects/int.h"
#include "runtime/objects/reduce.h"
#include "runtime/objects/reversed.h"
#include "runtime/objects/sequence.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/operators.h"

namespace viper {
namespace {

// Sequence iterators

void trace_sequence_iterator(Object* self, Tracer& tracer) {
  tracer.visit(static_cast<SequenceIterator*>(self)->sequence);
}

template <class Sequence>
Value next_forwards(Vm&, Value self) {
  auto* iterator = self.as<SequenceIterator>();
  const auto* sequence = static_cast<Sequence*>(iterator->sequence.get());
  if (iterator->index < sequence->length) return sequence->at(iterator->index++);
  iterator->index = SequenceIterator::spent;
  return Value::exhausted();
}

Value next_backwards_in_list(Vm&, Value self) {
  auto* iterator = self.as<SequenceIterator>();
  const auto* list = static_cast<List*>(iterator->sequence.get());
  if (iterator->index >= 0 && iterator->index < list->length) return list->at(iterator->index--);
  iterator->index = -1;
  return Value::exhausted();
}

Value backward_length_hint(Vm& vm, Arguments arguments) {
  const auto* iterator = arguments[0].as<SequenceIterator>();
  const bool has_more = iterator->index >= 0 && iterator->index < TRY(length_of(vm, iterator->sequence));
  return has_more ? new_int(vm, iterator->index + 1) : Value::small_int(0);
}

Value reduce_backward(Vm& vm, Arguments arguments) {
  const auto* iterator = arguments[0].as<SequenceIterator>();
  return reduce_to_builtin(vm, "reversed", iterator->sequence, new_int(vm, iterator->index));
}

Value set_backward_state(Vm& vm, Arguments arguments) {
  auto* iterator = arguments[0].as<SequenceIterator>();
  const std::int64_t index = TRY(to_int64(vm, arguments[1]));
  const std::int64_t last = TRY(length_of(vm, iterator->sequence)) - 1;
  iterator->index = index < 0 ? -1 : (index < last ? index : last);
  return Value::none();
}

constexpr FunctionSpec backward_methods[] = {
    {"__length_hint__()", backward_length_hint},
    {"__reduce__()", reduce_backward},
    {"__setstate__(state, /)", set_backward_state},
};

// reversed: a SequenceIterator over anything that has a length and takes indexes

Value construct_reversed(Vm& vm, Class* type, Arguments arguments) {
  Value bound[1] = {arguments[0]};
  if (type->overrides(Special::init)) arguments.keywords = nullptr;
  if (arguments.count != 1 || arguments.keywords != nullptr)
    MUST(bind_native(vm, "reversed(sequence, /)", arguments, bound));
  const Value sequence = bound[0];
  const Value method = find_special(vm, sequence, Special::reversed);
  if (method && !method.is_none()) return call_found(vm, method, sequence, {});
  if (method || !find_special(vm, sequence, Special::getitem))
    return raise(vm, Error::TypeError, "'{}' object is not reversible", type_name(vm, sequence));
  const std::int64_t length = TRY(length_of(vm, sequence));
  auto* iterator = allocate_instance<SequenceIterator>(vm, type);
  iterator->sequence.set(iterator, sequence.as_object());
  iterator->index = length - 1;
  return iterator;
}

Value next_reversed(Vm& vm, Value self) {
  auto* iterator = self.as<SequenceIterator>();
  if (iterator->index < 0) return Value::exhausted();
  if (const Value text = iterator->sequence; text.is_exact<Str>() && iterator->index < text.as<Str>()->length)
    return character_str(vm, text.as<Str>()->at(iterator->index--));
  if (const Value item = get_item(vm, iterator->sequence, new_int(vm, iterator->index--))) return item;
  iterator->index = -1;
  return catch_error(vm, Error::IndexError) || catch_error(vm, Error::StopIteration) ? Value::exhausted() : Value();
}

// enumerate

void trace_enumerate(Object* self, Tracer& tracer) {
  tracer.visit(static_cast<Enumerate*>(self)->iterator);
  tracer.visit(static_cast<Enumerate*>(self)->count);
}

Value construct_enumerate(Vm& vm, Class* type, Arguments arguments) {
  Value bound[2] = {arguments[0], arguments[1]};
  if (arguments.count == 0 || arguments.count > 2 || arguments.keywords != nullptr)
    MUST(bind_native(vm, "enumerate(iterable, start=)", arguments, bound));
  const Value start = bound[1] ? TRY(to_index_value(vm, bound[1])) : Value::small_int(0);
  const Value iterator = TRY(iterate(vm, bound[0]));
  auto* result = type->spec == &enumerate_type ? allocate<Enumerate>(vm) : allocate_instance<Enumerate>(vm, type);
  result->iterator.set(result, iterator);
  result->count.set(result, start);
  return result;
}

Value next_enumerated(Vm& vm, Value self) {
  MUST(check_stack(vm));
  auto* enumerate = self.as<Enumerate>();
  const Value item = TRY(next_item(vm, enumerate->iterator));
  if (item.is_exhausted()) return item;
  return new_tuple(vm, {TRY(take_enumerated_count(vm, enumerate)), item});
}

Value reduce_enumerate(Vm& vm, Arguments arguments) {
  const auto* enumerate = arguments[0].as<Enumerate>();
  return new_tuple(vm, {class_of(vm, enumerate), new_tuple(vm, {enumerate->iterator, enumerate->count})});
}

constexpr FunctionSpec enumerate_methods[] = {{"__reduce__()", reduce_enumerate}};

// zip

Value construct_zip(Vm& vm, Class* type, Arguments arguments) {
  Value strict[1];
  if (arguments.keywords != nullptr)
    MUST(bind_native(vm, "zip(*, strict=)", {arguments.values + arguments.count, 0, arguments.keywords}, strict));
  const bool is_strict = strict[0] && TRY(truth_of(vm, strict[0]));
  Tuple* iterators = allocate_tuple(vm, static_cast<std::int64_t>(arguments.count));
  for (std::int64_t index = 0; index < iterators->length; ++index)
    iterators->set(index, TRY(iterate(vm, arguments[index])));
  auto* zip = type->spec == &zip_type ? allocate<Zip>(vm) : allocate_instance<Zip>(vm, type);
  zip->iterators.set(zip, iterators);
  zip->flags = is_strict ? Zip::strict : 0;
  return zip;
}

Failure raise_uneven(Vm& vm, std::int64_t index, const char* difference) {
  return raise(vm, Error::ValueError, "zip() argument {} is {} than argument{}{}", index + 1, difference,
               index == 1 ? " " : "s 1-", index);
}

Value finish_strictly(Vm& vm, const Tuple* iterators, std::int64_t first_exhausted) {
  if (first_exhausted > 0) return raise_uneven(vm, first_exhausted, "shorter");
  for (std::int64_t index = 1; index < iterators->length; ++index)
    if (!TRY(next_item(vm, iterators->at(index))).is_exhausted()) return raise_uneven(vm, index, "longer");
  return Value::exhausted();
}

Value next_zipped(Vm& vm, Value self) {
  MUST(check_stack(vm));
  const auto* zip = self.as<Zip>();
  const Tuple* iterators = zip->iterators;
  if (iterators->length == 0) return Value::exhausted();
  if (iterators->length == 2 && zip->flags != Zip::strict) {
    const Value first = TRY(next_item(vm, iterators->at(0)));
    const Value second = first.is_exhausted() ? first : TRY(next_item(vm, iterators->at(1)));
    return second.is_exhausted() ? second : new_tuple(vm, {first, second});
  }
  Tuple* result = allocate_tuple(vm, iterators->length);
  for (std::int64_t index = 0; index < iterators->length; ++index) {
    const Value item = TRY(next_item(vm, iterators->at(index)));
    if (item.is_exhausted()) return (zip->flags & Zip::strict) != 0 ? finish_strictly(vm, iterators, index) : item;
    result->set(index, item);
  }
  return result;
}

Value reduce_zip(Vm& vm, Arguments arguments) {
  const auto* zip = arguments[0].as<Zip>();
  const Value parts[] = {class_of(vm, zip), zip->iterators, Value::boolean(true)};
  return new_tuple(vm, std::span(parts, (zip->flags & Zip::strict) != 0 ? 3 : 2));
}

Value set_zip_state(Vm& vm, Arguments arguments) {
  arguments[0].as<Zip>()->flags = TRY(truth_of(vm, arguments[1])) ? Zip::strict : 0;
  return Value::none();
}

constexpr FunctionSpec zip_methods[] = {{"__reduce__()", reduce_zip}, {"__setstate__(state, /)", set_zip_state}};

}  // namespace

Value take_enumerated_count(Vm& vm, Enumerate* enumerate) {
  const Value count = enumerate->count;
  enumerate->count.set(enumerate, count.is_small_int()
                                      ? new_int(vm, count.as_small_int() + 1)
                                      : TRY(int_binary(vm, BinaryOperator::add, count, Value::small_int(1))));
  return count;
}

Value new_sequence_iterator(Vm& vm, Layout layout, Object* sequence, std::int64_t index) {
  auto* iterator = allocate<SequenceIterator>(vm, 0, layout);
  iterator->sequence.set(iterator, sequence);
  iterator->index = index;
  return iterator;
}

constinit const TypeSpec list_iterator_type{
    .name = "list_iterator",
    .layout = Layout::list_iterator,
    .trace = trace_sequence_iterator,
    .next = next_forwards<List>,
    .methods = forward_iterator_methods,
};

constinit const TypeSpec tuple_iterator_type{
    .name = "tuple_iterator",
    .layout = Layout::tuple_iterator,
    .trace = trace_sequence_iterator,
    .next = next_forwards<Tuple>,
    .methods = forward_iterator_methods,
};

constinit const TypeSpec list_reverse_iterator_type{
    .name = "list_reverseiterator",
    .layout = Layout::list_reverse_iterator,
    .trace = trace_sequence_iterator,
    .next = next_backwards_in_list,
    .methods = backward_methods,
};

constinit const TypeSpec reversed_type{
    .name = "reversed",
    .can_subclass = true,
    .trace = trace_sequence_iterator,
    .construct = construct_reversed,
    .next = next_reversed,
    .methods = backward_methods,
};

constinit const TypeSpec enumerate_type{
    .name = "enumerate",
    .layout = Layout::enumerate,
    .can_subclass = true,
    .is_generic = true,
    .trace = trace_enumerate,
    .construct = construct_enumerate,
    .next = next_enumerated,
    .methods = enumerate_methods,
};

constinit const TypeSpec zip_type{
    .name = "zip",
    .layout = Layout::zip,
    .can_subclass = true,
    .trace = [](Object* self, Tracer& tracer) { tracer.visit(static_cast<Zip*>(self)->iterators); },
    .construct = construct_zip,
    .next = next_zipped,
    .methods = zip_methods,
};

}  // namespace viper
