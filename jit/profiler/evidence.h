// Takes down, while the objects are still there to look at, what the report's advice is later drawn from.
#pragma once

#include "jit/profiler/journal.h"

namespace viper::jit {

// Notes the types that the last step is about to work on, and the result of the one before.
void note_types(Journal& journal, Recorder& recorder, std::span<Step> steps);

// Finds why each allocation that is left in the trace is there.
void note_escapes(const Vm& vm, const Trace& optimized, TraceRecord& record);

// What the watchpoint watches, found among the constants of a trace that depends on it.
Change identify_change(const Vm& vm, const Watchpoint* watchpoint, std::span<const Value> constants);

}  // namespace viper::jit
