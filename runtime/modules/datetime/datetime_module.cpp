// The module `_datetime`: the classes, and what datetime.vp needs to complete them.
#include "runtime/modules/datetime/objects.h"
#include "runtime/modules/extending.h"
#include "runtime/objects/str.h"

namespace viper {
namespace datetime {
namespace {

constexpr const TypeSpec* types[] = {&date_type,       &datetime_type, &duration_type,
                                     &fixed_zone_type, &time_type,     &zone_type};

Value compact_offset(Vm& vm, Arguments arguments) {
  const Moment* moment = as_moment(vm, arguments[0]);
  const Offset offset = moment == nullptr ? Offset() : TRY(utc_offset_of(vm, moment));
  return offset ? offset_text(vm, *offset, "") : vm.empty_str;
}

constexpr FunctionSpec functions[] = {
    {"compact_offset(moment, /)", compact_offset},
    {"extending(additions, /)",
     [](Vm& vm, Arguments arguments) { return extend_native_class(vm, types, arguments[0]); }},
};

}  // namespace
}  // namespace datetime

extern const ModuleSpec datetime_module{
    .name = "_datetime", .functions = datetime::functions, .types = datetime::types};

}  // namespace viper
