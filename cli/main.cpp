// The `vjit` command: what belongs to the process rather than to the VM, namely signals, limits and the exit status.

#include <sys/resource.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "cli/command_line.h"
#include "cli/terminal.h"

namespace vjit::cli {
namespace {

#ifdef VJIT_CHECKED
constexpr bool is_checked_build = true;
#else
constexpr bool is_checked_build = false;
#endif

constexpr int status_of_bad_usage = 2;

// Signal and exit handlers take no argument, so what they need has to be global.
struct {
  vjit_vm* vm = nullptr;
  const Profiling* profiling = nullptr;
} process;

int refuse(const std::string& problem) {
  std::fprintf(stderr, "vjit: %s\nTry 'vjit --help' for more information.\n", problem.c_str());
  return status_of_bad_usage;
}

void handle_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Without SA_RESTART, so that Ctrl-C also ends a sleep or a read.
  struct sigaction action{};
  action.sa_handler = [](int) { vjit_keyboard_interrupt(process.vm); };
  struct sigaction inherited{};
  sigaction(SIGINT, &action, &inherited);
  if (inherited.sa_handler == SIG_IGN) sigaction(SIGINT, &inherited, nullptr);  // A job in the background.
}

// Compiled recursion uses the native stack. Linux leaves at least 128 MiB free below it, so it can grow that far.
void enlarge_stack() {
  constexpr rlim_t usual_size = rlim_t{8} << 20;
  constexpr rlim_t wanted_size = rlim_t{96} << 20;
  rlimit limit{};
  if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur != usual_size || limit.rlim_max < wanted_size) return;
  limit.rlim_cur = wanted_size;
  setrlimit(RLIMIT_STACK, &limit);
}

std::vector<std::string> folders_from_environment() {
  std::vector<std::string> folders;
  const char* setting = std::getenv("VJITPATH");
  for (std::string_view rest = setting != nullptr ? setting : ""; !rest.empty();) {
    const std::string_view folder = rest.substr(0, rest.find(':'));
    if (!folder.empty()) folders.emplace_back(folder);
    rest.remove_prefix(folder.size() + (folder.size() < rest.size() ? 1 : 0));
  }
  return folders;
}

std::string own_path() {
  char path[PATH_MAX];
  const ssize_t length = readlink("/proc/self/exe", path, sizeof path);
  return {path, length > 0 ? static_cast<std::size_t>(length) : 0};
}

vjit_outcome run_program(const CommandLine& command) {
  const std::vector<std::string> folders = folders_from_environment();
  std::vector<const char*> folder_names;
  for (const std::string& folder : folders) folder_names.push_back(folder.c_str());
  folder_names.push_back(nullptr);
  const std::string executable = own_path();
  vjit_program program{command.kind, command.target.c_str(), command.arguments.data(), folder_names.data(),
                       executable.c_str()};
  const bool greets = !command.names_program && isatty(STDIN_FILENO) == 1;
  if (greets) std::fprintf(stderr, "vjit %s (Viper, a subset of Python 3.11). Ctrl-D leaves.\n", vjit_version());
  std::optional<Terminal> terminal;
  if (greets || command.asks_for_prompt) {
    program.read_line = Terminal::read_line;
    program.reader_context = &terminal.emplace(process.vm);
  }
  vjit_outcome outcome{};
  if (vjit_run_program(process.vm, &program, &outcome) == VJIT_OK) return outcome;
  std::fprintf(stderr, "vjit: %s\n", vjit_last_error(process.vm)->text);
  return {EXIT_FAILURE, false};
}

int run(CommandLine& command) {
  if (!is_checked_build) enlarge_stack();
  const vjit_options options = command.options();
  if (vjit_create(&options, &process.vm) != VJIT_OK) {
    std::fputs("vjit: MemoryError: there is not enough memory to start\n", stderr);
    return EXIT_FAILURE;
  }
  const char* script = command.kind == VJIT_PROGRAM_FILE ? command.target.c_str() : nullptr;
  if (const std::string problem = command.profiling.start(process.vm, script); !problem.empty()) return refuse(problem);
  process.profiling = &command.profiling;
  std::at_quick_exit([] { process.profiling->finish(process.vm); });  // For `os._exit`.
  handle_signals();

  vjit_outcome outcome = run_program(command);
  if (!command.profiling.finish(process.vm) && outcome.exit_status == 0) outcome.exit_status = EXIT_FAILURE;
  std::signal(SIGINT, SIG_DFL);
  // Dying of the signal itself tells a shell to stop its loop too.
  if (outcome.was_interrupted) std::raise(SIGINT);
  // The system frees the heap faster than the destructors would. A checked build runs them, to find leaks.
  if (!is_checked_build) std::_Exit(outcome.exit_status);
  vjit_destroy(process.vm);
  return outcome.exit_status;
}

}  // namespace
}  // namespace vjit::cli

int main(int count, char** arguments) {
  using namespace vjit::cli;
  CommandLine command = parse_command_line({arguments + (count > 0 ? 1 : 0), arguments + count});
  switch (command.request) {
    case CommandLine::Request::help: std::fputs(usage_text, stdout); return 0;
    case CommandLine::Request::version:
      std::printf("vjit %s (Viper, a subset of Python 3.11)\n", vjit_version());
      return 0;
    case CommandLine::Request::refuse: return refuse(command.problem);
    default: return run(command);
  }
}
