// Compile-time values: literals, and what can be folded from them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "interp/bytecode/prototype.h"
#include "interp/syntax/ast.h"

namespace viper::compiler {

Constant immediate_constant(Value value);
Constant int_constant(std::int64_t small);
Constant str_constant(std::string_view text);
Constant empty_constant(Constant::Type type);  // A tuple or frozenset to fill in, or the globals.

// The same for two constants only if one can stand for the other: 1, 1.0 and True all differ.
std::string identity_of(const Constant& constant);

BinaryOperator runtime_operator(syntax::BinaryOperator operation);

// Works out an expression with the runtime's own operators. Gives up on what raises or might be huge.
std::optional<Constant> fold(Vm& vm, const syntax::Expression& expression);
std::optional<Constant> fold_items(Vm& vm, const syntax::Expressions& items, Constant::Type type);
std::optional<bool> constant_truth(Vm& vm, const Constant& constant);

// The expression in the standard form in which `from __future__ import annotations` keeps it.
std::string source_text(Vm& vm, const syntax::Expression& expression, syntax::NestingLimit& nesting);

}  // namespace viper::compiler
