// Decides when a statement that is typed at a prompt has ended.
#pragma once

#include <string>

#include "interp/syntax/diagnostic.h"

namespace viper::syntax {

// For whole lines of UTF-8. A block goes on until an empty line, and what no further line could mend has ended.
bool needs_more_lines(const std::string& lines, Budget& budget);

}  // namespace viper::syntax
