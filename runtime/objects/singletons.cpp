// The types of None, NotImplemented and Ellipsis.
#include "runtime/objects/str.h"

namespace viper {
namespace {

Value give_singleton(Vm& vm, Arguments arguments, const char* type, Value singleton) {
  if (arguments.count != 0 || arguments.keywords != nullptr)
    return raise(vm, Error::TypeError, "{} takes no arguments", type);
  return singleton;
}

Str* singleton_repr(Vm& vm, Value self) {
  return new_latin1_str(vm, self.is_none() ? "None" : self.is_not_implemented() ? "NotImplemented" : "Ellipsis");
}

// A string tells `copy` that the object is a global.
constexpr FunctionSpec global_methods[] = {
    {"__reduce__()", [](Vm& vm, Arguments arguments) -> Value { return singleton_repr(vm, arguments[0]); }},
};

}  // namespace

constinit const TypeSpec none_type{
    .name = "NoneType",
    .layout = Layout::none,
    .construct = [](Vm& vm, Class*, Arguments given) { return give_singleton(vm, given, "NoneType", Value::none()); },
    .repr = singleton_repr,
    .truth = [](Vm&, Value) -> Result<bool> { return false; },
};

constinit const TypeSpec not_implemented_type{
    .name = "NotImplementedType",
    .layout = Layout::not_implemented,
    .construct =
        [](Vm& vm, Class*, Arguments given) {
          return give_singleton(vm, given, "NotImplementedType", Value::not_implemented());
        },
    .repr = singleton_repr,
    .truth = [](Vm&, Value) -> Result<bool> { return true; },
    .methods = global_methods,
};

constinit const TypeSpec ellipsis_type{
    .name = "ellipsis",
    .layout = Layout::ellipsis,
    .construct = [](Vm& vm, Class*,
                    Arguments given) { return give_singleton(vm, given, "EllipsisType", Value::ellipsis()); },
    .repr = singleton_repr,
    .methods = global_methods,
};

}  // namespace viper
