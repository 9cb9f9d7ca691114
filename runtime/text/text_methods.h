// The methods that str, bytes and bytearray share. For bytes, only ASCII characters are letters, digits or spaces.
#pragma once

#include "runtime/text/text.h"

namespace viper::text_methods {

// name, parameters
// clang-format off
#define VIPER_TEXT_METHODS(ROW)             \
  /* text_searching.cpp */                  \
  ROW(find, "sub, start=, end=, /")         \
  ROW(rfind, "sub, start=, end=, /")        \
  ROW(index, "sub, start=, end=, /")        \
  ROW(rindex, "sub, start=, end=, /")       \
  ROW(count, "sub, start=, end=, /")        \
  ROW(startswith, "prefix, start=, end=, /") \
  ROW(endswith, "suffix, start=, end=, /")  \
  ROW(removeprefix, "prefix, /")            \
  ROW(removesuffix, "suffix, /")            \
  ROW(strip, "chars=, /")                   \
  ROW(lstrip, "chars=, /")                  \
  ROW(rstrip, "chars=, /")                  \
  ROW(split, "sep=, maxsplit=")             \
  ROW(rsplit, "sep=, maxsplit=")            \
  ROW(splitlines, "keepends=")              \
  ROW(partition, "sep, /")                  \
  ROW(rpartition, "sep, /")                 \
  ROW(replace, "old, new, count=, /")       \
  /* text_styling.cpp */                    \
  ROW(lower, "")                            \
  ROW(upper, "")                            \
  ROW(swapcase, "")                         \
  ROW(capitalize, "")                       \
  ROW(title, "")                            \
  ROW(isalpha, "")                          \
  ROW(isalnum, "")                          \
  ROW(isdigit, "")                          \
  ROW(isspace, "")                          \
  ROW(isascii, "")                          \
  ROW(islower, "")                          \
  ROW(isupper, "")                          \
  ROW(istitle, "")                          \
  ROW(center, "width, fillchar=, /")        \
  ROW(ljust, "width, fillchar=, /")         \
  ROW(rjust, "width, fillchar=, /")         \
  ROW(zfill, "width, /")                    \
  ROW(expandtabs, "tabsize=")
// clang-format on

#define VIPER_DECLARE_TEXT_METHOD(name, parameters) Value name(Vm& vm, Arguments arguments);
VIPER_TEXT_METHODS(VIPER_DECLARE_TEXT_METHOD)

#define VIPER_TEXT_METHOD_SPEC(name, parameters) {#name "(" parameters ")", name},
inline constexpr FunctionSpec all[] = {VIPER_TEXT_METHODS(VIPER_TEXT_METHOD_SPEC)};

// These are for str alone.
Value casefold(Vm& vm, Arguments arguments);
Value isdecimal(Vm& vm, Arguments arguments);
Value isnumeric(Vm& vm, Arguments arguments);
Value isprintable(Vm& vm, Arguments arguments);
Value isidentifier(Vm& vm, Arguments arguments);

}  // namespace viper::text_methods
