// A VM for tests of limits and faults, which runs source text and keeps what it prints.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "embed/host_call.h"

#include "runtime/objects/dict.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/traceback_printer.h"

namespace viper::testing {

class Sandbox final : private Host {
 public:
  explicit Sandbox(const Settings& settings = {}) : machine(settings, *this) {
    const HostCall call(machine);
    globals_ = machine.start()->globals;
    machine.vm.state(this) = globals_;
  }

  // What it prints, followed by the last line of the traceback if it fails.
  std::string run(std::string_view source) {
    std::string printed = call_with(source);
    if (std::exchange(has_lacked_memory_, false)) collect_between_calls(machine);
    return printed;
  }

  Machine machine;
  std::string traceback;
  std::function<void()> on_signal;  // called when the script prints "!" by itself

 private:
  [[gnu::noinline]] std::string call_with(std::string_view source) {
    const HostCall call(machine);
    Vm& vm = machine.vm;
    const std::size_t start = output_.size();
    Code* code = vm.engine->compile(source, true, intern(vm, "<test>"), CompileMode::file);
    if (code == nullptr || !vm.engine->run_code(code, globals_, globals_)) {
      traceback = describe_exception(vm, take_pending(vm));
      output_ += traceback.substr(traceback.rfind('\n', traceback.size() - 2) + 1);
    }
    std::string printed = output_.substr(start);
    output_.resize(start);
    return printed;
  }

  int write(Stream, std::string_view bytes) override {
    if (bytes.starts_with('!') && on_signal) on_signal();
    output_ += bytes;
    return 0;
  }
  int flush(Stream) override { return 0; }
  void note_lack_of_memory() override { has_lacked_memory_ = true; }

  bool has_lacked_memory_ = false;
  Dict* globals_ = nullptr;
  std::string output_;
};

inline Settings in_mode(std::string_view mode) {
  Settings settings;
  settings.set_jit_mode(mode);
  return settings;
}

inline constexpr const char* spin = "while True: pass";
inline constexpr const char* timed_out = "TimeLimitExceeded: the time limit was exceeded\n";
inline constexpr const char* interrupted = "Interrupted: the host interrupted the script\n";

}  // namespace viper::testing
