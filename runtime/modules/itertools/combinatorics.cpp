// `product`, `permutations` and the two kinds of combinations. Each keeps one index for each place of its result, and
// steps them in lexicographic order.
#include <utility>

#include "runtime/modules/itertools/itertools.h"
#include "runtime/objects/int.h"
#include "runtime/objects/sequence.h"

namespace viper::itertools {
namespace {

enum class Progress : std::uint8_t { unstarted, running, finished };

struct Selection : Object {
  Field<Tuple*> pool;     // the items; for a product, a tuple of them for each place
  std::int64_t* indices;  // a buffer
  std::int64_t size;      // of each result
  std::int64_t given;     // how many results
  Progress progress;
};

void trace_selection(Object* self, Tracer& tracer) {
  tracer.visit(static_cast<Selection*>(self)->pool);
  tracer.visit_buffer(static_cast<Selection*>(self)->indices);
}

// The indices start at zero. With `is_empty` there are no results at all.
Selection* new_selection(Vm& vm, Class* type, Tuple* pool, std::int64_t size, std::int64_t index_count, bool is_empty) {
  if (is_empty) index_count = 0;
  MUST(check_allocation(vm, index_count, 2 * sizeof(Value)));
  void* indices = allocate_buffer(vm, index_count * sizeof(std::int64_t), BufferContents::bytes);
  auto* selection = allocate_instance<Selection>(vm, type);
  selection->indices = static_cast<std::int64_t*>(indices);
  write_barrier(selection, buffer_object(indices));
  selection->pool.set(selection, pool);
  selection->size = size;
  selection->progress = is_empty ? Progress::finished : Progress::unstarted;
  return selection;
}

Value count_up(Selection* selection, std::int64_t index_count) {
  if (selection->progress == Progress::unstarted)
    for (std::int64_t place = 0; place < index_count; ++place) selection->indices[place] = place;
  return selection;
}

// `advance` steps the indices, or says that it cannot.
template <bool (*advance)(Selection&), bool is_product = false>
Value next_selection(Vm& vm, Value self) {
  Selection& selection = *self.as<Selection>();
  if (selection.progress == Progress::running && !advance(selection)) selection.progress = Progress::finished;
  if (selection.progress == Progress::finished) return Value::exhausted();
  selection.progress = Progress::running;
  ++selection.given;
  if (selection.size == 0) return vm.empty_tuple;
  Tuple* result = allocate_tuple(vm, selection.size);
  for (std::int64_t place = 0; place < selection.size; ++place) {
    const Tuple* items = is_product ? selection.pool->at(place).as<Tuple>() : selection.pool.get();
    result->set(place, items->at(selection.indices[place]));
  }
  return result;
}

Result<std::int64_t> checked_size(Vm& vm, Value given) {
  const std::int64_t size = TRY(to_int64(vm, given));
  if (size < 0) return raise(vm, Error::ValueError, "r must be non-negative");
  return size;
}

Value construct_product(Vm& vm, Class* type, Arguments arguments) {
  Value repeat[1];
  MUST(bind_keywords(vm, "product(*, repeat=)", arguments, repeat));
  const std::int64_t times = repeat[0] ? TRY(to_int64(vm, repeat[0])) : 1;
  if (times < 0) return raise(vm, Error::ValueError, "repeat argument cannot be negative");
  List* pools = new_list(vm);
  bool is_empty = false;
  for (const Value iterable : times > 0 ? arguments.positional() : std::span<const Value>()) {
    Tuple* items = TRY(to_tuple(vm, iterable));
    is_empty |= items->length == 0;
    append(vm, pools, items);
  }
  Tuple* pool = TRY(to_tuple(vm, TRY(repeat_list(vm, pools, times))));
  return new_selection(vm, type, pool, pool->length, pool->length, is_empty);
}

bool advance_product(Selection& selection) {
  for (std::int64_t place = selection.size - 1; place >= 0; --place) {
    if (++selection.indices[place] < selection.pool->at(place).as<Tuple>()->length) return true;
    selection.indices[place] = 0;
  }
  return false;
}

template <bool with_replacement>
Value construct_combinations(Vm& vm, Class* type, Arguments arguments) {
  Value bound[2];
  MUST(bind_native(vm, with_replacement ? "combinations_with_replacement(iterable, r)" : "combinations(iterable, r)",
                   arguments, bound));
  const Value given_size = new_int(vm, TRY(to_int64(vm, bound[1])));
  Tuple* pool = TRY(to_tuple(vm, bound[0]));
  const std::int64_t size = TRY(checked_size(vm, given_size));
  const bool is_empty = with_replacement ? size > 0 && pool->length == 0 : size > pool->length;
  Selection* selection = TRY(new_selection(vm, type, pool, size, size, is_empty));
  return with_replacement ? selection : count_up(selection, size);
}

// Each index exceeds the one before it by `gap` or more.
template <std::int64_t gap>
bool advance_combination(Selection& selection) {
  std::int64_t* indices = selection.indices;
  std::int64_t place = selection.size - 1;
  for (std::int64_t highest = selection.pool->length - 1; place >= 0 && indices[place] == highest; highest -= gap)
    --place;
  if (place < 0) return false;
  for (std::int64_t index = indices[place] + 1; place < selection.size; ++place, index += gap) indices[place] = index;
  return true;
}

Value construct_permutations(Vm& vm, Class* type, Arguments arguments) {
  Value bound[2];
  MUST(bind_native(vm, "permutations(iterable, r=)", arguments, bound));
  Tuple* pool = TRY(to_tuple(vm, bound[0]));
  if (!bound[1].is_absent_or_none() && !is_int(bound[1])) return raise(vm, Error::TypeError, "Expected int as r");
  const std::int64_t size = bound[1].is_absent_or_none() ? pool->length : TRY(checked_size(vm, bound[1]));
  return count_up(TRY(new_selection(vm, type, pool, size, pool->length, size > pool->length)), pool->length);
}

// The indices that are not in use follow those that are, in ascending order.
bool advance_permutation(Selection& selection) {
  std::int64_t* indices = selection.indices;
  const std::int64_t last = selection.pool->length - 1;
  for (std::int64_t place = selection.size - 1; place >= 0; --place) {
    if (indices[last] > indices[place]) {
      std::int64_t successor = place + 1;
      while (indices[successor] < indices[place]) ++successor;
      std::swap(indices[place], indices[successor]);
      return true;
    }
    for (std::int64_t at = place; at < last; ++at) std::swap(indices[at], indices[at + 1]);
  }
  return false;
}

// The state is the number of results given so far, which unlike the indices cannot be invalid.
Value reduce_selection(Vm& vm, Arguments arguments) {
  const auto* selection = arguments[0].as<Selection>();
  Tuple* given = is_native(vm, selection, product_type)
                     ? selection->pool.get()
                     : new_tuple(vm, {selection->pool, new_int(vm, selection->size)});
  return recipe_for(vm, selection, given, new_int(vm, selection->given));
}

Value skip_results(Vm& vm, Arguments arguments) {
  const Value self = arguments[0];
  const std::int64_t count = TRY(to_int64(vm, arguments[1]));
  while (self.as<Selection>()->given < count && !shape_of(vm, self)->native->next(vm, self).is_exhausted())
    MUST(poll(vm));
  return Value::none();
}

constexpr FunctionSpec selection_methods[] = {{"__reduce__()", reduce_selection},
                                              {"__setstate__(state, /)", skip_results}};

constexpr TypeSpec selection_spec(const char* name, Value (*construct)(Vm&, Class*, Arguments),
                                  Value (*next)(Vm&, Value)) {
  return {.name = name,
          .can_subclass = true,
          .trace = trace_selection,
          .construct = construct,
          .next = next,
          .methods = selection_methods};
}

}  // namespace

constinit const TypeSpec product_type =
    selection_spec("itertools.product", construct_product, next_selection<advance_product, true>);
constinit const TypeSpec permutations_type =
    selection_spec("itertools.permutations", construct_permutations, next_selection<advance_permutation>);
constinit const TypeSpec combinations_type =
    selection_spec("itertools.combinations", construct_combinations<false>, next_selection<advance_combination<1>>);
constinit const TypeSpec combinations_with_replacement_type = selection_spec(
    "itertools.combinations_with_replacement", construct_combinations<true>, next_selection<advance_combination<0>>);

}  // namespace viper::itertools
