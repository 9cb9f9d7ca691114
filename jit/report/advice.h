// Says in the script's own terms what keeps it from being fast.
//
// Invariant: each finding rests on something that the JIT saw or did, and its time on samples.
#pragma once

#include "jit/profiler/profile.h"

namespace viper::jit {

// In a finding's text, this goes around what is code. No script's text has it, once `printable`.
inline constexpr char code_mark = '\x01';

struct Finding {
  std::string_view topic;
  Profile::Line line;
  std::string text;
  std::string remedy;
  Ticks ticks = 0;
  const TraceRecord* trace = nullptr;  // that shows it best
};

// The costliest comes first.
std::vector<Finding> advise(const Journal& journal, const Profile& profile);

}  // namespace viper::jit
