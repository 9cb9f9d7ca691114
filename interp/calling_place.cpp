#include "interp/calling_place.h"

#include "interp/frameless_call.h"
#include "interp/interpreter.h"
#include "runtime/objects/int.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"

namespace viper {

Value calling_place(Vm& vm, Arguments arguments) {
  std::int64_t frames_up = TRY(to_clamped_int64(vm, arguments[0]));
  Interpreter& interpreter = interpreter_of(vm);
  for (const Frame* frame = vm.execution.frame; frame != nullptr; frame = frame->caller) {
    const bool has_frameless_calls =
        (interpreter.accelerator && !interpreter.accelerator->frameless_calls(frame).empty()) ||
        (interpreter.frameless_call != nullptr && interpreter.frameless_call->frame_below == frame);
    if (has_frameless_calls) break;
    if (!frame->code->is_hidden && (frames_up-- <= 0 || frame->caller == nullptr)) {
      const auto place = interpreter.places_of(frame->code, frame->instruction - frame->code->instructions).back();
      return new_tuple(vm, {frame->code->filename, Value::small_int(place.line), new_str(vm, place.name)});
    }
    if (frame->mode == ReturnMode::native) break;
  }
  return Value::none();
}

}  // namespace viper
