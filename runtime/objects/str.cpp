// Making, joining, comparing and hashing strings.
#include "runtime/objects/str.h"

#include <algorithm>
#include <new>
#include <utility>

#include "runtime/objects/class.h"
#include "runtime/objects/str_storage.h"
#include "runtime/text/byte_search.h"
#include "runtime/text/utf8.h"
#include "runtime/vm_tables.h"

namespace viper {
namespace {

// Below this length, copying the left operand is cheaper than sharing a buffer with it.
constexpr std::int64_t shortest_shared = 96;
constexpr std::int64_t shortest_window = 256;

template <class Word>
std::uint64_t load(const char* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

std::string_view raw_bytes(const Str* text) {
  return {static_cast<const char*>(text->data), bytes_for(text->length, text->is_wide())};
}

// Two words that between them hold every one of at most 16 bytes.
struct ShortBytes {
  std::uint64_t head = 0;
  std::uint64_t tail = 0;

  ShortBytes(const char* bytes, std::size_t size) {
    if (size >= 8) {
      head = load<std::uint64_t>(bytes);
      tail = load<std::uint64_t>(bytes + size - 8);
    } else if (size >= 4) {
      head = load<std::uint32_t>(bytes);
      tail = load<std::uint32_t>(bytes + size - 4);
    } else if (size > 0) {
      head = load<std::uint8_t>(bytes) << 8 | load<std::uint8_t>(bytes + size / 2);
      tail = load<std::uint8_t>(bytes + size - 1);
    }
  }
  bool operator==(const ShortBytes&) const = default;
};

std::uint64_t folded_multiply(std::uint64_t left, std::uint64_t right) {
  const auto product = static_cast<unsigned __int128>(left) * right;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

bool needs_wide_storage(std::u32string_view code_points) {
  for (const char32_t code_point : code_points)
    if (code_point > 0xFF) return true;
  return false;
}

char* copy_str(char* target, bool target_is_wide, const Str* source) {
  return copy_characters(target, target_is_wide, source->data, source->is_wide(), source->length);
}

SharedText* new_shared_text(Vm& vm, const Str* contents, std::int64_t capacity, bool is_wide) {
  const std::size_t size = sizeof(SharedText) + bytes_for(capacity, is_wide);
  auto* shared = static_cast<SharedText*>(allocate_buffer(vm, size, BufferContents::bytes));
  *shared = {contents->length, capacity};
  copy_str(reinterpret_cast<char*>(shared + 1), is_wide, contents);
  return shared;
}

void view_all_of(Str* text, SharedText* shared) {
  text->length = shared->used;
  text->data = shared + 1;
  text->spare = StrState::in_buffer;
  write_barrier(text, buffer_object(shared));
}

Str* append_to_shared(Vm& vm, SharedText* shared, bool is_wide, const Str* right) {
  copy_str(reinterpret_cast<char*>(shared + 1) + bytes_for(shared->used, is_wide), is_wide, right);
  shared->used += right->length;
  Str* result = allocate_str(vm, 0, is_wide);
  view_all_of(result, shared);
  return result;
}

// Null if it had better be a copy.
Str* window_on(Vm& vm, Str* text, std::int64_t start, std::int64_t length) {
  Str* whole = (text->spare & StrState::window) != 0 ? static_cast<StrWindow*>(text)->whole.get() : text;
  if (2 * length < whole->length || whole->shape != exact_shape(Layout::str)) return nullptr;
  if (text->is_wide() && !needs_wide_storage(text->utf32().substr(start, length))) return nullptr;
  auto* window = static_cast<StrWindow*>(
      vm.heap.allocate(sizeof(StrWindow), header_word(exact_shape(Layout::str), Layout::str, text->flags)));
  window->spare = StrState::window | (text->spare & StrState::known_ascii);
  window->length = length;
  window->data = static_cast<const char*>(text->data) + bytes_for(start, text->is_wide());
  window->whole.set(window, whole);
  return window;
}

}  // namespace

std::size_t ascii_prefix_length(std::string_view bytes) {
  return static_cast<std::size_t>(find_byte(bytes.begin(), bytes.end(), [](auto byte) { return byte >= 0x80; }) -
                                  bytes.begin());
}

void create_canonical_strings(Vm& vm) {
  vm.empty_str = allocate_str(vm, 0, false);
  vm.empty_str->spare = StrState::interned | StrState::known_ascii;
  for (std::size_t code = 0; code < vm.characters.size(); ++code) {
    Str* character = allocate_str(vm, 1, false);
    *storage_of(character) = static_cast<char>(code);
    character->spare = code < 0x80 ? StrState::interned | StrState::known_ascii : StrState::interned;
    vm.characters[code] = character;
  }
}

Str* new_latin1_str(Vm& vm, std::string_view latin1) { return copy_latin1(vm, latin1.data(), std::ssize(latin1)); }

Str* new_str(Vm& vm, std::string_view utf8) {
  if (is_ascii(utf8)) return new_latin1_str(vm, utf8);
  std::u32string code_points(utf8.size(), 0);
  char32_t* end = code_points.data();
  while (!utf8.empty()) {
    const Utf8Character character = read_utf8(utf8, true);
    *end++ = character.code_point;
    utf8.remove_prefix(character.size);
  }
  return new_str(vm, std::u32string_view(code_points.data(), end));
}

Str* new_str(Vm& vm, std::u32string_view code_points) {
  if (code_points.size() <= 1) return code_points.empty() ? vm.empty_str : character_str(vm, code_points[0]);
  Str* text = allocate_str(vm, std::ssize(code_points), needs_wide_storage(code_points));
  char* target = storage_of(text);
  if (text->is_wide()) {
    copy_characters(target, true, code_points.data(), true, text->length);
  } else {
    for (const char32_t code_point : code_points) *target++ = static_cast<char>(code_point);
  }
  return text;
}

Str* character_str(Vm& vm, char32_t code_point) {
  if (code_point < vm.characters.size()) return vm.characters[code_point];
  Str* text = allocate_str(vm, 1, true);
  std::memcpy(storage_of(text), &code_point, sizeof code_point);
  return text;
}

Str* new_str_instance(Vm& vm, Class* subclass, const Str* contents) {
  // With the characters in a buffer, all instances have their attributes at one offset and can share shapes.
  SharedText* shared = new_shared_text(vm, contents, contents->length, contents->is_wide());
  auto* instance = allocate_instance<Str>(vm, subclass);
  instance->flags = contents->flags;
  view_all_of(instance, shared);
  return instance;
}

std::string to_utf8(const Str* text) {
  if (!text->is_wide() && is_ascii(text->latin1())) return std::string(text->latin1());
  std::string utf8;
  for (std::int64_t index = 0; index < text->length; ++index) write_utf8(utf8, text->at(index));
  return utf8;
}

Str* exact_str(Vm& vm, Str* maybe_subclass) { return substring(vm, maybe_subclass, 0, maybe_subclass->length); }

Str* substring(Vm& vm, Str* text, std::int64_t start, std::int64_t end) {
  if (end - start == text->length && text->shape == exact_shape(Layout::str)) return text;
  if (end - start >= shortest_window)
    if (Str* window = window_on(vm, text, start, end - start)) return window;
  const auto length = static_cast<std::size_t>(end - start);
  if (text->is_wide()) return new_str(vm, std::u32string_view(text->utf32().data() + start, length));
  return copy_latin1(vm, text->latin1().data() + start, end - start);
}

Str* concatenate(Vm& vm, Str* left, Str* right) {
  if (left->length == 0) return exact_str(vm, right);
  if (right->length == 0) return exact_str(vm, left);
  const std::int64_t length = left->length + right->length;
  const bool is_wide = left->is_wide() || right->is_wide();

  if (left->length >= shortest_shared) {
    bool is_growing = (left->spare & StrState::concatenated) != 0 && right->length < left->length;
    if ((left->spare & StrState::in_buffer) != 0) {
      SharedText* shared = shared_text_of(left);
      is_growing = shared->used == left->length;
      if (is_growing && length <= shared->capacity && is_wide == left->is_wide())
        return append_to_shared(vm, shared, is_wide, right);
    }
    const std::int64_t capacity = length + length / 2;
    if (is_growing && vm.heap.has_room_for(bytes_for(capacity, is_wide)))
      return append_to_shared(vm, new_shared_text(vm, left, capacity, is_wide), is_wide, right);
  }

  MUST(check_text_size(vm, length, is_wide));
  Str* result = allocate_str(vm, length, is_wide);
  result->spare = StrState::concatenated;
  copy_str(copy_str(storage_of(result), is_wide, left), is_wide, right);
  return result;
}

Str* concatenate_all(Vm& vm, std::span<const Value> strings) {
  std::int64_t length = 0;
  bool is_wide = false;
  for (const Value string : strings) {
    length += string.as<Str>()->length;
    is_wide |= string.as<Str>()->is_wide();
  }
  if (length <= 1) {
    for (const Value string : strings)
      if (string.as<Str>()->length == 1) return exact_str(vm, string.as<Str>());
    return vm.empty_str;
  }
  MUST(check_text_size(vm, length, is_wide));
  Str* result = allocate_str(vm, length, is_wide);
  char* target = storage_of(result);
  for (const Value string : strings) target = copy_str(target, is_wide, string.as<Str>());
  return result;
}

bool str_equal(const Str* left, const Str* right) {
  if (left == right) return true;
  if (left->length != right->length || left->is_wide() != right->is_wide()) return false;
  const std::string_view bytes = raw_bytes(left);
  const char* others = raw_bytes(right).data();
  if (bytes.size() <= 16) return ShortBytes(bytes.data(), bytes.size()) == ShortBytes(others, bytes.size());
  return std::memcmp(bytes.data(), others, bytes.size()) == 0;
}

int str_compare(const Str* left, const Str* right) {
  if (!left->is_wide() && !right->is_wide()) {
    const int order = left->latin1().compare(right->latin1());
    return order < 0 ? -1 : order > 0 ? 1 : 0;
  }
  for (std::int64_t index = 0; index < left->length && index < right->length; ++index)
    if (left->at(index) != right->at(index)) return left->at(index) < right->at(index) ? -1 : 1;
  return left->length < right->length ? -1 : left->length > right->length ? 1 : 0;
}

std::int64_t hash_bytes(const Vm& vm, std::string_view bytes) {
  if (bytes.empty()) return 0;  // As in CPython. It reads as "not yet computed", which costs only this test.
  // The seed enters both factors, so that no input can be chosen to make one of them zero.
  const std::uint64_t key = std::rotl(vm.hash_seed, 29) ^ 0x9E37'79B9'7F4A'7C15;
  std::uint64_t state = vm.hash_seed ^ 0x243F'6A88'85A3'08D3;
  const std::size_t size = bytes.size();
  for (; bytes.size() > 16; bytes.remove_prefix(16))
    state = folded_multiply(load<std::uint64_t>(&bytes[0]) ^ key, load<std::uint64_t>(&bytes[8]) ^ state);
  const ShortBytes last(bytes.data(), bytes.size());
  state = folded_multiply(folded_multiply(last.head ^ key, last.tail ^ state) ^ size, 0xB7E1'5162'8AED'2A6B);
  return state + 1 <= 1 ? 1 : static_cast<std::int64_t>(state);
}

std::int64_t compute_str_hash(const Vm& vm, Str* text) { return text->hash = hash_bytes(vm, raw_bytes(text)); }

// Text that is given up for another error no longer needs the memory that it was refused.
void StrBuilder::discard() {
  if (overflowed_) vm_.tables->owes_memory_error = false;
  release();
}

void StrBuilder::release() {
  if (data_ == short_) return;

  vm_.heap.charge(-static_cast<std::ptrdiff_t>(bytes_for(capacity_, is_wide_)));
  ::operator delete(data_);
}

[[gnu::noinline]] bool StrBuilder::grow(std::int64_t needed, bool needs_wide) {
  const bool is_wide = is_wide_ || needs_wide;
  const std::int64_t capacity = std::max(needed, is_wide == is_wide_ ? 2 * capacity_ : capacity_);
  const std::size_t bytes = bytes_for(capacity, is_wide);
  overflowed_ = overflowed_ || (bytes > largest_cell && !vm_.heap.has_room_for(bytes));
  auto* data = static_cast<char*>(overflowed_ ? nullptr : ::operator new(bytes, std::nothrow));
  overflowed_ = data == nullptr;
  if (overflowed_) {
    // The loop that is filling it may have far to go. It polls.
    vm_.tables->owes_memory_error = true;
    vm_.execution.request_poll(PollReason::memory_overdrawn);
    return false;
  }
  copy_characters(data, is_wide, data_, is_wide_, length_);
  release();
  vm_.heap.charge(static_cast<std::ptrdiff_t>(bytes));
  data_ = data;
  capacity_ = capacity;
  narrow_capacity_ = is_wide ? 0 : capacity;
  is_wide_ = is_wide;
  return true;
}

inline char* StrBuilder::extend(std::int64_t count, bool needs_wide) {
  constexpr std::int64_t beyond_any_memory = std::int64_t{1} << 56;
  if (count > capacity_ - length_ || (needs_wide && !is_wide_)) [[unlikely]]
    MUST(grow(length_ + std::min(count, beyond_any_memory), needs_wide));
  return data_ + bytes_for(std::exchange(length_, length_ + count), is_wide_);
}

[[gnu::flatten]] void StrBuilder::append_latin1(std::string_view latin1) {
  if (char* target = extend(std::ssize(latin1), false))
    copy_characters(target, is_wide_, latin1.data(), false, std::ssize(latin1));
}

void StrBuilder::append(const Str* text, std::int64_t start, std::int64_t end) {
  if (start >= end) return;
  const auto count = static_cast<std::size_t>(end - start);
  if (!text->is_wide()) return append_latin1({text->latin1().data() + start, count});
  const std::u32string_view part(text->utf32().data() + start, count);
  char* target = extend(end - start, is_wide_ || needs_wide_storage(part));
  if (target == nullptr) return;
  if (is_wide_) {
    copy_characters(target, true, part.data(), true, end - start);
  } else {
    for (const char32_t code_point : part) *target++ = static_cast<char>(code_point);
  }
}

void StrBuilder::append_repeated(char32_t code_point, std::int64_t count) {
  char* target = count > 0 ? extend(count, code_point > 0xFF) : nullptr;
  if (target == nullptr) return;
  if (is_wide_) {
    std::fill_n(reinterpret_cast<char32_t*>(target), count, code_point);
  } else {
    std::fill_n(target, count, static_cast<char>(code_point));
  }
}

Str* StrBuilder::finish() {
  if (overflowed_) return raise_memory_error(vm_);
  MUST(check_text_size(vm_, length_, is_wide_));
  const auto size = static_cast<std::size_t>(length_);
  if (is_wide_) return new_str(vm_, std::u32string_view(reinterpret_cast<char32_t*>(data_), size));
  return new_latin1_str(vm_, {data_, size});
}

}  // namespace viper
