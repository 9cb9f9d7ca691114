// The builtins through which a script talks to its user: `print`, `input`, `open` and `exit`.

#include "runtime/builtins/builtins.h"
#include "runtime/modules/standard_stream.h"
#include "runtime/modules/sys.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

struct PrintOptions {
  Str* separator;
  Str* end;
  Value file = Value::none();
  bool flush = false;
};

bool read_print_option(Vm& vm, const Str* name, Value value, PrintOptions& options) {
  if (str_equal(name, "file")) {
    options.file = value;
  } else if (str_equal(name, "flush")) {
    options.flush = TRY(truth_of(vm, value));
  } else if (!str_equal(name, "sep") && !str_equal(name, "end")) {
    return raise(vm, Error::TypeError, "'{}' is an invalid keyword argument for print()", name);
  } else if (value.is<Str>()) {
    (str_equal(name, "sep") ? options.separator : options.end) = value.as<Str>();
  } else if (!value.is_none()) {
    return raise(vm, Error::TypeError, "{} must be None or a string, not {}", name, type_name(vm, value));
  }
  return true;
}

Value builtin_print(Vm& vm, Arguments arguments) {
  PrintOptions options{.separator = vm.characters[' '], .end = vm.characters['\n']};
  if (arguments.keywords != nullptr) {
    const Value* value = arguments.values + arguments.count;
    for (const Value name : arguments.keywords->span()) MUST(read_print_option(vm, name.as<Str>(), *value++, options));
  }
  const Value file = options.file.is_none() ? current_stdout(vm) : options.file;
  if (!file) return raise(vm, Error::RuntimeError, "lost sys.stdout");
  if (file.is_none()) return Value::none();

  for (std::size_t index = 0; index < arguments.count; ++index) {
    if (index > 0) MUST(write_text(vm, file, options.separator));
    MUST(write_text(vm, file, TRY(str_of(vm, arguments[index]))));
  }
  MUST(write_text(vm, file, options.end));
  if (options.flush) MUST(flush_file(vm, file));
  return Value::none();
}

constexpr FunctionSpec functions[]{
    {"exit(code=)", raise_system_exit},
    {"input(prompt=, /)", nullptr},
    {"open(file, mode=, buffering=, encoding=, errors=, newline=, closefd=, opener=)", nullptr},
    {"print(*args, **kwargs)", builtin_print},
    {"quit(code=)", raise_system_exit},
};

}  // namespace

constexpr std::span<const FunctionSpec> console_builtins = functions;

}  // namespace viper
