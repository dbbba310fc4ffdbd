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
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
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
