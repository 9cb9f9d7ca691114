// The text methods that look for something: finding, stripping, splitting and replacing.
#include <vector>

#include "runtime/objects/byte_storage.h"
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/sequence.h"
#include "runtime/objects/slice.h"
#include "runtime/objects/tuple.h"
#include "runtime/text/byte_search.h"
#include "runtime/text/text_methods.h"
#include "runtime/text/unicode.h"

namespace viper::text_methods {
namespace {

enum class Side : std::uint8_t { left, right, both };

inline Value piece_of(Vm& vm, const Text& text, std::int64_t start, std::int64_t end) {
  const bool is_copied = end - start != text.length || text.layout == Layout::bytearray;
  if (is_copied) MUST(check_text_size(vm, end - start, text.is_wide));
  return text.slice(vm, start, end);
}

// An argument that must be of the same family as `self`. `complaint` is for a str, and takes the name of a type.
inline Result<Text> operand(Vm& vm, const Text& self, Value argument, const char* complaint = "must be str, not {}") {
  if (!self.is_str()) return Text(TRY(bytes_of(vm, argument)), self.layout);
  if (argument.is<Str>()) return Text(argument.as<Str>());
  return raise(vm, Error::TypeError, complaint, type_name(vm, argument));
}

// What to search for: in bytes, that may also be given as a number.
inline Result<Text> needle_of(Vm& vm, const Text& self, Value argument) {
  if (self.is_str() || is_bytes_like(vm, argument)) return operand(vm, self, argument);
  if (!has_index(vm, argument)) {
    return raise(vm, Error::TypeError, "argument should be integer or bytes-like object, not '{}'",
                 type_name(vm, argument));
  }
  return Text(vm.characters[TRY(to_byte(vm, argument))]);
}

Result<std::int64_t> to_bound(Vm& vm, Value bound, std::int64_t fallback) {
  if (bound.is_small_int()) return bound.as_small_int();
  if (bound.is_absent_or_none()) return fallback;
  if (has_index(vm, bound)) return to_clamped_int64(vm, bound);
  return raise(vm, Error::TypeError, "slice indices must be integers or None or have an __index__ method");
}

// The part that the optional `start` and `end` arguments select. Unlike a slice's, `start` may lie past the end.
struct Window {
  std::int64_t start;
  std::int64_t end;
};
inline Result<Window> window_of(Vm& vm, Arguments arguments, std::int64_t length) {
  if (arguments.count <= 2) return Window{0, length};
  const std::int64_t start = TRY(to_bound(vm, arguments[2], 0));
  const std::int64_t end = TRY(to_bound(vm, arguments[3], length));
  return Window{start > length ? length + 1 : clamp_bound(start, length), clamp_bound(end, length)};
}

Result<std::int64_t> to_limit(Vm& vm, Value limit) {
  const std::int64_t number = limit ? TRY(to_int64(vm, limit)) : -1;
  return number < 0 ? INT64_MAX : number;
}

Value search(Vm& vm, Arguments arguments, Side from, bool must_find) {
  const Text text = text_of(arguments[0]);
  const auto [start, end] = TRY(window_of(vm, arguments, text.length));
  const Text needle = TRY(needle_of(vm, text, arguments[1]));
  const std::int64_t found =
      from == Side::left ? find_first(text, needle, start, end) : find_last(text, needle, start, end);
  if (found < 0 && must_find)
    return raise(vm, Error::ValueError, text.is_str() ? "substring not found" : "subsection not found");
  return Value::small_int(found);
}

bool has_affix(const Text& text, const Text& affix, Window window, Side side) {
  return window.end - window.start >= affix.length &&
         matches_at(text, affix, side == Side::left ? window.start : window.end - affix.length);
}

Value test_affixes(Vm& vm, Arguments arguments, Side side) {
  const Text text = text_of(arguments[0]);
  const Window window = TRY(window_of(vm, arguments, text.length));
  const Value affixes = arguments[1];
  if (text.is_str() ? affixes.is<Str>() : is_bytes_like(vm, affixes))
    return Value::boolean(has_affix(text, TRY(operand(vm, text, affixes)), window, side));
  if (!affixes.is<Tuple>()) {
    const char* family = text.is_str() ? "str" : "bytes";
    return raise(vm, Error::TypeError, "{} first arg must be {} or a tuple of {}, not {}",
                 side == Side::left ? "startswith" : "endswith", family, family, type_name(vm, affixes));
  }
  const char* complaint = side == Side::left ? "tuple for startswith must only contain str, not {}"
                                             : "tuple for endswith must only contain str, not {}";
  for (const Value affix : affixes.as<Tuple>()->span()) {
    if (has_affix(text, TRY(operand(vm, text, affix, complaint)), window, side)) return Value::boolean(true);
    MUST(poll(vm));
  }
  return Value::boolean(false);
}

inline bool is_space_at(const Text& text, std::int64_t index) {
  return text.is_str() ? unicode::is_space(text.at(index)) : unicode::is_ascii_space(text.at(index));
}

template <class Test>
Value strip_where(Vm& vm, const Text& text, Side side, Test is_unwanted) {
  std::int64_t start = 0;
  std::int64_t end = text.length;
  while (side != Side::right && start < end && is_unwanted(start)) ++start;
  while (side != Side::left && start < end && is_unwanted(end - 1)) --end;
  return piece_of(vm, text, start, end);
}

Value strip_side(Vm& vm, Arguments arguments, Side side, const char* complaint) {
  const Text text = text_of(arguments[0]);
  if (arguments[1].is_absent_or_none())
    return strip_where(vm, text, side, [&](std::int64_t index) { return is_space_at(text, index); });
  const Text unwanted = TRY(operand(vm, text, arguments[1], complaint));
  if (unwanted.length > 4 && unwanted.length * text.length > 1 << 20) {
    // Trying each of so many in turn would take quadratic time.
    std::vector<bool> is_unwanted(unicode::last_code_point + 1);
    for (std::int64_t index = 0; index < unwanted.length; ++index) is_unwanted[unwanted.at(index)] = true;
    return strip_where(vm, text, side, [&](std::int64_t index) -> bool { return is_unwanted[text.at(index)]; });
  }
  return strip_where(vm, text, side, [&](std::int64_t index) {
    const char32_t character = text.at(index);
    for (std::int64_t candidate = 0; candidate < unwanted.length; ++candidate)
      if (unwanted.at(candidate) == character) return true;
    return false;
  });
}

// The list that a split builds.
class Pieces {
 public:
  Pieces(Vm& vm, const Text& text)
      : vm_(vm),
        text_(text),
        list_(new_list(vm, text.length < 16   ? 4
                           : text.length < 32 ? 8
                                              : 12)) {}

  [[nodiscard, gnu::always_inline]] bool add(std::int64_t start, std::int64_t end) {
    const bool is_short_part =
        text_.is_str() && !text_.is_wide && end - start != text_.length && end - start < std::int64_t{largest_cell};
    const Value piece = is_short_part ? Value(copy_latin1(vm_, text_.data + start, end - start))
                                      : TRY(piece_of(vm_, text_, start, end));
    return append_checked(vm_, list_, piece) && poll(vm_);
  }
  List* in_order() const { return list_; }
  List* reversed() const {
    for (std::int64_t low = 0, high = list_->length - 1; low < high; ++low, --high) {
      const Value item = list_->at(low);
      list_->set(low, list_->at(high));
      list_->set(high, item);
    }
    return list_;
  }

 private:
  Vm& vm_;
  const Text& text_;
  List* list_;
};

// The position of the next line break, or the length.
std::int64_t find_line_break(const Text& text, std::int64_t start) {
  const auto may_be_break = [](auto byte) { return (byte < ' ') | (byte == 0x85); };
  for (;; ++start) {
    if (!text.is_wide) start = find_byte(text.data + start, text.data + text.length, may_be_break) - text.data;
    if (start == text.length) return start;
    const char32_t character = text.at(start);
    if (text.is_str() ? unicode::is_line_break(character) : character == '\n' || character == '\r') return start;
  }
}

// A bit for each of the 64 characters of a narrow text from `start` on, set if it is a space or lies past the end.
std::uint64_t space_bits(const Text& text, std::int64_t start) {
  std::uint64_t bits = ~std::uint64_t{0};
  for (std::int64_t offset = 0; offset < 64 && start + offset < text.length; offset += vector_size) {
    const std::int64_t left = text.length - start - offset;
    ByteBlock block{};
    if (const auto length = static_cast<std::size_t>(text.length); length < sizeof block) {
      copy_bytes(reinterpret_cast<char*>(&block), text.data, length);
    } else {
      std::memcpy(&block, text.data + std::min(start + offset, text.length - vector_size), sizeof block);
    }
    auto is_space = (block == ' ') | (block - '\t' < 5);
    if (text.is_str()) is_space |= (block - 0x1C < 4) | (block == 0x85) | (block == 0xA0);
    const auto gather = [](std::uint64_t bytes) {
      return (bytes & 0x8040'2010'0804'0201) * 0x0101'0101'0101'0101 >> 56;
    };
    const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(~is_space);
    std::uint64_t in_words = gather(low) | gather(high) << 8;
    // The last block of a longer text overlaps the one before it.
    if (left < vector_size)
      in_words = text.length < vector_size ? in_words & ((1U << left) - 1) : in_words >> (vector_size - left);
    bits ^= in_words << offset;
  }
  return bits;
}

// Finds the words from the bits where spaces start and stop, so that no branch depends on a word's length.
List* split_narrow_on_spaces(Vm& vm, const Text& text) {
  Pieces pieces(vm, text);
  std::int64_t word_start = -1;
  for (std::int64_t base = 0; base <= text.length; base += 64) {
    const std::uint64_t spaces = space_bits(text, base);
    for (std::uint64_t edges = spaces ^ (spaces << 1 | (word_start < 0 ? 1 : 0)); edges != 0; edges &= edges - 1) {
      const std::int64_t position = base + std::countr_zero(edges);
      if (word_start >= 0) MUST(pieces.add(word_start, position));
      word_start = word_start < 0 ? position : -1;
    }
  }
  return pieces.in_order();
}

List* split_on_spaces(Vm& vm, const Text text, std::int64_t limit) {
  if (!text.is_wide && limit >= text.length) return split_narrow_on_spaces(vm, text);
  Pieces pieces(vm, text);
  for (std::int64_t position = 0;; --limit) {
    while (position < text.length && is_space_at(text, position)) ++position;
    if (position == text.length) return pieces.in_order();
    const std::int64_t start = position;
    if (limit == 0) position = text.length;
    while (position < text.length && !is_space_at(text, position)) ++position;
    MUST(pieces.add(start, position));
  }
}

List* split_on_spaces_backwards(Vm& vm, const Text& text, std::int64_t limit) {
  Pieces pieces(vm, text);
  for (std::int64_t position = text.length;; --limit) {
    while (position > 0 && is_space_at(text, position - 1)) --position;
    if (position == 0) return pieces.reversed();
    const std::int64_t end = position;
    if (limit == 0) position = 0;
    while (position > 0 && !is_space_at(text, position - 1)) --position;
    MUST(pieces.add(position, end));
  }
}

// `find_first`, for a needle that is likely to come soon.
[[gnu::always_inline]] inline std::int64_t find_next(const Text& text, const Text& needle, std::int64_t start) {
  if (needle.length != 1 || needle.is_wide || text.is_wide) return find_first(text, needle, start, text.length);
  const std::int64_t found = find_byte(text.data + start, text.data + text.length, is_any_of(*needle.data)) - text.data;
  return found == text.length ? -1 : found;
}

Value replace_byte(Vm& vm, const Text& text, std::uint8_t old, std::uint8_t replacement) {
  TextWriter writer(vm, text.layout, text.length);
  char* target = writer.position();
  std::int64_t done = 0;
  for (ByteBlock block; done + vector_size <= text.length; done += vector_size) {
    std::memcpy(&block, text.data + done, sizeof block);
    block = block == old ? replacement : block;
    std::memcpy(target + done, &block, sizeof block);
  }
  for (; done < text.length; ++done)
    target[done] = static_cast<char>(text.at(done) == old ? replacement : text.at(done));
  return writer.finish();
}

Result<Text> separator_of(Vm& vm, const Text& text, Value argument, const char* complaint) {
  const Text separator = TRY(operand(vm, text, argument, complaint));
  if (separator.length == 0) return raise(vm, Error::ValueError, "empty separator");
  return separator;
}

Value partition_from(Vm& vm, Arguments arguments, Side side) {
  const Text text = text_of(arguments[0]);
  const Text separator = TRY(separator_of(vm, text, arguments[1], "must be str, not {}"));
  std::int64_t start =
      side == Side::left ? find_first(text, separator, 0, text.length) : find_last(text, separator, 0, text.length);
  std::int64_t end = start + separator.length;
  if (start < 0) start = end = side == Side::left ? text.length : 0;
  const Value middle = start == end                       ? text.slice(vm, 0, 0)
                       : text.layout == Layout::bytearray ? separator.whole(vm)
                                                          : arguments[1];
  return new_tuple(vm, {TRY(piece_of(vm, text, 0, start)), middle, TRY(piece_of(vm, text, end, text.length))});
}

}  // namespace

Value find(Vm& vm, Arguments arguments) { return search(vm, arguments, Side::left, false); }
Value rfind(Vm& vm, Arguments arguments) { return search(vm, arguments, Side::right, false); }
Value index(Vm& vm, Arguments arguments) { return search(vm, arguments, Side::left, true); }
Value rindex(Vm& vm, Arguments arguments) { return search(vm, arguments, Side::right, true); }

Value count(Vm& vm, Arguments arguments) {
  const Text text = text_of(arguments[0]);
  const auto [start, end] = TRY(window_of(vm, arguments, text.length));
  return Value::small_int(count_matches(text, TRY(needle_of(vm, text, arguments[1])), start, end));
}

Value startswith(Vm& vm, Arguments arguments) { return test_affixes(vm, arguments, Side::left); }
Value endswith(Vm& vm, Arguments arguments) { return test_affixes(vm, arguments, Side::right); }

Value removeprefix(Vm& vm, Arguments arguments) {
  const Text text = text_of(arguments[0]);
  const Text prefix = TRY(operand(vm, text, arguments[1], "removeprefix() argument must be str, not {}"));
  return piece_of(vm, text, has_affix(text, prefix, {0, text.length}, Side::left) ? prefix.length : 0, text.length);
}

Value removesuffix(Vm& vm, Arguments arguments) {
  const Text text = text_of(arguments[0]);
  const Text suffix = TRY(operand(vm, text, arguments[1], "removesuffix() argument must be str, not {}"));
  return piece_of(vm, text, 0,
                  text.length - (has_affix(text, suffix, {0, text.length}, Side::right) ? suffix.length : 0));
}

Value strip(Vm& vm, Arguments arguments) {
  return strip_side(vm, arguments, Side::both, "strip arg must be None or str");
}
Value lstrip(Vm& vm, Arguments arguments) {
  return strip_side(vm, arguments, Side::left, "lstrip arg must be None or str");
}
Value rstrip(Vm& vm, Arguments arguments) {
  return strip_side(vm, arguments, Side::right, "rstrip arg must be None or str");
}

Value split(Vm& vm, Arguments arguments) {
  std::int64_t limit = TRY(to_limit(vm, arguments[2]));
  const Text text = text_of(arguments[0]);
  if (arguments[1].is_absent_or_none()) return split_on_spaces(vm, text, limit);
  const Text separator = TRY(separator_of(vm, text, arguments[1], "must be str or None, not {}"));
  Pieces pieces(vm, text);
  std::int64_t start = 0;
  for (std::int64_t found = 0; limit > 0 && (found = find_next(text, separator, start)) >= 0; --limit) {
    MUST(pieces.add(start, found));
    start = found + separator.length;
  }
  MUST(pieces.add(start, text.length));
  return pieces.in_order();
}

Value rsplit(Vm& vm, Arguments arguments) {
  std::int64_t limit = TRY(to_limit(vm, arguments[2]));
  const Text text = text_of(arguments[0]);
  if (arguments[1].is_absent_or_none())
    return limit >= text.length ? split_on_spaces(vm, text, limit) : split_on_spaces_backwards(vm, text, limit);
  const Text separator = TRY(separator_of(vm, text, arguments[1], "must be str or None, not {}"));
  Pieces pieces(vm, text);
  std::int64_t end = text.length;
  for (std::int64_t found = 0; limit > 0 && (found = find_last(text, separator, 0, end)) >= 0; --limit) {
    MUST(pieces.add(found + separator.length, end));
    end = found;
  }
  MUST(pieces.add(0, end));
  return pieces.reversed();
}

Value splitlines(Vm& vm, Arguments arguments) {
  const bool keep_ends = arguments[1] && TRY(to_int64(vm, arguments[1])) != 0;
  const Text text = text_of(arguments[0]);
  Pieces pieces(vm, text);
  for (std::int64_t start = 0; start < text.length;) {
    const std::int64_t end = find_line_break(text, start);
    std::int64_t next = std::min(end + 1, text.length);
    if (next < text.length && text.at(end) == '\r' && text.at(next) == '\n') ++next;
    MUST(pieces.add(start, keep_ends ? next : end));
    start = next;
  }
  return pieces.in_order();
}

Value partition(Vm& vm, Arguments arguments) { return partition_from(vm, arguments, Side::left); }
Value rpartition(Vm& vm, Arguments arguments) { return partition_from(vm, arguments, Side::right); }

Value replace(Vm& vm, Arguments arguments) {
  const std::int64_t limit = TRY(to_limit(vm, arguments[3]));
  const Text text = text_of(arguments[0]);
  const Text old = TRY(operand(vm, text, arguments[1], "replace() argument 1 must be str, not {}"));
  const Text replacement = TRY(operand(vm, text, arguments[2], "replace() argument 2 must be str, not {}"));
  const std::int64_t first = limit == 0 ? -1 : find_next(text, old, 0);
  if (first < 0) return piece_of(vm, text, 0, text.length);
  MUST(check_text_size(vm, text.length));
  if (old.length == 1 && replacement.length == 1 && !text.is_wide && !replacement.is_wide && limit >= text.length)
    return replace_byte(vm, text, old.at(0), replacement.at(0));
  const std::int64_t after_first = first + std::max<std::int64_t>(old.length, 1);
  const std::int64_t matches = 1 + count_matches(text, old, after_first, text.length, limit - 1);

  std::int64_t growth = 0;
  if (__builtin_mul_overflow(matches, replacement.length - old.length, &growth) || growth > INT64_MAX - text.length)
    return raise(vm, Error::OverflowError, "replace string is too long");
  const bool is_wide = text.is_wide || replacement.is_wide;
  MUST(check_text_size(vm, text.length + growth, is_wide));
  TextWriter writer(vm, text.layout, text.length + growth, is_wide);
  std::int64_t start = 0;
  for (std::int64_t done = 0; done < matches; ++done) {
    const std::int64_t found = old.length == 0 ? done : done == 0 ? first : find_next(text, old, start);
    writer.append(text, start, found);
    writer.append(replacement);
    MUST(poll(vm));
    start = found + old.length;
  }
  writer.append(text, start, text.length);
  return writer.finish();
}

}  // namespace viper::text_methods
