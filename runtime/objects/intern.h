// The table behind `intern`. It is weak: a string that only the table refers to dies at a major collection.
#pragma once

#include "runtime/vm.h"

namespace viper {

struct InternTable;

InternTable* new_intern_table();
void delete_intern_table(InternTable* table);
InternTable*& intern_table(Vm& vm);

// Strings interned since the last collection are roots of a minor one, so that only a major one sweeps the table.
void trace_interned(Vm& vm, Tracer& tracer, bool major);
void forget_dead_interned(Vm& vm, bool major);

}  // namespace viper
