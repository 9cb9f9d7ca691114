// UTF-8 and the character classes of identifiers, over utf8proc.
#include "interp/syntax/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <new>

namespace viper::syntax {
namespace {

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

utf8proc_category_t category_of(char32_t code_point) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(code_point));
}

// utf8proc has no XID properties. They follow from the general category, apart from the few exceptions listed here.
bool is_identifier_letter(char32_t code_point) {
  constexpr std::u32string_view added = U"\u1885\u1886\u2118\u212E";
  constexpr std::u32string_view removed =
      U"\u037A\u2E2F\uFC5E\uFC5F\uFC60\uFC61\uFC62\uFC63\uFDFA\uFDFB\uFE70\uFE72\uFE74\uFE76\uFE78\uFE7A\uFE7C\uFE7E";
  const utf8proc_category_t category = category_of(code_point);
  if ((category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) || category == UTF8PROC_CATEGORY_NL) {
    return removed.find(code_point) == std::u32string_view::npos;
  }
  return added.find(code_point) != std::u32string_view::npos;
}

}  // namespace

bool is_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char byte) { return is_ascii(byte); });
}

DecodedCharacter decode_utf8(std::string_view text) {
  utf8proc_int32_t code_point = 0;
  const utf8proc_ssize_t length =
      utf8proc_iterate(bytes_of(text), static_cast<utf8proc_ssize_t>(text.size()), &code_point);
  if (length <= 0) return {0, 0};
  return {static_cast<char32_t>(code_point), static_cast<std::size_t>(length)};
}

void append_utf8(std::string& text, char32_t code_point) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const utf8proc_ssize_t length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code_point), bytes.data());
  text.append(bytes.begin(), bytes.begin() + length);
}

std::string printable_utf8(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const auto [code_point, length] = decode_utf8(bytes);
    append_utf8(text, code_point == 0 ? U'\uFFFD' : code_point);
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

bool is_identifier_start(char32_t code_point) {
  constexpr std::u32string_view never_first = U"\u0E33\u0EB3\uFF9E\uFF9F";
  if (never_first.find(code_point) != std::u32string_view::npos) return false;
  return code_point == '_' || is_identifier_letter(code_point);
}

bool is_identifier_continue(char32_t code_point) {
  switch (category_of(code_point)) {
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC:
    case UTF8PROC_CATEGORY_ND:
    case UTF8PROC_CATEGORY_PC: return true;
    default:
      return is_identifier_letter(code_point) || code_point == 0xB7 || code_point == 0x387 || code_point == 0x19DA ||
             (code_point >= 0x1369 && code_point <= 0x1371);
  }
}

bool is_printable(char32_t code_point) {
  const utf8proc_category_t category = category_of(code_point);
  return code_point == ' ' || (category != UTF8PROC_CATEGORY_CN && category < UTF8PROC_CATEGORY_ZS);
}

std::string normalize_nfkc(std::string_view text) {
  constexpr auto nfkc = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT);
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t length =
      utf8proc_map(bytes_of(text), static_cast<utf8proc_ssize_t>(text.size()), &bytes, nfkc);
  if (length < 0) throw std::bad_alloc();  // The text is valid, so nothing else can go wrong.
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(bytes, &std::free);
  return {bytes, bytes + length};
}

}  // namespace viper::syntax
