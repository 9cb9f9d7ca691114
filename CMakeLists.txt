cmake_minimum_required(VERSION 3.25)
project(vjit VERSION 0.1.0 DESCRIPTION "Embeddable tracing JIT for Viper, a subset of Python" LANGUAGES CXX)

option(VJIT_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})
option(VJIT_SANITIZE "Build with AddressSanitizer, UndefinedBehaviorSanitizer and internal checks" OFF)
option(VJIT_SANITIZE_THREADS "Build with ThreadSanitizer, and only the tests of threads" OFF)
option(VJIT_COVERAGE "Count the lines of jit/ that run, for gcov" OFF)
option(VJIT_LIBFUZZER "Instrument the code for libFuzzer, which takes Clang" OFF)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/embedded_sources.cmake)
include(cmake/libraries.cmake)
include(cmake/library_images.cmake)
include(cmake/native_modules.cmake)
include(cmake/report_assets.cmake)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS runtime/*.cpp interp/*.cpp jit/*.cpp)
file(GLOB_RECURSE embed_sources CONFIGURE_DEPENDS embed/*.cpp)
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/*.cpp)
list(FILTER test_sources EXCLUDE REGEX "/tests/package/[^/]*$")  # Programs of their own.
if(VJIT_SANITIZE_THREADS)
  list(FILTER test_sources INCLUDE REGEX "/tests/main.cpp$|threads_test.cpp$")
endif()

# Everything below the command line, compiled once for the command, the libraries and the tests.
add_library(vjit_objects OBJECT ${core_sources} ${embed_sources} cmake/asmjit_stderr.cpp)
vjit_embed_sources(vjit_objects)
vjit_embed_report_assets(vjit_objects)
vjit_register_modules(vjit_objects)
vjit_precompile_library(vjit_objects)
set_target_properties(vjit_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(vjit_objects PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/embed/include)
target_link_libraries(vjit_objects PUBLIC vjit_dependencies)
# Only embed/ sees the version, so a new release number recompiles little.
set_property(SOURCE ${embed_sources} APPEND PROPERTY COMPILE_DEFINITIONS VJIT_VERSION="${PROJECT_VERSION}")

if(VJIT_COVERAGE)
  file(GLOB_RECURSE jit_sources jit/*.cpp)
  set_property(SOURCE ${jit_sources} APPEND PROPERTY COMPILE_OPTIONS --coverage -O0)
  target_link_options(vjit_dependencies INTERFACE --coverage LINKER:--wrap=_Exit)
  target_sources(vjit_objects PRIVATE cmake/coverage_exit.cpp)
endif()

if(cli_sources)
  add_executable(vjit ${cli_sources})
  target_link_libraries(vjit PRIVATE vjit_objects)
  # At a fixed address the constant tables need no relocating, which would copy each of their pages at every start.
  target_link_options(vjit PRIVATE -no-pie)
endif()

vjit_add_libraries(vjit_objects vjit_library_images)

if(VJIT_INSTALL)
  include(cmake/package.cmake)
else()
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)  # A parent project builds only what it links.
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/fuzzers.cmake)
  find_package(doctest CONFIG QUIET)
endif()
if(PROJECT_IS_TOP_LEVEL AND doctest_FOUND)
  add_executable(vjit_tests EXCLUDE_FROM_ALL ${test_sources})
  target_link_libraries(vjit_tests PRIVATE vjit_objects doctest::doctest)
  # Test bodies take far longer to optimise than to run.
  target_compile_options(vjit_tests PRIVATE -O0)
  target_compile_definitions(vjit_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
endif()
