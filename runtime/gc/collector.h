// Decides when to collect, and finds what is alive.
//
// Invariant: an old object is marked, and refers to a young one only if one of the two is remembered.
#pragma once

#include "runtime/gc/space.h"
#include "runtime/gc/tracer.h"

namespace viper {

class Collector {
 public:
  explicit Collector(Vm& owner);

  void collect(bool major);
  void collect_if_due();
  void remember(Object* object);
  void remember_store(Object* owner, Object* target);
  void destroy(Object* object);

  bool is_collecting() const { return is_collecting_; }
  std::size_t bytes_in_use() const { return space.marked_bytes() + young_bytes + outside_bytes; }

  void set_limit(std::size_t bytes);
  // How far small allocations, which cannot fail, may pass the limit before the call is stopped.
  std::size_t reserve() const { return limit / 8; }
  // What counts against the limit: the bytes in use or, if the blocks are full of holes, most of the footprint.
  std::size_t bytes_held() const;
  // Whether the host or the system has set a limit, so that an allocation is likely to be refused one day.
  bool is_limited() const { return space.system.returns_promptly; }

  // Objects that need attention when they die. Those before `old_count` have survived a collection.
  struct Registry {
    std::vector<Object*> objects;
    std::size_t old_count = 0;
  };

  Vm& vm;
  Space space{this};
  std::size_t young_bytes = 0;
  std::size_t outside_bytes = 0;
  std::size_t earlier_bytes = 0;  // allocated before the last collection
  std::size_t limit;
  std::size_t collections = 0;
  double pause_seconds = 0;
  double longest_pause_seconds = 0;
  bool is_stressed = false;
  // For tests: called in place of `collect_if_due` at every allocation.
  void (*on_allocation)(Vm& vm) = nullptr;

  Registry to_destroy;
  Registry to_finalize;
  std::vector<Object*> weak_holders;
  std::vector<Object*> finalizer_queue;

 private:
  struct StoreCount {
    Object* owner = nullptr;
    std::size_t count = 0;
  };

  std::vector<Object*> find_ambiguous_roots(bool major);
  void scan_ambiguous(std::span<const std::uint64_t> words, std::vector<Object*>& found);

  void check_barriers();
  void handle_the_dead(bool major);
  void plan_next_collection(bool major);

  Tracer tracer_{vm};
  std::vector<Object*> remembered_;
  std::array<StoreCount, 16> store_counts_{};
  std::size_t nursery_bytes_;
  std::size_t next_major_bytes_;
  std::size_t scanned_bytes_ = 0;
  bool is_collecting_ = false;
};

inline Collector* collector_of(const Object* object) {
  return is_large(object) ? LargeObject::of(object)->collector : Block::of(object)->collector;
}

}  // namespace viper
