// Records the containers of machine numbers: bytes, bytearray, array, and the host's arrays.
#include "jit/recorder/host.h"
#include "jit/recorder/scalars.h"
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
};

Recorder::Packed Recorder::guard_packed(Ref container) {
  const Value concrete = value(container);
  Packed packed;
  if (class_of(vm, concrete)->spec == &array_type) {
    packed.scalar = concrete.as<Array>()->item;
    if (concrete.as<Array>()->typecode == 'u') return {};
    guard_shape(container);
    promote(load(container, integer_at(offsetof(Array, typecode), Region::immutable, 1)));
  } else if (!guard_exact<ByteArray>(container) && !guard_exact<Bytes>(container)) {
    return {};
  }
  packed.length = load(
      container, length_at(offsetof(Array, length), concrete.is<Bytes>() ? Region::immutable : Region::list_length));
  return packed;
}

Ref Recorder::packed_length(Ref container) {
  const Ref length = guard_packed(container).length;
  return length != Ref::none ? length : HostCrossings(*this).length(container);
}

Ref Recorder::packed_item(Ref container, Ref key) {
  const Packed packed = is_int(key) ? guard_packed(container) : Packed{};
  if (packed.length == Ref::none) return HostCrossings(*this).item(container, key);
  const Ref index = checked_index(as_int(key), packed.length);
  if (index == Ref::none) return index;
  if (value(container).is<Bytes>()) return item_at(container, index);
  return box_scalar(*this, load(load(container, packed_data), index, scalar_at(0, packed.scalar)), packed.scalar);
}

bool Recorder::store_packed(Ref container, Ref key, Ref stored) {
  const Packed packed = is_int(key) && !value(container).is<Bytes>() ? guard_packed(container) : Packed{};
  if (packed.length == Ref::none) return HostCrossings(*this).set_item(container, key, stored);
  const Ref index = checked_index(as_int(key), packed.length);
  const Ref item = index == Ref::none ? index : unbox_scalar(*this, stored, packed.scalar);
  if (item == Ref::none) return false;
  emit({store_element,
        {load(container, packed_data), index, pack_scalar(*this, item, packed.scalar)},
        word_of(scalar_at(0, packed.scalar).place)});
  return true;
}

}  // namespace viper::jit
