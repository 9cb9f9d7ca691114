// The builtins that run source text or look into a namespace.
//
// Frames cannot be inspected, so the compiler supplies the caller's namespaces where it sees a call such as `locals()`
// or `eval(text)`. A call that arrives here without them was made under another name.

#include "runtime/builtins/builtins.h"
#include "runtime/engine.h"
#include "runtime/modules/sys.h"
#include "runtime/objects/bytes.h"
#include "runtime/objects/class.h"
#include "runtime/objects/code_flags.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/calls.h"

namespace viper {
namespace {

Failure raise_no_context(Vm& vm, const char* name, const char* remedy) {
  return raise(vm, Error::NotImplementedError,
               "{}() cannot see its caller's variables when it is called in this way, because frame objects are not "
               "supported; {}",
               name, remedy);
}

Value builtin_globals(Vm& vm, Arguments) { return raise_no_context(vm, "globals", "write 'globals()' itself"); }
Value builtin_locals(Vm& vm, Arguments) { return raise_no_context(vm, "locals", "write 'locals()' itself"); }

Value builtin_vars(Vm& vm, Arguments arguments) {
  if (!arguments[0]) return raise_no_context(vm, "vars", "write 'vars()' itself");
  const Value attributes = TRY(find_attribute(vm, arguments[0], vm.name(Special::dict)));
  if (!attributes) return raise(vm, Error::TypeError, "vars() argument must have __dict__ attribute");
  return attributes;
}

Value builtin_dir(Vm& vm, Arguments arguments) {
  if (!arguments[0]) return raise_no_context(vm, "dir", "write 'dir()' itself");
  const Value method = find_special(vm, arguments[0], Special::dir);
  if (!method) return raise(vm, Error::TypeError, "object does not provide __dir__");
  List* names = TRY(to_list(vm, TRY(call_found(vm, method, arguments[0], {}))));
  MUST(sort_list(vm, names));
  return names;
}

Result<std::string> source_bytes(Vm& vm, const char* caller, Value source) {
  const bool is_text = source.is<Str>();
  const Result<std::string_view> bytes = bytes_of(vm, is_text ? TRY(encode(vm, source.as<Str>())) : source);
  if (bytes.failed()) {
    if (!catch_error(vm, Error::TypeError)) return Failure{};
    return raise(vm, Error::TypeError, "{}() arg 1 must be a string, bytes or code object", caller);
  }
  MUST(check_allocation(vm, (*bytes).size(), 1));
  std::string text(*bytes);
  if (std::string_view(caller) == "eval") text.erase(0, text.find_first_not_of(" \t"));
  return text;
}

Code* compile_source(Vm& vm, const char* caller, Value source, Str* filename, CompileMode mode) {
  return vm.engine->compile(TRY(source_bytes(vm, caller, source)), source.is<Str>(), filename, mode);
}

Value library_function(Vm& vm, const char* module, const char* name) {
  return get_attribute(vm, TRY(vm.engine->import_module(intern(vm, module))), intern(vm, name));
}

constexpr std::int64_t only_tree_flag = 0x400;
constexpr std::int64_t idle_flags = 0xbe0010;  // the features of `__future__` that are always on

Value builtin_compile(Vm& vm, Arguments arguments) {
  Value filename = arguments[1];
  if (filename.is<Bytes>()) filename = TRY(decode(vm, filename.as<Bytes>()->view()));
  if (!filename.is<Str>()) {
    const Value method = find_in_class(vm, class_of(vm, filename), intern(vm, "__fspath__"));
    if (method) filename = TRY(call_found(vm, method, filename, {}));
    if (!filename.is<Str>())
      return raise(vm, Error::TypeError, "expected str, bytes or os.PathLike object, not {}", type_name(vm, filename));
  }
  if (!arguments[2].is<Str>())
    return raise(vm, Error::TypeError, "compile() argument 'mode' must be str, not {}", type_name(vm, arguments[2]));
  const std::int64_t flags = arguments[3] ? TRY(to_int64(vm, arguments[3])) & ~idle_flags : 0;
  if ((flags & ~only_tree_flag) != 0)
    return raise(vm, Error::NotImplementedError, "compile() flags other than ast.PyCF_ONLY_AST are not supported");
  if (arguments[5] && TRY(to_int64(vm, arguments[5])) > 0)
    return raise(vm, Error::NotImplementedError, "compile() optimization levels are not supported");

  const Str* name = arguments[2].as<Str>();
  CompileMode mode = CompileMode::file;
  if (str_equal(name, "eval")) {
    mode = CompileMode::expression;
  } else if (str_equal(name, "single")) {
    mode = CompileMode::interactive;
  } else if (!str_equal(name, "exec")) {
    return raise(vm, Error::ValueError, "compile() mode must be 'exec', 'eval' or 'single'");
  }
  Value source = arguments[0];
  if (find_in_class(vm, class_of(vm, source), intern(vm, "_attributes"))) {
    if (flags == only_tree_flag) return source;
    source = TRY(call(vm, TRY(library_function(vm, "ast._compiling", "source_to_compile")), {source, arguments[2]}));
  }
  if (flags == 0) return compile_source(vm, "compile", source, filename.as<Str>(), mode);
  const Value make_node = TRY(library_function(vm, "_ast", "_make_node"));
  return vm.engine->parse(TRY(source_bytes(vm, "compile", source)), source.is<Str>(), filename.as<Str>(), mode,
                          make_node);
}

// The caller's globals, if they are all the variables that it has, as at the top level of a module being imported.
// Such a module's top level is still running, so it is the caller if no other call in progress shares its globals.
Value globals_of_top_level(Vm& vm) {
  Dict* globals = vm.engine->calling_globals(0);
  const Value name = globals != nullptr ? get_name(vm, globals, vm.name(Special::name)) : Value();
  const Value module = name.is<Str>() ? get_name(vm, vm.modules, name.as<Str>()) : Value();
  if (!module.is<Module>() || module.as<Module>()->globals != globals) return {};
  if ((module.as_object()->flags & Module::is_initializing) == 0) return {};
  for (int depth = 1; const Dict* outer = vm.engine->calling_globals(depth); ++depth)
    if (outer == globals) return {};
  return globals;
}

// With no variables to go by, a syntax error can still be found, and an expression such as "1 + 2" evaluated.
Value evaluate_without_context(Vm& vm, const char* caller, Value source, CompileMode mode) {
  if (!source.is<Code>()) {
    Code* code = TRY(compile_source(vm, caller, source, intern(vm, "<string>"), mode));
    if (mode == CompileMode::expression && (code->flags & code_uses_no_names) != 0)
      return vm.engine->run_code(code, new_dict(vm), {});
  }
  return raise_no_context(vm, caller, "pass it a dict of globals");
}

Value evaluate(Vm& vm, const char* caller, Arguments arguments, CompileMode mode) {
  const Value globals = arguments[1].is_absent_or_none() ? globals_of_top_level(vm) : arguments[1];
  if (!globals) return evaluate_without_context(vm, caller, arguments[0], mode);
  const bool is_eval = mode == CompileMode::expression;
  if (!globals.is<Dict>()) {
    if (is_eval) return raise(vm, Error::TypeError, "globals must be a dict");
    return raise(vm, Error::TypeError, "exec() globals must be a dict, not {}", type_name(vm, globals));
  }
  const Value locals = arguments[2].is_absent_or_none() ? globals : arguments[2];
  if (!find_special(vm, locals, Special::getitem)) {
    if (is_eval) return raise(vm, Error::TypeError, "locals must be a mapping");
    return raise(vm, Error::TypeError, "locals must be a mapping or None, not {}", type_name(vm, locals));
  }
  if (!get_name(vm, globals.as<Dict>(), vm.name(Special::builtins)))
    set_name(vm, globals.as<Dict>(), vm.name(Special::builtins), vm.builtins);

  const Value source = arguments[0];
  Code* code =
      source.is<Code>() ? source.as<Code>() : TRY(compile_source(vm, caller, source, intern(vm, "<string>"), mode));
  if (code->free_count != 0) {
    if (is_eval) return raise(vm, Error::TypeError, "code object passed to eval() may not contain free variables");
    return raise(vm, Error::TypeError, "code object requires a closure of exactly length {}", code->free_count);
  }
  return vm.engine->run_code(code, globals.as<Dict>(), locals);
}

Value builtin_eval(Vm& vm, Arguments arguments) { return evaluate(vm, "eval", arguments, CompileMode::expression); }

Value builtin_exec(Vm& vm, Arguments arguments) {
  MUST(evaluate(vm, "exec", arguments, CompileMode::file));
  return Value::none();
}

Value builtin_breakpoint(Vm& vm, Arguments arguments) {
  const Value hook = sys_attribute(vm, "breakpointhook");
  if (hook) return call(vm, hook, arguments);
  return raise(vm, Error::NotImplementedError, "breakpoint() needs a debugger, and frame objects are not supported");
}

Value builtin_help(Vm& vm, Arguments) {
  return raise(vm, Error::NotImplementedError, "help() is not supported; read __doc__ instead");
}

constexpr FunctionSpec functions[]{
    {"breakpoint(*args, **kwargs)", builtin_breakpoint},
    {"compile(source, filename, mode, flags=, dont_inherit=, optimize=)", builtin_compile},
    {"dir(object=, /)", builtin_dir},
    {"eval(source, globals=, locals=, /)", builtin_eval},
    {"exec(source, globals=, locals=, /)", builtin_exec},
    {"globals()", builtin_globals},
    {"help(*args, **kwargs)", builtin_help},
    {"locals()", builtin_locals},
    {"vars(object=, /)", builtin_vars},
};

}  // namespace

constexpr std::span<const FunctionSpec> evaluation_builtins = functions;

}  // namespace viper
