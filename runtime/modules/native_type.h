// Small helpers for writing the types of the container modules.
#pragma once

#include "runtime/gc/tracer.h"
#include "runtime/objects/class.h"

namespace viper {

// A `trace` function for a struct whose references are all in the named fields.
template <class T, auto... fields>
void trace_fields(Object* self, Tracer& tracer) {
  (tracer.visit(static_cast<T*>(self)->*fields), ...);
}

// Without the module, which `type_name` includes for the sake of error messages.
inline Str* name_for_repr(Vm& vm, Value value) { return class_of(vm, value)->name; }

// `bind_native` for a `construct` that takes no keywords. Those given to a subclass are meant for its `__init__`.
[[nodiscard]] inline bool bind_positional(Vm& vm, const Class* type, const char* signature, Arguments arguments,
                                          std::span<Value> bound) {
  if (type->overrides(Special::init)) arguments.keywords = nullptr;
  return bind_native(vm, signature, arguments, bound);
}

// The same for the keywords of a function whose positional arguments are all `*args`.
[[nodiscard]] inline bool bind_keywords(Vm& vm, const char* signature, Arguments arguments, std::span<Value> bound) {
  return bind_native(vm, signature, {arguments.values + arguments.count, 0, arguments.keywords}, bound);
}

}  // namespace viper
