// Reads source files, from the disk or from the library inside the binary.
#pragma once

#include <string>
#include <string_view>

#include "runtime/grants.h"

namespace viper {

// Appends the whole contents. These give 0 or an errno value.
int read_descriptor(int descriptor, std::string& contents);
int read_file(const std::string& path, std::string& contents);

// A line as tracebacks show it, counting from 1: UTF-8, without its ending. Empty if there is no such file or line.
// A script chooses the names of its code, so the disk is read only with the grant for files.
std::string source_line(const Grants& grants, const std::string& filename, int line);

}  // namespace viper
