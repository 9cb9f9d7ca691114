// Assembles traces for x86-64, and owns the code.
//
// A native entry takes its inputs, all words, in registers and then in `arguments`. It gives a Value, the empty value
// with an exception pending, or whatever the exit handler gave.
#pragma once

#include <deque>
#include <string>

#include "jit/deopt/descriptor.h"

namespace viper::jit {

struct MachineCode {
  std::uint8_t* start = nullptr;
  std::size_t size = 0;
  std::uint32_t frame_size = 0;
  std::deque<GuardDescriptor> guards;  // in the order of the trace
  std::vector<Exit> exits;
};

// The registers and frame as a guard failed.
struct MachineState;
Word read_location(const MachineState& machine, Location location);

// What compiled code calls back into.
struct Callbacks {
  // Its result is that of the native entry.
  Value (*on_exit)(Vm& vm, GuardDescriptor& guard, const MachineState& machine);
  // For `call_assembler`: runs a function that has no native entry, which is in `arguments` with its parameters.
  Value (*call_interpreted)(Vm& vm);
  // For `call_assembler`: finishes a callee whose native entry gave `resume_interpreting`.
  Value (*finish_interpreted)(Vm& vm);
};

// What the backend tells of the code that it makes, if asked.
struct Listing {
  std::vector<std::string> comments;  // one for each operation, or none
  bool wants_text = false;
  bool notes_calls = false;  // whether the code is to keep `Backend::call_out` up to date

  // From here on, the code and its text belong to that operation.
  struct Mark {
    std::uint32_t offset;
    std::uint32_t text_offset;
    Ref operation;
  };
  std::vector<Mark> marks;
  std::string text;
};

// Where compiled code last went into C++, which keeps no frame pointer to find the way back by.
struct CallOut {
  Word frame = 0;
  std::uint32_t address = 0;  // the low half
};

// A piece of the code that all traces share, for debuggers.
struct StubSymbol {
  enum class Frame : std::uint8_t { none, entry, of_trace, slow_path };  // what it has on the stack as it calls
  const char* name;
  Frame frame;
  std::span<const std::uint8_t> code;
};

class CodeRegion;
struct Stubs;
class UnwindRegistration;

class Backend {
 public:
  static constexpr std::size_t most_arguments = 1024;

  Backend(Vm& vm, Callbacks callbacks, bool stress_guards);
  ~Backend();
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  // With an origin, a bridge whose inputs are where that guard left them; else a native entry. Fills in the
  // TargetTokens of the trace's labels. Its exits' values must not be constants. Null if there is no room for it.
  std::unique_ptr<MachineCode> assemble(const Trace& trace, const GuardDescriptor* origin, Listing* listing = nullptr);

  // Sends a guard's failures to a bridge or, given null, back to the exit handler.
  void redirect(GuardDescriptor& guard, const MachineCode* bridge);
  // Makes each `guard_not_invalidated` fail from now on.
  void invalidate(MachineCode& code);
  // Nothing may jump or return into it any more.
  void release(MachineCode& code);

  // Runs a native entry on what is in `arguments`.
  Value enter(const void* native_entry);

  std::array<Word, most_arguments> arguments;
  CallOut call_out;
  std::vector<StubSymbol> stub_symbols;
  // Under stress, guards whose exit is a `retry` count this down, and leave when it reaches zero.
  std::int32_t stress_countdown = INT32_MAX;
  std::size_t code_limit = std::size_t{64} << 20;
  // The system has refused a patch, so some code may be out of date. None may be entered again.
  bool is_broken = false;

 private:
  bool prepare();
  void give_up();

  Vm& vm_;
  Callbacks callbacks_;
  bool stress_guards_;
  std::unique_ptr<CodeRegion> region_;
  std::unique_ptr<Stubs> stubs_;
  std::unique_ptr<UnwindRegistration> unwinding_;
};

}  // namespace viper::jit
