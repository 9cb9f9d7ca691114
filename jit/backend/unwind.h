// How to find the callers of compiled code: for the profiler by following frames, and for unwinders as DWARF.
#pragma once

#include "jit/backend/backend.h"

namespace viper::jit {

struct NativeFrame {
  Word address = 0;  // in its code
  Word base = 0;
};

// Where a signal found a thread.
struct Interruption {
  NativeFrame frame;
  Word stack = 0;
};
Interruption interruption_of(const void* signal_context);

// These give nothing unless the frame lies under `limit`, and are safe in a signal handler.
NativeFrame caller_of(NativeFrame frame, Word limit);
// Only for an address in a trace, which may be half-way through making or leaving its frame.
NativeFrame caller_of(const Interruption& interruption, Word limit);

// The contents of an .eh_frame section.
std::string unwind_table_of_trace(std::span<const std::uint8_t> code, bool is_bridge);
std::string unwind_table_of(const StubSymbol& stub);

// Lets std::bad_alloc pass through compiled code, on its way to the call from the host.
class UnwindRegistration {
 public:
  UnwindRegistration(std::span<const StubSymbol> stubs, std::span<const std::uint8_t> traces);
  ~UnwindRegistration();
  UnwindRegistration(const UnwindRegistration&) = delete;
  UnwindRegistration& operator=(const UnwindRegistration&) = delete;

 private:
  std::string table_;
};

}  // namespace viper::jit
