#include "jit/code_cache.h"

#include <algorithm>

#include "runtime/gc/stack_padding.h"
#include "runtime/objects/list.h"

namespace viper::jit {
namespace {

// An estimate. What describes the exits outweighs the code.
std::ptrdiff_t bytes_held_by(const Unit& unit) {
  constexpr std::size_t for_a_unit = 2048;
  constexpr std::size_t for_a_guard = 512;
  constexpr std::size_t for_a_value = 96;
  std::size_t bytes = for_a_unit + unit.code->size;
  for (const GuardDescriptor& guard : unit.code->guards) bytes += for_a_guard + for_a_value * guard.locations.size();
  return static_cast<std::ptrdiff_t>(bytes);
}

// Adds the contexts of the inlined frames that its exits rebuild.
void list_inlined_contexts(const Unit& unit, std::unordered_set<const Context*>& contexts) {
  for (const Exit& exit : unit.code->exits) {
    const Context* context = exit.context;
    while (context->caller != nullptr && contexts.insert(context).second) context = context->caller;
  }
}

}  // namespace

const std::shared_ptr<Family>& CodeCache::family_of(Bytecode* code) {
  if (code->anchors == nullptr) {
    std::shared_ptr<Family>& family = families_[code] = std::make_shared<Family>();
    family->code = code;
    family->loop_contexts.resize(code->prototype().loop_count);
    code->anchors = &family;
  }
  return *static_cast<std::shared_ptr<Family>*>(code->anchors);
}

void CodeCache::hold_constants(Unit& unit, std::initializer_list<const Trace*> traces) {
  Bytecode* code = unit.family->code;
  if (!code->compiled_constants) code->compiled_constants.set(code, new_list(vm_));
  List* constants = new_list(vm_);
  for (const Trace* trace : traces) {
    for (const ResOperation& operation : trace->operations) {
      const Value constant = Value::from_bits(operation.word);
      if (operation.opcode == Opcode::constant && operation.type == Type::reference && constant.is_object())
        append(vm_, constants, constant);
    }
  }
  std::vector<const Bytecode*> inlined;
  for (const Exit& exit : unit.code->exits) {
    for (const Context* context = exit.context; context->caller != nullptr; context = context->caller) {
      if (std::ranges::find(inlined, context->code) != inlined.end()) continue;
      inlined.push_back(context->code);
      append(vm_, constants, context->code);
    }
  }
  append(vm_, code->compiled_constants, constants);
  unit.constants = constants;
}

void CodeCache::install(const std::shared_ptr<Unit>& unit) {
  for (GuardDescriptor& guard : unit->code->guards) guard.owner = unit.get();
  for (Watchpoint* watchpoint : unit->dependencies) watchers_[watchpoint].push_back(unit.get());
  unit->family->units.push_back(unit);
  statistics_.code_bytes += static_cast<std::int64_t>(unit->code->size);
  vm_.heap.charge(bytes_held_by(*unit));
  if (unit->origin == nullptr) return;
  unit->parent->dependents.push_back(unit);
  unit->origin->has_bridge = true;
  backend_.redirect(*unit->origin, unit->code.get());
  drop_all_if_broken();
}

void CodeCache::drop_all_if_broken() {
  if (!backend_.is_broken) return;
  for (const auto& [code, family] : families_)
    while (!family->units.empty()) invalidate(*family->units.back());
}

void CodeCache::watchpoint_fired(Watchpoint* watchpoint) {
  watchpoint->watched = false;
  auto watching = watchers_.extract(watchpoint);
  if (!watching) return;
  ++statistics_.invalidations;
  for (Unit* unit : watching.mapped()) invalidate(*unit);
  drop_all_if_broken();
}

// Closes every way in.
void CodeCache::unlink(Unit& unit) {
  if (unit.origin != nullptr && unit.parent->is_valid) {
    backend_.redirect(*unit.origin, nullptr);
    unit.origin->has_bridge = false;
    unit.origin->failures = 0;
  }
  Anchor* anchor = unit.anchor;
  if (anchor == nullptr) return;
  const auto is_own = [&](const TargetToken* label) { return label != nullptr && label->owner == &unit; };
  if (is_own(anchor->preamble)) anchor->preamble = nullptr;
  std::erase_if(anchor->labels, is_own);
  if (anchor->labels.empty()) anchor->retraces = 0;
  if (anchor->native_entry != unit.code->start) return;
  anchor->native_entry = nullptr;
  // Code that keeps being invalidated waits ever longer to be compiled again.
  anchor->countdown = static_cast<std::int32_t>(
      std::min<std::int64_t>(std::int64_t{threshold} << std::min(anchor->invalidations++ / 2, 20), INT32_MAX));
  anchor->attempts = 0;
  if (anchor == &unit.family->entry) unit.family->code->native_entry = nullptr;
}

void CodeCache::invalidate(Unit& first) {
  std::vector<std::shared_ptr<Unit>> falling{first.shared_from_this()};
  while (!falling.empty()) {
    const std::shared_ptr<Unit> unit = std::move(falling.back());
    falling.pop_back();
    if (!unit || !unit->is_valid) continue;
    unit->is_valid = false;
    unlink(*unit);
    backend_.invalidate(*unit->code);
    for (Watchpoint* watchpoint : unit->dependencies) {
      const auto watching = watchers_.find(watchpoint);
      if (watching == watchers_.end()) continue;
      std::erase(watching->second, unit.get());
      if (watching->second.empty()) watchers_.erase(watching);
    }
    for (const std::weak_ptr<Unit>& dependent : unit->dependents) falling.push_back(dependent.lock());
    unit->parent.reset();
    std::erase(unit->family->units, unit);
    retired_.push_back(unit);
  }
}

void CodeCache::code_died(Bytecode* code) {
  const std::shared_ptr<Family> family = families_.extract(code).mapped();
  const bool was_broken = backend_.is_broken;
  while (!family->units.empty()) invalidate(*family->units.back());
  family->code = nullptr;
  if (!was_broken) drop_all_if_broken();
}

void CodeCache::invalidate_all() {
  for (const auto& [code, family] : families_)
    while (!family->units.empty()) invalidate(*family->units.back());
}

// A call out of it has left a return address. The exit handler holds a reference instead.
[[gnu::no_sanitize_address]] bool CodeCache::is_on_stack(const Unit& unit) const {
  const auto* end = reinterpret_cast<const Word*>(vm_.execution.stack_base);
  for (const auto* word = reinterpret_cast<const Word*>(stack_position()); word < end; ++word)
    if (*word - word_of(unit.code->start) - 1 < unit.code->size && !is_padding(word)) return true;
  return false;
}

void CodeCache::free_retired() {
  std::erase_if(retired_, [&](const std::shared_ptr<Unit>& unit) {
    if (unit.use_count() > 1 || vm_.execution.stack_base == 0 || is_on_stack(*unit)) return false;
    backend_.release(*unit->code);
    statistics_.code_bytes -= static_cast<std::int64_t>(unit->code->size);
    vm_.heap.charge(-bytes_held_by(*unit));
    if (unit->family->code == nullptr) return true;
    List* held = unit->family->code->compiled_constants;
    held->set(std::ranges::find(held->span(), Value(unit->constants)) - held->span().begin(),
              held->at(held->length - 1));
    --held->length;
    return true;
  });
}

void CodeCache::sweep_contexts(Family& family) const {
  constexpr std::size_t not_worth_sweeping = 256;
  if (family.contexts.size() < 2 * family.contexts_after_sweep + not_worth_sweeping) return;
  std::unordered_set<const Context*> used;
  for (const std::shared_ptr<Unit>& unit : family.units) list_inlined_contexts(*unit, used);
  for (const std::shared_ptr<Unit>& unit : retired_)
    if (unit->family.get() == &family) list_inlined_contexts(*unit, used);

  // A valid unit's anchor stays, since it is where an exit of its parent leads.
  const auto is_unused = [&](const Context* context) { return context->caller != nullptr && !used.contains(context); };
  std::erase_if(family.anchors, [&](const auto& anchor) { return is_unused(anchor.first.first); });
  family.latest = nullptr;
  family.contexts.forget_if(is_unused);
  family.contexts_after_sweep = family.contexts.size();
}

}  // namespace viper::jit
