// Builds error messages, and makes exceptions pending or takes them back.
#include "runtime/errors.h"

#include <cstring>

#include "runtime/engine.h"
#include "runtime/gc/charge.h"
#include "runtime/modules/sys.h"
#include "runtime/objects/class_details.h"
#include "runtime/objects/exception_details.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/special_methods.h"
#include "runtime/protocols/text.h"
#include "runtime/traceback_printer.h"
#include "runtime/vm_tables.h"

namespace viper {
namespace {

std::string text_or(Vm& vm, const Str* text_or_failure, const char* substitute) {
  if (text_or_failure != nullptr) return to_utf8(text_or_failure);
  take_pending(vm);
  return substitute;
}

}  // namespace

MessagePart::MessagePart(const char* text) : utf8(text) {}
MessagePart::MessagePart(std::string_view text) : utf8(text) {}
MessagePart::MessagePart(const std::string& text) : utf8(text) {}
MessagePart::MessagePart(const Str* text) : str(text) {}

Str* format_message(Vm& vm, const char* pattern, std::initializer_list<MessagePart> parts) {
  std::string_view rest = pattern;
  if (parts.size() == 0) return new_str(vm, rest);
  std::string message;
  message.reserve(rest.size() + 16 * parts.size());
  for (const MessagePart& part : parts) {
    const std::size_t gap = rest.find("{}");
    if (gap == std::string_view::npos) break;
    message += rest.substr(0, gap);
    rest.remove_prefix(gap + 2);
    if (part.is_number) {
      message += std::to_string(part.number);
    } else if (part.str != nullptr) {
      message += to_utf8(part.str);
    } else {
      message += part.utf8;
    }
  }
  return new_str(vm, message += rest);
}

Failure raise_exception(Vm& vm, Exception* exception) {
  if (vm.execution.handled.is<Exception>()) link_context(exception, vm.execution.handled.as<Exception>());
  vm.execution.pending = exception;
  return {};
}

Failure raise_with_argument(Vm& vm, Class* type, Value argument) {
  const Arguments arguments{&argument, argument ? std::size_t{1} : 0};
  if (is_plain_exception_class(vm, type))
    return raise_exception(vm, new_exception(vm, type, new_tuple(vm, arguments.positional())));
  vm.execution.pending = nullptr;
  return raise_exception(vm, TRY(instantiate_exception(vm, type, arguments)));
}

Failure raise_message(Vm& vm, Error error, const char* pattern, std::initializer_list<MessagePart> parts) {
  constexpr std::size_t copies_of_a_part = 3;
  for (const MessagePart& part : parts)
    MUST(check_allocation(vm, part.str != nullptr ? part.str->length : part.utf8.size(), copies_of_a_part));
  Tuple* arguments = new_tuple(vm, {TRY(format_message(vm, pattern, parts))});
  return raise_exception(vm, new_exception(vm, exception_class(vm, error), arguments));
}

Failure raise_key_error(Vm& vm, Value key) {
  return raise_exception(vm, new_exception(vm, exception_class(vm, Error::KeyError), new_tuple(vm, {key})));
}

Failure raise_memory_error(Vm& vm) {
  vm.tables->owes_memory_error = false;
  if (vm.host != nullptr) vm.host->note_lack_of_memory();
  Exception* exception = new_exception(vm, exception_class(vm, Error::MemoryError), vm.empty_tuple);
  exception->flags |= for_lack_of_memory;
  return raise_exception(vm, exception);
}

Failure raise_os_error(Vm& vm, int error_number, Value filename, Value second_filename) {
  std::array<char, 128> buffer;
  const Value description = new_str(vm, strerror_r(error_number, buffer.data(), buffer.size()));
  const std::array values{Value::small_int(error_number), description, filename, Value::none(), second_filename};
  const std::size_t count = !filename ? 2 : !second_filename ? 3 : 5;
  Class* type = exception_class(vm, Error::OSError);
  return raise_exception(vm, TRY(instantiate_exception(vm, type, {values.data(), count})));
}

Str* type_name(Vm& vm, Value value) {
  Class* type = class_of(vm, value);
  if (type->spec == nullptr && details_of(type).is_immutable) return full_name_of(vm, type);
  const bool has_module = type->spec != nullptr && std::strchr(type->spec->name, '.') != nullptr;
  return has_module ? new_str(vm, type->spec->name) : type->name.get();
}

bool pending_is(Vm& vm, Error error) {
  return vm.execution.pending != nullptr && has_class(vm, vm.execution.pending, exception_class(vm, error));
}

bool catch_error(Vm& vm, Error error) {
  if (!pending_is(vm, error) || vm.execution.is_stopping()) return false;
  vm.execution.pending = nullptr;
  return true;
}

Exception* take_pending(Vm& vm) {
  Exception* exception = vm.execution.pending;
  vm.execution.pending = nullptr;
  return exception;
}

void report_unraisable(Vm& vm, Value culprit) {
  Exception* exception = take_pending(vm);
  if (exception == nullptr || vm.host == nullptr || vm.execution.is_stopping()) return;
  if (const Value hook = sys_attribute(vm, "unraisablehook"); !hook.is_absent_or_none()) {
    const Value pass_on = hidden_function(vm, "sys_details", "pass_unraisable");
    if (pass_on && call(vm, pass_on, {hook, exception, culprit ? culprit : Value::none()})) return;
    exception = take_pending(vm);
    culprit = hook;
    if (exception == nullptr || vm.execution.is_stopping()) return;
  }
  std::string report;
  if (!culprit.is_absent_or_none())
    report += "Exception ignored in: " + text_or(vm, repr_of(vm, culprit), "<object repr() failed>") + "\n";
  print_error_text(vm, report + describe_exception(vm, exception));
}

}  // namespace viper
