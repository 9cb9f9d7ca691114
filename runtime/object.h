// The one-word header of every heap object, and the field type that runs the write barrier.
#pragma once

#include <type_traits>

#include "runtime/result.h"

namespace viper {

// The types that the interpreter or the JIT look inside. Each row is a Layout, a fixed ShapeId for the exact type,
// and a `TypeSpec` called NAME_type. Any other C++ type has the layout `native` and needs no row.
// clang-format off
#define VIPER_CORE_TYPES(ROW) \
  ROW(object) ROW(none) ROW(boolean) ROW(integer) ROW(floating) ROW(not_implemented) ROW(ellipsis) ROW(str) ROW(bytes) \
  ROW(bytearray) ROW(tuple) ROW(list) ROW(dict) ROW(set) ROW(frozenset) ROW(range) ROW(slice) ROW(list_iterator) \
  ROW(tuple_iterator) ROW(str_iterator) ROW(range_iterator) ROW(list_reverse_iterator) ROW(dict_keys) ROW(dict_values) \
  ROW(dict_items) ROW(dict_key_iterator) ROW(dict_value_iterator) ROW(dict_item_iterator) ROW(set_iterator) \
  ROW(enumerate) ROW(zip) ROW(function) ROW(native_function) ROW(bound_method) ROW(code) ROW(cell) ROW(generator) \
  ROW(coroutine) ROW(async_generator) ROW(type) ROW(module) ROW(exception) ROW(traceback) ROW(property) ROW(super)
// clang-format on

#define VIPER_AS_ENUMERATOR(name, ...) name,
// Which C++ struct an object is. A subclass has the layout of its built-in base.
enum class Layout : std::uint8_t { VIPER_CORE_TYPES(VIPER_AS_ENUMERATOR) native, shape, name_cell, buffer };

// Names a Shape, and so a class and where the attributes sit. Ids of dead shapes are used again.
enum class ShapeId : std::uint32_t {};
constexpr ShapeId exact_shape(Layout layout) { return static_cast<ShapeId>(layout); }
inline constexpr ShapeId first_dynamic_shape{static_cast<std::uint32_t>(Layout::buffer) + 1};
inline constexpr ShapeId no_shape{0xFFFF'FFFF};

struct GcFlag {
  static constexpr std::uint8_t old = 1;            // has survived a collection
  static constexpr std::uint8_t needs_barrier = 2;  // old, and not yet remembered
  static constexpr std::uint8_t large = 4;          // allocated alone, outside the blocks
  static constexpr std::uint8_t remembered = 8;     // a root of the next collection
};

struct Object {
  ShapeId shape;
  std::uint8_t gc_flags;
  Layout layout;
  std::uint8_t flags;  // the type's own to use, like `spare`
  std::uint8_t spare;
};

constexpr std::uint64_t header_word(ShapeId shape, Layout layout, std::uint8_t flags = 0) {
  return std::bit_cast<std::uint64_t>(Object{shape, 0, layout, flags, 0});
}

// Each object struct says `static constexpr Layout own_layout = ...`. For `native` types use `is_native` instead.
template <class T>
bool Value::is() const {
  static_assert(T::own_layout != Layout::native);
  return is_object() && as_object()->layout == T::own_layout;
}
template <class T>
bool Value::is_exact() const {
  static_assert(T::own_layout != Layout::native);
  return is_object() && as_object()->shape == exact_shape(T::own_layout);
}

inline ShapeId shape_id_of(Value value) {
  if (value.is_object()) return value.as_object()->shape;
  if (value.is_small_int()) return exact_shape(Layout::integer);
  if (value.is_float()) return exact_shape(Layout::floating);
  if (value.is_bool()) return exact_shape(Layout::boolean);
  if (value.is_not_implemented()) return exact_shape(Layout::not_implemented);
  return exact_shape(value == Value::ellipsis() ? Layout::ellipsis : Layout::none);
}

void remember_store(Object* old_owner, Object* young_target);

// Must accompany every store of a reference into a heap object or into a buffer that it owns.
inline void write_barrier(Object* owner, Value stored) {
  if ((owner->gc_flags & GcFlag::needs_barrier) != 0 && stored.is_object() &&
      (stored.as_object()->gc_flags & GcFlag::old) == 0) [[unlikely]]
    remember_store(owner, stored.as_object());
}

// The barrier for copying many references at once: the next collection traces all of `owner`.
void write_barrier_for_all(Object* owner);

// A Value or an object pointer inside a heap object. Its only setter runs the barrier.
template <class T>
class Field {
 public:
  Field() = default;
  Field(const Field&) = delete;
  Field& operator=(const Field&) = delete;

  T get() const { return value_; }
  operator T() const { return value_; }
  operator Value() const
    requires std::is_pointer_v<T>
  {
    return as_value(value_);
  }
  explicit operator bool() const { return static_cast<bool>(value_); }
  auto operator->() const {
    if constexpr (std::is_pointer_v<T>) {
      return value_;
    } else {
      return &value_;
    }
  }
  void set(Object* owner, T value) {
    value_ = value;
    write_barrier(owner, as_value(value));
  }

 private:
  static Value as_value(T value) { return std::bit_cast<Value>(value); }
  T value_;
};

struct BigInt;
struct Class;
struct Code;
struct Dict;
struct Exception;
struct Function;
struct Generator;
struct List;
struct Module;
struct NameCell;
struct Shape;
struct Str;
struct Tuple;
struct TypeSpec;
class Tracer;

}  // namespace viper
