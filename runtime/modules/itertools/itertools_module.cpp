// The module `itertools`, and those of its iterators that make one pass over their input.
#include "runtime/modules/itertools/itertools.h"
#include "runtime/objects/float.h"
#include "runtime/objects/int.h"
#include "runtime/objects/sequence.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/iteration.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace itertools {
namespace {

Value add(Vm& vm, Value left, Value right) {
  if (left.is_small_int() && right.is_small_int()) return new_int(vm, left.as_small_int() + right.as_small_int());
  return binary_operation(vm, BinaryOperator::add, left, right);
}

// count

struct Count : Object {
  Field<Value> next;
  Field<Value> step;
};

bool is_number(Vm& vm, Value value) {
  return has_index(vm, value) || find_special(vm, value, Special::to_float) ||
         find_special(vm, value, Special::to_int) || is_native(vm, value, complex_type);
}

bool is_int_one(Value value) { return is_int(value) && int_compare(value, Value::small_int(1)) == 0; }

Value construct_count(Vm& vm, Class* type, Arguments arguments) {
  Value bound[2];
  MUST(bind_native(vm, "count(start=, step=)", arguments, bound));
  const Value start = bound[0] ? bound[0] : Value::small_int(0);
  const Value step = bound[1] ? bound[1] : Value::small_int(1);
  if (!is_number(vm, start) || !is_number(vm, step)) return raise(vm, Error::TypeError, "a number is required");
  auto* count = allocate_instance<Count>(vm, type);
  count->next.set(count, is_int(start) && is_int_one(step) ? TRY(to_index_value(vm, start)) : start);
  count->step.set(count, step);
  return count;
}

Str* count_repr(Vm& vm, Value self) {
  const auto* count = self.as<Count>();
  // CPython 3.11 takes this one number to mean that the true count is kept elsewhere, and finds nothing there.
  std::int64_t number = 0;
  const bool is_lost =
      is_int_one(count->step) && is_int(count->next) && int_to_int64(count->next, number) && number == INT64_MAX;
  Str* next = is_lost ? new_str(vm, "<NULL>") : TRY(repr_of(vm, count->next));
  if (is_int_one(count->step)) return format_message(vm, "{}({})", {name_for_repr(vm, self), next});
  return format_message(vm, "{}({}, {})", {name_for_repr(vm, self), next, TRY(repr_of(vm, count->step))});
}

Value next_count(Vm& vm, Value self) {
  auto* count = self.as<Count>();
  const Value number = count->next;
  count->next.set(count, TRY(add(vm, number, count->step)));
  return number;
}

Value reduce_count(Vm& vm, Arguments arguments) {
  const auto* count = arguments[0].as<Count>();
  return recipe_for(vm, count, new_tuple(vm, {count->next, count->step}));
}

constexpr FunctionSpec count_methods[] = {{"__reduce__()", reduce_count}};
constexpr TypeSpec count_type{
    .name = "itertools.count",
    .can_subclass = true,
    .trace = trace_fields<Count, &Count::next, &Count::step>,
    .construct = construct_count,
    .repr = count_repr,
    .next = next_count,
    .methods = count_methods,
};

// repeat

struct Repeat : Object {
  Field<Value> item;
  std::int64_t remaining;  // negative for ever
};

Value construct_repeat(Vm& vm, Class* type, Arguments arguments) {
  Value bound[2];
  MUST(bind_native(vm, "repeat(object, times=)", arguments, bound));
  const std::int64_t times = bound[1] ? TRY(to_int64(vm, bound[1])) : -1;
  auto* repeat = allocate_instance<Repeat>(vm, type);
  repeat->item.set(repeat, bound[0]);
  repeat->remaining = bound[1] && times < 0 ? 0 : times;
  return repeat;
}

Str* repeat_repr(Vm& vm, Value self) {
  const auto* repeat = self.as<Repeat>();
  Str* item = TRY(repr_of(vm, repeat->item));
  if (repeat->remaining < 0) return format_message(vm, "{}({})", {name_for_repr(vm, self), item});
  return format_message(vm, "{}({}, {})", {name_for_repr(vm, self), item, repeat->remaining});
}

Value next_repeat(Vm&, Value self) {
  auto* repeat = self.as<Repeat>();
  if (repeat->remaining == 0) return Value::exhausted();
  if (repeat->remaining > 0) --repeat->remaining;
  return repeat->item;
}

Value repeat_length_hint(Vm& vm, Arguments arguments) {
  const std::int64_t remaining = arguments[0].as<Repeat>()->remaining;
  if (remaining < 0) return raise(vm, Error::TypeError, "len() of unsized object");
  return new_int(vm, remaining);
}

Value reduce_repeat(Vm& vm, Arguments arguments) {
  const auto* repeat = arguments[0].as<Repeat>();
  const Value given[] = {repeat->item, new_int(vm, repeat->remaining)};
  return recipe_for(vm, repeat, new_tuple(vm, std::span(given, repeat->remaining < 0 ? 1 : 2)));
}

constexpr FunctionSpec repeat_methods[] = {{"__length_hint__()", repeat_length_hint}, {"__reduce__()", reduce_repeat}};
constexpr TypeSpec repeat_type{
    .name = "itertools.repeat",
    .can_subclass = true,
    .trace = trace_fields<Repeat, &Repeat::item>,
    .construct = construct_repeat,
    .repr = repeat_repr,
    .next = next_repeat,
    .methods = repeat_methods,
};

// The base of the iterators below. Those that must stay finished drop their source.
struct Adapter : Object {
  Field<Value> source;

  Value pull_or_finish(Vm& vm) {
    if (!source) return Value::exhausted();
    const Value item = pull(vm, source);
    if (!is_item(item)) source.set(this, Value());
    return item;
  }
  Value rest(Vm& vm) const { return source ? source.get() : vm.empty_tuple; }
};

template <class T>
T* new_adapter(Vm& vm, Class* type, Value iterable) {
  const Value source = TRY(iterate(vm, iterable));
  T* adapter = allocate_instance<T>(vm, type);
  adapter->source.set(adapter, source);
  return adapter;
}

template <class T, auto... fields>
constexpr TypeSpec adapter_spec(const char* name, Value (*construct)(Vm&, Class*, Arguments), Value (*next)(Vm&, Value),
                                std::span<const FunctionSpec> methods = {}) {
  return {.name = name,
          .can_subclass = true,
          .trace = trace_fields<T, &T::source, fields...>,
          .construct = construct,
          .next = next,
          .methods = methods};
}

// cycle

struct Cycle : Adapter {
  Field<List*> seen;
  std::int64_t index;
  bool has_seen_all;  // in a copy, whose source gives the rest of the current round
};

Value construct_cycle(Vm& vm, Class* type, Arguments arguments) {
  Value iterable[1];
  MUST(bind_positional(vm, type, "cycle(iterable, /)", arguments, iterable));
  Cycle* cycle = TRY(new_adapter<Cycle>(vm, type, iterable[0]));
  cycle->seen.set(cycle, new_list(vm));
  return cycle;
}

Value next_in_cycle(Vm& vm, Value self) {
  auto* cycle = self.as<Cycle>();
  if (const Value item = TRY(cycle->pull_or_finish(vm)); !item.is_exhausted()) {
    if (!cycle->has_seen_all) MUST(append_checked(vm, cycle->seen, item));
    return item;
  }
  if (cycle->seen->length == 0) return Value::exhausted();
  if (cycle->index >= cycle->seen->length) cycle->index = 0;
  return cycle->seen->at(cycle->index++);
}

// The state is the items seen so far, and whether they are all there are.
Value reduce_cycle(Vm& vm, Arguments arguments) {
  auto* cycle = arguments[0].as<Cycle>();
  const Value rest =
      cycle->source ? cycle->source.get() : new_sequence_iterator(vm, Layout::list_iterator, cycle->seen, cycle->index);
  Tuple* state = new_tuple(vm, {cycle->seen, Value::boolean(!cycle->source || cycle->has_seen_all)});
  return recipe_for(vm, cycle, new_tuple(vm, {rest}), state);
}

Value set_cycle_state(Vm& vm, Arguments arguments) {
  auto* cycle = arguments[0].as<Cycle>();
  const Value state = arguments[1];
  if (!state.is<Tuple>() || size_of(state) != 2 || !item_of(state, 0).is<List>() || !is_int(item_of(state, 1)))
    return raise(vm, Error::TypeError, "state must be a tuple of a list and a bool");
  cycle->seen.set(cycle, item_of(state, 0).as<List>());
  cycle->has_seen_all = int_sign(item_of(state, 1)) != 0;
  cycle->index = 0;
  return Value::none();
}

constexpr FunctionSpec cycle_methods[] = {{"__reduce__()", reduce_cycle}, {"__setstate__(state, /)", set_cycle_state}};
constexpr TypeSpec cycle_type =
    adapter_spec<Cycle, &Cycle::seen>("itertools.cycle", construct_cycle, next_in_cycle, cycle_methods);

// accumulate

struct Accumulate : Adapter {
  Field<Value> function;
  Field<Value> total;
  bool owes_initial;
};

Value construct_accumulate(Vm& vm, Class* type, Arguments arguments) {
  Value bound[3];
  MUST(bind_native(vm, "accumulate(iterable, func=, *, initial=)", arguments, bound));
  Accumulate* sums = TRY(new_adapter<Accumulate>(vm, type, bound[0]));
  sums->function.set(sums, bound[1]);
  sums->owes_initial = !bound[2].is_absent_or_none();
  if (sums->owes_initial) sums->total.set(sums, bound[2]);
  return sums;
}

Value next_accumulated(Vm& vm, Value self) {
  auto* sums = self.as<Accumulate>();
  if (sums->owes_initial) {
    sums->owes_initial = false;
    return sums->total;
  }
  Value item = pull(vm, sums->source);
  if (!is_item(item)) return item;
  if (const Value total = sums->total)
    item = TRY(sums->function->is_absent_or_none() ? add(vm, total, item) : call(vm, sums->function, {total, item}));
  sums->total.set(sums, item);
  return item;
}

// The state is the total, if there is one, and whether it is still to be given.
Value reduce_accumulate(Vm& vm, Arguments arguments) {
  const auto* sums = arguments[0].as<Accumulate>();
  const Value state = sums->total ? new_tuple(vm, {sums->total, Value::boolean(sums->owes_initial)}) : Value();
  return recipe_for(vm, sums, new_tuple(vm, {sums->source, sums->function ? sums->function.get() : Value::none()}),
                    state);
}

Value set_accumulate_state(Vm& vm, Arguments arguments) {
  auto* sums = arguments[0].as<Accumulate>();
  const Tuple* state = TRY(checked_state(vm, arguments[1], 2));
  sums->total.set(sums, state->at(0));
  sums->owes_initial = TRY(truth_of(vm, state->at(1)));
  return Value::none();
}

constexpr FunctionSpec accumulate_methods[] = {{"__reduce__()", reduce_accumulate},
                                               {"__setstate__(state, /)", set_accumulate_state}};
constexpr TypeSpec accumulate_type = adapter_spec<Accumulate, &Accumulate::function, &Accumulate::total>(
    "itertools.accumulate", construct_accumulate, next_accumulated, accumulate_methods);

// chain

struct Chain : Adapter {
  Field<Value> current;
};

Value construct_chain(Vm& vm, Class* type, Arguments arguments) {
  if (arguments.keywords != nullptr && !type->overrides(Special::init))
    return raise(vm, Error::TypeError, "chain() takes no keyword arguments");
  return new_adapter<Chain>(vm, type, new_tuple(vm, arguments.positional()));
}

Value chain_from_iterable(Vm& vm, Arguments arguments) {
  return new_adapter<Chain>(vm, arguments[0].as<Class>(), arguments[1]);
}

Value next_in_chain(Vm& vm, Value self) {
  auto* chain = self.as<Chain>();
  while (true) {
    if (chain->current) {
      if (const Value item = pull(vm, chain->current); !item.is_exhausted()) return item;
      chain->current.set(chain, Value());
    }
    const Value iterable = chain->pull_or_finish(vm);
    if (!is_item(iterable)) return iterable;
    chain->current.set(chain, iterate(vm, iterable));
    if (!chain->current) {
      chain->source.set(chain, Value());
      return Failure{};
    }
  }
}

// The state is the iterator of iterables, and then the current iterator if there is one.
Value reduce_chain(Vm& vm, Arguments arguments) {
  const auto* chain = arguments[0].as<Chain>();
  const Value state[] = {chain->source, chain->current};
  return recipe_for(vm, chain, vm.empty_tuple,
                    chain->source ? new_tuple(vm, std::span(state, chain->current ? 2 : 1)) : Value());
}

Value set_chain_state(Vm& vm, Arguments arguments) {
  auto* chain = arguments[0].as<Chain>();
  const Value state = arguments[1];
  const bool has_current = state.is<Tuple>() && size_of(state) == 2;
  for (const Value iterator : TRY(checked_state(vm, state, has_current ? 2 : 1))->span())
    if (!is_iterator(vm, iterator)) return raise(vm, Error::TypeError, "Arguments must be iterators.");
  chain->source.set(chain, item_of(state, 0));
  chain->current.set(chain, has_current ? item_of(state, 1) : Value());
  return Value::none();
}

constexpr FunctionSpec chain_methods[] = {
    {"from_iterable(iterable, /)", chain_from_iterable, MethodKind::class_method},
    {"__reduce__()", reduce_chain},
    {"__setstate__(state, /)", set_chain_state},
};
constexpr TypeSpec chain_type{
    .name = "itertools.chain",
    .can_subclass = true,
    .is_generic = true,
    .trace = trace_fields<Chain, &Chain::source, &Chain::current>,
    .construct = construct_chain,
    .next = next_in_chain,
    .methods = chain_methods,
};

// compress

struct Compress : Adapter {
  Field<Value> selectors;
};

Value construct_compress(Vm& vm, Class* type, Arguments arguments) {
  Value bound[2];
  MUST(bind_native(vm, "compress(data, selectors)", arguments, bound));
  Compress* compress = TRY(new_adapter<Compress>(vm, type, bound[0]));
  compress->selectors.set(compress, TRY(iterate(vm, bound[1])));
  return compress;
}

Value next_selected(Vm& vm, Value self) {
  const auto* compress = self.as<Compress>();
  while (true) {
    const Value item = pull(vm, compress->source);
    const Value selector = is_item(item) ? pull(vm, compress->selectors) : item;
    if (!is_item(selector)) return selector;
    if (TRY(truth_of(vm, selector))) return item;
  }
}

Value reduce_compress(Vm& vm, Arguments arguments) {
  const auto* compress = arguments[0].as<Compress>();
  return recipe_for(vm, compress, new_tuple(vm, {compress->source, compress->selectors}));
}

constexpr FunctionSpec compress_methods[] = {{"__reduce__()", reduce_compress}};
constexpr TypeSpec compress_type = adapter_spec<Compress, &Compress::selectors>(
    "itertools.compress", construct_compress, next_selected, compress_methods);

// dropwhile, takewhile, filterfalse and starmap, which all take a function and an iterable

struct Applier : Adapter {
  Field<Value> function;
  bool has_met_false;

  Result<bool> test(Vm& vm, Value item) const { return truth_of(vm, TRY(call(vm, function, {item}))); }
};

template <const char* signature>
Value construct_applier(Vm& vm, Class* type, Arguments arguments) {
  Value bound[2];
  MUST(bind_positional(vm, type, signature, arguments, bound));
  Applier* applier = TRY(new_adapter<Applier>(vm, type, bound[1]));
  applier->function.set(applier, bound[0]);
  return applier;
}

Value next_after_dropping(Vm& vm, Value self) {
  auto* applier = self.as<Applier>();
  Value item = pull(vm, applier->source);
  while (is_item(item) && !applier->has_met_false && TRY(applier->test(vm, item))) item = pull(vm, applier->source);
  applier->has_met_false |= is_item(item);
  return item;
}

Value next_while_true(Vm& vm, Value self) {
  auto* applier = self.as<Applier>();
  if (applier->has_met_false) return Value::exhausted();
  const Value item = pull(vm, applier->source);
  if (!is_item(item) || TRY(applier->test(vm, item))) return item;
  applier->has_met_false = true;
  return Value::exhausted();
}

Value next_false(Vm& vm, Value self) {
  const auto* applier = self.as<Applier>();
  while (true) {
    const Value item = pull(vm, applier->source);
    if (!is_item(item) || !TRY(applier->function->is_none() ? truth_of(vm, item) : applier->test(vm, item)))
      return item;
  }
}

Value next_starred(Vm& vm, Value self) {
  const auto* applier = self.as<Applier>();
  const Value item = pull(vm, applier->source);
  if (!is_item(item)) return item;
  const Tuple* arguments = TRY(to_tuple(vm, item));
  return call_unpacked(vm, applier->function, arguments->span(), nullptr);
}

Value reduce_applier(Vm& vm, Arguments arguments) {
  const auto* applier = arguments[0].as<Applier>();
  return recipe_for(vm, applier, new_tuple(vm, {applier->function, applier->source}),
                    Value::boolean(applier->has_met_false));
}

Value set_applier_state(Vm& vm, Arguments arguments) {
  arguments[0].as<Applier>()->has_met_false = TRY(truth_of(vm, arguments[1]));
  return Value::none();
}

constexpr FunctionSpec applier_methods[] = {{"__reduce__()", reduce_applier},
                                            {"__setstate__(state, /)", set_applier_state}};

template <const char* signature>
constexpr TypeSpec applier_spec(const char* name, Value (*next)(Vm&, Value)) {
  return adapter_spec<Applier, &Applier::function>(name, construct_applier<signature>, next, applier_methods);
}

constexpr char drop_while_signature[] = "dropwhile(predicate, iterable, /)";
constexpr char take_while_signature[] = "takewhile(predicate, iterable, /)";
constexpr char filter_false_signature[] = "filterfalse(function, iterable, /)";
constexpr char star_map_signature[] = "starmap(function, iterable, /)";
constexpr TypeSpec drop_while_type = applier_spec<drop_while_signature>("itertools.dropwhile", next_after_dropping);
constexpr TypeSpec take_while_type = applier_spec<take_while_signature>("itertools.takewhile", next_while_true);
constexpr TypeSpec filter_false_type = applier_spec<filter_false_signature>("itertools.filterfalse", next_false);
constexpr TypeSpec star_map_type = applier_spec<star_map_signature>("itertools.starmap", next_starred);

// islice

struct Islice : Adapter {
  std::int64_t position;  // of the source's next item
  std::int64_t wanted;
  std::int64_t stop;
  std::int64_t step;
};

// Negative for anything but None or an integer that fits.
Result<std::int64_t> islice_bound(Vm& vm, Value given, std::int64_t if_none) {
  if (given.is_absent_or_none()) return if_none;
  std::int64_t number = 0;
  const Value integer = to_index_value(vm, given);
  if (!integer) MUST(catch_error(vm, Error::TypeError));
  return integer && int_to_int64(integer, number) ? number : -1;
}

Value construct_islice(Vm& vm, Class* type, Arguments arguments) {
  Value bound[4];
  MUST(bind_positional(vm, type, "islice(iterable, start, stop=, step=, /)", arguments, bound));
  const std::int64_t stop = TRY(islice_bound(vm, bound[2] ? bound[2] : bound[1], INT64_MAX));
  const std::int64_t start = bound[2] ? TRY(islice_bound(vm, bound[1], 0)) : 0;
  const std::int64_t step = TRY(islice_bound(vm, bound[3], 1));
  if (stop < 0 || start < 0)
    return raise(vm, Error::ValueError, "{} for islice() must be None or an integer: 0 <= x <= sys.maxsize.",
                 stop < 0 ? "Stop argument" : "Indices");
  if (step < 1) return raise(vm, Error::ValueError, "Step for islice() must be a positive integer or None.");
  Islice* slice = TRY(new_adapter<Islice>(vm, type, bound[0]));
  slice->wanted = start;
  slice->stop = stop;
  slice->step = step;
  return slice;
}

Value next_in_slice(Vm& vm, Value self) {
  auto* slice = self.as<Islice>();
  for (; slice->position < slice->wanted; ++slice->position)
    if (const Value skipped = slice->pull_or_finish(vm); !is_item(skipped)) return skipped;
  if (slice->position >= slice->stop) slice->source.set(slice, Value());
  const Value item = slice->pull_or_finish(vm);
  if (!is_item(item)) return item;
  ++slice->position;
  slice->wanted = slice->step < slice->stop - slice->wanted ? slice->wanted + slice->step : slice->stop;
  return item;
}

Value reduce_islice(Vm& vm, Arguments arguments) {
  const auto* slice = arguments[0].as<Islice>();
  const auto from_here = [&](std::int64_t place) {
    return new_int(vm, place > slice->position ? place - slice->position : 0);
  };
  return recipe_for(
      vm, slice,
      new_tuple(vm, {slice->rest(vm), from_here(slice->wanted), from_here(slice->stop), new_int(vm, slice->step)}));
}

constexpr FunctionSpec islice_methods[] = {{"__reduce__()", reduce_islice}};
constexpr TypeSpec islice_type =
    adapter_spec<Islice>("itertools.islice", construct_islice, next_in_slice, islice_methods);

// pairwise

struct Pairwise : Adapter {
  Field<Value> previous;
};

Value construct_pairwise(Vm& vm, Class* type, Arguments arguments) {
  Value iterable[1];
  MUST(bind_positional(vm, type, "pairwise(iterable, /)", arguments, iterable));
  return new_adapter<Pairwise>(vm, type, iterable[0]);
}

Value next_pair(Vm& vm, Value self) {
  auto* pairs = self.as<Pairwise>();
  const Value first = pairs->previous ? pairs->previous.get() : pairs->pull_or_finish(vm);
  const Value second = is_item(first) ? pairs->pull_or_finish(vm) : first;
  if (!is_item(second)) return second;
  pairs->previous.set(pairs, second);
  return new_tuple(vm, {first, second});
}

constexpr TypeSpec pairwise_type =
    adapter_spec<Pairwise, &Pairwise::previous>("itertools.pairwise", construct_pairwise, next_pair);

// zip_longest

struct ZipLongest : Object {
  Field<Tuple*> sources;  // each is emptied as it ends
  Field<Value> filler;
  std::int64_t active;
};

Value construct_zip_longest(Vm& vm, Class* type, Arguments arguments) {
  Value filler[1];
  MUST(bind_keywords(vm, "zip_longest(*, fillvalue=)", arguments, filler));
  Tuple* sources = allocate_tuple(vm, static_cast<std::int64_t>(arguments.count));
  for (std::int64_t index = 0; index < sources->length; ++index)
    sources->set(index, TRY(iterate(vm, arguments[index])));
  auto* zip = allocate_instance<ZipLongest>(vm, type);
  zip->sources.set(zip, sources);
  zip->filler.set(zip, filler[0] ? filler[0] : Value::none());
  zip->active = sources->length;
  return zip;
}

Value next_zipped(Vm& vm, Value self) {
  auto* zip = self.as<ZipLongest>();
  if (zip->active <= 0) return Value::exhausted();
  Tuple* sources = zip->sources;
  Tuple* result = allocate_tuple(vm, sources->length);
  for (std::int64_t index = 0; index < sources->length; ++index) {
    Value item = sources->at(index) ? pull(vm, sources->at(index)) : zip->filler.get();
    if (!is_item(item)) {
      zip->active = item ? zip->active - 1 : 0;
      if (zip->active <= 0) return item;
      sources->set(index, Value());
      item = zip->filler;
    }
    result->set(index, item);
  }
  return result;
}

Value reduce_zip_longest(Vm& vm, Arguments arguments) {
  const auto* zip = arguments[0].as<ZipLongest>();
  Tuple* sources = allocate_tuple(vm, zip->sources->length);
  for (std::int64_t index = 0; index < sources->length; ++index)
    sources->set(index, zip->sources->at(index) ? zip->sources->at(index) : vm.empty_tuple);
  return recipe_for(vm, zip, sources, zip->filler);
}

Value set_filler(Vm&, Arguments arguments) {
  arguments[0].as<ZipLongest>()->filler.set(arguments[0].as_object(), arguments[1]);
  return Value::none();
}

constexpr FunctionSpec zip_longest_methods[] = {{"__reduce__()", reduce_zip_longest},
                                                {"__setstate__(state, /)", set_filler}};
constexpr TypeSpec zip_longest_type{
    .name = "itertools.zip_longest",
    .can_subclass = true,
    .trace = trace_fields<ZipLongest, &ZipLongest::sources, &ZipLongest::filler>,
    .construct = construct_zip_longest,
    .next = next_zipped,
    .methods = zip_longest_methods,
};

constexpr FunctionSpec functions[] = {{"tee(iterable, n=, /)", tee}};
constexpr const TypeSpec* types[] = {
    &accumulate_type,   &chain_type,    &combinations_type, &combinations_with_replacement_type,
    &compress_type,     &count_type,    &cycle_type,        &drop_while_type,
    &filter_false_type, &group_by_type, &islice_type,       &pairwise_type,
    &permutations_type, &product_type,  &repeat_type,       &star_map_type,
    &take_while_type,   &tee_type,      &zip_longest_type,
};

}  // namespace
}  // namespace itertools

extern const ModuleSpec itertools_module{
    .name = "itertools", .functions = itertools::functions, .types = itertools::types};

}  // namespace viper
