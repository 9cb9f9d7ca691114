// Enforces time limits, from one thread that the whole process shares.
//
// A call reads no clock: it only advances `Execution::call_number`. The thread looks at that number at each tick, and
// stops a call that it has seen for as long as the limit. So a call is never stopped early, and at most a tick late.
#pragma once

#include <chrono>

#include "runtime/vm.h"

namespace viper {

// The time limit of one VM.
class CallTimer {
 public:
  explicit CallTimer(Vm& vm) : vm_(vm), execution_(vm.execution) {}
  ~CallTimer();
  CallTimer(const CallTimer&) = delete;
  CallTimer& operator=(const CallTimer&) = delete;

  // Zero for none. A running call gets that long from now.
  void set_limit(std::chrono::nanoseconds limit);
  std::chrono::nanoseconds limit() const { return limit_; }

  // For when `call_number` has just been advanced. Only the first call after a quiet spell takes a lock.
  void note_call() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (needs_watching_.load(std::memory_order_relaxed)) [[unlikely]]
      start_watching();
  }

 private:
  friend class Watchdog;
  void start_watching();

  Vm& vm_;
  Execution& execution_;
  std::atomic<bool> needs_watching_ = false;

  // These change only under the watchdog's lock.
  std::chrono::nanoseconds limit_{0};
  std::uint64_t seen_call_ = 0;
  std::chrono::nanoseconds seen_since_{0};
  CallTimer* next_ = nullptr;
  CallTimer** link_ = nullptr;  // what points to this, while it is watched
};

}  // namespace viper
