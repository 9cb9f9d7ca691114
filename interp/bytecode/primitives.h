// The seldom-run operations, which share the `primitive` instruction: each is a plain function of a run of registers.
#pragma once

#include "runtime/type_spec.h"

namespace viper {

struct Primitive {
  const char* name;
  NativeBody body;
};

// By the instruction's `d`.
const Primitive& primitive_at(std::int32_t index);

}  // namespace viper
