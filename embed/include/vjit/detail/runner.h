// Runs one program to its end on a VM of its own, with the process's standard streams.
//
// This is what the `vjit` command needs, and no part of the stable interface.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace vjit::detail {

struct Program {
  enum class Kind : std::uint8_t { file, command, module, standard_input };
  Kind kind = Kind::standard_input;
  std::string target;                  // the path, the source text or the module's name
  std::vector<std::string> arguments;  // sys.argv
  std::vector<std::string> folders;    // for sys.path, after the program's own
  std::string executable;
};

struct Outcome {
  int status = 0;
  bool was_interrupted = false;  // it ended with a KeyboardInterrupt
};

std::string_view version();

class Runner {
 public:
  Runner();
  // Frees every object. A process that is about to end can save the time.
  ~Runner();
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  // Before `run`. Each takes one value of its command-line flag, and gives what is wrong with it, or "".
  std::string set_jit_mode(std::string_view mode);
  std::string set_jit_parameters(std::string_view assignments);
  std::string add_stress(std::string_view kinds);
  std::string add_dumps(std::string_view kinds);
  void disable_buffering();

  // Reports what goes wrong on standard error, runs the finalizers and flushes all files. Call it once.
  Outcome run(const Program& program);
  // Raises KeyboardInterrupt in the running program. Safe in a signal handler.
  void interrupt();

  std::string statistics_as_json() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace vjit::detail
