// The recursive-descent parser, shared by the parse_*.cpp files. Other code uses parse.h.
//
// It never backtracks. An assignment target is parsed as an expression and checked afterwards, and the few
// ambiguous statements are settled by looking ahead in the token array.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "interp/syntax/ast.h"
#include "interp/syntax/lexer.h"
#include "interp/syntax/parse.h"

namespace viper::syntax {

class Parser {
 public:
  Parser(const TokenList& tokens, Arena& arena, NestingLimit& nesting)
      : tokens_(tokens), token_(tokens.tokens.data()), arena_(arena), nesting_(nesting) {}

  // Throws SourceError.
  Block parse_input(Mode mode);

 private:
  enum class TargetUse : std::uint8_t { assign, remove };

  // ---- parser.cpp: tokens, nodes and errors ----

  bool is_at(TokenKind kind) const { return token_->kind == kind; }
  bool is_at_word(std::string_view word) const { return is_at(TokenKind::name) && token_->text == word; }
  // Only valid before the last token, which no rule consumes.
  bool next_is(TokenKind kind) const { return token_[1].kind == kind; }
  Position position() const { return token_->span.begin; }
  Span span_from(Position begin) const { return {begin, token_[-1].span.end}; }

  bool accept(TokenKind kind) {
    if (!is_at(kind)) return false;
    ++token_;
    return true;
  }

  void expect(TokenKind kind) {
    if (!accept(kind)) fail_here();
  }

  // Makes a node that reaches from `begin` to the last token read.
  template <class T, class Kind>
  T* make(Kind kind, Position begin) {
    T* node = arena_.make<T>();
    node->kind = kind;
    node->span = span_from(begin);
    return node;
  }

  // Stretches a node over what has been read since it was made.
  template <class T>
  T* finish(T* node) const {
    const Token* last = token_ - 1;
    while (last->kind == TokenKind::dedent || last->kind == TokenKind::newline) --last;
    node->span.end = last->span.end;
    return node;
  }

  static BinaryOperator binary_operator_of(TokenKind kind) {
    return static_cast<BinaryOperator>(static_cast<int>(kind) - static_cast<int>(TokenKind::plus));
  }

  Block parse_eval_input();
  Block parse_interactive_input();
  std::string_view parse_identifier();
  Name* parse_name();
  bool is_at_end_of_input() const;
  bool is_explained_by_lexer(const SourceError& error) const;
  [[noreturn]] void fail_here(const char* message = "invalid syntax") const;

  // ---- parse_expressions.cpp: operators, from the loosest to the tightest ----

  bool is_at_expression() const;
  Expression* parse_yield_or_expressions();
  Expression* parse_expressions();
  Expression* parse_tuple_after(Position begin, Expression* first, Expression* (Parser::*parse_item)());
  Expression* parse_starred_or_expression();
  Expression* parse_starred_or_named();
  Expression* parse_named_expression();
  Expression* parse_walrus_or_expression();
  Expression* parse_expression();
  Expression* parse_lambda();
  Expression* parse_disjunction();
  Expression* parse_conjunction();
  Expression* parse_inversion();
  Expression* parse_comparison();
  Expression* parse_binary(int lowest_precedence = 1);
  Expression* parse_unary();
  Expression* parse_power();
  Expression* parse_starred();
  Expression* make_prefixed(ExpressionKind kind, Position begin, const Expression* operand);
  Expression* make_binary(BinaryOperator operation, Position begin, const Expression* left, const Expression* right);
  void reject_print_statement(const Expression& expression) const;

  // ---- parse_primaries.cpp: atoms, displays, calls and subscripts ----

  Expression* parse_primary();
  Expression* parse_attribute(Position begin, const Expression* object);
  Expression* parse_atom();
  Expression* parse_number();
  Expression* parse_parenthesized();
  Expression* parse_list();
  Expression* parse_braces();
  Expression* parse_sequence(ExpressionKind kind, Position begin, const Expression* first, TokenKind closer);
  Expression* parse_dict(Position begin, const Expression* first_key);
  DictEntry parse_dict_entry(const Expression* key);
  bool is_at_comprehension() const;
  Comprehension* parse_comprehension(ComprehensionKind result, Position begin, const Expression* element);
  Arguments parse_arguments();
  void parse_keyword_argument(Arguments& arguments);
  void parse_positional_argument(Arguments& arguments);
  Expression* parse_index();
  Expression* parse_slice();
  void close_bracket(TokenKind closer, const Expression* last);

  // ---- parse_strings.cpp ----

  Expression* parse_strings();
  void parse_fstring_parts(Sequence& parts, StringOpening opening, int format_depth);
  void parse_replacement_field(Sequence& parts, StringOpening opening, int format_depth);
  char parse_conversion();
  StringLiteral* take_pending_text(ExpressionKind kind, Position begin);
  void flush_pending_text(Sequence& parts);

  // ---- parse_targets.cpp: what may be assigned to ----

  Expression* parse_loop_targets();
  Expression* parse_target();
  static bool is_single_target(const Expression& target);
  static void check_target(const Expression& target, TargetUse use = TargetUse::assign);
  static void check_augmented_target(const Expression& target);
  static void check_annotated_target(const Expression& target);
  static void check_bindable(std::string_view name, Span span);
  static void reject_mistaken_equals(const Expression& left);
  Name* parse_bound_name();

  // ---- parse_statements.cpp: simple statements ----

  void parse_statement(Block& block);
  void parse_simple_statements(Block& block);
  Statement* parse_simple_statement();
  Statement* parse_expression_statement();
  Statement* parse_assignment(Position begin, const Expression* first);
  Statement* make_value_statement(StatementKind kind, Position begin, const Expression* value);
  Statement* parse_raise(Position begin);
  Statement* parse_assert(Position begin);
  Statement* parse_declaration(StatementKind kind, Position begin);
  Statement* parse_import(Position begin);
  Statement* parse_import_from(Position begin);
  ImportedName parse_imported_name(bool may_be_dotted);
  std::string_view parse_dotted_name();

  // ---- parse_blocks.cpp: compound statements ----

  Statement* parse_compound_statement();
  void open_block(const Token& keyword);
  Block parse_block(const Token& keyword);
  Block parse_optional_block(TokenKind keyword);
  Statement* parse_if();
  Statement* parse_while();
  Statement* parse_for();
  Statement* parse_try();
  ExceptClause parse_except_clause(Try& statement);
  Statement* parse_with();
  bool is_at_parenthesized_with_items() const;

  // ---- parse_definitions.cpp ----

  Statement* parse_definition();
  Definition* parse_function();
  Definition* parse_class();
  Statement* parse_type_alias();
  List<TypeParameter> parse_type_parameters();
  Parameters parse_parameters(TokenKind closer);
  void parse_star_parameter(Parameters& parameters, bool may_be_annotated);
  Parameter parse_parameter(ParameterKind kind, bool may_be_annotated);
  Parameters as_positional_only(const Parameters& parameters, ParameterKind section);

  // ---- parse_patterns.cpp ----

  bool is_at_match_statement() const;
  Statement* parse_match();
  MatchCase parse_case();
  Pattern* parse_open_pattern();
  Pattern* parse_sequence_item();
  Pattern* parse_pattern();
  Pattern* parse_closed_pattern();
  Pattern* parse_sequence_pattern(Position begin, const Pattern* first);
  Pattern* parse_mapping_pattern(Position begin);
  Pattern* parse_instance_pattern(Position begin, const Expression* type);
  Pattern* parse_capture(PatternKind kind, Position begin);
  Expression* parse_pattern_value();
  Expression* parse_pattern_number();

  const TokenList& tokens_;
  const Token* token_;
  Arena& arena_;
  NestingLimit& nesting_;
  std::string pending_text_;  // Adjacent string literals are joined here.
};

}  // namespace viper::syntax
