// The `_string` module, which lets `string.Formatter` use the parser behind `str.format`.
#include "runtime/text/formatting.h"

namespace viper {
namespace {

template <Value (*parse)(Vm& vm, Str* text)>
Value parse_argument(Vm& vm, Arguments arguments) {
  if (arguments[0].is<Str>()) return parse(vm, arguments[0].as<Str>());
  return raise(vm, Error::TypeError, "expected str, got {}", type_name(vm, arguments[0]));
}

constexpr FunctionSpec functions[] = {
    {"formatter_parser(pattern, /)", parse_argument<parse_brace_pattern>},
    {"formatter_field_name_split(name, /)", parse_argument<split_field_name>},
};

}  // namespace

extern const ModuleSpec string_module{.name = "_string", .functions = functions};

}  // namespace viper
