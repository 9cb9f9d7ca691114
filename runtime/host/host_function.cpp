// Checks and converts the arguments of a host function, and calls it.
#include "runtime/host/host_function.h"

#include <algorithm>

#include "runtime/host/host_hooks.h"
#include "runtime/host/host_object.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/native_signature.h"

namespace viper {
namespace {

using Role = HostFunction::Role;

struct NativeHostFunction : NativeFunction {
  FunctionSpec own_spec;
  HostFunction* function;
};

bool has_self(const HostFunction& function) {
  return function.role != Role::function && function.role != Role::constructor;
}

std::string full_name(const HostFunction& function) {
  if (function.owner == nullptr) return function.name;
  const std::string owner = to_utf8(function.owner->type->name);
  return function.role == Role::constructor ? owner : owner + "." + function.name;
}

// Works out what follows from the parameters.
void complete(HostFunction& function) {
  const auto& parameters = function.parameters;
  std::size_t positional_only = 0;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const HostType& type = parameters[index].type;
    if (!type.is_optional) function.required_count = index + 1;
    if (parameters[index].name.empty()) positional_only = index + 1;
    function.takes_memory |= type.is_array || type.ctype == CType::object;
  }
  function.signature = full_name(function) + "(";
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    function.signature += (index == 0 ? "" : ", ") + (parameters[index].name.empty() ? "_" : parameters[index].name) +
                          (index < function.required_count ? "" : "=") + (index + 1 == positional_only ? ", /" : "");
  }
  function.signature += ")";
}

[[gnu::cold]] Failure raise_wrong_count(Vm& vm, const HostFunction& function, std::size_t given) {
  const std::size_t self = has_self(function) ? 1 : 0;
  if (given < self) return raise(vm, Error::TypeError, "unbound method {}() needs an argument", full_name(function));
  const bool is_few = given < function.required_count;
  const bool is_exact = function.required_count == function.parameters.size() && !function.is_variadic;
  const std::size_t limit = (is_few ? function.required_count : function.parameters.size()) - self;
  return raise(vm, Error::TypeError, "{}() takes {} {} argument{} ({} given)", full_name(function),
               is_exact ? "exactly"
               : is_few ? "at least"
                        : "at most",
               limit, limit == 1 ? "" : "s", given - self);
}

// One call, from its arguments as a script gave them.
class Crossing {
 public:
  Crossing(Vm& vm, Arguments given) : vm_(vm), given_(given) {}

  bool accept(const HostFunction& function) {
    const std::size_t count = function.parameters.size();
    arguments_ = given_;
    faulty_ = count;
    if (given_.keywords != nullptr || (given_.count != count && !(function.is_variadic && given_.count > count)))
      MUST(bind(function));
    for (faulty_ = 0; faulty_ < count; ++faulty_) {
      if (!convert_for_host(vm_, arguments_.values[faulty_], function.parameters[faulty_].type, converted_[faulty_]))
        return blame(vm_, function.describe_parameter(faulty_));
    }
    // A later argument's `__index__` may have had the host revoke an earlier one.
    for (std::size_t index = 0; function.takes_memory && index + 1 < count; ++index) {
      if (converted_[index].storage == arguments_.values[index])
        MUST(check_usable(vm_, converted_[index].storage.as<HostObject>()));
    }
    return true;
  }

  // After `accept` has failed: the argument that did not convert, or else the number of parameters.
  std::size_t faulty() const { return faulty_; }

  Value call(HostFunction& function) {
    function.state.running_function = &function;
    if (function.direct == nullptr) return function.call_back(vm_, arguments_, converted_);
    DirectArguments registers;
    for (std::size_t index = 0; index < arguments_.count; ++index)
      registers.add(function.parameters[index].type.ctype, converted_[index].word);
    const std::uint64_t word = function.call_direct(registers);
    if (vm_.execution.pending != nullptr) return Failure{};
    if (is_real(function.result)) return Value::foreign_floating(std::bit_cast<double>(word));
    switch (function.result) {
      case CType::nothing: return Value::none();
      case CType::boolean: return Value::boolean(word != 0);
      case CType::uint64: return new_unsigned_int(vm_, word);
      default: return new_int(vm_, static_cast<std::int64_t>(word));
    }
  }

 private:
  [[gnu::noinline]] bool bind(const HostFunction& function) {
    const std::span bound(bound_, function.parameters.size());
    if (given_.keywords == nullptr && !function.takes(given_.count))
      return raise_wrong_count(vm_, function, given_.count);
    if (given_.keywords != nullptr &&
        (function.is_variadic || bound.empty() || function.parameters.back().name.empty()))
      return raise(vm_, Error::TypeError, "{}() takes no keyword arguments", full_name(function));
    MUST(bind_native(vm_, NativeSignature(function.signature), given_, bound));
    std::ranges::replace(bound, Value(), Value::none());
    arguments_ = {bound_, bound.size()};
    return true;
  }

  Vm& vm_;
  const Arguments given_;
  Arguments arguments_;
  std::size_t faulty_ = 0;
  // In unions, so that they are not cleared for every call.
  union {
    Value bound_[HostFunction::most_parameters];
  };
  union {
    Converted converted_[HostFunction::most_parameters];
  };
};

// The first overload that accepts the arguments. If none does, the complaint is that of one whose count matched.
Result<HostFunction*> choose(Vm& vm, Crossing& crossing, HostFunction* function) {
  Exception* complaint = nullptr;
  bool is_about_operand = false;
  for (; function != nullptr; function = function->next_overload.get()) {
    if (crossing.accept(*function)) return function;
    if (!pending_is(vm, Error::TypeError)) return Failure{};
    const bool count_matched = crossing.faulty() < function->parameters.size();
    is_about_operand |= function->role == Role::operation && count_matched && crossing.faulty() == 1;
    Exception* latest = take_pending(vm);
    if (complaint == nullptr || count_matched) complaint = latest;
  }
  if (is_about_operand) return static_cast<HostFunction*>(nullptr);
  vm.execution.pending = complaint;
  return Failure{};
}

Value call_overloads(Vm& vm, HostFunction* first, Arguments arguments) {
  Crossing crossing(vm, arguments);
  HostFunction* function = TRY(choose(vm, crossing, first));
  if (function == nullptr) return Value::not_implemented();
  const Value result = TRY(crossing.call(*function));
  MUST(poll(vm));  // The time may have run out, or a nested call may have been stopped.
  return result;
}

Value construct(Vm& vm, HostFunction* constructor, Arguments arguments) {
  const Class* type = constructor->owner->type;
  HostObject* blank = as_host_object(vm, arguments[0]);
  if (blank == nullptr || !has_class(vm, blank, type))
    return raise(vm, Error::TypeError, "{}.__init__() needs an instance of that class", type->name);
  const Value made = TRY(call_overloads(vm, constructor, arguments.without_first()));
  MUST(initialize_host_object(vm, blank, made, constructor->owner));
  return Value::none();
}

}  // namespace

std::string HostFunction::describe_parameter(std::size_t index) const {
  if (role == Role::accessor) return full_name(*this) + (index == 0 ? ": self" : "");
  const std::size_t self = has_self(*this) ? 1 : 0;
  const std::string start = full_name(*this) + "() argument ";
  if (index < self) return start + "'self'";
  if (index < parameters.size() && !parameters[index].name.empty()) return start + "'" + parameters[index].name + "'";
  return start + std::to_string(index + 1 - self);
}

// Integers and doubles have registers of their own, and a callee ignores those that it has no parameter for.
std::uint64_t HostFunction::call_direct(const DirectArguments& arguments) {
  using Word = std::uint64_t;
  const auto call_as = [&]<class Result>(Result) {
    using Pointer = Result (*)(const void*, Word, Word, Word, Word, Word, double, double, double, double, double,
                               double, double, double);
    const auto& [words, doubles, word_count, double_count] = arguments;
    return std::bit_cast<Word>(reinterpret_cast<Pointer>(direct)(
        &closure, words[0], words[1], words[2], words[3], words[4], doubles[0], doubles[1], doubles[2], doubles[3],
        doubles[4], doubles[5], doubles[6], doubles[7]));
  };
  return is_real(result) ? call_as(0.0) : call_as(Word{0});
}

NativeFunction* new_host_function(Vm& vm, std::unique_ptr<HostFunction> function, Str* module_name) {
  complete(*function);
  auto* native = allocate<NativeHostFunction>(vm);
  native->flags = is_host_function;
  // No call takes the shortcut to a body.
  native->fewest_arguments = UINT32_MAX;
  native->body = [](Vm& owner, Arguments) -> Value {
    return raise(owner, Error::SystemError, "a host function has no body");
  };
  native->own_spec = {function->signature.c_str(), native->body,
                      function->role == Role::function ? MethodKind::static_method : MethodKind::instance};
  native->spec = &native->own_spec;
  native->name.set(native, intern(vm, function->name));
  native->module_name.set(native, module_name);
  if (function->owner != nullptr) native->owner.set(native, function->owner->type);
  native->function = function.release();
  vm.heap.destroy_on_death(native);
  return native;
}

void add_overload(NativeFunction* first, std::unique_ptr<HostFunction> function) {
  complete(*function);
  HostFunction* last = host_function_of(first);
  while (last->next_overload) last = last->next_overload.get();
  last->next_overload = std::move(function);
}

HostFunction* host_function_of(const NativeFunction* function) {
  return function->flags == is_host_function ? static_cast<const NativeHostFunction*>(function)->function : nullptr;
}

Value call_host_function(Vm& vm, NativeFunction* native, Arguments arguments) {
  MUST(check_stack(vm));
  HostFunction* function = host_function_of(native);
  const Value result = function->role == Role::constructor ? construct(vm, function, arguments)
                                                           : call_overloads(vm, function, arguments);
  asm volatile("" : : "r"(native));  // It must not be collected while it runs.
  return result;
}

void destroy_host_function(Vm&, Object* function) { delete host_function_of(static_cast<NativeFunction*>(function)); }

}  // namespace viper
