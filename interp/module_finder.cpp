// Says where a module's definition is. In a folder a package comes first, then NAME.vp, then NAME.py.

#include "interp/module_finder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "runtime/modules/native_modules.h"
#include "runtime/modules/sys.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"

namespace viper {
namespace {

// What CPython has built in or has loaded before any script runs, so that no file can stand in for it.
constexpr std::string_view never_shadowed[]{"abc",       "array", "atexit", "cmath", "errno", "gc",  "io",
                                            "itertools", "math",  "os",     "stat",  "time",  "vjit"};

// Ours are the leaner, so those in CPython's own library are preferred when that is on the path.
constexpr std::string_view better_from_cpython[]{
    "calendar", "cgi",    "cmd",      "colorsys", "concurrent", "configparser", "difflib",   "email",
    "fnmatch",  "getopt", "glob",     "graphlib", "gzip",       "html",         "mimetypes", "ntpath",
    "optparse", "pickle", "plistlib", "shlex",    "tarfile",    "tokenize",     "urllib",    "zipfile"};
// These are there too, but are nothing without what Viper does not offer.
constexpr std::string_view useless_from_cpython[]{"asyncio",   "dis",    "multiprocessing",
                                                  "selectors", "socket", "subprocess"};

bool has_type(const std::string& path, mode_t type) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && (status.st_mode & S_IFMT) == type;
}

std::string source_file(const std::string& stem) {
  for (const char* extension : {".vp", ".py"})
    if (has_type(stem + extension, S_IFREG)) return stem + extension;
  return {};
}

// With a slash at the end. Empty if the entry names no folder.
std::string absolute_folder(Value entry) {
  if (!entry.is<Str>()) return {};
  std::string folder = to_utf8(entry.as<Str>());
  if (folder == library_folder || folder.find('\0') != std::string::npos) return {};
  if (!folder.starts_with('/')) {
    char current[PATH_MAX];
    if (getcwd(current, sizeof current) == nullptr) return {};
    folder = folder.empty() || folder == "." ? current : current + ("/" + folder);
  }
  return folder.ends_with('/') ? folder : folder + "/";
}

// A folder without an `__init__` file is only noted, since a module later on the path takes precedence over it.
ModuleLocation find_in_folder(const std::string& folder, std::string_view name, ModuleLocation& bare_package) {
  if (folder.empty() || name.find_first_of(std::string_view("/\0", 2)) != std::string_view::npos) return {};
  const std::string stem = folder + std::string(name);
  if (has_type(stem, S_IFDIR)) {
    std::string initializer = source_file(stem + "/__init__");
    if (!initializer.empty()) return {.filename = std::move(initializer), .folders = {stem}, .is_package = true};
    bare_package.folders.push_back(stem);
    bare_package.is_package = true;
  }
  return {.filename = source_file(stem)};
}

bool is_main_script(Vm& vm, const std::string& filename) {
  const Value main = get_name(vm, vm.modules, "__main__");
  const Value script = main.is<Module>() ? get_name(vm, main.as<Module>()->globals, vm.name(Special::file)) : Value();
  struct stat first{};
  struct stat second{};
  return script.is<Str>() && stat(to_utf8(script.as<Str>()).c_str(), &first) == 0 &&
         stat(filename.c_str(), &second) == 0 && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool is_cpython_library(const std::string& folder) { return has_type(folder + "genericpath.py", S_IFREG); }

// Most versions of our modules in CPython's own library need its C extensions.
bool needs_cpython(const std::string& folder, std::string_view name, bool is_in_library) {
  const bool is_suspect = is_in_library ? std::ranges::count(better_from_cpython, name) == 0
                                        : std::ranges::count(useless_from_cpython, name) != 0;
  return is_suspect && is_cpython_library(folder);
}

}  // namespace

ModuleLocation find_in_library(std::string_view dotted_name) {
  std::string stem = "/" + std::string(dotted_name);
  if (dotted_name.find('/') != std::string_view::npos) return {};
  std::replace(stem.begin(), stem.end(), '.', '/');
  for (const bool is_package : {false, true}) {
    const std::string file = stem + (is_package ? "/__init__.vp" : ".vp");
    const std::string path = "modules" + file;
    for (const EmbeddedSource& source : embedded_sources())
      if (source.path == path)
        return {.embedded = &source, .filename = std::string(library_folder) + file, .is_package = is_package};
  }
  for (const ModuleSpec* spec : native_modules())
    if (spec->name == dotted_name) return {.native = spec};
  return {};
}

ModuleLocation find_in_library_package(Vm& vm, std::string_view dotted_name) {
  ModuleLocation library = find_in_library(dotted_name);
  const Value path = sys_attribute(vm, "path");
  const std::string_view name = dotted_name.substr(dotted_name.rfind('.') + 1);
  if (library.exists() || !path.is<List>() || name.starts_with('_') || !vm.grants.disk_imports) return library;

  std::string package(dotted_name.substr(0, dotted_name.size() - name.size()));
  std::ranges::replace(package, '.', '/');
  for (const Value entry : path.as<List>()->span()) {
    const std::string folder = absolute_folder(entry);
    ModuleLocation bare_package;
    if (!folder.empty() && is_cpython_library(folder)) return find_in_folder(folder + package, name, bare_package);
  }
  return library;
}

ModuleLocation find_top_level(Vm& vm, std::string_view name) {
  ModuleLocation library = find_in_library(name);
  const Value path = sys_attribute(vm, "path");
  if (!path.is<List>() || !vm.grants.disk_imports) return library;
  if (library.exists() && (name.starts_with('_') || std::ranges::count(never_shadowed, name) != 0)) return library;

  ModuleLocation bare_package;
  for (const Value entry : path.as<List>()->span()) {
    if (library.exists() && entry.is<Str>() && str_equal(entry.as<Str>(), library_folder)) break;
    const std::string folder = absolute_folder(entry);
    ModuleLocation found = find_in_folder(folder, name, bare_package);
    if (!found.exists() || needs_cpython(folder, name, library.exists())) continue;
    // A script called random.vp that says `import random` does not mean itself; random.py does, as in CPython.
    if (!library.exists() || found.filename.ends_with(".py") || !is_main_script(vm, found.filename)) return found;
  }
  return library.exists() ? library : bare_package;
}

ModuleLocation find_in_folders(const List* folders, std::string_view name) {
  ModuleLocation bare_package;
  for (const Value entry : folders->span())
    if (ModuleLocation found = find_in_folder(absolute_folder(entry), name, bare_package); found.exists()) return found;
  return bare_package;
}

}  // namespace viper
