// Reads source files, from the disk or from the library inside the binary.
#pragma once

#include <string>
#include <string_view>

namespace viper {

// Appends the whole contents. These give 0 or an errno value.
int read_descriptor(int descriptor, std::string& contents);
int read_file(const std::string& path, std::string& contents);

// A line as tracebacks show it, counting from 1: UTF-8, without its ending. Empty if there is no such file or line.
std::string source_line(const std::string& filename, int line);

}  // namespace viper
