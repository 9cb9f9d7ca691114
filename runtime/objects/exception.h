// Exception objects, and the traceback that grows as one unwinds.
#pragma once

#include "runtime/vm.h"

namespace viper {

struct Traceback : Object {
  static constexpr Layout own_layout = Layout::traceback;
  Field<Traceback*> next;  // towards where it was raised
  Field<Code*> code;
  std::int64_t position;  // see Engine::places_of
};

// Every built-in exception has this layout; `errno`, `value` and the like are `details` or derive from `arguments`.
struct Exception : Object {
  static constexpr Layout own_layout = Layout::exception;
  static constexpr std::uint8_t suppresses_context = 1;  // in `flags`

  Field<Tuple*> arguments;
  Field<Traceback*> traceback;  // these three are null where Python has None
  Field<Exception*> context;
  Field<Exception*> cause;
  Field<Tuple*> details;  // null until one is set; see exception_details.h
};

// Whether calling the class does no more than allocate an instance and store `arguments`.
bool is_plain_exception_class(Vm& vm, Class* type);

// What `raise raised from cause` raises, given classes or instances. `cause` is empty without a `from`.
Exception* exception_to_raise(Vm& vm, Value raised, Value cause);
// Sets the context of an exception that is being raised while `handled` is being handled, avoiding cycles.
void link_context(Exception* exception, Exception* handled);
void add_traceback(Vm& vm, Exception* exception, Code* code, std::int64_t position);
// The test of an `except` clause.
Result<bool> exception_matches(Vm& vm, Value exception, Value classes);
Value stop_iteration_value(Vm& vm, Exception* stop_iteration);

}  // namespace viper
