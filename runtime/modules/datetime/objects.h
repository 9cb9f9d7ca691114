// The objects of the `datetime` module. Their everyday methods are in C++; datetime.vp adds the rest.
//
// Lengths and offsets are in microseconds. An "instant" counts them from the start of day number 0.
#pragma once

#include <optional>

#include "runtime/modules/datetime/calendar.h"
#include "runtime/objects/class.h"

namespace viper::datetime {

inline constexpr std::int64_t one_second = 1'000'000;
inline constexpr std::int64_t one_minute = 60 * one_second;
inline constexpr std::int64_t one_hour = 60 * one_minute;
inline constexpr std::int64_t one_day = 24 * one_hour;

using Length = __int128;

// A `timedelta`.
struct Duration : Object {
  std::int64_t days;
  std::int64_t rest;  // at least 0, and less than a day

  Length length() const { return Length{days} * one_day + rest; }
};

// What a `date`, a `time` or a `datetime` is made from. A date has no clock, and a time is on the default day.
struct Fields {
  std::int64_t year = 1900;
  std::int64_t month = 1;
  std::int64_t day = 1;
  std::int64_t hour = 0;
  std::int64_t minute = 0;
  std::int64_t second = 0;
  std::int64_t microsecond = 0;
  Value zone = Value::none();
  std::int64_t fold = 0;
};

// A `date`, a `time` or a `datetime`.
struct Moment : Object {
  // In `flags`.
  static constexpr std::uint8_t has_day = 1;
  static constexpr std::uint8_t has_clock = 2;
  static constexpr std::uint8_t has_both = has_day | has_clock;

  Field<Value> zone;
  std::int64_t instant;  // on its own clock
  std::int16_t year;
  std::int8_t month;
  std::int8_t day;
  std::int8_t fold;

  std::int64_t day_number() const { return instant / one_day; }
  std::int64_t clock() const { return instant % one_day; }
  Fields fields() const {
    const std::int64_t seconds = clock() / one_second;
    return {year, month, day, seconds / 3600, seconds / 60 % 60, seconds % 60, instant % one_second, zone, fold};
  }
};

// A `timezone`.
struct FixedZone : Object {
  Field<Duration*> offset;
  Field<Value> name;  // or None
};

extern const TypeSpec duration_type;
extern const TypeSpec date_type;
extern const TypeSpec time_type;
extern const TypeSpec datetime_type;
extern const TypeSpec zone_type;
extern const TypeSpec fixed_zone_type;

// Null unless the value is of that type.
inline Duration* as_duration(const Vm& vm, Value value) {
  return shape_of(vm, value)->native->binary == duration_type.binary ? value.as<Duration>() : nullptr;
}
inline Moment* as_moment(const Vm& vm, Value value) {
  return shape_of(vm, value)->native->trace == date_type.trace ? value.as<Moment>() : nullptr;
}

// Raises OverflowError if it is too long. Without a `type`, it is exactly a `timedelta`.
Duration* new_duration(Vm& vm, Length length, Class* type = nullptr);
std::int64_t hash_of_length(std::int64_t days, std::int64_t rest);

// These check their arguments, and go through the constructor of a subclass.
Value new_moment(Vm& vm, Class* type, const Fields& fields);
Value moment_at(Vm& vm, Class* type, std::int64_t instant, Value zone, int fold = 0);
// `moment + duration`.
Value shift_moment(Vm& vm, const Moment* moment, Length length);
// The same moment with the other value of `fold`.
Moment* refolded(Vm& vm, const Moment* moment);

[[nodiscard]] bool check_zone(Vm& vm, Value zone_or_none);
Value new_fixed_zone(Vm& vm, std::int64_t offset);
// The checked answer of the zone's `utcoffset` or `dst`: a Duration, or None.
Value ask_offset(Vm& vm, const Moment* moment, std::string_view method);
using Offset = std::optional<std::int64_t>;
Result<Offset> utc_offset_of(Vm& vm, const Moment* moment);

// Methods, in zones.cpp.
Value from_timestamp(Vm& vm, Arguments arguments);
Value utc_from_timestamp(Vm& vm, Arguments arguments);
Value to_timestamp(Vm& vm, Arguments arguments);
Value in_other_zone(Vm& vm, Arguments arguments);
// Methods and slots, in text.cpp.
Value date_iso_format(Vm& vm, Arguments arguments);
Value iso_format(Vm& vm, Arguments arguments);
Value from_iso_format(Vm& vm, Arguments arguments);
Value format_by_pattern(Vm& vm, Arguments arguments);
Value parse_by_pattern(Vm& vm, Arguments arguments);
Str* moment_str(Vm& vm, Value self);
Str* moment_repr(Vm& vm, Value self);
Str* format_moment(Vm& vm, Value self, Str* specification);
Str* duration_str(Vm& vm, Value self);
Str* duration_repr(Vm& vm, Value self);
// "+01:30", with seconds and their fraction if there are any.
Str* offset_text(Vm& vm, std::int64_t offset, std::string_view separator);

}  // namespace viper::datetime
