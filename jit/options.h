// How the JIT can be tuned, and what it counts.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace viper::jit {

enum class PassName : std::uint8_t { rewrite, bounds, guards, pure, heap, virtuals, peeling, dead_code };
inline constexpr std::array<std::string_view, 8> pass_names{"rewrite", "bounds",   "guards",  "pure",
                                                            "heap",    "virtuals", "peeling", "dead_code"};

struct Options {
  std::int32_t threshold = 120;        // runs of a loop or function before it is traced
  std::int32_t bridge_threshold = 30;  // failures of a guard before it is traced from
  std::int32_t trace_limit = 4000;     // recorded operations after which a trace is cut
  std::int32_t retrace_limit = 5;      // further labels that one loop may gain
  std::int32_t max_retrace_guards = 200;
  std::int32_t code_limit = 64 << 20;  // bytes of machine code, after which new hot code is interpreted
  std::uint32_t disabled_passes = 0;   // one bit for each PassName

  bool stress_guards = false;
  bool dump_recorded = false;
  bool dump_optimized = false;
  bool dump_assembly = false;

  bool is_enabled(PassName pass) const { return ((disabled_passes >> static_cast<unsigned>(pass)) & 1) == 0; }
  void make_eager() { threshold = bridge_threshold = 1; }
};

#define VIPER_JIT_COUNTERS(ROW) \
  ROW(loops) ROW(functions) ROW(bridges) ROW(retraces) ROW(aborts) ROW(guard_exits) ROW(invalidations) ROW(code_bytes)

struct Statistics {
#define VIPER_AS_COUNTER(name) std::int64_t name = 0;
  VIPER_JIT_COUNTERS(VIPER_AS_COUNTER)
  double compile_seconds = 0;
};

}  // namespace viper::jit
