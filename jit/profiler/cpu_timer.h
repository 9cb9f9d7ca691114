// Calls a function from a signal handler as one thread uses CPU time.
//
// This is the library's only use of signals. SIGPROF is handled from the start of the first timer to the end of the
// last, and then given back; meanwhile those that come from elsewhere go to the handler that was there.
#pragma once

#include <atomic>
#include <cstdint>
#include <ctime>

namespace viper::jit {

class CpuTimer {
 public:
  // Must be async-signal-safe. The kernel may let several milliseconds pass between calls.
  using Handler = void (*)(void* owner, const void* signal_context, std::int64_t milliseconds);

  CpuTimer(Handler handler, void* owner) : handler_(handler), owner_(owner) {}
  ~CpuTimer() { stop(); }
  CpuTimer(const CpuTimer&) = delete;
  CpuTimer& operator=(const CpuTimer&) = delete;

  // For the calling thread. Gives 0 or an errno value.
  int start();
  // From any thread. Once this returns, the handler is not running and will not run.
  void stop();

 private:
  friend struct TimerRegistry;

  Handler handler_;
  void* owner_;
  std::atomic<CpuTimer*>* slot_ = nullptr;
  timer_t timer_{};
};

}  // namespace viper::jit
