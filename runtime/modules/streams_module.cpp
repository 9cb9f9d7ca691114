// The module `_streams`: the base class that gives the streams of `io` a short way through their commonest calls.
//
// A stream's Viper code keeps its state in the properties here, and says which short ways are open. A call that needs
// anything more than cutting from `_contents_` or adding to a buffer goes to that code's `_NAME_carefully_` method.
#include "runtime/modules/native_type.h"
#include "runtime/objects/byte_storage.h"
#include "runtime/objects/int.h"
#include "runtime/objects/module.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/operators.h"
#include "runtime/text/byte_search.h"
#include "runtime/text/text.h"

namespace viper {
namespace {

struct Closable : Object {
  bool is_closed;
};

// Which line endings `contents` may have.
enum class Reading : std::uint8_t { carefully, feeds, any_endings, translated_endings };
// A write either extends `contents`, or goes to `pending` as bytes or as UTF-8.
enum class Writing : std::uint8_t { carefully, in_place, binary, encoded };

struct Stream : Closable {
  Reading reading;
  Writing writing;
  bool has_own_readline;  // its class overrides the method
  bool has_own_write;
  Field<Closable*> source;  // No short way is open if this is null or closed.
  Field<Value> contents;    // a str, bytes or bytearray
  std::int64_t position;    // in `contents`, or past its end
  Field<ByteArray*> pending;
  std::int64_t pending_limit;

  bool is_open() const { return source && !source->is_closed; }
};

extern const TypeSpec closable_type;

// ---- Reading. The `quick` functions give the empty value, without raising, where there is no short way.

Value take_up_to(Vm& vm, Stream* stream, const Text& text, std::int64_t end) {
  const std::int64_t start = stream->position;
  stream->position = end;
  return text.is_str() ? text.slice(vm, start, end) : new_bytes(vm, {text.address(start), text.address(end)});
}

std::int64_t find_ending(const Text& text, std::int64_t start, char32_t other_ending) {
  if (!text.is_wide)
    return find_byte(text.address(start), text.address(text.length), is_any_of('\n', other_ending)) - text.data;
  while (start < text.length && text.at(start) != '\n' && text.at(start) != other_ending) ++start;
  return start;
}

Value quick_line(Vm& vm, Stream* stream) {
  const Text text = text_of(stream->contents);
  if (stream->reading == Reading::carefully || !stream->is_open() || stream->position >= text.length) return {};
  const std::int64_t ending = find_ending(text, stream->position, stream->reading == Reading::feeds ? '\n' : '\r');
  if (ending == text.length) return {};
  if (text.at(ending) == '\n') return take_up_to(vm, stream, text, ending + 1);
  const std::int64_t end = ending + 1 < text.length && text.at(ending + 1) == '\n' ? ending + 2 : ending + 1;
  if (stream->reading == Reading::any_endings) return take_up_to(vm, stream, text, end);
  TextWriter line(vm, Layout::str, ending - stream->position + 1, text.is_wide);
  line.append(text, stream->position, ending);
  line.append(U'\n');
  stream->position = end;
  return line.finish();
}

Value size_or_all(Value size) { return size ? size : Value::small_int(-1); }

Value read_line(Vm& vm, Arguments arguments) {
  if (const Value line = arguments[1] ? Value() : quick_line(vm, arguments[0].as<Stream>())) return line;
  return call_method(vm, arguments[0], "_readline_carefully_", {size_or_all(arguments[1])});
}

Value next_line(Vm& vm, Value self) {
  if (const Value line = self.as<Stream>()->has_own_readline ? Value() : quick_line(vm, self.as<Stream>())) return line;
  const Value line = TRY(call_method(vm, self, "readline", {}));
  return TRY(truth_of(vm, line)) ? line : Value::exhausted();
}

Value iterate_lines(Vm& vm, Value self) {
  if (!self.as<Stream>()->is_open()) MUST(call_method(vm, self, "_check_open_", {}));
  return self;
}

Value read(Vm& vm, Arguments arguments) {
  auto* stream = arguments[0].as<Stream>();
  const Text text = text_of(stream->contents);
  const std::int64_t size = arguments[1].is_small_int() ? arguments[1].as_small_int() : 0;
  const bool is_verbatim = stream->reading == Reading::feeds || stream->reading == Reading::any_endings;
  if (size > 0 && size <= text.length - stream->position && is_verbatim && stream->is_open())
    return take_up_to(vm, stream, text, stream->position + size);
  return call_method(vm, stream, "_read_carefully_", {size_or_all(arguments[1])});
}

// ---- Writing

bool append_bytes(Vm& vm, ByteArray* array, std::string_view bytes) {
  const std::int64_t start = array->length;
  if (std::ssize(bytes) > array->capacity - start) MUST(resize_bytearray(vm, array, start + std::ssize(bytes)));
  array->length = start + std::ssize(bytes);
  copy_bytes(array->data + start, bytes.data(), bytes.size());
  return true;
}

// These say whether there was a short way.
Result<bool> write_in_place(Vm& vm, Stream* stream, Value data) {
  const Value contents = stream->contents;
  if (stream->position != text_of(contents).length) return false;
  if (contents.is<Str>() && data.is<Str>()) {
    stream->contents.set(stream, TRY(concatenate(vm, contents.as<Str>(), data.as<Str>())));
  } else if (contents.is<ByteArray>() && (data.is<Bytes>() || data.is<ByteArray>()) && data != contents) {
    MUST(append_bytes(vm, contents.as<ByteArray>(), text_of(data).narrow()));
  } else {
    return false;
  }
  stream->position += text_of(data).length;
  return true;
}

Result<bool> write_to_pending(Vm& vm, Stream* stream, Value data) {
  // The first bytes and the last before the buffer is sent both need bookkeeping.
  ByteArray* pending = stream->pending;
  if (pending == nullptr || pending->length == 0) return false;
  if (stream->writing == Writing::encoded ? !data.is<Str>() : !data.is<Bytes>() && !data.is<ByteArray>()) return false;
  if (text_of(data).length > stream->pending_limit - pending->length) return false;
  if (data.is<Str>() && !is_ascii(data.as<Str>())) data = TRY(encode(vm, data.as<Str>()));
  MUST(append_bytes(vm, pending, text_of(data).narrow()));
  return true;
}

Value write_data(Vm& vm, Stream* stream, Value data) {
  const bool is_done =
      stream->writing != Writing::carefully && stream->is_open() &&
      TRY(stream->writing == Writing::in_place ? write_in_place(vm, stream, data) : write_to_pending(vm, stream, data));
  return is_done ? Value::small_int(text_of(data).length) : call_method(vm, stream, "_write_carefully_", {data});
}

Value write_lines(Vm& vm, Arguments arguments) {
  auto* stream = arguments[0].as<Stream>();
  MUST(iterate_lines(vm, stream));
  MUST(for_each(vm, arguments[1], [&](Value line) {
    return stream->has_own_write ? call_method(vm, stream, "write", {line}) : write_data(vm, stream, line);
  }));
  return Value::none();
}

// ---- The classes

Value construct_stream(Vm& vm, Class* type, Arguments) {
  auto* stream = allocate_instance<Stream>(vm, type);
  stream->contents.set(stream, vm.empty_str);
  stream->has_own_readline = !find_in_class(vm, type, intern(vm, "readline")).is<NativeFunction>();
  stream->has_own_write = !find_in_class(vm, type, intern(vm, "write")).is<NativeFunction>();
  return stream;
}

Failure raise_bad_state(Vm& vm) { return raise(vm, Error::TypeError, "invalid state for a stream"); }

template <class Number, Number Stream::* member, std::int64_t highest>
constexpr PropertySpec number_property(const char* name) {
  return {name, [](Vm& vm, Value self) { return new_int(vm, static_cast<std::int64_t>(self.as<Stream>()->*member)); },
          [](Vm& vm, Value self, Value value) -> bool {
            const std::int64_t number = value ? TRY(to_int64(vm, value)) : -1;
            if (number < 0 || number > highest) return raise_bad_state(vm);
            self.as<Stream>()->*member = static_cast<Number>(number);
            return true;
          }};
}

bool set_source(Vm& vm, Value self, Value source) {
  if (!source || !(source.is_none() || is_native(vm, source, closable_type))) return raise_bad_state(vm);
  self.as<Stream>()->source.set(self.as_object(), source.is_none() ? nullptr : source.as<Closable>());
  return true;
}

bool set_contents(Vm& vm, Value self, Value contents) {
  if (!contents.is<Str>() && !contents.is<Bytes>() && !contents.is<ByteArray>()) return raise_bad_state(vm);
  self.as<Stream>()->contents.set(self.as_object(), contents);
  return true;
}

bool set_pending(Vm& vm, Value self, Value pending) {
  if (!pending.is<ByteArray>()) return raise_bad_state(vm);
  self.as<Stream>()->pending.set(self.as_object(), pending.as<ByteArray>());
  return true;
}

Value or_none(Value value) { return value ? value : Value::none(); }

constexpr PropertySpec closable_properties[] = {
    {"_is_closed_", [](Vm&, Value self) { return Value::boolean(self.as<Closable>()->is_closed); },
     [](Vm&, Value self, Value value) {
       self.as<Closable>()->is_closed = value == Value::boolean(true);
       return true;
     }},
};

constexpr PropertySpec stream_properties[] = {
    {"_contents_", [](Vm&, Value self) -> Value { return self.as<Stream>()->contents; }, set_contents},
    {"_pending_", [](Vm&, Value self) { return or_none(self.as<Stream>()->pending); }, set_pending},
    {"_source_", [](Vm&, Value self) { return or_none(self.as<Stream>()->source); }, set_source},
    number_property<std::int64_t, &Stream::position, INT64_MAX>("_position_"),
    number_property<std::int64_t, &Stream::pending_limit, INT64_MAX>("_pending_limit_"),
    number_property<Reading, &Stream::reading, static_cast<int>(Reading::translated_endings)>("_reading_"),
    number_property<Writing, &Stream::writing, static_cast<int>(Writing::encoded)>("_writing_"),
};

constexpr FunctionSpec stream_methods[] = {
    {"read(size=, /)", read},
    {"readline(size=, /)", read_line},
    {"write(data, /)",
     [](Vm& vm, Arguments arguments) { return write_data(vm, arguments[0].as<Stream>(), arguments[1]); }},
    {"writelines(lines, /)", write_lines},
};

constexpr TypeSpec closable_type{
    .name = "_io.Closable",
    .can_subclass = true,
    .construct = [](Vm& vm, Class* type, Arguments) -> Value { return allocate_instance<Closable>(vm, type); },
    .properties = closable_properties,
};

constexpr TypeSpec stream_type{
    .name = "_io.Stream",
    .base = &closable_type,
    .can_subclass = true,
    .trace = trace_fields<Stream, &Stream::source, &Stream::contents, &Stream::pending>,
    .construct = construct_stream,
    .iterate = iterate_lines,
    .next = next_line,
    .methods = stream_methods,
    .properties = stream_properties,
};

constexpr const TypeSpec* types[] = {&closable_type, &stream_type};

bool initialize(Vm& vm, Module* module) {
  const auto name = [&](std::string_view word, auto way) {
    define(vm, module, word, Value::small_int(static_cast<int>(way)));
  };
  name("CAREFULLY", Reading::carefully);
  name("FEEDS", Reading::feeds);
  name("ANY_ENDINGS", Reading::any_endings);
  name("TRANSLATED_ENDINGS", Reading::translated_endings);
  name("IN_PLACE", Writing::in_place);
  name("BINARY", Writing::binary);
  name("ENCODED", Writing::encoded);
  return true;
}

}  // namespace

extern const ModuleSpec streams_module{.name = "_streams", .types = types, .initialize = initialize};

}  // namespace viper
