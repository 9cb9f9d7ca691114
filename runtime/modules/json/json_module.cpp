// The `_json` module, which the `json` package wraps.
#include "runtime/modules/json/native.h"

namespace viper {
namespace {

template <bool ensure_ascii>
Value quote(Vm& vm, Arguments arguments) {
  if (arguments[0].is<Str>()) return json::quote(vm, arguments[0].as<Str>(), ensure_ascii);
  return raise(vm, Error::TypeError, "first argument must be a string, not {}", type_name(vm, arguments[0]));
}

constexpr FunctionSpec functions[] = {
    {"scan(text, index, decoder, /)", json::scan},     {"scanstring(text, index, strict=, /)", json::scan_string},
    {"write(value, encoder, indent, /)", json::write}, {"encode_basestring(text, /)", quote<false>},
    {"encode_basestring_ascii(text, /)", quote<true>},
};

}  // namespace

extern const ModuleSpec json_module{.name = "_json", .functions = functions};

}  // namespace viper
