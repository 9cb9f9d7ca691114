// Writes an expression back as text, laid out as CPython stores it under `from __future__ import annotations`.
#pragma once

#include <string>

#include "interp/syntax/ast.h"

namespace viper::syntax {

// Spells number, string and bytes literals. Their repr() is a rule of the runtime, which this layer does not know.
class LiteralSpeller {
 public:
  virtual ~LiteralSpeller() = default;
  virtual std::string spell(const Expression& literal) = 0;
};

// Throws SourceError if the expression is too deep.
std::string unparse(const Expression& expression, LiteralSpeller& speller, NestingLimit& nesting);

}  // namespace viper::syntax
