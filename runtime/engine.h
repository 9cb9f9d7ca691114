// All that the runtime asks of the layers above it. It knows nothing of bytecode or machine code.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "runtime/arguments.h"
#include "runtime/underline.h"
#include "runtime/watchpoint.h"

namespace viper {

enum class CompileMode : std::uint8_t { file, expression, interactive };

class Engine {
 public:
  virtual ~Engine() = default;

  virtual Value call_function(Function* function, Arguments arguments) = 0;
  // Runs a suspended generator until it yields or ends; `is_finished()` then tells which. An empty `sent` raises
  // the pending exception inside it. The caller has checked that it is neither running nor finished.
  virtual Value resume(Generator* generator, Value sent) = 0;

  // `source` is a file's bytes, or UTF-8 text if `is_decoded`. Raises SyntaxError. The code belongs to no globals yet.
  virtual Code* compile(std::string_view source, bool is_decoded, Str* filename, CompileMode mode) = 0;
  // The syntax tree of the same, made by calls of `make_node(class_name, place, *fields)`.
  virtual Value parse(std::string_view source, bool is_decoded, Str* filename, CompileMode mode, Value make_node) = 0;
  // The same code for other globals: a Code belongs to one set, so that its caches and traces may assume it.
  virtual Code* bind_to_globals(Code* code, Dict* globals) = 0;
  // Runs module-level code. `locals` is any mapping, usually `globals` itself.
  virtual Value run_code(Code* code, Dict* globals, Value locals) = 0;
  // Imports an absolute dotted name and gives the module so named.
  virtual Value import_module(Str* name) = 0;
  // The globals of the innermost interpreted frame, or null. Only a hint for the `__module__` of made-up classes.
  virtual Dict* calling_globals(int frames_up) = 0;

  // What to print for a traceback entry: a function, and then any comprehensions that were compiled into it.
  struct SourcePlace {
    std::string_view name;
    int line;
    Underline underline;
  };
  virtual std::vector<SourcePlace> places_of(const Code* code, std::int64_t position) = 0;

  // The names of the variables that `code` keeps in cells, in the order of `co_cellvars`.
  virtual Value cell_names_of(const Code* code) = 0;

  // Plans are cached without keeping anything alive. Called when a class changes or a shape dies.
  virtual void forget_plans() = 0;
  virtual void watchpoint_fired(Watchpoint* watchpoint) = 0;

  virtual void trace_code(Code* code, Tracer& tracer) = 0;
  virtual void destroy_code(Code* code) = 0;
  virtual void trace_roots(Tracer& tracer) = 0;
  // Words that may or may not be references, such as the interpreter's frames.
  virtual void list_ambiguous_roots(std::vector<std::span<const std::uint64_t>>& ranges) = 0;
  // A major collection that takes the trouble to ignore what frames no longer need, for a script that asks for one.
  virtual void collect_thoroughly() = 0;
};

}  // namespace viper
