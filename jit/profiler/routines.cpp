#include "jit/profiler/routines.h"

#include <algorithm>
#include <utility>

#include "interp/syntax/source.h"
#include "runtime/modules/embedded_sources.h"
#include "runtime/objects/str.h"
#include "runtime/text/utf8.h"

namespace viper::jit {
namespace {

std::string_view library_text(std::string_view filename) {
  constexpr std::string_view folder = "modules/";
  const std::string_view module = filename.substr(filename.find('/') + 1);
  for (const EmbeddedSource& source : embedded_sources())
    if (source.path.starts_with(folder) && source.path.substr(folder.size()) == module) return source.text;
  return {};
}

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    lines.push_back(printable(text.substr(0, end)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto [code_point, length, problem] = read_utf8(text, false);
    const bool is_control = code_point < ' ' || (code_point >= 0x7F && code_point < 0xA0);
    // These reorder the text around them.
    const bool is_directional =
        (code_point >= 0x202A && code_point <= 0x202E) || (code_point >= 0x2066 && code_point <= 0x2069);
    if (text[0] == '\t') {
      shown += "    ";
    } else {
      write_utf8(shown, is_control || is_directional ? U'\uFFFD' : code_point);
    }
    text.remove_prefix(length);
  }
  return shown;
}

std::string_view SourceFile::line(std::int32_t number) const {
  return number >= 1 && number <= std::ssize(lines) ? std::string_view(lines[number - 1]) : std::string_view();
}

Routines::Routines() : living_(std::make_unique_for_overwrite<Bytecode*[]>(capacity)) {
  auto unknown = std::make_shared<Prototype>();
  unknown->instructions = {{Operation::jump}};
  unknown->lines = {0};
  known_[RoutineNumber::none] = {std::move(unknown), &files_[{}]};
}

RoutineNumber Routines::number_of(Bytecode* code) {
  std::uint32_t& number = code->parts->onlooker_number;
  if (number == 0 && count_ < capacity) {
    number = count_++;
    living_[number] = code;
  }
  return RoutineNumber{number};
}

const SourceFile* Routines::file_of(const Bytecode* code) {
  const BytecodeParts& parts = *code->parts;
  const std::string name = to_utf8(code->filename);
  const std::string_view text = parts.source ? std::string_view(*parts.source) : library_text(name);
  const auto [entry, is_new] = files_.try_emplace({name, std::hash<std::string_view>()(text)});
  if (is_new) {
    const bool is_decoded = !parts.source || parts.source_is_decoded;
    entry->second = {printable(name),
                     lines_of(is_decoded ? syntax::normalize_newlines(text) : syntax::decode_source(text).text),
                     !parts.source};
  }
  return &entry->second;
}

RoutineNumber Routines::learn(Bytecode* code) {
  const RoutineNumber number = number_of(code);
  if (!known_.contains(number)) known_[number] = {code->parts->prototype, file_of(code), code->is_hidden};
  return number;
}

void Routines::learn_all() {
  for (std::uint32_t number = 1; number < count_; ++number)
    if (living_[number] != nullptr) learn(living_[number]);
}

void Routines::code_died(Bytecode* code) {
  if (code->parts->onlooker_number == 0) return;
  learn(code);
  living_[std::exchange(code->parts->onlooker_number, 0)] = nullptr;
}

void Routines::let_go() {
  for (std::uint32_t number = 1; number < count_; ++number)
    if (living_[number] != nullptr) code_died(living_[number]);
}

const Instruction& Routines::instruction_at(Position position) const {
  return (*this)[position].prototype->instructions[position.routine == RoutineNumber::none ? 0 : position.instruction];
}

std::int32_t Routines::line_of(Position position) const {
  return position.routine == RoutineNumber::none ? 0 : (*this)[position].prototype->lines[position.instruction];
}

std::string Routines::describe(Position position) const {
  const Routine& routine = (*this)[position];
  return std::string(routine.file->base_name()) + ":" + std::to_string(line_of(position)) + " in " +
         printable(routine.prototype->qualified_name);
}

}  // namespace viper::jit
