// `_abc`: the methods of ABCMeta that `isinstance` and class creation depend on for their speed.
//
// An abstract base keeps the classes registered with it as a list in its `extras`.
#include "runtime/objects/class_details.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/set.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attribute_rules.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/operators.h"

namespace viper {
namespace {

// Classes are known by version, so an answer neither keeps them alive nor outlasts a change to them.
struct Answers {
  struct Entry {
    std::uint32_t base;
    std::uint32_t subclass;
    std::uint32_t registrations;  // at the time; any later one may turn a no into a yes
    bool is_subclass;
  };
  std::uint32_t registrations;
  std::uint32_t searches_under_way;  // through the subclasses of some base
  std::array<Entry, 240> entries;

  Entry& entry_for(const Class* base, const Class* subclass) {
    return entries[(base->version * 31 + subclass->version) % entries.size()];
  }
  const Entry* find(const Class* base, const Class* subclass) {
    const Entry& entry = entry_for(base, subclass);
    const bool is_current = entry.is_subclass || entry.registrations == registrations;
    return entry.base == base->version && entry.subclass == subclass->version && is_current ? &entry : nullptr;
  }
};

constexpr char answers_key = 0;

Answers& answers_of(Vm& vm) {
  Value& buffer = vm.state(&answers_key);
  if (!buffer) buffer = buffer_object(allocate_buffer(vm, sizeof(Answers), BufferContents::bytes));
  return *reinterpret_cast<Answers*>(buffer.as_object() + 1);
}

// `issubclass`. A script's `__subclasscheck__` is called from the module `abc`, as in CPython, since some look.
Result<bool> ask(Vm& vm, Value subclass, Value base) {
  if (!find_in_class(vm, class_of(vm, base), vm.name(Special::subclasscheck)).is<Function>())
    return is_subclass_of(vm, subclass, base);
  return truth_of(vm, TRY(call(vm, TRY(import_attribute(vm, "abc", "_is_subclass")), {subclass, base})));
}

Result<bool> is_below_any(Vm& vm, Class* subclass, const List* bases) {
  for (std::int64_t index = 0; index < bases->length; ++index)
    if (TRY(ask(vm, subclass, bases->at(index)))) return true;
  return false;
}

Result<bool> decide(Vm& vm, Class* base, Class* subclass) {
  const Value verdict = TRY(call_method(vm, base, "__subclasshook__", {subclass}));
  if (verdict.is_bool()) return verdict.as_bool();
  if (!verdict.is_not_implemented())
    return raise(vm, Error::AssertionError, "__subclasshook__ must return either False, True, or NotImplemented");
  if (is_subclass(subclass, base)) return true;
  if (base->extras && TRY(is_below_any(vm, subclass, base->extras->as<List>()))) return true;
  ++answers_of(vm).searches_under_way;
  const Result<bool> found = is_below_any(vm, subclass, subclasses_of(vm, base));
  --answers_of(vm).searches_under_way;
  return found;
}

Value check_subclass(Vm& vm, Arguments arguments) {
  if (!arguments[1].is<Class>()) return raise(vm, Error::TypeError, "issubclass() arg 1 must be a class");
  auto* base = arguments[0].as<Class>();
  auto* subclass = arguments[1].as<Class>();
  Answers& answers = answers_of(vm);
  if (const Answers::Entry* known = answers.find(base, subclass)) return Value::boolean(known->is_subclass);
  const std::uint32_t registrations = answers.registrations;
  const bool answer = TRY(decide(vm, base, subclass));
  answers.entry_for(base, subclass) = {base->version, subclass->version, registrations, answer};
  return Value::boolean(answer);
}

Value check_instance(Vm& vm, Arguments arguments) {
  auto* base = arguments[0].as<Class>();
  Class* actual = class_of(vm, arguments[1]);
  const Answers::Entry* known = answers_of(vm).find(base, actual);
  if (known != nullptr ? known->is_subclass : TRY(ask(vm, actual, base))) return Value::boolean(true);
  const Value claimed = TRY(class_claimed_by(vm, arguments[1]));
  return Value::boolean(claimed != Value(actual) && TRY(ask(vm, claimed, base)));
}

// `issubclass`, as part of a search, to which even a protocol that refuses scripts must give an answer.
Result<bool> search_subclass(Vm& vm, Value subclass, Value base) {
  ++answers_of(vm).searches_under_way;
  const Result<bool> answer = ask(vm, subclass, base);
  --answers_of(vm).searches_under_way;
  return answer;
}

Value register_subclass(Vm& vm, Arguments arguments) {
  auto* base = arguments[0].as<Class>();
  const Value subclass = arguments[1];
  if (!subclass.is<Class>()) return raise(vm, Error::TypeError, "Can only register classes");
  if (is_subclass(subclass.as<Class>(), base)) return subclass;
  // A built-in class has no virtual subclasses, which spares the many registrations of `collections.abc` the search.
  if (subclass.as<Class>()->spec == nullptr && TRY(search_subclass(vm, subclass, base))) return subclass;
  if (TRY(search_subclass(vm, base, subclass)))
    return raise(vm, Error::RuntimeError, "Refusing to create an inheritance cycle");
  if (!base->extras) base->extras.set(base, new_list(vm));
  append(vm, base->extras->as<List>(), subclass);
  ++answers_of(vm).registrations;
  return subclass;
}

Value find_abstract_methods(Vm& vm, Arguments arguments) {
  auto* type = arguments[0].as<Class>();
  Str* mark_name = intern(vm, "__isabstractmethod__");
  Set* names = new_set(vm, Layout::frozenset);
  const auto add_if_abstract = [&](Value name, Value value) -> bool {
    const Value mark = value ? TRY(find_attribute(vm, value, mark_name)) : Value();
    return mark && TRY(truth_of(vm, mark)) ? set_add(vm, names, name) : true;
  };
  const Dict* attributes = copy_dict(vm, attributes_of(vm, type));
  for (std::int64_t at = 0; const DictEntry* entry = next_entry(attributes, at);)
    MUST(add_if_abstract(entry->key, entry->value));
  for (const Value base : type->bases->span()) {
    if (!base.as<Class>()->is_abstract) continue;
    MUST(for_each(vm, TRY(get_attribute(vm, base, "__abstractmethods__")), [&](Value name) -> bool {
      return add_if_abstract(name, TRY(find_attribute(vm, type, TRY(attribute_name(vm, name)))));
    }));
  }
  return names;
}

constexpr FunctionSpec metaclass_methods[]{
    {"__instancecheck__(instance, /)", check_instance},
    {"__subclasscheck__(subclass, /)", check_subclass},
    {"register(subclass)", register_subclass},
    {"find_abstract_methods()", find_abstract_methods},
};

constexpr FunctionSpec functions[]{
    {"get_cache_token()", [](Vm& vm, Arguments) { return Value::small_int(answers_of(vm).registrations); }},
    {"is_asking_subclasses()",
     [](Vm& vm, Arguments) { return Value::boolean(answers_of(vm).searches_under_way != 0); }},
};

bool add_metaclass_methods(Vm& vm, Module* module) {
  for (const FunctionSpec& spec : metaclass_methods) {
    NativeFunction* method = new_native_function(vm, spec, core_class(vm, Layout::type), nullptr);
    set_name(vm, module->globals, method->name, method);
  }
  return true;
}

}  // namespace

extern const ModuleSpec abc_module{.name = "_abc", .functions = functions, .initialize = add_metaclass_methods};

}  // namespace viper
