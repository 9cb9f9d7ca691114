// The part of the C interface that makes, converts and looks into values.
#include <algorithm>

#include "embed/instance.h"
#include "runtime/host/host_object.h"
#include "runtime/objects/bytes.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/set.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/text.h"

using namespace viper;

namespace viper {
namespace {

static_assert(static_cast<int>(CType::boolean) == VJIT_BOOL && static_cast<int>(CType::uint8) == VJIT_UINT8 &&
              static_cast<int>(CType::float32) == VJIT_FLOAT && static_cast<int>(CType::object) == VJIT_OBJECT);

Str* receive_text(Vm& vm, std::string_view utf8) {
  const bool is_ascii = std::ranges::none_of(utf8, [](char byte) { return byte < 0; });
  return is_ascii ? new_latin1_str(vm, utf8) : decode(vm, utf8);
}

Value new_container(vjit_vm& api, vjit_container container, std::span<const vjit_value> given) {
  Vm& vm = api.vm();
  MUST(check_allocation(vm, given.size(), sizeof(Value)));
  List* items = new_list(vm, std::ssize(given));
  for (const vjit_value item : given) {
    MUST(poll(vm));
    append(vm, items, TRY(receive(api, item)));
  }
  if (container == VJIT_LIST) return items;
  if (container == VJIT_TUPLE) return to_tuple(vm, items);
  if (container == VJIT_SET) {
    Set* set = new_set(vm);
    return set_update(vm, set, items) ? set : nullptr;
  }
  if (container != VJIT_DICT || items->length % 2 != 0)
    return misuse(api, container != VJIT_DICT ? "unknown container" : "a dict needs a value for each key");
  Dict* dict = new_dict(vm);
  for (std::int64_t index = 0; index < items->length; index += 2)
    MUST(dict_set(vm, dict, items->at(index), items->at(index + 1)));
  return dict;
}

class Visitor {
 public:
  Visitor(vjit_vm& api, vjit_visitor visit, void* context) : api_(api), visit_(visit), context_(context) {}

  bool operator()(Value first, Value second = Value::none()) {
    // The host is likely to copy each item, and an iterable can be endless.
    constexpr std::size_t bytes_per_item = 16;
    if (++count_ % 4096 == 0) MUST(check_allocation(api_.vm(), count_, bytes_per_item));
    const vjit_value items[]{give(api_, first), give(api_, second)};
    const std::uint64_t serial = api_.last.error.serial;
    api_.host.running_function = nullptr;
    const vjit_status status = visit_(&api_, context_, items);
    for (const vjit_value item : items) vjit_release(&api_, item);
    return status == VJIT_OK || pass_on_failure(api_, status, serial);
  }

 private:
  vjit_vm& api_;
  vjit_visitor visit_;
  void* context_;
  std::size_t count_ = 0;
};

vjit_value converted_or_none(vjit_vm* vm, vjit_value value, vjit_ctype ctype, vjit_status& status) {
  const vjit_type type{ctype, 0, nullptr};
  status = vjit_convert(vm, value, &type, &value);
  return value;
}

template <class T>
void put(T* result, std::type_identity_t<T> value) {
  if (result != nullptr) *result = value;
}

}  // namespace

Value receive_other(vjit_vm& api, vjit_value value) {
  Vm& vm = api.vm();
  switch (value.kind) {
    case VJIT_KIND_NONE: return Value::none();
    case VJIT_KIND_BOOL: return Value::boolean(value.as.integer != 0);
    case VJIT_KIND_UINT: return new_unsigned_int(vm, value.as.natural);
    case VJIT_KIND_STRING:
    case VJIT_KIND_BYTES: {
      MUST(require(api, value.as.text != nullptr || value.size == 0, "the text"));
      MUST(check_allocation(vm, value.size, 1));
      const std::string_view text(value.size == 0 ? "" : value.as.text, value.size);
      return value.kind == VJIT_KIND_STRING ? Value(receive_text(vm, text)) : new_bytes(vm, text);
    }
    case VJIT_KIND_HANDLE: return fail(api, VJIT_BAD_HANDLE, "the handle was released, or belongs to another VM");
    case VJIT_KIND_TOO_LONG: return raise(vm, Error::OverflowError, "the text is too long to pass to a VM");
    default: return misuse(api, "this is not a value that a VM can take; a pointer needs vjit_wrap");
  }
}

Str* receive_name(vjit_vm& api, const char* name) {
  MUST(require(api, name != nullptr, "a name"));
  return intern(api.vm(), name);
}

Result<HostType> receive_type(vjit_vm& api, const vjit_type& given) {
  if (std::bit_cast<unsigned>(given.ctype) > VJIT_OBJECT || given.flags > (VJIT_CONST | VJIT_OPTIONAL | VJIT_ARRAY))
    return misuse(api, "unknown type");
  HostType type{static_cast<CType>(given.ctype), (given.flags & VJIT_CONST) != 0, (given.flags & VJIT_OPTIONAL) != 0,
                (given.flags & VJIT_ARRAY) != 0};
  if (type.ctype == CType::object) {
    MUST(require(api, given.class_key != nullptr, "the class_key of VJIT_OBJECT"));
    type.host_class = &api.classes[given.class_key];
  } else if (type.is_array && !is_scalar(type.ctype)) {
    return misuse(api, "an array holds bools, numbers or objects");
  }
  return type;
}

vjit_value give_converted(const HostType& type, const Converted& converted, vjit_value unconverted) {
  const auto of_kind = [&](vjit_kind kind) {
    return vjit_value{kind, static_cast<std::uint32_t>(converted.size), {.natural = converted.word}};
  };
  if (type.is_array || type.ctype == CType::object) return of_kind(VJIT_KIND_POINTER);
  switch (type.ctype) {
    case CType::any:
    case CType::nothing:
    case CType::callable: return unconverted;
    case CType::boolean: return of_kind(VJIT_KIND_BOOL);
    case CType::uint64: return of_kind(VJIT_KIND_UINT);
    case CType::string: return of_kind(VJIT_KIND_STRING);
    case CType::bytes: return of_kind(VJIT_KIND_BYTES);
    default: return of_kind(is_real(type.ctype) ? VJIT_KIND_FLOAT : VJIT_KIND_INT);
  }
}

}  // namespace viper

// Handles.

vjit_status vjit_retain(vjit_vm* api, vjit_value value, vjit_value* result) {
  return enter_for(api, Access::data, result, [&](Vm&) { return receive(*api, value); });
}

void vjit_release(vjit_vm* api, vjit_value value) {
  if (api == nullptr || !api->handles.find(value)) return;
  if (api->handles.is_scoped(value)) vjit_revoke(api, value);
  api->handles.remove(value);
}

bool vjit_is_valid(vjit_vm* api, vjit_value value) {
  if (api == nullptr || api->state > vjit_vm::State::in_sink) return false;
  return value.kind < VJIT_KIND_POINTER || api->handles.find(value);
}

// Conversions.

vjit_status vjit_convert(vjit_vm* api, vjit_value given, const vjit_type* wanted, vjit_value* result) {
  vjit_value outcome = vjit_none();
  const vjit_status status = enter(api, Access::data, [&](Vm& vm) -> bool {
    MUST(require(*api, wanted != nullptr, "the type"));
    const HostType type = TRY(receive_type(*api, *wanted));
    const Value value = TRY(receive(*api, given));
    if (type.is_optional && value.is_none()) return true;
    Converted converted{};
    MUST(convert_for_host(vm, value, type, converted));
    if (!converted.storage || converted.storage == value) {
      outcome = give_converted(type, converted, given);
      return true;
    }
    if (given.kind != VJIT_KIND_HANDLE) {
      outcome = given;  // The host's own text.
      return true;
    }
    MUST(receive(*api, given));  // The conversion may have called the host.
    // What earlier conversions gave must last too. That of a str or a bytes is as good as this one.
    const Value earlier = api->handles.storage_of(given);
    if (!earlier.is_none() && (value.is<Str>() || value.is<Bytes>())) {
      converted.word = reinterpret_cast<std::uint64_t>(earlier.as_object() + 1);
    } else {
      api->handles.set_storage(given,
                               earlier.is_none() ? converted.storage : new_tuple(vm, {earlier, converted.storage}));
    }
    outcome = give_converted(type, converted, given);
    return true;
  });
  put(result, outcome);
  return status;
}

vjit_status vjit_to_bool(vjit_vm* vm, vjit_value value, bool* result) {
  vjit_status status = VJIT_OK;
  put(result, converted_or_none(vm, value, VJIT_BOOL, status).as.integer != 0);
  return status;
}

vjit_status vjit_to_int(vjit_vm* vm, vjit_value value, int64_t* result) {
  vjit_status status = VJIT_OK;
  put(result, converted_or_none(vm, value, VJIT_INT64, status).as.integer);
  return status;
}

vjit_status vjit_to_double(vjit_vm* vm, vjit_value value, double* result) {
  vjit_status status = VJIT_OK;
  put(result, converted_or_none(vm, value, VJIT_DOUBLE, status).as.real);
  return status;
}

vjit_status vjit_to_string(vjit_vm* vm, vjit_value value, const char** text, size_t* size) {
  vjit_status status = VJIT_OK;
  const vjit_value converted = converted_or_none(vm, value, VJIT_STRING, status);
  put(text, status == VJIT_OK ? converted.as.text : "");
  put(size, converted.size);
  return status;
}

// Objects.

vjit_status vjit_get_attribute(vjit_vm* api, vjit_value object, const char* name, vjit_value* result) {
  return enter_for(api, Access::script, result, [&](Vm& vm) -> Value {
    return get_attribute(vm, TRY(receive(*api, object)), TRY(receive_name(*api, name)));
  });
}

vjit_status vjit_set_attribute(vjit_vm* api, vjit_value object, const char* name, vjit_value value) {
  return enter(api, Access::script, [&](Vm& vm) -> bool {
    return set_attribute(vm, TRY(receive(*api, object)), TRY(receive_name(*api, name)), TRY(receive(*api, value)));
  });
}

vjit_status vjit_has_attribute(vjit_vm* api, vjit_value object, const char* name, bool* result) {
  put(result, false);
  return enter(api, Access::script, [&](Vm& vm) -> bool {
    put(result, static_cast<bool>(TRY(find_attribute(vm, TRY(receive(*api, object)), TRY(receive_name(*api, name))))));
    return true;
  });
}

vjit_status vjit_get_item(vjit_vm* api, vjit_value container, vjit_value key, vjit_value* result) {
  return enter_for(api, Access::script, result, [&](Vm& vm) -> Value {
    return get_item(vm, TRY(receive(*api, container)), TRY(receive(*api, key)));
  });
}

vjit_status vjit_set_item(vjit_vm* api, vjit_value container, vjit_value key, vjit_value value) {
  return enter(api, Access::script, [&](Vm& vm) -> bool {
    return set_item(vm, TRY(receive(*api, container)), TRY(receive(*api, key)), TRY(receive(*api, value)));
  });
}

vjit_status vjit_length(vjit_vm* api, vjit_value container, size_t* result) {
  put(result, 0);
  return enter(api, Access::script, [&](Vm& vm) -> bool {
    put(result, static_cast<size_t>(TRY(length_of(vm, TRY(receive(*api, container))))));
    return true;
  });
}

vjit_status vjit_truth(vjit_vm* api, vjit_value value, bool* result) {
  put(result, false);
  return enter(api, Access::script, [&](Vm& vm) -> bool {
    put(result, TRY(truth_of(vm, TRY(receive(*api, value)))));
    return true;
  });
}

vjit_status vjit_str(vjit_vm* api, vjit_value value, vjit_value* result) {
  return enter_for(api, Access::script, result, [&](Vm& vm) -> Value { return str_of(vm, TRY(receive(*api, value))); });
}

vjit_status vjit_repr(vjit_vm* api, vjit_value value, vjit_value* result) {
  return enter_for(api, Access::script, result,
                   [&](Vm& vm) -> Value { return repr_of(vm, TRY(receive(*api, value))); });
}

vjit_status vjit_type_name(vjit_vm* api, vjit_value value, vjit_value* result) {
  return enter_for(api, Access::data, result,
                   [&](Vm& vm) -> Value { return class_of(vm, TRY(receive(*api, value)))->name; });
}

// Containers.

vjit_status vjit_new_container(vjit_vm* api, vjit_container container, const vjit_value* items, size_t count,
                               vjit_value* result) {
  return enter_for(api, Access::data, result, [&](Vm&) -> Value {
    MUST(require(*api, items != nullptr || count == 0, "the items"));
    return new_container(*api, container, {items, count});
  });
}

vjit_status vjit_for_each(vjit_vm* api, vjit_value iterable, vjit_visitor visit, void* context) {
  return enter(api, Access::data, [&](Vm& vm) -> bool {
    MUST(require(*api, visit != nullptr, "the visitor"));
    const Value items = TRY(receive(*api, iterable));
    if (items.is<Str>() || !is_iterable(vm, items))
      return raise(vm, Error::TypeError, "value must be a list or the like, not {}", class_of(vm, items)->name);
    return for_each(vm, items, Visitor(*api, visit, context));
  });
}

vjit_status vjit_for_each_pair(vjit_vm* api, vjit_value dict, vjit_visitor visit, void* context) {
  return enter(api, Access::data, [&](Vm& vm) -> bool {
    MUST(require(*api, visit != nullptr, "the visitor"));
    const Value items = TRY(receive(*api, dict));
    if (!items.is<Dict>()) return raise(vm, Error::TypeError, "value must be dict, not {}", class_of(vm, items)->name);
    Visitor visitor(*api, visit, context);
    for (std::int64_t at = 0; const DictEntry* entry = next_entry(items.as<Dict>(), at);)
      MUST(visitor(entry->key, entry->value) && poll(vm));
    return true;
  });
}
