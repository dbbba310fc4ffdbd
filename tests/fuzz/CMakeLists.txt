# Each NAME_fuzz.cc defines LLVMFuzzerTestOneInput, and has its seeds in seeds/NAME/.
option(GYRE_LIBFUZZER "Link each fuzz target with libFuzzer, as tests/fuzz/run does" OFF)
file(GLOB sources CONFIGURE_DEPENDS *_fuzz.cc)
set(libraries gyre_doors gyre_http gyre_client gyre_formats nlohmann_json::nlohmann_json)

foreach(source ${sources})
  get_filename_component(target ${source} NAME_WE)
  string(REGEX REPLACE "_fuzz$" "" name ${target})
  if(GYRE_LIBFUZZER)
    add_executable(${target} ${source})
    target_link_libraries(${target} PRIVATE ${libraries} -fsanitize=fuzzer)
  endif()
  string(APPEND includes "#define LLVMFuzzerTestOneInput fuzz_${name}\n"
    "#include \"${source}\"\n" "#undef LLVMFuzzerTestOneInput\n")
  string(APPEND entries "{\"${name}\", fuzz_${name}}, ")
endforeach()

# Without libFuzzer they are compiled as one file, into one program, which is a test like any other.
file(CONFIGURE OUTPUT targets.cc @ONLY CONTENT [[
#include "tests/fuzz/replay.h"
@includes@
std::vector<gyre::fuzz::Target> gyre::fuzz::targets() { return {@entries@}; }
]])
add_executable(fuzz_test replay.cc ${CMAKE_CURRENT_BINARY_DIR}/targets.cc)
target_link_libraries(fuzz_test PRIVATE ${libraries})
add_test(NAME fuzz COMMAND fuzz_test ${CMAKE_CURRENT_SOURCE_DIR}/seeds)
