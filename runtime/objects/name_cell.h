// A name in a module's or class's dict, watched so that caches and traces need not look it up.
//
// The dict stays the only storage. Once it has cells, it tells them of each change, and of each move of its entries.
#pragma once

#include "runtime/vm.h"

namespace viper {

struct DictEntry;

struct NameCell : Object {
  static constexpr Layout own_layout = Layout::name_cell;
  // A cell that changes this often under compiled code stops being folded into it.
  static constexpr std::uint8_t changes_until_mutable = 2;

  Value* slot;  // the entry's value, or `absent` below
  Field<Dict*> dict;
  Field<Str*> name;
  Field<NameCell*> builtin;  // for a global: the same name in `builtins`, set by `global_cell`
  Value absent;              // always empty

  Kind kind;             // of all that the name has held; `anything` once it has been deleted
  Watchpoint changed;    // fires on every change of the value, to or from absence too
  std::uint8_t changes;  // since the cell was made, not counting the first binding; stops at the limit

  Value value() const { return *slot; }
  bool is_mutable() const { return changes >= changes_until_mutable; }
};

// The cell for an interned name, present or not. The dict keeps it alive.
NameCell* cell_for(Vm& vm, Dict* dict, Str* name);
NameCell* global_cell(Vm& vm, Dict* globals, Str* name);

// For dict.cpp, when `dict->cells` is set. An empty value means that the key is being removed.
void note_cell_change(Vm& vm, Dict* dict, Value key, Value new_value);
void note_cell_entry(Vm& vm, Dict* dict, DictEntry& added);
void refresh_cell_slots(Vm& vm, Dict* dict);

}  // namespace viper
