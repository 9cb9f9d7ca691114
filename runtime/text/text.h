// One view of a str, bytes or bytearray, so that what the three types have in common is written once.
#pragma once

#include "runtime/objects/bytes.h"
#include "runtime/objects/str_storage.h"

namespace viper {

// The compiler turns a loop over exactly this many bytes into vector instructions.
inline constexpr std::int64_t vector_size = 16;

// If script code resizes a bytearray, its Text goes on showing the old buffer, which it keeps alive.
struct Text {
  Object* owner;  // null for the contents of any other bytes-like object
  const char* data;
  std::int64_t length;
  Layout layout;  // of the results that are made from it
  bool is_wide = false;

  Text(Str* text)
      : owner(text), data(text->latin1().data()), length(text->length), layout(Layout::str), is_wide(text->is_wide()) {}
  explicit Text(std::string_view bytes = "", Layout result_layout = Layout::bytes, Object* object = nullptr)
      : owner(object), data(bytes.empty() ? "" : bytes.data()), length(std::ssize(bytes)), layout(result_layout) {}

  bool is_str() const { return layout == Layout::str; }
  const char* address(std::int64_t index) const { return data + bytes_for(index, is_wide); }
  char32_t at(std::int64_t index) const {
    return is_wide ? reinterpret_cast<const char32_t*>(data)[index] : static_cast<std::uint8_t>(data[index]);
  }
  std::string_view narrow() const { return {data, static_cast<std::size_t>(length)}; }

  // These give an object of the exact type. 0 <= start <= end <= length.
  Value slice(Vm& vm, std::int64_t start, std::int64_t end) const {
    if (!is_str()) return slice_bytes(vm, start, end);
    if (is_wide || end - start == length) return substring(vm, static_cast<Str*>(owner), start, end);
    return copy_latin1(vm, data + start, end - start);
  }
  Value whole(Vm& vm) const { return slice(vm, 0, length); }

  // Bytes are appended as Latin-1.
  void append_to(StrBuilder& builder, std::int64_t start, std::int64_t end) const {
    if (is_wide) return builder.append(static_cast<Str*>(owner), start, end);
    if (start < end) builder.append_latin1({data + start, static_cast<std::size_t>(end - start)});
  }

 private:
  Value slice_bytes(Vm& vm, std::int64_t start, std::int64_t end) const;
};

// `self` is a str, bytes or bytearray.
inline Text text_of(Value self) {
  Object* object = self.as_object();
  if (object->layout == Layout::str) return self.as<Str>();
  return Text(object->layout == Layout::bytes ? self.as<Bytes>()->view() : self.as<ByteArray>()->view(), object->layout,
              object);
}

// Searching between `start` and `end`, which lie within the text. The position of the match, or -1.
std::int64_t find_first(const Text& text, const Text& needle, std::int64_t start, std::int64_t end);
std::int64_t find_last(const Text& text, const Text& needle, std::int64_t start, std::int64_t end);
std::int64_t count_matches(const Text& text, const Text& needle, std::int64_t start, std::int64_t end,
                           std::int64_t limit = INT64_MAX);
// The needle fits at `position`.
bool matches_at(const Text& text, const Text& needle, std::int64_t position);

// Writes a result whose length is known beforehand, straight into the new object. Ask `check_text_size` first.
class TextWriter {
 public:
  TextWriter(Vm& vm, Layout layout, std::int64_t length, bool is_wide = false);

  void append(const Text& text, std::int64_t start, std::int64_t end) {
    next_ = copy_characters(next_, is_wide_, text.address(start), text.is_wide, end - start);
  }
  void append(const Text& text) { append(text, 0, text.length); }
  void append(char32_t character) {
    if (is_wide_) {
      std::memcpy(next_, &character, sizeof character);
    } else {
      *next_ = static_cast<char>(character);
    }
    next_ += bytes_for(1, is_wide_);
  }
  void append_repeated(char32_t character, std::int64_t count) {
    if (count != 0) fill(character, count);
  }
  // For filling in a narrow result directly.
  char* position() const { return next_; }
  // Restores the invariants of strings.
  Value finish();

 private:
  void fill(char32_t character, std::int64_t count);

  Vm& vm_;
  Object* result_;
  char* next_;
  bool is_wide_;
};

Result<std::int64_t> text_length(Vm& vm, Value self);
Value repeat_text(Vm& vm, Value self, Value count);  // NotImplemented if `count` has no `__index__`
Value slice_text(Vm& vm, Value self, Value slice);
// The argument of `join`. Stale once script code has run.
Result<std::span<const Value>> items_to_join(Vm& vm, Value iterable);

// For a SequenceIterator over any text.
void trace_text_iterator(Object* self, Tracer& tracer);

// Appends the shortest of \xhh, \uhhhh and \Uhhhhhhhh that fits.
void append_hex_escape(std::string& ascii, char32_t character);

}  // namespace viper
