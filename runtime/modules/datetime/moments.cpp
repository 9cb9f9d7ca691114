// The classes `date`, `time` and `datetime`: making, comparing and shifting them.
#include "runtime/modules/datetime/objects.h"
#include "runtime/modules/native_type.h"
#include "runtime/objects/bytes.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/calls.h"

namespace viper::datetime {
namespace {

constexpr std::uint8_t has_day = Moment::has_day;
constexpr std::uint8_t has_clock = Moment::has_clock;
constexpr std::uint8_t has_both = Moment::has_both;
constexpr std::int64_t default_midnight = day_number(Fields().year, 1, 1) * one_day;

// ---- Making

Value construct_date(Vm& vm, Class* type, Arguments arguments);
Value construct_time(Vm& vm, Class* type, Arguments arguments);

std::uint8_t parts_of(const Class* type) {
  return type->native->construct == construct_date   ? has_day
         : type->native->construct == construct_time ? has_clock
                                                     : has_both;
}

Moment* allocate_moment(Vm& vm, Class* type, std::int64_t instant, CalendarDay day, Value zone, std::int64_t fold) {
  auto* moment = allocate_instance<Moment>(vm, type);
  moment->flags = parts_of(type);
  moment->zone.set(moment, zone);
  moment->instant = instant;
  moment->year = static_cast<std::int16_t>(day.year);
  moment->month = static_cast<std::int8_t>(day.month);
  moment->day = static_cast<std::int8_t>(day.day);
  moment->fold = static_cast<std::int8_t>(fold);
  return moment;
}

Moment* copy_moment(Vm& vm, Class* type, const Moment* moment, std::int64_t instant, Value zone, std::int64_t fold) {
  return allocate_moment(vm, type, instant, {moment->year, moment->month, moment->day}, zone, fold);
}

inline bool check_range(Vm& vm, const char* name, std::int64_t number, std::int64_t lowest, std::int64_t highest) {
  return (number >= lowest && number <= highest) ||
         raise(vm, Error::ValueError, "{} must be in {}..{}", name, lowest, highest);
}

// What the built-in constructor does.
Moment* checked_moment(Vm& vm, Class* type, const Fields& fields) {
  const auto& [year, month, day, hour, minute, second, microsecond, zone, fold] = fields;
  if (year < 1 || year > last_year) return raise(vm, Error::ValueError, "year {} is out of range", year);
  MUST(check_range(vm, "month", month, 1, 12));
  if (day < 1 || day > days_in_month(year, month)) return raise(vm, Error::ValueError, "day is out of range for month");
  MUST(check_range(vm, "hour", hour, 0, 23) && check_range(vm, "minute", minute, 0, 59) &&
       check_range(vm, "second", second, 0, 59) && check_range(vm, "microsecond", microsecond, 0, one_second - 1));
  if (fold != 0 && fold != 1) return raise(vm, Error::ValueError, "fold must be either 0 or 1");
  if (!zone.is_none()) MUST(check_zone(vm, zone));
  const std::int64_t clock = hour * one_hour + minute * one_minute + second * one_second + microsecond;
  return allocate_moment(vm, type, day_number(year, month, day) * one_day + clock,
                         {year, static_cast<std::int32_t>(month), static_cast<std::int32_t>(day)}, zone, fold);
}

[[gnu::always_inline]] inline bool read_field(Vm& vm, Value argument, std::int64_t& field) {
  if (!argument) return true;
  field = argument.is_small_int() ? argument.as_small_int() : TRY(to_clamped_int64(vm, argument));
  if (field >= INT32_MIN && field <= INT32_MAX) return true;
  if (field == INT64_MIN || field == INT64_MAX)
    return raise(vm, Error::OverflowError, "Python int too large to convert to C long");
  return raise(vm, Error::OverflowError, "signed integer is {}",
               field < 0 ? "less than minimum" : "greater than maximum");
}

// Takes a constructor's arguments, in order. Those that were left out keep the value that they have in `fields`.
template <std::uint8_t parts>
Value with_arguments(Vm& vm, Class* type, Fields& fields, Arguments given) {
  if ((parts & has_day) != 0)
    MUST(read_field(vm, given[0], fields.year) && read_field(vm, given[1], fields.month) &&
         read_field(vm, given[2], fields.day));
  if (const std::size_t hour = parts == has_both ? 3 : 0; (parts & has_clock) != 0) {
    MUST(read_field(vm, given[hour], fields.hour) && read_field(vm, given[hour + 1], fields.minute) &&
         read_field(vm, given[hour + 2], fields.second) && read_field(vm, given[hour + 3], fields.microsecond) &&
         read_field(vm, given[hour + 5], fields.fold));
    if (given[hour + 4]) fields.zone = given[hour + 4];
  }
  return checked_moment(vm, type, fields);
}

template <std::uint8_t parts>
Value construct(Vm& vm, Class* type, const Arguments& arguments, const char* signature, std::size_t fewest,
                std::size_t most) {
  if (arguments[0].is<Bytes>() && arguments.count <= (parts == has_day ? 1 : 2) && arguments.keywords == nullptr) {
    const Value unpickle = TRY(import_attribute(vm, "datetime", "_from_pickled_state"));
    return call(vm, unpickle, {type, arguments[0], arguments[1] ? arguments[1] : Value::none()});
  }
  Fields fields;
  if (arguments.keywords == nullptr && arguments.count >= fewest && arguments.count <= most)
    return with_arguments<parts>(vm, type, fields, {arguments.values, arguments.count});
  std::array<Value, 9> bound;
  MUST(bind_native(vm, signature, arguments, bound));
  return with_arguments<parts>(vm, type, fields, {bound.data(), bound.size()});
}

Value construct_date(Vm& vm, Class* type, Arguments arguments) {
  return construct<has_day>(vm, type, arguments, "function(year, month, day)", 3, 3);
}
Value construct_time(Vm& vm, Class* type, Arguments arguments) {
  return construct<has_clock>(vm, type, arguments, "function(hour=, minute=, second=, microsecond=, tzinfo=, *, fold=)",
                              0, 5);
}
Value construct_datetime(Vm& vm, Class* type, Arguments arguments) {
  return construct<has_both>(vm, type, arguments,
                             "function(year, month, day, hour=, minute=, second=, microsecond=, tzinfo=, *, fold=)", 3,
                             8);
}

template <std::uint8_t parts>
Value replace(Vm& vm, Arguments arguments) {
  Fields fields = arguments[0].as<Moment>()->fields();
  return with_arguments<parts>(vm, class_of(vm, arguments[0]), fields, arguments.without_first());
}

Value from_ordinal(Vm& vm, Arguments arguments) {
  std::int64_t number = 0;
  MUST(read_field(vm, arguments[1], number));
  if (number < 1) return raise(vm, Error::ValueError, "ordinal must be >= 1");
  const auto [year, month, day] = split_day_number(number);
  auto* type = arguments[0].as<Class>();
  if (type->spec != nullptr) return checked_moment(vm, type, {year, month, day});
  return call(vm, type, {Value::small_int(year), Value::small_int(month), Value::small_int(day)});
}

Value combine(Vm& vm, Arguments arguments) {
  const Moment* date = as_moment(vm, arguments[1]);
  const Moment* time = as_moment(vm, arguments[2]);
  if (date == nullptr || date->flags == has_clock)
    return raise(vm, Error::TypeError, "combine() argument 1 must be datetime.date, not {}",
                 type_name(vm, arguments[1]));
  if (time == nullptr || time->flags != has_clock)
    return raise(vm, Error::TypeError, "combine() argument 2 must be datetime.time, not {}",
                 type_name(vm, arguments[2]));
  return moment_at(vm, arguments[0].as<Class>(), date->day_number() * one_day + time->clock(),
                   arguments[3] ? arguments[3] : time->zone, time->fold);
}

Value date_part(Vm& vm, Arguments arguments) {
  const auto* moment = arguments[0].as<Moment>();
  return copy_moment(vm, class_for(vm, date_type), moment, moment->day_number() * one_day, Value::none(), 0);
}

template <bool keeps_zone>
Value time_part(Vm& vm, Arguments arguments) {
  const auto* moment = arguments[0].as<Moment>();
  return moment_at(vm, class_for(vm, time_type), default_midnight + moment->clock(),
                   keeps_zone ? moment->zone : Value::none(), moment->fold);
}

// ---- Comparing

// Nothing if only one of the two knows its offset from UTC.
Result<Offset> time_between(Vm& vm, const Moment* later, const Moment* earlier) {
  const std::int64_t difference = later->instant - earlier->instant;
  if (later->zone.get() == earlier->zone.get()) return Offset(difference);
  const Offset first = TRY(utc_offset_of(vm, later));
  const Offset second = TRY(utc_offset_of(vm, earlier));
  if (first.has_value() != second.has_value()) return Offset();
  return Offset(difference - first.value_or(0) + second.value_or(0));
}

Result<bool> depends_on_fold(Vm& vm, const Moment* moment) {
  if (moment->flags != has_both) return false;
  const Offset offset = TRY(utc_offset_of(vm, moment));
  return offset != TRY(utc_offset_of(vm, refolded(vm, moment)));
}

Value compare_moments(Vm& vm, Comparison comparison, Value self, Value other) {
  const auto* left = self.as<Moment>();
  const Moment* right = as_moment(vm, other);
  if (right == nullptr || (left->flags & has_day) != (right->flags & has_day)) return Value::not_implemented();
  if (left->flags == right->flags && left->zone.get() == right->zone.get())
    return Value::boolean(apply_comparison(comparison, left->instant, right->instant));

  const bool tests_equality = comparison == Comparison::equal || comparison == Comparison::not_equal;
  const Value unequal = Value::boolean(comparison == Comparison::not_equal);
  if (left->flags == has_day)
    return Value::boolean(apply_comparison(comparison, left->day_number(), right->day_number()));
  if (right->flags == has_day)
    return tests_equality
               ? unequal
               : raise(vm, Error::TypeError, "can't compare {} to {}", type_name(vm, self), type_name(vm, other));
  const Offset difference = TRY(time_between(vm, left, right));
  if (!difference && !tests_equality)
    return raise(vm, Error::TypeError, "can't compare offset-naive and offset-aware {}times",
                 left->flags == has_both ? "date" : "");
  if (!difference) return unequal;
  // A time whose offset depends on `fold` equals none in another zone; else hashes could not agree.
  if (tests_equality && *difference == 0 && (TRY(depends_on_fold(vm, left)) || TRY(depends_on_fold(vm, right))))
    return unequal;
  return Value::boolean(apply_comparison<std::int64_t>(comparison, *difference, 0));
}

Result<std::int64_t> hash(Vm& vm, Value self) {
  const auto* moment = self.as<Moment>();
  if (moment->flags == has_day) return moment->day_number();
  std::int64_t instant = moment->flags == has_clock ? moment->clock() : moment->instant;
  if (!moment->zone->is_none())
    instant -= TRY(utc_offset_of(vm, moment->fold == 0 ? moment : refolded(vm, moment))).value_or(0);
  return hash_of_length(floor_divide(instant, one_day), floor_modulo(instant, one_day));
}

// ---- Arithmetic

Value binary(Vm& vm, BinaryOperator operation, Value left, Value right) {
  if (operation == BinaryOperator::add && as_duration(vm, left) != nullptr) std::swap(left, right);
  const Moment* moment = as_moment(vm, left);
  if (moment == nullptr || moment->flags == has_clock) return Value::not_implemented();
  if (const Duration* duration = as_duration(vm, right)) {
    const Length length = moment->flags == has_day ? Length{duration->days} * one_day : duration->length();
    return shift_moment(vm, moment, operation == BinaryOperator::add ? length : -length);
  }
  const Moment* earlier = as_moment(vm, right);
  if (operation == BinaryOperator::add || earlier == nullptr || earlier->flags != moment->flags)
    return Value::not_implemented();
  if (moment->zone.get() == earlier->zone.get()) return new_duration(vm, moment->instant - earlier->instant);
  if (const Offset difference = TRY(time_between(vm, moment, earlier))) return new_duration(vm, *difference);
  return raise(vm, Error::TypeError, "can't subtract offset-naive and offset-aware datetimes");
}

// ---- Reading

template <std::int64_t first>
Value weekday(Vm&, Arguments arguments) {
  return Value::small_int(first + weekday_of(arguments[0].as<Moment>()->day_number()));
}

Value iso_calendar(Vm& vm, Arguments arguments) {
  static constexpr char class_key = 0;
  if (!vm.state(&class_key)) {
    const Value type = TRY(import_attribute(vm, "datetime", "_IsoCalendarDate"));
    if (!type.is<Class>() || type.as<Class>()->native->layout != Layout::tuple)
      return raise(vm, Error::TypeError, "IsoCalendarDate must be a subclass of tuple");
    vm.state(&class_key) = type;
  }
  const std::int64_t number = arguments[0].as<Moment>()->day_number();
  const std::int64_t year =
      split_day_number(number - weekday_of(number) + 3).year;  // A week belongs to the year of its Thursday.
  const std::int64_t days = number - first_iso_monday(year);
  const Value parts =
      new_tuple(vm, {Value::small_int(year), Value::small_int(days / 7 + 1), Value::small_int(days % 7 + 1)});
  return tuple_type.construct(vm, vm.state(&class_key).as<Class>(), {&parts, 1});
}

template <auto member>
Value get_stored(Vm&, Value self) {
  return Value::small_int(self.as<Moment>()->*member);
}

template <std::int64_t unit, std::int64_t next_unit>
Value get_count(Vm&, Value self) {
  return Value::small_int(self.as<Moment>()->instant % next_unit / unit);
}

Value utc_offset(Vm& vm, Arguments arguments) { return ask_offset(vm, arguments[0].as<Moment>(), "utcoffset"); }
Value summer_offset(Vm& vm, Arguments arguments) { return ask_offset(vm, arguments[0].as<Moment>(), "dst"); }

constexpr PropertySpec day_properties[] = {
    {"year", get_stored<&Moment::year>},
    {"month", get_stored<&Moment::month>},
    {"day", get_stored<&Moment::day>},
};

constexpr PropertySpec clock_properties[] = {
    {"hour", get_count<one_hour, one_day>},
    {"minute", get_count<one_minute, one_hour>},
    {"second", get_count<one_second, one_minute>},
    {"microsecond", get_count<1, one_second>},
    {"tzinfo", [](Vm&, Value self) -> Value { return self.as<Moment>()->zone; }},
    {"fold", get_stored<&Moment::fold>},
};

constexpr FunctionSpec date_methods[] = {
    {"fromisoformat(text, /)", from_iso_format, MethodKind::class_method},
    {"fromordinal(number, /)", from_ordinal, MethodKind::class_method},
    {"isocalendar()", iso_calendar},
    {"isoformat()", date_iso_format},
    {"isoweekday()", weekday<1>},
    {"replace(year=, month=, day=)", replace<has_day>},
    {"strftime(format)", format_by_pattern},
    {"toordinal()", [](Vm&, Arguments arguments) { return Value::small_int(arguments[0].as<Moment>()->day_number()); }},
    {"weekday()", weekday<0>},
};

constexpr FunctionSpec time_methods[] = {
    {"dst()", summer_offset},
    {"fromisoformat(text, /)", from_iso_format, MethodKind::class_method},
    {"isoformat(timespec=)", iso_format},
    {"replace(hour=, minute=, second=, microsecond=, tzinfo=, *, fold=)", replace<has_clock>},
    {"strftime(format)", format_by_pattern},
    {"utcoffset()", utc_offset},
};

constexpr FunctionSpec datetime_methods[] = {
    {"astimezone(tz=)", in_other_zone},
    {"combine(date, time, tzinfo=)", combine, MethodKind::class_method},
    {"date()", date_part},
    {"dst()", summer_offset},
    {"fromtimestamp(timestamp, tz=)", from_timestamp, MethodKind::class_method},
    {"isoformat(sep=, timespec=)", iso_format},
    {"replace(year=, month=, day=, hour=, minute=, second=, microsecond=, tzinfo=, *, fold=)", replace<has_both>},
    {"strptime(text, format, /)", parse_by_pattern, MethodKind::class_method},
    {"time()", time_part<false>},
    {"timestamp()", to_timestamp},
    {"timetz()", time_part<true>},
    {"utcfromtimestamp(timestamp, /)", utc_from_timestamp, MethodKind::class_method},
    {"utcoffset()", utc_offset},
};

}  // namespace

Value new_moment(Vm& vm, Class* type, const Fields& fields) {
  if (type->spec != nullptr) return checked_moment(vm, type, fields);
  const auto number = Value::small_int;
  const Value all[]{number(fields.year),        number(fields.month),  number(fields.day),
                    number(fields.hour),        number(fields.minute), number(fields.second),
                    number(fields.microsecond), fields.zone,           number(fields.fold)};
  Tuple* keywords = fields.fold != 0 ? new_tuple(vm, {intern(vm, "fold")}) : nullptr;
  if (parts_of(type) == has_clock) return call(vm, type, Arguments{all + 3, 5, keywords});
  return call(vm, type, parts_of(type) == has_day ? Arguments{all, 3} : Arguments{all, 8, keywords});
}

Value moment_at(Vm& vm, Class* type, std::int64_t instant, Value zone, int fold) {
  const CalendarDay day = split_day_number(floor_divide(instant, one_day));
  if (day.year < 1 || day.year > last_year) return raise(vm, Error::ValueError, "year {} is out of range", day.year);
  if (!zone.is_none()) MUST(check_zone(vm, zone));
  if (type->spec != nullptr) return allocate_moment(vm, type, instant, day, zone, fold);
  return new_moment(vm, type, allocate_moment(vm, class_for(vm, datetime_type), instant, day, zone, fold)->fields());
}

Value shift_moment(Vm& vm, const Moment* moment, Length length) {
  const Length instant = moment->instant + length;
  if (instant < one_day || instant >= (last_day_number + 1) * one_day)
    return raise(vm, Error::OverflowError, "date value out of range");
  return moment_at(vm, class_of(vm, moment), static_cast<std::int64_t>(instant), moment->zone);
}

Moment* refolded(Vm& vm, const Moment* moment) {
  return copy_moment(vm, class_of(vm, moment), moment, moment->instant, moment->zone, 1 - moment->fold);
}

constinit const TypeSpec date_type{
    .name = "datetime.date",
    .can_subclass = true,
    .trace = trace_fields<Moment, &Moment::zone>,
    .construct = construct_date,
    .repr = moment_repr,
    .str = moment_str,
    .format = format_moment,
    .hash = hash,
    .compare = compare_moments,
    .binary = binary,
    .binary_operators = operator_set(BinaryOperator::add, BinaryOperator::subtract),
    .methods = date_methods,
    .properties = day_properties,
};

constinit const TypeSpec time_type{
    .name = "datetime.time",
    .can_subclass = true,
    .trace = trace_fields<Moment, &Moment::zone>,
    .construct = construct_time,
    .repr = moment_repr,
    .str = moment_str,
    .format = format_moment,
    .hash = hash,
    .compare = compare_moments,
    .methods = time_methods,
    .properties = clock_properties,
};

constinit const TypeSpec datetime_type{
    .name = "datetime.datetime",
    .base = &date_type,
    .can_subclass = true,
    .construct = construct_datetime,
    .methods = datetime_methods,
    .properties = clock_properties,
};

}  // namespace viper::datetime
