// Records a branch between two short runs of integer arithmetic as both runs and a selection. That can be neither
// mispredicted nor the start of a bridge.
#include <algorithm>

#include "jit/recorder/recorder.h"
#include "jit/recorder/wide.h"
#include "jit/trace/execute.h"

namespace viper::jit {
namespace {

constexpr std::size_t longest_arm = 6;

bool is_cheap(const Bytecode* code, const Instruction& at) {
  const auto by_constant = [&](std::int64_t least, std::int64_t most) {
    return at.c < 0 && code->constants[at.c].is_small_int() && code->constants[at.c].as_small_int() >= least &&
           code->constants[at.c].as_small_int() <= most;
  };
  switch (at.operation) {
    case Operation::jump:
    case Operation::move:
    case Operation::add:
    case Operation::subtract:
    case Operation::multiply:
    case Operation::bit_and:
    case Operation::bit_or:
    case Operation::bit_xor: return true;
    case Operation::shift_left: return by_constant(0, 15);
    case Operation::shift_right: return by_constant(0, 63);
    case Operation::floor_divide:
    case Operation::modulo: return by_constant(1, Value::max_small_int);
    case Operation::load_global:
      return !code->global_cells[at.d]->is_mutable() && code->global_cells[at.d]->value().is_small_int();
    default: return false;
  }
}

// The positions that running from `start` passes, up to and including the first that is not cheap.
std::vector<std::int32_t> arm_from(const Bytecode* code, std::int32_t start) {
  std::vector<std::int32_t> arm{start};
  while (arm.size() < longest_arm && is_cheap(code, code->instructions[arm.back()])) {
    const Instruction& at = code->instructions[arm.back()];
    arm.push_back(arm.back() + (at.operation == Operation::jump ? at.d : 1));
  }
  return arm;
}

}  // namespace

bool Recorder::is_selectable(Ref ref) {
  return ref != Ref::none && value(ref).is_small_int() && !WideInts(*this).is_wide(ref, BinaryOperator::add);
}

// Its guards retry the branch, since nothing has happened yet.
bool Recorder::run_arm(std::span<const std::int32_t> positions, std::vector<Ref>& registers) {
  const Bytecode* code = top().code;
  const auto read = [&](Register source) { return source < 0 ? operand(source) : registers[source]; };
  for (const std::int32_t position : positions) {
    const Instruction& at = code->instructions[position];
    if (at.operation == Operation::jump) continue;
    if (at.operation == Operation::move || at.operation == Operation::load_global) {
      registers[at.a] = at.operation == Operation::move ? read(at.b) : read_name(code->global_cells[at.d]);
      continue;
    }
    if (!is_selectable(read(at.b)) || !is_selectable(read(at.c))) return false;
    const Ref left = as_int(read(at.b));
    const Ref right = as_int(read(at.c));
    if (at.operation == Operation::multiply && overflows(Opcode::int_multiply_checked, word(left), word(right)))
      return false;
    registers[at.a] = apply(Opcode::box_int, int_arithmetic(binary_operator_of(at), left, right));
  }
  return true;
}

// Completes the branch, or gives false.
bool Recorder::select_between(Ref condition, std::int32_t if_true, std::int32_t if_false) {
  const Bytecode* code = top().code;
  if (is_constant(condition) || chain() != 0) return false;
  std::array arms{arm_from(code, if_true), arm_from(code, if_false)};
  const auto join = std::ranges::find_first_of(arms[0], arms[1]);
  const auto returns = [&](const std::vector<std::int32_t>& arm) {
    return code->instructions[arm.back()].operation == Operation::return_value && code->kind == CodeKind::function &&
           top().mode != ReturnMode::initializer;
  };
  const bool joins = join != arms[0].end();
  if (!joins && !std::ranges::all_of(arms, returns)) return false;

  const std::array ends{joins ? *join : arms[0].back(), joins ? *join : arms[1].back()};
  std::array registers{top().registers, top().registers};
  for (const std::size_t side : {0, 1})
    if (!run_arm({arms[side].begin(), std::ranges::find(arms[side], ends[side])}, registers[side])) return false;
  const auto choose = [&](Ref first, Ref second) {
    if (first == second) return first;
    if (!is_selectable(first) || !is_selectable(second)) return Ref::none;
    const Ref chosen = as_int(first);
    return apply(Opcode::box_int, select(condition, chosen, as_int(second)));
  };

  if (!joins) {
    const auto result_of = [&](std::size_t side) {
      const Register source = code->instructions[ends[side]].a;
      return source < 0 ? operand(source) : registers[side][source];
    };
    const Ref outcome = choose(result_of(0), result_of(1));
    if (outcome != Ref::none) leave_frame(outcome, false);
    return outcome != Ref::none;
  }
  for (const Register live : code->liveness().before(ends[0])) {
    if (registers[0][live] == registers[1][live]) continue;
    registers[0][live] = choose(registers[0][live], registers[1][live]);
    if (registers[0][live] == Ref::none) return false;
  }
  top().registers = std::move(registers[0]);
  top().position = ends[0];
  return true;
}

}  // namespace viper::jit
