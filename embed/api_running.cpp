// The part of the C interface that runs code: source, calls, generators and imports.
#include <cerrno>
#include <cstring>

#include "embed/instance.h"
#include "interp/compiled_entry.h"
#include "interp/import.h"
#include "runtime/modules/sys.h"
#include "runtime/objects/bytes.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/generator.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/containers.h"
#include "runtime/source_files.h"

using namespace viper;

namespace viper {
namespace {

// Not inlined: most calls have a few arguments, and should not pay for a large frame.
[[gnu::noinline]] Value call_with_many(vjit_vm& api, Value callable, std::span<const vjit_value> given,
                                       const char* const* keywords) {
  Vm& vm = api.vm();
  MUST(check_allocation(vm, given.size(), sizeof(Value)));
  List* values = new_list(vm, std::ssize(given));
  Dict* named = new_dict(vm);
  for (std::size_t index = 0; index < given.size(); ++index) {
    const Value value = TRY(receive(api, given[index]));
    if (keywords == nullptr || keywords[index] == nullptr) {
      if (named->length != 0) return misuse(api, "a positional argument follows a keyword argument");
      append(vm, values, value);
    } else {
      if (get_name(vm, named, keywords[index])) return misuse(api, "a keyword argument is repeated");
      set_name(vm, named, keywords[index], value);
    }
  }
  return call_unpacked(vm, callable, values->span(), named);
}

[[gnu::always_inline]] inline Value call_with(vjit_vm& api, Value callable, const vjit_value* given,
                                              std::size_t count) {
  constexpr std::size_t few = 8;
  if (given == nullptr && count != 0) return misuse(api, "the arguments must not be null");
  if (count > few) return call_with_many(api, callable, {given, count}, nullptr);
  std::uint64_t words[few];  // rather than Values, which would all be cleared first
  for (std::size_t index = 0; index < count; ++index) words[index] = TRY(receive(api, given[index])).bits();
  const auto* values = reinterpret_cast<const Value*>(words);
  if (callable.is<Function>() && has_compiled_entry(api.vm().execution, callable.as<Function>(), count))
    return api.machine->interpreter.accelerator->run_compiled(callable.as<Function>(), {values, count});
  return call(api.vm(), callable, Arguments{values, count});
}

[[gnu::noinline]] vjit_status call_from_anywhere(vjit_vm* api, vjit_value callable, const vjit_value* arguments,
                                                 size_t count, vjit_value* result) {
  return enter_for(api, Access::script, result,
                   [&](Vm&) -> Value { return call_with(*api, TRY(receive(*api, callable)), arguments, count); });
}

Dict* globals_of(vjit_vm& api, Value scope) {
  if (scope.is_none()) return api.main->globals;
  if (scope.is<Module>()) return scope.as<Module>()->globals;
  if (scope.is_exact<Dict>()) return scope.as<Dict>();
  return raise(api.vm(), Error::TypeError, "the scope must be a module or a dict, not {}", type_name(api.vm(), scope));
}

Value execute(vjit_vm& api, const vjit_source& source) {
  constexpr CompileMode modes[]{CompileMode::file, CompileMode::expression, CompileMode::interactive};
  Vm& vm = api.vm();
  MUST(require(api, source.text != nullptr || source.size == 0, "the source"));
  const auto mode = std::bit_cast<unsigned>(source.mode);
  if (mode >= std::size(modes)) return misuse(api, "unknown mode");
  Dict* globals = TRY(globals_of(api, TRY(receive(api, source.scope))));
  std::string_view text(source.size == 0 ? "" : source.text, source.size);
  if (mode == VJIT_EXPRESSION) text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  Str* filename = new_str(vm, source.filename != nullptr ? source.filename : "<string>");
  return vm.engine->run_code(TRY(vm.engine->compile(text, false, filename, modes[mode])), globals, globals);
}

vjit_status execute_text(vjit_vm* api, const char* text, vjit_source_mode mode, vjit_value* result) {
  return enter_for(api, Access::script, result, [&](Vm&) -> Value {
    MUST(require(*api, text != nullptr, "the source"));
    return execute(*api, {text, std::strlen(text), nullptr, mode, vjit_none()});
  });
}

Module* find_or_make_module(vjit_vm& api, std::string_view dotted_name) {
  Vm& vm = api.vm();
  Module* module = nullptr;
  for (std::size_t start = 0; start <= dotted_name.size();) {
    const std::size_t end = std::min(dotted_name.find('.', start), dotted_name.size());
    if (end == start) return misuse(api, "a module's name, and each part of it, must not be empty");
    Str* name = intern(vm, dotted_name.substr(0, end));
    Value found = dotted_name == "__main__" ? api.main : get_name(vm, vm.modules, name);
    if (!found.is<Module>()) {
      found = new_module(vm, name);
      set_name(vm, vm.modules, name, found);
      if (module != nullptr) define(vm, module, dotted_name.substr(start, end - start), found);
    }
    module = found.as<Module>();
    start = end + 1;
  }
  return module;
}

}  // namespace
}  // namespace viper

// Source.

vjit_status vjit_execute(vjit_vm* api, const vjit_source* source, vjit_value* result) {
  return enter_for(api, Access::script, result, [&](Vm&) -> Value {
    MUST(require(*api, source != nullptr, "the source"));
    return execute(*api, *source);
  });
}

vjit_status vjit_run(vjit_vm* api, const char* source) { return execute_text(api, source, VJIT_STATEMENTS, nullptr); }

vjit_status vjit_eval(vjit_vm* api, const char* expression, vjit_value* result) {
  return execute_text(api, expression, VJIT_EXPRESSION, result);
}

vjit_status vjit_run_file(vjit_vm* api, const char* path) {
  return enter_for(api, Access::script, nullptr, [&](Vm& vm) -> Value {
    MUST(require(*api, path != nullptr, "the path"));
    std::string text;
    if (const int error_number = read_file(path, text)) return raise_os_error(vm, error_number, new_str(vm, path));
    return execute(*api, {text.data(), text.size(), path, VJIT_STATEMENTS, vjit_none()});
  });
}

// Globals.

vjit_status vjit_get_global(vjit_vm* api, const char* name, vjit_value* result) {
  return enter_for(api, Access::data, result, [&](Vm& vm) -> Value {
    Str* interned = TRY(receive_name(*api, name));
    for (Dict* names : {api->main->globals.get(), vm.builtins})
      if (const Value found = get_name(vm, names, interned)) return found;
    return raise(vm, Error::NameError, "name '{}' is not defined", interned);
  });
}

vjit_status vjit_set_global(vjit_vm* api, const char* name, vjit_value value) {
  return enter(api, Access::script, [&](Vm& vm) -> bool {
    set_name(vm, api->main->globals, TRY(receive_name(*api, name)), TRY(receive(*api, value)));
    return true;
  });
}

// Calls.

vjit_status vjit_call(vjit_vm* api, vjit_value callable, const vjit_value* arguments, size_t count,
                      vjit_value* result) {
  if (!is_idle(api) || result == nullptr) [[unlikely]]
    return call_from_anywhere(api, callable, arguments, count, result);
  // The call that a host makes for every frame or request, with all of it inlined.
  const vjit_status status = enter_idle(*api, [&](Vm&) __attribute__((always_inline)) -> bool {
    *result = give(*api, TRY(call_with(*api, TRY(receive(*api, callable)), arguments, count)));
    return true;
  });
  if (status != VJIT_OK) *result = vjit_none();
  return status;
}

vjit_status vjit_call_keywords(vjit_vm* api, vjit_value callable, const vjit_value* arguments,
                               const char* const* keywords, size_t count, vjit_value* result) {
  return enter_for(api, Access::script, result, [&](Vm&) -> Value {
    MUST(require(*api, arguments != nullptr || count == 0, "the arguments"));
    return call_with_many(*api, TRY(receive(*api, callable)), {arguments, count}, keywords);
  });
}

vjit_status vjit_call_method(vjit_vm* api, vjit_value object, const char* name, const vjit_value* arguments,
                             size_t count, vjit_value* result) {
  return enter_for(api, Access::script, result, [&](Vm& vm) -> Value {
    const Value method = TRY(get_attribute(vm, TRY(receive(*api, object)), TRY(receive_name(*api, name))));
    return call_with(*api, method, arguments, count);
  });
}

// Generators.

vjit_status vjit_iterate(vjit_vm* api, vjit_value iterable, vjit_value* result) {
  return enter_for(api, Access::script, result,
                   [&](Vm& vm) -> Value { return iterate(vm, TRY(receive(*api, iterable))); });
}

vjit_status vjit_resume(vjit_vm* api, vjit_value generator, vjit_value sent, vjit_value* result, bool* finished) {
  if (finished != nullptr) *finished = true;
  return enter_for(api, Access::script, result, [&](Vm& vm) -> Value {
    const Delegated step = delegate_to(vm, TRY(receive(*api, generator)), TRY(receive(*api, sent)));
    if (finished != nullptr && step.value) *finished = step.is_finished;
    return step.value;
  });
}

// Modules.

vjit_status vjit_module(vjit_vm* api, const char* name, vjit_value* result) {
  return enter_for(api, Access::script, result, [&](Vm&) -> Value {
    MUST(require(*api, name != nullptr, "a name"));
    return find_or_make_module(*api, name);
  });
}

vjit_status vjit_import(vjit_vm* api, const char* name, vjit_value* result) {
  return enter_for(api, Access::script, result, [&](Vm& vm) -> Value {
    Str* interned = TRY(receive_name(*api, name));
    const Value package = TRY(import_name(vm, interned, api->main->globals, Value::none(), 0, true));
    const Value module = get_name(vm, vm.modules, interned);
    return module ? module : package;
  });
}

vjit_status vjit_add_import_folder(vjit_vm* api, const char* folder) {
  return enter(api, Access::script, [&](Vm& vm) -> bool {
    MUST(require(*api, folder != nullptr, "the folder"));
    if (!vm.grants.disk_imports) return misuse(*api, "this VM was not granted disk imports");
    const Value path = sys_attribute(vm, "path");
    if (!path.is<List>()) return raise(vm, Error::TypeError, "sys.path must be a list");
    append(vm, path.as<List>(), TRY(decode(vm, folder, "utf-8", "surrogateescape")));
    return true;
  });
}
