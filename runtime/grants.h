// What a script may reach outside its VM. Nothing, unless the host says so.
#pragma once

namespace viper {

struct Grants {
  bool files = false;         // `open`, `os` and `pathlib`
  bool environment = false;   // `os.environ`
  bool disk_imports = false;  // modules on `sys.path`
  bool process = false;       // standard input, raw descriptors, the working folder and `os._exit`

  static constexpr Grants all() { return {true, true, true, true}; }
};

}  // namespace viper
