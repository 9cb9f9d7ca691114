#include "cli/line_editor.h"

#include <dlfcn.h>
#include <histedit.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <clocale>
#include <cstdlib>
#include <utility>
#include <vector>

namespace vjit::cli {
namespace {

constexpr int remembered_lines = 1000;

struct Library {
  void* handle = dlopen("libedit.so.2", RTLD_NOW | RTLD_LOCAL);
#define VJIT_LOAD(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(handle != nullptr ? dlsym(handle, #name) : nullptr)
  VJIT_LOAD(el_init);
  VJIT_LOAD(el_end);
  VJIT_LOAD(el_set);
  VJIT_LOAD(el_wset);
  VJIT_LOAD(el_source);
  VJIT_LOAD(el_gets);
  VJIT_LOAD(el_line);
  VJIT_LOAD(el_insertstr);
  VJIT_LOAD(history_init);
  VJIT_LOAD(history_end);
  VJIT_LOAD(history);
#undef VJIT_LOAD
};

// libedit needs the user's character set, which the rest of the process must not see.
class UserLocale {
 public:
  UserLocale() : own_(newlocale(LC_CTYPE_MASK, "", nullptr)), outer_(uselocale(own_)) {}
  ~UserLocale() {
    uselocale(outer_);
    if (own_ != nullptr) freelocale(own_);
  }
  UserLocale(const UserLocale&) = delete;
  UserLocale& operator=(const UserLocale&) = delete;

 private:
  locale_t own_;
  locale_t outer_;
};

std::vector<std::string> candidates_for(vjit_vm* vm, std::string_view word) {
  std::vector<std::string> candidates;
  const vjit_visitor gather = [](vjit_vm* same_vm, void* context, const vjit_value* item) {
    const char* text = nullptr;
    const vjit_status status = vjit_to_string(same_vm, *item, &text, nullptr);
    if (status == VJIT_OK) static_cast<std::vector<std::string>*>(context)->emplace_back(text);
    return status;
  };
  const vjit_value typed = vjit_text(word.data(), word.size());
  vjit_value module = vjit_none();
  vjit_value names = vjit_none();
  if (vjit_import(vm, "_completion", &module) == VJIT_OK &&
      vjit_call_method(vm, module, "candidates", &typed, 1, &names) == VJIT_OK)
    vjit_for_each(vm, names, gather, &candidates);
  vjit_release(vm, names);
  vjit_release(vm, module);
  return candidates;
}

void list_in_columns(const std::vector<std::string>& names) {
  constexpr std::size_t line_width = 80;
  const std::size_t width = std::ranges::max(names, {}, &std::string::size).size() + 2;
  const std::size_t columns = std::max<std::size_t>(line_width / width, 1);
  for (std::size_t index = 0; index < names.size(); ++index)
    std::printf("%s%-*s", index % columns == 0 ? "\n" : "", static_cast<int>(width), names[index].c_str());
  std::putchar('\n');
}

// As a signal, Ctrl-C would go unnoticed if it came just before libedit starts to wait. As a key it waits its turn.
// libedit puts the terminal's settings back when the line ends.
void make_ctrl_c_a_key() {
  termios settings{};
  if (tcgetattr(STDIN_FILENO, &settings) != 0 || settings.c_cc[VINTR] != CTRL('c')) return;
  settings.c_cc[VINTR] = _POSIX_VDISABLE;
  tcsetattr(STDIN_FILENO, TCSANOW, &settings);
}

class Libedit final : public LineEditor {
 public:
  Libedit(const Library& library, vjit_vm* vm) : library_(library), vm_(vm) {
    const UserLocale locale;
    current = this;
    if (const char* home = std::getenv("HOME")) history_path_ = std::string(home) + "/.vjit_history";
    editor_ = library_.el_init("vjit", stdin, stdout, stderr);
    history_ = library_.history_init();
    tell_history(H_SETSIZE, remembered_lines);
    tell_history(H_SETUNIQUE, 1);
    tell_history(H_LOAD, history_path_.c_str());
    library_.el_set(editor_, EL_EDITOR, "emacs");
    library_.el_set(editor_, EL_SIGNAL, 1);
    library_.el_set(editor_, EL_HIST, library_.history, history_);
    library_.el_set(editor_, EL_PROMPT, +[](EditLine*) { return current->prompt_; });
    // The narrow form leaks copies of the two strings.
    library_.el_wset(
        editor_, EL_ADDFN, L"complete", L"Complete a name", +[](EditLine*, wint_t) { return current->complete(); });
    library_.el_wset(
        editor_, EL_ADDFN, L"drop-line", L"Drop the line", +[](EditLine*, wint_t) { return current->drop_line(); });
    library_.el_set(editor_, EL_BIND, "^I", "complete", nullptr);
    library_.el_set(editor_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
    library_.el_set(editor_, EL_BIND, "\033[3~", "ed-delete-next-char", nullptr);
    library_.el_source(editor_, nullptr);
  }

  ~Libedit() override {
    const UserLocale locale;
    tell_history(H_SAVE, history_path_.c_str());
    library_.el_end(editor_);
    library_.history_end(history_);
  }

  vjit_status read(const char* prompt, std::string& line) override {
    const UserLocale locale;
    prompt_ = prompt;
    // Before the prompt shows, so that no key goes astray. A Ctrl-D that was typed earlier arrives as a null byte.
    library_.el_set(editor_, EL_PREP_TERM, 1);
    library_.el_set(editor_, EL_BIND, "^@", "em-delete-or-list", nullptr);
    library_.el_set(editor_, EL_BIND, "^C", "drop-line", nullptr);
    make_ctrl_c_a_key();
    int count = 0;
    const char* typed = library_.el_gets(editor_, &count);
    if (std::exchange(is_dropped_, false) || (count < 0 && errno == EINTR)) return VJIT_INTERRUPTED;
    if (typed == nullptr) return VJIT_EXIT;
    line = typed;
    if (const std::size_t last = line.find_last_not_of(" \n"); last != std::string::npos)
      tell_history(H_ENTER, line.substr(0, last + 1).c_str());
    return VJIT_OK;
  }

 private:
  // libedit's callbacks take no context.
  static inline Libedit* current = nullptr;

  template <class Argument>
  void tell_history(int request, Argument argument) {
    HistEvent event{};
    library_.history(history_, &event, request, argument);
  }

  unsigned char drop_line() {
    is_dropped_ = true;
    return CC_EOF;
  }

  // Indents if there is nothing to complete. Lists the candidates if they have no more in common than is typed.
  unsigned char complete() {
    const LineInfo* line = library_.el_line(editor_);
    const auto is_part_of_name = [](unsigned char byte) {
      return std::isalnum(byte) != 0 || byte == '_' || byte == '.' || byte >= 0x80;
    };
    const char* start = line->cursor;
    while (start != line->buffer && is_part_of_name(start[-1])) --start;
    const std::string word(start, line->cursor);
    const std::vector<std::string> names = word.empty() ? std::vector<std::string>{"    "} : candidates_for(vm_, word);
    if (names.empty()) return CC_REFRESH_BEEP;
    const std::string common(names.front().begin(), std::ranges::mismatch(names.front(), names.back()).in1);
    if (common.size() > word.size()) library_.el_insertstr(editor_, common.c_str() + word.size());
    if (common.size() > word.size() || names.size() == 1) return CC_REFRESH;
    list_in_columns(names);
    return CC_REDISPLAY;
  }

  Library library_;
  vjit_vm* vm_;
  EditLine* editor_ = nullptr;
  History* history_ = nullptr;
  std::string history_path_;
  const char* prompt_ = "";
  bool is_dropped_ = false;
};

}  // namespace

std::unique_ptr<LineEditor> LineEditor::open(vjit_vm* vm) {
  const Library library;
  return library.handle != nullptr ? std::make_unique<Libedit>(library, vm) : nullptr;
}

}  // namespace vjit::cli
