// What `--jit-dump` prints.
#pragma once

#include "jit/deopt/context.h"
#include "jit/trace/text.h"

namespace viper::jit {

// Spells a trace's constants, shapes and exits in terms of the script.
class ScriptSpelling final : public Spelling {
 public:
  explicit ScriptSpelling(Vm& vm) : vm_(vm) {}
  std::string object(Value constant) const override;
  std::string shape(ShapeId id) const override;
  std::string source(const Exit& exit) const override;

 private:
  Vm& vm_;
};

// Such as "orbit.vp:12 in advance".
std::string describe(const Context& context);

}  // namespace viper::jit
