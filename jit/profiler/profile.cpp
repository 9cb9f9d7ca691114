#include "jit/profiler/profile.h"

#include <algorithm>
#include <cstdio>

namespace viper::jit {
namespace {

constexpr std::size_t most_rows = 20;

std::string percentage(Ticks part, Ticks whole) {
  std::array<char, 16> text{};
  std::snprintf(text.data(), text.size(), "%7.1f%%", 100.0 * static_cast<double>(part) / static_cast<double>(whole));
  return text.data();
}

std::string location_of(Profile::Line line) {
  return std::string(line.first->base_name()) + ":" + std::to_string(line.second);
}

std::string excerpt_of(Profile::Line line) {
  constexpr std::size_t longest = 70;
  std::string_view text = line.first->line(line.second);
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  if (text.size() <= longest) return std::string(text);
  std::size_t end = longest;
  while ((text[end] & 0xC0) == 0x80) --end;
  return std::string(text.substr(0, end)) + "...";
}

// `describe` gives a row's two columns of text.
template <class Key, class Describe>
std::string table(const char* heading, const std::map<Key, Profile::Cost>& costs, Ticks whole, Describe describe) {
  std::vector<std::pair<Key, Profile::Cost>> rows(costs.begin(), costs.end());
  std::erase_if(rows, [&](const auto& row) { return row.second.total * 200 < whole; });
  std::ranges::sort(rows, std::greater(),
                    [](const auto& row) { return std::pair(row.second.self.total(), row.second.total); });
  if (rows.size() > most_rows) rows.resize(most_rows);
  std::size_t width = 0;
  for (const auto& row : rows) width = std::max(width, describe(row.first).first.size());
  std::string text = std::string("\n    self   total  compiled  ") + heading + "\n";
  for (const auto& [key, cost] : rows) {
    auto [first, second] = describe(key);
    first.resize(width + 2, ' ');
    text += percentage(cost.self.total(), whole) + percentage(cost.total, whole) + "  ";
    text += cost.self.total() != 0 ? percentage(cost.self.compiled(), cost.self.total()) : "       -";
    text += "  " + first + second + "\n";
  }
  return text;
}

}  // namespace

Profile::Profile(const Journal& journal, const CallTree& tree) : sample_count(tree.sample_count) {
  const std::span<const CallTree::Node> nodes = tree.nodes();
  std::vector<std::array<Cost*, 2>> costs(nodes.size());
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const Position position = nodes[index].position;
    if (position.routine == RoutineNumber::none) continue;
    const Routine& routine = journal.routines[position];
    costs[index] = {
        &lines[{routine.file, journal.routines.line_of(position)}],
        &functions[{{routine.file, routine.prototype->first_line}, printable(routine.prototype->qualified_name)}]};
  }
  for (std::size_t leaf = 0; leaf < nodes.size(); ++leaf) {
    const Times spent = nodes[leaf].times();
    times += spent;
    if (spent.total() == 0 || costs[leaf][0] == nullptr) continue;
    for (Cost* cost : costs[leaf]) cost->self += spent;
    std::set<Cost*> on_stack;
    bool is_charged = false;
    for (std::size_t index = leaf; costs[index][0] != nullptr; index = nodes[index].parent) {
      on_stack.insert(costs[index].begin(), costs[index].end());
      if (is_charged || !journal.routines[nodes[index].position].is_own()) continue;
      own_positions[nodes[index].position] += spent;
      if (index != leaf) library_calls[nodes[index].position] += spent.total();
      is_charged = true;
    }
    for (Cost* cost : on_stack) cost->total += spent.total();
  }
}

std::string profile_text(const Profile& profile) {
  const Times& times = profile.times;
  const Ticks whole = times.total();
  if (whole == 0) return "Profile: the run was too short for a sample\n";
  std::string text =
      "Profile: " + std::to_string(whole) + " ms of CPU time, " + std::to_string(profile.sample_count) + " samples\n\n";
  text += percentage(times.compiled(), whole) + "  compiled code\n";
  text += "        " + percentage(times[Activity::machine_code], whole) + "  its own instructions\n";
  text += "        " + percentage(times[Activity::runtime], whole) + "  builtins and the runtime, called from it\n";
  text += percentage(times[Activity::interpreter], whole) + "  interpreter\n";
  text += percentage(times[Activity::collector], whole) + "  collector\n";
  text += percentage(times[Activity::compiler], whole) + "  compiler\n";
  text += table("function", profile.functions, whole, [](const Profile::Function& function) {
    return std::pair(location_of(function.start), function.name);
  });
  return text + table("line", profile.lines, whole,
                      [](Profile::Line line) { return std::pair(location_of(line), excerpt_of(line)); });
}

std::string folded_stacks(const Journal& journal, const CallTree& tree) {
  const std::span<const CallTree::Node> nodes = tree.nodes();
  const auto name_of = [&](Position position) {
    if (position.routine == RoutineNumber::none) return std::string("[outer calls]");
    const Routine& routine = journal.routines[position];
    std::string name = printable(routine.prototype->qualified_name) + " (" +
                       location_of({routine.file, journal.routines.line_of(position)}) + ")";
    std::ranges::replace(name, ';', ',');
    return name;
  };
  std::map<std::string, Ticks> stacks;
  for (std::size_t leaf = 0; leaf < nodes.size(); ++leaf) {
    const Times spent = nodes[leaf].times();
    if (spent.total() == 0) continue;
    std::vector<Position> positions;
    for (std::size_t index = leaf; index != 0; index = nodes[index].parent) positions.push_back(nodes[index].position);
    std::string stack = leaf == 0 ? "[no script code]" : "";
    for (std::size_t index = positions.size(); index-- > 0;)
      stack += name_of(positions[index]) + (index != 0 ? ";" : "");
    stacks[stack] += spent.compiled() + spent[Activity::interpreter];
    stacks[stack + ";[collector]"] += spent[Activity::collector];
    stacks[stack + ";[compiler]"] += spent[Activity::compiler];
  }
  std::string text;
  for (const auto& [stack, ticks] : stacks)
    if (ticks != 0) text += stack + " " + std::to_string(ticks) + "\n";
  return text;
}

}  // namespace viper::jit
