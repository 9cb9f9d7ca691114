// Gives numbers to the functions that the tools meet, and keeps what is needed to describe them after they have died.
#pragma once

#include <atomic>
#include <map>
#include <memory>

#include "interp/frame.h"

namespace viper::jit {

enum class RoutineNumber : std::uint32_t { none };

struct Position {
  RoutineNumber routine;
  std::int32_t instruction;
  auto operator<=>(const Position&) const = default;
};

struct SourceFile {
  std::string name;
  std::vector<std::string> lines;
  bool is_library = false;

  std::string_view line(std::int32_t number) const;  // from 1; empty if there is none
  std::string_view base_name() const { return std::string_view(name).substr(name.rfind('/') + 1); }
};

struct Routine {
  std::shared_ptr<const Prototype> prototype;
  const SourceFile* file = nullptr;
  bool is_hidden = true;

  bool is_own() const { return !is_hidden && !file->is_library; }
};

class Routines {
 public:
  Routines();

  // Safe in a signal handler. `none` once there are too many.
  RoutineNumber number_of(Bytecode* code);
  // A number can be looked up only after one of these.
  RoutineNumber learn(Bytecode* code);
  void learn_all();

  void code_died(Bytecode* code);
  // Takes the numbers back from the code that still lives.
  void let_go();

  const Routine& operator[](RoutineNumber number) const { return known_.at(number); }
  const Routine& operator[](Position position) const { return (*this)[position.routine]; }
  const Instruction& instruction_at(Position position) const;
  std::int32_t line_of(Position position) const;
  // Such as "orbit.vp:12 in advance".
  std::string describe(Position position) const;

 private:
  static constexpr std::uint32_t capacity = 1 << 20;

  const SourceFile* file_of(const Bytecode* code);

  std::unique_ptr<Bytecode*[]> living_;  // by number
  std::atomic<std::uint32_t> count_ = 1;
  std::map<RoutineNumber, Routine> known_;
  std::map<std::pair<std::string, std::size_t>, SourceFile> files_;  // by name and the hash of the text
};

// Well-formed UTF-8 without control characters, which could drive a terminal or forge a line.
std::string printable(std::string_view text);

}  // namespace viper::jit
