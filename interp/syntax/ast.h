// The syntax tree. Nodes live in an arena, and a node's `kind` tells which struct it is.
//
// Text in the tree is UTF-8. In string values a lone surrogate takes three bytes, like its neighbours.
// Pointers are never null unless a comment says so.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "interp/syntax/arena.h"
#include "interp/syntax/diagnostic.h"

namespace viper::syntax {

template <class Kind>
struct Node {
  Span span;
  Kind kind{};

  template <class T>
  const T& as() const {
    return static_cast<const T&>(*this);
  }
};

// ---- Expressions ----

enum class ExpressionKind : std::uint8_t {
  none,              // Expression
  true_,             // Expression
  false_,            // Expression
  ellipsis,          // Expression
  integer,           // IntegerLiteral
  floating,          // FloatLiteral
  imaginary,         // FloatLiteral
  string,            // StringLiteral
  bytes,             // StringLiteral
  formatted_string,  // Sequence of `string` and `formatted_value`
  formatted_value,   // FormattedValue
  name,              // Name
  tuple,             // Sequence
  list,              // Sequence
  set,               // Sequence
  dict,              // DictDisplay
  comprehension,     // Comprehension
  starred,           // Prefixed
  attribute,         // Attribute
  subscript,         // Subscript
  slice,             // Slice
  call,              // Call
  unary,             // Unary
  binary,            // Binary
  and_,              // Sequence
  or_,               // Sequence
  not_,              // Prefixed
  comparison,        // Comparison
  conditional,       // Conditional
  lambda,            // Lambda
  walrus,            // Walrus
  yield,             // Prefixed
  yield_from,        // Prefixed
  await,             // Prefixed
};

struct Expression : Node<ExpressionKind> {
  bool is_parenthesized = false;
};
using Expressions = List<const Expression*>;

struct IntegerLiteral : Expression {
  std::uint8_t base = 10;
  std::string_view digits;  // Without prefix or underscores.
};

struct FloatLiteral : Expression {
  double value = 0;
};

struct StringLiteral : Expression {
  bool has_u_prefix = false;
  std::string_view value;
};

struct FormattedValue : Expression {
  char conversion = 0;  // 's', 'r', 'a' or 0.
  const Expression* value = nullptr;
  const Expression* format = nullptr;  // A `formatted_string`, or null.
};

struct Name : Expression {
  std::string_view identifier;
};

struct Sequence : Expression {
  Expressions items;
};

struct DictEntry {
  const Expression* key;  // Null for `**value`.
  const Expression* value;
};

struct DictDisplay : Expression {
  List<DictEntry> entries;
};

enum class ComprehensionKind : std::uint8_t { list, set, dict, generator };

struct ForClause {
  const Expression* target = nullptr;
  const Expression* iterable = nullptr;
  Expressions conditions;
  bool is_async = false;
};

struct Comprehension : Expression {
  ComprehensionKind result{};
  const Expression* key = nullptr;  // Null unless the result is a dict.
  const Expression* element = nullptr;
  List<ForClause> clauses;
};

struct Prefixed : Expression {
  const Expression* operand = nullptr;  // Null for a bare `yield`.
};

struct Attribute : Expression {
  const Expression* object = nullptr;
  std::string_view name;
};

struct Subscript : Expression {
  const Expression* object = nullptr;
  const Expression* index = nullptr;
};

struct Slice : Expression {  // Any part may be null.
  const Expression* start = nullptr;
  const Expression* stop = nullptr;
  const Expression* step = nullptr;
};

struct KeywordArgument {
  std::string_view name;  // Empty for `**value`.
  const Expression* value;
  Span span;
};

struct Arguments {
  Expressions positional;
  List<KeywordArgument> keywords;
};

struct Call : Expression {
  const Expression* callee = nullptr;
  Arguments arguments;
};

enum class UnaryOperator : std::uint8_t { negative, positive, invert };

struct Unary : Expression {
  UnaryOperator operation{};
  const Expression* operand = nullptr;
};

// In the same order as the runtime's operators, as are the unary ones and the first six comparisons.
enum class BinaryOperator : std::uint8_t {
  add,
  subtract,
  multiply,
  true_divide,
  floor_divide,
  modulo,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  power,
  matrix_multiply,
};

struct Binary : Expression {
  BinaryOperator operation{};
  const Expression* left = nullptr;
  const Expression* right = nullptr;
};

enum class ComparisonOperator : std::uint8_t {
  less,
  less_equal,
  equal,
  not_equal,
  greater,
  greater_equal,
  is,
  is_not,
  in,
  not_in,
};

struct ComparisonLink {
  ComparisonOperator operation;
  const Expression* right;
};

struct Comparison : Expression {
  const Expression* left = nullptr;
  List<ComparisonLink> links;
};

struct Conditional : Expression {
  const Expression* condition = nullptr;
  const Expression* if_true = nullptr;
  const Expression* if_false = nullptr;
};

enum class ParameterKind : std::uint8_t { positional_only, positional, star, keyword_only, double_star };

struct Parameter {
  Span span;
  ParameterKind kind{};
  std::string_view name;
  const Expression* annotation = nullptr;     // May be null.
  const Expression* default_value = nullptr;  // May be null.
};
using Parameters = List<Parameter>;  // In source order.

struct Lambda : Expression {
  Parameters parameters;
  const Expression* body = nullptr;
};

struct Walrus : Expression {
  const Name* target = nullptr;
  const Expression* value = nullptr;
};

// What messages call this kind of expression, such as "function call".
std::string describe(const Expression& expression);

// ---- Patterns ----

enum class PatternKind : std::uint8_t {
  value,         // ValuePattern
  capture,       // CapturePattern
  star,          // CapturePattern
  sequence,      // PatternList
  alternatives,  // PatternList
  mapping,       // MappingPattern
  instance,      // InstancePattern
};

using Pattern = Node<PatternKind>;
using Patterns = List<const Pattern*>;

struct ValuePattern : Pattern {
  const Expression* value = nullptr;
};

struct CapturePattern : Pattern {
  const Pattern* pattern = nullptr;  // What stands before `as`, or null.
  const Name* target = nullptr;      // Null for `_`.
};

struct PatternList : Pattern {
  Patterns items;
};

struct MappingPattern : Pattern {
  Expressions keys;
  Patterns values;
  const Name* rest = nullptr;  // May be null.
};

struct InstancePattern : Pattern {
  const Expression* type = nullptr;
  Patterns items;                   // Positional ones first.
  List<std::string_view> keywords;  // The names of the last items.
};

// ---- Statements ----

enum class StatementKind : std::uint8_t {
  pass,                  // Statement
  break_,                // Statement
  continue_,             // Statement
  expression,            // ValueStatement
  return_,               // ValueStatement
  delete_,               // ValueStatement
  assignment,            // Assignment
  augmented_assignment,  // AugmentedAssignment
  annotated_assignment,  // AnnotatedAssignment
  raise,                 // Raise
  assert_,               // Assert
  global,                // Declaration
  nonlocal,              // Declaration
  import,                // Import
  import_from,           // ImportFrom
  if_,                   // If
  while_,                // While
  for_,                  // For
  try_,                  // Try
  with,                  // With
  match,                 // Match
  function,              // FunctionDefinition
  class_,                // ClassDefinition
  type_alias,            // TypeAlias
};

using Statement = Node<StatementKind>;
using Block = List<const Statement*>;

struct ValueStatement : Statement {
  const Expression* value = nullptr;  // Null for a bare `return`.
};

struct Assignment : Statement {
  Expressions targets;
  const Expression* value = nullptr;
};

struct AugmentedAssignment : Statement {
  BinaryOperator operation{};
  const Expression* target = nullptr;
  const Expression* value = nullptr;
};

struct AnnotatedAssignment : Statement {
  const Expression* target = nullptr;
  const Expression* annotation = nullptr;
  const Expression* value = nullptr;  // May be null.
};

struct Raise : Statement {  // Either part may be null.
  const Expression* exception = nullptr;
  const Expression* cause = nullptr;
};

struct Assert : Statement {
  const Expression* condition = nullptr;
  const Expression* message = nullptr;  // May be null.
};

struct Declaration : Statement {
  List<std::string_view> names;
};

struct ImportedName {
  Position begin;
  std::string_view name;  // Dotted after a plain `import`.
  const Name* target;     // The variable that gets bound.
  bool is_renamed;
};

struct Import : Statement {
  List<ImportedName> names;
};

struct ImportFrom : Statement {
  std::uint32_t level = 0;  // The number of leading dots.
  std::string_view module;
  List<ImportedName> names;  // Empty for `import *`.
};

struct Branch {
  Position begin;  // Of its keyword.
  const Expression* condition = nullptr;
  Block body;
};

struct If : Statement {
  List<Branch> branches;  // The `if` and each `elif`, side by side so that a long chain is not deep.
  Block otherwise;
};

struct While : Statement {
  const Expression* condition = nullptr;
  Block body;
  Block otherwise;
};

struct For : Statement {
  bool is_async = false;
  const Expression* target = nullptr;
  const Expression* iterable = nullptr;
  Block body;
  Block otherwise;
};

struct ExceptClause {
  Span span;
  const Expression* type = nullptr;  // May be null.
  const Name* target = nullptr;      // May be null.
  Block body;
};

struct Try : Statement {
  bool has_star_handlers = false;
  Block body;
  List<ExceptClause> handlers;
  Block otherwise;
  Block finally;
};

struct WithItem {
  const Expression* manager;
  const Expression* target;  // May be null.
};

struct With : Statement {
  bool is_async = false;
  List<WithItem> items;
  Block body;
};

struct MatchCase {
  const Pattern* pattern = nullptr;
  const Expression* guard = nullptr;  // May be null.
  Block body;
};

struct Match : Statement {
  const Expression* subject = nullptr;
  List<MatchCase> cases;
};

enum class TypeParameterKind : std::uint8_t { type_variable, tuple, parameters };  // T, *T and **T.

struct TypeParameter {
  TypeParameterKind kind;
  const Name* name;
  const Expression* bound;  // May be null.
};

struct Definition : Statement {
  const Name* name = nullptr;
  Expressions decorators;
  List<TypeParameter> type_parameters;
};

struct FunctionDefinition : Definition {
  bool is_async = false;
  Parameters parameters;
  const Expression* return_annotation = nullptr;  // May be null.
  Block body;
};

struct ClassDefinition : Definition {
  Arguments arguments;
  Block body;
};

struct TypeAlias : Definition {
  const Expression* value = nullptr;
};

// The string that opens a module, class or function, or null.
inline const StringLiteral* docstring_of(const Block& body) {
  if (body.empty() || body.front()->kind != StatementKind::expression) return nullptr;
  const Expression& first = *body.front()->as<ValueStatement>().value;
  return first.kind == ExpressionKind::string ? &first.as<StringLiteral>() : nullptr;
}

}  // namespace viper::syntax
