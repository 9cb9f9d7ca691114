// The part of the C interface through which scripts get the host's functions, classes and memory.
#include <algorithm>
#include <cctype>

#include "embed/instance.h"
#include "interp/main_module.h"
#include "runtime/host/host_object.h"
#include "runtime/objects/class_details.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"

using namespace viper;

namespace viper {
namespace {

using Role = HostFunction::Role;

static_assert(sizeof(HostFunction::closure) == sizeof(vjit_closure) &&
              DirectArguments::most_words == VJIT_MOST_DIRECT_WORDS &&
              DirectArguments::most_doubles == VJIT_MOST_DIRECT_DOUBLES &&
              HostFunction::most_parameters == VJIT_MOST_PARAMETERS);

// Functions.

class ApiFunction final : public HostFunction {
 public:
  ApiFunction(vjit_vm& api, vjit_callback callback) : HostFunction(api.host), api_(api), callback_(callback) {}

  Value call_back(Vm& vm, Arguments arguments, const Converted* converted) override {
    vjit_value nearby[most_parameters];
    std::vector<vjit_value> many(arguments.count > most_parameters ? arguments.count : 0);
    const std::span<vjit_value> values(many.empty() ? nearby : many.data(), arguments.count);
    for (std::size_t index = 0; index < values.size(); ++index) {
      const Value argument = arguments.values[index];
      const bool is_converted = index < parameters.size() && !argument.is_none() &&
                                parameters[index].type.ctype != CType::any &&
                                parameters[index].type.ctype != CType::callable;
      values[index] =
          is_converted ? give_converted(parameters[index].type, converted[index], {}) : give(api_, argument);
    }

    CallbackFrame frame{this, arguments};
    CallbackFrame* const outer = std::exchange(api_.callback, &frame);
    const std::uint64_t serial = api_.last.error.serial;
    const vjit_status status = callback_(&api_, closure.context, values.data(), values.size());
    api_.callback = outer;
    for (const vjit_value value : values)
      if (value.kind == VJIT_KIND_HANDLE) vjit_release(&api_, value);
    if (vm.execution.pending != nullptr) return Failure{};
    return status == VJIT_OK ? frame.result : pass_on_failure(api_, status, serial);
  }

 private:
  vjit_vm& api_;
  vjit_callback callback_;
};

// Bytes past ASCII pass, since all that matters is that it can stand in a signature.
bool is_name(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char byte) {
    return byte == '_' || byte > 127 || std::isalnum(byte) != 0;
  });
}

bool check_name(vjit_vm& api, const char* name) {
  MUST(require(api, name != nullptr, "a name"));
  return is_name(name) || misuse(api, "'" + std::string(name) + "' is not a name that scripts could use");
}

bool check_direct(vjit_vm& api, const HostFunction& function) {
  std::size_t doubles = 0;
  for (const auto& [name, type] : function.parameters) {
    if (type.is_array || (type.ctype != CType::object && (!is_scalar(type.ctype) || type.is_optional)))
      return misuse(api, "a direct function takes only bools, numbers and objects");
    doubles += is_real(type.ctype) ? 1 : 0;
  }
  if (doubles > DirectArguments::most_doubles || function.parameters.size() - doubles > DirectArguments::most_words)
    return misuse(api, "a direct function takes at most eight doubles and five other arguments");
  if (function.is_variadic || function.role == Role::constructor)
    return misuse(api, "a variadic function or a constructor needs a callback");
  return function.result == CType::nothing || is_scalar(function.result) ||
         misuse(api, "a direct function gives a bool, a number or nothing");
}

// Fills in `function`, which takes the offer last of all.
bool describe(vjit_vm& api, const vjit_function& spec, Offer& offer, Role role, const HostClass* owner,
              std::unique_ptr<HostFunction>& function) {
  MUST(check_name(api, spec.name));
  if ((spec.callback == nullptr) == (spec.direct == nullptr))
    return misuse(api, "a function needs either a callback or a direct function");
  if (spec.parameter_count > HostFunction::most_parameters)
    return misuse(api, "a function takes at most 16 parameters");
  MUST(require(api, spec.parameters != nullptr || spec.parameter_count == 0, "the parameters"));
  function = std::make_unique<ApiFunction>(api, spec.callback);
  function->closure = {&api, spec.context};
  function->name = role == Role::constructor ? "__init__" : spec.name;
  function->role = role;
  function->owner = owner;
  function->is_leaf = (spec.flags & VJIT_LEAF) != 0;
  function->is_variadic = (spec.flags & VJIT_VARIADIC) != 0;
  for (const vjit_parameter& parameter : std::span(spec.parameters, spec.parameter_count)) {
    if (parameter.name != nullptr) MUST(check_name(api, parameter.name));
    const HostType type = TRY(receive_type(api, parameter.type));
    if (type.ctype == CType::nothing) return misuse(api, "a parameter cannot be void");
    function->parameters.push_back({parameter.name != nullptr ? parameter.name : "", type});
  }
  if (role != Role::function && role != Role::constructor && function->parameters.empty())
    return misuse(api, "a method needs a parameter for its object");
  if (spec.direct != nullptr) {
    function->direct = spec.direct;
    function->result = TRY(receive_type(api, {spec.result, 0, nullptr})).ctype;
    MUST(check_direct(api, *function));
  }
  function->context = offer.take();
  return true;
}

NativeFunction* new_function(vjit_vm& api, const vjit_function* spec, Offer& offer, Str* module_name = nullptr,
                             Role role = Role::function, const HostClass* owner = nullptr) {
  MUST(require(api, spec != nullptr, "the function"));
  api.host.destroy_what_is_due();
  std::unique_ptr<HostFunction> function;
  MUST(describe(api, *spec, offer, role, owner, function));
  return new_host_function(api.vm(), std::move(function), module_name);
}

Offer offer_of(const vjit_function* spec) {
  return spec != nullptr ? Offer(spec->context, spec->destroy) : Offer(nullptr, nullptr);
}

CallbackFrame* running_callback(vjit_vm* api) {
  const bool is_in_callback =
      api != nullptr && api->callback != nullptr && api->callback->function == api->running_function();
  return is_in_callback ? api->callback : nullptr;
}

// Classes.

Module* receive_module(vjit_vm& api, vjit_value handle) {
  const Value module = TRY(receive(api, handle));
  if (module.is<Module>()) return module.as<Module>();
  return raise(api.vm(), Error::TypeError, "expected a module, not {}", type_name(api.vm(), module));
}

Str* name_of(Vm& vm, Module* module) {
  const Value name = get_name(vm, module->globals, vm.name(Special::name));
  return name.is<Str>() ? name.as<Str>() : intern(vm, "host");
}

const HostClass* defined_class(vjit_vm& api, const void* key) {
  const auto found = api.classes.find(key);
  if (found != api.classes.end() && found->second.type != nullptr) return &found->second;
  return misuse(api, "that class is not defined in this VM");
}

Value define_class(vjit_vm& api, Module* module, const vjit_class& spec) {
  Vm& vm = api.vm();
  MUST(require(api, spec.key != nullptr, "the key") && check_name(api, spec.name));
  const HostClass* base = spec.base_key != nullptr ? TRY(defined_class(api, spec.base_key)) : nullptr;
  if (spec.size > INT32_MAX ||
      (base != nullptr && (spec.base_offset > spec.size || base->size > spec.size - spec.base_offset)))
    return misuse(api, "a class must be under 2 GiB, and hold its base");
  HostClass& host_class = api.classes[spec.key];
  if (host_class.type != nullptr)
    return misuse(api, "this class is already defined, as " + to_utf8(host_class.type->name));
  Class* type = new_subclass(vm, to_utf8(name_of(vm, module)) + "." + spec.name,
                             base != nullptr ? base->type : class_for(vm, host_object_type));
  vm.state(&host_class) = type;
  host_class = {type, spec.size, base, spec.base_offset};
  define(vm, module, spec.name, type);
  return type;
}

bool is_operation(std::string_view name) {
  if (!is_dunder(name)) return false;
  const std::string_view stem = name.substr(2, name.size() - 4);
  constexpr std::string_view comparisons[]{"lt", "le", "eq", "ne", "gt", "ge"};
  const bool has_prefix = stem[0] == 'r' || stem[0] == 'i';
  return std::ranges::count(comparisons, stem) != 0 || std::ranges::count(operator_stems, stem) != 0 ||
         (has_prefix && std::ranges::count(operator_stems, stem.substr(1)) != 0);
}

bool add_method(vjit_vm& api, const HostClass* owner, const vjit_function& spec, Offer& offer) {
  Vm& vm = api.vm();
  MUST(check_name(api, spec.name));
  const Role role = (spec.flags & VJIT_CONSTRUCTOR) != 0 ? Role::constructor
                    : (spec.flags & VJIT_STATIC) != 0    ? Role::function
                    : is_operation(spec.name)            ? Role::operation
                                                         : Role::method;
  std::unique_ptr<HostFunction> function;
  MUST(describe(api, spec, offer, role, owner, function));
  Str* name = intern(vm, function->name);
  Value earlier = get_name(vm, attributes_of(vm, owner->type), name);
  if (earlier && class_of(vm, earlier)->spec == &static_method_type) earlier = earlier.as<MethodWrapper>()->function;
  const HostFunction* first = earlier.is<NativeFunction>() ? host_function_of(earlier.as<NativeFunction>()) : nullptr;
  if (first != nullptr && first->role == role && first->owner == owner) {
    add_overload(earlier.as<NativeFunction>(), std::move(function));
    return true;
  }
  const Value method = new_host_function(vm, std::move(function), nullptr);
  store_in_class(vm, owner->type, name, role == Role::function ? new_static_method(vm, method) : method);
  // As in a class statement: equal objects would not hash alike.
  if (name == vm.name(Special::eq) && !get_name(vm, attributes_of(vm, owner->type), vm.name(Special::hash)))
    store_in_class(vm, owner->type, vm.name(Special::hash), Value::none());
  return true;
}

bool add_field(vjit_vm& api, const HostClass* owner, const vjit_field& spec, Offer& reading, Offer& writing) {
  Vm& vm = api.vm();
  MUST(check_name(api, spec.name));
  auto* field = allocate_instance<HostField>(vm, class_for(vm, host_field_type));
  field->owner.set(field, owner->type);
  field->name.set(field, intern(vm, spec.name));
  field->host_class = owner;
  if (spec.getter == nullptr) {
    const HostType type = TRY(receive_type(api, spec.type));
    if (type.is_array || type.is_optional || (!is_scalar(type.ctype) && type.ctype != CType::object))
      return misuse(api, "a field without a getter is a bool, a number or an object");
    if (spec.offset > owner->size || type.size() > owner->size - spec.offset)
      return misuse(api, "the field lies outside its object");
    field->type = type;
    field->offset = spec.offset;
  } else {
    field->getter.set(field, TRY(new_function(api, spec.getter, reading, nullptr, Role::accessor, owner)));
  }
  if (spec.setter != nullptr)
    field->setter.set(field, TRY(new_function(api, spec.setter, writing, nullptr, Role::accessor, owner)));
  store_in_class(vm, owner->type, field->name, field);
  return true;
}

// Memory.

HostObject* as_host_memory(Vm& vm, Value value) {
  HostObject* object = as_host_object(vm, value);
  if (object == nullptr) object = as_host_array(vm, value);
  return object != nullptr && object->lease ? object : nullptr;
}

Value wrap(vjit_vm& api, const vjit_memory& memory, Offer& offer) {
  Vm& vm = api.vm();
  api.host.destroy_what_is_due();
  HostType type = TRY(receive_type(api, memory.type));
  if (!type.is_array && type.ctype != CType::object) return misuse(api, "only objects and arrays can be wrapped");
  if (type.ctype == CType::object && type.host_class->type == nullptr)
    return raise(vm, Error::TypeError, "the host passed an object of a class that it has not bound in this VM");
  const std::size_t count = type.is_array ? memory.count : 1;
  MUST(require(api, memory.address != nullptr || count == 0, "the address"));
  if (count > std::size_t{1} << 40) return misuse(api, "the array is too long");

  const Value whole = TRY(receive(api, memory.parent));
  const HostObject* parent = as_host_memory(vm, whole);
  if (parent == nullptr && !whole.is_none()) return misuse(api, "the parent must be a host object");
  const bool is_borrowed = memory.destroy == nullptr;
  // As when a method returns `*this`.
  if (parent != nullptr && is_borrowed && !memory.is_scoped && !type.is_array && !parent->type.is_array &&
      parent->address == memory.address && parent->type.host_class == type.host_class &&
      parent->type.is_const == type.is_const)
    return whole;

  const std::size_t bytes = is_borrowed ? 0 : count * type.size();
  MUST(check_allocation(vm, bytes, 1));
  Lease* lease = new_lease(vm, offer.take(), bytes, is_borrowed && !memory.is_scoped ? memory.address : nullptr,
                           parent != nullptr ? parent->lease.get() : nullptr);
  return new_host_object(vm, type, memory.address, lease, type.is_array ? static_cast<std::int64_t>(count) : 0);
}

}  // namespace
}  // namespace viper

vjit_status vjit_new_function(vjit_vm* api, const vjit_function* function, vjit_value* result) {
  Offer offer = offer_of(function);
  return enter_for(api, Access::data, result, [&](Vm&) { return new_function(*api, function, offer); });
}

vjit_status vjit_define(vjit_vm* api, vjit_value module, const vjit_function* function) {
  Offer offer = offer_of(function);
  return enter(api, Access::script, [&](Vm& vm) -> bool {
    Module* home = TRY(receive_module(*api, module));
    NativeFunction* native = TRY(new_function(*api, function, offer, name_of(vm, home)));
    set_name(vm, home->globals, native->name, native);
    return true;
  });
}

vjit_status vjit_set_loader(vjit_vm* api, vjit_callback loader, void* context, vjit_destructor destroy) {
  Offer offer(context, destroy);
  return enter(api, Access::script, [&](Vm& vm) -> bool {
    const vjit_parameter name{"name", {VJIT_STRING, 0, nullptr}};
    const vjit_function spec{
        .name = "loader", .parameters = &name, .parameter_count = 1, .callback = loader, .context = context};
    set_module_loader(vm, loader != nullptr ? TRY(new_function(*api, &spec, offer)) : nullptr);
    return true;
  });
}

vjit_status vjit_return(vjit_vm* api, vjit_value value) {
  CallbackFrame* frame = running_callback(api);
  return enter(api, Access::data, [&](Vm&) -> bool {
    if (frame == nullptr) return misuse(*api, "vjit_return is for a running callback");
    frame->result = TRY(receive(*api, value));
    return true;
  });
}

vjit_status vjit_argument(vjit_vm* api, size_t index, vjit_value* result) {
  const CallbackFrame* frame = running_callback(api);
  return enter_for(api, Access::data, result, [&](Vm&) -> Value {
    if (frame == nullptr || index >= frame->arguments.count)
      return misuse(*api, "no running callback has that argument");
    return frame->arguments.values[index];
  });
}

vjit_status vjit_define_class(vjit_vm* api, vjit_value module, const vjit_class* type, vjit_value* result) {
  return enter_for(api, Access::script, result, [&](Vm&) -> Value {
    MUST(require(*api, type != nullptr, "the class"));
    return define_class(*api, TRY(receive_module(*api, module)), *type);
  });
}

vjit_status vjit_add_method(vjit_vm* api, const void* class_key, const vjit_function* method) {
  Offer offer = offer_of(method);
  return enter(api, Access::script, [&](Vm&) -> bool {
    MUST(require(*api, method != nullptr, "the method"));
    return add_method(*api, TRY(defined_class(*api, class_key)), *method, offer);
  });
}

vjit_status vjit_add_field(vjit_vm* api, const void* class_key, const vjit_field* field) {
  Offer reading = offer_of(field != nullptr ? field->getter : nullptr);
  Offer writing = offer_of(field != nullptr ? field->setter : nullptr);
  return enter(api, Access::script, [&](Vm&) -> bool {
    MUST(require(*api, field != nullptr, "the field"));
    return add_field(*api, TRY(defined_class(*api, class_key)), *field, reading, writing);
  });
}

vjit_status vjit_wrap(vjit_vm* api, const vjit_memory* memory, vjit_value* result) {
  const vjit_memory given = memory != nullptr ? *memory : vjit_memory{};
  Offer offer(given.owner != nullptr ? given.owner : given.address, given.destroy);
  const vjit_status status = enter_for(api, Access::data, result, [&](Vm&) { return wrap(*api, given, offer); });
  if (status == VJIT_OK && given.is_scoped && result != nullptr) api->handles.set_scoped(*result);
  return status;
}

// Revoking enters no VM, so that it works wherever the host's memory may go away: in a leaf or a sink too.
vjit_status vjit_revoke(vjit_vm* api, vjit_value object) {
  const Value held = api != nullptr ? api->handles.find(object) : Value();
  if (const HostObject* memory = held ? as_host_memory(api->vm(), held) : nullptr) {
    note_reentry(*api);
    revoke(api->host, memory->lease);
    return VJIT_OK;
  }
  return enter(api, Access::raises, [&](Vm& vm) -> bool {
    return raise(vm, Error::TypeError, "only a host object or array can be revoked, not {}",
                 type_name(vm, TRY(receive(*api, object))));
  });
}

vjit_status vjit_revoke_address(vjit_vm* api, const void* address) {
  if (api == nullptr || !api->exists()) return VJIT_CLOSED;
  note_reentry(*api);
  revoke_at(api->host, address);
  return VJIT_OK;
}

void* vjit_owner_of(vjit_vm* api, vjit_value object, vjit_destructor destroy) {
  const Value held = api != nullptr ? api->handles.find(object) : Value();
  const HostObject* memory = held ? as_host_memory(api->vm(), held) : nullptr;
  return memory != nullptr && memory->lease->owner.destroy == destroy ? memory->lease->owner.context : nullptr;
}
