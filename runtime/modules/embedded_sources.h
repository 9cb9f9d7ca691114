// The Viper library sources that the build puts inside the binary.
#pragma once

#include <span>
#include <string_view>

namespace viper {

struct EmbeddedSource {
  std::string_view path;  // Relative to runtime/, such as "modules/os/path.vp" or "builtins/sum.vp".
  std::string_view text;
};

// Every .vp file under runtime/builtins/ and runtime/modules/, sorted by path.
std::span<const EmbeddedSource> embedded_sources();

}  // namespace viper
