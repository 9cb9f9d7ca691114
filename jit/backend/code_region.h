// The memory that holds one Vm's machine code. It is never writable and executable at once, and all of it is within
// reach of a 32-bit jump.
#pragma once

#include <cstdint>
#include <map>
#include <span>

namespace viper::jit {

class CodeRegion {
 public:
  explicit CodeRegion(std::size_t budget);
  ~CodeRegion();
  CodeRegion(const CodeRegion&) = delete;
  CodeRegion& operator=(const CodeRegion&) = delete;

  // Free room of at least that size, or none. It stays free until `claim` takes the start of it.
  std::span<std::uint8_t> find_room(std::size_t size) const;
  std::size_t claim(std::uint8_t* start, std::size_t size);  // gives the size, rounded up
  void release(std::uint8_t* start, std::size_t size);

  // Runs `action` while those bytes are writable. If the system refuses, gives false, and the code is as it was.
  template <class Action>
  [[nodiscard]] bool write(std::uint8_t* start, std::size_t size, Action action) {
    if (!make_writable(start, size)) return false;
    action();
    return make_executable(start, size);
  }

 private:
  bool make_writable(std::uint8_t* start, std::size_t size);
  static bool make_executable(std::uint8_t* start, std::size_t size);

  std::uint8_t* start_ = nullptr;
  std::size_t size_;
  std::map<std::uint8_t*, std::size_t> free_;
};

}  // namespace viper::jit
