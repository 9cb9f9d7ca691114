// Shows the slots of a TypeSpec to scripts as special methods, such as `list.__getitem__` and `int.__new__`.
#include "runtime/objects/class_details.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/function.h"
#include "runtime/objects/int.h"
#include "runtime/objects/members.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/attribute_rules.h"
#include "runtime/protocols/concatenation.h"

namespace viper {
namespace {

enum class Form : std::uint8_t { special, binary, reflected, in_place };

struct SlotWrapper : Member {
  Form form;
  std::uint8_t index;  // a Special, or a BinaryOperator
};

constexpr Special unary_specials[]{Special::neg, Special::pos, Special::invert, Special::abs};

bool check_count(Vm& vm, const SlotWrapper* wrapper, Arguments arguments, std::size_t fewest, std::size_t most) {
  if (arguments.keywords != nullptr)
    return raise(vm, Error::TypeError, "wrapper {}() takes no keyword arguments", wrapper->name);
  if (arguments.count >= fewest && arguments.count <= most) return true;
  const std::size_t expected = arguments.count < fewest ? fewest : most;
  return raise(vm, Error::TypeError, "expected {} argument{}, got {}", expected, expected == 1 ? "" : "s",
               arguments.count);
}

std::size_t argument_count(Special special) {
  constexpr std::uint64_t take_none =
      special_set(Special::repr, Special::str, Special::hash, Special::truth, Special::len, Special::iter,
                  Special::next, Special::neg, Special::pos, Special::invert, Special::abs);
  constexpr std::uint64_t take_two = special_set(Special::setitem, Special::setattr, Special::set);
  if ((take_none & special_set(special)) != 0) return 0;
  return (take_two & special_set(special)) != 0 ? 2 : 1;
}

Value none_if(bool succeeded) { return succeeded ? Value::none() : Value(); }

Value call_descriptor_get(Vm& vm, const TypeSpec& slots, Value self, Arguments arguments) {
  const Value instance = arguments[0].is_none() ? Value() : arguments[0];
  if (!instance && arguments[1].is_absent_or_none())
    return raise(vm, Error::TypeError, "__get__(None, None) is invalid");
  if (!instance && !arguments[1].is<Class>())
    return raise(vm, Error::TypeError, "__get__() needs a class when there is no instance, not '{}'",
                 type_name(vm, arguments[1]));
  return slots.descriptor_get(vm, self, instance,
                              arguments[1].is<Class>() ? arguments[1].as<Class>() : class_of(vm, instance));
}

int distance(Special first, Special special) { return static_cast<int>(special) - static_cast<int>(first); }

// What a deleting method lacks is the value, which therefore reads as empty, just as the slots expect.
Value call_special(Vm& vm, const TypeSpec& slots, Special special, Value self, Arguments arguments) {
  switch (special) {
    case Special::repr: return slots.repr(vm, self);
    case Special::str: return slots.str(vm, self);
    case Special::format:
      if (!arguments[0].is<Str>())
        return raise(vm, Error::TypeError, "__format__() argument must be str, not {}", type_name(vm, arguments[0]));
      return slots.format(vm, self, arguments[0].as<Str>());
    case Special::hash: return new_int(vm, TRY(slots.hash(vm, self)));
    case Special::truth: return Value::boolean(TRY(slots.truth(vm, self)));
    case Special::len: return new_int(vm, TRY(slots.length(vm, self)));
    case Special::getitem: return slots.get_item(vm, self, arguments[0]);
    case Special::setitem:
    case Special::delitem: return none_if(slots.set_item(vm, self, arguments[0], arguments[1]));
    case Special::contains: return Value::boolean(TRY(slots.contains(vm, self, arguments[0])));
    case Special::iter: return slots.iterate(vm, self);
    case Special::next: {
      const Value item = TRY(slots.next(vm, self));
      if (!item.is_exhausted()) return item;
      return raise_with_argument(vm, exception_class(vm, Error::StopIteration), {});
    }
    case Special::getattribute: return slots.get_attribute(vm, self, TRY(attribute_name(vm, arguments[0])));
    case Special::setattr:
    case Special::delattr:
      return none_if(slots.set_attribute(vm, self, TRY(attribute_name(vm, arguments[0])), arguments[1]));
    case Special::get: return call_descriptor_get(vm, slots, self, arguments);
    case Special::set:
    case Special::remove: return none_if(slots.descriptor_set(vm, self, arguments[0], arguments[1]));
    case Special::neg:
    case Special::pos:
    case Special::invert:
    case Special::abs: return slots.unary(vm, static_cast<UnaryOperator>(distance(Special::neg, special)), self);
    default: return slots.compare(vm, static_cast<Comparison>(distance(Special::lt, special)), self, arguments[0]);
  }
}

Value call_wrapper(Vm& vm, Value callable, Arguments arguments) {
  const auto* wrapper = callable.as<SlotWrapper>();
  const TypeSpec& slots = *wrapper->owner->native;
  const Special special = wrapper->form == Form::special ? static_cast<Special>(wrapper->index) : Special::count;
  MUST(check_stack(vm));
  if (special == Special::construct)
    return slots.construct(vm, TRY(class_to_construct(vm, wrapper->owner, arguments)), arguments.without_first());

  if (arguments.count == 0)
    return raise(vm, Error::TypeError, "descriptor '{}' of '{}' object needs an argument", wrapper->name,
                 wrapper->owner->name);
  const Value self = arguments[0];
  const Arguments rest = arguments.without_first();
  if (!has_class(vm, self, wrapper->owner))
    return raise(vm, Error::TypeError, "descriptor '{}' requires a '{}' object but received a '{}'", wrapper->name,
                 wrapper->owner->name, type_name(vm, self));
  if (special == Special::init) return none_if(slots.initialize(vm, self, rest));
  if (special == Special::call) return slots.call(vm, self, rest);

  const std::size_t count = wrapper->form == Form::special ? argument_count(special) : 1;
  MUST(check_count(vm, wrapper, rest, count, special == Special::get ? 2 : count));
  const auto operation = static_cast<BinaryOperator>(wrapper->index);
  if (wrapper->form == Form::special) return call_special(vm, slots, special, self, rest);
  const Value result =
      wrapper->form == Form::reflected
          ? slots.binary(vm, operation, rest[0], self)
          : (wrapper->form == Form::binary ? slots.binary : slots.in_place)(vm, operation, self, rest[0]);
  if (!result.is_not_implemented() || slots.length == nullptr) return result;
  // A sequence's methods raise where its operators would give the other operand a turn.
  if (operation == BinaryOperator::multiply) MUST(to_index_value(vm, rest[0]));
  return operation == BinaryOperator::add ? raise_cannot_concatenate(vm, self, rest[0]) : result;
}

Value bind_wrapper(Vm& vm, Value self, Value instance, Class*) {
  const auto* wrapper = self.as<SlotWrapper>();
  if (!instance || wrapper->name == vm.name(Special::construct)) return self;
  MUST(check_applies(vm, wrapper, instance));
  return new_bound_method(vm, self, instance);
}

Str* wrapper_repr(Vm& vm, Value self) {
  const auto* wrapper = self.as<SlotWrapper>();
  return format_message(vm, "<slot wrapper '{}' of '{}' objects>", {wrapper->name, wrapper->owner->name});
}

}  // namespace

std::uint64_t specials_in_slots(const TypeSpec& spec) {
  std::uint64_t specials = 0;
  const auto add_if = [&](auto slot, auto... names) { specials |= slot ? special_set(names...) : 0; };
  add_if(spec.construct, Special::construct);
  add_if(spec.initialize, Special::init);
  add_if(spec.repr, Special::repr);
  add_if(spec.str, Special::str);
  add_if(spec.format, Special::format);
  add_if(spec.hash != nullptr || spec.is_unhashable, Special::hash);
  add_if(spec.truth, Special::truth);
  add_if(spec.compare, Special::lt, Special::le, Special::eq, Special::ne, Special::gt, Special::ge);
  add_if(spec.length, Special::len);
  add_if(spec.get_item, Special::getitem);
  add_if(spec.set_item, Special::setitem, Special::delitem);
  add_if(spec.contains, Special::contains);
  add_if(spec.iterate, Special::iter);
  add_if(spec.next, Special::iter, Special::next);
  add_if(spec.call, Special::call);
  add_if(spec.get_attribute, Special::getattribute);
  add_if(spec.set_attribute, Special::setattr, Special::delattr);
  add_if(spec.descriptor_get, Special::get);
  add_if(spec.descriptor_set, Special::set, Special::remove);
  for (std::size_t index = 0; index < std::size(unary_specials); ++index)
    add_if((spec.unary_operators & operator_set(index)) != 0, unary_specials[index]);
  return specials;
}

void add_slot_wrappers(Vm& vm, Class* type, Dict* attributes) {
  Class* wrapper_class = class_for(vm, slot_wrapper_type);
  const auto add = [&](Str* name, Form form, std::size_t index) {
    auto* wrapper = allocate_instance<SlotWrapper>(vm, wrapper_class);
    wrapper->owner.set(wrapper, type);
    wrapper->name.set(wrapper, name);
    wrapper->form = form;
    wrapper->index = static_cast<std::uint8_t>(index);
    set_name(vm, attributes, name, wrapper);
  };
  for (std::size_t index = 0; index < overridable_count; ++index)
    if ((details_of(type).slot_specials & special_set(index)) != 0) add(vm.special_names[index], Form::special, index);

  const TypeSpec& spec = *type->spec;
  for (std::size_t index = 0; index < std::size(operator_stems); ++index) {
    const auto add_operator = [&](std::string name, Form form) {
      add(intern(vm, name.append(operator_stems[index]).append("__")), form, index);
    };
    if ((spec.binary_operators & operator_set(index)) != 0) {
      add_operator("__", Form::binary);
      const bool is_concatenation = static_cast<BinaryOperator>(index) == BinaryOperator::add && spec.length != nullptr;
      if (!is_concatenation) add_operator("__r", Form::reflected);
    }
    if ((spec.in_place_operators & operator_set(index)) != 0) add_operator("__i", Form::in_place);
  }
}

Class* class_to_construct(Vm& vm, Class* owner, Arguments arguments) {
  if (arguments.count == 0) return raise(vm, Error::TypeError, "{}.__new__(): not enough arguments", owner->name);
  if (!arguments[0].is<Class>())
    return raise(vm, Error::TypeError, "{}.__new__(X): X is not a type object ({})", owner->name,
                 type_name(vm, arguments[0]));
  auto* type = arguments[0].as<Class>();
  if (!is_subclass(type, owner))
    return raise(vm, Error::TypeError, "{}.__new__({}): {} is not a subtype of {}", owner->name, type->name, type->name,
                 owner->name);
  // Exceptions share one layout, and so do classes.
  const Layout layout = owner->native->layout;
  if (type->native->construct == owner->native->construct || layout == Layout::exception || layout == Layout::type)
    return type;
  return raise(vm, Error::TypeError, "{}.__new__({}) is not safe, use {}.__new__()", owner->name, type->name,
               details_of(type).native_class->name);
}

constinit const TypeSpec slot_wrapper_type{
    .name = "wrapper_descriptor",
    .trace = trace_member,
    .repr = wrapper_repr,
    .call = call_wrapper,
    .descriptor_get = bind_wrapper,
    .properties = member_properties,
};

}  // namespace viper
