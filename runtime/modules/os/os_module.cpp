// `_os`: the system calls beneath `os` and `io`.

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "runtime/objects/bytes.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/operators.h"
#include "runtime/vm_tables.h"

namespace viper {
namespace {

// ---- Grants ----

bool check_grant(Vm& vm, bool is_granted, const char* what) {
  return is_granted || raise(vm, Error::PermissionError, "the host has not granted access to {}", what);
}

template <NativeBody body>
Value with_files(Vm& vm, Arguments arguments) {
  MUST(check_grant(vm, vm.grants.files, "files"));
  return body(vm, arguments);
}

// The arguments from `first_base` on are descriptors of folders, which wrappers pass along as None.
template <NativeBody body, std::size_t first_base>
Value from_current_folder(Vm& vm, Arguments arguments) {
  for (std::size_t index = first_base; index < arguments.count; ++index)
    if (!arguments[index].is_absent_or_none()) return raise(vm, Error::NotImplementedError, "dir_fd is not supported");
  return body(vm, arguments);
}

template <NativeBody body>
Value with_environment(Vm& vm, Arguments arguments) {
  MUST(check_grant(vm, vm.grants.environment, "the environment"));
  return body(vm, arguments);
}

template <NativeBody body>
Value with_process(Vm& vm, Arguments arguments) {
  MUST(check_grant(vm, vm.grants.process, "the process"));
  return body(vm, arguments);
}

// ---- Arguments and results ----

Value file_system_path(Vm& vm, Value path) {
  if (path.is<Str>() || path.is<Bytes>()) return path;
  const Value method = find_in_class(vm, class_of(vm, path), intern(vm, "__fspath__"));
  if (!method)
    return raise(vm, Error::TypeError, "expected str, bytes or os.PathLike object, not {}", type_name(vm, path));
  const Value result = TRY(call_found(vm, method, path, {}));
  if (result.is<Str>() || result.is<Bytes>()) return result;
  return raise(vm, Error::TypeError, "expected {}.__fspath__() to return str or bytes, not {}", type_name(vm, path),
               type_name(vm, result));
}

struct Path {
  Value name;  // a Str or Bytes, for messages
  std::string bytes;
  const char* c_str() const { return bytes.c_str(); }
};

Result<Path> to_path(Vm& vm, Value argument) {
  const Value name = TRY(file_system_path(vm, argument));
  const Bytes* bytes = name.is<Str>() ? TRY(encode(vm, name.as<Str>(), "utf-8", "surrogateescape")) : name.as<Bytes>();
  if (bytes->view().find('\0') != std::string_view::npos) return raise(vm, Error::ValueError, "embedded null byte");
  return Path{name, std::string(bytes->view())};
}

Value system_text(Vm& vm, std::string_view bytes, bool as_bytes = false) {
  if (as_bytes) return new_bytes(vm, bytes);
  return decode(vm, bytes, "utf-8", "surrogateescape");
}

Result<int> to_c_int(Vm& vm, Value value, int fallback = 0) {
  if (!value) return fallback;
  const std::int64_t number = TRY(to_clamped_int64(vm, value));
  if (number < INT_MIN || number > INT_MAX)
    return raise(vm, Error::OverflowError, "Python int too large to convert to C int");
  return static_cast<int>(number);
}

// Without the grant for the process, a script may use only the descriptors that it has opened.
Result<int> to_descriptor(Vm& vm, Value value) {
  const int descriptor = TRY(to_c_int(vm, value));
  MUST(check_grant(vm, vm.grants.process || vm.tables->descriptors.contains(descriptor), "the process's descriptors"));
  return descriptor;
}

// A pipe or a terminal may stay silent for ever, and a stop does not interrupt a system call.
bool wait_until_ready(Vm& vm, int descriptor, short events) {
  constexpr int milliseconds_between_polls = 20;
  pollfd request{.fd = descriptor, .events = events};
  if (descriptor < 0 || ::poll(&request, 1, 0) > 0) return true;
  const int flags = fcntl(descriptor, F_GETFL);
  if ((flags & O_NONBLOCK) != 0 || (flags & O_ACCMODE) == (events == POLLIN ? O_WRONLY : O_RDONLY)) return true;
  do {
    MUST(poll(vm));
  } while (::poll(&request, 1, milliseconds_between_polls) <= 0);
  return true;
}

// Makes a system call, and again if a signal interrupts it and raises nothing.
template <class Call>
Result<std::int64_t> system_call(Vm& vm, Call attempt, Value name = {}, Value second_name = {}) {
  while (true) {
    const std::int64_t result = attempt();
    if (result >= 0) return result;
    if (errno != EINTR) return raise_os_error(vm, errno, name, second_name);
    MUST(poll(vm));
  }
}

template <int (*operation)(const char*)>
Value on_path(Vm& vm, Arguments arguments) {
  const Path path = TRY(to_path(vm, arguments[0]));
  MUST(system_call(vm, [&] { return operation(path.c_str()); }, path.name));
  return Value::none();
}

template <int (*operation)(const char*, const char*)>
Value on_two_paths(Vm& vm, Arguments arguments) {
  const Path source = TRY(to_path(vm, arguments[0]));
  const Path target = TRY(to_path(vm, arguments[1]));
  MUST(system_call(vm, [&] { return operation(source.c_str(), target.c_str()); }, source.name, target.name));
  return Value::none();
}

template <int (*operation)(const char*, mode_t)>
Value on_path_and_mode(Vm& vm, Arguments arguments) {
  const Path path = TRY(to_path(vm, arguments[0]));
  const int mode = TRY(to_c_int(vm, arguments[1], 0777));
  MUST(system_call(vm, [&] { return operation(path.c_str(), static_cast<mode_t>(mode)); }, path.name));
  return Value::none();
}

template <int (*operation)(int)>
Value on_descriptor(Vm& vm, Arguments arguments) {
  const int descriptor = TRY(to_descriptor(vm, arguments[0]));
  MUST(system_call(vm, [&] { return operation(descriptor); }));
  return Value::none();
}

template <auto query>
Value process_number(Vm&, Arguments) {
  return Value::small_int(query());
}

// ---- Descriptors ----

// Closes a descriptor when its file is dropped without being closed.
struct DescriptorOwner : Object {
  int descriptor;  // -1 once given up
};

Value construct_owner(Vm& vm, Class* type, Arguments arguments) {
  Value bound[1];
  MUST(bind_native(vm, "DescriptorOwner(descriptor, /)", arguments, bound));
  const int descriptor = bound[0] == Value::small_int(-1) ? -1 : TRY(to_descriptor(vm, bound[0]));
  auto* owner = allocate_instance<DescriptorOwner>(vm, type);
  owner->descriptor = descriptor;
  vm.heap.destroy_on_death(owner);
  return owner;
}

Value give_up_descriptor(Vm&, Arguments arguments) {
  arguments[0].as<DescriptorOwner>()->descriptor = -1;
  return Value::none();
}

constexpr FunctionSpec owner_methods[]{{"give_up()", give_up_descriptor}};
constexpr TypeSpec descriptor_owner_type{
    .name = "_os.DescriptorOwner",
    .destroy =
        [](Vm& vm, Object* self) {
          const int descriptor = static_cast<DescriptorOwner*>(self)->descriptor;
          if (vm.tables->descriptors.erase(descriptor) != 0 || (descriptor >= 0 && vm.grants.process))
            close(descriptor);
        },
    .construct = construct_owner,
    .methods = owner_methods,
};

Value open_path(Vm& vm, Arguments arguments) {
  const Path path = TRY(to_path(vm, arguments[0]));
  const int flags = TRY(to_c_int(vm, arguments[1])) | O_CLOEXEC;
  const int mode = TRY(to_c_int(vm, arguments[2], 0777));
  const auto attempt = [&] {
    const int descriptor = open(path.c_str(), flags, mode);
    if (descriptor >= 0 || errno != EMFILE) return descriptor;
    vm.heap.collect(true);  // Dropped files keep their descriptors until then.
    return open(path.c_str(), flags, mode);
  };
  const auto descriptor = static_cast<int>(TRY(system_call(vm, attempt, path.name)));
  if (!vm.grants.process) vm.tables->descriptors.insert(descriptor);
  return Value::small_int(descriptor);
}

Value close_descriptor(Vm& vm, Arguments arguments) {
  const int descriptor = TRY(to_descriptor(vm, arguments[0]));
  vm.tables->descriptors.erase(descriptor);
  return close(descriptor) == 0 || errno == EINTR ? Value::none() : raise_os_error(vm, errno);
}

Value read_bytes(Vm& vm, Arguments arguments) {
  constexpr std::int64_t most_at_once = 16 << 20;
  const int descriptor = TRY(to_descriptor(vm, arguments[0]));
  const std::int64_t wanted = TRY(to_int64(vm, arguments[1]));
  if (wanted < 0) return raise_os_error(vm, EINVAL);
  const auto size = static_cast<std::size_t>(wanted < most_at_once ? wanted : most_at_once);
  if (size != 0) MUST(wait_until_ready(vm, descriptor, POLLIN));
  MUST(check_allocation(vm, size, 2));
  const auto buffer = std::make_unique_for_overwrite<char[]>(size);
  const std::int64_t count = TRY(system_call(vm, [&] { return read(descriptor, buffer.get(), size); }));
  return new_bytes(vm, {buffer.get(), static_cast<std::size_t>(count)});
}

Value write_bytes(Vm& vm, Arguments arguments) {
  const int descriptor = TRY(to_descriptor(vm, arguments[0]));
  const std::string_view bytes = TRY(bytes_of(vm, arguments[1]));
  MUST(wait_until_ready(vm, descriptor, POLLOUT));
  return new_int(vm, TRY(system_call(vm, [&] { return write(descriptor, bytes.data(), bytes.size()); })));
}

Value seek(Vm& vm, Arguments arguments) {
  const int descriptor = TRY(to_descriptor(vm, arguments[0]));
  const std::int64_t position = TRY(to_int64(vm, arguments[1]));
  const int whence = TRY(to_c_int(vm, arguments[2]));
  return new_int(vm, TRY(system_call(vm, [&] { return lseek(descriptor, position, whence); })));
}

Value truncate_descriptor(Vm& vm, Arguments arguments) {
  const int descriptor = TRY(to_descriptor(vm, arguments[0]));
  const std::int64_t length = TRY(to_int64(vm, arguments[1]));
  MUST(system_call(vm, [&] { return ftruncate(descriptor, length); }));
  return Value::none();
}

Value duplicate(Vm& vm, Arguments arguments) {
  const int descriptor = TRY(to_descriptor(vm, arguments[0]));
  const int target = TRY(to_c_int(vm, arguments[1]));
  return Value::small_int(TRY(system_call(
      vm, [&] { return arguments[1] ? dup2(descriptor, target) : fcntl(descriptor, F_DUPFD_CLOEXEC, 0); })));
}

Value make_pipe(Vm& vm, Arguments) {
  int ends[2];
  MUST(system_call(vm, [&] { return pipe2(ends, O_CLOEXEC); }));
  return new_tuple(vm, {Value::small_int(ends[0]), Value::small_int(ends[1])});
}

Value is_terminal(Vm& vm, Arguments arguments) {
  const int descriptor = TRY(to_c_int(vm, arguments[0]));
  return Value::boolean(isatty(descriptor) == 1 && (vm.grants.process || vm.tables->descriptors.contains(descriptor)));
}

Value terminal_size(Vm& vm, Arguments arguments) {
  const int descriptor = TRY(to_descriptor(vm, arguments[0]));
  winsize size{};
  MUST(system_call(vm, [&] { return ioctl(descriptor, TIOCGWINSZ, &size); }));
  return new_tuple(vm, {Value::small_int(size.ws_col), Value::small_int(size.ws_row)});
}

// ---- Files and folders ----

// The fields of `os.stat_result`, in its order.
Value status_of(Vm& vm, Arguments arguments) {
  struct stat status{};
  if (is_int(arguments[0])) {
    const int descriptor = TRY(to_descriptor(vm, arguments[0]));
    MUST(system_call(vm, [&] { return fstat(descriptor, &status); }));
  } else {
    MUST(check_grant(vm, vm.grants.files, "files"));
    const Path path = TRY(to_path(vm, arguments[0]));
    const int flags = TRY(truth_of(vm, arguments[1])) ? 0 : AT_SYMLINK_NOFOLLOW;
    MUST(system_call(vm, [&] { return fstatat(AT_FDCWD, path.c_str(), &status, flags); }, path.name));
  }
  List* fields = new_list(vm);
  for (const std::uint64_t number : {std::uint64_t{status.st_mode}, status.st_ino, status.st_dev, status.st_nlink,
                                     std::uint64_t{status.st_uid}, std::uint64_t{status.st_gid}})
    append(vm, fields, new_unsigned_int(vm, number));
  append(vm, fields, new_int(vm, status.st_size));
  const timespec times[]{status.st_atim, status.st_mtim, status.st_ctim};
  for (const timespec& time : times) append(vm, fields, new_int(vm, time.tv_sec));
  for (const timespec& time : times)
    append(vm, fields, Value::floating(static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec)));
  for (const timespec& time : times) {
    const Value whole =
        TRY(int_binary(vm, BinaryOperator::multiply, new_int(vm, time.tv_sec), Value::small_int(1'000'000'000)));
    append(vm, fields, TRY(int_binary(vm, BinaryOperator::add, whole, Value::small_int(time.tv_nsec))));
  }
  append(vm, fields, new_int(vm, status.st_blksize));
  append(vm, fields, new_int(vm, status.st_blocks));
  append(vm, fields, new_unsigned_int(vm, status.st_rdev));
  return fields;
}

Value list_folder(Vm& vm, Arguments arguments) {
  const Path path = TRY(to_path(vm, arguments[0].is_absent_or_none() ? vm.characters['.'] : arguments[0]));
  DIR* folder = opendir(path.c_str());
  if (folder == nullptr) return raise_os_error(vm, errno, path.name);
  List* names = new_list(vm);
  Value last = Value::none();
  while (const dirent* entry = last ? readdir(folder) : nullptr) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    last = system_text(vm, name, path.name.is<Bytes>());
    if (last) append(vm, names, last);
  }
  closedir(folder);
  return last ? names : nullptr;
}

Value read_link(Vm& vm, Arguments arguments) {
  const Path path = TRY(to_path(vm, arguments[0]));
  char target[PATH_MAX];
  const std::int64_t length =
      TRY(system_call(vm, [&] { return readlink(path.c_str(), target, sizeof target); }, path.name));
  return system_text(vm, {target, static_cast<std::size_t>(length)}, path.name.is<Bytes>());
}

Value check_access(Vm& vm, Arguments arguments) {
  const Path path = TRY(to_path(vm, arguments[0]));
  return Value::boolean(access(path.c_str(), TRY(to_c_int(vm, arguments[1]))) == 0);
}

// (path) for the present, or (path, seconds and nanoseconds of the access, the same of the modification).
Value set_times(Vm& vm, Arguments arguments) {
  const Path path = TRY(to_path(vm, arguments[0]));
  std::int64_t numbers[4]{0, UTIME_NOW, 0, UTIME_NOW};
  for (std::size_t index = 0; index < 4 && arguments[index + 1]; ++index)
    numbers[index] = TRY(to_int64(vm, arguments[index + 1]));
  const timespec times[]{{numbers[0], numbers[1]}, {numbers[2], numbers[3]}};
  MUST(system_call(vm, [&] { return utimensat(AT_FDCWD, path.c_str(), times, 0); }, path.name));
  return Value::none();
}

// ---- The process ----

Value current_folder(Vm& vm, Arguments) {
  char folder[PATH_MAX];
  if (getcwd(folder, sizeof folder) == nullptr) return raise_os_error(vm, errno);
  return system_text(vm, folder);
}

Value read_environment(Vm& vm, Arguments) {
  Dict* variables = new_dict(vm);
  for (char** entry = environ; vm.grants.environment && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos) continue;
    MUST(dict_set(vm, variables, TRY(system_text(vm, text.substr(0, equals))),
                  TRY(system_text(vm, text.substr(equals + 1)))));
  }
  return variables;
}

Value put_variable(Vm& vm, Arguments arguments) {
  const Path name = TRY(to_path(vm, arguments[0]));
  const Path value = TRY(to_path(vm, arguments[1]));
  if (name.bytes.find('=') != std::string::npos)
    return raise(vm, Error::ValueError, "illegal environment variable name");
  MUST(system_call(vm, [&] { return setenv(name.c_str(), value.c_str(), 1); }));
  return Value::none();
}

Value random_bytes(Vm& vm, Arguments arguments) {
  const std::int64_t size = TRY(to_int64(vm, arguments[0]));
  if (size < 0) return raise(vm, Error::ValueError, "negative argument not allowed");
  MUST(check_allocation(vm, static_cast<std::uint64_t>(size), 2));
  constexpr std::size_t most_at_once = 1 << 20;
  std::string bytes(static_cast<std::size_t>(size), '\0');
  for (std::size_t filled = 0; filled < bytes.size();) {
    MUST(poll(vm));
    filled += static_cast<std::size_t>(TRY(
        system_call(vm, [&] { return getrandom(&bytes[filled], std::min(bytes.size() - filled, most_at_once), 0); })));
  }
  return new_bytes(vm, bytes);
}

Value set_mask(Vm& vm, Arguments arguments) {
  return Value::small_int(umask(static_cast<mode_t>(TRY(to_c_int(vm, arguments[0])))));
}
Value describe_error(Vm& vm, Arguments arguments) {
  return new_str(vm, std::strerror(TRY(to_c_int(vm, arguments[0]))));
}
Value count_processors(Vm&, Arguments) { return Value::small_int(sysconf(_SC_NPROCESSORS_ONLN)); }
Value exit_at_once(Vm& vm, Arguments arguments) { std::quick_exit(TRY(to_c_int(vm, arguments[0]))); }
Value path_of(Vm& vm, Arguments arguments) { return file_system_path(vm, arguments[0]); }

constexpr FunctionSpec functions[]{
    {"_exit(status)", with_process<exit_at_once>},
    {"access(path, mode, *, dir_fd=)", with_files<from_current_folder<check_access, 2>>},
    {"chdir(path)", with_process<on_path<chdir>>},
    {"chmod(path, mode, *, dir_fd=)", with_files<from_current_folder<on_path_and_mode<chmod>, 2>>},
    {"close(fd)", close_descriptor},
    {"cpu_count()", count_processors},
    {"dup(fd, /)", with_process<duplicate>},
    {"dup2(fd, fd2)", with_process<duplicate>},
    {"fspath(path)", path_of},
    {"fsync(fd)", on_descriptor<fsync>},
    {"ftruncate(fd, length, /)", truncate_descriptor},
    {"getcwd()", with_files<current_folder>},
    {"getegid()", with_process<process_number<getegid>>},
    {"geteuid()", with_process<process_number<geteuid>>},
    {"getgid()", with_process<process_number<getgid>>},
    {"getpid()", with_process<process_number<getpid>>},
    {"getppid()", with_process<process_number<getppid>>},
    {"getuid()", with_process<process_number<getuid>>},
    {"isatty(fd, /)", is_terminal},
    {"link(src, dst, *, src_dir_fd=, dst_dir_fd=)", with_files<from_current_folder<on_two_paths<link>, 2>>},
    {"listdir(path=)", with_files<list_folder>},
    {"lseek(fd, position, how, /)", seek},
    {"mkdir(path, mode=, *, dir_fd=)", with_files<from_current_folder<on_path_and_mode<mkdir>, 2>>},
    {"open(path, flags, mode=, *, dir_fd=)", with_files<from_current_folder<open_path, 3>>},
    {"pipe()", with_process<make_pipe>},
    {"putenv(name, value, /)", with_environment<put_variable>},
    {"read(fd, length, /)", read_bytes},
    {"read_environment()", read_environment},
    {"readlink(path, *, dir_fd=)", with_files<from_current_folder<read_link, 1>>},
    {"remove(path, *, dir_fd=)", with_files<from_current_folder<on_path<unlink>, 1>>},
    {"rename(src, dst, *, src_dir_fd=, dst_dir_fd=)", with_files<from_current_folder<on_two_paths<rename>, 2>>},
    {"replace(src, dst, *, src_dir_fd=, dst_dir_fd=)", with_files<from_current_folder<on_two_paths<rename>, 2>>},
    {"rmdir(path, *, dir_fd=)", with_files<from_current_folder<on_path<rmdir>, 1>>},
    {"set_times(path, *times)", with_files<set_times>},
    {"status(path, follow_symlinks, dir_fd=, /)", from_current_folder<status_of, 2>},
    {"strerror(code, /)", describe_error},
    {"symlink(src, dst, target_is_directory=, *, dir_fd=)", with_files<from_current_folder<on_two_paths<symlink>, 3>>},
    {"terminal_size(fd, /)", terminal_size},
    {"umask(mask, /)", with_process<set_mask>},
    {"unlink(path, *, dir_fd=)", with_files<from_current_folder<on_path<unlink>, 1>>},
    {"unsetenv(name, /)", with_environment<on_path<unsetenv>>},
    {"urandom(size, /)", random_bytes},
    {"write(fd, data, /)", write_bytes},
};

constexpr const TypeSpec* types[]{&descriptor_owner_type};

bool add_constants(Vm& vm, Module* module) {
#define VIPER_CONSTANT(name) std::pair<const char*, int>(#name, name)
  for (const auto& [name, number] :
       {VIPER_CONSTANT(O_RDONLY), VIPER_CONSTANT(O_WRONLY), VIPER_CONSTANT(O_RDWR), VIPER_CONSTANT(O_APPEND),
        VIPER_CONSTANT(O_CREAT), VIPER_CONSTANT(O_EXCL), VIPER_CONSTANT(O_TRUNC), VIPER_CONSTANT(O_NONBLOCK),
        VIPER_CONSTANT(O_CLOEXEC), VIPER_CONSTANT(O_NOFOLLOW), VIPER_CONSTANT(O_DIRECTORY), VIPER_CONSTANT(O_SYNC),
        VIPER_CONSTANT(F_OK), VIPER_CONSTANT(R_OK), VIPER_CONSTANT(W_OK), VIPER_CONSTANT(X_OK),
        VIPER_CONSTANT(O_ACCMODE), VIPER_CONSTANT(O_NOCTTY)})
    define(vm, module, name, Value::small_int(number));
  // The buffered files that hold data which the system has not seen; see _io_files.vp.
  define(vm, module, "unflushed", new_dict(vm));
  return true;
}

}  // namespace

extern const ModuleSpec os_module{.name = "_os", .functions = functions, .types = types, .initialize = add_constants};

}  // namespace viper
