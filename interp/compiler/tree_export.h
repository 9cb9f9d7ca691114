// Hands a syntax tree to a script, in the shape that Python's `ast` module gives it.
#pragma once

#include "interp/syntax/parse.h"
#include "runtime/vm.h"

namespace viper::compiler {

// Calls `make_node(class_name, place, *fields)` for each node, children first, and gives what it made of the root.
// A place is None or (line, column, end line, end column). Throws SourceError for what 3.11 has no node for.
Value export_tree(Vm& vm, const syntax::Tree& tree, Value make_node, syntax::Budget& budget);

}  // namespace viper::compiler
