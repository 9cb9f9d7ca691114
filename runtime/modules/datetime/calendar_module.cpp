// The module `_calendar`: calendar.h for the library's Viper code.
#include "runtime/modules/datetime/calendar.h"
#include "runtime/objects/tuple.h"

namespace viper {
namespace {

Result<std::int64_t> to_number(Vm& vm, Value value) {
  const std::int64_t number = TRY(to_int64(vm, value));
  if (!Value::fits_small_int(number)) return raise(vm, Error::OverflowError, "date value out of range");
  return number;
}

template <std::int64_t (*function)(std::int64_t)>
Value of_one_number(Vm& vm, Arguments arguments) {
  return new_int(vm, function(TRY(to_number(vm, arguments[0]))));
}

Value days_in_month(Vm& vm, Arguments arguments) {
  const std::int64_t year = TRY(to_number(vm, arguments[0]));
  return Value::small_int(datetime::days_in_month(year, TRY(to_number(vm, arguments[1]))));
}

Value day_number(Vm& vm, Arguments arguments) {
  const std::int64_t year = TRY(to_number(vm, arguments[0]));
  const std::int64_t month = TRY(to_number(vm, arguments[1]));
  return new_int(vm, datetime::day_number(year, month, TRY(to_number(vm, arguments[2]))));
}

Value split_day_number(Vm& vm, Arguments arguments) {
  const auto [year, month, day] = datetime::split_day_number(TRY(to_number(vm, arguments[0])));
  return new_tuple(vm, {Value::small_int(year), Value::small_int(month), Value::small_int(day)});
}

constexpr FunctionSpec functions[] = {
    {"day_number(year, month, day, /)", day_number},
    {"days_in_month(year, month, /)", days_in_month},
    {"first_iso_monday(year, /)", of_one_number<datetime::first_iso_monday>},
    {"split_day_number(number, /)", split_day_number},
    {"weekday_of(number, /)", of_one_number<datetime::weekday_of>},
};

}  // namespace

extern const ModuleSpec calendar_module{.name = "_calendar", .functions = functions};

}  // namespace viper
