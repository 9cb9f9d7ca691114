#include "runtime/host/host_state.h"

namespace viper {
namespace {

constexpr char state_key = 0;

}  // namespace

void HostState::attach(Vm& vm) {
  vm.state(&state_key) = Value::small_int(reinterpret_cast<std::intptr_t>(this));  // An address has 47 bits.
}

HostState& HostState::of(Vm& vm) { return *reinterpret_cast<HostState*>(vm.state(&state_key).as_small_int()); }

void HostState::destroy_later(HostResource resource) {
  if (resource.destroy == nullptr) return;
  due_.push_back(resource);
  has_chores = true;
}

void HostState::destroy_what_is_due() {
  if (due_.empty() || pins != 0 || is_destroying_) return;
  is_destroying_ = true;
  HostFunction* const outer = running_function;
  while (!due_.empty()) {
    const HostResource resource = due_.back();
    due_.pop_back();
    running_function = nullptr;
    resource.destroy(resource.context);
  }
  running_function = outer;
  is_destroying_ = false;
}

}  // namespace viper
