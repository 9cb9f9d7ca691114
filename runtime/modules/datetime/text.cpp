// Dates and times to and from text. Patterns and ISO forms that are seldom met are left to datetime.vp.
#include <charconv>
#include <utility>

#include "runtime/modules/datetime/objects.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/text.h"
#include "runtime/text/unicode.h"

namespace viper::datetime {
namespace {

constexpr std::array<std::string_view, 7> day_names{"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                    "Friday", "Saturday", "Sunday"};
constexpr std::array<std::string_view, 12> month_names{"January",   "February", "March",    "April",
                                                       "May",       "June",     "July",     "August",
                                                       "September", "October",  "November", "December"};

Value leave_to_viper(Vm& vm, std::string_view function, Arguments arguments) {
  return call(vm, TRY(import_attribute(vm, "datetime", function)), arguments);
}

// ---- Writing

void append_number(StrBuilder& text, std::int64_t number) {
  char digits[20];
  text.append_latin1({digits, std::to_chars(digits, std::end(digits), number).ptr});
}

// The last `count` digits of a number that is not negative.
template <int count>
void append_digits(StrBuilder& text, std::int64_t number) {
  if constexpr (count > 1) append_digits<count - 1>(text, number / 10);
  text.append(static_cast<char32_t>('0' + number % 10));
}

template <int count>
void append_after(StrBuilder& text, char32_t separator, std::int64_t number) {
  text.append(separator);
  append_digits<count>(text, number);
}

void append_offset(StrBuilder& text, std::int64_t offset, std::string_view separator) {
  const std::int64_t length = std::abs(offset);
  append_after<2>(text, offset < 0 ? '-' : '+', length / one_hour);
  text.append_latin1(separator);
  append_digits<2>(text, length % one_hour / one_minute);
  if (length % one_minute == 0) return;
  text.append_latin1(separator);
  append_digits<2>(text, length % one_minute / one_second);
  if (length % one_second != 0) append_after<6>(text, '.', length);
}

void append_iso_day(StrBuilder& text, const Moment* moment) {
  append_digits<4>(text, moment->year);
  append_after<2>(text, '-', moment->month);
  append_after<2>(text, '-', moment->day);
}

enum class Precision : std::uint8_t { hours, minutes, seconds, milliseconds, microseconds };

Result<Precision> to_precision(Vm& vm, Value name, const Moment* moment) {
  if (name && !name.is<Str>())
    return raise(vm, Error::TypeError, "isoformat() argument 'timespec' must be str, not {}", type_name(vm, name));
  if (!name || str_equal(name.as<Str>(), "auto"))
    return moment->instant % one_second != 0 ? Precision::microseconds : Precision::seconds;
  constexpr std::array names{"hours", "minutes", "seconds", "milliseconds", "microseconds"};
  for (std::size_t index = 0; index < names.size(); ++index)
    if (str_equal(name.as<Str>(), names[index])) return static_cast<Precision>(index);
  return raise(vm, Error::ValueError, "Unknown timespec value");
}

Str* iso_text(Vm& vm, const Moment* moment, char32_t separator, Value timespec) {
  StrBuilder text(vm);
  if ((moment->flags & Moment::has_day) != 0) append_iso_day(text, moment);
  if (moment->flags == Moment::has_day) return text.finish();
  if (moment->flags == Moment::has_both) text.append(separator);
  const Precision precision = TRY(to_precision(vm, timespec, moment));
  const Fields fields = moment->fields();
  append_digits<2>(text, fields.hour);
  if (precision >= Precision::minutes) append_after<2>(text, ':', fields.minute);
  if (precision >= Precision::seconds) append_after<2>(text, ':', fields.second);
  if (precision == Precision::milliseconds) append_after<3>(text, '.', fields.microsecond / 1000);
  if (precision == Precision::microseconds) append_after<6>(text, '.', fields.microsecond);
  if (const Offset offset = TRY(utc_offset_of(vm, moment))) append_offset(text, *offset, ":");
  return text.finish();
}

// False for a directive that is not among the common ones.
bool append_directive(StrBuilder& text, const Moment* moment, const Fields& fields, char32_t directive) {
  const std::size_t name_length = directive == 'a' || directive == 'b' ? 3 : std::string_view::npos;
  switch (directive) {
    case 'a':
    case 'A': text.append_latin1(day_names[weekday_of(moment->day_number())].substr(0, name_length)); break;
    case 'b':
    case 'B': text.append_latin1(month_names[fields.month - 1].substr(0, name_length)); break;
    case 'd': append_digits<2>(text, fields.day); break;
    case 'f': append_digits<6>(text, fields.microsecond); break;
    case 'H': append_digits<2>(text, fields.hour); break;
    case 'I': append_digits<2>(text, (fields.hour + 11) % 12 + 1); break;
    case 'j': append_digits<3>(text, moment->day_number() - day_number(fields.year, 1, 0)); break;
    case 'm': append_digits<2>(text, fields.month); break;
    case 'M': append_digits<2>(text, fields.minute); break;
    case 'p': text.append_latin1(fields.hour < 12 ? "AM" : "PM"); break;
    case 'S': append_digits<2>(text, fields.second); break;
    case 'u': append_digits<1>(text, weekday_of(moment->day_number()) + 1); break;
    case 'w': append_digits<1>(text, moment->day_number() % 7); break;
    case 'y': append_digits<2>(text, fields.year); break;
    case 'Y': append_number(text, fields.year); break;
    case '%': text.append('%'); break;
    default: return false;
  }
  return true;
}

// ---- Reading

// Each `take` moves on only if it finds what it looks for.
class Scanner {
 public:
  explicit Scanner(const Str* text) : rest_(text->is_wide() ? "?" : text->latin1()) {}

  bool is_at_end() const { return rest_.empty(); }
  bool take(char wanted) { return rest_.starts_with(wanted) && skip(1); }
  bool skip(std::size_t count) {
    if (rest_.size() < count) return false;
    rest_.remove_prefix(count);
    return true;
  }

  bool take_number(std::int64_t& number, std::size_t fewest_digits, std::size_t most_digits) {
    std::size_t count = 0;
    for (number = 0; count < most_digits && count < rest_.size() && unicode::is_ascii_digit(rest_[count]); ++count)
      number = number * 10 + (rest_[count] - '0');
    return count >= fewest_digits && skip(count);
  }
  bool take_pair(std::int64_t& number) { return take_number(number, 2, 2); }

  bool take_fraction(std::int64_t& microseconds) {
    const std::size_t before = rest_.size();
    if (!take_number(microseconds, 1, 6)) return false;
    for (std::size_t digits = before - rest_.size(); digits < 6; ++digits) microseconds *= 10;
    return true;
  }

  bool take_month_name(std::int64_t& month, std::size_t most_letters) {
    for (month = 1; month <= 12; ++month)
      if (const std::string_view name = month_names[month - 1].substr(0, most_letters); rest_.starts_with(name))
        return skip(name.size());
    return false;
  }

 private:
  std::string_view rest_;
};

bool read_iso_day(Scanner& scanner, Fields& fields) {
  return scanner.take_number(fields.year, 4, 4) && scanner.take('-') && scanner.take_pair(fields.month) &&
         scanner.take('-') && scanner.take_pair(fields.day);
}

bool read_iso_clock(Scanner& scanner, Fields& fields, Offset& offset) {
  if (!scanner.take_pair(fields.hour) || !scanner.take(':') || !scanner.take_pair(fields.minute)) return false;
  if (scanner.take(':') &&
      (!scanner.take_pair(fields.second) || (scanner.take('.') && !scanner.take_fraction(fields.microsecond))))
    return false;
  if (scanner.take('Z')) {
    offset = 0;
  } else if (const int sign = scanner.take('+') ? 1 : scanner.take('-') ? -1 : 0; sign != 0) {
    std::int64_t hours = 0;
    std::int64_t minutes = 0;
    if (!scanner.take_pair(hours) || !scanner.take(':') || !scanner.take_pair(minutes)) return false;
    offset = sign * (hours * one_hour + minutes * one_minute);
  }
  return true;
}

// False for a directive that is not among the common ones, or text that does not plainly fit it.
bool read_directive(Scanner& scanner, char directive, Fields& fields) {
  switch (directive) {
    case 'b': return scanner.take_month_name(fields.month, 3);
    case 'B': return scanner.take_month_name(fields.month, std::string_view::npos);
    case 'd': return scanner.take_number(fields.day, 1, 2) && fields.day >= 1;
    case 'f': return scanner.take_fraction(fields.microsecond);
    case 'H': return scanner.take_number(fields.hour, 1, 2) && fields.hour < 24;
    case 'm': return scanner.take_number(fields.month, 1, 2) && fields.month >= 1 && fields.month <= 12;
    case 'M': return scanner.take_number(fields.minute, 1, 2) && fields.minute < 60;
    case 'S': return scanner.take_number(fields.second, 1, 2) && fields.second < 60;
    case 'Y': return scanner.take_number(fields.year, 4, 4) && fields.year >= 1;
    default: return false;
  }
}

bool read_by_pattern(const Str* text, std::string_view pattern, Fields& fields) {
  Scanner scanner(text);
  std::uint64_t seen = 0;  // A directive may come only once.
  for (std::size_t index = 0; index < pattern.size(); ++index) {
    if (pattern[index] != '%') {
      if (!scanner.take(pattern[index])) return false;
      continue;
    }
    if (++index == pattern.size() || !read_directive(scanner, pattern[index], fields)) return false;
    const std::uint64_t bit = std::uint64_t{1} << (pattern[index] - 'A');
    if ((std::exchange(seen, seen | bit) & bit) != 0) return false;
  }
  return scanner.is_at_end() && fields.day <= days_in_month(fields.year, fields.month);
}

}  // namespace

Value date_iso_format(Vm& vm, Arguments arguments) {
  StrBuilder text(vm);
  append_iso_day(text, arguments[0].as<Moment>());
  return text.finish();
}

Value iso_format(Vm& vm, Arguments arguments) {
  const auto* moment = arguments[0].as<Moment>();
  if (moment->flags == Moment::has_clock) return iso_text(vm, moment, 0, arguments[1]);
  const Value separator = arguments[1] ? arguments[1] : vm.characters['T'];
  if (!separator.is<Str>() || separator.as<Str>()->length != 1)
    return raise(vm, Error::TypeError, "isoformat() argument 1 must be a unicode character, not {}",
                 type_name(vm, separator));
  return iso_text(vm, moment, separator.as<Str>()->at(0), arguments[2]);
}

Str* moment_str(Vm& vm, Value self) {
  if (class_of(vm, self)->spec != nullptr) return iso_text(vm, self.as<Moment>(), ' ', {});
  const bool has_separator = self.as<Moment>()->flags == Moment::has_both;
  return str_of(vm, TRY(has_separator ? call_method(vm, self, "isoformat", {vm.characters[' ']})
                                      : call_method(vm, self, "isoformat", {})));
}

Str* moment_repr(Vm& vm, Value self) {
  const auto* moment = self.as<Moment>();
  const Fields fields = moment->fields();
  const std::int64_t numbers[]{fields.year,   fields.month,  fields.day,        fields.hour,
                               fields.minute, fields.second, fields.microsecond};
  const int first = moment->flags == Moment::has_clock ? 3 : 0;
  const int end = moment->flags == Moment::has_day ? 3 : fields.microsecond != 0 ? 7 : fields.second != 0 ? 6 : 5;
  StrBuilder text(vm);
  text.append(type_name(vm, self));
  for (int index = first; index < end; ++index) {
    text.append_latin1(index == first ? "(" : ", ");
    append_number(text, numbers[index]);
  }
  if (fields.fold != 0 && moment->flags == Moment::has_both) text.append_latin1(", fold=1");
  if (!fields.zone.is_none()) {
    text.append_latin1(", tzinfo=");
    text.append(TRY(repr_of(vm, fields.zone)));
  }
  if (fields.fold != 0 && moment->flags == Moment::has_clock) text.append_latin1(", fold=1");
  text.append(')');
  return text.finish();
}

Value format_by_pattern(Vm& vm, Arguments arguments) {
  if (!arguments[1].is<Str>())
    return raise(vm, Error::TypeError, "strftime() argument 1 must be str, not {}", type_name(vm, arguments[1]));
  const auto* moment = arguments[0].as<Moment>();
  const Str* pattern = arguments[1].as<Str>();
  const Fields fields = moment->fields();
  StrBuilder text(vm);
  bool is_common = class_of(vm, moment)->spec != nullptr;
  for (std::int64_t index = 0; is_common && index < pattern->length; ++index) {
    if (const char32_t character = pattern->at(index); character == '%') {
      is_common = ++index < pattern->length && append_directive(text, moment, fields, pattern->at(index));
    } else {
      text.append(character);
      is_common = character != 0;
    }
    MUST(poll(vm));
  }
  return is_common ? text.finish() : leave_to_viper(vm, "_format_any", arguments);
}

Str* format_moment(Vm& vm, Value self, Str* specification) {
  if (specification->length == 0) return str_of(vm, self);
  const Value arguments[]{self, specification};
  const bool is_exact = class_of(vm, self)->spec != nullptr;
  return str_of(
      vm, TRY(is_exact ? format_by_pattern(vm, {arguments, 2}) : call_method(vm, self, "strftime", {specification})));
}

Value from_iso_format(Vm& vm, Arguments arguments) {
  if (!arguments[1].is<Str>()) return raise(vm, Error::TypeError, "fromisoformat: argument must be str");
  auto* type = arguments[0].as<Class>();
  const auto is_a = [&](const TypeSpec& spec) { return type->native->construct == spec.construct; };
  Scanner scanner(arguments[1].as<Str>());
  Fields fields;
  Offset offset;
  bool is_common = is_a(time_type) ? read_iso_clock(scanner, fields, offset) : read_iso_day(scanner, fields);
  if (is_common && is_a(datetime_type) && scanner.skip(1)) is_common = read_iso_clock(scanner, fields, offset);
  if (!is_common || !scanner.is_at_end()) return leave_to_viper(vm, "_from_any_iso_format", arguments);
  if (offset) fields.zone = TRY(new_fixed_zone(vm, *offset));
  return new_moment(vm, type, fields);
}

Value parse_by_pattern(Vm& vm, Arguments arguments) {
  const auto is_narrow = [](Value text) { return text.is<Str>() && !text.as<Str>()->is_wide(); };
  Fields fields;
  if (is_narrow(arguments[1]) && is_narrow(arguments[2]) &&
      read_by_pattern(arguments[1].as<Str>(), arguments[2].as<Str>()->latin1(), fields))
    return new_moment(vm, arguments[0].as<Class>(), fields);
  return leave_to_viper(vm, "_parse_any", arguments);
}

Str* duration_str(Vm& vm, Value self) {
  const auto* duration = self.as<Duration>();
  StrBuilder text(vm);
  if (duration->days != 0) {
    append_number(text, duration->days);
    text.append_latin1(std::abs(duration->days) == 1 ? " day, " : " days, ");
  }
  append_number(text, duration->rest / one_hour);
  append_after<2>(text, ':', duration->rest % one_hour / one_minute);
  append_after<2>(text, ':', duration->rest % one_minute / one_second);
  if (duration->rest % one_second != 0) append_after<6>(text, '.', duration->rest);
  return text.finish();
}

Str* duration_repr(Vm& vm, Value self) {
  const auto* duration = self.as<Duration>();
  const std::pair<const char*, std::int64_t> parts[]{{"days=", duration->days},
                                                     {"seconds=", duration->rest / one_second},
                                                     {"microseconds=", duration->rest % one_second}};
  StrBuilder text(vm);
  for (const auto& [label, count] : parts) {
    if (count == 0) continue;
    if (text.length() != 0) text.append_latin1(", ");
    text.append_latin1(label);
    append_number(text, count);
  }
  if (text.length() == 0) text.append('0');
  return format_message(vm, "{}({})", {type_name(vm, self), TRY(text.finish())});
}

Str* offset_text(Vm& vm, std::int64_t offset, std::string_view separator) {
  StrBuilder text(vm);
  append_offset(text, offset, separator);
  return text.finish();
}

}  // namespace viper::datetime
