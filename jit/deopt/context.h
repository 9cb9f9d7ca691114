// Contexts: a position in bytecode together with the calls that it is inlined in.
//
// The slots of a context are, for each frame from the outermost: its function and its receiver where it needs them,
// and then its live registers.
#pragma once

#include <unordered_set>

#include "interp/frame.h"
#include "jit/trace/trace.h"

namespace viper::jit {

struct Context {
  const Context* caller;
  Bytecode* code;
  std::int32_t position;
  ReturnMode mode;
  // Liveness's answers, kept here since a failing guard would wait for memory several times to get each.
  mutable std::span<const Register> live_before;
  mutable std::span<const Register> live_during;

  const Instruction& instruction() const { return code->instructions[position]; }
  bool keeps_function() const {
    return code->free_count != 0 || (code->kind != CodeKind::function && !has_started_generator(code, &instruction()));
  }
  bool keeps_receiver() const { return mode == ReturnMode::initializer || has_started_generator(code, &instruction()); }

  // Of the innermost frame.
  std::span<const Register> live_registers(ExitKind kind) const {
    if (kind == ExitKind::raise) return code->liveness().on_raise(position);
    return live_before.empty() ? live_before = code->liveness().before(position) : live_before;
  }
  std::span<const Register> live_during_call() const {
    return live_during.empty() ? live_during = code->liveness().during(position) : live_during;
  }
  bool operator==(const Context& other) const {
    return caller == other.caller && code == other.code && position == other.position && mode == other.mode;
  }
};

// Equal contexts are one object.
class Contexts {
 public:
  const Context* intern(const Context& context) {
    const Context& known = *known_.insert(context).first;
    // Code that no unit needed any more may have died, and left its address to this code.
    known.live_before = known.live_during = {};
    return &known;
  }
  template <class Predicate>
  void forget_if(Predicate is_unused) {
    std::erase_if(known_, [&](const Context& context) { return is_unused(&context); });
  }
  std::size_t size() const { return known_.size(); }

 private:
  struct Hash {
    std::size_t operator()(const Context& context) const {
      return word_of(context.caller) * 31 + word_of(context.code) +
             static_cast<std::size_t>(context.position) * 0x9E3779B1;
    }
  };
  std::unordered_set<Context, Hash> known_;
};

// Calls `visit(context, live registers)` for each frame, from the outermost.
template <class Visitor>
void for_each_frame(const Context& context, ExitKind kind, Visitor&& visit, bool is_innermost = true) {
  if (context.caller != nullptr) for_each_frame(*context.caller, kind, visit, false);
  visit(context, is_innermost ? context.live_registers(kind) : context.live_during_call());
}

// Pushes the interpreter's frames for a context. Never fails.
//
// Invariant: the program cannot tell that compiled code ever ran.
void push_frames(Execution& execution, const Context& context, ExitKind kind, std::span<const Word> slots);

}  // namespace viper::jit
