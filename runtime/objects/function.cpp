// What scripts see of functions, code objects and cells.
#include "runtime/objects/function.h"

#include "runtime/engine.h"
#include "runtime/gc/tracer.h"
#include "runtime/objects/cell_names.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/generator.h"
#include "runtime/objects/members.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/special_methods.h"

namespace viper {
namespace {

Value or_none(Value value) { return value ? value : Value::none(); }

// Functions.

void trace_function(Object* self, Tracer& tracer) {
  auto* function = static_cast<Function*>(self);
  tracer.visit(function->attribute_store);
  tracer.visit(function->code);
  tracer.visit(function->defaults);
  tracer.visit(function->keyword_defaults);
  tracer.visit(function->details);
  if (!function->code) return;  // Compiled code allocates all of a cycle before it fills any of it in.
  for (std::size_t index = 0; index < function->code->free_count; ++index) tracer.visit(function->cells()[index]);
}

Dict* details_of(Vm& vm, Function* function) {
  if (function->details->is<Dict>()) return function->details->as<Dict>();
  Dict* details = new_dict(vm);
  if (function->details->is<Tuple>()) {
    const Tuple* pairs = function->details->as<Tuple>();
    Dict* annotations = new_dict(vm);
    for (std::int64_t at = 0; at < pairs->length; at += 2)
      set_name(vm, annotations, pairs->at(at).as<Str>(), pairs->at(at + 1));
    set_name(vm, details, vm.name(Special::annotations), annotations);
  }
  function->details.set(function, details);
  return details;
}

template <Special detail>
Value get_detail(Vm& vm, Value self) {
  const auto* function = self.as<Function>();
  if (function->details->is<Dict>())
    if (const Value assigned = get_name(vm, function->details->as<Dict>(), vm.name(detail))) return assigned;
  const Code* code = function->code;
  switch (detail) {
    case Special::name: return code->name;
    case Special::qualname: return code->qualified_name;
    case Special::doc: return or_none(code->documentation);
    default: return or_none(get_name(vm, code->globals, vm.name(Special::name)));
  }
}

template <Special detail>
bool set_detail(Vm& vm, Value self, Value value) {
  if ((detail == Special::name || detail == Special::qualname) && !value.is<Str>())
    return raise(vm, Error::TypeError, "{} must be set to a string object", vm.name(detail));
  set_name(vm, details_of(vm, self.as<Function>()), vm.name(detail), or_none(value));
  return true;
}

Value get_annotations(Vm& vm, Value self) {
  Dict* details = details_of(vm, self.as<Function>());
  Str* name = vm.name(Special::annotations);
  if (get_name(vm, details, name).is_absent_or_none()) set_name(vm, details, name, new_dict(vm));
  return get_name(vm, details, name);
}

bool set_annotations(Vm& vm, Value self, Value value) {
  if (!value.is_absent_or_none() && !value.is<Dict>())
    return raise(vm, Error::TypeError, "__annotations__ must be set to a dict object");
  return set_detail<Special::annotations>(vm, self, value);
}

void note_change(Vm& vm, Function* function) {
  function->flags |= Function::was_changed;
  vm.function_changed.fire(vm);
}

Value get_defaults(Vm&, Value self) { return or_none(self.as<Function>()->defaults); }

bool set_defaults(Vm& vm, Value self, Value value) {
  if (!value.is_absent_or_none() && !value.is<Tuple>())
    return raise(vm, Error::TypeError, "__defaults__ must be set to a tuple object");
  note_change(vm, self.as<Function>());
  self.as<Function>()->defaults.set(self.as_object(), value.is<Tuple>() ? value.as<Tuple>() : nullptr);
  return true;
}

Value get_keyword_defaults(Vm& vm, Value self) {
  auto* function = self.as<Function>();
  if (!function->keyword_defaults) return Value::none();
  if ((function->flags & Function::was_changed) == 0) note_change(vm, function);
  return function->keyword_defaults;
}

bool set_keyword_defaults(Vm& vm, Value self, Value value) {
  if (!value.is_absent_or_none() && !value.is<Dict>())
    return raise(vm, Error::TypeError, "__kwdefaults__ must be set to a dict object");
  note_change(vm, self.as<Function>());
  self.as<Function>()->keyword_defaults.set(self.as_object(), value.is<Dict>() ? value.as<Dict>() : nullptr);
  return true;
}

Value get_code(Vm&, Value self) { return self.as<Function>()->code; }

bool set_code(Vm& vm, Value self, Value value) {
  auto* function = self.as<Function>();
  if (!value.is<Code>()) return raise(vm, Error::TypeError, "__code__ must be set to a code object");
  if (value.as<Code>()->free_count != function->code->free_count) {
    return raise(vm, Error::ValueError, "{}() requires a code object with {} free vars, not {}",
                 get_detail<Special::name>(vm, self).as<Str>(), function->code->free_count,
                 value.as<Code>()->free_count);
  }
  if (function->code->free_count != 0) note_renamed_cells(vm);
  Code* code = TRY(vm.engine->bind_to_globals(value.as<Code>(), function->code->globals));
  // These belong to the function, though they have been read from its code so far.
  MUST(set_detail<Special::name>(vm, self, get_detail<Special::name>(vm, self)));
  MUST(set_detail<Special::qualname>(vm, self, get_detail<Special::qualname>(vm, self)));
  MUST(set_detail<Special::doc>(vm, self, get_detail<Special::doc>(vm, self)));
  note_change(vm, function);
  function->code.set(function, code);
  return true;
}

Value get_closure(Vm& vm, Value self) {
  auto* function = self.as<Function>();
  if (function->code->free_count == 0) return Value::none();
  Tuple* cells = allocate_tuple(vm, function->code->free_count);
  for (std::int64_t index = 0; index < cells->length; ++index) cells->set(index, function->cells()[index]);
  return cells;
}

bool check_closure(Vm& vm, const Code* code, const Tuple* closure) {
  if (closure->length != code->free_count) {
    return raise(vm, Error::ValueError, "{} requires closure of length {}, not {}", code->name, code->free_count,
                 closure->length);
  }
  for (const Value cell : closure->span())
    if (!cell.is<Cell>())
      return raise(vm, Error::TypeError, "arg 5 (closure) expected cell, found {}", type_name(vm, cell));
  return true;
}

Value construct_function(Vm& vm, Class*, Arguments arguments) {
  std::array<Value, 5> bound;
  MUST(bind_native(vm, "function(code, globals, name=, argdefs=, closure=)", arguments, bound));
  const auto [code, globals, name, defaults, closure] = bound;
  if (!code.is<Code>())
    return raise(vm, Error::TypeError, "function() argument 'code' must be code, not {}", type_name(vm, code));
  if (!globals.is<Dict>())
    return raise(vm, Error::TypeError, "function() argument 'globals' must be dict, not {}", type_name(vm, globals));
  if (!name.is_absent_or_none() && !name.is<Str>())
    return raise(vm, Error::TypeError, "arg 3 (name) must be None or string");
  if (!defaults.is_absent_or_none() && !defaults.is<Tuple>())
    return raise(vm, Error::TypeError, "arg 4 (defaults) must be None or tuple");
  if (!closure.is<Tuple>() && (!closure.is_absent_or_none() || code.as<Code>()->free_count != 0))
    return raise(vm, Error::TypeError, "arg 5 (closure) must be tuple");
  const Tuple* cells = closure.is<Tuple>() ? closure.as<Tuple>() : vm.empty_tuple;
  MUST(check_closure(vm, code.as<Code>(), cells));

  if (code.as<Code>()->free_count != 0) note_renamed_cells(vm);
  Function* function = new_function(vm, TRY(vm.engine->bind_to_globals(code.as<Code>(), globals.as<Dict>())));
  for (std::int64_t index = 0; index < cells->length; ++index)
    function->cells()[index].set(function, cells->at(index).as<Cell>());
  if (name.is<Str>()) MUST(set_detail<Special::name>(vm, function, name));
  // Its defaults need not be shaped like those that the code's `def` gives.
  function->flags |= Function::was_changed;
  MUST(set_defaults(vm, function, defaults));
  return function;
}

Str* function_repr(Vm& vm, Value self) {
  return format_message(vm, "<function {} at {}>",
                        {get_detail<Special::qualname>(vm, self).as<Str>(), address_of(self)});
}

constexpr PropertySpec function_properties[] = {
    {"__name__", get_detail<Special::name>, set_detail<Special::name>},
    {"__qualname__", get_detail<Special::qualname>, set_detail<Special::qualname>},
    {"__doc__", get_detail<Special::doc>, set_detail<Special::doc>},
    {"__module__", get_detail<Special::module>, set_detail<Special::module>},
    {"__annotations__", get_annotations, set_annotations},
    {"__defaults__", get_defaults, set_defaults},
    {"__kwdefaults__", get_keyword_defaults, set_keyword_defaults},
    {"__code__", get_code, set_code},
    {"__closure__", get_closure},
    {"__globals__", [](Vm&, Value self) -> Value { return self.as<Function>()->code->globals; }},
    {"__builtins__", [](Vm& vm, Value) -> Value { return vm.builtins; }},
};

// Code.

void trace_code(Object* self, Tracer& tracer) {
  auto* code = static_cast<Code*>(self);
  tracer.visit(code->name);
  tracer.visit(code->qualified_name);
  tracer.visit(code->filename);
  tracer.visit(code->documentation);
  tracer.visit(code->variable_names);
  tracer.visit(code->free_names);
  tracer.visit(code->globals);
}

Str* code_repr(Vm& vm, Value self) {
  const auto* code = self.as<Code>();
  return format_message(vm, "<code object {} at {}, file \"{}\", line {}>",
                        {code->name, address_of(self), code->filename, code->first_line});
}

// The numbers are those of the `inspect` module's CO_ constants.
Value get_flags(Vm&, Value self) {
  constexpr int has_own_locals = 0x03;
  constexpr int has_star = 0x04;
  constexpr int has_double_star = 0x08;
  constexpr int is_nested = 0x10;
  constexpr int is_awaitable = 0x100;
  constexpr std::array by_kind{0, 0x20, 0x80, 0x200};
  const auto* code = self.as<Code>();
  int flags = by_kind[static_cast<std::size_t>(code->kind)];
  if (!str_equal(code->name, "<module>")) flags |= has_own_locals;
  if ((code->flags & Generator::code_is_awaitable) != 0) flags |= is_awaitable;
  if (code->signature.has_star) flags |= has_star;
  if (code->signature.has_double_star) flags |= has_double_star;
  if (to_utf8(code->qualified_name).find("<locals>") != std::string::npos) flags |= is_nested;
  return Value::small_int(flags);
}

template <auto field>
Value get_code_field(Vm&, Value self) {
  return self.as<Code>()->*field;
}

template <auto count>
Value get_parameter_count(Vm&, Value self) {
  return Value::small_int(self.as<Code>()->signature.*count);
}

Value refuse_bytecode(Vm& vm, Value) {
  return raise(vm, Error::NotImplementedError, "CPython bytecode and its tables are not supported");
}

constexpr PropertySpec code_properties[] = {
    {"co_name", get_code_field<&Code::name>},
    {"co_qualname", get_code_field<&Code::qualified_name>},
    {"co_filename", get_code_field<&Code::filename>},
    {"co_varnames", get_code_field<&Code::variable_names>},
    {"co_freevars", get_code_field<&Code::free_names>},
    {"co_cellvars", [](Vm& vm, Value self) { return vm.engine->cell_names_of(self.as<Code>()); }},
    {"co_argcount", get_parameter_count<&Signature::positional_count>},
    {"co_posonlyargcount", get_parameter_count<&Signature::positional_only_count>},
    {"co_kwonlyargcount", get_parameter_count<&Signature::keyword_only_count>},
    {"co_firstlineno", [](Vm&, Value self) { return Value::small_int(self.as<Code>()->first_line); }},
    {"co_nlocals", [](Vm&, Value self) { return Value::small_int(self.as<Code>()->variable_names->length); }},
    {"co_flags", get_flags},
    {"co_code", refuse_bytecode},
    {"co_consts", refuse_bytecode},
    {"co_names", refuse_bytecode},
};

// Cells.

Value construct_cell(Vm& vm, Class*, Arguments arguments) {
  std::array<Value, 1> contents;
  MUST(bind_native(vm, "cell(contents=, /)", arguments, contents));
  return new_cell(vm, contents[0]);
}

Str* cell_repr(Vm& vm, Value self) {
  const Value contents = self.as<Cell>()->value;
  if (!contents) return format_message(vm, "<cell at {}: empty>", {address_of(self)});
  return format_message(vm, "<cell at {}: {} object at {}>",
                        {address_of(self), type_name(vm, contents), address_of(contents)});
}

Value compare_cells(Vm& vm, Comparison comparison, Value self, Value other) {
  if (!other.is<Cell>()) return Value::not_implemented();
  const Value left = self.as<Cell>()->value;
  const Value right = other.as<Cell>()->value;
  if (left && right) return compare(vm, comparison, left, right);
  return Value::boolean(apply_comparison(comparison, static_cast<bool>(left), static_cast<bool>(right)));
}

Value get_contents(Vm& vm, Value self) {
  const Value contents = self.as<Cell>()->value;
  return contents ? contents : raise(vm, Error::ValueError, "Cell is empty");
}

bool set_contents(Vm&, Value self, Value value) {
  self.as<Cell>()->value.set(self.as_object(), value);
  return true;
}

constexpr PropertySpec cell_properties[] = {{"cell_contents", get_contents, set_contents}};

}  // namespace

constinit const TypeSpec function_type{
    .name = "function",
    .layout = Layout::function,
    .has_attributes = true,
    .trace = trace_function,
    .construct = construct_function,
    .repr = function_repr,
    .call = [](Vm& vm, Value self, Arguments arguments) { return call(vm, self, arguments); },
    .descriptor_get = [](Vm& vm, Value self, Value instance,
                         Class*) { return instance ? new_bound_method(vm, self, instance) : self; },
    .properties = function_properties,
};

constinit const TypeSpec code_type{
    .name = "code",
    .layout = Layout::code,
    .trace = trace_code,
    .destroy = [](Vm& vm, Object* self) { vm.engine->destroy_code(static_cast<Code*>(self)); },
    .repr = code_repr,
    .properties = code_properties,
};

constinit const TypeSpec cell_type{
    .name = "cell",
    .layout = Layout::cell,
    .is_unhashable = true,
    .trace = [](Object* self, Tracer& tracer) { tracer.visit(static_cast<Cell*>(self)->value); },
    .construct = construct_cell,
    .repr = cell_repr,
    .compare = compare_cells,
    .properties = cell_properties,
};

}  // namespace viper
