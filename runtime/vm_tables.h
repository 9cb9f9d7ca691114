// The parts of a Vm that only the object model looks inside: registries and lookup caches.
#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "runtime/objects/weak_reference.h"
#include "runtime/protocols/attributes.h"

namespace viper {

struct InternTable;

// Where a hash of `name` and `key` falls in a direct-mapped cache.
template <class Entry, std::size_t size>
Entry& cache_entry(std::array<Entry, size>& cache, std::uint32_t key, const void* name) {
  static_assert(std::has_single_bit(size));
  const std::uint64_t mixed = (reinterpret_cast<std::uint64_t>(name) + key) * 0x9E37'79B9'7F4A'7C15;
  return cache[mixed >> (64 - std::countr_zero(size))];
}

struct VmTables {
  InternTable* interned = nullptr;

  struct RecentState {
    const void* key;
    Value* slot;
  };
  std::unordered_map<const void*, Value> states;
  std::array<RecentState, 128> recent_states{};

  // `Vm::shapes` is weak. Only the shapes made since the last collection can die in a minor one.
  std::uint32_t shape_capacity = 0;
  std::uint32_t shape_count = 0;
  std::vector<ShapeId> free_shape_ids;
  std::vector<ShapeId> young_shapes;

  // None of the caches keeps anything alive.
  struct ClassLookup {
    const Str* name;
    std::uint32_t version;  // of the class
    const Value* slot;      // in the dict of the class that has the name, or null
  };
  std::uint32_t last_class_version = 0;
  std::array<ClassLookup, 512> class_lookups{};

  struct CachedPlan {
    const Str* name;
    std::uint64_t epoch;
    AttributePlan plan;
  };
  std::uint64_t plan_epoch = 1;  // advancing it empties both
  struct PlanCaches {
    std::array<CachedPlan, 256> get{};
    std::array<CachedPlan, 128> set{};
  };
  std::unique_ptr<PlanCaches> plan_caches;  // A fresh VM does without.
  PlanCaches& plans() { return *(plan_caches ? plan_caches : plan_caches = std::make_unique<PlanCaches>()); }

  WeakReferenceTable weak_references;

  // Calls that the collector has made due, such as a weak reference's callback. The next poll makes them.
  struct DueCall {
    Value callable;
    Value argument;
  };
  std::vector<DueCall> due_calls;
  bool is_finalizing = false;

  std::unordered_set<int> descriptors;  // opened without the grant for the process; closed with the VM
  bool has_time_limit = false;
  bool owes_memory_error = false;  // for an allocation that was refused where nothing could be raised
  // As the present overdraft raised MemoryError; 0 if there is none.
  std::size_t held_at_first_refusal = 0;
  std::size_t held_at_last_refusal = 0;
};

}  // namespace viper
