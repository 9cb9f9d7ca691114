#include "jit/backend/registers.h"

#include <algorithm>
#include <numeric>

namespace viper::jit {
namespace {

using namespace x86;

Mem slot_memory(Location slot) { return qword_ptr(rbp, frame_offset(slot)); }
bool is_xmm(Location location) { return !is_slot(location) && number_of(location) >= first_xmm; }
Xmm xmm_at(Location location) { return xmm(number_of(location) - first_xmm); }
Location location(int number) { return static_cast<Location>(number); }

bool tests_flags(Opcode opcode) {
  return opcode == Opcode::guard_true || opcode == Opcode::guard_false || opcode == Opcode::int_select;
}

// These registers come last: division, multiplication and shifts need them.
int pick(RegisterSet candidates) {
  const RegisterSet ordinary = candidates & ~register_set(rcx_number, rdx_number);
  return std::countr_zero(ordinary != 0 ? ordinary : candidates);
}

}  // namespace

Registers::Registers(Assembler& assembler, const Trace& trace)
    : a_(assembler),
      trace_(trace),
      usages_(trace.size()),
      dying_(trace.size()),
      next_call_(trace.size() + 1, INT32_MAX) {
  holders_.fill(Ref::none);
  find_fusable();
  for (auto position = static_cast<std::int32_t>(trace.size()); position-- > 0;) {
    const ResOperation& operation = trace.operations[position];
    next_call_[position] = operation.effect() == Effect::calls ? position : next_call_[position + 1];
    if (usages_[position].is_fused) continue;
    const bool wants_registers = operation.opcode != Opcode::jump && operation.opcode != Opcode::label;
    for (const Ref argument : operation.arguments()) note_use(argument, position, wants_registers);
    if (operation.exit < 0) continue;
    for (const Ref value : trace.exits[operation.exit].values) note_use(value, position, false);
  }
}

void Registers::find_fusable() {
  for (const ResOperation& operation : trace_.operations)
    for (const Ref argument : operation.arguments()) ++of(argument).use_count;
  for (const Exit& exit : trace_.exits)
    for (const Ref value : exit.values) of(value).is_in_exit = true;
  const auto has_one_user = [&](Ref ref) { return of(ref).use_count == 1 && !of(ref).is_in_exit; };
  // A load may wait for its user only if nothing at all happens in between.
  const auto is_load_just_before = [&](Ref ref, std::size_t user) {
    if (trace_[ref].opcode != Opcode::load || !has_one_user(ref)) return false;
    for (std::size_t between = index_of(ref) + 1; between < user; ++between)
      if (trace_.operations[between].opcode != Opcode::constant && !usages_[between].is_fused) return false;
    return true;
  };
  for (std::size_t position = 0; position < trace_.size(); ++position) {
    const ResOperation& user = trace_.operations[position];
    if (user.opcode == Opcode::guard_value && is_load_just_before(user[0], position) && is_immediate(user[1]) &&
        trace_[user[1]].word < 128)
      of(user[0]).is_fused = true;
    if (!tests_flags(user.opcode) || !has_one_user(user[0])) continue;
    const ResOperation& tested = trace_[user[0]];
    const bool is_bit_test = tested.opcode == Opcode::int_and && is_immediate(tested[1]);
    if (!is_bit_test && (!is_comparison(tested.opcode) || (tested.opcode == Opcode::float_equal && !user.is_guard())))
      continue;
    of(user[0]).is_fused = true;
    if (tested.opcode <= Opcode::same && is_load_just_before(tested[1], position) &&
        trace_[tested[1]].descriptor<Place>().size == 8)
      of(tested[1]).is_fused = true;
  }
}

// Called from the last position to the first.
void Registers::note_use(Ref ref, std::int32_t position, bool wants_register) {
  if (trace_.is_constant(ref)) return;
  Usage& usage = of(ref);
  if (usage.is_fused) {
    for (const Ref argument : trace_[ref].arguments()) note_use(argument, position, true);
    return;
  }
  if (usage.last_use < 0) {
    usage.last_use = position;
    dying_[position].push_back(ref);
  }
  if (!wants_register) return;
  uses_.push_back({position, usage.next_use});
  usage.next_use = static_cast<std::int32_t>(uses_.size() - 1);
}

std::int32_t Registers::next_use_of(Ref ref) {
  std::int32_t& use = of(ref).next_use;
  while (use >= 0 && uses_[use].position < position_) use = uses_[use].next;
  return use < 0 ? INT32_MAX : uses_[use].position;
}

void Registers::begin(std::size_t position) { position_ = static_cast<std::int32_t>(position); }

void Registers::end() {
  for (const Ref ref : dying_[position_]) forget(ref);
  if (of(current()).last_use < 0) forget(current());
  locked_ = 0;
}

void Registers::forget(Ref ref) {
  Usage& usage = of(ref);
  if (usage.slot >= 0) --slot_users_[usage.slot];
  if (usage.number >= 0) occupied_ &= ~register_set(usage.number);
  usage.slot = usage.number = -1;
}

void Registers::assign(Ref ref, int number) {
  if (of(ref).number >= 0) occupied_ &= ~register_set(of(ref).number);
  if ((occupied_ & register_set(number)) != 0) of(holders_[number]).number = -1;
  holders_[number] = ref;
  of(ref).number = static_cast<std::int8_t>(number);
  occupied_ |= register_set(number);
}

void Registers::place(Ref input, Location where) {
  const int slot = number_of(where) - first_slot;
  if (slot >= slot_count()) slot_users_.resize(slot + 1);
  if (of(input).last_use < 0) return;
  if (!is_slot(where)) return assign(input, number_of(where));
  ++slot_users_[slot];
  of(input).slot = slot;
}

Location Registers::location_of(Ref ref) const {
  return of(ref).number >= 0 ? location(of(ref).number) : slot_location(of(ref).slot);
}

int Registers::new_slot() {
  const auto slot = static_cast<int>(std::ranges::find(slot_users_, 0) - slot_users_.begin());
  if (slot == slot_count()) slot_users_.push_back(0);
  ++slot_users_[slot];
  return slot;
}

void Registers::spill(int number) {
  Usage& usage = of(holders_[number]);
  if (usage.slot < 0) {
    usage.slot = new_slot();
    copy(location(number), slot_location(usage.slot));
  }
  usage.number = -1;
  occupied_ &= ~register_set(number);
}

int Registers::take_register(Ref ref) {
  const RegisterSet usable = class_of(ref) & ~locked_;
  RegisterSet free = usable & ~occupied_;
  const int hint = of(ref).hint;
  if (free == 0) {
    int victim = -1;
    for (RegisterSet rest = usable; rest != 0; rest &= rest - 1) {
      const int number = std::countr_zero(rest);
      if (victim < 0 || next_use_of(holders_[number]) > next_use_of(holders_[victim])) victim = number;
    }
    spill(victim);
    free = register_set(victim);
  }
  const auto prefer = [&](RegisterSet better) { free = (free & better) != 0 ? free & better : free; };
  const bool outlives_call = of(ref).last_use > next_call_[position_ + 1];
  if (outlives_call) prefer(kept_by_c);
  if (hint >= 0) prefer(register_set(hint));
  prefer(~hinted_);
  prefer(~kept_by_c);
  const int number = pick(free);
  locked_ |= register_set(number);
  return number;
}

int Registers::load(Ref ref) {
  if (of(ref).number >= 0) {
    locked_ |= register_set(of(ref).number);
    return of(ref).number;
  }
  const int number = take_register(ref);
  copy(ref, location(number));
  if (!trace_.is_constant(ref)) assign(ref, number);
  return number;
}

bool Registers::is_immediate(Ref ref) const {
  const auto number = static_cast<std::int64_t>(trace_[ref].word);
  return trace_.is_constant(ref) && trace_[ref].type != Type::floating && number == static_cast<std::int32_t>(number);
}

asmjit::Operand Registers::operand(Ref ref) {
  if (is_immediate(ref)) return asmjit::Imm(static_cast<std::int64_t>(trace_[ref].word));
  if (trace_.is_constant(ref)) return pooled(trace_[ref].word);
  if (of(ref).number < 0) return slot_memory(location_of(ref));
  if (trace_[ref].type == Type::floating) return use_xmm(ref);
  return use(ref);
}

Mem Registers::pooled(Word word, bool is_vector) {
  auto entry = std::ranges::find_if(
      pool_, [&](const Pooled& other) { return other.word == word && other.is_vector == is_vector; });
  if (entry == pool_.end()) entry = pool_.insert(entry, {word, is_vector, a_.newLabel()});
  return ptr(entry->label, 0, is_vector ? 16 : 8);
}

void Registers::emit_pool() {
  for (const Pooled& entry : pool_) {
    a_.align(asmjit::AlignMode::kData, entry.is_vector ? 16 : 8);
    a_.bind(entry.label);
    a_.embedUInt64(entry.word, entry.is_vector ? 2 : 1);
  }
}

int Registers::define() {
  const int number = take_register(current());
  assign(current(), number);
  return number;
}

void Registers::define_in(int number) {
  assign(current(), number);
  locked_ |= register_set(number);
}

int Registers::define_reusing(Ref operand) {
  const int hint = of(current()).hint;
  const bool has_free_hint = hint >= 0 && ((occupied_ | locked_) & register_set(hint)) == 0;
  if (!dies_here(operand) || has_free_hint || class_of(operand) != class_of(current())) return define();
  define_in(of(operand).number);
  return of(current()).number;
}

int Registers::define_from(Ref source) {
  const int before = of(source).number;
  if (before >= 0) locked_ |= register_set(before);
  const int number = define_reusing(source);
  if (number != before) copy(source, location(number));
  return number;
}

void Registers::reserve(int number) {
  locked_ |= register_set(number);
  if ((occupied_ & register_set(number)) == 0) return;
  const Ref holder = holders_[number];
  const RegisterSet free = general_registers & ~occupied_ & ~locked_;
  if (free == 0) return spill(number);
  copy(location(number), location(pick(free)));
  assign(holder, pick(free));
}

void Registers::copy(Location source, Location destination) {
  if (source == destination) return;
  if (is_slot(destination)) {
    if (is_slot(source)) a_.movsd(xmm15, slot_memory(source));
    if (is_slot(source) || is_xmm(source)) a_.movsd(slot_memory(destination), is_slot(source) ? xmm15 : xmm_at(source));
    if (!is_slot(source) && !is_xmm(source)) a_.mov(slot_memory(destination), gpq(number_of(source)));
  } else if (is_xmm(destination)) {
    if (is_slot(source)) a_.movsd(xmm_at(destination), slot_memory(source));
    if (is_xmm(source)) a_.movaps(xmm_at(destination), xmm_at(source));
    if (!is_slot(source) && !is_xmm(source)) a_.movq(xmm_at(destination), gpq(number_of(source)));
  } else {
    if (is_slot(source)) a_.mov(gpq(number_of(destination)), slot_memory(source));
    if (is_xmm(source)) a_.movq(gpq(number_of(destination)), xmm_at(source));
    if (!is_slot(source) && !is_xmm(source)) a_.mov(gpq(number_of(destination)), gpq(number_of(source)));
  }
}

// Leaves the flags alone.
void Registers::copy(Ref value, Location destination) {
  if (!trace_.is_constant(value)) return copy(location_of(value), destination);
  const Word word = trace_[value].word;
  if (is_slot(destination)) return store(value, slot_memory(destination));
  if (is_xmm(destination)) {
    word == 0 ? a_.xorps(xmm_at(destination), xmm_at(destination)) : a_.movsd(xmm_at(destination), pooled(word));
  } else {
    word <= UINT32_MAX ? a_.mov(gpd(number_of(destination)), word) : a_.mov(gpq(number_of(destination)), word);
  }
}

void Registers::store(Ref value, const Mem& destination) {
  if (is_immediate(value)) {
    const unsigned unused_bits = 64 - 8 * destination.size();
    a_.mov(destination, static_cast<std::int64_t>(trace_[value].word << unused_bits) >> unused_bits);
    return;
  }
  Location source = location(Gp::kIdAx);
  if (of(value).number >= 0) source = location_of(value);
  if (of(value).number < 0) copy(value, source);
  const int number = number_of(source);
  if (is_xmm(source)) a_.movsd(destination, xmm_at(source));
  if (!is_xmm(source))
    a_.mov(destination, destination.size() == 1   ? Gp(gpb(number))
                        : destination.size() == 2 ? Gp(gpw(number))
                        : destination.size() == 4 ? Gp(gpd(number))
                                                  : Gp(gpq(number)));
}

// All at once: a move waits until nothing needs what it overwrites, and rax breaks each cycle.
void Registers::move_all(std::vector<Move> moves) {
  std::vector<std::pair<Location, Location>> pending;
  for (const Move& move : moves) {
    if (trace_.is_constant(move.value) || location_of(move.value) == move.destination) continue;
    if (of(move.value).slot < 0 || slot_location(of(move.value).slot) != move.destination)
      pending.emplace_back(location_of(move.value), move.destination);
  }
  while (!pending.empty()) {
    const std::size_t before = pending.size();
    for (std::size_t index = 0; index < pending.size();) {
      const Location destination = pending[index].second;
      if (std::ranges::any_of(pending, [&](const auto& other) { return other.first == destination; })) {
        ++index;
        continue;
      }
      copy(pending[index].first, destination);
      pending[index] = pending.back();
      pending.pop_back();
    }
    if (pending.size() != before) continue;
    const Location parked = pending.back().second;
    copy(parked, location(Gp::kIdAx));
    for (auto& move : pending)
      if (move.first == parked) move.first = location(Gp::kIdAx);
  }
  for (const Move& move : moves)
    if (trace_.is_constant(move.value)) copy(move.value, move.destination);
}

void Registers::prepare_call(std::vector<Move> arguments, RegisterSet kept) {
  for (RegisterSet rest = occupied_ & ~kept; rest != 0; rest &= rest - 1) {
    const int number = std::countr_zero(rest);
    const Ref holder = holders_[number];
    if (!is_live_after(holder) || of(holder).slot >= 0) continue;
    const RegisterSet safe = kept & class_of(holder) & ~occupied_;
    if (safe != 0 && next_use_of(holder) != INT32_MAX) {
      copy(location(number), location(pick(safe)));
      assign(holder, pick(safe));
    } else {
      of(holder).slot = new_slot();
      copy(location(number), slot_location(of(holder).slot));
    }
  }
  move_all(std::move(arguments));
  for (RegisterSet rest = occupied_ & ~kept; rest != 0; rest &= rest - 1)
    of(holders_[std::countr_zero(rest)]).number = -1;
  occupied_ &= kept;
  locked_ = 0;
}

// The most used inputs get registers, leaving enough for the body's temporaries. None is given a register that a call
// would take away, since it would be spilled and reloaded in every iteration.
std::vector<Location> Registers::choose_loop_locations(std::span<const Ref> arguments, std::span<const Ref> inputs) {
  RegisterSet usable = (general_registers | xmm_registers) & ~register_set(rdx_number);
  RegisterSet kept = usable;
  std::size_t last_call = 0;
  std::array<int, 2> temporaries{};
  std::array<int, 2> peak{};
  for (std::size_t position = position_ + 1; position < trace_.size(); ++position) {
    const ResOperation& operation = trace_.operations[position];
    if (operation.effect() == Effect::calls) {
      kept &= operation.opcode == Opcode::call ? kept_by_c : 0;
      last_call = position;
    }
    for (const Ref ref : dying_[position])
      if (trace_[ref].opcode != Opcode::input) --temporaries[trace_[ref].type == Type::floating ? 1 : 0];
    if (operation.effect() == Effect::structure || usages_[position].last_use < 0) continue;
    const int bank = operation.type == Type::floating ? 1 : 0;
    peak[bank] = std::max(peak[bank], ++temporaries[bank]);
  }
  std::array<int, 2> budget{std::popcount(general_registers) - std::clamp(peak[0], 2, 5),
                            std::popcount(xmm_registers) - std::clamp(peak[1], 2, 8)};

  const auto weight = [&](std::size_t index) {
    const bool varies = trace_.operations.back()[index] != inputs[index];
    return of(inputs[index]).use_count + (varies ? 2 : -1);  // The jump counts as a use of what does not vary.
  };
  std::vector<std::size_t> order(inputs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::size_t left, std::size_t right) { return weight(left) > weight(right); });
  std::vector<Location> locations(inputs.size(), location(-1));
  for (const std::size_t index : order) {
    // As in `x = f(x)`: the old value is dead by the first call, and the new one comes after the last.
    const bool avoids_calls = last_call != 0 && of(inputs[index]).last_use <= next_call_[position_] &&
                              index_of(trace_.operations.back()[index]) >= last_call;
    const RegisterSet candidates = usable & (avoids_calls ? ~kept : kept) & class_of(inputs[index]);
    int& left = budget[trace_[inputs[index]].type == Type::floating ? 1 : 0];
    if (weight(index) <= 0 || candidates == 0 || left == 0) continue;
    const int present = of(arguments[index]).number;
    locations[index] = location(present >= 0 && (candidates & register_set(present)) != 0 ? present : pick(candidates));
    usable &= ~register_set(number_of(locations[index]));
    --left;
  }
  return locations;
}

std::vector<Location> Registers::cross_label(bool is_loop) {
  const std::span<const Ref> arguments = trace_[current()].arguments();
  std::vector<Ref> inputs;
  for (std::size_t position = position_ + 1; inputs.size() < arguments.size(); ++position)
    if (trace_.operations[position].opcode == Opcode::input) inputs.push_back(static_cast<Ref>(position));

  std::vector<Location> locations =
      is_loop ? choose_loop_locations(arguments, inputs) : std::vector(inputs.size(), location(-1));
  const auto is_taken = [&](Location wanted) { return std::ranges::find(locations, wanted) != locations.end(); };
  std::vector<Move> moves;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Usage& usage = of(arguments[index]);
    if (locations[index] == location(-1)) {
      const RegisterSet free = class_of(inputs[index]) & ~occupied_ & ~locked_;
      if (!is_loop && usage.number >= 0 && !is_taken(location(usage.number))) {
        locations[index] = location(usage.number);
      } else if (usage.slot >= 0 && !is_taken(slot_location(usage.slot))) {
        locations[index] = slot_location(usage.slot);
      } else if (!is_loop && std::popcount(free) > 3) {
        locations[index] = location(pick(free));
        locked_ |= register_set(pick(free));
      } else {
        locations[index] = slot_location(new_slot());
      }
    }
    moves.push_back({arguments[index], locations[index]});
  }
  move_all(std::move(moves));

  for (const Ref argument : arguments) forget(argument);
  std::ranges::fill(slot_users_, 0);
  for (std::size_t index = 0; index < inputs.size(); ++index) place(inputs[index], locations[index]);
  return locations;
}

void Registers::aim_at(std::span<const Location> locations) {
  const std::span<const Ref> arguments = trace_.operations.back().arguments();
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (is_slot(locations[index]) || trace_.is_constant(arguments[index])) continue;
    hinted_ |= register_set(number_of(locations[index]));
    // A result usually takes over the register of its first operand, so that had better be the same.
    for (Ref ref = arguments[index]; of(ref).hint < 0;) {
      of(ref).hint = static_cast<std::int8_t>(number_of(locations[index]));
      if (trace_[ref].effect() != Effect::pure) break;
      const Ref operand = trace_[ref][0];
      if (of(operand).last_use != static_cast<std::int32_t>(ref) || class_of(operand) != class_of(ref)) break;
      ref = operand;
    }
  }
}

}  // namespace viper::jit
