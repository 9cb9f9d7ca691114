// Finds, runs and caches modules: the `import` statement.
#pragma once

#include "runtime/vm.h"

namespace viper {

// Imports an absolute dotted name and gives the module so named.
Value import_module(Vm& vm, Str* name);
// `__import__`. `from_names` is None or a sequence of names. `is_tried` says that the statement is under a `try` or
// `with`, where a missing module is better an error than a stand-in.
Value import_name(Vm& vm, Str* name, Dict* globals, Value from_names, std::int64_t level, bool is_tried);
Value import_from(Vm& vm, Value module, Str* name);
[[nodiscard]] bool import_star(Vm& vm, Value module, Value locals);

}  // namespace viper
