// Reads the arguments of the `vjit` command.
#pragma once

#include <span>
#include <string>

#include "vjit/detail/runner.h"

namespace vjit::cli {

struct CommandLine {
  enum class Request : std::uint8_t { run, help, version, refuse };
  Request request = Request::run;
  std::string problem;  // why it is refused
  detail::Program program;
  bool names_program = false;
  std::string statistics_path;
};

// `arguments` starts after the command's own name. Flags that tune the VM go straight to `runner`.
CommandLine parse_command_line(std::span<char* const> arguments, detail::Runner& runner);

extern const char* const usage_text;

}  // namespace vjit::cli
