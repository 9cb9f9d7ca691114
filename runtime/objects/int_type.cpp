// The classes int and bool.
#include <cstring>

#include "runtime/objects/big_int.h"
#include "runtime/objects/bytes.h"
#include "runtime/objects/number_format.h"
#include "runtime/objects/number_parse.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/operators.h"

namespace viper {
namespace {

static_assert(std::endian::native == std::endian::little, "limbs are read and written as bytes");

Value parse_with_base(Vm& vm, Value source, Value base_argument) {
  if (!source) return raise(vm, Error::TypeError, "int() missing string argument");
  const std::int64_t base = TRY(to_clamped_int64(vm, base_argument));
  if ((base != 0 && base < 2) || base > 36)
    return raise(vm, Error::ValueError, "int() base must be >= 2 and <= 36, or 0");
  std::string text;
  if (!(source.is<Str>() || source.is<Bytes>() || source.is<ByteArray>()) || !read_number_text(vm, source, text))
    return raise(vm, Error::TypeError, "int() can't convert non-string with explicit base");
  return parse_int(vm, text, static_cast<int>(base), source);
}

Value construct_int(Vm& vm, Class* type, Arguments arguments) {
  std::array<Value, 2> bound{arguments[0]};
  if (arguments.count > 1 || arguments.keywords != nullptr)
    MUST(bind_native(vm, "int(x=, /, base=)", arguments, bound));
  const auto [source, base] = bound;
  Value integer = Value::small_int(0);
  if (source || base) integer = TRY(base ? parse_with_base(vm, source, base) : convert_to_int(vm, source));
  if (type->spec == &integer_type) return integer;

  const IntView view(integer);
  const std::size_t bytes = static_cast<std::size_t>(view.size) * sizeof(Limb);
  auto* instance = allocate_instance<BigInt>(vm, type, bytes);
  instance->signed_size = view.is_negative ? -view.size : view.size;
  std::memcpy(instance->limbs(), view.limbs, bytes);
  return instance;
}

Value compare_int(Vm&, Comparison comparison, Value self, Value other) {
  if (!is_int(other)) return Value::not_implemented();
  return Value::boolean(apply_comparison(comparison, int_compare(self, other), 0));
}

Value binary_on_bool(Vm& vm, BinaryOperator operation, Value left, Value right) {
  return is_int(left) && is_int(right) ? int_binary(vm, operation, left, right) : Value::not_implemented();
}

// `int.__and__(True, True)` is 1.
Value binary_on_int(Vm& vm, BinaryOperator operation, Value left, Value right) {
  return binary_on_bool(vm, operation, left.is_bool() ? Value::small_int(left.as_bool()) : left, right);
}

Value unary_on_int(Vm& vm, UnaryOperator operation, Value self) {
  switch (operation) {
    case UnaryOperator::negate: return int_negate(vm, self);
    case UnaryOperator::plus: return exact_int(vm, self);
    case UnaryOperator::invert: return int_binary(vm, BinaryOperator::subtract, Value::small_int(-1), self);
    default: return int_absolute(vm, self);
  }
}

Value itself(Vm& vm, Arguments arguments) { return exact_int(vm, arguments[0]); }
Value as_float(Vm& vm, Arguments arguments) { return Value::floating(TRY(int_to_double(vm, arguments[0]))); }
Value new_arguments(Vm& vm, Arguments arguments) { return new_tuple(vm, {exact_int(vm, arguments[0])}); }
Value as_integer_ratio(Vm& vm, Arguments arguments) {
  return new_tuple(vm, {exact_int(vm, arguments[0]), Value::small_int(1)});
}

Value round(Vm& vm, Arguments arguments) {
  return round_int(vm, arguments[0], arguments[1] ? TRY(to_clamped_int64(vm, arguments[1])) : 0);
}

// Stands in for the slot's own `__pow__`, which takes no modulus.
Value power_method(Vm& vm, Arguments arguments) {
  if (arguments[2].is_absent_or_none()) return binary_on_int(vm, BinaryOperator::power, arguments[0], arguments[1]);
  if (!is_int(arguments[1]) || !is_int(arguments[2])) return Value::not_implemented();
  return int_power_modulo(vm, arguments[0], arguments[1], arguments[2]);
}

Value bit_length(Vm&, Arguments arguments) { return Value::small_int(int_bit_length(arguments[0])); }

Value bit_count(Vm&, Arguments arguments) {
  const IntView view(arguments[0]);
  std::int64_t count = 0;
  for (std::int64_t index = 0; index < view.size; ++index) count += std::popcount(view.limbs[index]);
  return Value::small_int(count);
}

Result<bool> is_big_endian(Vm& vm, const char* function, Value order) {
  if (!order) return true;
  if (!order.is<Str>())
    return raise(vm, Error::TypeError, "{}() argument 'byteorder' must be str, not {}", function, type_name(vm, order));
  if (str_equal(order.as<Str>(), "big")) return true;
  if (str_equal(order.as<Str>(), "little")) return false;
  return raise(vm, Error::ValueError, "byteorder must be either 'little' or 'big'");
}

void negate_twos_complement(char* little_endian, std::size_t count) {
  bool carry = true;
  for (std::size_t index = 0; index < count; ++index) {
    little_endian[index] = static_cast<char>(~little_endian[index] + (carry ? 1 : 0));
    carry = carry && little_endian[index] == 0;
  }
}

Value to_bytes(Vm& vm, Arguments arguments) {
  const std::int64_t length = arguments[1] ? TRY(to_int64(vm, arguments[1])) : 1;
  const bool big_endian = TRY(is_big_endian(vm, "to_bytes", arguments[2]));
  const bool is_signed = arguments[3] && TRY(truth_of(vm, arguments[3]));
  if (length < 0) return raise(vm, Error::ValueError, "length argument must be non-negative");
  const IntView view(arguments[0]);
  if (view.is_negative && !is_signed) return raise(vm, Error::OverflowError, "can't convert negative int to unsigned");
  const auto count = static_cast<std::size_t>(length);
  MUST(check_allocation(vm, count, 2));
  const auto used = static_cast<std::size_t>((view.bit_length() + 7) / 8);
  const auto too_big = [&] { return raise(vm, Error::OverflowError, "int too big to convert"); };
  // CPython lets -1, which is all sign, fit in no bytes.
  if (count == 0 && view.is_negative && view.bit_length() == 1) return new_bytes(vm, "");
  if (used > count) return too_big();

  std::string bytes(count, '\0');
  std::memcpy(bytes.data(), view.limbs, used);
  if (view.is_negative) negate_twos_complement(bytes.data(), count);
  if (is_signed && count > 0 && ((bytes.back() & 0x80) != 0) != view.is_negative) return too_big();
  return new_bytes(vm, big_endian ? std::string(bytes.rbegin(), bytes.rend()) : bytes);
}

Value from_bytes(Vm& vm, Arguments arguments) {
  const bool big_endian = TRY(is_big_endian(vm, "from_bytes", arguments[2]));
  const bool is_signed = arguments[3] && TRY(truth_of(vm, arguments[3]));
  Value source = arguments[1];
  if (!source.is_exact<Bytes>() && !source.is_exact<ByteArray>()) {
    // `bytes(5)` would be five zeros.
    if (source.is<Str>() || (!is_iterable(vm, source) && !find_special(vm, source, Special::to_bytes)))
      return raise(vm, Error::TypeError, "cannot convert '{}' object to bytes", type_name(vm, source));
    source = TRY(call(vm, core_class(vm, Layout::bytes), {source}));
  }
  MUST(check_int_bits(vm, 8 * static_cast<double>(TRY(bytes_of(vm, source)).size())));
  const std::string_view bytes = TRY(bytes_of(vm, source));
  const std::size_t count = bytes.size();
  IntBuilder builder(vm, static_cast<std::int64_t>(count / 8 + 1));
  builder.limbs()[count / 8] = 0;
  char* target = reinterpret_cast<char*>(builder.limbs());
  for (std::size_t index = 0; index < count; ++index) target[index] = bytes[big_endian ? count - 1 - index : index];
  const bool is_negative = is_signed && count > 0 && (target[count - 1] & 0x80) != 0;
  if (is_negative) negate_twos_complement(target, count);
  const Value integer = builder.finish(is_negative);
  return arguments[0].as<Class>()->spec == &integer_type ? integer : call(vm, arguments[0], {integer});
}

constexpr FunctionSpec int_methods[] = {
    {"__ceil__()", itself},
    {"__float__()", as_float},
    {"__floor__()", itself},
    {"__getnewargs__()", new_arguments},
    {"__index__()", itself},
    {"__int__()", itself},
    {"__pow__(value, mod=, /)", power_method},
    {"__round__(ndigits=, /)", round},
    {"__trunc__()", itself},
    {"as_integer_ratio()", as_integer_ratio},
    {"bit_count()", bit_count},
    {"bit_length()", bit_length},
    {"conjugate()", itself},
    {"from_bytes(bytes, byteorder=, *, signed=)", from_bytes, MethodKind::class_method},
    {"to_bytes(length=, byteorder=, *, signed=)", to_bytes},
};

constexpr PropertySpec int_properties[] = {
    {"real", exact_int},
    {"imag", [](Vm&, Value) { return Value::small_int(0); }},
    {"numerator", exact_int},
    {"denominator", [](Vm&, Value) { return Value::small_int(1); }},
};

constexpr std::uint16_t int_operators = [] {
  using enum BinaryOperator;
  return operator_set(add, subtract, multiply, divide, BinaryOperator::floor_divide, modulo, shift_left, shift_right,
                      bit_and, bit_or, bit_xor, power, divmod);
}();

Value construct_bool(Vm& vm, Class*, Arguments arguments) {
  std::array<Value, 1> bound{arguments[0]};
  if (arguments.count > 1 || arguments.keywords != nullptr) MUST(bind_native(vm, "bool(x=, /)", arguments, bound));
  return Value::boolean(bound[0] && TRY(truth_of(vm, bound[0])));
}

Value convert_truncated(Vm& vm, Value truncated) {
  if (has_index(vm, truncated)) return to_index_value(vm, truncated);
  return raise(vm, Error::TypeError, "__trunc__ returned non-Integral (type {})", type_name(vm, truncated));
}

}  // namespace

Value convert_to_int(Vm& vm, Value value) {
  if (value.is_float()) return int_from_double(vm, value.as_float());
  if (is_exact_int(value) || value.is_bool()) return exact_int(vm, value);
  if (value.is_exact<Str>()) {
    const Str* text = value.as<Str>();
    if (text->length == 1 && text->at(0) - '0' < 10) return Value::small_int(text->at(0) - '0');
    return parse_int(vm, to_ascii_number(text), 10, value);
  }
  if (const Value method = find_special(vm, value, Special::to_int)) {
    const Value result = TRY(call_found(vm, method, value, {}));
    if (is_int(result)) return exact_int(vm, result);
    return raise(vm, Error::TypeError, "__int__ returned non-int (type {})", type_name(vm, result));
  }
  if (has_index(vm, value)) return to_index_value(vm, value);
  if (const Value method = find_special(vm, value, Special::trunc))
    return convert_truncated(vm, TRY(call_found(vm, method, value, {})));
  if (std::string text; read_number_text(vm, value, text)) return parse_int(vm, text, 10, value);
  return raise(vm, Error::TypeError, "int() argument must be a string, a bytes-like object or a real number, not '{}'",
               type_name(vm, value));
}

constinit const TypeSpec integer_type{
    .name = "int",
    .layout = Layout::integer,
    .can_subclass = true,
    .construct = construct_int,
    .repr = int_repr,
    .format = format_int,
    .hash = [](Vm&, Value self) -> Result<std::int64_t> { return int_hash(self); },
    .truth = [](Vm&, Value self) -> Result<bool> { return int_sign(self) != 0; },
    .compare = compare_int,
    .binary = binary_on_int,
    .binary_operators = int_operators,
    .unary = unary_on_int,
    .unary_operators =
        operator_set(UnaryOperator::negate, UnaryOperator::plus, UnaryOperator::invert, UnaryOperator::absolute),
    .methods = int_methods,
    .properties = int_properties,
};

constinit const TypeSpec boolean_type{
    .name = "bool",
    .base = &integer_type,
    .layout = Layout::boolean,
    .construct = construct_bool,
    .repr = [](Vm& vm, Value self) { return new_latin1_str(vm, self.as_bool() ? "True" : "False"); },
    .binary = binary_on_bool,
    .binary_operators = int_operators,
};

}  // namespace viper
