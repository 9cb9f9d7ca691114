// SHA-512 (FIPS 180-4), which `random` applies to a seed that is text or bytes.
#pragma once

#include <string>
#include <string_view>

namespace viper {

std::string sha512(std::string_view message);

}  // namespace viper
