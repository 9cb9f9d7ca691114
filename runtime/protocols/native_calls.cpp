// Checks the arguments of built-in functions against their signatures, and calls them.
#include "runtime/engine.h"
#include "runtime/host/host_hooks.h"
#include "runtime/objects/byte_storage.h"
#include "runtime/objects/class.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/native_signature.h"

namespace viper {
namespace {

const char* plural(std::size_t count) { return count == 1 ? "" : "s"; }

// Matches one call to a signature. CPython words its complaints by the kind of signature, and so does this.
class NativeBinder {
 public:
  NativeBinder(Vm& vm, const NativeSignature& signature, Arguments arguments, const NativeFunction* function = nullptr)
      : vm_(vm), signature_(signature), arguments_(arguments), function_(function) {}

  // `bound` has room for each named parameter.
  bool bind(Value* bound) const {
    if (!has_usual_counts()) MUST(check_counts());
    for (std::size_t index = 0; index < signature_.count; ++index)
      bound[index] = index < signature_.positional_count ? arguments_[index] : Value();
    const Str* unknown = nullptr;
    for (std::int64_t at = 0; at < keyword_count(); ++at) {
      const Str* keyword = arguments_.keywords->at(at).as<Str>();
      const std::size_t index = position_of(keyword);
      if (index == signature_.count) {
        if (unknown == nullptr) unknown = keyword;
      } else if (bound[index]) {
        return complain("argument for {}() given by name ('{}') and position ({})", signature_.name, keyword,
                        index + 1);
      } else {
        bound[index] = arguments_.values[arguments_.count + at];
      }
    }
    for (std::size_t index = 0; signature_.required_set >> index != 0; ++index) {
      if (!bound[index] && signature_.is_required(index)) return raise_missing(index);
    }
    if (unknown == nullptr || signature_.has_double_star) return true;
    return complain("'{}' is an invalid keyword argument for {}()", unknown, signature_.name);
  }

  // For a body that takes the keywords as they come, and so finds its required arguments only by position.
  bool check_positional() const {
    MUST(check_counts());
    return arguments_.count >= signature_.required_count || raise_missing(arguments_.count);
  }

 private:
  template <class... Parts>
  bool complain(const char* pattern, const Parts&... parts) const {
    return raise(vm_, Error::TypeError, pattern, parts...);
  }

  std::int64_t keyword_count() const { return arguments_.keywords == nullptr ? 0 : arguments_.keywords->length; }

  std::size_t position_of(const Str* keyword) const {
    std::size_t index = signature_.positional_only_count;
    while (index < signature_.count && !str_equal(keyword, signature_.parameters[index])) ++index;
    return index;
  }

  // "list.append", "math.sqrt" or "len".
  std::string full_name() const {
    const Str* prefix = function_ == nullptr ? nullptr
                        : function_->owner   ? function_->owner->name.get()
                                             : function_->module_name.get();
    std::string name(signature_.name);
    return prefix == nullptr || str_equal(prefix, "builtins") ? name : to_utf8(prefix) + "." + name;
  }

  bool raise_missing(std::size_t index) const {
    return complain("{}() missing required argument '{}' (pos {})", signature_.name, signature_.parameters[index],
                    index + 1);
  }

  bool has_usual_counts() const {
    return arguments_.count >= signature_.required_count && arguments_.count <= signature_.positional_count &&
           (keyword_count() == 0 ||
            (signature_.takes_keywords() && arguments_.count + keyword_count() <= signature_.count));
  }

  [[gnu::noinline]] bool check_counts() const {
    if (!signature_.takes_keywords() && keyword_count() != 0)
      return complain("{}() takes no keyword arguments", full_name());
    const std::size_t given = arguments_.count;
    const std::size_t most = signature_.has_star ? SIZE_MAX : signature_.positional_count;
    if (!signature_.takes_keywords() || signature_.has_double_star) {
      const std::size_t fewest = signature_.required_count;
      if (given <= most && (given >= fewest || given >= signature_.positional_only_count)) return true;
      if (most == 0) return complain("{}() takes no arguments ({} given)", full_name(), given);
      if (most == 1 && fewest == 1 && function_ != nullptr)
        return complain("{}() takes exactly one argument ({} given)", full_name(), given);
      const std::size_t limit = given < fewest ? fewest : most;
      const char* bound = fewest == most ? "" : given < fewest ? "at least " : "at most ";
      return complain("{} expected {}{} argument{}, got {}", signature_.name, bound, limit, plural(limit), given);
    }
    if (const std::size_t total = given + keyword_count(); !signature_.has_star && total > signature_.count) {
      return complain("{}() takes at most {} {}argument{} ({} given)", signature_.name, signature_.count,
                      given == 0 ? "keyword " : "", plural(signature_.count), total);
    }
    if (given > most && most == 0) return complain("{}() takes no positional arguments", signature_.name);
    const std::size_t fewest = std::min(signature_.required_count, signature_.positional_only_count);
    if (given >= fewest && given <= most) return true;
    const std::size_t limit = given < fewest ? fewest : most;
    const bool is_exact = given < fewest ? fewest == most : signature_.required_count == most;
    const char* bound = is_exact ? "exactly" : given < fewest ? "at least" : "at most";
    return complain("{}() takes {} {} positional argument{} ({} given)", signature_.name, bound, limit, plural(limit),
                    given);
  }

  Vm& vm_;
  const NativeSignature& signature_;
  Arguments arguments_;
  const NativeFunction* function_;
};

bool takes_self(const NativeFunction* function) {
  return function->owner && function->spec->kind != MethodKind::static_method;
}

bool check_self(Vm& vm, const NativeFunction* function, Value self) {
  const Class* owner = function->owner;
  if (!self)
    return raise(vm, Error::TypeError, "unbound method {}.{}() needs an argument", owner->name, function->name);
  if (function->spec->kind == MethodKind::instance) {
    if (class_of(vm, self) == owner || has_class(vm, self, owner)) return true;
    return raise(vm, Error::TypeError, "descriptor '{}' for '{}' objects doesn't apply to a '{}' object",
                 function->name, owner->name, type_name(vm, self));
  }
  if (self.is<Class>() && is_subclass(self.as<Class>(), owner)) return true;
  return raise(vm, Error::TypeError, "descriptor '{}' requires a subtype of '{}'", function->name, owner->name);
}

// The NativeSignature is kept as the contents of a Bytes.
Value parse_signature(Vm& vm, const char* text) {
  Bytes* storage = allocate_bytes(vm, sizeof(NativeSignature));
  new (storage->data()) NativeSignature(text);
  return storage;
}
const NativeSignature& signature_in(Value parsed) {
  return *reinterpret_cast<NativeSignature*>(parsed.as<Bytes>()->data());
}

[[gnu::noinline]] Value bind_and_call(Vm& vm, NativeFunction* function, Arguments arguments) {
  if (!function->parsed_signature)
    function->parsed_signature.set(function, parse_signature(vm, function->spec->signature));
  const NativeSignature& signature = signature_in(function->parsed_signature);
  const std::size_t self_count = takes_self(function) ? 1 : 0;
  const Arguments rest = self_count != 0 ? arguments.without_first() : arguments;
  const NativeBinder binder(vm, signature, rest, function);
  if (signature.has_double_star) {
    MUST(binder.check_positional());
    return function->body(vm, arguments);
  }
  std::array<Value, 1 + NativeSignature::most_parameters> bound{arguments[0]};
  MUST(binder.bind(bound.data() + self_count));
  std::size_t count = self_count + signature.count;
  if (rest.count <= signature.positional_count) {
    // As in a call that needs no binding, arguments left out at the end are not counted.
    if (!signature.has_star || signature.count == signature.positional_count)
      while (count > self_count && !bound[count - 1]) --count;
    return function->body(vm, {bound.data(), count});
  }
  const std::span<const Value> extra = rest.positional().subspan(signature.positional_count);
  Tuple* all = allocate_tuple(vm, static_cast<std::int64_t>(count + extra.size()));
  for (std::size_t index = 0; index < count + extra.size(); ++index)
    all->set(static_cast<std::int64_t>(index), index < count ? bound[index] : extra[index - count]);
  return function->body(vm, {all->items(), count + extra.size()});
}

}  // namespace

NativeSignature::NativeSignature(std::string_view text) : name(text.substr(0, text.find('('))) {
  bool keywords_only = false;
  for (std::size_t start = name.size() + 1; start < text.size() && count < most_parameters;) {
    std::size_t end = start;
    while (end < text.size() && text[end] != ',' && text[end] != ')') ++end;
    const std::string_view item = text.substr(start, end - start);
    start = end + 2;
    if (item.empty()) break;
    if (item == "/") {
      positional_only_count = count;
    } else if (item.starts_with("**")) {
      has_double_star = true;
    } else if (item.starts_with('*')) {
      has_star = item.size() > 1;
      keywords_only = true;
    } else {
      const bool is_optional = item.ends_with('=');
      if (!is_optional) required_set |= 1U << count;
      if (!is_optional && !keywords_only) ++required_count;
      if (!keywords_only) ++positional_count;
      parameters[count++] = item.substr(0, item.size() - (is_optional ? 1 : 0));
    }
  }
}

bool bind_native(Vm& vm, const char* text, Arguments arguments, std::span<Value> bound) {
  Value& parsed = vm.state(text);
  if (!parsed) parsed = parse_signature(vm, text);
  return bind_native(vm, signature_in(parsed), arguments, bound);
}

bool bind_native(Vm& vm, const NativeSignature& signature, Arguments arguments, std::span<Value> bound) {
  if (bound.size() < signature.count)
    return raise(vm, Error::SystemError, "no room for the arguments of {}", signature.name);
  return NativeBinder(vm, signature, arguments).bind(bound.data());
}

Value call_native(Vm& vm, NativeFunction* function, Arguments arguments) {
  if (function->flags == is_host_function) return call_host_function(vm, function, arguments);
  if (takes_self(function)) MUST(check_self(vm, function, arguments[0]));
  if (function->body == nullptr) return vm.engine->call_function(TRY(script_body_of(vm, function)), arguments);
  MUST(check_stack(vm));
  if (arguments.keywords == nullptr && arguments.count >= function->fewest_arguments &&
      arguments.count <= function->most_arguments)
    return function->body(vm, arguments);
  return bind_and_call(vm, function, arguments);
}

}  // namespace viper
