// The objects that scripts see: `re.Pattern` and `re.Match`.
#pragma once

#include "runtime/modules/re/matcher.h"
#include "runtime/objects/dict.h"

namespace viper::regex {

struct Pattern : Object {
  Field<Value> source;
  Field<Dict*> group_numbers;  // By name.
  Field<Class*> match_class;
  Matcher* matcher;  // Owned.

  std::int64_t group_count() const { return std::ssize(matcher->groups()) - 1; }
};

struct Match : Object {
  Field<Pattern*> pattern;
  Field<Value> subject;
  std::int64_t search_start;
  std::int64_t search_end;
  std::int64_t last_group;

  // One for each group follows, starting with the whole match.
  Extent* extents() { return reinterpret_cast<Extent*>(this + 1); }
};

extern const TypeSpec match_type;

// The characters of a str or a bytes-like object, which must be of the same kind as the pattern.
Result<Text> any_subject_text(Vm& vm, const Pattern* pattern, Value subject);
[[gnu::always_inline]] inline Result<Text> subject_text(Vm& vm, const Pattern* pattern, Value subject) {
  if (subject.is<Str>() && pattern->source->is<Str>()) return Text(subject.as<Str>());
  return TRY(any_subject_text(vm, pattern, subject));
}
// `missing` if the group took no part.
Value text_in(Vm& vm, const Text& subject, Extent extent, Value missing);

// From the matcher's latest success.
Match* new_match(Vm& vm, Pattern* pattern, Value subject, std::int64_t search_start, std::int64_t search_end);

// Builds a str or bytes from pieces of the same kind.
class Output {
 public:
  Output(Vm& vm, bool is_str) : vm_(vm), builder_(vm), is_str_(is_str) {}
  void append(const Text& text, Extent extent);
  void append(char32_t character) { builder_.append(character); }
  Value finish();

 private:
  Vm& vm_;
  StrBuilder builder_;
  bool is_str_;
};

// A replacement such as r"\2-\g<name>", parsed.
class Template {
 public:
  static Result<Template> parse(Vm& vm, const Pattern* pattern, Value replacement);
  void expand(Output& output, const Text& subject, const Extent* extents) const;

 private:
  // Characters as they are, and each group as `first_group` plus its number.
  static constexpr char32_t first_group = 0x8000'0000;
  std::u32string pieces_;
};

// The Text of what is put in place of a match, which must be of the same kind as the pattern.
Result<Text> replacement_text(Vm& vm, const Pattern* pattern, Value replacement);

// The body of `__copy__` and `__deepcopy__`.
inline Value return_self(Vm&, Arguments arguments) { return arguments[0]; }

}  // namespace viper::regex
