// Calling anything, and matching arguments to a function's parameters.
#pragma once

#include <initializer_list>
#include <string_view>

#include "runtime/objects/function.h"

namespace viper {

Value call(Vm& vm, Value callable, Arguments arguments);
inline Value call(Vm& vm, Value callable, std::initializer_list<Value> arguments) {
  return call(vm, callable, Arguments{arguments.begin(), arguments.size()});
}
Value call_with_self(Vm& vm, Value callable, Value self, Arguments arguments);
// `callable(*positional, **keywords)`. Raises if a keyword is not a string.
Value call_unpacked(Vm& vm, Value callable, std::span<const Value> positional, Dict* keywords_or_null);
Value call_method(Vm& vm, Value self, std::string_view name, std::initializer_list<Value> arguments);
// Calls what `find_special` found.
Value call_found(Vm& vm, Value found, Value self, std::initializer_list<Value> arguments);
Value call_native(Vm& vm, NativeFunction* function, Arguments arguments);
bool is_callable(Vm& vm, Value value);

// Where one parameter gets its value.
struct ArgumentSource {
  enum class From : std::uint8_t {
    argument,            // `arguments.values[index]`
    positional_default,  // `function->defaults->at(index)`
    keyword_default,     // the value of `function->keyword_defaults->entries[index]`
    extra_positional,    // a tuple of the positional arguments from `index` on
    extra_keywords,      // a dict of the keyword arguments that no parameter takes
  };
  From from;
  std::uint32_t index;
};

// Fills in one source for each parameter. False, without raising, if the call does not match the signature.
bool plan_binding(Vm& vm, Function* function, std::size_t positional_count, const Tuple* keywords,
                  ArgumentSource* sources);
// Plans and follows the plan, or raises the TypeError that says what is wrong. May allocate.
[[nodiscard]] bool bind_arguments(Vm& vm, Function* function, Arguments arguments, Value* parameters);

// How to call a class whose metaclass has no `__call__` of its own and which has `object.__new__`, no `__del__` and
// no abstract methods. Holds until the class's `changed` watchpoint fires. `shape` is null for any other class.
struct ConstructionPlan {
  Shape* shape = nullptr;           // allocate `instance_size(shape, sizeof(Object))` bytes with this shape
  Function* initializer = nullptr;  // null if the class has `object.__init__`
};
ConstructionPlan plan_construction(Vm& vm, Class* type);
Failure raise_bad_initializer_result(Vm& vm, Value result);

}  // namespace viper
