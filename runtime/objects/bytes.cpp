// Storage for bytes and byte arrays, and reading the bytes of any object that has some.
#include "runtime/objects/byte_storage.h"
#include "runtime/objects/class.h"
#include "runtime/objects/int.h"
#include "runtime/objects/memoryview.h"
#include "runtime/objects/resizing.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/text/text.h"

namespace viper {
namespace {

void move_to_new_buffer(Vm& vm, ByteArray* array, std::int64_t capacity) {
  auto* data = static_cast<char*>(allocate_buffer(vm, static_cast<std::size_t>(capacity), BufferContents::bytes));
  copy_bytes(data, array->data, static_cast<std::size_t>(std::min(array->length, capacity)));
  array->data = data;
  array->capacity = capacity;
  write_barrier(array, buffer_object(data));
}

}  // namespace

Bytes* new_bytes(Vm& vm, std::string_view contents) {
  Bytes* bytes = allocate_bytes(vm, std::ssize(contents));
  copy_bytes(bytes->data(), contents.data(), contents.size());
  return bytes;
}

ByteArray* allocate_bytearray(Vm& vm, std::int64_t length) {
  auto* array = allocate<ByteArray>(vm);
  move_to_new_buffer(vm, array, length);
  array->length = length;
  return array;
}

ByteArray* new_bytearray(Vm& vm, std::string_view contents) {
  ByteArray* array = allocate_bytearray(vm, std::ssize(contents));
  copy_bytes(array->data, contents.data(), contents.size());
  return array;
}

bool resize_bytearray(Vm& vm, ByteArray* array, std::int64_t length) {
  constexpr std::int64_t slack = 15;
  if (length != array->length) MUST(check_resizable(vm, array));
  if (length > array->capacity) {
    const std::int64_t roomy = std::max(length, array->capacity + array->capacity / 2 + slack);
    MUST(check_text_size(vm, roomy));
    move_to_new_buffer(vm, array, roomy);
  } else if (length < array->length && length + slack < array->capacity / 4) {
    move_to_new_buffer(vm, array, length + slack);
  }
  array->length = length;
  return true;
}

bool is_bytes_like(Vm& vm, Value value) { return memory_of(vm, value) || is_native(vm, value, memoryview_type); }

Result<std::string_view> bytes_of(Vm& vm, Value bytes_like) {
  if (bytes_like.is<Bytes>() || bytes_like.is<ByteArray>()) return text_of(bytes_like).narrow();
  if (const auto memory = memory_of(vm, bytes_like))
    return std::string_view(memory->data, static_cast<std::size_t>(memory->size));
  if (is_native(vm, bytes_like, memoryview_type)) return bytes_of_view(vm, bytes_like);
  return raise(vm, Error::TypeError, "a bytes-like object is required, not '{}'", type_name(vm, bytes_like));
}

Result<std::uint8_t> to_byte(Vm& vm, Value value) {
  const std::int64_t number = value.is_small_int() ? value.as_small_int() : TRY(to_clamped_int64(vm, value));
  if (number < 0 || number > 0xFF) return raise(vm, Error::ValueError, "byte must be in range(0, 256)");
  return static_cast<std::uint8_t>(number);
}

Result<Value> call_bytes_method(Vm& vm, Value value) {
  if (value.is_exact<Bytes>()) return value;
  const Value method = find_special(vm, value, Special::to_bytes);
  if (!method) return Value();
  const Value result = TRY(call_found(vm, method, value, {}));
  if (result.is<Bytes>()) return result;
  return raise(vm, Error::TypeError, "__bytes__ returned non-bytes (type {})", type_name(vm, result));
}

Str* to_hex(Vm& vm, std::string_view bytes, Value separator, Value bytes_per_separator) {
  const std::int64_t grouping = bytes_per_separator ? TRY(to_int64(vm, bytes_per_separator)) : 1;
  if (grouping > INT32_MAX || grouping < INT32_MIN)
    return raise(vm, Error::OverflowError, "Python int too large to convert to C int");
  if (separator) {
    // A script's `__len__` is not asked, since it could change the bytes.
    if (!class_of(vm, separator)->overrides(Special::len) && TRY(length_of(vm, separator)) != 1)
      return raise(vm, Error::ValueError, "sep must be length 1.");
    if (!separator.is<Str>() && !separator.is<Bytes>()) return raise(vm, Error::TypeError, "sep must be str or bytes.");
    if (text_of(separator).length != 1) return raise(vm, Error::ValueError, "sep must be length 1.");
    if (text_of(separator).at(0) >= 0x80) return raise(vm, Error::ValueError, "sep must be ASCII.");
  }
  const std::int64_t count = std::ssize(bytes);
  const std::int64_t group = separator && count > 0 ? std::abs(grouping) : 0;
  const std::int64_t length = 2 * count + (group == 0 ? 0 : (count - 1) / group);
  MUST(check_text_size(vm, length));
  TextWriter writer(vm, Layout::str, length);
  char* target = writer.position();
  for (std::int64_t index = 0; index < count; ++index) {
    // A positive size counts groups from the right.
    if (group != 0 && index > 0 && (grouping > 0 ? count - index : index) % group == 0)
      *target++ = *text_of(separator).data;
    const auto byte = static_cast<std::uint8_t>(bytes[static_cast<std::size_t>(index)]);
    *target++ = "0123456789abcdef"[byte / 16];
    *target++ = "0123456789abcdef"[byte % 16];
  }
  return writer.finish().as<Str>();
}

}  // namespace viper
