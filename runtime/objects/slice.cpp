// The type `slice`, and how a slice's bounds are fitted to a sequence.
#include "runtime/objects/slice.h"

#include "runtime/gc/tracer.h"
#include "runtime/objects/class.h"
#include "runtime/objects/exact_int.h"
#include "runtime/objects/sequence.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

bool check_bound(Vm& vm, Value bound) {
  if (has_index(vm, bound)) return true;
  return raise(vm, Error::TypeError, "slice indices must be integers or None or have an __index__ method");
}

Result<std::int64_t> clamped_bound(Vm& vm, Value bound, std::int64_t if_none) {
  if (bound.is_small_int()) return bound.as_small_int();
  if (bound.is_none()) return if_none;
  MUST(check_bound(vm, bound));
  return to_clamped_int64(vm, bound);
}

Value exact_bound(Vm& vm, Value bound) {
  MUST(check_bound(vm, bound));
  return to_index_value(vm, bound);
}

Failure raise_zero_step(Vm& vm) { return raise(vm, Error::ValueError, "slice step cannot be zero"); }

Tuple* parts_of(Vm& vm, Value self) {
  const auto* slice = self.as<Slice>();
  return new_tuple(vm, {slice->start, slice->stop, slice->step});
}

void trace_slice(Object* self, Tracer& tracer) {
  const auto* slice = static_cast<Slice*>(self);
  tracer.visit(slice->start);
  tracer.visit(slice->stop);
  tracer.visit(slice->step);
}

Value construct_slice(Vm& vm, Class*, Arguments arguments) {
  Value parts[3];
  MUST(bind_native(vm, "slice(start, stop=, step=, /)", arguments, parts));
  if (!parts[1]) return new_slice(vm, Value::none(), parts[0], Value::none());
  return new_slice(vm, parts[0], parts[1], parts[2] ? parts[2] : Value::none());
}

Str* slice_repr(Vm& vm, Value self) { return format_message(vm, "slice{}", {TRY(repr_of(vm, parts_of(vm, self)))}); }

Value compare_slices(Vm& vm, Comparison comparison, Value self, Value other) {
  if (!other.is<Slice>()) return Value::not_implemented();
  return compare_sequences(vm, comparison, parts_of(vm, self), parts_of(vm, other));
}

Value slice_indices_method(Vm& vm, Arguments arguments) {
  const ExactInt length(vm, TRY(to_index_value(vm, arguments[1])));
  if (length.sign() < 0) return raise(vm, Error::ValueError, "length should not be negative");
  return slice_indices(vm, arguments[0].as<Slice>(), length);
}

Value reduce_slice(Vm& vm, Arguments arguments) {
  return new_tuple(vm, {class_of(vm, arguments[0]), parts_of(vm, arguments[0])});
}

constexpr FunctionSpec slice_methods[] = {{"__reduce__()", reduce_slice}, {"indices(length, /)", slice_indices_method}};
constexpr PropertySpec slice_properties[] = {
    {"start", [](Vm&, Value self) { return self.as<Slice>()->start.get(); }},
    {"stop", [](Vm&, Value self) { return self.as<Slice>()->stop.get(); }},
    {"step", [](Vm&, Value self) { return self.as<Slice>()->step.get(); }},
};

}  // namespace

Slice* new_slice(Vm& vm, Value start, Value stop, Value step) {
  auto* slice = allocate<Slice>(vm);
  slice->start.set(slice, start);
  slice->stop.set(slice, stop);
  slice->step.set(slice, step);
  return slice;
}

void SliceBounds::fit_to(std::int64_t length) {
  // Going backwards, the bounds run from the last item to just before the first.
  const std::int64_t lowest = step < 0 ? -1 : 0;
  const auto fit = [&](std::int64_t bound) {
    if (bound < 0) return bound + length < lowest ? lowest : bound + length;
    return bound > length + lowest ? length + lowest : bound;
  };
  start = fit(start);
  stop = fit(stop);
  const std::int64_t distance = step < 0 ? start - stop : stop - start;
  const std::int64_t stride = step < 0 ? -step : step;
  if (distance <= 0) {
    count = 0;
  } else {
    count = stride == 1 ? distance : (distance - 1) / stride + 1;
  }
}

Result<SliceBounds> unpack_slice(Vm& vm, Slice* slice) {
  std::int64_t step = TRY(clamped_bound(vm, slice->step, 1));
  if (step == 0) return raise_zero_step(vm);
  if (step == INT64_MIN) step = -INT64_MAX;  // so that it can be negated
  const std::int64_t start = TRY(clamped_bound(vm, slice->start, step < 0 ? INT64_MAX : 0));
  const std::int64_t stop = TRY(clamped_bound(vm, slice->stop, step < 0 ? INT64_MIN : INT64_MAX));
  return SliceBounds{start, stop, step, 0};
}

Tuple* slice_indices(Vm& vm, Slice* slice, ExactInt length) {
  const ExactInt step(vm, slice->step->is_none() ? Value::small_int(1) : TRY(exact_bound(vm, slice->step)));
  if (step.sign() == 0) return raise_zero_step(vm);
  const bool is_backwards = step.sign() < 0;
  const ExactInt lowest(vm, Value::small_int(is_backwards ? -1 : 0));
  const ExactInt highest(vm, TRY((length + lowest).value()));
  const auto fit = [&](Value given, ExactInt if_none) -> Value {
    if (given.is_none()) return if_none.value();
    const ExactInt bound(vm, TRY(exact_bound(vm, given)));
    if (bound.sign() >= 0) return (highest < bound ? highest : bound).value();
    const ExactInt from_end = bound + length;
    return (from_end < lowest ? lowest : from_end).value();
  };
  const Value start = TRY(fit(slice->start, is_backwards ? highest : lowest));
  const Value stop = TRY(fit(slice->stop, is_backwards ? lowest : highest));
  return new_tuple(vm, {start, stop, step.value()});
}

constinit const TypeSpec slice_type{
    .name = "slice",
    .layout = Layout::slice,
    .is_unhashable = true,
    .trace = trace_slice,
    .construct = construct_slice,
    .repr = slice_repr,
    .compare = compare_slices,
    .methods = slice_methods,
    .properties = slice_properties,
};

}  // namespace viper
