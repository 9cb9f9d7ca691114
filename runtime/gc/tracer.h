// Marks what an object refers to. Each type's `trace` function reports its references here.
#pragma once

#include <vector>

#include "runtime/object.h"

namespace viper {

class Tracer {
 public:
  explicit Tracer(Vm& vm) : vm_(vm) {}

  // Immediates, the empty value and null pointers are all fine.
  void visit(Value value) {
    if (value.is_object()) mark(value.as_object());
  }
  void visit(const Value* values, std::size_t count) {
    for (std::size_t index = 0; index < count; ++index) visit(values[index]);
  }
  // Keeps memory from `allocate_buffer` alive. Its owner visits the values inside. Null is fine.
  void visit_buffer(const void* data) {
    if (data != nullptr) mark(const_cast<Object*>(static_cast<const Object*>(data)) - 1);
  }

 private:
  friend class Collector;
  void mark(Object* object);
  void drain();

  Vm& vm_;
  std::vector<Object*> pending_;
  int drains_running_ = 0;

  bool major_ = false;
  Object* owner_under_check_ = nullptr;  // when stress testing: an old object that must hold nothing young
};

}  // namespace viper
