// Turns the tree of one function, class body or module into bytecode. The compile_*.cpp files each hold a part.
//
// Variables have the first registers. Temporaries are stacked above them, and a call's run is always on top.
// An expression writes a variable only with its last instruction, so the variable keeps its old value both for
// the expression's own use and if it raises.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "interp/bytecode/primitives.h"
#include "interp/compiler/assembler.h"
#include "interp/compiler/constants.h"
#include "interp/compiler/scopes.h"

namespace viper::compiler {

using syntax::Block;
using syntax::Expression;
using syntax::ExpressionKind;
using syntax::Expressions;
using syntax::Name;
using syntax::Pattern;
using syntax::Span;
using syntax::Statement;

// What all the functions of one source share.
struct Compilation {
  Vm& vm;
  Scopes& scopes;
  syntax::NestingLimit nesting;
  syntax::Mode mode;
  bool has_locals;
  bool is_library;       // Built into the binary.
  bool keeps_variables;  // The script may be able to tell when an object dies.
};

class FunctionCompiler {
 public:
  FunctionCompiler(Compilation& compilation, const Scope& scope, std::string_view name, std::string qualified_name,
                   std::uint32_t first_line);

  // Throws syntax::SourceError.
  std::shared_ptr<const Prototype> compile_module(const Block& body);

 private:
  // Longer displays and argument lists are built piece by piece, to keep frames small.
  static constexpr std::size_t max_run_length = 64;
  // Holds the mapping of names in a class body, and in top-level code that has locals of its own.
  static constexpr Register namespace_register = 0;

  // Frees the temporaries that are allocated during its life.
  class Temporaries {
   public:
    explicit Temporaries(FunctionCompiler& compiler) : compiler_(compiler), top_(compiler.top_) {}
    ~Temporaries() { compiler_.top_ = top_; }
    Temporaries(const Temporaries&) = delete;
    Temporaries& operator=(const Temporaries&) = delete;

   private:
    FunctionCompiler& compiler_;
    Register top_;
  };

  // Lasts while a node is being compiled: sets the place in the source, bounds the recursion and frees the node's
  // temporaries.
  class Visit {
   public:
    Visit(FunctionCompiler& compiler, const Span& span);
    Visit(FunctionCompiler& compiler, const Expression& expression);
    ~Visit() {
      surroundings_.line = outer_line_;
      surroundings_.underline = outer_underline_;
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;

   private:
    syntax::NestingLimit::Level level_;
    Temporaries temporaries_;
    Surroundings& surroundings_;
    std::int32_t outer_line_;
    Underline outer_underline_;
  };

  struct Loop {
    Label header;
    Label exhausted;
    Label outer_loop;
    Catcher async_end;  // Of an `async for`: catches what `__anext__` raises.
    std::int32_t line;
  };

  // A construct that `break`, `continue` and `return` must know about as they leave it.
  struct Region {
    enum class Type : std::uint8_t { loop, try_body, finally, with, async_with, handling, named_exception };
    Type type;
    Surroundings outside{};
    Label break_target = Label::none;
    Label continue_target = Label::none;
    const Block* finally = nullptr;
    const Name* name = nullptr;
    Register saved = 0;  // The bound `__exit__`, or the exception that was being handled before.
  };

  // The names that a pattern binds. Their values wait in consecutive registers until all of it has matched.
  struct Captures {
    std::vector<const Name*> names;
    Register first = 0;
  };

  // ---- function_compiler.cpp: registers and constants ----

  Register allocate(std::size_t count = 1);
  Register start_run(Register result);
  Register scratch_for(Register result) { return result < variable_count_ ? allocate() : result; }
  Operand constant(Constant value);
  Operand none() { return constant({}); }
  Operand name_constant(std::string_view name) { return constant(str_constant(name)); }
  Operand int_operand(std::size_t number) { return constant(int_constant(static_cast<std::int64_t>(number))); }
  void load_constant(Register result, Constant value);
  void move(Register result, Operand source);
  void push(Operand operand) { move(allocate(), operand); }
  void push_constant(Constant value) { load_constant(allocate(), std::move(value)); }
  Register in_register(Operand operand);
  Instruction& emit_run(Operation operation, Register result, Register first, int d = 0);
  void emit_primitive_run(PrimitiveId primitive, Register result, Register first);
  void emit_primitive(PrimitiveId primitive, Register result, std::initializer_list<Operand> arguments);
  Register primitive_result(PrimitiveId primitive, std::initializer_list<Operand> arguments);
  void set_place(const Span& span);
  void move_to_name_of(const syntax::Attribute& attribute);
  std::string_view mangle(std::string_view name) const { return compilation_.scopes.mangle(*scope_, name); }
  std::shared_ptr<const Prototype> finish();

  // ---- compile_variables.cpp: names and assignment targets ----

  void declare_variables(const syntax::Parameters& parameters, std::string_view hidden_parameter = {});
  void declare_block_variables(const Scope& scope);
  void initialize_variable(const Symbol& variable, Register home);
  const Symbol& symbol_of(const Name& name) const { return compilation_.scopes.symbol_of(*scope_, name.identifier); }
  static Symbol namespace_entry(std::string_view name) {
    return {.name = name, .lookup = Lookup::namespace_, .declaration = {}};
  }
  Lookup lookup_of(const Symbol& symbol) const;
  std::optional<Register> register_of(const Symbol& symbol) const;
  std::optional<Register> register_of(const Expression& expression) const;
  Operand namespace_operand();
  void load_storage(const Symbol& variable, Register result);
  void load(const Symbol& symbol, Register result);
  void store(const Symbol& symbol, Operand value);
  void unbind(const Symbol& symbol);
  void delete_name(const Symbol& symbol);
  void assign(const Expression& target, Operand value);
  void assign_attribute(const syntax::Attribute& target, Register object, Operand value);
  void assign_items(const Expressions& targets, Operand value);
  std::optional<Register> consecutive_registers_of(const Expressions& targets) const;
  void delete_target(const Expression& target);

  // ---- compile_expressions.cpp: operators and conditions ----

  Operand compile(const Expression& expression);
  Operand compile_or_none(const Expression* expression) { return expression ? compile(*expression) : none(); }
  Register compile_to_register(const Expression& expression) { return in_register(compile(expression)); }
  Register push(const Expression& expression);
  void push_or_none(const Expression* expression);
  void compile_into(const Expression& expression, Register result);
  void compile_computed(const Expression& expression, Register result);
  void compile_binary(const syntax::Binary& binary, Register result);
  Instruction& emit_binary(syntax::BinaryOperator operation, Register result, Operand left, Operand right);
  void compile_and_or(const syntax::Sequence& expression, Register result);
  void compile_comparison(const syntax::Comparison& comparison, Register result);
  Operand compile_comparand(const syntax::Comparison& comparison, const syntax::ComparisonLink& link);
  Operand compile_iterable(const Expression& iterable);
  void compile_conditional(const syntax::Conditional& conditional, Register result);
  void compile_subscript(const syntax::Subscript& subscript, Register result);
  void emit_get_attribute(const syntax::Attribute& attribute, Register result, Register object);
  void branch(const Expression& condition, bool truth, Label target);
  void branch_on_and_or(const syntax::Sequence& condition, bool truth, Label target);
  void branch_on_comparison(const syntax::Comparison& comparison, bool truth, Label target);

  // ---- compile_displays.cpp: tuples, lists, sets, dicts, f-strings and comprehensions ----

  void compile_tuple(const Expressions& items, Register result);
  void compile_collection(const Expressions& items, bool is_set, Register result);
  void compile_dict(const syntax::DictDisplay& display, Register result);
  void compile_formatted_string(const Expressions& parts, Register result);
  void compile_formatted_value(const syntax::FormattedValue& field, Register result);
  void compile_comprehension(const syntax::Comprehension& comprehension, Register result);
  void compile_clauses(const syntax::Comprehension& comprehension, std::size_t index, Register iteration,
                       Register collection);
  void compile_element(const syntax::Comprehension& comprehension, Register collection);

  // ---- compile_calls.cpp ----

  void compile_call(const syntax::Call& call, Register result);
  bool push_method(const Expression& callee);
  Instruction& emit_call(Register result, Register first, int keywords = -1);
  void compile_unpacked_call(const syntax::Call& call, Register result);
  void push_unpacked_positional(const Expressions& arguments);
  void push_keyword_mapping(const syntax::List<syntax::KeywordArgument>& keywords, Operand callee);
  bool is_implicit_super(const Expression& expression) const;
  void push_super_context(const syntax::Call& call);
  bool needs_scope(const syntax::Call& call) const;
  void compile_call_with_scope(const syntax::Call& call, Register result);
  void push_locals();

  // ---- compile_statements.cpp: simple statements, `if` and loops ----

  void compile_block(const Block& block);
  void compile_statement(const Statement& statement);
  void compile_expression_statement(const Expression& expression);
  void compile_assignment(const syntax::Assignment& statement);
  void compile_single_assignment(const Expression& target, const Expression& value);
  void compile_parallel_assignment(const Expressions& targets, const Expressions& values);
  void compile_augmented_assignment(const syntax::AugmentedAssignment& statement);
  void compile_annotated_assignment(const syntax::AnnotatedAssignment& statement);
  bool may_catch() const;
  void compile_import(const syntax::Import& statement);
  void compile_import_from(const syntax::ImportFrom& statement);
  void compile_if(const syntax::If& statement);
  void compile_while(const syntax::While& statement);
  void compile_for(const syntax::For& statement);
  void compile_loop_body(const Loop& loop, const Block& body, const Block& otherwise);
  Register start_iteration(const syntax::Expression& iterable, bool is_async);
  Loop open_loop(bool polls = true);
  Loop open_for_loop(Register iteration, const Expression& target, bool is_async);
  void close_loop(const Loop& loop);

  // ---- compile_exceptions.cpp: raising, catching, and every way out of a region ----

  void compile_raise(const syntax::Raise& statement);
  void compile_assert(const syntax::Assert& statement);
  void compile_try(const syntax::Try& statement);
  void compile_try_except(const syntax::Try& statement);
  void compile_except_clause(const syntax::ExceptClause& clause, const Catcher& cleanup, Label end);
  void compile_with(const syntax::With& statement, std::size_t index);
  void emit_special_method(Register result, Register manager, std::string_view name);
  Register call_exit(const Region& with, std::optional<Register> exception);
  void compile_return(const Expression* value);
  void compile_loop_exit(const Statement& statement);
  void enter_region(Region region, std::optional<Catcher> catcher = {});
  Region leave_region();
  void emit_cleanup(const Region& region);
  void unwind_to(std::size_t depth, const Instruction& way_out);
  Catcher begin_handling(const Catcher& caught);
  void end_handling(const Catcher& cleanup);

  // ---- compile_generators.cpp ----

  void start_generator();
  const Region* outermost_handler() const;
  void emit_resumption(const Instruction& instruction);
  void emit_suspension(Register sent, Operand value, bool is_async_item);
  void emit_yield(Register result, Operand value);
  void emit_delegation(Register result, Register iterator);
  void emit_yield_from(Register result, Operand iterable);
  void emit_await(Register result, Operand awaitable);

  // ---- compile_definitions.cpp: functions, classes and type aliases ----

  void compile_definition(const syntax::Definition& definition);
  void compile_function(const syntax::FunctionDefinition& function, Register result);
  void compile_lambda(const syntax::Lambda& lambda, Register result);
  void compile_generator_expression(const syntax::Comprehension& comprehension, Register result);
  void compile_class(const syntax::ClassDefinition& definition, Register result);
  void compile_class_body(const Block& body);
  void compile_namespace_body(const Block& body);
  void compile_type_alias(const syntax::TypeAlias& alias, Register result);
  void enter_type_parameters(const syntax::Definition& definition);
  void push_type_parameters(const syntax::Definition& definition);
  void record_type_parameters(const syntax::Definition& definition, Register defined);
  void push_deferred(const Expression* const& expression, std::string_view name);
  void push_defaults(const syntax::Parameters& parameters);
  void push_annotations(const syntax::FunctionDefinition& function);
  void build_or_none(Operation build, Register first);
  Register push_annotation(const Expression& annotation);
  std::string qualify(const Name& name) const;
  template <class Body>
  void make_function(Register result, Register first, const void* owner, std::string_view name,
                     std::string qualified_name, std::uint32_t first_line, Body body);

  // ---- compile_patterns.cpp ----

  void compile_match(const syntax::Match& statement);
  void collect_captures(const Pattern& pattern, bool may_be_irrefutable, std::vector<const Name*>& names);
  void collect_alternatives(const syntax::Patterns& alternatives, bool may_be_irrefutable,
                            std::vector<const Name*>& names);
  void match(const Pattern& pattern, Register subject, const Captures& captures, Label failure);
  void match_each(const syntax::Patterns& patterns, Register values, const Captures& captures, Label failure);
  void match_alternatives(const syntax::Patterns& patterns, Register subject, const Captures& captures, Label failure);
  void match_sequence(const syntax::Patterns& patterns, Register subject, const Captures& captures, Label failure);
  void match_mapping(const syntax::MappingPattern& pattern, Register subject, const Captures& captures, Label failure);
  void match_instance(const syntax::InstancePattern& pattern, Register subject, const Captures& captures,
                      Label failure);
  void capture(const Name* name, Register value, const Captures& captures);

  Compilation& compilation_;
  Vm& vm_;
  const Scope& frame_;
  const Scope* scope_;       // The frame's, or that of a comprehension or generic definition inside it.
  std::string name_prefix_;  // For the qualified names of what is defined here.
  std::shared_ptr<Prototype> prototype_;
  Assembler code_;

  Register variable_count_ = 0;
  Register top_ = 0;  // The first free register.
  std::unordered_map<const Symbol*, Register> registers_;
  std::unordered_map<const Symbol*, int> free_indices_;
  std::optional<Register> locals_dict_;  // Shared by a function's calls of `exec`, `eval` and `locals`.
  bool may_yield_from_coroutine_ = false;
  std::vector<Region> regions_;
  std::unordered_map<const void*, int> function_indices_;
  std::unordered_set<std::string_view> attributes_of_self_;
};

}  // namespace viper::compiler
