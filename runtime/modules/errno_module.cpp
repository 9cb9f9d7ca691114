// The `errno` module: the system's error numbers by name.

#include <cerrno>
#include <cstring>

#include "runtime/objects/dict.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"

namespace viper {
namespace {

bool add_numbers(Vm& vm, Module* module) {
  Dict* names = new_dict(vm);
  define(vm, module, "errorcode", names);
  const auto add = [&](const char* name, int number) {
    define(vm, module, name, Value::small_int(number));
    return dict_set(vm, names, Value::small_int(number), intern(vm, name));
  };
  for (int number = 1; number < EHWPOISON; ++number)
    if (const char* name = strerrorname_np(number)) MUST(add(name, number));
  // Second names. Python's `errorcode` prefers the last two.
  define(vm, module, "EWOULDBLOCK", Value::small_int(EWOULDBLOCK));
  return add("EDEADLOCK", EDEADLOCK) && add("ENOTSUP", ENOTSUP);
}

}  // namespace

extern const ModuleSpec errno_module{.name = "errno", .initialize = add_numbers};

}  // namespace viper
