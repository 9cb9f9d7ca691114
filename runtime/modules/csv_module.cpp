// The `_csv` module: dialects, and the readers and writers that follow them. The `csv` module wraps it.
#include "runtime/gc/tracer.h"
#include "runtime/objects/class.h"
#include "runtime/objects/float.h"
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/sequence.h"
#include "runtime/objects/str_storage.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/text.h"
#include "runtime/text/byte_search.h"

namespace viper {
namespace {

constexpr char error_key = 0;
constexpr char field_limit_key = 0;

Failure raise_csv_error(Vm& vm, const char* problem, std::initializer_list<MessagePart> parts = {}) {
  Str* message = format_message(vm, problem, parts);
  return raise_with_argument(vm, vm.state(&error_key).as<Class>(), message);
}

// Dialects

enum class Quoting : std::uint8_t { minimal, all, non_numeric, none };

// Neither is a code point.
constexpr char32_t not_set = 0xFFFF'FFFF;
constexpr char32_t end_of_line = 0xFFFF'FFFE;

struct Dialect : Object {
  Field<Str*> line_terminator;
  char32_t delimiter;
  char32_t quote;
  char32_t escape;
  Quoting quoting;
  bool doubles_quotes;
  bool skips_initial_space;
  bool is_strict;

  // Whether only the delimiter, the quote and the line breaks mean anything to a reader, and each is a distinct byte.
  bool is_simple() const {
    return escape == not_set && !skips_initial_space && quoting != Quoting::non_numeric && delimiter <= 0xFF &&
           delimiter != '\r' && delimiter != '\n' && delimiter != quote;
  }
  bool is_quote(char32_t character) const { return character == quote && quoting != Quoting::none; }
};

Result<char32_t> to_character(Vm& vm, const char* name, Value value, char32_t if_absent, bool may_be_none) {
  if (!value) return if_absent;
  if (value.is_none() && may_be_none) return not_set;
  if (!value.is<Str>()) {
    return raise(vm, Error::TypeError, "\"{}\" must be string{}, not {}", name, may_be_none ? " or None" : "",
                 type_name(vm, value));
  }
  if (value.as<Str>()->length != 1) return raise(vm, Error::TypeError, "\"{}\" must be a 1-character string", name);
  return value.as<Str>()->at(0);
}

Value construct_dialect(Vm& vm, Class* type, Arguments arguments) {
  constexpr std::array names{"dialect",   "delimiter", "doublequote",      "escapechar", "lineterminator",
                             "quotechar", "quoting",   "skipinitialspace", "strict"};
  std::array<Value, names.size()> settings;
  MUST(bind_native(vm,
                   "Dialect(dialect=, delimiter=, doublequote=, escapechar=, lineterminator=, quotechar=, quoting=, "
                   "skipinitialspace=, strict=)",
                   arguments, settings));
  for (std::size_t index = 1; settings[0] && index < names.size(); ++index)
    if (!settings[index]) settings[index] = TRY(find_attribute(vm, settings[0], intern(vm, names[index])));
  const auto [base, delimiter, doubles_quotes, escape, terminator, quote, quoting, skips_space, is_strict] = settings;

  auto* dialect = allocate_instance<Dialect>(vm, type);
  dialect->delimiter = TRY(to_character(vm, "delimiter", delimiter, ',', false));
  dialect->escape = TRY(to_character(vm, "escapechar", escape, not_set, true));
  dialect->quote = TRY(to_character(vm, "quotechar", quote, '"', true));
  dialect->doubles_quotes = !doubles_quotes || TRY(truth_of(vm, doubles_quotes));
  dialect->skips_initial_space = skips_space && TRY(truth_of(vm, skips_space));
  dialect->is_strict = is_strict && TRY(truth_of(vm, is_strict));
  if (terminator && !terminator.is<Str>()) {
    return raise(vm, Error::TypeError,
                 terminator.is_none() ? "lineterminator must be set" : "\"lineterminator\" must be a string");
  }
  dialect->line_terminator.set(dialect, terminator ? terminator.as<Str>() : new_str(vm, "\r\n"));
  dialect->quoting = dialect->quote == not_set ? Quoting::none : Quoting::minimal;
  if (quoting) {
    if (!is_exact_int(quoting)) return raise(vm, Error::TypeError, "\"quoting\" must be an integer");
    const std::int64_t style = TRY(to_int64(vm, quoting));
    if (style < 0 || style > static_cast<int>(Quoting::none))
      return raise(vm, Error::TypeError, "bad \"quoting\" value");
    dialect->quoting = static_cast<Quoting>(style);
  }
  if (dialect->quote == not_set && dialect->quoting != Quoting::none)
    return raise(vm, Error::TypeError, "quotechar must be set if quoting enabled");
  return dialect;
}

template <char32_t Dialect::* setting>
Value character_setting(Vm& vm, Value self) {
  const char32_t character = self.as<Dialect>()->*setting;
  return character == not_set ? Value::none() : character_str(vm, character);
}

template <bool Dialect::* setting>
Value flag_setting(Vm&, Value self) {
  return Value::boolean(self.as<Dialect>()->*setting);
}

constexpr PropertySpec dialect_properties[] = {
    {"delimiter", character_setting<&Dialect::delimiter>},
    {"quotechar", character_setting<&Dialect::quote>},
    {"escapechar", character_setting<&Dialect::escape>},
    {"doublequote", flag_setting<&Dialect::doubles_quotes>},
    {"skipinitialspace", flag_setting<&Dialect::skips_initial_space>},
    {"strict", flag_setting<&Dialect::is_strict>},
    {"lineterminator", [](Vm&, Value self) -> Value { return self.as<Dialect>()->line_terminator; }},
    {"quoting", [](Vm&, Value self) { return Value::small_int(static_cast<int>(self.as<Dialect>()->quoting)); }},
};

constexpr TypeSpec dialect_type{
    .name = "_csv.Dialect",
    .trace = [](Object* self, Tracer& tracer) { tracer.visit(static_cast<Dialect*>(self)->line_terminator); },
    .construct = construct_dialect,
    .properties = dialect_properties,
};

// A reader or a writer.
struct Stream : Object {
  Field<Dialect*> dialect;
  Field<Value> lines;  // an iterator to read from, or a `write` method
  std::int64_t line_number;
};

void trace_stream(Object* self, Tracer& tracer) {
  tracer.visit(static_cast<Stream*>(self)->dialect);
  tracer.visit(static_cast<Stream*>(self)->lines);
}

Value new_stream(Vm& vm, const TypeSpec& spec, Value lines, Value dialect) {
  if (!is_native(vm, dialect, dialect_type))
    return raise(vm, Error::TypeError, "expected a Dialect, not {}", type_name(vm, dialect));
  auto* stream = allocate_instance<Stream>(vm, class_for(vm, spec));
  stream->dialect.set(stream, dialect.as<Dialect>());
  stream->lines.set(stream, lines);
  return stream;
}

Value stream_dialect(Vm&, Value self) { return self.as<Stream>()->dialect; }

// Reading

// Takes the characters of one record, with `end_of_line` after each line, and gathers its fields.
class RecordParser {
 public:
  RecordParser(Vm& vm, const Dialect& dialect) : vm_(vm), dialect_(dialect), fields_(new_list(vm, 8)) {
    int_to_int64(vm.state(&field_limit_key), field_limit_);
  }

  bool is_complete() const { return state_ == State::before_record; }
  List* fields() const { return fields_; }

  bool take_line(const Str* line) {
    for (std::int64_t index = 0; index < line->length; ++index) {
      if (state_ == State::before_record || state_ == State::before_field) index = take_simple_fields(line, index);
      if (index < line->length) MUST(take(line->at(index)));
    }
    return take(end_of_line);
  }

  bool take(char32_t character) {
    const bool ends_line = character == '\n' || character == '\r' || character == end_of_line;
    switch (state_) {
      case State::before_record:
        if (ends_line) return end_record(character);
        [[fallthrough]];
      case State::before_field:
        if (!ends_line && dialect_.is_quote(character)) return enter(State::quoted);
        if (character == ' ' && dialect_.skips_initial_space && character != dialect_.escape)
          return enter(State::before_field);
        is_numeric_ = dialect_.quoting == Quoting::non_numeric && !ends_line && character != dialect_.delimiter &&
                      character != dialect_.escape;
        return take_unquoted(character, ends_line, State::unquoted);
      case State::after_escaped_break:
        if (character == end_of_line) return true;
        [[fallthrough]];
      case State::unquoted: return take_unquoted(character, ends_line, state_);
      case State::unquoted_escape:
        return add(character, character == '\n' || character == '\r' ? State::after_escaped_break : State::unquoted);
      case State::quoted:
        if (character == dialect_.escape) return enter(State::quoted_escape);
        if (dialect_.is_quote(character)) return enter(dialect_.doubles_quotes ? State::after_quote : State::unquoted);
        return character == end_of_line || add(character, State::quoted);
      case State::quoted_escape: return add(character, State::quoted);
      case State::after_quote:
        if (dialect_.is_quote(character)) return add(character, State::quoted);
        if (character == dialect_.delimiter) return end_field();
        if (ends_line) return end_field() && end_record(character);
        if (!dialect_.is_strict) return add(character, State::unquoted);
        return raise_csv_error(vm_, "'{}' expected after '{}'",
                               {character_str(vm_, dialect_.delimiter), character_str(vm_, dialect_.quote)});
      case State::after_record: break;
    }
    if (ends_line) return end_record(character);
    return raise_csv_error(
        vm_, "new-line character seen in unquoted field - do you need to open the file in universal-newline mode?");
  }

  Value take_end_of_input() {
    if (field_.empty() && state_ != State::quoted) return Value::exhausted();
    if (dialect_.is_strict) return raise_csv_error(vm_, "unexpected end of data");
    MUST(end_field());
    return fields_;
  }

 private:
  enum class State : std::uint8_t {
    before_record,
    before_field,
    unquoted,
    unquoted_escape,
    after_escaped_break,
    quoted,
    quoted_escape,
    after_quote,
    after_record,
  };

  // Takes at once the fields that are plain stretches of the line, quoted or not, and gives the position after them.
  std::int64_t take_simple_fields(const Str* line, std::int64_t start) {
    if (line->is_wide() || !dialect_.is_simple()) return start;
    const char* next = line->latin1().begin() + start;
    const char* const end = line->latin1().end();
    const auto ends_field = is_any_of(dialect_.delimiter, '\r', '\n');
    while (next != end && *next != '\r' && *next != '\n' && !vm_.execution.poll_may_raise()) {
      const bool is_quoted = dialect_.is_quote(static_cast<std::uint8_t>(*next));
      const char* first = is_quoted ? next + 1 : next;
      const char* last =
          is_quoted ? find_byte(first, end, is_any_of(dialect_.quote)) : find_byte(first, end, ends_field);
      if (last - first > field_limit_ ||
          (is_quoted && (last == end || (last + 1 != end && !ends_field(static_cast<std::uint8_t>(last[1]))))))
        break;
      append(vm_, fields_, copy_latin1(vm_, first, last - first));
      next = is_quoted ? last + 1 : last;
      const bool has_more = next != end && static_cast<std::uint8_t>(*next) == dialect_.delimiter;
      state_ = has_more ? State::before_field : State::after_record;
      if (!has_more) break;
      ++next;
    }
    return next - line->latin1().begin();
  }

  bool enter(State state) {
    state_ = state;
    return true;
  }

  bool take_unquoted(char32_t character, bool ends_line, State if_ordinary) {
    if (ends_line) return end_field() && end_record(character);
    if (character == dialect_.escape) return enter(State::unquoted_escape);
    return character == dialect_.delimiter ? end_field() : add(character, if_ordinary);
  }

  bool add(char32_t character, State next) {
    if (std::ssize(field_) >= field_limit_)
      return raise_csv_error(vm_, "field larger than field limit ({})", {field_limit_});
    if (field_.size() == field_.capacity()) MUST(check_allocation(vm_, field_.size(), 2 * sizeof(char32_t)));
    field_.push_back(character == end_of_line ? '\n' : character);
    return enter(next);
  }

  bool end_field() {
    const Value text = new_str(vm_, field_);
    MUST(append_checked(vm_, fields_, is_numeric_ ? TRY(call(vm_, core_class(vm_, Layout::floating), {text})) : text));
    field_.clear();
    is_numeric_ = false;
    return enter(State::before_field) && poll(vm_);
  }

  bool end_record(char32_t character) {
    return enter(character == end_of_line ? State::before_record : State::after_record);
  }

  Vm& vm_;
  const Dialect& dialect_;
  std::int64_t field_limit_ = 0;
  List* fields_;
  std::u32string field_;
  State state_ = State::before_record;
  bool is_numeric_ = false;
};

Value read_record(Vm& vm, Value self) {
  auto* reader = self.as<Stream>();
  RecordParser parser(vm, *reader->dialect.get());
  do {
    const Value line = TRY(next_item(vm, reader->lines));
    if (line.is_exhausted()) return parser.take_end_of_input();
    if (!line.is<Str>()) {
      return raise_csv_error(vm, "iterator should return strings, not {} (the file should be opened in text mode)",
                             {type_name(vm, line)});
    }
    ++reader->line_number;
    MUST(parser.take_line(line.as<Str>()));
  } while (!parser.is_complete());
  return parser.fields();
}

constexpr PropertySpec reader_properties[] = {
    {"dialect", stream_dialect},
    {"line_num", [](Vm&, Value self) { return Value::small_int(self.as<Stream>()->line_number); }},
};
constexpr TypeSpec reader_type{
    .name = "_csv.reader", .trace = trace_stream, .next = read_record, .properties = reader_properties};

// Writing

enum class Protection : std::uint8_t { none, quoting, doubling, escaping };

Protection protection_for(const Dialect& dialect, char32_t character) {
  bool is_special = character == dialect.delimiter || character == dialect.escape || character == dialect.quote;
  for (std::int64_t index = 0; index < dialect.line_terminator->length; ++index)
    is_special |= character == dialect.line_terminator->at(index);
  if (!is_special) return Protection::none;
  if (dialect.quoting == Quoting::none) return Protection::escaping;
  if (character == dialect.quote) return dialect.doubles_quotes ? Protection::doubling : Protection::escaping;
  return character == dialect.escape ? Protection::escaping : Protection::quoting;
}

// At least this many characters need no protection.
std::int64_t plain_prefix_length(const Dialect& dialect, const Str* text) {
  const Str* terminator = dialect.line_terminator;
  if (text->is_wide() || terminator->length == 0 || terminator->length > 2) return 0;
  const auto may_be_special = is_any_of(dialect.delimiter, dialect.escape, dialect.quote, terminator->at(0),
                                        terminator->at(terminator->length - 1));
  return find_byte(text->latin1().begin(), text->latin1().end(), may_be_special) - text->latin1().begin();
}

bool is_number(Vm& vm, Value value) {
  if (value.is<Str>()) return false;
  return has_index(vm, value) || find_special(vm, value, Special::to_float) ||
         find_special(vm, value, Special::to_int) || is_native(vm, value, complex_type);
}

bool write_field(Vm& vm, StrBuilder& record, const Dialect& dialect, Value field) {
  const Str* text = field.is<Str>() ? field.as<Str>() : field.is_none() ? vm.empty_str : TRY(str_of(vm, field));
  bool is_quoted =
      dialect.quoting == Quoting::all || (dialect.quoting == Quoting::non_numeric && !is_number(vm, field));
  const std::int64_t plain = plain_prefix_length(dialect, text);
  for (std::int64_t index = plain; !is_quoted && index < text->length; ++index) {
    const Protection protection = protection_for(dialect, text->at(index));
    is_quoted = protection == Protection::quoting || protection == Protection::doubling;
  }
  if (is_quoted) record.append(dialect.quote);
  std::int64_t written = 0;
  for (std::int64_t index = plain; index < text->length; ++index) {
    const Protection protection = protection_for(dialect, text->at(index));
    if (protection != Protection::doubling && protection != Protection::escaping) continue;
    const char32_t guard = protection == Protection::doubling ? dialect.quote : dialect.escape;
    if (guard == not_set) return raise_csv_error(vm, "need to escape, but no escapechar set");
    record.append(text, written, index);
    record.append(guard);
    written = index;
  }
  record.append(text, written, text->length);
  if (is_quoted) record.append(dialect.quote);
  return true;
}

Value write_record(Vm& vm, const Stream* writer, Value row) {
  if (!is_iterable(vm, row)) return raise_csv_error(vm, "iterable expected, not {}", {type_name(vm, row)});
  const Dialect& dialect = *writer->dialect.get();
  StrBuilder record(vm);
  bool has_fields = false;
  MUST(for_each(vm, row, [&](Value field) {
    if (has_fields) record.append(dialect.delimiter);
    has_fields = true;
    return write_field(vm, record, dialect, field);
  }));
  // A lone empty field would read back as no field at all.
  if (has_fields && record.length() == 0) {
    if (dialect.quoting == Quoting::none) return raise_csv_error(vm, "single empty field record must be quoted");
    record.append_repeated(dialect.quote, 2);
  }
  record.append(dialect.line_terminator.get());
  return call(vm, writer->lines, {TRY(record.finish())});
}

Value write_row(Vm& vm, Arguments arguments) { return write_record(vm, arguments[0].as<Stream>(), arguments[1]); }

Value write_rows(Vm& vm, Arguments arguments) {
  MUST(for_each(vm, arguments[1], [&](Value row) { return write_record(vm, arguments[0].as<Stream>(), row); }));
  return Value::none();
}

constexpr FunctionSpec writer_methods[] = {{"writerow(row, /)", write_row}, {"writerows(rows, /)", write_rows}};
constexpr PropertySpec writer_properties[] = {{"dialect", stream_dialect}};
constexpr TypeSpec writer_type{
    .name = "_csv.writer", .trace = trace_stream, .methods = writer_methods, .properties = writer_properties};

// The module

Value new_reader(Vm& vm, Arguments arguments) {
  return new_stream(vm, reader_type, TRY(iterate(vm, arguments[0])), arguments[1]);
}

Value new_writer(Vm& vm, Arguments arguments) {
  const Value write = TRY(find_attribute(vm, arguments[0], intern(vm, "write")));
  if (!write || !is_callable(vm, write)) return raise(vm, Error::TypeError, "argument 1 must have a \"write\" method");
  return new_stream(vm, writer_type, write, arguments[1]);
}

Value field_size_limit(Vm& vm, Arguments arguments) {
  const Value old_limit = vm.state(&field_limit_key);
  if (!arguments[0]) return old_limit;
  if (!is_exact_int(arguments[0])) return raise(vm, Error::TypeError, "limit must be an integer");
  const Value limit = new_int(vm, TRY(to_int64(vm, arguments[0])));
  vm.state(&field_limit_key) = limit;
  return old_limit;
}

constexpr FunctionSpec functions[] = {
    {"reader(lines, dialect, /)", new_reader},
    {"writer(file, dialect, /)", new_writer},
    {"field_size_limit(new_limit=)", field_size_limit},
};
constexpr const TypeSpec* types[] = {&dialect_type};

bool initialize(Vm& vm, Module* module) {
  Class* error = new_subclass(vm, "_csv.Error", exception_class(vm, Error::Exception));
  vm.state(&error_key) = error;
  vm.state(&field_limit_key) = Value::small_int(128 * 1024);
  define(vm, module, "Error", error);
  return true;
}

}  // namespace

extern const ModuleSpec csv_module{.name = "_csv", .functions = functions, .types = types, .initialize = initialize};

}  // namespace viper
