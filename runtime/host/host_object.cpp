#include "runtime/host/host_object.h"

#include "runtime/modules/native_type.h"
#include "runtime/objects/sequence.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/operators.h"

namespace viper {
namespace {

// Leases.

constexpr std::size_t bytes_for_a_loan = 64;

void destroy_lease(Vm& vm, Object* self) {
  auto* lease = static_cast<Lease*>(self);
  HostState& state = HostState::of(vm);
  if (lease->address != nullptr) state.loans.erase({lease->address, lease});
  if (lease->parent) state.loans.erase({lease->parent.get(), lease});
  state.destroy_later(lease->owner);
  vm.heap.charge(-static_cast<std::ptrdiff_t>(lease->charged_bytes));
}

constexpr TypeSpec lease_type{.name = "lease", .trace = trace_fields<Lease, &Lease::parent>, .destroy = destroy_lease};

// Objects.

Value construct_object(Vm& vm, Class* type, Arguments) {
  if (!type->overrides(Special::init)) return raise(vm, Error::TypeError, "cannot create '{}' instances", type->name);
  return allocate_instance<HostObject>(vm, type);
}

Str* object_repr(Vm& vm, Value self) {
  const auto* object = self.as<HostObject>();
  const char* condition = object->lease && object->lease->is_revoked != 0 ? "revoked " : "";
  const Str* name = name_for_repr(vm, self);
  if (object->type.is_array) return format_message(vm, "<{}{} of {} items>", {condition, name, object->length});
  return format_message(vm, "<{}{} object at {}>", {condition, name, address_of(self)});
}

// The host may hand out one object many times.
Value compare_objects(Vm& vm, Comparison comparison, Value self, Value other) {
  if (comparison == Comparison::not_equal && class_of(vm, self)->overrides(Special::eq)) {
    const Value equal = TRY(call_found(vm, find_special(vm, self, Special::eq), self, {other}));
    return equal.is_not_implemented() ? equal : Value::boolean(!TRY(truth_of(vm, equal)));
  }
  const auto* left = self.as<HostObject>();
  const HostObject* right = as_host_object(vm, other);
  if (right == nullptr || !left->lease || (comparison != Comparison::equal && comparison != Comparison::not_equal))
    return Value::not_implemented();
  const bool is_same = left->address == right->address && left->type.host_class == right->type.host_class;
  return Value::boolean(is_same == (comparison == Comparison::equal));
}

Result<std::int64_t> hash_object(Vm&, Value self) {
  return identity_hash(Value::from_bits(reinterpret_cast<std::uint64_t>(self.as<HostObject>()->address)));
}

Value refuse_copy(Vm& vm, Arguments arguments) {
  return raise(vm, Error::TypeError, "cannot copy '{}' object", name_for_repr(vm, arguments[0]));
}
constexpr FunctionSpec object_methods[]{{"__reduce_ex__(protocol, /)", refuse_copy}};

// An item or a member of `whole`.
Value load_part(Vm& vm, const HostObject* whole, char* address, HostType type) {
  if (type.ctype != CType::object) return load_scalar(vm, address, type.ctype);
  if (type.host_class->type == nullptr)
    return raise(vm, Error::TypeError, "the host has not bound this object's class");
  type.is_array = false;
  type.is_const |= whole->type.is_const;
  return new_host_object(vm, type, address, whole->lease);
}

// Arrays.

Result<std::int64_t> array_length(Vm& vm, Value self) {
  MUST(check_usable(vm, self.as<HostObject>()));
  return self.as<HostObject>()->length;
}

char* item_address(Vm& vm, const HostObject* array, std::int64_t index) {
  MUST(check_usable(vm, array));
  if (!normalise_index(index, array->length)) return raise(vm, Error::IndexError, "array index out of range");
  return array->address + static_cast<std::size_t>(index) * array->type.size();
}

Value item_at(Vm& vm, const HostObject* array, std::int64_t index) {
  return load_part(vm, array, TRY(item_address(vm, array, index)), array->type);
}

Value get_array_item(Vm& vm, Value self, Value key) {
  const auto* array = self.as<HostObject>();
  if (!key.is<Slice>()) return item_at(vm, array, TRY(subscript_index(vm, key, "array")));
  SliceBounds bounds = TRY(unpack_slice(vm, key.as<Slice>()));
  bounds.fit_to(TRY(array_length(vm, self)));
  MUST(check_allocation(vm, bounds.count, sizeof(Value)));
  List* items = new_list(vm, bounds.count);
  for (std::int64_t taken = 0; taken < bounds.count; ++taken) {
    MUST(poll(vm));
    append(vm, items, TRY(item_at(vm, array, bounds.start + taken * bounds.step)));
  }
  return items;
}

bool set_array_item(Vm& vm, Value self, Value key, Value value) {
  const auto* array = self.as<HostObject>();
  if (!value) return raise(vm, Error::TypeError, "the items of a host array cannot be deleted");
  if (array->type.is_const) return raise(vm, Error::TypeError, "this host array is read-only");
  if (array->type.ctype == CType::object)
    return raise(vm, Error::TypeError, "the objects in a host array cannot be replaced; assign to their attributes");
  if (key.is<Slice>()) return raise(vm, Error::TypeError, "a host array does not support assignment to slices");
  const std::int64_t index = TRY(subscript_index(vm, key, "array"));
  Converted converted{};
  if (!convert_for_host(vm, value, {array->type.ctype}, converted)) return blame(vm, "array item");
  store_scalar(TRY(item_address(vm, array, index)), array->type.ctype, converted.word);
  return true;
}

Value iterate_array(Vm& vm, Value self) { return call(vm, TRY(hidden_function(vm, "host_arrays", "items")), {self}); }

// Fields.

std::string name_of(const HostField* field) { return to_utf8(field->owner->name) + "." + to_utf8(field->name); }

char* field_address(Vm& vm, const HostField* field, Value instance) {
  Converted converted{};
  const HostType holder{.ctype = CType::object, .is_const = true, .host_class = field->host_class};
  if (!convert_for_host(vm, instance, holder, converted)) return blame(vm, name_of(field), true);
  return reinterpret_cast<char*>(converted.word) + field->offset;
}

Value get_field(Vm& vm, Value self, Value instance, Class*) {
  const auto* field = self.as<HostField>();
  if (!instance) return self;
  if (field->getter) return call(vm, field->getter, {instance});
  return load_part(vm, instance.as<HostObject>(), TRY(field_address(vm, field, instance)), field->type);
}

bool set_field(Vm& vm, Value self, Value instance, Value value) {
  const auto* field = self.as<HostField>();
  const HostObject* object = as_host_object(vm, instance);
  if (!value) return raise(vm, Error::AttributeError, "{} cannot be deleted", name_of(field));
  if (object != nullptr && object->type.is_const)
    return raise(vm, Error::AttributeError, "cannot set {}: the object is read-only", name_of(field));
  if (field->setter) return static_cast<bool>(call(vm, field->setter, {instance, value}));
  if (!field->is_stored_in_place()) return raise(vm, Error::AttributeError, "{} is read-only", name_of(field));
  Converted converted{};
  if (!convert_for_host(vm, value, field->type, converted)) return blame(vm, name_of(field));
  store_scalar(TRY(field_address(vm, field, instance)), field->type.ctype, converted.word);
  return true;
}

}  // namespace

constinit const TypeSpec host_object_type{
    .name = "host_object",
    .can_subclass = true,
    .trace = trace_fields<HostObject, &HostObject::lease>,
    .construct = construct_object,
    .repr = object_repr,
    .hash = hash_object,
    .compare = compare_objects,
    .methods = object_methods,
};

constinit const TypeSpec host_array_type{
    .name = "host_array",
    .trace = trace_fields<HostObject, &HostObject::lease>,
    .repr = object_repr,
    .length = array_length,
    .get_item = get_array_item,
    .set_item = set_array_item,
    .iterate = iterate_array,
    .methods = object_methods,
};

constinit const TypeSpec host_field_type{
    .name = "host_field",
    .trace = trace_fields<HostField, &HostField::owner, &HostField::name, &HostField::getter, &HostField::setter>,
    .descriptor_get = get_field,
    .descriptor_set = set_field,
    .properties = member_properties,
};

bool check_usable(Vm& vm, const HostObject* object) {
  if (object->lease && object->lease->is_revoked == 0) return true;
  const Str* name = name_for_repr(vm, object);
  if (!object->lease)
    return raise(vm, Error::TypeError, "this {} is not initialised: its __init__ must call super().__init__()", name);
  return raise(vm, Error::ReferenceError, "this {} was only borrowed, and the host has revoked it", name);
}

Lease* new_lease(Vm& vm, HostResource owner, std::size_t bytes, const void* address, Lease* parent) {
  auto* lease = allocate_instance<Lease>(vm, class_for(vm, lease_type));
  if (owner.destroy == nullptr && address == nullptr && parent == nullptr) return lease;
  lease->is_revoked = parent != nullptr ? parent->is_revoked : 0;
  lease->parent.set(lease, parent);
  lease->address = address;
  lease->owner = owner;
  lease->charged_bytes = bytes;
  for (const void* key : {address, static_cast<const void*>(parent)}) {
    if (key == nullptr) continue;
    HostState::of(vm).loans.emplace(key, lease);
    lease->charged_bytes += bytes_for_a_loan;
  }
  vm.heap.charge(static_cast<std::ptrdiff_t>(lease->charged_bytes));
  vm.heap.destroy_on_death(lease);
  return lease;
}

void revoke(HostState& state, Lease* lease) {
  lease->is_revoked = 1;
  if (!state.loans.empty()) revoke_at(state, lease);
}

void revoke_at(HostState& state, const void* address) {
  std::vector<const void*> keys;  // A chain of parents may be as long as a script likes.
  while (true) {
    auto loan = state.loans.lower_bound({address, nullptr});
    for (; loan != state.loans.end() && loan->first == address; loan = state.loans.erase(loan)) {
      loan->second->is_revoked = 1;
      keys.push_back(loan->second);
    }
    if (keys.empty()) return;
    address = keys.back();
    keys.pop_back();
  }
}

HostObject* new_host_object(Vm& vm, const HostType& type, void* address, Lease* lease, std::int64_t length) {
  auto* object =
      allocate_instance<HostObject>(vm, type.is_array ? class_for(vm, host_array_type) : type.host_class->type);
  object->address = static_cast<char*>(address);
  object->lease.set(object, lease);
  // Member by member: compiled code compares the first word whole, so the padding must stay zero.
  object->type.ctype = type.ctype;
  object->type.is_const = type.is_const;
  object->type.is_array = type.is_array;
  object->type.host_class = type.host_class;
  object->length = length;
  return object;
}

bool initialize_host_object(Vm& vm, HostObject* blank, Value made, const HostClass* host_class) {
  const HostObject* object = as_host_object(vm, made);
  if (object == nullptr || !object->lease || object->type.host_class->offset_of(host_class) < 0)
    return raise(vm, Error::TypeError, "the host's constructor of {} gave a '{}'", host_class->type->name,
                 type_name(vm, made));
  if (blank->lease) return raise(vm, Error::TypeError, "this {} is already initialised", name_for_repr(vm, blank));
  blank->address = object->address;
  blank->lease.set(blank, object->lease);
  blank->type.ctype = CType::object;
  blank->type.is_const = object->type.is_const;
  blank->type.host_class = object->type.host_class;
  return true;
}

}  // namespace viper
