// Converting between strings and bytes: the built-in codecs and their error handlers.
#include "runtime/text/codecs.h"

#include "runtime/gc/charge.h"
#include "runtime/objects/byte_storage.h"
#include "runtime/objects/class.h"
#include "runtime/objects/exception_details.h"
#include "runtime/objects/function.h"
#include "runtime/objects/int.h"
#include "runtime/objects/module.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/text/character_names.h"
#include "runtime/text/code_pages.h"
#include "runtime/text/text.h"
#include "runtime/text/unicode.h"
#include "runtime/text/utf8.h"

namespace viper {
namespace {

enum class Form : std::uint8_t { utf8, ascii, latin1, code_page, utf16, utf32, escapes, raw_escapes };

struct Codec {
  const char* aliases;  // normalised, each between spaces
  const char* name;     // as errors give it
  Form form;
  bool has_byte_order_mark = false;
  bool is_big_endian = false;
  const char16_t* upper_half = nullptr;  // of a code page

  std::size_t place_in_upper_half(char32_t character) const {
    if (character >= undefined_byte) return std::u16string_view::npos;
    return std::u16string_view(upper_half, 0x80).find(static_cast<char16_t>(character));
  }
  std::size_t unit_size() const { return form == Form::utf32 ? 4 : form == Form::utf16 ? 2 : 1; }
  bool is_unicode() const { return form == Form::utf8 || unit_size() > 1; }
  bool leaves_ascii_alone() const { return form <= Form::code_page && !has_byte_order_mark; }
};

constexpr Codec codecs[] = {
    {" utf_8 utf8 u8 utf cp65001 ", "utf-8", Form::utf8},
    {" ascii us_ascii us 646 ansi_x3.4_1968 iso646_us cp367 ", "ascii", Form::ascii},
    {" latin_1 latin1 latin l1 iso_8859_1 iso8859_1 iso8859 8859 cp819 iso_ir_100 charmap ", "latin-1", Form::latin1},
    {" utf_8_sig ", "utf-8", Form::utf8, true},
    {" utf_16 utf16 u16 ", "utf-16", Form::utf16, true},
    {" utf_16_le utf_16le ", "utf-16-le", Form::utf16},
    {" utf_16_be utf_16be ", "utf-16-be", Form::utf16, false, true},
    {" utf_32 utf32 u32 ", "utf-32", Form::utf32, true},
    {" utf_32_le utf_32le ", "utf-32-le", Form::utf32},
    {" utf_32_be utf_32be ", "utf-32-be", Form::utf32, false, true},
    {" unicode_escape ", "unicodeescape", Form::escapes},
    {" raw_unicode_escape ", "rawunicodeescape", Form::raw_escapes},
#define AS_CODEC(aliases, characters) {aliases, "charmap", Form::code_page, false, false, characters},
    VIPER_CODE_PAGES(AS_CODEC)
#undef AS_CODEC
};

constexpr char32_t byte_order_mark = 0xFEFF;

// Null if it is not built in.
const Codec* find_codec(std::string_view encoding) {
  if (encoding == "utf-8") return &codecs[0];
  std::string key = " ";
  for (const char character : encoding) {
    const auto code = static_cast<std::uint8_t>(character);
    if (unicode::is_ascii_letter(code) || unicode::is_ascii_digit(code) || code == '.') {
      key += static_cast<char>(code | 0x20);
    } else if (key.back() != '_' && key.size() > 1) {
      key += '_';
    }
  }
  if (key.back() == '_') key.pop_back();
  key += ' ';
  for (const Codec& codec : codecs)
    if (std::string_view(codec.aliases).find(key) != std::string_view::npos) return &codec;
  return nullptr;
}

template <typename Converted>
Converted* convert_by_script(Vm& vm, Value subject, std::string_view encoding, std::string_view errors) {
  const Value convert = TRY(hidden_function(vm, "script_codecs", "convert"));
  const Value result = TRY(call(vm, convert, {subject, new_str(vm, encoding), new_str(vm, errors)}));
  if (result.is<Converted>()) return result.as<Converted>();
  return raise(vm, Error::TypeError, "the '{}' codec returned {}", encoding, type_name(vm, result));
}

Value new_codec_error(Vm& vm, Error error, const char* codec, Value subject, std::int64_t start, std::int64_t end,
                      const char* reason) {
  return call(vm, exception_class(vm, error),
              {new_str(vm, codec), subject, Value::small_int(start), Value::small_int(end), new_str(vm, reason)});
}

// Whether `errors` names a handler that gives up on what it cannot mend.
bool may_raise(std::string_view errors) {
  return errors == "strict" || errors == "surrogateescape" || errors == "surrogatepass";
}

struct Recovery {
  Value replacement;      // a Str, or when encoding, perhaps Bytes
  std::int64_t position;  // from which to go on
};

// Asks a handler that only the `codecs` module knows what to do about a fault in a subject of so many items.
Result<Recovery> recover(Vm& vm, std::string_view errors, Value error, std::int64_t length, bool is_encoding) {
  if (may_raise(errors)) return raise_exception(vm, error.as<Exception>());
  MUST(check_stack(vm));
  Str* name = new_str(vm, errors);
  const Value handler = TRY(call(vm, TRY(import_attribute(vm, "codecs", "lookup_error")), {name}));
  const Value answer = TRY(call(vm, handler, {error}));
  const Value replacement = answer.is<Tuple>() && answer.as<Tuple>()->length == 2 ? answer.as<Tuple>()->at(0) : Value();
  if (!replacement.is<Str>() && !(is_encoding && replacement.is<Bytes>())) {
    return raise(vm, Error::TypeError, "{} error handler must return ({}, int) tuple",
                 is_encoding ? "encoding" : "decoding", is_encoding ? "str/bytes" : "str");
  }
  std::int64_t position = TRY(to_int64(vm, answer.as<Tuple>()->at(1)));
  if (!is_encoding) {  // The handler may have put other bytes in the error, and decoding then goes on in those.
    const Value object = detail_of(error.as<Exception>(), Detail::object);
    if (!object.is<Bytes>()) return raise(vm, Error::TypeError, "object attribute must be bytes");
    length = object.as<Bytes>()->length;
  }
  if (position < 0) position += length;
  if (position < 0 || position > length)
    return raise(vm, Error::IndexError, "position {} from error handler out of bounds", position);
  return Recovery{replacement, position};
}

class Encoder {
 public:
  Encoder(Vm& vm, const Codec& codec, Str* text, std::string_view errors)
      : vm_(vm), codec_(codec), text_(text), errors_(errors), charge_(vm) {}

  Bytes* run() {
    MUST(reserve(static_cast<std::size_t>(text_->length) * codec_.unit_size() + 2 * longest_encoding));
    if (codec_.has_byte_order_mark) write(byte_order_mark);
    for (std::int64_t index = 0; index < text_->length;) {
      MUST(make_room());
      if (can_encode(text_->at(index))) {
        write(text_->at(index++));
      } else {
        index = TRY(handle_error(index));
      }
    }
    MUST(check_text_size(vm_, std::ssize(bytes_)));
    return new_bytes(vm_, bytes_);
  }

 private:
  static constexpr std::size_t longest_encoding = 64;  // of one character, or of what a built-in handler makes of it

  bool reserve(std::size_t size) {
    if (size > largest_cell) MUST(charge_.request(size));
    bytes_.reserve(size);
    return true;
  }

  bool make_room() {
    MUST(poll(vm_));
    return bytes_.capacity() - bytes_.size() >= longest_encoding || reserve(2 * bytes_.capacity());
  }

  bool can_encode(char32_t character) const {
    if (character < 0x80) return true;
    if (codec_.is_unicode()) return !unicode::is_surrogate(character) || errors_ == "surrogatepass";
    if (codec_.form == Form::code_page) return codec_.place_in_upper_half(character) != std::u16string_view::npos;
    return codec_.form == Form::latin1 ? character <= 0xFF : codec_.form != Form::ascii;
  }

  void write_unit(char32_t unit) {
    const std::size_t size = codec_.unit_size();
    for (std::size_t index = 0; index < size; ++index)
      bytes_ += static_cast<char>(unit >> 8 * (codec_.is_big_endian ? size - 1 - index : index));
  }

  void write(char32_t character) {
    switch (codec_.form) {
      case Form::utf8: return write_utf8(bytes_, character);
      case Form::code_page:
        if (character < 0x80) break;
        return write_unit(static_cast<char32_t>(0x80 + codec_.place_in_upper_half(character)));
      case Form::utf16:
        if (character <= 0xFFFF) break;
        write_unit(unicode::high_surrogate_of(character));
        return write_unit(unicode::low_surrogate_of(character));
      case Form::escapes:
        if (character - ' ' < 95 && character != '\\') break;
        if (const std::size_t found = std::u32string_view(U"\\\t\n\r").find(character); found < 4) {
          bytes_ += {'\\', "\\tnr"[found]};
          return;
        }
        return append_hex_escape(bytes_, character);
      case Form::raw_escapes:
        if (character <= 0xFF) break;
        return append_hex_escape(bytes_, character);
      default: break;
    }
    write_unit(character);
  }

  // Gives the index from which to go on.
  Result<std::int64_t> handle_error(std::int64_t index) {
    const char32_t character = text_->at(index);
    std::string replacement;
    if (errors_ == "replace") {
      replacement = "?";
    } else if (errors_ == "backslashreplace") {
      append_hex_escape(replacement, character);
    } else if (errors_ == "xmlcharrefreplace") {
      replacement = "&#" + std::to_string(character) + ";";
    } else if (errors_ == "surrogateescape" && character - 0xDC80 < 0x80 && codec_.unit_size() == 1) {
      write_unit(character);
    } else if (errors_ != "ignore") {
      return ask_handler(index);
    }
    for (const char ascii : replacement) write(static_cast<char32_t>(ascii));
    return index + 1;
  }

  Result<std::int64_t> ask_handler(std::int64_t index) {
    const Value error = TRY(error_at(index));
    const auto [replacement, position] = TRY(recover(vm_, errors_, error, text_->length, true));
    const Text text = text_of(replacement);
    const bool is_encoded = replacement.is<Bytes>();
    if (is_encoded && static_cast<std::size_t>(text.length) % codec_.unit_size() != 0)
      return raise_exception(vm_, error.as<Exception>());
    for (std::int64_t place = 0; place < text.length; ++place) {
      MUST(make_room());
      const char32_t item = text.at(place);
      if (is_encoded) {
        bytes_ += static_cast<char>(item);
      } else if (codec_.is_unicode() ? item < 0x80 : can_encode(item)) {
        write(item);
      } else {
        return raise_exception(vm_, error.as<Exception>());
      }
    }
    return position;
  }

  Value error_at(std::int64_t start) {
    std::int64_t end = start + 1;
    while (codec_.unit_size() == 1 && end < text_->length && !can_encode(text_->at(end))) ++end;
    const char* reason = codec_.is_unicode()           ? "surrogates not allowed"
                         : codec_.form == Form::ascii  ? "ordinal not in range(128)"
                         : codec_.form == Form::latin1 ? "ordinal not in range(256)"
                                                       : "character maps to <undefined>";
    return new_codec_error(vm_, Error::UnicodeEncodeError, codec_.name, text_, start, end, reason);
  }

  Vm& vm_;
  const Codec& codec_;
  Str* text_;
  std::string_view errors_;
  Charge charge_;
  std::string bytes_;
};

// Each of these reads one character from the front of bytes that are not empty.
using Decoded = Utf8Character;
constexpr char32_t no_character = unicode::last_code_point + 1;

char32_t read_unit(const Codec& codec, std::string_view bytes) {
  char32_t unit = 0;
  for (std::size_t index = 0, size = codec.unit_size(); index < size; ++index)
    unit = unit << 8 | static_cast<std::uint8_t>(bytes[codec.is_big_endian ? index : size - 1 - index]);
  return unit;
}

Decoded read_utf16(const Codec& codec, std::string_view bytes, bool allow_surrogates) {
  if (bytes.size() < 2) return {0, bytes.size(), "truncated data"};
  const char32_t first = read_unit(codec, bytes);
  const char32_t second = bytes.size() >= 4 ? read_unit(codec, bytes.substr(2)) : 0;
  if (unicode::is_surrogate_pair(first, second)) return {unicode::join_surrogates(first, second), 4};
  if (!unicode::is_surrogate(first) || allow_surrogates) return {first, 2};
  if (first >= 0xDC00) return {0, 2, "illegal encoding"};
  return bytes.size() < 4 ? Decoded{0, bytes.size(), "unexpected end of data"}
                          : Decoded{0, 2, "illegal UTF-16 surrogate"};
}

Decoded read_utf32(const Codec& codec, std::string_view bytes, bool allow_surrogates) {
  if (bytes.size() < 4) return {0, bytes.size(), "truncated data"};
  const char32_t unit = read_unit(codec, bytes);
  if (unit > unicode::last_code_point) return {0, 4, "code point not in range(0x110000)"};
  if (unicode::is_surrogate(unit) && !allow_surrogates)
    return {0, 4, "code point in surrogate code point range(0xd800, 0xe000)"};
  return {unit, 4};
}

Decoded read_hex_escape(std::string_view bytes, std::size_t size, const char* if_truncated) {
  char32_t code = 0;
  for (std::size_t index = 2; index < size; ++index) {
    const int digit = index < bytes.size() ? unicode::hex_digit_value(static_cast<std::uint8_t>(bytes[index])) : -1;
    if (digit < 0) return {0, index, if_truncated};
    code = code * 16 + static_cast<char32_t>(digit);
  }
  return {code, size, code > unicode::last_code_point ? "illegal Unicode character" : nullptr};
}

constexpr const char* unknown_name = "a \\N escape with an undefined or uncommon character name is not supported";

Decoded read_named_escape(std::string_view bytes) {
  const char* const malformed = "malformed \\N character escape";
  if (!bytes.starts_with("\\N{")) return {0, 2, malformed};
  const std::size_t end = bytes.find('}');
  if (end == std::string_view::npos || end == 3) return {0, std::min(end, bytes.size()), malformed};
  const std::optional<char32_t> character = unicode::character_named(bytes.substr(3, end - 3));
  return {character.value_or(0), end + 1, character ? nullptr : unknown_name};
}

Decoded read_escape(std::string_view bytes, bool is_raw) {
  if (bytes.size() == 1) return {'\\', 1, is_raw ? nullptr : "\\ at end of string"};
  if (bytes[1] == 'u') return read_hex_escape(bytes, 6, "truncated \\uXXXX escape");
  if (bytes[1] == 'U') return read_hex_escape(bytes, 10, "truncated \\UXXXXXXXX escape");
  if (is_raw) return {'\\', 1};
  if (bytes[1] == 'x') return read_hex_escape(bytes, 4, "truncated \\xXX escape");
  if (bytes[1] == 'N') return read_named_escape(bytes);
  if (bytes[1] == '\n') return {no_character, 2};
  if (const std::size_t found = std::string_view("\\'\"abfnrtv").find(bytes[1]); found != std::string_view::npos)
    return {U"\\'\"\a\b\f\n\r\t\v"[found], 2};
  Decoded octal{0, 1};
  for (; octal.size < 4 && octal.size < bytes.size() && bytes[octal.size] >= '0' && bytes[octal.size] <= '7';
       ++octal.size)
    octal.code_point = octal.code_point * 8 + static_cast<char32_t>(bytes[octal.size] - '0');
  return octal.size > 1 ? octal : Decoded{'\\', 1};
}

Decoded read_character(const Codec& codec, std::string_view bytes, bool allow_surrogates) {
  const char32_t byte = static_cast<std::uint8_t>(bytes[0]);
  switch (codec.form) {
    case Form::utf8: return read_utf8(bytes, allow_surrogates && read_utf8(bytes, true).problem == nullptr);
    case Form::utf16: return read_utf16(codec, bytes, allow_surrogates);
    case Form::utf32: return read_utf32(codec, bytes, allow_surrogates);
    case Form::ascii: return {byte, 1, byte < 0x80 ? nullptr : "ordinal not in range(128)"};
    case Form::latin1: return {byte, 1};
    case Form::code_page:
      if (byte < 0x80) return {byte, 1};
      return {codec.upper_half[byte - 0x80], 1,
              codec.upper_half[byte - 0x80] == undefined_byte ? "character maps to <undefined>" : nullptr};
    default: return byte == '\\' ? read_escape(bytes, codec.form == Form::raw_escapes) : Decoded{byte, 1};
  }
}

// Settles the byte order, and gives the size of the mark, if there is one.
std::size_t read_byte_order_mark(Codec& codec, std::string_view bytes) {
  if (codec.form == Form::utf8) return bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  const auto has_mark = [&] { return bytes.size() >= codec.unit_size() && read_unit(codec, bytes) == byte_order_mark; };
  codec.is_big_endian = true;
  codec.is_big_endian = has_mark();
  for (const Codec& ordered : codecs)
    if (ordered.form == codec.form && ordered.is_big_endian == codec.is_big_endian && !ordered.has_byte_order_mark)
      codec = ordered;
  return has_mark() ? codec.unit_size() : 0;
}

// False if `errors` has no replacement for the bytes.
bool replace_undecodable(StrBuilder& builder, std::string_view bytes, std::string_view errors) {
  if (errors == "replace") {
    builder.append(U'\uFFFD');
  } else if (errors == "backslashreplace") {
    std::string escapes;
    for (const char byte : bytes) append_hex_escape(escapes, static_cast<std::uint8_t>(byte));
    builder.append_latin1(escapes);
  } else if (errors == "surrogateescape") {
    for (const char byte : bytes) {
      if (static_cast<std::uint8_t>(byte) < 0x80) return false;
      builder.append(0xDC00 + static_cast<std::uint8_t>(byte));
    }
  } else {
    return errors == "ignore";
  }
  return true;
}

Result<std::string_view> codec_argument(Vm& vm, const char* function, const char* name, Value argument) {
  if (!argument.is<Str>()) {
    return raise(vm, Error::TypeError, "{}() argument '{}' must be str, not {}", function, name,
                 argument.is_none() ? new_str(vm, "None") : type_name(vm, argument));
  }
  return is_ascii(argument.as<Str>()) ? argument.as<Str>()->latin1() : TRY(encode(vm, argument.as<Str>()))->view();
}

// Null, without raising, if there is a surrogate, about which the error handler must be asked.
template <class Character>
Result<Bytes*> encode_utf8(Vm& vm, const Str* text) {
  const std::span characters(static_cast<const Character*>(text->data), static_cast<std::size_t>(text->length));
  std::int64_t size = text->length;
  for (const char32_t character : characters) {
    if (character < 0x80) continue;
    if (unicode::is_surrogate(character)) return nullptr;
    size += character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  }
  MUST(check_text_size(vm, size));
  Bytes* bytes = allocate_bytes(vm, size);
  char* target = bytes->data();
  for (const char32_t character : characters) {
    if (character < 0x80) [[likely]] {
      *target++ = static_cast<char>(character);
    } else {
      target = write_utf8(target, character);
    }
  }
  return bytes;
}

// False if the bytes are ill-formed.
template <class Character>
bool read_all_utf8(std::string_view bytes, Character* target) {
  while (!bytes.empty()) {
    const Utf8Character character = static_cast<std::uint8_t>(bytes[0]) < 0x80
                                        ? Utf8Character{static_cast<char32_t>(bytes[0]), 1}
                                        : read_utf8(bytes, false);
    if (character.problem != nullptr) return false;
    *target++ = static_cast<Character>(character.code_point);
    bytes.remove_prefix(character.size);
  }
  return true;
}

// Null, without raising, if the bytes are ill-formed.
Result<Str*> decode_utf8(Vm& vm, std::string_view bytes) {
  // Each character has one byte that is not a continuation, and from U+0100 on that byte is at least C4.
  std::int64_t length = std::ssize(bytes);
  bool is_wide = false;
  for (const char& byte : bytes.substr(ascii_prefix_length(bytes))) {
    length -= (byte & 0xC0) == 0x80 ? 1 : 0;
    is_wide |= static_cast<std::uint8_t>(byte) >= 0xC4;
  }
  MUST(check_text_size(vm, length, is_wide));
  TextWriter writer(vm, Layout::str, length, is_wide);
  const bool is_valid = is_wide ? read_all_utf8(bytes, reinterpret_cast<char32_t*>(writer.position()))
                                : read_all_utf8(bytes, writer.position());
  return is_valid ? writer.finish().as<Str>() : nullptr;
}

}  // namespace

Result<CodecChoice> choose_codec(Vm& vm, const char* function, Value encoding, Value errors) {
  CodecChoice choice;
  if (encoding) choice.encoding = TRY(codec_argument(vm, function, "encoding", encoding));
  if (errors) choice.errors = TRY(codec_argument(vm, function, "errors", errors));
  return choice;
}

Bytes* encode(Vm& vm, Str* text, std::string_view encoding, std::string_view errors) {
  const Codec* found = find_codec(encoding);
  if (found == nullptr) return convert_by_script<Bytes>(vm, text, encoding, errors);
  const Codec& codec = *found;
  MUST(check_text_size(vm, text->length));
  if (codec.form == Form::latin1 ? !text->is_wide() : codec.leaves_ascii_alone() && is_ascii(text))
    return new_bytes(vm, text->latin1());
  if (codec.form == Form::utf8 && !codec.has_byte_order_mark) {
    if (Bytes* bytes = TRY(text->is_wide() ? encode_utf8<char32_t>(vm, text) : encode_utf8<std::uint8_t>(vm, text)))
      return bytes;
  }
  return Encoder(vm, codec, text, errors).run();
}

Str* decode(Vm& vm, std::string_view bytes, std::string_view encoding, std::string_view errors) {
  if (bytes.empty()) return vm.empty_str;
  const Codec* found = find_codec(encoding);
  if (found == nullptr) return convert_by_script<Str>(vm, TRY(new_bytes(vm, bytes)), encoding, errors);
  Codec codec = *found;
  MUST(check_text_size(vm, std::ssize(bytes)));
  if (codec.form == Form::latin1 || (codec.leaves_ascii_alone() && is_ascii(bytes))) return new_latin1_str(vm, bytes);

  std::string_view rest = bytes;
  if (codec.has_byte_order_mark) rest.remove_prefix(read_byte_order_mark(codec, bytes));
  if (codec.form == Form::utf8) bytes = rest;  // Its errors count positions from after the mark.
  if (codec.form == Form::utf8)
    if (Str* text = TRY(decode_utf8(vm, rest))) return text;
  const bool allow_surrogates = errors == "surrogatepass";
  Bytes* subject = nullptr;  // A copy to go on from after a script's handler, which may have changed the original.
  StrBuilder builder(vm);
  while (!rest.empty()) {
    MUST(poll(vm));
    // In a raw escape, a backslash protects the one after it.
    const std::size_t plain = codec.form <= Form::code_page                                 ? ascii_prefix_length(rest)
                              : codec.form == Form::raw_escapes && rest.starts_with("\\\\") ? 2
                                                                                            : 0;
    if (plain > 0) {
      builder.append_latin1(rest.substr(0, plain));
      rest.remove_prefix(plain);
      continue;
    }
    const auto [character, size, problem] = read_character(codec, rest, allow_surrogates);
    if (problem == unknown_name) return raise(vm, Error::NotImplementedError, unknown_name);
    if (problem == nullptr) {
      if (character != no_character) builder.append(character);
    } else if (!replace_undecodable(builder, rest.substr(0, size), errors)) {
      if (errors == "xmlcharrefreplace")
        return raise(vm, Error::TypeError, "don't know how to handle UnicodeDecodeError in error callback");
      const std::int64_t start = rest.data() - bytes.data();
      if (subject == nullptr) subject = new_bytes(vm, bytes);
      const Value error = TRY(new_codec_error(vm, Error::UnicodeDecodeError, codec.name, subject, start,
                                              start + static_cast<std::int64_t>(size), problem));
      const auto [replacement, position] = TRY(recover(vm, errors, error, subject->length, false));
      subject = detail_of(error.as<Exception>(), Detail::object).as<Bytes>();
      MUST(check_text_size(vm, builder.length() + replacement.as<Str>()->length, true));
      builder.append(replacement.as<Str>());
      bytes = subject->view();
      rest = bytes.substr(static_cast<std::size_t>(position));
      continue;
    }
    rest.remove_prefix(size);
  }
  return builder.finish();
}

}  // namespace viper
