#include "embed/handles.h"

namespace viper {
namespace {

constexpr char roots_key = 0;

}  // namespace

void Handles::start(Vm& vm) {
  roots_ = new_list(vm);
  vm.state(&roots_key) = roots_;
  append(vm, roots_, Value::none());
  last_stamp_ = (vm.hash_seed ^ reinterpret_cast<std::uintptr_t>(this) << 16) >> 1;
}

vjit_value Handles::add(Vm& vm, Value value) {
  if (first_free_ == no_slot) {
    append(vm, roots_, Value::none());
    append(vm, roots_, Value::none());
    first_free_ = static_cast<std::uint32_t>(slots_.size());
    slots_.emplace_back();
  }
  const vjit_value handle{VJIT_KIND_HANDLE, first_free_, {.natural = new_stamp()}};
  first_free_ = slots_[handle.size].next_free;
  slots_[handle.size] = {.value = value, .stamp = handle.as.natural};
  roots_->set(root_of(handle), value);
  return handle;
}

void Handles::remove(vjit_value handle) {
  roots_->set(root_of(handle), Value::none());
  set_storage(handle, Value::none());
  slots_[handle.size] = {.next_free = first_free_};
  first_free_ = handle.size;
}

}  // namespace viper
