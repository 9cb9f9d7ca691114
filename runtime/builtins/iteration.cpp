// The builtins that make, step and consume iterators. Those without a body here are in the .vp file of their name.

#include "runtime/protocols/iteration.h"
#include "runtime/builtins/builtins.h"
#include "runtime/builtins/map_filter.h"
#include "runtime/gc/tracer.h"
#include "runtime/objects/class.h"
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/reduce.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/operators.h"

namespace viper {
namespace {

// A StopIteration from an iterator's callback ends the iteration.
Value exhausted_or_failure(Vm& vm) { return catch_error(vm, Error::StopIteration) ? Value::exhausted() : Value(); }

// A subclass may take keywords for its own `__init__`.
bool refuse_keywords(Vm& vm, Class* type, const char* name, Arguments arguments) {
  if (arguments.keywords == nullptr || type->overrides(Special::init)) return true;
  return raise(vm, Error::TypeError, "{}() takes no keyword arguments", name);
}

Value construct_map(Vm& vm, Class* type, Arguments arguments) {
  MUST(refuse_keywords(vm, type, "map", arguments));
  if (arguments.count < 2) return raise(vm, Error::TypeError, "map() must have at least two arguments.");
  Tuple* iterators = new_tuple(vm, arguments.without_first().positional());
  for (std::int64_t index = 0; index < iterators->length; ++index)
    iterators->set(index, TRY(iterate(vm, iterators->at(index))));
  auto* map = allocate_instance<Map>(vm, type);
  map->function.set(map, arguments[0]);
  map->iterators.set(map, iterators);
  return map;
}

Value next_of_map(Vm& vm, Value self) {
  MUST(check_stack(vm));
  const Map* map = self.as<Map>();
  const std::int64_t count = map->iterators->length;
  Value only_item;
  Tuple* items = count == 1 ? nullptr : allocate_tuple(vm, count);
  for (std::int64_t index = 0; index < count; ++index) {
    only_item = TRY(next_item(vm, map->iterators->at(index)));
    if (only_item.is_exhausted()) return only_item;
    if (items != nullptr) items->set(index, only_item);
  }
  const Arguments arguments{items == nullptr ? &only_item : items->items(), static_cast<std::size_t>(count)};
  const Value result = call(vm, map->function, arguments);
  return result ? result : exhausted_or_failure(vm);
}

Value reduce_map(Vm& vm, Arguments arguments) {
  const Map* map = arguments[0].as<Map>();
  List* given = new_list(vm);
  append(vm, given, map->function);
  MUST(extend(vm, given, map->iterators));
  return new_tuple(vm, {class_of(vm, map), new_tuple(vm, given->span())});
}

constexpr FunctionSpec map_methods[]{{"__reduce__()", reduce_map}};

Value construct_filter(Vm& vm, Class* type, Arguments arguments) {
  MUST(refuse_keywords(vm, type, "filter", arguments));
  if (arguments.count != 2) return raise(vm, Error::TypeError, "filter expected 2 arguments, got {}", arguments.count);
  const Value iterator = TRY(iterate(vm, arguments[1]));
  auto* filter = allocate_instance<Filter>(vm, type);
  filter->predicate.set(filter, arguments[0]);
  filter->iterator.set(filter, iterator);
  return filter;
}

Value next_of_filter(Vm& vm, Value self) {
  MUST(check_stack(vm));
  const Filter* filter = self.as<Filter>();
  while (true) {
    const Value item = TRY(next_item(vm, filter->iterator));
    if (item.is_exhausted()) return item;
    const Value verdict = filter->predicate->is_none() ? item : call(vm, filter->predicate, {item});
    if (!verdict) return exhausted_or_failure(vm);
    if (TRY(truth_of(vm, verdict))) return item;
  }
}

Value reduce_filter(Vm& vm, Arguments arguments) {
  const Filter* filter = arguments[0].as<Filter>();
  return new_tuple(vm, {class_of(vm, filter), new_tuple(vm, {filter->predicate, filter->iterator})});
}

constexpr FunctionSpec filter_methods[]{{"__reduce__()", reduce_filter}};

// `iter(callable, sentinel)`.
struct CallableIterator : Object {
  Field<Value> callable;  // empty once exhausted
  Field<Value> sentinel;
};

Value next_of_callable(Vm& vm, Value self) {
  MUST(check_stack(vm));
  auto* iterator = self.as<CallableIterator>();
  if (!iterator->callable) return Value::exhausted();
  const Value item = call(vm, iterator->callable, Arguments{});
  if (!item) MUST(exhausted_or_failure(vm));
  if (item && !TRY(is_equal(vm, iterator->sentinel, item))) return item;
  iterator->callable.set(iterator, Value());
  return Value::exhausted();
}

Value reduce_callable_iterator(Vm& vm, Arguments arguments) {
  const auto* iterator = arguments[0].as<CallableIterator>();
  auto* recipe = TRY(reduce_to_builtin(vm, "iter", vm.empty_tuple)).as<Tuple>();
  if (iterator->callable) recipe->set(1, new_tuple(vm, {iterator->callable, iterator->sentinel}));
  return recipe;
}

constexpr FunctionSpec callable_iterator_methods[]{{"__reduce__()", reduce_callable_iterator}};

constexpr TypeSpec callable_iterator_type{
    .name = "callable_iterator",
    .trace =
        [](Object* self, Tracer& tracer) {
          tracer.visit(static_cast<CallableIterator*>(self)->callable);
          tracer.visit(static_cast<CallableIterator*>(self)->sentinel);
        },
    .next = next_of_callable,
    .methods = callable_iterator_methods,
};

Value builtin_iter(Vm& vm, Arguments arguments) {
  if (!arguments[1]) return iterate(vm, arguments[0]);
  if (!is_callable(vm, arguments[0])) return raise(vm, Error::TypeError, "iter(v, w): v must be callable");
  auto* iterator = allocate_instance<CallableIterator>(vm, class_for(vm, callable_iterator_type));
  iterator->callable.set(iterator, arguments[0]);
  iterator->sentinel.set(iterator, arguments[1]);
  return iterator;
}

Value builtin_next(Vm& vm, Arguments arguments) {
  const Value iterator = arguments[0];
  if (!is_iterator(vm, iterator))
    return raise(vm, Error::TypeError, "'{}' object is not an iterator", type_name(vm, iterator));
  if (!arguments[1]) return next_or_raise(vm, iterator);
  const Value item = TRY(next_item(vm, iterator));
  return item.is_exhausted() ? arguments[1] : item;
}

Value builtin_sorted(Vm& vm, Arguments arguments) {
  List* list = TRY(to_list(vm, arguments[0]));
  const bool reverse = arguments[2] && TRY(to_clamped_int64(vm, arguments[2])) != 0;
  MUST(sort_list(vm, list, arguments[1] ? arguments[1] : Value::none(), reverse));
  return list;
}

constexpr FunctionSpec functions[]{
    {"aiter(async_iterable, /)", nullptr},
    {"all(iterable, /)", nullptr},
    {"anext(aiterator, default=, /)", nullptr},
    {"any(iterable, /)", nullptr},
    {"iter(object, sentinel=, /)", builtin_iter},
    {"max(*args, **kwargs)", nullptr},
    {"min(*args, **kwargs)", nullptr},
    {"next(iterator, default=, /)", builtin_next},
    {"sorted(iterable, /, *, key=, reverse=)", builtin_sorted},
    {"sum(iterable, /, start=)", nullptr},
};

}  // namespace

constexpr TypeSpec map_type{
    .name = "map",
    .can_subclass = true,
    .trace =
        [](Object* self, Tracer& tracer) {
          tracer.visit(static_cast<Map*>(self)->function);
          tracer.visit(static_cast<Map*>(self)->iterators);
        },
    .construct = construct_map,
    .next = next_of_map,
    .methods = map_methods,
};

constexpr TypeSpec filter_type{
    .name = "filter",
    .can_subclass = true,
    .trace =
        [](Object* self, Tracer& tracer) {
          tracer.visit(static_cast<Filter*>(self)->predicate);
          tracer.visit(static_cast<Filter*>(self)->iterator);
        },
    .construct = construct_filter,
    .next = next_of_filter,
    .methods = filter_methods,
};

constexpr std::span<const FunctionSpec> iteration_builtins = functions;

}  // namespace viper
