#include "jit/profiler/symbols.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <mutex>

#include "jit/backend/dwarf.h"
#include "jit/backend/unwind.h"

// gdb's interface for JITs: it finds these two by name, stops in the function and reads the list. They are weak, so
// that a host with another JIT still links.
extern "C" {

struct DebuggerEntry {
  DebuggerEntry* next;
  DebuggerEntry* previous;
  const char* object;
  std::uint64_t size;
};
struct DebuggerList {
  enum Action : std::uint32_t { none, added, removed };
  std::uint32_t version;
  Action action;
  DebuggerEntry* changed;
  DebuggerEntry* first;
};

[[gnu::weak]] DebuggerList __jit_debug_descriptor{1, DebuggerList::none, nullptr, nullptr};
[[gnu::weak, gnu::noinline]] void __jit_debug_register_code() { asm volatile("" ::: "memory"); }
}

namespace viper::jit {
namespace {

constinit std::mutex debugger_list_mutex;

struct Section {
  const char* name;
  std::uint32_t type;
  std::string contents;
};

std::string elf_object(std::span<const std::uint8_t> code, const std::string& name, std::vector<Section> sections) {
  enum : std::uint16_t { text = 1, strings, symbols };
  ByteWriter names;
  names.string("").string(name);
  ByteWriter symbol_table;
  symbol_table.number<Elf64_Sym>({}).number<Elf64_Sym>(
      {1, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, text, 0, code.size()});
  sections.insert(
      sections.begin(),
      {{"", SHT_NULL}, {".text", SHT_NOBITS}, {".strtab", SHT_STRTAB}, {".symtab", SHT_SYMTAB, symbol_table.text}});

  std::vector<Elf64_Shdr> headers(sections.size());
  for (std::size_t index = text; index < sections.size(); ++index) {
    headers[index] = {
        .sh_name = static_cast<Elf64_Word>(names.text.size()), .sh_type = sections[index].type, .sh_addralign = 1};
    names.string(sections[index].name);
  }
  sections[strings].contents = names.text;
  std::string contents;
  for (std::size_t index = strings; index < sections.size(); ++index) {
    headers[index].sh_offset = sizeof(Elf64_Ehdr) + headers.size() * sizeof(Elf64_Shdr) + contents.size();
    headers[index].sh_size = sections[index].contents.size();
    contents += sections[index].contents;
  }
  headers[text].sh_flags = SHF_ALLOC | SHF_EXECINSTR;
  headers[text].sh_addr = word_of(code.data());
  headers[text].sh_size = code.size();
  headers[symbols].sh_link = strings;
  headers[symbols].sh_info = 1;  // the first that is not local
  headers[symbols].sh_entsize = sizeof(Elf64_Sym);

  ByteWriter object;
  object.number<Elf64_Ehdr>({.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                             .e_type = ET_REL,
                             .e_machine = EM_X86_64,
                             .e_version = EV_CURRENT,
                             .e_shoff = sizeof(Elf64_Ehdr),
                             .e_ehsize = sizeof(Elf64_Ehdr),
                             .e_shentsize = sizeof(Elf64_Shdr),
                             .e_shnum = static_cast<Elf64_Half>(headers.size()),
                             .e_shstrndx = strings});
  for (const Elf64_Shdr& header : headers) object.number<Elf64_Shdr>(header);
  return object.text + contents;
}

constexpr std::uint16_t dwarf_version = 2;

// A run of code that stems from one line, reached through the same calls.
struct Stretch {
  struct Call {
    std::string_view function;
    std::size_t file;  // from 1
    std::int32_t line;
    bool operator==(const Call&) const = default;
  };
  std::uint32_t start;
  std::uint32_t end;
  std::vector<Call> calls;  // from the outermost
};
using Files = std::vector<const SourceFile*>;

std::vector<Stretch> stretches_of(const Journal& journal, const TraceRecord& trace, Files& files) {
  std::vector<Stretch> stretches;
  const auto add = [&](std::uint32_t start, std::uint32_t end, const Site* site) {
    if (start == end) return;
    std::vector<Stretch::Call> calls;
    for (; site != nullptr; site = site->caller) {
      const Routine& routine = journal.routines[site->position];
      if (routine.is_hidden && site->caller != nullptr) continue;
      if (std::ranges::count(files, routine.file) == 0) files.push_back(routine.file);
      const std::size_t file = std::ranges::find(files, routine.file) - files.begin() + 1;
      calls.insert(calls.begin(), {routine.prototype->qualified_name, file, journal.routines.line_of(site->position)});
    }
    if (stretches.empty() || stretches.back().calls != calls) stretches.push_back({start, end, std::move(calls)});
    stretches.back().end = end;
  };
  add(0, trace.marks.front().offset, trace.steps.front().site);
  for (std::size_t index = 0; index < trace.marks.size(); ++index) {
    const Listing::Mark& mark = trace.marks[index];
    add(mark.offset, index + 1 < trace.marks.size() ? trace.marks[index + 1].offset : trace.code.size(),
        trace.step_of(index_of(mark.operation)).site);
  }
  return stretches;
}

std::string line_table(Word start, std::span<const Stretch> stretches, const Files& files) {
  enum : std::uint8_t { extended, add_row, advance_address, advance_line, set_file, first_special };
  enum : std::uint8_t { end_sequence = 1, set_address };
  ByteWriter program;
  program.bytes({extended, 1 + sizeof(Word), set_address}).number<Word>(start);
  std::int32_t line = 1;
  for (const Stretch& stretch : stretches) {
    const Stretch::Call& innermost = stretch.calls.back();
    program.byte(set_file).uleb(innermost.file).byte(advance_line).sleb(innermost.line - line).byte(add_row);
    program.byte(advance_address).uleb(stretch.end - stretch.start);
    line = innermost.line;
  }
  program.bytes({extended, 1, end_sequence});

  ByteWriter header;
  header.bytes({1, 1, 0, 1, first_special});  // each byte may start a statement, and no special opcode is used
  header.bytes({0, 1, 1, 1}).byte(0);         // the operands that each opcode takes; no folders
  for (const SourceFile* file : files) header.string(file->name.empty() ? "?" : file->name).bytes({0, 0, 0});
  ByteWriter unit;
  unit.number<std::uint16_t>(dwarf_version).sized(header.byte(0)).text += program.text;
  return ByteWriter().sized(unit).text;
}

// A compilation unit with one function, and the calls that are inlined in that.
std::vector<Section> debug_sections(const Journal& journal, const TraceRecord& trace, const std::string& name) {
  enum : std::uint8_t { end_of_list, unit_entry, function_entry, call_entry };
  enum : std::uint8_t { compile_unit = 0x11, inlined_subroutine = 0x1D, subprogram = 0x2E, has_children = 1 };
  enum : std::uint8_t { its_name = 0x03, its_lines = 0x10, its_start, its_end, call_file = 0x58, call_line };
  enum : std::uint8_t { as_address = 0x01, as_offset = 0x06, as_string = 0x08, as_uleb = 0x0F };
  ByteWriter forms;
  const auto declare = [&](std::uint8_t entry, std::uint8_t tag, std::initializer_list<std::uint8_t> more) {
    forms.bytes({entry, tag, has_children, its_name, as_string, its_start, as_address, its_end, as_address});
    forms.bytes(more).bytes({0, 0});
  };
  declare(unit_entry, compile_unit, {its_lines, as_offset});
  declare(function_entry, subprogram, {});
  declare(call_entry, inlined_subroutine, {call_file, as_uleb, call_line, as_uleb});

  Files files;
  const std::vector<Stretch> stretches = stretches_of(journal, trace, files);
  const Word code = word_of(trace.code.data());
  ByteWriter unit;
  const auto begin = [&](std::uint8_t entry, std::string_view entry_name, Word start, Word end) -> ByteWriter& {
    return unit.byte(entry).string(entry_name).number<Word>(code + start).number<Word>(code + end);
  };
  unit.number<std::uint16_t>(dwarf_version).number<std::uint32_t>(0).byte(sizeof(Word));
  begin(unit_entry, files.front()->name, 0, trace.code.size()).number<std::uint32_t>(0);
  begin(function_entry, name, 0, trace.code.size());
  for (const auto& [start, end, calls] : stretches) {
    for (std::size_t depth = 1; depth < calls.size(); ++depth)
      begin(call_entry, printable(calls[depth].function), start, end)
          .uleb(calls[depth - 1].file)
          .uleb(calls[depth - 1].line);
    unit.text.append(calls.size() - 1, end_of_list);
  }
  unit.bytes({end_of_list, end_of_list});
  return {{".debug_abbrev", SHT_PROGBITS, forms.byte(end_of_list).text},
          {".debug_info", SHT_PROGBITS, ByteWriter().sized(unit).text},
          {".debug_line", SHT_PROGBITS, line_table(code, stretches, files)},
          {".eh_frame", SHT_PROGBITS, unwind_table_of_trace(trace.code, trace.parent != nullptr)}};
}

}  // namespace

std::string PerfMap::path() { return "/tmp/perf-" + std::to_string(getpid()) + ".map"; }

// Anyone can make files in /tmp, so this follows no link and writes to nobody else's file. Other VMs append to it too.
int PerfMap::open() {
  const int descriptor =
      ::open(path().c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
  if (descriptor < 0) return errno;
  struct stat status{};
  const bool is_own =
      fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() && status.st_nlink == 1;
  if (is_own) file_ = {fdopen(descriptor, "a"), [](std::FILE* file) { return std::fclose(file); }};
  if (file_) return 0;
  close(descriptor);
  return EACCES;
}

void PerfMap::add(std::span<const std::uint8_t> code, const std::string& name) {
  std::fprintf(file_.get(), "%zx %zx %s\n", word_of(code.data()), code.size(), name.c_str());
  std::fflush(file_.get());
}

// Is in gdb's list for as long as it exists.
struct DebuggerSymbols::Entry {
  Entry(Word code_start, std::string its_object) : start(code_start), object(std::move(its_object)) {
    const std::lock_guard lock(debugger_list_mutex);
    link = {__jit_debug_descriptor.first, nullptr, object.data(), object.size()};
    if (link.next != nullptr) link.next->previous = &link;
    __jit_debug_descriptor.first = &link;
    announce(DebuggerList::added);
  }
  ~Entry() {
    const std::lock_guard lock(debugger_list_mutex);
    (link.previous != nullptr ? link.previous->next : __jit_debug_descriptor.first) = link.next;
    if (link.next != nullptr) link.next->previous = link.previous;
    announce(DebuggerList::removed);
  }
  void announce(DebuggerList::Action action) {
    __jit_debug_descriptor.action = action;
    __jit_debug_descriptor.changed = &link;
    __jit_debug_register_code();
  }

  Word start;
  std::string object;
  DebuggerEntry link{};
};

DebuggerSymbols::DebuggerSymbols() = default;
DebuggerSymbols::~DebuggerSymbols() = default;

void DebuggerSymbols::add(std::span<const std::uint8_t> code, std::string object) {
  const Word start = word_of(code.data());
  // Whatever was there has been freed.
  for (auto entry = entries_.upper_bound(start); entry != entries_.end() && entry->second->start < start + code.size();)
    entry = entries_.erase(entry);
  entries_[start + code.size()] = std::make_unique<Entry>(start, std::move(object));
}

void DebuggerSymbols::add(const StubSymbol& stub, const std::string& name) {
  add(stub.code, elf_object(stub.code, name, {{".eh_frame", SHT_PROGBITS, unwind_table_of(stub)}}));
}

void DebuggerSymbols::add(const Journal& journal, const TraceRecord& trace, const std::string& name) {
  add(trace.code, elf_object(trace.code, name, debug_sections(journal, trace, name)));
}

}  // namespace viper::jit
