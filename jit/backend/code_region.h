// The memory that holds one Vm's machine code. It is never writable and executable at once, and all of it is within
// reach of a 32-bit jump.
#pragma once

#include <cstdint>
#include <map>
#include <span>

namespace viper::jit {

class CodeRegion {
 public:
  static constexpr std::size_t budget = std::size_t{64} << 20;

  CodeRegion();
  ~CodeRegion();
  CodeRegion(const CodeRegion&) = delete;
  CodeRegion& operator=(const CodeRegion&) = delete;

  // Free room of at least that size, or none. It stays free until `claim` takes the start of it.
  std::span<std::uint8_t> find_room(std::size_t size) const;
  std::size_t claim(std::uint8_t* start, std::size_t size);  // gives the size, rounded up
  void release(std::uint8_t* start, std::size_t size);

  // Runs `action` while those bytes are writable. False if the system refuses.
  template <class Action>
  bool write(std::uint8_t* start, std::size_t size, Action action) {
    if (!protect(start, size, true)) return false;
    action();
    return protect(start, size, false);
  }

 private:
  static bool protect(std::uint8_t* start, std::size_t size, bool is_writable);

  std::uint8_t* start_ = nullptr;
  std::map<std::uint8_t*, std::size_t> free_;
};

}  // namespace viper::jit
