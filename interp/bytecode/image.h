// Prototypes as flat bytes, so that the build can compile the Viper library and importing it need not.
//
// Invariant: an image is read only by the build that wrote it. So it has no version, and nothing in it is checked.
#pragma once

#include "interp/bytecode/prototype.h"

namespace viper {

std::string write_image(const Prototype& prototype);
std::shared_ptr<const Prototype> read_image(const char* image);

// The images of `embedded_sources()`, in the same order. The build generates this function.
const char* library_image(int index);

}  // namespace viper
