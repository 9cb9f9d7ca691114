// Puts the layers together into a VM that can run code.

#include "embed/machine.h"

#include "interp/calling_place.h"
#include "interp/compiler/compile.h"
#include "interp/main_module.h"
#include "jit/jit.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/int.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"

namespace viper {
namespace {

constexpr char machine_key = 0;

Value read_statistics(Vm& vm, Arguments) {
  const auto* machine = reinterpret_cast<const Machine*>(vm.state(&machine_key).as_small_int());
  Dict* counters = new_dict(vm);
  machine->list_statistics([&]<class Number>(const char* name, Number number) {
    if constexpr (std::is_floating_point_v<Number>) {
      set_name(vm, counters, name, Value::floating(number));
    } else {
      set_name(vm, counters, name, new_int(vm, number));
    }
  });
  return counters;
}

Value is_unfinished(Vm& vm, Arguments arguments) {
  if (!arguments[0].is<Str>()) return raise(vm, Error::TypeError, "expected str, not {}", type_name(vm, arguments[0]));
  return Value::boolean(TRY(needs_more_lines(vm, to_utf8(arguments[0].as<Str>()))));
}

constexpr FunctionSpec vjit_functions[]{{"calling_place(frames_up, /)", calling_place},
                                        {"calling_places(count, /)", calling_places},
                                        {"needs_more_lines(lines, /)", is_unfinished},
                                        {"stats()", read_statistics}};

}  // namespace

Machine::Machine(const Settings& settings, Host& host) : interpreter(vm), fiber_stack_size(settings.fiber_stack_size) {
  vm.host = &host;
  vm.grants = settings.grants;
  vm.may_compile_patterns = settings.jit_is_on;
  timer.set_limit(settings.time_limit);
  if (settings.memory_limit != 0) vm.heap.set_limit(settings.memory_limit);
  interpreter.dump_bytecode = settings.dump_bytecode;
  if (settings.jit_is_on) jit::attach(interpreter, settings.jit_options(), statistics);
  if (settings.stress_gc) vm.heap.set_stress(true);
}

Module* Machine::start() {
  MUST(install_builtins(vm));
  Module* main = install_import_system(vm);
  Module* native_half = TRY(new_native_module(vm, {.name = "_vjit", .functions = vjit_functions}));
  define(vm, native_half, "version", intern(vm, VJIT_VERSION));
  add_library_module(vm, intern(vm, "_vjit"), native_half);
  vm.state(&machine_key) = Value::small_int(reinterpret_cast<std::intptr_t>(this));  // An address has 47 bits.
  return main;
}

}  // namespace viper
