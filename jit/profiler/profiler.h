// Watches one VM for whichever tools are wanted, and gives what they found.
#pragma once

#include <memory>
#include <string>

namespace viper {
class Interpreter;
}

namespace viper::jit {

struct Tools {
  bool samples = false;
  bool reports = false;  // keeps traces, and the evidence for advice
  bool writes_perf_map = false;
  bool tells_debugger = false;
  bool logs = false;  // a line on the VM's error stream for each trace, abort and invalidation
};

// A VM has at most one running. It must stop before the interpreter is destroyed.
class Profiler {
 public:
  virtual ~Profiler() = default;

  // Between calls, on the thread that will run the scripts. Gives what went wrong, or "".
  virtual std::string start() = 0;
  // Not while a trace is being recorded or compiled code runs.
  virtual void stop() = 0;

  // These tell of all that has happened so far.
  virtual std::string profile() = 0;
  virtual std::string folded_stacks() = 0;
  virtual std::string report() = 0;
  virtual std::string log() const = 0;
};

std::unique_ptr<Profiler> make_profiler(Interpreter& interpreter, const Tools& tools);

}  // namespace viper::jit
