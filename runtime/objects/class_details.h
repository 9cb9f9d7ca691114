// What the files that implement classes share, beyond what the interpreter and the JIT see in class.h.
#pragma once

#include "runtime/objects/class.h"

namespace viper {

#define VIPER_AS_SPELLING(enumerator, spelling) "__" #spelling "__",
inline constexpr std::string_view special_spellings[]{VIPER_OVERRIDABLE_NAMES(VIPER_AS_SPELLING)
                                                          VIPER_OTHER_NAMES(VIPER_AS_SPELLING)};
inline constexpr std::size_t overridable_count = static_cast<std::size_t>(Special::index);

#define VIPER_AS_STEM(enumerator, symbol, stem) #stem,
inline constexpr std::string_view operator_stems[]{VIPER_BINARY_OPERATORS(VIPER_AS_STEM)};

template <class... Specials>
constexpr std::uint64_t special_set(Specials... specials) {
  return (std::uint64_t{0} | ... | (std::uint64_t{1} << static_cast<unsigned>(specials)));
}
inline constexpr std::uint64_t descriptor_specials = special_set(Special::get, Special::set, Special::remove);

constexpr bool is_dunder(std::string_view name) {
  return name.size() > 4 && name.starts_with("__") && name.ends_with("__");
}

inline constexpr std::uint16_t most_inline_attributes = 64;

// Every Class is one of these.
struct ClassDetails : Class {
  Field<Class*> base;          // the one of `bases` whose layout instances have; null for `object`
  Field<Class*> native_class;  // the nearest built-in ancestor, or the class itself
  Field<Tuple*> slot_names;    // of its own `__slots__`, sorted; null if there are none
  std::uint32_t slot_count;    // those of its ancestors too

  Class** subclasses;  // a buffer that does not keep them alive
  std::uint32_t subclass_count;
  std::uint32_t subclass_capacity;

  // The special methods that this very class defines: as slots of its TypeSpec, and as attributes.
  std::uint64_t slot_specials;
  std::uint64_t named_specials;
  std::uint16_t named_operators;

  std::uint16_t shape_count;
  std::uint8_t growths;  // how often `expected_attributes` was found too small
  bool is_outgrown;      // it was, and no instance has been made since

  bool is_core;
  bool is_immutable;
  bool has_dict;             // instances take any attribute
  bool has_weak_references;  // instances may be referred to weakly
  bool has_instances;        // ever
  bool has_plans;            // the engine may have cached a plan for it since it last changed
};

inline ClassDetails& details_of(Class* type) { return *static_cast<ClassDetails*>(type); }
inline const ClassDetails& details_of(const Class* type) { return *static_cast<const ClassDetails*>(type); }

void create_core_classes(Vm& vm);
// A class that inherits all from `base`. The caller sets its bases and MRO, and then calls `link_class`.
Class* allocate_class(Vm& vm, Class* metaclass, Str* name, Class* base);
void link_class(Vm& vm, Class* type);
void unlink_class(Class* type);
List* subclasses_of(Vm& vm, Class* type);
void trace_class(Object* self, Tracer& tracer);
void forget_dead_subclasses(Vm& vm, Object* self);

// The first class along the MRO of `type` whose own dict has the name, or null. `after` and all before it are skipped.
Class* find_holder(Vm& vm, Class* type, Str* name, const Class* after = nullptr);
// Changes the class's own dict, whether or not scripts may. An empty value deletes. `name` is interned.
void store_in_class(Vm& vm, Class* type, Str* name, Value value);
// Drops what is cached about the class and its descendants, and works out their `overridden` again.
void note_class_changed(Vm& vm, Class* type, bool is_special);
void note_root_shape_changed(Vm& vm, Class* type);
// For when some class attribute may have become another kind of descriptor, without any class being assigned to.
void note_all_classes_changed(Vm& vm);

std::uint16_t estimate_attributes(Vm& vm, Class* type);
bool have_same_layout(const Class* first, const Class* second);

Value module_name_of(Vm& vm, Class* type);  // empty if it has none
// "module.Outer.Inner", without the module if that is `builtins`.
Str* full_name_of(Vm& vm, Class* type);
// Its `__class__`, which for a proxy is not its class.
Class* class_claimed_by(Vm& vm, Value value);
// What `isinstance` says when no metaclass interferes.
Result<bool> is_plain_instance_of(Vm& vm, Value value, Class* type);

// In class_creation.cpp.
Value construct_class(Vm& vm, Class* metaclass, Arguments arguments);
Tuple* linearize(Vm& vm, Class* type, Tuple* bases);
[[nodiscard]] bool assign_bases(Vm& vm, Class* type, Tuple* bases);

// In slot_wrappers.cpp.
std::uint64_t specials_in_slots(const TypeSpec& spec);
void add_slot_wrappers(Vm& vm, Class* type, Dict* attributes);
// The class that `owner.__new__(class, ...)` is asked to instantiate, if that is safe.
Class* class_to_construct(Vm& vm, Class* owner, Arguments arguments);

}  // namespace viper
