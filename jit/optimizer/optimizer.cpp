// Optimises a recorded trace one segment at a time, and decides where its jump goes.
#include "jit/optimizer/optimizer.h"

#include <algorithm>
#include <optional>

#include "jit/optimizer/export.h"
#include "jit/optimizer/jump.h"
#include "jit/optimizer/peeling.h"

namespace viper::jit {
namespace {

// How much a label assumes; the most specific one that fits is the fastest.
std::size_t specificity(const TargetToken& label) {
  return 2 * (label.state.nodes.size() - label.state.variables.size()) + (label.is_peeled ? 5 : 0);
}

class Optimizer {
 public:
  explicit Optimizer(const Request& request)
      : request_(request),
        recorded_(*request.recorded),
        options_(*request.options),
        last_(recorded_.operations.back()) {}

  Optimized run() {
    parts_.jump = recorded_.size() - 1;
    const auto is_label = [](const ResOperation& operation) { return operation.opcode == Opcode::label; };
    const auto label =
        static_cast<std::size_t>(std::ranges::find_if(recorded_.operations, is_label) - recorded_.operations.begin());
    std::optional<Segment> segment(std::in_place, recorded_, options_);
    begin(*segment, label);
    segment->replay(0, std::min(label, parts_.jump));
    if (label < parts_.jump && !segment->has_left) {
      open_label(*segment, label);
      segment.emplace(recorded_, options_);
      begin_at_label(*segment, result_.opening->state, parts_);
      segment->replay(parts_.first, parts_.jump);
    }
    end(*segment);
    return std::move(result_);
  }

 private:
  void begin(Segment& segment, std::size_t label) {
    std::vector<Ref> inputs;
    for (std::size_t index = 0; index < recorded_.size(); ++index) {
      const ResOperation& operation = recorded_.operations[index];
      if (operation.opcode != Opcode::input) continue;
      if (index < label) inputs.push_back(segment.mapping[index] = segment.input(operation.type));
      if (index > label) parts_.inputs.push_back(static_cast<Ref>(index));
    }
    parts_.first = label + 1;
    const TargetToken* loop = request_.origin != nullptr ? request_.origin->loop : nullptr;
    if (loop != nullptr && label >= parts_.jump) inherit(segment, *loop, inputs);
  }

  // A bridge out of a peeled loop starts with what was hoisted, so going back in costs it nothing.
  void inherit(Segment& segment, const TargetToken& loop, std::span<const Ref> inputs) {
    std::vector<Ref> values;
    for (const std::int32_t index : request_.origin->hoisted) values.push_back(index < 0 ? Ref::none : inputs[index]);
    for (std::size_t index = 0; index < loop.state.variables.size(); ++index)
      if (values[index] != Ref::none) emit_assumptions(loop.state.variables[index], values[index], segment, true);
    emit_short_preamble(segment, loop, values, -1, std::span(values).subspan(loop.state.variables.size()));
    const JitCellToken* destination = request_.destination;
    if (destination == nullptr || std::ranges::find(destination->labels, &loop) == destination->labels.end()) return;
    segment.inherited_loop = &loop;
    segment.inherited_values = std::move(values);
  }

  void open_label(Segment& segment, std::size_t label) {
    const std::vector<Ref> slots = segment.mapped(recorded_.operations[label].arguments());
    result_.opening = std::make_unique<TargetToken>();
    result_.opening->state =
        request_.opens_preamble ? most_general_state(slots.size()) : export_for_label(segment, slots, false);
    segment.is_assuming = true;  // The state was read off these very slots.
    const std::vector<Ref> arguments = Jump(segment, *result_.opening, slots, {}, nullptr).take(-1);
    segment.append({Opcode::label, arguments, word_of(result_.opening.get())});
    add(segment.trace);
  }

  void add(Trace& part) {
    if (options_.is_enabled(PassName::dead_code)) remove_dead_code(part);
    Copier copier(part, result_.trace);
    for (std::size_t index = 0; index < part.size(); ++index) {
      const Opcode opcode = part.operations[index].opcode;
      if (opcode != Opcode::constant && opcode != Opcode::removed) copier.copy(static_cast<Ref>(index));
    }
  }

  void end(Segment& segment) {
    if (!segment.has_left && last_.opcode == Opcode::jump) return end_in_jump(segment);
    if (!segment.has_left) segment.flush();
    if (!segment.has_left && last_.opcode == Opcode::exit) segment.leave_at(last_);

    if (!segment.has_left) segment.append({Opcode::finish, {segment.force(segment.mapped(last_.arguments())[0])}});
    add(segment.trace);
  }

  Jump plan_jump(Segment& segment, const TargetToken& label) {
    return {segment, label, segment.mapped(last_.arguments()), request_.live_slots, request_.vm};
  }

  void jump_to(Segment& segment, const TargetToken& label, std::string decision, Opcode opcode = Opcode::jump) {
    const std::vector<Ref> arguments = plan_jump(segment, label).take(last_.exit);
    if (!segment.has_left) segment.append({opcode, arguments, word_of(&label)});
    add(segment.trace);
    result_.decision = std::move(decision);
  }

  bool try_peeling(Segment& segment) {
    auto label = std::make_unique<TargetToken>();
    Trace body;
    if (!peel(segment, parts_, options_, *label, body) || plan_jump(segment, *label).obstacle() != nullptr)
      return false;
    jump_to(segment, *label, "peeled the loop", Opcode::label);
    if (segment.has_left) return true;
    add(body);
    result_.peeled = std::move(label);
    return true;
  }

  void end_in_jump(Segment& segment) {
    JitCellToken anchor = request_.destination != nullptr ? *request_.destination : JitCellToken{};
    if (request_.closes_loop && request_.opens_preamble) anchor.preamble = result_.opening.get();
    if (request_.closes_loop && !request_.opens_preamble) {
      if (!anchor.labels.empty()) ++anchor.retraces;
      anchor.labels.push_back(result_.opening.get());
    }

    const TargetToken* best = nullptr;
    const TargetToken* forcing = nullptr;
    const char* obstacle = "the anchor has no label for this state";
    for (const TargetToken* label : anchor.labels) {
      const Jump jump = plan_jump(segment, *label);
      if (jump.obstacle() != nullptr || jump.forces_objects())
        obstacle = jump.obstacle() != nullptr ? jump.obstacle() : "an object is virtual where the label has a real one";
      if (jump.obstacle() != nullptr) continue;
      const TargetToken*& chosen = jump.forces_objects() ? forcing : best;
      if (chosen == nullptr || specificity(*label) > specificity(*chosen)) chosen = label;
    }

    const bool may_peel = request_.closes_loop && options_.is_enabled(PassName::peeling);
    if (may_peel && (best == nullptr || !best->is_peeled) && try_peeling(segment)) return;
    // A failed attempt may have forced objects that the label wants virtual.
    if (best != nullptr && plan_jump(segment, *best).obstacle() == nullptr)
      return jump_to(segment, *best,
                     best->is_peeled ? "entered a peeled loop through its short preamble" : "entered a label");
    const std::string reason = obstacle;
    if (!request_.may_retrace || !can_retrace(anchor, options_)) {
      const char* limit = anchor.retraces >= options_.retrace_limit ? ", and retrace_limit is reached"
                          : !request_.may_retrace || !options_.is_enabled(PassName::peeling)
                              ? ""
                              : ", and the loop has more than max_retrace_guards";
      if (forcing != nullptr && plan_jump(segment, *forcing).obstacle() == nullptr)
        return jump_to(segment, *forcing, "forced its objects to enter a label: " + reason + limit);
      if (anchor.preamble != nullptr)
        return jump_to(segment, *anchor.preamble, "fell back to the preamble: " + reason + limit);
    }
    segment.leave_at(last_);
    add(segment.trace);
    result_.decision = "left for a retrace: " + reason;
  }

  const Request& request_;
  const Trace& recorded_;
  const Options& options_;
  const ResOperation& last_;
  LoopParts parts_;
  Optimized result_;
};

}  // namespace

bool can_retrace(const JitCellToken& anchor, const Options& options) {
  const auto is_too_big = [&](const TargetToken* label) {
    return static_cast<std::int64_t>(label->guard_count) > options.max_retrace_guards;
  };
  return options.is_enabled(PassName::peeling) &&
         (anchor.labels.empty() ||
          (anchor.retraces < options.retrace_limit && std::ranges::none_of(anchor.labels, is_too_big)));
}

Optimized optimize(const Request& request) { return Optimizer(request).run(); }

}  // namespace viper::jit
