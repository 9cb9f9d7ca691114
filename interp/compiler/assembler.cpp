// Jump threading, definite assignment and the final layout of a function's bytecode.
#include "interp/compiler/assembler.h"

#include <utility>

#include "interp/compiler/constants.h"

namespace viper::compiler {
namespace {

// These bound the compiler's memory. Nested `finally` blocks, which are copied, would otherwise grow exponentially.
constexpr std::size_t max_instructions = std::size_t{1} << 22;
constexpr std::size_t max_dataflow_bits = std::size_t{1} << 31;

constexpr int max_threading_steps = 16;

bool is_conditional_jump(Operation operation) {
  return operation >= Operation::jump_if && operation <= Operation::jump_if_matches;
}

template <class T>
int append_to(std::vector<T>& table, T entry) {
  table.push_back(std::move(entry));
  return static_cast<int>(table.size()) - 1;
}

}  // namespace

// ---- Collecting ----

Label Assembler::new_label() { return static_cast<Label>(append_to(labels_, 0)); }

void Assembler::bind(Label label) { labels_[static_cast<std::size_t>(label)] = size(); }

Instruction& Assembler::emit(Operation operation, int a, int b, int c, int d) {
  if (items_.size() == max_instructions) fail_too_large();
  budget_.spend(3 * sizeof(Item));
  const Instruction instruction{
      operation, 0, static_cast<Register>(a), static_cast<Register>(b), static_cast<Register>(c), d};
  return items_.emplace_back(Item{instruction, surroundings}).instruction;
}

void Assembler::emit_branch(Operation operation, Operand left, Operand right, bool truth, Label target) {
  emit(operation, 0, left, right, static_cast<int>(target)).flags = truth ? 1 : 0;
}

void Assembler::emit_check_bound(Register variable, std::string_view name) {
  emit(Operation::check_bound, variable, 0, 0, append_to(checked_names_, name));
}

void Assembler::emit_declaration(Register variable) {
  emit(Operation::unbind, variable);
  items_.back().is_declaration = true;
}

int Assembler::add_constant(Constant constant) {
  const auto [entry, is_new] = constant_indices_.try_emplace(identity_of(constant));
  budget_.spend(is_new ? 3 * (sizeof(Constant) * (1 + constant.items.size()) + entry->first.size()) : 0);
  if (is_new) entry->second = append_to(prototype_.constants, std::move(constant));
  return entry->second;
}

int Assembler::add_name(std::string_view name) { return add_constant(str_constant(name)); }

int Assembler::add_global(std::string_view name) {
  const auto [entry, is_new] = global_indices_.try_emplace(name);
  if (is_new) entry->second = append_to(prototype_.global_names, std::string(name));
  return entry->second;
}

void Assembler::add_inlined_scope(Label start, Label end, std::string_view name) {
  inlined_scopes_.push_back({start, end, surroundings, name});
}

void Assembler::fail_too_large() const {
  const syntax::Position start{static_cast<std::uint32_t>(prototype_.first_line), 0};
  syntax::fail({start, start},
               syntax::quoted(prototype_.name) + " is too large to compile; split it into smaller functions");
}

// ---- Tidying ----

void Assembler::finish() {
  const std::size_t dataflow_bits = labels_.size() * static_cast<std::size_t>(prototype_.register_count);
  if (dataflow_bits > max_dataflow_bits) fail_too_large();
  budget_.spend(dataflow_bits / 8);
  // Backwards, so that each jump finds those after it already threaded.
  for (std::int32_t position = size(); position-- > 0;) {
    if (can_jump(items_[position].instruction.operation)) thread_jump(position);
  }
  drop_unreachable_code_and_checks();
  drop_unobserved_declarations();
  compact();
  drop_short_jumps();
  compact();
  prototype_.instructions.reserve(items_.size());
  prototype_.lines.reserve(items_.size());
  for (std::int32_t position = 0; position < size(); ++position) lay_out(items_[position], position);
  for (const auto& [start, end, outside, name] : inlined_scopes_) {
    prototype_.inlined_scopes.push_back(
        {position_of(start), position_of(end), outside.line, std::string(name), outside.underline});
  }
}

void Assembler::thread_jump(std::int32_t position) {
  Item& item = items_[position];
  const bool is_plain = item.instruction.operation == Operation::jump;
  for (int step = 0; step < max_threading_steps; ++step) {
    const Item& next = items_[target_of(item)];
    if (is_plain && next.instruction.operation == Operation::return_value) {
      item = next;
      return;
    }
    if (next.instruction.operation != Operation::jump) return;
    // A jump may only go back to its own loop's header, which keeps each loop's instructions together.
    const bool may_go_back = is_plain && static_cast<Label>(next.instruction.d) == item.surroundings.loop;
    if (target_of(next) <= position && !may_go_back) return;
    item.instruction.d = next.instruction.d;
  }
}

void Assembler::drop_unreachable_code_and_checks() {
  std::vector<RegisterSet> unbound_at(items_.size());
  while (sweep_unbound_variables(unbound_at)) {
  }
}

// One forward pass of "which variables may be unbound here". `unbound_at` has a sized set for each position that
// a jump or an exception reaches. Returns whether a loop's header learned something, which takes another pass.
bool Assembler::sweep_unbound_variables(std::vector<RegisterSet>& unbound_at) {
  bool needs_another_pass = false;
  bool is_reachable = true;
  RegisterSet unbound(prototype_.register_count);
  for (std::int32_t position = 0; position < size(); ++position) {
    budget_.spend(0);
    Item& item = items_[position];
    const Instruction& instruction = item.instruction;
    const Operation operation = instruction.operation;
    if (is_reachable && (unbound_at[position].is_sized() || operation == Operation::loop_header)) {
      unbound_at[position].insert_all(unbound);
    }
    if (unbound_at[position].is_sized()) {
      unbound = unbound_at[position];
      is_reachable = true;
    }
    item.is_needed = is_reachable && (operation != Operation::check_bound || unbound.contains(instruction.a));
    if (!item.is_needed) continue;

    const Label catcher = item.surroundings.catcher.target;
    if (catcher != Label::none && can_raise(operation)) unbound_at[position_of(catcher)].insert_all(unbound);
    if (can_jump(operation)) {
      const bool has_grown = unbound_at[target_of(item)].insert_all(unbound);
      needs_another_pass |= has_grown && target_of(item) < position;
    }
    unbound.erase_results_of(instruction);
    if (operation == Operation::check_bound) unbound.erase(instruction.a);
    if (operation == Operation::unbind) unbound.insert(instruction.a);
    is_reachable = can_go_on(operation);
  }
  return needs_another_pass;
}

void Assembler::drop_unobserved_declarations() {
  RegisterSet observed(prototype_.register_count);
  for (const Register variable : observed_variables_) observed.insert(variable);
  for (const Item& item : items_) {
    if (item.is_needed && item.instruction.operation == Operation::check_bound) observed.insert(item.instruction.a);
  }
  for (Item& item : items_) {
    if (item.is_declaration && !observed.contains(item.instruction.a)) item.is_needed = false;
  }
}

// Drops a jump to the next instruction, and turns a branch round a forward jump into the opposite branch.
void Assembler::drop_short_jumps() {
  std::vector<bool> is_target(items_.size());
  for (const Item& item : items_) {
    if (can_jump(item.instruction.operation)) is_target[target_of(item)] = true;
  }
  for (std::int32_t position = 0; position < size(); ++position) {
    Item& jump = items_[position];
    if (jump.instruction.operation != Operation::jump || target_of(jump) < position) continue;
    if (target_of(jump) == position + 1) {
      jump.is_needed = false;
    } else if (position > 0 && !is_target[position]) {
      Item& branch = items_[position - 1];
      if (!is_conditional_jump(branch.instruction.operation) || target_of(branch) != position + 1) continue;
      branch.instruction.flags ^= 1;
      branch.instruction.d = jump.instruction.d;
      jump.is_needed = false;
    }
  }
}

void Assembler::compact() {
  std::vector<std::int32_t> new_positions(items_.size() + 1);
  std::int32_t kept = 0;
  for (std::int32_t position = 0; position < size(); ++position) {
    new_positions[position] = kept;
    if (items_[position].is_needed) items_[kept++] = items_[position];
  }
  new_positions.back() = kept;
  items_.resize(kept);
  for (std::int32_t& label : labels_) label = new_positions[label];
}

// ---- Laying out ----

void Assembler::lay_out(const Item& item, std::int32_t position) {
  Instruction instruction = item.instruction;
  switch (traits_of(instruction.operation).d) {
    case Role::target: instruction.d = target_of(item) - position; break;
    case Role::attribute: instruction.d = append_to(prototype_.attribute_sites, instruction.d); break;
    case Role::call_site: instruction.d = append_to(prototype_.call_sites, instruction.d); break;
    default: break;
  }
  if (instruction.operation == Operation::loop_header) instruction.d = prototype_.loop_count++;
  if (instruction.operation == Operation::check_bound) instruction.d = add_name(checked_names_[instruction.d]);
  prototype_.instructions.push_back(instruction);
  prototype_.lines.push_back(item.surroundings.line);
  prototype_.underlines.push_back(item.surroundings.underline);
  if (item.surroundings.catcher.target != Label::none && can_raise(instruction.operation)) {
    lay_out_handler(item.surroundings.catcher, position);
  }
}

void Assembler::lay_out_handler(const Catcher& catcher, std::int32_t position) {
  const Handler handler{position, position + 1, position_of(catcher.target), catcher.exception};
  if (!prototype_.handlers.empty()) {
    Handler& last = prototype_.handlers.back();
    bool can_extend = last.target == handler.target && last.exception == handler.exception;
    for (std::int32_t between = last.end; can_extend && between < position; ++between) {
      can_extend = !can_raise(items_[between].instruction.operation);
    }
    if (can_extend) {
      last.end = handler.end;
      return;
    }
  }
  prototype_.handlers.push_back(handler);
}

}  // namespace viper::compiler
