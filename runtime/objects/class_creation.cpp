// Makes the classes that scripts define: the `class` statement, and `type(name, bases, namespace)`.
#include <algorithm>
#include <vector>

#include "runtime/engine.h"
#include "runtime/objects/class_details.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/exception.h"
#include "runtime/objects/list.h"
#include "runtime/objects/members.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

Class* most_derived_metaclass(Vm& vm, Class* metaclass, const Tuple* bases) {
  for (const Value base : bases->span()) {
    Class* candidate = class_of(vm, base);
    if (is_subclass(metaclass, candidate)) continue;
    if (!is_subclass(candidate, metaclass))
      return raise(vm, Error::TypeError,
                   "metaclass conflict: the metaclass of a derived class must be a (non-strict) subclass of the "
                   "metaclasses of all its bases");
    metaclass = candidate;
  }
  return metaclass;
}

// The nearest ancestor that adds to the layout. All built-in exceptions share one.
Class* solid_ancestor(Vm& vm, Class* type) {
  while (type->spec == nullptr && !details_of(type).slot_names) type = details_of(type).base;
  return type->spec != nullptr && type->native->layout == Layout::exception ? core_class(vm, Layout::exception) : type;
}

// The base whose layout contains those of all the others.
Class* best_base(Vm& vm, const Tuple* bases) {
  Class* best = nullptr;
  for (const Value item : bases->span()) {
    if (!item.is<Class>()) return raise(vm, Error::TypeError, "bases must be types");
    auto* base = item.as<Class>();
    if (base->spec != nullptr && !base->spec->can_subclass)
      return raise(vm, Error::TypeError, "type '{}' is not an acceptable base type", base->spec->name);
    if (best != nullptr) {
      if (is_subclass(solid_ancestor(vm, best), solid_ancestor(vm, base))) continue;
      if (!is_subclass(solid_ancestor(vm, base), solid_ancestor(vm, best)))
        return raise(vm, Error::TypeError, "multiple bases have instance lay-out conflict");
    }
    best = base;
  }
  return best;
}

Failure raise_inconsistent_order(Vm& vm, const std::vector<std::span<const Value>>& orders) {
  std::vector<Value> heads;
  std::string names;
  for (const auto order : orders) {
    if (order.empty() || std::ranges::count(heads, order.front()) != 0) continue;
    names += heads.empty() ? "" : ", ";
    names += to_utf8(order.front().as<Class>()->name);
    heads.push_back(order.front());
  }
  return raise(vm, Error::TypeError, "Cannot create a consistent method resolution\norder (MRO) for bases {}", names);
}

Str* mangle(Vm& vm, const Str* class_name, Str* name) {
  const std::string text = to_utf8(name);
  const std::string owner = to_utf8(class_name);
  const std::size_t start = owner.find_first_not_of('_');
  if (!text.starts_with("__") || text.ends_with("__") || start == std::string::npos) return intern(vm, name);
  return intern(vm, "_" + owner.substr(start) + text);
}

struct DeclaredSlots {
  List* names = nullptr;  // mangled and sorted
  bool wants_dict = false;
  bool wants_weak_references = false;
};

bool declare_slot(Vm& vm, Class* type, Value item, DeclaredSlots& slots) {
  if (!item.is<Str>())
    return raise(vm, Error::TypeError, "__slots__ items must be strings, not '{}'", type_name(vm, item));
  Str* const spelled = exact_str(vm, item.as<Str>());
  if (TRY(call_method(vm, spelled, "isidentifier", {})) != Value::boolean(true))
    return raise(vm, Error::TypeError, "__slots__ must be identifiers");
  if (str_equal(spelled, "__dict__")) {
    if (slots.wants_dict || details_of(type).has_dict)
      return raise(vm, Error::TypeError, "__dict__ slot disallowed: we already got one");
    slots.wants_dict = true;
  } else if (str_equal(spelled, "__weakref__")) {
    if (slots.wants_weak_references || details_of(type).has_weak_references)
      return raise(vm, Error::TypeError,
                   "__weakref__ slot disallowed: either we already got one, or __itemsize__ != 0");
    slots.wants_weak_references = true;
  } else {
    Str* name = mangle(vm, type->name, spelled);
    if (get_name(vm, type->attributes, name))
      return raise(vm, Error::ValueError, "'{}' in __slots__ conflicts with class variable", name);
    append(vm, slots.names, name);
  }
  return true;
}

bool has_variable_size(Layout layout) {
  return layout == Layout::integer || layout == Layout::tuple || layout == Layout::bytes;
}

bool add_slot_members(Vm& vm, Class* type, List* names) {
  ClassDetails& details = details_of(type);
  const Layout layout = type->native->layout;
  if (has_variable_size(layout) || layout == Layout::type || layout == Layout::module)
    return raise(vm, Error::TypeError, "nonempty __slots__ not supported for subtype of '{}'", details.base->name);
  MUST(sort_list(vm, names));
  details.slot_names.set(type, new_tuple(vm, names->span()));
  for (const Value name : details.slot_names->span())
    set_name(vm, type->attributes, name.as<Str>(), new_slot_member(vm, type, name.as<Str>(), details.slot_count++));
  return true;
}

// Decides what instances hold, from `__slots__` or its absence.
bool lay_out_instances(Vm& vm, Class* type) {
  ClassDetails& details = details_of(type);
  const Value declared = get_name(vm, type->attributes, vm.name(Special::slots));
  DeclaredSlots slots{.wants_dict = !declared, .wants_weak_references = !declared};
  if (declared) {
    slots.names = new_list(vm);
    const Value items = declared.is<Str>() ? new_tuple(vm, {declared}) : declared;
    MUST(for_each(vm, items, [&](Value item) { return declare_slot(vm, type, item, slots); }));
    if (slots.names->length != 0) MUST(add_slot_members(vm, type, slots.names));
  }
  for (const Value base : type->bases->span()) {
    slots.wants_dict |= details_of(base.as<Class>()).has_dict;
    slots.wants_weak_references |= details_of(base.as<Class>()).has_weak_references;
  }
  const auto add = [&](const PropertySpec& property) {
    Str* name = intern(vm, property.name);
    if (!get_name(vm, type->attributes, name))
      set_name(vm, type->attributes, name, new_native_property(vm, property, type));
    return true;
  };
  if (slots.wants_dict && !details.has_dict) details.has_dict = add(dict_property);
  if (slots.wants_weak_references && !details.has_weak_references && !has_variable_size(type->native->layout))
    details.has_weak_references = add(weak_reference_property);
  return true;
}

void add_implied_attributes(Vm& vm, Dict* attributes) {
  const auto wrap = [&](Special special, Value (*wrapper)(Vm&, Value)) {
    const Value function = get_name(vm, attributes, vm.name(special));
    if (function.is<Function>()) set_name(vm, attributes, vm.name(special), wrapper(vm, function));
  };
  wrap(Special::construct, new_static_method);
  wrap(Special::init_subclass, new_class_method);
  wrap(Special::class_getitem, new_class_method);
  const auto has = [&](Special special) { return find_name(vm, attributes, vm.name(special)) != nullptr; };
  if (!has(Special::doc)) set_name(vm, attributes, vm.name(Special::doc), Value::none());
  if (has(Special::eq) && !has(Special::hash)) set_name(vm, attributes, vm.name(Special::hash), Value::none());
}

void default_module_name(Vm& vm, Dict* attributes) {
  if (get_name(vm, attributes, vm.name(Special::module))) return;
  Dict* globals = vm.engine->calling_globals(0);
  if (globals == nullptr) return;
  if (const Value name = get_name(vm, globals, vm.name(Special::name)))
    set_name(vm, attributes, vm.name(Special::module), name);
}

// Replaces the pending exception with a RuntimeError that it caused.
Failure raise_set_name_error(Vm& vm, Class* type, Value name, Value value) {
  Exception* cause = take_pending(vm);
  const Str* quoted = TRY(repr_of(vm, name));
  const Failure failure = raise(vm, Error::RuntimeError, "Error calling __set_name__ on '{}' instance {} in '{}'",
                                type_name(vm, value), quoted, type->name);
  Exception* error = vm.execution.pending;
  error->cause.set(error, cause);
  error->context.set(error, cause);
  error->flags |= Exception::suppresses_context;
  return failure;
}

bool announce_names(Vm& vm, Class* type) {
  const Dict* attributes = copy_dict(vm, type->attributes);
  for (std::int64_t at = 0; const DictEntry* entry = next_entry(attributes, at);) {
    const Value name = entry->key;
    const Value value = entry->value;
    // Asking the commonest built-in classes would only make them fill in their dicts.
    if (details_of(class_of(vm, value)).is_core && !value.is<Property>()) continue;
    const Value hook = find_special(vm, value, Special::set_name);
    if (hook && !call_found(vm, hook, value, {type, name})) return raise_set_name_error(vm, type, name, value);
  }
  return true;
}

bool announce_subclass(Vm& vm, Class* type, Arguments keywords) {
  Str* name = vm.name(Special::init_subclass);
  const Value hook = get_name(vm, find_holder(vm, type, name, type)->attributes, name);
  MUST(call(vm, TRY(bind_descriptor(vm, hook, {}, type)), keywords));
  return true;
}

bool check_class_arguments(Vm& vm, Arguments arguments) {
  if (arguments.count != 3)
    return raise(vm, Error::TypeError, "type.__new__() takes exactly 3 arguments ({} given)", arguments.count);
  constexpr Layout expected[]{Layout::str, Layout::tuple, Layout::dict};
  for (std::size_t index = 0; index < 3; ++index)
    if (!arguments[index].is_object() || arguments[index].as_object()->layout != expected[index])
      return raise(vm, Error::TypeError, "type.__new__() argument {} must be {}, not {}", index + 1,
                   core_class(vm, expected[index])->name, type_name(vm, arguments[index]));
  for (const Value base : arguments[1].as<Tuple>()->span())
    if (!base.is<Class>() && TRY(find_attribute(vm, base, vm.name(Special::mro_entries))))
      return raise(vm, Error::TypeError, "type() doesn't support MRO entry resolution; use types.new_class()");
  return true;
}

// Gives `bases` itself if none of them stands for others.
Tuple* resolve_bases(Vm& vm, Tuple* bases) {
  List* resolved = new_list(vm);
  bool has_changed = false;
  for (const Value base : bases->span()) {
    const Value hook = base.is<Class>() ? Value() : TRY(find_attribute(vm, base, vm.name(Special::mro_entries)));
    if (!hook) {
      append(vm, resolved, base);
      continue;
    }
    const Value entries = TRY(call(vm, hook, {bases}));
    if (!entries.is<Tuple>()) return raise(vm, Error::TypeError, "__mro_entries__ must return a tuple");
    MUST(extend(vm, resolved, entries));
    has_changed = true;
  }
  return has_changed ? new_tuple(vm, resolved->span()) : bases;
}

Value prepare_namespace(Vm& vm, Value metaclass, Str* name, Tuple* bases, Dict* keywords) {
  if (metaclass == Value(core_class(vm, Layout::type))) return new_dict(vm);
  const Value prepare = TRY(find_attribute(vm, metaclass, vm.name(Special::prepare)));
  if (!prepare) return new_dict(vm);
  const Value arguments[]{name, bases};
  const Value mapping = TRY(call_unpacked(vm, prepare, arguments, keywords));
  if (mapping.is<Dict>() || find_special(vm, mapping, Special::getitem)) return mapping;
  return raise(vm, Error::TypeError, "{}.__prepare__() must return a mapping, not {}",
               metaclass.is<Class>() ? to_utf8(metaclass.as<Class>()->name) : "<metaclass>", type_name(vm, mapping));
}

bool check_class_cell(Vm& vm, Value cell, Str* name, Value type) {
  if (!cell.is<Cell>() || !type.is<Class>()) return true;
  const Value held = cell.as<Cell>()->value;
  if (held == type) return true;
  const Str* shown = TRY(repr_of(vm, type));
  if (!held)
    return raise(vm, Error::RuntimeError,
                 "__class__ not set defining '{}' as {}. Was __classcell__ propagated to type.__new__?", name, shown);
  return raise(vm, Error::TypeError, "__class__ set to {} defining '{}' as {}", TRY(repr_of(vm, held)), name, shown);
}

// Recomputes the MRO of the class and all below it, noting each class and its old MRO in `undo`.
bool relinearize(Vm& vm, Class* type, List* undo) {
  MUST(check_stack(vm));
  Tuple* mro = TRY(linearize(vm, type, type->bases));
  append(vm, undo, new_tuple(vm, {type, type->mro}));
  type->mro.set(type, mro);
  for (const Value subclass : subclasses_of(vm, type)->span()) MUST(relinearize(vm, subclass.as<Class>(), undo));
  return true;
}

}  // namespace

// C3: merges the orders of the bases, and the order among them.
Tuple* linearize(Vm& vm, Class* type, Tuple* bases) {
  List* merged = new_list(vm);
  append(vm, merged, type);
  if (bases->length == 1) {
    MUST(extend(vm, merged, bases->at(0).as<Class>()->mro));
    return new_tuple(vm, merged->span());
  }
  std::vector<std::span<const Value>> orders;
  for (const Value base : bases->span()) {
    if (std::ranges::count(bases->span(), base) > 1)
      return raise(vm, Error::TypeError, "duplicate base class {}", base.as<Class>()->name);
    orders.push_back(base.as<Class>()->mro->span());
  }
  orders.push_back(bases->span());

  const auto can_go_next = [&](std::span<const Value> order) {
    return !order.empty() && std::ranges::none_of(orders, [&](std::span<const Value> other) {
      return !other.empty() && std::ranges::count(other.subspan(1), order.front()) != 0;
    });
  };
  while (!std::ranges::all_of(orders, &std::span<const Value>::empty)) {
    const auto chosen = std::ranges::find_if(orders, can_go_next);
    if (chosen == orders.end()) return raise_inconsistent_order(vm, orders);
    const Value next = chosen->front();
    append(vm, merged, next);
    for (auto& order : orders)
      if (!order.empty() && order.front() == next) order = order.subspan(1);
  }
  return new_tuple(vm, merged->span());
}

Value construct_class(Vm& vm, Class* metaclass, Arguments arguments) {
  MUST(check_class_arguments(vm, arguments));
  for (std::int64_t index = 0; index < arguments[0].as<Str>()->length; ++index)
    if (arguments[0].as<Str>()->at(index) == 0)
      return raise(vm, Error::ValueError, "type name must not contain null characters");
  auto* bases = arguments[1].as<Tuple>();
  Class* winner = TRY(most_derived_metaclass(vm, metaclass, bases));
  if (winner != metaclass && winner->overrides(Special::construct))
    return call_with_self(vm, TRY(get_attribute(vm, winner, vm.name(Special::construct))), winner, arguments);
  if (winner != metaclass && winner->native != metaclass->native)
    return winner->native->construct(vm, winner, arguments);
  if (winner->spec == nullptr && find_holder(vm, winner, intern(vm, "mro"))->spec == nullptr)
    return raise(vm, Error::NotImplementedError, "a metaclass that overrides mro() is not supported");

  bases = bases->length == 0 ? new_tuple(vm, {core_class(vm, Layout::object)}) : new_tuple(vm, bases->span());
  Class* type = allocate_class(vm, winner, exact_str(vm, arguments[0].as<Str>()), TRY(best_base(vm, bases)));
  Dict* attributes = copy_dict(vm, arguments[2].as<Dict>());
  type->attributes.set(type, attributes);
  type->bases.set(type, bases);
  type->mro.set(type, new_tuple(vm, {type, core_class(vm, Layout::object)}));  // A finalizer may see it unfinished.

  if (const Value qualified = remove_name(vm, attributes, vm.name(Special::qualname))) {
    if (!qualified.is<Str>())
      return raise(vm, Error::TypeError, "type __qualname__ must be a str, not {}", type_name(vm, qualified));
    type->qualified_name.set(type, qualified.as<Str>());
  }
  const Value cell = remove_name(vm, attributes, vm.name(Special::classcell));
  if (cell && !cell.is<Cell>())
    return raise(vm, Error::TypeError, "__classcell__ must be a nonlocal cell, not {}",
                 TRY(repr_of(vm, class_of(vm, cell))));
  default_module_name(vm, attributes);
  MUST(lay_out_instances(vm, type));
  add_implied_attributes(vm, attributes);
  type->mro.set(type, TRY(linearize(vm, type, bases)));
  link_class(vm, type);

  if (cell) cell.as<Cell>()->value.set(cell.as_object(), type);
  MUST(announce_names(vm, type));
  MUST(announce_subclass(vm, type, {arguments.values + arguments.count, 0, arguments.keywords}));
  return type;
}

Value build_class(Vm& vm, Function* body, Str* name, Tuple* bases, Dict* keywords_or_null) {
  Tuple* resolved = TRY(resolve_bases(vm, bases));
  Dict* keywords = keywords_or_null != nullptr ? copy_dict(vm, keywords_or_null) : nullptr;
  Value metaclass = keywords != nullptr ? remove_name(vm, keywords, intern(vm, "metaclass")) : Value();
  if (!metaclass) metaclass = resolved->length == 0 ? core_class(vm, Layout::type) : class_of(vm, resolved->at(0));
  if (metaclass.is<Class>()) metaclass = TRY(most_derived_metaclass(vm, metaclass.as<Class>(), resolved));

  const Value names = TRY(prepare_namespace(vm, metaclass, name, resolved, keywords));
  const Value cell = TRY(call(vm, body, {names}));
  if (cell.is<Cell>()) MUST(set_item(vm, names, vm.name(Special::classcell), cell));
  if (resolved != bases) MUST(set_item(vm, names, intern(vm, "__orig_bases__"), bases));
  const Value arguments[]{name, resolved, names};
  const Value type = TRY(call_unpacked(vm, metaclass, arguments, keywords));
  MUST(check_class_cell(vm, cell, name, type));
  return type;
}

bool assign_bases(Vm& vm, Class* type, Tuple* bases) {
  for (const Value base : bases->span()) {
    if (!base.is<Class>())
      return raise(vm, Error::TypeError, "{}.__bases__ must be tuple of classes, not '{}'", type->name,
                   type_name(vm, base));
    if (is_subclass(base.as<Class>(), type))
      return raise(vm, Error::TypeError, "a __bases__ item causes an inheritance cycle");
  }
  ClassDetails& details = details_of(type);
  Class* base = TRY(best_base(vm, bases));
  if (!have_same_layout(base, details.base))
    return raise(vm, Error::TypeError, "__bases__ assignment: '{}' deallocator differs from '{}'", base->name,
                 details.base->name);

  Tuple* old_bases = type->bases;
  List* undo = new_list(vm);
  unlink_class(type);
  type->bases.set(type, bases);
  const bool succeeded = relinearize(vm, type, undo);
  if (succeeded) {
    details.base.set(type, base);
  } else {
    type->bases.set(type, old_bases);
    for (std::int64_t index = undo->length - 1; index >= 0; --index) {
      const auto* saved = undo->at(index).as<Tuple>();
      saved->at(0).as<Class>()->mro.set(saved->at(0).as_object(), saved->at(1).as<Tuple>());
    }
  }
  link_class(vm, type);
  note_class_changed(vm, type, true);
  note_all_classes_changed(vm);
  return succeeded;
}

}  // namespace viper
