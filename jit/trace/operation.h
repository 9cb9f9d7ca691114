// ResOperations: the typed SSA instructions of a trace, declared once.
#pragma once

#include <array>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/object.h"

namespace viper::jit {

// Every value is one of these words: an int64, a double's bits, or a Value or a pointer into an object.
using Word = std::uint64_t;
enum class Type : std::uint8_t { nothing, integer, floating, reference, varies };

// An operation's place in its trace, and so its result.
enum class Ref : std::int32_t { none = -1 };
constexpr std::size_t index_of(Ref ref) { return static_cast<std::size_t>(ref); }

enum class Effect : std::uint8_t {
  structure,  // constants, inputs and control flow
  pure,       // depends on its arguments alone
  reads,
  writes,
  allocates,
  calls,    // its Helper says what it does
  guards,   // leaves through its exit unless something holds
  assumes,  // tells the optimizer what is already known to hold
};

// What an operation's `word` is.
enum class Descriptor : std::uint8_t { none, number, place, allocation, kinds, shape, helper, target };

// An argument's letter is its type: i, f, r, or ? for any. * is any number of any type.
// clang-format off
#define VIPER_RES_OPERATIONS(ROW) /* name, arguments, result, effect, descriptor */                                    \
  ROW(constant,             "",    varies,    structure, number)                                                       \
  ROW(input,                "",    varies,    structure, none)   /* at the start, and for each argument of a label */  \
  ROW(label,                "*",   nothing,   structure, target)                                                       \
  ROW(jump,                 "*",   nothing,   structure, target)                                                       \
  ROW(finish,               "r",   nothing,   structure, none)   /* returns; empty with an exception pending */        \
  ROW(removed,              "",    nothing,   structure, none)                                                         \
  ROW(int_add,              "ii",  integer,   pure,      none)   /* these wrap */                                      \
  ROW(int_subtract,         "ii",  integer,   pure,      none)                                                         \
  ROW(int_multiply,         "ii",  integer,   pure,      none)                                                         \
  ROW(int_add_checked,      "ii",  integer,   pure,      none)   /* an overflow guard comes right after these */       \
  ROW(int_subtract_checked, "ii",  integer,   pure,      none)                                                         \
  ROW(int_multiply_checked, "ii",  integer,   pure,      none)                                                         \
  ROW(uint_multiply_high,   "ii",  integer,   pure,      none)                                                         \
  ROW(int_floor_divide,     "ii",  integer,   pure,      none)   /* the divisor is positive */                         \
  ROW(int_modulo,           "ii",  integer,   pure,      none)                                                         \
  ROW(int_and,              "ii",  integer,   pure,      none)                                                         \
  ROW(int_or,               "ii",  integer,   pure,      none)                                                         \
  ROW(int_xor,              "ii",  integer,   pure,      none)                                                         \
  ROW(int_shift_left,       "ii",  integer,   pure,      none)   /* the count is from 0 to 63 */                       \
  ROW(uint_shift_right,     "ii",  integer,   pure,      none)                                                         \
  ROW(int_shift_right,      "ii",  integer,   pure,      none)                                                         \
  ROW(int_less,             "ii",  integer,   pure,      none)   /* comparisons give 0 or 1 */                         \
  ROW(int_less_equal,       "ii",  integer,   pure,      none)                                                         \
  ROW(int_equal,            "ii",  integer,   pure,      none)                                                         \
  ROW(int_not_equal,        "ii",  integer,   pure,      none)                                                         \
  ROW(uint_less,            "ii",  integer,   pure,      none)                                                         \
  ROW(same,                 "rr",  integer,   pure,      none)   /* compares the words */                              \
  ROW(float_less,           "ff",  integer,   pure,      none)                                                         \
  ROW(float_less_equal,     "ff",  integer,   pure,      none)                                                         \
  ROW(float_equal,          "ff",  integer,   pure,      none)                                                         \
  ROW(int_select,           "iii", integer,   pure,      none)   /* the second if the first is not 0, else the third */\
  ROW(float_add,            "ff",  floating,  pure,      none)                                                         \
  ROW(float_subtract,       "ff",  floating,  pure,      none)                                                         \
  ROW(float_multiply,       "ff",  floating,  pure,      none)                                                         \
  ROW(float_divide,         "ff",  floating,  pure,      none)                                                         \
  ROW(float_minimum,        "ff",  floating,  pure,      none)   /* the first if it is less, else the second */        \
  ROW(float_maximum,        "ff",  floating,  pure,      none)                                                         \
  ROW(float_negate,         "f",   floating,  pure,      none)                                                         \
  ROW(float_absolute,       "f",   floating,  pure,      none)                                                         \
  ROW(float_square_root,    "f",   floating,  pure,      none)                                                         \
  ROW(float_floor,          "f",   floating,  pure,      none)                                                         \
  ROW(int_to_float,         "i",   floating,  pure,      none)                                                         \
  ROW(float_to_int,         "f",   integer,   pure,      none)   /* truncates; the least int64 if it does not fit */   \
  ROW(single_to_float,      "i",   floating,  pure,      none)   /* from the bits of a 32-bit float */                 \
  ROW(float_to_single,      "f",   integer,   pure,      none)   /* to them, rounding */                               \
  ROW(box_int,              "i",   reference, pure,      none)   /* allocates past 48 bits */                          \
  ROW(box_uint,             "i",   reference, pure,      none)   /* likewise, of an unsigned word */                   \
  ROW(box_small_int,        "i",   reference, pure,      none)   /* known to fit */                                    \
  ROW(box_float,            "f",   reference, pure,      none)                                                         \
  ROW(box_bool,             "i",   reference, pure,      none)                                                         \
  ROW(box_character,        "i",   reference, pure,      none)   /* from 0 to 255 */                                   \
  ROW(unbox_int,            "r",   integer,   pure,      none)   /* after guard_int */                                 \
  ROW(unbox_wide_int,       "r",   integer,   pure,      none)   /* after guard_wide_int */                            \
  ROW(unbox_uint,           "r",   integer,   pure,      none)   /* after guard_uint */                                \
  ROW(unbox_float,          "r",   floating,  pure,      none)                                                         \
  ROW(unbox_bool,           "r",   integer,   pure,      none)                                                         \
  ROW(interior,             "r",   reference, pure,      number) /* an address inside the object */                    \
  ROW(load,                 "?",   varies,    reads,     place)  /* narrow integers are zero-extended */               \
  ROW(load_element,         "?i",  varies,    reads,     place)  /* the index counts in the place's size */            \
  ROW(store,                "??",  nothing,   writes,    place)                                                        \
  ROW(store_element,        "?i?", nothing,   writes,    place)                                                        \
  ROW(write_barrier,        "rr",  nothing,   writes,    none)   /* owner, value */                                    \
  ROW(set_shape,            "r",   nothing,   writes,    shape)                                                        \
  ROW(widen_list,           "r",   nothing,   writes,    kinds)                                                        \
  ROW(reserve_list,         "rii", nothing,   writes,    none)   /* grows it if its length equals its capacity */      \
  ROW(allocate,             "",    reference, allocates, allocation) /* zeroed */                                      \
  ROW(call,                 "*",   varies,    calls,     helper)                                                       \
  ROW(call_assembler,       "*",   reference, calls,     none)   /* a Bytecode, its Function, its parameters */        \
  ROW(guard_true,           "i",   nothing,   guards,    none)                                                         \
  ROW(guard_false,          "i",   nothing,   guards,    none)                                                         \
  ROW(guard_value,          "??",  nothing,   guards,    none)   /* the second is a constant; not for floats */        \
  ROW(guard_kind,           "r",   nothing,   guards,    kinds)  /* one KindBit, or `object` and `none` */             \
  ROW(guard_shape,          "r",   nothing,   guards,    shape)  /* of what is known to be an object */                \
  ROW(guard_shape_or_none,  "r",   nothing,   guards,    shape)  /* of what is known to be an object or None */        \
  ROW(guard_int,            "r",   nothing,   guards,    none)   /* passes a small int, and may pass any int64 */      \
  ROW(guard_wide_int,       "r",   nothing,   guards,    none)   /* passes any exact int that fits an int64 */         \
  ROW(guard_uint,           "r",   nothing,   guards,    none)   /* passes any exact int that fits a uint64 */         \
  ROW(guard_small,          "i",   nothing,   guards,    none)   /* fits 48 bits */                                    \
  ROW(guard_no_overflow,    "i",   nothing,   guards,    none)                                                         \
  ROW(guard_overflow,       "i",   nothing,   guards,    none)                                                         \
  ROW(guard_no_exception,   "r",   nothing,   guards,    none)   /* a call's result is not empty */                    \
  ROW(guard_exception,      "r",   nothing,   guards,    none)                                                         \
  ROW(guard_not_invalidated, "",   nothing,   guards,    none)                                                         \
  ROW(guard_no_poll,        "",    nothing,   guards,    none)   /* nor is the native stack low */                     \
  ROW(exit,                 "",    nothing,   guards,    none)   /* always leaves */                                   \
  ROW(assume_kind,          "r",   nothing,   assumes,   kinds)                                                        \
  ROW(assume_shape,         "r",   nothing,   assumes,   shape)  /* if it is an object at all */                       \
  ROW(assume_range,         "iii", nothing,   assumes,   none)   /* between two constants */
// clang-format on

enum class Opcode : std::uint8_t { VIPER_RES_OPERATIONS(VIPER_AS_ENUMERATOR) };

struct OpcodeTraits {
  std::string_view name;
  std::string_view arguments;
  Type result;
  Effect effect;
  Descriptor descriptor;
};
#define VIPER_AS_OPCODE_TRAITS(name, arguments, result, effect, descriptor) \
  OpcodeTraits{#name, arguments, Type::result, Effect::effect, Descriptor::descriptor},
inline constexpr std::array opcode_traits{VIPER_RES_OPERATIONS(VIPER_AS_OPCODE_TRAITS)};
constexpr const OpcodeTraits& traits_of(Opcode opcode) { return opcode_traits[static_cast<std::size_t>(opcode)]; }

constexpr bool is_checked(Opcode opcode) {
  return opcode >= Opcode::int_add_checked && opcode <= Opcode::int_multiply_checked;
}
constexpr bool is_comparison(Opcode opcode) { return opcode >= Opcode::int_less && opcode <= Opcode::float_equal; }
constexpr bool is_box(Opcode opcode) { return opcode >= Opcode::box_int && opcode <= Opcode::box_character; }
constexpr bool may_allocate_int(Opcode opcode) { return opcode == Opcode::box_int || opcode == Opcode::box_uint; }
constexpr bool is_int_box(Opcode opcode) { return opcode == Opcode::box_int || opcode == Opcode::box_small_int; }

class ResOperation {
 public:
  ResOperation(Opcode code, std::span<const Ref> operands, Word descriptor = 0, Type result = Type::varies)
      : opcode(code), type(result == Type::varies ? traits_of(code).result : result), word(descriptor) {
    count_ = operands.size() > few_.size() ? UINT8_MAX : static_cast<std::uint8_t>(operands.size());
    if (count_ > few_.size()) many_.resize(operands.size());
    for (std::size_t index = 0; index < operands.size(); ++index) arguments()[index] = operands[index];
  }
  ResOperation(Opcode code, std::initializer_list<Ref> operands, Word descriptor = 0, Type result = Type::varies)
      : ResOperation(code, std::span<const Ref>(operands.begin(), operands.size()), descriptor, result) {}

  std::span<Ref> arguments() { return count_ > few_.size() ? std::span(many_) : std::span(few_.data(), count_); }
  std::span<const Ref> arguments() const {
    return count_ > few_.size() ? std::span(many_) : std::span(few_.data(), count_);
  }
  Ref operator[](std::size_t index) const { return arguments()[index]; }

  Effect effect() const { return traits_of(opcode).effect; }
  bool is_guard() const { return effect() == Effect::guards; }
  template <class T>
  T descriptor() const {
    return std::bit_cast<T>(word);
  }

  Opcode opcode;
  Type type;
  std::uint8_t depth = 0;  // of a call: the frames that it is inlined in, which count against the recursion limit

 private:
  std::uint8_t count_;  // of `few_`, unless it is more than fit there

 public:
  std::int32_t exit = -1;  // of a guard: an index into its trace's exits
  Word word;
  Ref origin = Ref::none;  // once optimised: the recorded operation that it stems from, and so its place in the source

 private:
  std::array<Ref, 3> few_{};
  std::vector<Ref> many_;
};

template <class T>
constexpr Word word_of(T descriptor) {
  return std::bit_cast<Word>(descriptor);
}

}  // namespace viper::jit
