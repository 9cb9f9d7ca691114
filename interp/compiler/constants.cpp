// Converts between literals, Constants and heap values, and folds operators on them.
#include "interp/compiler/constants.h"

#include <charconv>
#include <utility>

#include "interp/compiler/compile.h"
#include "interp/syntax/unparse.h"
#include "runtime/objects/bytes.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/float.h"
#include "runtime/objects/int.h"
#include "runtime/objects/set.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/text.h"
#include "runtime/stop.h"

namespace viper {
namespace {

using Type = Constant::Type;

Value big_int_of(Vm& vm, std::string_view text, int base) {
  if (!text.starts_with('-')) return int_from_digits(vm, text, base);
  return int_binary(vm, BinaryOperator::subtract, Value::small_int(0), TRY(int_from_digits(vm, text.substr(1), base)));
}

bool looks_like_name(std::string_view text) {
  for (const char byte : text) {
    const bool is_letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
    const bool is_ascii = static_cast<unsigned char>(byte) < 0x80;
    if (is_ascii && !is_letter && byte != '_' && (byte < '0' || byte > '9')) return false;
  }
  return true;
}

Tuple* tuple_of(Vm& vm, const std::vector<Constant>& items, Dict* globals) {
  if (items.empty()) return vm.empty_tuple;
  Tuple* tuple = allocate_tuple(vm, static_cast<std::int64_t>(items.size()));
  std::int64_t index = 0;
  for (const Constant& item : items) tuple->set(index++, TRY(value_of_constant(vm, item, globals)));
  return tuple;
}

// CPython builds a constant set a second time from its own items, which shows in the order of iteration.
Set* frozenset_of(Vm& vm, Tuple* items) {
  Set* first = new_set(vm, Layout::frozenset);
  MUST(set_update(vm, first, items));
  Set* second = new_set(vm, Layout::frozenset);
  MUST(set_update(vm, second, TRY(to_tuple(vm, first))));
  return second;
}

}  // namespace

Value value_of_constant(Vm& vm, const Constant& constant, Dict* globals) {
  switch (constant.type) {
    case Type::immediate: return Value::from_bits(constant.bits);
    case Type::big_int: return big_int_of(vm, constant.text, static_cast<int>(constant.bits));
    case Type::imaginary: return new_complex(vm, 0, std::bit_cast<double>(constant.bits));
    case Type::str: return looks_like_name(constant.text) ? intern(vm, constant.text) : new_str(vm, constant.text);
    case Type::bytes: return new_bytes(vm, constant.text);
    case Type::tuple: return tuple_of(vm, constant.items, globals);
    case Type::frozenset: return frozenset_of(vm, TRY(tuple_of(vm, constant.items, globals)));
    default: return globals;
  }
}

namespace compiler {
namespace {

using syntax::Expression;
using syntax::ExpressionKind;

// Keeps folding linear, although it is tried again at each level of an expression.
constexpr int max_folding_depth = 32;
constexpr std::int64_t max_folded_exponent = 256;
constexpr std::int64_t max_folded_length = 4096;

Constant make_constant(Type type, std::uint64_t bits, std::string_view text = {}) {
  return {.type = type, .bits = bits, .text = std::string(text), .items = {}};
}

Constant integer_constant(const syntax::IntegerLiteral& literal) {
  std::int64_t number = 0;
  const auto parsed = std::from_chars(literal.digits.begin(), literal.digits.end(), number, literal.base);
  if (parsed.ec == std::errc{} && Value::fits_small_int(number)) return int_constant(number);
  return make_constant(Type::big_int, literal.base, literal.digits);
}

// Keeps what a trial computation raises from reaching the caller.
class Trial {
 public:
  explicit Trial(Vm& vm) : vm_(vm), pending_(std::exchange(vm.execution.pending, nullptr)) {}
  ~Trial() {
    abandon_attempt(vm_);
    vm_.execution.pending = pending_;
  }
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

 private:
  Vm& vm_;
  Exception* pending_;
};

std::optional<Constant> constant_of(Vm& vm, Value value) {
  if (!value) return std::nullopt;
  if (!value.is_object()) return immediate_constant(value);
  if (value.is<Str>()) return str_constant(to_utf8(value.as<Str>()));
  if (!value.is<BigInt>()) return std::nullopt;
  Result<std::string> digits = int_to_digits(vm, value, 16);
  if (digits.failed()) return std::nullopt;
  return make_constant(Type::big_int, 16, *digits);
}

bool is_cheap_operand(const Constant& constant) {
  constexpr std::size_t max_text_size = 256;
  const bool is_scalar =
      constant.type == Type::immediate || constant.type == Type::big_int || constant.type == Type::str;
  return is_scalar && constant.text.size() <= max_text_size;
}

bool has_small_result(BinaryOperator operation, Value left, Value right) {
  if (left.is<Str>() && operation == BinaryOperator::multiply) {
    return right.is_small_int() && right.as_small_int() <= max_folded_length / (left.as<Str>()->length + 1);
  }
  if (left.is<Str>() || right.is<Str>()) return operation == BinaryOperator::add;
  if (operation != BinaryOperator::power && operation != BinaryOperator::shift_left) return true;
  return right.is_float() || (right.is_small_int() && right.as_small_int() <= max_folded_exponent && !left.is_object());
}

class Folder {
 public:
  explicit Folder(Vm& vm) : vm_(vm) {}

  std::optional<Constant> fold(const Expression& expression, int depth) {
    using enum ExpressionKind;
    if (depth > max_folding_depth) return std::nullopt;
    switch (expression.kind) {
      case none: return Constant{};
      case true_: return immediate_constant(Value::boolean(true));
      case false_: return immediate_constant(Value::boolean(false));
      case ellipsis: return immediate_constant(Value::ellipsis());
      case integer: return integer_constant(expression.as<syntax::IntegerLiteral>());
      case floating: return immediate_constant(Value::floating(expression.as<syntax::FloatLiteral>().value));
      case imaginary:
        return make_constant(Type::imaginary,
                             std::bit_cast<std::uint64_t>(expression.as<syntax::FloatLiteral>().value));
      case string: return str_constant(expression.as<syntax::StringLiteral>().value);
      case bytes: return make_constant(Type::bytes, 0, expression.as<syntax::StringLiteral>().value);
      case tuple: return fold_items(expression.as<syntax::Sequence>().items, Type::tuple, depth + 1);
      case unary: return fold_unary(expression.as<syntax::Unary>(), depth + 1);
      case binary: return fold_binary(expression.as<syntax::Binary>(), depth + 1);
      case name:
        if (expression.as<syntax::Name>().identifier != "__debug__") return std::nullopt;
        return immediate_constant(Value::boolean(true));
      default: return std::nullopt;
    }
  }

  std::optional<Constant> fold_items(const syntax::Expressions& items, Type type, int depth) {
    Constant result = empty_constant(type);
    for (const Expression* item : items) {
      std::optional<Constant> folded = fold(*item, depth);
      if (!folded) return std::nullopt;
      result.items.push_back(std::move(*folded));
    }
    return result;
  }

 private:
  Value operand_value(const Expression& expression, int depth) {
    const std::optional<Constant> folded = fold(expression, depth);
    return folded && is_cheap_operand(*folded) ? value_of_constant(vm_, *folded, nullptr) : Value();
  }

  std::optional<Constant> fold_unary(const syntax::Unary& unary, int depth) {
    const Trial trial(vm_);
    const Value operand = operand_value(*unary.operand, depth);
    if (!operand) return std::nullopt;
    return constant_of(vm_, unary_operation(vm_, static_cast<UnaryOperator>(unary.operation), operand));
  }

  std::optional<Constant> fold_binary(const syntax::Binary& binary, int depth) {
    const Trial trial(vm_);
    const BinaryOperator operation = runtime_operator(binary.operation);
    const Value right = operand_value(*binary.right, depth);
    const Value left = right ? operand_value(*binary.left, depth) : Value();
    if (!left || !has_small_result(operation, left, right)) return std::nullopt;
    return constant_of(vm_, binary_operation(vm_, operation, left, right));
  }

  Vm& vm_;
};

class ReprSpeller : public syntax::LiteralSpeller {
 public:
  explicit ReprSpeller(Vm& vm) : vm_(vm) {}

  std::string spell(const Expression& literal) override {
    const Trial trial(vm_);
    const Value value = value_of_constant(vm_, fold(vm_, literal).value_or(Constant{}), nullptr);
    const Str* text = value ? repr_of(vm_, value) : nullptr;
    if (text == nullptr) fail(literal.span, "this literal is too large for an annotation");
    return to_utf8(text);
  }

 private:
  Vm& vm_;
};

}  // namespace

Constant immediate_constant(Value value) { return make_constant(Type::immediate, value.bits()); }
Constant int_constant(std::int64_t small) { return immediate_constant(Value::small_int(small)); }
Constant str_constant(std::string_view text) { return make_constant(Type::str, 0, text); }
Constant empty_constant(Type type) { return make_constant(type, 0); }

std::string identity_of(const Constant& constant) {
  const auto bytes_of_word = [](const std::uint64_t& word) {
    return std::string_view(reinterpret_cast<const char*>(&word), sizeof word);
  };
  std::string identity(1, static_cast<char>(constant.type));
  identity.append(bytes_of_word(constant.bits)).append(constant.text);
  for (const Constant& item : constant.items) {
    const std::string inner = identity_of(item);
    identity.append(bytes_of_word(inner.size())).append(inner);
  }
  return identity;
}

BinaryOperator runtime_operator(syntax::BinaryOperator operation) {
  static_assert(static_cast<int>(syntax::BinaryOperator::matrix_multiply) ==
                static_cast<int>(BinaryOperator::matrix_multiply));
  return static_cast<BinaryOperator>(operation);
}

std::optional<Constant> fold(Vm& vm, const Expression& expression) { return Folder(vm).fold(expression, 0); }

std::optional<Constant> fold_items(Vm& vm, const syntax::Expressions& items, Type type) {
  return Folder(vm).fold_items(items, type, 0);
}

std::optional<bool> constant_truth(Vm& vm, const Constant& constant) {
  if (constant.type != Type::immediate) return std::nullopt;
  return *truth_of(vm, Value::from_bits(constant.bits));
}

std::string source_text(Vm& vm, const Expression& expression, syntax::NestingLimit& nesting) {
  ReprSpeller speller(vm);
  return unparse(expression, speller, nesting);
}

}  // namespace compiler
}  // namespace viper
