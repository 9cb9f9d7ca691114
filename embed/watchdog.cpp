#include "embed/watchdog.h"

#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <ctime>
#include <mutex>
#include <utility>

#include "embed/thread_stack.h"
#include "runtime/stop.h"
#include "runtime/vm_tables.h"

namespace viper {

using namespace std::chrono_literals;
using Duration = std::chrono::nanoseconds;

// Plain pthread objects, because it must need no constructor and be able to start afresh in a forked child.
class Watchdog {
 public:
  void lock() { pthread_mutex_lock(&mutex_); }
  void unlock() { pthread_mutex_unlock(&mutex_); }

  // These three need the lock.
  void watch(CallTimer& timer);
  static void forget(CallTimer& timer);
  void restart_in_child();

  void shut_down();

 private:
  static constexpr Duration never = Duration::max();
  static constexpr Duration quiet_spell = 50ms;

  static Duration now() { return std::chrono::steady_clock::now().time_since_epoch(); }
  static Duration tick_for(Duration limit) { return std::clamp<Duration>(limit / 20, 250us, 20ms); }
  bool start_thread();
  void run();
  static Duration inspect(CallTimer& timer);

  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t wake_up_ = PTHREAD_COND_INITIALIZER;
  pthread_t thread_{};
  CallTimer* timers_ = nullptr;
  Duration next_look_ = never;
  bool has_thread_ = false;
  bool is_shutting_down_ = false;
  bool has_fork_handlers_ = false;
};

namespace {

// The library's only mutable global: a thread for each VM would make VMs dear.
constinit Watchdog watchdog;

// The thread must be gone before `dlclose` unmaps its code.
[[gnu::destructor]] void shut_down_watchdog() { watchdog.shut_down(); }

}  // namespace

bool Watchdog::start_thread() {
  if (!has_fork_handlers_) {
    has_fork_handlers_ =
        pthread_atfork([] { watchdog.lock(); }, [] { watchdog.unlock(); }, [] { watchdog.restart_in_child(); }) == 0;
  }
  // It inherits the mask, and so never receives a signal that is meant for the host.
  sigset_t all;
  sigset_t usual;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &usual);
  const auto body = [](void*) -> void* {
    watchdog.run();
    return nullptr;
  };
  has_thread_ = has_fork_handlers_ && pthread_create(&thread_, nullptr, body, nullptr) == 0;
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  return has_thread_;
}

void Watchdog::watch(CallTimer& timer) {
  timer.seen_call_ = timer.execution_.call_number;
  timer.seen_since_ = now();
  // A call that cannot be watched must not run.
  if (!has_thread_ && !start_thread()) return request_stop(timer.execution_, Stop::time_limit, timer.seen_call_);
  timer.needs_watching_ = false;
  if (timer.link_ == nullptr) {
    timer.next_ = std::exchange(timers_, &timer);
    timer.link_ = &timers_;
    if (timer.next_ != nullptr) timer.next_->link_ = &timer.next_;
  }
  if (timer.seen_since_ + tick_for(timer.limit_) < next_look_) pthread_cond_signal(&wake_up_);
}

void Watchdog::forget(CallTimer& timer) {
  timer.needs_watching_ = timer.limit_ > 0ns;
  if (timer.link_ == nullptr) return;
  *timer.link_ = timer.next_;
  if (timer.next_ != nullptr) timer.next_->link_ = timer.link_;
  timer.link_ = nullptr;
}

// Gives the time at which to look again.
Duration Watchdog::inspect(CallTimer& timer) {
  const std::uint64_t call = timer.execution_.call_number.load(std::memory_order_acquire);
  const Duration time = now();
  if (std::exchange(timer.seen_call_, call) != call) timer.seen_since_ = time;
  const Duration elapsed = time - timer.seen_since_;
  const Duration tick = tick_for(timer.limit_);
  if (Execution::is_running(call)) {
    if (elapsed < timer.limit_) return time + std::min(tick, timer.limit_ - elapsed);
    request_stop(timer.execution_, Stop::time_limit, call);
  } else if (elapsed >= 2 * quiet_spell && timer.needs_watching_) {
    forget(timer);
    return never;
  } else if (elapsed >= quiet_spell && !timer.needs_watching_.exchange(true)) {
    // A call has no fence, so one that begins just now may miss the flag. Its number will show long before this ends.
    timer.seen_since_ = time - quiet_spell;
  }
  return time + tick;
}

void Watchdog::run() {
  pthread_setname_np(pthread_self(), "vjit watchdog");
  const std::lock_guard guard(*this);
  while (!is_shutting_down_) {
    next_look_ = never;
    for (CallTimer* timer = timers_; timer != nullptr; timer = timer->next_)
      next_look_ = std::min(next_look_, inspect(*timer));
    if (next_look_ == never) {
      pthread_cond_wait(&wake_up_, &mutex_);
    } else {
      const timespec until{next_look_ / 1s, (next_look_ % 1s).count()};
      pthread_cond_clockwait(&wake_up_, &mutex_, CLOCK_MONOTONIC, &until);
    }
  }
}

// Only the thread that forked exists here. If it is inside a call, that call keeps what is left of its time.
void Watchdog::restart_in_child() {
  pthread_cond_init(&wake_up_, nullptr);
  has_thread_ = false;
  next_look_ = never;
  for (CallTimer* timer = timers_; timer != nullptr; timer = timer->next_) {
    const Execution& execution = timer->execution_;
    if (!Execution::is_running(execution.call_number) || !this_thread_stack().holds(execution.stack_base)) {
      forget(*timer);
    } else if (!has_thread_ && !start_thread()) {
      request_stop(timer->execution_, Stop::time_limit, execution.call_number);
    }
  }
  unlock();
}

void Watchdog::shut_down() {
  {
    const std::lock_guard guard(*this);
    if (!has_thread_) return;
    is_shutting_down_ = true;
    pthread_cond_signal(&wake_up_);
  }
  pthread_join(thread_, nullptr);
  // A later exit handler may still make a call, which then starts another thread.
  const std::lock_guard guard(*this);
  while (timers_ != nullptr) forget(*timers_);
  has_thread_ = is_shutting_down_ = false;
}

CallTimer::~CallTimer() { set_limit(0ns); }

void CallTimer::set_limit(Duration limit) {
  if (limit <= 0ns && limit_ == 0ns) return;
  const std::lock_guard guard(watchdog);
  limit_ = std::max(limit, 0ns);
  vm_.tables->has_time_limit = limit_ > 0ns;
  Watchdog::forget(*this);
  if (limit_ > 0ns && Execution::is_running(execution_.call_number)) watchdog.watch(*this);
}

void CallTimer::start_watching() {
  const std::lock_guard guard(watchdog);
  watchdog.watch(*this);
}

}  // namespace viper
