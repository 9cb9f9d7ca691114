// The `sys` module. What is seldom used and dear to make is in runtime/builtins/sys_details.vp, and made when asked
// for.

#include "runtime/modules/sys.h"

#include <algorithm>

#include "runtime/engine.h"
#include "runtime/modules/embedded_sources.h"
#include "runtime/modules/native_modules.h"
#include "runtime/modules/standard_stream.h"
#include "runtime/objects/bytes.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/exception.h"
#include "runtime/objects/function.h"
#include "runtime/objects/int_math.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/name_cell.h"
#include "runtime/objects/set.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/text.h"
#include "runtime/traceback_printer.h"

namespace viper {
namespace {

constexpr char module_key = 0;
constexpr char stdout_cell_key = 0;

constexpr std::string_view lazy_names[]{"__stdin__",      "builtin_module_names", "flags",    "float_info",
                                        "hash_info",      "implementation",       "int_info", "meta_path",
                                        "stdin",          "stdlib_module_names",  "version",  "version_info",
                                        "unraisablehook", "__unraisablehook__"};

// The name of each C++ module, and the path of each embedded source file.
Value library_contents(Vm& vm, Arguments) {
  List* names = new_list(vm);
  for (const ModuleSpec* spec : native_modules()) append(vm, names, intern(vm, spec->name));
  for (const EmbeddedSource& source : embedded_sources()) append(vm, names, intern(vm, source.path));
  return names;
}

Value library_source(Vm& vm, Arguments arguments) {
  for (const EmbeddedSource& source : embedded_sources())
    if (arguments[0].is<Str>() && str_equal(arguments[0].as<Str>(), source.path)) return new_str(vm, source.text);
  return Value::none();
}

Value get_lazily(Vm& vm, Arguments arguments) {
  const Value name = arguments[0];
  if (!name.is<Str>())
    return raise(vm, Error::TypeError, "attribute name must be string, not '{}'", type_name(vm, name));
  for (const std::string_view lazy_name : lazy_names) {
    if (!str_equal(name.as<Str>(), lazy_name)) continue;
    const Value value = TRY(call(vm, TRY(hidden_function(vm, "sys_details", "make")), {name}));
    define(vm, sys_module(vm), lazy_name, value);
    return value;
  }
  return raise(vm, Error::AttributeError, "module 'sys' has no attribute '{}'", name.as<Str>());
}

Value list_names(Vm& vm, Arguments) {
  Dict* globals = sys_module(vm)->globals;
  List* names = TRY(to_list(vm, globals));
  for (const std::string_view name : lazy_names)
    if (!get_name(vm, globals, name)) append(vm, names, intern(vm, name));
  return names;
}

Value handled_exception(Vm& vm, Arguments) { return vm.execution.handled; }

Value exception_info(Vm& vm, Arguments) {
  const Value handled = vm.execution.handled;
  if (handled.is_none()) return new_tuple(vm, {handled, handled, handled});
  const Traceback* traceback = handled.as<Exception>()->traceback;
  return new_tuple(vm, {class_of(vm, handled), handled, traceback != nullptr ? traceback : Value::none()});
}

Value exception_hook(Vm& vm, Arguments arguments) {
  if (!arguments[1].is<Exception>())
    return raise(vm, Error::TypeError, "Exception expected for value, {} found", type_name(vm, arguments[1]));
  print_exception(vm, arguments[1].as<Exception>());
  MUST(poll(vm));  // It forgives every failure, a stop among them.
  return Value::none();
}

Value display_hook(Vm& vm, Arguments arguments) {
  if (arguments[0].is_none()) return Value::none();
  Str* text = TRY(repr_of(vm, arguments[0]));
  const Value file = current_stdout(vm);
  if (!file) return raise(vm, Error::RuntimeError, "lost sys.stdout");
  MUST(write_text(vm, file, text) && write_text(vm, file, vm.characters['\n']));
  set_name(vm, vm.builtins, "_", arguments[0]);
  return Value::none();
}

Value get_recursion_limit(Vm& vm, Arguments) { return Value::small_int(vm.recursion_limit); }

Value set_recursion_limit(Vm& vm, Arguments arguments) {
  const std::int64_t limit = TRY(to_clamped_int64(vm, arguments[0]));
  if (limit > INT32_MAX) return raise(vm, Error::OverflowError, "Python int too large to convert to C int");
  if (limit < 1) return raise(vm, Error::ValueError, "recursion limit must be greater or equal than 1");
  const std::int64_t depth = vm.recursion_limit - vm.execution.depth_left;
  if (depth >= limit) {
    return raise(vm, Error::RecursionError,
                 "cannot set the recursion limit to {} at the recursion depth {}: the limit is too low", limit, depth);
  }
  vm.recursion_limit = limit;
  vm.execution.depth_left = limit - depth;
  return Value::none();
}

Value intern_text(Vm& vm, Arguments arguments) {
  const Value text = arguments[0];
  if (text.is_exact<Str>()) return intern(vm, text.as<Str>());
  if (text.is<Str>()) return raise(vm, Error::TypeError, "can't intern subclass of string");
  return raise(vm, Error::TypeError, "intern() argument must be str, not {}", type_name(vm, text));
}

std::size_t bytes_taken_by(Vm& vm, Value value) {
  const auto with_items = [](std::size_t fixed, std::int64_t count, std::size_t each) {
    return fixed + static_cast<std::size_t>(count) * each;
  };
  if (!value.is_object()) return sizeof(Value);
  if (value.is<Str>()) return with_items(sizeof(Str), value.as<Str>()->length, value.as<Str>()->is_wide() ? 4 : 1);
  if (value.is<Bytes>()) return with_items(sizeof(Bytes), value.as<Bytes>()->length, 1);
  if (value.is<ByteArray>()) return with_items(sizeof(ByteArray), value.as<ByteArray>()->capacity, 1);
  if (value.is<List>()) return with_items(sizeof(List), value.as<List>()->capacity, sizeof(Value));
  if (value.is<Tuple>()) return with_items(sizeof(Tuple), value.as<Tuple>()->length, sizeof(Value));
  if (value.is<Dict>()) return with_items(sizeof(Dict), value.as<Dict>()->capacity, sizeof(DictEntry) + 8);
  if (is_any_set(value)) return with_items(sizeof(Set), value.as<Set>()->mask + 1, sizeof(SetEntry));
  if (value.is<BigInt>()) return with_items(sizeof(BigInt), __builtin_llabs(value.as<BigInt>()->signed_size), 8);
  return instance_size(shape_of(vm, value), sizeof(Object)) + sizeof(Value);
}

Value get_size_of(Vm& vm, Arguments arguments) {
  const Value method = find_in_class(vm, class_of(vm, arguments[0]), intern(vm, "__sizeof__"));
  if (method.is<Function>()) return call_found(vm, method, arguments[0], {});
  return new_unsigned_int(vm, bytes_taken_by(vm, arguments[0]));
}

Value get_digit_limit(Vm& vm, Arguments) { return Value::small_int(max_str_digits(vm)); }

Value set_digit_limit(Vm& vm, Arguments arguments) {
  const std::int64_t limit = TRY(to_clamped_int64(vm, arguments[0]));
  if (limit > INT32_MAX) return raise(vm, Error::OverflowError, "Python int too large to convert to C int");
  if (limit != 0 && limit < lowest_max_str_digits)
    return raise(vm, Error::ValueError, "maxdigits must be 0 or larger than {}", lowest_max_str_digits);
  set_max_str_digits(vm, limit);
  return Value::none();
}

// This comes from Python 3.12. Libraries try it before they resort to `_getframe`.
Value get_frame_module_name(Vm& vm, Arguments arguments) {
  return module_name_at(vm, arguments[0] ? TRY(to_clamped_int64(vm, arguments[0])) : 0);
}

Value refuse_frames(Vm& vm, Arguments) {
  return raise(vm, Error::NotImplementedError,
               "frame objects are not supported, so neither are sys._getframe, sys.settrace and sys.setprofile");
}

Value refuse_reference_counts(Vm& vm, Arguments) {
  return raise(vm, Error::NotImplementedError, "sys.getrefcount is not supported: objects have no reference counts");
}

Value give_none(Vm&, Arguments) { return Value::none(); }
Value give_utf8(Vm& vm, Arguments) { return intern(vm, "utf-8"); }

constexpr FunctionSpec functions[]{
    {"__dir__()", list_names},
    {"__getattr__(name, /)", get_lazily},
    {"_getframe(depth=, /)", refuse_frames},
    {"_getframemodulename(depth=)", get_frame_module_name},
    {"_library_contents()", library_contents},
    {"_library_source(path, /)", library_source},
    {"audit(event, /, *args)", give_none},  // There is no way to add a hook that would listen.
    {"displayhook(object, /)", display_hook},
    {"exc_info()", exception_info},
    {"excepthook(exctype, value, traceback, /)", exception_hook},
    {"exception()", handled_exception},
    {"exit(status=, /)", raise_system_exit},
    {"get_int_max_str_digits()", get_digit_limit},
    {"getdefaultencoding()", give_utf8},
    {"getfilesystemencodeerrors()", [](Vm& vm, Arguments) -> Value { return intern(vm, "surrogateescape"); }},
    {"getfilesystemencoding()", give_utf8},
    {"getprofile()", give_none},
    {"getrecursionlimit()", get_recursion_limit},
    {"getrefcount(object, /)", refuse_reference_counts},
    {"getsizeof(object, default=)", get_size_of},
    {"gettrace()", give_none},
    {"intern(string, /)", intern_text},
    {"set_int_max_str_digits(maxdigits)", set_digit_limit},
    {"setprofile(function, /)", refuse_frames},
    {"setrecursionlimit(limit, /)", set_recursion_limit},
    {"settrace(function, /)", refuse_frames},
};

}  // namespace

Value module_name_at(Vm& vm, std::int64_t depth) {
  Dict* globals = vm.engine->calling_globals(static_cast<int>(std::clamp<std::int64_t>(depth, 0, INT32_MAX)));
  const Value name = globals != nullptr ? get_name(vm, globals, vm.name(Special::name)) : Value();
  return name ? name : Value::none();
}

Module* create_sys(Vm& vm) {
  Module* module = TRY(new_native_module(vm, {.name = "sys", .functions = functions}));
  vm.state(&module_key) = module;

  const Value output = new_standard_stream(vm, Host::Stream::output);
  const Value error = new_standard_stream(vm, Host::Stream::error);
  define(vm, module, "stdout", output);
  define(vm, module, "__stdout__", output);
  define(vm, module, "stderr", error);
  define(vm, module, "__stderr__", error);
  const Value stdout_cell = cell_for(vm, module->globals, intern(vm, "stdout"));
  vm.state(&stdout_cell_key) = stdout_cell;

  List* path = new_list(vm);
  append(vm, path, intern(vm, library_folder));
  define(vm, module, "path", path);
  define(vm, module, "argv", new_list(vm));
  define(vm, module, "modules", vm.modules);
  define(vm, module, "warnoptions", new_list(vm));
  define(vm, module, "__displayhook__", get_name(vm, module->globals, "displayhook"));
  define(vm, module, "__excepthook__", get_name(vm, module->globals, "excepthook"));

  // The library is inside the program, so there is no installation for these to name.
  for (const char* name : {"prefix", "exec_prefix", "base_prefix", "base_exec_prefix"})
    define(vm, module, name, vm.empty_str);
  define(vm, module, "abiflags", vm.empty_str);
  define(vm, module, "byteorder", intern(vm, "little"));
  define(vm, module, "dont_write_bytecode", Value::boolean(true));
  define(vm, module, "executable", vm.empty_str);
  define(vm, module, "float_repr_style", intern(vm, "short"));
  define(vm, module, "hexversion", Value::small_int(0x030B00F0));
  define(vm, module, "maxsize", new_int(vm, INT64_MAX));
  define(vm, module, "maxunicode", Value::small_int(0x10FFFF));
  define(vm, module, "platform", intern(vm, "linux"));
  return module;
}

Module* sys_module(Vm& vm) { return vm.state(&module_key).as<Module>(); }

Value sys_attribute(Vm& vm, std::string_view name) { return get_name(vm, sys_module(vm)->globals, name); }

Value current_stdout(Vm& vm) { return vm.state(&stdout_cell_key).as<NameCell>()->value(); }

Value raise_system_exit(Vm& vm, Arguments arguments) {
  const Value status = arguments[0].is_none() ? Value() : arguments[0];
  return raise_with_argument(vm, exception_class(vm, Error::SystemExit), status);
}

}  // namespace viper
