// Places in source text, and the errors that point at them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace viper::syntax {

// Lines count from 1. Columns count UTF-8 bytes from 0.
struct Position {
  std::uint32_t line = 1;
  std::uint32_t column = 0;
};

struct Span {
  Position begin;
  Position end;  // Just past the last byte.
};

enum class ErrorKind : std::uint8_t { syntax, indentation, tab };

// The fields of a Python SyntaxError. As there, columns count characters from 1.
struct Diagnostic {
  ErrorKind kind = ErrorKind::syntax;
  std::string message;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::uint32_t end_line = 0;
  std::uint32_t end_column = 0;
  std::string source_line;           // Valid UTF-8, without the newline.
  bool is_incomplete_input = false;  // More lines could mend it, so a prompt should ask for them.
};

// How a pass over the source gives up. Each pass's entry function catches it and returns a Diagnostic.
struct SourceError {
  Span span;
  std::string message;
  ErrorKind kind = ErrorKind::syntax;
  bool is_incomplete_input = false;
};

[[noreturn]] void fail(Span span, std::string message, ErrorKind kind = ErrorKind::syntax);

Diagnostic diagnose(const SourceError& error, std::string_view text);

// "SyntaxError", "IndentationError" or "TabError".
std::string_view exception_name(ErrorKind kind);

// Puts single quotes round a name, as messages show it.
std::string quoted(std::string_view name);

// What the passes over one source may use of time, memory and stack. This one grants anything.
class Budget {
 public:
  virtual ~Budget() = default;

  // Notes a small step of work, and an estimate of the memory that it takes. May throw to end the compilation.
  void spend(std::size_t bytes) {
    unsettled_ += bytes;
    if (++steps_ % 1024 == 0 || unsettled_ > 32768) settle(std::exchange(unsettled_, 0));
  }
  // Called below `stack_limit`, and must throw.
  virtual void note_lack_of_stack() {}

  std::uintptr_t stack_limit = 0;  // the lowest address that the stack may grow to

 private:
  virtual void settle(std::size_t bytes) {}

  std::size_t unsettled_ = 0;
  std::size_t steps_ = 0;
};

// Bounds the recursion of a pass, by depth and by the native stack that is left.
class NestingLimit {
 public:
  explicit NestingLimit(Budget& its_budget) : budget(its_budget) {}

  Budget& budget;

  class Level {
   public:
    Level(NestingLimit& limit, const Span& span) : limit_(limit) {
      const auto stack = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
      if (stack < limit.budget.stack_limit) limit.budget.note_lack_of_stack();
      if (limit.depth_ >= max_depth) fail_too_deep(span);
      limit.budget.spend(0);
      ++limit.depth_;
    }
    ~Level() { --limit_.depth_; }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;

   private:
    NestingLimit& limit_;
  };

 private:
  static constexpr int max_depth = 3000;  // About where CPython's compiler gives up.

  [[noreturn]] static void fail_too_deep(const Span& span);

  int depth_ = 0;
};

}  // namespace viper::syntax
