# find_package(gyre) gives the target gyre::client.
include(CMakeFindDependencyMacro)
enable_language(C)  # For Cap'n Proto's package file.
find_dependency(absl)
find_dependency(Boost 1.81 CONFIG)
find_dependency(CapnProto)
find_dependency(fmt)
find_dependency(OpenSSL 3)
find_dependency(simdjson)
find_dependency(Threads)
find_dependency(PkgConfig)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

include(${CMAKE_CURRENT_LIST_DIR}/gyre-targets.cmake)
