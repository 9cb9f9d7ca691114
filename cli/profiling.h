// The flags that show what the JIT did, and the files that they write.
#pragma once

#include <array>
#include <cstdio>
#include <optional>
#include <string>

#include "vjit/vjit.h"

namespace vjit::cli {

class Profiling {
 public:
  static bool has_flag(std::string_view name);

  // These give what is wrong, or "".
  std::string read_flag(const std::string& argument);
  // Before the program runs, so that a bad path wastes no time. `script` is null unless the program is a file.
  std::string start(vjit_vm* vm, const char* script);

  // False, after saying why, if something could not be written.
  bool finish(vjit_vm* vm) const;

 private:
  struct Output {
    const char* flag;
    std::optional<vjit_profile_format> format;  // none for the counters
    std::string path{};
    std::FILE* file = nullptr;
  };

  unsigned tools_ = 0;
  bool prints_table_ = false;
  std::array<Output, 3> outputs_{
      {{"--jit-report", VJIT_PROFILE_HTML}, {"--profile-folded", VJIT_PROFILE_FOLDED}, {"--jit-stats", std::nullopt}}};
};

}  // namespace vjit::cli
