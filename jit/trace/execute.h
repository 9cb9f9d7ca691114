// What each ResOperation means, on plain words. The recorder runs what it records through this, the optimizer folds
// constants with it, and the backend must agree with it.
#pragma once

#include "jit/trace/descriptors.h"

namespace viper::jit {

// For pure operations other than boxing an int or a character, which need a Vm.
Word compute(Opcode opcode, std::span<const Word> arguments, Word descriptor);
bool overflows(Opcode checked, Word left, Word right);

// Any operation but the structural ones, guards and `call_assembler`.
Word execute(Vm& vm, const ResOperation& operation, std::span<const Word> arguments);

// For the guards that look only at their arguments: not those for overflow, invalidation and polls.
bool guard_holds(const ResOperation& guard, std::span<const Word> arguments);

Word call_helper(Vm& vm, const Helper& helper, std::span<const Word> arguments);
Word box(Vm& vm, Opcode opcode, Word unboxed);
Object* allocate_object(Vm& vm, Allocation allocation);
Word load_from(Word base, Place place);
void store_at(Word base, Place place, Word word);
bool is_wide_int(Value value);
bool is_uint(Value value);

}  // namespace viper::jit
