// The Host that writes to the process's own standard output and standard error.
#pragma once

#include <string>

#include "runtime/vm.h"

namespace viper {

// Output is buffered, by line on a terminal. It is flushed before anything goes to standard error, which is not.
class ProcessHost final : public Host {
 public:
  ProcessHost();
  int write(Stream stream, std::string_view bytes) override;
  int flush(Stream stream) override;

  void disable_buffering() { capacity_ = 0; }
  // Whether a write to standard output found that its reader had gone.
  bool reader_has_left() const { return reader_has_left_; }

 private:
  std::string pending_;
  std::size_t capacity_ = 8192;
  bool is_terminal_;
  bool reader_has_left_ = false;
};

}  // namespace viper
