// Walks the tree to fill in each scope's symbols, and rejects statements that stand in the wrong kind of scope.
#include "interp/compiler/symbol_collector.h"

#include <algorithm>
#include <string>
#include <utility>

namespace viper::compiler {

using namespace syntax;

namespace {

bool is_comprehension(const Scope& scope) {
  return scope.kind == ScopeKind::comprehension || scope.kind == ScopeKind::generator_expression;
}

bool is_future_import(const Statement& statement) {
  return statement.kind == StatementKind::import_from && statement.as<ImportFrom>().level == 0 &&
         statement.as<ImportFrom>().module == "__future__";
}

void check_future_feature(std::string_view feature, Span span) {
  constexpr std::string_view features =
      " absolute_import annotations division generator_stop generators nested_scopes print_function"
      " unicode_literals with_statement ";
  if (feature == "braces") fail(span, "not a chance");
  if (features.find(" " + std::string(feature) + " ") == std::string_view::npos) {
    fail(span, "future feature " + std::string(feature) + " is not defined");
  }
}

}  // namespace

void SymbolCollector::collect(const Tree& tree) {
  enter(ScopeKind::module, &tree);
  read_future_imports(tree.body);
  visit(tree.body);
}

// Returns the context to go back to.
SymbolCollector::Context SymbolCollector::enter(ScopeKind kind, const void* owner) {
  return std::exchange(
      context_, {.scope = &scopes_.add_scope(kind, context_.scope, owner), .is_in_iterable = context_.is_in_iterable});
}

void SymbolCollector::bind(const Name* name) {
  if (name == nullptr) return;
  Symbol& bound = symbol(name->identifier);
  if (bound.is_walrus_target && is_comprehension(scope())) {
    fail(name->span, "comprehension inner loop cannot rebind assignment expression target " + quoted(name->identifier));
  }
  bound.is_bound = true;
}

void SymbolCollector::bind_import(const Name& name) {
  Symbol& imported = symbol(name.identifier);
  imported.is_imported = imported.is_bound = true;
}

void SymbolCollector::read_future_imports(const Block& body) {
  for (std::size_t index = docstring_of(body) ? 1 : 0; index < body.size() && is_future_import(*body[index]); ++index) {
    for (const ImportedName& feature : body[index]->as<ImportFrom>().names) {
      check_future_feature(feature.name, body[index]->span);
      scopes_.has_string_annotations_ |= feature.name == "annotations";
    }
    future_imports_.push_back(body[index]);
  }
}

// ---- Statements ----

void SymbolCollector::visit(const Block& block) {
  for (const Statement* statement : block) visit(*statement);
}

void SymbolCollector::visit(const Statement& statement) {
  using enum StatementKind;
  const NestingLimit::Level level(nesting_, statement.span);
  switch (statement.kind) {
    case pass:
    case break_:
    case continue_: break;
    case expression: visit(statement.as<ValueStatement>().value); break;
    case return_: visit_return(statement.as<ValueStatement>()); break;
    case delete_: visit_target(statement.as<ValueStatement>().value); break;
    case assignment:
      visit(statement.as<Assignment>().value);
      for (const Expression* target : statement.as<Assignment>().targets) visit_target(target);
      break;
    case augmented_assignment:
      visit_target(statement.as<AugmentedAssignment>().target);
      visit(statement.as<AugmentedAssignment>().value);
      break;
    case annotated_assignment: visit_annotated_assignment(statement.as<AnnotatedAssignment>()); break;
    case raise:
      visit(statement.as<Raise>().exception);
      visit(statement.as<Raise>().cause);
      break;
    case assert_:
      visit(statement.as<Assert>().condition);
      visit(statement.as<Assert>().message);
      break;
    case global:
    case nonlocal: visit_declaration(statement.as<Declaration>()); break;
    case import:
      for (const ImportedName& imported : statement.as<Import>().names) bind_import(*imported.target);
      break;
    case import_from: visit_import_from(statement.as<ImportFrom>()); break;
    case if_:
      for (const Branch& branch : statement.as<If>().branches) {
        visit(branch.condition);
        visit(branch.body);
      }
      visit(statement.as<If>().otherwise);
      break;
    case while_:
      visit(statement.as<While>().condition);
      visit(statement.as<While>().body);
      visit(statement.as<While>().otherwise);
      break;
    case for_: visit_for(statement.as<For>()); break;
    case try_: visit_try(statement.as<Try>()); break;
    case with: visit_with(statement.as<With>()); break;
    case match: visit_match(statement.as<Match>()); break;
    case function:
    case class_:
    case type_alias: visit_definition(statement.as<Definition>()); break;
  }
}

void SymbolCollector::visit_return(const ValueStatement& statement) {
  if (scope().kind != ScopeKind::function) fail(statement.span, "'return' outside function");
  if (statement.value != nullptr && context_.return_with_value == nullptr) context_.return_with_value = &statement;
  visit(statement.value);
}

void SymbolCollector::visit_annotated_assignment(const AnnotatedAssignment& statement) {
  const Expression& target = *statement.target;
  visit(statement.value);
  if (target.kind == ExpressionKind::name && !target.is_parenthesized) {
    Symbol& annotated = symbol(target.as<Name>().identifier);
    if ((annotated.is_global || annotated.is_nonlocal) && scope().kind != ScopeKind::module) {
      fail(statement.span,
           "annotated name " + quoted(annotated.name) + " can't be " + (annotated.is_global ? "global" : "nonlocal"));
    }
    annotated.is_annotated = annotated.is_bound = true;
  } else if (statement.value != nullptr || target.kind != ExpressionKind::name) {
    visit_target(&target);
  }
  if (scope().kind == ScopeKind::function) return;  // A function never evaluates the annotations of its variables.
  scope().has_annotations = true;
  visit_annotation(statement.annotation);
}

void SymbolCollector::visit_declaration(const Declaration& statement) {
  const bool is_global = statement.kind == StatementKind::global;
  const std::string keyword = is_global ? "global" : "nonlocal";
  if (!is_global && scope().kind == ScopeKind::module) {
    fail(statement.span, "nonlocal declaration not allowed at module level");
  }
  for (const std::string_view identifier : statement.names) {
    Symbol& declared = symbol(identifier);
    const std::string name = "name " + quoted(identifier);
    if (declared.is_parameter) fail(statement.span, name + " is parameter and " + keyword);
    if (declared.is_read) fail(statement.span, name + " is used prior to " + keyword + " declaration");
    if (declared.is_annotated) fail(statement.span, "annotated " + name + " can't be " + keyword);
    if (declared.is_bound && !declared.is_imported) {
      fail(statement.span, name + " is assigned to before " + keyword + " declaration");
    }
    (is_global ? declared.is_global : declared.is_nonlocal) = true;
    if (declared.is_global && declared.is_nonlocal) fail(declared.declaration, name + " is nonlocal and global");
    declared.declaration = statement.span;
    // Top-level code with a namespace of its own must agree with its functions on where the name lives.
    if (is_global) scopes_.add_symbol(scopes_.scopes_.front(), declared.name).is_global = true;
  }
}

void SymbolCollector::visit_import_from(const ImportFrom& statement) {
  if (is_future_import(statement) && std::ranges::find(future_imports_, &statement) == future_imports_.end()) {
    fail(statement.span, "from __future__ imports must occur at the beginning of the file");
  }
  if (statement.names.empty() && scope().kind != ScopeKind::module) {
    fail(statement.span, "import * only allowed at module level");
  }
  for (const ImportedName& imported : statement.names) bind_import(*imported.target);
}

void SymbolCollector::visit_for(const For& statement) {
  if (statement.is_async && !scope().is_coroutine) fail(statement.span, "'async for' outside async function");
  visit(statement.iterable);
  visit_target(statement.target);
  visit(statement.body);
  visit(statement.otherwise);
}

void SymbolCollector::visit_try(const Try& statement) {
  visit(statement.body);
  visit(statement.otherwise);
  for (const ExceptClause& handler : statement.handlers) {
    visit(handler.type);
    bind(handler.target);
    visit(handler.body);
  }
  visit(statement.finally);
}

void SymbolCollector::visit_with(const With& statement) {
  if (statement.is_async && !scope().is_coroutine) fail(statement.span, "'async with' outside async function");
  for (const WithItem& item : statement.items) {
    visit(item.manager);
    if (item.target != nullptr) visit_target(item.target);
  }
  visit(statement.body);
}

void SymbolCollector::visit_match(const Match& statement) {
  visit(statement.subject);
  for (const MatchCase& match_case : statement.cases) {
    visit_pattern(*match_case.pattern);
    visit(match_case.guard);
    visit(match_case.body);
  }
}

void SymbolCollector::visit_pattern(const Pattern& pattern) {
  const NestingLimit::Level level(nesting_, pattern.span);
  switch (pattern.kind) {
    case PatternKind::value: visit(pattern.as<ValuePattern>().value); break;
    case PatternKind::capture:
    case PatternKind::star:
      if (const Pattern* inner = pattern.as<CapturePattern>().pattern) visit_pattern(*inner);
      bind(pattern.as<CapturePattern>().target);
      break;
    case PatternKind::sequence:
    case PatternKind::alternatives:
      for (const Pattern* item : pattern.as<PatternList>().items) visit_pattern(*item);
      break;
    case PatternKind::mapping:
      visit(pattern.as<MappingPattern>().keys);
      for (const Pattern* value : pattern.as<MappingPattern>().values) visit_pattern(*value);
      bind(pattern.as<MappingPattern>().rest);
      break;
    case PatternKind::instance:
      visit(pattern.as<InstancePattern>().type);
      for (const Pattern* item : pattern.as<InstancePattern>().items) visit_pattern(*item);
      break;
  }
}

// ---- Definitions ----

void SymbolCollector::visit_definition(const Definition& definition) {
  bind(definition.name);
  visit(definition.decorators);
  if (definition.kind == StatementKind::function) visit_defaults(definition.as<FunctionDefinition>().parameters);
  const Context outer = context_;
  if (!definition.type_parameters.empty()) visit_type_parameters(definition.type_parameters);
  switch (definition.kind) {
    case StatementKind::function: visit_function(definition.as<FunctionDefinition>()); break;
    case StatementKind::class_: visit_class(definition.as<ClassDefinition>()); break;
    default: visit_deferred(definition.as<TypeAlias>().value);
  }
  context_ = outer;
}

// Leaves their scope open for the rest of the definition.
void SymbolCollector::visit_type_parameters(const List<TypeParameter>& parameters) {
  enter(ScopeKind::type_parameters, &parameters);
  for (const TypeParameter& parameter : parameters) {
    const Name& name = *parameter.name;
    if (symbol(name.identifier).is_bound) fail(name.span, "duplicate type parameter " + quoted(name.identifier));
    bind(&name);
    if (parameter.bound != nullptr) visit_deferred(parameter.bound);
  }
}

void SymbolCollector::visit_deferred(const Expression* const& expression) {
  const Context outer = enter(ScopeKind::function, static_cast<const void*>(&expression));
  scope().is_deferred = true;
  visit(expression);
  context_ = outer;
}

void SymbolCollector::visit_function(const FunctionDefinition& function) {
  for (const Parameter& parameter : function.parameters) visit_annotation(parameter.annotation);
  visit_annotation(function.return_annotation);
  enter(ScopeKind::function, &function);
  scope().is_coroutine = function.is_async;
  declare_parameters(function.parameters);
  visit(function.body);
  if (function.is_async && scope().is_generator && context_.return_with_value != nullptr) {
    fail(context_.return_with_value->span, "'return' with value in async generator");
  }
}

void SymbolCollector::visit_class(const ClassDefinition& definition) {
  visit(definition.arguments);
  enter(ScopeKind::class_, &definition);
  scope().class_name = definition.name->identifier;
  visit(definition.body);
}

void SymbolCollector::visit_defaults(const Parameters& parameters) {
  for (const Parameter& parameter : parameters) visit(parameter.default_value);
}

void SymbolCollector::visit_annotation(const Expression* annotation) {
  if (!scopes_.has_string_annotations()) visit(annotation);
}

void SymbolCollector::declare_parameters(const Parameters& parameters) {
  for (const Parameter& parameter : parameters) {
    Symbol& declared = symbol(parameter.name);
    if (declared.is_parameter) {
      fail(parameter.span, "duplicate argument " + quoted(parameter.name) + " in function definition");
    }
    declared.is_parameter = declared.is_bound = true;
  }
}

// ---- Expressions ----

void SymbolCollector::visit(const Expressions& expressions) {
  for (const Expression* expression : expressions) visit(expression);
}

void SymbolCollector::visit(const Arguments& arguments) {
  visit(arguments.positional);
  for (const KeywordArgument& keyword : arguments.keywords) visit(keyword.value);
}

void SymbolCollector::visit(const Expression* expression) {
  using enum ExpressionKind;
  if (expression == nullptr) return;
  const NestingLimit::Level level(nesting_, expression->span);
  switch (expression->kind) {
    case none:
    case true_:
    case false_:
    case ellipsis:
    case integer:
    case floating:
    case imaginary:
    case string:
    case bytes: break;
    case name: visit_name(expression->as<Name>()); break;
    case formatted_string:
    case tuple:
    case list:
    case set:
    case and_:
    case or_: visit(expression->as<Sequence>().items); break;
    case formatted_value:
      visit(expression->as<FormattedValue>().value);
      visit(expression->as<FormattedValue>().format);
      break;
    case dict:
      for (const DictEntry& entry : expression->as<DictDisplay>().entries) {
        visit(entry.key);
        visit(entry.value);
      }
      break;
    case comprehension: visit_comprehension(expression->as<Comprehension>()); break;
    case await: note_await(expression->span); [[fallthrough]];
    case starred:
    case not_: visit(expression->as<Prefixed>().operand); break;
    case attribute: visit(expression->as<Attribute>().object); break;
    case subscript:
      visit(expression->as<Subscript>().object);
      visit(expression->as<Subscript>().index);
      break;
    case slice:
      visit(expression->as<Slice>().start);
      visit(expression->as<Slice>().stop);
      visit(expression->as<Slice>().step);
      break;
    case call:
      visit(expression->as<Call>().callee);
      visit(expression->as<Call>().arguments);
      break;
    case unary: visit(expression->as<Unary>().operand); break;
    case binary: visit_binary(expression); break;
    case comparison:
      visit(expression->as<Comparison>().left);
      for (const ComparisonLink& link : expression->as<Comparison>().links) visit(link.right);
      break;
    case conditional:
      visit(expression->as<Conditional>().condition);
      visit(expression->as<Conditional>().if_true);
      visit(expression->as<Conditional>().if_false);
      break;
    case lambda: visit_lambda(expression->as<Lambda>()); break;
    case walrus: visit_walrus(expression->as<Walrus>()); break;
    case yield:
    case yield_from: visit_yield(expression->as<Prefixed>()); break;
  }
}

void SymbolCollector::visit_target(const Expression* target) {
  switch (target->kind) {
    case ExpressionKind::name: bind(&target->as<Name>()); break;
    case ExpressionKind::starred: visit_target(target->as<Prefixed>().operand); break;
    case ExpressionKind::tuple:
    case ExpressionKind::list:
      for (const Expression* item : target->as<Sequence>().items) visit_target(item);
      break;
    default: visit(target);
  }
}

void SymbolCollector::visit_name(const Name& name) {
  Symbol& read = symbol(name.identifier);
  if (!read.is_read && !read.is_global && !read.is_nonlocal) read.declaration = name.span;
  read.is_read = true;
  if (name.identifier == "super" && scope().frame->kind != ScopeKind::class_) symbol("__class__");
}

// Loops down the left side, so that a sum of any length is not too deep.
void SymbolCollector::visit_binary(const Expression* expression) {
  for (; expression->kind == ExpressionKind::binary; expression = expression->as<Binary>().left) {
    visit(expression->as<Binary>().right);
  }
  visit(expression);
}

void SymbolCollector::visit_lambda(const Lambda& lambda) {
  visit_defaults(lambda.parameters);
  const Context outer = enter(ScopeKind::function, &lambda);
  declare_parameters(lambda.parameters);
  visit(lambda.body);
  context_ = outer;
}

void SymbolCollector::visit_comprehension(const Comprehension& comprehension) {
  const bool is_generator = comprehension.result == ComprehensionKind::generator;
  visit_iterable(comprehension.clauses.front().iterable);
  const Context outer =
      enter(is_generator ? ScopeKind::generator_expression : ScopeKind::comprehension, &comprehension);
  context_.comprehension = &comprehension;
  scope().is_generator = is_generator;
  for (const ForClause& clause : comprehension.clauses) {
    if (clause.is_async) note_await(comprehension.span);
    if (&clause != &comprehension.clauses.front()) visit_iterable(clause.iterable);
    visit_target(clause.target);
    visit(clause.conditions);
  }
  visit(comprehension.key);
  visit(comprehension.element);
  context_ = outer;
}

void SymbolCollector::visit_iterable(const Expression* iterable) {
  const bool was_in_iterable = std::exchange(context_.is_in_iterable, true);
  visit(iterable);
  context_.is_in_iterable = was_in_iterable;
}

// In a comprehension, the target belongs to the scope outside.
void SymbolCollector::visit_walrus(const Walrus& walrus) {
  const std::string_view identifier = walrus.target->identifier;
  if (context_.is_in_iterable) {
    fail(walrus.span, "assignment expression cannot be used in a comprehension iterable expression");
  }
  visit(walrus.value);
  Scope* owner = &scope();
  for (; is_comprehension(*owner); owner = owner->parent) {
    Symbol& inner = scopes_.add_symbol(*owner, identifier);
    if (inner.is_bound) {
      fail(walrus.target->span,
           "assignment expression cannot rebind comprehension iteration variable " + quoted(identifier));
    }
    inner.is_walrus_target = true;
  }
  if (owner != &scope() && owner->kind == ScopeKind::class_) {
    fail(walrus.target->span, "assignment expression within a comprehension cannot be used in a class body");
  }
  if (owner->kind == ScopeKind::type_parameters || owner->is_deferred) {
    fail(walrus.span, "named expression cannot be used within the definition of a generic or a type alias");
  }
  Symbol& target = scopes_.add_symbol(*owner, identifier);
  target.is_bound = target.is_walrus_target = true;
  if (owner != &scope() && owner->kind == ScopeKind::module) target.is_global = true;
}

void SymbolCollector::visit_yield(const Prefixed& yield) {
  if (context_.comprehension != nullptr) fail(yield.span, "'yield' inside " + describe(*context_.comprehension));
  if (scope().kind != ScopeKind::function || scope().is_deferred) fail(yield.span, "'yield' outside function");
  if (yield.kind == ExpressionKind::yield_from && scope().is_coroutine) {
    fail(yield.span, "'yield from' inside async function");
  }
  scope().is_generator = true;
  visit(yield.operand);
}

void SymbolCollector::note_await(Span span) {
  Scope& frame = *scope().frame;
  if (frame.kind == ScopeKind::generator_expression) frame.is_coroutine = true;
  if (frame.is_coroutine) return;
  if (context_.comprehension != nullptr) {
    fail(context_.comprehension->span, "asynchronous comprehension outside of an asynchronous function");
  }
  fail(span, frame.kind == ScopeKind::function ? "'await' outside async function" : "'await' outside function");
}

}  // namespace viper::compiler
