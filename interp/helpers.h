// What instructions do beyond their fast paths. Compiled code calls the same functions.
#pragma once

#include "interp/frame.h"
#include "runtime/objects/bytes.h"
#include "runtime/objects/list.h"
#include "runtime/objects/name_cell.h"
#include "runtime/objects/shape.h"
#include "runtime/objects/str.h"

namespace viper::helpers {

Value load_global(Vm& vm, NameCell* cell);
void store_global(Vm& vm, NameCell* cell, Value value);
Value raise_unbound_local(Vm& vm, Str* name);
Value raise_unbound_free(Vm& vm, Str* name);

// These give True, False or a failure.
Value truth(Vm& vm, Value value);
Value compare_truth(Vm& vm, Comparison comparison, Value left, Value right);
Value contains(Vm& vm, Value container, Value item);
Value matches(Vm& vm, Value exception, Value classes);

// A `for` keeps three registers. Over a range they hold its step, next value and stop; over an exact list, tuple, str
// or bytes, the sequence and an index; over anything else, its iterator. What is left over is None.
// The range's numbers must leave room for one more step.
inline constexpr std::int64_t cursor_limit = std::int64_t{1} << 46;
constexpr bool is_cursor_number(Value number) {
  return number.is_small_int() && number.as_small_int() >= -cursor_limit && number.as_small_int() < cursor_limit;
}
inline bool is_cursor_sequence(Value value) {
  return value.is_exact<List>() || value.is_exact<Tuple>() || value.is_exact<Str>() || value.is_exact<Bytes>();
}
[[nodiscard]] bool prepare_loop(Vm& vm, Value iterable, Value* state);
Value next_in_loop(Vm& vm, Value* state);

Value follow_get_plan(Vm& vm, const AttributePlan& plan, Value object, Str* name);
[[nodiscard]] bool follow_set_plan(Vm& vm, const AttributePlan& plan, Value object, Str* name, Value value);
Value get_attribute(Vm& vm, Value object, Str* name);
Value set_attribute(Vm& vm, Value object, Str* name, Value value);
// The function that `object.name` would bind, or empty if it is anything else. Runs no script code.
Value find_method(Vm& vm, Value object, Str* name);
Value get_super_attribute(Vm& vm, Value super, Value after, Value self, Str* name);

Value set_item(Vm& vm, Value container, Value key, Value value);
Tuple* subtuple(Vm& vm, Tuple* exact, std::int64_t start, std::int64_t end);
Value get_slice(Vm& vm, Value sequence, Value start, Value stop);
Value build_dict(Vm& vm, Arguments keys_and_values);
Value build_string(Vm& vm, Arguments pieces);
Value format(Vm& vm, Value value, Value specification, std::int64_t conversion);
// "module.function()", as messages about a call's arguments put it.
Str* describe_callee(Vm& vm, Value callee);
Value call_unpacked(Vm& vm, Value callee, Value positional, Value keywords);
// The callee is the first value.
Value call_first(Vm& vm, Arguments arguments);
Function* make_function(Vm& vm, Bytecode* code, const Value* run, bool has_details);
Generator* make_generator(Vm& vm, Function* function, Bytecode* code);
Value raise_stop_iteration(Vm& vm, Value returned);
Value raise(Vm& vm, Value raised, Value cause_or_empty);

}  // namespace viper::helpers
