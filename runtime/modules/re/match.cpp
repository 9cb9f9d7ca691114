// `re.Match`, and the templates that are filled in from a match.
#include <algorithm>

#include "runtime/gc/tracer.h"
#include "runtime/modules/re/objects.h"
#include "runtime/modules/re/reader.h"
#include "runtime/objects/class.h"
#include "runtime/objects/int.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/text.h"
#include "runtime/text/unicode.h"

namespace viper::regex {
namespace {

// A mutable subject may have shrunk since it was matched.
Extent clamped(Extent extent, const Text& text) {
  return {std::min(extent.start, text.length), std::min(extent.end, text.length)};
}

// Nothing, without raising, if the value is neither a str nor bytes-like.
std::optional<Text> any_text(Vm& vm, Value value) {
  if (value.is<Str>()) return Text(value.as<Str>());
  Result<std::string_view> bytes = bytes_of(vm, value);
  if (!bytes.failed()) return Text(*bytes, Layout::bytes, value.is<Bytes>() ? value.as_object() : nullptr);
  take_pending(vm);
  return std::nullopt;
}

// ---- Groups ----

// `group` is a number or a name; empty stands for the whole match.
Result<Extent> extent_of(Vm& vm, Match* match, Value group) {
  if (!group) return match->extents()[0];
  std::int64_t number = -1;
  if (group.is_small_int()) {
    number = group.as_small_int();
  } else if (!group.is<Str>() && has_index(vm, group)) {
    number = TRY(to_clamped_int64(vm, group));
  } else if (const Value found = TRY(dict_get(vm, match->pattern->group_numbers, group))) {
    number = found.as_small_int();
  }
  if (number < 0 || number > match->pattern->group_count()) return raise(vm, Error::IndexError, "no such group");
  return match->extents()[number];
}

Value text_of_extent(Vm& vm, const Match* match, Extent extent, Value missing = Value::none()) {
  if (extent.start < 0) return missing ? missing : Value::none();
  if (match->subject->is<Str>()) return substring(vm, match->subject->as<Str>(), extent.start, extent.end);
  return text_in(vm, TRY(subject_text(vm, match->pattern, match->subject)), extent, missing);
}

Value get_group(Vm& vm, Value self, Value group) {
  return text_of_extent(vm, self.as<Match>(), TRY(extent_of(vm, self.as<Match>(), group)));
}

Tuple* span_of(Vm& vm, Extent extent) {
  return new_tuple(vm, {Value::small_int(extent.start), Value::small_int(extent.end)});
}

Value match_group(Vm& vm, Arguments arguments) {
  if (arguments.count <= 2) return get_group(vm, arguments[0], arguments[1]);
  Tuple* texts = allocate_tuple(vm, static_cast<std::int64_t>(arguments.count) - 1);
  for (std::int64_t index = 0; index < texts->length; ++index) {
    texts->set(index, TRY(get_group(vm, arguments[0], arguments.values[index + 1])));
  }
  return texts;
}

Value match_groups(Vm& vm, Arguments arguments) {
  Match* match = arguments[0].as<Match>();
  Tuple* texts = allocate_tuple(vm, match->pattern->group_count());
  for (std::int64_t index = 0; index < texts->length; ++index) {
    texts->set(index, TRY(text_of_extent(vm, match, match->extents()[index + 1], arguments[1])));
  }
  return texts;
}

Value match_groupdict(Vm& vm, Arguments arguments) {
  Match* match = arguments[0].as<Match>();
  Dict* texts = new_dict(vm);
  for (std::int64_t position = 0; const DictEntry* entry = next_entry(match->pattern->group_numbers, position);) {
    const Value text = TRY(text_of_extent(vm, match, match->extents()[entry->value.as_small_int()], arguments[1]));
    set_name(vm, texts, entry->key.as<Str>(), text);
  }
  return texts;
}

Value match_start(Vm& vm, Arguments arguments) {
  return Value::small_int(TRY(extent_of(vm, arguments[0].as<Match>(), arguments[1])).start);
}

Value match_end(Vm& vm, Arguments arguments) {
  return Value::small_int(TRY(extent_of(vm, arguments[0].as<Match>(), arguments[1])).end);
}

Value match_span(Vm& vm, Arguments arguments) {
  return span_of(vm, TRY(extent_of(vm, arguments[0].as<Match>(), arguments[1])));
}

Value match_expand(Vm& vm, Arguments arguments) {
  Match* match = arguments[0].as<Match>();
  const Template replacement = TRY(Template::parse(vm, match->pattern, arguments[1]));
  const Text subject = TRY(subject_text(vm, match->pattern, match->subject));
  Output output(vm, subject.is_str());
  replacement.expand(output, subject, match->extents());
  return output.finish();
}

// ---- The type ----

Value get_last_index(Vm&, Value self) {
  const std::int64_t group = self.as<Match>()->last_group;
  return group == 0 ? Value::none() : Value::small_int(group);
}

Value get_last_name(Vm& vm, Value self) {
  const Match* match = self.as<Match>();
  for (std::int64_t position = 0; const DictEntry* entry = next_entry(match->pattern->group_numbers, position);) {
    if (entry->value == get_last_index(vm, self)) return entry->key;
  }
  return Value::none();
}

Value get_spans(Vm& vm, Value self) {
  Match* match = self.as<Match>();
  Tuple* spans = allocate_tuple(vm, match->pattern->group_count() + 1);
  for (std::int64_t group = 0; group < spans->length; ++group) spans->set(group, span_of(vm, match->extents()[group]));
  return spans;
}

Str* match_repr(Vm& vm, Value self) {
  constexpr std::int64_t longest_shown = 50;
  const Extent whole = self.as<Match>()->extents()[0];
  Str* text = TRY(repr_of(vm, TRY(get_group(vm, self, Value()))));
  return format_message(vm, "<re.Match object; span=({}, {}), match={}>",
                        {whole.start, whole.end, substring(vm, text, 0, std::min(text->length, longest_shown))});
}

void trace_match(Object* self, Tracer& tracer) {
  tracer.visit(static_cast<Match*>(self)->pattern);
  tracer.visit(static_cast<Match*>(self)->subject);
}

constexpr FunctionSpec match_methods[]{
    {"group(*args)", match_group},      {"groups(default=)", match_groups}, {"groupdict(default=)", match_groupdict},
    {"start(group=, /)", match_start},  {"end(group=, /)", match_end},      {"span(group=, /)", match_span},
    {"expand(template)", match_expand}, {"__copy__()", return_self},        {"__deepcopy__(memo, /)", return_self},
};

constexpr PropertySpec match_properties[]{
    {"re", [](Vm&, Value self) -> Value { return self.as<Match>()->pattern; }},
    {"string", [](Vm&, Value self) -> Value { return self.as<Match>()->subject; }},
    {"pos", [](Vm&, Value self) { return Value::small_int(self.as<Match>()->search_start); }},
    {"endpos", [](Vm&, Value self) { return Value::small_int(self.as<Match>()->search_end); }},
    {"lastindex", get_last_index},
    {"lastgroup", get_last_name},
    {"regs", get_spans},
};

// ---- Templates ----

// Reads on after a backslash, and gives the group if that starts a reference to one.
Result<std::optional<std::int64_t>> take_reference(Vm& vm, Reader& reader, const Pattern* pattern) {
  std::optional<std::int64_t> group;
  std::int64_t start = reader.position();
  if (reader.accept('g')) {
    if (!reader.accept('<')) return reader.fail("missing <", reader.position());
    start = reader.position();
    const std::string name = TRY(reader.take_name('>', "group name"));
    group = group_number_of(name);
    if (!group) {
      if (!is_identifier(vm, name)) return reader.fail_on_name("bad character in group name", name, start);
      const Value number = get_name(vm, pattern->group_numbers, name);
      if (!number) return raise(vm, Error::IndexError, "unknown group name '{}'", name);
      group = number.as_small_int();
    }
  } else if (!reader.is_at_octal_escape()) {
    group = reader.take_number(10, 2);
  }
  if (group && *group > pattern->group_count())
    return reader.fail("invalid group reference " + std::to_string(*group), start);
  return group;
}

// Reads on after a backslash. One that starts no escape stands for itself.
Result<char32_t> take_escape(Reader& reader) {
  const std::int64_t start = reader.position() - 1;
  if (reader.is_at_end()) return reader.fail("bad escape (end of pattern)", start);
  if (reader.is_at_octal_escape()) return reader.take_octal_escape();
  if (const std::optional<char32_t> control = reader.take_control_escape()) return *control;
  if (!unicode::is_ascii_letter(reader.peek())) return U'\\';
  reader.take();
  return reader.fail("bad escape " + reader.text_from(start), start);
}

}  // namespace

constinit const TypeSpec match_type{.name = "re.Match",
                                    .is_generic = true,
                                    .trace = trace_match,
                                    .repr = match_repr,
                                    .get_item = get_group,
                                    .methods = match_methods,
                                    .properties = match_properties};

Result<Text> any_subject_text(Vm& vm, const Pattern* pattern, Value subject) {
  const std::optional<Text> text = any_text(vm, subject);
  if (!text)
    return raise(vm, Error::TypeError, "expected string or bytes-like object, got '{}'", type_name(vm, subject));
  if (text->is_str() == pattern->source->is<Str>()) return *text;
  return raise(vm, Error::TypeError,
               text->is_str() ? "cannot use a bytes pattern on a string-like object"
                              : "cannot use a string pattern on a bytes-like object");
}

Result<Text> replacement_text(Vm& vm, const Pattern* pattern, Value replacement) {
  const bool is_str = pattern->source->is<Str>();
  if (const std::optional<Text> text = any_text(vm, replacement); text && text->is_str() == is_str) return *text;
  return raise(vm, Error::TypeError, "expected {}, {} found", is_str ? "str instance" : "a bytes-like object",
               type_name(vm, replacement));
}

Value text_in(Vm& vm, const Text& subject, Extent extent, Value missing) {
  const auto [start, end] = clamped(extent, subject);
  return start < 0 ? missing : subject.slice(vm, start, end);
}

Match* new_match(Vm& vm, Pattern* pattern, Value subject, std::int64_t search_start, std::int64_t search_end) {
  const std::span<const Extent> extents = pattern->matcher->extents();
  auto* match = allocate_instance<Match>(vm, pattern->match_class, extents.size_bytes());
  match->pattern.set(match, pattern);
  match->subject.set(match, subject);
  match->search_start = search_start;
  match->search_end = search_end;
  match->last_group = pattern->matcher->last_group();
  std::copy(extents.begin(), extents.end(), match->extents());
  return match;
}

void Output::append(const Text& text, Extent extent) {
  const auto [start, end] = clamped(extent, text);
  if (start >= end) return;
  if (text.is_str()) {
    builder_.append(static_cast<const Str*>(text.owner), start, end);
  } else {
    builder_.append_latin1({text.address(start), text.address(end)});
  }
}

Value Output::finish() {
  Str* text = TRY(builder_.finish());
  return is_str_ ? Value(text) : new_bytes(vm_, text->latin1());
}

Result<Template> Template::parse(Vm& vm, const Pattern* pattern, Value replacement) {
  const Text text = TRY(replacement_text(vm, pattern, replacement));
  Reader reader(vm, text.owner != nullptr ? replacement : text.whole(vm));
  Template result;
  while (!reader.is_at_end()) {
    if (!reader.accept('\\')) {
      result.pieces_ += reader.take();
    } else if (const std::optional<std::int64_t> group = TRY(take_reference(vm, reader, pattern))) {
      result.pieces_ += static_cast<char32_t>(first_group + *group);
    } else {
      result.pieces_ += TRY(take_escape(reader));
    }
  }
  return result;
}

void Template::expand(Output& output, const Text& subject, const Extent* extents) const {
  for (const char32_t piece : pieces_) {
    if (piece < first_group) {
      output.append(piece);
    } else {
      output.append(subject, extents[piece - first_group]);
    }
  }
}

}  // namespace viper::regex
