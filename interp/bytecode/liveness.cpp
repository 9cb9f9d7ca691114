// Backward dataflow over a function's blocks, repeated until nothing changes.
#include "interp/bytecode/liveness.h"

#include <algorithm>

namespace viper {
namespace {

constexpr std::int32_t max_block_length = 32;

template <class Compute>
std::span<const Register> remembered(std::vector<std::unique_ptr<std::vector<Register>>>& answers,
                                     std::int32_t position, Compute compute) {
  if (position >= std::ssize(answers)) answers.resize(position + 1);
  if (!answers[position]) [[unlikely]]
    answers[position] = std::make_unique<std::vector<Register>>(compute().members());
  return *answers[position];
}

}  // namespace

Liveness::Liveness(const Prototype& prototype) : prototype_(prototype), loop_ends_(prototype.loop_count) {
  find_blocks();
  live_at_block_.assign(block_starts_.size(), RegisterSet(prototype.register_count));
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (std::size_t block = block_starts_.size() - 1; block-- > 0;) {
      has_changed |= live_at_block_[block].insert_all(live_before(block_starts_[block]));
    }
  }
}

// A block may be left in the middle, but is entered only at its start. An empty one follows the last instruction.
void Liveness::find_blocks() {
  const auto size = static_cast<std::int32_t>(prototype_.instructions.size());
  std::vector<std::int32_t> ways_in(size + 1);
  std::vector<bool> is_target(size + 1);
  const auto note_jump = [&](std::int32_t target) {
    ++ways_in[target];
    is_target[target] = true;
  };
  ways_in[0] = 1;
  for (std::int32_t position = 0; position < size; ++position) {
    const Instruction& instruction = prototype_.instructions[position];
    if (can_go_on(instruction.operation)) ++ways_in[position + 1];
    if (can_jump(instruction.operation)) note_jump(position + instruction.d);
    if (const Handler* handler = prototype_.handler_at(position); handler && can_raise(instruction.operation)) {
      note_jump(handler->target);
    }
    if (instruction.operation == Operation::jump && instruction.d < 0) {
      loop_ends_[prototype_.instructions[position + instruction.d].d] = position + 1;
    }
  }
  for (std::int32_t position = 0; position <= size; ++position) {
    if (is_target[position] || position % max_block_length == 0 || position == size) block_starts_.push_back(position);
    block_of_.push_back(static_cast<std::int32_t>(block_starts_.size()) - 1);
    is_join_.push_back(ways_in[position] > 1);
  }
}

RegisterSet Liveness::live_before(std::int32_t position) const {
  const std::size_t next_block = block_of_[position] + 1;
  if (next_block == block_starts_.size()) return live_at_block_.back();
  RegisterSet live = live_at_block_[next_block];
  for (std::int32_t at = block_starts_[next_block]; at-- > position;) step_back(live, at);
  return live;
}

void Liveness::step_back(RegisterSet& live, std::int32_t position) const {
  skip_results(live, position);
  add_handler_needs(live, position);
  add_kept_variables(live, position);
  for_each_register_read(prototype_.instructions[position], [&](int read) { live.insert(read); });
}

// Turns what the next instruction needs into what all ordinary successors need, less this one's results.
void Liveness::skip_results(RegisterSet& live, std::int32_t position) const {
  const Instruction& instruction = prototype_.instructions[position];
  if (!can_go_on(instruction.operation)) live = RegisterSet(prototype_.register_count);
  live.erase_results_of(instruction);
  if (!can_jump(instruction.operation)) return;
  live.insert_all(live_at_block_[block_of_[position + instruction.d]]);
  if (writes_results_on_jump(instruction.operation)) live.erase_results_of(instruction);
}

void Liveness::add_handler_needs(RegisterSet& live, std::int32_t position) const {
  const Handler* handler = prototype_.handler_at(position);
  if (handler == nullptr || !can_raise(prototype_.instructions[position].operation)) return;
  const bool was_live = live.contains(handler->exception);
  live.insert_all(live_at_block_[block_of_[handler->target]]);
  if (!was_live) live.erase(handler->exception);
}

void Liveness::add_kept_variables(RegisterSet& live, std::int32_t position) const {
  if (position < prototype_.keeps_variables_from) return;
  for (int variable = 0; variable < std::ssize(prototype_.variable_names); ++variable) live.insert(variable);
}

std::span<const Register> Liveness::before(std::int32_t position) const {
  return remembered(before_, position, [&] { return live_before(position); });
}

std::span<const Register> Liveness::during(std::int32_t position) const {
  return remembered(during_, position, [&] {
    const Instruction& instruction = prototype_.instructions[position];
    RegisterSet live = live_before(position + 1);
    skip_results(live, position);
    add_handler_needs(live, position);
    add_kept_variables(live, position);
    if (instruction.operation == Operation::for_next) {
      for_each_register_read(instruction, [&](int read) { live.insert(read); });
    }
    return live;
  });
}

std::span<const Register> Liveness::on_raise(std::int32_t position) const {
  return remembered(on_raise_, position, [&] {
    RegisterSet live(prototype_.register_count);
    add_handler_needs(live, position);
    return live;
  });
}

bool Liveness::is_join(std::int32_t position) const { return is_join_[position]; }

std::int32_t Liveness::loop_end(std::int32_t header) const {
  return std::max(loop_ends_[prototype_.instructions[header].d], header + 1);
}

}  // namespace viper
