# What `cmake --install` and `cpack` deliver. No installed file names the prefix, so the tree can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS vjit)
install(TARGETS vjit_shared vjit_static EXPORT vjit INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY embed/include/vjit TYPE INCLUDE FILES_MATCHING PATTERN vjit.h PATTERN *.hpp)

# The libraries depend on no other package, so their exported targets are the whole config file.
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/vjit)
install(EXPORT vjit NAMESPACE vjit:: FILE vjitConfig.cmake DESTINATION ${config_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/vjitConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/vjitConfigVersion.cmake DESTINATION ${config_folder})

function(vjit_install_pkg_config name libraries private_libraries)
  set(own_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
  file(RELATIVE_PATH path_to_prefix ${own_folder} ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH path_to_headers ${own_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/vjit.pc.in ${PROJECT_BINARY_DIR}/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
list(JOIN vjit_system_libraries " " system_libraries)
vjit_install_pkg_config(vjit -lvjit "${system_libraries}")
vjit_install_pkg_config(vjit-static "-l:libvjit.a ${system_libraries}" "")

set(documents ${CMAKE_INSTALL_DATAROOTDIR}/doc/vjit)
install(FILES README.md DESTINATION ${documents})
install(DIRECTORY docs examples licenses DESTINATION ${documents})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The vjit developers")
  set(CPACK_PACKAGE_DESCRIPTION "The vjit command, and the libraries and headers for running scripts
inside a C or C++ program, with limits on time and memory.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION interpreters)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  include(CPack)
endif()
