// A Viper value in one NaN-boxed word.
//
//   0000 pppp pppp pppp   a pointer, stored unchanged; below 16, one of the singletons
//   0001 .... .... ....   a double plus 2^48 (up to FFF9, since NaNs are normalised)
//   FFFF iiii iiii iiii   a 48-bit integer
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace viper {

struct Object;
struct Vm;

class [[nodiscard]] Value {
 public:
  static constexpr std::uint64_t int_tag = 0xFFFF'0000'0000'0000;
  static constexpr std::uint64_t float_offset = 0x0001'0000'0000'0000;
  static constexpr std::uint64_t singleton_bit = 2;
  static constexpr std::uint64_t none_bits = 2;
  static constexpr std::uint64_t false_bits = 6;
  static constexpr std::int64_t max_small_int = (std::int64_t{1} << 47) - 1;
  static constexpr std::int64_t min_small_int = -max_small_int - 1;

  // The empty value, which scripts never see: a failure, an unbound variable, an argument left out.
  constexpr Value() = default;
  // A null pointer gives the empty value, so a failed `Str*` is a failed `Value`.
  Value(const Object* object) : bits_(reinterpret_cast<std::uint64_t>(object)) {}

  static constexpr Value from_bits(std::uint64_t bits) { return std::bit_cast<Value>(bits); }
  static constexpr Value none() { return from_bits(none_bits); }
  static constexpr Value boolean(bool truth) { return from_bits(false_bits + (truth ? 1 : 0)); }
  static constexpr Value not_implemented() { return from_bits(10); }
  static constexpr Value ellipsis() { return from_bits(14); }
  // What an iterator gives in place of an item when it has no more. Scripts never see it.
  static constexpr Value exhausted() { return from_bits(3); }

  static constexpr bool fits_small_int(std::int64_t number) { return (number << 16 >> 16) == number; }
  static constexpr Value small_int(std::int64_t fitting) {
    return from_bits(static_cast<std::uint64_t>(fitting) | int_tag);
  }
  // For the results of arithmetic, whose NaNs carry no payload.
  static constexpr Value floating(double number) {
    return from_bits(std::bit_cast<std::uint64_t>(number) + float_offset);
  }
  // For doubles read from bytes or host memory, where a NaN's payload could pass for a pointer.
  static constexpr Value foreign_floating(double number) {
    return floating(number == number ? number : __builtin_nan(""));
  }

  constexpr std::uint64_t bits() const { return bits_; }
  constexpr explicit operator bool() const { return bits_ != 0; }
  // Compares words. Python's `is` is `is_identical` and its `==` is `is_equal`.
  constexpr bool operator==(const Value&) const = default;

  constexpr bool is_small_int() const { return bits_ >= int_tag; }
  constexpr bool is_float() const { return bits_ - float_offset < int_tag - float_offset; }
  constexpr bool is_object() const { return bits_ - 16 < float_offset - 16; }
  constexpr bool is_none() const { return bits_ == none_bits; }
  constexpr bool is_bool() const { return (bits_ | 1) == false_bits + 1; }
  constexpr bool is_not_implemented() const { return *this == not_implemented(); }
  constexpr bool is_exhausted() const { return *this == exhausted(); }
  // For optional arguments whose default is None.
  constexpr bool is_absent_or_none() const { return bits_ == 0 || is_none(); }

  constexpr std::int64_t as_small_int() const { return static_cast<std::int64_t>(bits_ << 16) >> 16; }
  constexpr double as_float() const { return std::bit_cast<double>(bits_ - float_offset); }
  constexpr bool as_bool() const { return (bits_ & 1) != 0; }
  Object* as_object() const { return reinterpret_cast<Object*>(bits_); }

  // Defined in object.h. `is` admits subclasses and `is_exact` does not.
  template <class T>
  bool is() const;
  template <class T>
  bool is_exact() const;
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(bits_);
  }

 private:
  std::uint64_t bits_ = 0;
};

}  // namespace viper
