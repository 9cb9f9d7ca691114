// The objects behind `sys.stdout` and `sys.stderr`, which pass their text on to the Host.
#pragma once

#include "runtime/vm.h"

namespace viper {

Value new_standard_stream(Vm& vm, Host::Stream stream);

// `file.write(text)` and `file.flush()`, without the method call if the file is a standard stream.
[[nodiscard]] bool write_text(Vm& vm, Value file, Str* text);
[[nodiscard]] bool flush_file(Vm& vm, Value file);

}  // namespace viper
