// A recursive-descent parser of patterns that writes its output as it goes.
#include "runtime/modules/re/translator.h"

#include <algorithm>
#include <utility>

#include "runtime/modules/re/character_set.h"
#include "runtime/modules/re/reader.h"
#include "runtime/text/character_names.h"
#include "runtime/text/unicode.h"

namespace viper::regex {
namespace {

constexpr std::int64_t max_repeat_count = 65535;  // PCRE2's limit.
constexpr int max_depth = 200;                    // Leaves room below PCRE2's limit for the groups added here.
constexpr std::uint32_t character_set_flags = Flag::ascii | Flag::unicode | Flag::locale;

Width either(Width first, Width second) {
  return {std::min(first.least, second.least), std::max(first.most, second.most)};
}
Width both(Width first, Width second) {
  return {std::min(first.least + second.least, Width::unbounded - 1),
          std::min(first.most + second.most, Width::unbounded)};
}

struct Item {
  enum class Type : std::uint8_t { nothing, anchor, repeat, repeatable };
  Type type = Type::nothing;
  Width width{};
};

constexpr Item one_character{Item::Type::repeatable, {1, 1}};

struct Repeat {
  std::int64_t least;
  std::optional<std::int64_t> most;
};

std::uint32_t flag_for(char32_t letter) {
  switch (letter) {
    case 'i': return Flag::ignore_case;
    case 'L': return Flag::locale;
    case 'm': return Flag::multiline;
    case 's': return Flag::dot_all;
    case 'u': return Flag::unicode;
    case 'x': return Flag::verbose;
    case 'a': return Flag::ascii;
    default: return 0;
  }
}

bool is_category(char32_t letter) { return std::u32string_view(U"dDsSwW").find(letter) != std::u32string_view::npos; }

class Translator {
 public:
  Translator(Vm& vm, Value source, std::uint32_t flags, Target target)
      : vm_(vm), reader_(vm, source), target_(target), flags_(flags) {
    result_.groups.emplace_back();
  }

  Result<Translation> run() {
    const Width width = TRY(parse_alternatives());
    result_.groups[0].width = width;
    MUST(settle_flags());
    if (!reader_.is_at_end()) return reader_.fail("unbalanced parenthesis", reader_.position());
    for (const auto& [group, position] : conditions_) {
      if (group >= group_count()) return reader_.fail("invalid group reference " + std::to_string(group), position);
    }
    return std::move(result_);
  }

 private:
  bool has(std::uint32_t flag) const { return (flags_ & flag) != 0; }
  bool is_ascii() const { return !reader_.is_str() || has(Flag::ascii); }
  std::int64_t group_count() const { return std::ssize(result_.groups); }
  void write(std::string_view text) { result_.pattern += text; }
  void write_callout() { write(target_.has_callouts ? "(?C)" : ""); }

  [[nodiscard]] bool check_limits() {
    constexpr std::size_t copies = 16;  // PCRE2 reads it as 32-bit units, and parses those into more.
    return poll(vm_) && check_allocation(vm_, result_.pattern.size(), copies);
  }

  [[nodiscard]] bool settle_flags() {
    const auto refuse = [this](const char* message) { return raise(vm_, Error::ValueError, message); };
    if (reader_.is_str()) {
      if (has(Flag::locale)) return refuse("cannot use LOCALE flag with a str pattern");
      if (has(Flag::ascii) && has(Flag::unicode)) return refuse("ASCII and UNICODE flags are incompatible");
    } else {
      if (has(Flag::unicode)) return refuse("cannot use UNICODE flag with a bytes pattern");
      if (has(Flag::ascii) && has(Flag::locale)) return refuse("ASCII and LOCALE flags are incompatible");
    }
    result_.flags = flags_ | (is_ascii() ? 0 : Flag::unicode);
    return true;
  }

  // ---- Sequences and repeats ----

  Result<Width> parse_alternatives() {
    Width width = TRY(parse_sequence());
    while (reader_.accept('|')) {
      write("|");
      write_callout();
      width = either(width, TRY(parse_sequence()));
    }
    return width;
  }

  Result<Width> parse_sequence() {
    Width earlier;
    Item last;
    for (skip_verbose_space(); !reader_.is_at_end() && reader_.peek() != '|' && reader_.peek() != ')';
         skip_verbose_space()) {
      MUST(check_limits());
      const std::int64_t start = reader_.position();
      if (const std::optional<Repeat> repeat = take_repeat()) {
        MUST(apply_repeat(*repeat, last, start));
      } else if (const Item item = TRY(parse_item()); item.type != Item::Type::nothing) {
        earlier = both(earlier, last.width);
        last = item;
      }
    }
    return both(earlier, last.width);
  }

  void skip_verbose_space() {
    while (has(Flag::verbose) && (unicode::is_ascii_space(reader_.peek()) || reader_.peek() == '#')) {
      if (reader_.take() != '#') continue;
      while (!reader_.is_at_end() && !reader_.accept('\n')) {
        if (reader_.take() == '\\') reader_.take();
      }
    }
  }

  std::optional<Repeat> take_repeat() {
    if (reader_.accept('*')) return Repeat{0, std::nullopt};
    if (reader_.accept('+')) return Repeat{1, std::nullopt};
    if (reader_.accept('?')) return Repeat{0, 1};
    const std::int64_t start = reader_.position();
    if (reader_.accept('{') && reader_.peek() != '}') {
      const std::optional<std::int64_t> least = reader_.take_number(10);
      const std::optional<std::int64_t> most = reader_.accept(',') ? reader_.take_number(10) : least;
      if (reader_.accept('}')) return Repeat{least.value_or(0), most};
    }
    reader_.seek(start);  // A brace that starts no repeat is an ordinary character.
    return std::nullopt;
  }

  [[nodiscard]] bool apply_repeat(Repeat repeat, Item& item, std::int64_t start) {
    const std::int64_t largest = repeat.most.value_or(repeat.least);
    if (std::max(largest, repeat.least) >= UINT32_MAX)
      return raise(vm_, Error::OverflowError, "the repetition number is too large");
    if (largest < repeat.least) return reader_.fail("min repeat greater than max repeat", start + 1);
    if (item.type == Item::Type::repeat) return reader_.fail("multiple repeat", start);
    if (item.type != Item::Type::repeatable) return reader_.fail("nothing to repeat", start);
    if (largest > max_repeat_count) return reader_.fail("repeat counts above 65535 are not supported", start);
    write("{" + std::to_string(repeat.least) + "," + (repeat.most ? std::to_string(largest) : "") + "}");
    if (reader_.peek() == '?' || reader_.peek() == '+') write(reader_.take() == '?' ? "?" : "+");
    write_callout();
    const std::int64_t most = repeat.most || item.width.most == 0 ? item.width.most * largest : Width::unbounded;
    item = {Item::Type::repeat, both({item.width.least * repeat.least, most}, {})};
    return true;
  }

  Result<Item> parse_item() {
    switch (const char32_t character = reader_.take()) {
      case '(': return parse_group();
      case '[': return parse_class();
      case '\\': return parse_escape();
      case '^': return write_anchor(has(Flag::multiline) ? "(?m:^)" : "\\A");
      case '$': return write_anchor(has(Flag::multiline) ? "(?m:$)" : "$");
      case '.': write(has(Flag::dot_all) ? "(?s:.)" : "."); return one_character;
      default: return write_literal(character);
    }
  }

  Item write_anchor(std::string_view text) {
    write(text);
    return {Item::Type::anchor};
  }

  // ---- Characters ----

  Item write_set(CharacterSet& set) {
    if (has(Flag::ignore_case)) set.add_other_cases(is_ascii());
    write(set.spell(target_.is_wide));
    return one_character;
  }

  Item write_literal(char32_t character) {
    CharacterSet set;
    set.add(character, character);
    return write_set(set);
  }

  Result<Item> parse_class() {
    const std::int64_t start = reader_.position() - 1;
    CharacterSet set;
    if (reader_.accept('^')) set.negate();
    do {
      if (reader_.is_at_end()) return reader_.fail("unterminated character set", start);
      MUST(parse_class_range(set));
    } while (!reader_.accept(']'));
    return write_set(set);
  }

  [[nodiscard]] bool parse_class_range(CharacterSet& set) {
    const std::int64_t start = reader_.position();
    const std::optional<char32_t> first = TRY(parse_class_member(set));
    std::optional<char32_t> last = first;
    if (reader_.peek() == '-' && reader_.peek(1) != ']' && reader_.peek(1) != Reader::end_of_text) {
      reader_.take();
      last = TRY(parse_class_member(set));
      if (!first || !last || *last < *first)
        return reader_.fail("bad character range " + reader_.text_from(start), start);
    }
    if (first && last) set.add(*first, *last);
    return true;
  }

  // Gives a character, or adds a category to the set and gives nothing.
  Result<std::optional<char32_t>> parse_class_member(CharacterSet& set) {
    if (!reader_.accept('\\')) return std::optional(reader_.take());
    if (!is_category(reader_.peek())) return std::optional(TRY(parse_character_escape()));
    set.add_category(static_cast<char>(reader_.take()), is_ascii());
    return std::optional<char32_t>();
  }

  Result<Item> parse_escape() {
    if (reader_.accept('A')) return write_anchor("\\A");
    if (reader_.accept('Z')) return write_anchor("\\z");
    if (reader_.accept('b')) return write_anchor(word_boundary());
    if (reader_.accept('B')) return write_anchor("(?!\\A\\z|" + word_boundary() + ")");  // Never in an empty string.
    if (is_category(reader_.peek())) {
      CharacterSet set;
      set.add_category(static_cast<char>(reader_.take()), is_ascii());
      return write_set(set);
    }
    if (unicode::is_ascii_digit(reader_.peek()) && !reader_.is_at_octal_escape()) {
      const std::int64_t start = reader_.position();
      const std::int64_t group = reader_.take_number(10, 2).value_or(0);
      if (group >= group_count()) return reader_.fail("invalid group reference " + std::to_string(group), start);
      return write_reference(group, start - 1);
    }
    return write_literal(TRY(parse_character_escape()));
  }

  std::string word_boundary() const {
    if (!is_ascii()) return "\\b";
    const std::string word = "[0-9A-Z_a-z])";
    return "(?:(?<=" + word + "(?!" + word + "|(?<!" + word + "(?=" + word + ")";
  }

  Result<char32_t> parse_character_escape() {
    const std::int64_t start = reader_.position() - 1;
    if (reader_.is_at_end()) return reader_.fail("bad escape (end of pattern)", start);
    if (const std::optional<char32_t> control = reader_.take_control_escape()) return *control;
    if (reader_.peek() - '0' < 8) return reader_.take_octal_escape();
    const char32_t letter = reader_.take();
    if (letter == 'x') return parse_hexadecimal(2, start);
    if (letter == 'u' && reader_.is_str()) return parse_hexadecimal(4, start);
    if (letter == 'U' && reader_.is_str()) return parse_hexadecimal(8, start);
    if (letter == 'N' && reader_.is_str()) {
      if (!reader_.accept('{')) return reader_.fail("missing {", reader_.position());
      const std::string name = TRY(reader_.take_name('}', "character name"));
      if (const std::optional<char32_t> named = unicode::character_named(name)) return *named;
      return reader_.fail_on_name("undefined or unsupported character name", name, start);
    }
    if (!unicode::is_ascii_letter(letter) && !unicode::is_ascii_digit(letter)) return letter;
    return reader_.fail("bad escape " + reader_.text_from(start), start);
  }

  Result<char32_t> parse_hexadecimal(std::int64_t length, std::int64_t start) {
    const std::int64_t value = reader_.take_number(16, length).value_or(0);
    if (reader_.position() != start + 2 + length)
      return reader_.fail("incomplete escape " + reader_.text_from(start), start);
    if (value > unicode::last_code_point) return reader_.fail("bad escape " + reader_.text_from(start), start);
    return static_cast<char32_t>(value);
  }

  // ---- Groups ----

  Result<Item> parse_group() {
    const std::int64_t start = reader_.position() - 1;
    MUST(check_stack(vm_));
    if (depth_ == max_depth) return reader_.fail("groups nested more than 200 deep are not supported", start);
    ++depth_;
    const Item item = TRY(reader_.accept('?') ? parse_extension(start) : parse_capture("", start));
    --depth_;
    return item;
  }

  // Parses the rest of the group that opened at `start`.
  Result<Item> parse_contents(std::string_view opener, std::int64_t start) {
    write(opener);
    const Width width = TRY(parse_alternatives());
    MUST(close_group(start));
    return Item{Item::Type::repeatable, width};
  }

  [[nodiscard]] bool close_group(std::int64_t start) {
    write(")");
    return reader_.accept(')') || reader_.fail("missing ), unterminated subpattern", start);
  }

  Result<Item> parse_capture(const std::string& name, std::int64_t start) {
    const std::int64_t number = group_count();
    result_.groups.push_back({.name = name});
    result_.has_group_in_lookaround |= is_in_lookaround_;
    const Item item = TRY(parse_contents(target_.has_marks ? "((?:" : "(", start));
    if (target_.has_marks) write("(*:" + std::to_string(number) + "))");
    result_.groups[number].closing_order = closed_groups_++;
    result_.groups[number].width = item.width;
    return item;
  }

  Result<Item> parse_extension(std::int64_t start) {
    if (reader_.accept(':')) return parse_contents("(?:", start);
    if (reader_.accept('>')) return parse_contents("(?>", start);
    if (reader_.accept('=')) return parse_lookaround("(?=", start);
    if (reader_.accept('!')) return parse_lookaround("(?!", start);
    if (reader_.accept('(')) return parse_conditional(start);
    if (reader_.accept('#')) return skip_comment(start);
    if (flag_for(reader_.peek()) != 0 || reader_.peek() == '-') return parse_flags(start);
    if (reader_.accept('<')) {
      if (reader_.accept('=')) return parse_lookbehind("(?<=", start);
      if (reader_.accept('!')) return parse_lookbehind("(?<!", start);
    } else if (reader_.accept('P')) {
      if (reader_.accept('<')) return parse_named_capture(start);
      if (reader_.accept('=')) return parse_named_reference();
    }
    if (reader_.take() == Reader::end_of_text) return reader_.fail("unexpected end of pattern", reader_.position());
    return reader_.fail("unknown extension " + reader_.text_from(start + 1), start + 1);
  }

  Result<Item> skip_comment(std::int64_t start) {
    while (!reader_.accept(')')) {
      if (reader_.is_at_end()) return reader_.fail("missing ), unterminated comment", start);
      if (reader_.take() == '\\') reader_.take();
    }
    return Item{};
  }

  Result<Item> parse_lookaround(std::string_view opener, std::int64_t start, bool needs_fixed_width = false) {
    const bool was_in_lookaround = std::exchange(is_in_lookaround_, true);
    write("(?:");  // PCRE2 treats a repeat of a bare assertion specially.
    const Item item = TRY(parse_contents(opener, start));
    write(")");
    is_in_lookaround_ = was_in_lookaround;
    if (needs_fixed_width && item.width.least != item.width.most)
      return reader_.fail("look-behind requires fixed-width pattern", {});
    return Item{Item::Type::repeatable};
  }

  Result<Item> parse_lookbehind(std::string_view opener, std::int64_t start) {
    const std::int64_t outer =
        std::exchange(first_group_in_lookbehind_, std::min(first_group_in_lookbehind_, group_count()));
    const Item item = TRY(parse_lookaround(opener, start, true));
    first_group_in_lookbehind_ = outer;
    return item;
  }

  std::optional<std::int64_t> group_named(const std::string& name) const {
    for (std::int64_t number = 1; number < group_count(); ++number) {
      if (result_.groups[number].name == name) return number;
    }
    return std::nullopt;
  }

  Result<std::int64_t> existing_group_named(const std::string& name, std::int64_t position) {
    if (!is_identifier(vm_, name)) return reader_.fail_on_name("bad character in group name", name, position);
    if (const std::optional<std::int64_t> group = group_named(name)) return *group;
    return reader_.fail_on_name("unknown group name", name, position);
  }

  Result<Item> parse_named_capture(std::int64_t start) {
    const std::int64_t position = reader_.position();
    const std::string name = TRY(reader_.take_name('>', "group name"));
    if (!is_identifier(vm_, name)) return reader_.fail_on_name("bad character in group name", name, position);
    if (const std::optional<std::int64_t> earlier = group_named(name)) {
      return reader_.fail("redefinition of group name '" + name + "' as group " + std::to_string(group_count()) +
                              "; was group " + std::to_string(*earlier),
                          position);
    }
    return parse_capture(name, start);
  }

  Result<Item> parse_named_reference() {
    const std::int64_t position = reader_.position();
    const std::string name = TRY(reader_.take_name(')', "group name"));
    return write_reference(TRY(existing_group_named(name, position)), position);
  }

  Result<Item> write_reference(std::int64_t group, std::int64_t position) {
    if (result_.groups[group].closing_order < 0) return reader_.fail("cannot refer to an open group", position);
    if (group >= first_group_in_lookbehind_) {
      return reader_.fail("cannot refer to group defined in the same lookbehind subpattern", reader_.position());
    }
    write((has(Flag::ignore_case) ? "(?i:\\g{" : "(?:\\g{") + std::to_string(group) + "})");
    return Item{Item::Type::repeatable, result_.groups[group].width};
  }

  Result<Item> parse_conditional(std::int64_t start) {
    const std::int64_t position = reader_.position();
    const std::string name = TRY(reader_.take_name(')', "group name"));
    const std::optional<std::int64_t> number = group_number_of(name);
    const std::int64_t group = number ? *number : TRY(existing_group_named(name, position));
    if (group == 0) return reader_.fail("bad group number", position);
    conditions_.emplace_back(group, position);
    write("(?(" + std::to_string(group) + ")");
    const Width if_set = TRY(parse_sequence());
    write("|");
    const Width if_unset = reader_.accept('|') ? TRY(parse_sequence()) : Width{};
    if (reader_.peek() == '|')
      return reader_.fail("conditional backref with more than two branches", reader_.position());
    MUST(close_group(start));
    return Item{Item::Type::repeatable, either(if_set, if_unset)};
  }

  // ---- Inline flags ----

  Result<Item> parse_flags(std::int64_t start) {
    const std::uint32_t added = TRY(take_added_flags());
    if (reader_.accept(')')) {
      if (!result_.pattern.empty()) return reader_.fail("global flags not at the start of the expression", start);
      flags_ |= added;
      return Item{};
    }
    const std::uint32_t removed = reader_.accept('-') ? TRY(take_removed_flags()) : 0;
    if (!reader_.accept(':')) return fail_in_flags(removed != 0 ? "missing :" : "missing -, : or )");
    if ((added & removed) != 0) return reader_.fail("bad inline flags: flag turned on and off", reader_.position() - 1);
    const std::uint32_t outer = flags_;
    if ((added & character_set_flags) != 0) flags_ &= ~character_set_flags;
    flags_ = (flags_ | added) & ~removed;
    const Item item = TRY(parse_contents("(?:", start));
    flags_ = outer;
    return item;
  }

  Result<std::uint32_t> take_added_flags() {
    std::uint32_t added = 0;
    while (const std::uint32_t flag = flag_for(reader_.peek())) {
      reader_.take();
      if (flag == Flag::locale && reader_.is_str()) return fail_on_flag("cannot use 'L' flag with a str pattern");
      if (flag == Flag::unicode && !reader_.is_str()) return fail_on_flag("cannot use 'u' flag with a bytes pattern");
      added |= flag;
      if (std::popcount(added & character_set_flags) > 1)
        return fail_on_flag("flags 'a', 'u' and 'L' are incompatible");
    }
    return added;
  }

  Result<std::uint32_t> take_removed_flags() {
    std::uint32_t removed = 0;
    while (const std::uint32_t flag = flag_for(reader_.peek())) {
      reader_.take();
      if ((flag & character_set_flags) != 0) return fail_on_flag("cannot turn off flags 'a', 'u' and 'L'");
      removed |= flag;
    }
    if (removed == 0) return fail_in_flags("missing flag");
    return removed;
  }

  Failure fail_on_flag(const std::string& problem) const {
    return reader_.fail("bad inline flags: " + problem, reader_.position());
  }

  Failure fail_in_flags(const char* expectation) const {
    const bool is_at_letter = !reader_.is_at_end() && unicode::is_alpha(reader_.peek());
    return reader_.fail(is_at_letter ? "unknown flag" : expectation, reader_.position());
  }

  Vm& vm_;
  Reader reader_;
  Target target_;
  std::uint32_t flags_;
  Translation result_;
  int depth_ = 0;
  bool is_in_lookaround_ = false;
  std::int64_t closed_groups_ = 0;
  std::int64_t first_group_in_lookbehind_ = INT64_MAX;
  std::vector<std::pair<std::int64_t, std::int64_t>> conditions_;  // A group, which may come later, and a position.
};

}  // namespace

Result<Translation> translate(Vm& vm, Value source, std::uint32_t flags, Target target) {
  return Translator(vm, source, flags, target).run();
}

}  // namespace viper::regex
