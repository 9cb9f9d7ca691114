// What a `vjit_vm` is, and the way in that every function of the C interface takes.
#pragma once

#include <atomic>
#include <new>
#include <optional>
#include <string>
#include <unordered_map>

#include "embed/handles.h"
#include "embed/host_call.h"
#include "embed/process_host.h"
#include "jit/profiler/profiler.h"
#include "runtime/host/host_function.h"
#include "runtime/objects/int.h"
#include "vjit/vjit.h"

namespace viper {

// Sends what scripts print to the host's sink, else to the process's streams if they are granted, else nowhere.
class Output final : public Host {
 public:
  explicit Output(vjit_vm& owner) : owner_(owner) {}
  int write(Stream stream, std::string_view bytes) override;
  int flush(Stream stream) override { return console && sink == nullptr ? console->flush(stream) : 0; }
  void note_lack_of_memory() override;

  std::optional<ProcessHost> console;
  vjit_sink sink = nullptr;
  HostResource sink_context;

 private:
  vjit_vm& owner_;
};

// The latest failure. Its text is made when it is first asked for.
struct LastError {
  vjit_error error{VJIT_OK, "", "", "", 0};
  bool is_described = true;
  std::string type;
  std::string message;
  std::string text;
};

struct CallbackFrame {
  const HostFunction* function;
  Arguments arguments;
  Value result = Value::none();
};

}  // namespace viper

struct vjit_vm {
  enum class State : std::uint8_t { open, in_sink, broken, closing, closed };

  viper::Vm& vm() { return machine->vm; }
  bool exists() const { return state != State::closed; }
  // The host function whose code is running, if any.
  viper::HostFunction* running_function() {
    const bool is_in_call = exists() && viper::Execution::is_running(vm().execution.call_number);
    return is_in_call ? host.running_function : nullptr;
  }

  State state = State::open;
  std::atomic<std::size_t> holders = 1;
  // Other threads and signal handlers reach the machine through this, and count themselves while they do.
  std::atomic<viper::Machine*> interruptible = nullptr;
  std::atomic<int> interrupters = 0;

  viper::HostState host;
  viper::Handles handles;
  viper::Output output{*this};
  viper::LastError last;
  viper::CallbackFrame* callback = nullptr;
  viper::Module* main = nullptr;
  std::size_t default_memory_limit = 0;
  std::unordered_map<const void*, viper::HostClass> classes;
  std::optional<viper::Machine> machine;
  std::unique_ptr<viper::jit::Profiler> profiler;
  std::string profile_text;
};

namespace viper {

// What an entry may do, which matters when it comes from inside a host function.
enum class Access : std::uint8_t {
  raises,  // makes an exception and no more
  data,    // makes and converts values
  script,  // runs script code, which a leaf may not
};

// Raises an exception that the host is to see with that status.
[[gnu::cold]] Failure fail(vjit_vm& api, vjit_status status, std::string_view message);
inline Failure misuse(vjit_vm& api, std::string_view message) { return fail(api, VJIT_MISUSE, message); }
// For an argument that must not be null.
[[nodiscard]] inline bool require(vjit_vm& api, bool is_given, const char* what) {
  return is_given || misuse(api, std::string(what) + " must not be null");
}

// The parts of `enter`.
[[gnu::cold]] vjit_status refuse_entry(vjit_vm* api);
[[gnu::cold]] vjit_status note_failure(vjit_vm& api);
[[gnu::cold]] vjit_status abandon(vjit_vm& api);
using ErasedBody = bool (*)(const void* body, Vm& vm);
vjit_status enter_erased(vjit_vm* api, Access access, ErasedBody run, const void* body);
vjit_status do_chores(vjit_vm& api, vjit_status status);

inline bool is_idle(vjit_vm* api) {
  return api != nullptr && api->state == vjit_vm::State::open &&
         !Execution::is_running(api->vm().execution.call_number.load(std::memory_order_relaxed));
}

// `enter`, for a VM that `is_idle`.
template <class Body>
[[gnu::always_inline]] inline vjit_status enter_idle(vjit_vm& api, const Body& body) {
  vjit_status status = VJIT_OK;
  {
    const HostCall call(*api.machine);
    try {
      if (const bool succeeded = body(api.vm()); !succeeded) [[unlikely]]
        status = note_failure(api);
    } catch (const std::bad_alloc&) {
      status = abandon(api);
    }
  }
  return api.host.has_chores ? do_chores(api, status) : status;
}

// Runs `body(vm)`, which gives false with an exception pending if it fails, as a call from the host.
template <class Body>
vjit_status enter(vjit_vm* api, Access access, const Body& body) {
  const auto run = [](const void* erased, Vm& vm) -> bool { return (*static_cast<const Body*>(erased))(vm); };
  return enter_erased(api, access, run, &body);
}

Value receive_other(vjit_vm& api, vjit_value value);

// A value that the host passes in.
[[gnu::always_inline]] inline Value receive(vjit_vm& api, vjit_value value) {
  if (value.kind == VJIT_KIND_FLOAT) return Value::foreign_floating(value.as.real);
  if (value.kind == VJIT_KIND_INT) return new_int(api.vm(), value.as.integer);
  if (const Value held = api.handles.find(value)) return held;
  return receive_other(api, value);
}
Str* receive_name(vjit_vm& api, const char* name);  // interned

// A value for the host to keep.
[[gnu::always_inline]] inline vjit_value give(vjit_vm& api, Value value) {
  if (value.is_float()) return vjit_float(value.as_float());
  if (value.is_small_int()) return vjit_int(value.as_small_int());
  if (value.is_none()) return vjit_none();
  if (value.is_bool()) return vjit_bool(value.as_bool());
  if (std::int64_t number = 0; value.is_exact<BigInt>() && int_to_int64(value, number)) return vjit_int(number);
  return api.handles.add(api.vm(), value);
}

// The same as `enter`, for a body that gives a Value. `result` may be one of the arguments.
template <class Body>
vjit_status enter_for(vjit_vm* api, Access access, vjit_value* result, const Body& body) {
  const vjit_status status = enter(api, access, [&](Vm& vm) -> bool {
    const Value value = TRY(Value(body(vm)));
    if (result != nullptr) *result = give(*api, value);
    return true;
  });
  if (status != VJIT_OK && result != nullptr) *result = vjit_none();
  return status;
}

// Destroys the host's resource at the end of a scope, unless the VM has taken it.
class Offer {
 public:
  Offer(void* context, vjit_destructor destroy) : resource_{context, destroy} {}
  ~Offer() {
    if (resource_.destroy != nullptr) resource_.destroy(resource_.context);
  }
  Offer(const Offer&) = delete;
  Offer& operator=(const Offer&) = delete;
  HostResource take() { return std::exchange(resource_, {}); }

 private:
  HostResource resource_;
};

Result<HostType> receive_type(vjit_vm& api, const vjit_type& type);
// What a conversion gave, as the host sees it. For a type that is not converted, that is `unconverted`.
vjit_value give_converted(const HostType& type, const Converted& converted, vjit_value unconverted);
// Raises the latest failure again, for a callback that has given this status.
Failure pass_on_failure(vjit_vm& api, vjit_status status, std::uint64_t serial_before);
// Tells compiled code that the running host function has changed more than the host's memory.
void note_reentry(vjit_vm& api);

}  // namespace viper
