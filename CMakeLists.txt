cmake_minimum_required(VERSION 3.25)
# Cap'n Proto's package file needs C to be enabled.
project(gyre VERSION 0.1.0 LANGUAGES C CXX)

option(GYRE_TESTS "Build the tests and benchmarks" ON)
set(GYRE_SANITIZE "" CACHE STRING "Sanitizers to build with, as given to -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Headers take most of a file's time, so compiling many files as one makes a clean build several times quicker.
option(CMAKE_UNITY_BUILD "Compile each target's sources together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16 CACHE STRING "How many files at most, or 0 for all")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
if(GYRE_SANITIZE)
  add_compile_options(-Og -g1 -fsanitize=${GYRE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${GYRE_SANITIZE})
  # Asio has fences, which TSan cannot model and g++ warns of in every file. Sanitizers also mislead its search
  # for uninitialised values, which is left to the other builds.
  add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-tsan;-Wno-maybe-uninitialized>")
endif()

find_package(absl REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG)
find_package(CapnProto REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(lmdb REQUIRED IMPORTED_TARGET lmdb)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
find_library(MURMURHASH murmurhash REQUIRED)

foreach(layer base security ring document gossip storage wire present node client cli)
  add_subdirectory(${layer})
endforeach()
add_subdirectory(packaging)

if(GYRE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

# The headers that most units include are compiled once.
function(use_precompiled_headers directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  list(REMOVE_ITEM targets precompiled)
  foreach(target ${targets})
    target_precompile_headers(${target} REUSE_FROM precompiled)
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child ${children})
    use_precompiled_headers(${child})
  endforeach()
endfunction()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)  # Clang would need them anew for each set of flags.
  file(CONFIGURE OUTPUT precompiled.cc CONTENT "")
  add_library(precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cc)
  target_link_libraries(precompiled PRIVATE absl::inlined_vector Boost::headers fmt::fmt)
  target_precompile_headers(precompiled PRIVATE
    <algorithm> <array> <chrono> <deque> <filesystem> <fstream> <functional> <list> <map> <memory> <optional>
    <random> <ranges> <set> <span> <string> <thread> <variant> <vector>
    <absl/container/btree_set.h> <absl/container/inlined_vector.h> <boost/endian/conversion.hpp>
    <boost/unordered/unordered_flat_map.hpp> <fmt/format.h>)
  use_precompiled_headers(${PROJECT_SOURCE_DIR})
endif()
