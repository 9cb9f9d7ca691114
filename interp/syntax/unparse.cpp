// Prints expressions with only the parentheses that precedence needs.
#include "interp/syntax/unparse.h"

#include <array>
#include <utility>

namespace viper::syntax {
namespace {

// clang-format off
enum class Precedence : std::uint8_t {
  tuple, test, or_, and_, not_, comparison, bit_or, bit_xor, bit_and, shift, sum, product, unary, power, await, atom,
};
// clang-format on

Precedence above(Precedence precedence) { return static_cast<Precedence>(static_cast<int>(precedence) + 1); }

struct OperatorSpelling {
  std::array<char, 5> text;
  Precedence precedence;
};

const OperatorSpelling& spelling_of(BinaryOperator operation) {
  using enum Precedence;
  static constexpr std::array<OperatorSpelling, 13> spellings{{{{" + "}, sum},
                                                               {{" - "}, sum},
                                                               {{" * "}, product},
                                                               {{" / "}, product},
                                                               {{" // "}, product},
                                                               {{" % "}, product},
                                                               {{" << "}, shift},
                                                               {{" >> "}, shift},
                                                               {{" & "}, bit_and},
                                                               {{" | "}, bit_or},
                                                               {{" ^ "}, bit_xor},
                                                               {{" ** "}, power},
                                                               {{" @ "}, product}}};
  return spellings[static_cast<std::size_t>(operation)];
}

const char* spelling_of(ComparisonOperator operation) {
  static constexpr std::array spellings{" < ",  " <= ", " == ",     " != ", " > ",
                                        " >= ", " is ", " is not ", " in ", " not in "};
  return spellings[static_cast<std::size_t>(operation)];
}

Precedence precedence_of(const Expression& expression) {
  switch (expression.kind) {
    case ExpressionKind::tuple: return expression.as<Sequence>().items.empty() ? Precedence::atom : Precedence::tuple;
    case ExpressionKind::walrus: return Precedence::tuple;
    case ExpressionKind::lambda:
    case ExpressionKind::conditional: return Precedence::test;
    case ExpressionKind::or_: return Precedence::or_;
    case ExpressionKind::and_: return Precedence::and_;
    case ExpressionKind::not_: return Precedence::not_;
    case ExpressionKind::comparison: return Precedence::comparison;
    case ExpressionKind::binary: return spelling_of(expression.as<Binary>().operation).precedence;
    case ExpressionKind::unary: return Precedence::unary;
    case ExpressionKind::await: return Precedence::await;
    default: return Precedence::atom;
  }
}

class Unparser {
 public:
  Unparser(LiteralSpeller& speller, NestingLimit& nesting) : speller_(speller), nesting_(nesting) {}

  std::string text_of(const Expression& expression, Precedence context) {
    std::string outer = std::exchange(text_, {});
    write("", &expression, context);
    return std::exchange(text_, std::move(outer));
  }

 private:
  // Writes nothing, not even the prefix, if the expression is absent.
  void write(std::string_view prefix, const Expression* expression, Precedence context = Precedence::test) {
    if (expression == nullptr) return;
    const NestingLimit::Level level(nesting_, expression->span);
    const bool needs_parentheses = precedence_of(*expression) < context;
    text_.append(prefix).append(needs_parentheses ? "(" : "");
    write_bare(*expression);
    if (needs_parentheses) text_ += ')';
  }

  void write_bare(const Expression& expression) {
    using enum ExpressionKind;
    switch (expression.kind) {
      case none:
      case true_:
      case false_: text_ += describe(expression); break;
      case ellipsis: text_ += "..."; break;
      case integer:
      case floating:
      case imaginary:
      case string:
      case bytes: text_ += speller_.spell(expression); break;
      case formatted_string:
      case formatted_value: write_fstring(expression); break;
      case name: text_ += expression.as<Name>().identifier; break;
      case tuple: write_tuple(expression.as<Sequence>().items); break;
      case list: write_items("[", expression.as<Sequence>().items, "]"); break;
      case set: write_items("{", expression.as<Sequence>().items, "}"); break;
      case dict: write_dict(expression.as<DictDisplay>()); break;
      case comprehension: write_comprehension(expression.as<Comprehension>()); break;
      case starred: write("*", expression.as<Prefixed>().operand, Precedence::bit_or); break;
      case attribute:
        write("", expression.as<Attribute>().object, Precedence::atom);
        text_.append(expression.as<Attribute>().object->kind == integer ? " ." : ".");
        text_.append(expression.as<Attribute>().name);
        break;
      case subscript:
        write("", expression.as<Subscript>().object, Precedence::atom);
        write("[", expression.as<Subscript>().index, Precedence::tuple);
        text_ += ']';
        break;
      case slice:
        write("", expression.as<Slice>().start);
        text_ += ':';
        write("", expression.as<Slice>().stop);
        write(":", expression.as<Slice>().step);
        break;
      case call: write_call(expression.as<Call>()); break;
      case unary:
        text_ += "-+~"[static_cast<int>(expression.as<Unary>().operation)];
        write("", expression.as<Unary>().operand, Precedence::unary);
        break;
      case binary: write_binary(expression.as<Binary>()); break;
      case and_: write_joined(expression.as<Sequence>().items, " and ", Precedence::not_); break;
      case or_: write_joined(expression.as<Sequence>().items, " or ", Precedence::and_); break;
      case not_: write("not ", expression.as<Prefixed>().operand, Precedence::not_); break;
      case comparison:
        write("", expression.as<Comparison>().left, Precedence::bit_or);
        for (const auto& [operation, right] : expression.as<Comparison>().links) {
          write(spelling_of(operation), right, Precedence::bit_or);
        }
        break;
      case conditional:
        write("", expression.as<Conditional>().if_true, Precedence::or_);
        write(" if ", expression.as<Conditional>().condition, Precedence::or_);
        write(" else ", expression.as<Conditional>().if_false);
        break;
      case lambda: write_lambda(expression.as<Lambda>()); break;
      case walrus:
        write("", expression.as<Walrus>().target);
        write(" := ", expression.as<Walrus>().value, Precedence::atom);
        break;
      case yield:
      case yield_from:
        text_ += expression.kind == yield ? "(yield" : "(yield from";
        write(" ", expression.as<Prefixed>().operand);
        text_ += ')';
        break;
      case await: write("await ", expression.as<Prefixed>().operand, Precedence::atom); break;
    }
  }

  void write_joined(const Expressions& items, std::string_view separator, Precedence context) {
    for (const Expression* item : items) write(item == items.front() ? "" : separator, item, context);
  }

  void write_items(std::string_view opener, const Expressions& items, std::string_view closer) {
    text_ += opener;
    write_joined(items, ", ", Precedence::test);
    text_ += closer;
  }

  void write_tuple(const Expressions& items) {
    write_items(items.empty() ? "()" : "", items, items.size() == 1 ? "," : "");
  }

  void write_dict(const DictDisplay& dict) {
    text_ += '{';
    for (const DictEntry& entry : dict.entries) {
      if (&entry != dict.entries.begin()) text_ += ", ";
      write("", entry.key);
      write(entry.key != nullptr ? ": " : "**", entry.value,
            entry.key != nullptr ? Precedence::test : Precedence::bit_or);
    }
    text_ += '}';
  }

  void write_comprehension(const Comprehension& comprehension) {
    const auto result = static_cast<int>(comprehension.result);
    text_ += "[{{("[result];
    write("", comprehension.key);
    write(comprehension.key != nullptr ? ": " : "", comprehension.element);
    for (const ForClause& clause : comprehension.clauses) {
      write(clause.is_async ? " async for " : " for ", clause.target, Precedence::tuple);
      write(" in ", clause.iterable, Precedence::or_);
      for (const Expression* condition : clause.conditions) write(" if ", condition, Precedence::or_);
    }
    text_ += "]}})"[result];
  }

  void write_call(const Call& call) {
    const auto& [positional, keywords] = call.arguments;
    write("", call.callee, Precedence::atom);
    if (positional.size() == 1 && keywords.empty() && positional.front()->kind == ExpressionKind::comprehension &&
        positional.front()->as<Comprehension>().result == ComprehensionKind::generator) {
      write("", positional.front());
      return;
    }
    write_items("(", positional, "");
    for (const KeywordArgument& keyword : keywords) {
      if (!positional.empty() || &keyword != keywords.begin()) text_ += ", ";
      text_ += keyword.name;
      write(keyword.name.empty() ? "**" : "=", keyword.value);
    }
    text_ += ')';
  }

  void write_binary(const Binary& binary) {
    const auto& [symbol, precedence] = spelling_of(binary.operation);
    const bool groups_right = binary.operation == BinaryOperator::power;
    write("", binary.left, groups_right ? above(precedence) : precedence);
    write(symbol.data(), binary.right, groups_right ? precedence : above(precedence));
  }

  void write_lambda(const Lambda& lambda) {
    using enum ParameterKind;
    text_ += "lambda";
    ParameterKind previous = positional;
    for (const Parameter& parameter : lambda.parameters) {
      if (previous == positional_only && parameter.kind != positional_only) text_ += ", /";
      text_ += &parameter == lambda.parameters.begin() ? " " : ", ";
      if (parameter.kind == keyword_only && previous < star) text_ += "*, ";
      if (parameter.kind == star || parameter.kind == double_star) text_ += parameter.kind == star ? "*" : "**";
      text_ += parameter.name;
      write("=", parameter.default_value);
      previous = parameter.kind;
    }
    write(previous == positional_only ? ", /: " : ": ", lambda.body);
  }

  void write_fstring(const Expression& expression) {
    const std::string body = fstring_body(expression.as<Sequence>());
    StringLiteral literal;
    literal.kind = ExpressionKind::string;
    literal.value = body;
    text_.append("f").append(speller_.spell(literal));
  }

  std::string fstring_body(const Sequence& parts) {
    std::string body;
    for (const Expression* part : parts.items) {
      if (part->kind == ExpressionKind::string) {
        for (const char byte : part->as<StringLiteral>().value) body.append(byte == '{' || byte == '}' ? 2 : 1, byte);
        continue;
      }
      const auto& field = part->as<FormattedValue>();
      const std::string value = text_of(*field.value, Precedence::or_);
      body.append(value.starts_with('{') ? "{ " : "{").append(value);
      if (field.conversion != 0) body.append({'!', field.conversion});
      if (field.format != nullptr) body.append(":").append(fstring_body(field.format->as<Sequence>()));
      body += '}';
    }
    return body;
  }

  LiteralSpeller& speller_;
  NestingLimit& nesting_;
  std::string text_;
};

}  // namespace

std::string unparse(const Expression& expression, LiteralSpeller& speller, NestingLimit& nesting) {
  return Unparser(speller, nesting).text_of(expression, Precedence::test);
}

}  // namespace viper::syntax
