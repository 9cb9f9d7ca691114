// Owns the compiled units: installs them, invalidates them when a watchpoint fires, and frees them once off the stack.
#pragma once

#include <unordered_map>

#include "jit/options.h"
#include "jit/unit.h"

namespace viper::jit {

class CodeCache {
 public:
  CodeCache(Vm& vm, Backend& backend, Statistics& statistics) : vm_(vm), backend_(backend), statistics_(statistics) {}

  const std::shared_ptr<Family>& family_of(Bytecode* code);
  // Keeps alive all that the traces and the unit's exits refer to, for as long as the unit is.
  void hold_constants(Unit& unit, std::initializer_list<const Trace*> traces);
  void install(const std::shared_ptr<Unit>& unit);

  void watchpoint_fired(Watchpoint* watchpoint);
  void code_died(Bytecode* code);
  void invalidate_all();
  void free_retired();
  // Now and then drops the inlined contexts, and their anchors, that no unit leaves to. Not while it is being recorded.
  void sweep_contexts(Family& family) const;

  std::int32_t threshold = 0;  // at which the anchors of invalid code start again

 private:
  void invalidate(Unit& unit);
  void drop_all_if_broken();
  void unlink(Unit& unit);
  bool is_on_stack(const Unit& unit) const;

  Vm& vm_;
  Backend& backend_;
  Statistics& statistics_;
  std::unordered_map<Bytecode*, std::shared_ptr<Family>> families_;
  std::unordered_map<Watchpoint*, std::vector<Unit*>> watchers_;
  std::vector<std::shared_ptr<Unit>> retired_;
};

}  // namespace viper::jit
