// The conventions of compiled code on x86-64.
//
// r15 holds the Vm, rbp the frame, and rax and xmm15 are scratch. Compiled code saves no register for its caller.
// A frame has the first input (the function, which keeps its code alive), then the spill slots, then, at rsp, the
// arguments of outgoing calls.
#pragma once

#include <asmjit/x86.h>

#include "jit/backend/backend.h"

namespace viper::jit {

namespace x86 = asmjit::x86;

// A Location is a general register (0 to 15), an xmm register (16 to 31) or a spill slot.
inline constexpr int first_xmm = 16;
inline constexpr int first_slot = 32;
constexpr int number_of(Location location) { return static_cast<int>(location); }
constexpr bool is_slot(Location location) { return number_of(location) >= first_slot; }
constexpr Location slot_location(int slot) { return static_cast<Location>(first_slot + slot); }
constexpr int frame_offset(Location slot) { return -16 - 8 * (number_of(slot) - first_slot); }

using RegisterSet = std::uint32_t;
template <class... Numbers>
constexpr RegisterSet register_set(Numbers... numbers) {
  return (RegisterSet{0} | ... | (RegisterSet{1} << numbers));
}
inline constexpr int rcx_number = 1;
inline constexpr int rdx_number = 2;
inline constexpr RegisterSet general_registers = register_set(1, 2, 3, 6, 7, 8, 9, 10, 11, 12, 13, 14);
inline constexpr RegisterSet xmm_registers = 0x7FFF'0000;
inline constexpr RegisterSet kept_by_c = register_set(3, 12, 13, 14);
inline constexpr std::array c_argument_registers{7, 6, 2, 1, 8, 9};
inline constexpr std::array entry_registers{7, 6, 1, 8, 9, 10, 11, 3};

struct MachineState {
  std::array<Word, first_slot> registers;
};

// Code that all traces share. The slow paths keep every register but rax, take two pushed words and pop them.
struct Stubs {
  Value (*enter)(Vm* vm, const void* native_entry);
  const std::uint8_t* exit;  // rax holds the GuardDescriptor
  const std::uint8_t* call_interpreted;
  const std::uint8_t* finish_interpreted;
  const std::uint8_t* refill;
  const std::uint8_t* remember;
  const std::uint8_t* grow_list;
  const std::uint8_t* box_big_int;
  const std::uint8_t* box_big_uint;
  bool has_bmi2;
};

// What a trace is assembled against.
struct Target {
  Vm& vm;
  const Stubs& stubs;
  Word* arguments;
  std::int32_t* stress_countdown;  // null unless guards are stressed
  CallOut* call_out;
};

// Emits the trace at the assembler's base address, and fills in `code`'s guards and the trace's labels.
void generate(x86::Assembler& assembler, const Target& target, const Trace& trace, const GuardDescriptor* origin,
              MachineCode& code, Listing* listing);

}  // namespace viper::jit
