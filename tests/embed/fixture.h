// Runs a test of the embedding interface once in each mode of the JIT.
#pragma once

#include <doctest/doctest.h>

#include <bit>
#include <string>
#include <vjit/vjit.hpp>

namespace vjit::testing {

inline constexpr const char* modes[]{"--jit=off", "--jit=on", "--jit=eager", "--jit=eager --stress=gc,guards"};

inline void in_every_mode(void (*body)(Vm& vm)) {
  for (const char* mode : modes) {
    INFO("with ", std::string(mode));
    Vm vm({.tuning = mode});
    body(vm);
  }
}

#define VM_TEST_AS(body, title)                              \
  static void body(::vjit::Vm& vm);                          \
  TEST_CASE(title) { ::vjit::testing::in_every_mode(body); } \
  static void body(::vjit::Vm& vm)
#define VM_TEST(title) VM_TEST_AS(DOCTEST_ANONYMOUS(vm_test_), title)

// "Type: message" of what the action throws.
template <class Action>
std::string failure_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.type() + ": " + error.message();
  }
  return "no failure";
}
#define FAILURE(...) ::vjit::testing::failure_of([&] { static_cast<void>(__VA_ARGS__); })

template <class Action>
Status status_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.status();
  }
  return Status::ok;
}
#define STATUS(...) ::vjit::testing::status_of([&] { static_cast<void>(__VA_ARGS__); })

// Makes `code` hot with `x` as `usual`, and then gives the failure of running it with `x` as `odd`.
inline std::string failure_when_hot(Vm& vm, const std::string& code, const std::string& usual, const std::string& odd) {
  return FAILURE(
      vm.run("def hot(values):\n  for x in values:\n    " + code + "\nhot([" + usual + "] * 400 + [" + odd + "])"));
}

}  // namespace vjit::testing
