// The exception groups. The rules for their members and for splitting are in builtins/exception_groups.vp.
#include "runtime/objects/exception_group.h"

#include "runtime/objects/class_details.h"
#include "runtime/objects/exception_details.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

Value call_rule(Vm& vm, const char* name, std::initializer_list<Value> arguments) {
  return call(vm, TRY(hidden_function(vm, "exception_groups", name)), arguments);
}

Value construct_group(Vm& vm, Class* type, Arguments arguments) {
  if (arguments.count != 2)
    return raise(vm, Error::TypeError, "BaseExceptionGroup.__new__() takes exactly 2 arguments ({} given)",
                 arguments.count);
  if (!arguments[0].is<Str>()) {
    return raise(vm, Error::TypeError, "BaseExceptionGroup.__new__() argument 1 must be str, not {}",
                 type_name(vm, arguments[0]));
  }
  const Tuple* members = TRY(to_tuple(vm, TRY(call_rule(vm, "checked_members", {type, arguments[1]}))));
  bool all_are_ordinary = true;
  for (const Value member : members->span())
    all_are_ordinary = all_are_ordinary && has_class(vm, member, exception_class(vm, Error::Exception));
  if (all_are_ordinary && type->spec == &base_exception_group_type) type = TRY(exception_group_class(vm));
  Exception* group = new_exception(vm, type, new_tuple(vm, arguments.positional()));
  set_detail(vm, group, Detail::message, arguments[0]);
  set_detail(vm, group, Detail::members, members);
  return group;
}

Value get_message(Vm&, Value self) { return detail_of(self.as<Exception>(), Detail::message); }

Value get_members(Vm& vm, Value self) {
  const Value members = detail_of(self.as<Exception>(), Detail::members);
  return members.is_none() ? vm.empty_tuple : members;
}

Str* group_str(Vm& vm, Value self) {
  const std::int64_t count = get_members(vm, self).as<Tuple>()->length;
  return format_message(vm, "{} ({} sub-exception{})",
                        {TRY(str_of(vm, get_message(vm, self))), count, count > 1 ? "s" : ""});
}

constexpr FunctionSpec methods[] = {
    {"derive(excs, /)", [](Vm& vm, Arguments given) { return call_rule(vm, "derive", {given[0], given[1]}); }},
    {"split(condition, /)", [](Vm& vm, Arguments given) { return call_rule(vm, "split", {given[0], given[1]}); }},
    {"subgroup(condition, /)", [](Vm& vm, Arguments given) { return call_rule(vm, "subgroup", {given[0], given[1]}); }},
};

constexpr PropertySpec properties[] = {{"message", get_message}, {"exceptions", get_members}};

}  // namespace

constinit const TypeSpec base_exception_group_type{
    .name = "BaseExceptionGroup",
    .base = &exception_type,
    .layout = Layout::exception,
    .can_subclass = true,
    .is_generic = true,
    .construct = construct_group,
    .str = group_str,
    .methods = methods,
    .properties = properties,
};

Class* exception_group_class(Vm& vm) {
  Value& known = vm.state(&base_exception_group_type);
  if (known) return known.as<Class>();
  Class* base = class_for(vm, base_exception_group_type);
  Class* type = new_subclass(vm, "ExceptionGroup", base);
  MUST(assign_bases(vm, type, new_tuple(vm, {base, exception_class(vm, Error::Exception)})));
  known = type;
  return type;
}

}  // namespace viper
