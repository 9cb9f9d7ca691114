#include "runtime/gc/system_memory.h"

#include <mimalloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>

#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

namespace viper {
namespace {

// The sanitizers cannot see into mimalloc, so their builds use the C library.
#if defined(VJIT_CHECKED) || defined(__SANITIZE_THREAD__)
void* allocate_aligned(std::size_t bytes, std::size_t alignment) { return std::aligned_alloc(alignment, bytes); }
void* allocate_zeroed(std::size_t bytes) { return std::calloc(bytes, 1); }
void deallocate(void* memory) { std::free(memory); }
#else
void* allocate_aligned(std::size_t bytes, std::size_t alignment) { return mi_malloc_aligned(bytes, alignment); }
void* allocate_zeroed(std::size_t bytes) { return mi_zalloc(bytes); }
void deallocate(void* memory) { mi_free(memory); }
#endif

constexpr std::size_t page = 4096;
constexpr std::size_t smallest_mapping = std::size_t{256} << 10;
// Address space that is never touched. A heap holds it once it has grown, and gives it up when the system refuses.
constexpr std::size_t ballast_size = std::size_t{16} << 20;
constexpr std::size_t size_needing_ballast = std::size_t{3} << 20;

char* map(std::size_t bytes, std::size_t alignment = page) {
  const std::size_t extra = alignment - page;
  void* mapped = mmap(nullptr, bytes + extra, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const std::size_t before = -reinterpret_cast<std::uintptr_t>(mapped) % alignment;
  char* start = static_cast<char*>(mapped) + before;
  if (before != 0) munmap(mapped, before);
  if (before != extra) munmap(start + bytes, extra - before);
  return start;
}

}  // namespace

SystemMemory::Piece SystemMemory::take_aligned(std::size_t bytes, std::size_t alignment) {
  const bool is_mapped = returns_promptly && taken_ >= size_needing_ballast;
  void* start = is_mapped ? map(bytes, alignment) : allocate_aligned(bytes, alignment);
  if (start == nullptr) return take_after_refusal(bytes, alignment);
  note_taken(bytes);
  return {static_cast<char*>(start), is_mapped};
}

SystemMemory::Piece SystemMemory::take_zeroed(std::size_t bytes) {
  const bool is_mapped = returns_promptly && bytes >= smallest_mapping;
  void* start = bytes > largest_grant ? nullptr : is_mapped ? map(bytes) : allocate_zeroed(bytes);
  if (start == nullptr) return take_after_refusal(bytes, page);
  note_taken(bytes);
  return {static_cast<char*>(start), is_mapped};
}

SystemMemory::Piece SystemMemory::take_after_refusal(std::size_t bytes, std::size_t alignment) {
  is_exhausted_ = true;
  drop_ballast();
  char* start = map(bytes, alignment);
  if (start == nullptr) throw std::bad_alloc();
  taken_ += bytes;
  return {start, true};
}

void SystemMemory::release(Piece piece, std::size_t bytes) {
  taken_ -= bytes;
  if (piece.is_mapped) {
    munmap(piece.start, bytes);
  } else {
    deallocate(piece.start);
  }
}

void SystemMemory::note_taken(std::size_t bytes) {
  taken_ += bytes;
  if (ballast_ != nullptr || is_exhausted_ || taken_ < size_needing_ballast) return;
  ballast_ = map(ballast_size);
  is_exhausted_ = ballast_ == nullptr;
}

void SystemMemory::drop_ballast() {
  if (ballast_ != nullptr) munmap(std::exchange(ballast_, nullptr), ballast_size);
}

bool SystemMemory::would_grant(std::size_t bytes) {
  char* start = map(bytes);
  return start != nullptr && munmap(start, bytes) == 0;
}

void SystemMemory::try_to_recover() {
  if (!is_exhausted_ || !would_grant(ballast_size + size_needing_ballast)) return;
  is_exhausted_ = false;
  note_taken(0);
}

std::size_t address_space_allowed() {
  std::size_t least = ~std::size_t{0};
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA})
    if (rlimit allowed{}; getrlimit(resource, &allowed) == 0) least = std::min(least, allowed.rlim_cur);
  return least;
}

}  // namespace viper
