// The fixed words of the text form, which the printer and the parser share.
#pragma once

#include "jit/trace/trace.h"

namespace viper::jit::vocabulary {

#define VIPER_AS_WORD(name) std::string_view{#name},
inline constexpr std::array regions{VIPER_REGIONS(VIPER_AS_WORD)};
inline constexpr std::array layouts{VIPER_CORE_TYPES(VIPER_AS_WORD) VIPER_AS_WORD(native) VIPER_AS_WORD(shape)
                                        VIPER_AS_WORD(name_cell) VIPER_AS_WORD(buffer)};
#undef VIPER_AS_WORD
static_assert(layouts.size() == static_cast<std::size_t>(first_dynamic_shape));

inline constexpr std::array<std::string_view, 5> exit_kinds{"retry", "branch", "raise", "anchor", "interrupt"};
// From the lowest KindBit up.
inline constexpr std::array<std::string_view, 6> kinds{"small_int", "floating", "boolean", "none", "object", "other"};
// By Type: what a value's name starts with.
inline constexpr std::string_view type_letters = "-ifr?";

struct Singleton {
  std::string_view name;
  Value value;
};
inline constexpr std::array singletons{
    Singleton{"empty", Value{}},
    Singleton{"exhausted", Value::exhausted()},
    Singleton{"None", Value::none()},
    Singleton{"False", Value::boolean(false)},
    Singleton{"True", Value::boolean(true)},
    Singleton{"NotImplemented", Value::not_implemented()},
    Singleton{"Ellipsis", Value::ellipsis()},
};

constexpr char letter_of(Type type) { return type_letters[static_cast<std::size_t>(type)]; }

}  // namespace viper::jit::vocabulary
