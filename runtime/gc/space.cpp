#include "runtime/gc/space.h"

#include <algorithm>
#include <cstring>

namespace viper {
namespace {

constexpr int poison_byte = 0xDB;

}  // namespace

Space::~Space() {
  for (const Chunk& chunk : chunks_) release(chunk);
  for (LargeObject* large : large_objects_) release(large);
}

void Space::release(const Chunk& chunk) {
  footprint_ -= chunk.used_blocks * Block::size;
  system.release({chunk.start, chunk.is_mapped}, blocks_per_chunk * Block::size);
}

void Space::release(LargeObject* large) {
  footprint_ -= large->size;
  system.release({reinterpret_cast<char*>(large) - large->lead, large->is_mapped},
                 large->lead + sizeof(LargeObject) + large->size);
}

Block* Space::untouched_block() {
  auto chunk = std::find_if(chunks_.begin(), chunks_.end(),
                            [](const Chunk& candidate) { return candidate.used_blocks < blocks_per_chunk; });
  if (chunk == chunks_.end()) {
    const SystemMemory::Piece piece = system.take_aligned(blocks_per_chunk * Block::size, Block::size);
    const auto after =
        std::find_if(chunks_.begin(), chunks_.end(), [&](const Chunk& other) { return other.start > piece.start; });
    chunk = chunks_.insert(after, {piece.start, 0, piece.is_mapped});
  }
  footprint_ += Block::size;
  auto* block = reinterpret_cast<Block*>(chunk->start + chunk->used_blocks++ * Block::size);
  *block = Block{};
  block->collector = collector_;
  return block;
}

Block* Space::next_block(std::size_t size_class) {
  Block* block = with_room_[size_class];
  if (block != nullptr) {
    with_room_[size_class] = block->next;
  } else {
    block = pool_ != nullptr ? pool_ : untouched_block();
    pool_ = block->next;
    block->cell_size = cell_sizes[size_class];
    block->allocated_end = first_cell_offset;
    block->cells_end = first_cell_offset + (Block::size - first_cell_offset) / block->cell_size * block->cell_size;
  }
  used_since_sweep_.push_back({block, block->marked_cells});
  return block;
}

FreeRun Space::take_run(std::size_t size_class, std::size_t most_bytes) {
  const std::size_t cell_size = cell_sizes[size_class];
  for (Block*& block = current_[size_class];; block = next_block(size_class)) {
    if (block == nullptr) continue;
    std::size_t start = block->allocated_end;
    while (block->marked_cells != 0 && start < block->cells_end && block->is_marked(start)) start += cell_size;
    block->allocated_end = start;
    if (start == block->cells_end) continue;
    // A block's header counts against its first run, so that a size that is little used touches only one page.
    const std::size_t header = start == first_cell_offset && most_bytes > start ? start : 0;
    const std::size_t cells =
        std::max<std::uint32_t>(1, static_cast<std::uint32_t>(most_bytes - header) / block->cell_size);
    const std::size_t limit = std::min<std::size_t>(block->cells_end, start + cells * cell_size);
    const std::size_t end = block->marked_cells == 0 ? limit : block->next_marked(start, limit);
    block->allocated_end = end;
    std::memset(block->at(start), 0, end - start);
    return {block->at(start), block->at(end)};
  }
}

std::size_t Space::give_back(FreeRun& run) {
  const auto unused = static_cast<std::size_t>(run.end - run.next);
  if (unused != 0) Block::of(run.next)->allocated_end = Block::offset_of(run.next);
  run = {};
  return unused;
}

Object* Space::take_large(std::size_t bytes) {
  // Some processors copy ten times more slowly between addresses that lie almost alike in their pages.
  const auto lead = static_cast<std::uint16_t>(large_objects_taken_++ % 5 * 128);
  const SystemMemory::Piece piece = system.take_zeroed(lead + sizeof(LargeObject) + bytes);
  auto* large = reinterpret_cast<LargeObject*>(piece.start + lead);
  large->lead = lead;
  footprint_ += bytes;
  large->is_mapped = piece.is_mapped;
  large->collector = collector_;
  large->size = bytes;
  large_objects_.push_back(large);
  return large->object();
}

void Space::index_large_objects() {
  std::sort(large_objects_.begin() + static_cast<std::ptrdiff_t>(old_large_count_), large_objects_.end());
}

Object* Space::object_at(std::uintptr_t address) const {
  if (!Value::from_bits(address).is_object()) return nullptr;
  const auto* pointer = reinterpret_cast<const char*>(address);
  const auto chunk = std::partition_point(chunks_.begin(), chunks_.end(), [&](const Chunk& candidate) {
    return candidate.start + candidate.used_blocks * Block::size <= pointer;
  });
  if (chunk != chunks_.end() && chunk->start <= pointer) {
    Block* block = Block::of(pointer);
    auto offset = static_cast<std::uint32_t>(Block::offset_of(pointer));
    if (block->cell_size == 0 || offset < first_cell_offset || offset >= block->cells_end) return nullptr;
    offset -= (offset - first_cell_offset) % block->cell_size;
    if (offset >= block->allocated_end && !block->is_marked(offset)) return nullptr;
    return reinterpret_cast<Object*>(block->at(offset));
  }
  const std::span<LargeObject* const> all = large_objects_;
  for (const auto sorted : {all.first(old_large_count_), all.subspan(old_large_count_)}) {
    const auto after = std::partition_point(sorted.begin(), sorted.end(), [&](LargeObject* large) {
      return reinterpret_cast<std::uintptr_t>(large->object()) <= address;
    });
    if (after == sorted.begin()) continue;
    LargeObject* large = after[-1];
    if (address - reinterpret_cast<std::uintptr_t>(large->object()) <= large->size) return large->object();
  }
  return nullptr;
}

void Space::clear_marks() {
  for_each_block([](Block* block) {
    block->marks.fill(0);
    block->marked_cells = 0;
  });
  for (LargeObject* large : large_objects_) large->is_marked = 0;
}

void Space::sweep_block(Block* block, bool poison) {
  if (poison) {
    for (std::size_t offset = first_cell_offset; offset < block->cells_end; offset += block->cell_size)
      if (!block->is_marked(offset)) std::memset(block->at(offset), poison_byte, block->cell_size);
  }
  block->allocated_end = first_cell_offset;
  const std::size_t marked = std::size_t{block->marked_cells} * block->cell_size;
  if (marked > Block::size * 3 / 4) return;  // Its few holes would cost more to find than they give.
  Block*& queue = marked == 0 ? pool_ : with_room_[size_class_of(block->cell_size)];
  if (marked == 0) block->cell_size = 0;
  block->next = queue;
  queue = block;
}

void Space::sweep_large_objects(bool major) {
  std::size_t kept = major ? 0 : old_large_count_;
  for (std::size_t index = kept; index < large_objects_.size(); ++index) {
    LargeObject* large = large_objects_[index];
    if (large->is_marked == 0) {
      release(large);
      continue;
    }
    marked_bytes_ += large->size;
    large_objects_[kept++] = large;
  }
  large_objects_.resize(kept);
  if (major || kept != old_large_count_) std::sort(large_objects_.begin(), large_objects_.end());
  old_large_count_ = kept;
}

void Space::release_empty_chunks() {
  // The next nursery would only ask for them again.
  const std::size_t spare_chunks = system.is_exhausted() ? 0 : system.returns_promptly ? 1 : 8;
  std::size_t empty_chunks = 0;
  pool_ = nullptr;
  std::erase_if(chunks_, [&](const Chunk& chunk) {
    Block* pool = pool_;
    std::size_t empty_blocks = 0;
    for (std::size_t index = 0; index < chunk.used_blocks; ++index) {
      auto* block = reinterpret_cast<Block*>(chunk.start + index * Block::size);
      if (block->cell_size != 0) continue;
      block->next = pool;
      pool = block;
      ++empty_blocks;
    }
    const bool is_surplus = empty_blocks == blocks_per_chunk && ++empty_chunks > spare_chunks;
    if (is_surplus) release(chunk);
    if (!is_surplus) pool_ = pool;
    return is_surplus;
  });
}

void Space::sweep(bool major, bool poison) {
  current_.fill(nullptr);
  if (major) {
    with_room_.fill(nullptr);
    marked_bytes_ = 0;
    for_each_block([&](Block* block) {
      marked_bytes_ += std::size_t{block->marked_cells} * block->cell_size;
      sweep_block(block, poison);
    });
    release_empty_chunks();
  } else {
    for (const UsedBlock& used : used_since_sweep_) {
      marked_bytes_ += std::size_t{used.block->marked_cells - used.marked_before} * used.block->cell_size;
      sweep_block(used.block, poison);
    }
  }
  used_since_sweep_.clear();
  sweep_large_objects(major);
}

}  // namespace viper
