#include "jit/deopt/context.h"

namespace viper::jit {

void push_frames(Execution& execution, const Context& context, ExitKind kind, std::span<const Word> slots) {
  const Word* slot = slots.data();
  for_each_frame(context, kind, [&](const Context& at, std::span<const Register> live) {
    Frame* frame =
        push_frame(execution, at.code, at.keeps_function() ? std::bit_cast<Function*>(*slot++) : nullptr, at.mode);
    frame->instruction = &at.instruction();
    if (at.keeps_receiver()) frame->receiver = Value::from_bits(*slot++);
    for (const Register target : live) frame->registers()[target] = Value::from_bits(*slot++);
  });
}

}  // namespace viper::jit
