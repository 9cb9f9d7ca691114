# Defines the libraries that hosts link: vjit::vjit, which is shared, and vjit::static.
#
# Both are made from one object, which holds vjit and the third-party archives and in which every name but the API's is
# local. So a host may have its own asmjit or PCRE2, or a namespace `viper`.

find_program(VJIT_GNU_LD NAMES ld.bfd ld REQUIRED)

# What a host of the static library links too. GMP is named by its ABI, so that its development package is not needed.
set(vjit_system_libraries -l:libgmp.so.10 -lstdc++ -lm -ldl -lpthread)

function(vjit_add_libraries)
  add_library(vjit_private_mimalloc OBJECT ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/private_mimalloc.cpp)
  set_target_properties(vjit_private_mimalloc PROPERTIES POSITION_INDEPENDENT_CODE ON)

  set(parts ${ARGN} vjit_private_mimalloc)
  list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  set(combined ${PROJECT_BINARY_DIR}/vjit.o)
  add_custom_command(
    OUTPUT ${combined}
    # Section groups are dissolved, or the host's linker would discard our copy of a template that the host uses too.
    COMMAND ${VJIT_GNU_LD} -r --force-group-allocation -o ${combined} ${objects} ${vjit_archives}
    # A "unique" symbol, such as the static variable of an inline function, must be weakened before it can be local.
    COMMAND ${CMAKE_NM} ${combined} | sed -n "s/.* u //p" > ${combined}.unique
    COMMAND ${CMAKE_OBJCOPY} --weaken-symbols=${combined}.unique ${combined}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=vjit_* --localize-hidden ${combined}
    DEPENDS ${parts} ${objects} ${vjit_archives}
    COMMENT "Combining vjit into one object"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(vjit_combined DEPENDS ${combined})  # Or both libraries would run the command, at once.

  add_library(vjit_shared SHARED ${combined})
  # Before 1.0, each minor version may change the ABI.
  set_target_properties(vjit_shared PROPERTIES
    EXPORT_NAME vjit VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_link_libraries(vjit_shared PRIVATE ${VJIT_GMP})
  # nodelete: the thread that keeps the time limits may outlast a dlclose.
  target_link_options(vjit_shared PRIVATE LINKER:-z,defs,-z,text,-z,nodelete)

  add_library(vjit_static STATIC ${combined})
  set_target_properties(vjit_static PROPERTIES EXPORT_NAME static)
  target_link_libraries(vjit_static INTERFACE ${vjit_system_libraries})

  foreach(library vjit_shared vjit_static)
    add_dependencies(${library} vjit_combined)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME vjit LINKER_LANGUAGE CXX)
    target_include_directories(${library} SYSTEM INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/embed/include>)
    # A project that has only C would refuse a C++ feature.
    target_compile_features(${library} INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)
  endforeach()
  add_library(vjit::vjit ALIAS vjit_shared)
  add_library(vjit::static ALIAS vjit_static)
endfunction()
