// The classes `tzinfo` and `timezone`, and converting between zones, local time and timestamps.
#include <cerrno>
#include <cmath>
#include <ctime>

#include "runtime/modules/datetime/objects.h"
#include "runtime/modules/native_type.h"
#include "runtime/objects/float.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/text.h"

namespace viper::datetime {
namespace {

constexpr std::int64_t epoch = day_number(1970, 1, 1) * one_day;
constexpr char utc_key = 0;

bool is_fixed(const Vm& vm, Value zone) { return class_of(vm, zone)->spec == &fixed_zone_type; }
std::int64_t length_of_offset(const Duration* offset) { return offset->days * one_day + offset->rest; }

bool check_offset(Vm& vm, Duration* offset, bool shows_it) {
  if (offset->length() > -one_day && offset->length() < one_day) return true;
  return raise(vm, Error::ValueError,
               "offset must be a timedelta strictly between -timedelta(hours=24) and timedelta(hours=24){}{}.",
               shows_it ? ", not " : "", shows_it ? TRY(repr_of(vm, offset)) : vm.empty_str);
}

// ---- timezone

Value fixed_zone(Vm& vm, Duration* offset, Value name) {
  MUST(check_offset(vm, offset, true));
  const bool is_utc = name.is_none() && offset->length() == 0;
  if (is_utc && vm.state(&utc_key)) return vm.state(&utc_key);
  auto* zone = allocate_instance<FixedZone>(vm, class_for(vm, fixed_zone_type));
  zone->offset.set(zone, offset);
  zone->name.set(zone, name);
  if (is_utc) vm.state(&utc_key) = zone;
  return zone;
}

Value construct_fixed_zone(Vm& vm, Class*, Arguments arguments) {
  std::array<Value, 2> bound;
  MUST(bind_native(vm, "timezone(offset, name=)", arguments, bound));
  const auto [offset, name] = bound;
  if (as_duration(vm, offset) == nullptr)
    return raise(vm, Error::TypeError, "timezone() argument 1 must be datetime.timedelta, not {}",
                 type_name(vm, offset));
  if (name && !name.is<Str>())
    return raise(vm, Error::TypeError, "timezone() argument 2 must be str, not {}", type_name(vm, name));
  return fixed_zone(vm, offset.as<Duration>(), name ? name : Value::none());
}

Str* fixed_zone_name(Vm& vm, Value self) {
  const auto* zone = self.as<FixedZone>();
  if (!zone->name->is_none()) return zone->name->as<Str>();
  const std::int64_t offset = length_of_offset(zone->offset);
  return format_message(vm, "UTC{}", {offset == 0 ? vm.empty_str : TRY(offset_text(vm, offset, ":"))});
}

Str* fixed_zone_repr(Vm& vm, Value self) {
  if (self == vm.state(&utc_key)) return new_str(vm, "datetime.timezone.utc");
  const auto* zone = self.as<FixedZone>();
  Str* offset = TRY(repr_of(vm, zone->offset));
  if (zone->name->is_none()) return format_message(vm, "datetime.timezone({})", {offset});
  return format_message(vm, "datetime.timezone({}, {})", {offset, TRY(repr_of(vm, zone->name))});
}

Value compare_fixed_zones(Vm& vm, Comparison comparison, Value self, Value other) {
  if (!is_fixed(vm, other) || (comparison != Comparison::equal && comparison != Comparison::not_equal))
    return Value::not_implemented();
  return duration_type.compare(vm, comparison, self.as<FixedZone>()->offset, other.as<FixedZone>()->offset);
}

constexpr PropertySpec fixed_zone_properties[] = {
    {"_offset", [](Vm&, Value self) -> Value { return self.as<FixedZone>()->offset; }},
    {"_name", [](Vm&, Value self) -> Value { return self.as<FixedZone>()->name; }},
};

// ---- Local time

Result<tm> local_parts(Vm& vm, std::int64_t utc_instant) {
  const time_t seconds = floor_divide(utc_instant - epoch, one_second);
  tm parts{};
  if (localtime_r(&seconds, &parts) == nullptr) return raise_os_error(vm, errno);
  return parts;
}

Result<std::int64_t> local_offset(Vm& vm, std::int64_t utc_instant) {
  return TRY(local_parts(vm, utc_instant)).tm_gmtoff * one_second;
}

// Where the clocks change, `fold` chooses between the offsets before and after.
Result<std::int64_t> local_to_utc(Vm& vm, std::int64_t instant, int fold) {
  const std::int64_t chosen = TRY(local_offset(vm, fold == 0 ? instant - one_day : instant + one_day));
  if (TRY(local_offset(vm, instant - chosen)) == chosen) return instant - chosen;
  const std::int64_t other = TRY(local_offset(vm, fold == 0 ? instant + one_day : instant - one_day));
  return instant - (TRY(local_offset(vm, instant - other)) == other ? other : chosen);
}

// ---- Conversions

Result<std::int64_t> utc_instant_of(Vm& vm, const Moment* moment) {
  if (const Offset offset = TRY(utc_offset_of(vm, moment))) return moment->instant - *offset;
  return local_to_utc(vm, moment->instant, moment->fold);
}

Value seen_from(Vm& vm, Class* type, std::int64_t utc_instant, Value zone) {
  if (zone.is_absent_or_none()) {
    const std::int64_t offset = TRY(local_offset(vm, utc_instant));
    const bool is_repeated = TRY(local_to_utc(vm, utc_instant + offset, 0)) != utc_instant;
    return moment_at(vm, type, utc_instant + offset, Value::none(), is_repeated ? 1 : 0);
  }
  const Value utc = TRY(moment_at(vm, type, utc_instant, zone));
  if (!is_fixed(vm, zone) || type->spec == nullptr) return call_method(vm, zone, "fromutc", {utc});
  const Length offset = zone.as<FixedZone>()->offset->length();
  return offset == 0 ? utc : shift_moment(vm, utc.as<Moment>(), offset);
}

Result<std::int64_t> instant_of_timestamp(Vm& vm, Value timestamp) {
  const double seconds =
      is_any_float(timestamp) ? float_of(timestamp) : TRY(int_to_double(vm, TRY(to_index_value(vm, timestamp))));
  if (std::isnan(seconds)) return raise(vm, Error::ValueError, "Invalid value NaN (not a number)");
  if (std::fabs(seconds) >= 0x1p63)
    return raise(vm, Error::OverflowError, "timestamp out of range for platform time_t");
  const auto whole = static_cast<std::int64_t>(seconds);
  if (std::fabs(seconds) > 1e12) {
    const std::int64_t year = split_day_number(epoch / one_day + floor_divide(whole, one_day / one_second)).year;
    return std::abs(year) > INT32_MAX ? raise_os_error(vm, EOVERFLOW)
                                      : raise(vm, Error::ValueError, "year {} is out of range", year);
  }
  return epoch + whole * one_second + std::lrint((seconds - static_cast<double>(whole)) * one_second);
}

}  // namespace

bool check_zone(Vm& vm, Value zone) {
  return zone.is_none() || is_fixed(vm, zone) || is_native(vm, zone, zone_type) ||
         raise(vm, Error::TypeError, "tzinfo argument must be None or of a tzinfo subclass, not type '{}'",
               type_name(vm, zone));
}

Value new_fixed_zone(Vm& vm, std::int64_t offset) {
  return fixed_zone(vm, TRY(new_duration(vm, offset)), Value::none());
}

Value ask_offset(Vm& vm, const Moment* moment, std::string_view method) {
  const Value zone = moment->zone;
  if (zone.is_none()) return zone;
  if (is_fixed(vm, zone)) return method == "dst" ? Value::none() : zone.as<FixedZone>()->offset;
  const Value offset = TRY(call_method(vm, zone, method, {moment->flags == Moment::has_both ? moment : Value::none()}));
  if (offset.is_none()) return offset;
  if (as_duration(vm, offset) == nullptr)
    return raise(vm, Error::TypeError, "tzinfo.{}() must return None or timedelta, not '{}'", method,
                 type_name(vm, offset));
  MUST(check_offset(vm, offset.as<Duration>(), false));
  return offset;
}

Result<Offset> utc_offset_of(Vm& vm, const Moment* moment) {
  if (is_fixed(vm, moment->zone)) return Offset(length_of_offset(moment->zone->as<FixedZone>()->offset));
  const Value offset = TRY(ask_offset(vm, moment, "utcoffset"));
  return offset.is_none() ? Offset() : length_of_offset(offset.as<Duration>());
}

Value from_timestamp(Vm& vm, Arguments arguments) {
  return seen_from(vm, arguments[0].as<Class>(), TRY(instant_of_timestamp(vm, arguments[1])), arguments[2]);
}

Value utc_from_timestamp(Vm& vm, Arguments arguments) {
  return moment_at(vm, arguments[0].as<Class>(), TRY(instant_of_timestamp(vm, arguments[1])), Value::none());
}

Value to_timestamp(Vm& vm, Arguments arguments) {
  const auto* moment = arguments[0].as<Moment>();
  const std::int64_t length = TRY(utc_instant_of(vm, moment)) - epoch;
  if (!moment->zone->is_none())
    return int_binary(vm, BinaryOperator::divide, new_int(vm, length), Value::small_int(one_second));
  // For local time, CPython rounds the fraction by itself.
  return Value::floating(static_cast<double>(floor_divide(length, one_second)) +
                         static_cast<double>(floor_modulo(length, one_second)) / one_second);
}

Value in_other_zone(Vm& vm, Arguments arguments) {
  const auto* moment = arguments[0].as<Moment>();
  Value zone = arguments[1] ? arguments[1] : Value::none();
  MUST(check_zone(vm, zone));
  if (!zone.is_none() && zone == moment->zone) return moment;
  std::int64_t instant = TRY(utc_instant_of(vm, moment));
  // A local time that the clocks skipped is read with the offset on the other side of the gap, as in CPython.
  if (moment->zone->is_none()) instant = moment->instant - TRY(local_offset(vm, instant));
  if (instant < one_day || instant / one_day > last_day_number)
    return raise(vm, Error::OverflowError, "date value out of range");
  if (zone.is_none()) {
    const tm local = TRY(local_parts(vm, instant));
    zone = TRY(fixed_zone(vm, TRY(new_duration(vm, Length{local.tm_gmtoff} * one_second)), new_str(vm, local.tm_zone)));
  }
  return seen_from(vm, class_of(vm, moment), instant, zone);
}

constinit const TypeSpec zone_type{
    .name = "datetime.tzinfo",
    .can_subclass = true,
    .construct = [](Vm& vm, Class* type, Arguments) -> Value { return allocate_instance<Object>(vm, type); },
};

constinit const TypeSpec fixed_zone_type{
    .name = "datetime.timezone",
    .base = &zone_type,
    .trace = trace_fields<FixedZone, &FixedZone::offset, &FixedZone::name>,
    .construct = construct_fixed_zone,
    .repr = fixed_zone_repr,
    .str = fixed_zone_name,
    .hash = [](Vm& vm, Value self) { return duration_type.hash(vm, self.as<FixedZone>()->offset); },
    .compare = compare_fixed_zones,
    .properties = fixed_zone_properties,
};

}  // namespace viper::datetime
