#include "jit/trace/trace.h"

namespace viper::jit {

Ref Trace::constant(Type type, Word word) {
  const auto [entry, is_new] = constants_[static_cast<std::size_t>(type) - 1].try_emplace(word);
  if (is_new) entry->second = append({Opcode::constant, {}, word, type});
  return entry->second;
}

}  // namespace viper::jit
