#include "jit/profiler/stack_walker.h"

#include <algorithm>
#include <utility>

#include "jit/recorder/recorder.h"
#include "runtime/gc/collector.h"

namespace viper::jit {

void StackWalker::add_trace(TraceRecord& trace) {
  const Word start = word_of(trace.code.data());
  // Whatever was there has been freed.
  if (const TraceRecord* earlier = trace_at(start)) traces_.erase(word_of(earlier->code.data()));
  traces_.erase(traces_.lower_bound(start), traces_.lower_bound(start + trace.code.size()));
  traces_[start] = &trace;
}

TraceRecord* StackWalker::trace_at(Word address) const {
  auto after = traces_.upper_bound(address);
  if (after == traces_.begin()) return nullptr;
  const auto& [start, trace] = *--after;
  return address - start < trace->code.size() ? trace : nullptr;
}

// The address is past what matters: a call has been made, and a signal comes once a slow instruction has finished.
OperationRecord* StackWalker::operation_at(Word address) const {
  TraceRecord* trace = trace_at(address);
  if (trace == nullptr) return nullptr;
  return &trace->operations[trace->operation_at(std::max(address - 1, word_of(trace->code.data())))];
}

void StackWalker::add(const Site* site) {
  for (; site != nullptr && !is_full(); site = site->caller)
    if (!routines_[site->position].is_hidden) stack_.positions[stack_.depth++] = site->position;
}

void StackWalker::add_interpreted(const Frame*& frame, const Frame* below) {
  for (; frame > below && !is_full(); frame = frame->caller) {
    if (frame->code->is_hidden) continue;
    // A frame that is being pushed has no instruction yet.
    const Word index = (word_of(frame->instruction) - word_of(frame->code->instructions)) / sizeof(Instruction);
    const bool is_known = index < frame->code->prototype().instructions.size();
    if (const RoutineNumber number = routines_.number_of(frame->code); number != RoutineNumber::none)
      stack_.positions[stack_.depth++] = {number, is_known ? static_cast<std::int32_t>(index) : 0};
  }
}

void StackWalker::add_compiled(NativeFrame frame, Word limit) {
  for (; !is_full(); frame = caller_of(frame, limit)) {
    const OperationRecord* operation = operation_at(frame.address);
    if (operation == nullptr) return;
    add(trace_at(frame.address)->steps[operation->step].site);
  }
}

NativeFrame StackWalker::frame_of(CallOut call_out, Word limit) const {
  if (call_out.frame == 0 || call_out.frame >= limit) return {};
  const Word region = word_of(backend->stub_symbols.front().code.data());
  return {region + static_cast<std::uint32_t>(call_out.address - region), call_out.frame};
}

const ScriptStack& StackWalker::walk(const Interruption& interruption) {
  stack_.depth = 0;
  stack_.activity = Activity::interpreter;
  stack_.operation = nullptr;
  stack_.recording = nullptr;
  const Frame* frame = vm_.execution.frame;
  CallOut call_out = backend != nullptr ? backend->call_out : CallOut{};
  bool skips_frame = false;
  for (const Activation* activation = innermost_; activation != nullptr && !is_full(); activation = activation->outer) {
    const bool is_running = activation == innermost_ && frame <= activation->below;
    add_interpreted(frame, activation->below);
    if (Recording* recording = activation->recording) {
      if (is_running && !recording->recorder->is_calling) {
        stack_.activity = Activity::compiler;
        stack_.recording = recording;
      }
      add(recording->site);
      skips_frame = recording->replaces_frame;
      continue;
    }

    const Word limit = word_of(activation);
    NativeFrame native = frame_of(std::exchange(call_out, activation->outer_call_out), limit);
    if (OperationRecord* interrupted = activation == innermost_ ? operation_at(interruption.frame.address) : nullptr) {
      stack_.activity = Activity::machine_code;
      stack_.operation = interrupted;
      add(trace_at(interruption.frame.address)->steps[interrupted->step].site);
      native = caller_of(interruption, limit);
    } else if (is_running) {
      stack_.operation = operation_at(native.address);
      const bool is_leaving =
          stack_.operation != nullptr && traits_of(stack_.operation->opcode).effect == Effect::guards;
      if (!is_leaving) stack_.activity = Activity::runtime;
    }
    add_compiled(std::exchange(skips_frame, false) ? caller_of(native, limit) : native, limit);
  }
  add_interpreted(frame, nullptr);
  if (vm_.heap.collector().is_collecting()) stack_.activity = Activity::collector;
  return stack_;
}

}  // namespace viper::jit
