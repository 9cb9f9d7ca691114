// Spells what an instruction works on as the script's author would, by reading the bytecode backwards.
#pragma once

#include <string>

#include "interp/bytecode/prototype.h"

namespace viper::jit {

// Such as "points[i].x". "..." stands for what cannot be told, or would be too long.
inline constexpr std::string_view unknown_expression = "...";
std::string operand_text(const Prototype& prototype, std::int32_t position, Register operand);
// What the instruction computes or, for a store, its target.
std::string instruction_text(const Prototype& prototype, std::int32_t position);

}  // namespace viper::jit
