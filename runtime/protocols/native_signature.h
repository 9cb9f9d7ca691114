// The signature of a built-in function, read from the text that FunctionSpec describes.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "runtime/arguments.h"

namespace viper {

struct NativeSignature {
  static constexpr std::size_t most_parameters = 16;

  explicit NativeSignature(std::string_view text);

  bool takes_keywords() const { return has_double_star || count > positional_only_count; }
  bool is_required(std::size_t index) const { return ((required_set >> index) & 1) != 0; }
  // Whether even a call without keywords has to be rearranged or refused.
  bool always_needs_binding() const {
    return !has_double_star && ((has_star && count > positional_count) || (required_set >> positional_count) != 0);
  }

  std::string_view name;
  std::array<std::string_view, most_parameters> parameters;  // the named ones: positional, then keyword-only
  std::uint32_t count = 0;
  std::uint32_t positional_count = 0;
  std::uint32_t positional_only_count = 0;
  std::uint32_t required_count = 0;  // of the positional ones
  std::uint32_t required_set = 0;
  bool has_star = false;
  bool has_double_star = false;
};

// For a signature that is not a literal.
[[nodiscard]] bool bind_native(Vm& vm, const NativeSignature& signature, Arguments arguments, std::span<Value> bound);

}  // namespace viper
