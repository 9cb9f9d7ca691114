// Reads the arguments of the `vjit` command. Flags end at the program: what follows it is the program's own.

#include "cli/command_line.h"

#include <charconv>
#include <cmath>
#include <optional>

namespace vjit::cli {

const char* const usage_text = R"(usage: vjit [flags] [SCRIPT | -c CODE | -m MODULE | -] [ARGUMENT...]

Runs a Viper program. Without one, shows a prompt on a terminal, and else reads it from standard input.

  -c CODE                 run the given source text
  -m MODULE               run a module, or a package's __main__
  -i                      show a prompt, after the program if there is one
  -u                      do not buffer standard output
  -h, --help              print this text
  -V, --version           print the version

  --time-limit=SECONDS    stop the program after that long, with a traceback and status 124
  --memory-limit=SIZE     raise MemoryError beyond that many bytes, as in 512K, 64M or 2G
  --sandbox               no files, environment, standard input or imports from disk

  --jit-report=FILE       write an HTML page: time for each line, the compiled code, and advice
  --profile               print where the time went to standard error
  --profile-folded=FILE   write the sampled stacks, for a flame graph
  --jit-log               print a line for each trace, abort and invalidation
  --perf-map              name compiled code for perf, in /tmp/perf-PID.map
  --gdb-frames            name compiled code for gdb, and let it unwind through that

  --jit=on|off|eager      'on' is the default; 'eager' traces at the first chance
  --jit-param=NAME=VALUE  threshold, bridge_threshold, trace_limit, retrace_limit,
                          max_retrace_guards, code_limit, or disable=PASS,... for optimizer passes
  --jit-dump=STAGE,...    print bytecode, recorded, optimized or asm to standard error
  --jit-stats=FILE        write the JIT's counters as JSON at exit
  --stress=gc|guards      collect very often, or take guard exits at random

VJITPATH lists further folders to import from, separated by colons.
)";

namespace {

using Request = CommandLine::Request;

// Reads a positive number from the start of `text`, and leaves the rest there.
std::optional<double> take_number(std::string_view& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  text.remove_prefix(static_cast<std::size_t>(end - text.begin()));
  return error == std::errc() && number > 0 && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::optional<double> parse_seconds(std::string_view text) {
  const std::optional<double> seconds = take_number(text);
  return text.empty() ? seconds : std::nullopt;
}

std::optional<std::size_t> parse_size(std::string_view text) {
  std::optional<double> bytes = take_number(text);
  if (!bytes) return std::nullopt;
  constexpr std::string_view units = "KkMmGg";
  if (const std::size_t unit = text.empty() ? units.npos : units.find(text[0]); unit != units.npos) {
    *bytes *= static_cast<double>(std::size_t{1} << 10 * (unit / 2 + 1));
    text.remove_prefix(1);
  }
  if (!text.empty() || *bytes < 1 || *bytes > 0x1p62) return std::nullopt;
  return static_cast<std::size_t>(*bytes);
}

class Parser {
 public:
  explicit Parser(std::span<char* const> arguments) : rest_(arguments) {}

  CommandLine parse() {
    while (!rest_.empty() && result_.request == Request::run && !result_.names_program) read_argument(take());
    if (!result_.names_program) result_.arguments.push_back("");
    result_.arguments.insert(result_.arguments.end(), rest_.begin(), rest_.end());
    result_.arguments.push_back(nullptr);
    return std::move(result_);
  }

 private:
  const char* take() {
    const char* first = rest_.front();
    rest_ = rest_.subspan(1);
    return first;
  }

  void refuse(std::string problem) {
    result_.request = Request::refuse;
    result_.problem = std::move(problem);
  }

  void set_program(vjit_program_kind kind, const char* target, const char* first_argument) {
    result_.names_program = true;
    result_.kind = kind;
    result_.target = target;
    result_.arguments = {first_argument};
  }

  void read_argument(const char* text) {
    const std::string argument = text;
    if (argument == "-h" || argument == "--help") {
      result_.request = Request::help;
    } else if (argument == "-V" || argument == "--version") {
      result_.request = Request::version;
    } else if (argument == "-i") {
      result_.asks_for_prompt = true;
    } else if (argument == "--sandbox") {
      result_.is_sandboxed = true;
    } else if (argument == "--") {
      if (!rest_.empty()) read_script(take());
    } else if (argument.starts_with("-c") || argument.starts_with("-m")) {
      const bool is_source = argument[1] == 'c';
      if (argument.size() == 2 && rest_.empty()) return refuse(argument + " needs an argument");
      set_program(is_source ? VJIT_PROGRAM_SOURCE : VJIT_PROGRAM_MODULE, argument.size() == 2 ? take() : text + 2,
                  is_source ? "-c" : "-m");
    } else if (argument.starts_with('-') && argument != "-") {
      read_flag(argument);
    } else {
      read_script(text);
    }
  }

  void read_script(const char* path) {
    set_program(std::string_view(path) == "-" ? VJIT_PROGRAM_STDIN : VJIT_PROGRAM_FILE, path, path);
  }

  void read_flag(const std::string& argument) {
    const std::size_t equals = argument.find('=');
    const std::string name = argument.substr(0, equals);
    if (Profiling::has_flag(name)) {
      if (std::string problem = result_.profiling.read_flag(argument); !problem.empty()) refuse(std::move(problem));
      return;
    }
    if (name == "--sandbox") return refuse("--sandbox takes no value");
    if (name != "--time-limit" && name != "--memory-limit") return read_tuning(argument);

    const std::string value = equals == std::string::npos ? "" : argument.substr(equals + 1);
    if (value.empty()) return refuse(name + " needs a value, as in " + name + "=VALUE");
    if (name == "--time-limit") {
      result_.time_limit = parse_seconds(value).value_or(0);
      if (result_.time_limit == 0) refuse(name + ": expected a positive number of seconds, not '" + value + "'");
    } else {
      result_.memory_limit = parse_size(value).value_or(0);
      if (result_.memory_limit == 0) refuse(name + ": expected a size such as 512K, 64M or 2G, not '" + value + "'");
    }
  }

  void read_tuning(const std::string& flag) {
    result_.tuning += flag + " ";
    const vjit_options options = result_.options();
    if (char problem[512]; !vjit_check_options(&options, problem, sizeof problem)) refuse(problem);
  }

  std::span<char* const> rest_;
  CommandLine result_;
};

}  // namespace

vjit_options CommandLine::options() const {
  return {.size = sizeof(vjit_options),
          .time_limit = time_limit,
          .memory_limit = memory_limit,
          .grants = is_sandboxed ? VJIT_GRANT_CONSOLE : VJIT_GRANT_ALL,
          .tuning = tuning.c_str()};
}

CommandLine parse_command_line(std::span<char* const> arguments) { return Parser(arguments).parse(); }

}  // namespace vjit::cli
