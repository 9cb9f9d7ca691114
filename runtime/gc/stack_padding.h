// For those that scan the native stack.
#pragma once

#include <cstdint>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace viper {

// Nothing ever writes to the gaps that the sanitizer puts between locals, so they keep pointers from earlier calls.
inline bool is_padding(const std::uint64_t* word) {
#ifdef __SANITIZE_ADDRESS__
  return __asan_address_is_poisoned(word) != 0;
#else
  return false;
#endif
}

}  // namespace viper
