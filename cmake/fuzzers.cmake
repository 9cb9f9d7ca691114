# The programs behind `./dev fuzz`. None is built unless it is asked for.

foreach(program host soak)
  add_executable(vjit_fuzz_${program} EXCLUDE_FROM_ALL tools/fuzz/native/${program}.cpp)
  target_link_libraries(vjit_fuzz_${program} PRIVATE vjit_objects)
  target_compile_options(vjit_fuzz_${program} PRIVATE -O0)
endforeach()

if(VJIT_LIBFUZZER)
  add_executable(vjit_fuzz_parsers EXCLUDE_FROM_ALL tools/fuzz/native/parsers.cpp)
  target_link_libraries(vjit_fuzz_parsers PRIVATE vjit_objects)
  target_link_options(vjit_fuzz_parsers PRIVATE -fsanitize=fuzzer)
  # Neither parses anything, so their edges would only mislead libFuzzer. Clang 19 also crashes on the dispatch loop
  # with counters in it.
  file(GLOB unguided_sources CONFIGURE_DEPENDS interp/dispatch.cpp runtime/gc/*.cpp)
  set_property(SOURCE ${unguided_sources} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
endif()
