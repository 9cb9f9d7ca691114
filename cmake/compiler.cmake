# Language level, warnings and code generation for every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
  endif()
  set(strict -Werror)
else()
  include(${CMAKE_CURRENT_LIST_DIR}/subproject.cmake)
  set(strict "")
endif()

add_compile_options(
  -Wall -Wextra -Wshadow ${strict}  # Not -Wpedantic: the interpreter dispatches by computed goto.
  -Wno-missing-field-initializers # A TypeSpec names only the slots that it fills.
  -Wno-unused-parameter           # Slots share one signature, whatever each of them needs.
  -Wno-invalid-offsetof           # Compiled code reads the fields of structs that extend Object.
  -fno-strict-aliasing            # The collector reuses a cell for objects of different types.
  -ffp-contract=off               # A fused multiply-add rounds once, where Python rounds twice.
  -fno-rtti -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # g++ 12 reports an overlap in plain `"text" + std::string`.
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT VJIT_SANITIZE AND NOT VJIT_SANITIZE_THREADS)
  # g++ would copy small structs, such as a call's Arguments, 16 bytes at a time. The processor stalls on such a load
  # when the words were just stored one by one.
  add_compile_options(-fno-tree-slp-vectorize -mtune-ctrl=^sse_unaligned_store_optimal)
endif()

if(VJIT_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  add_compile_definitions(VJIT_CHECKED=1)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  # The collector scans the native stack, so locals must stay there and off the sanitizer's fake stacks.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    add_compile_options(--param=asan-use-after-return=0)
    # Instrumentation misleads the flow analysis behind these; the ordinary build keeps them.
    add_compile_options(-Wno-maybe-uninitialized -Wno-array-bounds -Wno-stringop-overflow)
  else()
    add_compile_options(-fsanitize-address-use-after-return=never)
  endif()
endif()

if(VJIT_LIBFUZZER)
  # Warnings are for the ordinary build to refuse: this one is too seldom made to stop at Clang's.
  add_compile_options(-fsanitize=fuzzer-no-link -Wno-error)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

if(VJIT_SANITIZE_THREADS)
  set(CMAKE_CXX_FLAGS_RELEASE "-O0")  # The few tests run in far less time than optimising would take.
  add_compile_options(-fsanitize=thread -Wno-tsan)
  add_link_options(-fsanitize=thread)
endif()

find_program(VJIT_CCACHE ccache)
if(VJIT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With a base directory, checkouts in different places share their cached objects.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${VJIT_CCACHE})
endif()
