# Compiles the Viper library to bytecode during the build, for whatever links the object library `target`.
#
# The compiler is the target's own, linked into a small program. So the images always match the interpreter.

function(vjit_precompile_library target)
  add_executable(vjit_precompile ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/precompile.cpp $<TARGET_OBJECTS:${target}>)
  target_include_directories(vjit_precompile PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(vjit_precompile PRIVATE vjit_dependencies)

  set(images ${PROJECT_BINARY_DIR}/generated/library_images.bin)
  add_custom_command(
    OUTPUT ${images} COMMAND vjit_precompile ${images} DEPENDS vjit_precompile COMMENT "Compiling the Viper library")

  set(generated ${PROJECT_BINARY_DIR}/generated/library_images.cpp)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/library_images.cpp.in ${generated} @ONLY)
  set_property(SOURCE ${generated} PROPERTY OBJECT_DEPENDS ${images})
  add_library(vjit_library_images OBJECT ${generated} ${images})
  set_target_properties(vjit_library_images PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_sources(${target} INTERFACE $<TARGET_OBJECTS:vjit_library_images>)
endfunction()
