// The two kinds of memory that hold objects: blocks of equal cells, and large objects on their own.
#pragma once

#include <array>

#include "runtime/object.h"

namespace viper {

class Collector;

struct Block {
  static constexpr std::size_t size = std::size_t{32} << 10;

  Collector* collector;
  Block* next;              // in its size class's queue, or in the pool
  std::uint32_t cell_size;  // 0 while in the pool
  // Offsets. Below `allocated_end` every cell holds an object; from there on, only the marked ones do.
  std::uint32_t allocated_end;
  std::uint32_t cells_end;
  std::uint32_t marked_cells;
  std::array<std::uint64_t, size / 8 / 64> marks;  // one bit for each word; set at the start of a marked cell

  static Block* of(const void* address) {
    return reinterpret_cast<Block*>(reinterpret_cast<std::uintptr_t>(address) & ~(size - 1));
  }
  static std::size_t offset_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address) & (size - 1); }

  char* at(std::size_t offset) { return reinterpret_cast<char*>(this) + offset; }
  bool is_marked(std::size_t offset) const { return ((marks[offset / 512] >> (offset / 8 % 64)) & 1) != 0; }
  void mark(std::size_t offset) {
    marks[offset / 512] |= std::uint64_t{1} << (offset / 8 % 64);
    ++marked_cells;
  }
  // The first marked cell in [offset, limit), or `limit`.
  std::size_t next_marked(std::size_t offset, std::size_t limit) const {
    for (; offset < limit; offset = (offset / 512 + 1) * 512) {
      const std::uint64_t bits = marks[offset / 512] >> (offset / 8 % 64);
      if (bits == 0) continue;
      const std::size_t found = offset + 8 * static_cast<std::size_t>(std::countr_zero(bits));
      return found < limit ? found : limit;
    }
    return limit;
  }
};
inline constexpr std::uint32_t first_cell_offset = (sizeof(Block) + 63) / 64 * 64;

// The object follows it.
struct LargeObject {
  Collector* collector;
  std::size_t size;
  std::uint32_t is_marked;
  std::uint16_t lead;  // unused bytes before it
  bool is_mapped;

  static LargeObject* of(const Object* object) {
    return reinterpret_cast<LargeObject*>(const_cast<Object*>(object)) - 1;
  }
  Object* object() { return reinterpret_cast<Object*>(this + 1); }
};

inline bool is_large(const Object* object) { return (object->gc_flags & GcFlag::large) != 0; }
inline std::size_t size_of_object(const Object* object) {
  return is_large(object) ? LargeObject::of(object)->size : Block::of(object)->cell_size;
}

}  // namespace viper
