// The modules that are written in C++. The build lists every runtime/modules/**/NAME_module.cpp here.
#pragma once

#include <span>

namespace viper {

struct ModuleSpec;

std::span<const ModuleSpec* const> native_modules();

}  // namespace viper
