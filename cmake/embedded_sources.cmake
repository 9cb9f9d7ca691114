# Adds the Viper library sources to a target, as the table that runtime/modules/embedded_sources.h declares.
#
# The assembler reads each file itself, so editing one recompiles a single tiny source and reconfigures nothing.

function(vjit_embed_sources target)
  set(root ${PROJECT_SOURCE_DIR}/runtime)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${root} ${root}/builtins/*.vp ${root}/modules/*.vp)
  list(LENGTH paths count)

  set(rows "")
  foreach(path IN LISTS paths)
    string(APPEND rows "  embed_source \"${path}\", \"${root}/${path}\"\n")
  endforeach()

  set(generated ${PROJECT_BINARY_DIR}/generated/embedded_sources.cpp)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded_sources.cpp.in ${generated} @ONLY)
  list(TRANSFORM paths PREPEND ${root}/)
  set_property(SOURCE ${generated} PROPERTY OBJECT_DEPENDS ${paths})
  target_sources(${target} PRIVATE ${generated})
endfunction()
