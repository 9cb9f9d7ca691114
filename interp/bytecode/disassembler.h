// Bytecode as text, for `--jit-dump=bytecode`.
#pragma once

#include <string>

#include "interp/bytecode/prototype.h"

namespace viper {

// The function and those nested in it, each run of instructions under its line of `source`.
std::string disassemble(const Prototype& prototype, std::string_view source);

}  // namespace viper
