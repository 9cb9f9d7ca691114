// Tells the engine when a watched fact changes.
#include "runtime/watchpoint.h"

#include "runtime/engine.h"
#include "runtime/objects/shape.h"

namespace viper {

void Watchpoint::notify(Vm& vm) {
  watched = false;
  if (vm.engine != nullptr) vm.engine->watchpoint_fired(this);
}

void Kind::widen(Vm& vm, Object* owner, Value value) {
  const std::uint8_t added = kind_bit_of(value);
  const bool is_first_type = (bits & ~KindBit::none) == 0 && added != KindBit::other;
  bits = added == KindBit::none || is_first_type ? bits | added : KindBit::anything;
  if (bits != KindBit::anything && value.is_object()) {
    shape = value.as_object()->shape;
    write_barrier(owner, shape_with_id(vm, shape));
  }
  widened.fire(vm);
}

}  // namespace viper
