// Generators, coroutines and asynchronous generators: a suspended frame. The three share one struct.
#pragma once

#include "runtime/objects/function.h"

namespace viper {

struct Generator : Object {
  static constexpr Layout own_layout = Layout::generator;
  static constexpr std::int64_t running = -1;
  static constexpr std::int64_t finished = -2;
  // In `flags`, of an asynchronous generator: it last suspended at a `yield`, not at an `await`.
  static constexpr std::uint8_t yielded_item = 1;
  // In `flags`: it has suspended inside a `try` or `with`, and so the heap will close it if it is abandoned.
  static constexpr std::uint8_t closes_on_death = 2;
  // In the `flags` of its Code: `types.coroutine` has made its generators awaitable.
  static constexpr std::uint8_t code_is_awaitable = 1;

  // Twice the position of the instruction at which it is suspended, plus one once it has started; or one of the above.
  std::int64_t state;
  Field<Code*> code;
  Field<Function*> function;
  std::int64_t slot_count;

  bool is_finished() const { return state == finished; }
  bool is_unstarted() const { return state >= 0 && state % 2 == 0; }
  // The frame's registers follow.
  Field<Value>* slots() { return reinterpret_cast<Field<Value>*>(this + 1); }
};

constexpr Layout layout_for(CodeKind kind) {
  if (kind == CodeKind::generator) return Layout::generator;
  return kind == CodeKind::coroutine ? Layout::coroutine : Layout::async_generator;
}

inline bool is_finished_generator(const Object* object) {
  return object->layout >= Layout::generator && object->layout <= Layout::async_generator &&
         static_cast<const Generator*>(object)->is_finished();
}

// One step of `yield from` or `await` on any iterator. An empty `sent` throws the pending exception into it.
struct Delegated {
  Value value;  // empty on failure
  bool is_finished;
};
Delegated delegate_to(Vm& vm, Value iterator, Value sent);

// For an exception that leaves a generator's frame: marks it finished, and turns StopIteration into RuntimeError.
void note_generator_failed(Vm& vm, Generator* generator);

}  // namespace viper
