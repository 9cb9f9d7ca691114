// Keeps the cells of a dict in step with its entries.
#include "runtime/objects/name_cell.h"

#include "runtime/builtins/builtins.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/str.h"

namespace viper {
namespace {

NameCell* find_cell(Vm& vm, Dict* dict, Value key) {
  return key.is<Str>() ? get_name(vm, dict->cells, key.as<Str>()).as<NameCell>() : nullptr;
}

void find_slot(Vm& vm, NameCell* cell) {
  DictEntry* entry = find_name(vm, cell->dict, cell->name);
  cell->slot = entry != nullptr ? &entry->value : &cell->absent;
}

}  // namespace

NameCell* cell_for(Vm& vm, Dict* dict, Str* name) {
  if (!dict->cells) dict->cells.set(dict, new_dict(vm));
  if (const Value known = get_name(vm, dict->cells, name)) return known.as<NameCell>();
  auto* cell = allocate<NameCell>(vm);
  cell->dict.set(cell, dict);
  cell->name.set(cell, name);
  find_slot(vm, cell);
  if (cell->value()) cell->kind.note(vm, cell, cell->value());
  set_name(vm, dict->cells, name, cell);
  return cell;
}

NameCell* global_cell(Vm& vm, Dict* globals, Str* name) {
  NameCell* cell = cell_for(vm, globals, name);
  if (cell->builtin) return cell;
  // The VM's own builtins last for ever, so a cell for each name that any script uses would be a leak.
  // Should they gain this name later, the load that finds it makes the cell.
  Dict* builtins = builtins_for(vm, globals);
  if (builtins != vm.builtins || get_name(vm, builtins, name)) cell->builtin.set(cell, cell_for(vm, builtins, name));
  return cell;
}

void note_cell_change(Vm& vm, Dict* dict, Value key, Value new_value) {
  NameCell* cell = find_cell(vm, dict, key);
  if (cell == nullptr || cell->value() == new_value) return;
  const bool is_first_binding = cell->kind.bits == 0;
  if (!is_first_binding && !cell->is_mutable()) ++cell->changes;
  if (new_value) {
    cell->kind.note(vm, cell, new_value);
  } else {
    cell->slot = &cell->absent;
    if (cell->kind.bits != KindBit::anything) cell->kind.widened.fire(vm);
    cell->kind.bits = KindBit::anything;
  }
  cell->changed.fire(vm);
}

void note_cell_entry(Vm& vm, Dict* dict, DictEntry& added) {
  if (NameCell* cell = find_cell(vm, dict, added.key)) cell->slot = &added.value;
}

void refresh_cell_slots(Vm& vm, Dict* dict) {
  for (std::int64_t at = 0; const DictEntry* entry = next_entry(dict->cells, at);)
    find_slot(vm, entry->value.as<NameCell>());
}

}  // namespace viper
