// The `bytes` and `bytearray` classes. The methods that they share with str are in runtime/text/.
#include <algorithm>

#include "runtime/gc/tracer.h"
#include "runtime/objects/byte_storage.h"
#include "runtime/objects/class.h"
#include "runtime/objects/forward_iterator.h"
#include "runtime/objects/int.h"
#include "runtime/objects/iterators.h"
#include "runtime/objects/list.h"
#include "runtime/objects/resizing.h"
#include "runtime/objects/slice.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/length_hint.h"
#include "runtime/text/codecs.h"
#include "runtime/text/formatting.h"
#include "runtime/text/quoting.h"
#include "runtime/text/text_methods.h"
#include "runtime/text/unicode.h"

namespace viper {
namespace {

const char* family_name(Layout layout) { return layout == Layout::bytes ? "bytes" : "bytearray"; }

bool append_byte(Vm& vm, ByteArray* array, std::uint8_t byte) {
  if (array->length < array->capacity && (array->flags & has_been_viewed) == 0) {
    ++array->length;
  } else {
    MUST(resize_bytearray(vm, array, array->length + 1));
  }
  array->data[array->length - 1] = static_cast<char>(byte);
  return true;
}

// Construction

// The contents of a bytes-like object, or the items of an iterable, for an object of the given layout.
Result<std::string_view> gather_bytes(Vm& vm, Value source, Layout layout, bool asks_length) {
  if (is_bytes_like(vm, source)) return bytes_of(vm, source);
  if (!is_iterable(vm, source))
    return raise(vm, Error::TypeError, "cannot convert '{}' object to {}", type_name(vm, source), family_name(layout));
  auto* gathered = allocate<ByteArray>(vm);
  const auto add = [&](Value item) -> bool {
    const std::int64_t number = item.is_small_int() ? item.as_small_int() : TRY(to_clamped_int64(vm, item));
    if (number >= 0 && number <= 0xFF) return append_byte(vm, gathered, static_cast<std::uint8_t>(number));
    return raise(vm, Error::ValueError, "{} must be in range(0, 256)", layout == Layout::bytes ? "bytes" : "byte");
  };
  if (source.is_exact<List>()) {
    for (std::int64_t index = 0; index < source.as<List>()->length; ++index) MUST(add(source.as<List>()->at(index)));
  } else {
    const Value iterator = TRY(iterate(vm, source));
    if (asks_length) MUST(ask_length_hint(vm, source));
    for (Value item; !(item = TRY(next_item(vm, iterator))).is_exhausted();) MUST(add(item));
  }
  return gathered->view();
}

// The arguments of `bytes()` and `bytearray()` give an object of that layout. It is fresh if it is a bytearray.
Value convert_to_bytes(Vm& vm, Arguments arguments, Layout layout) {
  std::array<Value, 3> bound{arguments[0]};
  if (arguments.count > 1 || arguments.keywords != nullptr) {
    const char* signature =
        layout == Layout::bytes ? "bytes(source=, encoding=, errors=)" : "bytearray(source=, encoding=, errors=)";
    MUST(bind_native(vm, signature, arguments, bound));
  }
  const auto [source, encoding, errors] = bound;
  const CodecChoice codec = TRY(choose_codec(vm, family_name(layout), encoding, errors));
  if (source.is<Str>() && encoding) {
    Bytes* encoded = TRY(encode(vm, source.as<Str>(), codec.encoding, codec.errors));
    return Text(encoded->view(), layout, encoded).whole(vm);
  }
  if (!source.is<Str>() && (encoding || errors))
    return raise(vm, Error::TypeError, "{} without a string argument", encoding ? "encoding" : "errors");
  if (!source) return Text("", layout).whole(vm);
  if (layout == Layout::bytes)
    if (const Value converted = TRY(call_bytes_method(vm, source))) return converted;
  if (source.is<Str>()) return raise(vm, Error::TypeError, "string argument without an encoding");
  if (has_index(vm, source)) {
    if (const Result<std::int64_t> length = to_int64(vm, source); !length.failed()) {
      if (*length < 0) return raise(vm, Error::ValueError, "negative count");
      MUST(check_text_size(vm, *length));
      return TextWriter(vm, layout, *length).finish();
    }
    MUST(catch_error(vm, Error::TypeError));  // What declines to be a count may still have items.
  }
  const Text gathered(TRY(gather_bytes(vm, source, layout, layout == Layout::bytes)), layout);
  MUST(check_text_size(vm, gathered.length));
  return gathered.whole(vm);
}

Value construct_bytes(Vm& vm, Class* type, Arguments arguments) {
  const Value contents = TRY(convert_to_bytes(vm, arguments, Layout::bytes));
  if (type == core_class(vm, Layout::bytes)) return contents;
  const std::string_view view = contents.as<Bytes>()->view();
  MUST(check_text_size(vm, std::ssize(view)));
  // Attributes follow the bytes, so they must start on a word.
  auto* instance = allocate_instance<Bytes>(vm, type, (view.size() + 7) / 8 * 8);
  instance->length = std::ssize(view);
  copy_bytes(instance->data(), view.data(), view.size());
  return instance;
}

Value construct_bytearray(Vm& vm, Class* type, Arguments) {
  return type == core_class(vm, Layout::bytearray) ? allocate<ByteArray>(vm) : allocate_instance<ByteArray>(vm, type);
}

bool initialize_bytearray(Vm& vm, Value self, Arguments arguments) {
  auto* array = self.as<ByteArray>();
  if (array->length != 0) MUST(check_resizable(vm, array));
  array->length = 0;
  if (arguments.count == 0 && arguments.keywords == nullptr) return true;
  const auto* contents = TRY(convert_to_bytes(vm, arguments, Layout::bytearray)).as<ByteArray>();
  if (contents->length != array->length) MUST(check_resizable(vm, array));
  array->length = contents->length;
  array->capacity = contents->capacity;
  array->data = contents->data;
  write_barrier(array, buffer_object(array->data));
  return true;
}

Value from_hex(Vm& vm, Arguments arguments) {
  if (!arguments[1].is<Str>())
    return raise(vm, Error::TypeError, "fromhex() argument must be str, not {}", type_name(vm, arguments[1]));
  const Str* text = arguments[1].as<Str>();
  std::string bytes;
  for (std::int64_t index = 0; index < text->length; ++index) {
    if (unicode::is_ascii_space(text->at(index))) continue;
    const int high = unicode::hex_digit_value(text->at(index));
    const int low = high >= 0 && ++index < text->length ? unicode::hex_digit_value(text->at(index)) : -1;
    if (low < 0)
      return raise(vm, Error::ValueError, "non-hexadecimal number found in fromhex() arg at position {}", index);
    bytes += static_cast<char>(high * 16 + low);
  }
  if (arguments[0] == core_class(vm, Layout::bytes)) return new_bytes(vm, bytes);
  return call(vm, arguments[0], {Text(bytes, arguments[0].as<Class>()->native->layout).whole(vm)});
}

// What both types do

Str* bytes_repr(Vm& vm, Value self) {
  if (!self.is<ByteArray>()) return quoted_text(vm, text_of(self), Text("b"));
  return quoted_text(vm, text_of(self), TRY(format_message(vm, "{}(b", {type_name(vm, self)})), Text(")"));
}

Result<std::int64_t> bytes_hash(Vm& vm, Value self) {
  auto* bytes = self.as<Bytes>();
  if (bytes->hash == 0) bytes->hash = hash_bytes(vm, bytes->view());
  return bytes->hash;
}

Value compare_bytes(Vm& vm, Comparison comparison, Value self, Value other) {
  if (self.is<Bytes>() ? !other.is<Bytes>() : !is_bytes_like(vm, other)) return Value::not_implemented();
  return Value::boolean(apply_comparison(comparison, text_of(self).narrow(), TRY(bytes_of(vm, other))));
}

template <class Own>
Value bytes_binary(Vm& vm, BinaryOperator operation, Value left, Value right) {
  if (operation == BinaryOperator::multiply)
    return left.is<Own>() ? repeat_text(vm, left, right) : repeat_text(vm, right, left);
  if (operation == BinaryOperator::modulo && left.is<Own>()) return format_with_percent(vm, left, right);
  if (operation != BinaryOperator::add || !left.is<Own>() || !is_bytes_like(vm, right)) return Value::not_implemented();
  const Text first = text_of(left);
  const Text second(TRY(bytes_of(vm, right)));
  MUST(check_text_size(vm, first.length + second.length));
  TextWriter writer(vm, first.layout, first.length + second.length);
  writer.append(first);
  writer.append(second);
  return writer.finish();
}

Result<std::int64_t> to_subscript(Vm& vm, Value self, Value key) {
  if (key.is_small_int()) return key.as_small_int();
  if (has_index(vm, key)) return to_int64(vm, key, Error::IndexError);
  return raise(vm, Error::TypeError, "{} indices must be integers or slices, not {}",
               self.is<Bytes>() ? "byte" : "bytearray", type_name(vm, key));
}

Value bytes_item(Vm& vm, Value self, Value key) {
  if (key.is<Slice>()) return slice_text(vm, self, key);
  std::int64_t index = TRY(to_subscript(vm, self, key));
  const Text text = text_of(self);
  if (normalise_index(index, text.length)) return Value::small_int(text.at(index));
  return raise(vm, Error::IndexError, self.is<Bytes>() ? "index out of range" : "bytearray index out of range");
}

Result<bool> bytes_contain(Vm& vm, Value self, Value item) {
  const Text needle = has_index(vm, item) ? Text(vm.characters[TRY(to_byte(vm, item))]) : Text(TRY(bytes_of(vm, item)));
  const Text text = text_of(self);
  return find_first(text, needle, 0, text.length) >= 0;
}

Value next_byte(Vm&, Value self) {
  auto* iterator = self.as<SequenceIterator>();
  const Text text = text_of(iterator->sequence);
  if (iterator->index < text.length) return Value::small_int(text.at(iterator->index++));
  iterator->index = SequenceIterator::spent;
  return Value::exhausted();
}

constexpr TypeSpec bytes_iterator_type{
    .name = "bytes_iterator", .trace = trace_text_iterator, .next = next_byte, .methods = forward_iterator_methods};
constexpr TypeSpec bytearray_iterator_type{
    .name = "bytearray_iterator", .trace = trace_text_iterator, .next = next_byte, .methods = forward_iterator_methods};

Value iterate_bytes(Vm& vm, Value self) {
  Class* type = class_for(vm, self.is<Bytes>() ? bytes_iterator_type : bytearray_iterator_type);
  auto* iterator = allocate_instance<SequenceIterator>(vm, type);
  iterator->sequence.set(iterator, self.as_object());
  return iterator;
}

Value join(Vm& vm, Arguments arguments) {
  const std::span<const Value> items = TRY(items_to_join(vm, arguments[1]));
  const Text separator = text_of(arguments[0]);
  std::int64_t length = items.empty() ? 0 : -separator.length;
  for (const Value& item : items) {
    if (!is_bytes_like(vm, item)) {
      return raise(vm, Error::TypeError, "sequence item {}: expected a bytes-like object, {} found",
                   &item - items.data(), type_name(vm, item));
    }
    length += separator.length + std::ssize(TRY(bytes_of(vm, item)));
  }
  MUST(check_text_size(vm, length));
  TextWriter writer(vm, separator.layout, length);
  for (const Value& item : items) {
    if (&item != items.data()) writer.append(separator);
    writer.append(Text(TRY(bytes_of(vm, item))));
  }
  return writer.finish();
}

Value translate(Vm& vm, Arguments arguments) {
  const bool has_table = !arguments[1].is_none();
  const Text table(has_table ? TRY(bytes_of(vm, arguments[1])) : "");
  if (has_table && table.length != 256)
    return raise(vm, Error::ValueError, "translation table must be 256 characters long");
  std::array<bool, 256> is_deleted{};
  if (arguments[2])
    for (const char byte : TRY(bytes_of(vm, arguments[2]))) is_deleted[static_cast<std::uint8_t>(byte)] = true;
  const Text text = text_of(arguments[0]);
  const auto is_kept = [&](char byte) { return !is_deleted[static_cast<std::uint8_t>(byte)]; };
  TextWriter writer(vm, text.layout, arguments[2] ? std::ranges::count_if(text.narrow(), is_kept) : text.length);
  char* target = writer.position();
  for (const char byte : text.narrow())
    if (is_kept(byte)) *target++ = has_table ? table.data[static_cast<std::uint8_t>(byte)] : byte;
  return writer.finish();
}

Value make_translation(Vm& vm, Arguments arguments) {
  const Text from(TRY(bytes_of(vm, arguments[0])));
  const Text to(TRY(bytes_of(vm, arguments[1])));
  if (from.length != to.length) return raise(vm, Error::ValueError, "maketrans arguments must have same length");
  Bytes* table = allocate_bytes(vm, 256);
  for (int byte = 0; byte < 256; ++byte) table->data()[byte] = static_cast<char>(byte);
  for (std::int64_t index = 0; index < from.length; ++index) table->data()[from.at(index)] = to.data[index];
  return table;
}

Value decode_method(Vm& vm, Arguments arguments) {
  const CodecChoice codec = TRY(choose_codec(vm, "decode", arguments[1], arguments[2]));
  return decode(vm, text_of(arguments[0]).narrow(), codec.encoding, codec.errors);
}

Value hex(Vm& vm, Arguments arguments) {
  return to_hex(vm, text_of(arguments[0]).narrow(), arguments[1], arguments[2]);
}
Value exact_copy(Vm& vm, Arguments arguments) { return text_of(arguments[0]).whole(vm); }
Value new_arguments(Vm& vm, Arguments arguments) { return new_tuple(vm, {exact_copy(vm, arguments)}); }

// Changing a bytearray

bool replace_range(Vm& vm, ByteArray* array, std::int64_t start, std::int64_t end, std::string_view replacement) {
  const Text old = text_of(array);
  const std::int64_t new_end = start + std::ssize(replacement);
  std::less<> is_before;
  if (!is_before(replacement.data(), old.data) && is_before(replacement.data(), old.data + old.length))
    replacement = new_bytes(vm, replacement)->view();
  MUST(resize_bytearray(vm, array, old.length - end + new_end));
  if (end < old.length && (end != new_end || array->data != old.data))
    std::memmove(array->data + new_end, old.data + end, static_cast<std::size_t>(old.length - end));
  copy_bytes(array->data + start, replacement.data(), replacement.size());
  return true;
}

bool delete_strided(Vm& vm, ByteArray* array, const SliceBounds& bounds) {
  MUST(check_resizable(vm, array));
  const std::int64_t stride = std::abs(bounds.step);
  std::int64_t doomed = bounds.step > 0 ? bounds.start : bounds.start + (bounds.count - 1) * bounds.step;
  std::int64_t deleted = 0;
  for (std::int64_t index = 0; index < array->length; ++index) {
    if (deleted < bounds.count && index == doomed) {
      if (++deleted < bounds.count) doomed += stride;
    } else {
      array->data[index - deleted] = array->data[index];
    }
  }
  return resize_bytearray(vm, array, array->length - deleted);
}

bool assign_slice(Vm& vm, ByteArray* array, Slice* slice, Value value) {
  SliceBounds bounds = TRY(unpack_slice(vm, slice));
  if (value && (value.is<Str>() || value.is_float() || has_index(vm, value)))
    return raise(vm, Error::TypeError, "can assign only bytes, buffers, or iterables of ints in range(0, 256)");
  const std::string_view bytes = value ? TRY(gather_bytes(vm, value, Layout::bytearray, false)) : "";
  bounds.fit_to(array->length);
  if (bounds.step == 1) return replace_range(vm, array, bounds.start, bounds.start + bounds.count, bytes);
  if (bytes.empty()) return delete_strided(vm, array, bounds);
  if (std::ssize(bytes) != bounds.count) {
    return raise(vm, Error::ValueError, "attempt to assign bytes of size {} to extended slice of size {}", bytes.size(),
                 bounds.count);
  }
  // The bytes may be the array's own.
  const char* source = value.is<Bytes>() ? bytes.data() : new_bytes(vm, bytes)->data();
  char* const first = array->data + bounds.start;
  for (std::int64_t index = 0, step = bounds.step; index < std::ssize(bytes); ++index)
    first[index * step] = source[index];
  return true;
}

bool set_bytearray_item(Vm& vm, Value self, Value key, Value value) {
  auto* array = self.as<ByteArray>();
  if (key.is<Slice>()) return assign_slice(vm, array, key.as<Slice>(), value);
  std::int64_t index = TRY(to_subscript(vm, self, key));
  const std::uint8_t byte = value ? TRY(to_byte(vm, value)) : 0;
  if (!normalise_index(index, array->length)) return raise(vm, Error::IndexError, "bytearray index out of range");
  if (!value) return replace_range(vm, array, index, index + 1, "");
  array->data[index] = static_cast<char>(byte);
  return true;
}

Value bytearray_in_place(Vm& vm, BinaryOperator operation, Value self, Value right) {
  auto* array = self.as<ByteArray>();
  if (operation == BinaryOperator::add) {
    if (!is_bytes_like(vm, right)) return Value::not_implemented();
    MUST(replace_range(vm, array, array->length, array->length, TRY(bytes_of(vm, right))));
    return self;
  }
  const Value repeated = TRY(repeat_text(vm, self, right));
  if (repeated.is_not_implemented()) return repeated;
  MUST(replace_range(vm, array, 0, array->length, repeated.as<ByteArray>()->view()));
  return self;
}

Value none_if(bool succeeded) { return succeeded ? Value::none() : Value(); }

Value append_method(Vm& vm, Arguments arguments) {
  return none_if(append_byte(vm, arguments[0].as<ByteArray>(), TRY(to_byte(vm, arguments[1]))));
}

Value extend_method(Vm& vm, Arguments arguments) {
  if (!is_bytes_like(vm, arguments[1]) && !is_iterable(vm, arguments[1]))
    return raise(vm, Error::TypeError, "can't extend bytearray with {}", type_name(vm, arguments[1]));
  const std::string_view bytes = TRY(gather_bytes(vm, arguments[1], Layout::bytearray, true));
  auto* array = arguments[0].as<ByteArray>();
  return none_if(replace_range(vm, array, array->length, array->length, bytes));
}

Value insert(Vm& vm, Arguments arguments) {
  const std::int64_t index = TRY(to_int64(vm, arguments[1]));
  const auto byte = static_cast<char>(TRY(to_byte(vm, arguments[2])));
  auto* array = arguments[0].as<ByteArray>();
  const std::int64_t position = clamp_bound(index, array->length);
  return none_if(replace_range(vm, array, position, position, {&byte, 1}));
}

Value pop(Vm& vm, Arguments arguments) {
  std::int64_t index = arguments[1] ? TRY(to_int64(vm, arguments[1])) : -1;
  auto* array = arguments[0].as<ByteArray>();
  if (array->length == 0) return raise(vm, Error::IndexError, "pop from empty bytearray");
  if (!normalise_index(index, array->length)) return raise(vm, Error::IndexError, "pop index out of range");
  const auto byte = static_cast<std::uint8_t>(array->data[index]);
  MUST(replace_range(vm, array, index, index + 1, ""));
  return Value::small_int(byte);
}

Value remove(Vm& vm, Arguments arguments) {
  Str* byte = vm.characters[TRY(to_byte(vm, arguments[1]))];
  auto* array = arguments[0].as<ByteArray>();
  const std::int64_t index = find_first(text_of(array), byte, 0, array->length);
  if (index < 0) return raise(vm, Error::ValueError, "value not found in bytearray");
  return none_if(replace_range(vm, array, index, index + 1, ""));
}

Value clear(Vm& vm, Arguments arguments) { return none_if(resize_bytearray(vm, arguments[0].as<ByteArray>(), 0)); }

Value reverse(Vm&, Arguments arguments) {
  auto* array = arguments[0].as<ByteArray>();
  std::reverse(array->data, array->data + array->length);
  return Value::none();
}

Value reduce_bytearray(Vm& vm, Arguments arguments) {
  const Value self = arguments[0];
  Tuple* contents = new_tuple(vm, {new_bytes(vm, text_of(self).narrow())});
  return new_tuple(vm, {class_of(vm, self), contents, TRY(call_method(vm, self, "__getstate__", {}))});
}

// clang-format off
#define VIPER_METHODS_OF_BOTH                                                \
  {"join(iterable_of_bytes, /)", join},                                      \
  {"decode(encoding=, errors=)", decode_method},                             \
  {"hex(sep=, bytes_per_sep=)", hex},                                        \
  {"fromhex(string, /)", from_hex, MethodKind::class_method},                \
  {"translate(table, /, delete=)", translate},                               \
  {"maketrans(frm, to, /)", make_translation, MethodKind::static_method}
// clang-format on

constexpr FunctionSpec bytes_methods[] = {
    VIPER_METHODS_OF_BOTH,
    {"__bytes__()", exact_copy},
    {"__getnewargs__()", new_arguments},
};

constexpr FunctionSpec bytearray_methods[] = {
    VIPER_METHODS_OF_BOTH,
    {"append(item, /)", append_method},
    {"extend(iterable_of_ints, /)", extend_method},
    {"insert(index, item, /)", insert},
    {"pop(index=, /)", pop},
    {"remove(value, /)", remove},
    {"clear()", clear},
    {"reverse()", reverse},
    {"copy()", exact_copy},
    {"__reduce__()", reduce_bytearray},
};

constexpr std::uint16_t sequence_operators = operator_set(BinaryOperator::add, BinaryOperator::multiply);

}  // namespace

constinit const TypeSpec bytes_type{
    .name = "bytes",
    .layout = Layout::bytes,
    .can_subclass = true,
    .construct = construct_bytes,
    .repr = bytes_repr,
    .str = bytes_repr,
    .hash = bytes_hash,
    .compare = compare_bytes,
    .binary = bytes_binary<Bytes>,
    .binary_operators = sequence_operators | operator_set(BinaryOperator::modulo),
    .length = text_length,
    .get_item = bytes_item,
    .contains = bytes_contain,
    .iterate = iterate_bytes,
    .methods = text_methods::all,
    .more_methods = bytes_methods,
};

constinit const TypeSpec bytearray_type{
    .name = "bytearray",
    .layout = Layout::bytearray,
    .can_subclass = true,
    .is_unhashable = true,
    .trace = [](Object* self, Tracer& tracer) { tracer.visit_buffer(static_cast<ByteArray*>(self)->data); },
    .construct = construct_bytearray,
    .initialize = initialize_bytearray,
    .repr = bytes_repr,
    .str = bytes_repr,
    .compare = compare_bytes,
    .binary = bytes_binary<ByteArray>,
    .binary_operators = sequence_operators | operator_set(BinaryOperator::modulo),
    .in_place = bytearray_in_place,
    .in_place_operators = sequence_operators,
    .length = text_length,
    .get_item = bytes_item,
    .set_item = set_bytearray_item,
    .contains = bytes_contain,
    .iterate = iterate_bytes,
    .methods = text_methods::all,
    .more_methods = bytearray_methods,
};

}  // namespace viper
