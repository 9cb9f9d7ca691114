// Lays out tracebacks, exception chains and syntax errors as CPython does.

#include "runtime/traceback_printer.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <unordered_set>
#include <utility>
#include <vector>

#include "runtime/engine.h"
#include "runtime/modules/standard_stream.h"
#include "runtime/modules/sys.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/exception_details.h"
#include "runtime/objects/exception_group.h"
#include "runtime/objects/function.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/text.h"
#include "runtime/source_files.h"

namespace viper {
namespace {

constexpr std::string_view indentation = " \t\f";

// Twice the number of edits that turn one name into the other, where a change of case counts half.
std::size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<std::size_t> row(right.size() + 1);
  for (std::size_t column = 0; column < row.size(); ++column) row[column] = 2 * column;
  for (const char from : left) {
    std::size_t diagonal = std::exchange(row[0], row[0] + 2);
    for (std::size_t column = 1; column < row.size(); ++column) {
      const char to = right[column - 1];
      const std::size_t change = from == to ? 0 : std::tolower(from) == std::tolower(to) ? 1 : 2;
      diagonal = std::exchange(row[column], std::min({diagonal + change, row[column] + 2, row[column - 1] + 2}));
    }
  }
  return row.back();
}

std::string closest_name(const std::string& misspelt, std::span<const Value> candidates) {
  constexpr std::size_t longest_name = 40;
  constexpr std::size_t most_candidates = 750;
  std::string best;
  std::size_t best_distance = SIZE_MAX;
  if (misspelt.size() > longest_name || candidates.size() > most_candidates) return best;
  for (const Value candidate : candidates) {
    if (!candidate.is<Str>()) continue;
    std::string name = to_utf8(candidate.as<Str>());
    const std::size_t distance = edit_distance(misspelt, name);
    if (distance == 0 || distance >= best_distance || distance > (misspelt.size() + name.size() + 3) / 3) continue;
    best = std::move(name);
    best_distance = distance;
  }
  return best;
}

// One mark for each character of `line` from `indent` on. Empty if that would only mark the whole line.
std::string marks_under(std::string_view line, std::size_t indent, Underline underline) {
  const std::size_t line_end = line.find_last_not_of(indentation) + 1;
  const std::size_t end = std::min<std::size_t>(underline.end, line_end);
  // Parentheses round the operands are no part of the operator.
  const std::size_t focus_start = line.find_first_not_of(" \t)", underline.focus_start);
  const std::size_t focus_end = line.substr(0, underline.focus_end).find_last_not_of(" \t(") + 1;
  const bool has_focus = underline.focus_end != 0;
  if (underline.start < indent || underline.start >= end ||
      (!has_focus && underline.start == indent && end == line.size()))
    return {};
  std::string marks;
  for (std::size_t at = indent; at < end; ++at) {
    const bool continues_character = (line[at] & 0xC0) == 0x80;
    if (!continues_character)
      marks += at < underline.start ? ' ' : !has_focus || (at >= focus_start && at < focus_end) ? '^' : '~';
  }
  return marks;
}

bool wants_colour(Vm& vm) {
  if (!vm.grants.environment) return false;
  const char* refusal = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  if ((refusal != nullptr && *refusal != '\0') || terminal == nullptr || std::string_view(terminal) == "dumb")
    return false;
  const Value file = sys_attribute(vm, "stderr");
  if (!file || file != sys_attribute(vm, "__stderr__")) return false;
  const Value is_terminal = call_method(vm, file, "isatty", {});
  if (!is_terminal) take_pending(vm);
  return is_terminal == Value::boolean(true);
}

class Printer {
 public:
  Printer(Vm& vm, bool has_colour) : vm_(vm), has_colour_(has_colour) {}

  std::string describe(Exception* exception) {
    add_chain(exception, 0);
    return std::move(finished_);
  }

 private:
  struct Entry {
    std::string filename;
    std::string name;
    int line;
    Underline underline;
    bool operator==(const Entry& other) const {
      return line == other.line && name == other.name && filename == other.filename;
    }
  };

  static constexpr const char* place_colour = "36";
  static constexpr const char* fault_colour = "1;31";
  std::string painted(const std::string& text, const char* colour) const {
    return has_colour_ ? std::string("\033[") + colour + "m" + text + "\033[0m" : text;
  }
  std::string place_text(const std::string& filename, std::int64_t line) const {
    return "  File " + painted("\"" + filename + "\"", place_colour) + ", line " +
           painted(std::to_string(line), place_colour);
  }

  static Exception* predecessor(const Exception* exception) {
    if (exception->cause) return exception->cause;
    return (exception->flags & Exception::suppresses_context) != 0 ? nullptr : exception->context.get();
  }

  // Moves the lines written so far to the result, behind the margin of `depth` enclosing groups.
  void finish_lines(std::size_t depth, const char* edge = "| ") {
    for (std::size_t start = 0, end = 0; start < text_.size(); start = end) {
      end = std::min(text_.find('\n', start), text_.size() - 1) + 1;
      if (depth > 0) finished_.append(2 * depth, ' ').append(edge);
      finished_.append(text_, start, end - start);
    }
    text_.clear();
  }

  // Returns whether it ended with the bottom edge of a group.
  bool add_chain(Exception* last, std::size_t depth) {
    List* chain = new_list(vm_);
    seen_.insert(last);
    append(vm_, chain, last);
    for (Exception* link = predecessor(last); link != nullptr && seen_.insert(link).second; link = predecessor(link))
      append(vm_, chain, link);
    bool is_closed = false;
    for (std::int64_t index = chain->length - 1; index >= 0; --index) {
      auto* exception = chain->at(index).as<Exception>();
      if (index < chain->length - 1) {
        text_ += exception->cause ? "\nThe above exception was the direct cause of the following exception:\n\n"
                                  : "\nDuring handling of the above exception, another exception occurred:\n\n";
        finish_lines(depth);
      }
      is_closed = add_exception(exception, depth);
    }
    return is_closed;
  }

  bool add_exception(Exception* exception, std::size_t depth) {
    constexpr std::size_t deepest_group = 10;
    const bool is_group = has_class(vm_, exception, class_for(vm_, base_exception_group_type));
    if (is_group && depth > deepest_group) {
      text_ += "... (max_group_depth is " + std::to_string(deepest_group) + ")\n";
      finish_lines(depth);
      return false;
    }
    if (is_group && depth == 0) depth = 1;
    const std::vector<Entry> entries = innermost_entries(exception->traceback);
    if (!entries.empty())
      text_.append(is_group ? "Exception Group " : "").append("Traceback (most recent call last):\n");
    finish_lines(depth, depth == 1 ? "+ " : "| ");
    add_entries(entries);
    add_message(exception, depth);
    add_notes(exception);
    finish_lines(depth);
    const Value members = is_group ? detail_of(exception, Detail::members) : Value::none();
    if (members.is<Tuple>()) add_members(members.as<Tuple>(), depth);
    return members.is<Tuple>();
  }

  void add_members(const Tuple* members, std::size_t depth) {
    constexpr std::int64_t most_members = 15;
    const auto add_title = [&](const std::string& title, bool is_first) {
      text_ += "+---------------- " + title + " ----------------\n";
      finish_lines(depth, is_first ? "+-" : "  ");
    };
    bool is_closed = false;
    for (std::int64_t index = 0; index < std::min(members->length, most_members); ++index) {
      add_title(std::to_string(index + 1), index == 0);
      is_closed = add_chain(members->at(index).as<Exception>(), depth + 1);
    }
    if (const std::int64_t more = members->length - most_members; more > 0) {
      add_title("...", false);
      text_ += "and " + std::to_string(more) + (more == 1 ? " more exception\n" : " more exceptions\n");
      finish_lines(depth + 1);
    } else if (is_closed) {
      return;
    }
    text_ += "+------------------------------------\n";
    finish_lines(depth + 1, "");
  }

  // Whatever goes wrong while an exception is described must not hide that exception.
  Value forgiving(Value result) {
    if (!result) take_pending(vm_);
    return result ? result : Value::none();
  }
  Value attribute(Value object, std::string_view name) { return forgiving(get_attribute(vm_, object, name)); }
  std::string text_of(Value value, const char* on_failure) {
    const Value text = forgiving(str_of(vm_, value));
    return text.is_none() ? on_failure : to_utf8(text.as<Str>());
  }
  std::int64_t number(Value object, std::string_view name, std::int64_t fallback) {
    const Value value = attribute(object, name);
    return value.is_small_int() ? value.as_small_int() : fallback;
  }

  std::vector<Entry> innermost_entries(const Traceback* traceback) {
    const Value setting = sys_attribute(vm_, "tracebacklimit");
    const auto limit =
        static_cast<std::size_t>(setting.is_small_int() ? std::max<std::int64_t>(setting.as_small_int(), 0) : 1000);
    std::vector<const Traceback*> visible;
    for (; traceback != nullptr; traceback = traceback->next)
      if (!traceback->code->is_hidden) visible.push_back(traceback);

    std::vector<Entry> entries;
    for (const Traceback* step : std::span(visible).last(std::min(limit, visible.size())))
      for (const Engine::SourcePlace& place : vm_.engine->places_of(step->code, step->position))
        entries.push_back({to_utf8(step->code->filename), std::string(place.name), place.line, place.underline});
    return entries;
  }

  void add_entries(const std::vector<Entry>& entries) {
    constexpr std::size_t most_repeats = 3;
    for (std::size_t first = 0, end = 0; first < entries.size(); first = end) {
      while (end < entries.size() && entries[end] == entries[first]) ++end;
      for (std::size_t shown = 0; shown < std::min(end - first, most_repeats); ++shown)
        add_entry(entries[first + shown]);
      if (end - first <= most_repeats) continue;
      const std::size_t folded = end - first - most_repeats;
      text_ +=
          "  [Previous line repeated " + std::to_string(folded) + (folded == 1 ? " more time]\n" : " more times]\n");
    }
  }

  void add_entry(const Entry& entry) {
    text_ += place_text(entry.filename, entry.line) + ", in " + painted(entry.name, place_colour) + "\n";
    const std::string line = source_line(vm_.grants, entry.filename, entry.line);
    const std::size_t start = line.find_first_not_of(indentation);
    if (start == std::string::npos) return;
    text_ += "    " + line.substr(start) + "\n";
    if (const std::string marks = marks_under(line, start, entry.underline); !marks.empty())
      text_ += "    " + painted(marks, fault_colour) + "\n";
  }

  void add_syntax_error_place(Exception* error, std::int64_t line) {
    const Value filename = attribute(error, "filename");
    text_ += place_text(filename.is_none() ? "<string>" : text_of(filename, "?"), line) + "\n";
    const Value source = attribute(error, "text");
    if (!source.is<Str>()) return;

    Str* text = source.as<Str>();
    std::int64_t start = 0;
    while (start < text->length && text->at(start) <= ' ' &&
           indentation.find(static_cast<char>(text->at(start))) != std::string_view::npos)
      ++start;
    std::int64_t end = start;
    while (end < text->length && text->at(end) != '\n') ++end;
    text_ += "    " + to_utf8(substring(vm_, text, start, end)) + "\n";

    const std::int64_t first = std::min(number(error, "offset", 0) - 1, end);
    if (first < start) return;
    const bool ends_later = number(error, "end_lineno", line) > line;
    const bool is_plain = class_of(vm_, error) == exception_class(vm_, Error::SyntaxError);
    const std::int64_t last = !is_plain ? 0 : ends_later ? end : std::min(number(error, "end_offset", 0) - 1, end + 1);
    text_.append(static_cast<std::size_t>(4 + first - start), ' ');
    text_ += painted(std::string(static_cast<std::size_t>(std::max<std::int64_t>(last - first, 1)), '^'), fault_colour);
    text_ += '\n';
  }

  bool is_a(Exception* exception, Error error) { return has_class(vm_, exception, exception_class(vm_, error)); }

  void add_message(Exception* exception, std::size_t depth) {
    Value message = exception;
    if (is_a(exception, Error::SyntaxError)) {
      if (const std::int64_t line = number(exception, "lineno", -1); line >= 0) {
        add_syntax_error_place(exception, line);
        message = attribute(exception, "msg");
      }
    }
    Class* type = class_of(vm_, exception);
    const Value module = attribute(type, "__module__");
    const std::string module_name = module.is<Str>() ? to_utf8(module.as<Str>()) : "<unknown>";
    const std::string prefix = module_name != "builtins" && module_name != "__main__" ? module_name + "." : "";
    text_ += painted(prefix + to_utf8(type->qualified_name), fault_colour);
    finish_lines(depth);
    const std::string details = message.is_none() ? "" : text_of(message, "<exception str() failed>");
    if (!details.empty()) text_ += ": " + details;
    if (details.find("not supported") == std::string::npos) text_ += hint(exception);
    text_ += '\n';
    finish_lines(0);  // CPython gives the further lines of a message no margin.
  }

  std::string hint(Exception* exception) {
    if (is_a(exception, Error::AttributeError) ||
        class_of(vm_, exception) == exception_class(vm_, Error::ImportError)) {
      const Value judge = forgiving(import_attribute(vm_, "_unsupported", "is_for_lack_of_support"));
      if (!judge.is_none() && forgiving(call(vm_, judge, {exception})) == Value::boolean(true))
        return ". CPython has it, but it is not supported in Viper";
    }
    const std::string name = suggestion(exception);
    return name.empty() ? name : ". Did you mean: '" + name + "'?";
  }

  std::string suggestion(Exception* exception) {
    const bool is_attribute = is_a(exception, Error::AttributeError);
    if (!is_attribute && class_of(vm_, exception) != exception_class(vm_, Error::NameError)) return {};
    const Value name = attribute(exception, "name");
    if (!name.is<Str>()) return {};
    const auto closest_among = [&](Value names) {
      const Value list = names.is_none() ? names : forgiving(to_list(vm_, names));
      return list.is_none() ? std::string() : closest_name(to_utf8(name.as<Str>()), list.as<List>()->span());
    };
    if (is_attribute) {
      const Value dir = get_name(vm_, vm_.builtins, "dir");
      return dir ? closest_among(forgiving(call(vm_, dir, {attribute(exception, "obj")}))) : "";
    }
    const Traceback* innermost = exception->traceback;
    if (innermost == nullptr) return {};
    while (innermost->next) innermost = innermost->next;
    for (const Value names :
         {Value(innermost->code->variable_names), Value(innermost->code->globals), Value(vm_.builtins)})
      if (std::string closest = names ? closest_among(names) : ""; !closest.empty()) return closest;
    return {};
  }

  void add_notes(Exception* exception) {
    const Value notes = attribute(exception, "__notes__");
    if (!notes.is<List>()) return;
    const Tuple* snapshot = new_tuple(vm_, notes.as<List>()->span());
    for (const Value note : snapshot->span()) text_ += text_of(note, "<note str() failed>") + "\n";
  }

  Vm& vm_;
  bool has_colour_;
  std::unordered_set<const Exception*> seen_;
  std::string text_;  // lines that have no margin yet
  std::string finished_;
};

}  // namespace

std::string describe_exception(Vm& vm, Exception* exception) { return Printer(vm, false).describe(exception); }

void print_exception(Vm& vm, Exception* exception) {
  print_error_text(vm, Printer(vm, wants_colour(vm)).describe(exception));
}

void print_error_text(Vm& vm, std::string_view utf8) {
  const Value file = sys_attribute(vm, "stderr");
  if (file.is_none() || (file && write_text(vm, file, new_str(vm, utf8)))) return;
  if (file) take_pending(vm);
  vm.host->write(Host::Stream::error, utf8);
}

}  // namespace viper
