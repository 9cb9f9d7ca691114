// The first attempt of an OperatorPlan as one small int, so that runtime/builtins/protocols.vp can hand it back.
#pragma once

#include <bit>
#include <cstdint>

namespace viper {

struct FirstAttempt {
  std::uint8_t operation;  // a BinaryOperator or a Comparison
  bool is_comparison;
  bool is_in_place;
  bool is_reflected;

  std::int64_t packed() const { return std::bit_cast<std::int32_t>(*this); }
  static FirstAttempt unpack(std::int64_t packed) {
    return {static_cast<std::uint8_t>(packed), (packed >> 8 & 1) != 0, (packed >> 16 & 1) != 0,
            (packed >> 24 & 1) != 0};
  }
};

}  // namespace viper
