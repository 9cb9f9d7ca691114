#include "cli/terminal.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>

#include "cli/line_editor.h"

namespace vjit::cli {
namespace {

// Holds Ctrl-C back until there is a wait for it to end. One that came just before the wait would go unnoticed.
class InterruptibleInput {
 public:
  InterruptibleInput() {
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, &usual_mask_);
  }
  ~InterruptibleInput() { pthread_sigmask(SIG_SETMASK, &usual_mask_, nullptr); }
  InterruptibleInput(const InterruptibleInput&) = delete;
  InterruptibleInput& operator=(const InterruptibleInput&) = delete;

  ssize_t read_byte(char& byte) const {
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
    return ppoll(&input, 1, nullptr, &usual_mask_) < 0 ? -1 : read(STDIN_FILENO, &byte, 1);
  }

 private:
  sigset_t usual_mask_{};
};

}  // namespace

Terminal::Terminal(vjit_vm* vm) {
  if (isatty(STDIN_FILENO) == 1 && isatty(STDOUT_FILENO) == 1) editor_ = LineEditor::open(vm);
}

Terminal::~Terminal() = default;

// Byte by byte, since what follows the line may be meant for the script's own `input()`.
vjit_status Terminal::read_plainly(const char* prompt) {
  const InterruptibleInput input;
  std::fputs(prompt, stderr);
  for (char byte = 0; byte != '\n'; line_ += byte) {
    const ssize_t count = input.read_byte(byte);
    if (count < 0 && errno == EINTR) return VJIT_INTERRUPTED;
    if (count <= 0) return line_.empty() ? VJIT_EXIT : VJIT_OK;
  }
  return VJIT_OK;
}

vjit_status Terminal::read_line(void* context, const char* prompt, const char** line) {
  Terminal& self = *static_cast<Terminal*>(context);
  self.line_.clear();
  const vjit_status status = self.editor_ ? self.editor_->read(prompt, self.line_) : self.read_plainly(prompt);
  if (status != VJIT_OK) std::fputc('\n', stderr);
  *line = self.line_.c_str();
  return status;
}

}  // namespace vjit::cli
