// Tells perf and gdb what compiled code is.
#pragma once

#include <cstdio>

#include "jit/profiler/journal.h"

namespace viper::jit {

// Appends to /tmp/perf-PID.map, where perf looks for the names of code that has no file.
class PerfMap {
 public:
  static std::string path();
  // Gives 0 or an errno value.
  int open();
  void add(std::span<const std::uint8_t> code, const std::string& name);

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, nullptr};
};

// Gives gdb a small ELF object for each piece of code, with its name, its lines and how to unwind it.
class DebuggerSymbols {
 public:
  DebuggerSymbols();
  ~DebuggerSymbols();

  void add(const StubSymbol& stub, const std::string& name);
  void add(const Journal& journal, const TraceRecord& trace, const std::string& name);

 private:
  struct Entry;
  void add(std::span<const std::uint8_t> code, std::string object);

  std::map<Word, std::unique_ptr<Entry>> entries_;  // by where their code ends
};

}  // namespace viper::jit
