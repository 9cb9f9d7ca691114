// The `array` module: sequences of machine numbers.
//
// Converting a value may run script code, which may resize any array. So a value is converted first, and only then
// are indexes checked and the data pointer read.
#include <algorithm>
#include <cstring>

#include "runtime/gc/tracer.h"
#include "runtime/modules/array.h"
#include "runtime/modules/native_type.h"
#include "runtime/objects/bytes.h"
#include "runtime/objects/float.h"
#include "runtime/objects/forward_iterator.h"
#include "runtime/objects/int_math.h"
#include "runtime/objects/iterators.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/resizing.h"
#include "runtime/objects/slice.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/text.h"
#include "runtime/text/unicode.h"

namespace viper {
namespace {

using enum ScalarKind;

constexpr std::string_view typecodes = "bBuhHiIlLqQfd";
constexpr Scalar scalars[] = {{signed_integer, 1},
                              {unsigned_integer, 1},
                              {unsigned_integer, 4},
                              {signed_integer, 2},
                              {unsigned_integer, 2},
                              {signed_integer, 4},
                              {unsigned_integer, 4},
                              {signed_integer, 8},
                              {unsigned_integer, 8},
                              {signed_integer, 8},
                              {unsigned_integer, 8},
                              {real, 4},
                              {real, 8}};

Array* self_of(Arguments arguments) { return arguments[0].as<Array>(); }

// ---- Items

Failure raise_out_of_range(Vm& vm, char typecode, Value integer) {
  const bool is_negative = int_sign(integer) < 0;
  const auto overflow = [&](const char* message) { return raise(vm, Error::OverflowError, message); };
  if (typecode == 'q' || typecode == 'Q')
    return overflow(typecode == 'Q' && is_negative ? "can't convert negative int to unsigned"
                                                   : "int too big to convert");
  if (typecode == 'I' || typecode == 'L') {
    if (is_negative) return overflow("can't convert negative value to unsigned int");
    return overflow(int_bit_length(integer) > 64 ? "Python int too large to convert to C unsigned long"
                                                 : "unsigned int is greater than maximum");
  }
  std::int64_t number = 0;
  if (!int_to_int64(integer, number)) return overflow("Python int too large to convert to C long");
  const char* name = "signed integer";
  if (typecode == 'B') name = "unsigned byte integer";
  if (typecode == 'b' || typecode == 'h')
    name = number == static_cast<std::int16_t>(number) ? "signed char" : "signed short integer";
  if (typecode == 'H' && number == static_cast<std::int32_t>(number)) name = "unsigned short";
  return raise(vm, Error::OverflowError, "{} is {}", name, is_negative ? "less than minimum" : "greater than maximum");
}

Result<std::uint64_t> encode_item(Vm& vm, const Array* array, Value value) {
  if (array->item.kind == real)
    return encode_real(array->item, value.is_float() ? value.as_float() : TRY(to_double(vm, value)));
  if (array->typecode == 'u') {
    if (value.is<Str>() && value.as<Str>()->length == 1) return std::uint64_t{value.as<Str>()->at(0)};
    return raise(vm, Error::TypeError, "array item must be unicode character");
  }
  const Value integer = value.is_small_int() ? value : TRY(to_index_value(vm, value));
  if (std::uint64_t bits = 0; encode_integer(array->item, integer, bits)) return bits;
  return raise_out_of_range(vm, array->typecode, integer);
}

Value item_at(Vm& vm, const Array* array, std::int64_t index) {
  const std::uint64_t bits = load_bits(array->address_of(index), array->item.size);
  if (array->typecode != 'u') return decode_scalar(vm, array->item, bits);
  if (bits > unicode::last_code_point)
    return raise(vm, Error::ValueError, "character is not in range [U+0000; U+10ffff]");
  return character_str(vm, static_cast<char32_t>(bits));
}

// ---- Storage

void copy_items(const Array* to, std::int64_t to_index, const Array* from, std::int64_t from_index,
                std::int64_t count) {
  if (count > 0)
    std::memmove(to->address_of(to_index), from->address_of(from_index),
                 static_cast<std::size_t>(count) * to->item.size);
}

// Added items hold anything.
bool resize(Vm& vm, Array* array, std::int64_t length) {
  if (length != array->length) MUST(check_resizable(vm, array));
  if (length > array->capacity) {
    MUST(check_allocation(vm, static_cast<std::uint64_t>(length), array->item.size));
    const std::int64_t capacity = std::max(length, array->capacity + array->capacity / 2 + 4);
    const std::string_view old = array->bytes();
    auto* data = static_cast<char*>(
        allocate_buffer(vm, static_cast<std::size_t>(capacity) * array->item.size, BufferContents::bytes));
    old.copy(data, old.size());
    array->data = data;
    array->capacity = capacity;
    write_barrier(array, buffer_object(data));
  }
  array->length = length;
  return true;
}

// Replaces the items from `start` to `end` by a gap of `count` items.
bool make_gap(Vm& vm, Array* array, std::int64_t start, std::int64_t end, std::int64_t count) {
  const std::int64_t tail = array->length - end;
  MUST(resize(vm, array, start + count + tail));
  copy_items(array, start + count, array, end, tail);
  return true;
}

Array* new_array(Vm& vm, Class* type, char typecode) {
  auto* array = allocate_instance<Array>(vm, type);
  array->typecode = typecode;
  array->item = scalars[typecodes.find(typecode)];
  return array;
}

Array* copy_part(Vm& vm, const Array* array, const SliceBounds& bounds) {
  Array* result = new_array(vm, class_for(vm, array_type), array->typecode);
  MUST(resize(vm, result, bounds.count));
  if (bounds.step == 1) {
    copy_items(result, 0, array, bounds.start, bounds.count);
  } else {
    for (std::int64_t index = 0; index < bounds.count; ++index)
      copy_items(result, index, array, bounds.start + index * bounds.step, 1);
  }
  return result;
}

Array* copy_whole(Vm& vm, const Array* array) { return copy_part(vm, array, {0, array->length, 1, array->length}); }

bool insert_item(Vm& vm, Array* array, std::int64_t index, Value value) {
  const std::uint64_t bits = TRY(encode_item(vm, array, value));
  index = clamp_bound(index, array->length);
  MUST(make_gap(vm, array, index, index, 1));
  store_bits(array->address_of(index), array->item.size, bits);
  return true;
}

bool append_each(Vm& vm, Array* array, Value iterable) {
  return for_each(vm, iterable, [&](Value item) { return insert_item(vm, array, INT64_MAX, item); });
}

bool append_bytes(Vm& vm, Array* array, std::string_view bytes) {
  if (bytes.size() % array->item.size != 0)
    return raise(vm, Error::ValueError, "bytes length not a multiple of item size");
  const std::int64_t old_length = array->length;
  MUST(resize(vm, array, old_length + std::ssize(bytes) / array->item.size));
  bytes.copy(array->address_of(old_length), bytes.size());
  return true;
}

bool append_text(Vm& vm, Array* array, const Str* text) {
  const std::int64_t old_length = array->length;
  MUST(resize(vm, array, old_length + text->length));
  for (std::int64_t index = 0; index < text->length; ++index)
    store_bits(array->address_of(old_length + index), array->item.size, text->at(index));
  return true;
}

bool extend_array(Vm& vm, Array* array, Value iterable) {
  if (!is_array(vm, iterable)) return append_each(vm, array, iterable);
  if (iterable.as<Array>()->typecode != array->typecode)
    return raise(vm, Error::TypeError, "can only extend with array of same kind");
  return append_bytes(vm, array, iterable.as<Array>()->bytes());
}

bool repeat(Vm& vm, Array* array, std::int64_t times) {
  const std::int64_t unit = array->length;
  std::int64_t total = 0;
  if (times > 0 && __builtin_mul_overflow(unit, times, &total)) return raise_memory_error(vm);
  MUST(resize(vm, array, total));
  for (std::int64_t done = unit; done < total; done *= 2)
    copy_items(array, done, array, 0, std::min(done, total - done));
  return true;
}

// ---- Slots

bool fill_new(Vm& vm, Array* array, Value source) {
  if (source.is<Str>()) return append_text(vm, array, source.as<Str>());
  if (source.is<Bytes>() || source.is<ByteArray>()) return append_bytes(vm, array, TRY(bytes_of(vm, source)));
  if (is_array(vm, source) && source.as<Array>()->typecode == array->typecode) return extend_array(vm, array, source);
  return append_each(vm, array, source);
}

Value construct(Vm& vm, Class* type, Arguments arguments) {
  std::array<Value, 2> bound;
  MUST(bind_positional(vm, type, "array(typecode, initializer=, /)", arguments, bound));
  const auto [code, source] = bound;
  if (!code.is<Str>() || code.as<Str>()->length != 1)
    return raise(vm, Error::TypeError, "array() argument 1 must be a unicode character, not {}", type_name(vm, code));
  const char32_t typecode = code.as<Str>()->at(0);
  if (typecode != 'u' && (source.is<Str>() || (is_array(vm, source) && source.as<Array>()->typecode == 'u')))
    return raise(vm, Error::TypeError, "cannot use a {} to initialize an array with typecode '{}'",
                 source.is<Str>() ? "str" : "unicode array", code.as<Str>());
  if (typecode > 'z' || typecodes.find(static_cast<char>(typecode)) == std::string_view::npos)
    return raise(vm, Error::ValueError, "bad typecode (must be b, B, u, h, H, i, I, l, L, q, Q, f or d)");
  Array* array = new_array(vm, type, static_cast<char>(typecode));
  if (source) MUST(fill_new(vm, array, source));
  return array;
}

Value tolist(Vm& vm, Arguments arguments) {
  const Array* array = self_of(arguments);
  MUST(check_allocation(vm, static_cast<std::uint64_t>(array->length), sizeof(Value)));
  List* list = new_list(vm, array->length);
  for (std::int64_t index = 0; index < array->length; ++index) append(vm, list, TRY(item_at(vm, array, index)));
  return list;
}

Value tounicode(Vm& vm, Arguments arguments) {
  const Array* array = self_of(arguments);
  if (array->typecode != 'u')
    return raise(vm, Error::ValueError, "tounicode() may only be called on unicode type arrays");
  StrBuilder text(vm);
  for (std::int64_t index = 0; index < array->length; ++index) text.append(TRY(item_at(vm, array, index)).as<Str>());
  return text.finish();
}

Str* repr(Vm& vm, Value self) {
  const Array* array = self.as<Array>();
  const Str* name = class_of(vm, self)->name;
  const std::string_view code(&array->typecode, 1);
  if (array->length == 0) return format_message(vm, "{}('{}')", {name, code});
  const Value items = TRY((array->typecode == 'u' ? tounicode : tolist)(vm, {&self, 1}));
  return format_message(vm, "{}('{}', {})", {name, code, TRY(repr_of(vm, items))});
}

Value compare_arrays(Vm& vm, Comparison comparison, Value self, Value other) {
  if (!is_array(vm, other)) return Value::not_implemented();
  const Array* left = self.as<Array>();
  const Array* right = other.as<Array>();
  const bool tests_equality = comparison == Comparison::equal || comparison == Comparison::not_equal;
  if (tests_equality && left->typecode == right->typecode && left->item.kind != real)
    return Value::boolean(apply_comparison(comparison, left->bytes(), right->bytes()));
  for (std::int64_t index = 0; index < left->length && index < right->length; ++index) {
    const Value first = TRY(item_at(vm, left, index));
    const Value second = TRY(item_at(vm, right, index));
    if (!TRY(compare_truth(vm, Comparison::equal, first, second))) return compare(vm, comparison, first, second);
  }
  return Value::boolean(apply_comparison(comparison, left->length, right->length));
}

Failure raise_wrong_kind(Vm& vm) { return raise(vm, Error::TypeError, "bad argument type for built-in operation"); }

Value in_place(Vm& vm, BinaryOperator operation, Value self, Value right) {
  if (operation == BinaryOperator::multiply) {
    if (!has_index(vm, right)) return Value::not_implemented();
    MUST(repeat(vm, self.as<Array>(), TRY(to_int64(vm, right))));
    return self;
  }
  if (!is_array(vm, right))
    return raise(vm, Error::TypeError, "can only extend array with array (not \"{}\")", type_name(vm, right));
  MUST(extend_array(vm, self.as<Array>(), right));
  return self;
}

Value binary(Vm& vm, BinaryOperator operation, Value left, Value right) {
  if (operation == BinaryOperator::multiply && !is_array(vm, left)) std::swap(left, right);
  if (operation == BinaryOperator::add && !is_array(vm, right) && !class_of(vm, right)->overrides(operation))
    return raise(vm, Error::TypeError, "can only append array (not \"{}\") to array", type_name(vm, right));
  if (!is_array(vm, left) || !(operation == BinaryOperator::add ? is_array(vm, right) : has_index(vm, right)))
    return Value::not_implemented();
  if (operation == BinaryOperator::add && left.as<Array>()->typecode != right.as<Array>()->typecode)
    return raise_wrong_kind(vm);
  if (operation == BinaryOperator::multiply) right = TRY(to_index_value(vm, right));
  return in_place(vm, operation, TRY(copy_whole(vm, left.as<Array>())), right);
}

Result<std::int64_t> to_position(Vm& vm, Value key) {
  if (key.is_small_int()) return key.as_small_int();
  if (!has_index(vm, key)) return raise(vm, Error::TypeError, "array indices must be integers");
  return to_int64(vm, key, Error::IndexError);
}

Value get(Vm& vm, Value self, Value key) {
  const Array* array = self.as<Array>();
  if (key.is<Slice>()) {
    SliceBounds bounds = TRY(unpack_slice(vm, key.as<Slice>()));
    bounds.fit_to(array->length);
    return copy_part(vm, array, bounds);
  }
  std::int64_t index = TRY(to_position(vm, key));
  if (!normalise_index(index, array->length)) return raise(vm, Error::IndexError, "array index out of range");
  return item_at(vm, array, index);
}

bool delete_part(Vm& vm, Array* array, const SliceBounds& bounds) {
  if (bounds.count == 0) return true;
  MUST(check_resizable(vm, array));
  const std::int64_t stride = bounds.count == 1 ? 1 : std::abs(bounds.step);
  const std::int64_t first = bounds.step > 0 ? bounds.start : bounds.start - (bounds.count - 1) * stride;
  for (std::int64_t gone = 1; gone <= bounds.count; ++gone) {
    const std::int64_t after = first + (gone - 1) * stride + 1;
    copy_items(array, after - gone, array, after, gone == bounds.count ? array->length - after : stride - 1);
  }
  return resize(vm, array, array->length - bounds.count);
}

bool set_part(Vm& vm, Array* array, Slice* slice, Value value) {
  SliceBounds bounds = TRY(unpack_slice(vm, slice));
  bounds.fit_to(array->length);
  if (value && !is_array(vm, value))
    return raise(vm, Error::TypeError, "can only assign array (not \"{}\") to array slice", type_name(vm, value));
  const Array* source = value == array ? TRY(copy_whole(vm, array)) : value.as<Array>();
  if (source != nullptr && source->typecode != array->typecode) return raise_wrong_kind(vm);
  if (source == nullptr || source->length == 0) return delete_part(vm, array, bounds);
  if (bounds.step == 1) {
    MUST(make_gap(vm, array, bounds.start, bounds.start + bounds.count, source->length));
    copy_items(array, bounds.start, source, 0, source->length);
    return true;
  }
  if (source->length != bounds.count)
    return raise(vm, Error::ValueError, "attempt to assign array of size {} to extended slice of size {}",
                 source->length, bounds.count);
  for (std::int64_t index = 0; index < bounds.count; ++index)
    copy_items(array, bounds.start + index * bounds.step, source, index, 1);
  return true;
}

bool set(Vm& vm, Value self, Value key, Value value) {
  auto* array = self.as<Array>();
  if (key.is<Slice>()) return set_part(vm, array, key.as<Slice>(), value);
  std::int64_t index = TRY(to_position(vm, key));
  const auto out_of_range = [&] { return raise(vm, Error::IndexError, "array assignment index out of range"); };
  if (!normalise_index(index, array->length)) return out_of_range();
  if (!value) return make_gap(vm, array, index, index + 1, 0);
  const std::uint64_t bits = TRY(encode_item(vm, array, value));
  if (index >= array->length) return out_of_range();
  store_bits(array->address_of(index), array->item.size, bits);
  return true;
}

// Or -1. The items have no identity, so a NaN is never found.
Result<std::int64_t> find(Vm& vm, const Array* array, Value wanted, std::int64_t start = 0,
                          std::int64_t end = INT64_MAX) {
  for (std::int64_t index = start; index < end && index < array->length; ++index) {
    const Value item = TRY(item_at(vm, array, index));
    const bool are_small = item.is_small_int() && wanted.is_small_int();
    if (are_small ? item == wanted : TRY(compare_truth(vm, Comparison::equal, item, wanted))) return index;
  }
  return -1;
}

Value next(Vm& vm, Value self) {
  auto* iterator = self.as<SequenceIterator>();
  const auto* array = static_cast<const Array*>(iterator->sequence.get());
  if (iterator->index < array->length) return item_at(vm, array, iterator->index++);
  iterator->index = SequenceIterator::spent;
  return Value::exhausted();
}

constinit const TypeSpec iterator_type{
    .name = "array.arrayiterator",
    .trace = [](Object* self, Tracer& tracer) { tracer.visit(static_cast<SequenceIterator*>(self)->sequence); },
    .next = next,
    .methods = std::span(forward_iterator_methods).subspan(1),  // It gives no length hint.
};

Value iterate_array(Vm& vm, Value self) {
  auto* iterator = allocate_instance<SequenceIterator>(vm, class_for(vm, iterator_type));
  iterator->sequence.set(iterator, self.as_object());
  return iterator;
}

// ---- Methods

Value none_if(bool succeeded) { return succeeded ? Value::none() : Value(); }

Value append_method(Vm& vm, Arguments arguments) {
  return none_if(insert_item(vm, self_of(arguments), INT64_MAX, arguments[1]));
}
Value extend_method(Vm& vm, Arguments arguments) { return none_if(extend_array(vm, self_of(arguments), arguments[1])); }
Value insert(Vm& vm, Arguments arguments) {
  return none_if(insert_item(vm, self_of(arguments), TRY(to_int64(vm, arguments[1])), arguments[2]));
}
Value copy(Vm& vm, Arguments arguments) { return copy_whole(vm, self_of(arguments)); }
Value tobytes(Vm& vm, Arguments arguments) {
  MUST(check_allocation(vm, self_of(arguments)->bytes().size(), 1));
  return new_bytes(vm, self_of(arguments)->bytes());
}
Value frombytes(Vm& vm, Arguments arguments) {
  if (is_array(vm, arguments[1]) && arguments[1].as<Array>()->item.size != 1)
    return raise(vm, Error::TypeError, "a bytes-like object is required");
  return none_if(append_bytes(vm, self_of(arguments), TRY(bytes_of(vm, arguments[1]))));
}

Value fromlist(Vm& vm, Arguments arguments) {
  if (!arguments[1].is<List>()) return raise(vm, Error::TypeError, "arg must be list");
  Array* converted = new_array(vm, class_for(vm, array_type), self_of(arguments)->typecode);
  const List* list = arguments[1].as<List>();
  for (std::int64_t index = 0, length = list->length; index < length; ++index) {
    MUST(insert_item(vm, converted, index, list->at(index)));
    if (list->length != length) return raise(vm, Error::RuntimeError, "list changed size during iteration");
  }
  return none_if(extend_array(vm, self_of(arguments), converted));
}

Value fromunicode(Vm& vm, Arguments arguments) {
  if (!arguments[1].is<Str>())
    return raise(vm, Error::TypeError, "fromunicode() argument must be str, not {}", type_name(vm, arguments[1]));
  if (self_of(arguments)->typecode != 'u')
    return raise(vm, Error::ValueError, "fromunicode() may only be called on unicode type arrays");
  return none_if(append_text(vm, self_of(arguments), arguments[1].as<Str>()));
}

Value fromfile(Vm& vm, Arguments arguments) {
  Array* array = self_of(arguments);
  const std::int64_t count = TRY(to_int64(vm, arguments[2]));
  if (count < 0) return raise(vm, Error::ValueError, "negative count");
  if (count > INT64_MAX / array->item.size) return raise_memory_error(vm);
  const std::int64_t wanted = count * array->item.size;
  const Value bytes = TRY(call_method(vm, arguments[1], "read", {new_int(vm, wanted)}));
  if (!bytes.is<Bytes>()) return raise(vm, Error::TypeError, "read() didn't return bytes");
  MUST(append_bytes(vm, array, bytes.as<Bytes>()->view()));
  if (bytes.as<Bytes>()->length != wanted) return raise(vm, Error::EOFError, "read() didn't return enough bytes");
  return Value::none();
}

Value tofile(Vm& vm, Arguments arguments) {
  if (self_of(arguments)->length != 0) MUST(call_method(vm, arguments[1], "write", {TRY(tobytes(vm, arguments))}));
  return Value::none();
}

Value buffer_info(Vm& vm, Arguments arguments) {
  const Array* array = self_of(arguments);
  return new_tuple(vm, {new_int(vm, reinterpret_cast<std::intptr_t>(array->data)), Value::small_int(array->length)});
}

Value byteswap(Vm&, Arguments arguments) {
  const Array* array = self_of(arguments);
  for (std::int64_t index = 0; index < array->length; ++index)
    std::reverse(array->address_of(index), array->address_of(index + 1));
  return Value::none();
}

Value reverse(Vm& vm, Arguments arguments) {
  const Array* array = self_of(arguments);
  std::reverse(array->data, array->address_of(array->length));
  return byteswap(vm, arguments);
}

Value count(Vm& vm, Arguments arguments) {
  for (std::int64_t found = 0, start = 0;; ++found) {
    start = TRY(find(vm, self_of(arguments), arguments[1], start)) + 1;
    if (start == 0) return Value::small_int(found);
  }
}

Value index_method(Vm& vm, Arguments arguments) {
  const Array* array = self_of(arguments);
  const std::int64_t start = arguments[2] ? TRY(to_clamped_int64(vm, arguments[2])) : 0;
  const std::int64_t end = arguments[3] ? TRY(to_clamped_int64(vm, arguments[3])) : INT64_MAX;
  const std::int64_t found =
      TRY(find(vm, array, arguments[1], clamp_bound(start, array->length), clamp_bound(end, array->length)));
  if (found < 0) return raise(vm, Error::ValueError, "array.index(x): x not in array");
  return Value::small_int(found);
}

Value remove(Vm& vm, Arguments arguments) {
  const std::int64_t found = TRY(find(vm, self_of(arguments), arguments[1]));
  if (found < 0) return raise(vm, Error::ValueError, "array.remove(x): x not in array");
  return none_if(found >= self_of(arguments)->length || make_gap(vm, self_of(arguments), found, found + 1, 0));
}

Value pop(Vm& vm, Arguments arguments) {
  Array* array = self_of(arguments);
  std::int64_t index = arguments[1] ? TRY(to_int64(vm, arguments[1])) : -1;
  if (array->length == 0) return raise(vm, Error::IndexError, "pop from empty array");
  if (!normalise_index(index, array->length)) return raise(vm, Error::IndexError, "pop index out of range");
  const Value item = TRY(item_at(vm, array, index));
  MUST(make_gap(vm, array, index, index + 1, 0));
  return item;
}

Value typecode_of(Vm& vm, Value self) { return character_str(vm, static_cast<char32_t>(self.as<Array>()->typecode)); }

Value reduce(Vm& vm, Arguments arguments) {
  const Value attributes = TRY(find_attribute(vm, arguments[0], vm.name(Special::dict)));
  const Tuple* recipe = new_tuple(vm, {typecode_of(vm, arguments[0]), TRY(tolist(vm, arguments))});
  return new_tuple(vm, {class_of(vm, arguments[0]), recipe, attributes ? attributes : Value::none()});
}

// The number by which a pickle says how items are laid out. Each is one less than its big-endian twin.
std::int64_t machine_format_of(const Array* array) {
  if (array->typecode == 'u') return 20;
  if (array->item.kind == real) return array->item.size == 4 ? 14 : 16;
  const bool is_signed = array->item.kind == signed_integer;
  if (array->item.size == 1) return is_signed ? 1 : 0;
  return 4 * std::countr_zero(static_cast<unsigned>(array->item.size)) - (is_signed ? 0 : 2);
}

// CPython's pickles of arrays name this.
Value reconstruct(Vm& vm, Arguments arguments) {
  if (!arguments[0].is<Class>() || !is_subclass(arguments[0].as<Class>(), class_for(vm, array_type)))
    return raise(vm, Error::TypeError, "first argument must be array.array or a subtype of it");
  const std::int64_t format = TRY(to_int64(vm, arguments[2]));
  if (!arguments[3].is<Bytes>())
    return raise(vm, Error::TypeError, "fourth argument should be bytes, not {}", type_name(vm, arguments[3]));
  const Value typecode = arguments[1];
  auto* array = TRY(construct(vm, arguments[0].as<Class>(), {&typecode, 1})).as<Array>();
  if (format != machine_format_of(array))
    return raise(vm, Error::NotImplementedError,
                 "arrays that were pickled on another kind of machine are not supported");
  MUST(append_bytes(vm, array, arguments[3].as<Bytes>()->view()));
  return array;
}

constexpr FunctionSpec functions[] = {
    {"_array_reconstructor(arraytype, typecode, mformat_code, items, /)", reconstruct}};

constexpr FunctionSpec methods[] = {
    {"__copy__()", copy},
    {"__deepcopy__(memo, /)", copy},
    {"__reduce_ex__(protocol, /)", reduce},
    {"append(v, /)", append_method},
    {"buffer_info()", buffer_info},
    {"byteswap()", byteswap},
    {"count(v, /)", count},
    {"extend(bb, /)", extend_method},
    {"frombytes(buffer, /)", frombytes},
    {"fromfile(f, n, /)", fromfile},
    {"fromlist(list, /)", fromlist},
    {"fromunicode(ustr, /)", fromunicode},
    {"index(v, start=, stop=, /)", index_method},
    {"insert(i, v, /)", insert},
    {"pop(i=, /)", pop},
    {"remove(v, /)", remove},
    {"reverse()", reverse},
    {"tobytes()", tobytes},
    {"tofile(f, /)", tofile},
    {"tolist()", tolist},
    {"tounicode()", tounicode},
};

constexpr PropertySpec properties[] = {
    {"typecode", typecode_of},
    {"itemsize", [](Vm&, Value self) { return Value::small_int(self.as<Array>()->item.size); }},
};

bool initialize(Vm& vm, Module* module) {
  define(vm, module, "ArrayType", class_for(vm, array_type));
  define(vm, module, "typecodes", new_str(vm, typecodes));
  return true;
}

constexpr const TypeSpec* types[] = {&array_type};

}  // namespace

constinit const TypeSpec array_type{
    .name = "array.array",
    .can_subclass = true,
    .is_unhashable = true,
    .trace = [](Object* self, Tracer& tracer) { tracer.visit_buffer(static_cast<Array*>(self)->data); },
    .construct = construct,
    .repr = repr,
    .compare = compare_arrays,
    .binary = binary,
    .binary_operators = operator_set(BinaryOperator::add, BinaryOperator::multiply),
    .in_place = in_place,
    .in_place_operators = operator_set(BinaryOperator::add, BinaryOperator::multiply),
    .length = [](Vm&, Value self) -> Result<std::int64_t> { return self.as<Array>()->length; },
    .get_item = get,
    .set_item = set,
    .contains = [](Vm& vm, Value self, Value item) -> Result<bool> {
      return TRY(find(vm, self.as<Array>(), item)) >= 0;
    },
    .iterate = iterate_array,
    .methods = methods,
    .properties = properties,
};

extern const ModuleSpec array_module{.name = "array", .functions = functions, .types = types, .initialize = initialize};

}  // namespace viper
