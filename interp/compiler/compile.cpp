// Runs the passes from source text to bytecode, and raises what they object to.
#include "interp/compiler/compile.h"

#include "interp/compiler/function_compiler.h"
#include "interp/syntax/source.h"
#include "runtime/modules/sys.h"
#include "runtime/objects/class.h"
#include "runtime/objects/exception.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"

namespace viper {
namespace {

Error error_for(syntax::ErrorKind kind) {
  switch (kind) {
    case syntax::ErrorKind::indentation: return Error::IndentationError;
    case syntax::ErrorKind::tab: return Error::TabError;
    default: return Error::SyntaxError;
  }
}

syntax::Mode syntax_mode(CompileMode mode) {
  switch (mode) {
    case CompileMode::expression: return syntax::Mode::eval;
    case CompileMode::interactive: return syntax::Mode::interactive;
    default: return syntax::Mode::file;
  }
}

void raise_diagnostic(Vm& vm, const syntax::Diagnostic& diagnostic, Str* filename) {
  const Value text = diagnostic.source_line.empty() ? Value::none() : new_str(vm, diagnostic.source_line + "\n");
  Tuple* place = new_tuple(vm, {filename, Value::small_int(diagnostic.line), Value::small_int(diagnostic.column), text,
                                Value::small_int(diagnostic.end_line), Value::small_int(diagnostic.end_column)});
  const Value error =
      call(vm, exception_class(vm, error_for(diagnostic.kind)), {new_str(vm, diagnostic.message), place});
  if (error) (void)raise_exception(vm, error.as<Exception>());
}

// Once one of a script's sources could observe an object's death, so could any that is compiled later.
bool may_observe_deaths(Vm& vm, std::string_view source) {
  static constexpr char key = 0;
  Value& has_been_mentioned = vm.state(&key);
  if (source.find("weakref") != std::string_view::npos || source.find("__del__") != std::string_view::npos)
    has_been_mentioned = Value::boolean(true);
  return static_cast<bool>(has_been_mentioned);
}

}  // namespace

std::shared_ptr<const Prototype> compile_source(Vm& vm, std::string_view source, bool is_decoded, Str* filename,
                                                CompileMode mode, bool has_locals) {
  // Plain source must not be blamed for its nesting when the callers have used up the stack.
  constexpr std::size_t room_for_plain_source = std::size_t{32} * 1024;
  if (stack_position() < vm.execution.stack_limit + room_for_plain_source) {
    (void)raise(vm, Error::RecursionError, "maximum recursion depth exceeded during compilation");
    return nullptr;
  }
  const auto* stack_limit = reinterpret_cast<const void*>(vm.execution.stack_limit);
  const syntax::DecodedSource decoded = is_decoded ? syntax::DecodedSource{} : syntax::decode_source(source);
  syntax::Tree tree;
  compiler::Scopes scopes;
  std::optional<syntax::Diagnostic> error = decoded.error;
  if (!error) error = parse(tree, is_decoded ? source : decoded.text, syntax_mode(mode), stack_limit);
  if (!error) error = scopes.analyze(tree, stack_limit);
  if (!error) {
    const bool is_library = to_utf8(filename).starts_with(library_folder);
    const bool keeps_variables = !is_library && may_observe_deaths(vm, tree.text);
    try {
      compiler::Compilation compilation{
          vm, scopes, syntax::NestingLimit(stack_limit), tree.mode, has_locals, is_library, keeps_variables};
      return compiler::FunctionCompiler(compilation, scopes.module(), "<module>", "<module>", 1)
          .compile_module(tree.body);
    } catch (const syntax::SourceError& problem) {
      error = diagnose(problem, tree.text);
    }
  }
  raise_diagnostic(vm, *error, filename);
  return nullptr;
}

}  // namespace viper
