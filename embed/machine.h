// Puts the layers together into a VM that can run code.
#pragma once

#include "embed/settings.h"
#include "embed/watchdog.h"
#include "interp/interpreter.h"
#include "runtime/gc/collector.h"
#include "runtime/vm.h"

namespace viper {

// The members are destroyed from the last to the first, as they must be.
struct Machine {
  Machine(const Settings& settings, Host& host);

  // Installs the builtins and `_vjit`, and gives the empty `__main__`.
  Module* start();

  // Calls `report(name, number)` for each counter of the JIT and of the heap.
  template <class Report>
  void list_statistics(Report report) const {
#define VIPER_REPORT_COUNTER(name) report(#name, statistics.name);
    VIPER_JIT_COUNTERS(VIPER_REPORT_COUNTER)
#undef VIPER_REPORT_COUNTER
    report("compile_seconds", statistics.compile_seconds);
    report("bytes_allocated", static_cast<std::int64_t>(vm.heap.bytes_allocated()));
    report("collections", static_cast<std::int64_t>(vm.heap.collections()));
    report("pause_seconds", vm.heap.collector().pause_seconds);
    report("longest_pause_seconds", vm.heap.collector().longest_pause_seconds);
  }

  jit::Statistics statistics;
  Vm vm;
  Interpreter interpreter;
  CallTimer timer{vm};
  std::size_t fiber_stack_size;
};

}  // namespace viper
