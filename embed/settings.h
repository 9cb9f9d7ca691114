// The switches of a VM, and their spelling as text. Each setter gives what is wrong with its value, or "".
#pragma once

#include <string>
#include <string_view>

#include "jit/options.h"

namespace viper {

class Settings {
 public:
  std::string set_jit_mode(std::string_view mode);
  std::string set_jit_parameters(std::string_view assignments);
  std::string add_stress(std::string_view kinds);
  std::string add_dumps(std::string_view kinds);

  jit::Options jit_options() const;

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
