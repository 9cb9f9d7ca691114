// Facts about a Code that are kept in its `flags`, beside `Generator::code_is_awaitable`.
#pragma once

#include <cstdint>

namespace viper {

// It reads and writes no global or builtin, and defines no function that might.
inline constexpr std::uint8_t code_uses_no_names = 2;

}  // namespace viper
