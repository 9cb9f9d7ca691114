// Searching, slicing and repeating any kind of text.
#include "runtime/text/text.h"

#include <cwchar>

#include "runtime/gc/tracer.h"
#include "runtime/objects/byte_storage.h"
#include "runtime/objects/int.h"
#include "runtime/objects/iterators.h"
#include "runtime/objects/list.h"
#include "runtime/objects/slice.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/length_hint.h"
#include "runtime/text/unicode.h"

namespace viper {
namespace {

// After this many false starts, a search changes to one that has a set-up cost but a linear worst case.
constexpr int patience = 12;

std::int64_t find_character(const Text& text, char32_t character, std::int64_t start, std::int64_t end) {
  const auto count = static_cast<std::size_t>(end - start);
  if (text.is_wide) {
    const auto* characters = reinterpret_cast<const wchar_t*>(text.data);
    const wchar_t* found = std::wmemchr(characters + start, static_cast<wchar_t>(character), count);
    return found == nullptr ? -1 : found - characters;
  }
  const void* found = std::memchr(text.data + start, static_cast<int>(character), count);
  return found == nullptr ? -1 : static_cast<const char*>(found) - text.data;
}

std::int64_t count_byte(const char* bytes, std::int64_t length, char wanted) {
  std::int64_t count = 0;
  for (; length >= vector_size; bytes += vector_size, length -= vector_size) {
    std::uint8_t in_block = 0;
    for (std::int64_t index = 0; index < vector_size; ++index) in_block += bytes[index] == wanted ? 1 : 0;
    count += in_block;
  }
  for (std::int64_t index = 0; index < length; ++index) count += bytes[index] == wanted ? 1 : 0;
  return count;
}

std::int64_t find_in_linear_time(const Text& text, const Text& needle, std::int64_t start, std::int64_t end) {
  const std::size_t size = bytes_for(needle.length, text.is_wide);
  std::string widened(needle.is_wide == text.is_wide ? 0 : size, '\0');
  if (!widened.empty()) copy_characters(widened.data(), true, needle.data, false, needle.length);
  const char* wanted = widened.empty() ? needle.data : widened.data();
  while (start < end) {
    const void* found = memmem(text.address(start), bytes_for(end - start, text.is_wide), wanted, size);
    if (found == nullptr) break;
    const std::int64_t offset = static_cast<const char*>(found) - text.data;
    if (!text.is_wide) return offset;
    if (offset % 4 == 0) return offset / 4;
    start = offset / 4 + 1;  // The bytes matched, but astride the characters.
  }
  return -1;
}

std::int64_t find_last_in_linear_time(const Text& text, const Text& needle, std::int64_t start, std::int64_t end) {
  if (needle.is_wide && !text.is_wide) return -1;
  const auto reverse = [](const Text& original, std::int64_t from, std::int64_t to, std::string& storage) {
    for (std::int64_t index = to - 1; index >= from; --index)
      storage.append(original.address(index), bytes_for(1, original.is_wide));
    Text reversed = original;
    reversed.data = storage.data();
    reversed.length = to - from;
    return reversed;
  };
  std::string text_storage;
  std::string needle_storage;
  const std::int64_t found = find_in_linear_time(reverse(text, start, end, text_storage),
                                                 reverse(needle, 0, needle.length, needle_storage), 0, end - start);
  return found < 0 ? -1 : end - found - needle.length;
}

}  // namespace

Value Text::slice_bytes(Vm& vm, std::int64_t start, std::int64_t end) const {
  const std::string_view contents(data + start, static_cast<std::size_t>(end - start));
  if (layout == Layout::bytearray) return new_bytearray(vm, contents);
  if (end - start == length && Value(owner).is_exact<Bytes>()) return owner;
  return new_bytes(vm, contents);
}

bool matches_at(const Text& text, const Text& needle, std::int64_t position) {
  if (text.is_wide == needle.is_wide && needle.length > 8)
    return std::memcmp(text.address(position), needle.data, bytes_for(needle.length, text.is_wide)) == 0;
  for (std::int64_t index = 0; index < needle.length; ++index)
    if (text.at(position + index) != needle.at(index)) return false;
  return true;
}

std::int64_t find_first(const Text& text, const Text& needle, std::int64_t start, std::int64_t end) {
  if (end - start < needle.length || (needle.is_wide && !text.is_wide)) return -1;
  if (needle.length == 0) return start;
  for (int attempt = 0; attempt < patience; ++attempt, ++start) {
    start = find_character(text, needle.at(0), start, end - needle.length + 1);
    if (start < 0 || needle.length == 1 || matches_at(text, needle, start)) return start;
  }
  return find_in_linear_time(text, needle, start, end);
}

std::int64_t find_last(const Text& text, const Text& needle, std::int64_t start, std::int64_t end) {
  if (end - start < needle.length) return -1;
  if (needle.length == 0) return end;
  const char32_t first = needle.at(0);
  const char32_t last = needle.at(needle.length - 1);
  std::int64_t budget = end - start;  // for false starts, before copying the text becomes the cheaper way
  for (std::int64_t position = end - needle.length; position >= start; --position) {
    if (text.at(position) != first || text.at(position + needle.length - 1) != last) continue;
    if (matches_at(text, needle, position)) return position;
    if ((budget -= needle.length) < 0) return find_last_in_linear_time(text, needle, start, end);
  }
  return -1;
}

std::int64_t count_matches(const Text& text, const Text& needle, std::int64_t start, std::int64_t end,
                           std::int64_t limit) {
  if (end < start) return 0;
  std::int64_t count = 0;
  if (needle.length == 0) {
    count = end - start + 1;
  } else if (needle.length == 1 && !text.is_wide && !needle.is_wide && limit >= end - start) {
    count = count_byte(text.data + start, end - start, needle.data[0]);
  } else if (needle.length == 1 && text.is_wide && limit >= end - start) {
    const char32_t wanted = needle.at(0);
    for (const char32_t character : std::span(reinterpret_cast<const char32_t*>(text.address(start)), end - start))
      count += character == wanted ? 1 : 0;
  } else {
    for (; count < limit && (start = find_first(text, needle, start, end)) >= 0; start += needle.length) ++count;
  }
  return std::min(count, limit);
}

std::int64_t str_find(const Str* text, const Str* needle, std::int64_t start, std::int64_t end) {
  return find_first(const_cast<Str*>(text), const_cast<Str*>(needle), start, end);
}

TextWriter::TextWriter(Vm& vm, Layout layout, std::int64_t length, bool is_wide) : vm_(vm), is_wide_(is_wide) {
  if (layout == Layout::str) {
    Str* text = allocate_str(vm, length, is_wide);
    result_ = text;
    next_ = storage_of(text);
  } else if (layout == Layout::bytes) {
    Bytes* bytes = allocate_bytes(vm, length);
    result_ = bytes;
    next_ = bytes->data();
  } else {
    ByteArray* array = allocate_bytearray(vm, length);
    result_ = array;
    next_ = array->data;
  }
}

void TextWriter::fill(char32_t character, std::int64_t count) {
  if (is_wide_) {
    std::wmemset(reinterpret_cast<wchar_t*>(next_), static_cast<wchar_t>(character), static_cast<std::size_t>(count));
  } else {
    std::memset(next_, static_cast<int>(character), static_cast<std::size_t>(count));
  }
  next_ += bytes_for(count, is_wide_);
}

Value TextWriter::finish() {
  if (result_->layout != Layout::str) return result_;
  auto* text = static_cast<Str*>(result_);
  if (!is_wide_) return text->length > 1 ? text : new_latin1_str(vm_, text->latin1());
  for (const char32_t character : text->utf32())
    if (character > 0xFF) return text;
  return new_str(vm_, text->utf32());
}

Result<std::int64_t> text_length(Vm&, Value self) { return text_of(self).length; }

Value repeat_text(Vm& vm, Value self, Value count) {
  if (!count.is_small_int() && !has_index(vm, count)) return Value::not_implemented();
  const std::int64_t times = TRY(to_int64(vm, count));
  const Text text = text_of(self);
  if (times <= 0 || text.length == 0) return text.slice(vm, 0, 0);
  if (times == 1 && text.layout != Layout::bytearray) return text.whole(vm);
  std::int64_t length = 0;
  if (__builtin_mul_overflow(text.length, times, &length)) {
    if (text.layout == Layout::bytearray) return raise_memory_error(vm);
    return raise(vm, Error::OverflowError,
                 text.is_str() ? "repeated string is too long" : "repeated bytes are too long");
  }
  MUST(check_text_size(vm, length, text.is_wide));
  TextWriter writer(vm, text.layout, length, text.is_wide);
  if (text.length == 1) {
    writer.append_repeated(text.at(0), times);
  } else {
    for (std::int64_t done = 0; done < times; ++done) writer.append(text);
  }
  return writer.finish();
}

Value slice_text(Vm& vm, Value self, Value slice) {
  SliceBounds bounds = TRY(unpack_slice(vm, slice.as<Slice>()));
  const Text text = text_of(self);
  bounds.fit_to(text.length);
  if (bounds.count == 0) return text.slice(vm, 0, 0);
  if (bounds.count != text.length || bounds.step != 1 || text.layout == Layout::bytearray)
    MUST(check_text_size(vm, bounds.count, text.is_wide));
  if (bounds.step == 1) return text.slice(vm, bounds.start, bounds.start + bounds.count);
  TextWriter writer(vm, text.layout, bounds.count, text.is_wide);
  if (!text.is_wide) {
    char* target = writer.position();
    for (std::int64_t index = 0; index < bounds.count; ++index)
      target[index] = text.data[bounds.start + index * bounds.step];
    return writer.finish();
  }
  for (std::int64_t index = 0; index < bounds.count; ++index)
    writer.append(text.at(bounds.start + index * bounds.step));
  return writer.finish();
}

Result<std::span<const Value>> items_to_join(Vm& vm, Value iterable) {
  if (iterable.is_exact<List>()) return iterable.as<List>()->span();
  if (iterable.is_exact<Tuple>()) return iterable.as<Tuple>()->span();
  if (!is_iterable(vm, iterable)) return raise(vm, Error::TypeError, "can only join an iterable");
  return TRY(to_list_from_iterator(vm, iterable))->span();
}

void trace_text_iterator(Object* self, Tracer& tracer) { tracer.visit(static_cast<SequenceIterator*>(self)->sequence); }

void append_hex_escape(std::string& ascii, char32_t character) {
  const int digits = character <= 0xFF ? 2 : character <= 0xFFFF ? 4 : 8;
  ascii += digits == 2 ? "\\x" : digits == 4 ? "\\u" : "\\U";
  for (int shift = 4 * (digits - 1); shift >= 0; shift -= 4) ascii += "0123456789abcdef"[character >> shift & 15];
}

}  // namespace viper
