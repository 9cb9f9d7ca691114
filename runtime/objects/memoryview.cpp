// One-dimensional views of another object's memory.
//
// Nothing tells an exporter when its last view dies, so only a view that is certainly open can forbid resizing. A view
// therefore keeps offsets, not pointers, and refuses to be used once the exporter's size has changed.
#include "runtime/objects/memoryview.h"

#include <utility>

#include "runtime/gc/tracer.h"
#include "runtime/modules/array.h"
#include "runtime/objects/byte_storage.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/float.h"
#include "runtime/objects/int.h"
#include "runtime/objects/iterators.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/resizing.h"
#include "runtime/objects/slice.h"
#include "runtime/objects/str_storage.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/operators.h"

namespace viper {
namespace {

// 0 for a format that is not supported.
constexpr std::int64_t size_of_format(char32_t format) {
  const auto is_among = [&](std::u32string_view formats) { return formats.find(format) != std::u32string_view::npos; };
  return is_among(U"Bbc?") ? 1 : is_among(U"Hh") ? 2 : is_among(U"Iif") ? 4 : is_among(U"LlQqNnPd") ? 8 : 0;
}

// Which items a view shows.
struct Extent {
  std::int64_t offset;  // in bytes, as is `stride`
  std::int64_t stride;
  std::int64_t count;
  std::int64_t item_size;
  char format;
  bool is_readonly;

  bool is_contiguous() const { return stride == item_size || count == 1; }
  std::int64_t size() const { return count * item_size; }
};

struct MemoryView : Object {
  Field<Value> exporter;  // empty once released
  std::int64_t exported_size;
  Extent extent;
  std::int64_t hash;  // 0 until computed; outlasts a release
  bool is_entered;    // by a `with`, and so counted by its exporter
};

// An Extent that has just been checked against its exporter.
struct Items : Extent {
  char* memory;
  char* at(std::int64_t index) const { return memory + offset + index * stride; }
};

Failure raise_released(Vm& vm) {
  return raise(vm, Error::ValueError, "operation forbidden on released memoryview object");
}

// `source` is a memoryview or any exporter.
Result<Items> items_of(Vm& vm, Value source) {
  if (!is_native(vm, source, memoryview_type)) {
    const std::optional<ExportedMemory> memory = memory_of(vm, source);
    if (!memory) return raise(vm, Error::TypeError, "a bytes-like object is required, not '{}'", type_name(vm, source));
    const std::int64_t item_size = size_of_format(static_cast<char32_t>(memory->format));
    if (item_size == 0) return raise(vm, Error::NotImplementedError, "memoryview: unsupported format");
    return Items{{0, item_size, memory->size / item_size, item_size, memory->format, memory->is_readonly},
                 memory->data};
  }
  const auto* view = source.as<MemoryView>();
  if (!view->exporter) return raise_released(vm);
  const ExportedMemory memory = *memory_of(vm, view->exporter);
  if (memory.size != view->exported_size)
    return raise(vm, Error::BufferError,
                 "the {} under this memoryview was resized; release the view before resizing it",
                 type_name(vm, view->exporter));
  return Items{view->extent, memory.data};
}

// `extent` must have just been checked.
Value new_view(Vm& vm, Value source, const Extent& extent) {
  auto* view = allocate_instance<MemoryView>(vm, class_for(vm, memoryview_type));
  view->exporter.set(view, is_native(vm, source, memoryview_type) ? source.as<MemoryView>()->exporter.get() : source);
  view->exported_size = memory_of(vm, view->exporter)->size;
  view->extent = extent;
  if (!view->exporter->is<Bytes>()) view->exporter->as_object()->flags |= has_been_viewed;
  return view;
}

Bytes* copy_items(Vm& vm, const Items& items) {
  if (items.is_contiguous()) return new_bytes(vm, {items.at(0), static_cast<std::size_t>(items.size())});
  Bytes* bytes = allocate_bytes(vm, items.size());
  for (std::int64_t index = 0; index < items.count; ++index)
    copy_bytes(bytes->data() + index * items.item_size, items.at(index), static_cast<std::size_t>(items.item_size));
  return bytes;
}

// Items

bool is_signed(char format) { return format >= 'a'; }

Value load_item(Vm& vm, const Items& items, std::int64_t index) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, items.at(index), static_cast<std::size_t>(items.item_size));
  switch (items.format) {
    case 'c': return new_bytes(vm, {items.at(index), 1});
    case '?': return Value::boolean(bits != 0);
    case 'f': return Value::foreign_floating(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
    case 'd': return Value::foreign_floating(std::bit_cast<double>(bits));
    default: break;
  }
  const std::int64_t unused = 64 - 8 * items.item_size;
  return is_signed(items.format) ? new_int(vm, static_cast<std::int64_t>(bits << unused) >> unused)
                                 : new_unsigned_int(vm, bits);
}

// The bits to store. May run script code.
Result<std::uint64_t> pack_item(Vm& vm, const Extent& extent, Value value) {
  const auto reject = [&](Error error) {
    return raise(vm, error, "memoryview: invalid {} for format '{}'", error == Error::TypeError ? "type" : "value",
                 std::string_view(&extent.format, 1));
  };
  if (extent.format == '?') return TRY(truth_of(vm, value)) ? 1 : 0;
  if (extent.format == 'c') {
    if (!value.is<Bytes>()) return reject(Error::TypeError);
    if (value.as<Bytes>()->length != 1) return reject(Error::ValueError);
    return static_cast<std::uint8_t>(value.as<Bytes>()->view()[0]);
  }
  if (extent.format == 'f' || extent.format == 'd') {
    const Result<double> number = to_double(vm, value);
    if (number.failed()) return catch_error(vm, Error::TypeError) ? reject(Error::TypeError) : Failure{};
    if (extent.format == 'd') return std::bit_cast<std::uint64_t>(*number);
    return std::bit_cast<std::uint32_t>(static_cast<float>(*number));
  }
  if (!has_index(vm, value)) return reject(Error::TypeError);
  const Value integer = TRY(to_index_value(vm, value));
  const std::int64_t unused = 64 - 8 * extent.item_size;
  if (is_signed(extent.format)) {
    std::int64_t number = 0;
    if (int_to_int64(integer, number) && number << unused >> unused == number)
      return static_cast<std::uint64_t>(number);
  } else if (std::uint64_t number = 0; int_to_uint64(integer, number) && number << unused >> unused == number) {
    return number;
  }
  return reject(Error::ValueError);
}

Result<std::int64_t> to_position(Vm& vm, const Extent& extent, Value key) {
  if (key.is<Tuple>() && key.as<Tuple>()->length == 1) key = key.as<Tuple>()->at(0);
  if (key.is<Tuple>() && (key.as<Tuple>()->length == 0 || key.as<Tuple>()->at(0).is<Slice>()))
    return raise(vm, Error::NotImplementedError, "multi-dimensional slicing is not implemented");
  if (!has_index(vm, key)) return raise(vm, Error::TypeError, "memoryview: invalid slice key");
  std::int64_t index = TRY(to_int64(vm, key, Error::IndexError));
  if (!normalise_index(index, extent.count)) return raise(vm, Error::IndexError, "index out of bounds on dimension 1");
  return index;
}

Result<Items> slice_items(Vm& vm, Value self, Slice* slice) {
  SliceBounds bounds = TRY(unpack_slice(vm, slice));
  Items items = TRY(items_of(vm, self));
  bounds.fit_to(items.count);
  if (bounds.count > 0) items.offset += bounds.start * items.stride;
  if (std::int64_t stride = 0; !__builtin_mul_overflow(items.stride, bounds.step, &stride)) items.stride = stride;
  if (bounds.count == 0) items.stride = items.item_size;
  items.count = bounds.count;
  return items;
}

// Slots

Value construct_view(Vm& vm, Class*, Arguments arguments) {
  Value source;
  MUST(bind_native(vm, "memoryview(object)", arguments, {&source, 1}));
  if (!is_bytes_like(vm, source))
    return raise(vm, Error::TypeError, "memoryview: a bytes-like object is required, not '{}'", type_name(vm, source));
  return new_view(vm, source, TRY(items_of(vm, source)));
}

Str* view_repr(Vm& vm, Value self) {
  const std::string address = TRY(int_to_digits(vm, new_unsigned_int(vm, self.bits()), 16));
  return format_message(vm, "<{}memory at 0x{}>", {self.as<MemoryView>()->exporter ? "" : "released ", address});
}

Result<std::int64_t> view_hash(Vm& vm, Value self) {
  auto* view = self.as<MemoryView>();
  if (view->hash != 0) return view->hash;
  const Items items = TRY(items_of(vm, self));
  if (!items.is_readonly) return raise(vm, Error::ValueError, "cannot hash writable memoryview object");
  if (items.item_size != 1 || items.format == '?')
    return raise(vm, Error::ValueError, "memoryview: hashing is restricted to formats 'B', 'b' or 'c'");
  MUST(hash_of(vm, view->exporter));
  return view->hash = hash_bytes(vm, TRY(bytes_of_view(vm, self)));
}

Result<bool> have_equal_items(Vm& vm, Value self, Value other) {
  for (const Value side : {self, other})
    if (is_native(vm, side, memoryview_type) && !side.as<MemoryView>()->exporter) return self == other;
  const Items left = TRY(items_of(vm, self));
  const Items right = TRY(items_of(vm, other));
  if (left.count != right.count) return false;
  if (left.format == 'B' && right.format == 'B') return TRY(bytes_of(vm, self)) == TRY(bytes_of(vm, other));
  for (std::int64_t index = 0; index < left.count; ++index)
    if (!TRY(compare_truth(vm, Comparison::equal, load_item(vm, left, index), load_item(vm, right, index))))
      return false;
  return true;
}

Value compare_views(Vm& vm, Comparison comparison, Value self, Value other) {
  if ((comparison != Comparison::equal && comparison != Comparison::not_equal) || !is_bytes_like(vm, other))
    return Value::not_implemented();
  return Value::boolean(TRY(have_equal_items(vm, self, other)) == (comparison == Comparison::equal));
}

Result<std::int64_t> view_length(Vm& vm, Value self) { return TRY(items_of(vm, self)).count; }

Value view_item(Vm& vm, Value self, Value key) {
  if (key.is<Slice>()) return new_view(vm, self, TRY(slice_items(vm, self, key.as<Slice>())));
  if (!self.as<MemoryView>()->exporter) return raise_released(vm);
  const std::int64_t index = TRY(to_position(vm, self.as<MemoryView>()->extent, key));
  return load_item(vm, TRY(items_of(vm, self)), index);
}

bool assign_slice(Vm& vm, Value self, Slice* slice, Value value) {
  MUST(items_of(vm, value));  // The slice may run script code, so they are read again after it.
  const Items target = TRY(slice_items(vm, self, slice));
  const Items source = TRY(items_of(vm, value));
  if (source.format != target.format || source.count != target.count)
    return raise(vm, Error::ValueError, "memoryview assignment: lvalue and rvalue have different structures");
  if (target.count == 0) return true;
  if (source.is_contiguous() && target.is_contiguous()) {
    std::memmove(target.at(0), source.at(0), static_cast<std::size_t>(target.size()));
    return true;
  }
  const char* copy = copy_items(vm, source)->data();  // The two may overlap.
  for (std::int64_t index = 0; index < target.count; ++index)
    copy_bytes(target.at(index), copy + index * target.item_size, static_cast<std::size_t>(target.item_size));
  return true;
}

bool set_view_item(Vm& vm, Value self, Value key, Value value) {
  const Extent extent = TRY(items_of(vm, self));
  if (extent.is_readonly) return raise(vm, Error::TypeError, "cannot modify read-only memory");
  if (!value) return raise(vm, Error::TypeError, "cannot delete memory");
  if (key.is<Slice>()) return assign_slice(vm, self, key.as<Slice>(), value);
  const std::int64_t index = TRY(to_position(vm, extent, key));
  const std::uint64_t bits = TRY(pack_item(vm, extent, value));
  std::memcpy(TRY(items_of(vm, self)).at(index), &bits, static_cast<std::size_t>(extent.item_size));
  return true;
}

Value next_view_item(Vm& vm, Value self) {
  auto* iterator = self.as<SequenceIterator>();
  if (iterator->index >= static_cast<MemoryView*>(iterator->sequence.get())->extent.count) return Value::exhausted();
  const Items items = TRY(items_of(vm, iterator->sequence));
  return load_item(vm, items, iterator->index++);
}

constexpr TypeSpec view_iterator_type{
    .name = "memory_iterator",
    .trace = [](Object* self, Tracer& tracer) { tracer.visit(static_cast<SequenceIterator*>(self)->sequence); },
    .next = next_view_item,
};

Value iterate_view(Vm& vm, Value self) {
  MUST(items_of(vm, self));
  auto* iterator = allocate_instance<SequenceIterator>(vm, class_for(vm, view_iterator_type));
  iterator->sequence.set(iterator, self.as_object());
  return iterator;
}

// Methods

Value to_bytes(Vm& vm, Arguments arguments) {
  if (const Value order = arguments[1]; !order.is_absent_or_none()) {
    if (!order.is<Str>())
      return raise(vm, Error::TypeError, "tobytes() argument 'order' must be str or None, not {}",
                   type_name(vm, order));
    if (order != vm.characters['C'] && order != vm.characters['F'] && order != vm.characters['A'])
      return raise(vm, Error::ValueError, "order must be 'C', 'F' or 'A'");
  }
  const Items items = TRY(items_of(vm, arguments[0]));
  MUST(check_allocation(vm, items.size(), 1));
  return copy_items(vm, items);
}

Value to_list_method(Vm& vm, Arguments arguments) {
  const Items items = TRY(items_of(vm, arguments[0]));
  MUST(check_allocation(vm, static_cast<std::uint64_t>(items.count), sizeof(Value)));
  List* list = new_list(vm, items.count);
  for (std::int64_t index = 0; index < items.count; ++index) append(vm, list, load_item(vm, items, index));
  return list;
}

Value hex(Vm& vm, Arguments arguments) {
  return to_hex(vm, TRY(bytes_of_view(vm, arguments[0])), arguments[1], arguments[2]);
}

Value to_readonly(Vm& vm, Arguments arguments) {
  Extent extent = TRY(items_of(vm, arguments[0]));
  extent.is_readonly = true;
  return new_view(vm, arguments[0], extent);
}

bool check_shape(Vm& vm, Value shape, std::int64_t count) {
  if (!shape.is<List>() && !shape.is<Tuple>()) return raise(vm, Error::TypeError, "shape must be a list or a tuple");
  const std::span<const Value> sizes = shape.is<List>() ? shape.as<List>()->span() : shape.as<Tuple>()->span();
  if (sizes.size() != 1)
    return raise(vm, Error::NotImplementedError, "memoryviews with other than one dimension are not supported");
  if (sizes[0] == Value::small_int(count)) return true;
  return raise(vm, Error::TypeError, "memoryview: product(shape) * itemsize != buffer size");
}

Value cast(Vm& vm, Arguments arguments) {
  if (!arguments[1].is<Str>())
    return raise(vm, Error::TypeError, "cast() argument 'format' must be str, not {}", type_name(vm, arguments[1]));
  const Extent old = TRY(items_of(vm, arguments[0]));
  if (!old.is_contiguous())
    return raise(vm, Error::TypeError, "memoryview: casts are restricted to C-contiguous views");
  const Str* name = arguments[1].as<Str>();
  const char32_t format =
      name->length == 1 || (name->length == 2 && name->at(0) == '@') ? name->at(name->length - 1) : 0;
  const std::int64_t item_size = size_of_format(format);
  if (item_size == 0) {
    return raise(
        vm, Error::ValueError,
        "memoryview: destination format must be a native single character format prefixed with an optional '@'");
  }
  if ((item_size > 1 || format == '?') && (old.item_size > 1 || old.format == '?'))
    return raise(vm, Error::TypeError, "memoryview: cannot cast between two non-byte formats");
  if (old.size() % item_size != 0)
    return raise(vm, Error::TypeError, "memoryview: length is not a multiple of itemsize");
  if (arguments[2]) MUST(check_shape(vm, arguments[2], old.size() / item_size));
  return new_view(
      vm, arguments[0],
      {old.offset, item_size, old.size() / item_size, item_size, static_cast<char>(format), old.is_readonly});
}

Value release(Vm&, Arguments arguments) {
  auto* view = arguments[0].as<MemoryView>();
  if (std::exchange(view->is_entered, false)) --view->exporter->as_object()->spare;
  view->exporter.set(view, {});
  return Value::none();
}

Value enter(Vm& vm, Arguments arguments) {
  auto* view = arguments[0].as<MemoryView>();
  if (!view->exporter) return raise_released(vm);
  Object* exporter = view->exporter->as_object();
  if (!view->is_entered && (exporter->flags & has_been_viewed) != 0 && exporter->spare < UINT8_MAX) {
    view->is_entered = true;
    ++exporter->spare;
  }
  return view;
}

bool has_global_view(Vm& vm, Value exporter) {
  const Value main = get_name(vm, vm.modules, "__main__");
  if (!main.is<Module>()) return false;
  for (std::int64_t at = 0; const DictEntry* entry = next_entry(main.as<Module>()->globals, at);)
    if (is_native(vm, entry->value, memoryview_type) && entry->value.as<MemoryView>()->exporter.get() == exporter)
      return true;
  return false;
}

constexpr FunctionSpec view_methods[] = {
    {"tobytes(order=)", to_bytes}, {"tolist()", to_list_method},   {"hex(sep=, bytes_per_sep=)", hex},
    {"toreadonly()", to_readonly}, {"cast(format, shape=)", cast}, {"release()", release},
    {"__enter__()", enter},        {"__exit__(*args)", release},
};

template <Value (*read)(Vm& vm, const MemoryView& view)>
Value unless_released(Vm& vm, Value self) {
  return self.as<MemoryView>()->exporter ? read(vm, *self.as<MemoryView>()) : raise_released(vm);
}

Value exporter(Vm&, const MemoryView& view) { return view.exporter; }
Value byte_count(Vm&, const MemoryView& view) { return Value::small_int(view.extent.size()); }
Value is_readonly(Vm&, const MemoryView& view) { return Value::boolean(view.extent.is_readonly); }
Value item_size(Vm&, const MemoryView& view) { return Value::small_int(view.extent.item_size); }
Value format(Vm& vm, const MemoryView& view) { return new_str(vm, std::string_view(&view.extent.format, 1)); }
Value dimensions(Vm&, const MemoryView&) { return Value::small_int(1); }
Value shape(Vm& vm, const MemoryView& view) { return new_tuple(vm, {Value::small_int(view.extent.count)}); }
Value strides(Vm& vm, const MemoryView& view) { return new_tuple(vm, {new_int(vm, view.extent.stride)}); }
Value suboffsets(Vm& vm, const MemoryView&) { return vm.empty_tuple; }
Value is_contiguous(Vm&, const MemoryView& view) { return Value::boolean(view.extent.is_contiguous()); }

constexpr PropertySpec view_properties[] = {
    {"obj", unless_released<exporter>},
    {"nbytes", unless_released<byte_count>},
    {"readonly", unless_released<is_readonly>},
    {"itemsize", unless_released<item_size>},
    {"format", unless_released<format>},
    {"ndim", unless_released<dimensions>},
    {"shape", unless_released<shape>},
    {"strides", unless_released<strides>},
    {"suboffsets", unless_released<suboffsets>},
    {"contiguous", unless_released<is_contiguous>},
    {"c_contiguous", unless_released<is_contiguous>},
    {"f_contiguous", unless_released<is_contiguous>},
};

}  // namespace

bool check_views_allow_resizing(Vm& vm, Object* exporter) {
  if (exporter->spare != 0 || has_global_view(vm, exporter)) {
    return raise(vm, Error::BufferError,
                 exporter->layout == Layout::bytearray ? "Existing exports of data: object cannot be re-sized"
                                                       : "cannot resize an array that is exporting buffers");
  }
  exporter->flags &= ~has_been_viewed;
  return true;
}

std::optional<ExportedMemory> memory_of(Vm& vm, Value value) {
  if (value.is<Bytes>()) return ExportedMemory{value.as<Bytes>()->data(), value.as<Bytes>()->length, 'B', true};
  if (value.is<ByteArray>()) return ExportedMemory{value.as<ByteArray>()->data, value.as<ByteArray>()->length};
  if (!is_array(vm, value)) return std::nullopt;
  const Array* array = value.as<Array>();
  return ExportedMemory{array->data, std::ssize(array->bytes()), array->typecode == 'u' ? 'I' : array->typecode};
}

Result<std::string_view> bytes_of_view(Vm& vm, Value view) {
  const Items items = TRY(items_of(vm, view));
  if (items.count == 0) return std::string_view("");
  if (!items.is_contiguous()) return copy_items(vm, items)->view();
  return std::string_view(items.at(0), static_cast<std::size_t>(items.size()));
}

Result<std::span<char>> writable_bytes_of(Vm& vm, Value value) {
  if (is_bytes_like(vm, value)) {
    const Items items = TRY(items_of(vm, value));
    if (!items.is_readonly && items.is_contiguous())
      return std::span(items.at(0), static_cast<std::size_t>(items.size()));
  }
  return raise(vm, Error::TypeError, "argument must be read-write bytes-like object, not {}", type_name(vm, value));
}

constinit const TypeSpec memoryview_type{
    .name = "memoryview",
    .trace = [](Object* self, Tracer& tracer) { tracer.visit(static_cast<MemoryView*>(self)->exporter); },
    .construct = construct_view,
    .repr = view_repr,
    .hash = view_hash,
    .compare = compare_views,
    .length = view_length,
    .get_item = view_item,
    .set_item = set_view_item,
    .iterate = iterate_view,
    .methods = view_methods,
    .properties = view_properties,
};

}  // namespace viper
