// `_time`: the clocks and the C library's calendar. time.vp wraps the plain tuples in `struct_time`.

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <ctime>

#include "runtime/objects/float.h"
#include "runtime/objects/int.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/stop.h"

namespace viper {
namespace {

constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

std::int64_t read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * nanoseconds_per_second + now.tv_nsec;
}

template <clockid_t clock>
Value seconds(Vm&, Arguments) {
  return Value::floating(static_cast<double>(read_clock(clock)) / nanoseconds_per_second);
}

template <clockid_t clock>
Value nanoseconds(Vm& vm, Arguments) {
  return new_int(vm, read_clock(clock));
}

Result<double> to_seconds(Vm& vm, Value number) {
  const double amount =
      is_any_float(number) ? float_of(number) : TRY(int_to_double(vm, TRY(to_index_value(vm, number))));
  if (std::isnan(amount)) return raise(vm, Error::ValueError, "Invalid value NaN (not a number)");
  if (std::fabs(amount) >= 0x1p63) return raise(vm, Error::OverflowError, "timestamp out of range for platform time_t");
  return amount;
}

Value sleep(Vm& vm, Arguments arguments) {
  const double duration = TRY(to_seconds(vm, arguments[0]));
  if (duration < 0) return raise(vm, Error::ValueError, "sleep length must be non-negative");
  constexpr double longest = 0x1p62;  // in nanoseconds, over a century
  const std::int64_t end = read_clock(CLOCK_MONOTONIC) +
                           static_cast<std::int64_t>(std::min(std::ceil(duration * nanoseconds_per_second), longest));
  for (std::int64_t rest = 0; (rest = end - read_clock(CLOCK_MONOTONIC)) > 0;) {
    wait_for_poll(vm, rest);
    MUST(poll(vm));
  }
  return Value::none();
}

// (seconds, is_local) gives the nine fields, the zone's name and its offset.
Value split_time(Vm& vm, Arguments arguments) {
  const auto moment = static_cast<time_t>(std::floor(TRY(to_seconds(vm, arguments[0]))));
  tm parts{};
  const bool is_local = arguments[1] == Value::boolean(true);
  if (is_local) tzset();
  if ((is_local ? localtime_r : gmtime_r)(&moment, &parts) == nullptr) return raise_os_error(vm, errno);
  const auto number = Value::small_int;
  return new_tuple(
      vm, {number(parts.tm_year + std::int64_t{1900}), number(parts.tm_mon + 1), number(parts.tm_mday),
           number(parts.tm_hour), number(parts.tm_min), number(parts.tm_sec), number((parts.tm_wday + 6) % 7),
           number(parts.tm_yday + 1), number(parts.tm_isdst), new_str(vm, parts.tm_zone), number(parts.tm_gmtoff)});
}

Result<tm> to_parts(Vm& vm, Value fields, const char* caller) {
  if (!fields.is<Tuple>()) return raise(vm, Error::TypeError, "Tuple or struct_time argument required");
  if (fields.as<Tuple>()->length != 9) return raise(vm, Error::TypeError, "{}(): illegal time tuple argument", caller);
  int numbers[9];
  for (int index = 0; index < 9; ++index) {
    const std::int64_t number = TRY(to_clamped_int64(vm, fields.as<Tuple>()->at(index)));
    if (number < INT32_MIN + 1900 || number >= INT32_MAX)
      return raise(vm, Error::OverflowError, "time field out of range");
    numbers[index] = static_cast<int>(number);
  }
  return tm{.tm_sec = numbers[5],
            .tm_min = numbers[4],
            .tm_hour = numbers[3],
            .tm_mday = numbers[2],
            .tm_mon = numbers[1] - 1,
            .tm_year = numbers[0] - 1900,
            .tm_wday = (numbers[6] + 1) % 7,
            .tm_yday = numbers[7] - 1,
            .tm_isdst = numbers[8]};
}

Value make_time(Vm& vm, Arguments arguments) {
  tm parts = TRY(to_parts(vm, arguments[0], "mktime"));
  parts.tm_wday = -1;  // Stays so on failure; a result of -1 is also a valid time.
  const time_t moment = mktime(&parts);
  if (parts.tm_wday == -1) return raise(vm, Error::OverflowError, "mktime argument out of range");
  return Value::floating(static_cast<double>(moment));
}

// The C library indexes its tables of names with these. Zero is allowed for "not known".
bool check_ranges(Vm& vm, tm& parts) {
  if (parts.tm_mon == -1) parts.tm_mon = 0;
  if (parts.tm_mday == 0) parts.tm_mday = 1;
  if (parts.tm_yday == -1) parts.tm_yday = 0;
  const struct {
    const char* name;
    int value, lowest, highest;
  } fields[]{{"month", parts.tm_mon, 0, 11},        {"day of month", parts.tm_mday, 1, 31},
             {"hour", parts.tm_hour, 0, 23},        {"minute", parts.tm_min, 0, 59},
             {"seconds", parts.tm_sec, 0, 61},      {"day of week", parts.tm_wday, 0, 6},
             {"day of year", parts.tm_yday, 0, 365}};
  for (const auto& field : fields)
    if (field.value < field.lowest || field.value > field.highest)
      return raise(vm, Error::ValueError, "{} out of range", field.name);
  return true;
}

// (pattern, fields, zone or None, offset or None)
Value format_time(Vm& vm, Arguments arguments) {
  if (!arguments[0].is<Str>())
    return raise(vm, Error::TypeError, "strftime() argument 1 must be str, not {}", type_name(vm, arguments[0]));
  tm parts = TRY(to_parts(vm, arguments[1], "strftime"));
  MUST(check_ranges(vm, parts));
  const std::string zone = arguments[2].is<Str>() ? to_utf8(arguments[2].as<Str>()) : "";
  if (arguments[2].is<Str>()) parts.tm_zone = zone.c_str();
  if (arguments[3].is_small_int()) parts.tm_gmtoff = arguments[3].as_small_int();

  // The leading space tells an empty result from one that did not fit.
  const std::string pattern = " " + to_utf8(arguments[0].as<Str>());
  if (pattern.find('\0') != std::string::npos) return raise(vm, Error::ValueError, "embedded null character");
  for (std::size_t size = 256 + 2 * pattern.size(); size <= 1024 * pattern.size(); size *= 2) {
    MUST(poll(vm) && check_allocation(vm, size, 1));
    std::string text(size, '\0');
    if (const std::size_t length = strftime(text.data(), size, pattern.c_str(), &parts))
      return new_str(vm, std::string_view(text).substr(1, length - 1));
  }
  return vm.empty_str;
}

constexpr FunctionSpec functions[]{
    {"time()", seconds<CLOCK_REALTIME>},
    {"time_ns()", nanoseconds<CLOCK_REALTIME>},
    {"monotonic()", seconds<CLOCK_MONOTONIC>},
    {"monotonic_ns()", nanoseconds<CLOCK_MONOTONIC>},
    {"perf_counter()", seconds<CLOCK_MONOTONIC>},
    {"perf_counter_ns()", nanoseconds<CLOCK_MONOTONIC>},
    {"process_time()", seconds<CLOCK_PROCESS_CPUTIME_ID>},
    {"process_time_ns()", nanoseconds<CLOCK_PROCESS_CPUTIME_ID>},
    {"thread_time()", seconds<CLOCK_THREAD_CPUTIME_ID>},
    {"thread_time_ns()", nanoseconds<CLOCK_THREAD_CPUTIME_ID>},
    {"sleep(seconds, /)", sleep},
    {"mktime(fields, /)", make_time},
    {"split_time(seconds, is_local, /)", split_time},
    {"format_time(pattern, fields, zone, offset, /)", format_time},
};

}  // namespace

extern const ModuleSpec time_module{.name = "_time", .functions = functions};

}  // namespace viper
