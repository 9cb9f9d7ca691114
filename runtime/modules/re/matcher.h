// Runs one regular expression. Only matcher.cpp knows PCRE2.
//
// A pattern is compiled on demand for each way in which it is used, and to machine code once it has done some work.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "runtime/modules/re/translator.h"
#include "runtime/text/text.h"

namespace viper::regex {

enum class Anchoring : std::uint8_t { search, match, fullmatch };

struct Query {
  Anchoring anchoring;
  std::int64_t start;
  std::int64_t end;
  bool must_advance = false;  // After an empty match: rules out another at `start`.
};

struct Extent {
  std::int64_t start;  // Both are -1 for a group that took no part.
  std::int64_t end;
};

class Program;

class Matcher {
 public:
  // `owner` is the heap object that keeps `source` alive and calls `trace`.
  Matcher(Vm& vm, Object* owner, Value source, Translation translation);
  ~Matcher();

  void trace(Tracer& tracer) const;

  std::uint32_t flags() const { return translation_.flags; }
  std::span<const Group> groups() const { return translation_.groups; }

  // Raises now what PCRE2 would object to later.
  [[nodiscard]] bool validate();

  // Polls, after which a mutable subject's Text is stale but still safe to read.
  Result<bool> find(const Text& subject, const Query& query);
  // Of the latest success, until the next `find`.
  std::span<const Extent> extents() const { return extents_; }
  std::int64_t last_group() const;  // The one that closed last, or 0.

 private:
  Program* program_for(Anchoring anchoring, bool is_wide, bool is_stoppable);
  Program* make_program(std::unique_ptr<Program>& slot, Anchoring anchoring, bool is_wide, bool is_stoppable);
  Text widened(const Text& subject);
  Result<bool> search_in_batches(const Text& subject, const Query& whole);
  Result<bool> find_from(const Text& subject, const Query& query, std::int64_t last_start);

  Vm& vm_;
  Object* owner_;
  Value source_;
  Translation translation_;
  std::array<std::unique_ptr<Program>, 12> programs_;
  std::vector<Extent> extents_;
  std::int64_t marked_group_ = 0;

  // The 8-bit library cannot hold a very large pattern. Then narrow subjects are widened, and the latest is kept.
  bool is_too_large_for_narrow_ = false;
  Object* widened_subject_ = nullptr;
  std::u32string widened_characters_;
};

}  // namespace viper::regex
