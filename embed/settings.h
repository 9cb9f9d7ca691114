// The switches of a VM, and their spelling as text. Each setter gives what is wrong with its value, or "".
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "jit/options.h"
#include "runtime/grants.h"

namespace viper {

class Settings {
 public:
  std::string set_jit_mode(std::string_view mode);
  std::string set_jit_parameters(std::string_view assignments);
  std::string add_stress(std::string_view kinds);
  std::string add_dumps(std::string_view kinds);

  jit::Options jit_options() const;

  std::chrono::nanoseconds time_limit{0};  // for each outermost call from the host; 0 for none
  std::size_t memory_limit = 0;            // in bytes; 0 for none
  Grants grants;
  // What a call may use of a stack that is not its thread's own, whose bounds cannot be found out.
  std::size_t fiber_stack_size = std::size_t{56} << 10;

  bool jit_is_on = true;
  bool stress_gc = false;
  bool dump_bytecode = false;

 private:
  std::string set_number(std::string_view name, std::string_view value);
  std::string disable_pass(std::string_view name);

  jit::Options options_;
  bool is_eager_ = false;
  // A threshold that is given by number wins over `eager`, whichever comes first.
  bool threshold_is_set_ = false;
  bool bridge_threshold_is_set_ = false;
};

}  // namespace viper
