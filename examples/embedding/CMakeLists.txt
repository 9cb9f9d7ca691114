# Builds the example hosts against an installed vjit:
#
#   cmake -S examples/embedding -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples

cmake_minimum_required(VERSION 3.16)
project(vjit_examples LANGUAGES C CXX)

find_package(vjit CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_executable(minimal minimal.c)
target_link_libraries(minimal PRIVATE vjit::vjit)

add_executable(game_loop game_loop.cpp)
target_link_libraries(game_loop PRIVATE vjit::static)
target_compile_definitions(game_loop PRIVATE DEFAULT_SCRIPT="${PROJECT_SOURCE_DIR}/entities.vp")

add_executable(rule_service rule_service.cpp)
target_link_libraries(rule_service PRIVATE vjit::vjit Threads::Threads)
