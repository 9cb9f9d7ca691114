// Sums the samples by line and by function, and prints them.
#pragma once

#include "jit/profiler/call_tree.h"

namespace viper::jit {

struct Profile {
  Profile(const Journal& journal, const CallTree& tree);

  struct Cost {
    Times self;
    Ticks total = 0;  // with what it calls; recursion counts once
  };
  using Line = std::pair<const SourceFile*, std::int32_t>;
  struct Function {
    Line start;
    std::string name;
    auto operator<=>(const Function&) const = default;
  };

  Times times;
  std::int64_t sample_count;
  std::map<Line, Cost> lines;
  std::map<Function, Cost> functions;
  // Time in the library counts for the script's own instruction that called it.
  std::map<Position, Times> own_positions;
  std::map<Position, Ticks> library_calls;  // that part alone
};

std::string profile_text(const Profile& profile);
// One line for each stack, with its milliseconds, as flame graph tools read them.
std::string folded_stacks(const Journal& journal, const CallTree& tree);

}  // namespace viper::jit
