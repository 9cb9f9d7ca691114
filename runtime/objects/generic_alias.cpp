// `list[int]` and `int | str`. Type variables only exist once `typing` is imported, so their rules are left to it.
#include "runtime/objects/generic_alias.h"

#include "runtime/gc/tracer.h"
#include "runtime/objects/class.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/set.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attribute_rules.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

// An alias, or a union, which has no origin.
struct TypeHint : Object {
  static constexpr std::uint8_t is_starred = 1;  // in `flags`
  Field<Value> origin;
  Field<Tuple*> arguments;
};

void trace_hint(Object* self, Tracer& tracer) {
  tracer.visit(static_cast<TypeHint*>(self)->origin);
  tracer.visit(static_cast<TypeHint*>(self)->arguments);
}

TypeHint* new_hint(Vm& vm, Class* type, Value origin, Value arguments) {
  auto* hint = allocate_instance<TypeHint>(vm, type);
  hint->origin.set(hint, origin);
  hint->arguments.set(hint, arguments.is<Tuple>() ? arguments.as<Tuple>() : new_tuple(vm, {arguments}));
  return hint;
}

Value origin_of(Vm&, Value self) { return self.as<TypeHint>()->origin; }
Value arguments_of(Vm&, Value self) { return self.as<TypeHint>()->arguments; }

Value parameters_of(Vm& vm, Value self) {
  return call(vm, TRY(import_attribute(vm, "typing", "_variables_in")), {arguments_of(vm, self)});
}

Tuple* substitute(Vm& vm, Value self, Value key) {
  return to_tuple(vm, TRY(call(vm, TRY(import_attribute(vm, "_typing_variables", "substitute")), {self, key})));
}

bool append_hint(Vm& vm, StrBuilder& text, Value hint);

bool append_hints(Vm& vm, StrBuilder& text, const Tuple* hints, std::string_view separator) {
  for (std::int64_t index = 0; index < hints->length; ++index) {
    if (index != 0) text.append_latin1(separator);
    MUST(append_hint(vm, text, hints->at(index)));
  }
  return true;
}

bool append_hint(Vm& vm, StrBuilder& text, Value hint) {
  MUST(check_stack(vm) && poll(vm));
  if (hint == Value::ellipsis()) {
    text.append_latin1("...");
    return true;
  }
  const bool is_alias =
      TRY(find_attribute(vm, hint, intern(vm, "__origin__"))) && TRY(find_attribute(vm, hint, intern(vm, "__args__")));
  const Value name = is_alias ? Value() : TRY(find_attribute(vm, hint, vm.name(Special::qualname)));
  const Value module = name ? TRY(find_attribute(vm, hint, vm.name(Special::module))) : Value();
  if (module.is_absent_or_none()) {
    text.append(TRY(repr_of(vm, hint)));
    return true;
  }
  if (!module.is<Str>() || !str_equal(module.as<Str>(), "builtins")) {
    text.append(TRY(str_of(vm, module)));
    text.append('.');
  }
  text.append(TRY(str_of(vm, name)));
  return true;
}

Value as_comparison(Comparison comparison, bool are_equal) {
  return Value::boolean(are_equal == (comparison == Comparison::equal));
}

bool is_equality(Comparison comparison) {
  return comparison == Comparison::equal || comparison == Comparison::not_equal;
}

// Aliases

Value construct_alias(Vm& vm, Class* type, Arguments arguments) {
  if (arguments.keywords != nullptr) return raise(vm, Error::TypeError, "GenericAlias() takes no keyword arguments");
  if (arguments.count != 2)
    return raise(vm, Error::TypeError, "GenericAlias expected 2 arguments, got {}", arguments.count);
  return new_hint(vm, type, arguments[0], arguments[1]);
}

Value subscript_generic(Vm& vm, Arguments arguments) {
  return new_hint(vm, class_for(vm, generic_alias_type), arguments[0], arguments[1]);
}

Str* alias_repr(Vm& vm, Value self) {
  const auto* alias = self.as<TypeHint>();
  StrBuilder text(vm);
  if (alias->flags == TypeHint::is_starred) text.append('*');
  MUST(append_hint(vm, text, alias->origin));
  text.append_latin1(alias->arguments->length == 0 ? "[()" : "[");
  MUST(append_hints(vm, text, alias->arguments, ", "));
  text.append(']');
  return text.finish();
}

Result<std::int64_t> alias_hash(Vm& vm, Value self) {
  MUST(check_stack(vm) && poll(vm));
  return TRY(hash_of(vm, origin_of(vm, self))) ^ TRY(hash_of(vm, arguments_of(vm, self)));
}

Value compare_aliases(Vm& vm, Comparison comparison, Value self, Value other) {
  if (!is_equality(comparison) || !is_native(vm, other, generic_alias_type)) return Value::not_implemented();
  MUST(check_stack(vm) && poll(vm));
  return as_comparison(comparison, self.as_object()->flags == other.as_object()->flags &&
                                       TRY(is_equal(vm, origin_of(vm, self), origin_of(vm, other))) &&
                                       TRY(is_equal(vm, arguments_of(vm, self), arguments_of(vm, other))));
}

TypeHint* copy_alias(Vm& vm, Value self, Value arguments, std::uint8_t flags) {
  TypeHint* copy = new_hint(vm, class_for(vm, generic_alias_type), origin_of(vm, self), arguments);
  copy->flags = flags;
  return copy;
}

Value subscript_alias(Vm& vm, Value self, Value key) {
  return copy_alias(vm, self, TRY(substitute(vm, self, key)), self.as_object()->flags);
}

Value iterate_alias(Vm& vm, Value self) {
  return iterate(vm, new_tuple(vm, {copy_alias(vm, self, arguments_of(vm, self), TypeHint::is_starred)}));
}

Value call_alias(Vm& vm, Value self, Arguments arguments) {
  MUST(check_stack(vm) && poll(vm));
  const Value instance = TRY(call(vm, origin_of(vm, self), arguments));
  const bool can_be_told = shape_of(vm, instance)->store_offset != 0;
  if (can_be_told && !set_attribute(vm, instance, intern(vm, "__orig_class__"), self) &&
      !catch_error(vm, Error::AttributeError) && !catch_error(vm, Error::TypeError))
    return Failure{};
  return instance;
}

// All other attributes are those of the origin.
constexpr std::string_view own_attributes[]{"__class__",       "__origin__",     "__args__",
                                            "__unpacked__",    "__parameters__", "__typing_unpacked_tuple_args__",
                                            "__mro_entries__", "__reduce_ex__",  "__reduce__",
                                            "__copy__",        "__deepcopy__"};

Value list_alias_names(Vm& vm, Arguments arguments) {
  Set* names = new_set(vm, Layout::set);
  for (const std::string_view own : own_attributes) MUST(set_add(vm, names, intern(vm, own)));
  const Value inherited = TRY(call(vm, TRY(import_attribute(vm, "builtins", "dir")), {origin_of(vm, arguments[0])}));
  MUST(for_each(vm, inherited, [&](Value name) { return set_add(vm, names, name); }));
  return to_list(vm, names);
}

Value get_alias_attribute(Vm& vm, Value self, Str* name) {
  for (const std::string_view own : own_attributes)
    if (str_equal(name, own)) return get_attribute_plainly(vm, self, name);
  MUST(check_stack(vm) && poll(vm));
  return get_attribute(vm, origin_of(vm, self), name);
}

Value unpacked_tuple_arguments(Vm& vm, Value self) {
  const bool is_tuple = origin_of(vm, self) == Value(core_class(vm, Layout::tuple));
  return is_tuple && self.as_object()->flags == TypeHint::is_starred ? arguments_of(vm, self) : Value::none();
}

Value reduce_alias(Vm& vm, Arguments arguments) {
  const Value self = arguments[0];
  if (self.as_object()->flags == TypeHint::is_starred) {
    const Value plain = copy_alias(vm, self, arguments_of(vm, self), 0);
    return new_tuple(vm, {TRY(import_attribute(vm, "copyreg", "_starred")), new_tuple(vm, {plain})});
  }
  return new_tuple(vm, {class_of(vm, self), new_tuple(vm, {origin_of(vm, self), arguments_of(vm, self)})});
}

Failure raise_parameterized(Vm& vm, const char* function, const char* verb) {
  return raise(vm, Error::TypeError, "{}() argument 2 cannot {} a parameterized generic", function, verb);
}

constexpr FunctionSpec alias_methods[]{
    {"__mro_entries__(bases, /)",
     [](Vm& vm, Arguments arguments) -> Value { return new_tuple(vm, {origin_of(vm, arguments[0])}); }},
    {"__instancecheck__(instance, /)",
     [](Vm& vm, Arguments) -> Value { return raise_parameterized(vm, "isinstance", "be"); }},
    {"__subclasscheck__(subclass, /)",
     [](Vm& vm, Arguments) -> Value { return raise_parameterized(vm, "issubclass", "be"); }},
    {"__reduce__()", reduce_alias},
    {"__dir__()", list_alias_names},
};

constexpr PropertySpec alias_properties[]{
    {"__origin__", origin_of},
    {"__args__", arguments_of},
    {"__parameters__", parameters_of},
    {"__unpacked__", [](Vm&, Value self) { return Value::boolean(self.as_object()->flags == TypeHint::is_starred); }},
    {"__typing_unpacked_tuple_args__", unpacked_tuple_arguments},
};

// Unions

bool can_be_united(Vm& vm, Value value) {
  return value.is_none() || value.is<Class>() || is_native(vm, value, generic_alias_type) ||
         is_native(vm, value, union_type);
}

bool add_member(Vm& vm, List* members, Value member) {
  if (is_native(vm, member, union_type)) {
    for (const Value inner : member.as<TypeHint>()->arguments->span()) MUST(add_member(vm, members, inner));
    return true;
  }
  if (member.is_none()) member = core_class(vm, Layout::none);
  for (const Value known : members->span())
    if (known == member || (!member.is<Class>() && TRY(is_equal(vm, known, member)))) return true;
  append(vm, members, member);
  return true;
}

Str* union_repr(Vm& vm, Value self) {
  Tuple* members = to_tuple(vm, new_list(vm, self.as<TypeHint>()->arguments->span()));
  for (std::int64_t index = 0; index < members->length; ++index)
    if (members->at(index) == Value(core_class(vm, Layout::none))) members->set(index, Value::none());
  StrBuilder text(vm);
  MUST(append_hints(vm, text, members, " | "));
  return text.finish();
}

Set* member_set(Vm& vm, Value self) {
  MUST(check_stack(vm) && poll(vm));
  Set* members = new_set(vm, Layout::frozenset);
  MUST(set_update(vm, members, arguments_of(vm, self)));
  return members;
}

Value compare_unions(Vm& vm, Comparison comparison, Value self, Value other) {
  if (!is_equality(comparison) || !is_native(vm, other, union_type)) return Value::not_implemented();
  return as_comparison(comparison, TRY(is_equal(vm, TRY(member_set(vm, self)), TRY(member_set(vm, other)))));
}

Value subscript_union(Vm& vm, Value self, Value key) {
  const Tuple* members = TRY(substitute(vm, self, key));
  Value united;
  for (const Value member : members->span())
    united = united ? TRY(binary_operation(vm, BinaryOperator::bit_or, united, member)) : member;
  return united;
}

Value is_instance_of_member(Vm& vm, Arguments arguments) {
  return Value::boolean(TRY(is_instance_of(vm, arguments[1], arguments_of(vm, arguments[0]))));
}

Value is_subclass_of_member(Vm& vm, Arguments arguments) {
  return Value::boolean(TRY(is_subclass_of(vm, arguments[1], arguments_of(vm, arguments[0]))));
}

Value reduce_union(Vm& vm, Arguments arguments) {
  const Tuple* recipe = new_tuple(vm, {TRY(import_attribute(vm, "operator", "or_")), arguments_of(vm, arguments[0])});
  return new_tuple(vm, {TRY(import_attribute(vm, "functools", "reduce")), recipe});
}

constexpr FunctionSpec union_methods[]{
    {"__reduce__()", reduce_union},
    {"__instancecheck__(instance, /)", is_instance_of_member},
    {"__subclasscheck__(subclass, /)", is_subclass_of_member},
};

constexpr PropertySpec union_properties[]{{"__args__", arguments_of},
                                          {"__parameters__", parameters_of},
                                          {"__module__", [](Vm& vm, Value) -> Value { return intern(vm, "types"); }}};

}  // namespace

Value unite_types(Vm& vm, BinaryOperator operation, Value left, Value right) {
  if (operation != BinaryOperator::bit_or || !can_be_united(vm, left) || !can_be_united(vm, right))
    return Value::not_implemented();
  List* members = new_list(vm);
  MUST(add_member(vm, members, left));
  MUST(add_member(vm, members, right));
  if (members->length == 1) return members->at(0);
  return new_hint(vm, class_for(vm, union_type), {}, new_tuple(vm, members->span()));
}

constinit const FunctionSpec generic_subscript_method{"__class_getitem__(arguments, /)", subscript_generic,
                                                      MethodKind::class_method};

constinit const TypeSpec generic_alias_type{
    .name = "types.GenericAlias",
    .can_subclass = true,
    .trace = trace_hint,
    .construct = construct_alias,
    .repr = alias_repr,
    .hash = alias_hash,
    .compare = compare_aliases,
    .binary = unite_types,
    .binary_operators = operator_set(BinaryOperator::bit_or),
    .get_item = subscript_alias,
    .iterate = iterate_alias,
    .call = call_alias,
    .get_attribute = get_alias_attribute,
    .methods = alias_methods,
    .properties = alias_properties,
};

constinit const TypeSpec union_type{
    .name = "types.UnionType",
    .trace = trace_hint,
    .repr = union_repr,
    .hash = [](Vm& vm, Value self) -> Result<std::int64_t> { return hash_of(vm, TRY(member_set(vm, self))); },
    .compare = compare_unions,
    .binary = unite_types,
    .binary_operators = operator_set(BinaryOperator::bit_or),
    .get_item = subscript_union,
    .methods = union_methods,
    .properties = union_properties,
};

}  // namespace viper
