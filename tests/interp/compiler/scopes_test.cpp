// What names resolve to, and the errors of scope analysis.
#include "interp/compiler/scopes.h"

#include <doctest/doctest.h>

namespace viper::compiler {
namespace {

struct Program {
  explicit Program(std::string_view text) {
    REQUIRE_FALSE(syntax::parse(tree, text).has_value());
    syntax::Budget unlimited;
    error = scopes.analyze(tree, unlimited).value_or(syntax::Diagnostic{}).message;
  }

  // Follows each block's last statement down through `depth` definitions.
  const Scope& scope_at(int depth) const {
    const syntax::Statement* statement = tree.body.back();
    for (; depth > 1; --depth) {
      statement = statement->kind == syntax::StatementKind::class_
                      ? statement->as<syntax::ClassDefinition>().body.back()
                      : statement->as<syntax::FunctionDefinition>().body.back();
    }
    return scopes.scope_of(statement);
  }

  syntax::Tree tree;
  Scopes scopes;
  std::string error;
};

TEST_CASE("scopes: a cell passes through the frames between its owner and its user") {
  const Program program("def f(a, b):\n class C:\n  a = 1\n  def g(): return a, c");
  const Symbol* owner = program.scope_at(1).find("a");
  CHECK(owner->is_captured);
  CHECK_FALSE(program.scope_at(1).find("b")->is_captured);
  CHECK(program.scope_at(2).find("a")->lookup == Lookup::namespace_);
  CHECK(program.scope_at(2).free_variables.at(0) == owner);
  CHECK(program.scope_at(3).find("a")->variable == owner);
  CHECK(program.scope_at(3).find("c")->lookup == Lookup::global);
}

TEST_CASE("scopes: only a generator expression captures") {
  const Program program("def f(a, b):\n [(y := a) for x in z]\n (b for x in z)");
  const Scope& function = program.scope_at(1);
  CHECK_FALSE(function.find("a")->is_captured);
  CHECK(function.find("b")->is_captured);
  CHECK(function.find("y")->owns_variable());
  CHECK(function.find("x") == nullptr);
  CHECK_FALSE(function.is_generator);
}

TEST_CASE("scopes: classes mangle private names and lend super() a cell") {
  const Program program("class _C:\n async def f(self, __x): yield super()");
  const Scope& method = program.scope_at(2);
  CHECK(method.find("_C__x")->is_parameter);
  CHECK(method.free_variables.at(0) == program.scope_at(1).class_cell);
  CHECK(method.is_generator);
  CHECK(method.is_coroutine);
}

TEST_CASE("scopes: errors use CPython's words") {
  CHECK(Program("return").error == "'return' outside function");
  CHECK(Program("class C: yield").error == "'yield' outside function");
  CHECK(Program("def f(): await x").error == "'await' outside async function");
  CHECK(Program("def f(): [(yield) for x in y]").error == "'yield' inside list comprehension");
  CHECK(Program("def f(a, a): pass").error == "duplicate argument 'a' in function definition");
  CHECK(Program("def f(): nonlocal x").error == "no binding for nonlocal 'x' found");
  CHECK(Program("def f(x): global x").error == "name 'x' is parameter and global");
  CHECK(Program("def f(): x = 1; global x").error == "name 'x' is assigned to before global declaration");
  CHECK(Program("[x := 1 for x in y]").error ==
        "assignment expression cannot rebind comprehension iteration variable 'x'");
  CHECK(Program("async def f(): yield; return 1").error == "'return' with value in async generator");
}

TEST_CASE("scopes: a long sum works and a long chain of calls is an error") {
  std::string sum = "a";
  std::string calls = "a";
  for (int index = 0; index < 20'000; ++index) {
    sum += " + a";
    calls += ".b()";
  }
  CHECK(Program(sum).error.empty());
  CHECK(Program(calls).error.starts_with("code is nested or chained too deeply"));
}

}  // namespace
}  // namespace viper::compiler
