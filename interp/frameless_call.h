// Calls of an unknown callee from compiled code, which has no frame from which the callee could learn who called it.
#pragma once

#include "interp/frame.h"

namespace viper {

// Lives on the native stack for as long as the call does.
struct FramelessCall {
  Bytecode* caller;
  const Frame* frame_below;
  const FramelessCall* outer;
};

// `helpers::call_first` and `helpers::call_unpacked`, with the caller's Bytecode before their arguments.
Value call_without_frame(Vm& vm, Arguments arguments);
Value call_unpacked_without_frame(Vm& vm, Bytecode* caller, Value callee, Value positional, Value keywords);

}  // namespace viper
