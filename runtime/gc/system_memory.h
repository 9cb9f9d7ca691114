// Gets the heap's memory from the system, and softens the blow when the system refuses.
#pragma once

#include <cstddef>

namespace viper {

class SystemMemory {
 public:
  struct Piece {
    char* start;
    bool is_mapped;  // by itself, and not from the allocator
  };

  SystemMemory() = default;
  ~SystemMemory() { drop_ballast(); }
  SystemMemory(const SystemMemory&) = delete;
  SystemMemory& operator=(const SystemMemory&) = delete;

  // After a refusal these live off the ballast, and `is_exhausted`. When that is gone too, they throw std::bad_alloc.
  Piece take_aligned(std::size_t bytes, std::size_t alignment);
  Piece take_zeroed(std::size_t bytes);
  void release(Piece piece, std::size_t bytes);

  // Whether the system would grant that much just now.
  static bool would_grant(std::size_t bytes);
  bool is_exhausted() const { return is_exhausted_; }
  void try_to_recover();

  // The allocator keeps what is freed resident for a while, which a memory limit would not allow for.
  bool returns_promptly = false;
  // For tests: larger requests are refused, as if by the system.
  std::size_t largest_grant = ~std::size_t{0};

 private:
  Piece take_after_refusal(std::size_t bytes, std::size_t alignment);
  void note_taken(std::size_t bytes);
  void drop_ballast();

  char* ballast_ = nullptr;
  std::size_t taken_ = 0;
  bool is_exhausted_ = false;
};

// What the resource limits of the process let it map in all.
std::size_t address_space_allowed();

}  // namespace viper
