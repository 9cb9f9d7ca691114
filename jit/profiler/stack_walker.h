// Finds the script's call stack at any moment, from the interpreter's frames, the recorder's and those of compiled
// code.
//
// Invariant: a walk allocates nothing and calls nothing outside, so it is safe in a signal handler on the VM's thread,
// provided that it does not interrupt `add_trace`.
#pragma once

#include "jit/backend/unwind.h"
#include "jit/profiler/journal.h"

namespace viper::jit {

// A trace that is being recorded.
struct Recording {
  Recorder* recorder;
  const Site* site;     // where it stands
  bool replaces_frame;  // of the compiled code whose guard failed
  Ticks ticks = 0;
};

// One stretch of the native stack in which script code runs without the interpreter's frames.
struct Activation {
  const Activation* outer;
  const Frame* below;
  Recording* recording;  // null for compiled code
  CallOut outer_call_out;
};

struct ScriptStack {
  static constexpr std::size_t deepest = 512;

  std::array<Position, deepest> positions;  // from the innermost, without hidden ones
  std::size_t depth;
  Activity activity;
  OperationRecord* operation;  // that is running, or that called the C++ that is
  Recording* recording;        // if that is innermost
};

class StackWalker {
 public:
  StackWalker(const Vm& vm, Routines& routines) : vm_(vm), routines_(routines) {}

  void add_trace(TraceRecord& trace);
  TraceRecord* trace_at(Word address) const;

  void push(Activation& activation) {
    activation.outer = innermost_;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    innermost_ = &activation;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  void pop() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    innermost_ = innermost_->outer;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  // Without an interruption, from C++ that the script called. Valid until the next walk.
  const ScriptStack& walk(const Interruption& interruption = {});

  const Backend* backend = nullptr;

 private:
  bool is_full() const { return stack_.depth == ScriptStack::deepest; }
  void add(const Site* site);
  void add_interpreted(const Frame*& frame, const Frame* below);
  void add_compiled(NativeFrame frame, Word limit);
  NativeFrame frame_of(CallOut call_out, Word limit) const;
  OperationRecord* operation_at(Word address) const;

  const Vm& vm_;
  Routines& routines_;
  const Activation* innermost_ = nullptr;
  std::map<Word, TraceRecord*> traces_;  // by where their code starts
  ScriptStack stack_;
};

}  // namespace viper::jit
