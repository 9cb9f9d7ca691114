// Resolves the symbols that SymbolCollector found, and works out which variables need cells.
#include "interp/compiler/scopes.h"

#include <algorithm>
#include <string>

#include "interp/compiler/symbol_collector.h"

namespace viper::compiler {
namespace {

bool has_namespace(const Scope& scope) { return scope.kind == ScopeKind::module || scope.kind == ScopeKind::class_; }

// Hands the variable's cell down through every frame between its owner and `user`.
void capture(Symbol& variable, const Scope& user) {
  for (Scope* frame = user.frame; frame != variable.scope->frame; frame = frame->parent->frame) {
    variable.is_captured = true;
    frame->free_variables.push_back(&variable);
  }
}

void sort_and_deduplicate(std::vector<const Symbol*>& variables) {
  std::sort(variables.begin(), variables.end(), [](const Symbol* left, const Symbol* right) {
    return left->name != right->name ? left->name < right->name : std::less<>()(left, right);
  });
  variables.erase(std::unique(variables.begin(), variables.end()), variables.end());
}

// In Python such code sees the class's names. Here it would silently see a global instead.
void reject_deferred_use_of_class_name(const Symbol& symbol) {
  const Scope* outer = symbol.scope->parent;
  while (outer->kind == ScopeKind::type_parameters && outer->find(symbol.name) == nullptr) outer = outer->parent;
  const Symbol* member = outer->kind == ScopeKind::class_ ? outer->find(symbol.name) : nullptr;
  if (member == nullptr || !member->is_bound) return;
  fail(symbol.declaration, "using the class attribute " + syntax::quoted(symbol.name) +
                               " in a type alias or bound is not supported; qualify it with the class name");
}

}  // namespace

Symbol* Scope::find(std::string_view mangled_name) const {
  const auto found = symbols_by_name.find(mangled_name);
  return found == symbols_by_name.end() ? nullptr : found->second;
}

std::optional<syntax::Diagnostic> Scopes::analyze(const syntax::Tree& tree, syntax::Budget& budget) {
  try {
    SymbolCollector(*this, budget).collect(tree);
    for (const Scope& scope : scopes_) {
      for (Symbol* symbol : scope.symbols) resolve(*symbol);
    }
  } catch (const syntax::SourceError& error) {
    return diagnose(error, tree.text);
  }
  for (Scope& scope : scopes_) sort_and_deduplicate(scope.free_variables);
  return std::nullopt;
}

std::string_view Scopes::mangle(const Scope& scope, std::string_view identifier) {
  if (!identifier.starts_with("__") || identifier.ends_with("__")) return identifier;
  const std::size_t first_letter = scope.class_name.find_first_not_of('_');
  if (first_letter == std::string_view::npos || identifier.find('.') != std::string_view::npos) return identifier;
  return mangled_names_.copy(std::string("_").append(scope.class_name.substr(first_letter)).append(identifier));
}

Scope& Scopes::add_scope(ScopeKind kind, Scope* parent, const void* owner) {
  Scope& scope = scopes_.emplace_back();
  scope.kind = kind;
  scope.parent = parent;
  scope.frame = kind == ScopeKind::comprehension || kind == ScopeKind::type_parameters ? parent->frame : &scope;
  if (parent != nullptr) scope.class_name = parent->class_name;
  scopes_by_owner_.emplace(owner, &scope);
  return scope;
}

Symbol& Scopes::add_symbol(Scope& scope, std::string_view identifier) {
  const std::string_view name = mangle(scope, identifier);
  Symbol*& symbol = scope.symbols_by_name[name];
  if (symbol == nullptr) {
    symbol = &symbols_.emplace_back();
    symbol->name = name;
    symbol->scope = &scope;
    scope.symbols.push_back(symbol);
  }
  return *symbol;
}

void Scopes::resolve(Symbol& symbol) {
  const Scope& scope = *symbol.scope;
  if (symbol.is_global) return;
  if (symbol.is_bound && !symbol.is_nonlocal) {
    symbol.lookup = has_namespace(scope) ? Lookup::namespace_ : Lookup::variable;
    if (!has_namespace(scope)) symbol.variable = &symbol;
    return;
  }
  if (scope.is_deferred) reject_deferred_use_of_class_name(symbol);

  // Unlike a comprehension, a generic definition sees the names of the class that it stands in.
  const bool sees_namespace = has_namespace(scope.kind == ScopeKind::type_parameters ? *scope.parent : scope);
  const Symbol* sibling = sees_namespace && !scope.has_frame() ? scope.parent->find(symbol.name) : nullptr;
  Symbol* variable = sibling != nullptr && sibling->is_bound ? nullptr : find_outer_variable(symbol);
  if (variable == nullptr) {
    if (symbol.is_nonlocal)
      fail(symbol.declaration, "no binding for nonlocal " + syntax::quoted(symbol.name) + " found");
    symbol.lookup = sees_namespace ? Lookup::namespace_ : Lookup::global;
    return;
  }
  symbol.lookup = sees_namespace && !symbol.is_nonlocal ? Lookup::namespace_then_variable : Lookup::variable;
  symbol.variable = variable;
  capture(*variable, scope);
}

Symbol* Scopes::find_outer_variable(const Symbol& symbol) {
  for (Scope* outer = symbol.scope->parent; outer != nullptr; outer = outer->parent) {
    if (outer->kind == ScopeKind::class_ && symbol.name == "__class__") return &class_cell_of(*outer);
    Symbol* candidate = has_namespace(*outer) ? nullptr : outer->find(symbol.name);
    if (candidate == nullptr) continue;
    if (candidate->is_global) return nullptr;
    if (candidate->owns_variable()) return candidate;
  }
  return nullptr;
}

Symbol& Scopes::class_cell_of(Scope& scope) {
  if (scope.class_cell == nullptr) {
    Symbol& cell = symbols_.emplace_back();
    cell.name = "__class__";
    cell.scope = &scope;
    cell.lookup = Lookup::variable;
    cell.variable = &cell;
    cell.is_captured = true;
    scope.class_cell = &cell;
  }
  return *scope.class_cell;
}

}  // namespace viper::compiler
