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

bool has_native_name(const Class* type, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), type->native->name) != names.end();
}

// No class can derive from an abstract base, or be registered with it, before its module has been imported.
Result<bool> is_abstract_collection(Vm& vm, Class* type, std::string_view base_name) {
  const Value module = type->spec == nullptr ? get_name(vm, vm.modules, "collections.abc") : Value();
  const Value base = module.is<Module>() ? get_name(vm, module.as<Module>()->globals, base_name) : Value();
  if (!base) return false;
  return is_subclass_of(vm, type, base);
}

Result<bool> is_sequence(Vm& vm, Class* type) {
  switch (type->native->layout) {
    case Layout::list:
    case Layout::tuple:
    case Layout::range: return true;
    case Layout::str:
    case Layout::bytes:
    case Layout::bytearray: return false;
    default:
      if (has_native_name(type, {"collections.deque", "array.array", "memoryview"})) return true;
      return is_abstract_collection(vm, type, "Sequence");
  }
}

Result<bool> is_mapping(Vm& vm, Class* type) {
  if (type->native->layout == Layout::dict || has_native_name(type, {"mappingproxy"})) return true;
  return is_abstract_collection(vm, type, "Mapping");
}

// A class that inherits from both kinds of collection is of the kind that comes first among its ancestors.
template <auto is_wanted, auto is_rival>
Result<bool> is_of_kind(Vm& vm, Class* type) {
  if (!TRY(is_wanted(vm, type))) return false;
  const Tuple* ancestors = type->mro;
  const auto has_several_bases = [](Value ancestor) { return ancestor.as<Class>()->bases->length > 1; };
  if (std::ranges::none_of(ancestors->span(), has_several_bases)) return true;
  for (std::int64_t index = 0; index < ancestors->length; ++index) {
    auto* ancestor = ancestors->at(index).as<Class>();
    const bool wanted = TRY(is_wanted(vm, ancestor));
    if (wanted != TRY(is_rival(vm, ancestor))) return wanted;
  }
  return true;
}

// A second argument means that the pattern takes any length, and so the subject is not asked for it.
template <auto is_wanted, auto is_rival>
Value length_if(Vm& vm, Arguments arguments) {
  if (!TRY(is_of_kind<is_wanted, is_rival>(vm, class_of(vm, arguments[0])))) return Value::small_int(-1);
  return arguments.count > 1 ? Value::small_int(0) : new_int(vm, TRY(length_of(vm, arguments[0])));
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
  return length_if<is_sequence, is_mapping>(vm, arguments);
}

Value primitives::match_mapping(Vm& vm, Arguments arguments) {
  return length_if<is_mapping, is_sequence>(vm, arguments);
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
