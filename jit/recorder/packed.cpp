// Records the containers of machine numbers: bytes, bytearray and array.
#include "jit/recorder/recorder.h"
#include "runtime/modules/array.h"

namespace viper::jit {
namespace {

using enum Opcode;

static_assert(offsetof(ByteArray, length) == offsetof(Array, length) &&
              offsetof(ByteArray, data) == offsetof(Array, data));
// They share the regions of lists, which are resized in the same way.
constexpr Member packed_data = integer_at(offsetof(Array, data), Region::list_storage);

}  // namespace

struct Recorder::Packed {
  Ref length = Ref::none;  // unless it is such a container
  Scalar scalar{ScalarKind::unsigned_integer, 1};

  Member item() const {
    return {{0, Region::bytes, scalar.size}, scalar.kind == ScalarKind::real ? Type::floating : Type::integer};
  }
};

Recorder::Packed Recorder::guard_packed(Ref container) {
  const Value concrete = value(container);
  Packed packed;
  if (class_of(vm, concrete)->spec == &array_type) {
    packed.scalar = concrete.as<Array>()->item;
    if (concrete.as<Array>()->typecode == 'u' ||
        (packed.scalar.kind == ScalarKind::real && packed.scalar.size != sizeof(double)))
      return {};
    guard_shape(container);
    promote(load(container, integer_at(offsetof(Array, typecode), Region::immutable, 1)));
  } else if (!guard_exact<ByteArray>(container) && !guard_exact<Bytes>(container)) {
    return {};
  }
  packed.length = load(
      container, length_at(offsetof(Array, length), concrete.is<Bytes>() ? Region::immutable : Region::list_length));
  return packed;
}

Ref Recorder::packed_length(Ref container) { return guard_packed(container).length; }

Ref Recorder::packed_item(Ref container, Ref key) {
  const Packed packed = is_int(key) ? guard_packed(container) : Packed{};
  const Ref index = packed.length == Ref::none ? Ref::none : checked_index(as_int(key), packed.length);
  if (index == Ref::none) return index;
  if (value(container).is<Bytes>()) return item_at(container, index);
  const Ref item = load(load(container, packed_data), index, packed.item());
  const int unused_bits = 64 - 8 * packed.scalar.size;
  switch (packed.scalar.kind) {
    case ScalarKind::real:
      return observe(apply(float_equal, item, item)) ? apply(box_float, item) : Ref::none;  // A NaN may have a payload.
    case ScalarKind::signed_integer:
      return apply(box_int, apply(int_shift_right, apply(int_shift_left, item, unused_bits), unused_bits));
    default: return observe(apply(int_less, item, 0)) ? Ref::none : apply(box_int, item);
  }
}

bool Recorder::store_packed(Ref container, Ref key, Ref stored) {
  const Packed packed =
      is_int(key) && is_number(stored) && !value(container).is<Bytes>() ? guard_packed(container) : Packed{};
  const Ref index = packed.length == Ref::none ? Ref::none : checked_index(as_int(key), packed.length);
  const bool is_real = packed.scalar.kind == ScalarKind::real;
  if (index == Ref::none || (!is_real && !is_int(stored))) return false;
  const Ref item = is_real ? as_number(stored) : as_int(stored);
  const auto highest = static_cast<std::int64_t>(std::min<Word>(packed.scalar.highest(), INT64_MAX));
  if (!is_real &&
      (observe(apply(int_less, item, packed.scalar.lowest())) || observe(apply(int_less, integer(highest), item))))
    return false;
  emit({store_element, {load(container, packed_data), index, item}, word_of(packed.item().place)});
  return true;
}

}  // namespace viper::jit
