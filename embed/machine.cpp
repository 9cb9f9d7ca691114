// Puts the layers together into a VM that can run code.

#include "embed/machine.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "interp/main_module.h"
#include "jit/jit.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/int.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"

namespace viper {
namespace {

constexpr std::size_t kibibyte = 1024;
constexpr char machine_key = 0;

// The lowest address to which this thread's stack can grow.
std::uintptr_t end_of_stack() {
  if (gettid() == getpid()) {
    // For the main thread pthread_getattr_np parses /proc, which is slow. The program's name is at the top of its
    // stack.
    constexpr rlim_t size_if_unlimited = rlim_t{1} << 30;
    constexpr std::size_t longest_name = 8 * kibibyte;
    rlimit limit{};
    getrlimit(RLIMIT_STACK, &limit);
    return getauxval(AT_EXECFN) + longest_name - std::min(limit.rlim_cur, size_if_unlimited);
  }
  pthread_attr_t attributes;
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<std::uintptr_t>(lowest);
}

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

constexpr FunctionSpec vjit_functions[]{{"stats()", read_statistics}};

}  // namespace

Machine::Machine(const Settings& settings, Host& host) : interpreter(vm) {
  vm.host = &host;
  interpreter.dump_bytecode = settings.dump_bytecode;
  if (settings.jit_is_on) jit::attach(interpreter, settings.jit_options(), statistics);
  if (settings.stress_gc) vm.heap.set_stress(true);
}

void Machine::enter(std::uintptr_t stack_base) {
  const std::uintptr_t end = end_of_stack();
  // The margin is for what runs between two checks, GMP above all. A tiny stack has to make do with less.
  const std::size_t margin = std::min(256 * kibibyte, (stack_base - end) / 2);
  Execution& execution = vm.execution;
  execution.stack_base = stack_base;
  execution.stack_limit = end + margin;
  execution.low_stack = execution.stack_limit + std::min(512 * kibibyte, (stack_base - execution.stack_limit) / 2);
  execution.poll_word = execution.low_stack;
  if (execution.poll_is_due()) execution.request_poll(0);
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
