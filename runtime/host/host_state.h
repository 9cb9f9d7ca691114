// What a Vm knows of the embedding program's functions and memory, outside its heap.
#pragma once

#include <set>
#include <utility>
#include <vector>

#include "runtime/vm.h"

namespace viper {

class HostFunction;
struct Lease;

// Something of the host's that is to be destroyed.
struct HostResource {
  void* context = nullptr;
  void (*destroy)(void*) = nullptr;
};

// It must outlast its Vm.
class HostState {
 public:
  void attach(Vm& vm);
  static HostState& of(Vm& vm);

  // The collector cannot call the host's destructors, which may use the Vm; they wait for `destroy_what_is_due`.
  void destroy_later(HostResource resource);
  void destroy_what_is_due();

  // Meaningful only while the host's code runs: the function that it is, if any. Compiled code sets it too.
  HostFunction* running_function = nullptr;
  // While it is not 0, compiled code may hold the address of an object and no longer the object.
  std::int32_t pins = 0;
  // There is work for when the outermost call returns.
  bool has_chores = false;
  bool has_lacked_memory = false;  // during that call

  // Borrowed memory by its address, and by the Lease of its parent. It keeps nothing alive.
  std::set<std::pair<const void*, Lease*>> loans;

 private:
  std::vector<HostResource> due_;
  bool is_destroying_ = false;
};

}  // namespace viper
