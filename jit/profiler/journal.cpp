#include "jit/profiler/journal.h"

#include <algorithm>

namespace viper::jit {

std::size_t TraceRecord::operation_at(Word address) const {
  const auto after = std::ranges::upper_bound(marks, address - word_of(code.data()), {}, &Listing::Mark::offset);
  return after == marks.begin() ? 0 : index_of(after[-1].operation);
}

std::int32_t TraceRecord::step_at(std::size_t recorded_operation) const {
  const auto after = std::ranges::upper_bound(steps, recorded_operation, {}, &Step::first_operation);
  return std::max(static_cast<std::int32_t>(after - steps.begin()) - 1, 0);
}

Times TraceRecord::times(std::size_t first, std::size_t last) const {
  Times sum;
  for (std::size_t index = first; index < last; ++index) sum += operations[index].times;
  return sum;
}

Position Journal::visible(const Site* site) const {
  while (site->caller != nullptr && routines[site->position].is_hidden) site = site->caller;
  return site->position;
}

Position Journal::own(const Site* site) const {
  while (site->caller != nullptr && !routines[site->position].is_own()) site = site->caller;
  return site->position;
}

std::string Journal::title_of(const TraceRecord& trace) const {
  return std::string(name_of(trace.kind)) + " at " + routines.describe(visible(trace.site));
}

std::string_view name_of(Compilation::Kind kind) {
  constexpr std::array<std::string_view, 4> names{"function", "loop", "retrace", "bridge"};
  return names[static_cast<std::size_t>(kind)];
}

std::string describe(const Change& change) {
  switch (change.sort) {
    case Change::Sort::name: return change.name + " was assigned";
    case Change::Sort::name_type: return change.name + " was given a value of another type";
    case Change::Sort::field_type: return change.owner + "." + change.name + " was given a value of another type";
    case Change::Sort::shape: return "an instance of " + change.name + " gained or lost an attribute";
    case Change::Sort::type: return "the class " + change.name + " changed";
    case Change::Sort::function: return "a function's code or defaults were assigned";
    default: return "something that it relied on changed";
  }
}

}  // namespace viper::jit
