// Whether a call from C++ can go straight to a function's compiled code.
#pragma once

#include <utility>

#include "interp/accelerator.h"

namespace viper {

// For a call without keywords. If so, `Accelerator::run_compiled` makes it.
inline bool has_compiled_entry(const Execution& execution, const Function* function, std::size_t argument_count) {
  const Bytecode* code = bytecode_of(function);
  return code->native_entry != nullptr && std::cmp_equal(argument_count, code->plain_arity) &&
         may_run_compiled(execution);
}

}  // namespace viper
