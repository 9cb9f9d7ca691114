// What an operation's descriptor word can hold: a place in memory, an allocation, a shape, a helper function.
#pragma once

#include "jit/trace/operation.h"

namespace viper::jit {

// Stores to one region never change another. `immutable` is written only while an object is being built.
// clang-format off
#define VIPER_REGIONS(ROW) \
  ROW(immutable) ROW(list_length) ROW(list_storage) ROW(list_kind) ROW(list_item) ROW(cell) ROW(name_slot) \
  ROW(name_value) ROW(table) ROW(dict_value) ROW(iterator) ROW(generator) ROW(exception) ROW(execution) ROW(handled) ROW(bytes) \
  ROW(attribute) ROW(host)
// clang-format on
enum class Region : std::uint8_t { VIPER_REGIONS(VIPER_AS_ENUMERATOR) };

using Regions = std::uint32_t;
inline constexpr Regions all_regions = ~Regions{1};
template <class... More>
constexpr Regions regions(More... members) {
  return (Regions{0} | ... | (Regions{1} << static_cast<unsigned>(members)));
}

struct Place {
  std::int32_t offset;
  Region region;
  std::uint8_t size = 8;  // 1, 2, 4 or 8 bytes
  std::uint8_t name =
      0;  // a hash of an attribute's or cell's name: different ones never alias. A cell's may be 0, unknown
  std::uint8_t is_length = 0;  // holds an integer from 0 to `longest`

  // The `name` of bytes that the embedding program owns. Two bases there may lie within one array.
  static constexpr std::uint8_t host_memory = 1;
  static constexpr std::int64_t longest = std::int64_t{1} << 44;
  bool operator==(const Place&) const = default;
};

struct Allocation {
  ShapeId shape;
  Layout layout;
  std::uint8_t flags;
  std::uint16_t size;  // at most `largest_cell`

  Word header() const { return header_word(shape, layout, flags); }
};

struct KnownShape {
  ShapeId id = no_shape;
  std::uint32_t is_stable = 0;  // no object leaves it while this code is valid

  bool operator==(const KnownShape&) const = default;
};

// A C++ function that traces call. It takes at most six words, the Vm included; or, if it gives a double, one or
// two doubles and nothing else.
struct Helper {
  enum class Purity : std::uint8_t {
    pure,         // depends on its arguments and on `reads` alone; neither allocates nor fails
    deferrable,   // depends on its arguments alone, and allocates a result whose identity does not matter
    removable,    // like a pure one, but it allocates its result
    effectful,    // changes `writes`, or may raise
    runs_script,  // may do anything
  };
  enum class Convention : std::uint8_t {
    plain,
    with_vm,  // the Vm comes before the arguments
    // `Value (Vm&, Arguments)`. The operation's arguments are the function's address, the Tuple of keywords or the
    // empty value (both constants), and then the values. `address` is not used.
    native,
    // A direct function of the embedding program. The operation's arguments are its address, a constant, and then up to
    // six words and eight doubles in any order. It may invalidate the trace. `address` is not used.
    host,
  };

  std::string_view name;
  void (*address)();
  Type result;
  Purity purity;
  Convention convention = Convention::with_vm;
  Regions reads = 0;
  Regions writes = 0;
};

inline bool guards_shape(const ResOperation& operation) {
  return operation.opcode == Opcode::guard_shape || operation.opcode == Opcode::guard_shape_or_none;
}

inline bool runs_script(const ResOperation& operation) {
  return operation.opcode == Opcode::call_assembler ||
         (operation.opcode == Opcode::call &&
          operation.descriptor<const Helper*>()->purity == Helper::Purity::runs_script);
}

inline bool is_deferrable(const ResOperation& operation) {
  return operation.opcode == Opcode::call &&
         operation.descriptor<const Helper*>()->purity == Helper::Purity::deferrable;
}

inline bool may_invalidate(const ResOperation& operation) {
  return runs_script(operation) || (operation.opcode == Opcode::call &&
                                    operation.descriptor<const Helper*>()->convention == Helper::Convention::host);
}

// Whether the operation may go if nothing uses its result.
inline bool is_removable(const ResOperation& operation) {
  if (operation.opcode == Opcode::call)
    return operation.descriptor<const Helper*>()->purity <= Helper::Purity::removable;
  const Effect effect = operation.effect();
  return effect == Effect::pure || effect == Effect::reads || effect == Effect::allocates;
}

// The regions that an operation may change, other than by storing to its own Place.
inline Regions regions_clobbered_by(const ResOperation& operation) {
  if (runs_script(operation)) return all_regions;
  if (operation.opcode == Opcode::call) return operation.descriptor<const Helper*>()->writes;
  // A global is also an entry of the dict that `globals()` gives.
  if (operation.opcode == Opcode::store && operation.descriptor<Place>().region == Region::name_value)
    return regions(Region::dict_value);
  if (operation.opcode == Opcode::reserve_list) return regions(Region::list_storage);
  return operation.opcode == Opcode::widen_list ? regions(Region::list_kind) : 0;
}

// Whether a store to one place can change the other, in some object.
inline bool may_overlap(Place first, Place second) {
  if (first.region != second.region || first.region == Region::immutable) return false;
  if (first.region == Region::cell && (first.name == 0 || second.name == 0)) return first.offset == second.offset;
  return first.region == Region::list_item || first.region == Region::bytes || first.region == Region::dict_value ||
         (first.offset == second.offset && first.name == second.name);
}

}  // namespace viper::jit
