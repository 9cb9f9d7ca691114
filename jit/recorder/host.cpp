// A direct function may call back into the VM and so change anything, but most never do. A trace assumes that it will
// not, and is invalidated in the middle of the call if it does: `guard_not_invalidated` then leaves right after it.
#include "jit/recorder/host.h"

#include <cfloat>

#include "jit/recorder/scalars.h"
#include "runtime/host/host_function.h"
#include "runtime/host/host_object.h"

namespace viper::jit {
namespace {

using enum Opcode;

constexpr Member object_address = integer_at(offsetof(HostObject, address));
constexpr Member object_lease = reference_at(offsetof(HostObject, lease));
constexpr Member object_format = integer_at(offsetof(HostObject, type));  // all of the type but its class
constexpr Member object_class = integer_at(offsetof(HostObject, type) + offsetof(HostType, host_class));
constexpr Member array_length = length_at(offsetof(HostObject, length));
constexpr Member lease_is_revoked = integer_at(offsetof(Lease, is_revoked), Region::host);
constexpr Member running_function = integer_at(0, Region::host);

constexpr Helper direct_helper(Type result, Helper::Purity purity) {
  return {purity == Helper::Purity::runs_script ? "host" : "leaf_host",
          nullptr,
          result,
          purity,
          Helper::Convention::host,
          0,
          regions(Region::execution, Region::bytes)};
}
// By whether the function has called back, and whether it gives a double.
constexpr Helper direct_helpers[2][2]{
    {direct_helper(Type::integer, Helper::Purity::effectful), direct_helper(Type::floating, Helper::Purity::effectful)},
    {direct_helper(Type::integer, Helper::Purity::runs_script),
     direct_helper(Type::floating, Helper::Purity::runs_script)}};

Member host_memory_at(std::size_t offset, CType type) { return scalar_at(offset, scalar_of(type), Place::host_memory); }

Word format_of(const HostType& type) {
  const auto at = [](std::size_t offset, auto byte) { return static_cast<Word>(byte) << 8 * offset; };
  return at(offsetof(HostType, ctype), type.ctype) | at(offsetof(HostType, is_const), type.is_const);
}

}  // namespace

// Host objects.

bool HostCrossings::guard_usable(Ref ref, const HostObject* object) {
  if (object == nullptr || !object->lease || r_.is_generic()) return false;
  r_.guard_shape(ref);
  if (object->type.ctype == CType::object) r_.promote(r_.load(ref, object_class));
  if (object->type.is_array) r_.promote(r_.load(ref, object_format));
  return !r_.observe(r_.load(r_.load(ref, object_lease), lease_is_revoked));
}

Ref HostCrossings::address_of(Ref object, const HostType& wanted) {
  const HostObject* concrete = as_host_object(vm_, r_.value(object));
  if (!guard_usable(object, concrete)) return Ref::none;
  const std::ptrdiff_t offset = concrete->type.host_class->offset_of(wanted.host_class);
  if (offset < 0 || (concrete->type.is_const && !wanted.is_const)) return Ref::none;
  if (!wanted.is_const) r_.promote(r_.load(object, object_format));
  return r_.apply(int_add, r_.load(object, object_address), offset);
}

// The fast paths of `convert_for_host`.
Ref HostCrossings::convert(Ref value, const HostType& type) {
  if (type.is_optional && r_.value(value).is_none()) {
    r_.promote(value);
    return r_.integer(0);
  }
  if (type.ctype == CType::object) return address_of(value, type);
  if (type.ctype == CType::boolean) {
    if (!r_.value(value).is_bool()) return Ref::none;
    return r_.as_int(value);
  }
  const Ref number = unbox_scalar(r_, value, scalar_of(type.ctype));
  if (number == Ref::none || type.ctype != CType::float32) return number;
  const Ref largest = r_.constant(Type::floating, word_of(double{FLT_MAX}));
  return r_.observe(r_.apply(float_less, largest, r_.apply(float_absolute, number))) ? Ref::none : number;
}

// An object within `whole`. The optimizer usually removes it.
Ref HostCrossings::new_view(Ref whole, Ref address, HostType type) {
  Class* bound = type.host_class->type;
  if (bound == nullptr || bound->overrides(Special::del)) return Ref::none;
  r_.depend_on(bound);
  r_.promote(r_.load(whole, object_format));
  type.is_const |= r_.value(whole).as<HostObject>()->type.is_const;
  const Ref lease = r_.load(whole, object_lease);
  const Ref view = r_.allocate(root_shape_for(vm_, bound, sizeof(HostObject))->id, Layout::native, sizeof(HostObject));
  r_.store(view, object_address, address);
  r_.store(view, object_lease, lease);
  r_.store(view, object_format, r_.constant(Type::integer, format_of(type)));
  r_.store(view, object_class, r_.constant(Type::integer, word_of(type.host_class)));
  return view;
}

Ref HostCrossings::box_loaded(Ref loaded, const HostType& type) {
  if (type.ctype == CType::boolean) return r_.apply(box_bool, r_.apply(int_not_equal, loaded, 0));
  return box_scalar(r_, loaded, scalar_of(type.ctype));
}

// Fields.

const HostField* HostCrossings::find_field(Ref object, Str* name, Special unless_overridden) {
  if (r_.is_generic() || as_host_object(vm_, r_.value(object)) == nullptr) return nullptr;
  Class* type = class_of(vm_, r_.value(object));
  const Value found = type->overrides(unless_overridden) ? Value() : find_in_class(vm_, type, name);
  if (!found || class_of(vm_, found)->spec != &host_field_type) return nullptr;
  r_.guard_shape(object);
  return found.as<HostField>();
}

bool HostCrossings::get_field(Ref object, Str* name) {
  const HostField* field = find_field(object, name, Special::getattribute);
  if (field == nullptr) return false;
  // An AttributeError from a getter would have to go on to `__getattr__`.
  if (field->getter)
    return !find_special(vm_, r_.value(object), Special::getattr) && call(field->getter, std::array{object});
  const Ref address = address_of(object, {.ctype = CType::object, .is_const = true, .host_class = field->host_class});
  if (address == Ref::none) return false;
  const Ref found =
      field->type.ctype == CType::object
          ? new_view(object, r_.apply(int_add, address, static_cast<std::int64_t>(field->offset)), field->type)
          : box_loaded(r_.load(address, host_memory_at(field->offset, field->type.ctype)), field->type);
  if (found != Ref::none) r_.complete(found);
  return found != Ref::none;
}

bool HostCrossings::set_field(Ref object, Str* name, Ref stored) {
  const HostField* field = find_field(object, name, Special::setattr);
  if (field == nullptr) return false;
  const Ref address = address_of(object, {.ctype = CType::object, .host_class = field->host_class});
  if (address == Ref::none) return false;
  if (field->setter) return call(field->setter, std::array{object, stored});
  const Ref number = field->is_stored_in_place() ? convert(stored, field->type) : Ref::none;
  if (number == Ref::none) return false;
  r_.store(address, host_memory_at(field->offset, field->type.ctype),
           pack_scalar(r_, number, scalar_of(field->type.ctype)));
  r_.advance();
  return true;
}

// Arrays.

Ref HostCrossings::length(Ref array) {
  return guard_usable(array, as_host_array(vm_, r_.value(array))) ? r_.load(array, array_length) : Ref::none;
}

Ref HostCrossings::item(Ref array, Ref key) {
  const Ref count = r_.is_int(key) ? length(array) : Ref::none;
  const Ref index = count == Ref::none ? Ref::none : r_.checked_index(r_.as_int(key), count);
  if (index == Ref::none) return Ref::none;
  const HostType& type = r_.value(array).as<HostObject>()->type;
  const Ref start = r_.load(array, object_address);
  if (type.ctype != CType::object) return box_loaded(r_.load(start, index, host_memory_at(0, type.ctype)), type);
  return new_view(
      array, r_.apply(int_add, start, r_.apply(int_multiply, index, static_cast<std::int64_t>(type.size()))), type);
}

bool HostCrossings::set_item(Ref array, Ref key, Ref stored) {
  const Ref count = r_.is_int(key) ? length(array) : Ref::none;
  if (count == Ref::none) return false;
  const HostType& type = r_.value(array).as<HostObject>()->type;
  const Ref index = type.is_const || !is_scalar(type.ctype) ? Ref::none : r_.checked_index(r_.as_int(key), count);
  const Ref number = index == Ref::none ? Ref::none : convert(stored, type);
  if (number == Ref::none) return false;
  r_.emit({store_element,
           {r_.load(array, object_address), index, pack_scalar(r_, number, scalar_of(type.ctype))},
           word_of(host_memory_at(0, type.ctype).place)});
  return true;
}

// Calls.

Ref HostCrossings::box_result(const HostFunction& function, Ref result) {
  if (function.result == CType::nothing) return r_.none();
  if (function.result == CType::boolean) return box_loaded(result, {CType::boolean});
  if (!is_real(function.result)) return r_.apply(function.result == CType::uint64 ? box_uint : box_int, result);
  // A NaN may have a payload, and the call cannot be retried. The other way goes on as if from a function that only
  // returns the result.
  const Ref is_number = r_.apply(float_equal, result, result);
  const bool was_number = r_.word(is_number) != 0;
  const Ref not_a_number = r_.reference(Value::foreign_floating(__builtin_nan("")));
  // For a NaN the word is no value, which is harmless: the collector takes the recorder's words as mere candidates.
  const Ref boxed = r_.apply(box_float, result);
  r_.push(bytecode_of(hidden_function(vm_, "protocols", "identity")), Ref::none, ReturnMode::outcome);
  r_.slot(0) = was_number ? not_a_number : boxed;
  r_.guard_through(r_.exit_at(0, ExitKind::branch), was_number ? guard_true : guard_false, {is_number});
  r_.pop();
  return was_number ? boxed : not_a_number;
}

bool HostCrossings::call(NativeFunction* native, std::span<const Ref> values) {
  HostFunction* function = host_function_of(native);
  while (function != nullptr && !function->takes(values.size())) function = function->next_overload.get();
  if (function == nullptr || function->direct == nullptr || r_.is_generic() ||
      values.size() != function->parameters.size())
    return false;

  std::vector<Ref> arguments{r_.constant(Type::integer, word_of(function->direct)),
                             r_.constant(Type::integer, word_of(&function->closure))};
  DirectArguments registers;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const HostType& type = function->parameters[index].type;
    arguments.push_back(convert(values[index], type));
    if (arguments.back() == Ref::none) return false;
    registers.add(type.ctype, r_.word(arguments.back()));
  }
  r_.keep(native);
  if (!function->has_reentered) r_.depend_on(function->reentered);
  r_.store(r_.constant(Type::integer, word_of(&function->state.running_function)), running_function,
           r_.constant(Type::integer, word_of(function)));

  const Helper& helper = direct_helpers[function->has_reentered ? 1 : 0][is_real(function->result) ? 1 : 0];
  ResOperation operation{Opcode::call, arguments, word_of(&helper), helper.result};
  const auto depth = static_cast<std::uint16_t>(r_.frames_.size());
  if (function->has_reentered) operation.depth = depth;
  vm_.execution.depth_left -= depth;
  const Word returned = function->call_direct(registers);
  vm_.execution.depth_left += depth;
  const Ref result = r_.append(std::move(operation), returned);
  r_.may_be_invalid_ = true;

  if (vm_.execution.pending != nullptr) {
    r_.abandon("a host function raised");
    return true;
  }
  r_.guard_through(r_.exit_at(r_.top().position, ExitKind::raise), guard_value,
                   {r_.load(r_.vm_address(), member::pending), r_.empty()});
  r_.complete(box_result(*function, result));
  return true;
}

}  // namespace viper::jit
