// Source text to bytecode.
#pragma once

#include "interp/bytecode/prototype.h"
#include "runtime/engine.h"

namespace viper {

// Module-level code has no parameter and keeps its names in its globals. With `has_locals`, it takes a mapping in which
// to keep them, as `exec` needs. Gives null after raising SyntaxError.
std::shared_ptr<const Prototype> compile_source(Vm& vm, std::string_view source, bool is_decoded, Str* filename,
                                                CompileMode mode, bool has_locals);

// Stops at the syntax tree; see `export_tree`.
Value parse_source(Vm& vm, std::string_view source, bool is_decoded, Str* filename, CompileMode mode, Value make_node);

// Makes the heap value. Strings that look like names are interned.
Value value_of_constant(Vm& vm, const Constant& constant, Dict* globals);

// For a prompt: whether these whole lines are only the start of a statement.
Result<bool> needs_more_lines(Vm& vm, const std::string& lines);

}  // namespace viper
