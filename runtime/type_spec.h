// How a type or module that is written in C++ describes itself.
#pragma once

#include <string_view>

#include "runtime/arguments.h"

namespace viper {

// clang-format off: a table of name, symbol, and the stem of its special methods
#define VIPER_BINARY_OPERATORS(ROW) \
  ROW(add, "+", add) ROW(subtract, "-", sub) ROW(multiply, "*", mul) ROW(divide, "/", truediv) \
  ROW(floor_divide, "//", floordiv) ROW(modulo, "%", mod) ROW(shift_left, "<<", lshift) ROW(shift_right, ">>", rshift) \
  ROW(bit_and, "&", and) ROW(bit_or, "|", or) ROW(bit_xor, "^", xor) ROW(power, "**", pow) \
  ROW(matrix_multiply, "@", matmul) ROW(divmod, "divmod()", divmod)
// clang-format on
enum class BinaryOperator : std::uint8_t { VIPER_BINARY_OPERATORS(VIPER_AS_ENUMERATOR) };
enum class UnaryOperator : std::uint8_t { negate, plus, invert, absolute };
enum class Comparison : std::uint8_t { less, less_equal, equal, not_equal, greater, greater_equal };

template <class... Operators>
constexpr std::uint16_t operator_set(Operators... operators) {
  return static_cast<std::uint16_t>((0U | ... | (1U << static_cast<unsigned>(operators))));
}

template <class T>
constexpr bool apply_comparison(Comparison comparison, const T& left, const T& right) {
  switch (comparison) {
    case Comparison::less: return left < right;
    case Comparison::less_equal: return left <= right;
    case Comparison::equal: return left == right;
    case Comparison::not_equal: return left != right;
    case Comparison::greater: return left > right;
    default: return left >= right;
  }
}

using NativeBody = Value (*)(Vm& vm, Arguments arguments);

enum class MethodKind : std::uint8_t { instance, class_method, static_method };

struct FunctionSpec {
  // Written as in Python, without `self` or default values: "split(sep=, maxsplit=)", "get(key, default=, /)",
  // "sort(*, key=, reverse=)". Calls are checked against it, as is the type of `self`, which arrives as argument 0.
  // Keywords are moved to their positions; what was left out reads as the empty value.
  // With `*args` alone, the rest follow positionally. With `**kwargs`, the keywords arrive as the caller gave them.
  const char* signature;
  // Null for a builtin that is written in Viper, under the same name in runtime/builtins/NAME.vp.
  NativeBody body;
  MethodKind kind = MethodKind::instance;
};

struct PropertySpec {
  const char* name;
  Value (*get)(Vm& vm, Value self);
  bool (*set)(Vm& vm, Value self, Value value) = nullptr;  // an empty value deletes
};

// Every slot that is filled also appears to scripts as its special methods. `self` is always an instance of the
// type or of a subclass. Null slots are inherited from `base`, so fill them in with designated initialisers.
struct TypeSpec {
  const char* name;                // "list", or with a module, "collections.deque"
  const TypeSpec* base = nullptr;  // null for `object`
  Layout layout = Layout::native;
  bool can_subclass = false;
  bool has_attributes = false;  // whether instances of the type itself take attributes
  bool is_unhashable = false;
  bool is_generic = false;  // allows `type[argument]`

  void (*trace)(Object* self, Tracer& tracer) = nullptr;
  void (*destroy)(Vm& vm, Object* self) = nullptr;      // see Heap::destroy_on_death
  void (*forget_dead)(Vm& vm, Object* self) = nullptr;  // see Heap::track_weak_holder

  // `__new__` and `__init__`, without the class or instance among the arguments. Use `bind_native` to check them.
  Value (*construct)(Vm& vm, Class* type, Arguments arguments) = nullptr;
  bool (*initialize)(Vm& vm, Value self, Arguments arguments) = nullptr;

  Str* (*repr)(Vm& vm, Value self) = nullptr;
  Str* (*str)(Vm& vm, Value self) = nullptr;
  Str* (*format)(Vm& vm, Value self, Str* specification) = nullptr;
  Result<std::int64_t> (*hash)(Vm& vm, Value self) = nullptr;
  Result<bool> (*truth)(Vm& vm, Value self) = nullptr;
  Value (*compare)(Vm& vm, Comparison comparison, Value self, Value other) = nullptr;  // or NotImplemented

  // Either operand may be the one of this type. Gives NotImplemented for operands that it does not know.
  Value (*binary)(Vm& vm, BinaryOperator operation, Value left, Value right) = nullptr;
  std::uint16_t binary_operators = 0;  // an `operator_set`
  Value (*in_place)(Vm& vm, BinaryOperator operation, Value self, Value right) = nullptr;
  std::uint16_t in_place_operators = 0;
  Value (*unary)(Vm& vm, UnaryOperator operation, Value self) = nullptr;
  std::uint16_t unary_operators = 0;

  Result<std::int64_t> (*length)(Vm& vm, Value self) = nullptr;
  Value (*get_item)(Vm& vm, Value self, Value key) = nullptr;
  bool (*set_item)(Vm& vm, Value self, Value key, Value value) = nullptr;  // an empty value deletes
  Result<bool> (*contains)(Vm& vm, Value self, Value item) = nullptr;
  Value (*iterate)(Vm& vm, Value self) = nullptr;  // a type with `next` and no `iterate` gives itself
  Value (*next)(Vm& vm, Value self) = nullptr;     // an item, `Value::exhausted()`, or a failure

  Value (*call)(Vm& vm, Value self, Arguments arguments) = nullptr;
  // Replace the usual attribute rules, as `__getattribute__` and `__setattr__` do.
  Value (*get_attribute)(Vm& vm, Value self, Str* name) = nullptr;
  bool (*set_attribute)(Vm& vm, Value self, Str* name, Value value) = nullptr;
  // `__get__` (the instance is empty when read from the class) and `__set__` (an empty value deletes).
  Value (*descriptor_get)(Vm& vm, Value self, Value instance, Class* owner) = nullptr;
  bool (*descriptor_set)(Vm& vm, Value self, Value instance, Value value) = nullptr;

  // Other special methods (`__index__`, `__enter__`, `__reversed__`...) are ordinary entries here.
  std::span<const FunctionSpec> methods = {};
  std::span<const FunctionSpec> more_methods = {};  // for a type whose methods fill two files
  std::span<const PropertySpec> properties = {};
};

#define VIPER_DECLARE_TYPE(name) extern const TypeSpec name##_type;
VIPER_CORE_TYPES(VIPER_DECLARE_TYPE)

struct ModuleSpec {
  const char* name;
  std::span<const FunctionSpec> functions = {};
  std::span<const TypeSpec* const> types = {};
  bool (*initialize)(Vm& vm, Module* module) = nullptr;  // adds constants and the like
};

// Checks arguments against a signature as FunctionSpec describes, and puts one value for each parameter in `bound`.
// The signature is a literal: it is parsed once, and known by its address.
[[nodiscard]] bool bind_native(Vm& vm, const char* signature, Arguments arguments, std::span<Value> bound);

}  // namespace viper
