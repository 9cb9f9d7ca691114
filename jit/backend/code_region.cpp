#include "jit/backend/code_region.h"

#include <sys/mman.h>

namespace viper::jit {

CodeRegion::CodeRegion() {
  void* start = mmap(nullptr, budget, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return;
  start_ = static_cast<std::uint8_t*>(start);
  free_[start_] = budget;
}

CodeRegion::~CodeRegion() {
  if (start_ != nullptr) munmap(start_, budget);
}

std::span<std::uint8_t> CodeRegion::find_room(std::size_t size) const {
  for (const auto& [start, length] : free_)
    if (length >= size) return {start, length};
  return {};
}

std::size_t CodeRegion::claim(std::uint8_t* start, std::size_t size) {
  constexpr std::size_t alignment = 32;
  size = (size + alignment - 1) / alignment * alignment;
  const std::size_t length = free_.extract(start).mapped();
  if (length > size) free_[start + size] = length - size;
  return size;
}

void CodeRegion::release(std::uint8_t* start, std::size_t size) {
  if (auto after = free_.extract(start + size)) size += after.mapped();
  auto before = free_.lower_bound(start);
  if (before != free_.begin() && (--before)->first + before->second == start) {
    before->second += size;
  } else {
    free_[start] = size;
  }
}

bool CodeRegion::protect(std::uint8_t* start, std::size_t size, bool is_writable) {
  constexpr std::uintptr_t page = 4096;
  const std::uintptr_t skipped = reinterpret_cast<std::uintptr_t>(start) % page;
  return mprotect(start - skipped, size + skipped, PROT_READ | (is_writable ? PROT_WRITE : PROT_EXEC)) == 0;
}

}  // namespace viper::jit
