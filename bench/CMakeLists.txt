# One doctest program, with a suite for each file: `benchmarks --test-suite=tls`. load/ is the
# generator that `survey` drives.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(benchmarks ${sources})
set_target_properties(benchmarks PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(benchmarks PRIVATE gyre_test_main gyre_harness gyre_sim PkgConfig::xxhash)
