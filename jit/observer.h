// All that the driver knows of the tools that watch it: the profiler, the log, the report and the symbols for perf and
// gdb. Without an observer, each of these calls is one test of a null pointer.
#pragma once

#include "jit/optimizer/optimizer.h"
#include "jit/unit.h"

namespace viper::jit {

class Recorder;

// A trace that has just been installed.
struct Compilation {
  enum class Kind : std::uint8_t { function, loop, retrace, bridge };
  Kind kind;
  const Unit& unit;
  const Trace& optimized;
  std::string_view decision;
  const Listing& listing;
};

class Observer {
 public:
  virtual ~Observer() = default;

  // Recordings nest. Between these two, the calls below concern the innermost.
  virtual void begin_recording(Recorder& recorder, Bytecode* outermost, const GuardDescriptor* origin) = 0;
  virtual void end_recording() = 0;
  // Before each instruction.
  virtual void on_step() = 0;
  // Says what the backend is to leave in the listing.
  virtual void prepare(Listing& listing) = 0;
  virtual void on_compiled(const Compilation& compilation, const Backend& backend) = 0;
  virtual void on_abandoned(std::string_view why) = 0;

  // The frame stands at a hot loop or entry, which is left to the interpreter.
  virtual void on_refused(const Frame& frame, const char* why) = 0;
  // After the code that depended on it has been invalidated.
  virtual void on_watchpoint(const Watchpoint* watchpoint) = 0;

  // In place of `Backend::enter`.
  virtual Value enter(Backend& backend, const void* native_entry) = 0;
  virtual void on_exit(const GuardDescriptor& guard) = 0;

  // Whether the addresses of invalid code must not be used again.
  bool pins_code = false;
};

}  // namespace viper::jit
