// Says where a module's definition is: in the binary's library, or in the folders of `sys.path` or of a package.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/modules/embedded_sources.h"
#include "runtime/vm.h"

namespace viper {

struct ModuleLocation {
  const ModuleSpec* native = nullptr;
  const EmbeddedSource* embedded = nullptr;
  std::string filename;              // empty for a C++ module, and for a package without an `__init__` file
  std::vector<std::string> folders;  // a package's `__path__`
  bool is_package = false;
  Str* source = nullptr;  // of a module that the host's loader gave

  bool is_in_library() const { return native != nullptr || embedded != nullptr; }
  bool exists() const { return is_package || native != nullptr || !filename.empty(); }
};

ModuleLocation find_in_library(std::string_view dotted_name);
// What a package of the library lacks, such as `xml.dom`, may come from CPython's library if that is on the path.
ModuleLocation find_in_library_package(Vm& vm, std::string_view dotted_name);
// A module that is in no package.
ModuleLocation find_top_level(Vm& vm, std::string_view name);
// `name` is the last part of a dotted name.
ModuleLocation find_in_folders(const List* folders, std::string_view name);

}  // namespace viper
