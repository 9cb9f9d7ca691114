// A trace: a flat array of ResOperations, the exits of its guards, and the labels that it can jump to.
//
// It starts with its inputs and ends with a `jump`, a `finish` or an `exit`. A `label` is followed by one fresh input
// for each of its arguments, and nothing after it refers to anything before it but constants.
#pragma once

#include <memory>
#include <unordered_map>

#include "jit/trace/state.h"

namespace viper::jit {

struct Context;  // the frames that an exit resumes; nothing here looks inside
struct TargetToken;

enum class ExitKind : std::uint8_t {
  retry,      // nothing of the instruction has happened yet, so leaving is right even if the guard holds
  branch,     // the instruction went the other way
  raise,      // the instruction raised the pending exception
  anchor,     // at an anchor, none of whose labels fitted
  interrupt,  // for a poll or an invalidation: never gets a bridge
};

struct Exit {
  const Context* context = nullptr;
  ExitKind kind = ExitKind::retry;
  std::uint8_t chain = 0;  // how many guards have failed in a row on this same instruction

  // Without a state, these are the slots. With one, they are its variables and then any that `hoisted` adds.
  std::vector<Ref> values;
  std::shared_ptr<const VirtualState> state;

  // The peeled loop whose short preamble still holds here, and for each of that label's inputs its index among
  // `values`, or -1 if it varies. A bridge starts out knowing all that the short preamble does.
  const TargetToken* loop = nullptr;
  std::vector<std::int32_t> hoisted;
};

class Trace {
 public:
  std::vector<ResOperation> operations;
  std::vector<Exit> exits;

  const ResOperation& operator[](Ref ref) const { return operations[index_of(ref)]; }
  ResOperation& operator[](Ref ref) { return operations[index_of(ref)]; }
  std::size_t size() const { return operations.size(); }

  Ref append(ResOperation operation) {
    operations.push_back(std::move(operation));
    return static_cast<Ref>(operations.size() - 1);
  }
  std::int32_t add_exit(Exit exit) {
    exits.push_back(std::move(exit));
    return static_cast<std::int32_t>(exits.size() - 1);
  }
  // Equal constants have equal Refs. They may stand anywhere, between inputs too.
  Ref constant(Type type, Word word);
  bool is_constant(Ref ref) const { return (*this)[ref].opcode == Opcode::constant; }

 private:
  std::array<std::unordered_map<Word, Ref>, 3> constants_;
};

// Where the backend keeps a value. Nothing else looks inside.
enum class Location : std::int32_t {};

// A label.
struct TargetToken {
  VirtualState state;

  // Of a peeled loop: the operations and guards that were hoisted out of it. Its inputs are the state's variables, and
  // its guards have no exits. The label's arguments are those variables and then the `hoisted` results.
  Trace short_preamble;
  std::vector<Ref> hoisted;
  bool is_peeled = false;
  std::size_t guard_count = 0;  // in the peeled body

  Type input_type(std::size_t index) const {
    const std::size_t variables = state.variables.size();
    return index < variables ? state.variables[index].type : short_preamble[hoisted[index - variables]].type;
  }

  // Filled in by the backend.
  std::vector<Location> locations;
  const void* address = nullptr;
  std::uint32_t frame_size = 0;

  void* owner = nullptr;  // for the driver
};

// The labels of one anchor.
struct JitCellToken {
  TargetToken* preamble = nullptr;  // accepts any state
  std::vector<TargetToken*> labels;
  std::int32_t retraces = 0;
};

}  // namespace viper::jit
