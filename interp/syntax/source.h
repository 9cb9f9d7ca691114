// Decodes the bytes of a source file into the text that the parser reads.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "interp/syntax/diagnostic.h"

namespace viper::syntax {

struct DecodedSource {
  std::string text;  // UTF-8 without a byte order mark. Lines end in "\n".
  std::optional<Diagnostic> error;
};

// Follows a byte order mark or a PEP 263 coding line, and otherwise expects UTF-8.
DecodedSource decode_source(std::string_view bytes);

// Turns each CRLF and CR into LF.
std::string normalize_newlines(std::string_view text);

}  // namespace viper::syntax
