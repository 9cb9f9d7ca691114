// The proleptic Gregorian calendar, in which day number 1 is Monday 1 January of the year 1.
#pragma once

#include "runtime/objects/int.h"

namespace viper::datetime {

inline constexpr std::int64_t last_year = 9999;
inline constexpr std::int64_t last_day_number = 3'652'059;

// The arithmetic counts years from March, which puts the leap day last. This many days lie between then and day 1.
inline constexpr std::int64_t march_to_january = 305;

constexpr std::int64_t days_in_month(std::int64_t year, std::int64_t month) {
  if (month == 2) return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

constexpr std::int64_t day_number(std::int64_t year, std::int64_t month, std::int64_t day) {
  if (month < 3) --year;
  const std::int64_t leap_days = floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400);
  return year * 365 + leap_days + (153 * (month < 3 ? month + 9 : month - 3) + 2) / 5 + day - 1 - march_to_january;
}

struct CalendarDay {
  std::int64_t year;
  std::int32_t month;
  std::int32_t day;
};

constexpr CalendarDay split_day_number(std::int64_t number) {
  constexpr std::int64_t days_in_era = 146'097;  // 400 years
  const std::int64_t era = floor_divide(number + march_to_january, days_in_era);
  auto day = static_cast<std::uint32_t>(number + march_to_january - era * days_in_era);
  const std::uint32_t year = (day - day / 1460 + day / 36'524 - day / 146'096) / 365;
  day -= year * 365 + year / 4 - year / 100;
  const std::uint32_t month = (5 * day + 2) / 153;
  return {era * 400 + year + (month >= 10 ? 1 : 0), static_cast<std::int32_t>(month >= 10 ? month - 9 : month + 3),
          static_cast<std::int32_t>(day - (153 * month + 2) / 5 + 1)};
}

// Monday is 0.
constexpr std::int64_t weekday_of(std::int64_t number) { return floor_modulo(number + 6, 7); }

constexpr std::int64_t first_iso_monday(std::int64_t year) {
  const std::int64_t fourth = day_number(year, 1, 4);
  return fourth - weekday_of(fourth);
}

}  // namespace viper::datetime
