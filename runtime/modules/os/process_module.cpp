// `_process`: what `os` tells about the process and the machine, and the settings of open descriptors.

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <utility>

#include "runtime/objects/bytes.h"
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/operators.h"

namespace viper {
namespace {

Result<int> to_bounded_int(Vm& vm, Value value) {
  const std::int64_t number = TRY(to_clamped_int64(vm, value));
  if (std::in_range<int>(number)) return static_cast<int>(number);
  return raise(vm, Error::OverflowError, "Python int too large to convert to C int");
}

// For system calls that do not wait, and so are not interrupted.
Result<int> checked(Vm& vm, int result) {
  if (result < 0) return raise_os_error(vm, errno);
  return result;
}

// (fd) tells whether the flag is clear, and (fd, wanted) makes it so or not.
template <int get, int set, int flag>
Value is_flag_clear(Vm& vm, Arguments arguments) {
  const int descriptor = TRY(to_bounded_int(vm, arguments[0]));
  const auto flags = TRY(checked(vm, fcntl(descriptor, get)));
  if (!arguments[1]) return Value::boolean((flags & flag) == 0);
  const int changed = TRY(to_bounded_int(vm, arguments[1])) != 0 ? flags & ~flag : flags | flag;
  MUST(checked(vm, fcntl(descriptor, set, changed)));
  return Value::none();
}

Value change_descriptor_mode(Vm& vm, Arguments arguments) {
  const int descriptor = TRY(to_bounded_int(vm, arguments[0]));
  const int mode = TRY(to_bounded_int(vm, arguments[1]));
  MUST(checked(vm, fchmod(descriptor, static_cast<mode_t>(mode))));
  return Value::none();
}

Value login_name(Vm& vm, Arguments) {
  char name[LOGIN_NAME_MAX];
  if (const int error = getlogin_r(name, sizeof name); error != 0) return raise_os_error(vm, error);
  return decode(vm, name, "utf-8", "surrogateescape");
}

Value system_names(Vm& vm, Arguments) {
  utsname names{};
  MUST(checked(vm, uname(&names)));
  List* fields = new_list(vm);
  for (const char* name : {names.sysname, names.nodename, names.release, names.version, names.machine})
    append(vm, fields, TRY(decode(vm, name, "utf-8", "surrogateescape")));
  return fields;
}

Value process_times(Vm& vm, Arguments) {
  tms used{};
  const clock_t elapsed = times(&used);
  const auto ticks_per_second = static_cast<double>(sysconf(_SC_CLK_TCK));
  List* fields = new_list(vm);
  for (const clock_t ticks : {used.tms_utime, used.tms_stime, used.tms_cutime, used.tms_cstime, elapsed})
    append(vm, fields, Value::floating(static_cast<double>(ticks) / ticks_per_second));
  return fields;
}

Value load_averages(Vm& vm, Arguments) {
  double loads[3];
  if (getloadavg(loads, 3) != 3) return raise(vm, Error::OSError, "Load averages are unobtainable");
  return new_tuple(vm, {Value::floating(loads[0]), Value::floating(loads[1]), Value::floating(loads[2])});
}

Value allowed_processors(Vm& vm, Arguments arguments) {
  const int process = TRY(to_bounded_int(vm, arguments[0]));
  cpu_set_t allowed{};
  MUST(checked(vm, sched_getaffinity(process, sizeof allowed, &allowed)));
  List* numbers = new_list(vm);
  for (int number = 0; number < CPU_SETSIZE; ++number)
    if (CPU_ISSET(number, &allowed)) append(vm, numbers, Value::small_int(number));
  return numbers;
}

Value enter_folder(Vm& vm, Arguments arguments) {
  const int descriptor = TRY(to_bounded_int(vm, arguments[0]));
  MUST(checked(vm, fchdir(descriptor)));
  return Value::none();
}

Value c_library(Vm& vm, Arguments) {
  char name[64] = "";
  confstr(_CS_GNU_LIBC_VERSION, name, sizeof name);
  return decode(vm, name);
}

Value process_group(Vm&, Arguments) { return Value::small_int(getpgrp()); }

template <NativeBody body>
Value if_granted(Vm& vm, Arguments arguments) {
  if (!vm.grants.process) return raise(vm, Error::PermissionError, "the host has not granted access to the process");
  return body(vm, arguments);
}

constexpr NativeBody blocking = is_flag_clear<F_GETFL, F_SETFL, O_NONBLOCK>;
constexpr NativeBody inheritable = is_flag_clear<F_GETFD, F_SETFD, FD_CLOEXEC>;

constexpr FunctionSpec functions[]{
    {"allowed_processors(pid, /)", if_granted<allowed_processors>},
    {"c_library()", if_granted<c_library>},
    {"fchdir(fd)", if_granted<enter_folder>},
    {"fchmod(fd, mode)", if_granted<change_descriptor_mode>},
    {"get_blocking(fd, /)", if_granted<blocking>},
    {"get_inheritable(fd, /)", if_granted<inheritable>},
    {"getloadavg()", if_granted<load_averages>},
    {"getlogin()", if_granted<login_name>},
    {"getpgrp()", if_granted<process_group>},
    {"process_times()", if_granted<process_times>},
    {"set_blocking(fd, blocking, /)", if_granted<blocking>},
    {"set_inheritable(fd, inheritable, /)", if_granted<inheritable>},
    {"system_names()", if_granted<system_names>},
};

}  // namespace

extern const ModuleSpec process_module{.name = "_process", .functions = functions};

}  // namespace viper
