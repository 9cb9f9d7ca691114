// Facts that rarely change, on which compiled code may depend: the watchpoint that announces a change,
// and the kinds that say what a field, list or global has held so far.
#pragma once

#include "runtime/object.h"

namespace viper {

struct Watchpoint {
  bool watched;  // set by the JIT
  // Call when the watched fact changes. Runs no script code and allocates nothing.
  void fire(Vm& vm) {
    if (watched) [[unlikely]]
      notify(vm);
  }

 private:
  void notify(Vm& vm);
};

// A set of these says what has been stored. It only ever grows.
struct KindBit {
  static constexpr std::uint8_t small_int = 1;
  static constexpr std::uint8_t floating = 2;
  static constexpr std::uint8_t boolean = 4;
  static constexpr std::uint8_t none = 8;
  static constexpr std::uint8_t object = 16;
  static constexpr std::uint8_t other = 32;
  static constexpr std::uint8_t anything = 63;
};

inline std::uint8_t kind_bit_of(Value value) {
  if (value.is_small_int()) return KindBit::small_int;
  if (value.bits() >= Value::float_offset) return KindBit::floating;
  if (value.is_object()) return KindBit::object;
  if (value.is_bool()) return KindBit::boolean;
  return value.is_none() ? KindBit::none : KindBit::other;
}

// The kind of an attribute or global: nothing yet, one immediate type, objects of one shape, those or None,
// or anything. `shape` is the one that each object had when it was stored; the owner keeps that Shape alive.
struct Kind {
  std::uint8_t bits;
  Watchpoint widened;
  ShapeId shape;

  bool admits(Value value) const {
    if (bits == KindBit::anything) return true;
    if (value.is_object()) return (bits & KindBit::object) != 0 && value.as_object()->shape == shape;
    return (bits & kind_bit_of(value)) != 0;
  }
  // Call before each store. `owner` is the object that this Kind is part of.
  void note(Vm& vm, Object* owner, Value value) {
    if (!admits(value)) [[unlikely]]
      widen(vm, owner, value);
  }
  void widen(Vm& vm, Object* owner, Value value);
};

}  // namespace viper
