// Names for the tests that give the optimizer trace text and expect trace text back.
#pragma once

#include <doctest/doctest.h>

#include "jit/optimizer/optimizer.h"
#include "jit/trace/parser.h"
#include "jit/trace/verifier.h"
#include "runtime/vm.h"

namespace viper::jit::testing {

struct OptimizerFixture {
  using enum Helper::Purity;
  static constexpr Helper hash{"hash", nullptr, Type::integer, pure};
  static constexpr Helper lookup{"lookup", nullptr, Type::reference, pure, {}, regions(Region::table)};
  static constexpr Helper concatenate{"concatenate", nullptr, Type::reference, removable};
  static constexpr Helper product{"product", nullptr, Type::reference, deferrable};
  static constexpr Helper insert{"insert", nullptr, Type::nothing, effectful, {}, 0, regions(Region::table)};
  static constexpr Helper script{"script", nullptr, Type::nothing, runs_script};

  OptimizerFixture() {
    symbols.shapes = {{"Point", ShapeId{1000}}, {"Circle", ShapeId{1001}}};
    symbols.helpers = {&hash, &lookup, &concatenate, &product, &insert, &script};
  }

  Trace parse(const std::string& text) const {
    ParsedTrace parsed = parse_trace(text, symbols);
    REQUIRE(parsed.error == "");
    return std::move(parsed.trace);
  }
  std::string normalised(const std::string& text) const { return to_text(parse(text), symbols); }

  Vm vm;
  Symbols symbols;
  Options options;
};

}  // namespace viper::jit::testing
