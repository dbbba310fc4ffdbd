# What `cmake --install` installs, and the two Debian packages that CPack makes of it. Building the target `gyre`
# is enough for both. What is generated at install time stays out of the build tree, since root may be installing.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(staged ${CMAKE_CURRENT_BINARY_DIR})

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS gyre)
configure_file(program.cmake.in program.cmake @ONLY)
install(CODE "set(built_program \"$<TARGET_FILE:gyre>\")")
install(SCRIPT ${staged}/program.cmake)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/configs/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME gyre.conf)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(public_headers client/client.h client/async_client.h)
foreach(layer base security ring document gossip storage wire client)
  set_property(TARGET gyre_${layer} PROPERTY EXPORT_NAME ${layer})
  install(TARGETS gyre_${layer} EXPORT gyre ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/gyre)
endforeach()
target_compile_features(gyre_base INTERFACE cxx_std_20)
set_property(TARGET gyre_base PROPERTY INTERFACE_INCLUDE_DIRECTORIES
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
configure_file(headers.cmake.in headers.cmake @ONLY)
install(SCRIPT ${staged}/headers.cmake)

set(config_directory ${CMAKE_INSTALL_LIBDIR}/cmake/gyre)
write_basic_package_version_file(gyre-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT gyre NAMESPACE gyre:: FILE gyre-targets.cmake DESTINATION ${config_directory})
install(FILES gyre-config.cmake ${staged}/gyre-config-version.cmake DESTINATION ${config_directory})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/libgyre-dev
  RENAME copyright EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Gyre authors" CACHE STRING "The packages' maintainer: NAME <ADDRESS>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "replicated store for keys and JSON documents, with no leader")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
# With DESTDIR, the install scripts see the real prefix, which the units name.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/settings.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME gyre)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "The program is both a peer and the command line for a cluster of them.")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS "init-system-helpers (>= 1.52), systemd | systemd-standalone-sysusers | systemd-sysusers")
file(GLOB CPACK_DEBIAN_PROGRAM_PACKAGE_CONTROL_EXTRA debian/*)

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libgyre-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The C++ client, as static libraries, headers and a CMake package.")
string(JOIN ", " CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS
  libboost${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}-dev capnproto libabsl-dev libcapnp-dev libfmt-dev
  libmurmurhash-dev libsimdjson-dev libssl-dev libxxhash-dev pkgconf)
set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
include(CPack)
