// The native half of `collections`: the two subtypes of dict, and Counter's loop.
#include "runtime/modules/collections/deque.h"
#include "runtime/modules/native_type.h"
#include "runtime/objects/dict_table.h"
#include "runtime/objects/exception_details.h"
#include "runtime/objects/int.h"
#include "runtime/objects/keys.h"
#include "runtime/objects/members.h"
#include "runtime/objects/reduce.h"
#include "runtime/objects/sequence.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

extern const TypeSpec default_dict_type;
extern const TypeSpec ordered_dict_type;

Value items_view(Vm& vm, Value mapping) { return call_method(vm, mapping, "items", {}); }

// Says to call the class with the arguments, and then to store the items.
Value reduce_mapping(Vm& vm, Value self, Tuple* arguments, Value state) {
  const Value items = TRY(iterate(vm, TRY(items_view(vm, self))));
  return new_tuple(vm, {class_of(vm, self), arguments, state, Value::none(), items});
}

// defaultdict

struct DefaultDict : Dict {
  Field<Value> factory;  // empty or None if there is none
};

Value factory_of(Vm&, Value self) {
  const Value factory = self.as<DefaultDict>()->factory;
  return factory ? factory : Value::none();
}

bool set_factory(Vm&, Value self, Value factory) {
  self.as<DefaultDict>()->factory.set(self.as_object(), factory);
  return true;
}

void trace_default_dict(Object* self, Tracer& tracer) {
  dict_type.trace(self, tracer);
  tracer.visit(static_cast<DefaultDict*>(self)->factory);
}

bool initialize_default_dict(Vm& vm, Value self, Arguments arguments) {
  if (!arguments[0].is_absent_or_none() && !is_callable(vm, arguments[0]))
    return raise(vm, Error::TypeError, "first argument must be callable or None");
  return set_factory(vm, self, arguments[0]) &&
         dict_type.initialize(vm, self, arguments.count > 0 ? arguments.without_first() : arguments);
}

Str* default_dict_repr(Vm& vm, Value self) {
  Str* items = TRY(dict_type.repr(vm, self));
  const Value factory = factory_of(vm, self);
  // A factory that is a method of this very dict would show the dict again.
  const ReprGuard guard(vm, self.as<DefaultDict>()->factory->is_object() ? factory : self);
  const bool is_recursive = factory.is_object() && guard.is_recursive();
  return format_message(
      vm, "{}({}, {})",
      {name_for_repr(vm, self), is_recursive ? new_str(vm, "...") : TRY(repr_of(vm, factory)), items});
}

Value default_dict_like(Vm& vm, Value model, Value contents) {
  return call(vm, class_of(vm, model), {factory_of(vm, model), contents});
}

Value default_dict_union(Vm& vm, BinaryOperator, Value left, Value right) {
  if (!left.is<Dict>() || !right.is<Dict>()) return Value::not_implemented();
  const Value result = TRY(default_dict_like(vm, is_native(vm, left, default_dict_type) ? left : right, left));
  if (!result.is<Dict>()) return raise(vm, Error::TypeError, "expected a dict, not {}", type_name(vm, result));
  MUST(dict_update(vm, result.as<Dict>(), right));
  return result;
}

Value default_dict_missing(Vm& vm, Arguments arguments) {
  const Value factory = factory_of(vm, arguments[0]);
  if (factory.is_none()) return raise_key_error(vm, arguments[1]);
  Value value;
  if (factory == core_class(vm, Layout::list)) {
    value = new_list(vm);
  } else if (factory == core_class(vm, Layout::integer)) {
    value = Value::small_int(0);
  } else {
    value = TRY(call(vm, factory, Arguments{}));
  }
  MUST(set_item(vm, arguments[0], arguments[1], value));
  return value;
}

Value default_dict_copy(Vm& vm, Arguments arguments) { return default_dict_like(vm, arguments[0], arguments[0]); }

Value reduce_default_dict(Vm& vm, Arguments arguments) {
  const Value factory = factory_of(vm, arguments[0]);
  return reduce_mapping(vm, arguments[0], factory.is_none() ? vm.empty_tuple : new_tuple(vm, {factory}), Value::none());
}

constexpr FunctionSpec default_dict_methods[] = {
    {"__copy__()", default_dict_copy},
    {"__missing__(key, /)", default_dict_missing},
    {"__reduce__()", reduce_default_dict},
    {"copy()", default_dict_copy},
};
constexpr PropertySpec default_dict_properties[] = {{"default_factory", factory_of, set_factory}};

constinit const TypeSpec default_dict_type{
    .name = "collections.defaultdict",
    .base = &dict_type,
    .layout = Layout::dict,
    .can_subclass = true,
    .is_generic = true,
    .trace = trace_default_dict,
    .construct = [](Vm& vm, Class* type, Arguments) -> Value { return allocate_instance<DefaultDict>(vm, type); },
    .initialize = initialize_default_dict,
    .repr = default_dict_repr,
    .binary = default_dict_union,
    .binary_operators = operator_set(BinaryOperator::bit_or),
    .methods = default_dict_methods,
    .properties = default_dict_properties,
};

// OrderedDict: a dict's own table keeps the order. Unlike dict's, its methods go through a subclass's `__setitem__`.

Value construct_ordered_dict(Vm& vm, Class* type, Arguments) {
  auto* dict = allocate_instance<Dict>(vm, type);
  dict->flags = ordered_dict_flag;
  return dict;
}

bool update_ordered_dict(Vm& vm, Value self, Arguments arguments) {
  if (arguments.count > 1) return raise(vm, Error::TypeError, "expected at most 1 argument, got {}", arguments.count);
  if (arguments.count == 1) MUST(store_items(vm, self, arguments[0], set_item));
  if (arguments.keywords == nullptr) return true;
  const Value* value = arguments.values + arguments.count;
  for (const Value keyword : arguments.keywords->span()) MUST(set_item(vm, self, keyword, *value++));
  return true;
}

Str* ordered_dict_repr(Vm& vm, Value self) {
  if (TRY(length_of(vm, self)) == 0) return format_message(vm, "{}()", {name_for_repr(vm, self)});
  const ReprGuard guard(vm, self);
  if (guard.is_recursive()) return new_str(vm, "...");
  Str* items = TRY(repr_of(vm, TRY(to_list(vm, TRY(items_view(vm, self))))));
  return format_message(vm, "{}({})", {name_for_repr(vm, self), items});
}

Value compare_ordered_dicts(Vm& vm, Comparison comparison, Value self, Value other) {
  const Value unordered = TRY(dict_type.compare(vm, comparison, self, other));
  if (unordered != Value::boolean(comparison == Comparison::equal) || !is_native(vm, other, ordered_dict_type))
    return unordered;
  const auto keys_of = [&](Value dict) { return to_list(vm, new_dict_view(vm, dict.as<Dict>(), Layout::dict_keys)); };
  return compare_sequences(vm, comparison, TRY(keys_of(self)), TRY(keys_of(other)));
}

Value ordered_dict_merge(Vm& vm, BinaryOperator, Value self, Value other) {
  MUST(store_items(vm, self, other, set_item));
  return self;
}

Value ordered_dict_union(Vm& vm, BinaryOperator operation, Value left, Value right) {
  if (!left.is<Dict>() || !right.is<Dict>()) return Value::not_implemented();
  Class* type = class_of(vm, is_native(vm, left, ordered_dict_type) ? left : right);
  return ordered_dict_merge(vm, operation, TRY(call(vm, type, {left})), right);
}

Value ordered_dict_copy(Vm& vm, Arguments arguments) {
  const Value self = arguments[0];
  return ordered_dict_merge(vm, BinaryOperator::bit_or, TRY(call(vm, class_of(vm, self), Arguments{})), self);
}

// In CPython, these methods of OrderedDict take None for no arguments of the KeyError, and a tuple for several.
Failure raise_absent(Vm& vm, Value key) {
  if (key.is_none()) key = vm.empty_tuple;
  if (!key.is_exact<Tuple>()) return raise_key_error(vm, key);
  return raise_exception(vm, new_exception(vm, exception_class(vm, Error::KeyError), key.as<Tuple>()));
}

Value ordered_dict_move_to_end(Vm& vm, Arguments arguments) {
  auto* dict = arguments[0].as<Dict>();
  const bool last = !arguments[2] || TRY(truth_of(vm, arguments[2]));
  DictEntry* entry =
      dict->length == 0 ? nullptr : TRY(find_entry(vm, dict, arguments[1], TRY(key_hash(vm, arguments[1]))));
  if (entry == nullptr) return raise_absent(vm, arguments[1]);
  (last ? move_entry_to_back : move_entry_to_front)(vm, dict, entry);
  return Value::none();
}

Value ordered_dict_pop(Vm& vm, Arguments arguments) {
  if (const Value value = TRY(dict_remove(vm, arguments[0].as<Dict>(), arguments[1]))) return value;
  if (!arguments[2]) return raise_absent(vm, arguments[1]);
  return arguments[2];
}

Value ordered_dict_pop_item(Vm& vm, Arguments arguments) {
  auto* dict = arguments[0].as<Dict>();
  const bool last = !arguments[1] || TRY(truth_of(vm, arguments[1]));
  if (dict->length == 0) return raise(vm, Error::KeyError, "dictionary is empty");
  DictEntry* first = &dict->entries[first_position(dict)];
  const DictEntry item = last ? pop_last_entry(vm, dict) : *first;
  if (!last) remove_entry(vm, dict, first);
  return new_tuple(vm, {item.key, item.value});
}

Value ordered_dict_set_default(Vm& vm, Arguments arguments) {
  if (TRY(contains(vm, arguments[0], arguments[1]))) return get_item(vm, arguments[0], arguments[1]);
  const Value value = arguments[2] ? arguments[2] : Value::none();
  MUST(set_item(vm, arguments[0], arguments[1], value));
  return value;
}

Value ordered_dict_update(Vm& vm, Arguments arguments) {
  MUST(update_ordered_dict(vm, arguments[0], arguments.without_first()));
  return Value::none();
}

Value reduce_ordered_dict(Vm& vm, Arguments arguments) {
  return reduce_mapping(vm, arguments[0], vm.empty_tuple, TRY(state_of(vm, arguments[0])));
}

constexpr FunctionSpec ordered_dict_methods[] = {
    {"__reduce__()", reduce_ordered_dict},
    {"copy()", ordered_dict_copy},
    {"fromkeys(iterable, value=)", dict_from_keys, MethodKind::class_method},
    {"move_to_end(key, last=)", ordered_dict_move_to_end},
    {"pop(key, default=)", ordered_dict_pop},
    {"popitem(last=)", ordered_dict_pop_item},
    {"setdefault(key, default=)", ordered_dict_set_default},
    {"update(*args, **kwargs)", ordered_dict_update},
};

constinit const TypeSpec ordered_dict_type{
    .name = "collections.OrderedDict",
    .base = &dict_type,
    .layout = Layout::dict,
    .can_subclass = true,
    .has_attributes = true,
    .is_unhashable = true,
    .construct = construct_ordered_dict,
    .initialize = update_ordered_dict,
    .repr = ordered_dict_repr,
    .compare = compare_ordered_dicts,
    .binary = ordered_dict_union,
    .binary_operators = operator_set(BinaryOperator::bit_or),
    .in_place = ordered_dict_merge,
    .in_place_operators = operator_set(BinaryOperator::bit_or),
    .methods = ordered_dict_methods,
};

// Counter

bool stores_as_dict_does(Vm& vm, Value counts) {
  Class* type = class_of(vm, counts);
  Str* get = intern(vm, "get");
  return counts.is<Dict>() && !type->overrides(Special::setitem) &&
         find_in_class(vm, type, get) == find_in_class(vm, core_class(vm, Layout::dict), get);
}

bool count_one(Vm& vm, Dict* counts, Value item) {
  const std::int64_t hash = TRY(key_hash(vm, item));
  DictEntry* entry = TRY(find_entry(vm, counts, item, hash));
  if (entry == nullptr) {
    MUST(check_growth(vm, counts));
    insert_entry(vm, counts, item, hash, Value::small_int(1));
  } else if (entry->value.is_small_int()) {
    replace_value(vm, counts, entry, new_int(vm, entry->value.as_small_int() + 1));
  } else {
    return dict_set(vm, counts, item,
                    TRY(binary_operation(vm, BinaryOperator::add, entry->value, Value::small_int(1))));
  }
  return true;
}

Value count_elements(Vm& vm, Arguments arguments) {
  const Value counts = arguments[0];
  const Value items = arguments[1];
  if (is_scripted_iterable(vm, items) || !stores_as_dict_does(vm, counts))
    return call(vm, TRY(hidden_function(vm, "drain", "drain_into_counts")), {items, counts});
  MUST(for_each(vm, items, [&](Value item) { return count_one(vm, counts.as<Dict>(), item); }));
  return Value::none();
}

constexpr FunctionSpec functions[] = {
    {"_count_elements(mapping, iterable, /)", count_elements},
};
constexpr const TypeSpec* types[] = {&default_dict_type, &deque_type, &ordered_dict_type, &tuple_item_type};

}  // namespace

extern const ModuleSpec collections_module{.name = "_collections", .functions = functions, .types = types};

}  // namespace viper
