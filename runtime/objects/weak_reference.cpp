// Weak references.
#include "runtime/objects/weak_reference.h"

#include "runtime/gc/tracer.h"
#include "runtime/objects/class_details.h"
#include "runtime/objects/list.h"
#include "runtime/objects/members.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/operators.h"
#include "runtime/vm_tables.h"

namespace viper {
namespace {

constexpr std::ptrdiff_t bytes_in_table = 128;  // for each reference, about

std::span<WeakReference* const> references_to(Vm& vm, Value target) {
  const auto& by_target = vm.tables->weak_references.by_target;
  const auto found = by_target.find(target.as_object());
  return found != by_target.end() ? found->second : std::span<WeakReference* const>();
}

Value construct_reference(Vm& vm, Class* type, Arguments arguments) {
  if (arguments.count == 0) return raise(vm, Error::TypeError, "__new__ expected at least 1 argument, got 0");
  if (arguments.count > 2)
    return raise(vm, Error::TypeError, "__new__ expected at most 2 arguments, got {}", arguments.count);
  const Value target = arguments[0];
  if (!target.is_object() || !details_of(class_of(vm, target)).has_weak_references)
    return raise(vm, Error::TypeError, "cannot create weak reference to '{}' object", type_name(vm, target));

  const Value callback = arguments[1] ? arguments[1] : Value::none();
  if (callback.is_none() && type->spec != nullptr)
    for (WeakReference* known : references_to(vm, target))
      if (known->callback->is_none() && class_of(vm, known) == type) return known;

  auto* reference = allocate_instance<WeakReference>(vm, type);
  reference->target = target.as_object();
  reference->callback.set(reference, callback);
  WeakReferenceTable& table = vm.tables->weak_references;
  table.by_target[reference->target].push_back(reference);
  table.recent_targets.push_back(reference->target);
  vm.heap.charge(bytes_in_table);
  return reference;
}

bool initialize_reference(Vm& vm, Value, Arguments arguments) {
  if (arguments.count == 0) return raise(vm, Error::TypeError, "__init__ expected at least 1 argument, got 0");
  if (arguments.keywords != nullptr) return raise(vm, Error::TypeError, "ref() takes no keyword arguments");
  return true;
}

Value follow_reference(Vm& vm, Value self, Arguments arguments) {
  if (arguments.count != 0 || arguments.keywords != nullptr)
    return raise(vm, Error::TypeError, "weakref expected 0 arguments, got {}", arguments.count);
  const Value target = self.as<WeakReference>()->target;
  return target ? target : Value::none();
}

Str* reference_repr(Vm& vm, Value self) {
  const Value target = self.as<WeakReference>()->target;
  if (!target) return format_message(vm, "<weakref at {}; dead>", {address_of(self)});
  const Value name = TRY(find_attribute(vm, target, vm.name(Special::name)));
  const std::string remark = name.is<Str>() ? " (" + to_utf8(name.as<Str>()) + ")" : "";
  return format_message(vm, "<weakref at {}; to '{}' at {}{}>",
                        {address_of(self), type_name(vm, target), address_of(target), remark});
}

Result<std::int64_t> reference_hash(Vm& vm, Value self) {
  auto* reference = self.as<WeakReference>();
  if (reference->has_hash) return reference->hash;
  if (reference->target == nullptr) return raise(vm, Error::TypeError, "weak object has gone away");
  MUST(check_stack(vm));
  reference->hash = TRY(hash_of(vm, reference->target));
  reference->has_hash = true;
  return reference->hash;
}

Value compare_references(Vm& vm, Comparison comparison, Value self, Value other) {
  if ((comparison != Comparison::equal && comparison != Comparison::not_equal) ||
      !is_native(vm, other, weak_reference_type))
    return Value::not_implemented();
  const Value left = self.as<WeakReference>()->target;
  const Value right = other.as<WeakReference>()->target;
  if (!left || !right) return Value::boolean((self == other) == (comparison == Comparison::equal));
  MUST(check_stack(vm));
  return compare(vm, comparison, left, right);
}

constexpr PropertySpec properties[]{
    {"__callback__", [](Vm&, Value self) -> Value { return self.as<WeakReference>()->callback; }}};

// Says whether the table can forget the target.
bool clear_if_dead(Vm& vm, const Object* target, std::vector<WeakReference*>& references) {
  const std::ptrdiff_t before = std::ssize(references);
  std::erase_if(references, [](const WeakReference* reference) { return !Heap::is_live(reference); });
  vm.heap.charge(((Heap::is_live(target) ? std::ssize(references) : 0) - before) * bytes_in_table);
  if (Heap::is_live(target)) return references.empty();
  for (auto newest = references.rbegin(); newest != references.rend(); ++newest) {
    WeakReference* reference = *newest;
    reference->target = nullptr;
    if (reference->callback->is_none()) continue;
    vm.tables->due_calls.push_back({reference->callback, reference});
    reference->callback.set(reference, Value::none());
    vm.execution.request_poll(PollReason::finalizers);
  }
  return true;
}

}  // namespace

List* weak_references_to(Vm& vm, Value target) {
  List* list = new_list(vm, std::ssize(references_to(vm, target)));  // with room for all, so that none dies on the way
  for (WeakReference* reference : references_to(vm, target)) append(vm, list, reference);
  return list;
}

void clear_dead_weak_references(Vm& vm, bool major) {
  auto& [by_target, recent_targets] = vm.tables->weak_references;
  if (major) {
    for (auto entry = by_target.begin(); entry != by_target.end();)
      entry = clear_if_dead(vm, entry->first, entry->second) ? by_target.erase(entry) : std::next(entry);
  } else {
    for (Object* target : recent_targets) {
      const auto entry = by_target.find(target);
      if (entry != by_target.end() && clear_if_dead(vm, target, entry->second)) by_target.erase(entry);
    }
  }
  recent_targets.clear();
}

constinit const TypeSpec weak_reference_type{
    .name = "weakref.ReferenceType",
    .can_subclass = true,
    .is_generic = true,
    .trace = [](Object* self, Tracer& tracer) { tracer.visit(static_cast<WeakReference*>(self)->callback); },
    .construct = construct_reference,
    .initialize = initialize_reference,
    .repr = reference_repr,
    .hash = reference_hash,
    .compare = compare_references,
    .call = follow_reference,
    .properties = properties,
};

}  // namespace viper
