// Reads the text form of a trace back; text.h shows it.
//
// Besides `i3`, a value may be called `i_anything`. A line that starts with `#` is a comment. What an exit's state
// knows of its variables is not part of the text.
#pragma once

#include "jit/trace/text.h"

namespace viper::jit {

// Names for what a trace only points to. They serve for printing too.
class Symbols : public Spelling {
 public:
  template <class T>
  using Table = std::unordered_map<std::string, T>;

  Table<ShapeId> shapes;  // those of the core types need no entry
  Table<Value> objects;
  Table<const TargetToken*> targets;
  std::vector<const Helper*> helpers;

  std::string object(Value constant) const override;
  std::string shape(ShapeId id) const override;
  std::string target(const TargetToken* token) const override;
};

struct ParsedTrace {
  Trace trace;
  std::string error;  // such as "line 3: unknown operation 'int_ad'"; empty on success
};

// Checks spelling only. Whether the trace makes sense is for `find_fault` to say.
ParsedTrace parse_trace(std::string_view text, const Symbols& symbols);

}  // namespace viper::jit
