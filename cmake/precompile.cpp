// Run by the build: compiles every embedded source, and writes a table of offsets followed by the images.

#include <cstdio>

#include "interp/bytecode/image.h"
#include "interp/compiler/compile.h"
#include "runtime/modules/embedded_sources.h"
#include "runtime/modules/sys.h"
#include "runtime/objects/exception.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/text.h"

// This program comes before the images, and runs no code that would want one.
const char* viper::library_image(int) { return nullptr; }

int main(int argument_count, char** arguments) {
  using namespace viper;
  if (argument_count != 2) {
    (void)std::fputs("usage: vjit_precompile OUTPUT\n", stderr);
    return 2;
  }
  Vm vm;
  std::vector<unsigned> offsets;
  std::string images;
  for (const EmbeddedSource& source : embedded_sources()) {
    const std::string path(source.path);
    Str* filename = new_str(vm, std::string(library_folder) + "/" + path);
    const auto prototype = compile_source(vm, source.text, true, filename, CompileMode::file, false);
    if (!prototype) {
      const Str* problem = str_of(vm, take_pending(vm));
      (void)std::fprintf(stderr, "runtime/%s: error: %s\n", path.c_str(), to_utf8(problem).c_str());
      return 1;
    }
    offsets.push_back(embedded_sources().size() * sizeof(unsigned) + images.size());
    images += write_image(*prototype);
  }
  images.insert(0, reinterpret_cast<const char*>(offsets.data()), offsets.size() * sizeof(unsigned));

  std::FILE* output = std::fopen(arguments[1], "wb");
  if (output != nullptr) {
    const bool is_complete = std::fwrite(images.data(), 1, images.size(), output) == images.size();
    if (std::fclose(output) == 0 && is_complete) return 0;
  }
  std::perror(arguments[1]);
  return 1;
}
