// The way into the syntax layer: text in, syntax tree out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "interp/syntax/arena.h"
#include "interp/syntax/ast.h"
#include "interp/syntax/diagnostic.h"

namespace viper::syntax {

// The modes "exec", "eval" and "single" of Python's compile().
enum class Mode : std::uint8_t { file, eval, interactive };

struct Tree {
  Mode mode = Mode::file;
  std::string text;  // What was parsed. Names and literals point into it.
  Arena arena;
  Block body;  // In eval mode, one expression statement.
};

// Fills an empty tree from UTF-8 text (see decode_source), or returns the first error.
[[nodiscard]] std::optional<Diagnostic> parse(Tree& tree, std::string_view text, Mode mode, Budget& budget);
[[nodiscard]] inline std::optional<Diagnostic> parse(Tree& tree, std::string_view text, Mode mode = Mode::file) {
  Budget unlimited;
  return parse(tree, text, mode, unlimited);
}

}  // namespace viper::syntax
