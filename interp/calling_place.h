// Tells library code, such as `logging`, which line of the script called it.
#pragma once

#include "runtime/arguments.h"

namespace viper {

// (frames_up) gives (filename, line, function name) for a call in progress, not counting hidden ones. It gives None
// if native code lies between here and there, since compiled code leaves no frames to count.
Value calling_place(Vm& vm, Arguments arguments);

// (count) gives a list of the same, innermost first and with comprehensions as calls of their own, and whether that is
// known to be all there are. The list stops once it has `count`, or where `calling_place` would give None.
Value calling_places(Vm& vm, Arguments arguments);

}  // namespace viper
