// The first half of scope analysis: a walk that notes what each scope does with each name.
#pragma once

#include "interp/compiler/scopes.h"

namespace viper::compiler {

class SymbolCollector {
 public:
  SymbolCollector(Scopes& scopes, syntax::Budget& budget) : scopes_(scopes), nesting_(budget) {}

  // Throws syntax::SourceError.
  void collect(const syntax::Tree& tree);

 private:
  // What is known of the scope being walked, beyond what the Scope keeps.
  struct Context {
    Scope* scope = nullptr;
    const syntax::Comprehension* comprehension = nullptr;
    const syntax::Statement* return_with_value = nullptr;
    bool is_in_iterable = false;
  };

  Context enter(ScopeKind kind, const void* owner);
  Scope& scope() const { return *context_.scope; }
  Symbol& symbol(std::string_view identifier) { return scopes_.add_symbol(scope(), identifier); }
  void bind(const syntax::Name* name);
  void bind_import(const syntax::Name& name);
  void read_future_imports(const syntax::Block& body);

  void visit(const syntax::Block& block);
  void visit(const syntax::Statement& statement);
  void visit_return(const syntax::ValueStatement& statement);
  void visit_annotated_assignment(const syntax::AnnotatedAssignment& statement);
  void visit_declaration(const syntax::Declaration& statement);
  void visit_import_from(const syntax::ImportFrom& statement);
  void visit_for(const syntax::For& statement);
  void visit_try(const syntax::Try& statement);
  void visit_with(const syntax::With& statement);
  void visit_match(const syntax::Match& statement);
  void visit_pattern(const syntax::Pattern& pattern);

  void visit_definition(const syntax::Definition& definition);
  void visit_type_parameters(const syntax::List<syntax::TypeParameter>& parameters);
  void visit_deferred(const syntax::Expression* const& expression);
  void visit_function(const syntax::FunctionDefinition& function);
  void visit_class(const syntax::ClassDefinition& definition);
  void visit_defaults(const syntax::Parameters& parameters);
  void visit_annotation(const syntax::Expression* annotation);
  void declare_parameters(const syntax::Parameters& parameters);

  void visit(const syntax::Expression* expression);
  void visit(const syntax::Expressions& expressions);
  void visit(const syntax::Arguments& arguments);
  void visit_target(const syntax::Expression* target);
  void visit_name(const syntax::Name& name);
  void visit_binary(const syntax::Expression* expression);
  void visit_lambda(const syntax::Lambda& lambda);
  void visit_comprehension(const syntax::Comprehension& comprehension);
  void visit_iterable(const syntax::Expression* iterable);
  void visit_walrus(const syntax::Walrus& walrus);
  void visit_yield(const syntax::Prefixed& yield);
  void note_await(syntax::Span span);

  Scopes& scopes_;
  syntax::NestingLimit nesting_;
  Context context_;
  std::vector<const syntax::Statement*> future_imports_;  // those that stand where they may
};

}  // namespace viper::compiler
