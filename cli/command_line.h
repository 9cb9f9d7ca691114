// Reads the arguments of the `vjit` command.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/profiling.h"
#include "vjit/vjit.h"

namespace vjit::cli {

struct CommandLine {
  enum class Request : std::uint8_t { run, help, version, refuse };
  Request request = Request::run;
  std::string problem;  // why it is refused

  bool names_program = false;
  bool asks_for_prompt = false;
  vjit_program_kind kind = VJIT_PROGRAM_STDIN;
  std::string target;
  std::vector<const char*> arguments;  // for sys.argv, ending in a null

  double time_limit = 0;
  std::size_t memory_limit = 0;
  bool is_sandboxed = false;
  std::string tuning;  // the flags that the VM reads itself
  Profiling profiling;

  // It points into this.
  vjit_options options() const;
};

// `arguments` starts after the command's own name.
CommandLine parse_command_line(std::span<char* const> arguments);

extern const char* const usage_text;

}  // namespace vjit::cli
