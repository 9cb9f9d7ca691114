// Records globals, cells and the making of closures.
#include "jit/recorder/recorder.h"
#include "runtime/objects/cell_names.h"

namespace viper::jit {

// What a global or a class's attribute holds: a constant for as long as it seldom changes. May be empty.
Ref Recorder::read_name(NameCell* cell) {
  keep(cell);
  if (!cell->is_mutable()) {
    depend_on(cell->changed);
    return reference(cell->value());
  }
  const Ref loaded = load(load(reference(cell), member::name_slot), named_at(0, Region::name_value, cell->name));
  assume_kind(loaded, cell->kind);
  if (cell->kind.bits == KindBit::anything) observe(is_same(loaded, Value()));
  return loaded;
}

void Recorder::record_load_global(NameCell* cell) {
  Ref found = read_name(cell);
  if (!value(found) && cell->builtin) found = read_name(cell->builtin);
  value(found) ? complete(found) : complete_call(helper::load_global, {reference(cell)});
}

void Recorder::record_store_global(NameCell* cell, Ref stored) {
  if (cell->is_mutable() && cell->value() && cell->kind.admits(value(stored)) && !is_generic()) {
    static_cast<void>(read_name(cell));  // It must not have been deleted.
    stored = fit_to_kind(stored, cell->kind);
    store(load(reference(cell), member::name_slot), named_at(0, Region::name_value, cell->name), stored);
    barrier(reference(cell->dict.get()), stored);
  } else if (!cell->is_mutable() && cell->value() && cell->value() != value(stored) && !is_spoiled) {
    // About to keep changing, most likely: better to trace it once it is mutable.
    call(helper::store_global, {reference(cell), stored});
    is_spoiled = true;
  } else {
    call(helper::store_global, {reference(cell), stored});
  }
  advance();
}

// The name of a comprehension's variable is not known.
Member Recorder::cell_value(const Tuple* names, std::int64_t index) {
  constexpr std::size_t offset = offsetof(Cell, value);
  if (index >= names->length || may_have_renamed_cells(vm)) return reference_at(offset, Region::cell);
  depend_on(vm.function_changed);
  return named_at(offset, Region::cell, names->at(index).as<Str>());
}

void Recorder::record_load_cell(Ref cell, Member place, const Helper& complain) {
  const Ref contents = load(cell, place);
  if (!observe(is_same(contents, Value()))) return complete(contents);
  call(complain, {reference(top().code->constant(instruction().d))});
  unwind_pending();
}

void Recorder::record_make_function(const Instruction& at) {
  Bytecode* code = interpreter_of(vm).nested_code(top().code, at.d);
  if (code == nullptr) return abandon("a function could not be loaded");
  const std::size_t size = sizeof(Function) + code->free_count * sizeof(Value);
  if (size > largest_cell) return abandon("a closure is too big");
  const Ref function = allocate(Layout::function, size);
  store(function, member::function_code, reference(code));
  int source = at.b;
  if (at.flags != 0) {
    // The compiler passes None as a constant, but that may be forgotten across a label.
    for (const Member detail : {member::function_defaults, member::keyword_defaults, member::function_details}) {
      const Ref given = slot(source++);
      if (!observe(is_same(given, Value::none()))) store(function, detail, given);
    }
  }
  for (std::size_t index = 0; index < code->free_count; ++index)
    store(function, member::function_cell(index), slot(source++));
  complete(function);
}

}  // namespace viper::jit
