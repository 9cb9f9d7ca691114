// The arguments that name a codec. `encode` and `decode` themselves are declared with Bytes.
#pragma once

#include "runtime/objects/bytes.h"

namespace viper {

struct CodecChoice {
  std::string_view encoding = "utf-8";
  std::string_view errors = "strict";
};

// Checks the optional `encoding` and `errors` arguments of `function`. The result points into them.
Result<CodecChoice> choose_codec(Vm& vm, const char* function, Value encoding, Value errors);

}  // namespace viper
