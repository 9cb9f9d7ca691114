// Drives PCRE2: its 8-bit library for bytes and narrow strings, its 32-bit one for wide strings.
//
// No search may outlast a time limit or ignore Ctrl-C. So a search tries only a batch of starting positions between
// polls, and one that backtracks too much is run again in a form that calls back at every choice.
// One step of backtracking may itself scan the whole subject, so under a time limit only short subjects go without.
#include "runtime/modules/re/matcher.h"

#define PCRE2_CODE_UNIT_WIDTH 0
#include <pcre2.h>

#include <algorithm>
#include <bitset>
#include <cstdlib>
#include <utility>

#include "runtime/gc/tracer.h"
#include "runtime/modules/re/reader.h"
#include "runtime/vm_tables.h"

namespace viper::regex {
namespace {

constexpr std::uint32_t steps_before_stoppable = 1'000'000;
constexpr std::uint32_t steps_under_time_limit = 2000;
constexpr std::size_t largest_program = std::size_t{64} << 20;
constexpr std::size_t largest_for_machine_code = std::size_t{1} << 20;
constexpr std::int64_t characters_between_polls = std::int64_t{1} << 28;
constexpr std::int64_t smallest_batch = 256;
constexpr std::int64_t work_before_machine_code = 2000;  // In characters; a call counts as `work_per_call` more.
constexpr std::int64_t work_per_call = 100;
constexpr std::uint32_t interpreter_heap_kib = 1024;  // What needs more goes to machine code, which is far thriftier.
constexpr std::size_t stack_for_machine_code = std::size_t{160} << 10;
constexpr std::size_t first_stack_size = std::size_t{1} << 20;

// clang-format off
#define VIPER_PCRE2_NAMES(ROW, bits)                                                                              \
  ROW(compile, bits) ROW(code_free, bits) ROW(pattern_info, bits) ROW(match, bits) ROW(jit_compile, bits)         \
  ROW(jit_match, bits) ROW(match_data_create_from_pattern, bits) ROW(match_data_free, bits)                       \
  ROW(get_ovector_pointer, bits) ROW(get_mark, bits) ROW(match_context_create, bits)                              \
  ROW(match_context_free, bits) ROW(set_match_limit, bits) ROW(set_heap_limit, bits) ROW(set_offset_limit, bits)  \
  ROW(set_callout, bits) ROW(jit_stack_create, bits) ROW(jit_stack_assign, bits) ROW(jit_stack_free, bits)  \
  ROW(general_context_create, bits) ROW(general_context_free, bits) ROW(compile_context_create, bits)             \
  ROW(compile_context_free, bits)
// clang-format on
#define VIPER_PCRE2_FUNCTION(name, bits) static constexpr auto name = pcre2_##name##_##bits;
#define VIPER_PCRE2_LIBRARY(bits)                 \
  struct Library##bits {                          \
    using Unit = PCRE2_UCHAR##bits;               \
    using Code = pcre2_code_##bits;               \
    using MatchData = pcre2_match_data_##bits;    \
    using Context = pcre2_match_context_##bits;   \
    using Callout = pcre2_callout_block_##bits;   \
    VIPER_PCRE2_NAMES(VIPER_PCRE2_FUNCTION, bits) \
  };
VIPER_PCRE2_LIBRARY(8)
VIPER_PCRE2_LIBRARY(32)

}  // namespace

// One compiled form of a pattern. The methods give PCRE2's error codes.
class Program {
 public:
  virtual ~Program() = default;
  virtual int compile(const std::string& pattern, Anchoring anchoring, bool is_stoppable) = 0;
  virtual int run(const Text& subject, const Query& query, std::int64_t last_start, std::span<Extent> extents) = 0;
  virtual std::int64_t marked_group() const = 0;

  // ASCII characters at which an anchored match fails. A lexer tries many patterns at each place, mostly in vain.
  std::bitset<128> cannot_start;
};

namespace {

template <class Library>
class ProgramIn final : public Program {
 public:
  explicit ProgramIn(Vm& vm) : vm_(vm) {}
  ProgramIn(const ProgramIn&) = delete;
  ProgramIn& operator=(const ProgramIn&) = delete;

  ~ProgramIn() override {
    Library::match_context_free(context_);
    Library::match_data_free(data_);
    Library::code_free(code_);
    vm_.heap.charge(-charged_);
  }

  int compile(const std::string& pattern, Anchoring anchoring, bool is_stoppable) override {
    std::vector<typename Library::Unit> units(pattern.begin(), pattern.end());
    units.push_back(0);
    std::uint32_t options = PCRE2_UCP | PCRE2_ALT_CIRCUMFLEX | PCRE2_USE_OFFSET_LIMIT;
    if (anchoring != Anchoring::search) options |= PCRE2_ANCHORED;
    int error = 0;
    std::size_t offset = 0;
    // Counted repeats of groups are written out, so a short pattern can ask for gigabytes.
    auto* memory =
        Library::general_context_create(allocate_within_limit, [](void* block, void*) { std::free(block); }, &vm_);
    auto* settings = memory != nullptr ? Library::compile_context_create(memory) : nullptr;
    if (settings != nullptr) code_ = Library::compile(units.data(), pattern.size(), options, &error, &offset, settings);
    Library::compile_context_free(settings);
    Library::general_context_free(memory);
    if (settings == nullptr || error == PCRE2_ERROR_HEAP_FAILED) return PCRE2_ERROR_NOMEMORY;
    if (code_ == nullptr) return error;
    data_ = Library::match_data_create_from_pattern(code_, nullptr);
    context_ = Library::match_context_create(nullptr);
    if (data_ == nullptr || context_ == nullptr) return PCRE2_ERROR_NOMEMORY;
    is_stoppable_ = is_stoppable;
    Library::set_heap_limit(context_, interpreter_heap_kib);
    if (is_stoppable) Library::set_callout(context_, stop_if_poll_is_due, &vm_);
    charge(PCRE2_INFO_SIZE);
    if (anchoring != Anchoring::search) note_first_characters();
    return 0;
  }

  int run(const Text& subject, const Query& query, std::int64_t last_start, std::span<Extent> extents) override {
    if (!has_tried_machine_code_) {
      work_ += query.end - query.start + work_per_call;
      if (work_ > work_before_machine_code) make_machine_code();
    }
    const std::uint32_t steps = vm_.tables->has_time_limit ? steps_under_time_limit : steps_before_stoppable;
    Library::set_match_limit(context_, is_stoppable_ ? UINT32_MAX : steps);
    Library::set_offset_limit(context_, last_start < query.end ? static_cast<std::size_t>(last_start) : PCRE2_UNSET);
    int outcome = run_once(subject, query);
    const bool needs_memory = outcome == PCRE2_ERROR_HEAPLIMIT || outcome == PCRE2_ERROR_JIT_STACKLIMIT;
    if (needs_memory) outcome = run_with_more_memory(subject, query);
    const std::size_t* offsets = Library::get_ovector_pointer(data_);
    for (int group = 0; outcome > 0 && group < std::ssize(extents); ++group, offsets += 2) {
      // An unset offset is all ones, and so becomes -1.
      const Extent extent{static_cast<std::int64_t>(offsets[0]), static_cast<std::int64_t>(offsets[1])};
      extents[group] = group < outcome ? extent : Extent{-1, -1};
    }
    mark_ = outcome > 0 ? Library::get_mark(data_) : nullptr;
    return needs_memory && !shed_backtracking_memory() ? PCRE2_ERROR_NOMEMORY : outcome;
  }

  std::int64_t marked_group() const override {
    std::int64_t group = 0;
    for (const auto* digit = mark_; digit != nullptr && *digit != 0; ++digit) group = group * 10 + (*digit - '0');
    return group;
  }

 private:
  static void* allocate_within_limit(std::size_t size, void* vm) {
    const bool fits =
        size <= largest_cell || (size <= largest_program && static_cast<Vm*>(vm)->heap.has_room_for(size));
    return fits ? std::malloc(size) : nullptr;
  }

  static int stop_if_poll_is_due(typename Library::Callout*, void* vm) {
    return static_cast<Vm*>(vm)->execution.poll_may_raise() ? PCRE2_ERROR_CALLOUT : 0;
  }

  void note_first_characters() {
    std::uint32_t has_one = 0;
    std::uint32_t only = 0;
    const std::uint8_t* bitmap = nullptr;
    Library::pattern_info(code_, PCRE2_INFO_FIRSTCODETYPE, &has_one);
    Library::pattern_info(code_, PCRE2_INFO_FIRSTCODEUNIT, &only);
    Library::pattern_info(code_, PCRE2_INFO_FIRSTBITMAP, static_cast<void*>(&bitmap));
    constexpr std::uint32_t case_bit = 0x20;  // PCRE2 does not say whether the one character ignores case.
    for (std::uint32_t character = 0; character < cannot_start.size(); ++character) {
      if (has_one == 1) cannot_start[character] = only < cannot_start.size() && ((character ^ only) & ~case_bit) != 0;
      if (bitmap != nullptr) cannot_start[character] = (bitmap[character / 8] >> (character % 8) & 1) == 0;
    }
  }

  void charge(std::uint32_t kind_of_size) {
    std::size_t size = 0;
    Library::pattern_info(code_, kind_of_size, &size);
    charged_ += static_cast<std::ptrdiff_t>(size);
    vm_.heap.charge(static_cast<std::ptrdiff_t>(size));
  }

  // Compiling recurses, and matching takes 32 KiB of the native stack without asking.
  bool has_stack_for_machine_code() const {
    return stack_position() > vm_.execution.stack_end + stack_for_machine_code;
  }

  // Where the system forbids executable memory, this fails and PCRE2's interpreter carries on.
  void make_machine_code() {
    if (std::exchange(has_tried_machine_code_, true) || !vm_.may_compile_patterns || !has_stack_for_machine_code())
      return;
    if (static_cast<std::size_t>(charged_) > largest_for_machine_code) return;
    has_machine_code_ = Library::jit_compile(code_, PCRE2_JIT_COMPLETE) == 0;
    charge(PCRE2_INFO_JITSIZE);
  }

  int run_once(const Text& subject, const Query& query) {
    const auto* units = reinterpret_cast<const typename Library::Unit*>(subject.data);
    const bool is_native = has_machine_code_ && has_stack_for_machine_code();
    const auto function = is_native ? Library::jit_match : Library::match;
    return function(code_, units, static_cast<std::size_t>(query.end), static_cast<std::size_t>(query.start),
                    (query.must_advance ? PCRE2_NOTEMPTY_ATSTART : 0) | (is_native ? 0 : PCRE2_NO_JIT), data_,
                    context_);
  }

  int run_with_more_memory(const Text& subject, const Query& query) {
    make_machine_code();
    for (std::size_t size = first_stack_size; vm_.heap.has_room_for(has_machine_code_ ? size : 2 * size); size *= 4) {
      auto* stack = Library::jit_stack_create(size, size, nullptr);
      if (stack == nullptr) break;
      Library::jit_stack_assign(context_, nullptr, stack);
      Library::set_heap_limit(context_, static_cast<std::uint32_t>(size / 1024));
      const int outcome = run_once(subject, query);
      Library::jit_stack_assign(context_, nullptr, nullptr);
      Library::jit_stack_free(stack);
      if (outcome != PCRE2_ERROR_HEAPLIMIT && outcome != PCRE2_ERROR_JIT_STACKLIMIT) return outcome;
    }
    return PCRE2_ERROR_NOMEMORY;
  }

  // PCRE2's interpreter keeps it with the match data for next time, where it would not be counted.
  bool shed_backtracking_memory() {
    Library::set_heap_limit(context_, interpreter_heap_kib);
    auto* fresh = Library::match_data_create_from_pattern(code_, nullptr);
    if (fresh == nullptr) return false;
    Library::match_data_free(std::exchange(data_, fresh));
    return true;
  }

  Vm& vm_;
  typename Library::Code* code_ = nullptr;
  typename Library::MatchData* data_ = nullptr;
  typename Library::Context* context_ = nullptr;
  const typename Library::Unit* mark_ = nullptr;  // in `code_`
  std::ptrdiff_t charged_ = 0;
  std::int64_t work_ = 0;
  bool is_stoppable_ = false;
  bool has_tried_machine_code_ = false;
  bool has_machine_code_ = false;
};

// A translated pattern spells any other parenthesis as an escape.
std::size_t deepest_nesting(std::string_view pattern) {
  std::size_t deepest = 0;
  std::size_t depth = 0;
  for (const char character : pattern) {
    if (character == '(') deepest = std::max(deepest, ++depth);
    if (character == ')') --depth;
  }
  return deepest;
}

std::string describe_error(int error) {
  std::array<PCRE2_UCHAR8, 256> message{};
  pcre2_get_error_message_8(error, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

}  // namespace

Matcher::Matcher(Vm& vm, Object* owner, Value source, Translation translation)
    : vm_(vm),
      owner_(owner),
      source_(source),
      translation_(std::move(translation)),
      extents_(translation_.groups.size()) {}

Matcher::~Matcher() = default;

void Matcher::trace(Tracer& tracer) const { tracer.visit(widened_subject_); }

bool Matcher::validate() { return program_for(Anchoring::search, false, false) != nullptr; }

Program* Matcher::program_for(Anchoring anchoring, bool is_wide, bool is_stoppable) {
  is_wide |= is_too_large_for_narrow_;
  std::unique_ptr<Program>& slot =
      programs_[static_cast<std::size_t>(anchoring) * 4 + (is_wide ? 2 : 0) + (is_stoppable ? 1 : 0)];
  return slot ? slot.get() : make_program(slot, anchoring, is_wide, is_stoppable);
}

Program* Matcher::make_program(std::unique_ptr<Program>& slot, Anchoring anchoring, bool is_wide, bool is_stoppable) {
  const Target target{
      .is_wide = is_wide, .has_callouts = is_stoppable, .has_marks = translation_.has_group_in_lookaround};
  const bool is_translated = !target.is_wide && !target.has_callouts && !target.has_marks;
  std::string pattern = is_translated ? translation_.pattern : TRY(translate(vm_, source_, flags(), target)).pattern;
  if (anchoring == Anchoring::fullmatch) pattern = "(?:" + pattern + ")\\z";

  constexpr std::size_t stack_for_a_level = 1024;  // PCRE2's compiler recurses into groups.
  MUST(check_stack_for(vm_, (16 + deepest_nesting(pattern)) * stack_for_a_level));
  std::unique_ptr<Program> program;
  if (is_wide) {
    program = std::make_unique<ProgramIn<Library32>>(vm_);
  } else {
    program = std::make_unique<ProgramIn<Library8>>(vm_);
  }
  if (const int error = program->compile(pattern, anchoring, is_stoppable); error != 0) {
    if (error == PCRE2_ERROR_NOMEMORY) return raise_memory_error(vm_);
    if (error == PCRE2_ERROR_PATTERN_TOO_LARGE && !is_wide) {
      is_too_large_for_narrow_ = true;
      return program_for(anchoring, true, is_stoppable);
    }
    return Reader(vm_, source_).fail("this pattern is not supported: " + describe_error(error), {});
  }
  slot = std::move(program);
  return slot.get();
}

Result<bool> Matcher::find(const Text& subject, const Query& query) {
  MUST(poll(vm_));
  if (query.start > query.end) return false;
  if (query.anchoring == Anchoring::search && query.end - query.start > smallest_batch)
    return search_in_batches(subject, query);
  return find_from(subject, query, query.end);
}

// Each starting position may scan all the rest of the subject.
Result<bool> Matcher::search_in_batches(const Text& subject, const Query& whole) {
  Query query{whole.anchoring, whole.start, whole.end, whole.must_advance};
  while (query.start <= query.end) {
    MUST(poll(vm_));
    const std::int64_t remaining = query.end - query.start;
    const std::int64_t batch = std::max(characters_between_polls / (remaining + 1), smallest_batch);
    if (TRY(find_from(subject, query, query.start + batch))) return true;
    query.start += batch + 1;
    query.must_advance = false;
  }
  return false;
}

Text Matcher::widened(const Text& subject) {
  if (subject.owner == nullptr || subject.owner != widened_subject_) {  // What has no owner may have changed.
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(subject.data);
    widened_characters_.assign(bytes, bytes + subject.length);
    widened_subject_ = subject.owner;
    write_barrier(owner_, widened_subject_);
  }
  Text result = subject;
  result.data = reinterpret_cast<const char*>(widened_characters_.data());
  result.is_wide = true;
  return result;
}

Result<bool> Matcher::find_from(const Text& subject, const Query& query, std::int64_t last_start) {
  const bool is_long = query.end - query.start > smallest_batch;
  for (bool is_stoppable = is_long && vm_.tables->has_time_limit;; is_stoppable = true) {
    Program* program = TRY(program_for(query.anchoring, subject.is_wide, is_stoppable));
    const char32_t first = query.start < query.end ? subject.at(query.start) : U'\x80';
    if (first < program->cannot_start.size() && program->cannot_start[first]) return false;
    const bool needs_widening = is_too_large_for_narrow_ && !subject.is_wide;
    if (needs_widening && subject.owner != widened_subject_)
      MUST(check_allocation(vm_, subject.length, sizeof(char32_t)));
    const int outcome = needs_widening ? program->run(widened(subject), query, last_start, extents_)
                                       : program->run(subject, query, last_start, extents_);
    if (outcome > 0 && translation_.has_group_in_lookaround) marked_group_ = program->marked_group();
    if (outcome > 0 || outcome == PCRE2_ERROR_NOMATCH) return outcome > 0;
    if (outcome == PCRE2_ERROR_NOMEMORY) return raise_memory_error(vm_);
    if (outcome == PCRE2_ERROR_CALLOUT) {
      MUST(poll(vm_));
    } else if (is_stoppable || outcome != PCRE2_ERROR_MATCHLIMIT) {
      return raise(vm_, Error::RuntimeError, "the regular expression gave up: {}", describe_error(outcome));
    }
  }
}

// Matching only moves forwards, except in a lookaround. So the group that ends furthest on closed last.
std::int64_t Matcher::last_group() const {
  if (translation_.has_group_in_lookaround) return marked_group_;
  const auto rank = [this](std::size_t group) { return std::pair(extents_[group].end, groups()[group].closing_order); };
  std::size_t last = 0;
  for (std::size_t group = 1; group < extents_.size(); ++group) {
    if (extents_[group].end >= 0 && (last == 0 || rank(group) > rank(last))) last = group;
  }
  return static_cast<std::int64_t>(last);
}

}  // namespace viper::regex
