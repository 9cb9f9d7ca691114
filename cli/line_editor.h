// Editing, history and completion through libedit, which is loaded only when a prompt needs it.
#pragma once

#include <memory>
#include <string>

#include "vjit/vjit.h"

namespace vjit::cli {

class LineEditor {
 public:
  // Null if libedit is not installed.
  static std::unique_ptr<LineEditor> open(vjit_vm* vm);
  virtual ~LineEditor() = default;

  // Gives what a `vjit_line_reader` does.
  virtual vjit_status read(const char* prompt, std::string& line) = 0;
};

}  // namespace vjit::cli
