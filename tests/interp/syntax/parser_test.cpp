// The trees that the parser builds and the errors that it reports.
#include <doctest/doctest.h>

#include <cmath>

#include "interp/syntax/parse.h"
#include "interp/syntax/unparse.h"

namespace viper::syntax {
namespace {

using namespace std::string_view_literals;

class PlainSpeller : public LiteralSpeller {
  std::string spell(const Expression& literal) override {
    if (literal.kind == ExpressionKind::integer) return std::string(literal.as<IntegerLiteral>().digits);
    return quoted(literal.as<StringLiteral>().value);
  }
};

const Expression& parse_expression(Tree& tree, std::string_view text) {
  REQUIRE_FALSE(parse(tree, text, Mode::eval).has_value());
  return *tree.body.front()->as<ValueStatement>().value;
}

std::string reprinted(std::string_view text) {
  Tree tree;
  PlainSpeller speller;
  Budget unlimited;
  NestingLimit nesting(unlimited);
  return unparse(parse_expression(tree, text), speller, nesting);
}

Diagnostic diagnostic_of(std::string_view text, Mode mode = Mode::file) {
  Tree tree;
  return parse(tree, text, mode).value_or(Diagnostic{});
}

std::string error_of(std::string_view text) { return diagnostic_of(text).message; }

std::string repeated(std::string_view text, int count) {
  std::string result;
  for (int index = 0; index < count; ++index) result += text;
  return result;
}

TEST_CASE("parser: operators group as in Python") {
  CHECK(reprinted("(a + (b * c)) - d") == "a + b * c - d");
  CHECK(reprinted("a - (b - c)") == "a - (b - c)");
  CHECK(reprinted("-(a ** (b ** (-c)))") == "-a ** b ** (-c)");
  CHECK(reprinted("(a | b) ^ (c & (d << e))") == "(a | b) ^ c & d << e");
  CHECK(reprinted("(not (a < b is not c)) or (d and e)") == "not a < b is not c or d and e");
  CHECK(reprinted("a if b else (c if d else (lambda: e))") == "a if b else c if d else lambda: e");
}

TEST_CASE("parser: expressions survive a round trip") {
  for (const char* text : {"f(a, *b, c=1, **d).e[1:2, ::3, ...]", "[x for x, y in z if x for w in y]", "{a: b, **c}",
                           "{k: v async for k in d}", "sum(x for x in y)", "(a,)", "()", "{*a, (b := 1)}",
                           "lambda a, /, b=1, *, c, **d: (yield from a)", "f'a{{{b!r:>{width}}}}'", "await a.b"}) {
    CHECK(reprinted(text) == text);
  }
}

TEST_CASE("parser: literals") {
  CHECK(reprinted(R"('a\x41\101\u00e9\N{bullet}\q' r'\n' """b""")") == R"('aAAé•\q\nb')");
  CHECK(reprinted(R"('\ud800')") == "'\xED\xA0\x80'");
  CHECK(reprinted(R"(b'\xff\u1234')") == "'\xFF\\u1234'");
  CHECK(reprinted("f'{x = }' 'y'") == "f'x = {x!r}y'");
  CHECK(reprinted("f'{d['k']:=5}'") == "f'{d['k']:=5}'");
  CHECK(reprinted("0x_ff_ff") == "ffff");
  CHECK(reprinted("ﬁ") == "fi");
  Tree huge;
  CHECK(std::isinf(parse_expression(huge, "1_0e999").as<FloatLiteral>().value));
  Tree tiny;
  CHECK(parse_expression(tiny, "10e-999j").as<FloatLiteral>().value == 0);
}

TEST_CASE("parser: soft keywords are names elsewhere") {
  Tree tree;
  REQUIRE_FALSE(
      parse(tree, "match(x)\nmatch (x):\n case [1, *r] | {'k': r}: pass\ntype = 1\ntype T[U] = U").has_value());
  REQUIRE(tree.body.size() == 4);
  CHECK(tree.body[0]->kind == StatementKind::expression);
  CHECK(tree.body[1]->kind == StatementKind::match);
  CHECK(tree.body[2]->kind == StatementKind::assignment);
  CHECK(tree.body[3]->kind == StatementKind::type_alias);
}

TEST_CASE("parser: parentheses after 'with' may hold the items") {
  Tree tree;
  REQUIRE_FALSE(parse(tree, "with (a as b, c,): pass\nwith (a, b) as c: pass").has_value());
  CHECK(tree.body[0]->as<With>().items.size() == 2);
  CHECK(tree.body[1]->as<With>().items.size() == 1);
}

TEST_CASE("parser: common mistakes get CPython's message") {
  CHECK(error_of("x = [1,\ny = 3") == "'[' was never closed");
  CHECK(error_of("x = (]") == "closing parenthesis ']' does not match opening parenthesis '('");
  CHECK(error_of("f(a b)") == "invalid syntax. Perhaps you forgot a comma?");
  CHECK(error_of("print 'hi'") == "Missing parentheses in call to 'print'. Did you mean print(...)?");
  CHECK(error_of("if x = 3: pass") == "invalid syntax. Maybe you meant '==' or ':=' instead of '='?");
  CHECK(error_of("if x\n  pass") == "expected ':'");
  CHECK(error_of("def f():\npass") == "expected an indented block after function definition on line 1");
  CHECK(error_of("f() = 3") == "cannot assign to function call here. Maybe you meant '==' instead of '='?");
  CHECK(error_of("f(a=1, 2)") == "positional argument follows keyword argument");
  CHECK(error_of("def f(a=1, b): pass") == "non-default argument follows default argument");
  CHECK(error_of("def f((a, b)): pass") == "Function parameters cannot be parenthesized");
  CHECK(error_of("x = 'abc") == "unterminated string literal (detected at line 1)");
  CHECK(error_of("x = €") == "invalid character '€' (U+20AC)");
  CHECK(error_of("1abc") == "invalid decimal literal");
  CHECK(error_of("f'{x'") == "f-string: expecting '}'");
  CHECK(error_of("x\0"sv) == "source code cannot contain null bytes");
}

TEST_CASE("parser: indentation") {
  CHECK(error_of("\fif x:\n\ta\n\n  # comment\n\tb").empty());
  CHECK(diagnostic_of("x\n  y").kind == ErrorKind::indentation);
  CHECK(diagnostic_of("if x:\n    a\n  b").kind == ErrorKind::indentation);
  CHECK(diagnostic_of("if x:\n\ta\n        b").kind == ErrorKind::tab);
}

TEST_CASE("parser: a diagnostic counts columns in characters") {
  const Diagnostic diagnostic = diagnostic_of("pass\né = 1 + else\n");
  CHECK(diagnostic.line == 2);
  CHECK(diagnostic.column == 9);
  CHECK(diagnostic.end_column == 13);
  CHECK(diagnostic.source_line == "é = 1 + else");
}

TEST_CASE("parser: a prompt can tell unfinished input from wrong input") {
  for (const char* text : {"if x:", "f(1,", "'''a", "x = \\", "try:\n  pass", "@decorator"}) {
    CHECK(diagnostic_of(text, Mode::interactive).is_incomplete_input);
  }
  for (const char* text : {"x = 1 +", "'a", "a\nb"}) {
    CHECK_FALSE(diagnostic_of(text, Mode::interactive).message.empty());
    CHECK_FALSE(diagnostic_of(text, Mode::interactive).is_incomplete_input);
  }
}

TEST_CASE("parser: long code is fine and deep code is an error") {
  CHECK(error_of("[" + repeated("1, ", 200'000) + "]").empty());
  CHECK(error_of("if a: pass\n" + repeated("elif a: pass\n", 5'000)).empty());
  CHECK(error_of("a" + repeated(" + a.b()", 20'000)).empty());
  CHECK(error_of(repeated("(", 1'000)) == "too many nested parentheses");
  CHECK(error_of(repeated("f'{", 1'000)) == "too many nested parentheses");
  for (const char* prefix : {"-", "not ", "lambda: ", "a if b else ", "a ** ", "lambda a="}) {
    CHECK(error_of(repeated(prefix, 50'000) + "a").starts_with("code is nested or chained too deeply"));
  }
}

TEST_CASE("parser: stops at the native stack's limit") {
  struct ShortOfStack final : Budget {
    void note_lack_of_stack() override { fail({}, "no stack left"); }
  } budget;
  budget.stack_limit = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - 8'000;
  Tree tree;
  CHECK(parse(tree, repeated("(", 150) + repeated(")", 150), Mode::file, budget).has_value());
}

}  // namespace
}  // namespace viper::syntax
