// Functions written in Viper, their code, and the cells through which closures share variables.
#pragma once

#include "runtime/vm.h"

namespace viper {

enum class CodeKind : std::uint8_t { function, generator, coroutine, async_generator };

// Parameters are numbered in this order: positional, keyword-only, `*args`, `**kwargs`.
struct Signature {
  std::uint16_t positional_count = 0;  // includes the positional-only ones
  std::uint16_t positional_only_count = 0;
  std::uint16_t keyword_only_count = 0;
  bool has_star = false;
  bool has_double_star = false;

  std::size_t parameter_count() const {
    return std::size_t{positional_count} + keyword_only_count + (has_star ? 1 : 0) + (has_double_star ? 1 : 0);
  }
};

// The part of compiled source that the runtime understands. The Engine's own struct extends it.
struct Code : Object {
  static constexpr Layout own_layout = Layout::code;

  Signature signature;
  std::int32_t plain_arity;  // the number of parameters if all are positional, else -1
  std::int32_t first_line;
  std::uint16_t free_count;
  std::uint16_t expected_attributes;  // how many different attributes it stores on its first parameter
  CodeKind kind;
  bool is_hidden;  // part of a builtin: absent from tracebacks

  Field<Str*> name;
  Field<Str*> qualified_name;
  Field<Str*> filename;
  Field<Value> documentation;
  Field<Tuple*> variable_names;  // interned: the parameters, then other locals
  Field<Tuple*> free_names;
  Field<Dict*> globals;
};

struct Cell : Object {
  static constexpr Layout own_layout = Layout::cell;
  Field<Value> value;  // empty while unbound
};

struct Function : Object {
  static constexpr Layout own_layout = Layout::function;
  // In `flags`: its code or defaults were assigned, or its `__kwdefaults__` dict was handed out.
  static constexpr std::uint8_t was_changed = 1;

  Field<Value> attribute_store;  // at the `store_offset` of its shape, which has no inline slots
  Field<Code*> code;
  Field<Tuple*> defaults;         // null if none
  Field<Dict*> keyword_defaults;  // null if none
  // Null, a Tuple of alternating names and annotations, or a Dict of all that was assigned or asked for:
  // `__name__`, `__qualname__`, `__doc__`, `__module__`, `__annotations__`.
  Field<Value> details;

  // `code->free_count` of them follow.
  Field<Cell*>* cells() { return reinterpret_cast<Field<Cell*>*>(this + 1); }
};

// The caller fills in the cells and defaults.
inline Function* new_function(Vm& vm, Code* code) {
  auto* function = allocate<Function>(vm, code->free_count * sizeof(Value));
  function->code.set(function, code);
  return function;
}
inline Cell* new_cell(Vm& vm, Value value) {
  auto* cell = allocate<Cell>(vm);
  cell->value.set(cell, value);
  return cell;
}

// A function, or a method of a built-in type, described by a FunctionSpec.
struct NativeFunction : Object {
  static constexpr Layout own_layout = Layout::native_function;

  NativeBody body;
  // A call without keywords that passes this many arguments (`self` included) may go straight to `body`.
  std::uint32_t fewest_arguments;
  std::uint32_t most_arguments;
  const FunctionSpec* spec;
  Field<Class*> owner;  // of a method: the class that `self` must be an instance of
  Field<Str*> name;
  Field<Str*> module_name;
  Field<Function*> script_body;   // see `script_body_of`
  Field<Value> parsed_signature;  // empty until a call needs binding
};

NativeFunction* new_native_function(Vm& vm, const FunctionSpec& spec, Class* owner, Str* module_name);
// For a NativeFunction without a `body`: the hidden function that implements it, compiled on first use.
Function* script_body_of(Vm& vm, NativeFunction* function);
// A function of runtime/builtins/FILE.vp, whose hidden code is compiled on first use.
Function* hidden_function(Vm& vm, std::string_view file, std::string_view name);

struct BoundMethod : Object {
  static constexpr Layout own_layout = Layout::bound_method;
  Field<Value> function;
  Field<Value> self;
};
BoundMethod* new_bound_method(Vm& vm, Value function, Value self);

}  // namespace viper
