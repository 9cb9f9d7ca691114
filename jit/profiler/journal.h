// What the tools have learnt of a run. Nothing here points into the heap or into compiled code's own structures, so it
// outlasts both.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <unordered_set>

#include "jit/observer.h"
#include "jit/profiler/routines.h"

namespace viper::jit {

// Milliseconds of CPU time.
using Ticks = std::int64_t;

enum class Activity : std::uint8_t {
  machine_code,
  runtime,  // C++ that compiled code called
  interpreter,
  collector,
  compiler,
};

struct Times {
  std::array<Ticks, 5> ticks{};

  Ticks& operator[](Activity activity) { return ticks[static_cast<std::size_t>(activity)]; }
  Ticks operator[](Activity activity) const { return ticks[static_cast<std::size_t>(activity)]; }
  Ticks total() const { return ticks[0] + ticks[1] + ticks[2] + ticks[3] + ticks[4]; }
  Ticks compiled() const { return (*this)[Activity::machine_code] + (*this)[Activity::runtime]; }
  Times& operator+=(const Times& other) {
    for (std::size_t index = 0; index < ticks.size(); ++index) ticks[index] += other.ticks[index];
    return *this;
  }
};

// A position with the calls that it is inlined in. Equal sites are one object.
struct Site {
  Position position;
  const Site* caller;
  auto operator<=>(const Site&) const = default;

  struct Hash {
    std::size_t operator()(const Site& site) const noexcept {
      return word_of(site.caller) * 31 + (static_cast<Word>(site.position.routine) << 16) + site.position.instruction;
    }
  };
};

// What a value was while a trace was recorded. Equal ones are one object.
struct SeenType {
  std::string name;        // of its class or, if it is being called, of itself
  std::string attributes;  // of an instance, in the order in which it got them
  Word identity = 0;       // tells classes of one name apart
  bool is_big = false;     // an int of more than 64 bits
  auto operator<=>(const SeenType&) const = default;
};

// One instruction, as it was recorded.
struct Step {
  struct Operand {
    Register source;
    const SeenType* type;
  };
  const Site* site;
  std::size_t first_operation;
  std::vector<Operand> operands;  // at a loop header, the live variables
  const SeenType* result = nullptr;
  const char* why_not_inlined = "";
  bool is_generic = false;
};

// Why an allocation could not be optimised away.
struct Escape {
  enum class Way : std::uint8_t { unknown, stored, passed, returned, carried, indexed, grown, needed };
  std::string type;
  std::string container;      // the type of the new object that took it along, if any
  bool is_inherited = false;  // it was made, as a virtual, before the trace or its iteration began
  Way way = Way::unknown;
  std::int32_t step = 0;
};

// What matters here of a Helper. One for a host's function dies with that.
struct Callee {
  std::string name;
  Helper::Purity purity;
  Helper::Convention convention;
  auto operator<=>(const Callee&) const = default;
};

// One operation of an optimised trace.
struct OperationRecord {
  Opcode opcode;
  std::int32_t step = 0;
  const Callee* helper = nullptr;
  std::int32_t allocation = -1;  // the `allocate` that this helps to fill in
  Times times;
  std::int64_t exits = 0;  // of a guard: to the interpreter
};

struct TraceRecord {
  std::int32_t number;  // from 1
  Compilation::Kind kind;
  const Site* site;                     // of its label, or else of its start
  const TraceRecord* parent = nullptr;  // if it starts at a guard,
  std::int32_t parent_guard = -1;       // and which operation that is
  const TraceRecord* target = nullptr;  // of its jump,
  bool targets_peeled = false;          // and which of that one's labels
  std::string decision;
  std::string invalidated_by;
  Ticks compile_ticks = 0;

  std::vector<Step> steps;  // never empty
  std::vector<OperationRecord> operations;
  std::size_t peeled_from;                 // the size, if it has no peeled loop
  std::map<std::int32_t, Escape> escapes;  // by operation
  std::span<const std::uint8_t> code;      // may have been freed
  std::vector<Listing::Mark> marks;

  // For the report: a line for each operation, and the assembly that the marks divide.
  std::vector<std::string> recorded_lines;
  std::vector<std::string> optimized_lines;
  std::string assembly;

  const Step& step_of(std::size_t operation) const { return steps[operations[operation].step]; }
  std::size_t operation_at(Word address) const;
  std::int32_t step_at(std::size_t recorded_operation) const;
  Times times(std::size_t first, std::size_t last) const;
  Times times() const { return times(0, operations.size()); }
};

// A change to something that compiled code took to be constant.
struct Change {
  enum class Sort : std::uint8_t { name, name_type, field_type, shape, type, function, unknown };
  Sort sort = Sort::unknown;
  std::string name;
  std::string owner;  // the class of a field
  auto operator<=>(const Change&) const = default;
};

struct Invalidations {
  std::int64_t count = 0;
  Position position;        // of the latest change
  Ticks compile_ticks = 0;  // that went into what was discarded
  std::set<RoutineNumber> victims;
};

// Why code at some position stays in the interpreter.
struct Setback {
  std::string why;
  std::int64_t attempts = 0;
  Position stopped_at;
};

struct Journal {
  const Site* intern(const Site& site) { return &*sites.insert(site).first; }
  const SeenType* intern(SeenType type) { return &*types.insert(std::move(type)).first; }
  const Callee* intern(const Helper& helper) {
    return &*callees.insert({std::string(helper.name), helper.purity, helper.convention}).first;
  }
  // The innermost that is not part of a builtin, or else the outermost.
  Position visible(const Site* site) const;
  // Likewise, leaving out the library too.
  Position own(const Site* site) const;
  // Such as "loop at orbit.vp:12 in advance".
  std::string title_of(const TraceRecord& trace) const;

  Routines routines;
  std::unordered_set<Site, Site::Hash> sites;
  std::set<SeenType> types;
  std::set<Callee> callees;
  std::deque<TraceRecord> traces;
  std::map<Change, Invalidations> invalidations;
  std::map<Position, Setback> setbacks;
  std::vector<std::string> log;
  bool has_jit = false;
};

std::string_view name_of(Compilation::Kind kind);
// Such as "the class Point changed".
std::string describe(const Change& change);

}  // namespace viper::jit
