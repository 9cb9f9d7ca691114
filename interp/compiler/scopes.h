// Scope analysis: what each name in a program refers to.
//
// A list, set or dict comprehension has a scope but no frame: its variables are kept by the code around it, so
// that it costs no call. The same goes for the type parameters of a definition.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "interp/syntax/parse.h"

namespace viper::compiler {

enum class ScopeKind : std::uint8_t { module, class_, function, generator_expression, comprehension, type_parameters };

enum class Lookup : std::uint8_t {
  variable,                 // A variable of this frame or of an enclosing one.
  global,                   // The module's globals, then the builtins.
  namespace_,               // The namespace of a class body or of top-level code, then as `global`.
  namespace_then_variable,  // A class body reads an enclosing function's variable.
};

struct Scope;

// A name as one scope uses it.
struct Symbol {
  std::string_view name;  // Mangled.
  Scope* scope = nullptr;
  Lookup lookup = Lookup::global;
  const Symbol* variable = nullptr;  // The symbol that owns the variable, which may be this one.
  bool is_captured = false;          // Another frame uses this variable, so it lives in a cell.

  // What the scope's code does with the name.
  bool is_read = false;
  bool is_bound = false;
  bool is_parameter = false;
  bool is_imported = false;
  bool is_annotated = false;
  bool is_global = false;
  bool is_nonlocal = false;
  bool is_walrus_target = false;
  syntax::Span declaration;  // The `global` or `nonlocal` statement, or else the first read.

  bool owns_variable() const { return variable == this; }
};

struct Scope {
  ScopeKind kind = ScopeKind::module;
  Scope* parent = nullptr;
  Scope* frame = nullptr;       // The nearest scope with a frame, which may be this one.
  std::string_view class_name;  // Of the innermost class, for mangling.

  std::vector<Symbol*> symbols;  // In order of appearance, so parameters come first.
  std::unordered_map<std::string_view, Symbol*> symbols_by_name;
  std::vector<const Symbol*> free_variables;  // Cells that this frame gets from its parent, sorted by name.
  Symbol* class_cell = nullptr;               // A class's `__class__`, if a method uses it or super().

  bool is_generator = false;
  bool is_coroutine = false;
  bool has_annotations = false;  // A module or class body that needs `__annotations__`.
  bool is_deferred = false;      // A function that evaluates a `type` statement's value or a type parameter's bound.

  bool has_frame() const { return frame == this; }
  Symbol* find(std::string_view mangled_name) const;
};

class Scopes {
 public:
  // The tree must outlive this object.
  [[nodiscard]] std::optional<syntax::Diagnostic> analyze(const syntax::Tree& tree, syntax::Budget& budget);

  const Scope& module() const { return scopes_.front(); }

  // `owner` is the node of a function, lambda, class or comprehension, or else the address of a definition's
  // `type_parameters`, a type parameter's `bound` or an alias's `value`.
  const Scope& scope_of(const void* owner) const { return *scopes_by_owner_.at(owner); }

  // Turns `__name` into `_Class__name` inside a class.
  std::string_view mangle(const Scope& scope, std::string_view identifier);

  // `identifier` must occur in the scope's code.
  const Symbol& symbol_of(const Scope& scope, std::string_view identifier) {
    return *scope.find(mangle(scope, identifier));
  }

  // True after `from __future__ import annotations`.
  bool has_string_annotations() const { return has_string_annotations_; }

 private:
  friend class SymbolCollector;

  Scope& add_scope(ScopeKind kind, Scope* parent, const void* owner);
  Symbol& add_symbol(Scope& scope, std::string_view identifier);
  void resolve(Symbol& symbol);
  Symbol* find_outer_variable(const Symbol& symbol);
  Symbol& class_cell_of(Scope& scope);

  std::deque<Scope> scopes_;  // Parents come before their children.
  std::deque<Symbol> symbols_;
  std::unordered_map<const void*, const Scope*> scopes_by_owner_;
  syntax::Arena mangled_names_;
  bool has_string_annotations_ = false;
};

}  // namespace viper::compiler
