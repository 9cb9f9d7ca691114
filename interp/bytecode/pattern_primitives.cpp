// The primitives that `match` statements use.
#include <algorithm>

#include "interp/bytecode/primitives.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/int.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

Layout layout_of(const Vm& vm, Value value) { return class_of(vm, value)->native->layout; }

bool has_native_name(const Vm& vm, Value value, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), class_of(vm, value)->native->name) != names.end();
}

// No class can derive from an abstract base, or be registered with it, before its module has been imported.
Result<bool> is_abstract_collection(Vm& vm, Value value, std::string_view base) {
  const Value module = class_of(vm, value)->spec == nullptr ? get_name(vm, vm.modules, "collections.abc") : Value();
  const Value type = module.is<Module>() ? get_name(vm, module.as<Module>()->globals, base) : Value();
  if (!type) return false;
  return is_subclass_of(vm, class_of(vm, value), type);
}

Result<bool> is_sequence(Vm& vm, Value value) {
  switch (layout_of(vm, value)) {
    case Layout::list:
    case Layout::tuple:
    case Layout::range: return true;
    case Layout::str:
    case Layout::bytes:
    case Layout::bytearray: return false;
    default:
      if (has_native_name(vm, value, {"collections.deque", "array.array", "memoryview"})) return true;
      return is_abstract_collection(vm, value, "Sequence");
  }
}

Result<bool> is_mapping(Vm& vm, Value value) {
  if (value.is<Dict>() || has_native_name(vm, value, {"mappingproxy"})) return true;
  return is_abstract_collection(vm, value, "Mapping");
}

Value length_if(Vm& vm, bool is_of_kind, Value subject) {
  if (!is_of_kind) return Value::small_int(-1);
  return new_int(vm, TRY(length_of(vm, subject)));
}

// Empty if absent. Goes through `get`, so that a `__missing__` method adds nothing.
Result<Value> find_key(Vm& vm, Value mapping, Value key) {
  if (mapping.is_exact<Dict>()) return dict_get(vm, mapping.as<Dict>(), key);
  const Value absent = new_cell(vm, Value());
  const Value found = TRY(call_method(vm, mapping, "get", {key, absent}));
  return found == absent ? Value() : found;
}

// Whether `Type(x)` binds x to the whole subject, for want of `__match_args__`.
bool matches_itself(const Class* pattern_class) {
  using enum Layout;
  constexpr std::array layouts{boolean, integer, floating, str, bytes, bytearray, tuple, list, dict, set, frozenset};
  return std::find(layouts.begin(), layouts.end(), pattern_class->native->layout) != layouts.end();
}

// The attribute that a class pattern's item number `index` stands for.
Str* attribute_at(Vm& vm, std::int64_t index, Value match_args, std::int64_t positional_count, const Tuple* keywords) {
  if (index >= positional_count) return keywords->at(index - positional_count).as<Str>();
  const Value name = match_args.as<Tuple>()->at(index);
  if (name.is_exact<Str>()) return intern(vm, name.as<Str>());
  return raise(vm, Error::TypeError, "__match_args__ elements must be strings (got {})", type_name(vm, name));
}

// `__match_args__`, checked against the pattern. Empty if the class has none.
Result<Value> find_match_args(Vm& vm, Class* type, std::int64_t positional_count) {
  const Value names = TRY(find_attribute(vm, type, vm.name(Special::match_args)));
  if (names && !names.is_exact<Tuple>()) {
    return raise(vm, Error::TypeError, "{}.__match_args__ must be a tuple (got {})", type->name, type_name(vm, names));
  }
  const std::int64_t allowed = names ? names.as<Tuple>()->length : std::int64_t{matches_itself(type)};
  if (positional_count <= allowed) return names;
  return raise(vm, Error::TypeError, "{}() accepts {} positional sub-pattern{} ({} given)", type->name, allowed,
               allowed == 1 ? "" : "s", positional_count);
}

}  // namespace

Value primitives::match_sequence(Vm& vm, Arguments arguments) {
  return length_if(vm, TRY(is_sequence(vm, arguments[0])), arguments[0]);
}

Value primitives::match_mapping(Vm& vm, Arguments arguments) {
  return length_if(vm, TRY(is_mapping(vm, arguments[0])), arguments[0]);
}

Value primitives::match_keys(Vm& vm, Arguments arguments) {
  const Tuple* keys = arguments[1].as<Tuple>();
  Tuple* values = allocate_tuple(vm, keys->length);
  for (std::int64_t index = 0; index < keys->length; ++index) {
    for (const Value earlier : keys->span().first(static_cast<std::size_t>(index))) {
      if (!TRY(is_equal(vm, earlier, keys->at(index)))) continue;
      return raise(vm, Error::ValueError, "mapping pattern checks duplicate key ({})",
                   TRY(repr_of(vm, keys->at(index))));
    }
    const Value found = TRY(find_key(vm, arguments[0], keys->at(index)));
    if (!found) return Value::none();
    values->set(index, found);
  }
  return values;
}

Value primitives::copy_without_keys(Vm& vm, Arguments arguments) {
  Dict* rest = new_dict(vm);
  MUST(viper::dict_update(vm, rest, arguments[0]));
  for (const Value key : arguments[1].as<Tuple>()->span()) MUST(dict_remove(vm, rest, key));
  return rest;
}

Value primitives::match_instance(Vm& vm, Arguments arguments) {
  if (!arguments[1].is<Class>()) return raise(vm, Error::TypeError, "called match pattern must be a type");
  return Value::boolean(TRY(is_instance_of(vm, arguments[0], arguments[1])));
}

Value primitives::match_attributes(Vm& vm, Arguments arguments) {
  const Value subject = arguments[0];
  Class* type = arguments[1].as<Class>();
  const std::int64_t positional_count = arguments[2].as_small_int();
  const Tuple* keywords = arguments[3].as<Tuple>();
  const Value match_args = positional_count > 0 ? TRY(find_match_args(vm, type, positional_count)) : Value();
  Tuple* values = allocate_tuple(vm, positional_count + keywords->length);
  const std::int64_t first_attribute = positional_count > 0 && !match_args ? 1 : 0;
  if (first_attribute == 1) values->set(0, subject);
  for (std::int64_t index = first_attribute; index < values->length; ++index) {
    Str* name = TRY(attribute_at(vm, index, match_args, positional_count, keywords));
    for (std::int64_t earlier = first_attribute; earlier < std::min(index, positional_count); ++earlier) {
      if (!str_equal(name, match_args.as<Tuple>()->at(earlier).as<Str>())) continue;
      return raise(vm, Error::TypeError, "{}() got multiple sub-patterns for attribute '{}'", type->name, name);
    }
    const Value found = TRY(find_attribute(vm, subject, name));
    if (!found) return Value::none();
    values->set(index, found);
  }
  return values;
}

}  // namespace viper
