// `re.Pattern`, and the module `_re` through which re.vp makes one.
#include <algorithm>
#include <utility>

#include "runtime/gc/tracer.h"
#include "runtime/modules/re/objects.h"
#include "runtime/objects/class.h"
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/sequence.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace regex {
namespace {

extern const TypeSpec pattern_type;

// The bounds that `(self, string, pos, endpos)` asks for.
[[gnu::always_inline]] inline Result<Query> query_for(Vm& vm, Arguments arguments, Anchoring anchoring) {
  const std::int64_t start = arguments[2] ? TRY(to_int64(vm, arguments[2])) : 0;
  const std::int64_t end = arguments[3] ? TRY(to_int64(vm, arguments[3])) : INT64_MAX;
  const std::int64_t length = TRY(subject_text(vm, arguments[0].as<Pattern>(), arguments[1])).length;
  return Query{anchoring, std::clamp<std::int64_t>(start, 0, length), std::clamp<std::int64_t>(end, 0, length)};
}

// Looks for a match, and moves the query past it.
Result<bool> advance(Pattern* pattern, const Text& subject, Query& query) {
  query.end = std::min(query.end, subject.length);
  if (!TRY(pattern->matcher->find(subject, query))) return false;
  const Extent whole = pattern->matcher->extents()[0];
  query.start = whole.end;
  query.must_advance = whole.start == whole.end;
  return true;
}

template <Anchoring anchoring>
Value find_one(Vm& vm, Arguments arguments) {
  auto* pattern = arguments[0].as<Pattern>();
  // Both are used where they lie, since copying what was just written field by field stalls the processor.
  const Result<Query> query = query_for(vm, arguments, anchoring);
  MUST(query);
  const Result<Text> subject = subject_text(vm, pattern, arguments[1]);
  MUST(subject);
  if (!TRY(pattern->matcher->find(*subject, *query))) return Value::none();
  return new_match(vm, pattern, arguments[1], (*query).start, (*query).end);
}

// ---- Finding all matches ----

Value findall_item(Vm& vm, const Text& subject, std::span<const Extent> extents, Value empty) {
  if (extents.size() <= 2) return text_in(vm, subject, extents.back(), empty);
  Tuple* groups = allocate_tuple(vm, std::ssize(extents) - 1);
  for (std::int64_t index = 0; index < groups->length; ++index)
    groups->set(index, text_in(vm, subject, extents[index + 1], empty));
  return groups;
}

Value findall(Vm& vm, Arguments arguments) {
  auto* pattern = arguments[0].as<Pattern>();
  Query query = TRY(query_for(vm, arguments, Anchoring::search));
  const Text subject = TRY(subject_text(vm, pattern, arguments[1]));
  const Value empty = subject.slice(vm, 0, 0);
  List* found = new_list(vm);
  while (TRY(advance(pattern, subject, query)))
    MUST(append_checked(vm, found, findall_item(vm, subject, pattern->matcher->extents(), empty)));
  return found;
}

// A limit of zero or none at all means no limit.
Result<std::int64_t> limit_of(Vm& vm, Value given) {
  const std::int64_t limit = given ? TRY(to_int64(vm, given)) : 0;
  return limit == 0 ? INT64_MAX : limit;
}

Value split(Vm& vm, Arguments arguments) {
  auto* pattern = arguments[0].as<Pattern>();
  const std::int64_t limit = TRY(limit_of(vm, arguments[2]));
  const Text subject = TRY(subject_text(vm, pattern, arguments[1]));
  Query query{Anchoring::search, 0, subject.length};
  List* pieces = new_list(vm);
  for (std::int64_t count = 0; count < limit; ++count) {
    const std::int64_t start = query.start;
    if (!TRY(advance(pattern, subject, query))) break;
    const std::span<const Extent> extents = pattern->matcher->extents();
    MUST(append_checked(vm, pieces, subject.slice(vm, start, extents[0].start)));
    for (const Extent group : extents.subspan(1))
      MUST(append_checked(vm, pieces, text_in(vm, subject, group, Value::none())));
  }
  MUST(append_checked(vm, pieces, subject.slice(vm, query.start, subject.length)));
  return pieces;
}

// For `(self, repl, string, count)`. Gives the new text, and counts the replacements.
Value substitute(Vm& vm, Arguments arguments, std::int64_t& count) {
  auto* pattern = arguments[0].as<Pattern>();
  const Value replacement = arguments[1];
  const bool is_function = !replacement.is<Str>() && is_callable(vm, replacement);
  const Template fixed = is_function ? Template() : TRY(Template::parse(vm, pattern, replacement));
  const std::int64_t limit = TRY(limit_of(vm, arguments[3]));
  Text subject = TRY(subject_text(vm, pattern, arguments[2]));
  Query query{Anchoring::search, 0, subject.length};
  Output output(vm, subject.is_str());
  for (; count < limit; ++count) {
    const std::int64_t start = query.start;
    if (!TRY(advance(pattern, subject, query))) break;
    output.append(subject, {start, pattern->matcher->extents()[0].start});
    if (!is_function) {
      fixed.expand(output, subject, pattern->matcher->extents().data());
      continue;
    }
    const Value result = TRY(call(vm, replacement, {new_match(vm, pattern, arguments[2], 0, subject.length)}));
    if (!result.is_none()) output.append(TRY(replacement_text(vm, pattern, result)), {0, INT64_MAX});
    subject = TRY(subject_text(vm, pattern, arguments[2]));
  }
  if (count == 0) return subject.whole(vm);
  output.append(subject, {query.start, subject.length});
  return output.finish();
}

Value sub(Vm& vm, Arguments arguments) {
  std::int64_t count = 0;
  return substitute(vm, arguments, count);
}

Value subn(Vm& vm, Arguments arguments) {
  std::int64_t count = 0;
  const Value text = TRY(substitute(vm, arguments, count));
  return new_tuple(vm, {text, Value::small_int(count)});
}

// ---- The scanner, which is also what `finditer` gives ----

struct Scanner : Object {
  Field<Pattern*> pattern;
  Field<Value> subject;
  std::int64_t first_start;
  Query query;
};

Value scan(Vm& vm, Value self, Anchoring anchoring, Value when_finished) {
  auto* scanner = self.as<Scanner>();
  scanner->query.anchoring = anchoring;
  if (TRY(advance(scanner->pattern, TRY(subject_text(vm, scanner->pattern, scanner->subject)), scanner->query))) {
    return new_match(vm, scanner->pattern, scanner->subject, scanner->first_start, scanner->query.end);
  }
  scanner->query.start = INT64_MAX;
  return when_finished;
}

constexpr FunctionSpec scanner_methods[]{
    {"match()", [](Vm& vm, Arguments arguments) { return scan(vm, arguments[0], Anchoring::match, Value::none()); }},
    {"search()", [](Vm& vm, Arguments arguments) { return scan(vm, arguments[0], Anchoring::search, Value::none()); }},
};

void trace_scanner(Object* self, Tracer& tracer) {
  tracer.visit(static_cast<Scanner*>(self)->pattern);
  tracer.visit(static_cast<Scanner*>(self)->subject);
}

constexpr TypeSpec scanner_type{
    .name = "re.scanner",
    .trace = trace_scanner,
    .next = [](Vm& vm, Value self) { return scan(vm, self, Anchoring::search, Value::exhausted()); },
    .methods = scanner_methods,
};

Value new_scanner(Vm& vm, Arguments arguments) {
  const Query query = TRY(query_for(vm, arguments, Anchoring::search));
  auto* scanner = allocate_instance<Scanner>(vm, class_for(vm, scanner_type));
  scanner->pattern.set(scanner, arguments[0].as<Pattern>());
  scanner->subject.set(scanner, arguments[1]);
  scanner->first_start = query.start;
  scanner->query = query;
  return scanner;
}

// ---- The type ----

Value flags_of(Vm&, Value self) { return Value::small_int(self.as<Pattern>()->matcher->flags()); }

Str* pattern_repr(Vm& vm, Value self) {
  constexpr std::int64_t longest_shown = 200;
  Str* source = TRY(repr_of(vm, self.as<Pattern>()->source));
  source = substring(vm, source, 0, std::min(source->length, longest_shown));
  const std::uint32_t flags = self.as<Pattern>()->matcher->flags() & ~Flag::unicode;
  if (flags == 0) return format_message(vm, "re.compile({})", {source});
  const Value named = TRY(call(vm, TRY(import_attribute(vm, "re", "RegexFlag")), {Value::small_int(flags)}));
  return format_message(vm, "re.compile({}, {})", {source, TRY(repr_of(vm, named))});
}

Tuple* identity_of(Vm& vm, Value self) { return new_tuple(vm, {flags_of(vm, self), self.as<Pattern>()->source}); }

Value compare_patterns(Vm& vm, Comparison comparison, Value self, Value other) {
  const bool is_equality = comparison == Comparison::equal || comparison == Comparison::not_equal;
  if (!is_equality || !is_native(vm, other, pattern_type)) return Value::not_implemented();
  return compare(vm, comparison, identity_of(vm, self), identity_of(vm, other));
}

void trace_pattern(Object* self, Tracer& tracer) {
  const auto* pattern = static_cast<Pattern*>(self);
  tracer.visit(pattern->source);
  tracer.visit(pattern->group_numbers);
  tracer.visit(pattern->match_class);
  if (pattern->matcher != nullptr) pattern->matcher->trace(tracer);
}

Value reduce_pattern(Vm& vm, Arguments arguments) {
  const Tuple* recipe = new_tuple(vm, {arguments[0].as<Pattern>()->source, flags_of(vm, arguments[0])});
  return new_tuple(vm, {TRY(import_attribute(vm, "re", "compile")), recipe});
}

constexpr FunctionSpec pattern_methods[]{
    {"search(string, pos=, endpos=)", find_one<Anchoring::search>},
    {"match(string, pos=, endpos=)", find_one<Anchoring::match>},
    {"fullmatch(string, pos=, endpos=)", find_one<Anchoring::fullmatch>},
    {"findall(string, pos=, endpos=)", findall},
    {"finditer(string, pos=, endpos=)", new_scanner},
    {"scanner(string, pos=, endpos=)", new_scanner},
    {"split(string, maxsplit=)", split},
    {"sub(repl, string, count=)", sub},
    {"subn(repl, string, count=)", subn},
    {"__copy__()", return_self},
    {"__deepcopy__(memo, /)", return_self},
    {"__reduce__()", reduce_pattern},
};

constexpr PropertySpec pattern_properties[]{
    {"pattern", [](Vm&, Value self) -> Value { return self.as<Pattern>()->source; }},
    {"flags", flags_of},
    {"groups", [](Vm&, Value self) { return Value::small_int(self.as<Pattern>()->group_count()); }},
    {"groupindex", [](Vm& vm, Value self) { return new_mapping_proxy(vm, self.as<Pattern>()->group_numbers); }},
};

constinit const TypeSpec pattern_type{
    .name = "re.Pattern",
    .is_generic = true,
    .trace = trace_pattern,
    .destroy = [](Vm&, Object* self) { delete static_cast<Pattern*>(self)->matcher; },
    .repr = pattern_repr,
    .hash = [](Vm& vm, Value self) { return hash_of(vm, identity_of(vm, self)); },
    .compare = compare_patterns,
    .methods = pattern_methods,
    .properties = pattern_properties,
};

// ---- The module ----

Value compile(Vm& vm, Arguments arguments) {
  const Value source = arguments[0];
  if (!source.is<Str>() && !source.is<Bytes>()) {
    return raise(vm, Error::TypeError, "first argument must be string or compiled pattern");
  }
  const auto flags = static_cast<std::uint32_t>(TRY(to_int64(vm, arguments[1])));
  Translation translation = TRY(translate(vm, source, flags, {}));
  auto* pattern = allocate_instance<Pattern>(vm, class_for(vm, pattern_type));
  pattern->source.set(pattern, source);
  pattern->matcher = new Matcher(vm, pattern, source, std::move(translation));
  vm.heap.destroy_on_death(pattern);
  pattern->match_class.set(pattern, class_for(vm, match_type));
  pattern->group_numbers.set(pattern, new_dict(vm));
  for (std::int64_t number = 1; number <= pattern->group_count(); ++number) {
    const std::string& name = pattern->matcher->groups()[number].name;
    if (!name.empty()) set_name(vm, pattern->group_numbers, name, Value::small_int(number));
  }
  MUST(pattern->matcher->validate());
  return pattern;
}

Value width(Vm& vm, Arguments arguments) {
  if (!has_class(vm, arguments[0], class_for(vm, pattern_type)))
    return raise(vm, Error::TypeError, "expected a compiled pattern");
  const Width found = arguments[0].as<Pattern>()->matcher->groups()[0].width;
  return new_tuple(vm, {Value::small_int(found.least), Value::small_int(found.most)});
}

Value escape(Vm& vm, Arguments arguments) {
  constexpr std::u32string_view special = U"()[]{}?*+-|^$\\.&~# \t\n\r\v\f";
  const Text text = arguments[0].is<Str>() ? Text(arguments[0].as<Str>()) : Text(TRY(bytes_of(vm, arguments[0])));
  Output output(vm, text.is_str());
  for (std::int64_t index = 0; index < text.length; ++index) {
    if (special.find(text.at(index)) != std::u32string_view::npos) output.append('\\');
    output.append(text.at(index));
  }
  return output.finish();
}

constexpr FunctionSpec functions[]{
    {"compile(pattern, flags, /)", compile}, {"escape(pattern)", escape}, {"width(pattern, /)", width}};
constexpr const TypeSpec* types[]{&pattern_type, &match_type};

}  // namespace
}  // namespace regex

extern const ModuleSpec re_module{.name = "_re", .functions = regex::functions, .types = regex::types};

}  // namespace viper
