// The standard output streams. They are C++, unlike other files, so that printing needs no import.

#include "runtime/modules/standard_stream.h"

#include <unistd.h>

#include <cerrno>

#include "runtime/gc/tracer.h"
#include "runtime/objects/bytes.h"
#include "runtime/objects/class.h"
#include "runtime/objects/int.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/operators.h"

namespace viper {
namespace {

// `sys.stdout.buffer`.
struct ByteStream : Object {
  Host::Stream stream;
  bool is_closed;
};

struct TextStream : Object {
  Field<ByteStream*> buffer;
  Field<Str*> encoding;
  Field<Str*> errors;
  bool is_utf8;
  bool flushes_lines;
};

extern const TypeSpec text_stream_type;

bool is_text_stream(const Vm& vm, Value value) { return shape_of(vm, value)->type->spec == &text_stream_type; }

// A script may have put a `write` or `flush` of its own on the stream.
bool is_untouched_stream(const Vm& vm, Value value) {
  const Shape* shape = shape_of(vm, value);
  return is_text_stream(vm, value) && shape->attribute_count == 0 && !shape->is_dictionary;
}

ByteStream* byte_stream(const Vm& vm, Value either) {
  return is_text_stream(vm, either) ? either.as<TextStream>()->buffer.get() : either.as<ByteStream>();
}

bool check_open(Vm& vm, const ByteStream* stream) {
  return !stream->is_closed || raise(vm, Error::ValueError, "I/O operation on closed file.");
}

bool check_outcome(Vm& vm, int error_number) {
  if (error_number == 0) return true;
  return error_number == EINTR ? poll(vm) : raise_os_error(vm, error_number);
}

bool write_bytes(Vm& vm, const ByteStream* stream, std::string_view bytes) {
  return check_open(vm, stream) && check_outcome(vm, vm.host->write(stream->stream, bytes));
}

bool flush_stream(Vm& vm, const ByteStream* stream) {
  return check_open(vm, stream) && check_outcome(vm, vm.host->flush(stream->stream));
}

bool is_ascii(const Str* text) {
  if (text->is_wide()) return false;
  unsigned char all_bits = 0;
  for (const char character : text->latin1()) all_bits |= static_cast<unsigned char>(character);
  return all_bits < 0x80;
}

bool write_encoded(Vm& vm, const TextStream* stream, Str* text) {
  const std::string_view bytes =
      stream->is_utf8 && is_ascii(text)
          ? text->latin1()
          : TRY(encode(vm, text, to_utf8(stream->encoding), to_utf8(stream->errors)))->view();
  MUST(write_bytes(vm, stream->buffer, bytes));
  return !stream->flushes_lines || bytes.find('\n') == std::string_view::npos || flush_stream(vm, stream->buffer);
}

Value write_method(Vm& vm, Arguments arguments) {
  const Value data = arguments[1];
  if (!is_text_stream(vm, arguments[0])) {
    const std::string_view bytes = TRY(bytes_of(vm, data));
    MUST(write_bytes(vm, arguments[0].as<ByteStream>(), bytes));
    return new_unsigned_int(vm, bytes.size());
  }
  if (!data.is<Str>()) return raise(vm, Error::TypeError, "write() argument must be str, not {}", type_name(vm, data));
  MUST(write_encoded(vm, arguments[0].as<TextStream>(), data.as<Str>()));
  return new_int(vm, data.as<Str>()->length);
}

Value write_lines(Vm& vm, Arguments arguments) {
  MUST(for_each(vm, arguments[1], [&](Value line) {
    const Value pair[]{arguments[0], line};
    return write_method(vm, {pair, 2});
  }));
  return Value::none();
}

Value flush_method(Vm& vm, Arguments arguments) {
  MUST(flush_stream(vm, byte_stream(vm, arguments[0])));
  return Value::none();
}

Value close_method(Vm& vm, Arguments arguments) {
  ByteStream* stream = byte_stream(vm, arguments[0]);
  const bool succeeded = stream->is_closed || flush_stream(vm, stream);
  stream->is_closed = true;
  return succeeded ? Value::none() : Value();
}

int descriptor_of(const Vm& vm, Value self) {
  return byte_stream(vm, self)->stream == Host::Stream::output ? STDOUT_FILENO : STDERR_FILENO;
}

Value file_number(Vm& vm, Arguments arguments) { return Value::small_int(descriptor_of(vm, arguments[0])); }
Value is_terminal(Vm& vm, Arguments arguments) {
  return Value::boolean(vm.grants.process && isatty(descriptor_of(vm, arguments[0])) == 1);
}
Value answer_yes(Vm&, Arguments) { return Value::boolean(true); }
Value answer_no(Vm&, Arguments) { return Value::boolean(false); }
Value give_self(Vm&, Arguments arguments) { return arguments[0]; }
Value give_buffer(Vm& vm, Arguments arguments) { return byte_stream(vm, arguments[0]); }

Value reconfigure(Vm& vm, Arguments arguments) {
  auto* stream = arguments[0].as<TextStream>();
  const Value encoding = arguments[1];
  const Value errors = arguments[2];
  const Value newline = arguments[3];
  for (const Value text : {encoding, errors, newline}) {
    if (!text.is_absent_or_none() && !text.is<Str>())
      return raise(vm, Error::TypeError, "reconfigure() argument must be str or None, not {}", type_name(vm, text));
  }
  if (newline.is<Str>() && newline.as<Str>()->length != 0 && !str_equal(newline.as<Str>(), "\n"))
    return raise(vm, Error::NotImplementedError, "translating newlines on a standard stream is not supported");
  if (encoding.is<Str>()) {
    const Bytes* sample = TRY(encode(vm, vm.characters[0xE9], to_utf8(encoding.as<Str>()), "ignore"));
    stream->is_utf8 = sample->view() == "\xC3\xA9";
    stream->encoding.set(stream, encoding.as<Str>());
    stream->errors.set(stream, intern(vm, "strict"));
  }
  if (errors.is<Str>()) stream->errors.set(stream, errors.as<Str>());
  if (!arguments[4].is_absent_or_none()) stream->flushes_lines = TRY(truth_of(vm, arguments[4]));
  return flush_method(vm, arguments);
}

Value get_closed(Vm& vm, Value self) { return Value::boolean(byte_stream(vm, self)->is_closed); }
Value get_stream_name(Vm& vm, Value self) {
  return intern(vm, descriptor_of(vm, self) == STDOUT_FILENO ? "<stdout>" : "<stderr>");
}

constexpr FunctionSpec stream_methods[]{
    {"write(data, /)", write_method},  {"writelines(lines, /)", write_lines},
    {"flush()", flush_method},         {"close()", close_method},
    {"fileno()", file_number},         {"isatty()", is_terminal},
    {"writable()", answer_yes},        {"readable()", answer_no},
    {"seekable()", answer_no},         {"__enter__()", give_self},
    {"__exit__(*args)", close_method},
};

constexpr FunctionSpec text_methods[]{
    {"detach()", give_buffer},
    {"reconfigure(*, encoding=, errors=, newline=, line_buffering=, write_through=)", reconfigure},
};

constexpr PropertySpec byte_properties[]{
    {"closed", get_closed},
    {"name", get_stream_name},
    {"mode", [](Vm& vm, Value) -> Value { return intern(vm, "wb"); }},
};

constexpr PropertySpec text_properties[]{
    {"closed", get_closed},
    {"name", get_stream_name},
    {"mode", [](Vm& vm, Value) -> Value { return vm.characters['w']; }},
    {"buffer", [](Vm&, Value self) -> Value { return self.as<TextStream>()->buffer; }},
    {"encoding", [](Vm&, Value self) -> Value { return self.as<TextStream>()->encoding; }},
    {"errors", [](Vm&, Value self) -> Value { return self.as<TextStream>()->errors; }},
    {"line_buffering", [](Vm&, Value self) { return Value::boolean(self.as<TextStream>()->flushes_lines); }},
};

constexpr TypeSpec byte_stream_type{
    .name = "_io.BufferedWriter",
    .repr =
        [](Vm& vm, Value self) {
          return format_message(vm, "<_io.BufferedWriter name='{}'>", {get_stream_name(vm, self).as<Str>()});
        },
    .methods = stream_methods,
    .properties = byte_properties,
};

constexpr TypeSpec text_stream_type{
    .name = "_io.TextIOWrapper",
    .has_attributes = true,
    .trace =
        [](Object* self, Tracer& tracer) {
          const auto* stream = static_cast<TextStream*>(self);
          tracer.visit(stream->buffer);
          tracer.visit(stream->encoding);
          tracer.visit(stream->errors);
        },
    .repr =
        [](Vm& vm, Value self) {
          return format_message(vm, "<_io.TextIOWrapper name='{}' mode='w' encoding='{}'>",
                                {get_stream_name(vm, self).as<Str>(), self.as<TextStream>()->encoding});
        },
    .methods = stream_methods,
    .more_methods = text_methods,
    .properties = text_properties,
};

}  // namespace

Value new_standard_stream(Vm& vm, Host::Stream stream) {
  auto* buffer = allocate_instance<ByteStream>(vm, class_for(vm, byte_stream_type));
  buffer->stream = stream;
  auto* text = allocate_instance<TextStream>(vm, class_for(vm, text_stream_type));
  text->buffer.set(text, buffer);
  text->encoding.set(text, intern(vm, "utf-8"));
  text->errors.set(text, intern(vm, stream == Host::Stream::output ? "strict" : "backslashreplace"));
  text->is_utf8 = true;
  return text;
}

bool write_text(Vm& vm, Value file, Str* text) {
  if (is_untouched_stream(vm, file)) return write_encoded(vm, file.as<TextStream>(), text);
  return static_cast<bool>(call_method(vm, file, "write", {text}));
}

bool flush_file(Vm& vm, Value file) {
  if (is_untouched_stream(vm, file)) return flush_stream(vm, file.as<TextStream>()->buffer);
  return static_cast<bool>(call_method(vm, file, "flush", {}));
}

}  // namespace viper
