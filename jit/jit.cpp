#include "jit/jit.h"

namespace viper::jit {

void attach(Interpreter&, const Options&, Statistics&) {}

}  // namespace viper::jit
