// Turns pending exceptions into statuses for the host, and the host's failures into exceptions.
#include "embed/instance.h"
#include "runtime/objects/class.h"
#include "runtime/objects/exception.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/text.h"
#include "runtime/traceback_printer.h"

using namespace viper;

namespace viper {
namespace {

constexpr vjit_error closed_error{VJIT_CLOSED, "ReferenceError", "the VM has been destroyed, or the value is empty",
                                  "ReferenceError: the VM has been destroyed, or the value is empty", 0};
constexpr vjit_error sink_error{VJIT_MISUSE, "RuntimeError", "an output sink may not use its VM",
                                "RuntimeError: an output sink may not use its VM", 0};

#define VIPER_AS_EXCEPTION_NAME(name, base) #name,
constexpr std::string_view exception_names[]{VIPER_EXCEPTIONS(VIPER_AS_EXCEPTION_NAME)};

vjit_status status_of(vjit_vm& api, Exception* exception) {
  Vm& vm = api.vm();
  if (vm.execution.stop == Stop::time_limit) return VJIT_TIME_LIMIT;
  if (vm.execution.stop == Stop::interrupt) return VJIT_INTERRUPTED;
  if (api.handles.last_exception() == Value(exception)) return api.last.error.status;
  if (has_class(vm, exception, exception_class(vm, Error::MemoryError))) return VJIT_OUT_OF_MEMORY;
  return has_class(vm, exception, exception_class(vm, Error::SystemExit)) ? VJIT_EXIT : VJIT_ERROR;
}

void describe(vjit_vm& api, Vm& vm) {
  auto* exception = api.handles.last_exception().as<Exception>();
  const vjit_error failure = api.last.error;
  const Str* message = str_of(vm, exception);
  if (message == nullptr) take_pending(vm);
  std::string text = describe_exception(vm, exception);
  if (text.ends_with('\n')) text.pop_back();

  // A script's `__str__` may have called the host, and failed there in its turn.
  LastError& last = api.last;
  api.handles.set_last_exception(exception);
  last.type = to_utf8(class_of(vm, exception)->name);
  last.message = message != nullptr ? to_utf8(message) : "<exception str() failed>";
  last.text = std::move(text);
  last.error = {failure.status, last.type.c_str(), last.message.c_str(), last.text.c_str(), failure.serial};
  last.is_described = true;
}

Failure raise_by_name(Vm& vm, std::string_view type, const char* message) {
  if (message == nullptr) message = "";
  for (std::size_t index = 0; index < std::size(exception_names); ++index)
    if (exception_names[index] == type) return raise(vm, static_cast<Error>(index), "{}", message);
  return raise(vm, Error::RuntimeError, "{}{}{}", type, type.empty() ? "" : ": ", message);
}

Failure raise_last(vjit_vm& api) {
  api.vm().execution.pending = api.handles.last_exception().as<Exception>();
  return {};
}

// Runs a body that raises, and leaves its exception for the running host function.
template <class Body>
vjit_status raise_from_host(vjit_vm* api, Access access, Body body) {
  if (api == nullptr || api->state != vjit_vm::State::open) return refuse_entry(api);
  const bool is_in_function = api->running_function() != nullptr;
  const vjit_status status = enter(api, access, body);
  if (is_in_function) static_cast<void>(raise_last(*api));
  return status;
}

}  // namespace

Failure fail(vjit_vm& api, vjit_status status, std::string_view message) {
  Vm& vm = api.vm();
  static_cast<void>(raise(vm, status == VJIT_BAD_HANDLE ? Error::ReferenceError : Error::RuntimeError, "{}", message));
  api.handles.set_last_exception(vm.execution.pending);
  api.last.error.status = status;
  return {};
}

vjit_status refuse_entry(vjit_vm* api) {
  if (api == nullptr || api->state != vjit_vm::State::in_sink) return VJIT_CLOSED;
  return VJIT_MISUSE;
}

vjit_status note_failure(vjit_vm& api) {
  Vm& vm = api.vm();
  if (vm.execution.is_stopping()) static_cast<void>(raise_stop(vm, vm.execution.stop));
  Exception* exception = take_pending(vm);
  api.last.error.status = status_of(api, exception);
  api.last.error.serial = api.handles.new_stamp();
  api.last.is_described = false;
  api.handles.set_last_exception(exception);
  return api.last.error.status;
}

Failure pass_on_failure(vjit_vm& api, vjit_status status, std::uint64_t serial_before) {
  if (api.last.error.serial != serial_before) return raise_last(api);
  return raise(api.vm(), Error::RuntimeError, "a host function failed with status {}", static_cast<int>(status));
}

}  // namespace viper

const vjit_error* vjit_last_error(vjit_vm* api) {
  if (api == nullptr || api->state >= vjit_vm::State::closing) return &closed_error;
  if (api->state == vjit_vm::State::in_sink) return &sink_error;
  if (api->last.is_described) return &api->last.error;
  const vjit_status status = enter(api, Access::data, [api](Vm& vm) {
    describe(*api, vm);
    return true;
  });
  // A destructor that has just run may have failed in its turn.
  return status == VJIT_CLOSED ? &closed_error : vjit_last_error(api);
}

vjit_status vjit_last_exception(vjit_vm* api, vjit_value* result) {
  return enter_for(api, Access::data, result, [api](Vm&) { return api->handles.last_exception(); });
}

vjit_status vjit_raise(vjit_vm* api, const char* type, const char* message) {
  return raise_from_host(api, Access::raises,
                         [&](Vm& vm) -> bool { return raise_by_name(vm, type != nullptr ? type : "", message); });
}

vjit_status vjit_raise_value(vjit_vm* api, vjit_value exception) {
  return raise_from_host(api, Access::data, [&](Vm& vm) -> bool {
    return raise_exception(vm, TRY(exception_to_raise(vm, TRY(receive(*api, exception)), {})));
  });
}

vjit_status vjit_raise_again(vjit_vm* api, const vjit_error* error) {
  return raise_from_host(api, Access::raises, [&](Vm& vm) -> bool {
    MUST(require(*api, error != nullptr, "the error"));
    if (error->serial != 0 && error->serial == api->last.error.serial) return raise_last(*api);
    return raise_by_name(vm, error->type != nullptr ? error->type : "", error->message);
  });
}

vjit_status vjit_blame_argument(vjit_vm* api, size_t index) {
  const HostFunction* function = api != nullptr ? api->running_function() : nullptr;
  return raise_from_host(api, Access::raises, [&](Vm& vm) -> bool {
    if (function == nullptr || api->handles.last_exception().is_none())
      return misuse(*api, "vjit_blame_argument is for a callback in which something has failed");
    static_cast<void>(raise_last(*api));
    return blame(vm, function->describe_parameter(index), true);
  });
}
