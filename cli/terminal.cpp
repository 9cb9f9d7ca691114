#include "cli/terminal.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "cli/line_editor.h"

namespace vjit::cli {

Terminal::Terminal(vjit_vm* vm) {
  if (isatty(STDIN_FILENO) == 1 && isatty(STDOUT_FILENO) == 1) editor_ = LineEditor::open(vm);
}

Terminal::~Terminal() = default;

// Byte by byte, since what follows the line may be meant for the script's own `input()`.
vjit_status Terminal::read_plainly(const char* prompt) {
  std::fputs(prompt, stderr);
  for (char byte = 0; byte != '\n'; line_ += byte) {
    const ssize_t count = read(STDIN_FILENO, &byte, 1);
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
