// What the parts of the advice share: the evidence, the findings so far, and ways of wording.
#pragma once

#include "jit/report/advice.h"

namespace viper::jit {

class Adviser {
 public:
  Adviser(const Journal& its_journal, const Profile& its_profile) : journal(its_journal), profile(its_profile) {}

  // Findings with the same line and text are one. Those outside the script's own code are dropped.
  void add(std::string_view topic, Position position, std::string text, std::string remedy, Ticks ticks,
           const TraceRecord* trace = nullptr);
  // The same, but one for each line and topic, with the text that has the greatest `clarity`.
  void merge(Finding finding, Position position, int clarity);
  std::vector<Finding> ranked();

  const Instruction& instruction_at(Position position) const { return journal.routines.instruction_at(position); }
  bool is_own(const Site* site) const { return journal.routines[site->position].is_own(); }
  // The body, if this is the instruction that makes a class.
  const Prototype* class_made_at(Position position) const;
  // These give marked code or, if it cannot be spelt, the words in `otherwise`.
  std::string expression(Position position, const std::string& otherwise = "an operation here") const;
  std::string operand(Position position, Register source, const std::string& otherwise = "a value here") const;
  std::string function_name(Position position) const;
  // "line 7", with the file if that is not the one of `from`.
  std::string line_seen_from(Position position, Position from) const;

  const Journal& journal;
  const Profile& profile;
  std::set<const Site*> explained_sites;  // where a slow operation has been put down to its types

 private:
  struct Entry {
    Finding finding;
    Ticks ticks_in_trace = -1;
    int clarity = -1;
  };
  void enter(const std::string& key, Finding finding, Position position, int clarity);

  std::map<std::pair<Profile::Line, std::string>, Entry> entries_;
};

std::string as_code(std::string_view text);
// "a, b and c", cut short if there are many.
std::string in_prose(const std::vector<std::string>& items);
// Marks what stands between backquotes. Only for text that has none of the script's.
std::string marked(std::string text);

void advise_on_types(Adviser& adviser);       // type_advice.cpp
void advise_on_operations(Adviser& adviser);  // operation_advice.cpp
void advise_on_compiling(Adviser& adviser);   // compile_advice.cpp

}  // namespace viper::jit
