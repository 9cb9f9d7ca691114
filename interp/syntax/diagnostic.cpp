// Turns an error's byte positions into what a Python SyntaxError shows.
#include "interp/syntax/diagnostic.h"

#include <utility>

#include "interp/syntax/unicode.h"

namespace viper::syntax {
namespace {

std::string_view line_of(std::string_view text, std::uint32_t line) {
  for (; line > 1; --line) {
    const std::size_t newline = text.find('\n');
    if (newline == std::string_view::npos) return {};
    text.remove_prefix(newline + 1);
  }
  return text.substr(0, text.find('\n'));
}

std::uint32_t character_column(std::string_view text, Position position) {
  const std::string_view before = line_of(text, position.line).substr(0, position.column);
  std::uint32_t column = position.column + 1;
  for (const char byte : before) column -= is_continuation_byte(byte) ? 1 : 0;
  return column;
}

}  // namespace

void fail(Span span, std::string message, ErrorKind kind) {
  throw SourceError{.span = span, .message = std::move(message), .kind = kind};
}

Diagnostic diagnose(const SourceError& error, std::string_view text) {
  return {.kind = error.kind,
          .message = error.message,
          .line = error.span.begin.line,
          .column = character_column(text, error.span.begin),
          .end_line = error.span.end.line,
          .end_column = character_column(text, error.span.end),
          .source_line = printable_utf8(line_of(text, error.span.begin.line)),
          .is_incomplete_input = error.is_incomplete_input};
}

std::string_view exception_name(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::indentation: return "IndentationError";
    case ErrorKind::tab: return "TabError";
    default: return "SyntaxError";
  }
}

std::string quoted(std::string_view name) { return "'" + std::string(name) + "'"; }

void NestingLimit::fail_too_deep(const Span& span) {
  fail({span.begin, span.begin}, "code is nested or chained too deeply; split it into several statements");
}

}  // namespace viper::syntax
