// The methods of every SequenceIterator that goes forwards through a built-in sequence.
#pragma once

#include "runtime/type_spec.h"

namespace viper {

extern const FunctionSpec forward_iterator_methods[3];

}  // namespace viper
