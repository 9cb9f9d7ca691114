// Running bytecode: a Code bound to its globals and caches, and the frames that execute it.
#pragma once

#include <memory>

#include "interp/bytecode/liveness.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/calls.h"

namespace viper {

struct AttributeSite {
  AttributePlan plan;
  Str* name = nullptr;
};

struct CallSite {
  Tuple* keywords = nullptr;
  ShapeId constructed_class = no_shape;  // a class has a shape of its own
  ConstructionPlan construction;
};

// What a Bytecode keeps outside the heap.
struct BytecodeParts {
  std::shared_ptr<const Prototype> prototype;
  std::vector<AttributeSite> attribute_sites;
  std::vector<CallSite> call_sites;
  std::vector<NameCell*> global_cells;
  std::vector<std::int32_t> loop_countdowns;
  std::unique_ptr<Liveness> liveness;
  std::size_t charged_bytes = 0;
  std::ptrdiff_t warm_index = -1;  // its place among the codes that have cached plans

  std::vector<std::int32_t> megamorphic_positions;  // the Accelerator's own
  std::uint32_t onlooker_number = 0;                // the Onlooker's own

  std::shared_ptr<const std::string> source;  // of the whole module; null for the library's
  // Module-level code is compiled again if `exec` gives it locals of its own.
  bool can_recompile = false;
  bool source_is_decoded = false;
  std::uint8_t mode = 0;
};

struct Bytecode : Code {
  const Instruction* instructions;
  const Value* constants;  // indexed by negative operands
  AttributeSite* attribute_sites;
  CallSite* call_sites;
  NameCell** global_cells;
  std::int32_t* loop_countdowns;  // the Accelerator is called when one of these runs out
  std::int32_t entry_countdown;
  std::int32_t frame_size;
  std::int32_t generator_start;
  std::int64_t closure_count;  // made by the interpreter
  BytecodeParts* parts;
  Field<Tuple*> constant_store;
  Field<Tuple*> nested;  // each is made when first needed

  Field<Function*> resumer;  // of a generator's code, once that is hot
  std::int32_t resumptions;  // from C++, until then

  // The Accelerator's own.
  std::int32_t inlined_size;    // the most operations that a call of it has been recorded as
  std::int32_t branch_bridges;  // how many bridges its own branches have needed
  const void* native_entry;
  void* anchors;
  Field<List*> compiled_constants;

  const Prototype& prototype() const { return *parts->prototype; }
  Value constant(std::int32_t index) const { return constants[~index]; }
  std::int32_t position_of(const Instruction* instruction) const {
    return static_cast<std::int32_t>(instruction - instructions);
  }
  const Liveness& liveness() const {
    if (!parts->liveness) parts->liveness = std::make_unique<Liveness>(prototype());
    return *parts->liveness;
  }
};

inline Bytecode* bytecode_of(const Function* function) { return static_cast<Bytecode*>(function->code.get()); }

inline bool is_resumer(const Bytecode* code) { return code->instructions[0].operation == Operation::delegate; }

// Up to its `start_generator`, the frame of a generator function is an ordinary call and has no generator.
inline bool has_started_generator(const Bytecode* code, const Instruction* instruction) {
  return code->kind != CodeKind::function && code->position_of(instruction) > code->generator_start;
}

inline BinaryOperator binary_operator_of(const Instruction& instruction) {
  return static_cast<BinaryOperator>(static_cast<int>(instruction.operation) - static_cast<int>(Operation::add));
}

// What becomes of a frame's result.
enum class ReturnMode : std::uint8_t {
  result,       // it goes to register `a` of the caller's instruction
  initializer,  // it must be None, and the `receiver` goes there instead
  outcome,      // it is the outcome of the caller's instruction, which may be a branch or a store
  native,       // the caller is C++ or compiled code
};

// Its registers follow it. Only the live ones mean anything.
struct Frame {
  Frame* caller;
  Bytecode* code;
  Function* function;
  const Instruction* instruction;  // up to date whenever this is not the running frame
  Value receiver;                  // the instance being initialised, or the generator being run
  ReturnMode mode;

  Value* registers() { return reinterpret_cast<Value*>(this + 1); }
};

// The caller has made sure that there is room, or cannot fail and draws on the stack's reserve.
inline Frame* push_frame(Execution& execution, Bytecode* code, Function* function, ReturnMode mode) {
  auto* frame = reinterpret_cast<Frame*>(execution.frames_top);
  execution.frames_top += code->frame_size;
  --execution.depth_left;
  frame->caller = execution.frame;
  frame->code = code;
  frame->function = function;
  frame->mode = mode;
  std::atomic_signal_fence(std::memory_order_release);  // A profiler may look at any moment.
  return execution.frame = frame;
}

inline void pop_frame(Execution& execution, Frame* frame) {
  execution.frames_top = reinterpret_cast<char*>(frame);
  ++execution.depth_left;
  execution.frame = frame->caller;
}

}  // namespace viper
