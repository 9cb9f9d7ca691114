#include "runtime/host/host_type.h"

#include <algorithm>
#include <cmath>

#include "runtime/host/host_object.h"
#include "runtime/modules/array.h"
#include "runtime/objects/bytes.h"
#include "runtime/objects/exception.h"
#include "runtime/objects/float.h"
#include "runtime/objects/sequence.h"
#include "runtime/protocols/calls.h"

namespace viper {
namespace {

constexpr const char* c_names[]{"",        "void",     "bool",     "int8_t",   "int16_t", "int32_t", "int64_t",
                                "uint8_t", "uint16_t", "uint32_t", "uint64_t", "float",   "double"};

std::string name_of(const HostType& type) {
  const auto class_name = [&] {
    const Class* bound = type.host_class->type;
    return bound != nullptr ? to_utf8(bound->name) : "an object of a class that the host has not bound";
  };
  if (type.is_array)
    return "an array of " + (type.ctype == CType::object ? class_name() : c_names[static_cast<int>(type.ctype)]);
  switch (type.ctype) {
    case CType::boolean: return "bool";
    case CType::string: return "str";
    case CType::bytes: return "a bytes-like object";
    case CType::callable: return "callable";
    case CType::object: return class_name();
    default: return is_real(type.ctype) ? "float" : "int";
  }
}

[[gnu::cold]] Failure raise_wrong_type(Vm& vm, Value value, const HostType& type) {
  const HostObject* array = as_host_array(vm, value);
  const std::string actual = array != nullptr ? name_of(array->type) : to_utf8(class_of(vm, value)->name);
  return raise(vm, Error::TypeError, "value must be {}{}, not {}", name_of(type), type.is_optional ? " or None" : "",
               actual);
}

bool convert_integer(Vm& vm, Value value, const HostType& type, std::uint64_t& word) {
  if (!value.is_small_int()) {
    if (!has_index(vm, value)) return raise_wrong_type(vm, value, type);
    value = TRY(to_index_value(vm, value));
  }
  const Scalar scalar = scalar_of(type.ctype);
  if (encode_integer(scalar, value, word)) return true;
  return raise(vm, Error::OverflowError, "value must be from {} to {}", scalar.lowest(),
               std::to_string(scalar.highest()));
}

bool convert_real(Vm& vm, Value value, const HostType& type, std::uint64_t& word) {
  double number = value.as_float();
  if (!value.is_float()) {
    const bool is_number = is_int(value) || is_any_float(value) || has_index(vm, value) ||
                           find_in_class(vm, class_of(vm, value), intern(vm, "__float__"));
    if (!is_number) return raise_wrong_type(vm, value, type);
    number = TRY(to_double(vm, value));
  }
  if (type.ctype == CType::float32 && std::isinf(static_cast<float>(number)) && !std::isinf(number))
    return raise(vm, Error::OverflowError, "value is too large for a 32-bit float");
  word = std::bit_cast<std::uint64_t>(number);
  return true;
}

// The copy ends in a null byte.
bool copy_text(Vm& vm, std::string_view text, Converted& converted) {
  MUST(check_allocation(vm, text.size() + 1, 1));
  auto* copy = static_cast<char*>(allocate_buffer(vm, text.size() + 1, BufferContents::bytes));
  std::ranges::copy(text, copy);
  converted = {reinterpret_cast<std::uint64_t>(copy), text.size(), buffer_object(copy)};
  return true;
}

bool convert_string(Vm& vm, Str* text, Converted& converted) {
  const bool is_ascii = !text->is_wide() && std::ranges::none_of(text->latin1(), [](char byte) { return byte < 0; });
  return copy_text(vm, is_ascii ? text->latin1() : TRY(encode(vm, text))->view(), converted);
}

bool convert_bytes(Vm& vm, Value value, const HostType& type, Converted& converted) {
  const Result<std::string_view> bytes = bytes_of(vm, value);
  if (bytes.failed()) return catch_error(vm, Error::TypeError) && raise_wrong_type(vm, value, type);
  return copy_text(vm, *bytes, converted);
}

bool use_in_place(Vm& vm, const HostObject* object, const HostType& type, std::ptrdiff_t offset, Converted& converted) {
  MUST(check_usable(vm, object));
  if (object->type.is_const && !type.is_const) return raise(vm, Error::TypeError, "value must not be read-only");
  converted = {reinterpret_cast<std::uint64_t>(object->address + offset), static_cast<std::size_t>(object->length),
               object};
  return true;
}

bool convert_object(Vm& vm, Value value, const HostType& type, Converted& converted) {
  const HostObject* object = as_host_object(vm, value);
  if (object == nullptr) return raise_wrong_type(vm, value, type);
  if (!object->lease) return check_usable(vm, object);
  const std::ptrdiff_t offset = object->type.host_class->offset_of(type.host_class);
  return offset >= 0 ? use_in_place(vm, object, type, offset, converted) : raise_wrong_type(vm, value, type);
}

bool copy_numbers(Vm& vm, Value sequence, const HostType& type, Converted& converted) {
  const Tuple* items = TRY(to_tuple(vm, sequence));
  const auto count = static_cast<std::size_t>(items->length);
  MUST(check_allocation(vm, count, type.size()));
  auto* copy = static_cast<char*>(allocate_buffer(vm, count * type.size(), BufferContents::bytes));
  converted = {reinterpret_cast<std::uint64_t>(copy), count, buffer_object(copy)};
  for (std::size_t index = 0; index < count; ++index) {
    Converted item{};
    MUST(poll(vm));
    if (!convert_for_host(vm, items->span()[index], {type.ctype}, item))
      return blame(vm, "value's item " + std::to_string(index));
    store_scalar(copy + index * type.size(), type.ctype, item.word);
  }
  return true;
}

bool convert_array(Vm& vm, Value value, const HostType& type, Converted& converted) {
  if (const HostObject* array = as_host_array(vm, value)) {
    if (array->type.ctype == type.ctype && array->type.host_class == type.host_class)
      return use_in_place(vm, array, type, 0, converted);
  } else if (is_array(vm, value) && is_scalar(type.ctype) && type.ctype != CType::boolean) {
    const Array* own = value.as<Array>();
    if (own->item.kind == scalar_of(type.ctype).kind && own->item.size == type.size()) {
      // Should a callback resize the array, the host is left with the old buffer.
      converted = {reinterpret_cast<std::uint64_t>(own->data), static_cast<std::size_t>(own->length),
                   own->data != nullptr ? buffer_object(own->data) : nullptr};
      return true;
    }
  } else if (type.is_const && is_scalar(type.ctype) && (value.is<List>() || value.is<Tuple>())) {
    return copy_numbers(vm, value, type, converted);
  }
  return raise_wrong_type(vm, value, type);
}

bool convert_sized(Vm& vm, Value value, const HostType& type, Converted& converted) {
  if (type.is_array) return convert_array(vm, value, type, converted);
  if (type.ctype == CType::bytes) return convert_bytes(vm, value, type, converted);
  return value.is<Str>() ? convert_string(vm, value.as<Str>(), converted) : raise_wrong_type(vm, value, type);
}

}  // namespace

bool convert_for_host(Vm& vm, Value value, const HostType& type, Converted& converted) {
  converted = {};
  if (type.is_optional && value.is_none()) return true;
  if (type.is_array || type.ctype == CType::string || type.ctype == CType::bytes) {
    MUST(convert_sized(vm, value, type, converted));
    return converted.size <= UINT32_MAX || raise(vm, Error::OverflowError, "value is too long to pass to the host");
  }
  switch (type.ctype) {
    case CType::any:
    case CType::nothing: return true;
    case CType::boolean: converted.word = value.as_bool(); return value.is_bool() || raise_wrong_type(vm, value, type);
    case CType::callable: return is_callable(vm, value) || raise_wrong_type(vm, value, type);
    case CType::object: return convert_object(vm, value, type, converted);
    case CType::float32:
    case CType::float64: return convert_real(vm, value, type, converted.word);
    default: return convert_integer(vm, value, type, converted.word);
  }
}

Failure blame(Vm& vm, std::string_view subject, bool is_inside) {
  const Exception* failure = vm.execution.pending;
  // One with a traceback comes from the script's own `__index__` or the like, and speaks for itself.
  if (failure->traceback || !failure->arguments || failure->arguments->length != 1 ||
      !failure->arguments->at(0).is<Str>())
    return {};
  for (const Error error : {Error::TypeError, Error::OverflowError, Error::ValueError, Error::ReferenceError}) {
    if (class_of(vm, failure) != exception_class(vm, error)) continue;
    constexpr std::string_view placeholder = "value";
    const std::string message = to_utf8(take_pending(vm)->arguments->at(0).as<Str>());
    if (is_inside || !message.starts_with(placeholder)) return raise(vm, error, "{}: {}", subject, message);
    return raise(vm, error, "{}{}", subject, message.substr(placeholder.size()));
  }
  return {};
}

Value load_scalar(Vm& vm, const char* address, CType type) {
  const Scalar scalar = scalar_of(type);
  const std::uint64_t bits = load_bits(address, scalar.size);
  return type == CType::boolean ? Value::boolean(bits != 0) : decode_scalar(vm, scalar, bits);
}

void store_scalar(char* address, CType type, std::uint64_t converted_word) {
  const Scalar scalar = scalar_of(type);
  store_bits(address, scalar.size,
             is_real(type) ? encode_real(scalar, std::bit_cast<double>(converted_word)) : converted_word);
}

}  // namespace viper
