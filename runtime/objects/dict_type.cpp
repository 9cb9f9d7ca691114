// The type `dict`, and `mappingproxy`, the read-only face of any mapping.
#include "runtime/gc/tracer.h"
#include "runtime/modules/collections/deque.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict_table.h"
#include "runtime/objects/hashed_items.h"
#include "runtime/objects/keys.h"
#include "runtime/objects/list.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

void trace_dict(Object* self, Tracer& tracer) {
  const auto* dict = static_cast<Dict*>(self);
  tracer.visit(dict->cells);
  if (!dict->has_inline_table()) tracer.visit_buffer(dict->entries);
  for (const DictEntry& entry : std::span(dict->entries, dict->used)) {
    tracer.visit(entry.key);
    tracer.visit(entry.value);
  }
}

Value construct_dict(Vm& vm, Class* type, Arguments) {
  return type == core_class(vm, Layout::dict) ? new_dict(vm) : allocate_instance<Dict>(vm, type);
}

bool update_from_arguments(Vm& vm, Dict* dict, Arguments arguments, const char* name) {
  if (arguments.count > 1)
    return raise(vm, Error::TypeError, "{} expected at most 1 argument, got {}", name, arguments.count);
  if (arguments.count == 1) MUST(dict_update(vm, dict, arguments[0]));
  if (arguments.keywords == nullptr) return true;
  const Value* value = arguments.values + arguments.count;
  for (const Value keyword : arguments.keywords->span()) MUST(dict_set(vm, dict, keyword, *value++));
  return true;
}

bool initialize_dict(Vm& vm, Value self, Arguments arguments) {
  return update_from_arguments(vm, self.as<Dict>(), arguments, "dict");
}

Str* dict_repr(Vm& vm, Value self) {
  MUST(check_stack(vm));
  const ReprGuard guard(vm, self);
  if (guard.is_recursive()) return new_str(vm, "{...}");
  StrBuilder text(vm);
  text.append('{');
  const char* separator = "";
  for (std::int64_t at = 0; const DictEntry* entry = next_entry(self.as<Dict>(), at); separator = ", ") {
    const DictEntry item = *entry;
    text.append_latin1(separator);
    text.append(TRY(repr_of(vm, item.key)));
    text.append_latin1(": ");
    text.append(TRY(repr_of(vm, item.value)));
    MUST(poll(vm));
  }
  text.append('}');
  return text.finish();
}

Result<bool> dicts_equal(Vm& vm, Dict* left, Dict* right) {
  MUST(check_stack(vm) && poll(vm));
  if (left->length != right->length) return false;
  for (std::int64_t at = 0; const DictEntry* entry = next_entry(left, at);) {
    const DictEntry item = *entry;
    const DictEntry* other = TRY(find_entry(vm, right, item.key, item.hash));
    if (other == nullptr || !TRY(items_equal(vm, item.value, other->value))) return false;
    MUST(poll(vm));
  }
  return true;
}

Value compare_dicts(Vm& vm, Comparison comparison, Value self, Value other) {
  if (!other.is<Dict>() || (comparison != Comparison::equal && comparison != Comparison::not_equal))
    return Value::not_implemented();
  return Value::boolean(TRY(dicts_equal(vm, self.as<Dict>(), other.as<Dict>())) == (comparison == Comparison::equal));
}

Value dict_copy(Vm& vm, Arguments arguments) {
  Dict* copy = new_dict(vm);
  if (arguments[0].as<Dict>()->length > 0) MUST(dict_update(vm, copy, arguments[0]));
  return copy;
}

Value dict_in_place(Vm& vm, BinaryOperator operation, Value self, Value right) {
  if (operation != BinaryOperator::bit_or) return Value::not_implemented();
  MUST(dict_update(vm, self.as<Dict>(), right));
  return self;
}

Value dict_binary(Vm& vm, BinaryOperator operation, Value left, Value right) {
  if (operation != BinaryOperator::bit_or || !left.is<Dict>() || !right.is<Dict>()) return Value::not_implemented();
  return dict_in_place(vm, operation, TRY(dict_copy(vm, {&left, 1})), right);
}

Result<std::int64_t> dict_length(Vm&, Value self) { return self.as<Dict>()->length; }

Value get_dict_item(Vm& vm, Value self, Value key) {
  if (const Value value = TRY(dict_get(vm, self.as<Dict>(), key))) return value;
  if (!self.is_exact<Dict>())
    if (const Value missing = find_special(vm, self, Special::missing)) return call_found(vm, missing, self, {key});
  return raise_key_error(vm, key);
}

bool set_dict_item(Vm& vm, Value self, Value key, Value value) {
  if (value) return dict_set(vm, self.as<Dict>(), key, value);
  if (!TRY(dict_remove(vm, self.as<Dict>(), key))) return raise_key_error(vm, key);
  return true;
}

Result<bool> dict_contains(Vm& vm, Value self, Value key) {
  return static_cast<bool>(TRY(dict_get(vm, self.as<Dict>(), key)));
}

Value iterate_dict(Vm& vm, Value self) { return new_dict_iterator(vm, self.as<Dict>(), Layout::dict_key_iterator); }

Value dict_reversed(Vm& vm, Arguments arguments) {
  return new_reverse_dict_iterator(vm, arguments[0].as<Dict>(), Layout::dict_key_iterator);
}

Value or_none(Value optional) { return optional ? optional : Value::none(); }

Value dict_clear_method(Vm& vm, Arguments arguments) {
  dict_clear(vm, arguments[0].as<Dict>());
  return Value::none();
}

Value dict_get_method(Vm& vm, Arguments arguments) {
  const Value value = TRY(dict_get(vm, arguments[0].as<Dict>(), arguments[1]));
  return value ? value : or_none(arguments[2]);
}

template <Layout layout>
Value dict_view(Vm& vm, Arguments arguments) {
  return new_dict_view(vm, arguments[0].as<Dict>(), layout);
}

Value dict_pop(Vm& vm, Arguments arguments) {
  auto* dict = arguments[0].as<Dict>();
  if (dict->length > 0)
    if (const Value value = TRY(dict_remove(vm, dict, arguments[1]))) return value;
  if (!arguments[2]) return raise_key_error(vm, arguments[1]);
  return arguments[2];
}

Value dict_pop_item(Vm& vm, Arguments arguments) {
  auto* dict = arguments[0].as<Dict>();
  if (dict->length == 0) return raise(vm, Error::KeyError, "popitem(): dictionary is empty");
  const DictEntry last = pop_last_entry(vm, dict);
  return new_tuple(vm, {last.key, last.value});
}

Value dict_set_default(Vm& vm, Arguments arguments) {
  auto* dict = arguments[0].as<Dict>();
  const std::int64_t hash = TRY(key_hash(vm, arguments[1]));
  if (const DictEntry* entry = TRY(find_entry(vm, dict, arguments[1], hash))) return entry->value;
  MUST(check_growth(vm, dict));
  insert_entry(vm, dict, arguments[1], hash, or_none(arguments[2]));
  return or_none(arguments[2]);
}

Value dict_update_method(Vm& vm, Arguments arguments) {
  MUST(update_from_arguments(vm, arguments[0].as<Dict>(), arguments.without_first(), "update"));
  return Value::none();
}

constexpr FunctionSpec dict_methods[] = {
    {"__reversed__()", dict_reversed},
    {"clear()", dict_clear_method},
    {"copy()", dict_copy},
    {"fromkeys(iterable, value=, /)", dict_from_keys, MethodKind::class_method},
    {"get(key, default=, /)", dict_get_method},
    {"items()", dict_view<Layout::dict_items>},
    {"keys()", dict_view<Layout::dict_keys>},
    {"pop(key, default=, /)", dict_pop},
    {"popitem()", dict_pop_item},
    {"setdefault(key, default=, /)", dict_set_default},
    {"update(*args, **kwargs)", dict_update_method},
    {"values()", dict_view<Layout::dict_values>},
};

struct MappingProxy : Object {
  Field<Value> mapping;
};

Value behind(Value proxy) { return proxy.as<MappingProxy>()->mapping; }
Value unwrapped(Vm& vm, Value value) { return is_native(vm, value, mapping_proxy_type) ? behind(value) : value; }

Value construct_proxy(Vm& vm, Class*, Arguments arguments) {
  Value mapping[1];
  MUST(bind_native(vm, "mappingproxy(mapping)", arguments, mapping));
  if (!find_special(vm, mapping[0], Special::getitem) || mapping[0].is<List>() || mapping[0].is<Tuple>() ||
      is_native(vm, mapping[0], deque_type))
    return raise(vm, Error::TypeError, "mappingproxy() argument must be a mapping, not {}", type_name(vm, mapping[0]));
  // A proxy of a proxy behaves as one proxy does, and chains would make every slot recursive.
  return new_mapping_proxy(vm, unwrapped(vm, mapping[0]));
}

Str* proxy_repr(Vm& vm, Value self) { return format_message(vm, "mappingproxy({})", {TRY(repr_of(vm, behind(self)))}); }

Value proxy_in_place(Vm& vm, BinaryOperator, Value, Value) {
  return raise(vm, Error::TypeError, "'|=' is not supported by mappingproxy; use '|' instead");
}

Value proxy_get(Vm& vm, Arguments arguments) {
  return call_method(vm, behind(arguments[0]), "get", {arguments[1], or_none(arguments[2])});
}

constexpr FunctionSpec proxy_methods[] = {
    {"__reversed__()", [](Vm& vm, Arguments self) { return call_method(vm, behind(self[0]), "__reversed__", {}); }},
    {"copy()", [](Vm& vm, Arguments self) { return call_method(vm, behind(self[0]), "copy", {}); }},
    {"get(key, default=, /)", proxy_get},
    {"items()", [](Vm& vm, Arguments self) { return call_method(vm, behind(self[0]), "items", {}); }},
    {"keys()", [](Vm& vm, Arguments self) { return call_method(vm, behind(self[0]), "keys", {}); }},
    {"values()", [](Vm& vm, Arguments self) { return call_method(vm, behind(self[0]), "values", {}); }},
};

}  // namespace

Value dict_from_keys(Vm& vm, Arguments arguments) {
  const Value result = TRY(call(vm, arguments[0], Arguments{}));
  const Value value = or_none(arguments[2]);
  if (result.is_exact<Dict>()) {
    MUST(for_each_hashed(vm, arguments[1],
                         [&](SetEntry key) { return set_hashed(vm, result.as<Dict>(), key.key, key.hash, value); }));
  } else {
    MUST(for_each(vm, arguments[1], [&](Value key) { return set_item(vm, result, key, value); }));
  }
  return result;
}

Value new_mapping_proxy(Vm& vm, Value mapping) {
  auto* proxy = allocate_instance<MappingProxy>(vm, class_for(vm, mapping_proxy_type));
  proxy->mapping.set(proxy, mapping);
  return proxy;
}

constinit const TypeSpec dict_type{
    .name = "dict",
    .layout = Layout::dict,
    .can_subclass = true,
    .is_unhashable = true,
    .is_generic = true,
    .trace = trace_dict,
    .construct = construct_dict,
    .initialize = initialize_dict,
    .repr = dict_repr,
    .compare = compare_dicts,
    .binary = dict_binary,
    .binary_operators = operator_set(BinaryOperator::bit_or),
    .in_place = dict_in_place,
    .in_place_operators = operator_set(BinaryOperator::bit_or),
    .length = dict_length,
    .get_item = get_dict_item,
    .set_item = set_dict_item,
    .contains = dict_contains,
    .iterate = iterate_dict,
    .methods = dict_methods,
};

constinit const TypeSpec mapping_proxy_type{
    .name = "mappingproxy",
    .is_unhashable = true,
    .is_generic = true,
    .trace = [](Object* self, Tracer& tracer) { tracer.visit(behind(self)); },
    .construct = construct_proxy,
    .repr = proxy_repr,
    .str = [](Vm& vm, Value self) { return str_of(vm, behind(self)); },
    .compare = [](Vm& vm, Comparison comparison, Value self,
                  Value other) { return compare(vm, comparison, behind(self), other); },
    .binary = [](Vm& vm, BinaryOperator operation, Value left,
                 Value right) { return binary_operation(vm, operation, unwrapped(vm, left), unwrapped(vm, right)); },
    .binary_operators = operator_set(BinaryOperator::bit_or),
    .in_place = proxy_in_place,
    .in_place_operators = operator_set(BinaryOperator::bit_or),
    .length = [](Vm& vm, Value self) { return length_of(vm, behind(self)); },
    .get_item = [](Vm& vm, Value self, Value key) { return get_item(vm, behind(self), key); },
    .contains = [](Vm& vm, Value self, Value key) { return contains(vm, behind(self), key); },
    .iterate = [](Vm& vm, Value self) { return iterate(vm, behind(self)); },
    .methods = proxy_methods,
};

}  // namespace viper
