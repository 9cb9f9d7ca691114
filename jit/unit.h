// What the driver keeps of compiled code: units, the anchors that they hang from, and what makes them invalid.
#pragma once

#include <map>

#include "jit/backend/backend.h"
#include "jit/deopt/context.h"

namespace viper::jit {

// A place where traces start: a loop header, a join, or where a trace was cut. With no context, a function's entry.
struct Anchor : JitCellToken {
  const void* native_entry = nullptr;  // for the interpreter
  std::int32_t countdown = 0;          // of a version that has none yet
  std::int64_t calls_before_wait = 0;
  bool was_reached = false;
  std::uint8_t attempts = 0;
  std::uint8_t recorders = 0;
  std::int32_t invalidations = 0;
};

struct Unit;

// All that was compiled with one Bytecode as its outermost frame. No jump leaves it.
struct Family {
  Bytecode* code = nullptr;  // null once it has died
  Contexts contexts;
  Anchor entry;
  std::int64_t counted_calls = 0;  // by the interpreter, up to when its countdown last ran out
  // A loop that is shared between callbacks has a version for each: the second key is a hash of their code.
  std::map<std::pair<const Context*, Word>, Anchor> anchors;
  decltype(anchors)::value_type* latest = nullptr;  // a generator comes back to the same one for each item
  std::vector<const Context*> loop_contexts;        // by loop number
  std::vector<std::shared_ptr<Unit>> units;
  std::size_t contexts_after_sweep = 0;
  std::int32_t recorders = 0;
};

struct BridgeCounts {
  std::int32_t all = 0;
  std::int32_t for_types = 0;  // as opposed to branches and exceptions
};

// One trace, assembled.
struct Unit : std::enable_shared_from_this<Unit> {
  std::shared_ptr<Family> family;
  std::unique_ptr<MachineCode> code;
  std::unique_ptr<TargetToken> opening;
  std::unique_ptr<TargetToken> peeled;
  Anchor* anchor = nullptr;  // whose labels or entry those are
  List* constants = nullptr;
  std::vector<Watchpoint*> dependencies;

  // Of a bridge: the guard that leads in.
  std::shared_ptr<Unit> parent;
  GuardDescriptor* origin = nullptr;
  // The bridges out of it, and the units that jump to its labels. They fall with it.
  std::vector<std::weak_ptr<Unit>> dependents;

  std::shared_ptr<BridgeCounts> bridges;  // shared by the whole tree of them
  bool is_frugal = false;
  bool is_valid = true;
};

}  // namespace viper::jit
