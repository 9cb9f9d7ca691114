// Counts memory outside the heap against the limit, for as long as the object lives.
#pragma once

#include "runtime/vm.h"

namespace viper {

// In `Exception::flags`: the MemoryError was raised because the VM is full.
inline constexpr std::uint8_t for_lack_of_memory = 2;

class Charge {
 public:
  explicit Charge(Vm& vm) : vm_(vm) {}
  ~Charge() {
    if (bytes_ != 0) vm_.heap.charge(-static_cast<std::ptrdiff_t>(bytes_));
  }
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;

  // For memory that is about to be taken. Raises MemoryError if there is no room.
  [[nodiscard]] bool request(std::size_t bytes) {
    MUST(check_allocation(vm_, bytes, 1));
    add(bytes);
    return true;
  }
  // For memory that has been taken.
  void add(std::size_t bytes) {
    bytes_ += bytes;
    vm_.heap.charge(static_cast<std::ptrdiff_t>(bytes));
  }

 private:
  Vm& vm_;
  std::size_t bytes_ = 0;
};

}  // namespace viper
