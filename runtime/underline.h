// The part of a source line that an instruction stands for, which a traceback underlines.
#pragma once

#include <cstdint>

namespace viper {

// In bytes of UTF-8 from the start of the line. All zeros underlines nothing.
struct Underline {
  static constexpr std::uint16_t to_line_end = UINT16_MAX;

  std::uint16_t start = 0;
  std::uint16_t end = 0;
  // What lies between an operator's operands, or a subscript's brackets; it is marked more strongly.
  std::uint16_t focus_start = 0;
  std::uint16_t focus_end = 0;

  bool operator==(const Underline&) const = default;
};

}  // namespace viper
