// Writes strings and bytes as literals.
#include "runtime/text/quoting.h"

#include "runtime/objects/byte_storage.h"
#include "runtime/text/byte_search.h"
#include "runtime/text/unicode.h"

namespace viper {
namespace {

bool needs_no_escapes(const Text& text) {
  if (text.is_wide) return false;
  const auto is_special = [](auto byte) { return (byte < ' ') | (byte > '~') | (byte == '\'') | (byte == '\\'); };
  return find_byte(text.data, text.data + text.length, is_special) == text.data + text.length;
}

void append_escaped(StrBuilder& builder, const Text& text) {
  const auto holds = [&](std::string_view mark) { return find_first(text, Text(mark), 0, text.length) >= 0; };
  const char32_t quote = holds("'") && !holds("\"") ? '"' : '\'';
  // A bytearray escapes apostrophes even between double quotes.
  const char32_t escaped_quote = text.layout == Layout::bytearray ? '\'' : quote;
  builder.append(quote);
  std::int64_t written = 0;
  for (std::int64_t index = 0; index < text.length; ++index) {
    const char32_t character = text.at(index);
    const bool is_printable = character - ' ' < 95 || (text.is_str() && unicode::is_printable(character));
    if (is_printable && character != escaped_quote && character != '\\') continue;
    text.append_to(builder, written, index);
    written = index + 1;
    if (is_printable) {
      builder.append('\\');
      builder.append(character);
    } else if (character == '\n' || character == '\r' || character == '\t') {
      builder.append_latin1(character == '\n' ? "\\n" : character == '\r' ? "\\r" : "\\t");
    } else {
      std::string escape;
      append_hex_escape(escape, character);
      builder.append_latin1(escape);
    }
  }
  text.append_to(builder, written, text.length);
  builder.append(quote);
}

}  // namespace

Str* quoted_text(Vm& vm, const Text& text, const Text& opening, const Text& closing) {
  if (opening.is_wide || !needs_no_escapes(text)) {
    StrBuilder builder(vm);
    opening.append_to(builder, 0, opening.length);
    append_escaped(builder, text);
    closing.append_to(builder, 0, closing.length);
    return builder.finish();
  }
  // The length is known, so even a vast text is copied only once.
  const std::int64_t length = opening.length + text.length + closing.length + 2;
  MUST(check_text_size(vm, length));
  TextWriter writer(vm, Layout::str, length);
  writer.append(opening);
  writer.append(U'\'');
  writer.append(text);
  writer.append(U'\'');
  writer.append(closing);
  return writer.finish().as<Str>();
}

}  // namespace viper
