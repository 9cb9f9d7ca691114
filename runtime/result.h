// How failure travels: the exception waits in the Vm, and each caller returns its own type's sentinel.
//
// The sentinels are the empty Value, a null pointer, `false` (a bool result means success, never a truth value)
// and a failed Result. `TRY(expression)` gives the expression's value or returns the failure.
#pragma once

#include <concepts>

#include "runtime/value.h"

namespace viper {

struct [[nodiscard]] Failure {
  constexpr operator Value() const { return {}; }
  template <class T>
  constexpr operator T*() const {
    return nullptr;
  }
  template <std::same_as<bool> T>
  constexpr operator T() const {
    return false;
  }
};

// For results with no spare sentinel: truth values, lengths, hashes, doubles.
template <class T>
class [[nodiscard]] Result {
 public:
  constexpr Result(T value) : value_(static_cast<T&&>(value)), succeeded_(true) {}
  constexpr Result(Failure) {}

  constexpr bool failed() const { return !succeeded_; }
  constexpr T& operator*() { return value_; }
  constexpr const T& operator*() const { return value_; }

 private:
  T value_{};
  bool succeeded_ = false;
};

namespace detail {
constexpr bool has_failed(Value value) { return !value; }
constexpr bool has_failed(std::same_as<bool> auto succeeded) { return !succeeded; }
template <class T>
constexpr bool has_failed(T* pointer) {
  return pointer == nullptr;
}
template <class T>
constexpr bool has_failed(const Result<T>& result) {
  return result.failed();
}
template <class T>
constexpr T unwrap(T& result) {
  return result;
}
template <class T>
constexpr T unwrap(Result<T>& result) {
  return static_cast<T&&>(*result);
}
}  // namespace detail

#define VIPER_JOIN(left, right) left##right
#define VIPER_TRY_AS(number, ...)                                                                                \
  ({                                                                                                             \
    auto VIPER_JOIN(tried_, number) = (__VA_ARGS__);                                                             \
    if (__builtin_expect(::viper::detail::has_failed(VIPER_JOIN(tried_, number)), 0)) return ::viper::Failure{}; \
    ::viper::detail::unwrap(VIPER_JOIN(tried_, number));                                                         \
  })
#define TRY(...) VIPER_TRY_AS(__COUNTER__, __VA_ARGS__)
// The same as a statement, for when only success matters.
#define MUST(...)                                                                                 \
  do {                                                                                            \
    if (__builtin_expect(::viper::detail::has_failed(__VA_ARGS__), 0)) return ::viper::Failure{}; \
  } while (false)

}  // namespace viper
