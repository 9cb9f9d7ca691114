// The `struct` module. A format is parsed once into a Struct; the module's functions keep recent ones in a dict.
#include <cmath>
#include <vector>

#include "runtime/gc/tracer.h"
#include "runtime/modules/scalar.h"
#include "runtime/objects/byte_storage.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/float.h"
#include "runtime/objects/memoryview.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/operators.h"

namespace viper {
namespace {

// One format character with its count, which for `s` and `p` is the length of a single item.
struct Run {
  char code;
  Scalar scalar;
  std::int64_t count;
  std::int64_t offset;

  bool is_string() const { return code == 's' || code == 'p'; }
};

// Never changes, so it may be read across calls to script code.
struct Format : Object {
  Field<Str*> text;
  std::int64_t size;
  std::int64_t item_count;
  std::size_t run_count;
  bool is_native;
  bool is_big_endian;

  std::span<const Run> runs() const { return {reinterpret_cast<const Run*>(this + 1), run_count}; }
};

struct Struct : Object {
  Field<Format*> format;
};

struct Unpacker : Object {
  Field<Format*> format;
  Field<Value> source;
  std::int64_t offset;
};

constinit const TypeSpec format_type{
    .name = "_struct.format",
    .trace = [](Object* self, Tracer& tracer) { tracer.visit(static_cast<Format*>(self)->text); },
};

const char error_key = 0;
const char cache_key = 0;
constexpr std::int64_t most_cached_formats = 100;

template <class... Parts>
Failure fail(Vm& vm, const char* pattern, const Parts&... parts) {
  const Value message = format_message(vm, pattern, {MessagePart(parts)...});
  return raise_with_argument(vm, vm.state(&error_key).as<Class>(), message);
}

// ---- Formats

// A size of zero means that there is no such code.
Scalar scalar_for(char code, bool is_native) {
  const ScalarKind kind = code >= 'a' ? ScalarKind::signed_integer : ScalarKind::unsigned_integer;
  switch (code) {
    case 'x':
    case 'c':
    case 's':
    case 'p':
    case '?':
    case 'b':
    case 'B': return {kind, 1};
    case 'h':
    case 'H': return {kind, 2};
    case 'i':
    case 'I': return {kind, 4};
    case 'l':
    case 'L': return {kind, static_cast<std::uint8_t>(is_native ? sizeof(long) : 4)};
    case 'q':
    case 'Q': return {kind, 8};
    case 'n':
    case 'N':
    case 'P': return {kind, static_cast<std::uint8_t>(is_native ? sizeof(void*) : 0)};
    case 'e': return {ScalarKind::real, 2};
    case 'f': return {ScalarKind::real, 4};
    case 'd': return {ScalarKind::real, 8};
    default: return {kind, 0};
  }
}

Format* parse_format(Vm& vm, Value given) {
  if (!given.is<Str>() && !given.is<Bytes>())
    return raise(vm, Error::TypeError, "Struct() argument 1 must be a str or bytes object, not {}",
                 type_name(vm, given));
  const Bytes* ascii = given.is<Str>() ? TRY(encode(vm, given.as<Str>(), "ascii")) : given.as<Bytes>();
  std::string_view text = ascii->view();
  if (text.find('\0') != std::string_view::npos) return fail(vm, "embedded null character");
  MUST(check_allocation(vm, text.size(), 2 * sizeof(Run)));
  char order = '@';
  if (text.find_first_of("@=<>!") == 0) {
    order = text.front();
    text.remove_prefix(1);
  }

  std::vector<Run> runs;
  std::int64_t size = 0;
  std::int64_t item_count = 0;
  const auto too_long = [&] { return fail(vm, "total struct size too long"); };
  const auto is_digit = [&](std::size_t at) { return at < text.size() && text[at] >= '0' && text[at] <= '9'; };
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t\n\r\v\f", at)) != std::string_view::npos; ++at) {
    std::int64_t count = is_digit(at) ? 0 : 1;
    for (; is_digit(at); ++at)
      if (__builtin_mul_overflow(count, 10, &count) || __builtin_add_overflow(count, text[at] - '0', &count))
        return too_long();
    if (at == text.size()) return fail(vm, "repeat count given without format specifier");
    const Scalar scalar = scalar_for(text[at], order == '@');
    if (scalar.size == 0) return fail(vm, "bad char in struct format");
    if (order == '@' && __builtin_add_overflow(size, floor_modulo(-size, scalar.size), &size)) return too_long();
    const Run run{text[at], scalar, count, size};
    std::int64_t bytes = 0;
    if (__builtin_mul_overflow(count, scalar.size, &bytes) || __builtin_add_overflow(size, bytes, &size))
      return too_long();
    if (run.code == 'x') continue;
    if (__builtin_add_overflow(item_count, run.is_string() ? 1 : count, &item_count)) return too_long();
    runs.push_back(run);
  }

  auto* format = allocate_instance<Format>(vm, class_for(vm, format_type), runs.size() * sizeof(Run));
  format->size = size;
  format->item_count = item_count;
  format->run_count = runs.size();
  format->is_native = order == '@';
  format->is_big_endian = order == '>' || order == '!';
  for (std::size_t index = 0; index < runs.size(); ++index) reinterpret_cast<Run*>(format + 1)[index] = runs[index];
  format->text.set(format, new_latin1_str(vm, ascii->view()));
  return format;
}

Format* cached_format(Vm& vm, Value given) {
  if (!given.is_exact<Str>() && !given.is_exact<Bytes>()) return parse_format(vm, given);
  auto* cache = vm.state(&cache_key).as<Dict>();
  if (const Value found = TRY(dict_get(vm, cache, given))) return found.as<Format>();
  Format* format = TRY(parse_format(vm, given));
  if (cache->length >= most_cached_formats) dict_clear(vm, cache);
  MUST(dict_set(vm, cache, given, format));
  return format;
}

// ---- Packing

Failure raise_out_of_range(Vm& vm, const Format* format, const Run& run, Value integer) {
  const bool uses_c_names = run.scalar.size == 1 || (run.scalar.size == 2 && !format->is_big_endian);
  const ScalarKind read_as = uses_c_names ? ScalarKind::signed_integer : run.scalar.kind;
  if (std::uint64_t bits = 0; !encode_integer({read_as, 8}, integer, bits))
    return fail(vm, run.code == 'P' || (run.scalar.size == 8 && format->is_big_endian) ? "int too large to convert"
                                                                                       : "argument out of range");
  std::string name{'\'', run.code, '\''};
  if (uses_c_names) name = std::string(run.code < 'a' ? "u" : "") + (run.scalar.size == 1 ? "byte" : "short");
  return fail(vm, "{} format requires {} <= number <= {}", name, run.scalar.lowest(), run.scalar.highest());
}

Result<std::uint64_t> encode_float(Vm& vm, const Format* format, const Run& run, Value value) {
  const Result<double> number = to_double(vm, value);
  if (number.failed()) {
    if (!catch_error(vm, Error::Exception)) return Failure{};
    return fail(vm, "required argument is not a float");
  }
  const std::uint64_t bits = encode_real(run.scalar, *number);
  const bool may_overflow = run.code == 'e' || (run.code == 'f' && !format->is_native);
  if (may_overflow && std::isfinite(*number) && std::isinf(decode_scalar(vm, run.scalar, bits).as_float())) {
    if (is_int(value)) return fail(vm, "int too large to convert");
    return raise(vm, Error::OverflowError, "float too large to pack with {} format", std::string_view(&run.code, 1));
  }
  return bits;
}

Result<std::uint64_t> encode_item(Vm& vm, const Format* format, const Run& run, Value value) {
  if (run.scalar.kind == ScalarKind::real) return encode_float(vm, format, run, value);
  if (run.code == '?') return TRY(truth_of(vm, value)) ? 1 : 0;
  if (run.code == 'c') {
    if (value.is<Bytes>() && value.as<Bytes>()->length == 1)
      return static_cast<std::uint8_t>(*value.as<Bytes>()->data());
    return fail(vm, "char format requires a bytes object of length 1");
  }
  if (!is_int(value)) {
    if (!has_index(vm, value)) return fail(vm, "required argument is not an integer");
    value = TRY(to_index_value(vm, value));
  }
  std::uint64_t bits = 0;
  if (encode_integer(run.scalar, value, bits)) return bits;
  if (run.code == 'P' && encode_integer({ScalarKind::signed_integer, 8}, value, bits)) return bits;
  return raise_out_of_range(vm, format, run, value);
}

bool pack_string(Vm& vm, const Run& run, Value value, char* target) {
  if (!value.is<Bytes>() && !value.is<ByteArray>())
    return fail(vm, "argument for '{}' must be a bytes object", std::string_view(&run.code, 1));
  const std::string_view bytes = TRY(bytes_of(vm, value));
  const auto room = static_cast<std::size_t>(run.count);
  if (run.code == 's') {
    bytes.copy(target, room);
  } else if (room > 0) {
    const std::size_t length = bytes.copy(target + 1, room - 1);
    *target = static_cast<char>(length < 255 ? length : 255);
  }
  return true;
}

Bytes* pack_items(Vm& vm, const Format* format, const Value* items) {
  if (format->size > 1024) MUST(check_allocation(vm, static_cast<std::uint64_t>(format->size), 1));
  Bytes* packed = allocate_bytes(vm, format->size);
  for (const Run& run : format->runs()) {
    char* target = packed->data() + run.offset;
    if (run.is_string()) {
      MUST(pack_string(vm, run, *items++, target));
      continue;
    }
    for (std::int64_t index = 0; index < run.count; ++index, target += run.scalar.size) {
      const std::uint64_t bits = TRY(encode_item(vm, format, run, *items++));
      store_bits(target, run.scalar.size, format->is_big_endian ? swap_bytes(bits, run.scalar.size) : bits);
    }
  }
  return packed;
}

bool check_item_count(Vm& vm, const Format* format, const char* function, std::size_t count) {
  if (count == static_cast<std::size_t>(format->item_count)) return true;
  return fail(vm, "{} expected {} items for packing (got {})", function, format->item_count, count);
}

// Counts a negative offset from the end, and checks that a whole record fits there.
Result<std::int64_t> check_offset(Vm& vm, const Format* format, std::int64_t offset, std::int64_t length,
                                  bool is_packing) {
  if (offset < 0) {
    if (offset + format->size > 0)
      return fail(vm, "{} {} bytes at offset {}", is_packing ? "no space to pack" : "not enough data to unpack",
                  format->size, offset);
    if (offset + length < 0) return fail(vm, "offset {} out of range for {}-byte buffer", offset, length);
    offset += length;
  }
  if (length - offset >= format->size) return offset;
  const std::string needed =
      std::to_string(static_cast<std::uint64_t>(format->size) + static_cast<std::uint64_t>(offset));
  return fail(vm, "{} requires a buffer of at least {} bytes for {} {} bytes at offset {} (actual buffer size is {})",
              is_packing ? "pack_into" : "unpack_from", needed, is_packing ? "packing" : "unpacking", format->size,
              offset, length);
}

// Each operation takes the arguments that follow the format, or the Struct.
Value pack(Vm& vm, Format* format, Arguments arguments) {
  MUST(check_item_count(vm, format, "pack", arguments.count));
  return pack_items(vm, format, arguments.values);
}

Value pack_into(Vm& vm, Format* format, Arguments arguments) {
  if (arguments.count < 2)
    return fail(vm, "pack_into expected {} argument", arguments.count == 0 ? "buffer" : "offset");
  MUST(check_item_count(vm, format, "pack_into", arguments.count - 2));
  const std::int64_t offset = TRY(to_int64(vm, arguments[1], Error::IndexError));
  MUST(check_offset(vm, format, offset, std::ssize(TRY(writable_bytes_of(vm, arguments[0]))), true));
  // Packing may run script code that resizes the target, so it is done aside and the target is looked up again.
  const std::string_view packed = TRY(pack_items(vm, format, arguments.values + 2))->view();
  const std::span<char> target = TRY(writable_bytes_of(vm, arguments[0]));
  packed.copy(target.data() + TRY(check_offset(vm, format, offset, std::ssize(target), true)), packed.size());
  return Value::none();
}

// ---- Unpacking

Value unpack_string(Vm& vm, const Run& run, const char* source) {
  const std::string_view bytes(source, static_cast<std::size_t>(run.count));
  return new_bytes(vm, run.code == 's' || bytes.empty() ? bytes : bytes.substr(1, static_cast<std::uint8_t>(bytes[0])));
}

Value unpack_record(Vm& vm, const Format* format, const char* record) {
  if (format->item_count == 0) return vm.empty_tuple;
  if (format->size > 1024) MUST(check_allocation(vm, static_cast<std::uint64_t>(format->size), sizeof(Value)));
  Tuple* items = allocate_tuple(vm, format->item_count);
  std::int64_t filled = 0;
  for (const Run& run : format->runs()) {
    const char* source = record + run.offset;
    if (run.is_string()) {
      items->set(filled++, unpack_string(vm, run, source));
      continue;
    }
    for (std::int64_t index = 0; index < run.count; ++index, source += run.scalar.size) {
      std::uint64_t bits = load_bits(source, run.scalar.size);
      if (format->is_big_endian) bits = swap_bytes(bits, run.scalar.size);
      items->set(filled++, run.code == 'c'   ? new_bytes(vm, {source, 1})
                           : run.code == '?' ? Value::boolean(bits != 0)
                                             : decode_scalar(vm, run.scalar, bits));
    }
  }
  return items;
}

Value unpack_whole(Vm& vm, Format* format, Arguments arguments) {
  const std::string_view bytes = TRY(bytes_of(vm, arguments[0]));
  if (std::ssize(bytes) != format->size) return fail(vm, "unpack requires a buffer of {} bytes", format->size);
  return unpack_record(vm, format, bytes.data());
}

Value unpack_from(Vm& vm, Format* format, Arguments arguments) {
  const std::int64_t offset = arguments[1] ? TRY(to_int64(vm, arguments[1])) : 0;
  const std::string_view bytes = TRY(bytes_of(vm, arguments[0]));
  return unpack_record(vm, format, bytes.data() + TRY(check_offset(vm, format, offset, std::ssize(bytes), false)));
}

// What is left to unpack, which is nothing once less than a record is.
Result<std::string_view> remaining_bytes(Vm& vm, Unpacker* unpacker) {
  if (!unpacker->source) return std::string_view();
  const std::string_view bytes = TRY(bytes_of(vm, unpacker->source));
  if (std::ssize(bytes) - unpacker->offset >= unpacker->format->size)
    return bytes.substr(static_cast<std::size_t>(unpacker->offset));
  unpacker->source.set(unpacker, Value());
  return std::string_view();
}

Value next_record(Vm& vm, Value self) {
  auto* unpacker = self.as<Unpacker>();
  const std::string_view bytes = TRY(remaining_bytes(vm, unpacker));
  if (bytes.empty()) return Value::exhausted();
  unpacker->offset += unpacker->format->size;
  return unpack_record(vm, unpacker->format, bytes.data());
}

Value length_hint(Vm& vm, Arguments arguments) {
  auto* unpacker = arguments[0].as<Unpacker>();
  return Value::small_int(std::ssize(TRY(remaining_bytes(vm, unpacker))) / unpacker->format->size);
}

constexpr FunctionSpec unpacker_methods[] = {{"__length_hint__()", length_hint}};

constinit const TypeSpec unpacker_type{
    .name = "_struct.unpack_iterator",
    .trace =
        [](Object* self, Tracer& tracer) {
          tracer.visit(static_cast<Unpacker*>(self)->format);
          tracer.visit(static_cast<Unpacker*>(self)->source);
        },
    .next = next_record,
    .methods = unpacker_methods,
};

Value iter_unpack(Vm& vm, Format* format, Arguments arguments) {
  if (format->size == 0) return fail(vm, "cannot iteratively unpack with a struct of length 0");
  if (std::ssize(TRY(bytes_of(vm, arguments[0]))) % format->size != 0)
    return fail(vm, "iterative unpacking requires a buffer of a multiple of {} bytes", format->size);
  auto* unpacker = allocate_instance<Unpacker>(vm, class_for(vm, unpacker_type));
  unpacker->format.set(unpacker, format);
  unpacker->source.set(unpacker, arguments[0]);
  return unpacker;
}

// ---- The class and the module

using Operation = Value (*)(Vm& vm, Format* format, Arguments arguments);

Format* format_of(Vm& vm, Value self) {
  if (Format* format = self.as<Struct>()->format) return format;
  return raise(vm, Error::RuntimeError, "Struct.__init__() was not called");
}

template <Operation operation>
Value as_method(Vm& vm, Arguments arguments) {
  return operation(vm, TRY(format_of(vm, arguments[0])), arguments.without_first());
}

template <Operation operation>
Value as_function(Vm& vm, Arguments arguments) {
  return operation(vm, TRY(cached_format(vm, arguments[0])), arguments.without_first());
}

bool initialize_struct(Vm& vm, Value self, Arguments arguments) {
  std::array<Value, 1> bound;
  MUST(bind_native(vm, "Struct(format)", arguments, bound));
  self.as<Struct>()->format.set(self.as_object(), TRY(parse_format(vm, bound[0])));
  return true;
}

constexpr FunctionSpec methods[] = {
    {"iter_unpack(buffer, /)", as_method<iter_unpack>},
    {"pack(*args)", as_method<pack>},
    {"pack_into(*args)", as_method<pack_into>},
    {"unpack(buffer, /)", as_method<unpack_whole>},
    {"unpack_from(buffer, offset=)", as_method<unpack_from>},
};

constexpr PropertySpec properties[] = {
    {"format", [](Vm& vm, Value self) -> Value { return TRY(format_of(vm, self))->text; }},
    {"size", [](Vm& vm, Value self) -> Value { return new_int(vm, TRY(format_of(vm, self))->size); }},
};

constinit const TypeSpec struct_type{
    .name = "_struct.Struct",
    .can_subclass = true,
    .trace = [](Object* self, Tracer& tracer) { tracer.visit(static_cast<Struct*>(self)->format); },
    .construct = [](Vm& vm, Class* type, Arguments) -> Value { return allocate_instance<Struct>(vm, type); },
    .initialize = initialize_struct,
    .methods = methods,
    .properties = properties,
};

Value calcsize(Vm& vm, Arguments arguments) { return new_int(vm, TRY(cached_format(vm, arguments[0]))->size); }

constexpr FunctionSpec functions[] = {
    {"calcsize(format, /)", calcsize},
    {"iter_unpack(format, buffer, /)", as_function<iter_unpack>},
    {"pack(format, /, *args)", as_function<pack>},
    {"pack_into(format, /, *args)", as_function<pack_into>},
    {"unpack(format, buffer, /)", as_function<unpack_whole>},
    {"unpack_from(format, /, buffer, offset=)", as_function<unpack_from>},
};

bool initialize(Vm& vm, Module* module) {
  const Value error = new_subclass(vm, "struct.error", exception_class(vm, Error::Exception));
  vm.state(&error_key) = error;
  vm.state(&cache_key) = new_dict(vm);
  define(vm, module, "error", error);
  return true;
}

constexpr const TypeSpec* types[] = {&struct_type};

}  // namespace

extern const ModuleSpec struct_module{
    .name = "struct", .functions = functions, .types = types, .initialize = initialize};

}  // namespace viper
