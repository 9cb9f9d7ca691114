// Reads the arguments of the `vjit` command. Flags end at the program: what follows it is the program's own.

#include "cli/command_line.h"

namespace vjit::cli {

const char* const usage_text = R"(usage: vjit [flags] [SCRIPT | -c CODE | -m MODULE | -] [ARGUMENT...]

Runs a Viper program. Without one, or with '-', reads it from standard input.

  -c CODE                 run the given source text
  -m MODULE               run a module, or a package's __main__
  -u                      do not buffer standard output
  -h, --help              print this text
  -V, --version           print the version

  --jit=on|off|eager      'on' is the default; 'eager' traces at the first chance
  --jit-param=NAME=VALUE  threshold, bridge_threshold, trace_limit, retrace_limit,
                          max_retrace_guards, or disable=PASS,... for optimizer passes
  --jit-dump=STAGE,...    print bytecode, recorded, optimized or asm to standard error
  --jit-stats=FILE        write the JIT's counters as JSON at exit
  --stress=gc|guards      collect very often, or take guard exits at random

VJITPATH lists further folders to import from, separated by colons.
)";

namespace {

using detail::Program;
using detail::Runner;
using Request = CommandLine::Request;

struct TuningFlag {
  std::string_view name;
  std::string (Runner::*apply)(std::string_view value);
};

constexpr TuningFlag tuning_flags[]{
    {"--jit", &Runner::set_jit_mode},
    {"--jit-param", &Runner::set_jit_parameters},
    {"--jit-dump", &Runner::add_dumps},
    {"--stress", &Runner::add_stress},
};

class Parser {
 public:
  Parser(std::span<char* const> arguments, Runner& runner) : rest_(arguments), runner_(runner) {}

  CommandLine parse() {
    while (!rest_.empty() && result_.request == Request::run && !result_.names_program) read_argument(take());
    if (!result_.names_program) result_.program.arguments.emplace_back();
    result_.program.arguments.insert(result_.program.arguments.end(), rest_.begin(), rest_.end());
    return std::move(result_);
  }

 private:
  std::string take() {
    const char* first = rest_.front();
    rest_ = rest_.subspan(1);
    return first;
  }

  void refuse(std::string problem) {
    result_.request = Request::refuse;
    result_.problem = std::move(problem);
  }

  void set_program(Program::Kind kind, const std::string& target, const std::string& first_argument) {
    result_.program = {.kind = kind, .target = target, .arguments = {first_argument}};
    result_.names_program = true;
  }

  void read_argument(const std::string& argument) {
    if (argument == "-h" || argument == "--help") {
      result_.request = Request::help;
    } else if (argument == "-V" || argument == "--version") {
      result_.request = Request::version;
    } else if (argument == "-u") {
      runner_.disable_buffering();
    } else if (argument == "--") {
      if (!rest_.empty()) read_script(take());
    } else if (argument.starts_with("-c") || argument.starts_with("-m")) {
      const std::string flag = argument.substr(0, 2);
      if (argument == flag && rest_.empty()) return refuse(flag + " needs an argument");
      const Program::Kind kind = flag == "-c" ? Program::Kind::command : Program::Kind::module;
      set_program(kind, argument == flag ? take() : argument.substr(2), flag);
    } else if (argument.starts_with('-') && argument != "-") {
      read_flag_with_value(argument);
    } else {
      read_script(argument);
    }
  }

  void read_script(const std::string& path) {
    set_program(path == "-" ? Program::Kind::standard_input : Program::Kind::file, path, path);
  }

  void read_flag_with_value(const std::string& argument) {
    const std::size_t equals = argument.find('=');
    const std::string name = argument.substr(0, equals);
    const TuningFlag* tuning = nullptr;
    for (const TuningFlag& flag : tuning_flags)
      if (flag.name == name) tuning = &flag;
    if (tuning == nullptr && name != "--jit-stats") return refuse("unknown flag " + name);

    // The value may not be the next argument: `--jit-stats script.vp` would overwrite the script.
    const std::string value = equals == std::string::npos ? "" : argument.substr(equals + 1);
    if (value.empty()) return refuse(name + " needs a value, as in " + name + "=VALUE");
    if (tuning == nullptr) {
      result_.statistics_path = value;
    } else if (const std::string problem = (runner_.*tuning->apply)(value); !problem.empty()) {
      refuse(name + ": " + problem);
    }
  }

  std::span<char* const> rest_;
  Runner& runner_;
  CommandLine result_;
};

}  // namespace

CommandLine parse_command_line(std::span<char* const> arguments, Runner& runner) {
  return Parser(arguments, runner).parse();
}

}  // namespace vjit::cli
