// Random toy programs must end in the same state under a small tracing JIT, built on the real optimizer, as when
// they are interpreted.
#include <doctest/doctest.h>

#include "jit/optimizer/optimizer.h"
#include "jit/trace/text.h"
#include "jit/trace/verifier.h"
#include "tests/jit/runners.h"
#include "tests/jit/toy_machine.h"

namespace viper::jit::testing {
namespace {

class ToyJit {
 public:
  ToyJit(ToyMachine& machine, Runner& runner, const Options& options)
      : machine_(machine), runner_(runner), options_(options) {}

  void run() {
    while (!machine_.has_ended()) {
      Anchor* anchor = anchor_here();
      if (anchor != nullptr && anchor->entry) {
        machine_.vm.execution.poll_word = ++entries_ % 4 == 0 ? ~Word{0} : 0;
        leave(runner_.run(*anchor->entry, machine_.slots));
      } else if (anchor != nullptr && ++anchor->count >= options_.threshold) {
        machine_.begin_trace();
        anchor->entry = compile(anchor, std::nullopt);
      } else {
        machine_.interpret();
      }
    }
  }

  std::string text() const {
    std::string all;
    for (std::size_t index = 0; index < runner_.traces.size(); ++index)
      all += "\n# trace " + std::to_string(index) + notes_[index] + "\n" + to_text(runner_.traces[index]);
    return all + "\n# last recorded\n" + to_text(recorded_);
  }

  std::vector<std::string> decisions;

 private:
  struct Anchor {
    JitCellToken token;
    std::optional<std::size_t> entry;
    std::int32_t count = 0;
  };
  static constexpr std::size_t most_traces = 25;

  Anchor* anchor_here() {
    const bool is_anchor =
        !machine_.has_ended() && machine_.program[machine_.position].action == Instruction::Action::loop_start;
    return is_anchor ? &anchors_[machine_.position] : nullptr;
  }

  void leave(const Outcome& outcome) {
    const GuardId guard = outcome.guard.value();
    const Exit& exit = runner_.exit_of(guard);
    machine_.resume(exit, outcome.values);
    if (machine_.has_ended()) return;
    if (exit.kind == ExitKind::interrupt || ++failures_[guard] < options_.bridge_threshold ||
        runner_.traces.size() >= most_traces)
      return machine_.interpret();
    machine_.begin_bridge(runner_.traces[guard.trace], exit, outcome.values);
    Anchor* anchor = exit.kind == ExitKind::anchor ? anchor_here() : nullptr;
    compile(anchor != nullptr && can_retrace(anchor->token, options_) ? anchor : nullptr, guard);
  }

  // Records up to an anchor that has labels, or round to the one that it opens.
  Anchor* record(Anchor* opened) {
    if (opened != nullptr) {
      machine_.record_label();
      machine_.record_instruction();
    }
    for (; !machine_.has_ended(); machine_.record_instruction()) {
      Anchor* reached = anchor_here();
      if (reached != nullptr && (reached == opened || reached->token.preamble != nullptr)) return reached;
    }
    return nullptr;
  }

  std::size_t compile(Anchor* opened, std::optional<GuardId> origin) {
    Anchor* reached = record(opened);
    machine_.end_trace(reached != nullptr ? Opcode::jump : Opcode::exit);
    recorded_ = machine_.trace;
    REQUIRE(find_fault(recorded_) == "");
    Optimized optimized = optimize({.recorded = &recorded_,
                                    .options = &options_,
                                    .origin = origin ? &runner_.exit_of(*origin) : nullptr,
                                    .opens_preamble = !origin,
                                    .destination = reached != nullptr ? &reached->token : nullptr,
                                    .closes_loop = reached != nullptr && reached == opened,
                                    .may_retrace = true,
                                    .live_slots = machine_.slots,
                                    .vm = &machine_.vm});
    decisions.push_back(optimized.decision);
    notes_.push_back((origin ? " from " + to_lines(runner_.traces[origin->trace])[origin->position] + " in trace " +
                                   std::to_string(origin->trace)
                             : "") +
                     ": " + optimized.decision);
    REQUIRE_MESSAGE(find_fault(optimized.trace) == "", to_text(optimized.trace));
    if (optimized.opening && !origin) opened->token.preamble = optimized.opening.get();
    if (optimized.opening && origin) {
      if (!opened->token.labels.empty()) ++opened->token.retraces;
      opened->token.labels.push_back(optimized.opening.get());
    }
    if (optimized.peeled) opened->token.labels.push_back(optimized.peeled.get());
    labels_.push_back(std::move(optimized.opening));
    labels_.push_back(std::move(optimized.peeled));
    return runner_.add(optimized.trace, origin);
  }

  ToyMachine& machine_;
  Runner& runner_;
  const Options& options_;
  std::map<std::size_t, Anchor> anchors_;
  std::map<GuardId, std::int32_t> failures_;
  std::vector<std::unique_ptr<TargetToken>> labels_;
  std::vector<std::string> notes_;
  Trace recorded_;
  int entries_ = 0;
};

// Half of the seeds have every pass on; the others have each one off in turn, or any number of them.
Options options_for(std::uint64_t seed, Random& random) {
  Options options;
  options.threshold = random.pick({1, 1, 2, 3});
  options.bridge_threshold = random.pick({1, 1, 2});
  options.retrace_limit = random.pick({0, 1, 5, 5});
  options.max_retrace_guards = random.pick({3, 200, 200});
  const std::size_t pass = seed / 2 % (pass_names.size() + 1);
  if (seed % 2 == 1) options.disabled_passes = pass < pass_names.size() ? 1U << pass : random.below(256);
  return options;
}

TEST_CASE("random loops do the same optimised as interpreted") {
  std::string all_decisions;
  const std::vector<std::uint64_t> all_seeds = seeds(180);
  for (const std::uint64_t seed : all_seeds) {
    announce(seed);
    Random random(seed);
    const Program program = random_program(random);
    const Options options = options_for(seed, random);
    ToyMachine reference(program);
    while (!reference.has_ended()) reference.interpret();

    for (const bool is_compiled : {false, true}) {
      ToyMachine machine(program);
      Evaluator evaluator(machine.vm);
      Compiled compiled(machine.vm, /*stress_guards=*/seed % 5 == 0);
      compiled.backend.stress_countdown = 0;
      ToyJit jit(machine, is_compiled ? static_cast<Runner&>(compiled) : evaluator, options);
      INFO("seed ", seed, ", compiled: ", is_compiled, ", disabled passes: ", options.disabled_passes, jit.text());
      jit.run();
      REQUIRE(machine.describe() == reference.describe());
      for (const std::string& decision : jit.decisions) all_decisions += decision;
    }
  }
  if (all_seeds.size() < 100) return;
  for (const std::string decision : {"peeled the loop", "through its short preamble", "left for a retrace",
                                     "retrace_limit", "max_retrace_guards", "fell back to the preamble"})
    CHECK_MESSAGE(all_decisions.find(decision) != std::string::npos, "no jump's decision said: ", decision);
}

}  // namespace
}  // namespace viper::jit::testing
