// A generator's resumer: a hidden function that runs it for one step. Each generator's code has its own, so that
// resuming can be compiled, and called from compiled code, just as a function is.
#include "interp/interpreter.h"
#include "runtime/objects/generator.h"
#include "runtime/objects/str.h"
#include "runtime/stop.h"

namespace viper {
namespace {

std::shared_ptr<const Prototype> resumer_prototype() {
  constexpr Register generator = 0;
  constexpr Register sent = 1;
  constexpr Register when_finished = 2;
  constexpr Register item = 3;
  constexpr Register none = ~0;
  auto prototype = std::make_shared<Prototype>();
  prototype->name = prototype->qualified_name = "resume";
  prototype->variable_names = {"generator", "sent", "when_finished", "item"};
  prototype->signature.positional_count = 3;
  prototype->register_count = 4;
  prototype->constants.emplace_back();
  prototype->instructions = {
      {Operation::delegate, 0, item, generator, sent, 2},
      {Operation::return_value, 0, item},
      {Operation::jump_if_is, 1, 0, when_finished, none, 2},
      {Operation::return_value, 0, when_finished},
      {Operation::return_value, 0, item},
  };
  prototype->lines.assign(prototype->instructions.size(), 1);
  return prototype;
}

}  // namespace

Function* Interpreter::resumer_of(Bytecode* code) {
  if (!code->resumer)
    code->resumer.set(code, new_function(vm, instantiate(resumer_prototype(), intern(vm, "<builtin>"), code->globals)));
  return code->resumer;
}

Value Interpreter::resume(Generator* generator, Value sent) {
  if (vm.execution.is_stopping()) return raise_stop(vm, vm.execution.stop);
  auto* code = static_cast<Bytecode*>(generator->code.get());
  const bool may_compile = accelerator && sent && generator->layout != Layout::async_generator;
  if (may_compile && (code->resumer || ++code->resumptions >= accelerator->threshold)) {
    const std::array<Value, 3> arguments{generator, sent, Value::none()};
    Function* resumer = resumer_of(code);
    ++vm.execution.depth_left;  // Its frame does not count against the recursion limit.
    const Value item = call_function(resumer, {arguments.data(), arguments.size()});
    --vm.execution.depth_left;
    return item;
  }
  MUST(check_stack(vm));
  MUST(push_generator(generator, sent, ReturnMode::native));
  return run(true);
}

}  // namespace viper
