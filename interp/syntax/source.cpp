// Finds a source file's encoding and converts the file to UTF-8.
#include "interp/syntax/source.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>

#include "interp/syntax/unicode.h"
#include "runtime/text/code_pages.h"

namespace viper::syntax {
namespace {

using namespace std::string_view_literals;

struct Encoding {
  enum class Kind : std::uint8_t { utf8, latin1, ascii, code_page };
  Kind kind = Kind::utf8;
  const char16_t* upper_half = nullptr;  // of a code page
};

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
constexpr std::size_t npos = std::string_view::npos;

Span span_at(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const Position position{static_cast<std::uint32_t>(std::count(before.begin(), before.end(), '\n') + 1),
                          static_cast<std::uint32_t>(offset - (before.rfind('\n') + 1))};
  return {position, position};
}

// Without a byte order mark, the zero bytes round the first ASCII characters give these encodings away.
std::string_view wide_encoding_of(std::string_view bytes) {
  std::string shape;
  for (const char byte : bytes.substr(0, 4)) shape += byte == 0 ? '0' : 'x';
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return "UTF-16";
  if (shape == "x000" || shape == "000x") return "UTF-32";
  if (shape == "x0x0" || shape == "0x0x") return "UTF-16";
  return {};
}

std::string_view coding_in_comment(std::string_view comment) {
  constexpr std::string_view keyword = "coding";
  constexpr std::string_view name_characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
  for (std::size_t found = comment.find(keyword); found != npos; found = comment.find(keyword, found + 1)) {
    std::string_view rest = comment.substr(found + keyword.size());
    if (!rest.starts_with(':') && !rest.starts_with('=')) continue;
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t", 1), rest.size()));
    const std::string_view name = rest.substr(0, rest.find_first_not_of(name_characters));
    if (!name.empty()) return name;
  }
  return {};
}

// A coding comment counts on the first two lines, if no code comes before it.
std::string_view declared_encoding(std::string_view text) {
  for (int line_number = 1; line_number <= 2; ++line_number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    const std::size_t first = line.find_first_not_of(" \t\f");
    if (first != npos && line[first] != '#') break;
    if (const std::string_view name = coding_in_comment(line); !name.empty()) return name;
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return {};
}

std::optional<Encoding> encoding_named(std::string_view spelling) {
  std::string name = " ";
  for (const char letter : spelling) {
    const char lower = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    name += lower == '_' ? '-' : lower;
  }
  // Emacs appends the kind of line ending, as in "utf-8-unix".
  if (name.starts_with(" utf-8-")) return Encoding{Encoding::Kind::utf8};
  if (name.starts_with(" latin-1-") || name.starts_with(" iso-8859-1-")) return Encoding{Encoding::Kind::latin1};
  name.erase(name.find_last_not_of('-') + 1);  // The comment "-*-coding:utf8-*-" leaves one at the end.
  name += ' ';
  const auto is_among = [&](std::string_view aliases) { return aliases.find(name) != npos; };
  if (is_among(" utf-8 utf8 u8 utf cp65001 ")) return Encoding{Encoding::Kind::utf8};
  if (is_among(" latin-1 latin1 latin l1 iso-8859-1 iso8859-1 iso-latin-1 8859 cp819 "))
    return Encoding{Encoding::Kind::latin1};
  if (is_among(" ascii us-ascii us 646 ")) return Encoding{Encoding::Kind::ascii};
  std::ranges::replace(name, '-', '_');
#define AS_PAIR(aliases, characters) std::pair<const char*, const char16_t*>(aliases, characters),
  for (const auto& [aliases, characters] : {VIPER_CODE_PAGES(AS_PAIR)})
    if (is_among(aliases)) return Encoding{Encoding::Kind::code_page, characters};
#undef AS_PAIR
  return std::nullopt;
}

[[noreturn]] void fail_on_byte(std::string_view text, std::size_t offset, std::string_view encoding) {
  std::array<char, 8> byte{};
  (void)std::snprintf(byte.data(), byte.size(), "0x%02x", static_cast<unsigned char>(text[offset]));
  fail(span_at(text, offset), "source is not valid " + std::string(encoding) + " (byte " + byte.data() +
                                  "); save it as UTF-8, or name its encoding in a first line such as "
                                  "'# coding: latin-1'");
}

void check_utf8(std::string_view text) {
  for (std::size_t offset = 0; offset < text.size();) {
    const std::size_t length = is_ascii(text[offset]) ? 1 : decode_utf8(text.substr(offset)).length;
    if (length == 0) fail_on_byte(text, offset, "UTF-8");
    offset += length;
  }
}

// Returns 0 if the encoding gives the byte no meaning.
char32_t decode_high_byte(unsigned char byte, Encoding encoding) {
  if (encoding.kind == Encoding::Kind::latin1) return byte;
  if (encoding.kind == Encoding::Kind::ascii || encoding.upper_half[byte - 0x80] == undefined_byte) return 0;
  return encoding.upper_half[byte - 0x80];
}

std::string decode_single_bytes(std::string_view bytes, Encoding encoding, std::string_view name) {
  std::string text;
  for (std::size_t offset = 0; offset < bytes.size(); ++offset) {
    const auto byte = static_cast<unsigned char>(bytes[offset]);
    const char32_t code_point = byte < 0x80 ? byte : decode_high_byte(byte, encoding);
    if (code_point == 0 && byte != 0) fail_on_byte(bytes, offset, name);
    append_utf8(text, code_point);
  }
  return text;
}

void convert_to_utf8(std::string& text, bool has_utf8_mark) {
  const std::string_view name = declared_encoding(text);
  const std::optional<Encoding> encoding = name.empty() ? Encoding{} : encoding_named(name);
  if (encoding && encoding->kind == Encoding::Kind::utf8) {
    check_utf8(text);
    return;
  }
  const Span span = span_at(text, static_cast<std::size_t>(name.data() - text.data()));
  if (has_utf8_mark) fail(span, "encoding problem: " + std::string(name) + " with BOM");
  if (!encoding) fail(span, "source encoding " + quoted(name) + " is not supported; save the file as UTF-8");
  text = decode_single_bytes(text, *encoding, name);
}

}  // namespace

std::string normalize_newlines(std::string_view text) {
  std::string result;
  result.reserve(text.size() + 1);
  for (std::size_t found = text.find('\r'); found != npos; found = text.find('\r')) {
    result.append(text.substr(0, found)).push_back('\n');
    text.remove_prefix(found + (text.substr(found).starts_with("\r\n") ? 2 : 1));
  }
  result.append(text);
  return result;
}

DecodedSource decode_source(std::string_view bytes) {
  DecodedSource source;
  try {
    if (const std::string_view wide = wide_encoding_of(bytes); !wide.empty()) {
      fail({}, "source is encoded as " + std::string(wide) + ", which is not supported; save the file as UTF-8");
    }
    const bool has_utf8_mark = bytes.starts_with(utf8_mark);
    source.text = normalize_newlines(bytes.substr(has_utf8_mark ? utf8_mark.size() : 0));
    convert_to_utf8(source.text, has_utf8_mark);
  } catch (const SourceError& error) {
    source.error = diagnose(error, source.text);
  }
  return source;
}

}  // namespace viper::syntax
