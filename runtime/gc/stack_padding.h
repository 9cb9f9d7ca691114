// For those that scan the native stack.
#pragma once

#include <cstdint>

// GCC and Clang announce the sanitizer in different ways.
#ifdef __SANITIZE_ADDRESS__
#define VJIT_PADDED_STACK
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define VJIT_PADDED_STACK
#endif
#endif

#ifdef VJIT_PADDED_STACK
#include <sanitizer/asan_interface.h>
#endif

namespace viper {

// Nothing ever writes to the gaps that the sanitizer puts between locals, so they keep pointers from earlier calls.
inline bool is_padding(const std::uint64_t* word) {
#ifdef VJIT_PADDED_STACK
  return __asan_address_is_poisoned(word) != 0;
#else
  return false;
#endif
}

}  // namespace viper
