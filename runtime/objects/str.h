// Strings: code points at a fixed width, so indexing takes constant time.
//
// Invariants of exact strings: one is wide only if it holds a code point above 255; the empty string is
// `vm.empty_str`; a string of one Latin-1 character is the one in `vm.characters`.
#pragma once

#include <string>
#include <string_view>

#include "runtime/vm.h"

namespace viper {

struct Str : Object {
  static constexpr Layout own_layout = Layout::str;
  // In `flags`, which never change; `spare` holds what may (interned, known to be ASCII, where `data` points).
  static constexpr std::uint8_t wide = 1;

  std::int64_t length;
  const void* data;   // after this struct, or in a buffer that `concatenate` shares; not terminated
  std::int64_t hash;  // 0 until computed

  bool is_wide() const { return (flags & wide) != 0; }
  std::string_view latin1() const { return {static_cast<const char*>(data), static_cast<std::size_t>(length)}; }
  std::u32string_view utf32() const { return {static_cast<const char32_t*>(data), static_cast<std::size_t>(length)}; }
  char32_t at(std::int64_t index) const {
    return is_wide() ? static_cast<const char32_t*>(data)[index] : static_cast<const std::uint8_t*>(data)[index];
  }
};

// Creates `vm.characters` and `vm.empty_str`. Needs no class or shape.
void create_canonical_strings(Vm& vm);

Str* new_str(Vm& vm, std::string_view utf8);  // surrogates pass; other ill-formed bytes become U+FFFD
Str* new_latin1_str(Vm& vm, std::string_view latin1);
Str* new_str(Vm& vm, std::u32string_view code_points);
Str* character_str(Vm& vm, char32_t code_point);
std::string to_utf8(const Str* text);  // for messages and names: surrogates pass
Str* exact_str(Vm& vm, Str* maybe_subclass);

// Equal interned strings are the same object. The table does not keep them alive.
Str* intern(Vm& vm, std::string_view utf8);
Str* intern(Vm& vm, Str* text);

// None of these runs script code.
Str* substring(Vm& vm, Str* text, std::int64_t start, std::int64_t end);  // 0 <= start <= end <= length
Str* concatenate(Vm& vm, Str* left, Str* right);  // amortised O(right) when used to build a string up; may fail
Str* concatenate_all(Vm& vm, std::span<const Value> strings);  // may fail
bool str_equal(const Str* left, const Str* right);
inline bool str_equal(const Str* left, std::string_view ascii) { return left->latin1() == ascii && !left->is_wide(); }
int str_compare(const Str* left, const Str* right);
std::int64_t str_find(const Str* text, const Str* needle, std::int64_t start, std::int64_t end);  // or -1
std::int64_t compute_str_hash(const Vm& vm, Str* text);
inline std::int64_t str_hash(const Vm& vm, Str* text) {
  return text->hash != 0 ? text->hash : compute_str_hash(vm, text);
}

// Builds a string piece by piece, widening when it must. Holds no heap references.
class StrBuilder {
 public:
  explicit StrBuilder(Vm& vm) : vm_(vm) {}
  ~StrBuilder() {
    if (data_ != short_ || overflowed_) discard();
  }
  StrBuilder(const StrBuilder&) = delete;
  StrBuilder& operator=(const StrBuilder&) = delete;

  void append(char32_t code_point) {
    if (code_point > 0xFF || length_ >= narrow_capacity_) return append_repeated(code_point, 1);
    data_[length_++] = static_cast<char>(code_point);
  }
  void append_latin1(std::string_view latin1);
  void append(const Str* text) { append(text, 0, text->length); }
  void append(const Str* text, std::int64_t start, std::int64_t end);
  void append_repeated(char32_t code_point, std::int64_t count);
  std::int64_t length() const { return length_; }
  // Raises MemoryError if the text outgrew the memory limit on the way.
  Str* finish();

 private:
  // Where the next `count` characters go, which then count as appended. Null if there is no memory for them.
  char* extend(std::int64_t count, bool needs_wide);
  bool grow(std::int64_t needed, bool needs_wide);
  void release();
  void discard();

  Vm& vm_;
  char* data_ = short_;
  std::int64_t length_ = 0;
  std::int64_t capacity_ = sizeof short_;         // in characters
  std::int64_t narrow_capacity_ = sizeof short_;  // 0 once wide
  bool is_wide_ = false;
  bool overflowed_ = false;
  char short_[208];
};

}  // namespace viper
