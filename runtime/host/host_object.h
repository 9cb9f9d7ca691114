// Objects and arrays in the embedding program's memory, which scripts use in place.
//
// Invariant: that memory is touched only right after a check that its Lease is not revoked.
#pragma once

#include "runtime/host/host_state.h"
#include "runtime/host/host_type.h"
#include "runtime/objects/function.h"
#include "runtime/objects/members.h"

namespace viper {

// The right to use some memory. An object shares it with the items and members that are taken from it.
struct Lease : Object {
  std::uint64_t is_revoked;
  Field<Lease*> parent;  // null, or what the memory belongs to
  const void* address;   // under which it is in `HostState::loans`, or null
  HostResource owner;
  std::size_t charged_bytes;
};

// Both an object and an array. An instance that a script creates is all zeros until its `__init__` has run; from then
// on nothing here changes.
struct HostObject : Object {
  char* address;
  Field<Lease*> lease;
  HostType type;
  std::int64_t length;  // of an array
};

extern const TypeSpec host_object_type;
extern const TypeSpec host_array_type;

// These give null for any other value.
inline HostObject* as_host_object(const Vm& vm, Value value) {
  return value.is_object() && is_native(vm, value, host_object_type) ? value.as<HostObject>() : nullptr;
}
inline HostObject* as_host_array(const Vm& vm, Value value) {
  return class_of(vm, value)->spec == &host_array_type ? value.as<HostObject>() : nullptr;
}

// Raises unless it is initialised and not revoked.
[[nodiscard]] bool check_usable(Vm& vm, const HostObject* object);

// Takes over `owner`, of which `bytes` count against the memory limit. Given an `address`, `revoke_at` finds it.
Lease* new_lease(Vm& vm, HostResource owner, std::size_t bytes, const void* address, Lease* parent);
void revoke(HostState& state, Lease* lease);
void revoke_at(HostState& state, const void* address);

// Unless it is an array of numbers, its class must be defined.
HostObject* new_host_object(Vm& vm, const HostType& type, void* address, Lease* lease, std::int64_t length = 0);
// Makes `blank` stand for what a host constructor has made.
[[nodiscard]] bool initialize_host_object(Vm& vm, HostObject* blank, Value made, const HostClass* host_class);

// An attribute of a host class.
struct HostField : Member {
  const HostClass* host_class;
  HostType type;  // of what is at `offset`; `any` if nothing is
  std::size_t offset;
  Field<NativeFunction*> getter;  // host functions, or null
  Field<NativeFunction*> setter;

  // Whether an assignment is a plain store.
  bool is_stored_in_place() const { return !setter && is_scalar(type.ctype) && !type.is_const; }
};
extern const TypeSpec host_field_type;

}  // namespace viper
