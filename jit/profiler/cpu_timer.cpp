#include "jit/profiler/cpu_timer.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <mutex>

namespace viper::jit {

// A signal's handler belongs to the process, so this has to be global.
struct TimerRegistry {
  static void on_signal(int number, siginfo_t* information, void* context);

  std::mutex mutex;
  std::array<std::atomic<CpuTimer*>, 256> slots{};
  std::atomic<int> running_handlers = 0;
  int timer_count = 0;
  struct sigaction previous{};
};

namespace {

constinit TimerRegistry registry;

void pass_on(int number, siginfo_t* information, void* context) {
  const struct sigaction& previous = registry.previous;
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) return;
  (previous.sa_flags & SA_SIGINFO) != 0 ? previous.sa_sigaction(number, information, context)
                                        : previous.sa_handler(number);
}

}  // namespace

void TimerRegistry::on_signal(int number, siginfo_t* information, void* context) {
  const auto* slot = static_cast<std::atomic<CpuTimer*>*>(information->si_value.sival_ptr);
  if (information->si_code != SI_TIMER || slot < registry.slots.begin() || slot >= registry.slots.end())
    return pass_on(number, information, context);
  ++registry.running_handlers;
  if (const CpuTimer* timer = *slot) timer->handler_(timer->owner_, context, std::int64_t{1} + information->si_overrun);
  --registry.running_handlers;
}

int CpuTimer::start() {
  const std::lock_guard lock(registry.mutex);
  auto* slot = std::ranges::find(registry.slots, nullptr, [](const auto& taken) { return taken.load(); });
  if (slot == registry.slots.end()) return EAGAIN;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGPROF;
  event.sigev_value.sival_ptr = slot;
  event._sigev_un._tid = gettid();
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) != 0) return errno;
  if (registry.timer_count++ == 0) {
    struct sigaction action{};
    action.sa_sigaction = TimerRegistry::on_signal;
    action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    sigaction(SIGPROF, nullptr, &registry.previous);
    sigaction(SIGPROF, &action, nullptr);
  }
  *(slot_ = slot) = this;
  constexpr timespec millisecond{0, 1'000'000};
  constexpr itimerspec schedule{millisecond, millisecond};
  timer_settime(timer_, 0, &schedule, nullptr);
  return 0;
}

void CpuTimer::stop() {
  if (slot_ == nullptr) return;
  const std::lock_guard lock(registry.mutex);
  timer_delete(timer_);
  *slot_ = nullptr;
  slot_ = nullptr;
  while (registry.running_handlers != 0) sched_yield();
  if (--registry.timer_count != 0) return;
  struct sigaction current{};
  sigaction(SIGPROF, nullptr, &current);
  if (current.sa_sigaction != TimerRegistry::on_signal) return;  // The host has put in another since.
  std::signal(SIGPROF, SIG_IGN);  // Drops one that is still on its way, which by default would end the process.
  sigaction(SIGPROF, &registry.previous, nullptr);
}

}  // namespace viper::jit
