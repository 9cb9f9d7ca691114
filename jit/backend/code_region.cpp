#include "jit/backend/code_region.h"

#include <sys/mman.h>

namespace viper::jit {
namespace {

constexpr std::size_t page = 4096;

bool protect(std::uint8_t* start, std::size_t size, int access) {
  const std::uintptr_t skipped = reinterpret_cast<std::uintptr_t>(start) % page;
  return mprotect(start - skipped, size + skipped, access) == 0;
}

}  // namespace

// The page after the code is for `make_writable` to experiment on.
CodeRegion::CodeRegion(std::size_t budget) : size_(budget / page * page) {
  void* start = mmap(nullptr, size_ + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return;
  start_ = static_cast<std::uint8_t*>(start);
  free_[start_] = size_;
}

CodeRegion::~CodeRegion() {
  if (start_ != nullptr) munmap(start_, size_ + page);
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

// These pages may hold code that is running. So first find out whether they could be made executable again: a host may
// have forbidden that since they were last written.
bool CodeRegion::make_writable(std::uint8_t* start, std::size_t size) {
  std::uint8_t* spare = start_ + size_;
  return protect(spare, page, PROT_READ | PROT_EXEC) && protect(spare, page, PROT_NONE) &&
         protect(start, size, PROT_READ | PROT_WRITE);
}

// It is allowed and needs no new mapping, so only a passing lack of kernel memory can make it fail.
bool CodeRegion::make_executable(std::uint8_t* start, std::size_t size) {
  constexpr int most_attempts = 100;
  for (int attempt = 0; attempt < most_attempts; ++attempt)
    if (protect(start, size, PROT_READ | PROT_EXEC)) return true;
  return false;
}

}  // namespace viper::jit
