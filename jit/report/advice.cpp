#include <algorithm>

#include "interp/bytecode/primitives.h"
#include "jit/report/adviser.h"
#include "jit/report/expressions.h"

namespace viper::jit {
namespace {

std::string code_or(const std::string& text, const std::string& otherwise) {
  return text == unknown_expression || text.empty() ? otherwise : as_code(text);
}

}  // namespace

std::string as_code(std::string_view text) { return code_mark + std::string(text) + code_mark; }

std::string marked(std::string text) {
  std::ranges::replace(text, '`', code_mark);
  return text;
}

std::string in_prose(const std::vector<std::string>& items) {
  constexpr std::size_t most = 6;
  std::string text;
  for (std::size_t index = 0; index < std::min(items.size(), most); ++index)
    text += (index == 0 ? "" : index + 1 == items.size() ? " and " : ", ") + items[index];
  return items.size() > most ? text + " and more" : text;
}

void Adviser::add(std::string_view topic, Position position, std::string text, std::string remedy, Ticks ticks,
                  const TraceRecord* trace) {
  const std::string key = text;
  enter(key, {topic, {}, std::move(text), std::move(remedy), ticks, trace}, position, 0);
}

void Adviser::merge(Finding finding, Position position, int clarity) {
  const std::string key(finding.topic);
  enter(key, std::move(finding), position, clarity);
}

void Adviser::enter(const std::string& key, Finding finding, Position position, int clarity) {
  const Routine& routine = journal.routines[position];
  if (!routine.is_own()) return;
  const Profile::Line line{routine.file, journal.routines.line_of(position)};
  Entry& entry = entries_.try_emplace({line, key}, Entry{{finding.topic, line}}).first->second;
  entry.finding.ticks += finding.ticks;
  if (finding.ticks > entry.ticks_in_trace) {
    entry.ticks_in_trace = finding.ticks;
    entry.finding.trace = finding.trace;
  }
  if (clarity <= entry.clarity) return;
  if (char& first = finding.text[0]; first >= 'a' && first <= 'z') first = static_cast<char>(first - 'a' + 'A');
  entry.clarity = clarity;
  entry.finding.text = std::move(finding.text);
  entry.finding.remedy = marked(std::move(finding.remedy));
}

std::vector<Finding> Adviser::ranked() {
  std::vector<Finding> findings;
  findings.reserve(entries_.size());
  for (auto& [key, entry] : entries_) findings.push_back(std::move(entry.finding));
  std::ranges::sort(findings, std::greater(), &Finding::ticks);
  return findings;
}

const Prototype* Adviser::class_made_at(Position position) const {
  const Instruction& at = instruction_at(position);
  if (at.operation != Operation::primitive || static_cast<PrimitiveId>(at.d) != PrimitiveId::build_class)
    return nullptr;
  const Prototype& prototype = *journal.routines[position].prototype;
  for (std::int32_t index = position.instruction; index-- > 0;) {
    const Instruction& earlier = prototype.instructions[index];
    if (earlier.operation == Operation::make_function && earlier.a == at.b) return prototype.functions[earlier.d].get();
  }
  return nullptr;
}

std::string Adviser::expression(Position position, const std::string& otherwise) const {
  return code_or(instruction_text(*journal.routines[position].prototype,
                                  position.routine == RoutineNumber::none ? 0 : position.instruction),
                 otherwise);
}

std::string Adviser::operand(Position position, Register source, const std::string& otherwise) const {
  if (position.routine == RoutineNumber::none) return otherwise;
  return code_or(operand_text(*journal.routines[position].prototype, position.instruction, source), otherwise);
}

std::string Adviser::function_name(Position position) const {
  return as_code(printable(journal.routines[position].prototype->qualified_name));
}

std::string Adviser::line_seen_from(Position position, Position from) const {
  const SourceFile* file = journal.routines[position].file;
  const std::string line = "line " + std::to_string(journal.routines.line_of(position));
  return file == journal.routines[from].file ? line : line + " of " + std::string(file->base_name());
}

std::vector<Finding> advise(const Journal& journal, const Profile& profile) {
  Adviser adviser(journal, profile);
  advise_on_types(adviser);
  advise_on_operations(adviser);
  advise_on_compiling(adviser);
  return adviser.ranked();
}

}  // namespace viper::jit
