// `repr`, `str`, `ascii` and `format`, for any value.
#include "runtime/protocols/text.h"

#include <cstdio>

#include "runtime/objects/list.h"
#include "runtime/objects/number_format.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/special_methods.h"

namespace viper {
namespace {

Str* call_text_method(Vm& vm, Value value, Special special) {
  const Value text = TRY(call_special(vm, value, special));
  if (text.is<Str>()) return text.as<Str>();
  return raise(vm, Error::TypeError, "{} returned non-string (type {})", vm.name(special), type_name(vm, text));
}

List* containers_being_shown(Vm& vm) {
  static constexpr char key = 0;
  Value containers = vm.state(&key);
  if (!containers) vm.state(&key) = containers = new_list(vm);
  return containers.as<List>();
}

}  // namespace

Str* repr_of(Vm& vm, Value value) {
  if (value.is_small_int()) return int_repr(vm, value);
  const Nesting nesting(vm);
  MUST(nesting.check("while getting the repr of an object"));
  const Class* type = class_of(vm, value);
  return type->overrides(Special::repr) ? call_text_method(vm, value, Special::repr) : type->native->repr(vm, value);
}

Str* str_of(Vm& vm, Value value) {
  if (value.is_exact<Str>()) return value.as<Str>();
  if (value.is_small_int()) return int_repr(vm, value);
  const Class* type = class_of(vm, value);
  const auto slot = type->native->str;
  if (!type->overrides(Special::str) && (slot == nullptr || slot == object_type.str)) return repr_of(vm, value);
  const Nesting nesting(vm);
  MUST(nesting.check("while getting the str of an object"));
  return type->overrides(Special::str) ? call_text_method(vm, value, Special::str) : slot(vm, value);
}

Str* ascii_of(Vm& vm, Value value) {
  const Str* text = TRY(repr_of(vm, value));
  StrBuilder builder(vm);
  for (std::int64_t index = 0; index < text->length; ++index) {
    const char32_t code = text->at(index);
    if (code < 0x80) {
      builder.append(code);
      continue;
    }
    std::array<char, 12> escape;
    const char* pattern = code <= 0xFF ? "\\x%02x" : code <= 0xFFFF ? "\\u%04x" : "\\U%08x";
    std::snprintf(escape.data(), escape.size(), pattern, static_cast<unsigned>(code));
    builder.append_latin1(escape.data());
  }
  return builder.finish();
}

Str* format_value(Vm& vm, Value value, Str* specification) {
  if (specification->length == 0 && (value.is_exact<Str>() || !value.is_object())) return str_of(vm, value);
  const Class* type = class_of(vm, value);
  if (!type->overrides(Special::format) && type->native->format != nullptr)
    return type->native->format(vm, value, specification);
  const Value text = TRY(call_special(vm, value, Special::format, {specification}));
  if (text.is<Str>()) return text.as<Str>();
  return raise(vm, Error::TypeError, "__format__ must return a str, not {}", type_name(vm, text));
}

ReprGuard::ReprGuard(Vm& vm, Value container) : vm_(vm), is_recursive_(false) {
  List* containers = containers_being_shown(vm);
  for (const Value outer : containers->span()) is_recursive_ = is_recursive_ || outer == container;
  append(vm, containers, container);
}

ReprGuard::~ReprGuard() { --containers_being_shown(vm_)->length; }

}  // namespace viper
