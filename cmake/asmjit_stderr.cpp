// The stream on which asmjit reports a failed assertion; dependencies.cmake says why it is not plain `stderr`.

#include <cstdio>

extern "C" {
[[gnu::weak, gnu::visibility("hidden")]] FILE* vjit_asmjit_stderr = stderr;
}
