// The text methods that concern how characters look: their classes, their case, and padding.
#include "runtime/objects/int.h"
#include "runtime/text/text_methods.h"
#include "runtime/text/unicode.h"

namespace viper::text_methods {
namespace {

enum class Recasing : std::uint8_t { lower, upper, swap, capitalize, title, fold };

// Whether the rules for ASCII say all there is to say about this text.
bool follows_ascii_rules(const Text& text) { return !text.is_str() || is_ascii(static_cast<Str*>(text.owner)); }

template <Recasing recasing>
char recase_ascii(std::string_view text, std::size_t index) {
  const auto character = static_cast<std::uint8_t>(text[index]);
  bool to_upper = recasing == Recasing::upper;
  if (recasing == Recasing::swap) to_upper = unicode::is_ascii_lower(character);
  if (recasing == Recasing::capitalize) to_upper = index == 0;
  if (recasing == Recasing::title)
    to_upper = index == 0 || !unicode::is_ascii_letter(static_cast<std::uint8_t>(text[index - 1]));
  const bool changes = static_cast<std::uint8_t>(character - (to_upper ? 'a' : 'A')) < 26;
  return static_cast<char>(character ^ (changes ? 0x20 : 0));
}

bool has_cased_neighbour(const Text& text, std::int64_t index, std::int64_t step) {
  for (index += step; index >= 0 && index < text.length; index += step)
    if (!unicode::is_case_ignorable(text.at(index))) return unicode::is_cased(text.at(index));
  return false;
}

unicode::CaseMapping recase_character(const Text& text, std::int64_t index, Recasing recasing) {
  const char32_t character = text.at(index);
  if (recasing == Recasing::fold) return unicode::fold_case(character);
  if (recasing == Recasing::upper) return unicode::to_upper(character);
  if (recasing == Recasing::swap && !unicode::is_upper(character))
    return unicode::is_lower(character) ? unicode::to_upper(character) : unicode::CaseMapping{character};
  if ((recasing == Recasing::capitalize && index == 0) ||
      (recasing == Recasing::title && (index == 0 || !unicode::is_cased(text.at(index - 1)))))
    return unicode::to_title(character);
  // Greek has a separate small sigma for the end of a word.
  if (character == U'Σ' && has_cased_neighbour(text, index, -1) && !has_cased_neighbour(text, index, 1)) return {U'ς'};
  return unicode::to_lower(character);
}

// `lower` or `upper` where each character gives one that is no wider, as nearly all do. Else the empty value.
template <Recasing recasing, class Character>
Value recase_one_to_one(Vm& vm, const Text& text) {
  TextWriter writer(vm, Layout::str, text.length, text.is_wide);
  auto* target = reinterpret_cast<Character*>(writer.position());
  for (const Character& character : std::span(reinterpret_cast<const Character*>(text.data), text.length)) {
    if (character < 0x80) {
      const bool changes =
          recasing == Recasing::lower ? unicode::is_ascii_upper(character) : unicode::is_ascii_lower(character);
      *target++ = character ^ (changes ? 0x20 : 0);
      continue;
    }
    const unicode::CaseMapping mapped =
        recase_character(text, &character - reinterpret_cast<const Character*>(text.data), recasing);
    if (mapped[1] != 0 || mapped[0] != static_cast<Character>(mapped[0])) return {};
    *target++ = static_cast<Character>(mapped[0]);
  }
  return writer.finish();
}

Value recase_unicode(Vm& vm, const Text& text, Recasing recasing) {
  StrBuilder builder(vm);
  for (std::int64_t index = 0; index < text.length; ++index) {
    const unicode::CaseMapping mapped = recase_character(text, index, recasing);
    for (std::size_t part = 0; part < mapped.size() && (part == 0 || mapped[part] != 0); ++part)
      builder.append(mapped[part]);
    MUST(poll(vm));
  }
  return builder.finish();
}

template <Recasing recasing>
Value recase(Vm& vm, Value self) {
  const Text text = text_of(self);
  if (!follows_ascii_rules(text)) {
    if constexpr (recasing == Recasing::lower || recasing == Recasing::upper) {
      const Value result = text.is_wide ? recase_one_to_one<recasing, char32_t>(vm, text)
                                        : recase_one_to_one<recasing, std::uint8_t>(vm, text);
      if (result) return result;
    }
    return recase_unicode(vm, text, recasing);
  }
  const std::string_view ascii = text.narrow();
  if (text.is_str() && text.length == 1)
    return vm.characters[static_cast<std::uint8_t>(recase_ascii<recasing>(ascii, 0))];
  std::size_t unchanged = 0;
  while (unchanged < ascii.size() && recase_ascii<recasing>(ascii, unchanged) == ascii[unchanged]) ++unchanged;
  if (unchanged != ascii.size() || text.layout == Layout::bytearray) MUST(check_text_size(vm, text.length));
  if (unchanged == ascii.size()) return text.whole(vm);
  TextWriter writer(vm, text.layout, text.length);
  char* target = writer.position();
  std::size_t done = 0;
  if constexpr (recasing == Recasing::lower || recasing == Recasing::upper || recasing == Recasing::fold) {
    for (std::array<char, vector_size> block; done + block.size() <= ascii.size(); done += block.size()) {
      for (std::size_t index = 0; index < block.size(); ++index)
        block[index] = recase_ascii<recasing>(ascii, done + index);
      std::memcpy(target + done, block.data(), block.size());
    }
  }
  for (; done < ascii.size(); ++done) target[done] = recase_ascii<recasing>(ascii, done);
  return writer.finish();
}

// A character as the classification methods see it: a byte above 127 belongs to no class, like NUL.
char32_t classified_at(const Text& text, std::int64_t index) {
  const char32_t character = text.at(index);
  return character < 0x80 || text.is_str() ? character : 0;
}

template <bool (*belongs)(char32_t)>
Value consists_of(Vm& vm, Value self, bool if_empty = false) {
  const Text text = text_of(self);
  for (std::int64_t index = 0; index < text.length; ++index) {
    if (!belongs(classified_at(text, index))) return Value::boolean(false);
    MUST(poll(vm));
  }
  return Value::boolean(text.length > 0 || if_empty);
}

Value has_only_case(Vm& vm, Value self, bool (*has_case)(char32_t)) {
  const Text text = text_of(self);
  bool found = false;
  for (std::int64_t index = 0; index < text.length; ++index) {
    MUST(poll(vm));
    const char32_t character = classified_at(text, index);
    if (has_case(character)) {
      found = true;
    } else if (unicode::is_cased(character)) {
      return Value::boolean(false);
    }
  }
  return Value::boolean(found);
}

Result<char32_t> fill_character(Vm& vm, Value self, Value fill, const char* method) {
  if (!fill) return U' ';
  if (!self.is<Str>()) {
    if ((fill.is<Bytes>() || fill.is<ByteArray>()) && text_of(fill).length == 1) return text_of(fill).at(0);
    return raise(vm, Error::TypeError, "{}() argument 2 must be a byte string of length 1, not {}", method,
                 type_name(vm, fill));
  }
  if (!fill.is<Str>())
    return raise(vm, Error::TypeError, "The fill character must be a unicode character, not {}", type_name(vm, fill));
  if (fill.as<Str>()->length != 1)
    return raise(vm, Error::TypeError, "The fill character must be exactly one character long");
  return fill.as<Str>()->at(0);
}

// `share_before` says how much of the margin comes before the text.
Value justify(Vm& vm, Arguments arguments, const char* method,
              std::int64_t (*share_before)(std::int64_t margin, std::int64_t width)) {
  const std::int64_t width = TRY(to_int64(vm, arguments[1]));
  const char32_t fill = TRY(fill_character(vm, arguments[0], arguments[2], method));
  const Text text = text_of(arguments[0]);
  if (width <= text.length) return text.whole(vm);
  const bool is_wide = text.is_wide || fill > 0xFF;
  MUST(check_text_size(vm, width, is_wide));
  const std::int64_t before = share_before(width - text.length, width);
  TextWriter writer(vm, text.layout, width, is_wide);
  writer.append_repeated(fill, before);
  writer.append(text);
  writer.append_repeated(fill, width - text.length - before);
  return writer.finish();
}

// Calls `write(character, count)` for each run of the expanded text.
template <class Write>
void expand_tabs(const Text& text, std::int64_t tab_size, Write write) {
  std::int64_t column = 0;
  for (std::int64_t index = 0; index < text.length; ++index) {
    const char32_t character = text.at(index);
    const std::int64_t count = character != '\t' ? 1 : tab_size > 0 ? tab_size - column % tab_size : 0;
    write(character == '\t' ? U' ' : character, count);
    column = character == '\t' || character == '\n' || character == '\r' ? 0 : column + 1;
  }
}

}  // namespace

Value lower(Vm& vm, Arguments arguments) { return recase<Recasing::lower>(vm, arguments[0]); }
Value upper(Vm& vm, Arguments arguments) { return recase<Recasing::upper>(vm, arguments[0]); }
Value swapcase(Vm& vm, Arguments arguments) { return recase<Recasing::swap>(vm, arguments[0]); }
Value capitalize(Vm& vm, Arguments arguments) { return recase<Recasing::capitalize>(vm, arguments[0]); }
Value title(Vm& vm, Arguments arguments) { return recase<Recasing::title>(vm, arguments[0]); }
Value casefold(Vm& vm, Arguments arguments) { return recase<Recasing::fold>(vm, arguments[0]); }

Value isalpha(Vm& vm, Arguments arguments) { return consists_of<unicode::is_alpha>(vm, arguments[0]); }
Value isalnum(Vm& vm, Arguments arguments) { return consists_of<unicode::is_alphanumeric>(vm, arguments[0]); }
Value isdigit(Vm& vm, Arguments arguments) { return consists_of<unicode::is_digit>(vm, arguments[0]); }
Value isdecimal(Vm& vm, Arguments arguments) { return consists_of<unicode::is_decimal>(vm, arguments[0]); }
Value isnumeric(Vm& vm, Arguments arguments) { return consists_of<unicode::is_numeric>(vm, arguments[0]); }
Value isprintable(Vm& vm, Arguments arguments) { return consists_of<unicode::is_printable>(vm, arguments[0], true); }
Value islower(Vm& vm, Arguments arguments) { return has_only_case(vm, arguments[0], unicode::is_lower); }
Value isupper(Vm& vm, Arguments arguments) { return has_only_case(vm, arguments[0], unicode::is_upper); }

Value isspace(Vm& vm, Arguments arguments) {
  const Value self = arguments[0];
  return self.is<Str>() ? consists_of<unicode::is_space>(vm, self) : consists_of<unicode::is_ascii_space>(vm, self);
}

Value isascii(Vm&, Arguments arguments) {
  const Value self = arguments[0];
  return Value::boolean(self.is<Str>() ? is_ascii(self.as<Str>()) : is_ascii(text_of(self).narrow()));
}

Value istitle(Vm& vm, Arguments arguments) {
  const Text text = text_of(arguments[0]);
  bool in_word = false;
  bool found_word = false;
  for (std::int64_t index = 0; index < text.length; ++index) {
    MUST(poll(vm));
    const char32_t character = classified_at(text, index);
    const bool is_cased = unicode::is_cased(character);
    if (is_cased && unicode::is_lower(character) != in_word) return Value::boolean(false);
    in_word = is_cased;
    found_word |= is_cased;
  }
  return Value::boolean(found_word);
}

Value isidentifier(Vm& vm, Arguments arguments) {
  const Str* text = arguments[0].as<Str>();
  if (text->length == 0 || !unicode::is_identifier_start(text->at(0))) return Value::boolean(false);
  return consists_of<unicode::is_identifier_part>(vm, arguments[0]);
}

Value center(Vm& vm, Arguments arguments) {
  return justify(vm, arguments, "center",
                 [](std::int64_t margin, std::int64_t width) { return margin / 2 + (margin & width & 1); });
}

Value ljust(Vm& vm, Arguments arguments) {
  return justify(vm, arguments, "ljust", [](std::int64_t, std::int64_t) { return std::int64_t{0}; });
}

Value rjust(Vm& vm, Arguments arguments) {
  return justify(vm, arguments, "rjust", [](std::int64_t margin, std::int64_t) { return margin; });
}

Value zfill(Vm& vm, Arguments arguments) {
  const std::int64_t width = TRY(to_int64(vm, arguments[1]));
  const Text text = text_of(arguments[0]);
  if (width <= text.length) return text.whole(vm);
  MUST(check_text_size(vm, width, text.is_wide));
  const std::int64_t sign_length = text.length > 0 && (text.at(0) == '+' || text.at(0) == '-') ? 1 : 0;
  TextWriter writer(vm, text.layout, width, text.is_wide);
  writer.append(text, 0, sign_length);
  writer.append_repeated('0', width - text.length);
  writer.append(text, sign_length, text.length);
  return writer.finish();
}

Value expandtabs(Vm& vm, Arguments arguments) {
  const std::int64_t tab_size = arguments[1] ? TRY(to_int64(vm, arguments[1])) : 8;
  if (tab_size > INT32_MAX || tab_size < INT32_MIN)
    return raise(vm, Error::OverflowError, "Python int too large to convert to C int");
  const Text text = text_of(arguments[0]);
  if (find_first(text, vm.characters['\t'], 0, text.length) < 0) return text.whole(vm);
  std::int64_t length = 0;
  expand_tabs(text, tab_size, [&](char32_t, std::int64_t run) { length = std::min(length + run, INT64_MAX / 8); });
  MUST(check_text_size(vm, length, text.is_wide));
  TextWriter writer(vm, text.layout, length, text.is_wide);
  expand_tabs(text, tab_size, [&](char32_t character, std::int64_t run) { writer.append_repeated(character, run); });
  return writer.finish();
}

}  // namespace viper::text_methods
