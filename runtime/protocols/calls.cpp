// Calls any callable, and matches arguments to the parameters of script functions.
#include "runtime/protocols/calls.h"

#include <vector>

#include "runtime/engine.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/sequence.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/special_methods.h"

namespace viper {
namespace {

using From = ArgumentSource::From;

// Room for a call's values where the collector sees them: on the stack if they are few, else in a tuple.
class ValueRun {
 public:
  ValueRun(Vm& vm, std::size_t capacity)
      : overflow_(capacity > std::size(nearby_) ? allocate_tuple(vm, static_cast<std::int64_t>(capacity)) : nullptr) {}

  void add(Value value) {
    if (overflow_ != nullptr) return overflow_->set(count_++, value);
    nearby_[count_++] = value.bits();
  }
  const Value* values() const {
    return overflow_ != nullptr ? overflow_->items() : reinterpret_cast<const Value*>(nearby_);
  }

 private:
  std::uint64_t nearby_[12];  // words rather than Values, which would all be cleared first
  Tuple* overflow_;
  std::int64_t count_ = 0;
};

std::span<const Value> names_in(const Tuple* keywords) {
  return keywords == nullptr ? std::span<const Value>() : keywords->span();
}

std::size_t named_count(const Code* code) {
  return code->signature.positional_count + code->signature.keyword_only_count;
}

// The parameter that takes this keyword, or `named_count` if none does.
std::size_t parameter_for(const Code* code, Value keyword) {
  std::size_t index = code->signature.positional_only_count;
  while (index < named_count(code) && code->variable_names->items()[index] != keyword) ++index;
  return index;
}

// Where a parameter that the call does not mention gets its value. False if it has no default.
bool find_default(Vm& vm, const Function* function, std::size_t parameter, ArgumentSource& source) {
  const Code* code = function->code;
  if (parameter < code->signature.positional_count) {
    const std::int64_t from_end = code->signature.positional_count - static_cast<std::int64_t>(parameter);
    if (!function->defaults || from_end > function->defaults->length) return false;
    source = {From::positional_default, static_cast<std::uint32_t>(function->defaults->length - from_end)};
    return true;
  }
  Dict* defaults = function->keyword_defaults;
  const DictEntry* entry =
      defaults == nullptr ? nullptr : find_name(vm, defaults, code->variable_names->items()[parameter].as<Str>());
  if (entry == nullptr) return false;
  source = {From::keyword_default, static_cast<std::uint32_t>(entry - defaults->entries)};
  return true;
}

Dict* gather_extra_keywords(Vm& vm, const Code* code, Arguments arguments) {
  Dict* extra = new_dict(vm);
  const Value* value = arguments.values + arguments.count;
  for (const Value keyword : names_in(arguments.keywords)) {
    if (parameter_for(code, keyword) == named_count(code)) set_name(vm, extra, keyword.as<Str>(), *value);
    ++value;
  }
  return extra;
}

// Says why a call does not match its function, taking the possible faults in CPython's order.
class Mismatch {
 public:
  Mismatch(Vm& vm, Function* function, Arguments arguments)
      : vm_(vm), function_(function), code_(function->code), arguments_(arguments) {}

  [[gnu::cold]] bool explain() const {
    const Signature& signature = code_->signature;
    for (const Value keyword : names_in(arguments_.keywords)) {
      const std::size_t index = parameter_for(code_, keyword);
      if (index == named_count(code_) && !signature.has_double_star) return explain_unknown(keyword.as<Str>());
      if (index < signature.positional_count && index < arguments_.count)
        return complain("{}() got multiple values for argument '{}'", keyword.as<Str>());
    }
    if (arguments_.count > signature.positional_count && !signature.has_star) return explain_excess();
    const std::vector<std::string> positional = missing_among(arguments_.count, signature.positional_count);
    if (!positional.empty()) return explain_missing(positional, "positional");
    return explain_missing(missing_among(signature.positional_count, named_count(code_)), "keyword-only");
  }

 private:
  template <class... Parts>
  bool complain(const char* pattern, const Parts&... parts) const {
    const Value name = TRY(get_attribute(vm_, function_, vm_.name(Special::qualname)));
    return raise(vm_, Error::TypeError, pattern, name.as<Str>(), parts...);
  }

  std::string name_of(std::size_t parameter) const {
    return to_utf8(code_->variable_names->items()[parameter].as<Str>());
  }

  bool is_among_keywords(std::size_t parameter) const {
    for (const Value keyword : names_in(arguments_.keywords))
      if (keyword == code_->variable_names->items()[parameter]) return true;
    return false;
  }

  bool explain_unknown(const Str* keyword) const {
    std::string misplaced;
    for (std::size_t index = 0; index < code_->signature.positional_only_count; ++index)
      if (is_among_keywords(index)) misplaced += (misplaced.empty() ? "" : ", ") + name_of(index);
    if (misplaced.empty()) return complain("{}() got an unexpected keyword argument '{}'", keyword);
    return complain("{}() got some positional-only arguments passed as keyword arguments: '{}'", misplaced);
  }

  bool explain_excess() const {
    const auto counted = [](std::int64_t count, const char* noun) {
      return std::to_string(count) + noun + (count == 1 ? "" : "s");
    };
    const std::int64_t most = code_->signature.positional_count;
    const std::int64_t defaults = function_->defaults ? function_->defaults->length : 0;
    const std::string takes = defaults == 0 ? counted(most, " positional argument")
                                            : "from " + std::to_string(most - defaults) + " to " +
                                                  std::to_string(most) + " positional arguments";
    std::int64_t keyword_only = 0;
    for (std::size_t index = most; index < named_count(code_); ++index)
      keyword_only += is_among_keywords(index) ? 1 : 0;
    const auto given = static_cast<std::int64_t>(arguments_.count);
    if (keyword_only == 0) return complain("{}() takes {} but {} {} given", takes, given, given == 1 ? "was" : "were");
    return complain("{}() takes {} but {} (and {}) were given", takes, counted(given, " positional argument"),
                    counted(keyword_only, " keyword-only argument"));
  }

  std::vector<std::string> missing_among(std::size_t first, std::size_t end) const {
    std::vector<std::string> names;
    for (std::size_t index = first; index < end; ++index) {
      ArgumentSource source;
      const bool is_given = index >= code_->signature.positional_only_count && is_among_keywords(index);
      if (!is_given && !find_default(vm_, function_, index, source)) names.push_back(name_of(index));
    }
    return names;
  }

  bool explain_missing(const std::vector<std::string>& names, const char* kind) const {
    std::string list;
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (index != 0) list += index + 1 < names.size() ? ", " : names.size() == 2 ? " and " : ", and ";
      list += "'" + names[index] + "'";
    }
    return complain("{}() missing {} required {} argument{}: {}", names.size(), kind, names.size() == 1 ? "" : "s",
                    list);
  }

  Vm& vm_;
  Function* function_;
  const Code* code_;
  Arguments arguments_;
};

Value call_found_with(Vm& vm, Value found, Value self, Arguments arguments) {
  const bool is_native_method = found.is<NativeFunction>() && found.as<NativeFunction>()->owner &&
                                found.as<NativeFunction>()->spec->kind == MethodKind::instance;
  if (found.is<Function>() || is_native_method) return call_with_self(vm, found, self, arguments);
  // An empty `found` is a special method that script code deleted in the middle of an operation.
  return call(vm, TRY(bind_descriptor(vm, found ? found : Value::none(), self, class_of(vm, self))), arguments);
}

}  // namespace

Value call(Vm& vm, Value callable, Arguments arguments) {
  if (callable.is<Function>()) return vm.engine->call_function(callable.as<Function>(), arguments);
  if (callable.is<NativeFunction>()) return call_native(vm, callable.as<NativeFunction>(), arguments);
  MUST(check_stack(vm));
  if (callable.is<BoundMethod>())
    return call_with_self(vm, callable.as<BoundMethod>()->function, callable.as<BoundMethod>()->self, arguments);
  const Class* type = class_of(vm, callable);
  if (type->overrides(Special::call)) {
    const Value found = find_special(vm, callable, Special::call);
    if (found.is<Function>()) return call_with_self(vm, found, callable, arguments);
    // Not a tail call, or an object that is its own `__call__` would spin without using any stack.
    const Nesting nesting(vm);
    MUST(nesting.check("while calling a Python object"));
    return call_found_with(vm, found, callable, arguments);
  }
  if (type->native->call != nullptr) return type->native->call(vm, callable, arguments);
  return raise(vm, Error::TypeError, "'{}' object is not callable", type_name(vm, callable));
}

Value call_with_self(Vm& vm, Value callable, Value self, Arguments arguments) {
  const std::size_t total = arguments.count + names_in(arguments.keywords).size();
  ValueRun run(vm, total + 1);
  run.add(self);
  for (std::size_t index = 0; index < total; ++index) run.add(arguments.values[index]);
  const Arguments extended{run.values(), arguments.count + 1, arguments.keywords};
  if (callable.is<Function>() || callable.is<NativeFunction>()) return call(vm, callable, extended);
  // A cycle of other callables, such as a class that is its own `__new__`, gains an argument at each turn. Bounded
  // by the native stack alone, the copies would fill the memory first.
  const Nesting nesting(vm);
  MUST(nesting.check("while calling a Python object"));
  return call(vm, callable, extended);
}

Value call_unpacked(Vm& vm, Value callable, std::span<const Value> positional, Dict* keywords_or_null) {
  MUST(check_items(vm, std::ssize(positional)));  // Most callees copy them.
  if (keywords_or_null == nullptr || keywords_or_null->length == 0)
    return call(vm, callable, {positional.data(), positional.size()});
  Tuple* names = allocate_tuple(vm, keywords_or_null->length);
  ValueRun run(vm, positional.size() + names->length);
  for (const Value value : positional) run.add(value);
  for (std::int64_t at = 0, count = 0; const DictEntry *entry = next_entry(keywords_or_null, at); ++count) {
    if (!entry->key.is<Str>()) return raise(vm, Error::TypeError, "keywords must be strings");
    names->set(count, intern(vm, entry->key.as<Str>()));
    run.add(entry->value);
  }
  return call(vm, callable, {run.values(), positional.size(), names});
}

Value call_method(Vm& vm, Value self, std::string_view name, std::initializer_list<Value> arguments) {
  return call(vm, TRY(get_attribute(vm, self, name)), arguments);
}

Value call_found(Vm& vm, Value found, Value self, std::initializer_list<Value> arguments) {
  return call_found_with(vm, found, self, {arguments.begin(), arguments.size()});
}

bool is_callable(Vm& vm, Value value) {
  const Class* type = class_of(vm, value);
  return type->native->call != nullptr || type->overrides(Special::call);
}

bool plan_binding(Vm& vm, Function* function, std::size_t positional_count, const Tuple* keywords,
                  ArgumentSource* sources) {
  constexpr ArgumentSource unfilled{From::extra_keywords, 0};
  const Code* code = function->code;
  const Signature& signature = code->signature;
  if (positional_count > signature.positional_count && !signature.has_star) return false;
  const std::size_t named = named_count(code);
  const auto by_position =
      static_cast<std::uint32_t>(std::min<std::size_t>(positional_count, signature.positional_count));
  for (std::uint32_t index = 0; index < named; ++index)
    sources[index] = index < by_position ? ArgumentSource{From::argument, index} : unfilled;

  auto argument = static_cast<std::uint32_t>(positional_count);
  for (const Value keyword : names_in(keywords)) {
    const std::size_t index = parameter_for(code, keyword);
    if (index == named ? !signature.has_double_star : sources[index].from != unfilled.from) return false;
    if (index != named) sources[index] = {From::argument, argument};
    ++argument;
  }
  for (std::size_t index = by_position; index < named; ++index)
    if (sources[index].from == unfilled.from && !find_default(vm, function, index, sources[index])) return false;

  sources += named;
  if (signature.has_star) *sources++ = {From::extra_positional, by_position};
  if (signature.has_double_star) *sources = {From::extra_keywords, 0};
  return true;
}

bool bind_arguments(Vm& vm, Function* function, Arguments arguments, Value* parameters) {
  const std::size_t count = function->code->signature.parameter_count();
  std::array<ArgumentSource, 32> few;
  ArgumentSource* sources =
      count <= few.size()
          ? few.data()
          : static_cast<ArgumentSource*>(allocate_buffer(vm, count * sizeof(ArgumentSource), BufferContents::bytes));
  if (!plan_binding(vm, function, arguments.count, arguments.keywords, sources))
    return Mismatch(vm, function, arguments).explain();
  for (std::size_t parameter = 0; parameter < count; ++parameter) {
    const std::uint32_t index = sources[parameter].index;
    Value& value = parameters[parameter];
    switch (sources[parameter].from) {
      case From::argument: value = arguments.values[index]; break;
      case From::positional_default: value = function->defaults->at(index); break;
      case From::keyword_default: value = function->keyword_defaults->entries[index].value; break;
      case From::extra_positional: value = new_tuple(vm, arguments.positional().subspan(index)); break;
      case From::extra_keywords: value = gather_extra_keywords(vm, function->code, arguments); break;
    }
  }
  return true;
}

Failure raise_bad_initializer_result(Vm& vm, Value result) {
  return raise(vm, Error::TypeError, "__init__() should return None, not '{}'", type_name(vm, result));
}

}  // namespace viper
