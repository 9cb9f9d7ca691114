// Splits source text into tokens, turning indentation into `indent` and `dedent`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "interp/syntax/diagnostic.h"
#include "interp/syntax/token.h"

namespace viper::syntax {

// When a lexical error explains a syntax error that comes before it, and so is reported in its place.
enum class ErrorPriority : std::uint8_t { when_reached, from_next_line, always };

struct TokenList {
  std::vector<Token> tokens;  // The last is `end_of_input` or `error`.
  std::optional<SourceError> error;
  ErrorPriority error_priority = ErrorPriority::always;
};

// Every line of `text` must end in "\n". The tokens point into it.
TokenList tokenize(const std::string& text, NestingLimit& nesting);

}  // namespace viper::syntax
