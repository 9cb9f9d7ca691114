// The objects that the host holds.
//
// A handle is a slot's number and a stamp. Stamps count up from a random start, so one that was released, or that
// another VM gave out, matches no slot.
#pragma once

#include <vector>

#include "runtime/objects/list.h"
#include "vjit/vjit.h"

namespace viper {

class Handles {
 public:
  void start(Vm& vm);
  void close() { slots_ = {}; }

  vjit_value add(Vm& vm, Value value);
  // Empty unless it is a live handle.
  Value find(vjit_value handle) const {
    const bool is_live = handle.kind == VJIT_KIND_HANDLE && handle.size < slots_.size() &&
                         slots_[handle.size].stamp == handle.as.natural;
    return is_live ? slots_[handle.size].value : Value();
  }
  // The rest take a live one.
  void remove(vjit_value handle);

  // Whatever else has to last as long as the handle, or None.
  Value storage_of(vjit_value handle) const { return roots_->at(root_of(handle) + 1); }
  void set_storage(vjit_value handle, Value storage) { roots_->set(root_of(handle) + 1, storage); }

  bool is_scoped(vjit_value handle) const { return slots_[handle.size].is_scoped; }
  void set_scoped(vjit_value handle) { slots_[handle.size].is_scoped = true; }

  // Never 0, and never the same twice.
  std::uint64_t new_stamp() { return ++last_stamp_; }

  Value last_exception() const { return roots_->at(0); }
  void set_last_exception(Value exception_or_none) { roots_->set(0, exception_or_none); }

 private:
  static constexpr std::uint32_t no_slot = UINT32_MAX;
  struct alignas(32) Slot {
    Value value;  // empty while it is free; `roots_` has it too
    std::uint64_t stamp = 0;
    std::uint32_t next_free = no_slot;
    bool is_scoped = false;
  };
  static std::int64_t root_of(vjit_value handle) { return 1 + 2 * std::int64_t{handle.size}; }

  List* roots_ = nullptr;  // in the heap, so that a minor collection looks only at the handles that are new
  std::vector<Slot> slots_;
  std::uint32_t first_free_ = no_slot;
  std::uint64_t last_stamp_ = 0;
};

}  // namespace viper
