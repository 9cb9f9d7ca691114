// Loads modules and keeps `sys.modules`.
//
// A script's own json.vp hides the library's `json` from that script, but not from the library, whose modules
// always get each other. So those are also kept in a table of their own.

#include "interp/import.h"

#include <algorithm>

#include "interp/main_module.h"
#include "interp/module_finder.h"
#include "runtime/builtins/builtins.h"
#include "runtime/engine.h"
#include "runtime/modules/sys.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/exception.h"
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/text.h"
#include "runtime/source_files.h"

namespace viper {
namespace {

constexpr char library_key = 0;
constexpr char loader_key = 0;
constexpr char attempts_key = 0;

// A `dependency` is a module of the script's other than the main one. It gets stand-ins more readily.
enum class Importer : std::uint8_t { script, dependency, library };

Dict* library_modules(Vm& vm) {
  if (!vm.state(&library_key)) {
    const Value modules = new_dict(vm);
    vm.state(&library_key) = modules;
  }
  return vm.state(&library_key).as<Dict>();
}

Importer importer_with(Vm& vm, Dict* globals) {
  const Value name = globals != nullptr ? get_name(vm, globals, vm.name(Special::name)) : Value();
  if (!name.is<Str>()) return Importer::script;
  const Value module = get_name(vm, library_modules(vm), name.as<Str>());
  // The hidden files behind builtins go by the name of that module.
  const bool is_library = module && (module.as<Module>()->globals == globals || module == builtins_module(vm));
  if (is_library) return Importer::library;
  return str_equal(name.as<Str>(), "__main__") ? Importer::script : Importer::dependency;
}

std::int64_t last_dot(const Str* name, std::int64_t end) {
  while (--end >= 0 && name->at(end) != '.') {
  }
  return end;
}
Str* parent_name(Vm& vm, Str* name) {
  return substring(vm, name, 0, std::max<std::int64_t>(last_dot(name, name->length), 0));
}
Str* last_part(Vm& vm, Str* name) {
  return intern(vm, substring(vm, name, last_dot(name, name->length) + 1, name->length));
}
Str* join_names(Vm& vm, const Str* package, const Str* name) { return format_message(vm, "{}.{}", {package, name}); }

Failure raise_import_error(Vm& vm, Error error, Str* message, Value name, Value path = Value::none()) {
  const Value exception = TRY(call(vm, exception_class(vm, error), {message}));
  MUST(set_attribute(vm, exception, intern(vm, "name"), name));
  MUST(set_attribute(vm, exception, intern(vm, "path"), path));
  return raise_exception(vm, exception.as<Exception>());
}

Value import_absolute(Vm& vm, Str* name, Importer importer);

Code* compile_module(Vm& vm, const ModuleLocation& location) {
  Str* filename = new_str(vm, location.filename);
  if (location.source != nullptr)
    return vm.engine->compile(to_utf8(location.source), true, filename, CompileMode::file);
  if (location.embedded != nullptr)
    return vm.engine->compile(location.embedded->text, true, filename, CompileMode::file);
  std::string source;
  if (const int error_number = read_file(location.filename, source)) return raise_os_error(vm, error_number, filename);
  return vm.engine->compile(source, false, filename, CompileMode::file);
}

Module* new_source_module(Vm& vm, Str* name, const ModuleLocation& location) {
  Module* module = new_module(vm, name);
  define(vm, module, "__package__", location.is_package ? name : parent_name(vm, name));
  if (location.is_package || location.source != nullptr) {
    List* folders = new_list(vm);
    for (const std::string& folder : location.folders) append(vm, folders, new_str(vm, folder));
    define(vm, module, "__path__", folders);
  }
  define(vm, module, "__file__", location.filename.empty() ? Value::none() : new_str(vm, location.filename));
  define(vm, module, "__builtins__", vm.builtins);
  return module;
}

// `is_public` is false for a module of the library that a script's module hides.
Value load(Vm& vm, Str* name, const ModuleLocation& location, bool is_public) {
  Value module = location.is_in_library() ? get_name(vm, library_modules(vm), name) : Value();
  Code* code = nullptr;
  if (!module) {
    if (!location.filename.empty()) code = TRY(compile_module(vm, location));
    module = TRY(location.native != nullptr ? new_native_module(vm, *location.native)
                                            : new_source_module(vm, name, location));
    if (code != nullptr && !location.is_in_library() && location.source == nullptr)
      MUST(call(vm, TRY(import_attribute(vm, "_module_specs", "describe")), {module}));
  }
  if (location.is_in_library()) set_name(vm, library_modules(vm), name, module);
  if (is_public) set_name(vm, vm.modules, name, module);
  if (code == nullptr) return module;

  Dict* globals = module.as<Module>()->globals;
  module.as_object()->flags |= Module::is_initializing;
  const Value outcome = vm.engine->run_code(code, globals, globals);
  module.as_object()->flags &= ~Module::is_initializing;
  if (!outcome) {
    if (location.is_in_library()) (void)remove_name(vm, library_modules(vm), name);
    if (is_public) (void)remove_name(vm, vm.modules, name);
    return Failure{};
  }
  // A module may put another object in its place.
  const Value replacement = is_public ? get_name(vm, vm.modules, name) : Value();
  return replacement ? replacement : module;
}

Value already_imported(Vm& vm, Str* name, Importer importer) {
  if (importer != Importer::library) return get_name(vm, vm.modules, name);
  if (const Value module = get_name(vm, library_modules(vm), name)) return module;
  return find_in_library(to_utf8(name)).exists() ? Value() : get_name(vm, vm.modules, name);
}

Result<ModuleLocation> find_in_package(Vm& vm, Value package, Str* name) {
  if (package == get_name(vm, library_modules(vm), parent_name(vm, name)))
    return find_in_library_package(vm, to_utf8(name));
  const Value folders = TRY(find_attribute(vm, package, vm.name(Special::path)));
  if (!folders || !vm.grants.disk_imports) return ModuleLocation{};
  const List* listed = TRY(to_list(vm, folders));
  return find_in_folders(listed, to_utf8(last_part(vm, name)));
}

// Calls a function of the library with a module's name. Empty if that gives None.
Result<Value> ask_library(Vm& vm, const char* module, const char* function, Str* name) {
  const Value owner = TRY(import_absolute(vm, intern(vm, module), Importer::library));
  const Value answer = TRY(call(vm, TRY(get_attribute(vm, owner, intern(vm, function))), {name}));
  return answer.is_none() ? Value() : answer;
}

// How many of the imports in progress may have their failure caught.
std::int64_t attempt_count(Vm& vm) { return vm.state(&attempts_key) ? vm.state(&attempts_key).as_small_int() : 0; }

class Attempt {
 public:
  explicit Attempt(Vm& vm) : vm_(vm), earlier_(attempt_count(vm)) {
    vm.state(&attempts_key) = Value::small_int(earlier_ + 1);
  }
  ~Attempt() { vm_.state(&attempts_key) = Value::small_int(earlier_); }

 private:
  Vm& vm_;
  std::int64_t earlier_;
};

Result<Value> stand_in_for(Vm& vm, Str* name, Importer importer) {
  const bool is_tried = attempt_count(vm) > 0;
  if (importer == Importer::library || (importer == Importer::script && is_tried)) return Value();
  const char* rule = is_tried ? "stand_in_unless_optional" : "stand_in_for";
  return ask_library(vm, "_unsupported", importer == Importer::script ? "stand_in_unless_vital" : rule, name);
}

Result<ModuleLocation> ask_loader(Vm& vm, Str* name, Importer importer) {
  const Value loader = importer != Importer::library ? vm.state(&loader_key) : Value();
  const Value source = loader ? TRY(call(vm, loader, {name})) : Value::none();
  if (source.is_none()) return ModuleLocation{};
  if (!source.is<Str>())
    return raise(vm, Error::TypeError, "the host's loader must give str or None, not {}", type_name(vm, source));
  return ModuleLocation{.filename = "<" + to_utf8(name) + ">",
                        .is_package = parent_name(vm, name)->length == 0,
                        .source = source.as<Str>()};
}

Result<Value> find_and_load(Vm& vm, Str* name, Importer importer) {
  Str* package_name = parent_name(vm, name);
  if (package_name->length == 0) {
    const std::string text = to_utf8(name);
    ModuleLocation location = find_top_level(vm, text);
    bool is_public = !get_name(vm, vm.modules, name);
    if (importer == Importer::library && !location.is_in_library() && find_in_library(text).exists()) {
      location = find_in_library(text);
      is_public = false;
    }
    const Value added = get_name(vm, library_modules(vm), name);
    if (!location.exists() && added) return added;
    if (!location.exists()) location = TRY(ask_loader(vm, name, importer));
    if (location.exists()) return TRY(load(vm, name, location, is_public));
    return stand_in_for(vm, name, importer);
  }

  const Value package = TRY(import_absolute(vm, package_name, importer));
  if (const Value module = already_imported(vm, name, importer)) return module;
  ModuleLocation location = TRY(find_in_package(vm, package, name));
  if (!location.exists()) location = TRY(ask_loader(vm, name, importer));
  const bool is_public = package == get_name(vm, vm.modules, package_name);
  const Value module =
      location.exists() ? TRY(load(vm, name, location, is_public)) : TRY(stand_in_for(vm, name, importer));
  if (module) MUST(set_attribute(vm, package, last_part(vm, name), module));
  return module;
}

// Empty if the module itself does not exist.
Result<Value> import_if_present(Vm& vm, Str* name, Importer importer) {
  if (const Value module = already_imported(vm, name, importer)) return module;
  MUST(check_stack(vm));
  name = intern(vm, exact_str(vm, name));
  // `sys.meta_path` exists only once a script has asked for it.
  const auto ask_finders = [&](const char* which) -> Result<Value> {
    if (importer == Importer::library || !get_name(vm, sys_module(vm)->globals, "meta_path")) return Value();
    return ask_library(vm, "_import_hooks", which, name);
  };
  if (const Value module = TRY(ask_finders("ask_earlier_finders"))) return module;
  if (const Value module = TRY(find_and_load(vm, name, importer))) return module;
  return ask_finders("ask_later_finders");
}

Failure raise_module_not_found(Vm& vm, Str* name) {
  Str* message = format_message(vm, "No module named {}", {TRY(repr_of(vm, name))});
  Str* package_name = parent_name(vm, name);
  const Value package = get_name(vm, vm.modules, package_name);
  if (package && !TRY(find_attribute(vm, package, vm.name(Special::path))))
    message = format_message(vm, "{}; '{}' is not a package", {message, package_name});
  if (TRY(ask_library(vm, "_unsupported", "is_standard", name)) == Value::boolean(true))
    message = format_message(vm, "{}: it is not supported in Viper", {message});
  return raise_import_error(vm, Error::ModuleNotFoundError, message, name);
}

Value import_absolute(Vm& vm, Str* name, Importer importer) {
  if (name->length == 0) return raise(vm, Error::ValueError, "Empty module name");
  const Value module = TRY(import_if_present(vm, name, importer));
  if (!module) return raise_module_not_found(vm, name);
  if (!module.is_none()) return module;
  return raise_import_error(vm, Error::ModuleNotFoundError,
                            format_message(vm, "import of {} halted; None in sys.modules", {name}), name);
}

// The package that `level` leading dots stand for.
Str* package_for_dots(Vm& vm, Dict* globals, std::int64_t level) {
  const auto global = [&](Special name) { return globals != nullptr ? get_name(vm, globals, vm.name(name)) : Value(); };
  Str* package = vm.empty_str;
  if (global(Special::package).is<Str>()) {
    package = global(Special::package).as<Str>();
  } else if (global(Special::name).is<Str>()) {
    package = global(Special::name).as<Str>();
    if (!global(Special::path)) package = parent_name(vm, package);
  }
  if (package->length == 0)
    return raise(vm, Error::ImportError, "attempted relative import with no known parent package");
  for (; level > 1; --level) {
    package = parent_name(vm, package);
    if (package->length == 0)
      return raise(vm, Error::ImportError, "attempted relative import beyond top-level package");
  }
  return package;
}

// `from package import name` may name a module that is not loaded yet.
bool import_submodules(Vm& vm, Value package, Str* package_name, Value names, Importer importer, bool expand_star) {
  return for_each(vm, names, [&](Value name) -> bool {
    if (!name.is<Str>())
      return raise(vm, Error::TypeError, "Item in ``from list'' must be str, not {}", type_name(vm, name));
    if (str_equal(name.as<Str>(), "*")) {
      const Value all = TRY(find_attribute(vm, package, vm.name(Special::all)));
      return !all || !expand_star || import_submodules(vm, package, package_name, all, importer, false);
    }
    if (TRY(find_attribute(vm, package, intern(vm, exact_str(vm, name.as<Str>()))))) return true;
    return !import_if_present(vm, join_names(vm, package_name, name.as<Str>()), importer).failed();
  });
}

// What a dependency takes its names from. If the library's module lacks any, that is a copy with stand-ins for them.
Value complete_with_stand_ins(Vm& vm, Value module, Str* name, Value from_names) {
  if (module != get_name(vm, library_modules(vm), name) || !from_names.is<Tuple>()) return module;
  for (const Value wanted : from_names.as<Tuple>()->span()) {
    if (!wanted.is_exact<Str>() || str_equal(wanted.as<Str>(), "*")) return module;
    if (TRY(find_attribute(vm, module, intern(vm, wanted.as<Str>())))) continue;
    return call(vm, TRY(import_attribute(vm, "_unsupported", "completed")), {module, from_names});
  }
  return module;
}

Value import_by_the_rules(Vm& vm, Str* name, Dict* globals, Value from_names, std::int64_t level) {
  const Importer importer = importer_with(vm, globals);
  Str* full_name = name;
  if (level > 0) {
    Str* package = TRY(package_for_dots(vm, globals, level));
    full_name = name->length == 0 ? package : join_names(vm, package, name);
  }
  const Value module = TRY(import_absolute(vm, full_name, importer));

  if (from_names.is_absent_or_none() || TRY(length_of(vm, from_names)) == 0) {
    // `import a.b` binds `a`.
    const std::int64_t dot = str_find(name, vm.characters['.'], 0, name->length);
    if (dot < 0) return module;
    return import_absolute(vm, substring(vm, full_name, 0, full_name->length - name->length + dot), importer);
  }
  if (module.is<Module>() && get_name(vm, module.as<Module>()->globals, vm.name(Special::path)))
    MUST(import_submodules(vm, module, full_name, from_names, importer, true));
  if (importer != Importer::dependency || attempt_count(vm) > 0) return module;
  return complete_with_stand_ins(vm, module, full_name, from_names);
}

// An import whose failure the script may be ready for, which also goes for those that it leads to.
Value attempt_import(Vm& vm, Str* name, Dict* globals, Value from_names, std::int64_t level) {
  const Attempt attempt(vm);
  return import_by_the_rules(vm, name, globals, from_names, level);
}

Value builtin_import(Vm& vm, Arguments arguments) {
  if (!arguments[0].is<Str>()) return raise(vm, Error::TypeError, "module name must be a string");
  const std::int64_t level = arguments[4] ? TRY(to_int64(vm, arguments[4])) : 0;
  if (level < 0) return raise(vm, Error::ValueError, "level must be >= 0");
  Dict* globals = arguments[1].is<Dict>() ? arguments[1].as<Dict>() : nullptr;
  return attempt_import(vm, arguments[0].as<Str>(), globals, arguments[3], level);
}

constexpr FunctionSpec import_functions[]{{"__import__(name, globals=, locals=, fromlist=, level=)", builtin_import}};

}  // namespace

Value import_module(Vm& vm, Str* name) { return import_absolute(vm, name, Importer::library); }

Value import_name(Vm& vm, Str* name, Dict* globals, Value from_names, std::int64_t level, bool is_tried) {
  const Value hook = get_name(vm, builtins_for(vm, globals), "__import__");
  if (!hook) return raise(vm, Error::ImportError, "__import__ not found");
  const bool is_replaced = !(hook.is<NativeFunction>() && hook.as<NativeFunction>()->body == builtin_import);
  if (is_replaced && importer_with(vm, globals) != Importer::library)
    return call(vm, hook, {name, globals, Value::none(), from_names, Value::small_int(level)});
  return (is_tried ? attempt_import : import_by_the_rules)(vm, name, globals, from_names, level);
}

Value import_from(Vm& vm, Value module, Str* name) {
  if (const Value found = TRY(find_attribute(vm, module, name))) return found;

  Value module_name = TRY(find_attribute(vm, module, vm.name(Special::name)));
  if (!module_name.is<Str>()) module_name = intern(vm, "<unknown module name>");
  // In a circular import, a submodule is in `sys.modules` before it is an attribute of its package.
  if (const Value submodule = get_name(vm, vm.modules, join_names(vm, module_name.as<Str>(), name))) return submodule;

  const Value file = TRY(find_attribute(vm, module, vm.name(Special::file)));
  const bool is_partial = module.is<Module>() && (module.as_object()->flags & Module::is_initializing) != 0;
  const char* pattern = is_partial ? "cannot import name '{}' from partially initialized module '{}' (most likely due "
                                     "to a circular import) ({})"
                                   : "cannot import name '{}' from '{}' ({})";
  const Str* place = file.is<Str>() ? file.as<Str>() : intern(vm, "unknown location");
  return raise_import_error(vm, Error::ImportError, format_message(vm, pattern, {name, module_name.as<Str>(), place}),
                            module_name, file.is<Str>() ? file : Value::none());
}

bool import_star(Vm& vm, Value module, Value locals) {
  const Value all = TRY(find_attribute(vm, module, vm.name(Special::all)));
  const Value names = all ? all : TRY(find_attribute(vm, module, vm.name(Special::dict)));
  if (!names) return raise(vm, Error::ImportError, "from-import-* object has no __dict__ and no __all__");
  return for_each(vm, TRY(to_list(vm, names)), [&](Value item) -> bool {
    if (!item.is<Str>()) {
      const Str* module_name = TRY(str_of(vm, TRY(get_attribute(vm, module, vm.name(Special::name)))));
      return raise(vm, Error::TypeError, "{} in {}.{} must be str, not {}", all ? "Item" : "Key", module_name,
                   all ? "__all__" : "__dict__", type_name(vm, item));
    }
    Str* name = intern(vm, exact_str(vm, item.as<Str>()));
    if (!all && name->length > 0 && name->at(0) == '_') return true;
    return set_item(vm, locals, name, TRY(get_attribute(vm, module, name)));
  });
}

Module* install_import_system(Vm& vm) {
  define_functions(vm, vm.builtins, import_functions, "builtins");
  add_library_module(vm, intern(vm, "sys"), sys_module(vm));
  add_library_module(vm, intern(vm, "builtins"), builtins_module(vm));
  Module* main = new_module(vm, intern(vm, "__main__"));
  define(vm, main, "__annotations__", new_dict(vm));
  define(vm, main, "__builtins__", builtins_module(vm));
  set_name(vm, vm.modules, "__main__", main);
  return main;
}

void add_library_module(Vm& vm, Str* name, Module* module) { set_name(vm, library_modules(vm), name, module); }

void set_module_loader(Vm& vm, Value loader) { vm.state(&loader_key) = loader; }

Value loaded_library_module(Vm& vm, std::string_view name) { return get_name(vm, library_modules(vm), name); }

Result<Value> prepare_module_as_main(Vm& vm, Str* name, Module* main) {
  if (name->length == 0 || name->at(0) == '.') return Value::none();
  Str* package_name = parent_name(vm, name);
  ModuleLocation location;
  if (package_name->length == 0) {
    location = find_top_level(vm, to_utf8(name));
  } else if (const Value package = TRY(import_if_present(vm, package_name, Importer::script))) {
    location = TRY(find_in_package(vm, package, name));
  }
  if (location.is_package && !str_equal(last_part(vm, name), "__main__"))
    return prepare_module_as_main(vm, join_names(vm, name, intern(vm, "__main__")), main);
  if (location.filename.empty()) return Value::none();

  define(vm, main, "__package__", package_name);
  define(vm, main, "__file__", new_str(vm, location.filename));
  return Value(TRY(compile_module(vm, location)));
}

}  // namespace viper
