// Records the use of what the embedding program provides: direct calls, and loads and stores in its memory.
#pragma once

#include "jit/recorder/recorder.h"

namespace viper {
class HostFunction;
struct HostField;
struct HostObject;
struct HostType;
}  // namespace viper

namespace viper::jit {

// Each of these gives false or Ref::none, before any side effect, for what is not the host's or has no fast path.
class HostCrossings {
 public:
  explicit HostCrossings(Recorder& recorder) : r_(recorder), vm_(recorder.vm) {}

  bool call(NativeFunction* native, std::span<const Ref> values);
  bool get_field(Ref object, Str* name);
  bool set_field(Ref object, Str* name, Ref stored);

  Ref length(Ref array);
  Ref item(Ref array, Ref key);
  bool set_item(Ref array, Ref key, Ref stored);

 private:
  bool guard_usable(Ref ref, const HostObject* object);
  Ref address_of(Ref object, const HostType& wanted);
  Ref convert(Ref value, const HostType& type);
  const HostField* find_field(Ref object, Str* name, Special unless_overridden);
  Ref new_view(Ref whole, Ref address, HostType type);
  Ref box_loaded(Ref loaded, const HostType& type);
  Ref box_result(const HostFunction& function, Ref result);

  Recorder& r_;
  Vm& vm_;
};

}  // namespace viper::jit
