// The library's bytecode, which the build makes, is what compiling its source would give.
#include "interp/bytecode/image.h"

#include <doctest/doctest.h>

#include "interp/bytecode/disassembler.h"
#include "interp/compiler/compile.h"
#include "runtime/modules/embedded_sources.h"
#include "runtime/modules/sys.h"
#include "runtime/objects/str.h"

namespace viper {
namespace {

TEST_CASE("image: each embedded source has the image of its own bytecode") {
  Vm vm;
  int index = 0;
  for (const EmbeddedSource& source : embedded_sources()) {
    INFO(std::string(source.path));
    const auto compiled = compile_source(vm, source.text, true, new_str(vm, library_folder), CompileMode::file, false);
    const auto loaded = read_image(library_image(index++));
    CHECK((disassemble(*loaded, source.text) == disassemble(*compiled, source.text)));
    CHECK((write_image(*loaded) == write_image(*compiled)));
  }
  CHECK(index > 0);
}

}  // namespace
}  // namespace viper
