// Owns the heap's memory: hands out free runs and large objects, finds the object at an address, and sweeps.
#pragma once

#include <vector>

#include "runtime/gc/block.h"
#include "runtime/gc/heap.h"
#include "runtime/gc/system_memory.h"

namespace viper {

class Space {
 public:
  explicit Space(Collector* collector) : collector_(collector) {}
  ~Space();
  Space(const Space&) = delete;
  Space& operator=(const Space&) = delete;

  FreeRun take_run(std::size_t size_class, std::size_t most_bytes);
  // Takes back what is left of a run before a collection, and says how much that was.
  std::size_t give_back(FreeRun& run);
  Object* take_large(std::size_t bytes);

  // Call before `object_at`, after allocating.
  void index_large_objects();
  // The object that was marked before or allocated since, and that holds this address; or null.
  Object* object_at(std::uintptr_t address) const;

  void clear_marks();
  // Frees what is not marked, by reading counts and bitmaps. A minor sweep looks only where it allocated.
  void sweep(bool major, bool poison);
  std::size_t marked_bytes() const { return marked_bytes_; }
  // All that has been used and not given back, free cells included.
  std::size_t footprint() const { return footprint_; }

  template <class Visitor>
  void for_each_marked(Visitor visitor) {
    for_each_block([&](Block* block) {
      for (std::size_t offset = first_cell_offset; offset < block->cells_end; offset += block->cell_size)
        if (block->is_marked(offset)) visitor(reinterpret_cast<Object*>(block->at(offset)));
    });
    for (LargeObject* large : large_objects_)
      if (large->is_marked != 0) visitor(large->object());
  }

  SystemMemory system;

 private:
  struct Chunk {
    char* start;
    std::size_t used_blocks;  // the rest have never been touched
    bool is_mapped;
  };
  struct UsedBlock {
    Block* block;
    std::uint32_t marked_before;
  };
  static constexpr std::size_t blocks_per_chunk = 32;

  template <class Visitor>
  void for_each_block(Visitor visitor) {
    for (const Chunk& chunk : chunks_)
      for (std::size_t index = 0; index < chunk.used_blocks; ++index)
        if (auto* block = reinterpret_cast<Block*>(chunk.start + index * Block::size); block->cell_size != 0)
          visitor(block);
  }
  Block* next_block(std::size_t size_class);
  Block* untouched_block();
  void sweep_block(Block* block, bool poison);
  void sweep_large_objects(bool major);
  void release_empty_chunks();
  void release(const Chunk& chunk);
  void release(LargeObject* large);

  Collector* collector_;
  std::vector<Chunk> chunks_;  // by address
  Block* pool_ = nullptr;
  std::array<Block*, cell_sizes.size()> current_{};
  std::array<Block*, cell_sizes.size()> with_room_{};
  std::vector<UsedBlock> used_since_sweep_;
  std::vector<LargeObject*> large_objects_;  // the old ones by address, then the young ones
  std::size_t old_large_count_ = 0;
  std::size_t large_objects_taken_ = 0;
  std::size_t marked_bytes_ = 0;
  std::size_t footprint_ = 0;
};

}  // namespace viper
