#include "cli/profiling.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

namespace vjit::cli {
namespace {

struct Flag {
  std::string_view name;
  unsigned tool;
};
constexpr std::array flags{Flag{"--profile", VJIT_TOOL_SAMPLER},
                           Flag{"--profile-folded", VJIT_TOOL_SAMPLER},
                           Flag{"--jit-report", VJIT_TOOL_REPORT},
                           Flag{"--jit-log", VJIT_TOOL_LOG},
                           Flag{"--perf-map", VJIT_TOOL_PERF_MAP},
                           Flag{"--gdb-frames", VJIT_TOOL_GDB_FRAMES},
                           Flag{"--jit-stats", 0}};

bool is_same_file(const char* first, const char* second) {
  struct stat one{};
  struct stat other{};
  return first != nullptr && stat(first, &one) == 0 && stat(second, &other) == 0 && S_ISREG(one.st_mode) &&
         one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

std::string counters_as_json(vjit_vm* vm) {
  std::vector<vjit_counter> counters(vjit_counters(vm, nullptr, 0));
  vjit_counters(vm, counters.data(), counters.size());
  std::string json;
  for (const auto& [name, value, is_whole] : counters) {
    json += (json.empty() ? "\n  \"" : ",\n  \"") + std::string(name) + "\": ";
    json += is_whole ? std::to_string(static_cast<long long>(value)) : std::to_string(value);
  }
  return "{" + json + "\n}\n";
}

}  // namespace

bool Profiling::has_flag(std::string_view name) { return std::ranges::count(flags, name, &Flag::name) != 0; }

std::string Profiling::read_flag(const std::string& argument) {
  const std::string name = argument.substr(0, argument.find('='));
  tools_ |= std::ranges::find(flags, name, &Flag::name)->tool;
  prints_table_ |= name == "--profile";
  for (Output& output : outputs_) {
    if (name != output.flag) continue;
    // The path may not be the next argument: `--jit-stats script.vp` would overwrite the script.
    output.path = argument.substr(std::min(name.size() + 1, argument.size()));
    return output.path.empty() ? name + " needs a value, as in " + name + "=FILE" : "";
  }
  return name == argument ? "" : name + " takes no value";
}

std::string Profiling::start(vjit_vm* vm, const char* script) {
  for (Output& output : outputs_) {
    if (output.path.empty()) continue;
    const std::string problem = std::string(output.flag) + ": cannot write to '" + output.path + "': ";
    if (is_same_file(script, output.path.c_str())) return problem + "it is the script";
    for (const Output& other : outputs_) {
      if (other.file != nullptr && is_same_file(other.path.c_str(), output.path.c_str()))
        return problem + other.flag + " writes there";
    }
    output.file = std::fopen(output.path.c_str(), "we");
    if (output.file == nullptr) return problem + std::strerror(errno);
  }
  return tools_ == 0 || vjit_start_profile(vm, tools_) == VJIT_OK ? "" : vjit_last_error(vm)->message;
}

bool Profiling::finish(vjit_vm* vm) const {
  if (const char* table = prints_table_ ? vjit_profile_text(vm, VJIT_PROFILE_TABLE) : nullptr)
    std::fputs(table, stderr);
  bool has_succeeded = true;
  for (const Output& output : outputs_) {
    if (output.file == nullptr) continue;
    const std::string counters = output.format ? "" : counters_as_json(vm);
    errno = ENOMEM;
    const char* text = output.format ? vjit_profile_text(vm, *output.format) : counters.c_str();
    if (text != nullptr && std::fputs(text, output.file) >= 0 && std::fclose(output.file) == 0) continue;
    std::fprintf(stderr, "vjit: %s: cannot write to '%s': %s\n", output.flag, output.path.c_str(),
                 std::strerror(errno));
    has_succeeded = false;
  }
  return has_succeeded;
}

}  // namespace vjit::cli
