#include "interp/calling_place.h"

#include <ranges>

#include "interp/frameless_call.h"
#include "interp/interpreter.h"
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"

namespace viper {
namespace {

// Calls `visit` with each frame, innermost first, until it gives false or a caller cannot be seen. Gives whether the
// outermost frame was passed.
bool visit_frames(Vm& vm, auto visit) {
  Interpreter& interpreter = interpreter_of(vm);
  for (const Frame* frame = vm.execution.frame; frame != nullptr; frame = frame->caller) {
    const bool has_frameless_calls =
        (interpreter.accelerator && !interpreter.accelerator->frameless_calls(frame).empty()) ||
        (interpreter.frameless_call != nullptr && interpreter.frameless_call->frame_below == frame);
    if (has_frameless_calls || (!frame->code->is_hidden && !visit(*frame))) return false;
    if (frame->mode == ReturnMode::native) return frame->caller == nullptr;
  }
  return true;
}

std::vector<Engine::SourcePlace> places_in(Vm& vm, const Frame& frame) {
  return vm.engine->places_of(frame.code, frame.code->position_of(frame.instruction));
}

Value describe(Vm& vm, const Frame& frame, const Engine::SourcePlace& place) {
  return new_tuple(vm, {frame.code->filename, Value::small_int(place.line), new_str(vm, place.name)});
}

}  // namespace

Value calling_place(Vm& vm, Arguments arguments) {
  std::int64_t frames_up = TRY(to_clamped_int64(vm, arguments[0]));
  Value found = Value::none();
  visit_frames(vm, [&](const Frame& frame) {
    if (frames_up-- <= 0 || frame.caller == nullptr) found = describe(vm, frame, places_in(vm, frame).back());
    return found.is_none();
  });
  return found;
}

Value calling_places(Vm& vm, Arguments arguments) {
  const std::int64_t wanted = TRY(to_clamped_int64(vm, arguments[0]));
  List* found = new_list(vm);
  const bool is_whole = visit_frames(vm, [&](const Frame& frame) {
    const std::vector<Engine::SourcePlace> places = places_in(vm, frame);
    for (const Engine::SourcePlace& place : places | std::views::reverse) append(vm, found, describe(vm, frame, place));
    return found->length < wanted;
  });
  return new_tuple(vm, {found, Value::boolean(is_whole)});
}

}  // namespace viper
