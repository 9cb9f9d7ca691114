// The life of a program: finding its source, setting up `sys`, reporting how it ended, and cleaning up after it.

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "embed/instance.h"
#include "interp/compiler/compile.h"
#include "interp/main_module.h"
#include "runtime/engine.h"
#include "runtime/modules/standard_stream.h"
#include "runtime/modules/sys.h"
#include "runtime/objects/bytes.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/exception.h"
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/text.h"
#include "runtime/source_files.h"
#include "runtime/traceback_printer.h"

namespace viper {
namespace {

constexpr int status_of_failure = 1;
constexpr int status_of_missing_script = 2;
constexpr int status_of_lost_output = 120;
constexpr int status_of_time_limit = 124;
constexpr int status_of_signal = 128;

std::string current_folder() {
  char folder[PATH_MAX];
  return getcwd(folder, sizeof folder) != nullptr ? folder : ".";
}

std::string absolute_path(const std::string& path) {
  return path.starts_with('/') ? path : current_folder() + "/" + path;
}

bool is_folder(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

// Where the script really is, so that one reached through a link finds the modules beside it.
std::string folder_of_script(const std::string& path) {
  char resolved[PATH_MAX];
  const std::string real = realpath(path.c_str(), resolved) != nullptr ? resolved : absolute_path(path);
  return real.substr(0, std::max<std::size_t>(real.rfind('/'), 1));
}

std::span<const char* const> up_to_null(const char* const* texts) {
  std::size_t count = 0;
  while (texts != nullptr && texts[count] != nullptr) ++count;
  return {texts, count};
}

class ProgramRun {
 public:
  ProgramRun(vjit_vm& api, vjit_outcome& outcome)
      : main_(api.main), vm_(api.vm()), host_(api.output), outcome_(outcome) {}

  void run(const vjit_program& program) {
    if (!run_main(program) && !is_stopping()) report_uncaught(take_pending(vm_));
    finish();
  }

  void finish() {
    if (!is_stopping()) shut_down();
    if (is_stopping()) report_stop();
  }

  void begin_session(const vjit_program& program) {
    for (const auto& [name, prompt] : {std::pair{"ps1", ">>> "}, {"ps2", "... "}})
      define(vm_, sys_module(vm_), name, intern(vm_, prompt));
    if (!(program.kind == VJIT_PROGRAM_STDIN ? set_up_sys(program, "") : run_main(program)))
      static_cast<void>(report_in_session(false));
  }

  std::string prompt(bool continues) {
    flush_replaced_stream("stdout");
    host_.flush(Host::Stream::output);
    const Value setting = sys_attribute(vm_, continues ? "ps2" : "ps1");
    const Str* text = setting ? str_of(vm_, setting) : vm_.empty_str;
    if (text == nullptr) take_pending(vm_);
    return text != nullptr ? to_utf8(text) : "";
  }

  // Runs and clears what has been typed, once it is a whole statement. False if that ends the session.
  bool take_lines(std::string& typed, bool is_last) {
    const Result<bool> is_incomplete = is_last ? Result<bool>(false) : needs_more_lines(vm_, typed);
    if (!is_incomplete.failed() && *is_incomplete) return true;
    const std::string source = std::exchange(typed, {});
    Code* code = is_incomplete.failed()
                     ? nullptr
                     : vm_.engine->compile(source, false, intern(vm_, "<stdin>"), CompileMode::interactive);
    return (code != nullptr && vm_.engine->run_code(code, main_->globals, main_->globals)) || report_in_session(true);
  }

  void note_interruption() {
    if (!poll(vm_)) take_pending(vm_);  // Ctrl-C at the prompt is not meant for the next statement.
    print_error_text(vm_, "KeyboardInterrupt\n");
  }

  void flush_files() {
    call_if_loaded("_io_files", "flush_all");
    const int error = host_.flush(Host::Stream::output);
    if (error == 0 || error == EPIPE || error == EINTR) return;
    host_.write(Host::Stream::error,
                std::string("vjit: cannot write to standard output: ") + std::strerror(error) + "\n");
    outcome_.exit_status = status_of_lost_output;
  }

 private:
  bool is_stopping() const { return vm_.execution.is_stopping(); }

  Str* text_from_system(const std::string& bytes) { return decode(vm_, bytes, "utf-8", "surrogateescape"); }

  Failure refuse(int status, const std::string& message) {
    host_.write(Host::Stream::error, "vjit: " + message + "\n");
    return raise_with_argument(vm_, exception_class(vm_, Error::SystemExit), Value::small_int(status));
  }

  bool set_up_sys(const vjit_program& program, const std::string& own_folder) {
    List* arguments = new_list(vm_);
    for (const char* argument : up_to_null(program.arguments)) append(vm_, arguments, TRY(text_from_system(argument)));
    define(vm_, sys_module(vm_), "argv", arguments);
    if (program.executable != nullptr)
      define(vm_, sys_module(vm_), "executable", TRY(text_from_system(program.executable)));
    if (!vm_.grants.disk_imports) return true;
    List* path = new_list(vm_);
    append(vm_, path, TRY(text_from_system(own_folder)));
    for (const char* folder : up_to_null(program.folders))
      append(vm_, path, TRY(text_from_system(absolute_path(folder))));
    if (const Value earlier = sys_attribute(vm_, "path")) MUST(extend(vm_, path, earlier));
    define(vm_, sys_module(vm_), "path", path);
    return true;
  }

  Code* compile_module(const std::string& name, const std::string& if_missing, Module* main) {
    const Value code = TRY(prepare_module_as_main(vm_, TRY(text_from_system(name)), main));
    if (code.is_none()) return refuse(status_of_failure, if_missing);
    return code.as<Code>();
  }

  Code* compile_file(const vjit_program& program, Module* main) {
    const bool is_piped = program.kind == VJIT_PROGRAM_STDIN;
    const std::string filename = is_piped ? "<stdin>" : absolute_path(program.target);
    std::string source;
    if (const int error = is_piped ? read_descriptor(STDIN_FILENO, source) : read_file(filename, source)) {
      MUST(poll(vm_));
      return refuse(status_of_missing_script, "can't open file '" + filename + "': [Errno " + std::to_string(error) +
                                                  "] " + std::strerror(error));
    }
    Str* name = TRY(text_from_system(filename));
    define(vm_, main, "__file__", name);
    define(vm_, main, "__cached__", Value::none());
    return vm_.engine->compile(source, false, name, CompileMode::file);
  }

  Code* prepare(const vjit_program& program, Module* main) {
    const std::string target = program.target != nullptr ? program.target : "";
    if (program.kind == VJIT_PROGRAM_SOURCE) {
      MUST(set_up_sys(program, ""));
      return vm_.engine->compile(target, false, intern(vm_, "<string>"), CompileMode::file);
    }
    if (program.kind == VJIT_PROGRAM_MODULE) {
      MUST(set_up_sys(program, current_folder()));
      Code* code = TRY(compile_module(target, "No module named " + target + " that can be run", main));
      const Value arguments = sys_attribute(vm_, "argv");
      if (arguments.is<List>() && arguments.as<List>()->length > 0) arguments.as<List>()->set(0, code->filename);
      return code;
    }
    if (program.kind == VJIT_PROGRAM_FILE && is_folder(target)) {
      MUST(set_up_sys(program, absolute_path(target)));
      return compile_module("__main__", "can't find '__main__' module in '" + absolute_path(target) + "'", main);
    }
    MUST(set_up_sys(program, program.kind == VJIT_PROGRAM_FILE ? folder_of_script(target) : ""));
    return compile_file(program, main);
  }

  bool run_main(const vjit_program& program) {
    Code* code = TRY(prepare(program, main_));
    return static_cast<bool>(vm_.engine->run_code(code, main_->globals, main_->globals));
  }

  bool is_a(Exception* exception, Error error) { return has_class(vm_, exception, exception_class(vm_, error)); }

  int status_asked_by(Exception* system_exit) {
    const Value code = get_attribute(vm_, system_exit, "code");
    if (code.is_none()) return 0;
    if (std::int64_t number = -1; is_int(code))
      return int_to_int64(code, number) ? static_cast<int>(number & 0xFF) : 0xFF;
    const Str* message = code ? str_of(vm_, code) : nullptr;
    if (message == nullptr) take_pending(vm_);
    print_error_text(vm_, message != nullptr ? to_utf8(message) + "\n" : "\n");
    return status_of_failure;
  }

  void report_uncaught(Exception* exception) {
    if (is_a(exception, Error::SystemExit)) {
      outcome_.exit_status = status_asked_by(exception);
      return;
    }
    if (is_a(exception, Error::BrokenPipeError) && host_.console && host_.console->reader_has_left()) {
      outcome_.exit_status = status_of_signal + SIGPIPE;
      return;
    }
    outcome_.was_interrupted = is_a(exception, Error::KeyboardInterrupt);
    outcome_.exit_status = outcome_.was_interrupted ? status_of_signal + SIGINT : status_of_failure;

    const Value hook = sys_attribute(vm_, "excepthook");
    if (!hook || hook == sys_attribute(vm_, "__excepthook__")) return print_exception(vm_, exception);
    const Value traceback = exception->traceback ? Value(exception->traceback) : Value::none();
    if (call(vm_, hook, {class_of(vm_, exception), exception, traceback})) return;
    Exception* failure = take_pending(vm_);
    if (is_stopping()) return;
    if (is_a(failure, Error::SystemExit)) return report_uncaught(failure);
    print_error_text(vm_, "Error in sys.excepthook:\n" + describe_exception(vm_, failure) +
                              "\nOriginal exception was:\n" + describe_exception(vm_, exception));
  }

  // False if the pending exception ends the session.
  bool report_in_session(bool may_exit) {
    if (is_stopping()) {
      report_stop();
    } else {
      Exception* exception = take_pending(vm_);
      const bool asks_to_exit = is_a(exception, Error::SystemExit);
      define(vm_, sys_module(vm_), "last_type", class_of(vm_, exception));
      define(vm_, sys_module(vm_), "last_value", exception);
      define(vm_, sys_module(vm_), "last_traceback",
             exception->traceback ? Value(exception->traceback) : Value::none());
      asks_to_exit && !may_exit ? print_exception(vm_, exception) : report_uncaught(exception);
      if (asks_to_exit && may_exit) return false;
    }
    outcome_ = {};
    return true;
  }

  // Straight to the host: no script code runs any more.
  void report_stop() {
    static_cast<void>(raise_stop(vm_, vm_.execution.stop));
    host_.write(Host::Stream::error, describe_exception(vm_, take_pending(vm_)));
    outcome_ = {vm_.execution.stop == Stop::time_limit ? status_of_time_limit : status_of_failure, false};
  }

  void call_if_loaded(std::string_view module_name, std::string_view function) {
    const Value module = loaded_library_module(vm_, module_name);
    if (!module || call_method(vm_, module, function, {})) return;
    if (is_stopping()) {
      take_pending(vm_);
    } else {
      report_unraisable(vm_, module);
    }
  }

  void run_finalizers() {
    // A finalizer may make more objects that have one, and could do so for ever.
    constexpr int most_rounds = 4;
    for (int round = 0; round < most_rounds; ++round) {
      vm_.heap.queue_all_finalizers();
      vm_.execution.request_poll(PollReason::finalizers);
      if (!handle_poll(vm_)) take_pending(vm_);
    }
  }

  void flush_replaced_stream(std::string_view name) {
    const Value file = sys_attribute(vm_, name);
    const bool is_replaced = file && !file.is_none() && file != sys_attribute(vm_, "__" + std::string(name) + "__");
    if (is_replaced && !flush_file(vm_, file)) take_pending(vm_);
  }

  void shut_down() {
    call_if_loaded("atexit", "_run_exitfuncs");
    flush_replaced_stream("stdout");
    flush_replaced_stream("stderr");
    run_finalizers();
    if (!is_stopping()) flush_files();
  }

  Module* main_;
  Vm& vm_;
  Output& host_;
  vjit_outcome& outcome_;
};

// The lines are read between calls, so that waiting for one counts against no time limit.
vjit_status converse(vjit_vm* api, const vjit_program& program, vjit_outcome& outcome) {
  std::string typed;
  std::string prompt;
  for (bool goes_on = true; goes_on;) {
    vjit_status status = enter(api, Access::script, [&](Vm&) {
      prompt = ProgramRun(*api, outcome).prompt(!typed.empty());
      return true;
    });
    if (status != VJIT_OK) return status;
    const char* line = nullptr;
    const vjit_status reading = program.read_line(program.reader_context, prompt.c_str(), &line);
    if (reading != VJIT_OK && typed.empty() && reading != VJIT_INTERRUPTED) break;
    if (reading == VJIT_OK && line != nullptr) typed += line;
    if (reading == VJIT_OK && (line == nullptr || !std::string_view(line).ends_with('\n'))) typed += '\n';
    if (reading == VJIT_INTERRUPTED) typed.clear();
    status = enter(api, Access::script, [&](Vm&) {
      ProgramRun run(*api, outcome);
      if (reading == VJIT_INTERRUPTED) run.note_interruption();
      goes_on = reading == VJIT_INTERRUPTED || run.take_lines(typed, reading != VJIT_OK);
      return true;
    });
    if (status != VJIT_OK) return status;
  }
  return VJIT_OK;
}

}  // namespace
}  // namespace viper

vjit_status vjit_run_program(vjit_vm* api, const vjit_program* program, vjit_outcome* outcome) {
  using namespace viper;
  vjit_outcome ending{};
  bool was_stopped = false;
  vjit_status status = enter(api, Access::script, [&](Vm& vm) -> bool {
    MUST(require(*api, program != nullptr, "the program"));
    if (std::bit_cast<unsigned>(program->kind) > VJIT_PROGRAM_MODULE) return misuse(*api, "unknown kind of program");
    MUST(require(*api, program->kind == VJIT_PROGRAM_STDIN || program->target != nullptr, "the target"));
    ProgramRun run(*api, ending);
    program->read_line != nullptr ? run.begin_session(*program) : run.run(*program);
    was_stopped = vm.execution.is_stopping();
    return true;
  });
  if (status == VJIT_OK && program->read_line != nullptr) {
    vjit_hold(api);  // The reader may destroy it.
    status = converse(api, *program, ending);
    if (status == VJIT_OK) {
      status = enter(api, Access::script, [&](Vm& vm) {
        ProgramRun(*api, ending).finish();
        was_stopped = vm.execution.is_stopping();
        return true;
      });
    }
    vjit_let_go(api);
  }
  // What a stopped program has written should still reach its files. That takes script code, and so a call of its own.
  if (status == VJIT_OK && was_stopped) {
    constexpr std::chrono::milliseconds grace{100};
    const std::chrono::nanoseconds limit = api->machine->timer.limit();
    api->machine->timer.set_limit(grace);
    status = enter(api, Access::script, [&](Vm&) {
      ProgramRun(*api, ending).flush_files();
      return true;
    });
    if (status != VJIT_CLOSED) api->machine->timer.set_limit(limit);
  }
  if (outcome != nullptr) *outcome = ending;
  return status;
}
