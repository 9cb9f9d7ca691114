// Where the fields of the runtime's objects are, and which of them can alias.
#pragma once

#include <cstddef>

#include "jit/trace/descriptors.h"
#include "runtime/objects/bytes.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/exception.h"
#include "runtime/objects/generator.h"
#include "runtime/objects/iterators.h"
#include "runtime/objects/list.h"
#include "runtime/objects/name_cell.h"
#include "runtime/objects/range.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"

namespace viper::jit {

// A Place, and the type of what it holds.
struct Member {
  Place place;
  Type type;
};

constexpr Member reference_at(std::size_t offset, Region region = Region::immutable, std::uint8_t name = 0) {
  return {{static_cast<std::int32_t>(offset), region, 8, name}, Type::reference};
}
constexpr Member integer_at(std::size_t offset, Region region = Region::immutable, std::uint8_t size = 8) {
  return {{static_cast<std::int32_t>(offset), region, size}, Type::integer};
}
constexpr Member length_at(std::size_t offset, Region region = Region::immutable) {
  return {{static_cast<std::int32_t>(offset), region, 8, 0, 1}, Type::integer};
}
inline Member named_at(std::size_t offset, Region region, const Str* interned) {
  return reference_at(offset, region, static_cast<std::uint8_t>(word_of(interned) * 0x9E37'79B9'7F4A'7C15 >> 56));
}

namespace member {

inline constexpr Member layout = integer_at(offsetof(Object, layout), Region::immutable, 1);
inline constexpr Member fixed_flags = integer_at(offsetof(Object, flags), Region::immutable, 1);

inline constexpr Member pending = reference_at(offsetof(Vm, execution.pending), Region::execution);
inline constexpr Member handled = reference_at(offsetof(Vm, execution.handled), Region::handled);
// Every call puts it back as it found it.
inline constexpr Member depth_left = integer_at(offsetof(Vm, execution.depth_left));

inline constexpr Member list_kind = integer_at(offsetof(List, flags), Region::list_kind, 1);
inline constexpr Member list_length = length_at(offsetof(List, length), Region::list_length);
inline constexpr Member list_items = reference_at(offsetof(List, items), Region::list_storage);
inline constexpr Member list_capacity = length_at(offsetof(List, capacity), Region::list_storage);
inline constexpr Member list_item = reference_at(0, Region::list_item);
inline constexpr Member tuple_length = length_at(offsetof(Tuple, length));
inline constexpr Member tuple_items = reference_at(sizeof(Tuple));
constexpr Member tuple_item(std::size_t index) { return reference_at(sizeof(Tuple) + index * sizeof(Value)); }
inline constexpr Member str_length = length_at(offsetof(Str, length));
inline constexpr Member str_data = integer_at(offsetof(Str, data));
inline constexpr Member narrow_character = integer_at(0, Region::immutable, 1);
inline constexpr Member wide_character = integer_at(0, Region::immutable, 4);

inline constexpr Member bytes_items = integer_at(sizeof(Bytes), Region::immutable, 1);

// A set keeps its length where a dict does.
inline constexpr Member table_length = length_at(offsetof(Dict, length), Region::table);
inline constexpr Member dict_used = length_at(offsetof(Dict, used), Region::table);
inline constexpr Member dict_entries = reference_at(offsetof(Dict, entries), Region::table);
inline constexpr Member dict_index = reference_at(offsetof(Dict, index), Region::table);
inline constexpr Member dict_cells = reference_at(offsetof(Dict, cells), Region::table);
inline constexpr Member entry_key = reference_at(offsetof(DictEntry, key), Region::table);
inline constexpr Member entry_value = reference_at(offsetof(DictEntry, value), Region::dict_value);
inline constexpr Member view_dict = reference_at(offsetof(DictView, dict));

inline constexpr Member range_start = reference_at(offsetof(viper::Range, start));
inline constexpr Member range_stop = reference_at(offsetof(viper::Range, stop));
inline constexpr Member range_step = reference_at(offsetof(viper::Range, step));

inline constexpr Member numbered_iterator = reference_at(offsetof(Enumerate, iterator));
inline constexpr Member numbered_count = reference_at(offsetof(Enumerate, count), Region::iterator);
inline constexpr Member zipped = reference_at(offsetof(Zip, iterators));

inline constexpr Member name_slot = integer_at(offsetof(NameCell, slot), Region::name_slot);
// Assigning either fires `Vm::function_changed`.
inline constexpr Member function_code = reference_at(offsetof(Function, code));
inline constexpr Member function_defaults = reference_at(offsetof(Function, defaults));
inline constexpr Member keyword_defaults = reference_at(offsetof(Function, keyword_defaults));
inline constexpr Member function_details = reference_at(offsetof(Function, details));
constexpr Member function_cell(std::size_t index) { return reference_at(sizeof(Function) + index * sizeof(Value)); }
inline constexpr Member plain_arity = integer_at(offsetof(Code, plain_arity), Region::immutable, 4);
inline constexpr Member method_function = reference_at(offsetof(BoundMethod, function));
inline constexpr Member method_self = reference_at(offsetof(BoundMethod, self));

inline constexpr Member generator_state = integer_at(offsetof(Generator, state), Region::generator);
inline constexpr Member generator_code = reference_at(offsetof(Generator, code));
inline constexpr Member generator_function = reference_at(offsetof(Generator, function));
inline constexpr Member generator_slot_count = integer_at(offsetof(Generator, slot_count));
inline constexpr Member generator_flags = integer_at(offsetof(Generator, flags), Region::generator, 1);
constexpr Member generator_slot(std::size_t index) {
  return reference_at(sizeof(Generator) + index * sizeof(Value), Region::generator);
}

inline constexpr Member exception_arguments = reference_at(offsetof(Exception, arguments), Region::exception);
inline constexpr Member exception_traceback = reference_at(offsetof(Exception, traceback), Region::exception);

}  // namespace member

}  // namespace viper::jit
