// Reads the switches of a VM from text.

#include "embed/settings.h"

#include <charconv>
#include <vector>

namespace viper {
namespace {

struct NumericParameter {
  std::string_view name;
  std::int32_t jit::Options::* field;
  std::int32_t minimum;
};

constexpr std::int32_t largest_parameter = 1'000'000'000;
constexpr NumericParameter numeric_parameters[]{
    {"threshold", &jit::Options::threshold, 1},
    {"bridge_threshold", &jit::Options::bridge_threshold, 1},
    {"trace_limit", &jit::Options::trace_limit, 1},
    {"retrace_limit", &jit::Options::retrace_limit, 0},
    {"max_retrace_guards", &jit::Options::max_retrace_guards, 0},
    {"code_limit", &jit::Options::code_limit, 0},
};

std::vector<std::string_view> split_at_commas(std::string_view text) {
  std::vector<std::string_view> items;
  for (std::size_t comma = 0; (comma = text.find(',')) != std::string_view::npos; text.remove_prefix(comma + 1))
    items.push_back(text.substr(0, comma));
  items.push_back(text);
  return items;
}

std::string unknown(std::string_view what, std::string_view given, std::string_view choices) {
  return "unknown " + std::string(what) + " '" + std::string(given) + "'; choose from " + std::string(choices);
}

}  // namespace

std::string Settings::set_jit_mode(std::string_view mode) {
  if (mode != "on" && mode != "off" && mode != "eager") return unknown("mode", mode, "on, off, eager");
  jit_is_on = mode != "off";
  is_eager_ = mode == "eager";
  return {};
}

std::string Settings::set_jit_parameters(std::string_view assignments) {
  std::string_view name;
  for (std::string_view item : split_at_commas(assignments)) {
    // In "disable=heap,pure" the second item goes on with the list of passes.
    if (const std::size_t equals = item.find('='); equals != std::string_view::npos) {
      name = item.substr(0, equals);
      item.remove_prefix(equals + 1);
    } else if (name != "disable") {
      return "expected NAME=VALUE, not '" + std::string(item) + "'";
    }
    if (std::string problem = name == "disable" ? disable_pass(item) : set_number(name, item); !problem.empty())
      return problem;
  }
  return {};
}

std::string Settings::set_number(std::string_view name, std::string_view value) {
  std::string choices;
  for (const NumericParameter& parameter : numeric_parameters) {
    choices += std::string(parameter.name) + ", ";
    if (parameter.name != name) continue;
    std::int32_t number = 0;
    const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
    if (error != std::errc() || end != value.end() || number < parameter.minimum || number > largest_parameter) {
      return std::string(name) + " must be a whole number from " + std::to_string(parameter.minimum) + " to " +
             std::to_string(largest_parameter) + ", not '" + std::string(value) + "'";
    }
    options_.*parameter.field = number;
    threshold_is_set_ |= parameter.field == &jit::Options::threshold;
    bridge_threshold_is_set_ |= parameter.field == &jit::Options::bridge_threshold;
    return {};
  }
  return unknown("parameter", name, choices + "disable");
}

std::string Settings::disable_pass(std::string_view name) {
  std::string choices;
  for (std::size_t index = 0; index < jit::pass_names.size(); ++index) {
    choices += (index == 0 ? "" : ", ") + std::string(jit::pass_names[index]);
    if (jit::pass_names[index] != name) continue;
    options_.disabled_passes |= 1U << index;
    return {};
  }
  return unknown("pass", name, choices);
}

std::string Settings::add_stress(std::string_view kinds) {
  for (const std::string_view kind : split_at_commas(kinds)) {
    if (kind != "gc" && kind != "guards") return unknown("kind", kind, "gc, guards");
    (kind == "gc" ? stress_gc : options_.stress_guards) = true;
  }
  return {};
}

std::string Settings::add_dumps(std::string_view kinds) {
  for (const std::string_view kind : split_at_commas(kinds)) {
    if (kind == "bytecode") {
      dump_bytecode = true;
    } else if (kind == "recorded") {
      options_.dump_recorded = true;
    } else if (kind == "optimized") {
      options_.dump_optimized = true;
    } else if (kind == "asm") {
      options_.dump_assembly = true;
    } else {
      return unknown("stage", kind, "bytecode, recorded, optimized, asm");
    }
  }
  return {};
}

jit::Options Settings::jit_options() const {
  jit::Options options = options_;
  if (is_eager_) options.make_eager();
  if (threshold_is_set_) options.threshold = options_.threshold;
  if (bridge_threshold_is_set_) options.bridge_threshold = options_.bridge_threshold;
  return options;
}

}  // namespace viper
