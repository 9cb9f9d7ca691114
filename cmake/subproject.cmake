# Inside another project, vjit is compiled as its own release build is, whatever the parent's flags and build type.
#
# -ffast-math would change what scripts compute, -fno-exceptions would not compile, -O0 would make scripts crawl, and
# link-time optimisation leaves no objects to combine. All of this is local to vjit's directory.

set_directory_properties(PROPERTIES
  COMPILE_OPTIONS "" COMPILE_DEFINITIONS "" INCLUDE_DIRECTORIES "" LINK_OPTIONS "" LINK_LIBRARIES "")

set(CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_EXE_LINKER_FLAGS "")
set(CMAKE_SHARED_LINKER_FLAGS "")
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
  string(TOUPPER ${configuration} configuration)
  set(CMAKE_CXX_FLAGS_${configuration} "")
  set(CMAKE_EXE_LINKER_FLAGS_${configuration} "")
  set(CMAKE_SHARED_LINKER_FLAGS_${configuration} "")
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_${configuration} OFF)
endforeach()

set(CMAKE_CXX_EXTENSIONS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
set(CMAKE_UNITY_BUILD OFF)
