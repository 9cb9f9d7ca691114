#include "embed/thread_stack.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/execution.h"

namespace viper {
namespace {

constexpr std::size_t kibibyte = 1024;

// For the main thread pthread_getattr_np parses /proc, which is slow. The program's name is at the top of its stack.
NativeStack main_thread_stack() {
  constexpr rlim_t size_if_unlimited = rlim_t{1} << 30;
  constexpr std::size_t longest_name = 8 * kibibyte;
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  const std::uintptr_t top = getauxval(AT_EXECFN) + longest_name;
  return NativeStack::between(top - std::min(limit.rlim_cur, size_if_unlimited), top);
}

NativeStack find_thread_stack() {
  // After a fork from another thread, the main thread runs on that thread's stack.
  if (gettid() == getpid())
    if (const NativeStack stack = main_thread_stack(); stack.holds(stack_position())) return stack;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  const auto end = reinterpret_cast<std::uintptr_t>(lowest);
  return NativeStack::between(end, end + size);
}

}  // namespace

[[gnu::tls_model("initial-exec")]] constinit thread_local NativeStack known_thread_stack{};

NativeStack NativeStack::between(std::uintptr_t end, std::uintptr_t top) {
  // The margin is for what runs between two checks, the host's own functions included.
  const std::uintptr_t limit = end + std::min(256 * kibibyte, (top - end) / 2);
  return {end, top - end, limit, limit + std::min(512 * kibibyte, (top - limit) / 2)};
}

const NativeStack& this_thread_stack() {
  if (known_thread_stack.size == 0) known_thread_stack = find_thread_stack();
  return known_thread_stack;
}

}  // namespace viper
