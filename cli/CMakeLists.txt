find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)

add_subdirectory(formats)

# All but the command line itself, so that tests can link it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
list(FILTER sources EXCLUDE REGEX "^(main.cc|grammar/|formats/)")
add_library(gyre_cli ${sources})
target_link_libraries(gyre_cli
  PUBLIC gyre_client gyre_formats gyre_present CapnProto::kj Threads::Threads
  PRIVATE gyre_files PkgConfig::xxhash tomlplusplus::tomlplusplus)

file(GLOB grammar CONFIGURE_DEPENDS grammar/*.cc)
add_executable(gyre main.cc ${grammar})
target_link_libraries(gyre PRIVATE gyre_cli gyre_server CLI11::CLI11)
