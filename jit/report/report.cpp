// Invariant: a script's text reaches the page only inside JSON strings, in which nothing can end the element.
#include "jit/report/report.h"

#include <algorithm>
#include <utility>

#include "jit/report/advice.h"
#include "jit/report/assets.h"

namespace viper::jit {
namespace {

constexpr std::size_t most_listing_bytes = std::size_t{8} << 20;
constexpr std::size_t most_findings = 200;

using Json = std::string;

Json quoted(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  Json json = "\"";
  for (const char character : text) {
    const auto byte = static_cast<std::uint8_t>(character);
    if (byte < ' ' || std::string_view("\"\\<>&").find(character) != std::string_view::npos) {
      json.append("\\u00").append({digits[byte >> 4], digits[byte & 15]});
    } else {
      json += character;
    }
  }
  return json + "\"";
}

Json number(std::int64_t value) { return std::to_string(value); }

Json array(const std::vector<Json>& items) {
  Json json = "[";
  for (const Json& item : items) json.append(json.size() > 1 ? "," : "").append(item);
  return json + "]";
}

template <class Items, class Convert>
Json array(const Items& items, Convert convert) {
  std::vector<Json> converted;
  converted.reserve(std::size(items));
  for (const auto& item : items) converted.push_back(convert(item));
  return array(converted);
}

Json object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json json = "{";
  for (const auto& [name, value] : members)
    json.append(json.size() > 1 ? "," : "").append(quoted(name)).append(":").append(value);
  return json + "}";
}

Json times_json(const Times& times) { return array(times.ticks, number); }
Json number_of(const TraceRecord* trace) { return number(trace != nullptr ? trace->number : 0); }

class Report {
 public:
  Report(const Journal& journal, const Profile& profile) : journal_(journal), profile_(profile) {}

  Json json() {
    choose_listed_traces();
    std::vector<Finding> findings = advise(journal_, profile_);
    findings.resize(std::min(findings.size(), most_findings));
    const Json lines = array(profile_.lines, [&](const auto& entry) {
      return object({{"at", line_json(entry.first)},
                     {"self", times_json(entry.second.self)},
                     {"total", number(entry.second.total)}});
    });
    const Json functions = array(profile_.functions, [&](const auto& entry) {
      return object({{"name", quoted(entry.first.name)},
                     {"at", line_json(entry.first.start)},
                     {"self", times_json(entry.second.self)},
                     {"total", number(entry.second.total)}});
    });
    const Json advice = array(findings, [&](const Finding& finding) {
      return object({{"topic", quoted(finding.topic)},
                     {"at", line_json(finding.line)},
                     {"text", quoted(finding.text)},
                     {"remedy", quoted(finding.remedy)},
                     {"time", number(finding.ticks)},
                     {"trace", number_of(finding.trace)}});
    });
    const Json traces = array(journal_.traces, [&](const TraceRecord& trace) { return trace_json(trace); });
    const Json files = array(files_, [](const SourceFile* file) {
      return object({{"name", quoted(file->name)},
                     {"isLibrary", number(file->is_library ? 1 : 0)},
                     {"lines", array(file->lines, quoted)}});
    });
    return object({{"times", times_json(profile_.times)},
                   {"samples", number(profile_.sample_count)},
                   {"files", files},
                   {"lines", lines},
                   {"functions", functions},
                   {"advice", advice},
                   {"traces", traces},
                   {"log", array(journal_.log, quoted)}});
  }

 private:
  // The hottest, for as long as the page stays small enough to open.
  void choose_listed_traces() {
    std::vector<std::pair<Ticks, const TraceRecord*>> by_time;
    for (const TraceRecord& trace : journal_.traces) by_time.emplace_back(trace.times().total(), &trace);
    std::ranges::sort(by_time, std::greater(), [](const auto& entry) { return entry.first; });
    std::size_t bytes = 0;
    for (const auto& [ticks, trace] : by_time) {
      bytes += 2 * trace->assembly.size();
      for (const auto* lines : {&trace->recorded_lines, &trace->optimized_lines})
        for (const std::string& line : *lines) bytes += line.size();
      if (bytes > most_listing_bytes) return;
      if (!trace->assembly.empty()) listed_.insert(trace);
    }
  }

  Json line_json(Profile::Line line) {
    const auto [entry, is_new] = file_numbers_.try_emplace(line.first, std::ssize(files_));
    if (is_new) files_.push_back(line.first);
    return array({number(entry->second), number(line.second)});
  }
  Json site_json(const Site* site) {
    const Position position = journal_.visible(site);
    return line_json({journal_.routines[position].file, journal_.routines.line_of(position)});
  }

  // Each row is its text, its step, its time and whether it is in the peeled loop.
  static void add_row(std::vector<Json>& rows, std::string_view text, std::int32_t step, Ticks ticks = 0,
                      bool is_in_loop = false) {
    if (!text.empty())
      rows.push_back(array({quoted(printable(text)), number(step), number(ticks), number(is_in_loop ? 1 : 0)}));
  }

  static Json listings_json(const TraceRecord& trace) {
    std::vector<Json> recorded;
    std::vector<Json> optimized;
    std::vector<Json> machine;
    for (std::size_t index = 0; index < trace.recorded_lines.size(); ++index)
      add_row(recorded, trace.recorded_lines[index], trace.step_at(index));
    for (std::size_t index = 0; index < trace.optimized_lines.size(); ++index) {
      const OperationRecord& operation = trace.operations[index];
      add_row(optimized, trace.optimized_lines[index], operation.step, operation.times.total(),
              index >= trace.peeled_from);
    }
    std::size_t latest = 0;  // slow paths and exits go back to earlier operations
    std::size_t marks_passed = 0;
    bool is_out_of_line = false;
    std::size_t timed = SIZE_MAX;
    for (std::size_t start = 0, end = 0; start < trace.assembly.size(); start = end + 1) {
      end = std::min(trace.assembly.find('\n', start), trace.assembly.size());
      for (; marks_passed < trace.marks.size() && trace.marks[marks_passed].text_offset <= start; ++marks_passed) {
        const std::size_t next = index_of(trace.marks[marks_passed].operation);
        is_out_of_line |= marks_passed != 0 && next <= latest;
        latest = next;
      }
      const std::string_view text = std::string_view(trace.assembly).substr(start, end - start);
      if (text.starts_with(';') || text.starts_with(".section")) continue;
      const bool is_first = !is_out_of_line && std::exchange(timed, latest) != latest;
      const OperationRecord& operation = trace.operations[latest];
      add_row(machine, text, operation.step, is_first ? operation.times.total() : 0,
              !is_out_of_line && latest >= trace.peeled_from);
    }
    return object({{"recorded", array(recorded)}, {"optimized", array(optimized)}, {"machine", array(machine)}});
  }

  Json trace_json(const TraceRecord& trace) {
    const bool is_listed = listed_.contains(&trace);
    std::vector<Json> steps;
    for (const Step& step : trace.steps)
      if (Json line = site_json(step.site); is_listed || steps.empty() || steps.back() != line)
        steps.push_back(std::move(line));
    std::int64_t exits = 0;
    for (const OperationRecord& operation : trace.operations) exits += operation.exits;
    Json origin = "null";
    if (const TraceRecord* parent = trace.parent) {
      const auto guard = static_cast<std::size_t>(trace.parent_guard);
      origin = object({{"trace", number_of(parent)},
                       {"inLoop", number(guard >= parent->peeled_from ? 1 : 0)},
                       {"guard", quoted(traits_of(parent->operations[guard].opcode).name)},
                       {"at", site_json(parent->step_of(guard).site)}});
    }
    return object(
        {{"number", number(trace.number)},
         {"kind", quoted(name_of(trace.kind))},
         {"anchor", number(anchors_.try_emplace(trace.site, std::ssize(anchors_)).first->second)},
         {"at", site_json(trace.site)},
         {"function", quoted(printable(journal_.routines[journal_.visible(trace.site)].prototype->qualified_name))},
         {"origin", origin},
         {"target", number_of(trace.target)},
         {"targetsLoop", number(trace.targets_peeled ? 1 : 0)},
         {"isPeeled", number(trace.peeled_from < trace.operations.size() ? 1 : 0)},
         {"startTime", number(trace.times(0, trace.peeled_from).total())},
         {"loopTime", number(trace.times(trace.peeled_from, trace.operations.size()).total())},
         {"bytes", number(std::ssize(trace.code))},
         {"exits", number(exits)},
         {"decision", quoted(trace.decision)},
         {"invalidatedBy", quoted(trace.invalidated_by)},
         {"steps", array(steps)},
         {"listings", is_listed ? listings_json(trace) : "null"}});
  }

  const Journal& journal_;
  const Profile& profile_;
  std::vector<const SourceFile*> files_;
  std::map<const SourceFile*, std::int64_t> file_numbers_;
  std::map<const Site*, std::int64_t> anchors_;
  std::set<const TraceRecord*> listed_;
};

}  // namespace

std::string report_page(const Journal& journal, const Profile& profile) {
  const Json data = Report(journal, profile).json();
  // In one pass over the template, so that nothing which is put in is searched again.
  std::string page;
  std::string_view rest = viper_report_html;
  using Filling = std::pair<std::string_view, std::string_view>;
  for (const auto& [gap, text] :
       {Filling{"{{style}}", viper_report_css}, Filling{"{{data}}", data}, Filling{"{{script}}", viper_report_js}}) {
    const std::size_t start = rest.find(gap);
    page.append(rest.substr(0, start)).append(text);
    rest.remove_prefix(start + gap.size());
  }
  return page.append(rest);
}

}  // namespace viper::jit
