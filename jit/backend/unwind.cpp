#include "jit/backend/unwind.h"

#include <ucontext.h>

#include "jit/backend/dwarf.h"
#include "jit/backend/machine.h"

// The C++ runtime's unwinder offers these, but no header declares them.
extern "C" void register_frames(const void* table) asm("__register_frame");
extern "C" void deregister_frames(const void* table) asm("__deregister_frame");

namespace viper::jit {
namespace {

[[gnu::no_sanitize_address]] Word word_at(Word address) { return *std::bit_cast<const Word*>(address); }

// DWARF's numbers for registers, and its instructions for frames.
enum : std::uint8_t { rbx = 3, rbp = 6, rsp = 7, r12 = 12, r13, r14, r15, return_address };
enum : std::uint8_t { nop = 0, define_base = 0x0C, advance = 0x40, saved_at = 0x80 };

void set_base(ByteWriter& rules, std::uint8_t base, std::size_t offset) {
  rules.bytes({define_base, base}).uleb(offset);
}
void set_saved(ByteWriter& rules, std::uint8_t saved, std::size_t words) { rules.byte(saved_at | saved).uleb(words); }

void describe_trace_frame(ByteWriter& rules) {
  set_base(rules, rbp, 16);
  set_saved(rules, rbp, 2);
}

std::string unwind_table(std::span<const std::uint8_t> code, const ByteWriter& rules) {
  ByteWriter table;
  const auto add_entry = [&](ByteWriter& entry) {
    while (entry.text.size() % 8 != 4) entry.byte(nop);
    table.sized(entry);
  };
  ByteWriter common;
  common.number<std::uint32_t>(0).byte(1).string("").uleb(1).sleb(-8).byte(return_address);
  set_base(common, rsp, 8);
  set_saved(common, return_address, 1);
  add_entry(common);
  ByteWriter entry;
  entry.number<std::uint32_t>(table.text.size() + 4).number<Word>(word_of(code.data())).number<Word>(code.size());
  entry.text += rules.text;
  add_entry(entry);
  return table.number<std::uint32_t>(0).text;
}

}  // namespace

Interruption interruption_of(const void* signal_context) {
  const greg_t* registers = static_cast<const ucontext_t*>(signal_context)->uc_mcontext.gregs;
  return {{word_of(registers[REG_RIP]), word_of(registers[REG_RBP])}, word_of(registers[REG_RSP])};
}

NativeFrame caller_of(NativeFrame frame, Word limit) {
  if (frame.base == 0 || frame.base >= limit) return {};
  const NativeFrame caller{word_at(frame.base + 8), word_at(frame.base)};
  return caller.base > frame.base ? caller : NativeFrame{};
}

NativeFrame caller_of(const Interruption& interruption, Word limit) {
  constexpr std::uint8_t push_rbp = 0x55;
  constexpr std::uint8_t ret = 0xC3;
  const auto [frame, stack] = interruption;
  const auto* next = std::bit_cast<const std::uint8_t*>(frame.address);
  if (next[0] == push_rbp || next[0] == ret) return {word_at(stack), frame.base};
  const bool is_mov_rbp_rsp = next[0] == 0x48 && next[1] == 0x89 && next[2] == 0xE5;
  if (is_mov_rbp_rsp) return {word_at(stack + 8), frame.base};
  return frame.base >= stack ? caller_of(frame, limit) : NativeFrame{};
}

std::string unwind_table_of_trace(std::span<const std::uint8_t> code, bool is_bridge) {
  ByteWriter rules;
  if (!is_bridge) {
    set_base(rules.byte(advance | 1), rsp, 16);
    set_saved(rules, rbp, 2);
    rules.byte(advance | 3);
  }
  describe_trace_frame(rules);
  return unwind_table(code, rules);
}

// Each is right where the stub calls, which is where a backtrace passes through it.
std::string unwind_table_of(const StubSymbol& stub) {
  ByteWriter rules;
  if (stub.frame == StubSymbol::Frame::of_trace) describe_trace_frame(rules);
  if (stub.frame == StubSymbol::Frame::slow_path) set_base(rules, rsp, sizeof(MachineState) + 16);
  if (stub.frame == StubSymbol::Frame::entry) {
    std::size_t words = 1;
    for (const std::uint8_t kept : {rbx, rbp, r12, r13, r14, r15}) set_saved(rules, kept, ++words);
    set_base(rules, rsp, 8 * (words + 1));
  }
  return unwind_table(stub.code, rules);
}

// A trace calls nothing until it has made its frame, so one rule serves for all of them.
UnwindRegistration::UnwindRegistration(std::span<const StubSymbol> stubs, std::span<const std::uint8_t> traces) {
  for (const StubSymbol& stub : stubs) {
    table_ += unwind_table_of(stub);
    table_.resize(table_.size() - sizeof(std::uint32_t));  // the end mark
  }
  table_ += unwind_table_of_trace(traces, true);
  register_frames(table_.data());
}

UnwindRegistration::~UnwindRegistration() { deregister_frames(table_.data()); }

}  // namespace viper::jit
