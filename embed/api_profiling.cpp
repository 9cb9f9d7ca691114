// The C interface to the profiler, the JIT's log and report, and the symbols for perf and gdb.
#include "embed/instance.h"

using namespace viper;

namespace {

bool is_in_call(vjit_vm* api) {
  return api != nullptr && api->exists() && Execution::is_running(api->vm().execution.call_number);
}

}  // namespace

vjit_status vjit_start_profile(vjit_vm* api, unsigned tools) {
  const bool is_nested = is_in_call(api);
  return enter(api, Access::raises, [=](Vm& vm) -> bool {
    if (is_nested) return misuse(*api, "a profile can start only between calls");
    if (tools == 0 || tools >= 2 * VJIT_TOOL_GDB_FRAMES)
      return misuse(*api, "the tools must be one or more of VJIT_TOOL_...");
    const auto wants = [=](unsigned tool) { return (tools & tool) != 0; };
    api->profiler.reset();
    api->profiler =
        jit::make_profiler(api->machine->interpreter, {.samples = wants(VJIT_TOOL_SAMPLER | VJIT_TOOL_REPORT),
                                                       .reports = wants(VJIT_TOOL_REPORT),
                                                       .writes_perf_map = wants(VJIT_TOOL_PERF_MAP),
                                                       .tells_debugger = wants(VJIT_TOOL_GDB_FRAMES),
                                                       .logs = wants(VJIT_TOOL_LOG)});
    const std::string problem = api->profiler->start();
    if (problem.empty()) return true;
    api->profiler.reset();
    return raise(vm, Error::OSError, "{}", problem);
  });
}

vjit_status vjit_stop_profile(vjit_vm* api) {
  const bool is_nested = is_in_call(api);
  return enter(api, Access::raises, [=](Vm&) -> bool {
    if (is_nested) return misuse(*api, "a profile can stop only between calls");
    if (api->profiler) api->profiler->stop();
    return true;
  });
}

const char* vjit_profile_text(vjit_vm* api, vjit_profile_format format) {
  if (api == nullptr || api->state != vjit_vm::State::open || !api->profiler) return nullptr;
  jit::Profiler& profiler = *api->profiler;
  try {
    switch (format) {
      case VJIT_PROFILE_TABLE: return (api->profile_text = profiler.profile()).c_str();
      case VJIT_PROFILE_FOLDED: return (api->profile_text = profiler.folded_stacks()).c_str();
      case VJIT_PROFILE_HTML: return (api->profile_text = profiler.report()).c_str();
      case VJIT_PROFILE_LOG: return (api->profile_text = profiler.log()).c_str();
    }
  } catch (const std::bad_alloc&) {
    api->profile_text = {};
  }
  return nullptr;
}
