// The life of a `vjit_vm`, its settings and its output.
#include "embed/instance.h"

#include <sched.h>

#include <cmath>
#include <cstdio>
#include <cstring>

#include "runtime/objects/module.h"

using namespace viper;
using State = vjit_vm::State;

namespace viper {
namespace {

constexpr char main_key = 0;

bool is_sound_limit(double seconds) { return seconds >= 0; }

std::chrono::nanoseconds to_duration(double seconds) {
  constexpr double century = 3.2e9;
  return std::chrono::nanoseconds(static_cast<std::int64_t>(std::ceil(std::min(seconds, century) * 1e9)));
}

struct Configuration {
  Settings settings;
  bool has_console = false;
  bool is_buffered = true;
};

std::string apply_flag(std::string_view flag, Configuration& configuration) {
  struct Tuning {
    std::string_view name;
    std::string (Settings::*apply)(std::string_view value);
  };
  static constexpr Tuning tunings[]{{"--jit", &Settings::set_jit_mode},
                                    {"--jit-param", &Settings::set_jit_parameters},
                                    {"--jit-dump", &Settings::add_dumps},
                                    {"--stress", &Settings::add_stress}};
  if (flag == "-u") configuration.is_buffered = false;
  if (flag == "-u" || flag.empty()) return {};
  const std::string name(flag.substr(0, flag.find('=')));
  for (const Tuning& tuning : tunings) {
    if (tuning.name != name) continue;
    if (flag.size() <= name.size() + 1) return name + " needs a value, as in " + name + "=VALUE";
    const std::string problem = (configuration.settings.*tuning.apply)(flag.substr(name.size() + 1));
    return problem.empty() ? problem : name + ": " + problem;
  }
  return "unknown flag " + name;
}

// Gives what is wrong with the options, or "".
std::string configure(const vjit_options* given, Configuration& configuration) {
  vjit_options options{};
  if (given != nullptr) {
    if (given->size < offsetof(vjit_options, time_limit)) return "start the options from VJIT_OPTIONS_INIT";
    if (given->size > sizeof options) return "the options are those of a later version of vjit";
    std::memcpy(&options, given, given->size);
  }
  if (!is_sound_limit(options.time_limit)) return "the time limit must not be negative";
  if ((options.grants & ~unsigned{VJIT_GRANT_ALL}) != 0) return "unknown grant";
  constexpr std::string_view modes[]{"on", "off", "eager"};
  const auto mode = std::bit_cast<unsigned>(options.jit);
  if (mode >= std::size(modes)) return "unknown JIT mode";

  Settings& settings = configuration.settings;
  settings.set_jit_mode(modes[mode]);
  settings.time_limit = to_duration(options.time_limit);
  settings.memory_limit = options.memory_limit;
  if (options.fiber_stack_size != 0) settings.fiber_stack_size = options.fiber_stack_size;
  settings.grants = {.files = (options.grants & VJIT_GRANT_FILES) != 0,
                     .environment = (options.grants & VJIT_GRANT_ENVIRONMENT) != 0,
                     .disk_imports = (options.grants & VJIT_GRANT_DISK_IMPORTS) != 0,
                     .process = (options.grants & VJIT_GRANT_PROCESS) != 0};
  configuration.has_console = (options.grants & VJIT_GRANT_CONSOLE) != 0;
  for (std::string_view rest = options.tuning != nullptr ? options.tuning : ""; !rest.empty();) {
    const std::string_view flag = rest.substr(0, rest.find(' '));
    if (std::string problem = apply_flag(flag, configuration); !problem.empty()) return problem;
    rest.remove_prefix(std::min(flag.size() + 1, rest.size()));
  }
  return {};
}

bool start(vjit_vm& api, Configuration& configuration) {
  if (configuration.has_console) api.output.console.emplace();
  if (configuration.has_console && !configuration.is_buffered) api.output.console->disable_buffering();
  // The limits are for scripts, however tight they are.
  const std::size_t memory_limit = std::exchange(configuration.settings.memory_limit, 0);
  const std::chrono::nanoseconds time_limit = std::exchange(configuration.settings.time_limit, {});
  api.machine.emplace(configuration.settings, api.output);
  {
    const HostCall call(*api.machine);
    api.host.attach(api.vm());
    api.handles.start(api.vm());
    api.main = TRY(api.machine->start());
    api.vm().state(&main_key) = api.main;
  }
  api.machine->timer.set_limit(time_limit);
  api.default_memory_limit = api.vm().heap.limit();
  if (memory_limit != 0) api.vm().heap.set_limit(memory_limit);
  api.interruptible = &*api.machine;
  return true;
}

void close(vjit_vm& api) {
  api.state = State::closed;
  api.interruptible = nullptr;
  while (api.interrupters != 0) sched_yield();
  api.output.flush(Host::Stream::output);
  api.handles.close();
  api.profiler.reset();
  api.machine.reset();
  api.classes = {};
  api.host.destroy_later(std::exchange(api.output.sink_context, {}));
  api.host.destroy_what_is_due();
  vjit_let_go(&api);
}

vjit_status enter_nested(vjit_vm& api, Access access, ErasedBody run, const void* body) {
  const HostCall call(*api.machine);
  Vm& vm = api.vm();
  HostFunction* const running = api.host.running_function;
  Exception* const raised = std::exchange(vm.execution.pending, nullptr);
  bool succeeded = false;
  if (running != nullptr && running->is_leaf && access == Access::script) {
    static_cast<void>(misuse(api, running->name + "() was declared a leaf, so it may not call back into the VM"));
  } else {
    const int pins = running != nullptr && running->direct != nullptr && running->takes_memory ? 1 : 0;
    if (access != Access::raises) note_reentry(api);
    api.host.pins += pins;
    succeeded = run(body, vm);
    api.host.pins -= pins;
  }
  const vjit_status status = succeeded ? VJIT_OK : note_failure(api);
  api.host.running_function = running;
  vm.execution.pending = raised;
  // The host function cannot swallow a stop.
  if (running != nullptr && vm.execution.is_stopping()) static_cast<void>(raise_stop(vm, vm.execution.stop));
  return status;
}

vjit_status recover_memory(vjit_vm& api, vjit_status status) {
  try {
    collect_between_calls(*api.machine);
    return status;
  } catch (const std::bad_alloc&) {
    return abandon(api);
  }
}

template <class Action>
void from_any_thread(vjit_vm* api, Action action) {
  if (api == nullptr) return;
  ++api->interrupters;
  if (Machine* machine = api->interruptible) action(*machine);
  --api->interrupters;
}

}  // namespace

int Output::write(Stream stream, std::string_view bytes) {
  if (sink == nullptr) {
    owner_.host.has_chores |= console.has_value();
    return console ? console->write(stream, bytes) : 0;
  }
  if (bytes.empty() || owner_.state != State::open) return 0;
  // A sink is called from the middle of things, where no script code may run.
  HostFunction* const outer = std::exchange(owner_.host.running_function, nullptr);
  owner_.state = State::in_sink;
  const int error_number =
      sink(sink_context.context, stream == Stream::error ? VJIT_STDERR : VJIT_STDOUT, bytes.data(), bytes.size());
  if (owner_.state == State::in_sink) owner_.state = State::open;
  owner_.host.running_function = outer;
  return error_number;
}

void Output::note_lack_of_memory() { owner_.host.has_chores = owner_.host.has_lacked_memory = true; }

void note_reentry(vjit_vm& api) {
  if (HostFunction* running = api.running_function(); running != nullptr && running->direct != nullptr)
    running->note_reentry(api.vm());
}

vjit_status enter_erased(vjit_vm* api, Access access, ErasedBody run, const void* body) {
  if (is_idle(api)) return enter_idle(*api, [=](Vm& vm) { return run(body, vm); });
  if (api == nullptr || api->state != State::open) return refuse_entry(api);
  return enter_nested(*api, access, run, body);
}

vjit_status do_chores(vjit_vm& api, vjit_status status) {
  if (std::exchange(api.host.has_lacked_memory, false) && api.state == State::open)
    status = recover_memory(api, status);

  api.host.has_chores = false;
  if (api.state == State::closing) {
    close(api);
    return VJIT_CLOSED;
  }
  api.output.flush(Host::Stream::output);
  vjit_hold(&api);  // A destructor may destroy the VM itself.
  api.host.destroy_what_is_due();
  if (!api.exists()) status = VJIT_CLOSED;
  vjit_let_go(&api);
  return status;
}

// The system had no memory for the runtime's own tables, which may now be half updated.
vjit_status abandon(vjit_vm& api) {
  api.state = State::broken;
  api.last.error = {VJIT_OUT_OF_MEMORY, "MemoryError", "the process is out of memory",
                    "MemoryError: the process is out of memory", 0};
  api.last.is_described = true;
  return VJIT_OUT_OF_MEMORY;
}

}  // namespace viper

const char* vjit_version() { return VJIT_VERSION; }

bool vjit_check_options(const vjit_options* options, char* problem, size_t size) {
  Configuration configuration;
  const std::string complaint = configure(options, configuration);
  if (problem != nullptr) std::snprintf(problem, size, "%s", complaint.c_str());
  return complaint.empty();
}

vjit_status vjit_create(const vjit_options* options, vjit_vm** vm) {
  if (vm == nullptr) return VJIT_MISUSE;
  *vm = nullptr;
  try {
    Configuration configuration;
    if (!configure(options, configuration).empty()) return VJIT_MISUSE;
    auto api = std::make_unique<vjit_vm>();
    if (!start(*api, configuration)) return VJIT_OUT_OF_MEMORY;
    *vm = api.release();
    return VJIT_OK;
  } catch (const std::bad_alloc&) {
    return VJIT_OUT_OF_MEMORY;
  }
}

void vjit_destroy(vjit_vm* vm) {
  if (vm == nullptr || vm->state == State::closing || vm->state == State::closed) return;
  if (!Execution::is_running(vm->vm().execution.call_number)) return close(*vm);
  vm->state = State::closing;
  vm->host.has_chores = true;
  interrupt(*vm->machine);
}

void vjit_hold(vjit_vm* vm) {
  if (vm != nullptr) vm->holders.fetch_add(1, std::memory_order_relaxed);
}

void vjit_let_go(vjit_vm* vm) {
  if (vm != nullptr && vm->holders.fetch_sub(1, std::memory_order_acq_rel) == 1) delete vm;
}

vjit_status vjit_set_time_limit(vjit_vm* vm, double seconds) {
  if (vm == nullptr || vm->state != State::open) return refuse_entry(vm);
  if (!is_sound_limit(seconds))
    return enter(vm, Access::raises, [=](Vm&) -> bool { return misuse(*vm, "the time limit must not be negative"); });
  vm->machine->timer.set_limit(to_duration(seconds));
  return VJIT_OK;
}

vjit_status vjit_set_memory_limit(vjit_vm* vm, size_t bytes) {
  if (vm == nullptr || vm->state != State::open) return refuse_entry(vm);
  vm->vm().heap.set_limit(bytes != 0 ? bytes : vm->default_memory_limit);
  return VJIT_OK;
}

void vjit_interrupt(vjit_vm* vm) {
  from_any_thread(vm, [](Machine& machine) { interrupt(machine); });
}

void vjit_keyboard_interrupt(vjit_vm* vm) {
  from_any_thread(vm, [](Machine& machine) { machine.vm.execution.request_poll(PollReason::keyboard_interrupt); });
}

vjit_status vjit_collect(vjit_vm* api, bool full) {
  return enter(api, Access::script, [full](Vm& vm) {
    full ? vm.engine->collect_thoroughly() : vm.heap.collect(false);
    return handle_poll(vm);
  });
}

size_t vjit_memory_used(vjit_vm* vm) { return vm != nullptr && vm->exists() ? vm->vm().heap.bytes_in_use() : 0; }

size_t vjit_counters(vjit_vm* vm, vjit_counter* counters, size_t capacity) {
  size_t count = 0;
  if (vm == nullptr || !vm->exists()) return count;
  vm->machine->list_statistics([&](const char* name, auto number) {
    if (counters != nullptr && count < capacity)
      counters[count] = {name, static_cast<double>(number), std::is_integral_v<decltype(number)>};
    ++count;
  });
  return count;
}

vjit_status vjit_set_output(vjit_vm* api, vjit_sink sink, void* context, vjit_destructor destroy) {
  Offer offer(context, destroy);
  return enter(api, Access::data, [&](Vm&) {
    api->output.flush(Host::Stream::output);
    api->output.sink = sink;
    api->host.destroy_later(std::exchange(api->output.sink_context, offer.take()));
    return true;
  });
}
