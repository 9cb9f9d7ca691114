// Two ways to run a family of traces: a plain evaluator over execute.h, and the backend, which must agree with it.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "jit/backend/backend.h"

namespace viper::jit::testing {

// Traces are numbered as they are added.
struct GuardId {
  std::size_t trace;
  std::size_t position;  // among the trace's operations
  auto operator<=>(const GuardId&) const = default;
};

struct Outcome {
  std::optional<GuardId> guard;  // none after a `finish`
  std::vector<Word> values;      // those of the guard's exit, or the one result
};

class Runner {
 public:
  virtual ~Runner() = default;

  // With an origin, the trace is that guard's bridge.
  virtual std::size_t add(const Trace& trace, std::optional<GuardId> origin) = 0;
  virtual Outcome run(std::size_t trace, std::span<const Word> inputs) = 0;

  const Exit& exit_of(GuardId guard) const {
    return traces[guard.trace].exits[traces[guard.trace].operations[guard.position].exit];
  }

  std::deque<Trace> traces;
};

// Also fails the test if anything that a trace, an exit or a label assumes is untrue.
class Evaluator final : public Runner {
 public:
  explicit Evaluator(Vm& vm) : vm_(vm) {}
  std::size_t add(const Trace& trace, std::optional<GuardId> origin) override;
  Outcome run(std::size_t trace, std::span<const Word> inputs) override;

 private:
  Vm& vm_;
  std::map<GuardId, std::size_t> bridges_;
  std::map<Word, GuardId> labels_;
};

class Compiled final : public Runner {
 public:
  explicit Compiled(Vm& vm, bool stress_guards = false);
  std::size_t add(const Trace& trace, std::optional<GuardId> origin) override;
  Outcome run(std::size_t trace, std::span<const Word> inputs) override;

  GuardDescriptor& descriptor_of(GuardId guard);

  Backend backend;
  std::vector<std::unique_ptr<MachineCode>> codes;

 private:
  struct Site {
    Compiled* runner;
    GuardId guard;
  };
  static Value on_exit(Vm& vm, GuardDescriptor& guard, const MachineState& machine);

  std::deque<Site> sites_;
  std::map<GuardId, GuardDescriptor*> descriptors_;
  Outcome outcome_;
};

}  // namespace viper::jit::testing
