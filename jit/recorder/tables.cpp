// Records dicts and sets.
#include <algorithm>

#include "jit/recorder/recorder.h"
#include "jit/trace/execute.h"
#include "runtime/objects/set.h"

namespace viper::jit {
namespace {

using enum Opcode;

constexpr std::int64_t most_small_entries = 6;

Member at_entry(std::int64_t position, Member part) {
  part.place.offset += static_cast<std::int32_t>(position * sizeof(DictEntry));
  return part;
}

// Whether it has a few keys, all exact strings, and no deleted entry.
bool is_small_record(const Dict* dict) {
  return dict->used == dict->length && dict->used <= most_small_entries &&
         std::all_of(dict->entries, dict->entries + dict->used,
                     [](const DictEntry& entry) { return entry.key.is_exact<Str>(); });
}

}  // namespace

// A dict with a few constant string keys shares one allocation with its table, so that it can be virtual. The runtime
// lays out a model, and the trace copies that. Ref::none for any other dict.
Ref Recorder::new_dict(Refs keys_and_values) {
  const std::int64_t count = std::ssize(keys_and_values) / 2;
  if (count == 0) return allocate(Layout::dict, sizeof(Dict));
  Dict* model = viper::new_dict(vm);
  for (std::int64_t position = 0; position < count; ++position) {
    const Ref key = keys_and_values[2 * position];
    if (!is_constant(key) || !value(key).is_exact<Str>()) return Ref::none;
    set_name(vm, model, value(key).as<Str>(), Value::none());
  }
  if (model->length != count || !is_small_record(model)) return Ref::none;

  const std::size_t index_offset = word_of(model->index) - word_of(model->entries);
  const std::size_t table_size = index_offset + (model->index_mask + 1) * sizeof(std::int32_t);
  const Ref dict = allocate(Layout::dict, sizeof(Dict) + table_size);
  const auto copy = [&](Ref target, const void* source, std::size_t offset) {
    const Member word = integer_at(offset, Region::table);
    if (const Word bits = load_from(word_of(source), word.place); bits != 0)
      store(target, word, constant(Type::integer, bits));
  };
  const Ref entries = emit({interior, {dict}, sizeof(Dict)});
  store(dict, member::table_length, integer(count));
  store(dict, member::dict_used, integer(count));
  store(dict, member::dict_entries, entries);
  store(dict, member::dict_index, emit({interior, {dict}, sizeof(Dict) + index_offset}));
  copy(dict, model, offsetof(Dict, capacity));
  for (std::size_t offset = index_offset; offset < table_size; offset += sizeof(Word))
    copy(entries, model->entries, offset);
  for (std::int64_t position = 0; position < count; ++position) {
    copy(entries, model->entries, position * sizeof(DictEntry));
    store(entries, at_entry(position, member::entry_key), keys_and_values[2 * position]);
    store(entries, at_entry(position, member::entry_value), keys_and_values[2 * position + 1]);
  }
  return dict;
}

Ref Recorder::entry_part(Ref dict, Ref position, Member part) {
  const Ref entries = load(dict, member::dict_entries);
  if (is_constant(position)) return load(entries, at_entry(number(position), part));
  return load(entries, apply(int_multiply, position, sizeof(DictEntry) / sizeof(Word)), part);
}

// For `**dict`: adds the values, and gives their names. Null unless the dict is small and its keys are interned.
Tuple* Recorder::spread_keywords(Ref dict, std::vector<Ref>& values) {
  const Dict* concrete = value(dict).as<Dict>();
  if (!is_small_record(concrete)) return nullptr;
  Tuple* names = allocate_tuple(vm, concrete->used);
  for (std::int64_t position = 0; position < names->length; ++position) {
    names->set(position, intern(vm, concrete->entries[position].key.as<Str>()));
    if (names->at(position) != concrete->entries[position].key) return nullptr;
  }
  guard_shape(dict);
  promote(load(dict, member::dict_used));
  for (std::int64_t position = 0; position < names->length; ++position) {
    promote(entry_part(dict, integer(position), member::entry_key));
    values.push_back(entry_part(dict, integer(position), member::entry_value));
  }
  return names;
}

bool Recorder::guard_dict(Ref dict, Special unless_overridden) {
  if (!value(dict).is<Dict>() || class_of(vm, value(dict))->overrides(unless_overridden)) return false;
  guard_shape(dict);
  return true;
}

// The address of the entry or else 0, in a dict or set that has been guarded; Ref::none if that takes script code.
Ref Recorder::find_key(Ref table, Ref key) {
  const Helper* helper = value(table).is<Dict>() ? &helper::find_plain_key : &helper::find_member;
  if (helper == &helper::find_plain_key && chain() < 2) {
    if (guard_exact<Str>(key)) helper = &helper::find_str_key;
    if (value(key).is_small_int()) {
      key = as_small_int(key);
      helper = &helper::find_int_key;
    }
  }
  const Ref entry = call(*helper, {table, key});
  return observe(apply(int_equal, entry, key_is_not_plain)) ? Ref::none : entry;
}

bool Recorder::add_member(Ref set, Ref key) {
  const Ref entry = guard_exact<Set>(set) ? find_key(set, key) : Ref::none;
  if (entry == Ref::none || observe(entry)) return entry != Ref::none;
  if (!may_copy_unchecked(load(set, member::table_length))) return false;
  call(helper::insert_member, {set, key});
  return true;
}

// A constant key is looked for first at the position where it is now, which takes no hashing.
Recorder::Lookup Recorder::look_up(Ref dict, Ref key) {
  using enum Lookup::Outcome;
  auto* concrete = value(dict).as<Dict>();
  if (is_constant(key) && value(key).is_exact<Str>() && chain() == 0) {
    const DictEntry* entry = find_name(vm, concrete, value(key).as<Str>());
    const std::int64_t position = entry != nullptr ? entry - concrete->entries : -1;
    if (entry != nullptr && entry->key == value(key) && position < 1024) {
      observe(apply(int_less, integer(position), load(dict, member::dict_used)));
      promote(entry_part(dict, integer(position), member::entry_key));
      return {found, load(dict, member::dict_entries), at_entry(position, member::entry_value)};
    }
    if (entry == nullptr && opcode_of(dict) == Opcode::allocate && is_small_record(concrete)) {
      promote(load(dict, member::dict_used));
      for (std::int64_t other = 0; other < concrete->used; ++other)
        promote(entry_part(dict, integer(other), member::entry_key));
      return {absent};
    }
  }
  const Ref entry = find_key(dict, key);
  if (entry == Ref::none) return {needs_script};
  return observe(entry) ? Lookup{found, entry, member::entry_value} : Lookup{absent};
}

// Completes the instruction, or gives false.
bool Recorder::get_from_dict(Ref dict, Ref key) {
  if (!guard_dict(dict, Special::getitem)) return false;
  const Lookup lookup = look_up(dict, key);
  if (lookup.outcome == Lookup::Outcome::needs_script) return false;
  if (lookup.outcome == Lookup::Outcome::found) {
    complete(load(lookup.base, lookup.value));
  } else if (value(dict).is_exact<Dict>()) {
    call(helper::raise_key_error, {key});
    unwind_pending();
  } else {
    Function* missing = script_method(dict, Special::missing);
    return missing != nullptr && call_function(missing, {dict, key});
  }
  return true;
}

// Whether changing its table is all that there is to changing it.
bool Recorder::guard_changeable_dict(Ref dict) {
  return class_of(vm, value(dict))->native->set_item == dict_type.set_item && guard_dict(dict, Special::setitem) &&
         observe(is_same(load(dict, member::dict_cells), Value()));
}

bool Recorder::set_in_dict(Ref dict, Ref key, Ref stored) {
  if (!guard_changeable_dict(dict)) return false;
  const Lookup lookup = look_up(dict, key);
  if (lookup.outcome == Lookup::Outcome::absent) {
    if (!may_copy_unchecked(load(dict, member::table_length))) return false;
    call(helper::insert_key, {dict, key, stored});
  }
  if (lookup.outcome == Lookup::Outcome::found) {
    store(lookup.base, lookup.value, stored);
    barrier(dict, stored);
  }
  return lookup.outcome != Lookup::Outcome::needs_script;
}

}  // namespace viper::jit
