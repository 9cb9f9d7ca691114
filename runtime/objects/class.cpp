// Built-in classes, lookup along the MRO, and keeping what is derived from a class up to date.
#include "runtime/objects/class.h"

#include <algorithm>
#include <cstring>

#include "runtime/engine.h"
#include "runtime/gc/tracer.h"
#include "runtime/objects/class_details.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/exception.h"
#include "runtime/objects/generic_alias.h"
#include "runtime/objects/list.h"
#include "runtime/objects/members.h"
#include "runtime/objects/shape_tree.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/operators.h"
#include "runtime/vm_tables.h"

namespace viper {
namespace {

#define VIPER_AS_SPEC_ADDRESS(name) &name##_type,
constexpr const TypeSpec* core_specs[]{VIPER_CORE_TYPES(VIPER_AS_SPEC_ADDRESS)};

std::string_view name_in(const FunctionSpec& function) {
  const std::string_view signature = function.signature;
  return signature.substr(0, signature.find('('));
}

std::string_view after_last_dot(std::string_view name) { return name.substr(name.rfind('.') + 1); }

std::string_view module_part(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? "builtins" : name.substr(0, dot);
}

void note_defined(ClassDetails& details, std::string_view name) {
  if (!is_dunder(name)) return;
  for (std::size_t index = 0; index < overridable_count; ++index) {
    if (name != special_spellings[index]) continue;
    details.named_specials |= special_set(index);
    return;
  }
  const std::string_view stem = name.substr(2, name.size() - 4);
  const std::string_view unprefixed = stem[0] == 'r' || stem[0] == 'i' ? stem.substr(1) : stem;
  for (std::size_t index = 0; index < std::size(operator_stems); ++index)
    if (stem == operator_stems[index] || unprefixed == operator_stems[index])
      details.named_operators |= operator_set(index);
}

void find_named_specials(Class* type) {
  ClassDetails& details = details_of(type);
  details.named_specials = details.named_operators = 0;
  if (const TypeSpec* spec = type->spec) {
    // The methods of these two only spell out what happens when nothing is overridden.
    if (spec == &object_type || spec == &type_type) return;
    for (const auto methods : {spec->methods, spec->more_methods})
      for (const FunctionSpec& method : methods)
        if (method.signature[0] == '_') note_defined(details, name_in(method));
    details.named_specials &= ~details.slot_specials;
    details.named_operators &= ~(type->native->binary_operators | type->native->in_place_operators);
    return;
  }
  for (std::int64_t at = 0; const DictEntry* entry = next_entry(type->attributes, at);)
    if (entry->key.is<Str>() && !entry->key.as<Str>()->is_wide()) note_defined(details, entry->key.as<Str>()->latin1());
}

void find_overridden(Class* type) {
  const Class* native_class = details_of(type).native_class;
  std::uint64_t decided = 0;
  type->overridden = type->overridden_operators = 0;
  for (const Value item : type->mro->span()) {
    const ClassDetails& ancestor = details_of(item.as<Class>());
    // A class may descend from several built-in exceptions, of which `native` speaks for only one.
    const bool is_foreign = ancestor.slot_specials != 0 && !is_subclass(native_class, &ancestor);
    type->overridden |= (ancestor.named_specials | (is_foreign ? ancestor.slot_specials : 0)) & ~decided;
    type->overridden_operators |= ancestor.named_operators;
    decided |= ancestor.named_specials | ancestor.slot_specials;
  }
}

Value iterate_self(Vm&, Value self) { return self; }

// Most exception classes differ from their base only in name, and every VM has some seventy of them.
bool adds_no_slots_to_exception(const TypeSpec& spec) {
  constexpr std::size_t first = offsetof(TypeSpec, trace);
  constexpr std::size_t size = offsetof(TypeSpec, methods) - first;
  constexpr char nothing[size]{};
  return spec.layout == Layout::exception &&
         std::memcmp(reinterpret_cast<const char*>(&spec) + first, nothing, size) == 0;
}

// The result lives in the heap, since the heap still needs it when the rest of the Vm is gone.
const TypeSpec* fill_in_slots(Vm& vm, const TypeSpec& spec, const TypeSpec* base) {
  if (base != nullptr && adds_no_slots_to_exception(spec)) return base;
  auto& filled = *new (allocate_buffer(vm, sizeof(TypeSpec), BufferContents::bytes)) TypeSpec(spec);
  if (filled.next != nullptr && filled.iterate == nullptr) filled.iterate = iterate_self;
  if (base == nullptr) return &filled;

  const auto inherit = [&](auto... slots) { ((filled.*slots = filled.*slots ? filled.*slots : base->*slots), ...); };
  inherit(&TypeSpec::repr, &TypeSpec::str, &TypeSpec::format);
  if (spec.base == nullptr || spec.base == &object_type) return &filled;

  if (spec.layout == Layout::native) filled.layout = base->layout;
  if (spec.hash == nullptr) inherit(&TypeSpec::is_unhashable, &TypeSpec::hash);
  if (spec.binary == nullptr) inherit(&TypeSpec::binary, &TypeSpec::binary_operators);
  if (spec.in_place == nullptr) inherit(&TypeSpec::in_place, &TypeSpec::in_place_operators);
  if (spec.unary == nullptr) inherit(&TypeSpec::unary, &TypeSpec::unary_operators);
  inherit(&TypeSpec::has_attributes, &TypeSpec::trace, &TypeSpec::destroy, &TypeSpec::forget_dead, &TypeSpec::construct,
          &TypeSpec::initialize, &TypeSpec::truth, &TypeSpec::compare, &TypeSpec::length, &TypeSpec::get_item,
          &TypeSpec::set_item, &TypeSpec::contains, &TypeSpec::iterate, &TypeSpec::next, &TypeSpec::call,
          &TypeSpec::get_attribute, &TypeSpec::set_attribute, &TypeSpec::descriptor_get, &TypeSpec::descriptor_set);
  return &filled;
}

void set_single_base(Vm& vm, Class* type, Class* base) {
  type->bases.set(type, base != nullptr ? new_tuple(vm, {base}) : vm.empty_tuple);
  const std::span<const Value> inherited = base != nullptr ? base->mro->span() : std::span<const Value>();
  Tuple* mro = allocate_tuple(vm, std::ssize(inherited) + 1);
  mro->set(0, type);
  for (std::int64_t index = 1; index < mro->length; ++index) mro->set(index, inherited[index - 1]);
  type->mro.set(type, mro);
}

bool allows_weak_references(Layout layout) {
  switch (layout) {
    case Layout::set:
    case Layout::frozenset:
    case Layout::function:
    case Layout::native_function:
    case Layout::bound_method:
    case Layout::code:
    case Layout::generator:
    case Layout::coroutine:
    case Layout::async_generator:
    case Layout::type:
    case Layout::module:
    case Layout::native: return true;
    default: return false;
  }
}

Class* new_builtin_class(Vm& vm, const TypeSpec& spec, Class* metaclass) {
  Class* base = &spec == &object_type ? nullptr : class_for(vm, spec.base != nullptr ? *spec.base : object_type);
  Class* type = allocate_class(vm, metaclass, intern(vm, after_last_dot(spec.name)), base);
  ClassDetails& details = details_of(type);
  type->spec = &spec;
  type->native = fill_in_slots(vm, spec, base != nullptr ? base->native : nullptr);
  write_barrier_for_all(type);
  details.native_class.set(type, type);
  details.slot_specials = specials_in_slots(spec);
  details.is_immutable = true;
  details.has_dict |= type->native->has_attributes;
  details.has_weak_references = allows_weak_references(type->native->layout);
  set_single_base(vm, type, base);
  link_class(vm, type);
  return type;
}

bool is_core_spec(const TypeSpec& spec) {
  return spec.layout < Layout::native && core_specs[static_cast<std::size_t>(spec.layout)] == &spec;
}

void create_core_class(Vm& vm, Layout layout) {
  if (shape_with_id(vm, exact_shape(layout)) != nullptr) return;
  const TypeSpec& spec = *core_specs[static_cast<std::size_t>(layout)];
  if (spec.base != nullptr) create_core_class(vm, spec.base->layout);
  const bool has_metaclass = layout != Layout::object && layout != Layout::type;
  Class* type = new_builtin_class(vm, spec, has_metaclass ? core_class(vm, Layout::type) : nullptr);
  ShapeNode* shape = new_shape(vm, exact_shape(layout));
  set_shape_type(shape, type);
  if (layout == Layout::function) shape->store_offset = sizeof(Object);
  if (layout == Layout::exception) shape->store_offset = sizeof(Exception);
  type->root_shapes.set(type, shape);
  details_of(type).is_core = true;
  details_of(type).has_dict = shape->store_offset != 0 || layout == Layout::type || layout == Layout::module;
}

Value new_method(Vm& vm, Class* type, const FunctionSpec& spec) {
  const Value function = new_native_function(vm, spec, type, nullptr);
  if (spec.kind == MethodKind::instance) return function;
  return spec.kind == MethodKind::class_method ? new_class_method(vm, function) : new_static_method(vm, function);
}

Dict* builtin_attributes(Vm& vm, Class* type) {
  const TypeSpec& spec = *type->spec;
  Dict* attributes = new_dict(vm);
  const auto add = [&](std::string_view name, Value value) { set_name(vm, attributes, intern(vm, name), value); };
  add_slot_wrappers(vm, type, attributes);
  if (spec.is_unhashable) add("__hash__", Value::none());
  if (spec.is_generic) add("__class_getitem__", new_method(vm, type, generic_subscript_method));
  add("__doc__", Value::none());
  const Class* base = details_of(type).base;
  if (details_of(type).has_dict && !details_of(base).has_dict)
    add("__dict__", new_native_property(vm, dict_property, type));
  for (const auto methods : {spec.methods, spec.more_methods})
    for (const FunctionSpec& method : methods) add(name_in(method), new_method(vm, type, method));
  for (const PropertySpec& property : spec.properties) add(property.name, new_native_property(vm, property, type));
  return attributes;
}

void add_subclass(Vm& vm, Class* base, Class* subclass) {
  ClassDetails& details = details_of(base);
  if (details.subclass_count == details.subclass_capacity) {
    const std::uint32_t capacity = 2 * details.subclass_capacity + 2;
    auto** grown = static_cast<Class**>(allocate_buffer(vm, capacity * sizeof(void*), BufferContents::bytes));
    if (details.subclasses == nullptr) vm.heap.track_weak_holder(base);
    std::copy_n(details.subclasses, details.subclass_count, grown);
    details.subclasses = grown;
    details.subclass_capacity = capacity;
    write_barrier(base, buffer_object(grown));
  }
  details.subclasses[details.subclass_count++] = subclass;
}

template <class Predicate>
void remove_subclasses_if(Class* base, Predicate is_removed) {
  ClassDetails& details = details_of(base);
  Class** const end = std::remove_if(details.subclasses, details.subclasses + details.subclass_count, is_removed);
  details.subclass_count = static_cast<std::uint32_t>(end - details.subclasses);
}

void forget_plans(Vm& vm) {
  if (vm.engine != nullptr) vm.engine->forget_plans();
}

const Value* slot_along_mro(Vm& vm, Class* type, Str* name) {
  Class* holder = find_holder(vm, type, name);
  return holder != nullptr ? &find_name(vm, holder->attributes, name)->value : nullptr;
}

// `isinstance` or `issubclass`, as `hook` says.
Result<bool> check_against(Vm& vm, Value subject, Value classes, Special hook) {
  const bool is_instance_check = hook == Special::instancecheck;
  if (classes.is<Class>() && !class_of(vm, classes)->overrides(hook)) {
    if (is_instance_check) return is_plain_instance_of(vm, subject, classes.as<Class>());
    if (!subject.is<Class>()) return raise(vm, Error::TypeError, "issubclass() arg 1 must be a class");
    return is_subclass(subject.as<Class>(), classes.as<Class>());
  }
  if (is_instance_check && classes == Value(class_of(vm, subject))) return true;
  MUST(check_stack(vm));
  if (classes.is<Tuple>()) {
    MUST(poll(vm));
    for (const Value item : classes.as<Tuple>()->span())
      if (TRY(check_against(vm, subject, item, hook))) return true;
    return false;
  }
  if (const Value method = find_special(vm, classes, hook))
    return truth_of(vm, TRY(call_found(vm, method, classes, {subject})));
  if (is_instance_check)
    return raise(vm, Error::TypeError, "isinstance() arg 2 must be a type, a tuple of types, or a union");
  if (!subject.is<Class>()) return raise(vm, Error::TypeError, "issubclass() arg 1 must be a class");
  return raise(vm, Error::TypeError, "issubclass() arg 2 must be a class, a tuple of classes, or a union");
}

}  // namespace

void create_core_classes(Vm& vm) {
  create_core_class(vm, Layout::object);
  create_core_class(vm, Layout::type);
  for (const Layout layout : {Layout::object, Layout::type})
    set_shape_type(shape_of(vm, core_class(vm, layout)), core_class(vm, Layout::type));
  for (std::size_t index = 0; index < std::size(core_specs); ++index) create_core_class(vm, static_cast<Layout>(index));
}

Class* allocate_class(Vm& vm, Class* metaclass, Str* name, Class* base) {
  auto* type = static_cast<ClassDetails*>(allocate_sole_instance(vm, metaclass, Layout::type, sizeof(ClassDetails)));
  type->name.set(type, name);
  type->qualified_name.set(type, name);
  type->version = ++vm.tables->last_class_version;
  if (base == nullptr) return type;
  const ClassDetails& inherited = details_of(base);
  type->base.set(type, base);
  type->native = base->native;
  type->native_class.set(type, inherited.native_class);
  type->slot_count = inherited.slot_count;
  type->has_dict = inherited.has_dict;
  type->has_weak_references = inherited.has_weak_references;
  return type;
}

void link_class(Vm& vm, Class* type) {
  for (const Value base : type->bases->span()) add_subclass(vm, base.as<Class>(), type);
  find_named_specials(type);
  find_overridden(type);
}

void unlink_class(Class* type) {
  for (const Value base : type->bases->span())
    remove_subclasses_if(base.as<Class>(), [type](const Class* subclass) { return subclass == type; });
}

List* subclasses_of(Vm& vm, Class* type) {
  const ClassDetails& details = details_of(type);
  List* list = new_list(vm, details.subclass_count);  // with room for all, so that none can die on the way
  for (Class* subclass : std::span(details.subclasses, details.subclass_count)) append(vm, list, subclass);
  return list;
}

void trace_class(Object* self, Tracer& tracer) {
  const auto* type = static_cast<ClassDetails*>(self);
  for (const Value value :
       std::initializer_list<Value>{type->name, type->qualified_name, type->bases, type->mro, type->attributes,
                                    type->root_shapes, type->extras, type->base, type->native_class, type->slot_names})
    tracer.visit(value);
  tracer.visit_buffer(type->native);
  tracer.visit_buffer(type->subclasses);
}

void forget_dead_subclasses(Vm&, Object* self) {
  remove_subclasses_if(static_cast<Class*>(self), [](const Class* subclass) { return !Heap::is_live(subclass); });
}

Class* class_for(Vm& vm, const TypeSpec& spec) {
  if (is_core_spec(spec)) return core_class(vm, spec.layout);
  Value& type = vm.state(&spec.layout);  // The address of the spec itself is left for its module to use.
  if (!type) type = new_builtin_class(vm, spec, core_class(vm, Layout::type));
  return type.as<Class>();
}

Class* new_subclass(Vm& vm, std::string_view name, Class* base) {
  Class* type = allocate_class(vm, class_of(vm, base), intern(vm, after_last_dot(name)), base);
  type->attributes.set(type, new_dict(vm));
  details_of(type).is_immutable = module_part(name) == "builtins";
  if (!details_of(type).is_immutable)
    set_name(vm, type->attributes, vm.name(Special::module), intern(vm, module_part(name)));
  set_single_base(vm, type, base);
  link_class(vm, type);
  return type;
}

bool is_subclass(const Class* type, const Class* ancestor) {
  if (type == ancestor) return true;
  for (const Value item : type->mro->span())
    if (item == Value(ancestor)) return true;
  return false;
}

bool is_native(const Vm& vm, Value value, const TypeSpec& spec) {
  const Class* type = class_of(vm, value);
  if (type->spec == &spec) return true;
  for (const Value item : type->mro->span())
    if (item.as<Class>()->spec == &spec) return true;
  return false;
}

Class* class_claimed_by(Vm& vm, Value value) {
  Class* actual = class_of(vm, value);
  if (actual->spec != nullptr && actual->native->get_attribute == nullptr) return actual;
  const Value claimed = TRY(find_attribute(vm, value, vm.name(Special::type)));
  return claimed.is<Class>() ? claimed.as<Class>() : actual;
}

Result<bool> is_plain_instance_of(Vm& vm, Value value, Class* type) {
  if (has_class(vm, value, type)) return true;
  const Class* claimed = TRY(class_claimed_by(vm, value));
  return claimed != class_of(vm, value) && is_subclass(claimed, type);
}

Result<bool> is_instance_of(Vm& vm, Value value, Value classes) {
  return check_against(vm, value, classes, Special::instancecheck);
}

Result<bool> is_subclass_of(Vm& vm, Value type, Value classes) {
  return check_against(vm, type, classes, Special::subclasscheck);
}

Dict* attributes_of(Vm& vm, Class* type) {
  if (!type->attributes) type->attributes.set(type, builtin_attributes(vm, type));
  return type->attributes;
}

Class* find_holder(Vm& vm, Class* type, Str* name, const Class* after) {
  for (const Value item : type->mro->span()) {
    auto* ancestor = item.as<Class>();
    if (after == nullptr && find_name(vm, attributes_of(vm, ancestor), name) != nullptr) return ancestor;
    if (ancestor == after) after = nullptr;
  }
  return nullptr;
}

// The cache holds the address of the value, so that replacing plain data need not touch it.
Value find_in_class(Vm& vm, Class* type, Str* name) {
  VmTables::ClassLookup& lookup = cache_entry(vm.tables->class_lookups, type->version, name);
  if (lookup.name != name || lookup.version != type->version) [[unlikely]] {
    const Value* slot = slot_along_mro(vm, type, name);
    lookup = {name, type->version, slot};
  }
  return lookup.slot != nullptr ? *lookup.slot : Value();
}

void store_in_class(Vm& vm, Class* type, Str* name, Value value) {
  Dict* attributes = attributes_of(vm, type);
  const Value old = get_name(vm, attributes, name);
  if (old == value) return;
  if (value) {
    set_name(vm, attributes, name, value);
  } else {
    static_cast<void>(remove_name(vm, attributes, name));
  }
  const bool is_special = !name->is_wide() && is_dunder(name->latin1());
  if (old && value && !is_special && !is_descriptor(vm, old) && !is_descriptor(vm, value)) return;

  const std::uint64_t overridden = type->overridden;
  if (is_special) find_named_specials(type);
  note_class_changed(vm, type, is_special);
  if (((overridden ^ type->overridden) & descriptor_specials) != 0) note_all_classes_changed(vm);
}

void note_class_changed(Vm& vm, Class* type, bool is_special) {
  // A version newer than this marks a class that was already reached by another path.
  const std::uint32_t last_before = vm.tables->last_class_version;
  bool had_plans = false;
  std::vector<Class*> waiting{type};
  while (!waiting.empty()) {
    ClassDetails& details = details_of(waiting.back());
    waiting.pop_back();
    if (details.version > last_before) continue;
    details.version = ++vm.tables->last_class_version;
    if (is_special) find_overridden(&details);
    // Plans for operators are made without telling the class.
    had_plans |= details.has_plans || (is_special && details.has_instances);
    details.has_plans = false;
    details.changed.fire(vm);
    waiting.insert(waiting.end(), details.subclasses, details.subclasses + details.subclass_count);
  }
  ++vm.tables->plan_epoch;
  if (had_plans) forget_plans(vm);
}

void note_root_shape_changed(Vm& vm, Class* type) {
  type->changed.fire(vm);
  if (details_of(type).has_plans) forget_plans(vm);
  details_of(type).has_plans = false;
}

void note_all_classes_changed(Vm& vm) { note_class_changed(vm, core_class(vm, Layout::object), false); }

std::uint16_t estimate_attributes(Vm& vm, Class* type) {
  if (!details_of(type).has_dict) return 0;
  std::int64_t stored = 0;
  std::int64_t annotated = 0;
  for (const Value item : type->mro->span()) {
    const auto* ancestor = item.as<Class>();
    if (ancestor->spec != nullptr) continue;
    const Value initializer = get_name(vm, ancestor->attributes, vm.name(Special::init));
    if (initializer.is<Function>()) stored += initializer.as<Function>()->code->expected_attributes;
    const Value annotations = get_name(vm, ancestor->attributes, vm.name(Special::annotations));
    if (annotations.is<Dict>()) annotated += annotations.as<Dict>()->length;
  }
  std::int64_t estimate = std::max<std::int64_t>(stored, annotated) - details_of(type).slot_count;
  // A plain class that declares nothing is likely to be given its attributes from outside.
  if (stored == 0 && annotated == 0 && type->native->layout == Layout::object) estimate = 4;
  return static_cast<std::uint16_t>(std::clamp<std::int64_t>(estimate, 0, most_inline_attributes));
}

bool have_same_layout(const Class* first, const Class* second) {
  const auto nearest_with_slots = [](const Class* type) {
    while (type->spec == nullptr && !details_of(type).slot_names) type = details_of(type).base;
    return &details_of(type);
  };
  if (details_of(first).has_dict != details_of(second).has_dict) return false;
  if (details_of(first).has_weak_references != details_of(second).has_weak_references) return false;
  while (true) {
    const ClassDetails* left = nearest_with_slots(first);
    const ClassDetails* right = nearest_with_slots(second);
    if (left == right) return true;
    if (!left->slot_names || !right->slot_names) return false;
    if (!std::ranges::equal(left->slot_names->span(), right->slot_names->span())) return false;
    first = left->base;
    second = right->base;
  }
}

Value module_name_of(Vm& vm, Class* type) {
  if (type->spec != nullptr) return intern(vm, module_part(type->spec->name));
  const Value name = get_name(vm, type->attributes, vm.name(Special::module));
  return !name && details_of(type).is_immutable ? intern(vm, "builtins") : name;
}

Str* full_name_of(Vm& vm, Class* type) {
  const Value module = module_name_of(vm, type);
  if (!module.is<Str>() || str_equal(module.as<Str>(), "builtins")) return type->name;
  return format_message(vm, "{}.{}", {module.as<Str>(), type->qualified_name});
}

}  // namespace viper
