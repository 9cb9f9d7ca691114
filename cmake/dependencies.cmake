# Defines `vjit_dependencies`: the third-party libraries, linked for a fast start and with the host's malloc intact.

# Files, not find_package: a parent project may have targets of its own named asmjit or mimalloc.
# Each shared library costs start-up time, so the small ones are static. GMP is shared because of its licence (LGPL).
find_library(VJIT_ASMJIT libasmjit.a REQUIRED)
find_library(VJIT_PCRE2_8 libpcre2-8.a REQUIRED)
find_library(VJIT_PCRE2_32 libpcre2-32.a REQUIRED)
find_library(VJIT_UTF8PROC libutf8proc.a REQUIRED)
find_library(VJIT_ZLIB libz.a REQUIRED)
find_library(VJIT_GMP gmp REQUIRED)
find_library(VJIT_MIMALLOC mimalloc REQUIRED)

# Debian's asmjit archive cannot go into a shared library because of the way it refers to `stderr`.
# The copy made here refers to a hidden variable instead, which asmjit_stderr.cpp defines.
set(relocatable_asmjit ${PROJECT_BINARY_DIR}/libvjit_asmjit.a)
if(${VJIT_ASMJIT} IS_NEWER_THAN ${relocatable_asmjit})
  execute_process(
    COMMAND ${CMAKE_OBJCOPY} --redefine-sym stderr=vjit_asmjit_stderr ${VJIT_ASMJIT} ${relocatable_asmjit}
    COMMAND_ERROR_IS_FATAL ANY)
endif()

set(vjit_archives ${relocatable_asmjit} ${VJIT_PCRE2_8} ${VJIT_PCRE2_32} ${VJIT_UTF8PROC} ${VJIT_ZLIB})

add_library(vjit_dependencies INTERFACE)
target_compile_definitions(vjit_dependencies INTERFACE ASMJIT_STATIC)
target_link_libraries(vjit_dependencies INTERFACE ${vjit_archives} ${VJIT_GMP})

# mimalloc exports malloc and an operator new that aborts instead of throwing. The first definition wins,
# so libstdc++ and libc come before it. The -Wl spelling stops g++ from moving -lc to the end.
if(VJIT_SANITIZE OR VJIT_SANITIZE_THREADS)
  # The sanitizers intercept C++ exceptions, which takes a shared libstdc++.
  target_link_libraries(vjit_dependencies INTERFACE
    "-Wl,--push-state,--no-as-needed,-lstdc++,-lc,--pop-state" ${VJIT_MIMALLOC})
else()
  target_link_libraries(vjit_dependencies INTERFACE -l:libstdc++.a -Wl,-lc ${VJIT_MIMALLOC})
  target_link_options(vjit_dependencies INTERFACE -static-libstdc++ -static-libgcc)
endif()
