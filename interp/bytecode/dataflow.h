// What an instruction does to registers and control, read from the bytecode table, for analyses of whole functions.
#pragma once

#include <bit>
#include <cstddef>
#include <vector>

#include "interp/bytecode/bytecode.h"

namespace viper {

constexpr bool can_jump(Operation operation) { return traits_of(operation).d == Role::target; }

constexpr bool can_go_on(Operation operation) {
  return traits_of(operation).flow != Flow::jump && traits_of(operation).flow != Flow::leave;
}

constexpr bool can_raise(Operation operation) {
  const Flow flow = traits_of(operation).flow;
  return flow != Flow::pure && flow != Flow::jump && operation != Operation::return_value;
}

template <class Action>
void for_each_register_read(const Instruction& instruction, Action action) {
  const auto visit = [&](Role role, int operand) {
    int count = 0;
    switch (role) {
      case Role::in: count = 1; break;
      case Role::value: count = operand >= 0 ? 1 : 0; break;
      case Role::in_run: count = instruction.c; break;
      case Role::loop: count = 3; break;
      case Role::call_run:
        action(operand);
        if (instruction.flags != 0) action(operand + 1);
        operand += 2;
        count = instruction.c;
        break;
      default: break;
    }
    for (int offset = 0; offset < count; ++offset) action(operand + offset);
  };
  const OperationTraits& traits = traits_of(instruction.operation);
  visit(traits.a, instruction.a);
  visit(traits.b, instruction.b);
  visit(traits.c, instruction.c);
}

// How many registers from `a` on hold the instruction's results.
constexpr int result_count(const Instruction& instruction) {
  switch (traits_of(instruction.operation).a) {
    case Role::out: return 1;
    case Role::out_pair: return 2;
    case Role::out_loop: return 3;
    case Role::out_run: return instruction.c;
    default: return 0;
  }
}

constexpr bool writes_results_on_jump(Operation operation) { return operation != Operation::for_next; }

class RegisterSet {
 public:
  RegisterSet() = default;
  explicit RegisterSet(int register_count) : words_(word_of(register_count) + 1) {}

  // False for a default-constructed set, which can hold nothing.
  bool is_sized() const { return !words_.empty(); }
  bool contains(int index) const { return (words_[word_of(index)] & bit_of(index)) != 0; }
  void insert(int index) { words_[word_of(index)] |= bit_of(index); }
  void erase(int index) { words_[word_of(index)] &= ~bit_of(index); }

  void erase_results_of(const Instruction& instruction) {
    for (int offset = result_count(instruction); offset-- > 0;) erase(instruction.a + offset);
  }

  // Returns whether that changed anything. An unsized set takes on the other's size.
  bool insert_all(const RegisterSet& other) {
    bool has_grown = !is_sized();
    words_.resize(other.words_.size());
    for (std::size_t index = 0; index < words_.size(); ++index) {
      has_grown |= (other.words_[index] & ~words_[index]) != 0;
      words_[index] |= other.words_[index];
    }
    return has_grown;
  }

  std::vector<Register> members() const {
    std::vector<Register> result;
    for (std::size_t index = 0; index < words_.size(); ++index) {
      for (std::uint64_t word = words_[index]; word != 0; word &= word - 1) {
        result.push_back(static_cast<Register>(index * 64 + static_cast<std::size_t>(std::countr_zero(word))));
      }
    }
    return result;
  }

 private:
  static std::size_t word_of(int index) { return static_cast<std::size_t>(index) / 64; }
  static std::uint64_t bit_of(int index) { return std::uint64_t{1} << (index % 64); }

  std::vector<std::uint64_t> words_;
};

}  // namespace viper
