// The builtin functions that ask something of one value: its text, its size, its attributes, its class.

#include "runtime/builtins/builtins.h"
#include "runtime/objects/bytes.h"
#include "runtime/objects/class.h"
#include "runtime/objects/complex.h"
#include "runtime/objects/int.h"
#include "runtime/objects/int_math.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/text.h"
#include "runtime/text/unicode.h"

namespace viper {
namespace {

Value builtin_abs(Vm& vm, Arguments arguments) { return unary_operation(vm, UnaryOperator::absolute, arguments[0]); }

Value builtin_divmod(Vm& vm, Arguments arguments) {
  return binary_operation(vm, BinaryOperator::divmod, arguments[0], arguments[1]);
}

Value builtin_pow(Vm& vm, Arguments arguments) {
  const Value base = arguments[0];
  const Value exponent = arguments[1];
  const Value modulus = arguments[2];
  if (modulus.is_absent_or_none()) return binary_operation(vm, BinaryOperator::power, base, exponent);

  Class* type = class_of(vm, base);
  if (type->spec != &integer_type) {
    const Value method = find_in_class(vm, type, intern(vm, "__pow__"));
    if (method && (type->overrides(BinaryOperator::power) || method.is<Function>())) {
      const Value result = TRY(call_found(vm, method, base, {exponent, modulus}));
      if (!result.is_not_implemented()) return result;
    }
  }
  if (is_int(base) && is_int(exponent) && is_int(modulus)) return int_power_modulo(vm, base, exponent, modulus);
  const auto is_complex = [&](Value operand) { return is_native(vm, operand, complex_type); };
  const auto is_number = [&](Value operand) { return is_int(operand) || operand.is_float() || is_complex(operand); };
  const Value first_inexact = !is_int(base) ? base : !is_int(exponent) ? exponent : modulus;
  if (is_complex(first_inexact) && is_number(base) && is_number(exponent)) {
    for (const Value operand : {base, exponent})
      if (is_int(operand)) MUST(int_to_double(vm, operand));
    return raise(vm, Error::ValueError, "complex modulo");
  }
  if (base.is_float() || exponent.is_float() || modulus.is_float())
    return raise(vm, Error::TypeError, "pow() 3rd argument not allowed unless all arguments are integers");
  return raise(vm, Error::TypeError, "unsupported operand type(s) for ** or pow(): '{}', '{}', '{}'",
               type_name(vm, base), type_name(vm, exponent), type_name(vm, modulus));
}

Value builtin_round(Vm& vm, Arguments arguments) {
  const Value number = arguments[0];
  const Value method = find_special(vm, number, Special::round);
  if (!method) return raise(vm, Error::TypeError, "type {} doesn't define __round__ method", type_name(vm, number));
  if (arguments[1].is_absent_or_none()) return call_found(vm, method, number, {});
  return call_found(vm, method, number, {arguments[1]});
}

Value with_base_prefix(Vm& vm, Value number, int base, const char* prefix) {
  std::string digits = TRY(int_to_digits(vm, TRY(to_index_value(vm, number)), base));
  digits.insert(digits.front() == '-' ? 1 : 0, prefix);
  return new_latin1_str(vm, digits);
}
Value builtin_bin(Vm& vm, Arguments arguments) { return with_base_prefix(vm, arguments[0], 2, "0b"); }
Value builtin_oct(Vm& vm, Arguments arguments) { return with_base_prefix(vm, arguments[0], 8, "0o"); }
Value builtin_hex(Vm& vm, Arguments arguments) { return with_base_prefix(vm, arguments[0], 16, "0x"); }

Value builtin_chr(Vm& vm, Arguments arguments) {
  const std::int64_t code_point = TRY(to_clamped_int64(vm, arguments[0]));
  if (code_point < INT32_MIN || code_point > INT32_MAX)
    return raise(vm, Error::OverflowError, "Python int too large to convert to C int");
  if (code_point < 0 || code_point > unicode::last_code_point)
    return raise(vm, Error::ValueError, "chr() arg not in range(0x110000)");
  return character_str(vm, static_cast<char32_t>(code_point));
}

Value builtin_ord(Vm& vm, Arguments arguments) {
  const Value text = arguments[0];
  std::int64_t length = 0;
  if (text.is<Str>()) {
    length = text.as<Str>()->length;
    if (length == 1) return Value::small_int(text.as<Str>()->at(0));
  } else if (text.is<Bytes>() || text.is<ByteArray>()) {
    const std::string_view bytes = TRY(bytes_of(vm, text));
    length = static_cast<std::int64_t>(bytes.size());
    if (length == 1) return Value::small_int(static_cast<unsigned char>(bytes[0]));
  } else {
    return raise(vm, Error::TypeError, "ord() expected string of length 1, but {} found", type_name(vm, text));
  }
  return raise(vm, Error::TypeError, "ord() expected a character, but string of length {} found", length);
}

Value builtin_repr(Vm& vm, Arguments arguments) { return repr_of(vm, arguments[0]); }
Value builtin_ascii(Vm& vm, Arguments arguments) { return ascii_of(vm, arguments[0]); }

Value builtin_format(Vm& vm, Arguments arguments) {
  const Value specification = arguments[1] ? arguments[1] : vm.empty_str;
  if (!specification.is<Str>())
    return raise(vm, Error::TypeError, "format() argument 2 must be str, not {}", type_name(vm, specification));
  return format_value(vm, arguments[0], specification.as<Str>());
}

Value builtin_len(Vm& vm, Arguments arguments) { return new_int(vm, TRY(length_of(vm, arguments[0]))); }
Value builtin_hash(Vm& vm, Arguments arguments) { return new_int(vm, TRY(hash_of(vm, arguments[0]))); }
Value builtin_id(Vm& vm, Arguments arguments) { return new_unsigned_int(vm, arguments[0].bits()); }
Value builtin_callable(Vm& vm, Arguments arguments) { return Value::boolean(is_callable(vm, arguments[0])); }

Value builtin_isinstance(Vm& vm, Arguments arguments) {
  return Value::boolean(TRY(is_instance_of(vm, arguments[0], arguments[1])));
}
Value builtin_issubclass(Vm& vm, Arguments arguments) {
  return Value::boolean(TRY(is_subclass_of(vm, arguments[0], arguments[1])));
}

Str* attribute_name(Vm& vm, Value name) {
  if (!name.is<Str>())
    return raise(vm, Error::TypeError, "attribute name must be string, not '{}'", type_name(vm, name));
  return intern(vm, exact_str(vm, name.as<Str>()));
}

Value builtin_getattr(Vm& vm, Arguments arguments) {
  Str* name = TRY(attribute_name(vm, arguments[1]));
  if (!arguments[2]) return get_attribute(vm, arguments[0], name);
  const Value found = TRY(find_attribute(vm, arguments[0], name));
  return found ? found : arguments[2];
}

Value builtin_hasattr(Vm& vm, Arguments arguments) {
  Str* name = TRY(attribute_name(vm, arguments[1]));
  return Value::boolean(static_cast<bool>(TRY(find_attribute(vm, arguments[0], name))));
}

// Serves `delattr` too, where the value that is left out reads as empty.
Value builtin_setattr(Vm& vm, Arguments arguments) {
  Str* name = TRY(attribute_name(vm, arguments[1]));
  MUST(set_attribute(vm, arguments[0], name, arguments[2]));
  return Value::none();
}

constexpr FunctionSpec functions[]{
    {"abs(x, /)", builtin_abs},
    {"ascii(obj, /)", builtin_ascii},
    {"bin(number, /)", builtin_bin},
    {"callable(obj, /)", builtin_callable},
    {"chr(i, /)", builtin_chr},
    {"delattr(obj, name, /)", builtin_setattr},
    {"divmod(x, y, /)", builtin_divmod},
    {"format(value, format_spec=, /)", builtin_format},
    {"getattr(object, name, default=, /)", builtin_getattr},
    {"hasattr(obj, name, /)", builtin_hasattr},
    {"hash(obj, /)", builtin_hash},
    {"hex(number, /)", builtin_hex},
    {"id(obj, /)", builtin_id},
    {"isinstance(obj, class_or_tuple, /)", builtin_isinstance},
    {"issubclass(cls, class_or_tuple, /)", builtin_issubclass},
    {"len(obj, /)", builtin_len},
    {"oct(number, /)", builtin_oct},
    {"ord(c, /)", builtin_ord},
    {"pow(base, exp, mod=)", builtin_pow},
    {"repr(obj, /)", builtin_repr},
    {"round(number, ndigits=)", builtin_round},
    {"setattr(obj, name, value, /)", builtin_setattr},
};

}  // namespace

constexpr std::span<const FunctionSpec> value_builtins = functions;

}  // namespace viper
