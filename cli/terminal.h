// Reads the lines of the interactive prompt: through libedit on a terminal, if it is installed, and else plainly.
#pragma once

#include <memory>
#include <string>

#include "vjit/vjit.h"

namespace vjit::cli {

class LineEditor;

class Terminal {
 public:
  explicit Terminal(vjit_vm* vm);
  ~Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;

  // A `vjit_line_reader`, whose context is a Terminal.
  static vjit_status read_line(void* context, const char* prompt, const char** line);

 private:
  vjit_status read_plainly(const char* prompt);

  std::unique_ptr<LineEditor> editor_;
  std::string line_;
};

}  // namespace vjit::cli
