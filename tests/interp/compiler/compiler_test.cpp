// The shape of the bytecode that the compiler emits, and the liveness that the JIT relies on.
#include <doctest/doctest.h>

#include "interp/bytecode/disassembler.h"
#include "interp/bytecode/liveness.h"
#include "interp/compiler/compile.h"
#include "runtime/objects/str.h"

namespace viper {
namespace {

// Null if the source does not compile.
std::shared_ptr<const Prototype> compile_function(const std::string& source) {
  Vm vm;
  const auto module = compile_source(vm, source, true, new_str(vm, "test"), CompileMode::file, false);
  return module ? module->functions.at(0) : nullptr;
}

std::string operations_of(const std::string& source) {
  std::string names;
  const auto function = compile_function(source);
  for (const Instruction& instruction : function->instructions) {
    names.append(names.empty() ? "" : " ").append(traits_of(instruction.operation).name);
  }
  return names;
}

std::string names_of(const Prototype& function, std::span<const Register> registers) {
  std::string names;
  for (const Register live : registers) {
    if (live < std::ssize(function.variable_names)) names += function.variable_names[live];
  }
  return names;
}

TEST_CASE("compiler: variables and constants are operands") {
  CHECK(operations_of("def f(a, b): a = a * b + 2 ** 10 - -1") == "multiply add subtract return_value");
  CHECK(operations_of("def f(a, i, j): a[i], a[j] = a[j], a[i]") == "get_item get_item set_item set_item return_value");
  CHECK(operations_of("def f(a, b): a, b = b, a") == "move move move return_value");
  CHECK(operations_of("def f(a): return a in [1, 2]") == "contains return_value");
}

TEST_CASE("compiler: what raises or is huge is not folded") {
  CHECK(operations_of("def f(): return 1 // 0") == "floor_divide return_value");
  CHECK(operations_of("def f(): return 9 ** 9 ** 9") == "power return_value");
  CHECK(operations_of("def f(): return 'a' * 10 ** 9") == "multiply return_value");
}

TEST_CASE("compiler: conditions are fused and jumps are straightened") {
  CHECK(operations_of("def f(a):\n while True:\n  if not 0 < a is not None: break\n  a -= 1\n return -a") ==
        "loop_header jump_if_less jump_if_is subtract jump unary return_value");
  CHECK(operations_of("def f(a):\n if False: a()\n return a\n a()") == "return_value");
}

TEST_CASE("compiler: only a variable that may be unbound is checked") {
  CHECK(operations_of("def f(a):\n if a: b = 1\n else: b = 2\n return b") == "jump_if move jump move return_value");
  CHECK(operations_of("def f(a):\n if a: b = 1\n return b + b") == "unbind jump_if move check_bound add return_value");
}

TEST_CASE("compiler: variables stay live where a script could see their objects die") {
  const auto live_at_end = [](const std::string& preamble) {
    const auto function = compile_function(preamble + "def f(a):\n b = a()\n c = b()\n return c");
    const Liveness liveness(*function);
    CHECK(names_of(*function, liveness.before(0)) == "a");
    return names_of(*function, liveness.before(static_cast<std::int32_t>(function->instructions.size()) - 1));
  };
  CHECK(live_at_end("__delitem__ = None\n") == "c");
  CHECK(live_at_end("__del__ = None\n") == "abc");
  CHECK(live_at_end("import weakref\n") == "abc");
}

TEST_CASE("compiler: liveness follows loops and handlers") {
  const auto function =
      compile_function("def f(a, b, c, d):\n for x in a:\n  try: c = b()\n  except: return c, d\n return x");
  const Liveness liveness(*function);
  CHECK(liveness.before(0).size() == 4);
  for (std::int32_t position = 0; position < std::ssize(function->instructions); ++position) {
    const Operation operation = function->instructions[position].operation;
    if (operation == Operation::loop_header) {
      CHECK(liveness.is_join(position));
      CHECK(names_of(*function, liveness.before(position)) == "bcdx");
      const std::int32_t last = liveness.loop_end(position) - 1;
      CHECK(last + function->instructions[last].d == position);
    } else if (operation == Operation::call) {
      CHECK(names_of(*function, liveness.on_raise(position)) == "cd");
      CHECK(names_of(*function, liveness.during(position)) == "bcdx");
    }
  }
}

TEST_CASE("compiler: the disassembly shows source lines and names") {
  const std::string source = "def f(a):\n  return a.size + 1";
  CHECK(disassemble(*compile_function(source), source) ==
        "f (2 registers)\n"
        "  # 2: return a.size + 1\n"
        "     0  get_attribute %1, a, 'size'\n"
        "     1  add %1, %1, 1\n"
        "     2  return_value %1\n");
}

TEST_CASE("compiler: code beyond its limits is an error") {
  std::string variables = "def f():\n";
  for (int index = 0; index < 33'000; ++index) variables += " v" + std::to_string(index) + " = 0\n";
  CHECK(compile_function(variables) == nullptr);
  CHECK(compile_function("def f():\n try: pass\n except* KeyError: pass") == nullptr);
}

}  // namespace
}  // namespace viper
