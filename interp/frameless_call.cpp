#include "interp/frameless_call.h"

#include "interp/helpers.h"
#include "interp/interpreter.h"

namespace viper {
namespace {

template <class Call>
Value on_behalf_of(Vm& vm, Bytecode* caller, Call make_call) {
  const FramelessCall*& innermost = interpreter_of(vm).frameless_call;
  const FramelessCall this_call{caller, vm.execution.frame, innermost};
  innermost = &this_call;
  const Value result = make_call();
  innermost = this_call.outer;
  return result;
}

}  // namespace

Value call_without_frame(Vm& vm, Arguments arguments) {
  return on_behalf_of(vm, arguments[0].as<Bytecode>(),
                      [&] { return helpers::call_first(vm, arguments.without_first()); });
}

Value call_unpacked_without_frame(Vm& vm, Bytecode* caller, Value callee, Value positional, Value keywords) {
  return on_behalf_of(vm, caller, [&] { return helpers::call_unpacked(vm, callee, positional, keywords); });
}

}  // namespace viper
