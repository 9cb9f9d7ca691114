// The built-in exception classes below BaseException, and what the few special ones add to it.
#include <cerrno>
#include <cstdio>

#include "runtime/objects/bytes.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/exception_details.h"
#include "runtime/objects/int.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace {

Value assigned_detail(const Exception* exception, Detail detail) {
  return exception->details ? exception->details->at(static_cast<std::int64_t>(detail)) : Value();
}

void set_details(Vm& vm, Value self, std::initializer_list<Detail> details, std::span<const Value> values) {
  for (std::size_t index = 0; index < details.size() && index < values.size(); ++index)
    set_detail(vm, self.as<Exception>(), details.begin()[index], values[index]);
}

template <Detail detail>
constexpr PropertySpec detail_property(const char* name) {
  return {name, [](Vm&, Value self) { return detail_of(self.as<Exception>(), detail); },
          [](Vm& vm, Value self, Value value) {
            set_detail(vm, self.as<Exception>(), detail, value ? value : Value::none());
            return true;
          }};
}

constexpr PropertySpec stop_iteration_properties[] = {detail_property<Detail::value>("value")};
constexpr PropertySpec system_exit_properties[] = {detail_property<Detail::code>("code")};

Str* key_error_str(Vm& vm, Value self) {
  const Tuple* arguments = self.as<Exception>()->arguments;
  return arguments->length == 1 ? repr_of(vm, arguments->at(0)) : exception_type.str(vm, self);
}

// Errors about a name, which take their details as keywords.

bool initialize_with_keywords(Vm& vm, Value self, Arguments arguments, const char* signature,
                              std::initializer_list<Detail> details) {
  MUST(exception_type.initialize(vm, self, {arguments.values, arguments.count}));
  if (arguments.keywords == nullptr && !self.as<Exception>()->details) return true;
  std::array<Value, 2> bound;
  MUST(bind_native(vm, signature, {arguments.values + arguments.count, 0, arguments.keywords}, bound));
  set_details(vm, self, details, bound);
  return true;
}

bool initialize_name_error(Vm& vm, Value self, Arguments arguments) {
  return initialize_with_keywords(vm, self, arguments, "NameError(*, name=)", {Detail::name});
}

bool initialize_attribute_error(Vm& vm, Value self, Arguments arguments) {
  return initialize_with_keywords(vm, self, arguments, "AttributeError(*, name=, obj=)",
                                  {Detail::name, Detail::object});
}

bool initialize_import_error(Vm& vm, Value self, Arguments arguments) {
  MUST(initialize_with_keywords(vm, self, arguments, "ImportError(*, name=, path=)", {Detail::name, Detail::path}));
  if (arguments.count > 1) set_detail(vm, self.as<Exception>(), Detail::message, Value::none());
  return true;
}

Str* import_error_str(Vm& vm, Value self) {
  const Value message = detail_of(self.as<Exception>(), Detail::message);
  return message.is_exact<Str>() ? message.as<Str>() : exception_type.str(vm, self);
}

// BaseException's own recipe for a copy: the class, the arguments and perhaps a dict of attributes.
Tuple* plain_recipe(Vm& vm, Value self) {
  const Value method = find_in_class(vm, exception_class(vm, Error::BaseException), intern(vm, "__reduce__"));
  return TRY(call_found(vm, method, self, {})).as<Tuple>();
}

Value reduce_import_error(Vm& vm, Arguments arguments) {
  const Tuple* recipe = TRY(plain_recipe(vm, arguments[0]));
  Dict* state = new_dict(vm);
  if (recipe->length == 3) MUST(dict_update(vm, state, recipe->at(2)));
  for (const Detail detail : {Detail::name, Detail::path})
    if (const Value value = assigned_detail(arguments[0].as<Exception>(), detail))
      set_name(vm, state, intern(vm, detail == Detail::name ? "name" : "path"), value);
  return state->length == 0 ? recipe : new_tuple(vm, {recipe->at(0), recipe->at(1), state});
}

constexpr FunctionSpec import_error_methods[] = {{"__reduce__()", reduce_import_error}};

constexpr PropertySpec name_error_properties[] = {detail_property<Detail::name>("name")};
constexpr PropertySpec attribute_error_properties[] = {detail_property<Detail::name>("name"),
                                                       detail_property<Detail::object>("obj")};
constexpr PropertySpec import_error_properties[] = {detail_property<Detail::message>("msg"),
                                                    detail_property<Detail::name>("name"),
                                                    detail_property<Detail::path>("path")};

// OSError.

Error error_for_number(std::int64_t error_number) {
  switch (error_number) {
    case EAGAIN:
    case EALREADY:
    case EINPROGRESS: return Error::BlockingIOError;
    case EPIPE:
    case ESHUTDOWN: return Error::BrokenPipeError;
    case ECHILD: return Error::ChildProcessError;
    case ECONNABORTED: return Error::ConnectionAbortedError;
    case ECONNREFUSED: return Error::ConnectionRefusedError;
    case ECONNRESET: return Error::ConnectionResetError;
    case EEXIST: return Error::FileExistsError;
    case ENOENT: return Error::FileNotFoundError;
    case EISDIR: return Error::IsADirectoryError;
    case ENOTDIR: return Error::NotADirectoryError;
    case EINTR: return Error::InterruptedError;
    case EACCES:
    case EPERM: return Error::PermissionError;
    case ESRCH: return Error::ProcessLookupError;
    case ETIMEDOUT: return Error::TimeoutError;
    default: return Error::OSError;
  }
}

// (errno, strerror, filename, winerror, filename2), of which the first two are needed.
bool has_error_number(Arguments arguments) { return arguments.count >= 2 && arguments.count <= 5; }

bool read_os_error_arguments(Vm& vm, Value self, Arguments arguments) {
  MUST(exception_type.initialize(vm, self, arguments));
  if (!has_error_number(arguments)) return true;
  auto* exception = self.as<Exception>();
  set_details(vm, self, {Detail::error_number, Detail::description}, arguments.positional());
  if (arguments[2].is_absent_or_none()) return true;
  if (class_of(vm, self) == exception_class(vm, Error::BlockingIOError) && is_int(arguments[2])) {
    set_detail(vm, exception, Detail::characters_written, arguments[2]);
    return true;
  }
  set_detail(vm, exception, Detail::filename, arguments[2]);
  if (!arguments[4].is_absent_or_none()) set_detail(vm, exception, Detail::second_filename, arguments[4]);
  exception->arguments.set(exception, new_tuple(vm, arguments.positional().first(2)));
  return true;
}

// Only a subclass that has its own `__init__` and no `__new__` has its arguments read by `OSError.__init__`.
bool defers_to_initializer(const Class* type) {
  return type->overrides(Special::init) && !type->overrides(Special::construct);
}

Value construct_os_error(Vm& vm, Class* type, Arguments arguments) {
  std::int64_t number = 0;
  if (type == exception_class(vm, Error::OSError) && has_error_number(arguments) && is_int(arguments[0]) &&
      int_to_int64(arguments[0], number))
    type = exception_class(vm, error_for_number(number));
  Exception* exception = new_exception(vm, type, vm.empty_tuple);
  if (!defers_to_initializer(type)) MUST(read_os_error_arguments(vm, exception, arguments));
  return exception;
}

bool initialize_os_error(Vm& vm, Value self, Arguments arguments) {
  return !defers_to_initializer(class_of(vm, self)) || read_os_error_arguments(vm, self, arguments);
}

Str* os_error_str(Vm& vm, Value self) {
  const auto* exception = self.as<Exception>();
  const Value filename = assigned_detail(exception, Detail::filename);
  if (!filename &&
      !(assigned_detail(exception, Detail::error_number) && assigned_detail(exception, Detail::description)))
    return exception_type.str(vm, self);
  Str* text = format_message(vm, "[Errno {}] {}",
                             {TRY(str_of(vm, detail_of(exception, Detail::error_number))),
                              TRY(str_of(vm, detail_of(exception, Detail::description)))});
  if (!filename) return text;
  text = format_message(vm, "{}: {}", {text, TRY(repr_of(vm, filename))});
  const Value second = assigned_detail(exception, Detail::second_filename);
  return second ? format_message(vm, "{} -> {}", {text, TRY(repr_of(vm, second))}) : text;
}

// The file names were taken out of the arguments, and must go back.
Value reduce_os_error(Vm& vm, Arguments arguments) {
  Tuple* recipe = TRY(plain_recipe(vm, arguments[0]));
  const auto* exception = arguments[0].as<Exception>();
  const Tuple* given = exception->arguments;
  const Value filename = assigned_detail(exception, Detail::filename);
  if (given->length != 2 || !filename) return recipe;
  const Value all[] = {given->at(0), given->at(1), filename, Value::none(),
                       assigned_detail(exception, Detail::second_filename)};
  recipe->set(1, new_tuple(vm, std::span(all, all[4] ? 5 : 3)));
  return recipe;
}

constexpr FunctionSpec os_error_methods[] = {{"__reduce__()", reduce_os_error}};

Value get_characters_written(Vm& vm, Value self) {
  const Value count = assigned_detail(self.as<Exception>(), Detail::characters_written);
  return count ? count : raise(vm, Error::AttributeError, "characters_written");
}

bool set_characters_written(Vm& vm, Value self, Value value) {
  if (!value) MUST(get_characters_written(vm, self));
  set_detail(vm, self.as<Exception>(), Detail::characters_written, value ? TRY(to_index_value(vm, value)) : value);
  return true;
}

constexpr PropertySpec os_error_properties[] = {
    detail_property<Detail::error_number>("errno"),
    detail_property<Detail::description>("strerror"),
    detail_property<Detail::filename>("filename"),
    detail_property<Detail::second_filename>("filename2"),
    {"characters_written", get_characters_written, set_characters_written},
};

// SyntaxError.

bool initialize_syntax_error(Vm& vm, Value self, Arguments arguments) {
  MUST(exception_type.initialize(vm, self, arguments));
  set_details(vm, self, {Detail::message}, arguments.positional());
  if (arguments.count != 2) return true;
  const Tuple* place = TRY(to_tuple(vm, arguments[1]));
  if (place->length < 4 || place->length > 6) {
    return raise(vm, Error::TypeError, "function takes at {} arguments ({} given)",
                 place->length < 4 ? "least 4" : "most 6", place->length);
  }
  if (place->length == 5) return raise(vm, Error::TypeError, "end_offset must be provided when end_lineno is provided");
  set_details(vm, self,
              {Detail::filename, Detail::line, Detail::column, Detail::text, Detail::end_line, Detail::end_column},
              place->span());
  return true;
}

Str* syntax_error_str(Vm& vm, Value self) {
  const auto* exception = self.as<Exception>();
  Str* message = TRY(str_of(vm, detail_of(exception, Detail::message)));
  const Value filename = detail_of(exception, Detail::filename);
  const Value line = detail_of(exception, Detail::line);
  if (!filename.is<Str>())
    return line.is_small_int() ? format_message(vm, "{} (line {})", {message, line.as_small_int()}) : message;
  const std::string path = to_utf8(filename.as<Str>());
  const std::string last_part = path.substr(path.rfind('/') + 1);
  if (!line.is_small_int()) return format_message(vm, "{} ({})", {message, last_part});
  return format_message(vm, "{} ({}, line {})", {message, last_part, line.as_small_int()});
}

constexpr PropertySpec syntax_error_properties[] = {
    detail_property<Detail::message>("msg"),
    detail_property<Detail::filename>("filename"),
    detail_property<Detail::line>("lineno"),
    detail_property<Detail::column>("offset"),
    detail_property<Detail::text>("text"),
    detail_property<Detail::end_line>("end_lineno"),
    detail_property<Detail::end_column>("end_offset"),
    detail_property<Detail::print_file_and_line>("print_file_and_line"),
};

// The errors of codecs.

// ([encoding,] object, start, end, reason)
template <Error error>
bool initialize_unicode_error(Vm& vm, Value self, Arguments arguments) {
  constexpr std::array details{Detail::encoding, Detail::object, Detail::start, Detail::end, Detail::reason};
  const auto expected = std::span(details).subspan(error == Error::UnicodeTranslateError ? 1 : 0);
  MUST(exception_type.initialize(vm, self, arguments));
  if (arguments.count != expected.size())
    return raise(vm, Error::TypeError, "function takes exactly {} arguments ({} given)", expected.size(),
                 arguments.count);
  for (std::size_t index = 0; index < expected.size(); ++index) {
    Value value = arguments[index];
    if (expected[index] == Detail::start || expected[index] == Detail::end) {
      value = new_int(vm, TRY(to_int64(vm, value)));
    } else if (expected[index] == Detail::object && error == Error::UnicodeDecodeError) {
      if (!value.is<Bytes>()) value = TRY(new_bytes(vm, TRY(bytes_of(vm, value))));
    } else if (!value.is<Str>()) {
      return raise(vm, Error::TypeError, "argument {} must be str, not {}", index + 1, type_name(vm, value));
    }
    set_detail(vm, self.as<Exception>(), expected[index], value);
  }
  return true;
}

// "byte 0xff" or "character '\xe9'"; empty if the index is outside the object.
std::string describe_culprit(Value object, std::int64_t index) {
  std::array<char, 32> text{};
  if (object.is<Bytes>() && index >= 0 && index < object.as<Bytes>()->length) {
    std::snprintf(text.data(), text.size(), "byte 0x%02x",
                  static_cast<std::uint8_t>(object.as<Bytes>()->data()[index]));
  } else if (object.is<Str>() && index >= 0 && index < object.as<Str>()->length) {
    const auto code = static_cast<unsigned>(object.as<Str>()->at(index));
    const char* pattern = code <= 0xFF     ? "character '\\x%02x'"
                          : code <= 0xFFFF ? "character '\\u%04x'"
                                           : "character '\\U%08x'";
    std::snprintf(text.data(), text.size(), pattern, code);
  }
  return text.data();
}

template <Error error>
Str* unicode_error_str(Vm& vm, Value self) {
  const auto* exception = self.as<Exception>();
  const Value object = assigned_detail(exception, Detail::object);
  if (!object) return exception_type.str(vm, self);
  const std::int64_t start = TRY(to_int64(vm, detail_of(exception, Detail::start)));
  const auto last = static_cast<std::int64_t>(TRY(to_int64(vm, detail_of(exception, Detail::end))) - std::uint64_t{1});
  const Str* reason = TRY(str_of(vm, detail_of(exception, Detail::reason)));
  const bool decodes = error == Error::UnicodeDecodeError;
  const Str* problem = error == Error::UnicodeTranslateError
                           ? new_str(vm, "can't translate")
                           : format_message(vm, decodes ? "'{}' codec can't decode" : "'{}' codec can't encode",
                                            {TRY(str_of(vm, detail_of(exception, Detail::encoding)))});
  if (const std::string culprit = describe_culprit(object, start); !culprit.empty() && last == start)
    return format_message(vm, "{} {} in position {}: {}", {problem, culprit, start, reason});
  return format_message(vm, "{} {} in position {}-{}: {}",
                        {problem, decodes ? "bytes" : "characters", start, last, reason});
}

constexpr PropertySpec unicode_error_properties[] = {
    detail_property<Detail::encoding>("encoding"), detail_property<Detail::object>("object"),
    detail_property<Detail::start>("start"),       detail_property<Detail::end>("end"),
    detail_property<Detail::reason>("reason"),
};

// The table of classes.

constexpr TypeSpec describe(Error error, const char* name, const TypeSpec* base) {
  TypeSpec spec{.name = name, .base = base, .layout = Layout::exception, .can_subclass = true, .has_attributes = true};
  const auto add = [&](std::span<const PropertySpec> properties, decltype(spec.initialize) initialize = nullptr,
                       decltype(spec.str) str = nullptr) {
    spec.properties = properties;
    spec.initialize = initialize;
    spec.str = str;
  };
  using enum Error;
  switch (error) {
    case StopIteration: add(stop_iteration_properties); break;
    case SystemExit: add(system_exit_properties); break;
    case KeyError: spec.str = key_error_str; break;
    case NameError: add(name_error_properties, initialize_name_error); break;
    case AttributeError: add(attribute_error_properties, initialize_attribute_error); break;
    case ImportError:
      add(import_error_properties, initialize_import_error, import_error_str);
      spec.methods = import_error_methods;
      break;
    case SyntaxError: add(syntax_error_properties, initialize_syntax_error, syntax_error_str); break;
    case OSError:
      add(os_error_properties, initialize_os_error, os_error_str);
      spec.construct = construct_os_error;
      spec.methods = os_error_methods;
      break;
    case UnicodeDecodeError:
      add(unicode_error_properties, initialize_unicode_error<UnicodeDecodeError>,
          unicode_error_str<UnicodeDecodeError>);
      break;
    case UnicodeEncodeError:
      add(unicode_error_properties, initialize_unicode_error<UnicodeEncodeError>,
          unicode_error_str<UnicodeEncodeError>);
      break;
    case UnicodeTranslateError:
      add(unicode_error_properties, initialize_unicode_error<UnicodeTranslateError>,
          unicode_error_str<UnicodeTranslateError>);
      break;
    default: break;
  }
  return spec;
}

extern const TypeSpec specs[static_cast<std::size_t>(Error::count)];

constexpr const TypeSpec* spec_of(Error error) {
  return error == Error::BaseException ? &exception_type : &specs[static_cast<std::size_t>(error)];
}

#define AS_SPEC(name, base) describe(Error::name, #name, spec_of(Error::base)),
constinit const TypeSpec specs[] = {VIPER_EXCEPTIONS(AS_SPEC)};

}  // namespace

Class* exception_class(Vm& vm, Error error) { return class_for(vm, *spec_of(error)); }

bool is_plain_exception_class(Vm& vm, Class* type) {
  if (class_of(vm, type)->overrides(Special::call) || type->native->construct != exception_type.construct) return false;
  if (type->overrides(Special::construct) || type->overrides(Special::init) || type->overrides(Special::del))
    return false;
  const auto initialize = type->native->initialize;
  return initialize == exception_type.initialize || initialize == initialize_name_error ||
         initialize == initialize_attribute_error;
}

Value detail_of(const Exception* exception, Detail detail) {
  if (const Value assigned = assigned_detail(exception, detail)) return assigned;
  const Tuple* arguments = exception->arguments;
  if (detail == Detail::code && arguments->length > 1) return arguments;
  const bool is_first_argument = detail == Detail::value || detail == Detail::code || detail == Detail::message;
  return is_first_argument && arguments->length > 0 ? arguments->at(0) : Value::none();
}

void set_detail(Vm& vm, Exception* exception, Detail detail, Value value) {
  if (!exception->details) exception->details.set(exception, allocate_tuple(vm, static_cast<int>(Detail::count)));
  exception->details->set(static_cast<std::int64_t>(detail), value);
}

}  // namespace viper
