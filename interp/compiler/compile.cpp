// Runs the passes from source text to bytecode, and raises what they object to.
#include "interp/compiler/compile.h"

#include "interp/compiler/function_compiler.h"
#include "interp/compiler/tree_export.h"
#include "interp/syntax/completeness.h"
#include "interp/syntax/source.h"
#include "runtime/gc/charge.h"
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

struct ExceptionIsPending {};

// Holds a compilation to the VM's limits.
class VmBudget final : public syntax::Budget {
 public:
  explicit VmBudget(Vm& vm) : vm_(vm), charge_(vm) { stack_limit = vm.execution.stack_limit; }

  void note_lack_of_stack() override {
    (void)raise(vm_, Error::RecursionError, "maximum recursion depth exceeded during compilation");
    throw ExceptionIsPending{};
  }

 private:
  void settle(std::size_t bytes) override {
    if (!charge_.request(bytes) || !poll(vm_)) throw ExceptionIsPending{};
  }

  Vm& vm_;
  Charge charge_;
};

// Gives what `use(tree, budget)` makes of a source, or an empty result after raising. It may throw SourceError.
template <class Use>
std::invoke_result_t<Use, syntax::Tree&, VmBudget&> with_tree(Vm& vm, std::string_view source, bool is_decoded,
                                                              Str* filename, CompileMode mode, Use use) try {
  constexpr std::size_t largest_source = std::size_t{128} << 20;
  if (source.size() > largest_source) {
    raise_diagnostic(vm, {.message = "source is larger than 128 MiB", .line = 1}, filename);
    return {};
  }
  VmBudget budget(vm);
  constexpr std::size_t copies_of_text = 4;
  budget.spend(copies_of_text * source.size());
  const syntax::DecodedSource decoded = is_decoded ? syntax::DecodedSource{} : syntax::decode_source(source);
  syntax::Tree tree;
  std::optional<syntax::Diagnostic> error = decoded.error;
  if (!error) error = parse(tree, is_decoded ? source : decoded.text, syntax_mode(mode), budget);
  try {
    if (!error) return use(tree, budget);
  } catch (const syntax::SourceError& problem) {
    error = diagnose(problem, tree.text);
  }
  raise_diagnostic(vm, *error, filename);
  return {};
} catch (const std::bad_alloc&) {
  (void)raise_memory_error(vm);
  return {};
} catch (const ExceptionIsPending&) {
  return {};
}

}  // namespace

Result<bool> needs_more_lines(Vm& vm, const std::string& lines) {
  if (syntax::decode_source(lines).error) return false;
  try {
    VmBudget budget(vm);
    return syntax::needs_more_lines(lines, budget);
  } catch (const ExceptionIsPending&) {
    return Failure{};
  }
}

std::shared_ptr<const Prototype> compile_source(Vm& vm, std::string_view source, bool is_decoded, Str* filename,
                                                CompileMode mode, bool has_locals) {
  const auto compile = [&](syntax::Tree& tree, VmBudget& budget) -> std::shared_ptr<const Prototype> {
    compiler::Scopes scopes;
    if (const std::optional<syntax::Diagnostic> error = scopes.analyze(tree, budget)) {
      raise_diagnostic(vm, *error, filename);
      return nullptr;
    }
    const bool is_library = to_utf8(filename).starts_with(library_folder);
    const bool keeps_variables = !is_library && may_observe_deaths(vm, tree.text);
    compiler::Compilation compilation{vm,         scopes,         syntax::NestingLimit(budget), tree.mode, has_locals,
                                      is_library, keeps_variables};
    return compiler::FunctionCompiler(compilation, scopes.module(), "<module>", "<module>", 1)
        .compile_module(tree.body);
  };
  return with_tree(vm, source, is_decoded, filename, mode, compile);
}

Value parse_source(Vm& vm, std::string_view source, bool is_decoded, Str* filename, CompileMode mode, Value make_node) {
  return with_tree(vm, source, is_decoded, filename, mode, [&](const syntax::Tree& tree, VmBudget& budget) {
    return compiler::export_tree(vm, tree, make_node, budget);
  });
}

}  // namespace viper
