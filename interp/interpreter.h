// The Engine that runs bytecode. It must be destroyed before its Vm.
#pragma once

#include "interp/accelerator.h"
#include "runtime/engine.h"

namespace viper {

// A tool that looks at the frames of a running script. While there is one, even the running frame's `instruction` is up
// to date.
class Onlooker {
 public:
  virtual ~Onlooker() = default;
  virtual void code_died(Bytecode* code) = 0;
};

class Interpreter final : public Engine {
 public:
  explicit Interpreter(Vm& owner);
  ~Interpreter() override;

  Value call_function(Function* function, Arguments arguments) override;
  Value resume(Generator* generator, Value sent) override;
  Code* compile(std::string_view source, bool is_decoded, Str* filename, CompileMode mode) override;
  Value parse(std::string_view source, bool is_decoded, Str* filename, CompileMode mode, Value make_node) override;
  Code* bind_to_globals(Code* code, Dict* globals) override;
  Value run_code(Code* code, Dict* globals, Value locals) override;
  Value import_module(Str* name) override;
  Dict* calling_globals(int frames_up) override;
  std::vector<SourcePlace> places_of(const Code* code, std::int64_t position) override;
  Value cell_names_of(const Code* code) override;
  void forget_plans() override;
  void watchpoint_fired(Watchpoint* watchpoint) override;
  void trace_code(Code* code, Tracer& tracer) override;
  void destroy_code(Code* code) override;
  void trace_roots(Tracer& tracer) override;
  void list_ambiguous_roots(std::vector<std::span<const std::uint64_t>>& ranges) override;
  void collect_thoroughly() override;

  // Runs the innermost frame until one whose caller is native ends. Unless `is_entering` it for the first time,
  // a pending exception is raised in it.
  Value run(bool is_entering) {
    const Value result = onlooker == nullptr ? dispatch<false>(is_entering) : dispatch<true>(is_entering);
    return result != resume_interpreting ? result : resume_on_a_wiped_stack();
  }

  // Raises RecursionError unless a frame for `code` may be pushed.
  [[nodiscard]] bool check_room(const Bytecode* code) {
    const Execution& execution = vm.execution;
    return (execution.depth_left > 0 && execution.frames_end - execution.frames_top >= code->frame_size) ||
           make_room(code);
  }
  // Both give null on failure.
  Frame* push_call(Function* function, Arguments arguments, ReturnMode mode);
  Frame* push_generator(Generator* generator, Value sent, ReturnMode mode);

  Bytecode* nested_code(Bytecode* outer, std::int32_t index);

  // A function of a generator that can be resumed, what to send it, and what to give in place of its return value (None
  // for that value itself). Never fails.
  Function* resumer_of(Bytecode* code);

  // Plans, through a cache that all sites share.
  const AttributePlan& plan_for(Value object, Str* name, bool is_store) {
    const ShapeId shape = shape_id_of(object);
    const std::size_t hash =
        (static_cast<std::size_t>(shape) + (reinterpret_cast<std::uintptr_t>(name) * 0x9E37'79B9 >> 16));
    SharedPlan& shared = shared_plans_[(hash ^ (is_store ? 1 : 0)) & shared_plan_mask_];
    const std::uint64_t key = plan_generation_ * 2 + (is_store ? 1 : 0);
    if (shared.plan.shape == shape && shared.name == name && shared.key == key) return shared.plan;
    return make_shared_plan(object, name, is_store, hash);
  }
  // Call when a site of `code` has cached a plan.
  void note_warm(Bytecode* code);

  Vm& vm;
  std::unique_ptr<Accelerator> accelerator;
  Onlooker* onlooker = nullptr;
  const struct FramelessCall* frameless_call = nullptr;  // the innermost
  bool dump_bytecode = false;

 private:
  bool is_collecting_thoroughly_ = false;
  struct SharedPlan {
    AttributePlan plan;
    Str* name = nullptr;
    std::uint64_t key = 0;
  };

  // Gives `resume_interpreting` at the handler of a MemoryError.
  template <bool notes_position>
  Value dispatch(bool is_entering);
  Value resume_on_a_wiped_stack();
  bool make_room(const Bytecode* code);
  void trim_frame_stack();
  Bytecode* instantiate(std::shared_ptr<const Prototype> prototype, Str* filename, Dict* globals,
                        const Bytecode* relative = nullptr);
  const AttributePlan& make_shared_plan(Value object, Str* name, bool is_store, std::size_t hash);

  std::span<char> frame_stack_;
  std::vector<Bytecode*> warm_codes_;
  std::vector<SharedPlan> shared_plans_;
  std::size_t shared_plan_mask_;
  std::size_t shared_plan_misses_ = 0;
  std::uint64_t plan_generation_ = 1;
};

inline Interpreter& interpreter_of(Vm& vm) { return *static_cast<Interpreter*>(vm.engine); }

}  // namespace viper
