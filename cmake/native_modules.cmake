# Adds the table of C++ modules to a target: each runtime/modules/**/NAME_module.cpp defines `NAME_module`.

function(vjit_register_modules target)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/modules/*_module.cpp)

  set(declarations "")
  set(rows "")
  foreach(path IN LISTS paths)
    cmake_path(GET path STEM name)
    string(APPEND declarations "extern const ModuleSpec ${name};\n")
    string(APPEND rows "      &${name},\n")
  endforeach()

  set(generated ${PROJECT_BINARY_DIR}/generated/native_modules.cpp)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/native_modules.cpp.in ${generated} @ONLY)
  target_sources(${target} PRIVATE ${generated})
endfunction()
