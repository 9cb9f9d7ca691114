#include "jit/trace/execute.h"

#include <cmath>
#include <cstring>

#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"

namespace viper::jit {
namespace {

Word call_native_body(Vm& vm, std::span<const Word> arguments) {
  auto* keywords = std::bit_cast<Tuple*>(arguments[1]);
  const std::size_t count = arguments.size() - 2 - (keywords != nullptr ? keywords->length : 0);
  const auto* values = reinterpret_cast<const Value*>(arguments.data() + 2);
  return std::bit_cast<NativeBody>(arguments[0])(vm, {values, count, keywords}).bits();
}

Word truncate(double number) {
  constexpr double limit = 0x1p63;
  return word_of(number >= -limit && number < limit ? static_cast<std::int64_t>(number) : INT64_MIN);
}

Word uint_of(Value value) {
  Word number = 0;
  int_to_uint64(value, number);
  return number;
}

Word wide_int_of(Value value) {
  std::int64_t number = 0;
  int_to_int64(value, number);
  return word_of(number);
}

}  // namespace

// Arguments travel in registers, and a callee ignores those that it has no parameter for.
Word call_helper(Vm& vm, const Helper& helper, std::span<const Word> arguments) {
  if (helper.convention == Helper::Convention::native) return call_native_body(vm, arguments);
  std::array<Word, 6> words{};
  std::size_t count = 0;
  if (helper.convention == Helper::Convention::with_vm) words[count++] = word_of(&vm);
  for (const Word argument : arguments) words[count++] = argument;
  if (helper.result == Type::floating) {
    const auto function = reinterpret_cast<double (*)(double, double)>(helper.address);
    return word_of(function(std::bit_cast<double>(words[0]), std::bit_cast<double>(words[1])));
  }
  const auto function = reinterpret_cast<Word (*)(Word, Word, Word, Word, Word, Word)>(helper.address);
  return function(words[0], words[1], words[2], words[3], words[4], words[5]);
}

bool is_uint(Value value) {
  Word number = 0;
  return is_exact_int(value) && int_to_uint64(value, number);
}

bool is_wide_int(Value value) {
  std::int64_t number = 0;
  return is_exact_int(value) && int_to_int64(value, number);
}

bool overflows(Opcode checked, Word left, Word right) {
  const auto first = static_cast<std::int64_t>(left);
  const auto second = static_cast<std::int64_t>(right);
  std::int64_t result = 0;
  if (checked == Opcode::int_add_checked) return __builtin_add_overflow(first, second, &result);
  if (checked == Opcode::int_subtract_checked) return __builtin_sub_overflow(first, second, &result);
  return __builtin_mul_overflow(first, second, &result);
}

Word compute(Opcode opcode, std::span<const Word> arguments, Word descriptor) {
  const Word left = arguments[0];
  const Word right = arguments.size() > 1 ? arguments[1] : 0;
  const auto first = static_cast<std::int64_t>(left);
  const auto second = static_cast<std::int64_t>(right);
  const auto x = std::bit_cast<double>(left);
  const auto y = std::bit_cast<double>(right);
  switch (opcode) {
    case Opcode::int_add:
    case Opcode::int_add_checked: return left + right;
    case Opcode::int_subtract:
    case Opcode::int_subtract_checked: return left - right;
    case Opcode::int_multiply:
    case Opcode::int_multiply_checked: return left * right;
    case Opcode::uint_multiply_high: return static_cast<Word>(static_cast<unsigned __int128>(left) * right >> 64);
    // A trace that is certain to leave before it gets here may still ask.
    case Opcode::int_floor_divide: return second > 0 ? floor_divide(first, second) : 0;
    case Opcode::int_modulo: return second > 0 ? floor_modulo(first, second) : 0;
    case Opcode::int_and: return left & right;
    case Opcode::int_or: return left | right;
    case Opcode::int_xor: return left ^ right;
    case Opcode::int_shift_left: return left << (right & 63);
    case Opcode::uint_shift_right: return left >> (right & 63);
    case Opcode::int_shift_right: return first >> (right & 63);
    case Opcode::int_less: return first < second;
    case Opcode::int_less_equal: return first <= second;
    case Opcode::int_equal:
    case Opcode::same: return left == right;
    case Opcode::int_not_equal: return left != right;
    case Opcode::uint_less: return left < right;
    case Opcode::float_less: return x < y;
    case Opcode::float_less_equal: return x <= y;
    case Opcode::float_equal: return x == y;
    case Opcode::int_select: return left != 0 ? right : arguments[2];
    case Opcode::float_add: return word_of(x + y);
    case Opcode::float_subtract: return word_of(x - y);
    case Opcode::float_multiply: return word_of(x * y);
    case Opcode::float_divide: return word_of(x / y);
    case Opcode::float_minimum: return x < y ? left : right;
    case Opcode::float_maximum: return x > y ? left : right;
    case Opcode::float_negate: return word_of(-x);
    case Opcode::float_absolute: return word_of(std::fabs(x));
    case Opcode::float_square_root: return word_of(std::sqrt(x));
    case Opcode::float_floor: return word_of(std::floor(x));
    case Opcode::int_to_float: return word_of(static_cast<double>(first));
    case Opcode::float_to_int: return truncate(x);
    case Opcode::single_to_float: return word_of(double{std::bit_cast<float>(static_cast<std::uint32_t>(left))});
    case Opcode::float_to_single: return std::bit_cast<std::uint32_t>(static_cast<float>(x));
    case Opcode::box_small_int: return Value::small_int(first).bits();
    case Opcode::box_float: return Value::floating(x).bits();
    case Opcode::box_bool: return Value::boolean(left != 0).bits();
    case Opcode::unbox_int:
    case Opcode::unbox_wide_int: return wide_int_of(Value::from_bits(left));
    case Opcode::unbox_uint: return uint_of(Value::from_bits(left));
    case Opcode::unbox_float: return word_of(Value::from_bits(left).as_float());
    case Opcode::unbox_bool: return left & 1;
    default: return left + descriptor;  // interior
  }
}

Word box(Vm& vm, Opcode opcode, Word unboxed) {
  if (opcode == Opcode::box_int) return new_int(vm, static_cast<std::int64_t>(unboxed)).bits();
  if (opcode == Opcode::box_uint) return new_unsigned_int(vm, unboxed).bits();
  return opcode == Opcode::box_character ? word_of(vm.characters[unboxed]) : compute(opcode, {&unboxed, 1}, 0);
}

Object* allocate_object(Vm& vm, Allocation allocation) {
  return vm.heap.allocate(allocation.size, allocation.header());
}

Word load_from(Word base, Place place) {
  const char* address = std::bit_cast<const char*>(base) + place.offset;
  Word word = 0;
  place.size == sizeof(Word) ? std::memcpy(&word, address, sizeof(Word)) : std::memcpy(&word, address, place.size);
  return word;
}

void store_at(Word base, Place place, Word word) {
  char* address = std::bit_cast<char*>(base) + place.offset;
  place.size == sizeof(Word) ? std::memcpy(address, &word, sizeof(Word)) : std::memcpy(address, &word, place.size);
}

Word execute(Vm& vm, const ResOperation& operation, std::span<const Word> arguments) {
  if (is_box(operation.opcode)) return box(vm, operation.opcode, arguments[0]);
  if (operation.effect() == Effect::pure) return compute(operation.opcode, arguments, operation.word);
  const auto place = operation.descriptor<Place>();
  auto* object = std::bit_cast<Object*>(arguments.empty() ? 0 : arguments[0]);
  switch (operation.opcode) {
    case Opcode::load: return load_from(arguments[0], place);
    case Opcode::load_element: return load_from(arguments[0] + arguments[1] * place.size, place);
    case Opcode::store: store_at(arguments[0], place, arguments[1]); break;
    case Opcode::store_element: store_at(arguments[0] + arguments[1] * place.size, place, arguments[2]); break;
    case Opcode::write_barrier: write_barrier(object, Value::from_bits(arguments[1])); break;
    case Opcode::set_shape: object->shape = operation.descriptor<KnownShape>().id; break;
    case Opcode::widen_list: object->flags |= operation.word; break;
    case Opcode::reserve_list:
      if (arguments[1] == arguments[2])
        grow_list(vm, static_cast<List*>(object), static_cast<std::int64_t>(arguments[1]) + 1);
      break;
    case Opcode::allocate: return word_of(allocate_object(vm, operation.descriptor<Allocation>()));
    case Opcode::call: {
      vm.execution.depth_left -= operation.depth;
      const Word result = call_helper(vm, *operation.descriptor<const Helper*>(), arguments);
      vm.execution.depth_left += operation.depth;
      return result;
    }
    default: break;
  }
  return 0;
}

bool guard_holds(const ResOperation& guard, std::span<const Word> arguments) {
  if (arguments.empty()) return guard.opcode != Opcode::exit;
  const Value value = Value::from_bits(arguments[0]);
  switch (guard.opcode) {
    case Opcode::guard_true:
    case Opcode::guard_no_exception: return arguments[0] != 0;
    case Opcode::guard_false:
    case Opcode::guard_exception: return arguments[0] == 0;
    case Opcode::guard_value: return arguments[0] == arguments[1];
    case Opcode::guard_kind: return (kind_bit_of(value) & guard.word) != 0;
    case Opcode::guard_shape_or_none:
      if (value.is_none()) return true;
      [[fallthrough]];
    case Opcode::guard_shape: return value.is_object() && value.as_object()->shape == guard.descriptor<KnownShape>().id;
    case Opcode::guard_int: return value.is_small_int();
    case Opcode::guard_wide_int: return is_wide_int(value);
    case Opcode::guard_uint: return is_uint(value);
    case Opcode::guard_small: return Value::fits_small_int(static_cast<std::int64_t>(arguments[0]));
    default: return true;
  }
}

}  // namespace viper::jit
