// The `unicodedata` module: the properties that utf8proc has, and normalisation.
#include <utf8proc.h>

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/text/character_names.h"
#include "runtime/text/unicode.h"
#include "runtime/text/unicode_tables.h"

namespace viper {
namespace {

constexpr std::size_t longest_decomposition = 18;  // that of U+FDFA

Result<char32_t> character_argument(Vm& vm, const char* function, Value argument) {
  if (argument.is<Str>() && argument.as<Str>()->length == 1) return argument.as<Str>()->at(0);
  return raise(vm, Error::TypeError, "{}() argument must be a unicode character, not {}", function,
               type_name(vm, argument));
}

// A character that is too new reads as one that will never be assigned.
utf8proc_int32_t as_known(char32_t character) {
  return static_cast<utf8proc_int32_t>(unicode::is_too_new(character) ? unicode::last_code_point : character);
}

int combining_class(char32_t character) { return utf8proc_get_property(as_known(character))->combining_class; }

Value category(Vm& vm, Arguments arguments) {
  return intern(vm, utf8proc_category_string(as_known(TRY(character_argument(vm, "category", arguments[0])))));
}

Value combining(Vm& vm, Arguments arguments) {
  return Value::small_int(combining_class(TRY(character_argument(vm, "combining", arguments[0]))));
}

Value decimal(Vm& vm, Arguments arguments) {
  const int value = unicode::decimal_value(TRY(character_argument(vm, "decimal", arguments[0])));
  if (value >= 0) return Value::small_int(value);
  if (arguments[1]) return arguments[1];
  return raise(vm, Error::ValueError, "not a decimal");
}

std::optional<double> numeric_value(char32_t character) {
  const auto* run = std::ranges::lower_bound(unicode::numeric_runs, character, {}, &unicode::NumericRun::last);
  if (run == std::end(unicode::numeric_runs) || character < run->first) return std::nullopt;
  return run->first_value + (character - run->first);
}

Value digit(Vm& vm, Arguments arguments) {
  const char32_t character = TRY(character_argument(vm, "digit", arguments[0]));
  const std::optional<double> value = numeric_value(character);
  if (value && unicode::is_digit(character)) return Value::small_int(static_cast<int>(*value));
  if (arguments[1]) return arguments[1];
  return raise(vm, Error::ValueError, "not a digit");
}

Value numeric(Vm& vm, Arguments arguments) {
  const std::optional<double> value = numeric_value(TRY(character_argument(vm, "numeric", arguments[0])));
  if (value) return Value::floating(*value);
  if (arguments[1]) return arguments[1];
  return raise(vm, Error::ValueError, "not a numeric character");
}

Value lookup(Vm& vm, Arguments arguments) {
  if (!arguments[0].is<Str>())
    return raise(vm, Error::TypeError, "lookup() argument must be str, not {}", type_name(vm, arguments[0]));
  if (const auto character = unicode::character_named(to_utf8(arguments[0].as<Str>())))
    return character_str(vm, *character);
  return raise(vm, Error::NotImplementedError, "the character name '{}' is unknown or not supported",
               arguments[0].as<Str>());
}

Value name(Vm& vm, Arguments arguments) {
  const char32_t character = TRY(character_argument(vm, "name", arguments[0]));
  if (const std::string_view known = unicode::name_of_character(character); !known.empty()) return new_str(vm, known);
  const std::string_view kind = utf8proc_category_string(as_known(character));
  if (kind[0] != 'C' || kind == "Cf")
    return raise(vm, Error::NotImplementedError, "the name of '{}' is not supported: only common names are",
                 arguments[0].as<Str>());
  if (arguments[1]) return arguments[1];
  return raise(vm, Error::ValueError, "no such name");
}

Value east_asian_width(Vm& vm, Arguments arguments) {
  const char32_t character = TRY(character_argument(vm, "east_asian_width", arguments[0]));
  const auto is_in = [character](std::span<const unicode::CharacterRange> ranges) {
    const auto range = std::ranges::lower_bound(ranges, character, {}, &unicode::CharacterRange::last);
    return range != ranges.end() && range->first <= character;
  };
  if (is_in(unicode::narrow_width)) return intern(vm, "Na");
  if (is_in(unicode::wide_width)) return intern(vm, "W");
  if (is_in(unicode::ambiguous_width)) return intern(vm, "A");
  if (is_in(unicode::half_width)) return intern(vm, "H");
  const bool is_unassigned = utf8proc_category(as_known(character)) == UTF8PROC_CATEGORY_CN;
  return intern(vm, is_unassigned || is_in(unicode::full_width) ? "F" : "N");
}

Value bidirectional(Vm& vm, Arguments arguments) {
  // In the order of utf8proc_bidi_class_t.
  static constexpr char names[][4]{"",   "L",  "LRE", "LRO", "R", "AL", "RLE", "RLO", "PDF", "EN",  "ES",  "ET",
                                   "AN", "CS", "NSM", "BN",  "B", "S",  "WS",  "ON",  "LRI", "RLI", "FSI", "PDI"};
  return intern(
      vm,
      names[utf8proc_get_property(as_known(TRY(character_argument(vm, "bidirectional", arguments[0]))))->bidi_class]);
}

Value mirrored(Vm& vm, Arguments arguments) {
  return Value::small_int(
      utf8proc_get_property(as_known(TRY(character_argument(vm, "mirrored", arguments[0]))))->bidi_mirrored);
}

std::u32string decompose(const Str* text, utf8proc_option_t options) {
  std::u32string result;
  for (std::int64_t index = 0; index < text->length; ++index) {
    const char32_t character = text->at(index);
    std::array<utf8proc_int32_t, longest_decomposition> parts{static_cast<utf8proc_int32_t>(character)};
    const utf8proc_ssize_t count =
        unicode::is_too_new(character)
            ? 1
            : utf8proc_decompose_char(parts[0], parts.data(), std::ssize(parts), options, nullptr);
    result.append(parts.begin(), parts.begin() + count);
  }
  // Each run of marks goes in order of class. utf8proc would take quadratic time over that.
  const auto is_mark = [](char32_t character) { return combining_class(character) != 0; };
  for (auto end = result.begin(); end != result.end();) {
    const auto start = std::find_if(end, result.end(), is_mark);
    end = std::find_if_not(start, result.end(), is_mark);
    std::ranges::stable_sort(start, end, {}, combining_class);
  }
  return result;
}

std::u32string compose(std::u32string_view decomposed) {
  // utf8proc loses this vowel after a Hangul syllable. It combines with nothing, so a piece can begin there.
  constexpr char32_t lost_vowel = 0x11A7;
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
  std::u32string result;
  while (!decomposed.empty()) {
    const std::u32string_view piece = decomposed.substr(0, decomposed.find(lost_vowel, 1));
    std::vector<utf8proc_int32_t> characters(piece.begin(), piece.end());
    const utf8proc_ssize_t count = utf8proc_normalize_utf32(characters.data(), std::ssize(characters), options);
    result.append(characters.begin(), characters.begin() + count);
    decomposed.remove_prefix(piece.size());
  }
  return result;
}

Str* normalized(Vm& vm, const char* function, Arguments arguments) {
  for (const int index : {0, 1})
    if (!arguments[index].is<Str>())
      return raise(vm, Error::TypeError, "{}() argument {} must be str, not {}", function, index + 1,
                   type_name(vm, arguments[index]));
  const std::string form = to_utf8(arguments[0].as<Str>());
  if (form != "NFC" && form != "NFD" && form != "NFKC" && form != "NFKD")
    return raise(vm, Error::ValueError, "invalid normalization form");
  const Str* text = arguments[1].as<Str>();
  MUST(check_allocation(vm, text->length, longest_decomposition * sizeof(char32_t)));
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | (form[2] == 'K' ? UTF8PROC_COMPAT : 0));
  const std::u32string decomposed = decompose(text, options);
  return new_str(vm, form.back() == 'C' ? compose(decomposed) : decomposed);
}

Value normalize(Vm& vm, Arguments arguments) { return normalized(vm, "normalize", arguments); }

Value is_normalized(Vm& vm, Arguments arguments) {
  const Str* normal = TRY(normalized(vm, "is_normalized", arguments));
  return Value::boolean(str_equal(normal, arguments[1].as<Str>()));
}

constexpr FunctionSpec functions[]{
    {"bidirectional(chr, /)", bidirectional},
    {"category(chr, /)", category},
    {"combining(chr, /)", combining},
    {"decimal(chr, default=, /)", decimal},
    {"digit(chr, default=, /)", digit},
    {"east_asian_width(chr, /)", east_asian_width},
    {"is_normalized(form, unistr, /)", is_normalized},
    {"lookup(name, /)", lookup},
    {"mirrored(chr, /)", mirrored},
    {"name(chr, default=, /)", name},
    {"normalize(form, unistr, /)", normalize},
    {"numeric(chr, default=, /)", numeric},
};

bool initialize(Vm& vm, Module* module) {
  define(vm, module, "unidata_version", intern(vm, "14.0.0"));
  return true;
}

}  // namespace

extern const ModuleSpec unicodedata_module{.name = "unicodedata", .functions = functions, .initialize = initialize};

}  // namespace viper
