// Prints an exception as CPython does when nothing catches it.
#pragma once

#include <string>
#include <string_view>

#include "runtime/vm.h"

namespace viper {

// The traceback and the message, after those of the exception's causes and contexts. UTF-8, ending in a newline.
// None of these fails, and no exception may be pending.
std::string describe_exception(Vm& vm, Exception* exception);
void print_exception(Vm& vm, Exception* exception);
// To `sys.stderr`, or straight to the Host if that does not work.
void print_error_text(Vm& vm, std::string_view utf8);

}  // namespace viper
