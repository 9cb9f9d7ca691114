// How a string is stored, for the code that makes strings in place.
#pragma once

#include <cstring>

#include "runtime/objects/str.h"

namespace viper {

// The bits of `Str::spare`.
struct StrState {
  static constexpr std::uint8_t interned = 1;
  static constexpr std::uint8_t known_ascii = 2;
  static constexpr std::uint8_t in_buffer = 4;     // `data` follows a SharedText
  static constexpr std::uint8_t concatenated = 8;  // and so likely to be added to again
  static constexpr std::uint8_t window = 16;       // it is a StrWindow
};

// A slice that shares the characters of a string not much longer, so that `text = text[1:]` takes constant time.
struct StrWindow : Str {
  Field<Str*> whole;
};

// The start of a buffer that several strings may share. Each is a prefix of the characters that follow,
// so the one that is `used` long can grow without disturbing the others.
struct SharedText {
  std::int64_t used;
  std::int64_t capacity;
};
inline SharedText* shared_text_of(const Str* text) {
  return static_cast<SharedText*>(const_cast<void*>(text->data)) - 1;
}

constexpr std::size_t bytes_for(std::int64_t length, bool is_wide) {
  return static_cast<std::size_t>(length) << (is_wide ? 2 : 0);
}

// The caller fills in the characters and keeps the invariants of exact strings.
[[gnu::always_inline]] inline Str* allocate_str(Vm& vm, std::int64_t length, bool is_wide) {
  const std::uint64_t header = header_word(exact_shape(Layout::str), Layout::str, is_wide ? Str::wide : 0);
  auto* text = static_cast<Str*>(vm.heap.allocate(sizeof(Str) + bytes_for(length, is_wide), header));
  text->length = length;
  text->data = text + 1;
  return text;
}
inline char* storage_of(Str* fresh) { return reinterpret_cast<char*>(fresh + 1); }
Str* new_str_instance(Vm& vm, Class* subclass, const Str* contents);

// `check_allocation`, without the call for a small result.
[[nodiscard]] inline bool check_text_size(Vm& vm, std::int64_t length, bool is_wide = false) {
  const auto count = static_cast<std::uint64_t>(length);
  return count < largest_cell || check_allocation(vm, count, bytes_for(1, is_wide));
}

// Most strings are so short that calling `memcpy` costs more than the copying.
[[gnu::always_inline]] inline void copy_bytes(char* target, const char* source, std::size_t size) {
  if (size > 16) {
    std::memcpy(target, source, size);
  } else if (size >= 8) {
    std::memcpy(target, source, 8);
    std::memcpy(target + size - 8, source + size - 8, 8);
  } else if (size >= 4) {
    std::memcpy(target, source, 4);
    std::memcpy(target + size - 4, source + size - 4, 4);
  } else if (size > 0) {
    target[0] = source[0];
    target[size / 2] = source[size / 2];
    target[size - 1] = source[size - 1];
  }
}

// `new_latin1_str`, for loops that make many.
[[gnu::always_inline]] inline Str* copy_latin1(Vm& vm, const char* latin1, std::int64_t length) {
  if (length <= 1) return length == 0 ? vm.empty_str : vm.characters[static_cast<std::uint8_t>(*latin1)];
  // The shortest have branches of their own, in which the size of the cell is a constant.
  Str* text = length <= 8    ? allocate_str(vm, 8, false)
              : length <= 16 ? allocate_str(vm, 16, false)
                             : allocate_str(vm, length, false);
  text->length = length;
  copy_bytes(storage_of(text), latin1, static_cast<std::size_t>(length));
  return text;
}

// Copies `count` characters, widening them if need be, and gives the end of the copy.
inline char* copy_characters(char* target, bool target_is_wide, const void* source, bool source_is_wide,
                             std::int64_t count) {
  const std::size_t size = bytes_for(count, target_is_wide);
  if (target_is_wide == source_is_wide) {
    copy_bytes(target, static_cast<const char*>(source), size);
  } else {
    for (std::int64_t index = 0; index < count; ++index)
      reinterpret_cast<char32_t*>(target)[index] = static_cast<const std::uint8_t*>(source)[index];
  }
  return target + size;
}

std::size_t ascii_prefix_length(std::string_view bytes);
inline bool is_ascii(std::string_view bytes) { return ascii_prefix_length(bytes) == bytes.size(); }
// Remembers a positive answer.
inline bool is_ascii(Str* text) {
  if ((text->spare & StrState::known_ascii) != 0) return true;
  if (text->is_wide() || !is_ascii(text->latin1())) return false;
  text->spare |= StrState::known_ascii;
  return true;
}

// Never 0 or -1.
std::int64_t hash_bytes(const Vm& vm, std::string_view bytes);

}  // namespace viper
