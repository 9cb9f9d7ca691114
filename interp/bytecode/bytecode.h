// The instruction set: register bytecode, declared once.
//
// An instruction has a byte of `flags`, three 16-bit operands `a`, `b`, `c`, and a 32-bit operand `d`.
// The table gives each operand's role, from which liveness and the disassembler follow.
#pragma once

#include <array>
#include <cstdint>

namespace viper {

enum class Role : std::uint8_t {
  none,
  number,    // means what the instruction says
  out,       // a register that is written, and only if the instruction completes without raising
  out_pair,  // it and the next one are written
  out_run,   // `c` registers from it are written
  in,        // a register that is read
  value,     // a register that is read or, if negative, the constant at `~operand`
  in_run,    // `c` registers from it are read
  call_run,  // `c + 2` registers from it are read: callee, self or empty, arguments. They are dead afterwards
  out_loop,  // three registers from it are written: the state of a `for`
  loop,      // those three are read, and the middle one is written
  // For `d`.
  target,     // a jump, relative to this instruction
  constant,   // an index into the constants
  global,     // an index into the global names
  attribute,  // an index into the attribute sites: one for each instruction
  call_site,  // an index into the call sites: one for each instruction
  function,   // an index into the nested functions
};

enum class Flow : std::uint8_t {
  pure,    // goes on to the next instruction and cannot raise
  next,    // goes on, or raises
  branch,  // goes on or jumps, or raises. `out` is written on both ways, except by `for_next`
  jump,
  leave,  // returns or raises
};

// Operands are read before any is written, so `a` may be the same register as `b` or `c`, unless a row says otherwise.
// clang-format off
#define VIPER_BYTECODES(ROW) /* name, a, b, c, d, flow */                                                          \
  ROW(move,           out,      value,    none,   none,      pure)                                                 \
  ROW(load_constant,  out,      none,     none,   constant,  pure)   /* for those that `value` cannot reach */     \
  ROW(unbind,         out,      none,     none,   none,      pure)   /* a = empty */                               \
  ROW(check_bound,    in,       none,     none,   constant,  next)   /* UnboundLocalError, naming d */             \
  ROW(load_global,    out,      none,     none,   global,    next)                                                 \
  ROW(store_global,   value,    none,     none,   global,    pure)                                                 \
  ROW(make_cell,      out,      in,       none,   none,      pure)   /* holding b, which may be empty */           \
  ROW(load_cell,      out,      in,       none,   constant,  next)   /* raises if unbound, naming d */             \
  ROW(store_cell,     in,       value,    none,   none,      pure)   /* cell a = b, which may be empty */          \
  ROW(load_free,      out,      number,   none,   constant,  next)   /* as load_cell, from closure cell b */       \
  ROW(store_free,     number,   value,    none,   none,      pure)                                                 \
  ROW(load_free_cell, out,      number,   none,   none,      pure)   /* the cell itself */                         \
  /* a = b OPERATOR c, in the order of BinaryOperator; flags: 1 for the in-place form */                           \
  ROW(add,             out,     value,    value,  none,      next)                                                 \
  ROW(subtract,        out,     value,    value,  none,      next)                                                 \
  ROW(multiply,        out,     value,    value,  none,      next)                                                 \
  ROW(divide,          out,     value,    value,  none,      next)                                                 \
  ROW(floor_divide,    out,     value,    value,  none,      next)                                                 \
  ROW(modulo,          out,     value,    value,  none,      next)                                                 \
  ROW(shift_left,      out,     value,    value,  none,      next)                                                 \
  ROW(shift_right,     out,     value,    value,  none,      next)                                                 \
  ROW(bit_and,         out,     value,    value,  none,      next)                                                 \
  ROW(bit_or,          out,     value,    value,  none,      next)                                                 \
  ROW(bit_xor,         out,     value,    value,  none,      next)                                                 \
  ROW(power,           out,     value,    value,  none,      next)                                                 \
  ROW(matrix_multiply, out,     value,    value,  none,      next)                                                 \
  ROW(unary,          out,      value,    none,   none,      next)   /* flags: the UnaryOperator */                \
  ROW(logical_not,    out,      value,    none,   none,      next)                                                 \
  ROW(compare,        out,      value,    value,  none,      next)   /* flags: the Comparison */                   \
  ROW(is,             out,      value,    value,  none,      pure)   /* flags: 1 for `is not` */                   \
  ROW(contains,       out,      value,    value,  none,      next)   /* b in c; flags: 1 for `not in` */           \
  ROW(jump,           none,     none,     none,   target,    jump)   /* a backward one lands on a loop_header */   \
  ROW(loop_header,    none,     none,     none,   number,    next)   /* polls; d numbers the loops from 0 */       \
  /* These jump forwards, if the condition's truth equals flags (0 or 1). Six are in the order of Comparison. */   \
  ROW(jump_if,               none, value, none,   target,    branch)                                               \
  ROW(jump_if_less,          none, value, value,  target,    branch)                                               \
  ROW(jump_if_less_equal,    none, value, value,  target,    branch)                                               \
  ROW(jump_if_equal,         none, value, value,  target,    branch)                                               \
  ROW(jump_if_not_equal,     none, value, value,  target,    branch)                                               \
  ROW(jump_if_greater,       none, value, value,  target,    branch)                                               \
  ROW(jump_if_greater_equal, none, value, value,  target,    branch)                                               \
  ROW(jump_if_is,            none, value, value,  target,    branch) /* b may be empty */                          \
  ROW(jump_if_contains,      none, value, value,  target,    branch)                                               \
  ROW(jump_if_matches,       none, value, value,  target,    branch) /* exception b, classes c */                  \
  ROW(for_prepare,    out_loop, value,    none,   none,      next)                                                 \
  ROW(for_next,       out,      loop,     none,   target,    branch) /* jumps when exhausted, leaving a alone */   \
  ROW(get_attribute,  out,      in,       none,   attribute, next)                                                 \
  ROW(set_attribute,  in,       value,    none,   attribute, next)                                                 \
  ROW(load_method,    out_pair, in,       none,   attribute, next)   /* a = callee, a + 1 = self or empty */       \
  /* `super(cls, self).name` for a call, with the value of the name `super`, cls and self in the run (c is 3) */   \
  ROW(load_super_method, out_pair, in_run, number, attribute, next)                                                \
  ROW(get_item,       out,      value,    value,  none,      next)                                                 \
  ROW(set_item,       in,       value,    value,  none,      next)   /* a[b] = c */                                \
  ROW(get_slice,      out,      in_run,   number, none,      next)   /* run[0][run[1]:run[2]] (c is 3) */          \
  /* c counts keyword arguments too; flags: 1 after load_method, else the self register is not read */             \
  ROW(call,           out,      call_run, number, call_site, next)                                                 \
  /* run[0](*run[1], **run[2]) (c is 3); run[1] is any iterable, run[2] any mapping or None */                     \
  ROW(call_unpacked,  out,      in_run,   number, none,      next)                                                 \
  ROW(primitive,      out,      in_run,   number, number,    next)   /* d: see primitives.h */                     \
  ROW(build_tuple,    out,      in_run,   number, none,      pure)                                                 \
  ROW(build_list,     out,      in_run,   number, none,      pure)                                                 \
  ROW(build_dict,     out,      in_run,   number, none,      next)   /* alternating keys and values */             \
  ROW(build_slice,    out,      in_run,   number, none,      pure)   /* c is 3 */                                  \
  ROW(build_string,   out,      in_run,   number, none,      next)   /* joins strings */                           \
  /* format(b, c); flags: 0, or 's', 'r' or 'a' to convert first; c is None without a specification */             \
  ROW(format,         out,      value,    value,  none,      next)                                                 \
  ROW(list_append,    in,       value,    none,   none,      next)   /* a is an exact list */                      \
  ROW(unpack,         out_run,  value,    number, none,      next)   /* exactly c items */                         \
  /* The run: defaults (a tuple or None), keyword defaults (a dict or None), annotations (a tuple of alternating   \
     names and values, or None), and then the cells. flags: 0 if those first three are left out. */                \
  ROW(make_function,  out,      in_run,   number, function,  pure)                                                 \
  ROW(return_value,   value,    none,     none,   none,      leave)                                                \
  ROW(raise,          value,    value,    none,   none,      leave)  /* flags: 1 if b is the cause */              \
  ROW(reraise,        in,       none,     none,   none,      leave)  /* adds no context and no traceback entry */  \
  ROW(get_handled,    out,      none,     none,   none,      pure)   /* the exception being handled, or None */    \
  ROW(set_handled,    in,       none,     none,   none,      pure)                                                 \
  /* Suspending. On resumption a is the value sent, or is empty while an exception that was thrown in is pending.  \
     start_generator returns the new generator to the caller. yield's flags become the Generator's own. */         \
  ROW(start_generator, out,     none,     none,   none,      pure)                                                 \
  ROW(yield,          out,      value,    none,   none,      pure)                                                 \
  ROW(check_thrown,   in,       none,     none,   none,      next)   /* raises that exception if a is empty */     \
  /* Sends c (or throws, if it is empty) into iterator b. a is what it yields or, on jumping, what it returned. */ \
  ROW(delegate,       out,      in,       in,     target,    branch)
// clang-format on

#define VIPER_AS_OPERATION(name, ...) name,
enum class Operation : std::uint8_t { VIPER_BYTECODES(VIPER_AS_OPERATION) };

struct OperationTraits {
  const char* name;
  Role a, b, c, d;
  Flow flow;
};
#define VIPER_AS_OPERATION_TRAITS(name, a, b, c, d, flow) \
  OperationTraits{#name, Role::a, Role::b, Role::c, Role::d, Flow::flow},
inline constexpr std::array operation_traits{VIPER_BYTECODES(VIPER_AS_OPERATION_TRAITS)};
constexpr const OperationTraits& traits_of(Operation operation) {
  return operation_traits[static_cast<std::size_t>(operation)];
}

using Register = std::int16_t;

struct Instruction {
  Operation operation;
  std::uint8_t flags = 0;
  Register a = 0;
  Register b = 0;
  Register c = 0;
  std::int32_t d = 0;
};

}  // namespace viper
