// A host that checks that vjit has left its allocator, its exceptions and its own names alone.

#include <dlfcn.h>
#include <vjit/vjit.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <new>
#include <stdexcept>
#include <string>

// Names that vjit uses inside. It must neither clash with these nor call them.
extern "C" {
void pcre2_compile_8() { std::abort(); }
void pcre2_compile_32() { std::abort(); }
void utf8proc_get_property() { std::abort(); }
void mi_zalloc() { std::abort(); }
}
namespace asmjit::_abi_1_9 {
struct CodeHolder {
  void flatten();
};
void CodeHolder::flatten() { std::abort(); }
}  // namespace asmjit::_abi_1_9
namespace viper {
struct Vm {
  Vm();
};
Vm::Vm() { std::abort(); }
}  // namespace viper

namespace {

constexpr const char* script = R"(
import re, unicodedata, vjit
assert re.findall(r"\d+", "a1b22") == ["1", "22"] and unicodedata.category("é") == "Ll"
assert len([n * 10**30 for n in range(20000)]) == 20000 and vjit.stats()["loops"] > 0
try:
    compile("(", "text", "exec")
except SyntaxError:
    pass
)";

void print_provider(const char* symbol) {
  Dl_info place{};
  dladdr(dlsym(RTLD_DEFAULT, symbol), &place);
  std::printf("%s\n", std::strrchr(place.dli_fname, '/') + 1);
}

}  // namespace

int main(int argument_count, char**) {
  vjit_vm* vm = nullptr;
  if (vjit_create(nullptr, &vm) != VJIT_OK) return 1;
  std::puts(vjit_run(vm, script) == VJIT_OK ? "ran" : vjit_last_error(vm)->text);

  print_provider("malloc");
  print_provider("_Znwm");  // operator new
  try {
    ::operator delete(::operator new(static_cast<std::size_t>(argument_count) << 62));
  } catch (const std::bad_alloc&) {
    std::puts("bad_alloc");
  }
  try {
    std::map<std::string, int>().at(std::to_string(argument_count));
  } catch (const std::out_of_range&) {
    std::puts("out_of_range");
  }
  vjit_destroy(vm);
}
