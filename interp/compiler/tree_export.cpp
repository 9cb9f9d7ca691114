// Each function here spells out the fields of one family of `ast` classes, in the order of their `_fields`.
#include "interp/compiler/tree_export.h"

#include <array>
#include <ranges>

#include "interp/compiler/compile.h"
#include "interp/compiler/constants.h"
#include "runtime/objects/list.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"

namespace viper::syntax {
namespace {

// In the order of the enums in ast.h.
constexpr const char* unary_names[]{"USub", "UAdd", "Invert"};
constexpr const char* binary_names[]{"Add",    "Sub",    "Mult",  "Div",    "FloorDiv", "Mod",    "LShift",
                                     "RShift", "BitAnd", "BitOr", "BitXor", "Pow",      "MatMult"};
constexpr const char* comparison_names[]{"Lt", "LtE", "Eq", "NotEq", "Gt", "GtE", "Is", "IsNot", "In", "NotIn"};
constexpr const char* comprehension_names[]{"ListComp", "SetComp", "DictComp", "GeneratorExp"};

enum class Context : std::uint8_t { load, store, remove };
constexpr const char* context_names[]{"Load", "Store", "Del"};

constexpr Value nothing = Value::none();

struct CallbackFailed {};

Value checked(Value value) {
  if (!value) throw CallbackFailed{};
  return value;
}

class Exporter {
 public:
  Exporter(Vm& vm, Value make_node, Budget& budget) : vm_(vm), make_node_(make_node), nesting_(budget) {}

  Value root(const Tree& tree) {
    if (tree.mode == Mode::eval) return node("Expression", nothing, of(tree.body.front()->as<ValueStatement>().value));
    if (tree.mode == Mode::interactive) return node("Interactive", nothing, all(tree.body));
    return node("Module", nothing, all(tree.body), list_of());
  }

 private:
  Value node(const char* type, Value place, auto... fields) {
    return checked(call(vm_, make_node_, {intern(vm_, type), place, fields...}));
  }
  Value node(const char* type, const Span& span, auto... fields) {
    Tuple* place = new_tuple(vm_, {Value::small_int(span.begin.line), Value::small_int(span.begin.column),
                                   Value::small_int(span.end.line), Value::small_int(span.end.column)});
    return node(type, Value(place), fields...);
  }
  Value named(std::span<const char* const> names, auto which) { return node(names[static_cast<int>(which)], nothing); }

  Value list_of(auto... items) { return new_list(vm_, std::array<Value, sizeof...(items)>{items...}); }
  Value each(auto&& items, auto convert) {
    viper::List* result = new_list(vm_);
    for (const auto& item : items) append(vm_, result, convert(item));
    return result;
  }
  Value all(auto&& items) {
    return each(items, [&](const auto& item) { return of(item); });
  }
  Value all(const Expressions& items, Context context) {
    return each(items, [&](const Expression* item) { return of(item, context); });
  }

  Value of(std::string_view name) { return name.empty() ? nothing : Value(intern(vm_, name)); }
  Value name_of(const Name* name) { return name != nullptr ? of(name->identifier) : nothing; }
  Value constant(const Expression& literal) {
    return checked(value_of_constant(vm_, compiler::fold(vm_, literal).value_or(Constant{}), nullptr));
  }

  // ---- Expressions ----

  Value of(const Expression* expression, Context context = Context::load) {
    if (expression == nullptr) return nothing;
    const Span& span = expression->span;
    const NestingLimit::Level level(nesting_, span);
    const auto use = [&] { return named(context_names, context); };
    using enum ExpressionKind;
    switch (expression->kind) {
      case name: return node("Name", span, name_of(&expression->as<Name>()), use());
      case tuple: return node("Tuple", span, all(expression->as<Sequence>().items, context), use());
      case list: return node("List", span, all(expression->as<Sequence>().items, context), use());
      case starred: return node("Starred", span, of(expression->as<Prefixed>().operand, context), use());
      case attribute: {
        const auto& access = expression->as<Attribute>();
        return node("Attribute", span, of(access.object), of(access.name), use());
      }
      case subscript: {
        const auto& access = expression->as<Subscript>();
        return node("Subscript", span, of(access.object), of(access.index), use());
      }
      default: return computed(*expression);
    }
  }

  // An expression that cannot be a target.
  Value computed(const Expression& expression) {
    const Span& span = expression.span;
    using enum ExpressionKind;
    switch (expression.kind) {
      case string:
        return node("Constant", span, constant(expression), of(expression.as<StringLiteral>().has_u_prefix ? "u" : ""));
      case formatted_string: return formatted(expression, span);
      case set: return node("Set", span, all(expression.as<Sequence>().items));
      case dict: {
        const auto& entries = expression.as<DictDisplay>().entries;
        return node("Dict", span, all(entries | std::views::transform(&DictEntry::key)),
                    all(entries | std::views::transform(&DictEntry::value)));
      }
      case comprehension: {
        const auto& loop = expression.as<Comprehension>();
        const char* type = comprehension_names[static_cast<int>(loop.result)];
        if (loop.key != nullptr) return node(type, span, of(loop.key), of(loop.element), all(loop.clauses));
        return node(type, span, of(loop.element), all(loop.clauses));
      }
      case slice: {
        const auto& parts = expression.as<Slice>();
        return node("Slice", span, of(parts.start), of(parts.stop), of(parts.step));
      }
      case call: {
        const auto& site = expression.as<Call>();
        return node("Call", span, of(site.callee), all(site.arguments.positional), all(site.arguments.keywords));
      }
      case unary: {
        const auto& parts = expression.as<Unary>();
        return node("UnaryOp", span, named(unary_names, parts.operation), of(parts.operand));
      }
      case binary: {
        const auto& parts = expression.as<Binary>();
        return node("BinOp", span, of(parts.left), named(binary_names, parts.operation), of(parts.right));
      }
      case and_: return node("BoolOp", span, node("And", nothing), all(expression.as<Sequence>().items));
      case or_: return node("BoolOp", span, node("Or", nothing), all(expression.as<Sequence>().items));
      case not_: return node("UnaryOp", span, node("Not", nothing), of(expression.as<Prefixed>().operand));
      case comparison: {
        const auto& chain = expression.as<Comparison>();
        return node(
            "Compare", span, of(chain.left),
            each(chain.links, [&](const ComparisonLink& link) { return named(comparison_names, link.operation); }),
            all(chain.links | std::views::transform(&ComparisonLink::right)));
      }
      case conditional: {
        const auto& choice = expression.as<Conditional>();
        return node("IfExp", span, of(choice.condition), of(choice.if_true), of(choice.if_false));
      }
      case lambda:
        return node("Lambda", span, of(expression.as<Lambda>().parameters), of(expression.as<Lambda>().body));
      case walrus: {
        const auto& parts = expression.as<Walrus>();
        return node("NamedExpr", span, of(parts.target, Context::store), of(parts.value));
      }
      case yield: return node("Yield", span, of(expression.as<Prefixed>().operand));
      case yield_from: return node("YieldFrom", span, of(expression.as<Prefixed>().operand));
      case await: return node("Await", span, of(expression.as<Prefixed>().operand));
      default: return node("Constant", span, constant(expression), nothing);
    }
  }

  // In 3.11 every piece of an f-string has the place of the whole, and no two fixed pieces are neighbours.
  Value formatted(const Expression& text, const Span& whole) {
    viper::List* pieces = new_list(vm_);
    std::string fixed;
    const auto flush = [&] {
      if (!fixed.empty()) append(vm_, pieces, node("Constant", whole, checked(new_str(vm_, fixed)), nothing));
      fixed.clear();
    };
    for (const Expression* piece : text.as<Sequence>().items) {
      if (piece->kind == ExpressionKind::string) {
        fixed += piece->as<StringLiteral>().value;
        continue;
      }
      flush();
      const auto& field = piece->as<FormattedValue>();
      const Value conversion = Value::small_int(field.conversion != 0 ? field.conversion : -1);
      const Value format = field.format != nullptr ? formatted(*field.format, whole) : nothing;
      append(vm_, pieces, node("FormattedValue", whole, of(field.value), conversion, format));
    }
    flush();
    return node("JoinedStr", whole, Value(pieces));
  }

  Value of(const ForClause& clause) {
    return node("comprehension", nothing, of(clause.target, Context::store), of(clause.iterable),
                all(clause.conditions), Value::small_int(clause.is_async));
  }

  Value of(const KeywordArgument& keyword) {
    return node("keyword", keyword.span, of(keyword.name), of(keyword.value));
  }

  Value of(const Parameter& parameter) {
    const Position end = parameter.annotation != nullptr ? parameter.annotation->span.end : parameter.span.end;
    return node("arg", Span{parameter.span.begin, end}, of(parameter.name), of(parameter.annotation), nothing);
  }

  Value of(const Parameters& parameters) {
    const auto of_kind = [&](ParameterKind kind) {
      return parameters | std::views::filter([kind](const Parameter& parameter) { return parameter.kind == kind; });
    };
    const auto only = [&](ParameterKind kind) { return of_kind(kind).empty() ? nothing : of(of_kind(kind).front()); };
    const auto has_positional_default = [](const Parameter& parameter) {
      return parameter.kind <= ParameterKind::positional && parameter.default_value != nullptr;
    };
    constexpr auto defaults = std::views::transform(&Parameter::default_value);
    using enum ParameterKind;
    return node("arguments", nothing, all(of_kind(positional_only)), all(of_kind(positional)), only(star),
                all(of_kind(keyword_only)), all(of_kind(keyword_only) | defaults), only(double_star),
                all(parameters | std::views::filter(has_positional_default) | defaults));
  }

  // ---- Patterns ----

  Value of(const Pattern* pattern) {
    if (pattern == nullptr) return nothing;
    const Span& span = pattern->span;
    const NestingLimit::Level level(nesting_, span);
    using enum PatternKind;
    switch (pattern->kind) {
      case value: {
        const Expression* wanted = pattern->as<ValuePattern>().value;
        if (wanted->kind <= ExpressionKind::false_) return node("MatchSingleton", span, constant(*wanted));
        return node("MatchValue", span, of(wanted));
      }
      case capture: {
        const auto& parts = pattern->as<CapturePattern>();
        return node("MatchAs", span, of(parts.pattern), name_of(parts.target));
      }
      case star: return node("MatchStar", span, name_of(pattern->as<CapturePattern>().target));
      case sequence: return node("MatchSequence", span, all(pattern->as<PatternList>().items));
      case alternatives: return node("MatchOr", span, all(pattern->as<PatternList>().items));
      case mapping: {
        const auto& parts = pattern->as<MappingPattern>();
        return node("MatchMapping", span, all(parts.keys), all(parts.values), name_of(parts.rest));
      }
      default: {
        const auto& parts = pattern->as<InstancePattern>();
        const std::size_t positional_count = parts.items.size() - parts.keywords.size();
        return node("MatchClass", span, of(parts.type), all(parts.items | std::views::take(positional_count)),
                    all(parts.keywords), all(parts.items | std::views::drop(positional_count)));
      }
    }
  }

  Value of(const MatchCase& arm) { return node("match_case", nothing, of(arm.pattern), of(arm.guard), all(arm.body)); }

  // ---- Statements ----

  Value of(const Statement* statement) {
    const Span& span = statement->span;
    const NestingLimit::Level level(nesting_, span);
    using enum StatementKind;
    switch (statement->kind) {
      case pass: return node("Pass", span);
      case break_: return node("Break", span);
      case continue_: return node("Continue", span);
      case expression: return node("Expr", span, of(statement->as<ValueStatement>().value));
      case return_: return node("Return", span, of(statement->as<ValueStatement>().value));
      case delete_: {
        const Expression* target = statement->as<ValueStatement>().value;
        const bool is_several = target->kind == ExpressionKind::tuple && !target->is_parenthesized;
        return node(
            "Delete", span,
            is_several ? all(target->as<Sequence>().items, Context::remove) : list_of(of(target, Context::remove)));
      }
      case assignment: {
        const auto& parts = statement->as<Assignment>();
        return node("Assign", span, all(parts.targets, Context::store), of(parts.value), nothing);
      }
      case augmented_assignment: {
        const auto& parts = statement->as<AugmentedAssignment>();
        return node("AugAssign", span, of(parts.target, Context::store), named(binary_names, parts.operation),
                    of(parts.value));
      }
      case annotated_assignment: {
        const auto& parts = statement->as<AnnotatedAssignment>();
        const bool is_simple = parts.target->kind == ExpressionKind::name && !parts.target->is_parenthesized;
        return node("AnnAssign", span, of(parts.target, Context::store), of(parts.annotation), of(parts.value),
                    Value::small_int(is_simple));
      }
      case raise: return node("Raise", span, of(statement->as<Raise>().exception), of(statement->as<Raise>().cause));
      case assert_:
        return node("Assert", span, of(statement->as<Assert>().condition), of(statement->as<Assert>().message));
      case global: return node("Global", span, all(statement->as<Declaration>().names));
      case nonlocal: return node("Nonlocal", span, all(statement->as<Declaration>().names));
      case import: return node("Import", span, all(statement->as<Import>().names));
      case import_from: {
        const auto& parts = statement->as<ImportFrom>();
        const Span last_character{{span.end.line, span.end.column - 1}, span.end};
        return node("ImportFrom", span, of(parts.module),
                    parts.names.empty() ? list_of(node("alias", last_character, of("*"), nothing)) : all(parts.names),
                    Value::small_int(parts.level));
      }
      default: return compound(*statement);
    }
  }

  Value compound(const Statement& statement) {
    const Span& span = statement.span;
    using enum StatementKind;
    switch (statement.kind) {
      case if_: return branches(statement.as<If>());
      case while_: {
        const auto& loop = statement.as<While>();
        return node("While", span, of(loop.condition), all(loop.body), all(loop.otherwise));
      }
      case for_: {
        const auto& loop = statement.as<For>();
        return node(loop.is_async ? "AsyncFor" : "For", span, of(loop.target, Context::store), of(loop.iterable),
                    all(loop.body), all(loop.otherwise), nothing);
      }
      case try_: {
        const auto& parts = statement.as<Try>();
        return node(parts.has_star_handlers ? "TryStar" : "Try", span, all(parts.body), all(parts.handlers),
                    all(parts.otherwise), all(parts.finally));
      }
      case with: {
        const auto& parts = statement.as<With>();
        return node(parts.is_async ? "AsyncWith" : "With", span, all(parts.items), all(parts.body), nothing);
      }
      case match: return node("Match", span, of(statement.as<Match>().subject), all(statement.as<Match>().cases));
      default: return definition(statement.as<Definition>());
    }
  }

  Value definition(const Definition& common) {
    if (common.kind == StatementKind::type_alias || !common.type_parameters.empty())
      fail(common.span, "type aliases and type parameters are not supported in syntax trees");
    if (common.kind == StatementKind::class_) {
      const auto& type = common.as<ClassDefinition>();
      return node("ClassDef", type.span, name_of(type.name), all(type.arguments.positional),
                  all(type.arguments.keywords), all(type.body), all(type.decorators));
    }
    const auto& function = common.as<FunctionDefinition>();
    return node(function.is_async ? "AsyncFunctionDef" : "FunctionDef", function.span, name_of(function.name),
                of(function.parameters), all(function.body), all(function.decorators), of(function.return_annotation),
                nothing);
  }

  // Each `elif` is an `if` inside the `else` of the one before.
  Value branches(const If& chain) {
    Value result;
    for (const Branch& branch : chain.branches | std::views::reverse)
      result = node("If", Span{branch.begin, chain.span.end}, of(branch.condition), all(branch.body),
                    result ? list_of(result) : all(chain.otherwise));
    return result;
  }

  Value of(const ExceptClause& clause) {
    return node("ExceptHandler", Span{clause.span.begin, clause.body.back()->span.end}, of(clause.type),
                name_of(clause.target), all(clause.body));
  }

  Value of(const WithItem& item) {
    return node("withitem", nothing, of(item.manager), of(item.target, Context::store));
  }

  Value of(const ImportedName& imported) {
    return node("alias", Span{imported.begin, imported.target->span.end}, of(imported.name),
                imported.is_renamed ? name_of(imported.target) : nothing);
  }

  Vm& vm_;
  Value make_node_;
  NestingLimit nesting_;
};

}  // namespace
}  // namespace viper::syntax

namespace viper::compiler {

Value export_tree(Vm& vm, const syntax::Tree& tree, Value make_node, syntax::Budget& budget) {
  try {
    return syntax::Exporter(vm, make_node, budget).root(tree);
  } catch (const syntax::CallbackFailed&) {
    return Failure{};
  }
}

}  // namespace viper::compiler
